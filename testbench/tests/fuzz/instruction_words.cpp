#include <algorithm>
#include <vector>

#include "testbench/tests/fuzz/fuzz_target.h"
#include "testbench/tests/fuzz/word_program.h"

namespace heddle {

void fuzz(std::string_view input) {
  constexpr std::size_t kMaxWords = 32;
  std::vector<InstructionWord> words(std::min(input.size() / kInstructionBytes, kMaxWords));
  std::copy_n(input.data(), words.size() * kInstructionBytes, reinterpret_cast<char*>(words.data()));
  test::run_word_program(words);
}

}  // namespace heddle
