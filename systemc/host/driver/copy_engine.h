#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "systemc/host/driver/pager.h"
#include "systemc/host/driver/streams.h"

namespace heddle {

// The bytes of a copy or a fill: `depth` slices of `height` rows of `width` bytes.
struct Box {
  std::uint64_t width = 0, height = 1, depth = 1;

  std::uint64_t bytes() const { return width * height * depth; }
};

// Where they lie. An address outside every buffer is a pointer into the host's memory.
struct Strided {
  std::uint64_t address = 0;
  std::uint64_t row_pitch = 0, slice_pitch = 0;

  // From the first byte of a box that is not empty to its last.
  std::uint64_t extent(const Box& box) const {
    return (box.depth - 1) * slice_pitch + (box.height - 1) * row_pitch + box.width;
  }
};

// Copies and fills memory in simulated time. The bytes change when the transfer ends.
class CopyEngine {
 public:
  CopyEngine(const ChipConfig& config, Agenda& agenda, AddressSpace& memory, Pager& pager, Links& links,
             std::function<void(const Transfer&)> transferred);

  // `stream` is for the observers.
  void copy(const Strided& to, const Strided& from, const Box& box, StreamId stream,
            const Streams::Done& done);
  // Repeats `pattern`, of 1, 2 or 4 bytes, along each row.
  void fill(const Strided& to, const std::string& pattern, const Box& box, StreamId stream,
            const Streams::Done& done);
  // In no time.
  void copy_now(const Strided& to, const Strided& from, const Box& box);

  void report(Counters& counters) const {
    for (const auto& [name, count] : totals_.values()) counters.add(name, count);
  }

 private:
  void finish_at(const Transfer& transfer, std::function<void()> change, const Streams::Done& done);
  bool is_ours(std::uint64_t address) const;
  void store(std::uint64_t address, std::span<const std::byte> bytes);

  const ChipConfig& config_;
  Agenda& agenda_;
  AddressSpace& memory_;
  Pager& pager_;
  Links& links_;
  std::function<void(const Transfer&)> transferred_;
  Counters totals_;
};

}  // namespace heddle
