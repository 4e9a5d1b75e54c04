// What the compiler's own code calls to register and launch kernels; the other launches; kernels' attributes.

#include <cstring>

#include "testbench/tools/cudart/fat_binary.h"
#include "testbench/tools/cudart/kernels.h"
#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

enum KernelSetting : int {
  kMaxDynamicShared = 8,
  kCarveout,
  kClusterWidth = 11,
  kClusterHeight,
  kClusterDepth,
  kLargeClusters,
  kPreferredClusterPolicy
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
CUDA_API Image* __cudaRegisterFatBinary(const void* wrapper) {
  Image* image = nullptr;
  with_images([&](Images& images) {
    image = images.add(
        {.bytes = fat_binary_at(wrapper), .is_fat = true, .separately_compiled = is_linked_wrapper(wrapper)});
  });
  return image;
}

CUDA_API void __cudaRegisterFatBinaryEnd(Image* /*image*/) {}

CUDA_API void __cudaUnregisterFatBinary(Image* image) { forget_image(image); }

// This and the next two take further arguments, which say nothing that the PTX does not.
CUDA_API void __cudaRegisterFunction(Image* image, const void* host_function, const char* /*same*/,
                                     const char* name) {
  with_images([&](Images& images) { images.add_kernel(*image, name, host_function); });
}

CUDA_API void __cudaRegisterVar(Image* image, const void* host_variable, const char* /*same*/,
                                const char* name) {
  with_images([&](Images& images) { images.add_variable(*image, name, host_variable); });
}

CUDA_API void __cudaRegisterManagedVar(Image* image, void** host_pointer, const char* /*same*/,
                                       const char* name) {
  with_images([&](Images&) { image->managed[name] = host_pointer; });
}

// Before the host first uses a managed variable.
CUDA_API char __cudaInitModule(Image* image) {
  const Status status =
      inquire([&](Runtime& runtime) { runtime.context().code.module(runtime.images.at(image)); });
  return status == Status::kSuccess ? 1 : 0;
}

CUDA_API unsigned __cudaPushCallConfiguration(Size3 grid, Size3 block, std::size_t shared_bytes,
                                              Stream* stream) {
  this_thread().configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

CUDA_API Status __cudaPopCallConfiguration(Size3* grid, Size3* block, std::size_t* shared_bytes,
                                           Stream** stream) {
  std::vector<LaunchRequest>& configurations = this_thread().configurations;
  if (configurations.empty()) return Status::kInvalidConfiguration;
  *grid = configurations.back().grid;
  *block = configurations.back().block;
  *shared_bytes = configurations.back().shared_bytes;
  *stream = configurations.back().stream;
  configurations.pop_back();
  return Status::kSuccess;
}

CUDA_API Status cudaGetKernel(KernelHandle** kernel, const void* function) {
  return inquire([&](Runtime& runtime) { out(kernel) = &runtime.images.kernel(function); });
}
CUDA_ALIAS(cudaGetKernel, __cudaGetKernel);
CUDA_ALIAS(cudaGetKernel, cudaGetFuncBySymbol);

CUDA_API Status cudaLaunchKernel(const void* function, Size3 grid, Size3 block, void** arguments,
                                 std::size_t shared_bytes, Stream* stream) {
  return call([&](Runtime& runtime) {
    launch(runtime, function, {grid, block, shared_bytes, stream}, false, arguments);
  });
}
CUDA_PER_THREAD(cudaLaunchKernel, _ptsz);
CUDA_ALIAS(cudaLaunchKernel, __cudaLaunchKernel);
CUDA_PER_THREAD(__cudaLaunchKernel, _ptsz);
// NOLINTEND(bugprone-reserved-identifier)

CUDA_API Status cudaLaunchCooperativeKernel(const void* function, Size3 grid, Size3 block, void** arguments,
                                            std::size_t shared_bytes, Stream* stream) {
  return call([&](Runtime& runtime) {
    launch(runtime, function, {grid, block, shared_bytes, stream}, true, arguments);
  });
}
CUDA_PER_THREAD(cudaLaunchCooperativeKernel, _ptsz);

CUDA_API Status cudaLaunchKernelExC(const LaunchRequest* request, const void* function, void** arguments) {
  return call([&](Runtime& runtime) { launch(runtime, function, out(request), false, arguments); });
}
CUDA_PER_THREAD(cudaLaunchKernelExC, _ptsz);

CUDA_API Status cudaFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return call([&](Runtime& runtime) {
    const LoadedKernel kernel(runtime, function);
    std::size_t constant_bytes = 0;
    for (const Symbol& symbol : kernel.context.code.module(*kernel.handle.image).symbols()) {
      if (symbol.constant) constant_bytes += symbol.bytes;
    }
    const ChipConfig& chip = runtime.config().chip;
    out(attributes) = {.shared_bytes = kernel.info.shared_bytes,
                       .constant_bytes = constant_bytes,
                       .local_bytes = kernel.info.local_bytes,
                       .max_block_threads = static_cast<int>(kernel.info.max_block_threads),
                       .registers = static_cast<int>(kernel.info.registers),
                       .ptx_version = kernel.handle.image->architecture,
                       .binary_version = static_cast<int>(10 * chip.compute_major + chip.compute_minor),
                       .max_dynamic_shared_bytes = kernel.max_dynamic_shared_bytes,
                       .shared_carveout = kernel.settings.shared_carveout,
                       .needs_cluster = kernel.code.explicit_cluster,
                       .cluster = kernel.required_cluster(),
                       .cluster_policy = kernel.settings.cluster_policy,
                       .large_clusters = kernel.settings.large_clusters};
  });
}

CUDA_API Status cudaFuncSetAttribute(const void* function, int attribute, int value) {
  return call([&](Runtime& runtime) {
    const LoadedKernel kernel(runtime, function);
    if (attribute == kMaxDynamicShared) {
      require(value >= 0 && value + std::int64_t{kernel.info.shared_bytes} <=
                                runtime.config().sm.shared_memory.max_block_bytes);
      kernel.settings.max_dynamic_shared_bytes = value;
    } else if (attribute == kCarveout) {
      require(value >= -1 && value <= 100);
      kernel.settings.shared_carveout = value;
    } else if (attribute >= kClusterWidth && attribute <= kClusterDepth) {
      require(!kernel.info.cluster, Status::kNotPermitted);
      require(value >= 0 && value <= UINT8_MAX);
      kernel.settings.cluster.at(attribute - kClusterWidth) = value;
    } else if (attribute == kLargeClusters) {
      kernel.settings.large_clusters = value != 0;
    } else {
      require(attribute == kPreferredClusterPolicy && value >= 0 && value <= kLastClusterPolicy);
      kernel.settings.cluster_policy = value;
    }
  });
}

CUDA_API Status cudaFuncSetCacheConfig(const void* function, int preference) {
  return call([&](Runtime& runtime) {
    const LoadedKernel kernel(runtime, function);
    require(preference >= 0 && preference <= 3);
    kernel.settings.cache_preference = preference;
  });
}

// See cudaDeviceSetSharedMemConfig.
CUDA_API Status cudaFuncSetSharedMemConfig(const void* function, int width) {
  return call([&](Runtime& runtime) {
    runtime.images.kernel(function);
    require(width >= 0 && width <= 2);
  });
}

CUDA_API Status cudaFuncGetName(const char** name, const void* function) {
  return call([&](Runtime& runtime) { out(name) = runtime.images.kernel(function).name.c_str(); });
}

CUDA_API Status cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                                     std::size_t* bytes) {
  return call([&](Runtime& runtime) {
    const std::vector<ParameterInfo>& parameters = LoadedKernel(runtime, function).info.parameters;
    require(index < parameters.size());
    out(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}

CUDA_API Status cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                              std::size_t shared_bytes) {
  return call([&](Runtime& runtime) {
    out(blocks) = resident_blocks(runtime, {runtime, function}, threads, shared_bytes);
  });
}

CUDA_API Status cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                       int threads, std::size_t shared_bytes,
                                                                       unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(flags <= 1 ? blocks : nullptr, function, threads,
                                                       shared_bytes);
}

CUDA_API Status cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                               const LaunchRequest* request) {
  return call([&](Runtime& runtime) {
    out(clusters) = resident_clusters(runtime, {runtime, function}, out(request));
  });
}

CUDA_API Status cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                     const LaunchRequest* request) {
  return call(
      [&](Runtime& runtime) { out(blocks) = largest_cluster(runtime, {runtime, function}, out(request)); });
}

// As on the H100, the answer leaves the driver's own share of each block out of account.
CUDA_API Status cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* function,
                                                          int blocks, int threads) {
  return call([&](Runtime& runtime) {
    const LoadedKernel kernel(runtime, function);
    require(blocks > 0 && blocks <= resident_blocks(runtime, kernel, threads, 0));
    const SharedAllocationConfig& shared = runtime.config().sm.shared_memory;
    const std::size_t share =
        std::size_t{shared.bytes} / blocks / shared.allocation_unit * shared.allocation_unit;
    out(bytes) = std::min<std::size_t>(share - kernel.info.shared_bytes, kernel.max_dynamic_shared_bytes);
  });
}

CUDA_API Status cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call(
      [&](Runtime& runtime) { out(pointer) = pointer_to(runtime.context().code.variable(symbol).address); });
}

CUDA_API Status cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return call([&](Runtime& runtime) { out(bytes) = runtime.context().code.variable(symbol).bytes; });
}

}  // namespace heddle::cuda
