#include <deque>
#include <fmt/core.h>
#include <optional>

#include "heddle/dram.h"
#include "heddle/memory_system.h"
#include "isa/support/error.h"
#include "systemc/config/gpu_config.h"
#include "systemc/host/module_waveform.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/base_protocol_port.h"
#include "systemc/memory/clock_period.h"
#include "systemc/memory/dram_channel.h"
#include "systemc/memory/memory_system.h"
#include "systemc/memory/tag_array.h"
#include "systemc/tlm/l2_memory_port.h"

namespace heddle {
namespace {

void check_ports(const MemoryTarget& module, unsigned ports) {
  if (ports != 0 && ports <= MemorySystemModule::kMaxPorts) return;
  throw InputError(fmt::format("error: {}: a memory system has 1 to {} ports, not {}", module.name(),
                               MemorySystemModule::kMaxPorts, ports));
}

}  // namespace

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

  void add_system(sc_core::sc_vector<tlm::tlm_target_socket<>>& sockets, unsigned count,
                  const MemorySystemOptions& options = {}) {
    groups = system.emplace("system", config, count, cells, options).clock_groups();
    sockets.init(count);
    for (unsigned port = 0; port < count; ++port)
      add_port(sockets[port], system->socket(port), BaseProtocolPort::Reordering::kNone);
  }

  void reset_blocks() {
    for (L2MemoryPort& port : memory_ports) port.reset();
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
  std::deque<L2MemoryPort> memory_ports;  // in place of the DRAM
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

double MemoryTarget::peak_bytes_per_second() const {
  return parts_->memory_ports.empty() ? parts_->config.dram_bytes_per_second() : 0;
}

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
  check_ports(*this, ports);
  parts_->config = load_gpu(gpu, settings).memory;
  parts_->add_system(sockets, ports);
}

MemorySystemModule::~MemorySystemModule() = default;

sc_core::sc_time MemorySystemModule::clock_period() const { return parts_->port_clock().period(); }

L2Module::L2Module(const sc_core::sc_module_name& name, unsigned ports, unsigned memory_ports,
                   const std::string& gpu, const std::vector<std::string>& settings)
    : MemoryTarget(name) {
  check_ports(*this, ports);
  Parts& parts = *parts_;
  parts.config = load_gpu(gpu, settings).memory;
  if (memory_ports == 0 || memory_ports > parts.config.l2.slices) {
    throw InputError(fmt::format("error: {0}: an L2 of {1} slices has 1 to {1} memory ports, not {2}",
                                 this->name(), parts.config.l2.slices, memory_ports));
  }
  parts.config.dram.clock_mhz =
      parts.config.l2.clock_mhz;  // so that a clock without blocks needs no resolution
  memory_sockets.init(memory_ports);
  for (unsigned port = 0; port < memory_ports; ++port)
    parts.memory_ports.emplace_back(("memory_port" + std::to_string(port)).c_str(), memory_sockets[port]);
  const auto bind_memory = [&](unsigned index, tlm::tlm_initiator_socket<>& slice, auto* /*channel*/) {
    parts.memory_ports[index % memory_ports].add_slice(slice);
  };
  parts.add_system(sockets, ports, {.bind_dram = bind_memory, .own_dram = false});
}

L2Module::~L2Module() = default;

sc_core::sc_time L2Module::clock_period() const { return parts_->port_clock().period(); }

unsigned L2Module::memory_socket_of(Address address) const {
  return AddressMap(parts_->config.l2)(address).slice % memory_sockets.size();
}

void L2Module::write_back() { parts_->system->write_back(); }

}  // namespace heddle
