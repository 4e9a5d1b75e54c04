#pragma once

#include <string>

namespace heddle::test {

// The generated part of docs/ports.md. The meanings are the comments of the headers.
std::string port_tables();

}  // namespace heddle::test
