#include "systemc/chip/context_routines.h"

#include <gmock/gmock.h>

#include "isa/machine/encoding.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

// Without branches, and with something live in each class of register and in shared memory.
constexpr const char* kBody = R"(mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %r2, [%d0];
    setp.gt.u32 %p0, %r2, 9; setp.lt.u32 %p1, %r2, 20; st.volatile.shared.u32 [%slot + 384], %r2;
    ld.volatile.shared.u32 %r3, [%slot + 384]; selp.u32 %r4, %r3, 77, %p0; selp.u32 %r1, %r4, 99, %p1;
    mad.lo.u32 %r1, %r1, %r0, %r2; st.global.u32 [%mine], %r1;)";

// What its words decode to, without the final exit.
void append_routine(const Kernel& routine, std::vector<Instruction>& code) {
  const RegisterCounts counts = register_counts(routine);
  for (const Instruction& instruction : routine.code)
    code.push_back(decode_instruction(encode_instruction(instruction, counts), counts).value());
  code.pop_back();
}

// Stands for another block that uses the same registers and shared memory.
void append_intruder(const Kernel& kernel, std::vector<Instruction>& code) {
  const Operand zero{.kind = Operand::Kind::kImmediate};
  for (std::uint32_t row = 0; row < kernel.rows(); ++row) {
    Instruction& clear = code.emplace_back(make_instruction(Opcode::kMov));
    clear.results = {{.kind = Operand::Kind::kRegister, .value = row}};
    clear.sources = {zero};
  }
  for (std::int32_t offset = 0; offset < static_cast<std::int32_t>(kernel.shared_bytes); offset += 4) {
    code.emplace_back(make_access({.kind = AccessKind::kStore, .space = Space::kShared, .offset = offset}))
        .sources = {zero, zero};
  }
}

TEST(ContextRoutines, KeepEveryClassOfRegisterAndSharedMemory) {
  UntimedBench undisturbed(kernel_with(kBody), {});
  undisturbed.run();
  const Kernel& original = *undisturbed.launch.kernel;
  ASSERT_GT(original.predicates, 0U);
  ASSERT_GT(original.uniform_registers, 0U);
  const ContextRoutines routines = make_context_routines(undisturbed.launch, original.shared_bytes);
  for (auto stop = original.code.begin(); stop != original.code.end(); ++stop) {
    Kernel kernel = original;
    kernel.local_bytes = routines.save.kernel->local_bytes;
    kernel.code.assign(original.code.begin(), stop);
    append_routine(*routines.save.kernel, kernel.code);
    append_intruder(original, kernel.code);
    append_routine(*routines.restore.kernel, kernel.code);
    kernel.code.insert(kernel.code.end(), stop, original.code.end());
    UntimedBench bench(kernel_with(kBody), {});
    bench.launch.kernel = std::make_shared<Kernel>(kernel);
    bench.run();
    EXPECT_EQ(bench.output(), undisturbed.output()) << "stopped at " << stop - original.code.begin();
  }
}

}  // namespace
}  // namespace heddle::test
