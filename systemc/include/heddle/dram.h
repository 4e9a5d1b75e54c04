#pragma once

#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "heddle/memory_target.h"

namespace heddle {

// One DRAM channel with its controller, as a target in your own platform. It is the block that the GPU has
// behind each L2 slice: banks, row buffers, refresh and a first-ready scheduler.
class HEDDLE_API DramModule : public MemoryTarget {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  // A channel of this preset or GPU description, after each "KEY=VALUE" of `settings`. The keys under
  // `memory.dram` matter.
  explicit DramModule(const sc_core::sc_module_name& name, const std::string& gpu = "h100",
                      const std::vector<std::string>& settings = {});
  ~DramModule() override;

  sc_core::sc_time clock_period() const;
};

}  // namespace heddle
