#pragma once

#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/memory/bus_interface.h"
#include "systemc/memory/sector_cache.h"

namespace heddle {

// The ports at which an SM's units reach memory. Only the L1's client and the copy unit may write.
template <class Ends>
struct SmCaches {
  CachePorts<Ends>*l1 = nullptr, *constants = nullptr, *texture = nullptr;
  BusInterfacePorts<Ends>* bus = nullptr;  // its client kTma is free
};

// The part of the memory system that lies inside an SM:
//
//   LSU ──────────────────────► l1 ─────────────────────────┐
//   fetch, constant cache ────► constant_l2 ► constant_l3 ──┼─► bus (TLB) ► socket
//   texture unit ─────────────► texture_cache ──────────────┤
//   tensor memory accelerator ────────────────────────────┘
//
// Its functions are the driver's way in. Like debug transport they take no time, and are safe with requests
// in flight.
class SmMemory : public sc_core::sc_module {
 public:
  // Bind it to a MemorySystem, or to any target of the base protocol that takes byte enables and keeps the
  // order of accesses to one address.
  tlm::tlm_initiator_socket<> socket{"socket"};

  // Adds the blocks to a Netlist or a PinNetlist, and leaves their free ports in `caches`.
  template <class Net>
  SmMemory(const sc_core::sc_module_name& name, Net& netlist, const MemoryConfig& config,
           SmCaches<typename Net::Ends>& caches)
      : sc_module(name), l1_bytes_(config.l1.bytes), shared_splits_(config.shared_split_bytes()) {
    const auto add_cache = [&](SectorCache*& cache, const char* name, const CacheConfig& settings,
                               BusInterface::Client client) {
      return &netlist.template add<CachePorts>(cache, name, [&](const char* name, ClockGroup& clock) {
        return std::make_unique<SectorCache>(name, clock, settings, client);
      });
    };
    const auto join = [&](auto& cache, auto& server, unsigned port) {
      netlist.stream(cache.miss_o, server.request_i[port]);
      netlist.stream(server.reply_o[port], cache.fill_i);
    };
    caches.l1 = add_cache(l1_, "l1", config.l1, BusInterface::kData);
    caches.constants = add_cache(constant_l2_, "constant_l2", config.constant_l2, BusInterface::kConstants);
    caches.texture = add_cache(texture_cache_, "texture_cache", config.texture_cache, BusInterface::kTexture);
    auto& bus =
        netlist.template add<BusInterfacePorts>(bus_, "bus", [&](const char* name, ClockGroup& clock) {
          return std::make_unique<BusInterface>(name, clock, config, socket);
        });
    caches.bus = &bus;
    auto* last_level = caches.constants;
    if (config.constant_l3.bytes != 0) {
      last_level = add_cache(constant_l3_, "constant_l3", config.constant_l3, BusInterface::kConstants);
      join(*caches.constants, *last_level, 0);
    }
    join(*caches.l1, bus, BusInterface::kData);
    join(*last_level, bus, BusInterface::kConstants);
    join(*caches.texture, bus, BusInterface::kTexture);
  }

  // Leaves the L1 what remains beside the smallest split that holds `bytes`. A change of split empties it.
  void set_shared_bytes(std::uint32_t bytes);
  void invalidate_data();       // the L1: before each launch
  void invalidate_constants();  // constants and instructions
  void invalidate_tlb();        // after a page has moved
  void invalidate_all();
  // Puts bytes into the second-level cache for instructions and constants, as a launch does with its code and
  // parameters. `address` starts a line, and the rest of the last line reads as zero. See
  // SectorCache::preload.
  void preload_constants(std::uint64_t address, std::span<const std::byte> bytes, unsigned interval = 0);

  // Whether every write that the LSU sent before this cycle has been acknowledged.
  bool drained() const;

 private:
  friend class SmPrefetch;

  SectorCache *l1_ = nullptr, *constant_l2_ = nullptr, *constant_l3_ = nullptr, *texture_cache_ = nullptr;
  BusInterface* bus_ = nullptr;
  std::uint32_t l1_bytes_;
  std::vector<std::uint32_t> shared_splits_;
};

}  // namespace heddle
