// libcudart.so.12: the entry points whose meaning changed with CUDA 13. The others are those of
// libheddle_cuda.

#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

[[maybe_unused]] const int kAnnounced = heddle_runtime_version = 12090;

Stream* or_own(Stream* stream) {
  return stream != nullptr ? stream : static_cast<Stream*>(pointer_to(kPerThreadStream));
}

}  // namespace

CUDA_API Status cudaGetDeviceProperties(void* properties, int device) {
  return heddle_device_properties(properties, device, 11);
}

CUDA_API Status cudaGetDeviceProperties_v2(void* properties, int device) {
  return heddle_device_properties(properties, device, 12);
}

CUDA_API Status cudaMemAdvise(const void* pointer, std::size_t bytes, int advice, int device) {
  return cudaMemAdvise_v2(pointer, bytes, advice, place_of(device));
}

CUDA_API Status cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int device, Stream* stream) {
  return cudaMemPrefetchAsync_v2(pointer, bytes, place_of(device), 0, stream);
}

CUDA_API Status cudaMemPrefetchAsync_ptsz(const void* pointer, std::size_t bytes, int device,
                                          Stream* stream) {
  return cudaMemPrefetchAsync(pointer, bytes, device, or_own(stream));
}

CUDA_API Status cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* bytes,
                                     std::size_t count, const BatchAttributes* attributes,
                                     const void* indices, std::size_t attribute_count, std::size_t* failed,
                                     Stream* stream) {
  if (to == nullptr || from == nullptr || bytes == nullptr) return Status::kInvalidValue;
  for (std::size_t index = 0; index < count; ++index) {
    const Status status = heddle_copy_batch(&to[index], &from[index], &bytes[index], 1, attributes, indices,
                                            attribute_count, stream);
    if (status == Status::kSuccess) continue;
    if (failed != nullptr) *failed = index;
    return status;
  }
  return Status::kSuccess;
}

CUDA_API Status cudaMemcpyBatchAsync_ptsz(void* const* to, const void* const* from, const std::size_t* bytes,
                                          std::size_t count, const BatchAttributes* attributes,
                                          const void* indices, std::size_t attribute_count,
                                          std::size_t* failed, Stream* stream) {
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, indices, attribute_count, failed,
                              or_own(stream));
}

}  // namespace heddle::cuda
