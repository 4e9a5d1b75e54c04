#pragma once

#include "systemc/sm/sm.h"
#include "testbench/cosim/rtl_design.h"

namespace heddle {

inline constexpr const char* kSyncStackTop = "heddle_sync_stack";

RtlDesign builtin_sync_stack();

// Makes each SM's sync stack from the Verilog: alone, or beside the model. Throws InputError if the
// design's ports are wrong.
SmFactories::Factory<SyncStack> sync_stack_factory(const RtlDesign& design, bool lockstep);

}  // namespace heddle
