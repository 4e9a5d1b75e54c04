#pragma once

#include <cstdint>
#include <string_view>
#include <systemc>

namespace heddle {

// The period of a clock, to the nearest picosecond. Throws InputError, which names the clock's `key`, if the
// simulation's time resolution cannot express it.
sc_core::sc_time clock_period(std::uint32_t megahertz, std::string_view key);

// One step of the simulation's time.
std::uint64_t femtoseconds_per_time_step();

}  // namespace heddle
