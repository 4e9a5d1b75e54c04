#include "testbench/tools/cudart/fat_binary.h"

#include "testbench/tests/fuzz/fuzz_target.h"

namespace heddle {

void fuzz(std::string_view input) {
  for (const unsigned capability : {60, 90}) choose_code(input, "fuzz", capability);
}

}  // namespace heddle
