#pragma once

#include <heddle/stimulus.h>

namespace heddle::test {

// A kernel with an instruction for each of the SM's units.
const Program& sample();

// The pc of its first instruction whose listing holds `text`.
inline std::uint32_t pc_of(std::string_view text) { return sample().find(text); }

}  // namespace heddle::test
