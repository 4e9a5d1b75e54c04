#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/kernel/line_access.h"
#include "systemc/sm/line_tags.h"
#include "systemc/sm/shelf.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Keeps each warp's PC and fills its instruction buffer, for one warp of each scheduler in a cycle. It stops
// at a control instruction until that is resolved, so nothing is ever flushed.
//
// Its cache decides when an instruction can be had, with the lines of the constant bank that the instruction
// names. Machine code has no binary encoding, so the cache keeps tags alone.
class Fetch : public SmBlock {
 public:
  WarpStartBus::In start_i{this, "start_i"};
  RedirectBus::In redirect_i{this, "redirect_i"};
  WarpsBus::In resume_i{this, "resume_i"};  // after a barrier, a fence or a sleep
  WarpsBus::In credit_i{this, "credit_i"};  // their buffers have room for kFetchWidth more
  FetchedBus::Out fetched_o{this, "fetched_o"};
  WarpsBus::Out missed_o{this, "missed_o"};
  Fifo<LineRequest>::Out line_o{this, "line_o"};
  Fifo<LineReply>::In reply_i{this, "reply_i"};
  // For preemption; they may stay unbound. A halted warp does not go on after its next control instruction.
  WarpsBus::In halt_i{this, "halt_i"};
  WarpsBus::Out halted_o{this, "halted_o"};  // all of them have come that far, or have exited

  Fetch(const sc_core::sc_module_name& name, SmContext& context);

  void empty_cache() { tags_.invalidate(); }
  LaneMask active_lanes(unsigned slot) const { return warps_.peek(slot).active; }
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  struct Warp {
    const Decoded* code = nullptr;
    const Launch* launch = nullptr;
    std::uint32_t pc = 0;
    LaneMask active = 0;
    std::uint32_t line = 0;            // the line of code that it holds, counted from the kernel's first
    std::uint32_t room = 0;            // in its buffer
    std::uint64_t constant_lines = 0;  // those that it has found in the cache
    std::uint64_t awaited = 0;         // the line that it missed
  };

  struct Shelved {
    std::uint32_t pc;
    LaneMask active;
    bool waits;
  };

  void tick() override;
  void halt();
  void start(const WarpStart& start);
  void redirect(const Redirect& redirect);
  void resume(WarpMask warps);
  void fill(const LineReply& reply);
  bool deliver(unsigned slot);
  bool has_code(Warp& warp);
  bool has_constants(Warp& warp, std::uint64_t lines);
  LineTags::Way* look_up(std::uint64_t line);
  bool arrived(Warp& warp, std::uint64_t line, const LineTags::Way* way);

  WarpMask running_ = 0, full_ = 0, missing_ = 0;
  std::array<std::uint8_t, kMaxSchedulers> last_{};
  std::array<Cycle, kMaxSchedulers> switch_free_at_{};
  PerWarp<Warp> warps_;
  DelayLine<std::uint8_t> redirected_;
  DelayLine<std::uint16_t> requests_;  // ways whose lines have yet to be asked for
  LineTags tags_;
  WarpMask live_ = 0, waiting_ = 0;  // the latter for a barrier, or for their own lanes
  WarpMask halting_ = 0, unreported_ = 0, parked_ = 0, resuming_ = 0;
  Shelf<Shelved> shelf_;
  std::uint64_t hits_ = 0, misses_ = 0, branches_ = 0, path_switches_ = 0;
};

}  // namespace heddle
