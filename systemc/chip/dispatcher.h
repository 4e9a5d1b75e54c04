#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/support/inline_vector.h"
#include "systemc/chip/device_observer.h"
#include "systemc/chip/grid_messages.h"
#include "systemc/chip/sm_resources.h"
#include "systemc/kernel/fifo.h"
#include "systemc/sm/launch_directory.h"

namespace heddle {

// Hands the blocks of the running grids to the SMs. The most urgent grid, and among equals the oldest, has
// the dispatcher to itself until its last block has started. Each block goes to the emptiest SM that has
// room. The blocks of a cluster start together within one group of SMs, and keep their room until all have
// ended.
class Dispatcher : public Block {
 public:
  struct SmPorts {
    SmPorts(Block* owner, const std::string& sm)
        : names{sm + "_start_o", sm + "_end_i", sm + "_fenced_i"},
          start_o(owner, names[0].c_str()),
          end_i(owner, names[1].c_str()),
          fenced_i(owner, names[2].c_str()) {}

    std::array<std::string, 3> names;
    Fifo<BlockStart>::Out start_o;
    Fifo<BlockEnd>::In end_i;
    // The writes of the first so many blocks that ended have reached the L2. It follows a grid's last block
    // on the SM, and the grid ends only then.
    Fifo<FenceToken>::In fenced_i;
  };

  // Those who watch from outside, with what they need to name a block.
  struct Watchers {
    const LaunchDirectory* launches;
    unsigned device;
    std::vector<DeviceObserver*> observers;
  };

  Fifo<GridCommand>::In command_i{this, "command_i"};
  Fifo<GridEnd>::Out end_o{this, "end_o"};
  Fifo<SmFault>::Out fault_o{this, "fault_o"};
  SmPorts& sm(unsigned index) { return sms_[index].ports; }

  Dispatcher(const sc_core::sc_module_name& name, ClockGroup& clock, const GpuConfig& config,
             Watchers watchers = {});

  // All zero for a grid that is not here.
  GridStatus status(std::uint64_t launch) const;
  std::uint64_t starts_sent(unsigned sm) const { return sms_[sm].starts_sent; }
  bool busy(unsigned sm) const { return sms_[sm].resources.blocks() != 0 || sms_[sm].unfenced != 0; }

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  using Placement = InlineVector<std::uint16_t, kMaxClusterBlocks>;  // the SM of each rank

  struct Grid {
    struct Share {
      unsigned blocks = 0;
      unsigned seats = 0;  // those, and the ones that have ended before their cluster
      bool used = false, unfenced = false;
      std::uint16_t last_end = 0;  // as the SM counts them
      Cycle active_cycles = 0, counted_until = 0;
    };
    struct Saved {
      unsigned sm;
      BlockStart start;
    };
    struct Seat {
      unsigned sm, block_slot;
    };
    enum class State : std::uint8_t { kRunning, kLeaving, kPreempted };

    KernelDescriptor kernel;
    Dim3 size;
    std::int32_t priority;
    BlockFootprint footprint;
    unsigned blocks_per_sm;
    std::vector<Share> shares;  // one for each SM
    std::uint64_t started = 0, done = 0;
    unsigned resident = 0;
    bool first_wave = true;  // every block so far has found room
    Cycle first_start = kNever;
    unsigned unfenced = 0;  // of the shares
    State state = State::kRunning;
    KernelDescriptor save, restore;
    std::vector<Saved> saved;

    Dim3 cluster;
    unsigned sharing = 1;  // see cluster_blocks_per_sm
    bool knows_clusters = false;
    std::map<std::uint32_t, std::vector<Seat>> vacated;  // by the number of a cluster that still runs

    bool owes_trigger = false;
    std::uint64_t triggered = 0;  // blocks that have done so, or have ended
    std::uint64_t awaited = 0;
    Cycle release_at = kNever;

    bool has_work() const { return started < size.count() || !saved.empty(); }
    bool wants_room() const { return state == State::kRunning && has_work(); }
  };

  struct Tenant {
    Grid* grid = nullptr;
    Cycle active_since = 0;
    BlockStart start;  // the last that was sent for it
    bool triggered = false;
  };

  struct SmAccount {
    explicit SmAccount(const SmConfig& config) : resources(config) {}

    SmResources resources;
    std::vector<Tenant> tenants;  // by block slot
    Cycle next_start = 0;
    std::uint64_t starts_sent = 0;
    std::uint16_t ends = 0;
    unsigned unfenced = 0;  // of the grids' shares
  };
  struct SmState : SmAccount {
    SmState(Block* owner, const SmConfig& config, unsigned index)
        : SmAccount(config), ports(owner, "sm" + std::to_string(index)) {}

    SmPorts ports;
  };

  void tick() override;
  void obey(const GridCommand& command);
  void end_block(unsigned sm, const BlockEnd& end);
  void vacate(Grid& grid, unsigned sm, const BlockStart& block);
  void end_shares(unsigned sm, const FenceToken& fence);
  void report_trigger();
  void end_grid();
  void release_grid();
  void tell_sms(const Grid& grid, StartKind kind);
  void dispatch();
  void restore(Grid& grid);
  bool start_next_cluster(Grid& grid);
  void start_blocks(Grid& grid, const Placement& placement, bool first_round);
  // These are empty if there is no room.
  Placement choose_sm(const Grid& grid) const;
  Placement choose_group(const Grid& grid) const;
  Placement place_in(const std::vector<std::uint16_t>& group, const Grid& grid) const;
  Cycle ready_at(const Placement& placement) const;
  void admit(Grid& grid, unsigned sm, const BlockStart& start, Cycle active_since);
  void send(unsigned sm, Tenant& tenant, StartKind kind);
  Cycle uncounted_activity(const Grid& grid, unsigned sm, Cycle until) const;
  // The dispatcher counts an SM's activity by the cycles in which news of it arrives.
  Cycle idle_trip() const {
    const LaunchConfig& timing = config_.chip.launch;
    return timing.cycles_to_sm() - std::min(timing.block_setup_cycles, timing.cycles_to_sm()) +
           timing.cycles_from_sm();
  }
  GridStatus status_of(const Grid& grid) const;

  const GpuConfig& config_;
  Watchers watchers_;
  std::deque<SmState> sms_;
  std::vector<std::vector<std::uint16_t>> groups_;
  std::vector<unsigned> group_of_;  // each SM
  std::list<Grid> grids_;           // the most urgent first
  bool faulted_ = false;
  std::uint64_t next_start_ps_ = 0;
  unsigned next_group_ = 0;
  std::uint32_t clusters_started_ = 0;
  std::uint64_t blocks_started_ = 0, blocks_done_ = 0;
};

}  // namespace heddle
