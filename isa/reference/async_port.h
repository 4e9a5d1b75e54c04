#pragma once

#include "isa/machine/bulk_copy.h"
#include "isa/machine/mbarrier.h"
#include "isa/reference/memory_port.h"

namespace heddle::reference {

// Carries out mbarrier operations, and the copies and stores that signal mbarriers. Each is complete at once.
class AsyncPort {
 public:
  AsyncPort(const Launch& launch, GlobalMemory& memory, Monitors monitors, MemoryPort& port)
      : launch_(launch), memory_(memory), monitors_(monitors), port_(port) {}

  struct Request {
    ThreadBlock& block;
    WarpState& warp;
    const Instruction& instruction;
    LaneMask lanes;
    const Row* sources;
    Row* results;
  };

  // Each throws KernelError.
  void update_mbarriers(const Request& request);
  // Returns the lanes whose phase is not over, and notes in the warp what the first of them waits for.
  LaneMask test_mbarriers(const Request& request);
  void copy(const Request& request);
  void store(const Request& request);

 private:
  // One lane's part of a request.
  struct Thread {
    const Request& request;
    unsigned lane;
  };
  // Bytes of shared memory.
  struct Place {
    ThreadBlock& owner;
    std::uint32_t offset;

    std::byte* data() const { return owner.shared() + offset; }
    std::uint32_t address() const { return owner.rank() << kRankShift | offset; }
  };

  Place locate(Thread thread, std::uint32_t address, unsigned bytes, bool may_be_remote) const;
  Place mbarrier_of(Thread thread, bool may_be_remote) const;
  void announce(Thread thread, Touch::Kind kind, Place place, const Row* data = nullptr,
                std::optional<Touch::Async> async = {}) const;
  void announce(Thread thread, Touch::Kind kind, Space space, ThreadBlock& owner, const CopyPlan& plan,
                bool far, std::optional<std::uint32_t> mbarrier) const;
  MbarrierState signal(Thread thread, Place mbarrier, const MbarrierChange& change, bool by_copy);
  TensorMapBytes read_map(Thread thread, const BulkCopy& copy) const;
  void copy_to_block(Thread thread, const BulkCopy& copy, const CopyPlan& plan, ThreadBlock& owner);
  void copy_to_global(Thread thread, const BulkCopy& copy, const CopyPlan& plan);

  const Launch& launch_;
  GlobalMemory& memory_;
  Monitors monitors_;
  MemoryPort& port_;
};

}  // namespace heddle::reference
