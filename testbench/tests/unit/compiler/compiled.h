#pragma once

#include <functional>
#include <gmock/gmock.h>

#include "isa/compiler/module.h"
#include "isa/machine/instruction_table.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {

// Runs a body on one warp, checks each thread's word of `out`, and keeps the machine code to look at.
class Compiled {
 public:
  explicit Compiled(const std::string& body, const std::string& declarations = "",
                    const CompileOptions& options = {})
      : bench_(kernel_with(body, declarations), {.compile = options}) {}

  const Kernel& kernel() const { return *bench_.launch.kernel; }
  std::string fault() { return bench_.fault(); }

  void expect(const std::function<std::uint32_t(std::uint32_t thread)>& word) {
    bench_.run();
    std::vector<std::uint32_t> wanted(kWarpSize), found = bench_.output();
    for (std::uint32_t thread = 0; thread < kWarpSize; ++thread) wanted[thread] = word(thread);
    found.resize(kWarpSize);
    EXPECT_EQ(found, wanted) << listing(kernel());
  }

  std::vector<std::size_t> places(Opcode opcode) const {
    std::vector<std::size_t> found;
    for (std::size_t pc = 0; pc < kernel().code.size(); ++pc) {
      if (opcode_of(kernel().code[pc]) == opcode) found.push_back(pc);
    }
    return found;
  }
  std::size_t count(Opcode opcode) const { return places(opcode).size(); }
  const Instruction& at(Opcode opcode, std::size_t which = 0) const {
    return kernel().code[places(opcode).at(which)];
  }

 private:
  UntimedBench bench_;
};

inline std::string repeated(const std::string& text, unsigned times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

inline const std::string kStoreResult = " st.global.u32 [%mine], %r1;";
// Gives %r2 the thread's index, in a way that the compiler cannot see through.
inline const std::string kLoadIndex = "mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %r2, [%d0];";

}  // namespace heddle::test
