#include "heddle/sm_module.h"

#include <cstdio>
#include <deque>
#include <fmt/core.h>
#include <optional>

#include "isa/compiler/module.h"
#include "isa/machine/device_services.h"
#include "isa/ptx/parser.h"
#include "systemc/chip/command_processor.h"
#include "systemc/chip/dispatcher.h"
#include "systemc/chip/occupancy.h"
#include "systemc/config/compile_options.h"
#include "systemc/host/constant_bank.h"
#include "systemc/host/driver/launch_checks.h"
#include "systemc/host/driver/programs.h"
#include "systemc/host/io/input_file.h"
#include "systemc/memory/sm_memory.h"
#include "systemc/sm/sm.h"

namespace heddle {
namespace {

GpuConfig with_one_sm(GpuConfig config) {
  config.chip.sms = 1;
  return config;
}

template <class Handle>
auto& element(auto& list, Handle handle) {
  if (static_cast<std::size_t>(handle) >= list.size()) throw InputError("error: this SM has no such handle");
  return list[static_cast<std::size_t>(handle)];
}

}  // namespace

// The hardware, and the small driver that takes the place of Device's.
struct SmModule::Parts : sc_core::sc_module {
  struct Function {
    std::shared_ptr<const Kernel> kernel;
    std::uint64_t code_address;
  };
  struct Job {
    Launch launch;
    LaunchStats stats;
    std::optional<Counters> totals_before;  // once it has started
  };

  Parts(const sc_core::sc_module_name& name, GpuConfig description, tlm::tlm_initiator_socket<>& outer)
      : sc_module(name), config(with_one_sm(std::move(description))), socket(outer) {
    connect(commands, command_processor.command_o, dispatcher.command_i);
    connect(grid_ends, dispatcher.end_o, command_processor.end_i);
    Dispatcher::SmPorts& ports = dispatcher.sm(0);
    wires.join(ports, sm.start_i(), sm.end_o());
    sm.memory().connect_fences(ports.fence_o, ports.fenced_i);
    sm.memory().socket.bind(socket);

    addresses.watch_writes(
        [this](std::uint64_t address, std::uint64_t bytes) { unsent.emplace_back(address, bytes); });
    services.emplace(addresses, DeviceServices::kDefaultHeapBytes, config.sm.narrow_addresses);
    SC_HAS_PROCESS(Parts);
    SC_METHOD(serve);
    sensitive << interrupt;
  }

  std::uint64_t reserve(const std::string& name, std::uint64_t bytes, bool internal,
                        std::uint64_t alignment = GlobalMemory::kAlignment) {
    return addresses
        .allocate(
            {.name = name, .bytes = bytes, .internal = internal, .region = GlobalMemory::Region::kModule},
            alignment)
        .address;
  }

  void debug(tlm::tlm_command command, std::uint64_t address, std::span<const std::byte> bytes) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data())));
    payload.set_data_length(bytes.size());
    if (bytes.empty() || socket->transport_dbg(payload) == bytes.size()) return;
    throw InputError(fmt::format("error: {}: debug transport of {} bytes at {:#x} was refused", socket.name(),
                                 bytes.size(), address));
  }

  void serve() {
    try {
      clock.catch_up();
      for (const GridEnd& end : command_processor.take_ended()) finish(jobs.front(), end.status);
      if (!jobs.empty() && !jobs.front().totals_before) start(jobs.front());
    } catch (...) {
      failure = std::current_exception();
      sc_core::sc_pause();
    }
  }

  void start(Job& job) {
    for (const auto& [address, count] : std::exchange(unsent, {})) {
      std::vector<std::byte> bytes(count);
      addresses.read(address, bytes);
      debug(tlm::TLM_WRITE_COMMAND, address, bytes);
    }
    sm.empty_caches();
    sm.memory().set_shared_bytes(job.stats.occupancy.blocks_per_sm *
                                 footprint_of(config, {.shared_bytes = job.stats.shared_bytes}).shared_bytes);
    sm.memory().invalidate_data();
    sm.memory().invalidate_constants();
    clock.report(job.totals_before.emplace());
    job.stats.start_cycle = clock.now();
    command_processor.submit({.launch = &job.launch});
  }

  void finish(Job& job, const GridStatus& status) {
    const DeviceServices::Output output =
        services->drain([this](std::uint64_t address,
                               std::span<std::byte> bytes) { debug(tlm::TLM_READ_COMMAND, address, bytes); },
                        [this](std::uint64_t address, std::span<const std::byte> bytes) {
                          debug(tlm::TLM_WRITE_COMMAND, address, bytes);
                        });
    std::fwrite(output.text.data(), 1, output.text.size(), stdout);
    addresses.free(job.launch.bank_address);
    addresses.free(job.launch.local_address);

    LaunchStats& stats = finished.emplace_back(std::move(job.stats));
    stats.finished = true;
    stats.cycles = stats.sm_active_cycles = status.busiest_cycles;
    stats.sms_used = 1;
    stats.end_cycle = clock.now();
    Counters totals;
    clock.report(totals);
    const Counters counted = totals.since(*job.totals_before);
    stats.counters.insert(counted.values().begin(), counted.values().end());
    jobs.pop_front();
    finished_event.notify(sc_core::SC_ZERO_TIME);
  }

  GpuConfig config;
  tlm::tlm_initiator_socket<>& socket;
  GlobalMemory addresses;  // the map for bounds checks, and what the driver writes until it is sent
  std::vector<std::pair<std::uint64_t, std::uint64_t>> unsent;
  std::optional<DeviceServices> services;
  std::deque<Module> modules;
  std::vector<Function> functions;
  std::deque<Job> jobs;
  std::vector<LaunchStats> finished;
  std::exception_ptr failure;
  sc_core::sc_event interrupt, finished_event;

  ClockDomain clock{"clock", sc_core::sc_time(config.chip.picoseconds_per_cycle(), sc_core::SC_PS)};
  ClockGroup front_clock{clock};
  SmEnvironment environment{config, clock, addresses};
  CommandProcessor command_processor{"command_processor", front_clock, &interrupt};
  Dispatcher dispatcher{"dispatcher", front_clock, config};
  Fifo<GridCommand> commands;
  Fifo<GridEnd> grid_ends;
  Dispatcher::SmWires wires{config};
  Sm sm{"sm", environment, 0};
};

SmModule::SmModule(const sc_core::sc_module_name& name, const std::string& gpu,
                   const std::vector<std::string>& settings)
    : sc_module(name), parts_(std::make_unique<Parts>("core", load_gpu(gpu, settings), socket)) {}

SmModule::~SmModule() = default;

ModuleId SmModule::load(std::string_view ptx, const std::string& name) {
  Module& module = parts_->modules.emplace_back(ptx, name);
  std::uint64_t data = 0;
  if (module.data_bytes() != 0) {
    data = parts_->reserve("the variables of " + name, module.data_bytes(), false, module.data_alignment());
    module.place_data(data);
  }
  for (const Symbol& symbol : module.symbols()) {
    std::vector<std::byte> bytes = symbol.initial;
    bytes.resize(symbol.bytes);
    parts_->addresses.write(symbol.address, bytes);
    parts_->addresses.add_variable(data, bounds_of(symbol));
  }
  return static_cast<ModuleId>(parts_->modules.size() - 1);
}

ModuleId SmModule::load_file(const std::string& path) {
  return load(read_input(path, ptx::kMaxModuleBytes), path);
}

FunctionId SmModule::function(ModuleId module, const std::string& kernel) {
  const auto code = element(parts_->modules, module).compile(kernel, compile_options(parts_->config.sm));
  parts_->functions.push_back(
      {code, parts_->reserve("the code of " + code->name, code->code.size() * kInstructionBytes, true)});
  return static_cast<FunctionId>(parts_->functions.size() - 1);
}

Address SmModule::allocate(std::uint64_t bytes, const std::string& name, std::uint32_t element_bytes) {
  const auto region =
      parts_->config.sm.narrow_addresses ? GlobalMemory::Region::kModule : GlobalMemory::Region::kDevice;
  return parts_->addresses
      .allocate({.name = name, .bytes = bytes, .element_bytes = element_bytes, .region = region})
      .address;
}

void SmModule::launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments) {
  const auto& [kernel, code_address] = element(parts_->functions, function);
  if (shape.cooperative || shape.stream != kDefaultStream) {
    throw InputError("error: an SmModule has no streams and no cooperative launches; a Device has both");
  }
  const Occupancy occupancy = check_launch(parts_->config, *kernel, shape);
  const std::vector<std::byte> parameters = pack_arguments(*kernel, arguments);
  const std::uint32_t warp_slots = parts_->config.sm.max_warps;

  Launch launch{.id = parts_->finished.size() + parts_->jobs.size(),
                .kernel = kernel,
                .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                .block = {shape.block.x, shape.block.y, shape.block.z},
                .dynamic_shared_bytes = shape.shared_bytes,
                .bank_address =
                    parts_->reserve("the parameters of " + kernel->name, constant_bank_bytes(*kernel), false),
                .code_address = code_address};
  if (kernel->local_bytes != 0)
    launch.local_address = parts_->reserve("local memory", launch.local_bytes_per_warp() * warp_slots, true);
  fill_constant_bank(
      launch, {.sm_count = 1, .warp_slots = warp_slots, .services_address = parts_->services->address()},
      parameters);
  parts_->addresses.write(launch.bank_address, std::as_bytes(std::span(launch.constant_bank)));

  const LaunchStats stats{.launch = launch.id,
                          .kernel = kernel->name,
                          .grid = shape.grid,
                          .block = shape.block,
                          .registers_per_thread = kernel->registers,
                          .shared_bytes = launch.shared_bytes(),
                          .local_bytes = kernel->local_bytes,
                          .occupancy = occupancy,
                          .timed = true};
  parts_->jobs.push_back({std::move(launch), stats});
  parts_->interrupt.notify(sc_core::SC_ZERO_TIME);
}

const sc_core::sc_event& SmModule::finished_event() const { return parts_->finished_event; }
const std::vector<LaunchStats>& SmModule::launches() const { return parts_->finished; }

void SmModule::rethrow_failure() const {
  if (parts_->failure) std::rethrow_exception(parts_->failure);
  parts_->clock.rethrow_failure();
}

}  // namespace heddle
