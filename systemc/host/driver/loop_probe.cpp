#include "systemc/host/driver/loop_probe.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "isa/machine/address_range.h"
#include "isa/machine/atomics.h"
#include "isa/machine/instruction_table.h"

namespace heddle {
namespace {

// By then the writes that were under way have landed.
constexpr Cycle kSettlingCycles = 1 << 14;
// More than the stack's turn of one path, or a barrier's count of arrivals, neither of which is in a state.
constexpr std::uint64_t kCalmLaps = 128;
constexpr std::size_t kMaxStoredBytes = 1 << 20, kMaxInFlight = 1 << 12;

std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  const std::array words = {first, second};
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(words.data()), sizeof words});
}

std::uint64_t row_hash(std::uint32_t index, const Row& row) {
  return mixed(index, std::hash<std::string_view>{}({reinterpret_cast<const char*>(&row), sizeof row}));
}

std::uint32_t warp_key(std::uint32_t sm, std::uint32_t slot) { return sm << 16 | slot; }

bool reads_clock(const Operand& source) {
  return source.kind == Operand::Kind::kSpecial && is_clock(static_cast<SpecialRegister>(source.value));
}

// Whether what comes back from an atomic tells if it has changed memory.
bool shows_its_effect(const Instruction& instruction) {
  const Access& access = instruction.access;
  return access.kind == AccessKind::kAtomic && std::ranges::any_of(instruction.results, &Operand::is_row) &&
         atomic_element_bytes(access.atomic_type, access.bytes) == access.bytes;
}

bool is_idempotent(const Access& access) {
  using enum AtomicOp;
  const AtomicOp op = access.atomic_op;
  return (access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce) &&
         (op == kMin || op == kMax || op == kAnd || op == kOr || op == kExchange);
}

bool changes_memory(const InstructionEvent& atomic, const std::vector<Row>& operands) {
  const Access& access = atomic.instruction->access;
  const unsigned words = access.data_words();
  for (const unsigned lane : SetBits(atomic.lanes)) {
    const auto value = [&](const Row* rows) {
      return (std::uint64_t{rows[words - 1][lane]} << 32 | rows[0][lane]) & low_bits(8 * access.bytes);
    };
    const std::uint64_t old = value(atomic.results);
    const std::uint64_t compare = operands.size() > words ? value(&operands[words]) : 0;
    if (apply_atomic(access.atomic_op, access.atomic_type, access.bytes, old, value(operands.data()),
                     compare) != old)
      return true;
  }
  return false;
}

}  // namespace

LoopProbe::LoopProbe(const std::vector<StuckWarp>& warps, Cycle now, std::uint64_t max_news)
    : max_news_(max_news), last_news_(now) {
  for (const StuckWarp& live : warps) {
    const Launch& launch = *live.warp.launch;
    const Dim3 block = live.warp.block_index;
    Warp& warp = warps_[warp_key(live.warp.sm, live.warp.warp_slot)];
    warp.block_key = mixed(mixed(launch.id, block.x), mixed(block.y, block.z));
    warp.registers.resize(launch.kernel->rows());
  }
}

LoopProbe::Warp* LoopProbe::find(std::uint32_t sm, std::uint32_t slot) {
  if (progress_) return nullptr;
  const auto found = warps_.find(warp_key(sm, slot));
  progress_ = found == warps_.end();
  return progress_ ? nullptr : &found->second;
}

LoopProbe::InFlight* LoopProbe::find(Warp& warp, std::uint32_t serial) {
  const auto found = std::ranges::find(warp.in_flight, serial, &InFlight::serial);
  return found != warp.in_flight.end() ? &*found : nullptr;
}

void LoopProbe::issued(const InstructionEvent& event) {
  Warp* warp = find(event.sm, event.warp_slot);
  if (warp == nullptr) return;
  const Instruction& instruction = *event.instruction;
  progress_ = std::ranges::any_of(instruction.sources, reads_clock) || warp->in_flight.size() > kMaxInFlight;
  // What the units beside the warps write is out of sight.
  if (instruction.action >= Action::kMbarrier && opcode_of(instruction) != Opcode::kMbarrierTest)
    change_memory(*warp, event.cycle);
  const bool jumped_back = event.pc <= std::exchange(warp->last_pc, event.pc);
  warp->last_issue = event.cycle;
  warp->in_flight.push_back({.serial = event.serial,
                             .place = jumped_back ? std::uint64_t{event.pc} << 32 | event.lanes : 0,
                             .landed = std::ranges::none_of(instruction.results, &Operand::is_row)});
  retire(*warp, event.cycle);
}

void LoopProbe::accessed(const InstructionEvent& event, const LaneAddresses& addresses) {
  const Instruction& instruction = *event.instruction;
  const AccessKind kind = instruction.access.kind;
  Warp* warp = find(event.sm, event.warp_slot);
  if (warp == nullptr || event.sources == nullptr || kind == AccessKind::kLoad ||
      kind == AccessKind::kLoadMatrix || kind == AccessKind::kPrefetch) {
    return;
  }
  if (kind == AccessKind::kStore || (is_idempotent(instruction.access) && !shows_its_effect(instruction)))
    return store(*warp, event, addresses);
  InFlight* atomic = shows_its_effect(instruction) ? find(*warp, event.serial) : nullptr;
  if (atomic == nullptr) return change_memory(*warp, event.cycle);
  atomic->atomic_operands.assign(event.sources + instruction.access.address_words(),
                                 event.sources + instruction.sources.size());
}

// A store, or an idempotent atomic, changes nothing if the last one there was just the same.
void LoopProbe::store(Warp& warp, const InstructionEvent& event, const LaneAddresses& addresses) {
  const Access& access = event.instruction->access;
  const Row* data = event.sources + access.address_words();
  const std::uint32_t how = access.kind == AccessKind::kStore
                                ? 0
                                : access.bytes << 24 | static_cast<unsigned>(access.atomic_type) << 16 |
                                      static_cast<unsigned>(access.atomic_op) << 8;
  bool changed = false;
  for (const unsigned lane : SetBits(event.lanes)) {
    const Space space = resolve(access.space, addresses[lane]);
    const std::uint64_t owner =
        space == Space::kLocal ? mixed(warp_key(event.sm, event.warp_slot), lane) : warp.block_key;
    const std::uint64_t place =
        space == Space::kGlobal ? addresses[lane] : owner + static_cast<std::uint32_t>(addresses[lane]);
    for (unsigned offset = 0; offset < access.bytes; ++offset) {
      const std::uint32_t byte = how | (data[offset / 4][lane] >> offset % 4 * 8 & 0xff);
      const auto [stored, is_new] = stored_.try_emplace(place + offset, byte);
      changed |= std::exchange(stored->second, byte) != byte || is_new;
    }
  }
  progress_ = stored_.size() > kMaxStoredBytes;
  if (changed) change_memory(warp, event.cycle);
}

void LoopProbe::written_back(const InstructionEvent& event) {
  Warp* warp = find(event.sm, event.warp_slot);
  if (warp == nullptr) return;
  std::uint64_t change = 0;
  const auto& targets = event.instruction->results;
  for (unsigned index = 0; event.results != nullptr && index < targets.size(); ++index) {
    if (!targets[index].is_row()) continue;
    const std::uint32_t row = targets[index].value;
    // Another grid's block may have taken the slot.
    if (row >= warp->registers.size()) warp->registers.resize(row + 1);
    change ^= row_hash(row, warp->registers[row]);
    merge_lanes(event.results[index], event.lanes, warp->registers[row]);
    change ^= row_hash(row, warp->registers[row]);
  }

  InFlight* instruction = find(*warp, event.serial);
  if (instruction == nullptr) {  // it has no results, or issued before the probe began
    warp->hash ^= change;
    return;
  }
  instruction->change = change;
  instruction->landed = true;
  if (!instruction->atomic_operands.empty() && changes_memory(event, instruction->atomic_operands))
    change_memory(*warp, event.cycle);
  retire(*warp, event.cycle);
}

void LoopProbe::retire(Warp& warp, Cycle now) {
  for (; !warp.in_flight.empty() && warp.in_flight.front().landed; warp.in_flight.pop_front()) {
    const InFlight& oldest = warp.in_flight.front();
    if (oldest.place != 0) end_lap(warp, mixed(warp.hash, oldest.place), now);
    warp.hash ^= oldest.change;
  }
}

void LoopProbe::end_lap(Warp& warp, std::uint64_t state, Cycle now) {
  if (std::exchange(warp.memory_changes, memory_changes_) != memory_changes_) warp.states.clear();
  if (warp.states.insert(state).second) return note_news(warp, now);
  if (now < last_news_ + kSettlingCycles) return;
  if (std::exchange(warp.calm_since, last_news_) != last_news_) warp.calm_laps = 0;
  ++warp.calm_laps;
}

void LoopProbe::change_memory(Warp& warp, Cycle now) {
  ++memory_changes_;
  last_change_ = now;
  note_news(warp, now);
}

void LoopProbe::note_news(Warp& warp, Cycle now) {
  last_news_ = now;
  progress_ |= ++warp.news > max_news_;
}

void LoopProbe::hear_of(const LoopProbe& other) {
  if (other.last_change_ <= last_change_) return;
  ++memory_changes_;
  last_change_ = other.last_change_;
  last_news_ = std::max(last_news_, last_change_);
}

LoopProbe::Verdict LoopProbe::judge(const std::vector<StuckWarp>& warps, Cycle now) {
  if (progress_ || warps.size() != warps_.size()) return Verdict::kProgress;
  bool all_calm = now >= last_news_ + 2 * kSettlingCycles;
  for (const StuckWarp& live : warps) {
    Warp* warp = find(live.warp.sm, live.warp.warp_slot);
    if (warp == nullptr) return Verdict::kProgress;
    const std::uint64_t laps = warp->calm_since == last_news_ ? warp->calm_laps : 0;
    if (laps >= kCalmLaps + 2 * warp->states.size()) continue;
    // The others' laps count only if they came after its last move.
    if (live.held && warp->last_issue < last_news_ + kSettlingCycles) continue;
    if (live.held && warp->last_issue + kSettlingCycles < now && laps == 0) note_news(*warp, now);
    all_calm = false;
  }
  return all_calm ? Verdict::kRepeats : Verdict::kUndecided;
}

}  // namespace heddle
