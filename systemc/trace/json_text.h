#pragma once

#include <string>
#include <string_view>

namespace heddle {

// A JSON string, with its quotes, that is also safe inside an HTML <script>. Bytes that are not UTF-8 become
// U+FFFD. For files that are streamed or too large to build as a tree.
std::string json_text(std::string_view text);

}  // namespace heddle
