// Devices, their limits and their peers; errors and versions.

#include <algorithm>
#include <cstdio>
#include <utility>

#include "systemc/host/driver/launch_checks.h"
#include "testbench/tools/cudart/attributes.h"
#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kMapHostFlag = 8;

enum Limit : int {
  kStackBytes,
  kPrintBytes,
  kHeapBytes,
  kPendingLaunches = 4,
  kFetchBytes,
  kPersistingBytes
};

bool can_reach(const Runtime& runtime, int device, int peer) {
  return runtime.device_number(device) != runtime.device_number(peer);
}

// For what can be asked with no GPU at all.
Status answer(int* place, int value) {
  if (place == nullptr) return this_thread().last_error = Status::kInvalidValue;
  *place = value;
  return Status::kSuccess;
}

}  // namespace

CUDA_API Status cudaGetLastError() {
  const Status last = cudaPeekAtLastError();
  this_thread().last_error = Status::kSuccess;
  return last;
}

CUDA_API Status cudaPeekAtLastError() {
  // A kernel's failure stays.
  inquire([](Runtime&) {
    if (const Context* context = this_thread().current()) require_no_error(context->error);
  });
  return this_thread().last_error;
}

CUDA_API const char* cudaGetErrorName(Status status) {
  return text_of(status) != nullptr ? text_of(status)->runtime_name : "unrecognized error code";
}

CUDA_API const char* cudaGetErrorString(Status status) {
  return text_of(status) != nullptr ? text_of(status)->description : "unrecognized error code";
}

CUDA_API Status cudaRuntimeGetVersion(int* version) { return answer(version, heddle_runtime_version); }

CUDA_API Status cudaDriverGetVersion(int* version) { return answer(version, kDriverVersion); }

CUDA_API Status cudaGetDeviceCount(int* count) {
  return inquire([&](Runtime& runtime) { out(count) = static_cast<int>(runtime.devices.size()); });
}

CUDA_API Status cudaGetDevice(int* device) {
  return inquire([&](Runtime&) { out(device) = static_cast<int>(Runtime::device()); });
}

CUDA_API Status cudaSetDevice(int device) {
  return inquire([&](Runtime& runtime) {
    ThreadState& thread = this_thread();
    Context& primary = runtime.hold_primary_context(runtime.device_number(device));
    thread.pop();
    thread.push(&primary);
  });
}

CUDA_API Status cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return inquire([&](Runtime& runtime) {
    Context& primary = runtime.hold_primary_context(runtime.device_number(device));
    require(flags <= 1 && (device_flags & ~kContextFlags) == 0);
    if (flags == 1) primary.flags = device_flags;
  });
}

// All the GPUs are alike.
CUDA_API Status cudaChooseDevice(int* device, const void* properties) {
  return inquire([&](Runtime&) {
    require(properties != nullptr);
    out(device) = 0;
  });
}

CUDA_API Status cudaSetValidDevices(const int* devices, int count) {
  return inquire([&](Runtime& runtime) {
    require(count == 0 || (count > 0 && devices != nullptr));
    const std::span listed(devices, count);
    for (const int device : listed)
      require(device >= 0 && std::cmp_less(device, runtime.devices.size()) &&
              std::ranges::count(listed, device) == 1);
    // The list only says which GPU a thread gets if it has chosen none.
    if (ThreadState& thread = this_thread(); thread.current() == nullptr)
      thread.device = count > 0 ? devices[0] : 0;
  });
}

CUDA_API Status cudaSetDeviceFlags(unsigned flags) {
  return cudaInitDevice(static_cast<int>(Runtime::device()), flags, 1);
}

CUDA_API Status cudaGetDeviceFlags(unsigned* flags) {
  return inquire([&](Runtime& runtime) {
    const Context* current = this_thread().current();
    out(flags) = (current != nullptr ? current : runtime.devices[Runtime::device()].primary_context)->flags |
                 kMapHostFlag;
  });
}

CUDA_API Status heddle_device_properties(void* properties, int device, int cuda_major) {
  return inquire([&](Runtime& runtime) {
    require(properties != nullptr);
    write_properties(runtime.config(), runtime.physical_device(device), cuda_major, properties);
  });
}

CUDA_API Status cudaGetDeviceProperties(void* properties, int device) {
  return heddle_device_properties(properties, device, 13);
}

CUDA_API Status cudaDeviceGetAttribute(int* value, int attribute, int device) {
  return inquire([&](Runtime& runtime) {
    const std::optional<int> found =
        attribute_of(runtime.config(), runtime.physical_device(device), attribute);
    if (!found) throw Refusal{Status::kInvalidValue};
    out(value) = *found;
  });
}

CUDA_API Status cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return inquire([&](Runtime& runtime) {
    require(text != nullptr && size > 0);
    std::snprintf(text, size, "0000:%02X:00.0", runtime.physical_device(device) + 1);
  });
}

CUDA_API Status cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return inquire([&](Runtime& runtime) {
    require(text != nullptr);
    const std::string_view id = text;
    const char* bus = std::ranges::count(id, ':') == 2 ? text + id.find(':') + 1 : text;
    const auto found =
        std::ranges::find(runtime.devices, std::strtoul(bus, nullptr, 16) - 1, &DeviceState::physical);
    require(found != runtime.devices.end(), Status::kInvalidDevice);
    out(device) = static_cast<int>(found - runtime.devices.begin());
  });
}

CUDA_API Status cudaDeviceSynchronize() {
  return call([](Runtime& runtime) {
    runtime.captures.forbid(runtime.context().id, "cudaDeviceSynchronize");
    runtime.synchronize(runtime.context());
  });
}
CUDA_ALIAS(cudaDeviceSynchronize, cudaThreadSynchronize);

CUDA_API Status cudaDeviceReset() {
  this_thread().last_error = Status::kSuccess;
  return inquire([](Runtime& runtime) {
    DeviceState& state = runtime.devices[Runtime::device()];
    runtime.close(*state.primary_context);
    if (std::exchange(state.runtime_holds_primary, false)) --state.primary_references;
  });
}
CUDA_ALIAS(cudaDeviceReset, cudaThreadExit);

CUDA_API Status cudaDeviceGetLimit(std::size_t* value, int limit) {
  return call([&](Runtime& runtime) {
    const Context& state = runtime.context();
    std::map<int, std::size_t> limits = state.limits;
    limits.insert({{kStackBytes, state.stack_bytes},
                   {kPrintBytes, DeviceServices::kPrintBytes},
                   {kHeapBytes, runtime.system.launcher().launch_memory().heap_bytes(state.id)},
                   {kPendingLaunches, 2048},
                   {kFetchBytes, runtime.config().memory.l2.fetch_bytes},
                   {kPersistingBytes, 0}});
    require(limits.contains(limit), Status::kUnsupportedLimit);
    out(value) = limits[limit];
  });
}
CUDA_ALIAS(cudaDeviceGetLimit, cudaThreadGetLimit);

CUDA_API Status cudaDeviceSetLimit(int limit, std::size_t value) {
  return call([&](Runtime& runtime) {
    if (limit == kStackBytes) {
      require(value <= kMaxLocalBytes);
      runtime.context().stack_bytes = round_up(value, 16);
    } else if (limit == kHeapBytes) {
      require(value <= runtime.system.memory().free_bytes(Runtime::device()), Status::kOutOfMemory);
      runtime.synchronize(runtime.context());
      LaunchMemory& memory = runtime.system.launcher().launch_memory();
      require(!memory.heap_was_used(runtime.context().id));
      memory.set_heap_bytes(runtime.context().id, value);
    } else if (limit == kPersistingBytes) {
      if (value != 0) refuse_feature("setting part of the L2 aside (cudaLimitPersistingL2CacheSize)");
    } else {
      require(limit == kPrintBytes || limit == kPendingLaunches || limit == kFetchBytes,
              Status::kUnsupportedLimit);
      if (limit != kFetchBytes) runtime.context().limits[limit] = value;  // that one is only a hint
    }
  });
}
CUDA_ALIAS(cudaDeviceSetLimit, cudaThreadSetLimit);

CUDA_API Status cudaDeviceSetCacheConfig(int preference) {
  return call([&](Runtime& runtime) {
    require(preference >= 0 && preference <= 3);
    runtime.context().cache_preference = preference;
  });
}
CUDA_ALIAS(cudaDeviceSetCacheConfig, cudaThreadSetCacheConfig);

CUDA_API Status cudaDeviceGetCacheConfig(int* preference) {
  return call([&](Runtime& runtime) { out(preference) = runtime.context().cache_preference; });
}
CUDA_ALIAS(cudaDeviceGetCacheConfig, cudaThreadGetCacheConfig);

// Banks are always four bytes wide, and on such a GPU the setting does nothing.
CUDA_API Status cudaDeviceSetSharedMemConfig(int width) {
  return call([&](Runtime&) { require(width >= 0 && width <= 2); });
}

CUDA_API Status cudaDeviceGetSharedMemConfig(int* width) {
  return call([&](Runtime&) { out(width) = 1; });
}

CUDA_API Status cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return inquire([&](Runtime& runtime) { out(can) = can_reach(runtime, device, peer); });
}

CUDA_API Status cudaDeviceGetP2PAttribute(int* value, int attribute, int from, int to) {
  return inquire([&](Runtime& runtime) {
    require(can_reach(runtime, from, to), Status::kInvalidDevice);
    require(attribute >= 1 && attribute <= 5);
    out(value) = attribute >= 2 && attribute <= 4;  // access, atomics and arrays
  });
}

CUDA_API Status cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(can_reach(runtime, static_cast<int>(Runtime::device()), peer), Status::kPeerAccessUnsupported);
    require(flags == 0);
    require(runtime.context().peers.insert(peer).second, Status::kPeerAccessEnabled);
    runtime.update_rights();
  });
}

CUDA_API Status cudaDeviceDisablePeerAccess(int peer) {
  return call([&](Runtime& runtime) {
    runtime.synchronize(runtime.context());
    require(runtime.context().peers.erase(runtime.device_number(peer)) != 0, Status::kPeerAccessNotEnabled);
    runtime.update_rights();
  });
}

// As without a profiler attached, these do nothing; and no line of the L2 ever persists.
CUDA_API Status cudaProfilerStart() {
  return call([](Runtime&) {});
}
CUDA_ALIAS(cudaProfilerStart, cudaProfilerStop);
CUDA_ALIAS(cudaProfilerStart, cudaCtxResetPersistingL2Cache);

}  // namespace heddle::cuda
