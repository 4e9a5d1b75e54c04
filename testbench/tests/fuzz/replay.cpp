// Stands in for libFuzzer in an ordinary build: it gives a target each file on the command line.

#include <cstdio>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "testbench/tests/fuzz/fuzz_target.h"

int main(int argc, char* argv[]) {
  for (int index = 1; index < argc; ++index) {
    const std::string input = heddle::read_input(argv[index], heddle::kMebibyte);
    std::fprintf(stderr, "%s\n", argv[index]);
    try {
      heddle::fuzz(input);
    } catch (const heddle::InputError& error) {
      std::fprintf(stderr, "  refused: %.200s\n", error.what());
    }
  }
  return argc > 1 ? 0 : 1;
}
