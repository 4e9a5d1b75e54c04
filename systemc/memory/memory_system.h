#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "isa/machine/global_memory.h"
#include "systemc/config/memory_config.h"
#include "systemc/kernel/clock.h"
#include "systemc/memory/page_table.h"
#include "systemc/memory/ported/ported_block.h"

namespace heddle {

class Timekeeper;

struct MemorySystemOptions {
  ClockOptions clocks;
  // With a timekeeper, the crossbar and each slice lie on islands. It then needs the clock of each SM too.
  Timekeeper* timekeeper = nullptr;
  std::vector<ClockDomain*> sm_clocks;
  PageTable* page_table = nullptr;  // without one, every page is present and local
  // Stands between each L2 slice and its DRAM channel. It binds `slice` to a target of its own, which may
  // pass requests on to `channel`; `channel` is null if `own_dram` is false.
  std::function<void(unsigned index, tlm::tlm_initiator_socket<>& slice, tlm::tlm_target_socket<>* channel)>
      bind_dram;
  bool own_dram = true;
  // With these, blocks that have ports take the places of the L2's slices and of the DRAM's channels.
  PortedBlockMaker<L2Ports> make_l2;
  PortedBlockMaker<DramPorts> make_dram;
};

// What the SMs share: the crossbar, the page walker, the L2 slices and the DRAM channels, on clocks of
// their own. The L2 writes back, so `cells` lags behind it until write_back().
class MemorySystem : public sc_core::sc_module {
 public:
  MemorySystem(const sc_core::sc_module_name& name, const MemoryConfig& config, unsigned sms,
               GlobalMemory& cells, const MemorySystemOptions& options = {});
  ~MemorySystem() override;

  // For SmMemory::socket. Each must be bound. It also serves debug transport.
  tlm::tlm_target_socket<>& socket(unsigned sm);

  // The calls below take no simulated time, and are safe with requests in flight. None reaches an SM's
  // caches.

  // Host copies, by debug transport through the L2.
  void read(std::uint64_t address, std::span<std::byte> bytes);
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  // Makes the cells current. It changes no later timing, and costs only what was written since the last call.
  void write_back();
  // Says that these bytes of the cells were written directly; the L2 takes them over.
  void reload(std::uint64_t address, std::uint64_t bytes);
  // Drops the lines in a range without writing them back: before it is freed, or when its pages move away.
  void discard(std::uint64_t address, std::uint64_t bytes);
  // Writes back, then empties the L2.
  void empty_caches();
  void invalidate_tlb();

  // Resets every block. The initiators must be reset with it. Lines that the L2 has not written back are
  // lost.
  void reset();

  void report(Counters& counters) const;
  // Throws what a block on one of its clocks threw: see ClockDomain.
  void rethrow_failure() const;
  // For waveforms: the groups of all its blocks, the crossbar's first.
  std::vector<ClockGroup*> clock_groups() const;

 private:
  struct Parts;
  unsigned serve_debug(tlm::tlm_generic_payload& payload);

  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
