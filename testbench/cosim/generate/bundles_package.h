#pragma once

#include <string>

#include "heddle/bundle.h"

namespace heddle {

// The text of rtl/common/heddle_bundles_pkg.sv: every bundle as a packed struct, and every enum's values.
std::string bundles_package();

// What that package calls a bundle ("lsu_request_t"), and a field, whose own name may be a keyword.
std::string struct_name(const Layout& bundle);
std::string member_name(const Field& field);

}  // namespace heddle
