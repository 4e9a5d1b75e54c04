#include "systemc/sm/async/mbarrier_unit.h"

#include "isa/machine/instruction_table.h"
#include "isa/machine/modifiers.h"

namespace heddle {
namespace {

constexpr unsigned kMostTransfers = 16, kMostSuspended = 2 * kMaxWarps;
constexpr std::uint8_t kWriteTag = 0, kFillTag = 1;
constexpr Cycle kRetryCycles = 1000;  // a warp that has failed a test comes back within these, if it waits

}  // namespace

void MbarrierUnit::tick() {
  for (const WarpStart& item : start_i.read()) start(item);
  for (const LsuResult& result : bank_i.read()) fill(result);

  const bool has_room = transfers_.size() < kMostTransfers && results_.size() < kMostResults;
  if (!missing_ && has_room && free_at_ <= now()) serve_next();
  const Cycle patience = config().mbarrier.suspend_cycles;
  while (!suspended_.empty() && suspended_[0].since + patience <= now()) {
    resume(suspended_[0]);
    suspended_.erase(suspended_.begin());
  }
  if (!transfers_.empty() && bank_o.ready()) send_transfer();
  send_result();

  const bool has_work = unserved_ != 0 || operation_i.peek() != nullptr || signal_i[0].peek() != nullptr ||
                        signal_i[1].peek() != nullptr;
  if (has_work && !missing_) wake_by(free_at_);
  if (!suspended_.empty()) wake_by(suspended_[0].since + patience);
}

// A new block may hold other things where an earlier one had its mbarriers.
void MbarrierUnit::start(const WarpStart& start) {
  warps_.use(start.warp) = {start.shared_base};
  if (!start.first) return;
  const BlockHome home = BlockHome::of(start);
  std::erase_if(cache_,
                [&](const Entry& entry) { return entry.address - home.shared_base < home.shared_bytes; });
}

void MbarrierUnit::fill(const LsuResult& result) {
  if (result.tag != kFillTag || !missing_ || (result.lanes & 1) == 0) return;
  install(
      {*std::exchange(missing_, std::nullopt), {std::uint64_t{result.data[1][0]} << 32 | result.data[0][0]}});
}

// The two sources of signals and the warps take turns.
void MbarrierUnit::serve_next() {
  constexpr unsigned kWarps = 2;
  unsigned sources = unsigned{unserved_ != 0 || operation_i.peek() != nullptr} << kWarps;
  for (unsigned port = 0; port < signal_i.size(); ++port)
    sources |= unsigned{signal_i[port].peek() != nullptr} << port;
  if (sources == 0) return;
  const unsigned source = next_in_turn(sources, last_source_);
  if (source == kWarps) {
    serve_lanes();
  } else if (serve_signal(*signal_i[source].peek())) {
    signal_i[source].pop();
  }
  if (missing_) return;
  last_source_ = source;
  free_at_ = now() + config().mbarrier.interval;
}

bool MbarrierUnit::serve_signal(const MbarrierSignal& signal) {
  Entry* entry = look_up(signal.address / 8 * 8);
  if (entry == nullptr) return false;
  change(*entry, {signal.arrivals, signal.bytes, signal.drops});
  write_through(*entry);
  return true;
}

void MbarrierUnit::serve_lanes() {
  if (unserved_ == 0) {
    current_ = *operation_i.peek();
    operation_i.pop();
    unserved_ = current_.lanes;
    failed_ = 0;
    ++operations_;
    if (unserved_ == 0) return end_instruction();
  }
  const Opcode opcode = opcode_of(current_.instruction());
  const auto& sources = current_.data->sources;
  auto& results = current_.data->results;
  const unsigned first = std::countr_zero(unserved_);
  const std::uint32_t address = address_of(current_, first);
  const LaneMask lanes = lanes_at(current_, unserved_, address);
  if (opcode == Opcode::kMbarrierInit || opcode == Opcode::kMbarrierInvalidate) {
    std::erase_if(cache_, [&](const Entry& entry) { return entry.address == address; });
    if (opcode == Opcode::kMbarrierInit)
      write_through(install({address, {std::uint64_t{sources[2][first]} << 32 | sources[1][first]}}));
  } else if (Entry* entry = look_up(address); entry == nullptr) {
    return;
  } else if (opcode == Opcode::kMbarrierTest) {
    for (unsigned lane : SetBits(lanes)) {
      results[0][lane] = entry->state.has_passed(sources[1][lane]);
      failed_ |= LaneMask{results[0][lane] == 0} << lane;
    }
  } else {
    for (unsigned lane : SetBits(lanes)) {
      results[0][lane] = static_cast<std::uint32_t>(entry->state.bits);
      results[1][lane] = entry->state.bits >> 32;
      change(*entry, decode<MbarrierMode>(current_.instruction().modifiers).change(sources[1][lane]));
    }
    write_through(*entry);
  }
  unserved_ &= ~lanes;
  if (unserved_ == 0) end_instruction();
}

void MbarrierUnit::end_instruction() {
  const bool suspends =
      failed_ != 0 && current_.instruction().modifiers != 0 && suspended_.size() < kMostSuspended;
  if (!suspends) return resume({current_, failed_, now()});
  suspended_.push_back({current_, failed_, now()});
  warps_[current_.warp].awaited = address_of(current_, std::countr_zero(failed_));
  warps_[current_.warp].awaits_until = kNever;
}

void MbarrierUnit::resume(const Suspended& test) {
  Warp& warp = warps_[test.operation.warp];
  if (test.waiting != 0) warp.awaited = address_of(test.operation, std::countr_zero(test.waiting));
  warp.awaits_until = test.waiting != 0 ? now() + kRetryCycles : 0;
  wait_cycles_ += now() - test.since;
  finish(test.operation, config().mbarrier.latency);
}

MbarrierUnit::Entry* MbarrierUnit::look_up(std::uint32_t address) {
  const auto found = std::ranges::find(cache_, address, &Entry::address);
  if (found != cache_.end()) {
    std::rotate(found, found + 1, cache_.end());
    return &cache_.back();
  }
  missing_ = address;
  transfers_.push_back({{address}});
  ++misses_;
  return nullptr;
}

MbarrierUnit::Entry& MbarrierUnit::install(Entry entry) {
  if (cache_.size() >= config().mbarrier.entries) cache_.erase(cache_.begin());
  return cache_.emplace_back(entry);
}

void MbarrierUnit::change(Entry& entry, const MbarrierChange& change) {
  const MbarrierState before = std::exchange(entry.state, entry.state.after(change));
  if (before.parity() == entry.state.parity()) return;
  ++phases_;
  wake(entry.address);
}

void MbarrierUnit::write_through(const Entry& entry) {
  const auto earlier = std::ranges::find_if(transfers_, [&](const Transfer& transfer) {
    return transfer.writes && transfer.entry.address == entry.address;
  });
  (earlier != transfers_.end() ? *earlier : transfers_.emplace_back()) = {entry, true};
}

void MbarrierUnit::wake(std::uint32_t address) {
  const auto pass = [&](const LightOperation& test, LaneMask& waiting) {
    for (unsigned lane : SetBits(lanes_at(test, waiting, address))) {
      test.data->results[0][lane] = 1;
      waiting &= ~bit(lane);
    }
  };
  if (unserved_ != 0) pass(current_, failed_);
  for (Suspended& test : suspended_) {
    pass(test.operation, test.waiting);
    if (test.waiting == 0) resume(test);
  }
  std::erase_if(suspended_, [](const Suspended& test) { return test.waiting == 0; });
}

void MbarrierUnit::send_transfer() {
  const auto [entry, writes] = transfers_.front();
  transfers_.pop_front();
  LsuRequest& request = bank_o.push() = {.tag = writes ? kWriteTag : kFillTag,
                                         .kind = writes ? AccessKind::kStore : AccessKind::kLoad,
                                         .space = Space::kShared,
                                         .bytes = sizeof entry.state,
                                         .lanes = 1,
                                         .addresses = {entry.address}};
  request.data[0][0] = static_cast<std::uint32_t>(entry.state.bits);
  request.data[1][0] = entry.state.bits >> 32;
  stay_awake();
}

std::uint32_t MbarrierUnit::address_of(const LightOperation& operation, unsigned lane) const {
  const std::uint32_t address = operation.data->sources[0][lane] + operation.instruction().access.offset;
  return (warps_[operation.warp].shared_base + address) / 8 * 8 & kSharedAddressMask;
}

LaneMask MbarrierUnit::lanes_at(const LightOperation& operation, LaneMask lanes,
                                std::uint32_t address) const {
  for (unsigned lane : SetBits(lanes)) lanes &= ~(LaneMask{address_of(operation, lane) != address} << lane);
  return lanes;
}

std::string MbarrierUnit::wait_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  const auto entry = std::ranges::find(cache_, warp.awaited, &Entry::address);
  if (warp.awaits_until <= now() || entry == cache_.end()) return "";
  return mbarrier_text(warp.awaited - warp.shared_base, entry->state);
}

void MbarrierUnit::check_inputs() const {
  started_.note(start_i.read());
  const LightOperation* operation = operation_i.peek();
  if (operation == nullptr) return;
  started_.require(bit(operation->warp), "operation_i");
  require(operation->instruction().action == Action::kMbarrier, "operation_i",
          "op.word is no mbarrier instruction");
}

// The mbarrier that was used last.
void MbarrierUnit::show(SignalSink& sink) const {
  const Entry last = cache_.empty() ? Entry{} : cache_.back();
  sink.bits("address", 18, last.address);
  sink.bits("parity", 1, last.state.parity());
  sink.bits("pending_arrivals", MbarrierState::kCountBits, last.state.pending());
  sink.bits("pending_bytes", 32, static_cast<std::uint32_t>(last.state.bytes()));
  WarpMask waiting = 0;
  for (const Suspended& test : suspended_) waiting |= bit(test.operation.warp);
  sink.bits("waiting", kMaxWarps, waiting);
}

void MbarrierUnit::report(Counters& counters) const {
  counters.add("mbarrier_instructions", operations_);
  counters.add("mbarrier_phases", phases_);
  counters.add("mbarrier_misses", misses_);
  counters.add("mbarrier_wait_cycles", wait_cycles_);
}

}  // namespace heddle
