#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

std::string lower_case(std::string_view text);

// Equal but for letter case, and for '-' in place of '_'.
bool same_name(std::string_view a, std::string_view b);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

// The parts between separators, empty ones too.
std::vector<std::string> split(std::string_view text, char separator);
std::string trimmed(std::string_view text);

// The one of `known` that is most like `name`, or "" if there are none. A dotted name is also compared by its
// last part, so that a key in the wrong table is found.
std::string nearest_name(std::string_view name, const std::vector<std::string>& known);

// "; did you mean 'x'?", to end a message with. Empty if nothing is known.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& known);

}  // namespace heddle
