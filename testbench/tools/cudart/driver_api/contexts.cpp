// The driver's devices and contexts.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/core.h>

#include "testbench/tools/cudart/attributes.h"
#include "testbench/tools/cudart/driver_api/driver_call.h"
#include "testbench/tools/cudart/exec.h"

namespace heddle::cuda {
namespace {

Status error_text(Status status, const char** text, const char* StatusText::* which) {
  if (text == nullptr) return Status::kInvalidValue;
  const StatusText* found = text_of(status);
  *text = found != nullptr && found->driver_name != nullptr ? found->*which : nullptr;
  return *text != nullptr ? Status::kSuccess : Status::kInvalidValue;
}

Context& live_context(const Runtime& runtime, const Context* handle) {
  Context& context = runtime.contexts.at(handle, Status::kInvalidContext);
  require(context.active, Status::kContextDestroyed);
  return context;
}

// The file of the program or the library that holds this code.
std::string file_holding(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 ? std::filesystem::path(found.dli_fname).filename().string()
                                   : "this program";
}

// The newest form of the entry point that a program of that CUDA version knows.
void* find_entry_point(const std::string& name, int version, bool per_thread) {
  static const std::map<std::string, int> kSince = {
      {"cuCtxCreate_v3", 11040},    {"cuCtxCreate_v4", 12050},        {"cuGetProcAddress_v2", 12000},
      {"cuMemAdvise_v2", 12020},    {"cuMemPrefetchAsync_v2", 12020}, {"cuStreamGetCtx_v2", 12050},
      {"cuCtxGetDevice_v2", 13000}, {"cuCtxSynchronize_v2", 13000}};
  Dl_info self{};
  dladdr(&kSince, &self);
  static void* const library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  for (const char* form : {"_v4", "_v3", "_v2", ""}) {
    const std::string full = name + form;
    if (kSince.contains(full) && kSince.at(full) > version) continue;
    for (const char* stream : {"_ptsz", "_ptds", ""}) {
      if (*stream != '\0' && !per_thread) continue;
      if (void* found = dlsym(library, (full + stream).c_str())) return found;
    }
  }
  return nullptr;
}

}  // namespace

DriverCall::DriverCall(Needs needs) {
  this_thread().in_driver_call = true;
  status_ = inquire([&](Runtime& runtime) {
    require(runtime.driver_initialized, Status::kNotInitialized);
    if (needs == Needs::kContext) runtime.context();
  });
}

DriverCall::~DriverCall() {
  this_thread().last_error = last_error_;
  this_thread().in_driver_call = false;
}

Status DriverCall::translated(Status status) {
  if (status == Status::kInvalidFunction) return Status::kInvalidHandle;
  return text_of(status)->driver_name != nullptr ? status : Status::kInvalidValue;
}

CUDA_API Status cuInit(unsigned flags) {
  if (flags != 0) return Status::kInvalidValue;
  return inquire([](Runtime&) {});
}

CUDA_API Status cuDriverGetVersion(int* version) {
  return version != nullptr ? cudaDriverGetVersion(version) : Status::kInvalidValue;
}

CUDA_API Status cuGetErrorName(Status status, const char** name) {
  return error_text(status, name, &StatusText::driver_name);
}

CUDA_API Status cuGetErrorString(Status status, const char** text) {
  return error_text(status, text, &StatusText::description);
}

CUDA_API Status cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags,
                                    int* outcome) {
  if (name == nullptr || function == nullptr) return Status::kInvalidValue;
  *function = find_entry_point(name, version, flags == 2);
  if (outcome != nullptr) *outcome = *function == nullptr;
  return Status::kSuccess;
}

CUDA_API Status cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  const Status status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return status == Status::kSuccess && *function == nullptr ? Status::kNotFound : status;
}

CUDA_API Status cudaGetDriverEntryPointByVersion(const char* name, void** function, int version,
                                                 std::uint64_t flags, int* outcome) {
  return cuGetProcAddress_v2(name, function, version,
                             flags == 0 && this_thread().per_thread_default ? 2 : flags, outcome);
}
CUDA_PER_THREAD(cudaGetDriverEntryPointByVersion, _ptsz);

CUDA_API Status cudaGetDriverEntryPoint(const char* name, void** function, std::uint64_t flags,
                                        int* outcome) {
  return cudaGetDriverEntryPointByVersion(name, function, heddle_runtime_version, flags, outcome);
}
CUDA_PER_THREAD(cudaGetDriverEntryPoint, _ptsz);

// NVIDIA's own runtime and libraries start with this undocumented call. Its compilers do well without an
// answer.
CUDA_API Status cuGetExportTable() {
  const std::string caller = file_holding(__builtin_return_address(0));
  const auto is_caller = [&](const char* library) { return caller.starts_with(library); };
  if (std::ranges::none_of(std::array{"libnvrtc", "libnvJitLink", "libnvfatbin", "libnvvm"}, is_caller)) {
    report_refusal("the static CUDA runtime in " + caller,
                   fmt::format("error: {} {}; cuBLAS and the like cannot run", caller, kStaticRuntimeAdvice));
  }
  return Status::kNotSupported;
}

CUDA_API Status cuDeviceGetCount(int* count) { AFTER_INIT(cudaGetDeviceCount(count)); }

CUDA_API Status cuDeviceGet(int* device, int ordinal) {
  AFTER_INIT(
      inquire([&](Runtime& runtime) { out(device) = static_cast<int>(runtime.device_number(ordinal)); }));
}

CUDA_API Status cuDeviceGetName(char* name, int size, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    runtime.device_number(device);
    require(name != nullptr && size > 0);
    std::snprintf(name, size, "%s", runtime.config().chip.product.c_str());
  }));
}

CUDA_API Status cuDeviceGetUuid_v2(std::array<char, 16>* uuid, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) { out(uuid) = uuid_of(runtime.physical_device(device)); }));
}
CUDA_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);

CUDA_API Status cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    runtime.device_number(device);
    out(bytes) = runtime.system.memory().total_bytes();
  }));
}

CUDA_API Status cuDeviceGetAttribute(int* value, int attribute, int device) {
  AFTER_INIT(cudaDeviceGetAttribute(value, attribute, device));
}

CUDA_API Status cuDeviceComputeCapability(int* major, int* minor, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    runtime.device_number(device);
    out(major) = static_cast<int>(runtime.config().chip.compute_major);
    out(minor) = static_cast<int>(runtime.config().chip.compute_minor);
  }));
}

CUDA_API Status cuDeviceGetPCIBusId(char* text, int size, int device) {
  AFTER_INIT(cudaDeviceGetPCIBusId(text, size, device));
}

CUDA_API Status cuDeviceCanAccessPeer(int* can, int device, int peer) {
  AFTER_INIT(cudaDeviceCanAccessPeer(can, device, peer));
}

CUDA_API Status cuDevicePrimaryCtxRetain(Context** context, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    DeviceState& state = runtime.devices[runtime.device_number(device)];
    out(context) = state.primary_context;
    state.primary_context->active = true;
    ++state.primary_references;
  }));
}

CUDA_API Status cuDevicePrimaryCtxRelease_v2(int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    DeviceState& state = runtime.devices[runtime.device_number(device)];
    require(state.primary_references != 0, Status::kInvalidContext);
    if (--state.primary_references != 0) return;
    state.runtime_holds_primary = false;
    runtime.close(*state.primary_context);
  }));
}
CUDA_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

CUDA_API Status cuDevicePrimaryCtxReset_v2(int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    runtime.close(*runtime.devices[runtime.device_number(device)].primary_context);
  }));
}
CUDA_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

CUDA_API Status cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    Context& primary = *runtime.devices[runtime.device_number(device)].primary_context;
    require((flags & ~kContextFlags) == 0);
    primary.flags = flags;
  }));
}
CUDA_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

CUDA_API Status cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    const Context& primary = *runtime.devices[runtime.device_number(device)].primary_context;
    out(flags) = primary.flags;
    out(active) = primary.active;
  }));
}

CUDA_API Status cuCtxCreate_v2(Context** context, unsigned flags, int device) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    require(context != nullptr && (flags & ~kContextFlags) == 0);
    this_thread().push(*context = &runtime.create_context(runtime.device_number(device)));
    (*context)->flags = flags;
  }));
}

CUDA_API Status cuCtxCreate_v3(Context** context, const void* /*affinities*/, int count, unsigned flags,
                               int device) {
  if (count != 0) AFTER_INIT(inquire([](Runtime&) { refuse_feature("a context on some of the SMs"); }));
  return cuCtxCreate_v2(context, flags, device);
}

CUDA_API Status cuCtxCreate_v4(Context** context, const std::pair<const void*, int>* affinities,
                               unsigned flags, int device) {
  return cuCtxCreate_v3(context, nullptr, affinities != nullptr ? affinities->second : 0, flags, device);
}

CUDA_API Status cuCtxDestroy_v2(Context* context) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    const unsigned device = live_context(runtime, context).device;
    require(context != runtime.devices[device].primary_context, Status::kInvalidContext);
    runtime.close(*context);
    if (this_thread().current() == context) this_thread().pop();
  }));
}

CUDA_API Status cuCtxPushCurrent_v2(Context* context) {
  AFTER_INIT(inquire(
      [&](Runtime& runtime) { this_thread().push(&runtime.contexts.at(context, Status::kInvalidContext)); }));
}

CUDA_API Status cuCtxPopCurrent_v2(Context** context) {
  AFTER_INIT(inquire([&](Runtime&) {
    require(this_thread().current() != nullptr, Status::kInvalidContext);
    if (context != nullptr) *context = this_thread().current();
    this_thread().pop();
  }));
}

CUDA_API Status cuCtxSetCurrent(Context* context) {
  AFTER_INIT(inquire([&](Runtime& runtime) {
    if (context != nullptr) runtime.contexts.at(context, Status::kInvalidContext);
    this_thread().pop();
    if (context != nullptr) this_thread().push(context);
  }));
}

CUDA_API Status cuCtxGetCurrent(Context** context) {
  AFTER_INIT(inquire([&](Runtime&) { out(context) = this_thread().current(); }));
}

CUDA_API Status cuCtxGetDevice(int* device) { IN_CONTEXT(cudaGetDevice(device)); }
CUDA_API Status cuCtxGetFlags(unsigned* flags) { IN_CONTEXT(cudaGetDeviceFlags(flags)); }
CUDA_API Status cuCtxSynchronize() { IN_CONTEXT(cudaDeviceSynchronize()); }
CUDA_API Status cuCtxGetLimit(std::size_t* value, int limit) { IN_CONTEXT(cudaDeviceGetLimit(value, limit)); }
CUDA_API Status cuCtxSetLimit(int limit, std::size_t value) { IN_CONTEXT(cudaDeviceSetLimit(limit, value)); }
CUDA_API Status cuCtxGetCacheConfig(int* preference) { IN_CONTEXT(cudaDeviceGetCacheConfig(preference)); }
CUDA_API Status cuCtxSetCacheConfig(int preference) { IN_CONTEXT(cudaDeviceSetCacheConfig(preference)); }

CUDA_API Status cuCtxGetDevice_v2(int* device, Context* context) {
  if (context == nullptr) return cuCtxGetDevice(device);
  AFTER_INIT(inquire(
      [&](Runtime& runtime) { out(device) = static_cast<int>(live_context(runtime, context).device); }));
}

CUDA_API Status cuCtxSynchronize_v2(Context* context) {
  if (context == nullptr) return cuCtxSynchronize();
  AFTER_INIT(inquire([&](Runtime& runtime) {
    runtime.captures.forbid(live_context(runtime, context).id, "cuCtxSynchronize");
    runtime.synchronize(live_context(runtime, context));
  }));
}

CUDA_API Status cuCtxGetApiVersion(Context* /*context*/, unsigned* version) {
  AFTER_INIT(inquire([&](Runtime&) { out(version) = 3020; }));
}

CUDA_API Status cuCtxGetStreamPriorityRange(int* lowest, int* highest) {
  IN_CONTEXT(cudaDeviceGetStreamPriorityRange(lowest, highest));
}

CUDA_API Status cuCtxEnablePeerAccess(Context* peer, unsigned flags) {
  int device = 0;
  const Status status = cuCtxGetDevice_v2(&device, peer);
  IN_CONTEXT(status != Status::kSuccess ? status : cudaDeviceEnablePeerAccess(device, flags));
}

CUDA_API Status cuCtxDisablePeerAccess(Context* peer) {
  int device = 0;
  const Status status = cuCtxGetDevice_v2(&device, peer);
  IN_CONTEXT(status != Status::kSuccess ? status : cudaDeviceDisablePeerAccess(device));
}

}  // namespace heddle::cuda
