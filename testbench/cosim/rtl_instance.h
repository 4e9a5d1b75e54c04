#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "isa/support/bits.h"
#include "systemc/kernel/signals.h"
#include "testbench/cosim/rtl_design.h"

namespace heddle {

class VcdMirror;

// The Verilog stopped itself, as a failed assertion does. what() is its own message.
class RtlStopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One instance of a Verilated module. A cycle is: set the inputs, settle(), read the outputs, clock().
// The instance drives `clk_i` and `rst_ni`, if the module has them; BundleIn and BundleOut connect the ports
// that carry bundles, and RtlIn and RtlOut any others.
class RtlInstance {
 public:
  // With a `seed` other than 0, registers start from random values.
  explicit RtlInstance(const RtlDesign& design, unsigned seed = 0);
  // Starts from the design's seed, mixed with the instance's name so that no two instances start alike.
  RtlInstance(const RtlDesign& design, std::string_view name);
  ~RtlInstance();
  RtlInstance(const RtlInstance&) = delete;
  RtlInstance& operator=(const RtlInstance&) = delete;

  const RtlDesign& design() const { return design_; }
  bool has_port(const std::string& name) const { return find(name) != nullptr; }

  // Once all ports are connected. Throws InputError with each that is missing, of the wrong size or undriven.
  void check_ports() const;
  // Checks the ports, and gives two clock edges with reset held.
  void reset();
  // These throw RtlStopped.
  void settle() {
    *clock_ = 0;
    eval();
  }
  void clock() {
    captured_at_edge_ = std::exchange(shown_, false);
    if (captured_at_edge_) capture();
    clocked_frames_ |= bit((frames_ - 1) % kHistory);
    *clock_ = 1;
    eval();
  }

  // Notes the ports' values for write_history, which keeps the last kHistory cycles that were noted.
  static constexpr unsigned kHistory = 32;
  void remember(std::uint64_t cycle);
  void write_history(const std::string& path, const std::string& scope, std::uint64_t period_ps) const;

  // Shows every signal inside the module in this cycle. The edge that clock() gives ends a cycle. So after
  // `clocked_now`, the values are those that the edge found. `clocked_before` is about the cycle before.
  void show(SignalSink& sink, bool clocked_before, bool clocked_now) const;

  // For the classes of pins. The history copies the port only in cycles in which `valid` is high.
  void* connect(const std::string& name, unsigned width, bool is_output, const std::uint8_t* valid);
  // The size of what connect() returns.
  static unsigned bytes_of(unsigned width) {
    return width <= 64 ? std::bit_ceil(divide_up(width, 8)) : round_up(width, 32) / 8;
  }

 private:
  struct Connection {
    std::string name;
    unsigned width, bytes, offset;
    const void* value;
    const std::uint8_t* valid;
  };

  void capture() const;
  void eval() {
    if (const char* message = design_.api->eval(instance_)) stopped(message);
  }
  [[noreturn]] static void stopped(const char* message);
  const HeddleRtlPort* find(const std::string& name) const;

  RtlDesign design_;
  void* instance_;
  std::uint8_t absent_ = 0;
  std::uint8_t *clock_ = &absent_, *reset_n_ = &absent_;
  std::vector<Connection> connections_;
  std::vector<std::vector<std::uint64_t>> stand_ins_;  // for ports that could not be connected
  std::string problems_;
  unsigned frame_bytes_ = 0;
  std::uint64_t frames_ = 0, clocked_frames_ = 0;  // the latter has a bit for each frame of the history
  std::vector<std::uint64_t> cycles_;
  std::vector<std::byte> history_;
  mutable std::unique_ptr<VcdMirror> mirror_;
  // A capture costs more than a cycle, so an edge takes one only if the module was shown since the last.
  mutable bool shown_ = false;
  bool captured_at_edge_ = false;
};

template <unsigned Width, bool IsOutput>
class RtlPin {
 public:
  using Value =
      std::conditional_t<(Width <= 8), std::uint8_t,
                         std::conditional_t<(Width <= 16), std::uint16_t,
                                            std::conditional_t<(Width <= 32), std::uint32_t, std::uint64_t>>>;

  RtlPin(RtlInstance& rtl, const char* name)
      : name_(name), data_(rtl.connect(name, Width, IsOutput, nullptr)) {}

  const char* name() const { return name_; }

  const Value& value() const
    requires(Width <= 64)
  {
    return *static_cast<const Value*>(data_);
  }
  Value operator*() const { return value(); }
  void set(auto value)
    requires(!IsOutput && Width <= 64)
  {
    *static_cast<Value*>(data_) = static_cast<Value>(static_cast<std::uint64_t>(value) & low_bits(Width));
  }

  // Copy plain data, such as an array with an element for each lane, from or to the bytes at `offset`.
  template <class T>
  void write(const T& data, unsigned offset = 0)
    requires(!IsOutput && sizeof(T) <= Width / 8)
  {
    std::memcpy(static_cast<std::byte*>(data_) + offset, &data, sizeof data);
  }
  template <class T>
  void read(T& data, unsigned offset = 0) const
    requires(sizeof(T) <= (Width + 31) / 32 * 4)
  {
    std::memcpy(static_cast<void*>(&data), static_cast<const std::byte*>(data_) + offset, sizeof data);
  }

 private:
  const char* name_;
  void* data_;
};

template <unsigned Width = 1>
using RtlIn = RtlPin<Width, false>;
template <unsigned Width = 1>
using RtlOut = RtlPin<Width, true>;

}  // namespace heddle
