#pragma once

#include <string_view>

namespace heddle {

// Gives a parser any bytes. It may refuse them with an InputError; anything else is a finding.
void fuzz(std::string_view input);

}  // namespace heddle
