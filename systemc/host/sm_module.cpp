#include "heddle/sm_module.h"

#include <deque>
#include <fmt/core.h>
#include <optional>

#include "isa/ptx/parser.h"
#include "systemc/chip/front_end.h"
#include "systemc/host/driver/checked_options.h"
#include "systemc/host/driver/launch_checks.h"
#include "systemc/host/driver/launch_memory.h"
#include "systemc/host/driver/sm_preparation.h"
#include "systemc/host/io/input_file.h"

namespace heddle {
namespace {

constexpr unsigned kOnlyDevice = 0;
constexpr ContextId kOnlyContext{};

GpuConfig with_one_sm(GpuConfig config) {
  config.chip.sms = 1;
  return config;
}

}  // namespace

// The hardware, and those parts of Device's driver that load modules and prepare launches.
struct SmModule::Parts : sc_core::sc_module {
  struct Job {
    LaunchPlan plan;
    Launch launch;
    std::optional<Counters> totals_before;  // once it has started
  };

  Parts(const sc_core::sc_module_name& name, GpuConfig description, tlm::tlm_initiator_socket<>& outer)
      : sc_module(name), config(with_one_sm(std::move(description))), socket(outer) {
    front_end.attach(sm);
    sm.memory().socket.bind(socket);

    memory.cells().watch_writes(
        [this](std::uint64_t address, std::uint64_t bytes) { unsent.emplace_back(address, bytes); });
    launch_memory.services_address(kOnlyContext, kOnlyDevice);  // so that no launch moves later buffers
    SC_HAS_PROCESS(Parts);
    SC_METHOD(serve);
    sensitive << interrupt;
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

  void report(Counters& counters) const {
    front_end.dispatcher().report(counters);
    sm.report(counters);
  }

  void serve() {
    try {
      clock.catch_up();
      for (const GridEnd& end : front_end.take_ended()) finish(jobs.front(), end.status);
      if (!jobs.empty() && !jobs.front().totals_before) start(jobs.front());
    } catch (...) {
      failure = std::current_exception();
      sc_core::sc_pause();
    }
  }

  void start(Job& job) {
    for (const auto& [address, count] : std::exchange(unsent, {})) {
      std::vector<std::byte> bytes(count);
      memory.read(address, bytes);
      debug(tlm::TLM_WRITE_COMMAND, address, bytes);
    }
    prepare_sm(sm, shared_bytes_per_sm(config, job.plan), false);
    report(job.totals_before.emplace());
    job.plan.stats.start_cycle = clock.now();
    front_end.submit({.launch = &job.launch});
  }

  void finish(Job& job, const GridStatus& status) {
    launch_memory.release(kOnlyDevice, job.launch);
    launch_memory.drain_output(
        kOnlyContext,
        [this](std::uint64_t address, std::span<std::byte> bytes) {
          debug(tlm::TLM_READ_COMMAND, address, bytes);
        },
        [this](std::uint64_t address, std::span<const std::byte> bytes) {
          debug(tlm::TLM_WRITE_COMMAND, address, bytes);
        });

    LaunchStats& stats = finished.emplace_back(std::move(job.plan.stats));
    stats.finished = true;
    stats.cycles = stats.sm_active_cycles = status.busiest_cycles;
    stats.sms_used = 1;
    stats.end_cycle = clock.now();
    Counters totals;
    report(totals);
    const Counters counted = totals.since(*job.totals_before);
    stats.counters.insert(counted.values().begin(), counted.values().end());
    jobs.pop_front();
    finished_event.notify(sc_core::SC_ZERO_TIME);
  }

  GpuConfig config;
  tlm::tlm_initiator_socket<>& socket;
  DeviceOptions options = checked({});
  // The map for bounds checks, and what the driver writes until it is sent.
  AddressSpace memory{config, 1, nullptr};
  std::vector<std::pair<std::uint64_t, std::uint64_t>> unsent;
  Programs programs{config, std::nullopt, memory, nullptr};
  LaunchMemory launch_memory{config, options, memory};
  std::deque<Job> jobs;
  std::vector<LaunchStats> finished;
  std::exception_ptr failure;
  sc_core::sc_event interrupt, finished_event;

  ClockDomain clock{"clock", sc_core::sc_time(config.chip.picoseconds_per_cycle(), sc_core::SC_PS)};
  SmEnvironment environment{config, clock, memory.cells()};
  FrontEnd front_end{environment, &interrupt};
  Sm sm{"sm", environment, 0};
};

SmModule::SmModule(const sc_core::sc_module_name& name, const std::string& gpu,
                   const std::vector<std::string>& settings)
    : sc_module(name), parts_(std::make_unique<Parts>("core", load_gpu(gpu, settings), socket)) {}

SmModule::~SmModule() = default;

ModuleId SmModule::load(std::string_view ptx, const std::string& name) {
  const ModuleId module = parts_->programs.load(kOnlyDevice, ptx, name);
  // The user's memory may not start as zeros, so a variable is sent whole, whatever its initializer covers.
  for (const Symbol& symbol : parts_->programs.module(module).symbols())
    parts_->unsent.emplace_back(symbol.address, symbol.bytes);
  return module;
}

ModuleId SmModule::load_file(const std::string& path) {
  return load(read_input(path, ptx::kMaxModuleBytes), path);
}

FunctionId SmModule::function(ModuleId module, const std::string& kernel) {
  return parts_->programs.compile(module, kernel);
}

Address SmModule::allocate(std::uint64_t bytes, const std::string& name, std::uint32_t element_bytes) {
  return parts_->memory.allocate_buffer(kOnlyDevice, bytes, name, element_bytes);
}

void SmModule::launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments) {
  const Programs::Function& code = parts_->programs.function(function);
  if (shape.cooperative || shape.stream != kDefaultStream) {
    throw InputError("error: an SmModule has no streams and no cooperative launches; a Device has both");
  }
  LaunchPlan plan = plan_launch(parts_->config, code, shape, pack_arguments(*code.kernel, arguments));
  plan.stats.launch = parts_->finished.size() + parts_->jobs.size();
  plan.stats.timed = true;
  Launch launch = parts_->launch_memory.build_launch(kOnlyContext, plan);
  parts_->jobs.push_back({std::move(plan), std::move(launch)});
  parts_->interrupt.notify(sc_core::SC_ZERO_TIME);
}

const sc_core::sc_event& SmModule::finished_event() const { return parts_->finished_event; }
const std::vector<LaunchStats>& SmModule::launches() const { return parts_->finished; }

void SmModule::rethrow_failure() const {
  if (parts_->failure) std::rethrow_exception(parts_->failure);
  parts_->clock.rethrow_failure();
}

}  // namespace heddle
