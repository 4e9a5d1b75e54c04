#pragma once

#include "testbench/tools/cudart/calls.h"

// The runtime's entry points that other files of the stand-ins call. CUDA's documentation describes them.
namespace heddle::cuda {

inline constexpr int kDriverVersion = 13000;
inline constexpr unsigned kContextFlags = 0xff;

using StreamCallback = void (*)(Stream* stream, Status status, void* data);

CUDA_API Status cudaMalloc(void** pointer, std::size_t bytes);
CUDA_API Status cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height);
CUDA_API Status cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags);
CUDA_API Status cudaFree(void* pointer);
CUDA_API Status cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags);
CUDA_API Status cudaMallocHost(void** pointer, std::size_t bytes);
CUDA_API Status cudaFreeHost(void* pointer);
CUDA_API Status cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags);
CUDA_API Status cudaHostUnregister(void* pointer);
CUDA_API Status cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags);
CUDA_API Status cudaHostGetFlags(unsigned* flags, void* pointer);
CUDA_API Status cudaMemGetInfo(std::size_t* free, std::size_t* total);
CUDA_API Status cudaMallocAsync(void** pointer, std::size_t bytes, Stream* stream);
CUDA_API Status cudaFreeAsync(void* pointer, Stream* stream);

CUDA_API Status cudaMemcpy(void* to, const void* from, std::size_t bytes, Direction direction);
CUDA_API Status cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, Direction direction,
                                Stream* stream);
CUDA_API Status heddle_copy_batch(void* const* to, const void* const* from, const std::size_t* bytes,
                                  std::size_t count, const BatchAttributes* attributes, const void* indices,
                                  std::size_t attribute_count, Stream* stream);
CUDA_API Status cudaMemcpyToArray(Array* to, std::size_t x, std::size_t y, const void* from,
                                  std::size_t bytes, Direction direction);
CUDA_API Status cudaMemcpyFromArray(void* to, Array* from, std::size_t x, std::size_t y, std::size_t bytes,
                                    Direction direction);

CUDA_API Status cudaPeekAtLastError();
CUDA_API Status cudaDriverGetVersion(int* version);
CUDA_API Status cudaGetDeviceCount(int* count);
CUDA_API Status cudaGetDevice(int* device);
CUDA_API Status cudaGetDeviceFlags(unsigned* flags);
CUDA_API Status heddle_device_properties(void* properties, int device, int cuda_major);
CUDA_API Status cudaDeviceGetAttribute(int* value, int attribute, int device);
CUDA_API Status cudaDeviceGetPCIBusId(char* text, int size, int device);
CUDA_API Status cudaDeviceSynchronize();
CUDA_API Status cudaDeviceGetLimit(std::size_t* value, int limit);
CUDA_API Status cudaDeviceSetLimit(int limit, std::size_t value);
CUDA_API Status cudaDeviceSetCacheConfig(int preference);
CUDA_API Status cudaDeviceGetCacheConfig(int* preference);
CUDA_API Status cudaDeviceCanAccessPeer(int* can, int device, int peer);
CUDA_API Status cudaDeviceEnablePeerAccess(int peer, unsigned flags);
CUDA_API Status cudaDeviceDisablePeerAccess(int peer);
CUDA_API Status cudaProfilerStart();

CUDA_API Status cudaGetKernel(KernelHandle** kernel, const void* function);
CUDA_API Status cudaLaunchCooperativeKernel(const void* function, Size3 grid, Size3 block, void** arguments,
                                            std::size_t shared_bytes, Stream* stream);
CUDA_API Status cudaFuncGetAttributes(FunctionAttributes* attributes, const void* function);
CUDA_API Status cudaFuncSetAttribute(const void* function, int attribute, int value);
CUDA_API Status cudaFuncSetCacheConfig(const void* function, int preference);
CUDA_API Status cudaFuncGetName(const char** name, const void* function);
CUDA_API Status cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                                     std::size_t* bytes);
CUDA_API Status cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                              std::size_t shared_bytes);

CUDA_API Status cudaDeviceGetStreamPriorityRange(int* lowest, int* highest);
CUDA_API Status cudaStreamCreateWithPriority(Stream** stream, unsigned flags, int priority);
CUDA_API Status cudaStreamCreateWithFlags(Stream** stream, unsigned flags);
CUDA_API Status cudaStreamDestroy(Stream* stream);
CUDA_API Status cudaStreamGetPriority(Stream* stream, int* priority);
CUDA_API Status cudaStreamGetFlags(Stream* stream, unsigned* flags);
CUDA_API Status cudaStreamGetDevice(Stream* stream, int* device);
CUDA_API Status cudaStreamSynchronize(Stream* stream);
CUDA_API Status cudaStreamQuery(Stream* stream);
CUDA_API Status cudaStreamWaitEvent(Stream* stream, Event* event, unsigned flags);
CUDA_API Status cudaLaunchHostFunc(Stream* stream, void (*function)(void*), void* data);
CUDA_API Status cudaStreamAddCallback(Stream* stream, StreamCallback function, void* data, unsigned flags);
CUDA_API Status cudaEventCreateWithFlags(Event** event, unsigned flags);
CUDA_API Status cudaEventDestroy(Event* event);
CUDA_API Status cudaEventRecord(Event* event, Stream* stream);
CUDA_API Status cudaEventQuery(Event* event);
CUDA_API Status cudaEventSynchronize(Event* event);
CUDA_API Status cudaEventElapsedTime(float* milliseconds, Event* start, Event* stop);

CUDA_API Status cudaStreamBeginCapture(Stream* stream, CaptureMode mode);
CUDA_API Status cudaStreamEndCapture(Stream* stream, Graph** graph);
CUDA_API Status cudaStreamIsCapturing(Stream* stream, CaptureStatus* status);
CUDA_API Status cudaThreadExchangeStreamCaptureMode(CaptureMode* mode);
CUDA_API Status cudaGraphInstantiateWithFlags(ExecutableGraph** executable, Graph* graph,
                                              std::uint64_t flags);
CUDA_API Status cudaGraphInstantiateWithParams(ExecutableGraph** executable, Graph* graph,
                                               Instantiation* request);
CUDA_API Status cudaGraphUpload(ExecutableGraph* executable, Stream* stream);
CUDA_API Status cudaGraphLaunch(ExecutableGraph* executable, Stream* stream);
CUDA_API Status cudaGraphDestroy(Graph* graph);
CUDA_API Status cudaGraphExecDestroy(ExecutableGraph* executable);

CUDA_API Status cudaMalloc3DArray(Array** made, const ChannelFormat* format, Volume extent, unsigned flags);
CUDA_API Status cudaFreeArray(Array* array);
CUDA_API Status cudaGetChannelDesc(ChannelFormat* format, Array* array);
CUDA_API Status cudaCreateTextureObject(std::uint64_t* handle, const Resource* resource,
                                        const Sampling* sampling, const void* view);
CUDA_API Status cudaDestroyTextureObject(std::uint64_t handle);

CUDA_API Status cudaMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, Place place, unsigned flags,
                                        Stream* stream);
CUDA_API Status cudaMemAdvise_v2(const void* pointer, std::size_t bytes, int advice, Place place);

}  // namespace heddle::cuda
