#pragma once

#include <bitset>
#include <list>

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class MemoryPortState {
 public:
  explicit MemoryPortState(const SmContext& context) : warps_(context) {}

  // The order of unit_o and of bank_i.
  enum Client : std::uint8_t { kMbarrier, kTma, kCluster, kWarpgroup, kNoClient };

 protected:
  struct Warp {
    std::uint64_t local_base = 0, bank_address = 0;
    Cycle wavefronts_done = 0;
    std::uint32_t shared_base = 0;
    WindowSizes windows;
    std::uint32_t launch = 0;  // for the monitor
    std::uint32_t committed_groups = 0;
    std::uint32_t awaited = 0;  // accesses that `held` waits for
    LightOperation held;
  };
  struct InFlight {
    LightOperation operation;  // with no instruction while the tag is free or lent
    std::uint32_t copy_group = 0;
    std::uint32_t return_cycles = 0;
    Cycle not_before = 0;  // its warp's turn at the banks
    bool awaited = false;
    std::uint8_t remote_parts = 0;  // that have yet to end, beside the last
    Client client = kNoClient;      // whose access it is, with no instruction
    std::uint8_t client_tag = 0;

    bool in_use() const { return operation.decoded != nullptr || client != kNoClient; }
  };
  // An instruction that another unit carries out.
  struct Entrusted {
    LightOperation operation;
    std::uint32_t copy_group = 0;
    bool awaited = false;
  };
  // One for an mbarrier waits here until some of its warp's accesses are done.
  struct Deferred {
    LightOperation operation;
    std::bitset<kLsuTags> tags;
    Client unit = kMbarrier;
    bool after_copies = false;  // it lets later ones pass
  };

  // No instruction is taken while kLsuTags wait here, and then each tag and each warp can add one more.
  DelayLine<LightOperation> finished_{2 * kLsuTags + kMaxWarps};
  WarpMask fencing_ = 0;  // their fences have yet to be sent to the L1
  WarpMask fenced_ = 0;   // the L1 has yet to answer theirs
  WarmVector<InFlight, 2048> tags_;
  WarmVector<std::uint8_t> free_tags_;
  PerWarp<Warp> warps_;
  Cycle next_block_fence_ = 0;
  Cycle free_at_ = 0;  // for the next access, once a wide load has had its cycles
  bool faulted_ = false;
  // While other units use the banks, the queue for the LSU lies here, so that their accesses can pass it.
  bool shares_lsu_ = false;
  std::uint64_t last_launch_ = 0;
  bool tma_turn_ = false;
  WarpMask awaits_grids_ = 0, held_for_grids_ = 0;
  std::list<LsuRequest> staged_;
  std::list<ClusterPacket> packets_;
  std::vector<Entrusted> entrusted_;
  std::vector<Deferred> deferred_;
  std::vector<ClusterPlace> clusters_;    // by warp, for those in a cluster of several blocks
  std::vector<LightOperation> followed_;  // for follow(): accesses that have no tag yet
  std::array<std::uint64_t, kNoClient> lent_wavefronts_{};
};

// Where the memory queue's instructions go with their operands, one a cycle. It forms and checks addresses,
// sends each access to the unit that serves it, gathers the LSU's results by tag, and holds a warp at a fence
// or at a wait for copies until the accesses before it are complete. It hands mbarriers, bulk copies and
// the cluster's barrier to their units, and lends those units the LSU's banks.
class MemoryPort final : public SmUnit<MemoryPortPorts, MemoryPortState> {
 public:
  MemoryPort(const sc_core::sc_module_name& name, SmContext& context) : SmUnit(name, context) {
    request_o.shape_queue(config().memory_queue.lsu_depth);
  }

  using MemoryPortState::Client, MemoryPortState::kMbarrier, MemoryPortState::kTma, MemoryPortState::kCluster,
      MemoryPortState::kWarpgroup;

  void report(Counters& counters) const override;
  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;

 private:
  friend class SmPrefetch;

  void tick() override;
  void start(const WarpStart& start);
  bool accept(const LightOperation& operation);
  void prepare(const LightOperation& operation) const;
  bool send_access(const LightOperation& operation);
  bool has_free_tag() const { return !free_tags_.empty() || tags_.size() < kLsuTags; }
  std::uint8_t take_tag();
  bool send_constant_load(const LightOperation& operation);
  bool find_addresses(const LightOperation& operation, LaneAddresses& addresses);
  bool check_closely(const LightOperation& operation, const Access& access, const LaneAddresses& addresses);
  void raise(const FaultReport& fault);
  void note(const LsuEvent& event);
  void tell_observers(const LsuEvent& event) const;
  void gather(const LsuResult& result);
  void hold(const LightOperation& operation);
  void end_wait(unsigned slot);
  void finish(LightOperation operation, Cycle delay);

  // memory_port_units.cpp
  bool has_news_of_units() const;
  void hear_units();
  void serve_units();
  bool entrust(const LightOperation& operation);
  bool defer(const LightOperation& operation);
  void send_deferred();
  void take_back(const LightResult& result);
  bool is_awaited(const Instruction& wait, const Entrusted& entrusted) const;
  void await_grids(const LightOperation& operation);
  void split_by_block(unsigned warp, LsuRequest& request);
  void feed_lsu();
  void lend(Client client, LsuRequest& request);
  void give_to_client(const LsuResult& result);
};

}  // namespace heddle
