#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/machine/global_memory.h"
#include "isa/reference/lane_words.h"

namespace heddle::reference {

// What some blocks read from global memory and would write to it, kept aside until it is their turn.
//
// A draft follows only the allocations that the launch is known to write. The others cannot change, so blocks
// read them directly. Many drafts may be filled while one other is checked and committed.
class Draft {
 public:
  using Allocations = std::vector<const GlobalMemory::Allocation*>;
  enum class Use : std::uint8_t { kRead, kWrite, kReduce };

  // `followed` stays as it is while the draft is in use.
  void start(const Allocations& followed);

  // Comes before each access, and tells whether it goes through the draft. If not, a read goes to memory, and
  // any other access has spoilt the draft.
  bool takes(const GlobalMemory::Allocation& allocation, Use use);
  // `home` is the bytes' place in an allocation's storage.
  void read(std::byte* home, std::span<std::byte> bytes);
  void write(std::byte* home, std::span<const std::byte> bytes);
  // An atomic that returns nothing is carried out only at the commit, so blocks that add to one sum agree.
  void reduce(std::byte* home, const Access& access, const Words& operand);

  // The blocks did what cannot be kept aside, and their values mean nothing from here on.
  void spoil() { spoilt_ = true; }
  bool spoilt() const { return spoilt_; }
  // Those that the blocks tried to write, and that were not followed.
  const Allocations& discovered() const { return discovered_; }

  // Whether memory still holds all that was read from it. The blocks would then do the same again.
  bool holds() const;
  void commit() const;

 private:
  static constexpr unsigned kLineBytes = 64;
  using ByteMask = std::uint64_t;

  struct Line {
    explicit Line(std::uintptr_t number) : number(number) {}
    std::byte* home() const;

    std::uintptr_t number;
    ByteMask read = 0, written = 0;  // `read` leaves out bytes that were written first
    std::array<std::byte, kLineBytes> seen, value;
  };
  struct Reduction {
    std::byte* home;
    const Access* access;
    Words operand;
  };

  Line& line(std::uintptr_t number);
  std::uint32_t& slot(std::uintptr_t number);
  void grow();
  void each_line(const std::byte* home, std::size_t bytes, auto visit);

  const Allocations* followed_ = nullptr;
  std::vector<std::uint8_t> uses_;  // for each of those, a bit for each Use
  Allocations discovered_;
  std::vector<Line> lines_;
  std::vector<std::uint32_t> slots_;  // a hash table of places in `lines_`, counted from 1
  Line* latest_ = nullptr;
  std::vector<Reduction> reductions_;
  bool spoilt_ = false;
};

}  // namespace heddle::reference
