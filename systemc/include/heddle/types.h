#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#define HEDDLE_API __attribute__((visibility("default")))

namespace heddle {

using Address = std::uint64_t;

// Handles, valid for as long as the Device that made them.
enum class ModuleId : std::uint32_t {};
enum class FunctionId : std::uint32_t {};
enum class StreamId : std::uint32_t {};
enum class EventId : std::uint32_t {};
inline constexpr StreamId kDefaultStream{};

struct Extent {
  std::uint32_t x = 1, y = 1, z = 1;
  bool operator==(const Extent&) const = default;
};

// What an exception from a Device means. Its what() is the whole message for the user.
enum class Failure : std::uint8_t {
  kInput,     // bad input or usage, or a refused feature
  kKernel,    // a kernel fault, a deadlock or the cycle limit
  kMismatch,  // two models disagree
  kStopped,   // the progress callback asked for it
  kInternal,  // anything else
};
HEDDLE_API Failure failure_of(const std::exception& error);

// The code that a kernel runs as.
enum class CodeForm : std::uint8_t {
  kPtx,   // what Heddle's compiler makes of its PTX
  kSass,  // NVIDIA's machine code
};

struct DeviceProperties {
  std::string gpu;      // "h100"
  std::string product;  // "NVIDIA H100 80GB HBM3"
  std::uint32_t sms = 0;
  std::uint32_t schedulers_per_sm = 0;
  double sm_clock_hz = 0;
  std::uint64_t memory_bytes = 0;
};

struct SymbolInfo {
  Address address = 0;
  std::uint64_t bytes = 0;
};

struct ParameterInfo {
  std::string name;
  std::string type;  // as declared, without the dot: "u32", "f64", "b8" for a struct
  std::uint32_t offset = 0, bytes = 0;
  bool used_as_float = false;  // by the kernel, and never as an integer
};

struct FunctionInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
  std::uint32_t registers = 0;     // for each thread
  std::uint32_t shared_bytes = 0;  // static, for each block
  std::uint32_t local_bytes = 0;   // for each thread
  std::uint32_t max_block_threads = 0;
  std::optional<Extent> cluster = std::nullopt;  // in blocks, if the kernel was compiled for one shape
};

// How much of an SM a kernel can fill.
struct Occupancy {
  std::uint32_t blocks_per_sm = 0;  // 0 if a block cannot fit
  std::uint32_t warps_per_sm = 0;
  std::uint32_t max_warps_per_sm = 0;
  std::string limit;  // "warps", "blocks", "registers" or "shared_memory"
  // The blocks that each resource alone would allow, under the same names. An unused resource is left out.
  std::map<std::string, std::uint32_t> blocks_by_limit;

  double fraction() const { return static_cast<double>(warps_per_sm) / max_warps_per_sm; }
};

struct LaunchStats {
  std::uint64_t launch = 0;  // counts the system's launches from 0, as they are queued
  std::string kernel;
  Extent grid, block;
  unsigned device = 0;
  StreamId stream = kDefaultStream;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t shared_bytes = 0;  // static and dynamic, for each block
  std::uint32_t local_bytes = 0;
  Occupancy occupancy;

  bool finished = false;  // if not, it was running when the run was stopped, and these are its figures so far
  bool timed = false;
  std::uint64_t cycles = 0;            // the active time of the busiest SM
  std::uint64_t sm_active_cycles = 0;  // the same, summed over the SMs
  std::uint32_t sms_used = 0;
  std::uint64_t start_cycle = 0, end_cycle = 0;  // on the system's time line
  std::map<std::string, std::uint64_t> counters;
  // Another launch shared the GPU. The counts of instructions, blocks and the LSU's accesses are still this
  // launch's own; the others are of units that both used.
  bool overlapped = false;
  CodeForm code = CodeForm::kPtx;
  std::optional<Extent> cluster = std::nullopt;  // in blocks, if the launch or its kernel gave a shape
  bool dependent = false;                        // see LaunchShape
};

struct Progress {
  std::uint64_t launch = 0;
  std::string kernel;
  std::uint64_t cycles = 0;  // since it started; 0 if it is untimed
  std::uint64_t blocks_done = 0, blocks = 0;
};

}  // namespace heddle
