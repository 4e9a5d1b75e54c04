#pragma once

#include "isa/machine/address_range.h"
#include "isa/reference/draft.h"
#include "isa/reference/monitor.h"

namespace heddle::reference {

// Carries out memory instructions, at once and in the order of the lanes.
class MemoryPort {
 public:
  MemoryPort(const Launch& launch, GlobalMemory& memory, Monitors monitors, ReferenceCounts& counts)
      : launch_(launch), memory_(memory), monitors_(monitors), counts_(counts) {}

  // Throws KernelError.
  void access(ThreadBlock& block, WarpState& warp, LaneMask lanes, const Row* sources, Row* results);

  // These check nothing, and tell no monitor.
  void read_for_copy(std::uint64_t address, std::span<std::byte> bytes) const;
  void write_for_copy(std::uint64_t address, std::span<const std::byte> bytes);
  void put(std::byte* to, const void* from, unsigned bytes);

  // From now on, global memory changes only in `draft`. There are no monitors.
  void use(Draft& draft) { draft_ = &draft; }

  // Tells whether any write from now on changes a byte. It slows stores down until one does.
  void watch_for_change() { unchanged_ = true; }
  bool unchanged() const { return unchanged_; }

 private:
  // The instruction at hand.
  struct Request {
    ThreadBlock& block;
    WarpState& warp;
    const Instruction& instruction;
    const Row* sources;
    Row* results;
  };
  // Some of its lanes, all in one range.
  struct Part {
    Space space = Space::kGlobal;
    LaneMask lanes = 0;
    std::uint64_t base = 0;
    std::byte* data = nullptr;
    std::size_t lane_stride = 0;  // of local memory
    bool hosts_too = false;       // the host's threads use the same bytes
    ThreadBlock* peer = nullptr;  // whose shared memory a generic address names
  };

  std::byte* bytes_of(const Part& part, unsigned lane) const {
    return part.data + (addresses_[lane] - part.base) + lane * part.lane_stride;
  }
  void check(const Request& request, LaneMask lanes) const;
  void announce(const Request& request, Touch::Kind kind, const Part& part, unsigned bytes,
                const Row* data = nullptr) const;
  void serve(const Request& request, const Part& part);
  void serve_in_draft(const Request& request, const Part& part);
  void each_stretch(const Part& part, unsigned bytes, std::byte* packed, auto visit) const;
  void load(const Access& access, const Part& part, Row* results) const;
  void load_stray(const Access& access, unsigned lane, Row* results) const;
  void store(const Access& access, const Part& part, const Row* data);
  void update(const Access& access, const Part& part, const Row* operands, Row* results);
  void load_matrices(const Access& access, const Part& part, Row* results) const;
  void store_matrices(const Access& access, const Part& part, const Row* data);
  void copy(const Request& request, LaneMask lanes);
  unsigned count_sectors(LaneMask lanes) const;

  const Launch& launch_;
  GlobalMemory& memory_;
  Monitors monitors_;
  ReferenceCounts& counts_;
  Draft* draft_ = nullptr;
  alignas(32) LaneAddresses addresses_{};
  bool unchanged_ = false;
};

}  // namespace heddle::reference
