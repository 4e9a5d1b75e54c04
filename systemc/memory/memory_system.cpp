#include "systemc/memory/memory_system.h"

#include <deque>

#include "isa/support/error.h"
#include "systemc/kernel/timekeeper.h"
#include "systemc/memory/clock_period.h"
#include "systemc/memory/crossbar.h"
#include "systemc/memory/dram_channel.h"
#include "systemc/memory/host_prefetch.h"
#include "systemc/memory/l2_slice.h"
#include "systemc/memory/page_walker.h"
#include "systemc/memory/ported/dram_transactor.h"
#include "systemc/memory/ported/l2_transactor.h"
#include "systemc/memory/remote_bridge.h"

namespace heddle {
namespace {

// The clocks of the memory system. With a timekeeper, each part has its own, on an island.
class Clocks {
 public:
  Clocks(const MemoryConfig& config, const MemorySystemOptions& options)
      : options_(options.clocks),
        l2_period_(clock_period(config.l2.clock_mhz, "memory.l2.clock_mhz")),
        dram_period_(clock_period(config.dram.clock_mhz, "memory.dram.clock_mhz")) {
    Timekeeper* keeper = options.timekeeper;
    const auto island = [&](IslandKind kind) {
      return keeper != nullptr ? &keeper->add_island(kind) : nullptr;
    };
    add_group(l2_period_, island(IslandKind::kCrossbar));
    add_group(l2_period_, island(IslandKind::kHub));
    for (unsigned index = 0; index < config.l2.slices / config.l2.partitions; ++index) {
      Island* slice = island(IslandKind::kSlice);
      add_group(l2_period_, slice);
      add_group(dram_period_, slice);
    }
  }

  ClockGroup& crossbar() { return groups[0]; }
  ClockGroup& hub() { return groups[1]; }
  // These are for a slice with its twin.
  ClockGroup& slice(unsigned index) { return groups[2 + 2 * index]; }
  ClockGroup& dram(unsigned index) { return groups[3 + 2 * index]; }

  std::deque<ClockDomain> domains;
  std::deque<ClockGroup> groups;

 private:
  void add_group(const sc_core::sc_time& period, Island* island) {
    const auto shared =
        island != nullptr ? domains.end() : std::ranges::find(domains, period, &ClockDomain::period);
    groups.emplace_back(shared != domains.end()
                            ? *shared
                            : domains.emplace_back(("clock" + std::to_string(domains.size())).c_str(), period,
                                                   options_, island));
  }

  ClockOptions options_;
  sc_core::sc_time l2_period_, dram_period_;
};

// A scope of like blocks. They are all Parts or all Transactors.
template <class Part, class Transactor>
class BlockArray : public sc_core::sc_module {
 public:
  // make(array, name, index) adds a block.
  BlockArray(const sc_core::sc_module_name& name, const std::string& stem, unsigned count, auto make)
      : sc_module(name) {
    for (unsigned index = 0; index < count; ++index)
      make(*this, (stem + std::to_string(index)).c_str(), index);
  }

  decltype(auto) visit(unsigned index, auto visitor) {
    return transactors.empty() ? visitor(parts[index]) : visitor(transactors[index]);
  }
  void for_each(auto visitor) {
    for (Part& part : parts) visitor(part);
    for (Transactor& transactor : transactors) visitor(transactor);
  }

  std::deque<Part> parts;
  std::deque<Transactor> transactors;
};

}  // namespace

struct MemorySystem::Parts {
  Parts(MemorySystem& owner, const MemoryConfig& config, unsigned sms, GlobalMemory& cells,
        const MemorySystemOptions& options)
      : config(config),
        clocks(config, options),
        crossbar("crossbar", clocks.crossbar(), this->config,
                 options.sm_clocks.empty() ? std::vector<ClockDomain*>(sms) : options.sm_clocks,
                 [&owner](auto& payload) { return owner.serve_debug(payload); }),
        walker("page_walker", clocks.hub(), config.tlb, options.page_table, crossbar.entries()),
        bridge("remote_bridge", clocks.hub(), options.page_table, config.crossbar.hub_latency - 1),
        l2("l2", "slice", config.l2.slices / config.l2.partitions,
           [&](auto& array, const char* name, unsigned index) {
             if (options.make_l2) {
               array.transactors.emplace_back(name, clocks.slice(index), config.l2, index, options.make_l2);
             } else {
               array.parts.emplace_back(name, clocks.slice(index), config.l2, index * config.l2.partitions);
             }
           }),
        dram("dram", "channel", options.own_dram ? config.l2.slices : 0,
             [&](auto& array, const char* name, unsigned index) {
               ClockGroup& group = clocks.dram(index / config.l2.partitions);
               if (options.make_dram) {
                 array.transactors.emplace_back(name, group, config, cells, index, options.make_dram);
               } else {
                 array.parts.emplace_back(name, group, config, cells, index);
               }
             }),
        map(config.l2),
        partitions(config.l2.partitions),
        cells(options.own_dram ? &cells : nullptr) {
    // A credit comes back through the slice's pipeline. A design's replies have been through theirs.
    for (unsigned index = 0; index < config.l2.slices / partitions; ++index) {
      CrossbarExit& exit = exits.emplace_back(("crossbar_exit" + std::to_string(index)).c_str(),
                                              clocks.slice(index), partitions, config.l2.latency + 1);
      crossbar.add_exit(exit, partitions, 1, options.make_l2 ? 0 : config.l2.latency);
    }
    CrossbarExit& to_bridge = exits.emplace_back("remote_exit", clocks.hub(), 1, 1);
    crossbar.add_exit(to_bridge, 1, config.crossbar.hub_latency, 0);
    to_bridge.socket(0).bind(bridge.socket());
    // Their waveforms show a message from the cycle in which it is sent.
    for (ClockDomain* clock : options.sm_clocks) {
      clocks.crossbar().watchers_also_see(*clock);
      clocks.hub().watchers_also_see(*clock);
    }

    for (unsigned index = 0; index < config.l2.slices / partitions; ++index)
      clocks.crossbar().watchers_also_see(clocks.slice(index).domain());
    clocks.hub().watchers_also_see(clocks.crossbar().domain());
    if (options.timekeeper != nullptr) add_prefetches();

    for (unsigned index = 0; index < config.l2.slices; ++index) {
      const unsigned partition = index % partitions;
      tlm::tlm_initiator_socket<>& to_dram = *l2.visit(index / partitions, [&](auto& slice) {
        exits[index / partitions].socket(partition).bind(slice.socket(partition));
        return &slice.dram_socket(partition);
      });
      tlm::tlm_target_socket<>* channel =
          options.own_dram ? dram.visit(index, [](auto& part) { return &part.socket(); }) : nullptr;
      if (options.bind_dram) {
        options.bind_dram(index, to_dram, channel);
      } else if (channel != nullptr) {
        to_dram.bind(*channel);
      }
    }
  }

  void add_prefetches() {
    clocks.crossbar().domain().island()->prefetch_data = [this](Time) { HostPrefetch::crossbar(crossbar); };
    for (unsigned index = 0; index < l2.parts.size(); ++index) {
      std::vector<const DramChannel*> channels;
      for (unsigned partition = 0; partition < partitions && !dram.parts.empty(); ++partition)
        channels.push_back(&dram.parts[index * partitions + partition]);
      clocks.slice(index).domain().island()->prefetch_data = [&exit = exits[index], &slice = l2.parts[index],
                                                              channels, earlier = 0U](Time) mutable {
        // Long and short stretches take turns.
        const unsigned passed = exit.take_count();
        HostPrefetch::slice(exit, slice, channels,
                            std::max(passed, std::exchange(earlier, passed)) * 5 / 8 + 4);
      };
    }
  }

  // Reaches a stand-in for the DRAM a line at a time, each through its own slice.
  void access_dram(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> bytes) {
    for (std::size_t count = 0; !bytes.empty(); address += count, bytes = bytes.subspan(count)) {
      count = std::min<std::size_t>(bytes.size(), kLineBytes - address % kLineBytes);
      l2.visit(map(address).slice / partitions, [&](auto& slice) {
        slice.access_dram(command, address, reinterpret_cast<std::uint8_t*>(bytes.data()), count);
      });
    }
  }

  // Before the host touches a range, what a design has in flight must get out of its way.
  void settle_dram(std::uint64_t begin, std::uint64_t end) {
    for (DramTransactor& channel : dram.transactors) channel.settle(begin, end);
  }
  // At least this range. A design's lines cost a snoop each, so it is asked for no more.
  void write_back(std::uint64_t begin, std::uint64_t end) {
    settle_dram(0, 0);
    for (L2Slice& slice : l2.parts) slice.write_back();
    for (L2Transactor& slice : l2.transactors) slice.write_back(begin, end);
  }

  MemoryConfig config;
  Clocks clocks;
  Crossbar crossbar;
  PageWalker walker;
  RemoteBridge bridge;
  BlockArray<L2Slice, L2Transactor> l2;
  BlockArray<DramChannel, DramTransactor> dram;
  std::deque<CrossbarExit> exits;
  AddressMap map;
  unsigned partitions;
  GlobalMemory* cells;  // null if the DRAM is not ours
};

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const MemoryConfig& config, unsigned sms,
                           GlobalMemory& cells, const MemorySystemOptions& options)
    : sc_module(name), parts_(std::make_unique<Parts>(*this, config, sms, cells, options)) {}

MemorySystem::~MemorySystem() = default;

tlm::tlm_target_socket<>& MemorySystem::socket(unsigned sm) {
  return parts_->crossbar.entries().at(sm).socket;
}

unsigned MemorySystem::serve_debug(tlm::tlm_generic_payload& payload) {
  const std::span bytes =
      std::as_writable_bytes(std::span(payload.get_data_ptr(), payload.get_data_length()));
  // A stand-in for the DRAM may end anywhere, or have no debug transport. The count then says how far it got.
  std::size_t done = 0;
  try {
    for (std::size_t count = bytes.size(); done < bytes.size(); done += count) {
      const std::uint64_t address = payload.get_address() + done;
      if (parts_->cells == nullptr) count = std::min(bytes.size() - done, kLineBytes - address % kLineBytes);
      if (payload.is_read()) read(address, bytes.subspan(done, count));
      if (payload.is_write()) write(address, bytes.subspan(done, count));
    }
  } catch (const InputError&) {
    if (parts_->cells != nullptr) throw;
  }
  return done;
}

void MemorySystem::read(std::uint64_t address, std::span<std::byte> bytes) {
  parts_->write_back(address, address + bytes.size());
  if (parts_->cells != nullptr) return parts_->cells->read(address, bytes);
  parts_->access_dram(tlm::TLM_READ_COMMAND, address, bytes);
}

void MemorySystem::write(std::uint64_t address, std::span<const std::byte> bytes) {
  parts_->settle_dram(address, address + bytes.size());
  if (parts_->cells != nullptr) {
    parts_->cells->write(address, bytes);
  } else {
    // A payload has no pointer to constant data.
    parts_->access_dram(tlm::TLM_WRITE_COMMAND, address,
                        {const_cast<std::byte*>(bytes.data()), bytes.size()});
  }
  reload(address, bytes.size());
}

void MemorySystem::write_back() { parts_->write_back(0, bit(kAddressBits)); }

void MemorySystem::reload(std::uint64_t address, std::uint64_t bytes) {
  parts_->settle_dram(address, address + bytes);
  parts_->l2.for_each([&](auto& slice) { slice.reload(address, address + bytes); });
}

void MemorySystem::discard(std::uint64_t address, std::uint64_t bytes) {
  parts_->settle_dram(address, address + bytes);
  parts_->l2.for_each([&](auto& slice) { slice.discard(address, address + bytes); });
}

void MemorySystem::empty_caches() {
  write_back();
  discard(0, bit(kAddressBits));
}

void MemorySystem::invalidate_tlb() {
  parts_->walker.invalidate();
  for (CrossbarEntry& entry : parts_->crossbar.entries()) entry.invalidate_tlb();
}

void MemorySystem::reset() {
  for (const ClockGroup* group : clock_groups()) {
    group->domain().catch_up();
    for (Block* block : group->blocks()) block->reset();
  }
}

void MemorySystem::report(Counters& counters) const {
  for (const ClockDomain& domain : parts_->clocks.domains) domain.report(counters);
}

void MemorySystem::rethrow_failure() const {
  if (const ClockDomain* first = first_to_fail(parts_->clocks.domains)) first->rethrow_failure();
}

std::vector<ClockGroup*> MemorySystem::clock_groups() const {
  std::vector<ClockGroup*> groups;
  for (ClockGroup& group : parts_->clocks.groups) groups.push_back(&group);
  return groups;
}

}  // namespace heddle
