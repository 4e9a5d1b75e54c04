#include "systemc/sm/memory_port.h"

#include <algorithm>

#include "isa/machine/address_range.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/modifiers.h"

namespace heddle {
namespace {

bool is_copy(const LightOperation& operation) {
  return operation.instruction().access.kind == AccessKind::kCopyAsync;
}

// The L1 returns one row a cycle, even if all lanes read the same words.
unsigned least_wavefronts(const Access& access) {
  return access.kind == AccessKind::kLoad && access.space == Space::kGlobal ? access.data_words() : 1;
}

// Of the lanes that add one to the same word, the lowest adds their number.
void merge_counting_lanes(LsuRequest& request) {
  for (LaneMask rest = request.lanes; rest != 0;) {
    const unsigned leader = std::countr_zero(rest);
    LaneMask same = 0;
    for (unsigned lane : SetBits(rest))
      same |= LaneMask{request.addresses[lane] == request.addresses[leader]} << lane;
    request.data[0][leader] = count_ones(same);
    request.lanes &= ~(same & (same - 1));
    rest &= ~same;
  }
}

}  // namespace

[[gnu::always_inline]] inline bool MemoryPort::has_news_of_units() const {
  const Cycle cycle = now();
  return shares_lsu_ || bank_i[kCluster].has_item(cycle) || bank_i[kWarpgroup].has_item(cycle) ||
         bank_i[kMbarrier].has_item(cycle) || bank_i[kTma].has_item(cycle) || !release_i.read().empty() ||
         !remote_i.read().empty();
}

void MemoryPort::tick() {
  for (const WarpStart& item : start_i.read()) start(item);
  for (const LsuEvent& event : event_i.read()) note(event);
  for (const LsuResult& result : result_i.read()) gather(result);
  if (has_news_of_units()) hear_units();
  if (const FenceToken* token = fenced_i.peek()) {
    finish(warps_[token->tag].held, config().memory_queue.fence_cycles);
    fenced_ &= ~bit(token->tag);
    acquired_o.send({bit(token->tag)});
    fenced_i.pop();
  }
  if (const LightOperation* operation = operation_i.peek(); operation != nullptr && accept(*operation))
    operation_i.pop();
  if (shares_lsu_) serve_units();
  if (fencing_ != 0 && fence_o.ready()) {
    const auto warp = static_cast<std::uint16_t>(std::countr_zero(fencing_));
    fence_o.push({warp, warps_[warp].held.instruction().modifiers == encode(FenceScope::kAcquire)});
    fenced_ |= bit(warp);
    fencing_ &= fencing_ - 1;
    if (fencing_ != 0) stay_awake();
  }

  WarpMask resumed = 0;
  for (auto& port : result_o) {
    if (!finished_.has_due(now()) || !port.ready()) continue;
    const LightOperation operation = finished_.pop();
    if (operation.decoded->holds != Stall::kNone) resumed |= bit(operation.warp);
    port.push({operation});
  }
  if (resumed != 0) resume_o.send({resumed});
  wake_by(finished_.next_due());
}

[[gnu::noinline]] void MemoryPort::start(const WarpStart& start) {
  const KernelDescriptor& kernel = start.kernel;
  const std::uint64_t slot_on_chip = std::uint64_t{start.sm} * config().max_warps + start.warp;
  warps_.use(start.warp) = {
      .local_base = kernel.local_address + slot_on_chip * round_up(kernel.local_bytes, 4) * kWarpSize,
      .bank_address = kernel.constant_address,
      .shared_base = start.shared_base,
      .windows = {kernel.reserved_bytes + kernel.shared_bytes, kernel.local_bytes, start.cluster.blocks},
      .launch = static_cast<std::uint32_t>(kernel.launch)};
  awaits_grids_ = (awaits_grids_ & ~bit(start.warp)) | WarpMask{kernel.awaits_grids} << start.warp;
  if (std::exchange(last_launch_, kernel.launch) != kernel.launch && staged_.empty() && packets_.empty() &&
      entrusted_.empty())
    shares_lsu_ = false;
  if (start.cluster.blocks <= 1) return;
  clusters_.resize(kMaxWarps);
  clusters_[start.warp] = start.cluster;
}

// After a refusal, the queue that was full or the result that frees a tag wakes the block.
bool MemoryPort::accept(const LightOperation& operation) {
  if (finished_.size() >= kLsuTags) {
    stay_awake();
    return false;
  }
  const Instruction& instruction = operation.instruction();
  switch (instruction.action) {
    case Action::kMemory:
      return instruction.access.space == Space::kConstant ? send_constant_load(operation)
                                                          : send_access(operation);
    case Action::kCompute:
    case Action::kTexture: {
      Fifo<LightOperation>::Out& unit_o = instruction.action == Action::kCompute ? shuffle_o : texture_o;
      if (!unit_o.ready()) return false;
      unit_o.push(operation);
      return true;
    }
    case Action::kCommitCopies:
      warps_[operation.warp].committed_groups += operation.lanes != 0;
      finish(operation, 0);
      return true;
    case Action::kFence:
    case Action::kWaitCopies:
      hold(operation);
      return true;
    default:
      return entrust(operation);
  }
}

void MemoryPort::prepare(const LightOperation& operation) const {
  if (operation.data != nullptr && !is_plain(operation.instruction().access))
    make_plain(operation.instruction(), warps_[operation.warp].bank_address, operation.data->sources.data());
}

std::uint8_t MemoryPort::take_tag() {
  if (free_tags_.empty()) {
    tags_.emplace_back();
    return tags_.size() - 1;
  }
  const std::uint8_t tag = free_tags_.back();
  free_tags_.pop_back();
  return tag;
}

bool MemoryPort::send_access(const LightOperation& operation) {
  if (!has_free_tag()) return false;
  if (shares_lsu_ ? staged_.size() >= config().memory_queue.lsu_depth || !packets_.empty()
                  : !request_o.ready()) {
    if (shares_lsu_) stay_awake();
    return false;
  }
  const Cycle backlog = config().memory_queue.warp_backlog;
  if (const Cycle turn =
          std::max(free_at_, std::max(warps_[operation.warp].wavefronts_done, backlog) - backlog);
      turn > now()) {
    wake_at(turn);
    return false;
  }
  const Instruction& instruction = operation.instruction();
  const Warp& warp = warps_[operation.warp];
  LsuRequest& request = shares_lsu_ ? staged_.emplace_back() : request_o.push();
  request.tag = take_tag();
  request.set_access(instruction.access);
  request.lanes = operation.lanes;
  request.shared_base = warp.shared_base;
  request.local_base = warp.local_base;
  prepare(operation);
  monitor().tagged(request.tag, operation, warp.launch);
  if (operation.data != nullptr) {
    if (instruction.access.reports_success)
      request.lanes = lanes_that_try(instruction.access, operation.data->sources.data(), operation.lanes);
    if (!find_addresses(operation, request.addresses)) request.lanes = 0;
    const unsigned first = instruction.access.address_words();
    const unsigned end = instruction.sources.size() - (instruction.access.addressing == Addressing::kIndexed);
    for (unsigned row = 0; row < kLsuRows && first + row < end; ++row) {
      request.data[row] = operation.data->sources[first + row];
    }
    if (instruction.access.counts_lanes && instruction.results.empty()) merge_counting_lanes(request);
    if (is_copy(operation)) {
      for (std::uint32_t& address : request.data[0]) address += instruction.access.shared_offset;
    }
  }
  notify(&SmObserver::accessed, operation, request.addresses);
  free_at_ = now() + least_wavefronts(instruction.access);

  if (warp.windows.cluster_blocks > 1) split_by_block(operation.warp, request);
  InFlight& entry = tags_[request.tag];  // a free one is as new
  entry.operation = operation;
  if (operation.data != nullptr && !instruction.access.reports_success)
    lane_store().give_back(std::exchange(entry.operation.data, nullptr));
  entry.copy_group = warp.committed_groups;
  return true;
}

bool MemoryPort::send_constant_load(const LightOperation& operation) {
  if (!constant_o.ready()) return false;
  prepare(operation);
  if (operation.data != nullptr) {
    LaneAddresses addresses;
    find_addresses(operation, addresses);
    notify(&SmObserver::accessed, operation, addresses);
  }
  constant_o.push(operation);
  return true;
}

// Returns false after a fault.
bool MemoryPort::find_addresses(const LightOperation& operation, LaneAddresses& addresses) {
  const Access& access = operation.instruction().access;
  const Row* sources = operation.data->sources.data();
  form_addresses(access, sources, addresses);
  monitor().check_access(now(), operation, addresses);
  if (access.space == Space::kGlobal && access.kind != AccessKind::kCopyAsync) return true;
  if (access.space == Space::kShared && access.kind <= AccessKind::kStore) {
    const WindowSizes& windows = warps_[operation.warp].windows;
    const std::uint32_t rank = windows.cluster_blocks > 1 ? clusters_[operation.warp].rank : 0;
    const AddressRange shared{.base = rank << kRankShift, .bytes = windows.shared_bytes};
    if ((operation.lanes & ~lanes_within(shared, addresses, access.bytes)) == 0) return true;
  }
  return check_closely(operation, access, addresses);
}

[[gnu::noinline]] bool MemoryPort::check_closely(const LightOperation& operation, const Access& access,
                                                 const LaneAddresses& addresses) {
  const Row* sources = operation.data->sources.data();
  const std::optional<Fault> outside =
      check_windows(access, sources, addresses, operation.lanes, warps_[operation.warp].windows);
  if (!outside) return true;
  FaultReport fault = fault_of(outside->kind == FaultKind::kMisaligned ? FaultCause::kMisaligned
                               : outside->kind == FaultKind::kBadSpace ? FaultCause::kBadSpace
                                                                       : FaultCause::kOutOfBounds,
                               operation, outside->lane);
  fault.space = outside->space;
  fault.address = outside->address;
  raise(fault);
  return false;
}

void MemoryPort::raise(const FaultReport& fault) {
  if (!std::exchange(faulted_, true)) fault_o.send(fault);
}

// The banks serve a wavefront in each cycle, but one warp gets only one in each `warp_interval`. The LSU has
// served this access in one burst, so its result waits for the rest of that time.
void MemoryPort::note(const LsuEvent& event) {
  InFlight& entry = tags_[event.tag];
  if (entry.client != kNoClient) {
    lent_wavefronts_[entry.client] += event.wavefronts;
    return;
  }
  tell_observers(event);
  if (event.misaligned != 0)
    raise(fault_of(FaultCause::kMisaligned, entry.operation, std::countr_zero(event.misaligned)));
  if (event.spaces == 0 || event.kind == AccessKind::kPrefetch) return;
  const Instruction& instruction = entry.operation.instruction();
  const bool shared = (event.spaces & LsuEvent::kShared) != 0;
  const unsigned served = std::max(event.wavefronts + event.requests, 1);
  const unsigned wavefronts = std::max(served, least_wavefronts(instruction.access));
  // A global store's tags are looked up while the last one's data is written.
  const unsigned overlap = !shared && event.kind == AccessKind::kStore ? wavefronts / kTagBanks : 0;
  const unsigned cycles = config().memory_queue.warp_interval * wavefronts - overlap;
  Cycle& done = warps_[entry.operation.warp].wavefronts_done;
  done = std::max(done + served, now()) - served + cycles;
  if (instruction.results.empty()) return;
  if (shared) {
    entry.return_cycles = config().memory_queue.shared_return_cycles + std::max(done, now()) - now();
  } else {
    entry.return_cycles = std::max(cycles - served, 1U) - 1;
    entry.not_before = done;
  }
}

void MemoryPort::tell_observers(const LsuEvent& event) const {
  const LightOperation& operation = tags_[event.tag].operation;
  notify(&SmObserver::served, operation, event.sectors(), event.wavefronts);
  if (event.conflicts != 0) notify(&SmObserver::replayed, operation, event.conflicts);
}

void MemoryPort::gather(const LsuResult& result) {
  InFlight& entry = tags_[result.tag];
  if (entry.client != kNoClient) return give_to_client(result);
  LightOperation& operation = entry.operation;
  if (result.rows != 0 && result.lanes != 0) {
    if (operation.data == nullptr) operation.data = lane_store().take();
    for (unsigned row : SetBits(result.rows))
      merge_lanes(result.data[row], result.lanes, operation.data->results[row]);
  }
  if (!result.done) return;
  if (entry.remote_parts != 0) {
    --entry.remote_parts;
    return;
  }
  if (const Access& access = operation.instruction().access;
      access.reports_success && operation.data != nullptr)
    report_success(access, operation.data->sources.data(), operation.lanes, operation.data->results.data());
  for (Deferred& deferred : deferred_) deferred.tags.reset(result.tag);
  finished_.push(std::max(now() + entry.return_cycles, entry.not_before), operation);
  if (operation.data != nullptr) prefetch_rows(operation.warp, *operation.decoded);
  if (entry.awaited && --warps_[operation.warp].awaited == 0) end_wait(operation.warp);
  entry = {};
  free_tags_.push_back(result.tag);
}

[[gnu::noinline]] void MemoryPort::hold(const LightOperation& operation) {
  if (operation.lanes == 0) return finish(operation, 0);
  Warp& warp = warps_[operation.warp];
  const Instruction& instruction = operation.instruction();
  warp.held = operation;
  for (InFlight& entry : tags_) {
    if (entry.operation.decoded == nullptr || entry.operation.warp != operation.warp) continue;
    entry.awaited =
        instruction.action == Action::kFence
            ? !is_copy(entry.operation)
            : is_copy(entry.operation) && warp.committed_groups - entry.copy_group > instruction.modifiers;
    warp.awaited += entry.awaited;
  }
  for (Entrusted& entrusted : entrusted_) {
    if (entrusted.operation.warp == operation.warp)
      warp.awaited += entrusted.awaited = is_awaited(instruction, entrusted);
  }
  if (warp.awaited == 0) end_wait(operation.warp);
}

void MemoryPort::end_wait(unsigned slot) {
  const LightOperation& held = warps_[slot].held;
  if (held.instruction().action != Action::kFence) return finish(held, 0);
  if (static_cast<FenceScope>(held.instruction().modifiers) == FenceScope::kBlock) {
    const Cycle turn = std::max(now(), next_block_fence_);
    next_block_fence_ = turn + config().memory_queue.fence_interval;
    return finish(held, turn - now() + config().memory_queue.fence_cycles);
  }
  fencing_ |= bit(slot);
}

// Ends an instruction that has no values to write.
void MemoryPort::finish(LightOperation operation, Cycle delay) {
  if (operation.data != nullptr) lane_store().give_back(std::exchange(operation.data, nullptr));
  finished_.push(now() + delay, operation);
}

void MemoryPort::check_inputs() const {
  const auto in_use = [&](unsigned tag) { return tag < tags_.size() && tags_[tag].in_use(); };
  for (const LsuEvent& event : event_i.read())
    require(in_use(event.tag), "event_i", "this tag is not in use");
  unsigned ended = kLsuTags;
  for (const LsuResult& result : result_i.read()) {
    require(in_use(result.tag) && result.tag != ended, "result_i", "this tag is not in use");
    if (result.done) ended = result.tag;
  }
  for (const LsuResult& remote : remote_i.read()) {
    const auto ends_a_part = [&](const LsuResult& result) { return result.tag == remote.tag && result.done; };
    require(in_use(remote.tag) && !clusters_.empty() && tags_[remote.tag].client == kNoClient &&
                std::ranges::count_if(result_i.read(), ends_a_part) <= tags_[remote.tag].remote_parts,
            "remote_i", "this tag is not in use");
  }
  for (const auto& port : unit_i) {
    if (port.peek() == nullptr) continue;
    const std::uint32_t serial = port.peek()->serial;
    const auto is_it = [&](const auto& kept) { return kept.operation.serial == serial; };
    const auto ends_it = [&](const auto& each) {
      return each.peek() != nullptr && each.peek()->serial == serial;
    };
    require(std::ranges::count_if(unit_i, ends_it) + std::ranges::count_if(deferred_, is_it) <=
                std::ranges::count_if(entrusted_, is_it),
            port.entry().name, "no instruction with this serial is at that unit");
  }
  for (const auto& port : bank_i)
    require(port.peek() == nullptr || port.peek()->space == Space::kShared, port.entry().name,
            "space must be shared");
  if (const FenceToken* token = fenced_i.peek()) {
    require(token->tag < kMaxWarps && (fenced_ & bit(token->tag)) != 0, "fenced_i",
            "no fence was sent with this tag");
  }
  for (const WarpStart& start : start_i.read()) {
    const bool has_access = std::ranges::any_of(tags_, [&](const InFlight& entry) {
      return entry.operation.decoded != nullptr && entry.operation.warp == start.warp;
    });
    require(!has_access && ((fencing_ | fenced_) & bit(start.warp)) == 0, "start_i",
            "this warp still has an access or a fence in flight");
  }
  started_.note(start_i.read());
  const LightOperation* operation = operation_i.peek();
  if (operation == nullptr) return;
  started_.require(bit(operation->warp), "operation_i");
  require(route_of(operation->instruction()) == Route::kMemoryQueue, "operation_i",
          "op.word is no instruction for the memory queue");
  require(warps_.peek(operation->warp).awaited == 0 && ((fencing_ | fenced_) & bit(operation->warp)) == 0,
          "operation_i", "this warp waits at a fence or for its copies");
}

void MemoryPort::show(SignalSink& sink) const {
  sink.bits("in_flight", 16, tags_.size() - free_tags_.size());
  sink.bits("at_other_units", 16, entrusted_.size());
}

}  // namespace heddle
