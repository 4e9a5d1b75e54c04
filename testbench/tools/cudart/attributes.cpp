#include "testbench/tools/cudart/attributes.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <map>

namespace heddle::cuda {
namespace {

constexpr int kLastAttribute = 147;

std::map<int, std::uint64_t> described_attributes(const GpuConfig& config, unsigned device) {
  const ChipConfig& chip = config.chip;
  const LaunchConfig& launch = chip.launch;
  const SmConfig& sm = config.sm;
  const DramConfig& dram = config.memory.dram;
  const std::uint64_t float32_lanes = std::uint64_t{sm.float32.lanes} * sm.float32.pipes.size();
  return {{1, launch.max_block_threads},
          {2, launch.max_block_xy},
          {3, launch.max_block_xy},
          {4, launch.max_block_z},
          {5, launch.max_grid_x},
          {6, launch.max_grid_y},
          {7, launch.max_grid_z},
          {8, std::min(launch.default_shared_bytes, sm.shared_memory.max_block_bytes)},
          {12, sm.registers.count},
          {13, chip.sm_clock_mhz * 1000},
          {16, chip.sms},
          {31, launch.concurrent_grids > 1},
          {kBusNumber, device + 1},
          {36, dram.clock_mhz * 1000},
          {37, config.memory.l2.slices * dram.burst_bytes * 4 /
                   dram.burst_cycles},  // bits, at two transfers a cycle
          {38, config.memory.l2.caches_global ? config.memory.l2.bytes : 0},
          {39, sm.max_warps * kWarpSize},
          {75, chip.compute_major},
          {76, chip.compute_minor},
          {78, launch.priorities > 1},
          {79, config.memory.l1.bytes != 0},
          {80, config.memory.l1.bytes != 0},
          {81, sm.shared_memory.bytes},
          {82, sm.registers.count},
          {87, sm.float64.lanes == 0 ? 0 : float32_lanes / sm.float64.lanes},
          {89, chip.unified_memory.demand_paging},
          {90, launch.preemption},
          {97, sm.shared_memory.max_block_bytes},
          {106, sm.max_blocks},
          {111, sm.shared_memory.reserved_bytes},
          {120, chip.clusters.present},
          {127, sm.tma.present}};
}

// The same for every GPU, as on the H100.
const std::map<int, int> kFixedAttributes = {
    {9, 65536},  // constant memory
    {10, kWarpSize},
    {kMaxPitch, 2147483647},
    {kTextureAlignment, 512},
    {kTexturePitchAlignment, 32},
    {30, 512},
    {40, 3},  // copy engines
    // Yes to: overlapped copies, mapped host memory, unified addressing, managed memory, host pointers to
    // registered memory, cooperative launches, registering (read-only too) and memory pools.
    {15, 1},
    {19, 1},
    {41, 1},
    {83, 1},
    {91, 1},
    {95, 1},
    {99, 1},
    {113, 1},
    {115, 1},
    // The sizes of textures.
    {21, 131072},
    {kMaxTextureWidth, 131072},
    {kMaxTextureHeight, 65536},
    {24, 16384},
    {25, 16384},
    {kMaxTextureDepth, 16384},
    {27, 32768},
    {28, 32768},
    {29, 2048},
    {42, 32768},
    {43, 2048},
    {44, 1},
    {45, 32768},
    {46, 32768},
    {47, 8192},
    {48, 8192},
    {49, 32768},
    {52, 32768},
    {53, 32768},
    {54, 2046},
    {kMaxLinearTextureWidth, 268435456},
    {70, 131072},
    {71, 65000},
    {72, 2097120},
    {126, 1},   // memory synchronization domains
    {131, -1},  // no NUMA node
};

// Appends the fields of a C structure.
class PropertyWriter {
 public:
  PropertyWriter(const GpuConfig& config, unsigned device, void* start)
      : config_(config), device_(device), start_(static_cast<char*>(start)) {}

  template <class T>
  void put(const T& value) {
    size_ = round_up(size_, alignof(T));
    std::memcpy(start_ + size_, &value, sizeof value);
    size_ += sizeof value;
  }
  template <class T = int>
  void attributes(std::initializer_list<int> numbers, bool present = true) {
    if (!present) return;
    for (const int number : numbers) put(static_cast<T>(attribute_of(config_, device_, number).value_or(0)));
  }

 private:
  const GpuConfig& config_;
  unsigned device_;
  char* start_;
  std::size_t size_ = 0;
};

}  // namespace

std::optional<int> attribute_of(const GpuConfig& config, unsigned device, int attribute) {
  if (attribute < 1 || attribute > kLastAttribute) return std::nullopt;
  if (const auto fixed = kFixedAttributes.find(attribute); fixed != kFixedAttributes.end())
    return fixed->second;
  return static_cast<int>(described_attributes(config, device)[attribute]);
}

std::array<char, 16> uuid_of(unsigned device) {
  std::array<char, 16> uuid{"heddle gpu"};
  uuid.back() = static_cast<char>(device);
  return uuid;
}

void write_properties(const GpuConfig& config, unsigned device, int cuda_major, void* properties) {
  const bool old = cuda_major < 13;
  PropertyWriter fields(config, device, properties);
  std::array<char, 256> name{};
  config.chip.product.copy(name.data(), name.size() - 1);
  fields.put(name);
  fields.put(uuid_of(device));
  fields.put(std::array<int, 3>{});  // Windows' identifiers
  fields.put(std::size_t{config.chip.memory_mib} << 20);
  fields.attributes<std::size_t>({8});
  fields.attributes({12, 10});
  fields.attributes<std::size_t>({kMaxPitch});
  fields.attributes({1, 2, 3, 4, 5, 6, 7});
  fields.attributes({13}, old);
  fields.attributes<std::size_t>({9});
  fields.attributes({75, 76});
  fields.attributes<std::size_t>({kTextureAlignment, kTexturePitchAlignment});
  fields.attributes({15, 16, 17, 18, 19, 20, 21, 77, 69}, old);
  fields.attributes({16, 18, 19, 21, 77}, !old);
  fields.attributes(
      {22, 23, 73, 74, 70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49, 52, 42, 43, 27, 28, 29, 53, 54});
  fields.attributes({55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68});  // surfaces
  fields.attributes<std::size_t>({30});
  fields.attributes({31, 32, 33, 34, 50, 35, 40, 41});
  fields.attributes({36}, old);
  fields.attributes({37, 38, 108, 39, 78, 79, 80});
  fields.attributes<std::size_t>({81});
  fields.attributes({82, 83, 84, 85, 86});
  fields.attributes({87}, old);
  fields.attributes({88, 89, 90, 91, 95});
  fields.attributes({96}, old);
  fields.attributes<std::size_t>({97});
  fields.attributes({100, 101, 106, 109});
  fields.attributes<std::size_t>({111});
  fields.attributes({99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120, 129}, cuda_major >= 12);
  fields.attributes({130, 131, 133, 134, 139, 140, 143}, !old);
}

}  // namespace heddle::cuda
