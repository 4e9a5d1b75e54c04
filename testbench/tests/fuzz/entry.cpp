#include <cstddef>
#include <cstdint>

#include "isa/support/error.h"
#include "testbench/tests/fuzz/fuzz_target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    heddle::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const heddle::InputError&) {
  }
  return 0;
}
