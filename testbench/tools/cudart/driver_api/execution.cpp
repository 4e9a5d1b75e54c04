// The driver's launches, streams and events.

#include <algorithm>

#include "testbench/tools/cudart/driver_api/driver_call.h"
#include "testbench/tools/cudart/kernels.h"

namespace heddle::cuda {
namespace {

struct DriverLaunch {
  Size3 grid, block;
  unsigned shared_bytes;
  Stream* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;

  LaunchRequest request() const { return {grid, block, shared_bytes, stream, attributes, attribute_count}; }
};

// A list of keys and values that ends with a null key.
std::span<const std::byte> packed_arguments(void** extra) {
  constexpr std::uint64_t kBuffer = 1, kSize = 2;
  const std::byte* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    require(extra[1] != nullptr && address_of(extra[0]) <= kSize);
    if (address_of(extra[0]) == kBuffer) buffer = static_cast<const std::byte*>(extra[1]);
    if (address_of(extra[0]) == kSize) bytes = *static_cast<const std::size_t*>(extra[1]);
  }
  return {buffer, buffer != nullptr ? bytes : 0};
}

Status function_attribute(int* value, int attribute, const void* function) {
  FunctionAttributes all{};
  const Status status = cudaFuncGetAttributes(&all, function);
  const std::array values = {all.max_block_threads,
                             static_cast<int>(all.shared_bytes),
                             static_cast<int>(all.constant_bytes),
                             static_cast<int>(all.local_bytes),
                             all.registers,
                             all.ptx_version,
                             all.binary_version,
                             all.caches_in_l1,
                             all.max_dynamic_shared_bytes,
                             all.shared_carveout,
                             all.needs_cluster,
                             all.cluster[0],
                             all.cluster[1],
                             all.cluster[2],
                             all.large_clusters,
                             all.cluster_policy};
  const auto index = static_cast<std::size_t>(attribute);
  if (value == nullptr || index >= values.size()) return Status::kInvalidValue;
  *value = values.at(index);
  return status;
}

}  // namespace

CUDA_API Status cuKernelGetFunction(KernelHandle** function, const void* kernel) {
  IN_CONTEXT(cudaGetKernel(function, kernel));
}

CUDA_API Status cuFuncGetAttribute(int* value, int attribute, const void* function) {
  IN_CONTEXT(function_attribute(value, attribute, function));
}

CUDA_API Status cuFuncSetAttribute(const void* function, int attribute, int value) {
  IN_CONTEXT(cudaFuncSetAttribute(function, attribute, value));
}

CUDA_API Status cuFuncSetCacheConfig(const void* function, int preference) {
  IN_CONTEXT(cudaFuncSetCacheConfig(function, preference));
}

CUDA_API Status cuFuncGetName(const char** name, const void* function) {
  IN_CONTEXT(cudaFuncGetName(name, function));
}

CUDA_API Status cuFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                                   std::size_t* bytes) {
  IN_CONTEXT(cudaFuncGetParamInfo(function, index, offset, bytes));
}

CUDA_API Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                            std::size_t shared_bytes) {
  IN_CONTEXT(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes));
}
CUDA_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

// The largest of the blocks that put the most threads on an SM.
CUDA_API Status cuOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* function,
                                                 std::size_t (*shared_bytes_for)(int),
                                                 std::size_t shared_bytes, int limit) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    const LoadedKernel kernel(runtime, function);
    const int largest = static_cast<int>(kernel.info.max_block_threads), warp = kWarpSize;
    require(limit >= 0);
    out(grid) = out(block) = 0;
    int most = 0;
    for (int threads = limit == 0 ? largest : std::min(limit, largest); threads > 0;
         threads = (threads - 1) / warp * warp) {
      const int blocks = resident_blocks(
          runtime, kernel, threads, shared_bytes_for != nullptr ? shared_bytes_for(threads) : shared_bytes);
      if (blocks * threads <= most) continue;
      most = blocks * threads;
      *block = threads;
      *grid = blocks * static_cast<int>(runtime.config().chip.sms);
    }
  }));
}
CUDA_ALIAS(cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags);

CUDA_API Status cuOccupancyMaxActiveClusters(int* clusters, const void* function, const DriverLaunch* given) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    out(clusters) = resident_clusters(runtime, {runtime, function}, out(given).request());
  }));
}

CUDA_API Status cuOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                   const DriverLaunch* given) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    out(blocks) = largest_cluster(runtime, {runtime, function}, out(given).request());
  }));
}

CUDA_API Status cuLaunchKernelEx(const DriverLaunch* given, const void* function, void** arguments,
                                 void** extra) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    require(given != nullptr && (arguments == nullptr || extra == nullptr));
    launch(runtime, function, given->request(), false, arguments, packed_arguments(extra));
  }));
}
CUDA_PER_THREAD(cuLaunchKernelEx, _ptsz);

CUDA_API Status cuLaunchKernel(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                               Stream* stream, void** arguments, void** extra) {
  const DriverLaunch request{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  return cuLaunchKernelEx(&request, function, arguments, extra);
}
CUDA_PER_THREAD(cuLaunchKernel, _ptsz);

CUDA_API Status cuLaunchCooperativeKernel(const void* function, unsigned grid_x, unsigned grid_y,
                                          unsigned grid_z, unsigned block_x, unsigned block_y,
                                          unsigned block_z, unsigned shared_bytes, Stream* stream,
                                          void** arguments) {
  IN_CONTEXT(cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                         arguments, shared_bytes, stream));
}
CUDA_PER_THREAD(cuLaunchCooperativeKernel, _ptsz);

CUDA_API Status cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  IN_CONTEXT(cudaLaunchHostFunc(stream, function, data));
}
CUDA_PER_THREAD(cuLaunchHostFunc, _ptsz);

CUDA_API Status cuStreamCreate(Stream** stream, unsigned flags) {
  IN_CONTEXT(cudaStreamCreateWithFlags(stream, flags));
}

CUDA_API Status cuStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  IN_CONTEXT(cudaStreamCreateWithPriority(stream, flags, priority));
}

CUDA_API Status cuStreamDestroy_v2(Stream* stream) { IN_CONTEXT(cudaStreamDestroy(stream)); }

CUDA_API Status cuStreamSynchronize(Stream* stream) { IN_CONTEXT(cudaStreamSynchronize(stream)); }
CUDA_PER_THREAD(cuStreamSynchronize, _ptsz);

CUDA_API Status cuStreamQuery(Stream* stream) { IN_CONTEXT(cudaStreamQuery(stream)); }
CUDA_PER_THREAD(cuStreamQuery, _ptsz);

CUDA_API Status cuStreamGetPriority(Stream* stream, int* priority) {
  IN_CONTEXT(cudaStreamGetPriority(stream, priority));
}
CUDA_PER_THREAD(cuStreamGetPriority, _ptsz);

CUDA_API Status cuStreamGetFlags(Stream* stream, unsigned* flags) {
  IN_CONTEXT(cudaStreamGetFlags(stream, flags));
}
CUDA_PER_THREAD(cuStreamGetFlags, _ptsz);

CUDA_API Status cuStreamGetDevice(Stream* stream, int* device) {
  IN_CONTEXT(cudaStreamGetDevice(stream, device));
}
CUDA_PER_THREAD(cuStreamGetDevice, _ptsz);

CUDA_API Status cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  IN_CONTEXT(cudaStreamWaitEvent(stream, event, flags));
}
CUDA_PER_THREAD(cuStreamWaitEvent, _ptsz);

CUDA_API Status cuStreamAddCallback(Stream* stream, StreamCallback function, void* data, unsigned flags) {
  IN_CONTEXT(cudaStreamAddCallback(stream, function, data, flags));
}
CUDA_PER_THREAD(cuStreamAddCallback, _ptsz);

CUDA_API Status cuEventCreate(Event** event, unsigned flags) {
  IN_CONTEXT(cudaEventCreateWithFlags(event, flags));
}

CUDA_API Status cuEventDestroy_v2(Event* event) { IN_CONTEXT(cudaEventDestroy(event)); }

CUDA_API Status cuEventRecord(Event* event, Stream* stream) { IN_CONTEXT(cudaEventRecord(event, stream)); }
CUDA_PER_THREAD(cuEventRecord, _ptsz);

CUDA_API Status cuEventQuery(Event* event) { IN_CONTEXT(cudaEventQuery(event)); }

CUDA_API Status cuEventSynchronize(Event* event) { IN_CONTEXT(cudaEventSynchronize(event)); }

CUDA_API Status cuEventElapsedTime_v2(float* milliseconds, Event* start, Event* stop) {
  IN_CONTEXT(cudaEventElapsedTime(milliseconds, start, stop));
}
CUDA_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);

CUDA_API Status cuProfilerStart() { IN_CONTEXT(cudaProfilerStart()); }
CUDA_ALIAS(cuProfilerStart, cuProfilerStop);

}  // namespace heddle::cuda
