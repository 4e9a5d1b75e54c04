#include "systemc/sm/sync_stack.h"

namespace heddle {
namespace {

void show_top(SignalSink& sink, const PathTable::Entries& entries) {
  constexpr std::array<std::string_view, 4> kKinds = {"reconvergence", "ready", "at_warp_sync", "at_barrier"};
  const PathTable::Entry top = entries.empty() ? PathTable::Entry{} : entries.back();
  sink.text("top_kind", entries.empty() ? "empty" : kKinds[static_cast<unsigned>(top.kind)]);
  sink.bits("top_target", 32, top.target);
  sink.bits("top_lanes", kWarpSize, top.lanes);
}

// Each lane is on at most one path, which is what bounds the stack.
bool could_be_saved(const PathTable::Saved& saved) {
  if (saved.depth > saved.entries.size()) return false;
  LaneMask placed = saved.active;
  unsigned reconvergence_points = 0;
  for (const PathTable::Saved::Entry& entry : std::span(saved.entries).first(saved.depth)) {
    const bool is_path = entry.kind != PathTable::Kind::kReconvergence;
    const LaneMask waiting = is_path ? entry.lanes : entry.other;
    if (entry.kind > PathTable::Kind::kAtBarrier || entry.lanes == 0 || (placed & waiting) != 0) return false;
    if (reinterpret_cast<const std::uint8_t&>(entry.collective) > 1) return false;
    placed |= waiting;
    reconvergence_points += !is_path;
  }
  return reconvergence_points <= PathTable::kMaxReconvergencePoints;
}

}  // namespace

void SyncStack::tick() {
  for (const WarpStart& start : start_i.read()) {
    PathTable& paths = tables_.use(start.warp);
    if (start.kind == StartKind::kSave && paths.live() != 0)
      save_context(save_o.send(), start, ContextOwner::kSyncStack, start.warp, paths.save());
    paths.start(start.lanes, config().divergence);
    used_ |= bit(start.warp);
  }
  for (const SavedContext& saved : restore_i.read()) {
    if (saved.owner == ContextOwner::kSyncStack)
      tables_[saved.slot].restore(restored<PathTable::Saved>(saved));
  }
  WarpMask arrived = 0, exited = 0;
  for (const WarpStep& step : step_i.read()) {
    const bool at_barrier = apply(step);
    if (!step.last || step.action == StepAction::kPush) continue;
    const PathTable& paths = tables_[step.warp];
    redirect_o.send({paths.pc(), paths.active(), step.warp, at_barrier, paths.live() == 0});
    arrived |= WarpMask{at_barrier} << step.warp;
    exited |= WarpMask{paths.live() == 0} << step.warp;
  }
  if (arrived != 0) arrived_o.send({arrived});
  if (exited != 0) exited_o.send({exited});
}

// Returns whether all the warp's lanes are then at a barrier.
bool SyncStack::apply(const WarpStep& step) {
  PathTable& paths = tables_[step.warp];
  const auto action =
      static_cast<Action>(static_cast<unsigned>(Action::kBranch) + static_cast<unsigned>(step.action));
  const bool at_barrier = paths.apply({action, step.pc, step.target, step.lanes, step.last});
  if (step.last && monitor().observed()) monitor().branched(now(), step.warp, step.pc, paths);
  return at_barrier;
}

void SyncStack::check_inputs() const {
  for (const SavedContext& saved : restore_i.read()) {
    require(saved.owner != ContextOwner::kSyncStack ||
                ((used_ & bit(saved.slot)) != 0 && could_be_saved(restored<PathTable::Saved>(saved))),
            "restore_i", "the sync stack did not save these words, or the warp has had no start");
  }
  unsigned banks = 0;
  for (const WarpStep& step : step_i.read()) {
    const unsigned bank = bit(step.warp % kStackBanks);
    require((std::exchange(banks, banks | bank) & bank) == 0, "step_i",
            "two steps of one cycle are for the same bank of warps");
    require(tables_.peek(step.warp).active() != 0 && (step.lanes & ~tables_.peek(step.warp).active()) == 0,
            "step_i", "these lanes of the warp are not running");
  }
}

void SyncStack::show(SignalSink& sink) const {
  show_warps(sink, config().max_warps, used_, [&](unsigned warp) {
    sink.bits("active", kWarpSize, tables_.peek(warp).active());
    sink.bits("depth", 8, tables_.peek(warp).entries().size());
    show_top(sink, tables_.peek(warp).entries());
  });
}

}  // namespace heddle
