#pragma once

#include <string>

#include "testbench/tools/launch/arguments.h"

namespace heddle {

bool is_tensor_map(const TomlValue& value);

// The 128 bytes of the CUtensorMap that the table describes. Throws InputError.
std::string tensor_map_argument(const TomlValue& table, const AddressOf& address_of);

}  // namespace heddle
