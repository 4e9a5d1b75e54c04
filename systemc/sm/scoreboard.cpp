#include "systemc/sm/scoreboard.h"

namespace heddle {
namespace {

class ScoreboardModel final : public Scoreboard {
 public:
  ScoreboardModel(const sc_core::sc_module_name& name, SmContext& context)
      : Scoreboard(name, context), logic_(context) {
    ask_to_look_ahead();
  }

  void reset() override {
    Scoreboard::reset();
    logic_ = ScoreboardLogic(context());
  }
  void check_inputs() const override { logic_.check_inputs(*this); }
  void show(SignalSink& sink) const override { logic_.show(sink, config().max_warps); }

 private:
  void tick() override {
    drive(logic_.step(*this));
    if (logic_.busy()) stay_awake();
  }

  bool look_ahead() const override {
    logic_.look_ahead(*this);
    return false;
  }

  ScoreboardLogic logic_;
};

// Calls visit(word) for each word of rows that the instruction uses. Most use only the first.
[[gnu::always_inline]] inline void for_row_words(const Decoded& decoded, auto visit) {
  visit(0);
  if (decoded.row_words == 1) [[likely]] {
    return;
  }
  for (unsigned word = 1; word < decoded.row_words; ++word) visit(word);
}

}  // namespace

Scoreboard::Outputs ScoreboardLogic::step(const Scoreboard& ports) {
  for (const WarpStart& start : ports.start_i.read()) warps_.use(start.warp);
  WarpMask changed = std::exchange(unfinished_, 0);
  for (const LightRetire& result : ports.retire_i.read()) changed |= release(result);
  for (const Warps& read : ports.read_i.read()) {
    for (unsigned slot : SetBits(read.warps)) {
      if (--warps_[slot].late_reads != 0) continue;
      Warp& warp = warps_[slot];
      for (unsigned word = 0; word < warp.row_words; ++word) warp.rows[word].read = 0;
      changed |= bit(slot);
    }
  }
  for (const LightDecodeGroup& group : ports.decoded_i.read()) {
    warps_[group.warp].waiting.push(group);
    changed |= bit(group.warp);
  }
  for (const Warps& exited : ports.exited_i.read()) exited_ |= exited.warps;

  Scoreboard::Outputs outputs;
  short_waits_ &= ~changed;
  long_waits_ &= ~changed;
  for (unsigned slot : SetBits(changed)) {
    Warp& warp = warps_[slot];
    for (unsigned marked = 0; !warp.waiting.empty(); ++marked) {
      if (marked == 2) {
        unfinished_ |= bit(slot);
        break;
      }
      if (const Stall stall = hazard(warp); stall != Stall::kNone) {
        short_waits_ |= WarpMask{stall == Stall::kShortMemory} << slot;
        long_waits_ |= WarpMask{stall == Stall::kLongMemory} << slot;
        break;
      }
      reserve(warp);
      (marked == 0 ? outputs.ready.first : outputs.ready.second) |= bit(slot);
    }
  }
  outputs.ready.short_waits = short_waits_;
  outputs.ready.long_waits = long_waits_;
  for (unsigned slot : SetBits(exited_)) outputs.drained |= WarpMask{warps_[slot].in_flight == 0} << slot;
  exited_ &= ~outputs.drained;
  return outputs;
}

void ScoreboardLogic::check_inputs(const Scoreboard& ports) const {
  started_.note(ports.start_i.read());
  started_.require_each(ports.decoded_i);
  started_.require_each(ports.exited_i);
  Block::require(
      groups_fit(ports.decoded_i.read(), [&](unsigned warp) { return warps_.peek(warp).waiting.size(); }),
      "decoded_i", "the warp's buffer has no room for these instructions");
  std::array<unsigned, kMaxWarps> retired{};
  for (const LightRetire& result : ports.retire_i.read()) {
    Block::require(++retired[result.warp] <= warps_.peek(result.warp).in_flight, "retire_i",
                   "the warp has no instruction in flight");
  }
  for (const Warps& read : ports.read_i.read()) {
    for (unsigned slot : SetBits(read.warps))
      Block::require(warps_.peek(slot).late_reads != 0, "read_i", "the warp has no late read to make");
  }
}

void ScoreboardLogic::look_ahead(const Scoreboard& ports) const {
  for (const LightRetire& result : ports.retire_i.coming()) prefetch(warps_[result.warp].in_flight);
  for (const LightDecodeGroup& group : ports.decoded_i.coming()) prefetch(warps_[group.warp].in_flight);
}

[[gnu::always_inline]] inline WarpMask ScoreboardLogic::release(const LightRetire& result) {
  Warp& warp = warps_[result.warp];
  --warp.in_flight;
  for_row_words(*result.decoded, [&](unsigned word) {
    const std::uint64_t kept = ~result.decoded->rows[word].written;
    warp.rows[word].low &= kept;
    warp.rows[word].high &= kept;
  });
  return bit(result.warp);
}

[[gnu::always_inline]] inline Stall ScoreboardLogic::hazard(const Warp& warp) const {
  if (!hazard_check_) return Stall::kNone;
  const Decoded& decoded = warp.waiting.front();
  std::uint64_t on_any = 0, on_memory = decoded.after_late_reads ? warp.late_reads : 0, on_long = 0;
  for_row_words(decoded, [&](unsigned word) {
    const RowWord& pending = warp.rows[word];
    const Decoded::RowWord& rows = decoded.rows[word];
    on_any |= rows.touched & pending.low;
    on_memory |= (rows.touched & pending.high) | (rows.written & pending.read);
    on_long |= rows.touched & pending.high & pending.low;
  });
  if (on_memory != 0) return on_long != 0 ? Stall::kLongMemory : Stall::kShortMemory;
  return on_any != 0 ? Stall::kDependency : Stall::kNone;
}

[[gnu::always_inline]] inline void ScoreboardLogic::reserve(Warp& warp) {
  const Decoded& decoded = warp.waiting.front();
  warp.waiting.pop();
  warp.row_words = std::max<std::uint16_t>(warp.row_words, decoded.row_words);
  warp.in_flight += decoded.has_result;
  warp.late_reads += decoded.reads_late;
  for_row_words(decoded, [&](unsigned word) {
    RowWord& pending = warp.rows[word];
    const Decoded::RowWord& rows = decoded.rows[word];
    if ((static_cast<unsigned>(decoded.kind) & 1) != 0) pending.low |= rows.written;
    if ((static_cast<unsigned>(decoded.kind) & 2) != 0) pending.high |= rows.written;
    pending.read |= rows.read_late;
  });
}

// Of each warp's rows, the first 64.
void ScoreboardLogic::show(SignalSink& sink, unsigned warps) const {
  sink.bits("short_waits", kMaxWarps, short_waits_);
  sink.bits("long_waits", kMaxWarps, long_waits_);
  show_warps(sink, warps, warps_.used(), [&](unsigned slot) {
    const Warp& warp = warps_.peek(slot);
    sink.bits("pending_writes", 64, warp.rows[0].low | warp.rows[0].high);
    sink.bits("pending_reads", 64, warp.rows[0].read);
    sink.bits("in_flight", 16, warp.in_flight);
  });
}

std::unique_ptr<Scoreboard> make_scoreboard_model(const char* name, SmContext& context) {
  return std::make_unique<ScoreboardModel>(name, context);
}

}  // namespace heddle
