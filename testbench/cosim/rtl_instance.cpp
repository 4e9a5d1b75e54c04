#include "testbench/cosim/rtl_instance.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/kernel/transcript.h"
#include "systemc/trace/driven_signals.h"
#include "systemc/trace/recent_waves.h"
#include "systemc/trace/vcd_mirror.h"
#include "systemc/trace/wave_clock.h"
#include "testbench/cosim/project/verilator.h"

namespace heddle {
namespace {

constexpr const char *kClock = "clk_i", *kReset = "rst_ni";

const char* direction(bool is_output) { return is_output ? "output" : "input"; }

// FNV-1a, which unlike std::hash is the same on every host. Only the seed 0 gives 0.
std::uint32_t mixed(std::uint32_t seed, std::string_view name) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char letter : fmt::format("{} {}", seed, name))
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x01000193;
  return seed == 0 ? 0 : hash | 1;
}

}  // namespace

RtlInstance::RtlInstance(const RtlDesign& design, unsigned seed)
    : design_(design), instance_(design.api->create(seed)) {
  const HeddleRtlWrite print = [](void*, const char* text, std::size_t size) {
    print_in_order({text, size});
  };
  if (design.api->print_to != nullptr) design.api->print_to(instance_, print, nullptr);
  if (find(kClock) != nullptr) clock_ = static_cast<std::uint8_t*>(connect(kClock, 1, false, nullptr));
  if (find(kReset) != nullptr) reset_n_ = static_cast<std::uint8_t*>(connect(kReset, 1, false, nullptr));
}

RtlInstance::RtlInstance(const RtlDesign& design, std::string_view name)
    : RtlInstance(design, mixed(design.seed, name)) {}

RtlInstance::~RtlInstance() { design_.api->destroy(instance_); }

const HeddleRtlPort* RtlInstance::find(const std::string& name) const {
  for (const HeddleRtlPort* port = design_.api->ports; port->name != nullptr; ++port) {
    if (name == port->name) return port;
  }
  return nullptr;
}

void* RtlInstance::connect(const std::string& name, unsigned width, bool is_output,
                           const std::uint8_t* valid) {
  const HeddleRtlPort* port = find(name);
  const unsigned bytes = bytes_of(width);
  void* value = nullptr;
  if (port == nullptr) {
    problems_ += fmt::format("\n  the {}-bit {} {} is missing", width, direction(is_output), name);
  } else if (port->is_output != is_output) {
    problems_ +=
        fmt::format("\n  {} is an {}, and must be an {}", name, direction(!is_output), direction(is_output));
  } else if (port->width != width) {
    problems_ += fmt::format("\n  {} has {} bits, and must have {}", name, port->width, width);
  } else {
    value = port->value(instance_, port);
  }
  if (value == nullptr) value = stand_ins_.emplace_back(divide_up(bytes, 8)).data();
  if (!is_output) std::memset(value, 0, bytes);
  connections_.push_back({name, width, bytes, frame_bytes_ + 1, value, valid});
  frame_bytes_ += 1 + bytes;  // a frame has a flag before each value, which says whether it was copied
  return value;
}

void RtlInstance::check_ports() const {
  std::string problems = problems_;
  for (const HeddleRtlPort* port = design_.api->ports; port->name != nullptr; ++port) {
    const auto is_it = [&](const Connection& connection) { return connection.name == port->name; };
    if (!port->is_output && std::ranges::none_of(connections_, is_it)) {
      problems += fmt::format("\n  the input {} is not one that Heddle drives", port->name);
    }
  }
  if (!problems.empty())
    throw InputError(design_.source + ": error: the ports do not match Heddle's" + problems);
}

void RtlInstance::reset() {
  if (clock_ == &absent_) problems_ += fmt::format("\n  the 1-bit input {} is missing", kClock);
  check_ports();
  *reset_n_ = 0;
  for (unsigned edge = 0; edge < WaveClock::kResetEdges; ++edge) {
    settle();
    clock();
  }
  *reset_n_ = 1;
}

void RtlInstance::stopped(const char* message) { throw RtlStopped(verilator_messages(message)); }

void RtlInstance::remember(std::uint64_t cycle) {
  if (cycles_.empty()) {
    cycles_.resize(kHistory);
    history_.resize(std::size_t{kHistory} * frame_bytes_);
  }
  const std::size_t slot = frames_++ % kHistory;
  cycles_[slot] = cycle;
  clocked_frames_ &= ~bit(slot);
  std::byte* frame = &history_[slot * frame_bytes_];
  for (const Connection& port : connections_) {
    const bool counts = port.valid == nullptr || *port.valid != 0;
    frame[port.offset - 1] = std::byte{counts};
    if (port.bytes == 1) {
      frame[port.offset] = *static_cast<const std::byte*>(port.value);
    } else if (counts) {
      std::memcpy(frame + port.offset, port.value, port.bytes);
    }
  }
}

void RtlInstance::write_history(const std::string& path, const std::string& scope,
                                std::uint64_t period_ps) const {
  std::vector<std::byte> values(frame_bytes_);
  bool clock_rose = false;
  const auto show_ports = [&](SignalSink& sink) {
    for (const Connection& port : connections_) {
      if (port.value == clock_) {
        show_gated_clock(sink, port.name, clock_rose);
      } else if (port.width > 64) {
        sink.wide(port.name, {&values[port.offset], port.bytes});
      } else {
        std::uint64_t value = 0;
        std::memcpy(&value, &values[port.offset], port.bytes);
        sink.bits(port.name, port.width, value);
      }
    }
  };
  std::uint64_t first = frames_ - std::min<std::uint64_t>(frames_, kHistory);
  while (first < frames_ &&
         cycles_[first % kHistory] + RecentWaves::kLongestGlance < cycles_[(frames_ - 1) % kHistory])
    ++first;
  const std::uint64_t span =
      frames_ == 0 ? 1 : cycles_[(frames_ - 1) % kHistory] - cycles_[first % kHistory] + 1;
  RecentWaves waves(scope, show_ports, span, period_ps);
  for (std::uint64_t index = first; index < frames_; ++index) {
    const std::uint64_t cycle = cycles_[index % kHistory];
    clock_rose = index != first && (clocked_frames_ & bit((index - 1) % kHistory)) != 0;
    if (clock_rose) {
      const std::uint64_t edge = cycles_[(index - 1) % kHistory] + 1;
      if (edge < cycle) waves.sample(edge);
      clock_rose = edge == cycle;
    }
    const std::byte* frame = &history_[index % kHistory * frame_bytes_];
    for (const Connection& port : connections_) {
      if (frame[port.offset - 1] != std::byte{0})
        std::memcpy(&values[port.offset], frame + port.offset, port.bytes);
    }
    waves.sample(cycle);
  }
  waves.write_vcd(path);
}

void RtlInstance::capture() const {
  constexpr unsigned kOuterScopes = 2;  // Verilator's TOP, and the module
  if (!mirror_) mirror_ = std::make_unique<VcdMirror>(kOuterScopes);
  const HeddleRtlWrite feed = [](void* mirror, const char* text, std::size_t size) {
    static_cast<VcdMirror*>(mirror)->feed({text, size});
  };
  design_.api->dump(instance_, feed, mirror_.get());
}

void RtlInstance::show(SignalSink& sink, bool clocked_before, bool clocked_now) const {
  if (!clocked_now || !captured_at_edge_) capture();
  mirror_->show(sink, clocked_before);
  shown_ = true;
}

}  // namespace heddle
