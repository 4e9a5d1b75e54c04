#pragma once

#include <map>
#include <string>

#include "systemc/config/gpu_config.h"
#include "testbench/tools/report/profiler.h"

namespace heddle {

// The roofline's figures, by kind of arithmetic: "FP32", "FP64", "FP16", "tensor" and "integer". A
// multiply-add counts as two operations.
using Operations = std::map<std::string, double>;

// In a second, on the whole chip. A unit that it lacks is left out. The tensor cores' is that of FP16.
Operations peak_operations(const GpuConfig& config);
Operations operations_of(const LaunchProfile& launch);

}  // namespace heddle
