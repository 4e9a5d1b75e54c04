// The part of MemoryPort that deals with the units which work beside the warps.
#include "isa/machine/instruction_table.h"
#include "isa/machine/mbarrier.h"
#include "isa/machine/modifiers.h"
#include "systemc/sm/async/packets.h"
#include "systemc/sm/memory_port.h"

namespace heddle {
namespace {

constexpr unsigned kMostDeferred = kMaxWarps;  // one more holds up the port
// Accesses that wait at the LSU's door while it is shared: just enough to keep it busy.
constexpr unsigned kAtTheLsu = 3;

bool waits_for_copies(const Instruction& instruction) {
  return opcode_of(instruction) == Opcode::kMbarrierUpdate &&
         decode<MbarrierMode>(instruction.modifiers).after_copies;
}

}  // namespace

void MemoryPort::hear_units() {
  for (const LsuResult& result : remote_i.read()) gather(result);
  for (const Warps& released : release_i.read()) {
    for (unsigned warp : SetBits(held_for_grids_ & released.warps)) finish(warps_[warp].held, 0);
    awaits_grids_ &= ~released.warps;
    held_for_grids_ &= ~released.warps;
  }
  for (auto& port : unit_i) {
    if (port.peek() == nullptr) continue;
    if (finished_.size() >= kLsuTags) {
      stay_awake();
      break;
    }
    take_back(*port.peek());
    port.pop();
  }
  shares_lsu_ |= std::ranges::any_of(bank_i, [](const auto& port) { return port.peek() != nullptr; });
}

void MemoryPort::serve_units() {
  if (!deferred_.empty()) send_deferred();
  if (!packets_.empty() && remote_o.ready()) {
    remote_o.push(packets_.front());
    packets_.pop_front();
    stay_awake();
  }
  if (request_o.pushed() == nullptr) feed_lsu();
  const auto waits = [&](const auto& port) { return port.peek() != nullptr && has_free_tag(); };
  if (!staged_.empty() || std::ranges::any_of(bank_i, waits)) stay_awake();
}

bool MemoryPort::entrust(const LightOperation& operation) {
  const Action action = operation.instruction().action;
  if (action == Action::kTriggerGrids && operation.lanes != 0) trigger_o.send({bit(operation.warp)});
  if (action == Action::kTriggerGrids || operation.lanes == 0) {
    finish(operation, 0);
    return true;
  }
  if (action == Action::kAwaitGrids) {
    await_grids(operation);
    return true;
  }
  shares_lsu_ = true;
  if (action == Action::kMbarrier || action == Action::kStoreAsync) return defer(operation);
  auto& port = unit_o[action == Action::kBulkCopy ? kTma : kCluster];
  if (!port.ready()) return false;
  port.push(operation);
  entrusted_.push_back({operation, warps_[operation.warp].committed_groups});
  return true;
}

void MemoryPort::await_grids(const LightOperation& operation) {
  if ((awaits_grids_ & bit(operation.warp)) == 0) return finish(operation, 0);
  warps_[operation.warp].held = operation;
  held_for_grids_ |= bit(operation.warp);
}

// An arrival says that the warp is done with shared memory, and copies and products do not queue behind its
// accesses. So it waits for them.
bool MemoryPort::defer(const LightOperation& operation) {
  if (deferred_.size() >= kMostDeferred) {
    stay_awake();
    return false;
  }
  const Instruction& instruction = operation.instruction();
  const Warp& warp = warps_[operation.warp];
  const bool stores = instruction.action == Action::kStoreAsync,
             updates = opcode_of(instruction) == Opcode::kMbarrierUpdate;
  LaneAddresses addresses{};
  prepare(operation);
  bool is_sound = find_addresses(operation, addresses);
  if (is_sound && stores) {
    const Access mbarrier{.space = Space::kShared, .bytes = sizeof(MbarrierState)};
    LaneAddresses mbarriers{};
    form_addresses(mbarrier, &operation.data->sources[1], mbarriers);
    is_sound = check_closely(operation, mbarrier, mbarriers);
  }
  if (!is_sound) {
    finish(operation, 0);
    return true;
  }
  Deferred& deferred =
      deferred_.emplace_back(Deferred{.operation = operation, .after_copies = waits_for_copies(instruction)});
  if (stores) deferred.unit = kCluster;
  for (unsigned lane : SetBits(updates && warp.windows.cluster_blocks > 1 ? operation.lanes : 0)) {
    if (rank_in(addresses[lane]) != clusters_[operation.warp].rank) deferred.unit = kCluster;
  }
  for (unsigned tag = 0; updates && tag < tags_.size(); ++tag) {
    const LightOperation& earlier = tags_[tag].operation;
    if (earlier.decoded == nullptr || earlier.warp != operation.warp) continue;
    const Access& access = earlier.instruction().access;
    deferred.tags[tag] = access.kind == AccessKind::kCopyAsync
                             ? deferred.after_copies
                             : access.space == Space::kShared || access.space == Space::kGeneric;
  }
  entrusted_.push_back({operation});
  return true;
}

void MemoryPort::send_deferred() {
  const auto next = std::ranges::find_if(
      deferred_, [](const Deferred& each) { return each.tags.none() || !each.after_copies; });
  if (next == deferred_.end() || next->tags.any()) return;
  auto& port = unit_o[next->unit];
  if (port.pushed() != nullptr) return stay_awake();
  if (!port.ready()) return;
  port.push(next->operation);
  deferred_.erase(next);
  stay_awake();
}

void MemoryPort::take_back(const LightResult& result) {
  const auto found = std::ranges::find(entrusted_, result.serial,
                                       [](const Entrusted& each) { return each.operation.serial; });
  require(found != entrusted_.end(), "unit_i", "no instruction with this serial is at that unit");
  Entrusted entrusted = *found;
  entrusted_.erase(found);
  entrusted.operation.data = result.data;
  finished_.push(now(), entrusted.operation);
  if (entrusted.awaited && --warps_[entrusted.operation.warp].awaited == 0)
    end_wait(entrusted.operation.warp);
}

bool MemoryPort::is_awaited(const Instruction& wait, const Entrusted& entrusted) const {
  const Instruction& instruction = entrusted.operation.instruction();
  if (wait.action == Action::kFence) {
    return instruction.action == Action::kMbarrier && opcode_of(instruction) != Opcode::kMbarrierTest &&
           !waits_for_copies(instruction);
  }
  return instruction.action == Action::kBulkCopy &&
         decode<BulkMode>(instruction.modifiers).route == BulkRoute::kStore &&
         warps_[entrusted.operation.warp].committed_groups - entrusted.copy_group > wait.modifiers;
}

// Takes the ranks off the shared addresses, and makes a packet of the lanes that name each other block.
[[gnu::noinline]] void MemoryPort::split_by_block(unsigned warp, LsuRequest& request) {
  if (request.kind == AccessKind::kCopyAsync) {
    for (std::uint32_t& address : request.data[0]) address = offset_in_block(address);
    return;
  }
  const ClusterPlace& cluster = clusters_[warp];
  std::array<LaneMask, kMaxClusterBlocks> by_rank{};
  for (unsigned lane : SetBits(request.lanes)) {
    std::uint64_t& address = request.addresses[lane];
    if (resolve(request.space, address) != Space::kShared) continue;
    const std::uint32_t rank = rank_in(address);
    if (request.space == Space::kGeneric && request.kind <= AccessKind::kReduce)
      by_rank[rank % kMaxClusterBlocks] |= bit(lane);
    address -= std::uint64_t{rank} << kRankShift;
  }
  for (unsigned rank = 0; rank < kMaxClusterBlocks; ++rank) {
    if (rank == cluster.rank || by_rank[rank] == 0) continue;
    ClusterPacket& packet = packets_.emplace_back(packet_to(cluster, rank));
    packet.access.tag = request.tag;
    packet.access.set_access(request.access());
    packet.access.space = Space::kShared;
    packet.access.lanes = by_rank[rank];
    for (unsigned lane : SetBits(by_rank[rank])) {
      packet.access.addresses[lane] = offset_in_block(request.addresses[lane]);
      const unsigned rows = request.kind == AccessKind::kLoad
                                ? 0
                                : request.access().data_words()
                                      << (request.atomic_op == AtomicOp::kCompareAndSwap);
      for (unsigned row = 0; row < std::min(rows, kLsuRows); ++row)
        packet.access.data[row][lane] = request.data[row][lane];
    }
    if (request.kind != AccessKind::kLoad) packet.flits = flits_of(packet.access);
    request.lanes &= ~by_rank[rank];
    ++tags_[request.tag].remote_parts;
    shares_lsu_ = true;
  }
}

// What comes from afar goes first, since its wires limit its rate. Products come next, and warps last.
void MemoryPort::feed_lsu() {
  const auto waits = [&](Client client) { return bank_i[client].peek() != nullptr && has_free_tag(); };
  // An mbarrier's word keeps its order with the warps' accesses to it.
  if (waits(kMbarrier) && staged_.size() <= config().memory_queue.lsu_depth)
    lend(kMbarrier, staged_.emplace_back());
  const Fifo<LsuRequest>& door = request_o.queue();
  if (door.size() + door.popped_now() >= kAtTheLsu || !request_o.ready()) return;
  if (waits(kTma) || waits(kCluster)) {
    tma_turn_ = waits(kTma) && !(tma_turn_ && waits(kCluster));
    return lend(tma_turn_ ? kTma : kCluster, request_o.push());
  }
  if (waits(kWarpgroup)) return lend(kWarpgroup, request_o.push());
  if (staged_.empty()) return;
  request_o.push(staged_.front());
  staged_.pop_front();
}

void MemoryPort::lend(Client client, LsuRequest& request) {
  request = *bank_i[client].peek();
  bank_i[client].pop();
  const std::uint8_t tag = take_tag();
  tags_[tag].client = client;
  tags_[tag].client_tag = std::exchange(request.tag, tag);
  monitor().tagged_by_unit(tag);
}

[[gnu::noinline]] void MemoryPort::give_to_client(const LsuResult& result) {
  InFlight& entry = tags_[result.tag];
  LsuResult& given = bank_o[entry.client].send() = {entry.client_tag, result.done, result.rows, result.lanes};
  for (unsigned row : SetBits(unsigned{result.rows}))
    merge_lanes(result.data[row], result.lanes, given.data[row]);
  if (!result.done) return;
  entry = {};
  free_tags_.push_back(result.tag);
}

void MemoryPort::report(Counters& counters) const {
  counters.add("tma_wavefronts", lent_wavefronts_[kTma]);
  counters.add("cluster_wavefronts", lent_wavefronts_[kCluster]);
  counters.add("warpgroup_wavefronts", lent_wavefronts_[kWarpgroup]);
}

}  // namespace heddle
