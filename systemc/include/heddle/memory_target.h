#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <systemc>

#include "heddle/types.h"

namespace heddle {

// What DramModule, MemorySystemModule and L2Module have in common. Each makes its own clocks, and serves any
// initiator of TLM-2.0's base protocol. The first two hold a sparse memory that starts as zeros. docs/tlm.md
// has the rules.
//
// Their constructors throw for a bad description or setting, and if the simulation's time resolution cannot
// express a clock's period.
class HEDDLE_API MemoryTarget : public sc_core::sc_module {
 public:
  // Addresses run from 0 up to this.
  static constexpr Address kAddressEnd = Address{1} << 48;

  // An asynchronous reset, active low. It may stay unbound. When it falls, every request in progress is
  // answered with TLM_GENERIC_ERROR_RESPONSE. Requests that come while it is low wait until it rises.
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> rst_ni{"rst_ni"};

  ~MemoryTarget() override;

  // The totals since the last reset, under the names that statistics use, such as "dram_row_hits".
  std::map<std::string, std::uint64_t> counters() const;
  // What the DRAM's data buses could carry if they never paused. An L2Module has none, and gives 0.
  double peak_bytes_per_second() const;

  // Records every block's signals from now on: as FST if the path ends in ".fst", or else as VCD.
  void open_waveform(const std::string& path);
  // Completes the file, and throws if it could not be written. The end of the simulation and the destructor
  // do the same, but can only warn.
  void close_waveform();

  // A failure inside the model, such as a host that is out of memory, makes sc_start return. This throws it.
  void rethrow_failure() const;

 protected:
  struct Parts;
  explicit MemoryTarget(const sc_core::sc_module_name& name);

  std::unique_ptr<Parts> parts_;

 private:
  void follow_reset();
  void end_of_simulation() override;
};

}  // namespace heddle
