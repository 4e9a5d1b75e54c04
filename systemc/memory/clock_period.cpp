#include "systemc/memory/clock_period.h"

#include <cmath>
#include <fmt/core.h>

#include "isa/support/error.h"

namespace heddle {

std::uint64_t femtoseconds_per_time_step() {
  return std::llround(sc_core::sc_get_time_resolution().to_seconds() * 1e15);
}

sc_core::sc_time clock_period(std::uint32_t megahertz, std::string_view key) {
  const std::uint64_t picoseconds = (1000000 + megahertz / 2) / megahertz;
  const std::uint64_t step = femtoseconds_per_time_step();
  if (picoseconds * 1000 % step != 0) {
    throw InputError(fmt::format(
        "error: {} = {} is a period of {} ps, which SystemC's time resolution of {} cannot express\n"
        "  note: choose a finer one with sc_set_time_resolution, or a clock whose period is a multiple of it",
        key, megahertz, picoseconds, sc_core::sc_get_time_resolution().to_string()));
  }
  return sc_core::sc_time::from_value(picoseconds * 1000 / step);
}

}  // namespace heddle
