#include "isa/reference/ordering.h"

#include <algorithm>

#include "isa/machine/instruction_table.h"
#include "isa/machine/warpgroup.h"

namespace heddle::reference {

void Ordering::Groups::commit() {
  constexpr std::size_t kMostPending = 256;  // no wait leaves as many
  if (ends.size() == kMostPending) ends.erase(ends.begin());
  ends.push_back(started);
}

void Ordering::Groups::wait(std::uint32_t pending) {
  if (ends.size() <= pending) return;
  finished = ends[ends.size() - pending - 1];
  ends.erase(ends.begin(), ends.end() - pending);
}

void Ordering::join(Clock& into, const Clock& other) {
  if (into.size() < other.size()) into.resize(other.size());
  for (std::size_t agent = 0; agent < other.size(); ++agent)
    into[agent] = std::max(into[agent], other[agent]);
}

void Ordering::raise(Clock& clock, std::uint32_t agent, std::uint32_t time) {
  if (clock.size() <= agent) clock.resize(agent + 1);
  clock[agent] = std::max(clock[agent], time);
}

void Ordering::start(const Cluster& cluster, std::uint32_t warps_per_block) {
  *this = {};
  cluster_ = static_cast<std::uint32_t>(cluster.index());
  warps_per_block_ = warps_per_block;
  warps_.resize(cluster.blocks().size() * warps_per_block);
  barriers_.resize(cluster.blocks().size());
  for (unsigned warp = 0; warp < warps_.size(); ++warp) raise(warps_[warp].clock, warp, 1);
}

unsigned Ordering::leader(unsigned warp) const { return warp - warp % warps_per_block_ % kWarpgroupWarps; }

Ordering::Mbarrier& Ordering::mbarrier(std::uint32_t address) {
  const std::uint32_t next = agent(Agent::kMbarrier, mbarriers_.size());
  return mbarriers_.try_emplace(address, Mbarrier{.agent = next}).first->second;
}

Ordering::Agent Ordering::kind_of(const Stamp& stamp) const {
  return static_cast<Agent>(
      std::min(stamp.agent / warps_.size(), static_cast<std::size_t>(Agent::kMbarrier)));
}

std::uint32_t Ordering::mbarrier_of(const Stamp& stamp) const {
  return std::ranges::find_if(mbarriers_,
                              [&](const auto& entry) { return entry.second.agent == stamp.agent; })
      ->first;
}

Stamp Ordering::stamp(const Touch& touch, unsigned lane) {
  const unsigned warp = number(touch.block, touch.warp);
  const Instruction& instruction = touch.instruction;
  Stamp now{.clock = time_of(warp),
            .cluster = cluster_,
            .agent = warp,
            .rank = touch.block.rank(),
            .pc = touch.warp.pc,
            .warp = touch.warp.identity.warp_in_block,
            .lane = touch.thread(lane),
            .synchronizing = instruction.access.synchronizing || touch.kind == Touch::Kind::kUpdate ||
                             (touch.on_mbarrier && touch.kind == Touch::Kind::kRead)};
  if (touch.async && touch.async->mbarrier) {
    const Mbarrier& signalled = mbarrier(*touch.async->mbarrier);
    now.agent = signalled.agent;
    now.clock = signalled.phases + 1;
  } else if (instruction.action == Action::kWarpgroup) {
    now.agent = agent(Agent::kProducts, leader(warp));
    now.clock = warps_[warp].products.started;
  } else if (touch.async ||
             (instruction.access.kind == AccessKind::kCopyAsync && touch.space == Space::kShared)) {
    now.agent = agent(Agent::kCopies, warp);
    now.clock = warps_[warp].copies.started;
  }
  return now;
}

void Ordering::give(unsigned warp, Clock& to) {
  join(to, warps_[warp].clock);
  tick(warp);
}

void Ordering::execute(unsigned warp, const Instruction& instruction) {
  auto& [clock, copies, products, at_product] = warps_[warp];
  switch (instruction.action) {
    case Action::kMemory:
      if (instruction.access.kind == AccessKind::kCopyAsync) ++copies.started;
      return;
    case Action::kBulkCopy:
      ++copies.started;
      return;
    case Action::kCommitCopies:
      return copies.commit();
    case Action::kWaitCopies:
      copies.wait(instruction.modifiers);
      return raise(clock, agent(Agent::kCopies, warp), copies.finished);
    case Action::kClusterArrive:
      return give(warp, at_cluster_barrier_);
    case Action::kWarpgroup:
      break;
    default:
      return;
  }
  const Opcode opcode = opcode_of(instruction);
  if (opcode == Opcode::kGmma) {
    ++products.started;
    give(warp, warps_[leader(warp)].at_product);
    if (decode<WarpgroupMode>(instruction.modifiers).commits) products.commit();
  } else if (opcode == Opcode::kGmmaCommit) {
    products.commit();
  } else if (opcode == Opcode::kGmmaWait) {
    // The four warps start a product together, so its end says that all have come that far.
    products.wait(instruction.modifiers);
    raise(clock, agent(Agent::kProducts, leader(warp)), products.finished);
    join(clock, warps_[leader(warp)].at_product);
  }
}

void Ordering::release(unsigned warp, std::uint64_t place) { join(places_[place], warps_[warp].clock); }

void Ordering::acquire(unsigned warp, std::uint64_t place) {
  if (const auto found = places_.find(place); found != places_.end()) join(warps_[warp].clock, found->second);
}

void OrderedMonitor::block_started(const ThreadBlock& block) {
  if (block.cluster().slot() >= orderings_.size()) orderings_.resize(block.cluster().slot() + 1);
  if (block.rank() == 0) ordering_of(block).start(block.cluster(), count_ones(block.live()));
}

void OrderedMonitor::executing(const ThreadBlock& block, const WarpState& warp,
                               const Instruction& instruction, LaneMask lanes) {
  if (lanes == 0 || instruction.action == Action::kCompute) return;
  Ordering& ordering = ordering_of(block);
  ordering.execute(ordering.number(block, warp), instruction);
}

void OrderedMonitor::arrived(const ThreadBlock& block, const WarpState& warp) {
  Ordering& ordering = ordering_of(block);
  ordering.give(ordering.number(block, warp), ordering.barriers_[block.rank()][warp.arrival.barrier]);
}

void OrderedMonitor::opened(const ThreadBlock& block, ThreadBlock::Opening opening) {
  Ordering& ordering = ordering_of(block);
  Ordering::Clock& barrier = ordering.barriers_[block.rank()][opening.barrier];
  for (const unsigned warp : SetBits(opening.released))
    Ordering::join(ordering.warps_[block.rank() * ordering.warps_per_block_ + warp].clock, barrier);
  barrier.clear();
}

void OrderedMonitor::signalled(const ThreadBlock& block, const WarpState& warp, std::uint32_t address,
                               bool ends_phase) {
  Ordering& ordering = ordering_of(block);
  Ordering::Mbarrier& mbarrier = ordering.mbarrier(address);
  const unsigned number = ordering.number(block, warp);
  ordering.give(number, mbarrier.signalled);
  const Instruction& instruction = warp.identity.launch->kernel->code[warp.pc];
  if (instruction.action == Action::kMbarrier && decode<MbarrierMode>(instruction.modifiers).after_copies) {
    Ordering::raise(mbarrier.signalled, ordering.agent(Ordering::Agent::kCopies, number),
                    ordering.warps_[number].copies.started);
  }
  if (!ends_phase) return;
  Ordering::raise(mbarrier.signalled, mbarrier.agent, ++mbarrier.phases);
  mbarrier.completed = mbarrier.signalled;
}

void OrderedMonitor::observed(const ThreadBlock& block, const WarpState& warp, std::uint32_t address) {
  Ordering& ordering = ordering_of(block);
  const unsigned number = ordering.number(block, warp);
  Ordering::join(ordering.warps_[number].clock, ordering.mbarrier(address).completed);
  ordering.tick(number);
}

void OrderedMonitor::cluster_barrier_opened(const Cluster& cluster) {
  Ordering& ordering = orderings_[cluster.slot()];
  ordering.past_cluster_barrier_ = ordering.at_cluster_barrier_;
}

void OrderedMonitor::passed_cluster_barrier(const ThreadBlock& block, const WarpState& warp) {
  Ordering& ordering = ordering_of(block);
  Ordering::join(ordering.warps_[ordering.number(block, warp)].clock, ordering.past_cluster_barrier_);
}

unsigned granule_bytes(const Kernel& kernel) {
  unsigned bytes = 4;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.action == Action::kMemory)
      bytes = std::clamp<unsigned>(instruction.access.bytes, 1, bytes);
  }
  return bytes;
}

}  // namespace heddle::reference
