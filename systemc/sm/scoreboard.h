#pragma once

#include <memory>

#include "systemc/sm/instruction_buffer.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Stands between decode and issue. It marks each warp's instructions as ready, in order and up to two a
// cycle, once no earlier one has still to write a row that they touch or to read a row that they write. That
// reserves the instruction's rows. This is the boundary that the SystemC and the Verilog scoreboards share.
class Scoreboard : public SmBlock, public ScoreboardPorts<Channels> {
 public:
  struct Outputs {
    ReadyWarps ready;
    WarpMask drained = 0;
  };

  void reset() override { unchanged_ = {}; }

 protected:
  using SmBlock::SmBlock;

  void drive(const Outputs& outputs) {
    if (outputs.drained != 0) drained_o.send({outputs.drained});
    if (outputs.ready == unchanged_) return;
    ready_o.send(outputs.ready);
    unchanged_ = {.short_waits = outputs.ready.short_waits, .long_waits = outputs.ready.long_waits};
  }

 private:
  ReadyWarps unchanged_;
};

// What the SystemC scoreboard does at a clock edge.
class ScoreboardLogic {
 public:
  explicit ScoreboardLogic(const SmContext& context)
      : hazard_check_(context.config.hazard_check), warps_(context) {}

  Scoreboard::Outputs step(const Scoreboard& ports);
  void check_inputs(const Scoreboard& ports) const;
  void look_ahead(const Scoreboard& ports) const;
  // The next step has work even without an input.
  bool busy() const { return unfinished_ != 0; }
  void show(SignalSink& sink, unsigned warps) const;

 private:
  // Two bits for each row hold the ResultKind of its pending write.
  struct RowWord {
    std::uint64_t low = 0, high = 0;
    std::uint64_t read = 0;
  };
  struct alignas(kHostLineBytes) Warp {
    InstructionBuffer waiting;
    std::uint16_t in_flight = 0, late_reads = 0, row_words = 1;
    std::array<RowWord, kRowWords> rows{};
  };

  WarpMask release(const LightRetire& result);
  Stall hazard(const Warp& warp) const;
  static void reserve(Warp& warp);

  bool hazard_check_;
  WarpMask unfinished_ = 0, exited_ = 0, short_waits_ = 0, long_waits_ = 0;
  PerWarp<Warp> warps_;
  StartedWarps started_;
};

std::unique_ptr<Scoreboard> make_scoreboard_model(const char* name, SmContext& context);

}  // namespace heddle
