#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <limits>
#include <optional>
#include <systemc>
#include <vector>

#include "isa/support/bits.h"
#include "systemc/kernel/working_set.h"

namespace heddle {

using Cycle = std::uint64_t;
inline constexpr Cycle kNever = std::numeric_limits<Cycle>::max();

// A count of SystemC's time steps.
using Time = std::uint64_t;

// Unlike sc_time::from_value, this writes nothing in SystemC's kernel, so any thread may call it.
inline sc_core::sc_time steps(Time count) {
  static_assert(sizeof(sc_core::sc_time) == sizeof count);
  sc_core::sc_time time;
  std::memcpy(static_cast<void*>(&time), &count, sizeof count);
  return time;
}

class Block;
class ClockGroup;
class Counters;
class Island;

// Switches that must not change any result. Tests turn them on to show that they don't.
struct ClockOptions {
  bool never_sleep = false;    // tick every block in every cycle
  bool reverse_order = false;  // tick groups, and the blocks in each, last to first
};

// What a clock calls. It is a base class of its own so that its table pointer shares a line of the host's
// cache with the block's ports, and not with the rarely used members of sc_module.
class Clocked {
 protected:
  ~Clocked() = default;

  virtual void tick() = 0;

 private:
  friend class BlockWrapper;
  friend class ClockGroup;
};

// One clock. It ticks the blocks that have work in a cycle and then sleeps until the next such cycle, so idle
// blocks and stretches of pure waiting cost nothing. Edge n is at n periods; the first is edge 1.
//
// A single SC_METHOD runs its edges, unless it lies on an island: see Timekeeper.
class ClockDomain : public sc_core::sc_module {
 public:
  ClockDomain(const sc_core::sc_module_name& name, const sc_core::sc_time& period, ClockOptions options = {},
              Island* island = nullptr);

  // Makes it the clock of a pin-level module, which has no edges of its own: see run_edge. If the module's
  // clock is gated, `request` is told each cycle in which an edge is needed, and edge n must come at n
  // periods.
  void follow_pin(std::function<void(Cycle)> request);
  // The module feeds the ports between these two calls. `check` runs just before the blocks tick.
  void approach_edge(Cycle cycle) { set_now(cycle - 1); }
  void run_edge(const std::function<void()>& check);

  // For SystemC modules that stand in for blocks, and need delta cycles. `holds` is asked at each edge before
  // any block ticks. If it returns true, they wait for release_edge(), which must come at the same time.
  void let_edges_be_held(std::function<bool()> holds);
  void release_edge();

  Island* island() const { return island_; }
  // SystemC's time, or the earlier one that its island has reached.
  Time present() const { return own_time_ != nullptr ? *own_time_ : sc_core::sc_time_stamp().value(); }
  // The edge that is being evaluated, or the last one that was.
  Cycle now() const { return now_; }
  const sc_core::sc_time& period() const { return period_; }
  sc_core::sc_time time_of(Cycle cycle) const { return steps(cycle * period_.value()); }
  // The first edge later than `time`: when a block sees something that arrives from another clock.
  Cycle edge_after(Time time) const { return time / period_.value() + 1; }
  Cycle edge_after(const sc_core::sc_time& time) const { return edge_after(time.value()); }
  // Moves now() up to the present after a sleep. Call it before using a port from outside a tick.
  void catch_up();

  // Names bytes that those blocks use in most ticks: see WorkingSet. Only a clock on an island keeps them.
  void keep_warm(std::uint64_t blocks, const void* start, std::size_t bytes) {
    if (island_ != nullptr) working_set_.add(blocks, start, bytes);
  }

  // Adds the running totals of every block on this clock.
  void report(Counters& counters) const;

  // An exception from a block stops the clock and pauses the simulation, since it would lose its type on the
  // way through SystemC. This throws it again.
  void rethrow_failure() const;
  // Stops the clock for good from outside, as if a block had thrown this. The first failure counts.
  void fail(const std::exception_ptr& failure);
  // kNever if it has not failed.
  Time failed_at() const { return failed_at_; }
  // For a fault that a block reports on its ports: see Island::on_fault.
  void announce_fault();

 private:
  friend class ClockGroup;
  friend class Island;
  friend class Timekeeper;
  void on_edge();
  void run_next_edge();
  // For the only clock of an island. Returns how many edges it ran.
  unsigned run_stretch(Time end, Time& present);
  void tick_groups();
  void schedule(unsigned group, Cycle cycle);
  void set_now(Cycle cycle);
  void set_next_edge(Cycle cycle);
  void prefetch_working_set();
  Time next_time() const { return next_time_; }

  Cycle now_ = 0;
  Cycle next_edge_ = kNever;
  Time next_time_ = kNever;  // of that edge, unless it is held or the clock has failed
  const Time* own_time_ = nullptr;
  bool ticking_ = false, follows_pin_ = false, edge_is_held_ = false;
  ClockOptions options_;
  sc_core::sc_time period_;
  std::vector<ClockGroup*> groups_;
  std::vector<Cycle> due_;
  std::vector<std::uint64_t> scheduled_;  // a bit for each group that is due at all
  WorkingSet working_set_;
  std::function<bool()> holds_edge_;
  Island* island_;
  std::exception_ptr failure_;
  Time failed_at_ = kNever;
  std::function<void(Cycle)> request_;
  std::optional<sc_core::sc_event> edge_;
};

// The one that failed first, and of several at one time the first in the list. Null if none has.
const ClockDomain* first_to_fail(const auto& domains) {
  const auto first = std::ranges::min_element(domains, {}, &ClockDomain::failed_at);
  return first != domains.end() && first->failed_at() != kNever ? &*first : nullptr;
}

// Sees a group after each cycle in which any of its blocks ticked. Waveforms are sampled this way.
class ClockWatcher {
 public:
  virtual ~ClockWatcher() = default;
  // `ticked` has a bit for each of group.blocks().
  virtual void after_edge(ClockGroup& group, std::uint64_t ticked) = 0;
};

// The gated clock of up to 64 blocks, such as those of one SM.
class alignas(kHostLineBytes) ClockGroup {
 public:
  explicit ClockGroup(ClockDomain& domain);
  ClockGroup(const ClockGroup&) = delete;
  ClockGroup& operator=(const ClockGroup&) = delete;

  ClockDomain& domain() const { return domain_; }
  Cycle now() const { return now_; }
  // Whether its stretch began with nothing in the host's cache, so that it pays to prefetch.
  bool is_cold() const { return is_cold_; }
  const std::vector<Block*>& blocks() const { return blocks_; }
  // A watched group keeps to SystemC's time.
  void watch(ClockWatcher* watcher);
  bool is_watched() const { return watcher_ != nullptr; }
  // For a group whose blocks show what happens on another clock, which must then keep to that time too.
  void watchers_also_see(ClockDomain& other) { seen_domains_.push_back(&other); }
  // Resets the blocks, and empties the channels at their ports. Call it between two edges.
  void reset();

  // While an edge is held: false only if the block will not tick at it.
  bool is_due(const Block& block) const;

  // Ticks the blocks in the mask at `cycle`, which is later than now(). A needless tick is harmless.
  void wake(std::uint64_t blocks, Cycle cycle) {
    if (ticking_ && cycle - cursor_ < kWheelSize) return mark(blocks, cycle);
    wake_slowly(blocks, cycle);
  }
  // The same for now() + 1, as most wake-ups are.
  [[gnu::always_inline]] void wake_next(std::uint64_t blocks) {
    if (!ticking_) [[unlikely]] {
      return wake_slowly(blocks, now() + 1);
    }
    next_ |= blocks;
  }

  // How many items each bus carries in this cycle, and has been sent for the next. They lie together, so that
  // a reader need not visit an idle bus. No character type, since a store to one could change anything as far
  // as the compiler knows.
  enum class BusCount : std::uint8_t {};
  static constexpr unsigned kMaxBuses = 64;
  // Its count for this cycle. That for the next lies kMaxBuses further on.
  BusCount* add_bus();

 private:
  friend class Block;
  friend class ClockDomain;
  friend class Island;
  static constexpr unsigned kWheelSize = 64;
  struct Alarm {
    Cycle cycle;
    std::uint64_t blocks;
    bool operator<(const Alarm& other) const { return cycle > other.cycle; }
  };

  void mark(std::uint64_t blocks, Cycle cycle) {
    wheel_[cycle % kWheelSize] |= blocks;
    marked_ |= bit(cycle % kWheelSize);
  }
  void wake_slowly(std::uint64_t blocks, Cycle cycle);
  std::uint64_t add(Block& block);
  Cycle tick();  // returns the next cycle with work
  void move_to(Cycle cycle);
  std::uint64_t take_alarms();

  ClockDomain& domain_;
  Cycle now_;  // the domain's
  bool ticking_ = false, is_cold_ = false;
  std::uint8_t buses_ = 0;
  unsigned index_;
  Cycle cursor_ = 0;  // the last cycle ticked; the wheel covers those just after it
  std::uint64_t next_ = 0, marked_ = 0;
  std::uint64_t ticked_ = 0;  // since the stretch began
  Cycle first_alarm_ = kNever;
  ClockWatcher* watcher_ = nullptr;
  alignas(kHostLineBytes) std::array<BusCount, 2 * kMaxBuses> bus_counts_{};
  std::array<std::uint64_t, kWheelSize> wheel_{};
  std::array<Clocked*, 64> clocked_{};  // blocks_, as the clock calls them
  std::vector<Block*> blocks_;
  std::vector<ClockDomain*> seen_domains_;
  std::vector<Alarm> alarms_;  // a heap of wake-ups beyond the wheel
};

}  // namespace heddle
