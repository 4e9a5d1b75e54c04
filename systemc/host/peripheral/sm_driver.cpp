#include "systemc/host/peripheral/sm_driver.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "systemc/config/compile_options.h"
#include "systemc/host/driver/launch_checks.h"

namespace heddle {

SmDriver::SmDriver(const sc_core::sc_module_name& name, const SmModule& module, const GpuConfig& config,
                   WindowMap& windows, const DebugAccess& memory, const LaunchSequencer& sequencer,
                   RegisterBlock& registers)
    : sc_module(name),
      module_(module),
      config_(config),
      windows_(windows),
      memory_(memory),
      sequencer_(sequencer),
      registers_(registers) {
  SC_HAS_PROCESS(SmDriver);
  SC_METHOD(start_next);
  sensitive << work_;
}

ModuleId SmDriver::load(std::string_view ptx, const std::string& name) {
  Module module(ptx, name);
  if (!module.symbols().empty()) {
    const Address address = windows_.allocate({.name = "the variables of " + name,
                                               .bytes = module.data_bytes(),
                                               .region = GlobalMemory::Region::kModule},
                                              module.data_alignment());
    place_variables(module, name, address, config_.sm);
    for (const Symbol& symbol : module.symbols()) {
      windows_.bounds().add_variable(address, {.name = symbol.name,
                                               .address = symbol.address,
                                               .bytes = symbol.bytes,
                                               .element_bytes = std::max(symbol.element_bytes, 1U)});
      uploads_.push_back({symbol.address, symbol.bytes, symbol.initial});
    }
  }
  modules_.push_back(std::move(module));
  return static_cast<ModuleId>(modules_.size() - 1);
}

FunctionId SmDriver::function(ModuleId module, const std::string& kernel) {
  const auto index = static_cast<std::size_t>(module);
  if (index >= modules_.size()) throw InputError("error: this device has no such module");
  const std::shared_ptr<const Kernel> code = modules_[index].compile(kernel, compile_options(config_.sm));
  const auto known = std::ranges::find(functions_, code, &Function::kernel);
  if (known != functions_.end()) return static_cast<FunctionId>(known - functions_.begin());

  const std::uint64_t bytes = kernel_image(*code, 0, config_.sm).size();
  const Address address = windows_.allocate({.name = "the code of " + code->name,
                                             .bytes = bytes,
                                             .internal = true,
                                             .region = GlobalMemory::Region::kModule});
  uploads_.push_back({address, bytes, kernel_image(*code, address, config_.sm)});
  functions_.push_back({code, address});
  return static_cast<FunctionId>(functions_.size() - 1);
}

Address SmDriver::allocate(std::uint64_t bytes, const std::string& name, std::uint32_t element_bytes) {
  const std::uint64_t free_bytes = (std::uint64_t{config_.chip.memory_mib} << 20) - buffer_bytes_;
  if (bytes > free_bytes) {
    throw InputError(fmt::format("error: no room for the {} bytes of '{}': {} has {} bytes free", bytes,
                                 or_unnamed(name, bytes), config_.name, free_bytes));
  }
  const Address address =
      windows_.allocate({.name = or_unnamed(name, bytes),
                         .bytes = bytes,
                         .element_bytes = std::max(element_bytes, 1U),
                         .region = config_.sm.narrow_addresses ? GlobalMemory::Region::kModule
                                                               : GlobalMemory::Region::kDevice});
  buffer_bytes_ += bytes;
  return address;
}

void SmDriver::launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments) {
  const auto index = static_cast<std::size_t>(function);
  if (index >= functions_.size()) throw InputError("error: this device has no such function");
  if (shape.cooperative || shape.stream != kDefaultStream) {
    throw InputError("error: an SmModule has no streams and no cooperative launches; a Device has both");
  }
  if (shape.cluster || shape.dependent)
    throw InputError("error: an SmModule has no clusters and no dependent launches; a Device has both");
  const auto& [kernel, descriptor] = functions_[index];
  Job job{{.kernel = descriptor, .shape = shape}, pack_arguments(*kernel, arguments)};
  check_launch(config_, *kernel, shape);
  jobs_.push_back(std::move(job));
  failure_ = nullptr;
  registers_.clear_interrupts(sm_registers::kDone | sm_registers::kFault);
  if (sc_core::sc_is_running()) work_.notify(sc_core::SC_ZERO_TIME);
}

void SmDriver::start_next() {
  if (jobs_.empty() || sequencer_.busy() || registers_.in_reset()) return;
  try {
    for (; !uploads_.empty(); uploads_.pop_front()) send(uploads_.front());
    Job& job = jobs_.front();
    running_arguments_ = job.order.arguments = windows_.borrow({.name = "the arguments of a launch",
                                                                .bytes = job.arguments.size(),
                                                                .internal = true,
                                                                .region = GlobalMemory::Region::kModule});
    memory_.write(job.order.arguments, job.arguments);
    job.order.not_before = instant_after();
    registers_.start(job.order);
  } catch (const InputError& error) {
    const LaunchEnd end{.cause = sm_registers::Cause::kBadLaunch, .message = error.what()};
    registers_.note_end(end);
    give_up(end);
  }
}

// The platform's memory may not start as zeros, so a variable is sent whole, whatever its initializer covers.
void SmDriver::send(const Upload& upload) const {
  memory_.write(upload.address, upload.data);
  const std::vector<std::byte> zeros(std::min<std::uint64_t>(upload.bytes - upload.data.size(), 1 << 20));
  for (std::uint64_t done = upload.data.size(); done < upload.bytes; done += zeros.size())
    memory_.write(upload.address + done, std::span(zeros).first(std::min(zeros.size(), upload.bytes - done)));
}

void SmDriver::note_end(const LaunchEnd& end) {
  if (running_arguments_ && end.faulted()) return give_up(end);
  if (running_arguments_) jobs_.pop_front();
  release_arguments();
  work_.notify(sc_core::SC_ZERO_TIME);
}

// Without an interrupt, the program would never learn of the fault, and wait for the launch's end for ever.
void SmDriver::give_up(const LaunchEnd& end) {
  release_arguments();
  jobs_.clear();
  failure_ = end.error();
  if (module_.irq_o.size() == 0) sc_core::sc_pause();
}

void SmDriver::note_reset() {
  if (!registers_.in_reset()) return work_.notify(sc_core::SC_ZERO_TIME);
  release_arguments();
  if (this_instant() != 0) jobs_.clear();  // what was queued before sc_start waits for a reset at power-on
}

void SmDriver::release_arguments() {
  if (running_arguments_) windows_.give_back(*running_arguments_);
  running_arguments_.reset();
}

void SmDriver::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace heddle
