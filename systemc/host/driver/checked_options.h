#pragma once

#include <cstdio>
#include <fmt/core.h>
#include <string_view>

#include "heddle/device.h"
#include "isa/support/error.h"
#include "isa/support/thread_team.h"

namespace heddle {

inline constexpr unsigned kMaxDevices = 16;

// The options with their defaults filled in. Throws InputError.
inline DeviceOptions checked(DeviceOptions options) {
  if (options.devices < 1 || options.devices > kMaxDevices) {
    throw InputError(
        fmt::format("error: a system has 1 to {} devices, not {}", kMaxDevices, options.devices));
  }
  if (options.max_cycles == 0) throw InputError("error: the cycle limit must be at least 1");
  if (options.threads > kMaxThreads) {
    throw InputError(
        fmt::format("error: a simulation has 1 to {} threads, not {}", kMaxThreads, options.threads));
  }
  if (options.threads == 0) options.threads = usable_cores();
  if (!options.print)
    options.print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  if (!options.notice) options.notice = [](std::string_view text) { fmt::print(stderr, "{}\n", text); };
  return options;
}

}  // namespace heddle
