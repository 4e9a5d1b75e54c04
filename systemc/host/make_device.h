#pragma once

#include "heddle/device.h"
#include "systemc/chip/attachments.h"

namespace heddle {

// Like Device's constructor, with a description that is already loaded: `options.gpu` and `options.settings`
// are not read.
Device make_device(const GpuConfig& config, const DeviceOptions& options,
                   const Attachments& attachments = {});

}  // namespace heddle
