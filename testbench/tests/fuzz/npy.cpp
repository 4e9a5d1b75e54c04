#include "testbench/tools/launch/npy.h"

#include <stdexcept>

#include "testbench/tests/fuzz/fuzz_target.h"

namespace heddle {

void fuzz(std::string_view input) {
  const NpyArray array = parse_npy(std::string(input), "fuzz.npy");
  const NpyArray again = parse_npy(npy_header(array.type, array.count()) + array.bytes, "again.npy");
  if (again.type != array.type || again.bytes != array.bytes)
    throw std::logic_error("saving changed the array");
}

}  // namespace heddle
