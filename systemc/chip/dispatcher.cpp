#include "systemc/chip/dispatcher.h"

#include <algorithm>
#include <utility>

namespace heddle {

Dispatcher::Dispatcher(const sc_core::sc_module_name& name, ClockGroup& clock, const GpuConfig& config,
                       Watchers watchers)
    : Block(name, clock), config_(config), watchers_(std::move(watchers)) {
  // The queue to an SM has a slot for each of its blocks, and one for a halt.
  for (unsigned sm = 0; sm < config.chip.sms; ++sm)
    sms_.emplace_back(this, config.sm, sm).ports.start_o.shape_queue(config.sm.max_blocks + 1);
}

void Dispatcher::reset() {
  for (SmAccount& sm : sms_) sm = SmAccount(config_.sm);
  grids_.clear();
  faulted_ = false;
  next_start_ps_ = blocks_started_ = blocks_done_ = 0;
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
  dispatch();
  end_grid();
}

void Dispatcher::obey(const GridCommand& command) {
  const KernelDescriptor& kernel = command.kernel;
  if (command.kind == GridCommandKind::kStart) {
    const std::uint32_t registers = kernel.window.registers - kernel.scratch_registers;
    BlockNeeds needs{kernel.threads(), registers, kernel.shared_bytes};
    if (command.has_carveout) needs.carveout_percent = command.carveout_percent;
    const auto less_urgent =
        std::ranges::find_if(grids_, [&](const Grid& grid) { return grid.priority > command.priority; });
    grids_.insert(less_urgent, {.kernel = kernel,
                                .size = {command.grid[0], command.grid[1], command.grid[2]},
                                .priority = command.priority,
                                .footprint = footprint_of(config_, needs),
                                .blocks_per_sm = occupancy_of(config_, needs).blocks_per_sm,
                                .shares = std::vector<Grid::Share>(sms_.size())});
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
  grid->first_wave = false;
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    if (grid->shares[sm].blocks != 0)
      sms_[sm].ports.start_o.push({.kernel = kernel, .kind = StartKind::kHalt});
  }
}

void Dispatcher::end_block(unsigned sm, const BlockEnd& end) {
  if (end.fault.cause != FaultCause::kNone) {
    if (!std::exchange(faulted_, true)) fault_o.push({static_cast<std::uint16_t>(sm), end.fault});
    return;
  }
  Tenant& tenant = sms_[sm].tenants.at(end.block_slot);
  Grid& grid = *tenant.grid;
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
  tenant = {};
  sms_[sm].resources.give_back(end.block_slot);
  for (DeviceObserver* observer : watchers_.observers)
    observer->block_finished(now() - config_.chip.launch.cycles_from_sm(), watchers_.device, sm,
                             end.block_slot);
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

void Dispatcher::end_grid() {
  const auto over = std::ranges::find_if(grids_, [](const Grid& grid) {
    return grid.state != Grid::State::kPreempted && !grid.wants_room() && grid.resident == 0 &&
           grid.unfenced == 0;
  });
  if (over == grids_.end() || !end_o.ready()) return;
  end_o.push({.status = status_of(*over), .preempted = over->has_work()});
  over->state = Grid::State::kPreempted;
  if (!over->has_work()) grids_.erase(over);
  stay_awake();
}

void Dispatcher::dispatch() {
  for (Grid& grid : grids_) {
    if (!grid.wants_room()) continue;
    restore(grid);
    while (grid.saved.empty() && grid.has_work() && start_next_block(grid)) {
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

// After a refusal the block is woken when it is worth trying again.
bool Dispatcher::start_next_block(Grid& grid) {
  const LaunchConfig& timing = config_.chip.launch;
  const std::uint64_t period_ps = config_.chip.picoseconds_per_cycle();
  const bool first_round = grid.first_wave && grid.started < sms_.size();
  const bool paced = first_round || !grid.first_wave || !timing.first_wave_at_once;
  if (paced && next_start_ps_ / period_ps > now()) {
    wake_at(next_start_ps_ / period_ps);
    return false;
  }
  const std::optional<unsigned> sm = choose_sm(grid);
  if (!sm) {
    if (grid.started != 0) grid.first_wave = false;
    return false;
  }
  if (grid.first_start == kNever) grid.first_start = now() + timing.grid_setup_cycles;
  if (const Cycle ready = std::max(sms_[*sm].next_start, grid.first_start); ready > now()) {
    wake_at(ready);
    return false;
  }

  if (paced) next_start_ps_ = std::max(next_start_ps_, now() * period_ps) + timing.block_interval_ps;
  const Dim3 index = grid.size.coordinates(grid.started++);
  BlockStart start{.block_index = {index.x, index.y, index.z}};
  sms_[*sm].resources.take(grid.footprint, start);
  const bool set_up = first_round && !grid.shares[*sm].used;
  admit(grid, *sm, start, (set_up ? grid.first_start - timing.grid_setup_cycles : now()) + idle_trip());
  ++blocks_started_;
  if (grid.started == grid.blocks_per_sm * sms_.size()) grid.first_wave = false;
  return true;
}

// Among the SMs with room, one that can start a block soonest, and then the emptiest. Neighbouring SMs
// lie in different clusters, so a small grid spreads over the clusters.
std::optional<unsigned> Dispatcher::choose_sm(const Grid& grid) const {
  std::optional<unsigned> best;
  std::pair<Cycle, unsigned> best_rank{kNever, 0};
  for (unsigned index = 0; index < sms_.size(); ++index) {
    if (grid.shares[index].blocks == grid.blocks_per_sm) continue;
    const SmState& sm = sms_[index];
    const std::pair rank{std::max(sm.next_start, now()), sm.resources.warps()};
    if (rank >= best_rank || !sm.resources.has_room(grid.footprint)) continue;
    best = index;
    best_rank = rank;
  }
  return best;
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
