#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "isa/machine/fault.h"
#include "systemc/chip/attachments.h"
#include "systemc/chip/front_end.h"
#include "systemc/kernel/counters.h"

namespace heddle {

class AddressSpace;
class Pager;
class SmObserver;

// A system's GPUs as SystemC modules, and the simulation that runs them. It is built only when a launch is
// timed.
class Hardware {
 public:
  struct Activity {
    std::uint64_t warp_instructions = 0;
    std::uint64_t last_issue = 0;  // a cycle
  };

  Hardware(const GpuConfig& config, unsigned devices, AddressSpace& memory, Pager& pager,
           const Attachments& attachments, unsigned threads);
  ~Hardware();

  // Runs through `cycle`, but stops after a cycle in which a grid ends or triggers, or a block throws.
  // Returns the last cycle that it ran.
  std::uint64_t run_until(std::uint64_t cycle);
  // Throws what a block has thrown, unless the GPU has been halted since.
  void rethrow_failure(unsigned device) const;
  // Stops a GPU's SMs for good.
  void halt(unsigned device);
  bool halted(unsigned device) const;
  // False if nothing will happen until the next command.
  bool has_work() const;

  // What the driver does before a launch. `shared_bytes` is what the running kernels need of an SM's L1
  // storage.
  void prepare(unsigned device, std::uint32_t shared_bytes, bool cold);
  // As on the H100, the code and the parameters are in the second-level constant cache when the first block
  // starts. With `alone`, no other launch is running.
  void preload(unsigned device, const Launch& launch, bool alone);
  void empty_l1s(unsigned device);
  // See StandIns.
  bool can_preempt() const;
  std::string suspicions() const;
  void submit(unsigned device, const GridOrder& order);
  std::vector<GridEnd> take_ended();

  GridStatus status(unsigned device, std::uint64_t launch) const;
  Activity activity(unsigned device) const;
  std::vector<StuckWarp> stuck_warps(unsigned device) const;
  void observe(unsigned device, SmObserver& observer);
  void stop_observing(unsigned device, SmObserver& observer);
  void report(unsigned device, Counters& counters) const;
  // See Sm::take_work.
  void take_work(unsigned device, std::uint64_t launch, Counters* counters);

  // See MemorySystem. The calls without a device reach every GPU.
  void read(unsigned device, std::uint64_t address, std::span<std::byte> bytes);
  void write(unsigned device, std::uint64_t address, std::span<const std::byte> bytes);
  void write_back();
  void empty_caches();
  void reload(std::uint64_t address, std::uint64_t bytes);
  void discard(std::uint64_t address, std::uint64_t bytes);
  void invalidate_tlbs();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
