#include "systemc/host/driver/hardware.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <string>

#include "isa/machine/float_environment.h"
#include "isa/support/error.h"
#include "systemc/chip/gpu.h"
#include "systemc/host/driver/address_space.h"
#include "systemc/host/driver/pager.h"
#include "systemc/host/driver/sm_preparation.h"
#include "systemc/kernel/stand_ins.h"
#include "systemc/memory/sm_memory.h"

// The SystemC library refers to sc_main, so a program with a main() of its own needs one to link.
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
extern "C" HEDDLE_API __attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }
#include "systemc/host/constant_bank.h"

namespace heddle {
namespace {

// SystemC has one simulation in a process, and it cannot take new modules once it has started.
class Simulation {
 public:
  Simulation() {
    if (state == State::kInUse) {
      throw InputError("error: another Device is running a timed simulation; destroy it first");
    }
    setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 0);  // the banner
    if (state == State::kSpent) sc_core::sc_get_curr_simcontext()->reset();
    state = State::kFresh;
    if (sc_core::sc_start_of_simulation_invoked()) {
      throw InputError("error: a Device cannot build its GPU after sc_start; launch a kernel first");
    }
    state = State::kInUse;
  }
  ~Simulation() { state = State::kSpent; }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

 private:
  enum class State : std::uint8_t { kFresh, kInUse, kSpent };
  static inline State state = State::kFresh;
};

// Answers one GPU's page walkers.
class DriverPageTable : public PageTable {
 public:
  DriverPageTable(unsigned device, const sc_core::sc_time& period, AddressSpace& memory, Pager& pager)
      : device_(static_cast<Location>(device)), period_(period.value()), memory_(memory), pager_(pager) {}

  PageMapping translate(std::uint64_t address, bool write) override {
    const Pager::Placement placement = pager_.translate(device_, address, write, now());
    return {time_of(placement.retry_at), placement.page_bytes, placement.remote, placement.read_only};
  }
  sc_core::sc_time book_remote(std::uint64_t address, unsigned bytes, bool write) override {
    return time_of(pager_.book_remote(device_, address, bytes, write, now()));
  }
  void read_remote(std::uint64_t address, std::span<std::byte> bytes) override {
    memory_.read(address, bytes);
  }
  void write_remote(std::uint64_t address, std::span<const std::byte> bytes) override {
    memory_.write(address, bytes);
  }
  bool swap_remote(std::uint64_t address, std::span<std::byte> seen,
                   std::span<const std::byte> value) override {
    if (pager_.is_beside_host() && pager_.is_managed(address)) return memory_.swap(address, seen, value);
    return PageTable::swap_remote(address, seen, value);
  }

 private:
  Cycle now() const { return sc_core::sc_time_stamp().value() / period_; }
  sc_core::sc_time time_of(Cycle cycle) const { return sc_core::sc_time::from_value(cycle * period_); }

  Location device_;
  std::uint64_t period_;
  AddressSpace& memory_;
  Pager& pager_;
};

}  // namespace

struct Hardware::Parts {
  explicit Parts(const Timekeeper::Options& options) : timekeeper("timekeeper", options) {}

  // The pager calls some of the driver's functions in the middle of a run.
  const std::vector<std::unique_ptr<Gpu>>& gpus_now() {
    timekeeper.catch_up();
    return gpus;
  }

  Simulation simulation;
  Timekeeper timekeeper;
  sc_core::sc_time period;
  std::vector<DeviceObserver*> observers;
  const StandIns* stand_ins = nullptr;
  std::uint64_t halted = 0;  // a bit for each GPU
  std::deque<DriverPageTable> page_tables;
  std::vector<std::unique_ptr<Gpu>> gpus;
};

Hardware::Hardware(const GpuConfig& config, unsigned devices, AddressSpace& memory, Pager& pager,
                   const Attachments& attachments, unsigned threads)
    : parts_(std::make_unique<Parts>(Timekeeper::Options{.threads = threads,
                                                         .stretches = attachments.stretches,
                                                         .reverse_order = attachments.reverse_order})) {
  parts_->period = sc_core::sc_time(config.chip.picoseconds_per_cycle(), sc_core::SC_PS);
  parts_->observers = attachments.observers;
  parts_->stand_ins = attachments.stand_ins;
  for (unsigned device = 0; device < devices; ++device) {
    const std::string name = device == 0 ? "gpu" : "gpu" + std::to_string(device);
    PageTable& page_table = parts_->page_tables.emplace_back(device, parts_->period, memory, pager);
    parts_->gpus.push_back(std::make_unique<Gpu>(name.c_str(), config, memory.cells(), parts_->timekeeper,
                                                 device, attachments, &page_table));
  }
  for (const auto& gpu : parts_->gpus) {
    for (DeviceObserver* observer : parts_->observers) observer->elaborated(*gpu);
  }
}

Hardware::~Hardware() {
  for (DeviceObserver* observer : parts_->observers) observer->closing();
}

std::uint64_t Hardware::run_until(std::uint64_t cycle) {
  const FloatEnvironment floats;
  const std::uint64_t period = parts_->period.value();
  // The driver acts only halfway between two edges, so that it never races with one.
  const auto run_through = [&](Cycle edge) {
    const sc_core::sc_time stop = sc_core::sc_time::from_value(edge * period + period / 2);
    if (stop > sc_core::sc_time_stamp()) sc_core::sc_start(stop - sc_core::sc_time_stamp());
    return sc_core::sc_time_stamp().value() / period;
  };
  cycle = run_through(run_through(cycle));
  parts_->timekeeper.catch_up();
  parts_->timekeeper.print_transcripts();
  return cycle;
}

void Hardware::rethrow_failure(unsigned device) const {
  if (!halted(device)) parts_->gpus[device]->rethrow_failure();
}

void Hardware::halt(unsigned device) {
  parts_->halted |= bit(device);
  parts_->gpus[device]->halt(std::make_exception_ptr(InputError("error: the GPU was halted")));
}

bool Hardware::halted(unsigned device) const { return (parts_->halted & bit(device)) != 0; }

bool Hardware::has_work() const { return sc_core::sc_pending_activity(); }

void Hardware::prepare(unsigned device, std::uint32_t shared_bytes, bool cold) {
  Gpu& gpu = *parts_->gpus[device];
  gpu.catch_up();
  for (const auto& sm : gpu.sms()) prepare_sm(*sm, shared_bytes, cold);
  if (cold) gpu.memory().empty_caches();
}

void Hardware::preload(unsigned device, const Launch& launch, bool alone) {
  Gpu& gpu = *parts_->gpus[device];
  const auto bytes_at = [&](std::uint64_t address, std::size_t count) {
    const GpuConfig& config = gpu.config();
    std::vector<std::byte> bytes(
        std::min<std::size_t>({count, config.chip.launch.preload_bytes, config.memory.constant_l2.bytes}));
    gpu.memory().read(address, bytes);
    return bytes;
  };
  const std::vector<std::byte> code =
      bytes_at(launch.code_address, launch.kernel->code.size() * kInstructionBytes);
  const std::vector<std::byte> bank = bytes_at(launch.bank_address, own_constant_bytes(*launch.kernel));
  const LaunchConfig& timing = gpu.config().chip.launch;
  const unsigned sharers =
      std::min<std::uint64_t>(launch.grid.count(), gpu.sms().size()) / gpu.config().memory.crossbar.clusters;
  // An idle GPU fills its SMs in order, unless the blocks come in clusters.
  const bool in_order = alone && launch.cluster.value_or(Dim3{}).count() == 1;
  for (unsigned sm = 0; sm < gpu.sms().size() && (!in_order || sm < launch.grid.count()); ++sm) {
    SmMemory& memory = gpu.sms()[sm]->memory();
    memory.preload_constants(launch.code_address, code, timing.code_line_cycles * sharers / 2);
    memory.preload_constants(launch.bank_address, bank, timing.parameter_line_cycles * sharers / 2);
  }
}

void Hardware::empty_l1s(unsigned device) {
  Gpu& gpu = *parts_->gpus[device];
  gpu.catch_up();
  for (const auto& sm : gpu.sms()) sm->memory().invalidate_data();
}

bool Hardware::can_preempt() const {
  return parts_->stand_ins == nullptr || parts_->stand_ins->can_preempt();
}

std::string Hardware::suspicions() const {
  return parts_->stand_ins != nullptr ? parts_->stand_ins->suspicions() : "";
}

void Hardware::submit(unsigned device, const GridOrder& order) {
  parts_->gpus[device]->front_end().submit(order);
}

std::vector<GridEnd> Hardware::take_ended() {
  std::vector<GridEnd> ended;
  for (const auto& gpu : parts_->gpus) {
    for (const GridEnd& end : gpu->front_end().take_ended()) ended.push_back(end);
  }
  return ended;
}

GridStatus Hardware::status(unsigned device, std::uint64_t launch) const {
  parts_->gpus[device]->clock().catch_up();
  return parts_->gpus[device]->front_end().dispatcher().status(launch);
}

Hardware::Activity Hardware::activity(unsigned device) const {
  Activity activity;
  for (const auto& sm : parts_->gpus[device]->sms()) {
    activity.warp_instructions += sm->warp_instructions();
    activity.last_issue = std::max(activity.last_issue, sm->last_issue());
  }
  return activity;
}

std::vector<StuckWarp> Hardware::stuck_warps(unsigned device) const {
  std::vector<StuckWarp> warps;
  if (halted(device)) return warps;
  for (const auto& sm : parts_->gpus[device]->sms()) {
    for (StuckWarp& warp : sm->stuck_warps()) warps.push_back(std::move(warp));
  }
  return warps;
}

void Hardware::observe(unsigned device, SmObserver& observer) { parts_->gpus[device]->observe(observer); }

void Hardware::stop_observing(unsigned device, SmObserver& observer) {
  parts_->gpus[device]->stop_observing(observer);
}

void Hardware::take_work(unsigned device, std::uint64_t launch, Counters* counters) {
  for (const auto& sm : parts_->gpus[device]->sms()) sm->take_work(launch, counters);
}

void Hardware::report(unsigned device, Counters& counters) const { parts_->gpus[device]->report(counters); }

void Hardware::read(unsigned device, std::uint64_t address, std::span<std::byte> bytes) {
  parts_->gpus_now()[device]->memory().read(address, bytes);
}

void Hardware::write(unsigned device, std::uint64_t address, std::span<const std::byte> bytes) {
  parts_->gpus_now()[device]->memory().write(address, bytes);
}

void Hardware::write_back() {
  for (const auto& gpu : parts_->gpus_now()) gpu->memory().write_back();
}

void Hardware::empty_caches() {
  for (const auto& gpu : parts_->gpus_now()) gpu->memory().empty_caches();
}

void Hardware::reload(std::uint64_t address, std::uint64_t bytes) {
  for (const auto& gpu : parts_->gpus_now()) gpu->memory().reload(address, bytes);
}

void Hardware::discard(std::uint64_t address, std::uint64_t bytes) {
  for (const auto& gpu : parts_->gpus_now()) gpu->memory().discard(address, bytes);
}

void Hardware::invalidate_tlbs() {
  for (const auto& gpu : parts_->gpus_now()) {
    gpu->memory().invalidate_tlb();
    for (const auto& sm : gpu->sms()) sm->memory().invalidate_tlb();
  }
}

}  // namespace heddle
