#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The layouts of the structures that cross CUDA's API, under names of our own.
namespace heddle::cuda {

struct Size3 {
  unsigned x = 1, y = 1, z = 1;
};
struct Volume {
  std::size_t width = 0, height = 0, depth = 0;
};
struct Position {
  std::size_t x = 0, y = 0, z = 0;
};
struct PitchedPointer {
  void* pointer = nullptr;
  std::size_t pitch = 0, width = 0, height = 0;
};

enum class Direction : int { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kInferred };

struct Array;

struct Copy3d {
  Array* source_array = nullptr;
  Position source_position;
  PitchedPointer source;
  Array* target_array = nullptr;
  Position target_position;
  PitchedPointer target;
  Volume extent;
  Direction direction = Direction::kInferred;
};

struct PeerCopy3d {
  Array* source_array;
  Position source_position;
  PitchedPointer source;
  int source_device;
  Array* target_array;
  Position target_position;
  PitchedPointer target;
  int target_device;
  Volume extent;
};

struct Place {
  enum class Kind : int { kNone, kDevice, kHost, kHostNode, kNearestHostNode };
  Kind kind = Kind::kNone;
  int id = 0;
};
inline constexpr int kCpuDevice = -1, kNoDevice = -2;

struct BatchAttributes {
  int source_order;
  Place source_hint, target_hint;
  unsigned flags;

  // If so, the program may change the source as soon as the call returns.
  bool reads_during_call() const { return source_order == 2; }
};

// CUDA 13 adds reserved words to this, to FunctionAttributes and to Resource.
struct PointerAttributes {
  enum class Kind : int { kUnregistered, kHost, kDevice, kManaged };
  Kind kind = Kind::kUnregistered;
  int device = kNoDevice;
  const void* device_pointer = nullptr;
  const void* host_pointer = nullptr;
};

struct FunctionAttributes {
  std::size_t shared_bytes, constant_bytes, local_bytes;
  int max_block_threads, registers, ptx_version, binary_version, caches_in_l1;
  int max_dynamic_shared_bytes, shared_carveout;
  int needs_cluster;
  std::array<int, 3> cluster;
  int cluster_policy, large_clusters;
};

struct LaunchAttribute {
  int id;
  union {
    std::array<unsigned, 16> words;
    void* handle;
  };
};

struct Stream;

struct LaunchRequest {
  Size3 grid, block;
  std::size_t shared_bytes = 0;
  Stream* stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

struct Instantiation {
  std::uint64_t flags;
  Stream* upload_stream;
  void* failed_node;
  int result;
};

struct ChannelFormat {
  std::array<int, 4> bits{};
  int kind = 0;  // a TexelKind, or one of CUDA's packed formats
};

struct Resource {
  enum class Kind : int { kArray, kMipmaps, kLinear, kPitched };
  Kind kind = Kind::kArray;
  void* memory = nullptr;  // the Array, or the first texel
  ChannelFormat format;
  std::size_t width = 0;  // in bytes if it is linear
  std::size_t height = 0, pitch = 0;
};

struct Sampling {
  std::array<int, 3> address_modes{};
  int linear = 0, normalized_read = 0, srgb = 0;
  std::array<float, 4> border{};
  int normalized_coordinates = 0;
  unsigned max_anisotropy = 0;
  int mipmap_filter = 0;
  std::array<float, 3> mipmap_levels{};
  int exact_trilinear = 0, seamless_cube = 0;
};

// As older calls name a place.
inline Place place_of(int device) {
  return device == kCpuDevice ? Place{Place::Kind::kHost} : Place{Place::Kind::kDevice, device};
}

// Whether these bytes could be a process's own. The GPUs' memory lies above.
inline bool is_host_range(std::uint64_t address, std::uint64_t bytes) {
  constexpr std::uint64_t kDeviceBegin = 0x8000'0000'0000, kDeviceEnd = 0xa000'0000'0000;
  return bytes < kDeviceBegin && (address + bytes <= kDeviceBegin || address >= kDeviceEnd) &&
         address + bytes > address;
}

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace heddle::cuda
