#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/instruction_buffer.h"
#include "systemc/sm/read_ports.h"
#include "systemc/sm/sm_block.h"
#include "systemc/sm/warp_policy.h"

namespace heddle {

inline constexpr unsigned kQueuePipe = static_cast<unsigned>(Pipe::kMemoryQueue);

// A byte for each reason to wait, the most telling lowest.
__extension__ using Census = unsigned __int128;

class IssueState {
 public:
  explicit IssueState(const SmContext& context);

 protected:
  struct alignas(kHostLineBytes) Warp {
    static constexpr unsigned kWarmLines = 2;

    InstructionBuffer buffer;
    std::uint32_t pc = 0;  // of the next instruction
    LaneMask active = 0;
    std::uint8_t active_count = 0;
    std::uint8_t ready = 0;  // of those in the buffer, as the scoreboard says
    std::uint8_t run = 0;    // issued since its last jump, up to kForwardingWindow
    Stall stall = Stall::kIdle;
    Stall when_empty = Stall::kIdle;
    std::uint8_t scheduler = 0;
    bool past_barrier = false;  // it has issued only arithmetic since its last barrier
    std::uint32_t held_pc = 0;  // of the last instruction that stopped fetch
    Cycle stalled_until = 0;    // by the stall count of its last instruction
    std::array<std::uint16_t, kForwardingWindow> issued_at{};  // by pc; the low bits of the cycle
  };
  struct alignas(kHostLineBytes) Scheduler {
    Cycle free_at = 0;
    Cycle counted_to = 0;
    Cycle chance = kNever;  // it cannot issue sooner, unless another of its warps becomes ready
    WarpMask ready = 0;
    Census census = 0;  // of its other warps
    std::uint32_t last = 0;
    std::uint32_t queue_room = 0;
    std::array<Cycle, kQueuePipe + 1> pipe_free_at{};  // kNever for the queue, while that is full
  };
  struct Told {
    Stall stall = Stall::kIdle;
    std::uint32_t pc = 0;
  };

  IssueConfig settings_;
  bool active_ = false;
  WarpMask short_waits_ = 0, long_waits_ = 0, credits_ = 0;
  std::array<WarpMask, kQueuePipe + 1> by_pipe_{};  // the ready warps that could use each
  PerWarp<Warp> warps_;
  PerWarp<std::array<ConstantWords, kBufferDepth>> constants_;  // of the instructions in each buffer, by pc
  // The warps that wait for a stall count or a forwarding delay.
  WarpMask delayed_warps_ = 0;
  DelayLine<std::uint8_t> delayed_{kMaxWarps};
  std::array<Scheduler, kMaxSchedulers> schedulers_{};

  Cycle last_issue_ = 0;
  std::uint64_t warp_instructions_ = 0, thread_instructions_ = 0, issue_cycles_ = 0, bank_conflicts_ = 0;
  std::array<std::uint64_t, kStallCount> stall_cycles_{};
  std::array<std::uint64_t, kQueuePipe + 1> pipe_cycles_{};

  std::array<ReadPorts, kMaxSchedulers> read_ports_{};
  WarpPicker picker_{settings_.policy};
  PerWarp<Told> told_;
};

// The instruction buffers and the warp schedulers. In each cycle every scheduler issues an instruction that
// the scoreboard has marked as ready, whose warp has served its stall count and whose pipe is free, or
// counts the one reason why it did not. It also books the instruction's turns at the register banks, and
// stands still while they are not free.
class Issue final : public SmUnit<IssuePorts, IssueState> {
 public:
  using SmUnit::SmUnit;

  Stall stall_of(unsigned slot) const;
  // The instruction that the warp waits to issue, or else the one that holds it.
  std::uint32_t pc_of(unsigned slot) const;
  Cycle last_issue() const { return last_issue_; }
  std::uint64_t warp_instructions() const { return warp_instructions_; }
  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  WarpMask read_inputs();
  void note_change(unsigned slot);
  void refresh(Scheduler& scheduler, unsigned slot);
  Stall hazard_of(const Scheduler& scheduler, unsigned slot);
  bool outlasts_stall(const Scheduler& scheduler, unsigned slot) const;
  Stall hold_until(Cycle cycle, unsigned slot);
  void pause();
  void run(Scheduler& scheduler);
  Cycle pipe_free_at(const Scheduler& scheduler, unsigned slot) const;
  void issue(Scheduler& scheduler, unsigned slot);
  void advance(Scheduler& scheduler, unsigned slot);
  void note_hold(Warp& warp, const Decoded& decoded) const;
  Stall stall_of(const Scheduler& scheduler) const;
  void plan(Scheduler& scheduler) const;
  void count_stall(Scheduler& scheduler);
  void tell_observers();
  void show_scheduler(SignalSink& sink, unsigned index) const;
};

}  // namespace heddle
