// The driver's memory, copies, arrays and textures. Its device addresses are passed as pointers are.

#include <algorithm>

#include "testbench/tools/cudart/driver_api/driver_call.h"
#include "testbench/tools/cudart/transfers.h"

namespace heddle::cuda {
namespace {

enum class SideKind : int { kHost = 1, kDevice, kArray, kUnified };

struct PlaneSide {
  std::size_t x, y;
  SideKind kind;
  void *host, *device;
  Array* array;
  std::size_t pitch;
};
struct PlaneCopy {
  PlaneSide from, to;
  std::size_t width, height;
};

struct VolumeSide {
  Position at;
  std::size_t level;
  SideKind kind;
  void *host, *device;
  Array* array;
  void* reserved;
  std::size_t pitch, height;

  Array* as_array() const { return kind == SideKind::kArray ? array : nullptr; }
  PitchedPointer as_memory() const {
    require(kind >= SideKind::kHost && kind <= SideKind::kUnified);
    return {kind == SideKind::kArray ? nullptr : kind == SideKind::kHost ? host : device, pitch, 0, height};
  }
};
struct VolumeCopy {
  VolumeSide from, to;
  Volume extent;
};

Status copy_box(const VolumeCopy* request, Ordering ordering) {
  return call([&](Runtime& runtime) {
    auto [from, to, extent] = out(request);
    // A lone row needs no pitch.
    if (extent.height == 1 && extent.depth == 1) {
      for (VolumeSide* side : {&from, &to}) side->pitch = std::max(side->pitch, extent.width);
    }
    copy(runtime, {from.as_array(), from.at, from.as_memory(), to.as_array(), to.at, to.as_memory(), extent},
         ordering);
  });
}

Status copy_box(const PlaneCopy* request, Ordering ordering) {
  if (request == nullptr) return Status::kInvalidValue;
  const auto side = [](const PlaneSide& plane) {
    return VolumeSide{{plane.x, plane.y}, 0,           plane.kind, plane.host,
                      plane.device,       plane.array, nullptr,    plane.pitch};
  };
  const VolumeCopy volume{side(request->from), side(request->to), {request->width, request->height, 1}};
  return copy_box(&volume, ordering);
}

template <class Word>
Status fill_words(void* to, std::size_t pitch, Word value, std::size_t count, std::size_t height,
                  Ordering ordering) {
  return call([&](Runtime& runtime) {
    require(count <= SIZE_MAX / sizeof value);
    fill(runtime, {address_of(to), pitch}, {reinterpret_cast<const char*>(&value), sizeof value},
         {count * sizeof value, height}, ordering);
  });
}

struct DriverFormat {
  int element;  // 1 to 3 are unsigned, of 8, 16 and 32 bits, and 8 to 10 signed; 16 and 32 are floats of that
                // size
  unsigned channels;

  // One that CUDA's runtime would refuse, if it is none of those.
  ChannelFormat translated() const {
    const bool is_float = element == 16 || element == 32, is_signed = element >= 8 && element <= 10;
    if (!is_float && !is_signed && (element < 1 || element > 3)) return {.kind = 4};
    ChannelFormat format{.kind = is_float ? 2 : is_signed ? 0 : 1};
    if (channels <= 4)
      std::fill_n(format.bits.begin(), channels, is_float ? element : 8 << (element - (is_signed ? 8 : 1)));
    return format;
  }
};

struct PlaneArray {
  std::size_t width, height;
  DriverFormat format;
};
struct VolumeArray {
  Volume extent;
  DriverFormat format;
  unsigned flags;
};

struct DriverResource {
  Resource::Kind kind;
  void* memory;
  DriverFormat format;
  std::size_t width, height, pitch;
};
struct DriverSampling {
  std::array<int, 3> address_modes;
  int linear;
  unsigned flags;
  std::array<int, 5> mipmaps;
  std::array<float, 4> border;
};

Status create_texture(std::uint64_t* handle, const DriverResource& given, const DriverSampling& how,
                      const void* view) {
  constexpr unsigned kAsIntegers = 1, kNormalized = 2, kSrgb = 16, kSeamless = 64;
  Resource resource{given.kind, given.memory, {}, given.width, given.height, given.pitch};
  if (given.kind != Resource::Kind::kArray) {
    resource.format = given.format.translated();
  } else if (const Status status = cudaGetChannelDesc(&resource.format, static_cast<Array*>(given.memory));
             status != Status::kSuccess) {
    return status;
  }
  const Sampling sampling{.address_modes = how.address_modes,
                          .linear = how.linear,
                          .normalized_read = (how.flags & kAsIntegers) == 0 && resource.format.bits[0] < 32,
                          .srgb = (how.flags & kSrgb) != 0,
                          .border = how.border,
                          .normalized_coordinates = (how.flags & kNormalized) != 0,
                          .seamless_cube = (how.flags & kSeamless) != 0};
  return cudaCreateTextureObject(handle, &resource, &sampling, view);
}

const GlobalMemory::Allocation& object_holding(Runtime& runtime, const void* pointer, Status otherwise) {
  const GlobalMemory::Allocation* object = runtime.system.memory().cells().find_object(address_of(pointer));
  require(object != nullptr, otherwise);
  return *object;
}

const Context* context_of(const Runtime& runtime, const Buffer& buffer) {
  const auto found = runtime.allocations.find(buffer.address);
  return found != runtime.allocations.end() ? found->second.context
                                            : runtime.devices[buffer.device].primary_context;
}

void describe_pointer(Runtime& runtime, void* value, int attribute, const void* pointer) {
  enum : int { kContext = 1, kKind, kOnDevice, kOnHost, kManaged = 8, kDevice, kStart = 11, kSize };
  const GlobalMemory::Allocation& object = object_holding(runtime, pointer, Status::kInvalidValue);
  const Buffer& buffer = *runtime.system.memory().find(object.address);
  const bool managed = buffer.kind == MemoryKind::kManaged;
  const std::map<int, std::uint64_t> wide = {{kContext, address_of(context_of(runtime, buffer))},
                                             {kOnDevice, address_of(pointer)},
                                             {kOnHost, address_of(pointer)},
                                             {kStart, object.address},
                                             {kSize, object.bytes}};
  const std::map<int, unsigned> narrow = {
      {kKind, buffer.on_device() || managed ? 2 : 1}, {kManaged, managed}, {kDevice, buffer.device}};
  require(attribute != kOnHost || !buffer.on_device());
  if (wide.contains(attribute)) {
    out(static_cast<std::uint64_t*>(value)) = wide.at(attribute);
  } else if (narrow.contains(attribute)) {
    out(static_cast<unsigned*>(value)) = narrow.at(attribute);
  } else {
    refuse_feature("attribute " + std::to_string(attribute) + " of cuPointerGetAttribute");
  }
}

}  // namespace

CUDA_API Status cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  IN_CONTEXT(cudaMemGetInfo(free, total));
}

CUDA_API Status cuMemAlloc_v2(void** pointer, std::size_t bytes) {
  IN_CONTEXT(bytes == 0 ? Status::kInvalidValue : cudaMalloc(pointer, bytes));
}

CUDA_API Status cuMemAllocPitch_v2(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                                   unsigned element_bytes) {
  const bool valid = element_bytes == 4 || element_bytes == 8 || element_bytes == 16;
  IN_CONTEXT(valid ? cudaMallocPitch(pointer, pitch, width, height) : Status::kInvalidValue);
}

CUDA_API Status cuMemAllocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  IN_CONTEXT(cudaMallocManaged(pointer, bytes, flags));
}

CUDA_API Status cuMemFree_v2(void* pointer) { IN_CONTEXT(cudaFree(pointer)); }

CUDA_API Status cuMemAllocAsync(void** pointer, std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMallocAsync(pointer, bytes, stream));
}
CUDA_PER_THREAD(cuMemAllocAsync, _ptsz);

CUDA_API Status cuMemFreeAsync(void* pointer, Stream* stream) { IN_CONTEXT(cudaFreeAsync(pointer, stream)); }
CUDA_PER_THREAD(cuMemFreeAsync, _ptsz);

CUDA_API Status cuMemAllocHost_v2(void** pointer, std::size_t bytes) {
  IN_CONTEXT(cudaMallocHost(pointer, bytes));
}

CUDA_API Status cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  IN_CONTEXT(cudaHostAlloc(pointer, bytes, flags));
}

CUDA_API Status cuMemFreeHost(void* pointer) { IN_CONTEXT(cudaFreeHost(pointer)); }

CUDA_API Status cuMemHostRegister_v2(void* pointer, std::size_t bytes, unsigned flags) {
  IN_CONTEXT(cudaHostRegister(pointer, bytes, flags));
}

CUDA_API Status cuMemHostUnregister(void* pointer) { IN_CONTEXT(cudaHostUnregister(pointer)); }

CUDA_API Status cuMemHostGetDevicePointer_v2(void** on_device, void* pointer, unsigned flags) {
  IN_CONTEXT(cudaHostGetDevicePointer(on_device, pointer, flags));
}

CUDA_API Status cuMemHostGetFlags(unsigned* flags, void* pointer) {
  IN_CONTEXT(cudaHostGetFlags(flags, pointer));
}

CUDA_API Status cuMemGetAddressRange_v2(std::uint64_t* start, std::size_t* bytes, const void* pointer) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    const GlobalMemory::Allocation& buffer = object_holding(runtime, pointer, Status::kNotFound);
    if (start != nullptr) *start = buffer.address;
    if (bytes != nullptr) *bytes = buffer.bytes;
  }));
}

CUDA_API Status cuPointerGetAttribute(void* value, int attribute, const void* pointer) {
  IN_CONTEXT(call([&](Runtime& runtime) { describe_pointer(runtime, value, attribute, pointer); }));
}

CUDA_API Status cuMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, Place place, unsigned flags,
                                      Stream* stream) {
  IN_CONTEXT(cudaMemPrefetchAsync_v2(pointer, bytes, place, flags, stream));
}
CUDA_PER_THREAD(cuMemPrefetchAsync_v2, _ptsz);

CUDA_API Status cuMemPrefetchAsync(const void* pointer, std::size_t bytes, int device, Stream* stream) {
  IN_CONTEXT(cudaMemPrefetchAsync_v2(pointer, bytes, place_of(device), 0, stream));
}
CUDA_PER_THREAD(cuMemPrefetchAsync, _ptsz);

CUDA_API Status cuMemAdvise_v2(const void* pointer, std::size_t bytes, int advice, Place place) {
  IN_CONTEXT(cudaMemAdvise_v2(pointer, bytes, advice, place));
}

CUDA_API Status cuMemAdvise(const void* pointer, std::size_t bytes, int advice, int device) {
  IN_CONTEXT(cudaMemAdvise_v2(pointer, bytes, advice, place_of(device)));
}

CUDA_API Status cuMemcpy(void* to, const void* from, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpy(to, from, bytes, Direction::kInferred));
}
CUDA_PER_THREAD(cuMemcpy, _ptds);

CUDA_API Status cuMemcpyAsync(void* to, const void* from, std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMemcpyAsync(to, from, bytes, Direction::kInferred, stream));
}
CUDA_PER_THREAD(cuMemcpyAsync, _ptsz);

CUDA_API Status cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpy(to, from, bytes, Direction::kHostToDevice));
}
CUDA_PER_THREAD(cuMemcpyHtoD_v2, _ptds);

CUDA_API Status cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMemcpyAsync(to, from, bytes, Direction::kHostToDevice, stream));
}
CUDA_PER_THREAD(cuMemcpyHtoDAsync_v2, _ptsz);

CUDA_API Status cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpy(to, from, bytes, Direction::kDeviceToHost));
}
CUDA_PER_THREAD(cuMemcpyDtoH_v2, _ptds);

CUDA_API Status cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMemcpyAsync(to, from, bytes, Direction::kDeviceToHost, stream));
}
CUDA_PER_THREAD(cuMemcpyDtoHAsync_v2, _ptsz);

CUDA_API Status cuMemcpyDtoD_v2(void* to, const void* from, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpy(to, from, bytes, Direction::kDeviceToDevice));
}
CUDA_PER_THREAD(cuMemcpyDtoD_v2, _ptds);

CUDA_API Status cuMemcpyDtoDAsync_v2(void* to, const void* from, std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMemcpyAsync(to, from, bytes, Direction::kDeviceToDevice, stream));
}
CUDA_PER_THREAD(cuMemcpyDtoDAsync_v2, _ptsz);

CUDA_API Status cuMemcpyPeer(void* to, Context* /*its*/, const void* from, Context* /*its*/,
                             std::size_t bytes) {
  IN_CONTEXT(cudaMemcpy(to, from, bytes, Direction::kDeviceToDevice));
}
CUDA_PER_THREAD(cuMemcpyPeer, _ptds);

CUDA_API Status cuMemcpyPeerAsync(void* to, Context* /*its*/, const void* from, Context* /*its*/,
                                  std::size_t bytes, Stream* stream) {
  IN_CONTEXT(cudaMemcpyAsync(to, from, bytes, Direction::kDeviceToDevice, stream));
}
CUDA_PER_THREAD(cuMemcpyPeerAsync, _ptsz);

CUDA_API Status cuMemcpy2D_v2(const PlaneCopy* request) { IN_CONTEXT(copy_box(request, kSynchronous)); }
CUDA_PER_THREAD(cuMemcpy2D_v2, _ptds);
CUDA_ALIAS(cuMemcpy2D_v2, cuMemcpy2DUnaligned_v2);

CUDA_API Status cuMemcpy2DAsync_v2(const PlaneCopy* request, Stream* stream) {
  IN_CONTEXT(copy_box(request, stream));
}
CUDA_PER_THREAD(cuMemcpy2DAsync_v2, _ptsz);

CUDA_API Status cuMemcpy3D_v2(const VolumeCopy* request) { IN_CONTEXT(copy_box(request, kSynchronous)); }
CUDA_PER_THREAD(cuMemcpy3D_v2, _ptds);

CUDA_API Status cuMemcpy3DAsync_v2(const VolumeCopy* request, Stream* stream) {
  IN_CONTEXT(copy_box(request, stream));
}
CUDA_PER_THREAD(cuMemcpy3DAsync_v2, _ptsz);

CUDA_API Status cuMemcpyHtoA_v2(Array* to, std::size_t offset, const void* from, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpyToArray(to, offset, 0, from, bytes, Direction::kInferred));
}
CUDA_PER_THREAD(cuMemcpyHtoA_v2, _ptds);

CUDA_API Status cuMemcpyAtoH_v2(void* to, Array* from, std::size_t offset, std::size_t bytes) {
  IN_CONTEXT(cudaMemcpyFromArray(to, from, offset, 0, bytes, Direction::kInferred));
}
CUDA_PER_THREAD(cuMemcpyAtoH_v2, _ptds);

CUDA_API Status cuMemsetD8_v2(void* to, std::uint8_t value, std::size_t count) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD8_v2, _ptds);

CUDA_API Status cuMemsetD8Async(void* to, std::uint8_t value, std::size_t count, Stream* stream) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, stream));
}
CUDA_PER_THREAD(cuMemsetD8Async, _ptsz);

CUDA_API Status cuMemsetD2D8_v2(void* to, std::size_t pitch, std::uint8_t value, std::size_t count,
                                std::size_t height) {
  IN_CONTEXT(fill_words(to, pitch, value, count, height, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD2D8_v2, _ptds);

CUDA_API Status cuMemsetD16_v2(void* to, std::uint16_t value, std::size_t count) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD16_v2, _ptds);

CUDA_API Status cuMemsetD16Async(void* to, std::uint16_t value, std::size_t count, Stream* stream) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, stream));
}
CUDA_PER_THREAD(cuMemsetD16Async, _ptsz);

CUDA_API Status cuMemsetD2D16_v2(void* to, std::size_t pitch, std::uint16_t value, std::size_t count,
                                 std::size_t height) {
  IN_CONTEXT(fill_words(to, pitch, value, count, height, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD2D16_v2, _ptds);

CUDA_API Status cuMemsetD32_v2(void* to, std::uint32_t value, std::size_t count) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD32_v2, _ptds);

CUDA_API Status cuMemsetD32Async(void* to, std::uint32_t value, std::size_t count, Stream* stream) {
  IN_CONTEXT(fill_words(to, 0, value, count, 1, stream));
}
CUDA_PER_THREAD(cuMemsetD32Async, _ptsz);

CUDA_API Status cuMemsetD2D32_v2(void* to, std::size_t pitch, std::uint32_t value, std::size_t count,
                                 std::size_t height) {
  IN_CONTEXT(fill_words(to, pitch, value, count, height, kSynchronous));
}
CUDA_PER_THREAD(cuMemsetD2D32_v2, _ptds);

CUDA_API Status cuArray3DCreate_v2(Array** array, const VolumeArray* wanted) {
  if (wanted == nullptr) return Status::kInvalidValue;
  const ChannelFormat format = wanted->format.translated();
  IN_CONTEXT(cudaMalloc3DArray(array, &format, wanted->extent, wanted->flags));
}

CUDA_API Status cuArrayCreate_v2(Array** array, const PlaneArray* wanted) {
  if (wanted == nullptr) return Status::kInvalidValue;
  const VolumeArray volume{{wanted->width, wanted->height, 0}, wanted->format, 0};
  return cuArray3DCreate_v2(array, &volume);
}

CUDA_API Status cuArrayDestroy(Array* array) { IN_CONTEXT(cudaFreeArray(array)); }

CUDA_API Status cuTexObjectCreate(std::uint64_t* handle, const DriverResource* resource,
                                  const DriverSampling* sampling, const void* view) {
  IN_CONTEXT(resource == nullptr || sampling == nullptr ? Status::kInvalidValue
                                                        : create_texture(handle, *resource, *sampling, view));
}

CUDA_API Status cuTexObjectDestroy(std::uint64_t handle) { IN_CONTEXT(cudaDestroyTextureObject(handle)); }

}  // namespace heddle::cuda
