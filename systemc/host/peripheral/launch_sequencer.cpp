#include "systemc/host/peripheral/launch_sequencer.h"

#include <algorithm>
#include <fmt/core.h>
#include <span>
#include <utility>

#include "systemc/host/constant_bank.h"
#include "systemc/host/driver/launch_checks.h"
#include "systemc/host/driver/sm_preparation.h"

namespace heddle {

void LaunchSequencer::start(const LaunchOrder& order) {
  job_ = Job{.order = order};
  around_.clock.wake_at(order.not_before);
}

void LaunchSequencer::abort(Instant not_before) {
  if (!job_) return;
  job_->abort_at = std::min(job_->abort_at, not_before);
  around_.clock.wake_at(not_before);
}

void LaunchSequencer::reset() {
  reset_hardware();
  if (job_) drop_job();
}

void LaunchSequencer::run_edge() {
  around_.bus.step();
  // A prefetch can outlive its kernel, and its error then spoils nothing.
  const bool has_ended = !job_ || job_->stage == Stage::kEnding || job_->stage == Stage::kWaiting;
  if (has_ended && around_.bus.error()) reset_hardware();
  try {
    if (job_) advance();
  } catch (const InputError& error) {
    fail({.cause = sm_registers::Cause::kBadLaunch, .message = error.what()});
  }
  try {
    around_.clock.tick_blocks();
  } catch (const ThreadFault& fault) {
    fail(end_by(fault, around_.windows.bounds(), around_.memory));
  }
  for (const GridEnd& end : around_.front_end.take_ended()) end_grid(end.status);
  if (job_ && job_->stage == Stage::kEnding && around_.bus.idle()) report_end();

  around_.bus.ask_for_edges();
  if (!job_ || job_->stage == Stage::kEnding) return;
  around_.clock.wake_at(job_->abort_at);
  if (job_->stage != Stage::kRunning && around_.bus.idle()) around_.clock.wake_at(job_->order.not_before);
}

void LaunchSequencer::advance() {
  if (job_->stage == Stage::kEnding) return;
  if (const auto& error = around_.bus.error())
    return fail(
        {.cause = sm_registers::Cause::kBusError, .address = error->address, .message = error->message});
  if (job_->abort_at <= this_instant()) {
    return fail({.cause = sm_registers::Cause::kAborted,
                 .message = around_.name + ": error: the launch was aborted through the CONTROL register"});
  }
  if (!around_.bus.idle() || job_->order.not_before > this_instant()) return;
  switch (job_->stage) {
    case Stage::kWaiting:
      return read_descriptor();
    case Stage::kDescriptor:
      return read_arguments();
    case Stage::kArguments:
      return write_bank();
    case Stage::kBank:
      return start_grid();
    default:
      return;
  }
}

void LaunchSequencer::read_descriptor() {
  job_->stage = Stage::kDescriptor;
  job_->launch = {.id = next_launch_++, .start_cycle = around_.clock.now()};
  if (!around_.windows.covers(job_->order.kernel, sizeof job_->descriptor))
    return refuse_kernel("it lies outside the SM's windows");
  around_.bus.read(job_->order.kernel, std::as_writable_bytes(std::span(&job_->descriptor, 1)));
}

void LaunchSequencer::read_arguments() {
  job_->stage = Stage::kArguments;
  const ImageDescriptor& descriptor = job_->descriptor;
  const LaunchOrder& order = job_->order;
  if (const std::string why = descriptor.objection(order.kernel, around_.config.sm); !why.empty())
    return refuse_kernel(why);
  if (!around_.windows.covers(order.kernel, descriptor.image_bytes()))
    return refuse_kernel("its image ends outside the SM's windows");

  const auto kernel = std::make_shared<Kernel>(outline_of(descriptor, around_.name));
  read_sources(*kernel, descriptor, around_.memory);
  job_->plan = plan_launch(around_.config, {.kernel = kernel, .code_address = descriptor.code_address()},
                           order.shape, {});
  if (kernel->parameter_bytes == 0) return;
  if (!around_.windows.covers(order.arguments, kernel->parameter_bytes)) {
    throw InputError(fmt::format(
        "{}: error: cannot launch {}: its {} bytes of arguments at {:#x} lie outside the SM's windows",
        around_.name, kernel->name, kernel->parameter_bytes, order.arguments));
  }
  job_->plan.parameters.resize(kernel->parameter_bytes);
  around_.bus.read(order.arguments, job_->plan.parameters);
}

void LaunchSequencer::write_bank() {
  job_->stage = Stage::kBank;
  const LaunchPlan& plan = job_->plan;
  Launch& launch = job_->launch;
  launch.kernel = plan.kernel;
  launch.grid = dim3_of(plan.stats.grid);
  launch.block = dim3_of(plan.stats.block);
  launch.dynamic_shared_bytes = plan.dynamic_shared_bytes;
  launch.code_address = plan.code_address;

  const Address services = job_->descriptor.uses_services != 0 ? around_.semihost.prepare() : 0;
  job_->has_services = job_->descriptor.uses_services != 0;
  const auto borrow = [this](WindowMap::Request request) {
    return job_->borrowed.emplace_back(around_.windows.borrow(std::move(request)));
  };
  launch.bank_address = borrow({.name = "the parameters of " + launch.kernel->name,
                                .bytes = constant_bank_bytes(*launch.kernel),
                                .region = GlobalMemory::Region::kModule});
  if (launch.kernel->local_bytes != 0) {
    launch.local_address = borrow({.name = "the local memory of " + launch.kernel->name,
                                   .bytes = local_memory_bytes(),
                                   .internal = true});
  }
  fill_constant_bank(launch,
                     {.sm_count = 1, .warp_slots = around_.config.sm.max_warps, .services_address = services},
                     plan.parameters);
  around_.bus.write(launch.bank_address, std::as_bytes(std::span(launch.constant_bank)));
}

// Each warp slot has a stretch. A warp takes the lowest free slot of the emptiest scheduler, so a small grid
// uses only the first few.
std::uint64_t LaunchSequencer::local_memory_bytes() const {
  const Launch& launch = job_->launch;
  const SmConfig& sm = around_.config.sm;
  const std::uint64_t blocks =
      std::min<std::uint64_t>(launch.grid.count(), job_->plan.stats.occupancy.blocks_per_sm);
  const std::uint64_t slots = round_up(blocks * launch.warps_per_block(), sm.issue.schedulers);
  return std::min<std::uint64_t>(slots, sm.max_warps) * launch.local_bytes_per_warp();
}

void LaunchSequencer::start_grid() {
  job_->stage = Stage::kRunning;
  prepare_sm(around_.sm, shared_bytes_per_sm(around_.config, job_->plan), false);
  job_->totals_before = totals();
  around_.front_end.submit({.launch = &job_->launch});
}

Counters LaunchSequencer::totals() const {
  Counters counters;
  around_.front_end.dispatcher().report(counters);
  around_.sm.report(counters);
  return counters;
}

void LaunchSequencer::end_grid(const GridStatus& status) {
  job_->stage = Stage::kEnding;
  LaunchStats& stats = job_->plan.stats;
  stats.launch = job_->launch.id;
  stats.timed = stats.finished = true;
  job_->end.cycles = stats.cycles = stats.sm_active_cycles = status.busiest_cycles;
  stats.sms_used = 1;
  stats.start_cycle = job_->launch.start_cycle;
  const Counters counted = totals().since(job_->totals_before);
  stats.counters.insert(counted.values().begin(), counted.values().end());
  around_.sm.take_work(stats.launch, nullptr);
}

void LaunchSequencer::refuse_kernel(const std::string& why) {
  fail({.cause = sm_registers::Cause::kBadDescriptor,
        .address = job_->order.kernel,
        .message = fmt::format("{}: error: cannot launch the kernel at {:#x}: {}", around_.name,
                               job_->order.kernel, why)});
}

void LaunchSequencer::fail(LaunchEnd end) {
  if (job_->stage == Stage::kRunning) around_.semihost.spoil();
  job_->stage = Stage::kEnding;
  job_->end = std::move(end);
  reset_hardware();
}

void LaunchSequencer::report_end() {
  if (job_->has_services) around_.semihost.print();
  const LaunchEnd end = std::move(job_->end);
  job_->plan.stats.end_cycle = around_.clock.now();
  if (!end.faulted()) finished_.push_back(std::move(job_->plan.stats));
  drop_job();
  around_.on_end(end);
}

void LaunchSequencer::reset_hardware() {
  around_.bus.abandon();
  around_.front_end.reset();
  around_.sm.reset();
}

void LaunchSequencer::drop_job() {
  for (const Address address : job_->borrowed) around_.windows.give_back(address);
  if (job_->launch.kernel) around_.launches.remove(job_->launch.id);
  job_.reset();
}

}  // namespace heddle
