#pragma once

#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "heddle/memory_target.h"

namespace heddle {

// A GPU's crossbar, L2 and DRAM channels, as a target for several initiators in your own platform. All of
// them see one coherent memory.
class HEDDLE_API MemorySystemModule : public MemoryTarget {
 public:
  static constexpr unsigned kMaxPorts = 4096;

  // Socket n is where SM n would be, with that SM's cluster, L2 partition and distance. Each must be bound.
  sc_core::sc_vector<tlm::tlm_target_socket<>> sockets{"socket"};

  // The memory system of this preset or GPU description, after each "KEY=VALUE" of `settings`. The keys under
  // `memory.crossbar`, `memory.l2` and `memory.dram` matter.
  explicit MemorySystemModule(const sc_core::sc_module_name& name, unsigned ports = 1,
                              const std::string& gpu = "h100", const std::vector<std::string>& settings = {});
  ~MemorySystemModule() override;

  // Of the crossbar and the L2.
  sc_core::sc_time clock_period() const;
};

}  // namespace heddle
