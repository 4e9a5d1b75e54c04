#pragma once

#include <list>

#include "isa/machine/mbarrier.h"
#include "systemc/sm/async/async_unit.h"

namespace heddle {

class MbarrierUnitState {
 public:
  explicit MbarrierUnitState(const SmContext& context) : warps_(context) {}

 protected:
  struct Entry {
    std::uint32_t address = 0;
    MbarrierState state;
  };
  struct Warp {
    std::uint32_t shared_base = 0;
    // For messages: its last test, if that failed.
    std::uint32_t awaited = 0;
    Cycle awaits_until = 0;
  };
  struct Suspended {
    LightOperation operation;
    LaneMask waiting = 0;
    Cycle since = 0;
  };
  struct Transfer {
    Entry entry;
    bool writes = false;
  };

  PerWarp<Warp> warps_;
  std::vector<Entry> cache_;  // the least recently used first
  std::optional<std::uint32_t> missing_;
  LightOperation current_;
  LaneMask unserved_ = 0, failed_ = 0;  // of its lanes
  std::list<Transfer> transfers_;
  std::vector<Suspended> suspended_;  // the oldest first
  DelayLine<LightOperation> results_;
  Cycle free_at_ = 0;
  unsigned last_source_ = 0;
  std::uint64_t operations_ = 0, phases_ = 0, misses_ = 0, wait_cycles_ = 0;
};

// Keeps the mbarriers that are in use in a small cache, which writes through to shared memory. It serves one
// mbarrier at a time, for all the lanes that name it. A test that may wait is held here until the phase ends,
// or for a limited time.
class MbarrierUnit final : public AsyncUnit<MbarrierPorts, MbarrierUnitState> {
 public:
  using AsyncUnit::AsyncUnit;

  // Empty unless the warp is waiting for a phase.
  std::string wait_of(unsigned warp) const;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void start(const WarpStart& start);
  void fill(const LsuResult& result);
  void serve_next();
  bool serve_signal(const MbarrierSignal& signal);
  void serve_lanes();
  void end_instruction();
  Entry* look_up(std::uint32_t address);
  Entry& install(Entry entry);
  void change(Entry& entry, const MbarrierChange& change);
  void write_through(const Entry& entry);
  void wake(std::uint32_t address);
  void resume(const Suspended& test);
  void send_transfer();
  std::uint32_t address_of(const LightOperation& operation, unsigned lane) const;
  LaneMask lanes_at(const LightOperation& operation, LaneMask lanes, std::uint32_t address) const;
};

}  // namespace heddle
