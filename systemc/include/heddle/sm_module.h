#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <systemc>
#include <tlm>
#include <vector>

#include "heddle/device.h"

namespace heddle {

// A range of the platform's addresses. Both numbers are multiples of 128.
struct AddressWindow {
  Address address = 0;
  std::uint64_t bytes = 0;
};

// The addresses that an SmModule may use. It sends no others to the bus.
struct SmWindows {
  // For this SM alone. It keeps local memory and each launch's constants here, and all that load() and
  // allocate() give. It may lie within a shared window.
  AddressWindow own;
  // Where the platform keeps images, arguments and data. Kernels may read and write all of it.
  std::vector<AddressWindow> shared;
  // Taken from `own` when a kernel first calls printf or malloc.
  std::uint64_t print_bytes = 64 << 10, heap_bytes = 64 << 10;
};

// One SM, with its first-level caches and a dispatcher, as a peripheral of your own platform. Its memory is
// yours: every instruction, parameter and datum comes through `socket`. A processor launches kernels through
// `registers`, or your C++ code does so with launch(). docs/peripheral.md has the rules.
//
// Only `socket` must be bound.
class HEDDLE_API SmModule : public sc_core::sc_module {
 public:
  template <class Interface>
  using OptionalPort = sc_core::sc_port<Interface, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

  // For a target of the TLM-2.0 base protocol that takes byte enables and keeps the order of accesses to one
  // address.
  tlm::tlm_initiator_socket<> socket{"socket"};
  // The registers of <heddle/sm_registers.h>, from address 0.
  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND> registers{
      "registers"};
  // High while an enabled interrupt is pending.
  OptionalPort<sc_core::sc_signal_inout_if<bool>> irq_o{"irq_o"};
  // An asynchronous reset, active low.
  OptionalPort<sc_core::sc_signal_in_if<bool>> rst_ni{"rst_ni"};
  // Each rising edge is a cycle. If it is unbound, the SM makes a clock of chip.sm_clock_mhz, and sc_start
  // throws if the simulation's time resolution cannot express its period.
  OptionalPort<sc_core::sc_signal_in_if<bool>> clk_i{"clk_i"};

  // The SM of this preset or GPU description, after each "KEY=VALUE" of `settings`. Throws if one of them, or
  // a window, is wrong.
  SmModule(const sc_core::sc_module_name& name, const SmWindows& windows, const std::string& gpu = "h100",
           const std::vector<std::string>& settings = {});
  // The same, for a sparse 64-bit memory that starts as zeros. All such modules choose their addresses from
  // 0x8000'0000 and 0x8000'0000'0000 upwards, and no two choose the same.
  explicit SmModule(const sc_core::sc_module_name& name, const std::string& gpu = "h100",
                    const std::vector<std::string>& settings = {});
  ~SmModule() override;

  // As in Device. Code and variables reach your memory by debug transport, when the next launch starts.
  ModuleId load(std::string_view ptx, const std::string& name);
  ModuleId load_file(const std::string& path);
  FunctionId function(ModuleId module, const std::string& kernel);

  // Chooses addresses that kernels may touch, and writes nothing to them.
  Address allocate(std::uint64_t bytes, const std::string& name = "", std::uint32_t element_bytes = 1);

  // Queues a launch, from any process or before sc_start, and clears the pending interrupts. Launches run one
  // after another. A fault, or a reset after time 0, drops those that are queued.
  void launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments);
  // Notified when a launch has ended without a fault, and your memory has acknowledged all its writes.
  const sc_core::sc_event& finished_event() const;
  // The launches that have ended so, whoever started them.
  const std::vector<LaunchStats>& launches() const;

  // What the fault registers say, in words. Empty if they hold no fault.
  std::string fault_message() const;
  // Throws the fault of a kernel that launch() queued, until launch() is called again: see failure_of(). If
  // irq_o is unbound, such a fault makes sc_start return. So does a failure inside the model, which this
  // throws too.
  void rethrow_failure() const;

 private:
  struct Parts;
  SmModule(const sc_core::sc_module_name& name, const SmWindows* windows, const std::string& gpu,
           const std::vector<std::string>& settings);
  void follow_reset();

  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
