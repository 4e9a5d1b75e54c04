#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "isa/machine/control_bits.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/warpgroup.h"
#include "isa/sass/flow.h"

namespace heddle::sass {
namespace {

// Instructions of one queue end in the order in which a warp issues them.
enum class Queue : std::uint8_t {
  kFixedLatency,
  kUnordered,
  kShared,
  kShuffle,
  kSpecial,
  kSystem,
  kConstant,
  kTexture
};

Queue queue_of(const Instruction& instruction) {
  if (instruction.action == Action::kTexture) return Queue::kTexture;
  if (instruction.action == Action::kMemory)
    return instruction.access.space == Space::kShared ? Queue::kShared : Queue::kUnordered;
  if (instruction.action != Action::kCompute) return Queue::kUnordered;
  switch (instruction.unit) {
    case Unit::kShuffle:
      return instruction.passes == 1 ? Queue::kShuffle : Queue::kUnordered;
    case Unit::kSpecial:
      return Queue::kSpecial;
    case Unit::kConstant:
      return Queue::kConstant;
    case Unit::kSystem:
      return is_clock(static_cast<SpecialRegister>(instruction.sources[0].value)) ? Queue::kFixedLatency
                                                                                  : Queue::kSystem;
    default:
      return Queue::kFixedLatency;
  }
}

ControlBits bits_of(const Instruction& instruction) { return ControlBits::from(instruction.control); }

void change_bits(Instruction& instruction, auto change) {
  ControlBits bits = bits_of(instruction);
  change(bits);
  instruction.control = bits.packed();
}

unsigned counter_bit(unsigned counter) { return counter < ControlBits::kCounters ? 1U << counter : 0; }

bool accumulates_in(const Instruction& instruction, const Operand& operand) {
  return opcode_of(instruction) == Opcode::kGmma && operand.is_row() &&
         operand.value - instruction.target < decode<WarpgroupMode>(instruction.modifiers).accumulators();
}

// Whether it reads a result of `producer`, or writes one without following it through the same queue.
bool depends(const Instruction& instruction, const Instruction& producer) {
  const auto is_result = [&](const Operand& operand) {
    return operand.is_row() && std::ranges::any_of(producer.results, [&](const Operand& result) {
             return result.is_row() && result.value == operand.value;
           });
  };
  const bool follows = queue_of(instruction) == queue_of(producer) && queue_of(producer) != Queue::kUnordered;
  return is_result(instruction.guard) || std::ranges::any_of(instruction.sources, is_result) ||
         std::ranges::any_of(producer.results,
                             [&](const Operand& result) { return accumulates_in(instruction, result); }) ||
         (!follows && std::ranges::any_of(instruction.results, is_result));
}

// ptxas knows a result to be there once that of a later instruction of the same pipe is. On the H100 shuffles
// and shared loads share a pipe, for example, which they do not here.
class ResultWatcher {
 public:
  ResultWatcher(std::span<Translated> code, std::uint32_t pc)
      : code_(code), pc_(pc), producer_(code[pc].instruction) {}

  void run() {
    follow(pc_, {.sure = counter_bit(bits_of(producer_).write_counter)});
    while (!work_.empty()) {
      const auto [pc, counters] = work_.back();
      work_.pop_back();
      visit(pc, counters);
    }
  }

 private:
  // Masks of the counters that were raised by the producer or after it.
  struct Counters {
    unsigned sure = 0;                // at zero, these show that the result is there
    unsigned other = 0, awaited = 0;  // the rest, and those of them that an instruction has waited for
  };

  void follow(std::uint32_t pc, Counters counters) {
    for (const std::uint32_t next : successors(code_, pc)) {
      const auto [place, is_new] = seen_.try_emplace(next, counters);
      const Counters before = place->second;
      const Counters& merged = place->second = {before.sure & counters.sure, before.other | counters.other,
                                                before.awaited | counters.awaited};
      if (is_new || merged.sure != before.sure || merged.other != before.other ||
          merged.awaited != before.awaited)
        work_.emplace_back(next, merged);
    }
  }

  void visit(std::uint32_t pc, Counters counters) {
    Instruction& instruction = code_[pc].instruction;
    const ControlBits bits = bits_of(instruction);
    if ((bits.waits & counters.sure) != 0) return;
    counters.awaited |= bits.waits & counters.other;
    const bool leaves = instruction.action == Action::kCall || instruction.action == Action::kReturn;
    if (leaves || depends(instruction, producer_)) {
      if (counters.awaited != 0) return add_wait(instruction, std::countr_zero(counters.awaited));
      if (!leaves && !instruction.guard.is_row()) return;
    }
    const Queue queue = queue_of(instruction);
    if (queue != Queue::kFixedLatency) {
      // An instruction without lanes does not wait its turn.
      const bool keeps_order =
          queue == queue_of(producer_) && queue != Queue::kUnordered && !instruction.guard.is_row();
      (keeps_order ? counters.sure : counters.other) |= counter_bit(bits.write_counter);
    }
    follow(pc, counters);
  }

  void add_wait(Instruction& consumer, unsigned spare_counter) {
    change_bits(producer_, [&](ControlBits& bits) {
      if (bits.write_counter >= ControlBits::kCounters) bits.write_counter = spare_counter;
    });
    change_bits(consumer,
                [&](ControlBits& bits) { bits.waits |= counter_bit(bits_of(producer_).write_counter); });
  }

  std::span<Translated> code_;
  std::uint32_t pc_;
  Instruction& producer_;
  std::unordered_map<std::uint32_t, Counters> seen_;
  std::vector<std::pair<std::uint32_t, Counters>> work_;
};

// Only these pipes are known to be shared on the H100 and apart here.
bool may_be_overtaken(const Instruction& instruction) {
  const Queue queue = queue_of(instruction);
  const bool loads_constant =
      instruction.action == Action::kMemory && instruction.access.space == Space::kConstant;
  const bool has_result = std::ranges::any_of(instruction.results, &Operand::is_row);
  return has_result &&
         (queue == Queue::kShared || queue == Queue::kConstant || queue == Queue::kTexture ||
          instruction.unit == Unit::kShuffle || loads_constant || instruction.action == Action::kMbarrier);
}

constexpr unsigned kLanesLatency = 4;
constexpr unsigned kPassCycles = 2;  // after which a wide product's stall count begins

bool is_wide_product(Opcode opcode) {
  using enum Opcode;
  return opcode == kImadWide || opcode == kImadHi || opcode == kImadWideX || opcode == kImadHiX;
}

// The chip reads the high word of a wide product's addend in its second pass. Our lanes need it at issue, so
// the product issues later, and makes up for that with a shorter stall.
void await_high_addend(std::span<Translated> code, std::uint32_t pc) {
  const Operand& addend = code[pc].instruction.sources[3];
  const auto writes_it = [&](const Operand& result) {
    return result.is_row() && result.value == addend.value;
  };
  unsigned distance = 0;
  for (std::uint32_t earlier = pc; addend.is_row() && earlier-- != 0;) {
    const Instruction& producer = code[earlier].instruction;
    distance +=
        std::max(bits_of(producer).stall, 1U) + (is_wide_product(opcode_of(producer)) ? kPassCycles : 0);
    if (distance >= kLanesLatency) return;
    if (producer.unit == Unit::kUniform || std::ranges::none_of(producer.results, writes_it)) continue;
    const unsigned later = kLanesLatency - distance;
    change_bits(code[pc - 1].instruction,
                [&](ControlBits& bits) { bits.stall = std::max(bits.stall, 1U) + later; });
    return change_bits(code[pc].instruction, [&](ControlBits& bits) {
      bits.stall -= std::min({later, kPassCycles, std::max(bits.stall, 1U) - 1});
    });
  }
}

unsigned least_used_counter(std::span<const Translated> code) {
  std::array<unsigned, ControlBits::kNoCounter + 1> uses{};
  for (const Translated& translated : code) {
    ++uses[bits_of(translated.instruction).write_counter];
    ++uses[bits_of(translated.instruction).read_counter];
  }
  return std::min_element(uses.begin(), uses.begin() + ControlBits::kCounters) - uses.begin();
}

// On the chip a ULDC with an index has a fixed latency. Here it is a load, so its first users wait for it.
void await_uniform_load(std::span<Translated> code, std::uint32_t load_pc, unsigned counter) {
  Instruction& load = code[load_pc].instruction;
  change_bits(load, [&](ControlBits& bits) {
    if (bits.write_counter >= ControlBits::kCounters) bits.write_counter = counter;
  });
  const unsigned wait = counter_bit(bits_of(load).write_counter);
  std::unordered_set<std::uint32_t> seen;
  for (std::vector<std::uint32_t> work{load_pc}; !work.empty();) {
    const std::uint32_t pc = work.back();
    work.pop_back();
    for (const std::uint32_t next : successors(code, pc)) {
      Instruction& instruction = code[next].instruction;
      // Other lanes may run after a control instruction, and they share the uniform registers.
      if (depends(instruction, load) ||
          (instruction.action != Action::kCompute && instruction.action != Action::kMemory)) {
        change_bits(instruction, [&](ControlBits& bits) { bits.waits |= wait; });
      } else if ((bits_of(instruction).waits & wait) == 0 && seen.insert(next).second) {
        work.push_back(next);
      }
    }
  }
}

bool is_asynchronous(const Instruction& instruction) {
  using enum Action;
  return instruction.action == kMbarrier || instruction.action == kBulkCopy ||
         instruction.action == kStoreAsync;
}

// The chip takes some sources of an asynchronous instruction at issue, but the memory queue only an address's
// index. Whatever overwrites another must know that it, or a later instruction, has left the queue.
void protect_late_sources(std::span<Translated> code, std::uint32_t reader_pc, unsigned spare_counter) {
  Instruction& reader = code[reader_pc].instruction;
  const std::span late(reader.sources.begin(),
                       reader.sources.size() - (reader.access.addressing == Addressing::kIndexed));
  if (std::ranges::none_of(late, &Operand::is_row)) return;
  const auto counters_of = [](const Instruction& instruction) {
    return counter_bit(bits_of(instruction).read_counter) | counter_bit(bits_of(instruction).write_counter);
  };
  // At each place, the counters that show on every path to it that the sources have been read.
  std::unordered_map<std::uint32_t, unsigned> seen;
  for (std::vector work{std::pair{reader_pc, counters_of(reader)}}; !work.empty();) {
    const auto [pc, before] = work.back();
    work.pop_back();
    for (const std::uint32_t next : successors(code, pc)) {
      const auto [place, is_new] = seen.try_emplace(next, before);
      if (!is_new && (place->second & ~before) == 0) continue;
      const unsigned sure = place->second &= before;
      Instruction& instruction = code[next].instruction;
      if ((bits_of(instruction).waits & sure) != 0) continue;
      const bool is_queued = is_asynchronous(instruction) ||
                             (instruction.action == Action::kMemory && instruction.unit == Unit::kMemory);
      const bool overwrites = std::ranges::any_of(late, [&](const Operand& source) {
        return source.is_row() &&
               (std::ranges::count(instruction.results, source) != 0 || accumulates_in(instruction, source));
      });
      if ((overwrites && !is_queued) || instruction.action == Action::kCall ||
          instruction.action == Action::kReturn) {
        change_bits(reader, [&](ControlBits& bits) {
          if (bits.read_counter >= ControlBits::kCounters) bits.read_counter = spare_counter;
        });
        change_bits(instruction,
                    [&](ControlBits& bits) { bits.waits |= counter_bit(bits_of(reader).read_counter); });
      } else {
        work.emplace_back(next,
                          sure | (is_queued && !instruction.guard.is_row() ? counters_of(instruction) : 0));
      }
    }
  }
}

// A write counter would stay up until the copies have landed. The code waits for that in other ways.
void count_only_reads(Instruction& instruction) {
  change_bits(instruction, [](ControlBits& bits) {
    const unsigned counter = std::exchange(bits.write_counter, ControlBits::kNoCounter);
    if (bits.read_counter >= ControlBits::kCounters) bits.read_counter = counter;
  });
}

}  // namespace

void add_missing_waits(std::span<Translated> code) {
  const unsigned spare_counter = least_used_counter(code);
  const auto stall_fully = [&](ControlBits& bits) { bits.stall = std::max(bits.stall, kLanesLatency); };
  for (Translated& each : code) {
    const Action action = each.instruction.action;
    if (action == Action::kBulkCopy || action == Action::kStoreAsync || each.statement.mnemonic == "ARRIVES")
      count_only_reads(each.instruction);
  }
  for (std::uint32_t pc = 0; pc < code.size(); ++pc) {
    Instruction& instruction = code[pc].instruction;
    const Opcode opcode = opcode_of(instruction);
    // The chip's ELECT is quicker than our lanes, and its R2UR need not read the values that it leaves alone.
    if (opcode == Opcode::kElect && instruction.results[0].is_row()) change_bits(instruction, stall_fully);
    if (opcode == Opcode::kR2ur && pc != 0 &&
        (instruction.sources[1].is_row() || instruction.sources[3].is_row()))
      change_bits(code[pc - 1].instruction, stall_fully);
    if (code[pc].statement.mnemonic == "ULDC" && instruction.action == Action::kMemory)
      await_uniform_load(code, pc, spare_counter);
    if (is_wide_product(opcode)) await_high_addend(code, pc);
    if (may_be_overtaken(instruction)) ResultWatcher(code, pc).run();
    const bool copies_to_uniform =
        code[pc].statement.mnemonic == "LDGSTS" && code[pc].statement.arguments[0].index;
    if (is_asynchronous(instruction) || copies_to_uniform) protect_late_sources(code, pc, spare_counter);
  }
}

}  // namespace heddle::sass
