#include "systemc/chip/dispatcher.h"

#include <algorithm>
#include <utility>

namespace heddle {

Dispatcher::Dispatcher(const sc_core::sc_module_name& name, ClockGroup& clock, const GpuConfig& config,
                       Watchers watchers)
    : Block(name, clock),
      config_(config),
      watchers_(std::move(watchers)),
      groups_(sm_groups(config)),
      group_of_(config.chip.sms) {
  // The queue to an SM has a slot for each of its blocks, one for a halt and one for a release.
  for (unsigned sm = 0; sm < config.chip.sms; ++sm)
    sms_.emplace_back(this, config.sm, sm).ports.start_o.shape_queue(config.sm.max_blocks + 2);
  for (unsigned group = 0; group < groups_.size(); ++group) {
    for (const unsigned sm : groups_[group]) group_of_[sm] = group;
  }
}

void Dispatcher::reset() {
  for (SmAccount& sm : sms_) sm = SmAccount(config_.sm);
  grids_.clear();
  faulted_ = false;
  next_start_ps_ = blocks_started_ = blocks_done_ = 0;
  next_group_ = clusters_started_ = 0;
}

void Dispatcher::tick() {
  if (const GridCommand* command = command_i.peek()) {
    obey(*command);
    command_i.pop();
  }
  unsigned index = 0;
  for (SmState& sm : sms_) {
    if (const BlockEnd* end = sm.ports.end_i.peek()) {
      end_block(index, *end);
      sm.ports.end_i.pop();
    }
    if (const FenceToken* fence = sm.ports.fenced_i.peek()) {
      end_shares(index, *fence);
      sm.ports.fenced_i.pop();
    }
    ++index;
  }
  release_grid();
  dispatch();
  report_trigger();
  end_grid();
}

void Dispatcher::obey(const GridCommand& command) {
  const KernelDescriptor& kernel = command.kernel;
  if (command.kind == GridCommandKind::kStart) {
    const std::uint32_t registers = kernel.window.registers - kernel.scratch_registers;
    const Dim3 cluster{command.cluster[0], command.cluster[1], command.cluster[2]};
    BlockNeeds needs{kernel.threads(), registers, kernel.shared_bytes, std::nullopt, command.has_cluster};
    if (command.has_carveout) needs.carveout_percent = command.carveout_percent;
    const auto less_urgent =
        std::ranges::find_if(grids_, [&](const Grid& grid) { return grid.priority > command.priority; });
    Grid& grid = *grids_.insert(less_urgent, {.kernel = kernel,
                                              .size = {command.grid[0], command.grid[1], command.grid[2]},
                                              .priority = command.priority,
                                              .footprint = footprint_of(config_, needs),
                                              .blocks_per_sm = occupancy_of(config_, needs).blocks_per_sm,
                                              .shares = std::vector<Grid::Share>(sms_.size()),
                                              .cluster = cluster,
                                              .sharing = cluster_blocks_per_sm(groups_, cluster.count()),
                                              .knows_clusters = command.knows_clusters,
                                              .owes_trigger = command.reports_trigger,
                                              .awaited = command.awaited});
    // That grid may have ended while the command was on its way.
    grid.kernel.awaits_grids &= std::ranges::any_of(
        grids_, [&](const Grid& other) { return other.kernel.launch == command.awaited; });
    return;
  }

  // The grid may have ended while the command was on its way.
  const auto grid =
      std::ranges::find(grids_, kernel.launch, [](const Grid& each) { return each.kernel.launch; });
  if (grid == grids_.end()) return;
  if (command.kind == GridCommandKind::kResume) {
    grid->state = Grid::State::kRunning;
    return;
  }
  grid->state = Grid::State::kLeaving;
  grid->save = command.save;
  grid->restore = command.restore;
  grid->first_wave = grid->owes_trigger = false;
  tell_sms(*grid, StartKind::kHalt);
}

void Dispatcher::tell_sms(const Grid& grid, StartKind kind) {
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    if (grid.shares[sm].blocks != 0) sms_[sm].ports.start_o.push({.kernel = grid.kernel, .kind = kind});
  }
}

void Dispatcher::end_block(unsigned sm, const BlockEnd& end) {
  if (end.fault.cause != FaultCause::kNone) {
    if (!std::exchange(faulted_, true)) fault_o.push({static_cast<std::uint16_t>(sm), end.fault});
    return;
  }
  Tenant& tenant = sms_[sm].tenants.at(end.block_slot);
  Grid& grid = *tenant.grid;
  if (!std::exchange(tenant.triggered, true)) ++grid.triggered;
  if (end.triggered) return;
  grid.shares[sm].last_end = ++sms_[sm].ends;
  const StartKind kind = tenant.start.kind;
  if (end.stopped != 0) {
    tenant.start.stopped = end.stopped;
    return send(sm, tenant, StartKind::kSave);
  }
  if (kind == StartKind::kRestore && grid.state == Grid::State::kRunning)
    return send(sm, tenant, StartKind::kResume);

  if (kind == StartKind::kSave || kind == StartKind::kRestore) {
    grid.saved.push_back({sm, tenant.start});
  } else {
    ++grid.done;
    ++blocks_done_;
  }
  Grid::Share& share = grid.shares[sm];
  share.active_cycles += uncounted_activity(grid, sm, now());
  share.counted_until = now();
  --share.blocks;
  --grid.resident;
  vacate(grid, sm, tenant.start);
  tenant = {};
  for (DeviceObserver* observer : watchers_.observers)
    observer->block_finished(now() - config_.chip.launch.cycles_from_sm(), watchers_.device, sm,
                             end.block_slot);
}

// Until its cluster has ended, another block may still reach into this one's shared memory.
void Dispatcher::vacate(Grid& grid, unsigned sm, const BlockStart& block) {
  const auto give_back = [&](Grid::Seat seat) {
    sms_[seat.sm].resources.give_back(seat.block_slot);
    --grid.shares[seat.sm].seats;
  };
  if (block.cluster.blocks == 1) return give_back({sm, block.block_slot});
  std::vector<Grid::Seat>& seats = grid.vacated[block.cluster.number];
  seats.push_back({sm, block.block_slot});
  if (seats.size() < block.cluster.blocks) return;
  std::ranges::for_each(seats, give_back);
  grid.vacated.erase(block.cluster.number);
}

// The SM has been active at least since the oldest of the grid's blocks there arrived.
Cycle Dispatcher::uncounted_activity(const Grid& grid, unsigned sm, Cycle until) const {
  Cycle since = until;
  for (const Tenant& tenant : sms_[sm].tenants) {
    if (tenant.grid == &grid) since = std::min(since, tenant.active_since);
  }
  return until - std::max(since, grid.shares[sm].counted_until);
}

void Dispatcher::end_shares(unsigned sm, const FenceToken& fence) {
  for (Grid& grid : grids_) {
    Grid::Share& share = grid.shares[sm];
    if (!share.unfenced || share.blocks != 0 || static_cast<std::int16_t>(fence.tag - share.last_end) < 0)
      continue;
    if (!grid.wants_room()) {
      const Cycle waited = now() - std::exchange(share.counted_until, now());
      share.active_cycles += std::min<Cycle>(waited, config_.chip.launch.drain_cycles);
    }
    share.unfenced = false;
    --grid.unfenced;
    --sms_[sm].unfenced;
  }
}

void Dispatcher::report_trigger() {
  for (Grid& grid : grids_) {
    if (!grid.owes_trigger || grid.triggered < grid.size.count() || !end_o.ready()) continue;
    end_o.push({.status = {.launch = grid.kernel.launch}, .triggered = true});
    grid.owes_trigger = false;
  }
}

// A grid never ends before the one that it awaits, so that a chain of them ends in order.
void Dispatcher::end_grid() {
  const auto over = std::ranges::find_if(grids_, [](const Grid& grid) {
    return grid.state != Grid::State::kPreempted && !grid.wants_room() && grid.resident == 0 &&
           grid.unfenced == 0 && !grid.kernel.awaits_grids && !grid.owes_trigger;
  });
  if (over == grids_.end() || !end_o.ready()) return;
  end_o.push({.status = status_of(*over), .preempted = over->has_work()});
  over->state = Grid::State::kPreempted;
  stay_awake();
  if (over->has_work()) return;
  for (Grid& grid : grids_) {
    if (!grid.kernel.awaits_grids || grid.awaited != over->kernel.launch) continue;
    grid.release_at =
        now() + 1 +
        std::uint64_t{config_.chip.launch.release_ns} * 1000 / config_.chip.picoseconds_per_cycle();
    wake_at(grid.release_at);
  }
  grids_.erase(over);
}

// One in a cycle.
void Dispatcher::release_grid() {
  const auto due = std::ranges::find_if(grids_, [&](const Grid& grid) { return grid.release_at <= now(); });
  if (due == grids_.end()) return;
  due->release_at = kNever;
  due->kernel.awaits_grids = false;
  tell_sms(*due, StartKind::kRelease);
  stay_awake();
}

void Dispatcher::dispatch() {
  for (Grid& grid : grids_) {
    if (!grid.wants_room()) continue;
    restore(grid);
    while (grid.saved.empty() && grid.has_work() && start_next_cluster(grid)) {
    }
    if (grid.has_work()) return;
  }
}

// A saved block goes back to its old slots, on which its local memory depends.
void Dispatcher::restore(Grid& grid) {
  std::erase_if(grid.saved, [&](Grid::Saved saved) {
    SmResources& resources = sms_[saved.sm].resources;
    if (!resources.has_room_at(grid.footprint, saved.start)) return false;
    resources.take_at(grid.footprint, saved.start);
    saved.start.kind = StartKind::kRestore;
    admit(grid, saved.sm, saved.start, now() + idle_trip());
    return true;
  });
}

// A launch without clusters has clusters of one block. After a refusal the dispatcher is woken when it is
// worth trying again.
bool Dispatcher::start_next_cluster(Grid& grid) {
  const LaunchConfig& timing = config_.chip.launch;
  const std::uint64_t period_ps = config_.chip.picoseconds_per_cycle();
  const bool first_round = grid.first_wave && grid.started < sms_.size();
  const bool paced = first_round || !grid.first_wave || !timing.first_wave_at_once;
  if (paced && next_start_ps_ / period_ps > now()) {
    wake_at(next_start_ps_ / period_ps);
    return false;
  }
  const bool clustered = grid.cluster.count() > 1;
  const Placement placement = clustered ? choose_group(grid) : choose_sm(grid);
  if (placement.empty()) {
    if (grid.started != 0) grid.first_wave = false;
    return false;
  }
  if (grid.first_start == kNever) grid.first_start = now() + timing.grid_setup_cycles;
  if (const Cycle ready = std::max(ready_at(placement), grid.first_start); ready > now()) {
    wake_at(ready);
    return false;
  }

  const std::uint64_t interval_ps = placement.size() * timing.block_interval_ps +
                                    (clustered ? config_.chip.clusters.start_interval * period_ps : 0);
  if (paced) next_start_ps_ = std::max(next_start_ps_, now() * period_ps) + interval_ps;
  if (clustered) next_group_ = group_of_[placement[0]] + 1;
  start_blocks(grid, placement, first_round);
  if (grid.started == grid.blocks_per_sm * sms_.size()) grid.first_wave = false;
  return true;
}

void Dispatcher::start_blocks(Grid& grid, const Placement& placement, bool first_round) {
  const Dim3 shape = grid.cluster;
  const Dim3 clusters{grid.size.x / shape.x, grid.size.y / shape.y, grid.size.z / shape.z};
  const Dim3 index = clusters.coordinates(grid.started / placement.size());
  ClusterPlace place;
  for (unsigned rank = 0; const std::uint16_t sm : placement) {
    if (!grid.knows_clusters) {
      place = {.number = clusters_started_++};
      place.sms.fill(sm);
    } else if (rank == 0) {
      place = {.number = clusters_started_++, .blocks = static_cast<std::uint8_t>(placement.size())};
      place.sms.fill(sm);
      std::ranges::copy(placement, place.sms.begin());
    } else {
      place.rank = rank;
    }
    const Dim3 within = shape.coordinates(rank++);
    BlockStart start{.block_index = {index.x * shape.x + within.x, index.y * shape.y + within.y,
                                     index.z * shape.z + within.z},
                     .cluster = place};
    sms_[sm].resources.take(grid.footprint, start);
    const bool set_up = first_round && !grid.shares[sm].used;
    admit(grid, sm, start,
          (set_up ? grid.first_start - config_.chip.launch.grid_setup_cycles : now()) + idle_trip());
  }
  grid.started += placement.size();
  blocks_started_ += placement.size();
}

Cycle Dispatcher::ready_at(const Placement& placement) const {
  Cycle ready = now();
  for (const unsigned sm : placement) ready = std::max(ready, sms_[sm].next_start);
  return ready;
}

// Among the SMs with room, one that can start a block soonest, and then the emptiest. Neighbouring SMs
// lie on different paths of the crossbar, so a small grid spreads over those.
Dispatcher::Placement Dispatcher::choose_sm(const Grid& grid) const {
  Placement best;
  std::pair<Cycle, unsigned> best_rank{kNever, 0};
  for (unsigned index = 0; index < sms_.size(); ++index) {
    if (grid.shares[index].blocks == grid.blocks_per_sm) continue;
    const SmState& sm = sms_[index];
    const std::pair rank{std::max(sm.next_start, now()), sm.resources.warps()};
    if (rank >= best_rank || !sm.resources.has_room(grid.footprint)) continue;
    best = {static_cast<std::uint16_t>(index)};
    best_rank = rank;
  }
  return best;
}

// The group in which the fullest SM of the cluster stays emptiest, and then the one that can start it
// soonest. Equal groups take turns.
Dispatcher::Placement Dispatcher::choose_group(const Grid& grid) const {
  Placement best;
  std::pair<unsigned, Cycle> best_rank{UINT32_MAX, kNever};
  for (unsigned turn = 0; turn < groups_.size(); ++turn) {
    const Placement placement = place_in(groups_[(next_group_ + turn) % groups_.size()], grid);
    std::pair<unsigned, Cycle> rank{0, ready_at(placement)};
    for (const std::uint16_t sm : placement) {
      const unsigned blocks = std::ranges::count(placement, sm);
      rank.first = std::max(rank.first, sms_[sm].resources.warps() + blocks * grid.footprint.warps);
    }
    if (placement.empty() || rank >= best_rank) continue;
    best = placement;
    best_rank = rank;
  }
  return best;
}

// Each block in turn goes to the emptiest SM that may take it.
Dispatcher::Placement Dispatcher::place_in(const std::vector<std::uint16_t>& group, const Grid& grid) const {
  struct Candidate {
    std::uint16_t sm;
    unsigned warps, room;
  };
  std::vector<Candidate> candidates;
  for (const std::uint16_t sm : group) {
    const SmResources& resources = sms_[sm].resources;
    const unsigned room = std::min(
        {grid.sharing, grid.blocks_per_sm - grid.shares[sm].seats, resources.room_for(grid.footprint)});
    if (room != 0) candidates.push_back({sm, resources.warps(), room});
  }
  Placement placement;
  while (placement.size() < grid.cluster.count()) {
    if (candidates.empty()) return {};
    const auto best = std::ranges::min_element(candidates, {}, [&](const Candidate& each) {
      return std::pair(each.warps, sms_[each.sm].next_start);
    });
    placement.push_back(best->sm);
    best->warps += grid.footprint.warps;
    if (--best->room == 0) candidates.erase(best);
  }
  return placement;
}

void Dispatcher::admit(Grid& grid, unsigned index, const BlockStart& start, Cycle active_since) {
  SmState& sm = sms_[index];
  if (start.block_slot >= sm.tenants.size()) sm.tenants.resize(start.block_slot + 1);
  send(index, sm.tenants[start.block_slot] = {&grid, active_since, start}, start.kind);
  sm.next_start = now() + config_.chip.launch.sm_block_interval + grid.footprint.warps;
  Grid::Share& share = grid.shares[index];
  share.used = true;
  if (!std::exchange(share.unfenced, true)) {
    ++grid.unfenced;
    ++sm.unfenced;
  }
  ++share.blocks;
  ++share.seats;
  ++grid.resident;
  for (DeviceObserver* observer : watchers_.observers) {
    const auto [x, y, z] = start.block_index;
    observer->block_started(now() + config_.chip.launch.cycles_to_sm(), watchers_.device, index,
                            start.block_slot, watchers_.launches->find(grid.kernel),
                            x + grid.size.x * (y + std::uint64_t{grid.size.y} * z));
  }
}

void Dispatcher::send(unsigned sm, Tenant& tenant, StartKind kind) {
  const Grid& grid = *tenant.grid;
  tenant.start.kind = kind;
  tenant.start.kernel = kind == StartKind::kSave      ? grid.save
                        : kind == StartKind::kRestore ? grid.restore
                                                      : grid.kernel;
  sms_[sm].ports.start_o.push(tenant.start);
  ++sms_[sm].starts_sent;
}

GridStatus Dispatcher::status_of(const Grid& grid) const {
  GridStatus status{.launch = grid.kernel.launch,
                    .blocks_done = grid.done,
                    .resident_warps = grid.resident * grid.footprint.warps};
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    const Grid::Share& share = grid.shares[sm];
    const Cycle active = share.active_cycles + (share.blocks == 0 ? 0 : uncounted_activity(grid, sm, now()));
    status.sms_used += share.used;
    status.active_cycles += active;
    status.busiest_cycles = std::max(status.busiest_cycles, active);
  }
  return status;
}

GridStatus Dispatcher::status(std::uint64_t launch) const {
  const auto grid = std::ranges::find(grids_, launch, [](const Grid& each) { return each.kernel.launch; });
  return grid == grids_.end() ? GridStatus{} : status_of(*grid);
}

void Dispatcher::show(SignalSink& sink) const {
  sink.bits("grids", 16, grids_.size());
  sink.bits("blocks_started", 64, blocks_started_);
  sink.bits("blocks_done", 64, blocks_done_);
}

void Dispatcher::report(Counters& counters) const { counters.add("blocks", blocks_done_); }

}  // namespace heddle
