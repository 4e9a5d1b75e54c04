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

// The same crossbar and L2, in front of your own memory in place of the DRAM channels.
class HEDDLE_API L2Module : public MemoryTarget {
 public:
  // As in MemorySystemModule.
  sc_core::sc_vector<tlm::tlm_target_socket<>> sockets{"socket"};
  // For targets of the TLM-2.0 base protocol that take byte enables. Each must be bound. They get the same
  // addresses as `sockets`, and slice n uses socket n modulo their number.
  sc_core::sc_vector<tlm::tlm_initiator_socket<>> memory_sockets{"memory_socket"};

  // `memory_ports` runs from 1 to memory.l2.slices. The keys under `memory.crossbar` and `memory.l2` matter.
  explicit L2Module(const sc_core::sc_module_name& name, unsigned ports = 1, unsigned memory_ports = 1,
                    const std::string& gpu = "h100", const std::vector<std::string>& settings = {});
  ~L2Module() override;

  sc_core::sc_time clock_period() const;
  // Which of `memory_sockets` serves this address.
  unsigned memory_socket_of(Address address) const;
  // Brings your memory up to date with the L2, at once, by debug transport. Throws if it serves none.
  void write_back();
};

}  // namespace heddle
