#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "isa/reference/monitor.h"

namespace heddle::reference {

// Who made an access, and when.
struct Stamp {
  std::uint32_t clock = 0;    // the agent's; 0 for no access
  std::uint32_t cluster = 0;  // the low bits of its index
  std::uint32_t agent : 28 = 0;
  std::uint32_t rank : 4 = 0;
  std::uint32_t pc : 21 = 0;
  std::uint32_t warp : 5 = 0;
  std::uint32_t lane : 5 = 0;
  std::uint32_t synchronizing : 1 = 0;

  bool exists() const { return clock != 0; }
};

// Which accesses of one cluster are sure to come before which: a vector clock for each warp.
//
// An access is made by an agent. That is its warp, unless it is asynchronous. It then belongs to whatever
// tells of its end: the mbarrier that it signals, the copies of its warp, or the products of its warpgroup. A
// warp learns the clock of such an agent by waiting for it.
class Ordering {
 public:
  enum class Agent : std::uint8_t { kWarp, kCopies, kProducts, kMbarrier };

  void start(const Cluster& cluster, std::uint32_t warps_per_block);

  // A warp's number in the cluster, by which the functions below name it.
  unsigned number(const ThreadBlock& block, const WarpState& warp) const {
    return block.rank() * warps_per_block_ + warp.identity.warp_in_block;
  }
  unsigned issuer(const Stamp& stamp) const { return stamp.rank * warps_per_block_ + stamp.warp; }
  Agent kind_of(const Stamp& stamp) const;
  std::uint32_t mbarrier_of(const Stamp& stamp) const;

  Stamp stamp(const Touch& touch, unsigned lane);
  // Whether `earlier` is the same agent's, or comes before `now` in every run.
  bool orders(const Stamp& earlier, const Stamp& now) const {
    return !earlier.exists() ||
           (earlier.cluster == now.cluster && (earlier.agent == now.agent || knows(issuer(now), earlier)));
  }
  bool knows(unsigned warp, const Stamp& stamp) const {
    const Clock& clock = warps_[warp].clock;
    return stamp.agent < clock.size() && stamp.clock <= clock[stamp.agent];
  }
  std::uint32_t time_of(unsigned warp) const { return warps_[warp].clock[warp]; }
  // How many of its products the warp has started, and how many it has waited for.
  std::uint32_t started_products(unsigned warp) const { return warps_[warp].products.started; }
  std::uint32_t finished_products(unsigned warp) const { return warps_[warp].products.finished; }

  // The warp's lanes have reconverged.
  void tick(unsigned warp) { ++warps_[warp].clock[warp]; }
  // Through the flag or lock at `place`.
  void release(unsigned warp, std::uint64_t place);
  void acquire(unsigned warp, std::uint64_t place);

 private:
  friend class OrderedMonitor;
  using Clock = std::vector<std::uint32_t>;  // by agent

  // Asynchronous work, which a warp commits and waits for in groups.
  struct Groups {
    std::uint32_t started = 0, finished = 0;
    std::vector<std::uint32_t> ends;

    void commit();
    void wait(std::uint32_t pending);
  };
  struct Warp {
    Clock clock;
    Groups copies, products;
    Clock at_product;  // of a warpgroup's first warp: what the four knew when they last started one
  };
  struct Mbarrier {
    std::uint32_t agent = 0, phases = 0;
    Clock signalled, completed;
  };

  static void join(Clock& into, const Clock& other);
  static void raise(Clock& clock, std::uint32_t agent, std::uint32_t time);
  std::uint32_t agent(Agent kind, unsigned index) const {
    return static_cast<unsigned>(kind) * warps_.size() + index;
  }
  unsigned leader(unsigned warp) const;
  Mbarrier& mbarrier(std::uint32_t address);
  void execute(unsigned warp, const Instruction& instruction);
  void give(unsigned warp, Clock& to);

  std::uint32_t cluster_ = 0, warps_per_block_ = 0;
  std::vector<Warp> warps_;
  std::vector<std::array<Clock, kBarriersPerBlock>> barriers_;  // by rank
  Clock at_cluster_barrier_, past_cluster_barrier_;
  std::map<std::uint32_t, Mbarrier> mbarriers_;
  std::unordered_map<std::uint64_t, Clock> places_;
};

// Keeps an Ordering for each cluster that runs. A monitor that overrides one of its functions calls it too.
class OrderedMonitor : public Monitor {
 public:
  void block_started(const ThreadBlock& block) override;
  void executing(const ThreadBlock& block, const WarpState& warp, const Instruction& instruction,
                 LaneMask lanes) override;
  void arrived(const ThreadBlock& block, const WarpState& warp) override;
  void opened(const ThreadBlock& block, ThreadBlock::Opening opening) override;
  void signalled(const ThreadBlock& block, const WarpState& warp, std::uint32_t address,
                 bool ends_phase) override;
  void observed(const ThreadBlock& block, const WarpState& warp, std::uint32_t address) override;
  void cluster_barrier_opened(const Cluster& cluster) override;
  void passed_cluster_barrier(const ThreadBlock& block, const WarpState& warp) override;

 protected:
  Ordering& ordering_of(const ThreadBlock& block) { return orderings_[block.cluster().slot()]; }

 private:
  std::deque<Ordering> orderings_;  // by slot
};

// Of the accesses of one kind to a piece of memory: the latest, and one before it that it did not follow.
struct Latest : std::array<Stamp, 2> {
  void record(const Stamp& now, const auto& is_ordered) {
    auto& [latest, older] = static_cast<std::array<Stamp, 2>&>(*this);
    if (!is_ordered(latest) && (is_ordered(older) || latest.cluster != now.cluster)) older = latest;
    latest = now;
  }
  // One that may come before or after the access at hand, or null.
  const Stamp* unordered(const auto& is_ordered) const {
    for (const Stamp& stamp : *this) {
      if (!is_ordered(stamp)) return &stamp;
    }
    return nullptr;
  }
};

// The pieces in which monitors follow memory: the size of the kernel's smallest access, up to a word.
unsigned granule_bytes(const Kernel& kernel);

}  // namespace heddle::reference
