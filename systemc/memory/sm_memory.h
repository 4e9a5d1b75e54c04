#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <systemc>
#include <tlm>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/fifo.h"
#include "systemc/kernel/line_access.h"

namespace heddle {

// The part of the memory system that lies inside an SM:
//
//   LSU ──────────────────────► l1 ─────────────────────────┐
//   fetch, constant cache ────► constant_l2 ► constant_l3 ──┼─► bus (TLB) ► socket
//   texture unit ─────────────► texture_cache ──────────────┘
//
// Its blocks join the SM's clock group. It owns the queues to its clients, whose latencies are the caches'.
class SmMemory : public sc_core::sc_module {
 public:
  enum class Client : std::uint8_t { kLsu, kInstructions, kConstants, kTexture };

  // Bind it to a MemorySystem, or to any target of the base protocol that takes byte enables and keeps the
  // order of accesses to one address.
  tlm::tlm_initiator_socket<> socket{"socket"};

  SmMemory(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config);
  ~SmMemory() override;

  // A client may stay unconnected. Only the LSU may write.
  void connect(Client client, Fifo<LineRequest>::Out& request_o, Fifo<LineReply>::In& reply_i);
  // A fence covers the LSU's requests up to those of the cycle in which it is sent; answers keep their order.
  // The first sender is the SM. A second, the dispatcher, only waits for the writes: its fences drop no
  // lines.
  void connect_fences(Fifo<FenceToken>::Out& fence_o, Fifo<FenceToken>::In& done_i);

  // Leaves the L1 what remains beside the smallest split that holds `bytes`. A change of split empties it.
  void set_shared_bytes(std::uint32_t bytes);
  // These take no time, and are safe with requests in flight.
  void invalidate_data();       // the L1: before each launch
  void invalidate_constants();  // constants and instructions
  void invalidate_tlb();        // after a page has moved
  void invalidate_all();
  // Puts bytes into the second-level cache for instructions and constants, as a launch does with its code and
  // parameters. `address` starts a line, and the rest of the last line reads as zero.
  void preload_constants(std::uint64_t address, std::span<const std::byte> bytes);

  // Whether every write that the LSU sent before this cycle has been acknowledged.
  bool drained() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
