#pragma once

#include <string>

#include "systemc/config/gpu_config.h"
#include "testbench/tools/report/profiler.h"

namespace heddle {

// The JSON that the report's scripts read: page/model.js unpacks it.
std::string gpu_json(const GpuConfig& config);
std::string kernel_json(const Kernel& kernel);
// `kernel` is the index of the launch's kernel in the page's list.
std::string launch_json(const LaunchProfile& launch, std::size_t kernel);

}  // namespace heddle
