#include "systemc/sm/async/cluster_port.h"

#include <fmt/ranges.h>

#include "isa/machine/instruction_table.h"
#include "isa/machine/mbarrier.h"
#include "isa/machine/modifiers.h"
#include "systemc/sm/async/packets.h"

namespace heddle {
namespace {

constexpr unsigned kErrandClient = 2;  // after those of request_i
constexpr unsigned kMostVisits = 32, kMostErrands = 64;
constexpr unsigned kMostOutgoing = 4;  // before no further request is taken

bool returns_values(const LsuRequest& access) {
  return access.kind == AccessKind::kLoad || access.kind == AccessKind::kAtomic;
}

}  // namespace

void ClusterPort::tick() {
  for (const WarpStart& item : start_i.read()) start(item);
  for (const Warps& exited : exited_i.read()) {
    for (unsigned warp : SetBits(exited.warps)) {
      tenant_of(warp).barrier.leave(warp);
      update_barrier(tenant_of(warp));
    }
  }
  for (const LsuResult& result : bank_i.read()) take_from_banks(result);
  if (const ClusterPacket* packet = packet_i.peek()) {
    packet->kind == PacketKind::kReply ? take_reply(*packet) : incoming_.push_back(*packet);
    packet_i.pop();
  }
  if (!incoming_.empty() && admit(incoming_.front())) {
    incoming_.pop_front();
    stay_awake();
  }
  if (!visits_.empty() && visits_.front().done) end_visit();
  if (const LightOperation* operation = operation_i.peek()) {
    if (errands_.size() < kMostErrands && results_.size() < kMostResults) {
      accept(*operation);
      operation_i.pop();
    } else {
      stay_awake();
    }
  }
  if (in_flight_ < config().cluster.in_flight && outgoing_.size() < kMostOutgoing) send_request();
  if (!outgoing_.empty() && packet_o.ready()) {
    (packet_o.push() = outgoing_.front()).from_sm = sm_;
    outgoing_.pop_front();
    stay_awake();
  }
  send_result();
}

void ClusterPort::start(const WarpStart& start) {
  sm_ = start.cluster.sms[start.cluster.rank % kMaxClusterBlocks];
  block_of_.use(start.warp) = start.block_slot;
  if (start.block_slot >= tenants_.size()) tenants_.resize(start.block_slot + 1);
  Tenant& tenant = tenants_[start.block_slot];
  if (start.first) tenant = {BlockHome::of(start)};
  if (start.cluster.blocks > 1) newest_ = {start.cluster.number, start.cluster.rank};
  tenant.barrier.start(start.warp, start.last);
  if (start.last) update_barrier(tenant);
}

void ClusterPort::accept(const LightOperation& operation) {
  const Action action = operation.instruction().action;
  if (operation.lanes == 0) return finish(operation, 0);
  if (action != Action::kClusterArrive && action != Action::kClusterWait) {
    while (std::ranges::count(errands_, next_errand_, &Errand::tag) != 0) ++next_errand_;
    errands_.push_back({.operation = operation, .unsent = operation.lanes, .tag = next_errand_++});
    return;
  }
  if (action == Action::kClusterArrive) {
    tenant_of(operation.warp).barrier.arrive(operation.warp);
    finish(operation, 0);
  } else {
    waits_.push_back(operation);
  }
  update_barrier(tenant_of(operation.warp));
}

void ClusterPort::update_barrier(Tenant& tenant) {
  const ClusterPlace& cluster = tenant.home.cluster;
  const auto tell_others = [&](PacketKind kind) {
    for (unsigned rank = 0, told = 0; rank < std::min<unsigned>(cluster.blocks, kMaxClusterBlocks); ++rank) {
      if (rank == cluster.rank) continue;
      ClusterPacket& packet = outgoing_.emplace_back(packet_to(cluster, rank));
      packet.kind = kind;
      packet.repeats = told++ != 0;
    }
  };
  while (tenant.barrier.own_block_arrives(cluster.rank)) {
    tenant.barrier.block_arrived(cluster.rank);
    tell_others(PacketKind::kArrived);
  }
  if (tenant.barrier.own_block_exits(cluster.rank)) {
    tenant.barrier.block_exited(cluster.rank);
    tell_others(PacketKind::kExited);
  }
  std::erase_if(waits_, [&](const LightOperation& wait) {
    if (&tenant_of(wait.warp) != &tenant || tenant.barrier.missing_blocks(wait.warp, cluster.blocks) != 0)
      return false;
    finish(wait, config().cluster.barrier_cycles);
    return true;
  });
}

void ClusterPort::take_reply(const ClusterPacket& reply) {
  --in_flight_;
  const LsuRequest& access = reply.access;
  if (reply.client != kErrandClient) {
    const auto rows = static_cast<std::uint8_t>(
        access.lanes != 0 ? low_bits(std::min(access.access().data_words(), kLsuRows)) : 0);
    answer_o[reply.client].send({access.tag, true, rows, access.lanes, access.data});
    return;
  }
  const auto errand = std::ranges::find(errands_, access.tag, &Errand::tag);
  if (--errand->open != 0 || errand->unsent != 0) return;
  // An arrival at another block has no state to give.
  errand->operation.data->results = {};
  finish(errand->operation, 0);
  errands_.erase(errand);
}

// A packet that has overtaken its block's start waits for it. Only a barrier's news can come after the block.
bool ClusterPort::admit(const ClusterPacket& packet) {
  const auto tenant = std::ranges::find_if(tenants_, [&](const Tenant& each) {
    const ClusterPlace& cluster = each.home.cluster;
    return (cluster.blocks > 1 || packet.from_sm == sm_) && cluster.number == packet.cluster &&
           cluster.rank == packet.to_rank;
  });
  const bool is_here = tenant != tenants_.end();
  if (!is_here && newest_ < std::pair(packet.cluster, packet.to_rank)) return false;
  if (packet.kind != PacketKind::kAccess) {
    if (!is_here) return true;
    packet.kind == PacketKind::kArrived ? tenant->barrier.block_arrived(packet.from_rank)
                                        : tenant->barrier.block_exited(packet.from_rank);
    update_barrier(*tenant);
    return true;
  }
  const bool uses_banks = is_here && packet.access.lanes != 0;
  if (visits_.size() >= kMostVisits || (uses_banks && !bank_o.ready())) return false;
  Visit& visit =
      visits_.emplace_back(Visit{packet, is_here ? tenant->home.shared_base : 0, next_visit_++, !uses_banks});
  visit.packet.signals &= is_here;
  visit.packet.access.data = {};
  if (!uses_banks) return true;
  LsuRequest& request = bank_o.push() = packet.access;
  request.tag = visit.tag;
  request.space = Space::kShared;
  request.shared_base = visit.shared_base;
  return true;
}

void ClusterPort::take_from_banks(const LsuResult& result) {
  const auto visit = std::ranges::find(visits_, result.tag, &Visit::tag);
  for (unsigned row : SetBits(unsigned{result.rows}))
    merge_lanes(result.data[row], result.lanes, visit->packet.access.data[row]);
  visit->done |= result.done;
}

void ClusterPort::end_visit() {
  const auto& [packet, shared_base, tag, done] = visits_.front();
  if (packet.signals) {
    if (!signal_o.ready()) return;
    (signal_o.push() = packet.signal).address = (shared_base + packet.signal.address) & kSharedAddressMask;
  }
  ClusterPacket& reply = outgoing_.emplace_back(ClusterPacket{.kind = PacketKind::kReply,
                                                              .to_sm = packet.from_sm,
                                                              .cluster = packet.cluster,
                                                              .to_rank = packet.from_rank,
                                                              .from_rank = packet.to_rank,
                                                              .client = packet.client,
                                                              .access = {.tag = packet.access.tag}});
  if (returns_values(packet.access) && packet.access.lanes != 0) reply.access = packet.access;
  // The H100 has no remote reduction: it sends the old values back, wanted or not.
  if (returns_values(packet.access) || packet.access.kind == AccessKind::kReduce)
    reply.flits = flits_of(packet.access);
  visits_.pop_front();
  stay_awake();
}

void ClusterPort::send_request() {
  const auto errand = std::ranges::find_if(errands_, [](const Errand& each) { return each.unsent != 0; });
  unsigned clients = unsigned{errand != errands_.end()} << kErrandClient;
  for (unsigned client = 0; client < request_i.size(); ++client)
    clients |= unsigned{request_i[client].peek() != nullptr} << client;
  if (clients == 0) return;
  last_client_ = next_in_turn(clients, last_client_);
  if (last_client_ == kErrandClient) {
    outgoing_.push_back(next_packet(*errand));
  } else {
    outgoing_.push_back(*request_i[last_client_].peek());
    request_i[last_client_].pop();
  }
  outgoing_.back().client = last_client_;
  ++in_flight_;
  ++requests_;
  stay_awake();
}

// For all the lanes that name one mbarrier.
ClusterPacket ClusterPort::next_packet(Errand& errand) const {
  const Instruction& instruction = errand.operation.instruction();
  const auto& sources = errand.operation.data->sources;
  const bool stores = instruction.action == Action::kStoreAsync;
  const auto address_of = [&](unsigned lane) { return sources[0][lane] + instruction.access.offset; };
  const auto mbarrier_of = [&](unsigned lane) { return stores ? sources[1][lane] : address_of(lane); };
  const unsigned first = std::countr_zero(errand.unsent);

  ClusterPacket packet =
      packet_to(tenants_[block_of_[errand.operation.warp]].home.cluster, rank_in(address_of(first)));
  packet.signals = true;
  packet.signal.address = mbarrier_of(first) & kSharedAddressMask;
  packet.access = {.tag = errand.tag, .kind = AccessKind::kStore, .space = Space::kShared};
  if (stores) packet.access.set_access(instruction.access);
  for (unsigned lane : SetBits(errand.unsent)) {
    if (mbarrier_of(lane) != mbarrier_of(first) || rank_in(address_of(lane)) != rank_in(address_of(first)))
      continue;
    errand.unsent &= ~bit(lane);
    const MbarrierChange change = stores
                                      ? MbarrierChange{.bytes = -instruction.access.bytes}
                                      : decode<MbarrierMode>(instruction.modifiers).change(sources[1][lane]);
    packet.signal.arrivals = (packet.signal.arrivals + change.arrivals) & low_bits(MbarrierState::kCountBits);
    packet.signal.bytes += change.bytes;
    packet.signal.drops = change.drops;
    if (!stores) continue;
    packet.access.lanes |= bit(lane);
    packet.access.addresses[lane] = address_of(lane) & kSharedAddressMask;
    for (unsigned word = 0; word < instruction.access.data_words(); ++word)
      packet.access.data[word][lane] = sources[2 + word][lane];
  }
  packet.flits = flits_of(packet.access);
  ++errand.open;
  return packet;
}

std::string ClusterPort::wait_of(unsigned warp) const {
  if (std::ranges::count(waits_, warp, &LightOperation::warp) == 0) return "";
  const Tenant& tenant = tenants_[block_of_[warp]];
  std::vector<unsigned> ranks;
  for (unsigned rank : SetBits(tenant.barrier.missing_blocks(warp, tenant.home.cluster.blocks)))
    ranks.push_back(rank);
  return fmt::format("its cluster's barrier, at which the blocks of rank {} have not arrived",
                     fmt::join(ranks, ", "));
}

void ClusterPort::check_inputs() const {
  started_.note(start_i.read());
  started_.require_each(exited_i);
  if (const LightOperation* operation = operation_i.peek()) {
    started_.require(bit(operation->warp), "operation_i");
    const Opcode opcode = opcode_of(operation->instruction());
    require(opcode == Opcode::kMbarrierUpdate ||
                (opcode >= Opcode::kStoreAsync && opcode <= Opcode::kClusterWait),
            "operation_i", "op.word is no instruction for the cluster port");
  }
  for (const LsuResult& result : bank_i.read())
    require(std::ranges::count(visits_, result.tag, &Visit::tag) != 0, "bank_i", "this tag is not in use");
  const ClusterPacket* packet = packet_i.peek();
  if (packet == nullptr || packet->kind != PacketKind::kReply) return;
  const auto is_open = [&](const Errand& errand) {
    return errand.tag == packet->access.tag && errand.open != 0;
  };
  require(in_flight_ != 0 && (packet->client < kErrandClient ||
                              (packet->client == kErrandClient && std::ranges::any_of(errands_, is_open))),
          "packet_i", "no packet waits for this reply");
}

void ClusterPort::show(SignalSink& sink) const {
  WarpMask waiting = 0;
  for (const LightOperation& wait : waits_) waiting |= bit(wait.warp);
  sink.bits("waiting", kMaxWarps, waiting);
  sink.bits("in_flight", 16, in_flight_);
  sink.bits("to_serve", 16, incoming_.size() + visits_.size());
}

void ClusterPort::report(Counters& counters) const { counters.add("cluster_requests", requests_); }

}  // namespace heddle
