#pragma once

#include <list>

#include "systemc/sm/async/async_unit.h"
#include "systemc/sm/async/cluster_barrier.h"

namespace heddle {

class ClusterPortState {
 public:
  explicit ClusterPortState(const SmContext& context) : block_of_(context) {}

 protected:
  struct Tenant {
    BlockHome home;
    ClusterBarrier barrier;
  };
  // Another block's access, until its reply has left.
  struct Visit {
    ClusterPacket packet;  // its `access` gathers the loaded values
    std::uint32_t shared_base = 0;
    std::uint8_t tag = 0;
    bool done = false;
  };
  // An instruction whose lanes go to other blocks.
  struct Errand {
    LightOperation operation;
    LaneMask unsent = 0;
    unsigned open = 0;
    std::uint8_t tag = 0;
  };

  PerWarp<std::uint8_t> block_of_;
  std::vector<Tenant> tenants_;  // by block slot. One stays until its slot is used again.
  std::optional<std::pair<std::uint32_t, std::uint8_t>> newest_;  // its cluster and rank
  std::uint16_t sm_ = 0;
  std::list<ClusterPacket> incoming_, outgoing_;  // bounded by the senders' counts of packets in flight
  std::list<Visit> visits_;
  std::list<Errand> errands_;
  std::vector<LightOperation> waits_;
  std::uint8_t next_visit_ = 0, next_errand_ = 0;
  unsigned in_flight_ = 0, last_client_ = 0;
  DelayLine<LightOperation> results_;
  std::uint64_t requests_ = 0;
};

// An SM's end of the network between SMs. It sends the accesses, signals and barrier news of its own blocks,
// and serves those of others in order, through the memory port's banks and the mbarrier unit.
class ClusterPort final : public AsyncUnit<ClusterPorts, ClusterPortState> {
 public:
  using AsyncUnit::AsyncUnit;

  // Empty unless the warp waits at its cluster's barrier.
  std::string wait_of(unsigned warp) const;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void start(const WarpStart& start);
  void accept(const LightOperation& operation);
  void update_barrier(Tenant& tenant);
  void take_reply(const ClusterPacket& reply);
  bool admit(const ClusterPacket& packet);
  void take_from_banks(const LsuResult& result);
  void end_visit();
  void send_request();
  ClusterPacket next_packet(Errand& errand) const;
  Tenant& tenant_of(unsigned warp) { return tenants_[block_of_[warp]]; }
};

}  // namespace heddle
