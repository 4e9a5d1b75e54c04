#pragma once

#include <string>

#include "testbench/cosim/rtl_design.h"

namespace heddle::test {

// Simulates a gate-level netlist, as read_blif takes it, behind the interface of
// a Verilated design. Verilator would take many minutes to compile one. A process can load only one netlist.
RtlDesign load_netlist(const std::string& path);

}  // namespace heddle::test
