#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "systemc/chip/attachments.h"
#include "systemc/chip/front_end.h"
#include "systemc/kernel/timekeeper.h"
#include "systemc/memory/memory_system.h"
#include "systemc/sm/sm.h"

namespace heddle {

// The chip:  command_processor ► dispatcher ► sm0, sm1, ... ► memory
//                                              └ cluster_network ┘
class Gpu : public sc_core::sc_module {
 public:
  // `index` is the GPU's number in its system. All that is passed by reference or pointer must outlive it.
  Gpu(const sc_core::sc_module_name& name, const GpuConfig& config, GlobalMemory& cells,
      Timekeeper& timekeeper, unsigned index = 0, const Attachments& attachments = {},
      PageTable* page_table = nullptr);

  unsigned index() const { return index_; }
  const GpuConfig& config() const { return environment_.config; }
  ClockDomain& clock() { return clock_; }  // of the dispatcher
  FrontEnd& front_end() { return front_end_; }
  const std::vector<std::unique_ptr<Sm>>& sms() const { return sms_; }
  MemorySystem& memory() { return memory_; }

  // SMs keep to SystemC's time while they are observed.
  void observe(SmObserver& observer);
  void stop_observing(SmObserver& observer);
  // Brings the SMs and the dispatcher to the present, for the driver. The timekeeper must have caught up.
  void catch_up();
  // Stops them for good.
  void halt(const std::exception_ptr& why);

  // Adds the running totals of every block.
  void report(Counters& counters);
  // Throws what a block threw first; of SMs that failed in one cycle, that with the lowest number: see
  // ClockDomain.
  void rethrow_failure() const;

 private:
  struct Tally {
    Counters counted;
    std::uint64_t starts = 0;  // that the SM had been sent by then
    bool busy = false;
  };

  unsigned index_;
  ClockDomain clock_, network_clock_;
  std::deque<ClockDomain> sm_clocks_;
  SmEnvironment environment_;
  FrontEnd front_end_;
  MemorySystem memory_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<Tally> tallies_;  // for each SM
  Counters sm_totals_;
};

}  // namespace heddle
