#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/compiler/module.h"
#include "systemc/host/peripheral/register_block.h"

namespace heddle {

// What stands behind an SmModule's load(), allocate() and launch(): a driver that runs on the host. It puts
// images and arguments in the SM's own window by debug transport, and starts launches as a processor would.
class SmDriver : public sc_core::sc_module {
 public:
  SmDriver(const sc_core::sc_module_name& name, const SmModule& module, const GpuConfig& config,
           WindowMap& windows, const DebugAccess& memory, const LaunchSequencer& sequencer,
           RegisterBlock& registers);

  // These throw InputError, in the words of a Device.
  ModuleId load(std::string_view ptx, const std::string& name);
  FunctionId function(ModuleId module, const std::string& kernel);
  Address allocate(std::uint64_t bytes, const std::string& name, std::uint32_t element_bytes);
  void launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments);

  // Of every launch, its own or not.
  void note_end(const LaunchEnd& end);
  // At each edge of the reset.
  void note_reset();
  void rethrow_failure() const;

 private:
  struct Function {
    std::shared_ptr<const Kernel> kernel;
    Address descriptor;
  };
  struct Job {
    LaunchOrder order;
    std::vector<std::byte> arguments;
  };
  // Bytes that the platform's memory has yet to get. Zeros fill up to `bytes`.
  struct Upload {
    Address address;
    std::uint64_t bytes;
    std::vector<std::byte> data;
  };

  void start_next();
  void send(const Upload& upload) const;
  void give_up(const LaunchEnd& end);
  void release_arguments();

  const SmModule& module_;
  const GpuConfig& config_;
  WindowMap& windows_;
  const DebugAccess& memory_;
  const LaunchSequencer& sequencer_;
  RegisterBlock& registers_;

  std::deque<Module> modules_;
  std::vector<Function> functions_;
  std::uint64_t buffer_bytes_ = 0;
  std::deque<Upload> uploads_;
  std::deque<Job> jobs_;                      // the first may be running
  std::optional<Address> running_arguments_;  // while a launch of its own runs
  std::exception_ptr failure_;
  sc_core::sc_event work_;
};

}  // namespace heddle
