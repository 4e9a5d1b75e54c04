#include <deque>
#include <fmt/core.h>
#include <optional>

#include "heddle/dram.h"
#include "heddle/memory_system.h"
#include "isa/support/error.h"
#include "systemc/config/gpu_config.h"
#include "systemc/host/module_waveform.h"
#include "systemc/memory/base_protocol_port.h"
#include "systemc/memory/clock_period.h"
#include "systemc/memory/dram_channel.h"
#include "systemc/memory/memory_system.h"
#include "systemc/memory/tag_array.h"

namespace heddle {

static_assert(MemoryTarget::kAddressEnd == bit(kAddressBits));

struct MemoryTarget::Parts {
  struct LoneChannel {
    LoneChannel(const MemoryConfig& config, GlobalMemory& cells)
        : domain("clock", clock_period(config.dram.clock_mhz, "memory.dram.clock_mhz")),
          channel("channel", group, config, cells) {}

    ClockDomain domain;
    ClockGroup group{domain};
    DramChannel channel;
  };

  void add_port(tlm::tlm_target_socket<>& outer, tlm::tlm_target_socket<>& block,
                BaseProtocolPort::Reordering reordering) {
    ports.emplace_back(("port" + std::to_string(ports.size())).c_str(), outer, block, port_clock(),
                       reordering);
  }
  const ClockDomain& port_clock() const { return groups.front()->domain(); }

  void reset_blocks() {
    if (system) return system->reset();
    dram->domain.catch_up();
    dram->channel.reset();
  }

  MemoryConfig config;
  GlobalMemory cells;
  std::optional<LoneChannel> dram;  // this or the next
  std::optional<MemorySystem> system;
  std::vector<ClockGroup*> groups;  // the first has the block behind the ports
  std::deque<BaseProtocolPort> ports;
  std::optional<ModuleWaveform> waveform;
  bool in_reset = false;
};

MemoryTarget::MemoryTarget(const sc_core::sc_module_name& name)
    : sc_module(name), parts_(std::make_unique<Parts>()) {
  SC_HAS_PROCESS(MemoryTarget);
  SC_METHOD(follow_reset);
  sensitive << rst_ni;
}

MemoryTarget::~MemoryTarget() { MemoryTarget::end_of_simulation(); }

// The blocks are reset at both edges: to drop what they hold, and again so that they count from the release.
void MemoryTarget::follow_reset() {
  const bool in_reset = rst_ni.size() != 0 && !rst_ni->read();
  if (std::exchange(parts_->in_reset, in_reset) == in_reset) return;
  parts_->reset_blocks();
  for (BaseProtocolPort& port : parts_->ports) in_reset ? port.begin_reset() : port.end_reset();
}

std::map<std::string, std::uint64_t> MemoryTarget::counters() const {
  Counters counters;
  parts_->system ? parts_->system->report(counters) : parts_->dram->channel.report(counters);
  return {counters.values().begin(), counters.values().end()};
}

double MemoryTarget::peak_bytes_per_second() const { return parts_->config.dram_bytes_per_second(); }

void MemoryTarget::open_waveform(const std::string& path) {
  close_waveform();
  parts_->waveform.emplace(path, parts_->groups);
}

void MemoryTarget::close_waveform() {
  if (!parts_->waveform) return;
  const std::exception_ptr failure = parts_->waveform->finish();
  parts_->waveform.reset();
  if (failure) std::rethrow_exception(failure);
}

void MemoryTarget::end_of_simulation() {
  try {
    close_waveform();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: warning: the waveform is lost\n{}\n", name(), error.what());
  }
}

void MemoryTarget::rethrow_failure() const {
  for (const ClockGroup* group : parts_->groups) group->domain().rethrow_failure();
}

DramModule::DramModule(const sc_core::sc_module_name& name, const std::string& gpu,
                       const std::vector<std::string>& settings)
    : MemoryTarget(name) {
  Parts& parts = *parts_;
  parts.config = load_gpu(gpu, settings).memory;
  parts.config.l2.slices = parts.config.l2.partitions = 1;  // so every address is this channel's
  parts.groups = {&parts.dram.emplace(parts.config, parts.cells).group};
  parts.add_port(socket, parts.dram->channel.socket(), BaseProtocolPort::Reordering::kWritesPassReads);
}

DramModule::~DramModule() = default;

sc_core::sc_time DramModule::clock_period() const { return parts_->port_clock().period(); }

MemorySystemModule::MemorySystemModule(const sc_core::sc_module_name& name, unsigned ports,
                                       const std::string& gpu, const std::vector<std::string>& settings)
    : MemoryTarget(name) {
  if (ports == 0 || ports > kMaxPorts) {
    throw InputError(
        fmt::format("error: {}: a memory system has 1 to {} ports, not {}", this->name(), kMaxPorts, ports));
  }
  Parts& parts = *parts_;
  parts.config = load_gpu(gpu, settings).memory;
  parts.groups = parts.system.emplace("system", parts.config, ports, parts.cells).clock_groups();
  sockets.init(ports);
  for (unsigned port = 0; port < ports; ++port)
    parts.add_port(sockets[port], parts.system->socket(port), BaseProtocolPort::Reordering::kNone);
}

MemorySystemModule::~MemorySystemModule() = default;

sc_core::sc_time MemorySystemModule::clock_period() const { return parts_->port_clock().period(); }

}  // namespace heddle
