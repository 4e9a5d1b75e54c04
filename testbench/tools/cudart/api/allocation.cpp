// Allocating device, pinned and managed memory, and asking about pointers.

#include <fmt/core.h>
#include <initializer_list>

#include "isa/support/error.h"
#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

constexpr std::uint64_t kPitchAlignment = 512;
constexpr unsigned kMapped = 2, kReadOnlyFlag = 8, kHostAllocFlags = 7, kRegisterFlags = 15;

// The program's buffer of one of these kinds that starts at `pointer`, or null.
const Buffer* buffer_from(Runtime& runtime, const void* pointer, std::initializer_list<MemoryKind> kinds) {
  const Buffer* buffer = runtime.system.memory().find(address_of(pointer));
  const bool fits = buffer != nullptr && buffer->address == address_of(pointer) && !buffer->holds_variables &&
                    std::ranges::count(kinds, buffer->kind) != 0;
  return fits ? buffer : nullptr;
}

Status free_when_idle(void* pointer, std::initializer_list<MemoryKind> kinds,
                      Status otherwise = Status::kInvalidValue) {
  return call([&](Runtime& runtime) {
    if (pointer == nullptr) return;
    const Buffer* buffer = buffer_from(runtime, pointer, kinds);
    require(buffer != nullptr, otherwise);
    runtime.forbid_in_capture("freeing memory");
    // Every context can use memory that is not a GPU's own.
    const Context* owner = runtime.allocations.at(buffer->address).context;
    if (buffer->on_device()) {
      runtime.synchronize(owner != nullptr ? *owner : runtime.context());
    } else {
      runtime.system.synchronize();
    }
    require(buffer_from(runtime, pointer, kinds) != nullptr, otherwise);
    runtime.free(address_of(pointer));
  });
}

const Buffer& host_buffer(Runtime& runtime, const void* pointer) {
  const Buffer* buffer = runtime.system.memory().find(address_of(pointer));
  require(buffer != nullptr && !buffer->on_device());
  return *buffer;
}

void* allocate_host(Runtime& runtime, MemoryKind kind, std::size_t bytes, const char* call,
                    std::optional<unsigned> flags = std::nullopt) {
  if (bytes == 0) return nullptr;
  const std::string name = fmt::format("{} #{}", call, ++runtime.allocations_made);
  try {
    const std::uint64_t address =
        kind == MemoryKind::kManaged
            ? runtime.system.allocate_managed(Runtime::device(), bytes, name).address
            : runtime.system.memory().allocate_host(Runtime::device(), kind, bytes, name).address;
    runtime.allocations[address] = {.context = &runtime.context(), .host_flags = flags};
    return pointer_to(address);
  } catch (const InputError&) {
    throw Refusal{Status::kOutOfMemory};
  }
}

enum PoolAttribute : int {
  kLastReusePolicy = 3,
  kReleaseThreshold,
  kReserved,
  kMostReserved,
  kUsed,
  kMostUsed
};

std::uint64_t& pool_figure(Pool& pool, int attribute) {
  require(attribute >= kReleaseThreshold && attribute <= kMostUsed);
  if (attribute == kReleaseThreshold) return pool.release_threshold;
  if (attribute == kReserved) return pool.reserved;
  if (attribute == kMostReserved) return pool.most_reserved;
  return attribute == kUsed ? pool.used : pool.most_used;
}

struct PoolGrant {
  Place place;
  int rights;  // none, read, or 3 for both
};

struct PoolProperties {
  int allocation_kind, shareable_as;
  Place place;
  const void* security;
  std::size_t max_bytes;  // 0 for no limit
};

}  // namespace

CUDA_API Status cudaMalloc(void** pointer, std::size_t bytes) {
  return call([&](Runtime& runtime) {
    out(pointer) = nullptr;
    if (bytes != 0) *pointer = pointer_to(runtime.allocate(bytes, "cudaMalloc"));
  });
}

CUDA_API Status cudaMalloc3D(PitchedPointer* memory, Volume extent) {
  return call([&](Runtime& runtime) {
    require(memory != nullptr);
    const std::size_t pitch = round_up(extent.width, kPitchAlignment);
    std::size_t bytes = 0;
    require(pitch >= extent.width && !__builtin_mul_overflow(pitch, extent.height, &bytes) &&
                !__builtin_mul_overflow(bytes, extent.depth, &bytes),
            Status::kOutOfMemory);
    void* pointer = bytes == 0 ? nullptr : pointer_to(runtime.allocate(bytes, "cudaMallocPitch"));
    *memory = {pointer, pitch, extent.width, extent.height};
  });
}

CUDA_API Status cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  PitchedPointer memory;
  const Status status =
      cudaMalloc3D(pointer != nullptr && pitch != nullptr ? &memory : nullptr, {width, height, 1});
  if (status != Status::kSuccess) return status;
  *pointer = memory.pointer;
  *pitch = memory.pitch;
  return status;
}

CUDA_API Status cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(pointer != nullptr && (flags == 1 || flags == 2));
    *pointer = allocate_host(runtime, MemoryKind::kManaged, bytes, "cudaMallocManaged");
  });
}

CUDA_API Status cudaFree(void* pointer) {
  return free_when_idle(pointer, {MemoryKind::kDevice, MemoryKind::kManaged});
}

CUDA_API Status cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(pointer != nullptr && flags <= kHostAllocFlags);
    *pointer = allocate_host(runtime, MemoryKind::kPinned, bytes, "cudaHostAlloc", flags);
  });
}

CUDA_API Status cudaMallocHost(void** pointer, std::size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

CUDA_API Status cudaFreeHost(void* pointer) { return free_when_idle(pointer, {MemoryKind::kPinned}); }

CUDA_API Status cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call([&](Runtime& runtime) {
    AddressSpace& memory = runtime.system.memory();
    const std::uint64_t address = address_of(pointer);
    require(pointer != nullptr && bytes != 0 && flags <= kRegisterFlags && is_host_range(address, bytes));
    const auto next = memory.buffers().lower_bound(address);
    const Buffer* overlap = memory.find(address);
    if (overlap == nullptr && next != memory.buffers().end() && next->first - address < bytes)
      overlap = &next->second;
    if (overlap != nullptr) {
      throw Refusal{overlap->kind == MemoryKind::kMapped ? Status::kAlreadyRegistered
                                                         : Status::kInvalidValue};
    }
    memory.map_host(Runtime::device(), {static_cast<std::byte*>(pointer), bytes},
                    fmt::format("cudaHostRegister #{}", ++runtime.allocations_made));
    memory.cells().set_rights(address, GlobalMemory::kEveryDevice, (flags & kReadOnlyFlag) != 0);
    runtime.allocations[address] = {.context = &runtime.context(), .host_flags = flags};
  });
}

CUDA_API Status cudaHostUnregister(void* pointer) {
  if (pointer == nullptr) return call([](Runtime&) { require(false); });
  return free_when_idle(pointer, {MemoryKind::kMapped}, Status::kNotRegistered);
}

CUDA_API Status cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return call([&](Runtime& runtime) {
    host_buffer(runtime, pointer);
    require(flags == 0);
    out(device_pointer) = pointer;
  });
}

CUDA_API Status cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Runtime& runtime) {
    const auto found = runtime.allocations.find(host_buffer(runtime, pointer).address);
    require(found != runtime.allocations.end() && found->second.host_flags);
    out(flags) = *found->second.host_flags | kMapped;
  });
}

CUDA_API Status cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&](Runtime& runtime) {
    if (free != nullptr) *free = runtime.system.memory().free_bytes(Runtime::device());
    if (total != nullptr) *total = runtime.system.memory().total_bytes();
  });
}

CUDA_API Status cudaPointerGetAttributes(PointerAttributes* attributes, const void* pointer) {
  return call([&](Runtime& runtime) {
    using Kind = PointerAttributes::Kind;
    out(attributes) = {.host_pointer = pointer};
    const Buffer* buffer = runtime.system.memory().find(address_of(pointer));
    if (buffer == nullptr) return;
    const Kind on_host = buffer->kind == MemoryKind::kManaged ? Kind::kManaged : Kind::kHost;
    *attributes = {buffer->on_device() ? Kind::kDevice : on_host, static_cast<int>(buffer->device), pointer,
                   buffer->on_device() ? nullptr : pointer};
  });
}

CUDA_API Status cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, Pool* pool, Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.captures.refuse(runtime.stream_id(stream), "cudaMallocAsync");
    const unsigned device = runtime.system.streams().traits(runtime.stream_id(stream)).device;
    Pool& from =
        pool != nullptr ? runtime.pools.at(pool, Status::kInvalidValue) : *runtime.devices[device].pool;
    out(pointer) = nullptr;
    if (bytes == 0) return;
    require(bytes <= from.max_bytes - from.used, Status::kOutOfMemory);
    // Frees that are still queued may make the room.
    if (bytes > runtime.system.memory().free_bytes(from.device)) runtime.system.synchronize();
    *pointer = pointer_to(runtime.allocate(bytes, "cudaMallocAsync", &from));
    from.most_used = std::max(from.most_used, from.used += bytes);
    from.reserved = std::max(from.reserved, from.used);
    from.most_reserved = std::max(from.most_reserved, from.reserved);
  });
}
CUDA_PER_THREAD(cudaMallocFromPoolAsync, _ptsz);

CUDA_API Status cudaMallocAsync(void** pointer, std::size_t bytes, Stream* stream) {
  return cudaMallocFromPoolAsync(pointer, bytes, nullptr, stream);
}
CUDA_PER_THREAD(cudaMallocAsync, _ptsz);

CUDA_API Status cudaFreeAsync(void* pointer, Stream* stream) {
  return call([&](Runtime& runtime) {
    const StreamId id = runtime.stream_id(stream);
    if (pointer == nullptr) return;
    runtime.captures.refuse(id, "cudaFreeAsync");
    require(buffer_from(runtime, pointer, {MemoryKind::kDevice}) != nullptr);
    runtime.leave_pool(address_of(pointer));
    runtime.system.streams().enqueue_regardless(id, [&runtime, pointer](const Streams::Done& done) {
      if (buffer_from(runtime, pointer, {MemoryKind::kDevice}) != nullptr) runtime.free(address_of(pointer));
      done();
    });
  });
}
CUDA_PER_THREAD(cudaFreeAsync, _ptsz);

CUDA_API Status cudaDeviceGetDefaultMemPool(Pool** pool, int device) {
  return call(
      [&](Runtime& runtime) { out(pool) = runtime.devices[runtime.device_number(device)].default_pool; });
}

CUDA_API Status cudaDeviceGetMemPool(Pool** pool, int device) {
  return call([&](Runtime& runtime) { out(pool) = runtime.devices[runtime.device_number(device)].pool; });
}

CUDA_API Status cudaDeviceSetMemPool(int device, Pool* pool) {
  return call([&](Runtime& runtime) {
    require(runtime.pools.at(pool, Status::kInvalidValue).device == runtime.device_number(device));
    runtime.devices[device].pool = pool;
  });
}

CUDA_API Status cudaMemPoolCreate(Pool** pool, const void* properties) {
  return call([&](Runtime& runtime) {
    const PoolProperties& wanted = out(static_cast<const PoolProperties*>(properties));
    const Location place = runtime.location_of(wanted.place);
    if (place == kHost || wanted.allocation_kind != 1) refuse_feature("a pool of host or managed memory");
    if (wanted.shareable_as != 0) refuse_feature("a memory pool that processes share");
    require(pool != nullptr);
    *pool = runtime.pools.add({static_cast<unsigned>(place)});
    if (wanted.max_bytes != 0) (*pool)->max_bytes = wanted.max_bytes;
  });
}

CUDA_API Status cudaMemPoolDestroy(Pool* pool) {
  return call([&](Runtime& runtime) {
    DeviceState& state = runtime.devices[runtime.pools.at(pool, Status::kInvalidValue).device];
    require(pool != state.default_pool);
    if (state.pool == pool) state.pool = state.default_pool;
    for (auto& [address, allocation] : runtime.allocations) {
      if (allocation.pool == pool) allocation.pool = nullptr;
    }
    runtime.pools.remove(pool);
  });
}

CUDA_API Status cudaMemPoolGetAttribute(Pool* pool, int attribute, void* value) {
  return call([&](Runtime& runtime) {
    runtime.pools.at(pool, Status::kInvalidValue);
    if (attribute >= 1 && attribute <= kLastReusePolicy) {
      out(static_cast<int*>(value)) = pool->reuse_policies.at(attribute - 1);
    } else {
      out(static_cast<std::uint64_t*>(value)) = pool_figure(*pool, attribute);
    }
  });
}

CUDA_API Status cudaMemPoolSetAttribute(Pool* pool, int attribute, const void* value) {
  return call([&](Runtime& runtime) {
    runtime.pools.at(pool, Status::kInvalidValue);
    if (attribute >= 1 && attribute <= kLastReusePolicy) {
      pool->reuse_policies.at(attribute - 1) = out(static_cast<const int*>(value));
      return;
    }
    // A high-water mark can only be reset.
    const std::uint64_t number = out(static_cast<const std::uint64_t*>(value));
    require(attribute == kReleaseThreshold || (number == 0 && attribute != kReserved && attribute != kUsed));
    pool_figure(*pool, attribute) = attribute == kReleaseThreshold ? number
                                    : attribute == kMostReserved   ? pool->reserved
                                                                   : pool->used;
  });
}

// What a pool keeps is only a figure: other allocations can use that memory, as they can on a GPU.
CUDA_API Status cudaMemPoolTrimTo(Pool* pool, std::size_t bytes) {
  return call([&](Runtime& runtime) {
    runtime.pools.at(pool, Status::kInvalidValue);
    pool->reserved = std::clamp<std::uint64_t>(bytes, pool->used, pool->reserved);
  });
}

CUDA_API Status cudaMemPoolSetAccess(Pool* pool, const void* grants, std::size_t count) {
  return call([&](Runtime& runtime) {
    runtime.pools.at(pool, Status::kInvalidValue);
    require(grants != nullptr || count == 0);
    for (const PoolGrant& grant : std::span(static_cast<const PoolGrant*>(grants), count)) {
      const Location peer = runtime.location_of(grant.place);
      require(peer != kHost && (grant.rights == 0 || grant.rights == 3));
      require(grant.rights != 0 || static_cast<unsigned>(peer) != pool->device, Status::kInvalidDevice);
      pool->peers = grant.rights != 0 ? pool->peers | bit(peer) : pool->peers & ~bit(peer);
      runtime.update_rights();
    }
  });
}

}  // namespace heddle::cuda
