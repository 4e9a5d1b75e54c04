#pragma once

#include "systemc/lsu/lsu_ports.h"
#include "testbench/cosim/rtl_design.h"

namespace heddle {

// The build of rtl/lsu/heddle_lsu.sv that is part of Heddle.
RtlDesign builtin_lsu();

// Makes load/store units that the Verilog drives, or with `lockstep`, that run it beside the model and
// compare every output in every cycle. Throws InputError if the design's ports are not the LSU's.
LsuFactory lsu_factory(const RtlDesign& design, bool lockstep);

}  // namespace heddle
