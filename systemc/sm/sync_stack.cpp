#include "systemc/sm/sync_stack.h"

namespace heddle {
namespace {

class SyncStackModel final : public SyncStack {
 public:
  SyncStackModel(const sc_core::sc_module_name& name, SmContext& context)
      : SyncStack(name, context), logic_(context) {}

  PathTable::Entries entries(unsigned warp) const override { return logic_.paths(warp).entries(); }
  void reset() override { logic_ = SyncStackLogic(context()); }
  void check_inputs() const override { logic_.check_inputs(*this); }
  void show(SignalSink& sink) const override { logic_.show(sink, *this); }

 private:
  void tick() override { drive(logic_.step(*this)); }

  SyncStackLogic logic_;
};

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

SyncStack::Redirects SyncStackLogic::step(SyncStack& block) {
  const SmContext& context = block.context();
  for (const WarpStart& start : block.start_i.read()) {
    PathTable& paths = tables_.use(start.warp);
    if (start.kind == StartKind::kSave && paths.live() != 0)
      save_context(block.save_o.send(), start, ContextOwner::kSyncStack, start.warp, paths.save());
    paths.start(start.lanes, context.config.divergence);
    used_ |= bit(start.warp);
  }
  for (const SavedContext& saved : block.restore_i.read()) {
    if (saved.owner == ContextOwner::kSyncStack)
      tables_[saved.slot].restore(restored<PathTable::Saved>(saved));
  }
  SyncStack::Redirects redirects;
  for (const WarpStep& step : block.step_i.read()) {
    PathTable& paths = tables_[step.warp];
    const auto action =
        static_cast<Action>(static_cast<unsigned>(Action::kBranch) + static_cast<unsigned>(step.action));
    const bool at_barrier = paths.apply({action, step.pc, step.target, step.lanes, step.last});
    if (!step.last) continue;
    if (context.monitor.observed()) context.monitor.branched(context.clock.now(), step.warp, step.pc, paths);
    if (action != Action::kPush)
      redirects.push_back({paths.pc(), paths.active(), step.warp, at_barrier, paths.live() == 0});
  }
  return redirects;
}

void SyncStackLogic::check_inputs(const SyncStack& block) const {
  for (const SavedContext& saved : block.restore_i.read()) {
    Block::require(saved.owner != ContextOwner::kSyncStack ||
                       ((used_ & bit(saved.slot)) != 0 && could_be_saved(restored<PathTable::Saved>(saved))),
                   "restore_i", "the sync stack did not save these words, or the warp has had no start");
  }
  unsigned banks = 0;
  for (const WarpStep& step : block.step_i.read()) {
    const unsigned bank = bit(step.warp % kStackBanks);
    Block::require((std::exchange(banks, banks | bank) & bank) == 0, "step_i",
                   "two steps of one cycle are for the same bank of warps");
    Block::require(paths(step.warp).active() != 0 && (step.lanes & ~paths(step.warp).active()) == 0, "step_i",
                   "these lanes of the warp are not running");
  }
}

void SyncStackLogic::show(SignalSink& sink, const SyncStack& block) const {
  show_warps(sink, block.context().config.max_warps, used_, [&](unsigned warp) {
    sink.bits("active", kWarpSize, paths(warp).active());
    sink.bits("depth", 8, paths(warp).entries().size());
    show_top(sink, paths(warp).entries());
  });
}

std::unique_ptr<SyncStack> make_sync_stack_model(const char* name, SmContext& context) {
  return std::make_unique<SyncStackModel>(name, context);
}

}  // namespace heddle
