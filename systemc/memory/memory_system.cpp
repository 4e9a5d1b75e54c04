#include "systemc/memory/memory_system.h"

#include <deque>

#include "isa/support/error.h"
#include "systemc/memory/clock_period.h"
#include "systemc/memory/crossbar.h"
#include "systemc/memory/dram_channel.h"
#include "systemc/memory/l2_slice.h"
#include "systemc/memory/page_walker.h"
#include "systemc/memory/ported/dram_transactor.h"
#include "systemc/memory/ported/l2_transactor.h"
#include "systemc/memory/remote_bridge.h"

namespace heddle {
namespace {

constexpr unsigned kBlocksInGroup = 64;

// The L2's groups are few, but its lines outgrow the host's caches.
ClockOptions always_crowded(ClockOptions options) {
  options.crowd = 0;
  return options;
}

// A scope of like blocks, with as many clock groups as they need. They are all Parts or all Transactors.
template <class Part, class Transactor>
class BlockArray : public sc_core::sc_module {
 public:
  // make(array, name, group, index) adds a block.
  BlockArray(const sc_core::sc_module_name& name, ClockDomain& domain, const std::string& stem,
             unsigned count, auto make)
      : sc_module(name) {
    for (unsigned index = 0; index < count; ++index) {
      if (index % kBlocksInGroup == 0) groups.emplace_back(domain);
      make(*this, (stem + std::to_string(index)).c_str(), groups.back(), index);
    }
  }

  decltype(auto) visit(unsigned index, auto visitor) {
    return transactors.empty() ? visitor(parts[index]) : visitor(transactors[index]);
  }
  void for_each(auto visitor) {
    for (Part& part : parts) visitor(part);
    for (Transactor& transactor : transactors) visitor(transactor);
  }

  std::deque<ClockGroup> groups;
  std::deque<Part> parts;
  std::deque<Transactor> transactors;
};

}  // namespace

struct MemorySystem::Parts {
  Parts(MemorySystem& owner, const MemoryConfig& config, unsigned sms, GlobalMemory& cells,
        const MemorySystemOptions& options)
      : l2_clock("l2_clock", clock_period(config.l2.clock_mhz, "memory.l2.clock_mhz"),
                 always_crowded(options.clocks)),
        dram_clock("dram_clock", clock_period(config.dram.clock_mhz, "memory.dram.clock_mhz"),
                   options.clocks),
        network(l2_clock),
        crossbar("crossbar", network, config, sms,
                 [&owner](auto& payload) { return owner.serve_debug(payload); }),
        walker("page_walker", network, config.tlb, options.page_table),
        bridge("remote_bridge", network, options.page_table),
        l2("l2", l2_clock, "slice", config.l2.slices / config.l2.partitions,
           [&](auto& array, const char* name, ClockGroup& group, unsigned index) {
             if (options.make_l2) {
               array.transactors.emplace_back(name, group, config.l2, index, options.make_l2);
             } else {
               array.parts.emplace_back(name, group, config.l2, index * config.l2.partitions);
             }
           }),
        dram("dram", dram_clock, "channel", options.own_dram ? config.l2.slices : 0,
             [&](auto& array, const char* name, ClockGroup& group, unsigned index) {
               if (options.make_dram) {
                 array.transactors.emplace_back(name, group, config, cells, index, options.make_dram);
               } else {
                 array.parts.emplace_back(name, group, config, cells, index);
               }
             }),
        map(config.l2),
        partitions(config.l2.partitions),
        cells(options.own_dram ? &cells : nullptr) {
    crossbar.walker_socket().bind(walker.socket());
    crossbar.remote_socket().bind(bridge.socket());
    for (unsigned index = 0; index < config.l2.slices; ++index) {
      const unsigned partition = index % partitions;
      tlm::tlm_initiator_socket<>& to_dram = *l2.visit(index / partitions, [&](auto& slice) {
        crossbar.slice_socket(index).bind(slice.socket(partition));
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

  ClockDomain l2_clock, dram_clock;
  ClockGroup network;
  Crossbar crossbar;
  PageWalker walker;
  RemoteBridge bridge;
  BlockArray<L2Slice, L2Transactor> l2;
  BlockArray<DramChannel, DramTransactor> dram;
  AddressMap map;
  unsigned partitions;
  GlobalMemory* cells;  // null if the DRAM is not ours
};

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const MemoryConfig& config, unsigned sms,
                           GlobalMemory& cells, const MemorySystemOptions& options)
    : sc_module(name), parts_(std::make_unique<Parts>(*this, config, sms, cells, options)) {}

MemorySystem::~MemorySystem() = default;

tlm::tlm_target_socket<>& MemorySystem::socket(unsigned sm) { return parts_->crossbar.sm_socket(sm); }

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

void MemorySystem::invalidate_tlb() { parts_->walker.invalidate(); }

void MemorySystem::reset() {
  for (const ClockGroup* group : clock_groups()) {
    group->domain().catch_up();
    for (Block* block : group->blocks()) block->reset();
  }
}

void MemorySystem::report(Counters& counters) const {
  parts_->l2_clock.report(counters);
  parts_->dram_clock.report(counters);
}

void MemorySystem::rethrow_failure() const {
  parts_->l2_clock.rethrow_failure();
  parts_->dram_clock.rethrow_failure();
}

std::vector<ClockGroup*> MemorySystem::clock_groups() const {
  std::vector<ClockGroup*> groups = {&parts_->network};
  for (ClockGroup& group : parts_->l2.groups) groups.push_back(&group);
  for (ClockGroup& group : parts_->dram.groups) groups.push_back(&group);
  return groups;
}

}  // namespace heddle
