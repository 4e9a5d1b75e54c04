#include "systemc/chip/context_routines.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>

#include "isa/machine/instruction_table.h"

namespace heddle {
namespace {

// While predicates and shared memory move, the general registers are safe in memory and free to use.
constexpr std::uint32_t kAddress = 0, kFirstDatum = 1, kMaxWordsInFlight = 16;

class RoutineWriter {
 public:
  RoutineWriter(const Launch& launch, std::uint32_t shared_bytes, bool saving)
      : threads_(launch.warps_per_block() * kWarpSize),
        steps_(divide_up(shared_bytes, std::uint64_t{4} * threads_)),
        saving_(saving),
        kernel_{.name = launch.kernel->name + (saving ? " (saving)" : " (restoring)"),
                .ptx_file = launch.kernel->ptx_file,
                .origins = {{}},
                .registers = std::max(launch.kernel->registers, kLeastRegisters),
                .predicates = launch.kernel->predicates,
                .uniform_registers = launch.kernel->uniform_registers,
                .shared_bytes = shared_bytes} {
    kernel_.local_bytes = 4 * (kernel_.rows() + steps_);
    if (saving) move_registers();
    move_predicates();
    move_shared_memory();
    if (!saving) move_registers();
    kernel_.code.push_back(make_instruction(Opcode::kExit));
  }

  Launch launch_like(const Launch& launch) {
    return {.id = launch.id,
            .kernel = std::make_shared<Kernel>(std::move(kernel_)),
            .grid = launch.grid,
            .block = {threads_},
            .start_cycle = launch.start_cycle};
  }

 private:
  static Operand row(std::uint32_t index) { return {.kind = Operand::Kind::kRegister, .value = index}; }
  static Operand number(std::uint32_t value) { return {.kind = Operand::Kind::kImmediate, .value = value}; }

  void compute(Opcode opcode, std::uint32_t result, std::initializer_list<Operand> sources) {
    Instruction& instruction = kernel_.code.emplace_back(make_instruction(opcode));
    instruction.results = {row(result)};
    instruction.sources = sources;
  }

  void access(bool store, Space space, Operand address, std::uint32_t offset, std::uint32_t datum) {
    Instruction& instruction =
        kernel_.code.emplace_back(make_access({.kind = store ? AccessKind::kStore : AccessKind::kLoad,
                                               .space = space,
                                               .offset = static_cast<std::int32_t>(offset)}));
    instruction.sources = {address};
    if (store) {
      instruction.sources.push_back(row(datum));
    } else {
      instruction.results = {row(datum)};
    }
  }

  std::uint32_t words_in_flight() const {
    return std::min(kernel_.registers - kFirstDatum, kMaxWordsInFlight);
  }

  // The general and the uniform ones.
  void move_registers() {
    for (std::uint32_t index = 0; index < kernel_.rows(); ++index) {
      if (index < kernel_.registers || index >= kernel_.registers + kernel_.predicates)
        access(saving_, Space::kLocal, number(0), 4 * index, index);
    }
  }

  // Moves `count` words from one place to another, as many at a time as there are registers for.
  void move_words(std::uint32_t count, auto read, auto write) {
    for (std::uint32_t first = 0; first < count; first += words_in_flight()) {
      const std::uint32_t end = std::min(first + words_in_flight(), count);
      for (std::uint32_t word = first; word < end; ++word) read(word, kFirstDatum + word - first);
      for (std::uint32_t word = first; word < end; ++word) write(word, kFirstDatum + word - first);
    }
  }

  // Between `count` words of the block's state, which `own` reads or writes, and local memory from
  // `first_slot`.
  void move_state(std::uint32_t count, std::uint32_t first_slot, auto own) {
    const auto saved = [&](std::uint32_t word, std::uint32_t datum) {
      access(saving_, Space::kLocal, number(0), 4 * (first_slot + word), datum);
    };
    saving_ ? move_words(count, own, saved) : move_words(count, saved, own);
  }

  void move_predicates() {
    move_state(kernel_.predicates, kernel_.registers, [&](std::uint32_t index, std::uint32_t datum) {
      const Operand predicate{.kind = Operand::Kind::kPredicate, .value = kernel_.registers + index};
      if (saving_) return compute(Opcode::kSel, datum, {number(1), number(0), predicate});
      Instruction& test = kernel_.code.emplace_back(make_instruction(
          Opcode::kIsetp, encode(CompareMode{.compare = Compare::kNe, .type = Number::kU32})));
      test.results = {predicate};
      test.sources = {row(datum), number(0), number(1)};
    });
  }

  // In each step a thread moves one word. In the last, the threads past the end all move the last word.
  void move_shared_memory() {
    if (steps_ == 0) return;
    const auto thread = static_cast<std::uint32_t>(SpecialRegister::kThreadX);
    compute(Opcode::kS2r, kAddress, {{.kind = Operand::Kind::kSpecial, .value = thread}});
    compute(Opcode::kShl, kAddress, {row(kAddress), number(2)});
    move_state(steps_, kernel_.rows(), [&](std::uint32_t step, std::uint32_t datum) {
      const std::uint32_t start = 4 * threads_ * step;
      if (step + 1 == steps_)
        compute(Opcode::kImnmx, kAddress, {row(kAddress), number(kernel_.shared_bytes - 4 - start)});
      access(!saving_, Space::kShared, row(kAddress), start, datum);
    });
  }

  std::uint32_t threads_, steps_;
  bool saving_;
  Kernel kernel_;
};

}  // namespace

ContextRoutines make_context_routines(const Launch& launch, std::uint32_t shared_bytes) {
  return {RoutineWriter(launch, shared_bytes, true).launch_like(launch),
          RoutineWriter(launch, shared_bytes, false).launch_like(launch)};
}

}  // namespace heddle
