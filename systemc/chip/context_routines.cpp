#include "systemc/chip/context_routines.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>

#include "isa/machine/instruction_table.h"

namespace heddle {
namespace {

// While shared memory moves, the registers are safe in memory and these are free.
constexpr std::uint32_t kOwnWord = 0, kLastWord = 1, kFirstDatum = 2, kWordsInFlight = 16;

class RoutineWriter {
 public:
  RoutineWriter(const Launch& launch, std::uint32_t shared_bytes, bool saving)
      : rows_(launch.kernel->rows()),
        threads_(launch.warps_per_block() * kWarpSize),
        steps_(divide_up(shared_bytes, std::uint64_t{4} * threads_)),
        saving_(saving),
        kernel_{.name = launch.kernel->name + (saving ? " (saving)" : " (restoring)"),
                .ptx_file = launch.kernel->ptx_file,
                .origins = {{}},
                .registers = std::max(rows_, kFirstDatum + kWordsInFlight),
                .shared_bytes = shared_bytes,
                .local_bytes = 4 * (rows_ + steps_)} {
    if (saving) move_registers();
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

  void move_registers() {
    for (std::uint32_t index = 0; index < rows_; ++index)
      access(saving_, Space::kLocal, number(0), 4 * index, index);
  }

  // In each step a thread moves one word. In the last, the threads past the end all move the last word.
  void move_shared_memory() {
    if (steps_ == 0) return;
    const auto thread = static_cast<std::uint32_t>(SpecialRegister::kThreadX);
    compute(Opcode::kS2r, kOwnWord, {{.kind = Operand::Kind::kSpecial, .value = thread}});
    compute(Opcode::kShl, kOwnWord, {row(kOwnWord), number(2)});
    const std::uint32_t last_word = kernel_.shared_bytes - 4 - 4 * threads_ * (steps_ - 1);
    compute(Opcode::kImnmx, kLastWord, {row(kOwnWord), number(last_word)});
    for (std::uint32_t first = 0; first < steps_; first += kWordsInFlight) {
      for (const bool store : {false, true}) {
        for (std::uint32_t step = first; step < std::min(first + kWordsInFlight, steps_); ++step) {
          const std::uint32_t datum = kFirstDatum + step - first;
          if (store == saving_) {
            access(store, Space::kLocal, number(0), 4 * (rows_ + step), datum);
          } else {
            access(store, Space::kShared, row(step + 1 == steps_ ? kLastWord : kOwnWord), 4 * threads_ * step,
                   datum);
          }
        }
      }
    }
  }

  std::uint32_t rows_, threads_, steps_;
  bool saving_;
  Kernel kernel_;
};

}  // namespace

ContextRoutines make_context_routines(const Launch& launch, std::uint32_t shared_bytes) {
  return {RoutineWriter(launch, shared_bytes, true).launch_like(launch),
          RoutineWriter(launch, shared_bytes, false).launch_like(launch)};
}

}  // namespace heddle
