// Every kind of copy and fill.

#include <algorithm>
#include <span>

#include "testbench/tools/cudart/runtime_api.h"
#include "testbench/tools/cudart/transfers.h"

namespace heddle::cuda {
namespace {

PitchedPointer plane(const void* pointer, std::size_t pitch) { return {const_cast<void*>(pointer), pitch}; }

Status copy_bytes(const void* to, const void* from, std::size_t bytes, Direction direction,
                  Ordering ordering) {
  return call([&](Runtime& runtime) {
    copy(runtime, {address_of(to)}, {address_of(from)}, {bytes}, direction, ordering);
  });
}

Status copy_volume(const Copy3d* request, Ordering ordering) {
  return call([&](Runtime& runtime) {
    Copy3d in_bytes = out(request);
    // Beside an array, widths count its elements.
    std::size_t element_bytes = 1;
    for (const auto& [array, position] : {std::pair(request->source_array, &in_bytes.source_position),
                                          std::pair(request->target_array, &in_bytes.target_position)}) {
      if (array != nullptr) position->x *= element_bytes = runtime.arrays.at(array).texel_bytes;
    }
    in_bytes.extent.width *= element_bytes;
    copy(runtime, in_bytes, ordering);
  });
}

Status copy_plane(const Copy3d& request, Ordering ordering) {
  return call([&](Runtime& runtime) { copy(runtime, request, ordering); });
}

Status copy_peer(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                 Ordering ordering) {
  return call([&](Runtime& runtime) {
    const std::array devices = {runtime.device_number(to_device), runtime.device_number(from_device)};
    // The synchronous call comes after both GPUs' work, and before their next.
    for (const unsigned device : devices) {
      if (!ordering) runtime.system.synchronize(runtime.devices[device].primary_context->id);
    }
    copy(runtime, {address_of(to)}, {address_of(from)}, {bytes}, Direction::kDeviceToDevice, ordering);
    if (!ordering) runtime.synchronize(runtime.stream_id(nullptr));
  });
}

Status copy_peer_volume(const PeerCopy3d* peer, Ordering ordering) {
  const Status status = call([&](Runtime& runtime) {
    runtime.device_number(out(peer).source_device);
    runtime.device_number(peer->target_device);
    if (!ordering) runtime.system.synchronize();
  });
  if (status != Status::kSuccess) return status;
  const Copy3d request{peer->source_array, peer->source_position,     peer->source,
                       peer->target_array, peer->target_position,     peer->target,
                       peer->extent,       Direction::kDeviceToDevice};
  return copy_volume(&request, ordering);
}

Status copy_symbol(const void* symbol, const void* memory, bool to_symbol, std::size_t bytes,
                   std::size_t offset, Direction direction, Ordering ordering) {
  return call([&](Runtime& runtime) {
    const Symbol& variable = runtime.context().code.variable(symbol);
    require(offset <= variable.bytes && bytes <= variable.bytes - offset);
    require(direction != Direction::kHostToHost &&
                direction != (to_symbol ? Direction::kDeviceToHost : Direction::kHostToDevice),
            Status::kInvalidDirection);
    const Strided inside{variable.address + offset}, outside{address_of(memory)};
    copy(runtime, to_symbol ? inside : outside, to_symbol ? outside : inside, {bytes}, direction, ordering);
  });
}

// The bytes run on from one row of the array into the next.
Status copy_rows(const Array* array, Position at, const void* memory, bool to_array, std::size_t bytes,
                 Direction direction, Ordering ordering) {
  return call([&](Runtime& runtime) {
    const std::size_t row_bytes = runtime.arrays.at(array).extent.width * array->texel_bytes;
    require(at.x < row_bytes && at.y < array->rows() && bytes <= (array->rows() - at.y) * row_bytes - at.x);
    for (std::size_t done = 0; done < bytes;) {
      const std::size_t width = std::min(row_bytes - at.x, bytes - done);
      const Box box{width, width == row_bytes ? (bytes - done) / row_bytes : 1};
      const Strided inside = corner_in(runtime, array, at, box),
                    outside{address_of(memory) + done, row_bytes};
      copy(runtime, to_array ? inside : outside, to_array ? outside : inside, box, direction, ordering);
      done += box.bytes();
      at = {0, at.y + box.height};
    }
  });
}

Status fill_volume(PitchedPointer memory, int value, Volume extent, Ordering ordering) {
  return call([&](Runtime& runtime) {
    fill(runtime, {address_of(memory.pointer), memory.pitch, memory.pitch * memory.height},
         std::string(1, static_cast<char>(value)), {extent.width, extent.height, extent.depth}, ordering);
  });
}

}  // namespace

CUDA_API Status cudaMemcpy(void* to, const void* from, std::size_t bytes, Direction direction) {
  return copy_bytes(to, from, bytes, direction, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy, _ptds);

CUDA_API Status cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, Direction direction,
                                Stream* stream) {
  return copy_bytes(to, from, bytes, direction, stream);
}
CUDA_PER_THREAD(cudaMemcpyAsync, _ptsz);

CUDA_API Status cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                             std::size_t width, std::size_t height, Direction direction) {
  return copy_plane({.source = plane(from, from_pitch),
                     .target = plane(to, to_pitch),
                     .extent = {width, height, 1},
                     .direction = direction},
                    kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy2D, _ptds);

CUDA_API Status cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                  std::size_t width, std::size_t height, Direction direction,
                                  Stream* stream) {
  return copy_plane({.source = plane(from, from_pitch),
                     .target = plane(to, to_pitch),
                     .extent = {width, height, 1},
                     .direction = direction},
                    stream);
}
CUDA_PER_THREAD(cudaMemcpy2DAsync, _ptsz);

CUDA_API Status cudaMemcpy2DToArray(Array* to, std::size_t x, std::size_t y, const void* from,
                                    std::size_t pitch, std::size_t width, std::size_t height,
                                    Direction direction) {
  return copy_plane({.source = plane(from, pitch),
                     .target_array = to,
                     .target_position = {x, y},
                     .extent = {width, height, 1},
                     .direction = direction},
                    kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy2DToArray, _ptds);

CUDA_API Status cudaMemcpy2DToArrayAsync(Array* to, std::size_t x, std::size_t y, const void* from,
                                         std::size_t pitch, std::size_t width, std::size_t height,
                                         Direction direction, Stream* stream) {
  return copy_plane({.source = plane(from, pitch),
                     .target_array = to,
                     .target_position = {x, y},
                     .extent = {width, height, 1},
                     .direction = direction},
                    stream);
}
CUDA_PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz);

CUDA_API Status cudaMemcpy2DFromArray(void* to, std::size_t pitch, Array* from, std::size_t x, std::size_t y,
                                      std::size_t width, std::size_t height, Direction direction) {
  return copy_plane({.source_array = from,
                     .source_position = {x, y},
                     .target = plane(to, pitch),
                     .extent = {width, height, 1},
                     .direction = direction},
                    kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy2DFromArray, _ptds);

CUDA_API Status cudaMemcpy2DFromArrayAsync(void* to, std::size_t pitch, Array* from, std::size_t x,
                                           std::size_t y, std::size_t width, std::size_t height,
                                           Direction direction, Stream* stream) {
  return copy_plane({.source_array = from,
                     .source_position = {x, y},
                     .target = plane(to, pitch),
                     .extent = {width, height, 1},
                     .direction = direction},
                    stream);
}
CUDA_PER_THREAD(cudaMemcpy2DFromArrayAsync, _ptsz);

CUDA_API Status cudaMemcpy2DArrayToArray(Array* to, std::size_t to_x, std::size_t to_y, Array* from,
                                         std::size_t from_x, std::size_t from_y, std::size_t width,
                                         std::size_t height, Direction direction) {
  return copy_plane({from, {from_x, from_y}, {}, to, {to_x, to_y}, {}, {width, height, 1}, direction},
                    kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy2DArrayToArray, _ptds);

CUDA_API Status cudaMemcpyToArray(Array* to, std::size_t x, std::size_t y, const void* from,
                                  std::size_t bytes, Direction direction) {
  return copy_rows(to, {x, y}, from, true, bytes, direction, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpyToArray, _ptds);

CUDA_API Status cudaMemcpyToArrayAsync(Array* to, std::size_t x, std::size_t y, const void* from,
                                       std::size_t bytes, Direction direction, Stream* stream) {
  return copy_rows(to, {x, y}, from, true, bytes, direction, stream);
}
CUDA_PER_THREAD(cudaMemcpyToArrayAsync, _ptsz);

CUDA_API Status cudaMemcpyFromArray(void* to, Array* from, std::size_t x, std::size_t y, std::size_t bytes,
                                    Direction direction) {
  return copy_rows(from, {x, y}, to, false, bytes, direction, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpyFromArray, _ptds);

CUDA_API Status cudaMemcpyFromArrayAsync(void* to, Array* from, std::size_t x, std::size_t y,
                                         std::size_t bytes, Direction direction, Stream* stream) {
  return copy_rows(from, {x, y}, to, false, bytes, direction, stream);
}
CUDA_PER_THREAD(cudaMemcpyFromArrayAsync, _ptsz);

CUDA_API Status cudaMemcpyArrayToArray(Array* to, std::size_t to_x, std::size_t to_y, Array* from,
                                       std::size_t from_x, std::size_t from_y, std::size_t bytes,
                                       Direction direction) {
  return call([&](Runtime& runtime) {
    const auto row_bytes = [&](const Array* array) {
      return runtime.arrays.at(array).extent.width * array->texel_bytes;
    };
    const std::size_t to_row = row_bytes(to), from_row = row_bytes(from);
    require(to_x < to_row && from_x < from_row);
    for (std::size_t done = 0, width = 0; done < bytes; done += width) {
      const Position target{(to_x + done) % to_row, to_y + (to_x + done) / to_row};
      const Position source{(from_x + done) % from_row, from_y + (from_x + done) / from_row};
      width = std::min({to_row - target.x, from_row - source.x, bytes - done});
      copy(runtime, {from, source, {}, to, target, {}, {width, 1, 1}, direction}, kSynchronous);
    }
  });
}
CUDA_PER_THREAD(cudaMemcpyArrayToArray, _ptds);

CUDA_API Status cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* bytes,
                                     std::size_t count, const BatchAttributes* attributes,
                                     const void* /*their_indices*/, std::size_t their_count, Stream* stream) {
  return call([&](Runtime& runtime) {
    require(to != nullptr && from != nullptr && bytes != nullptr);
    runtime.captures.forbid(runtime.stream_id(stream), "cudaMemcpyBatchAsync");
    for (std::size_t index = 0; index < count; ++index) {
      copy(runtime, {address_of(to[index])}, {address_of(from[index])}, {bytes[index]}, Direction::kInferred,
           stream);
    }
    const std::span all(attributes, attributes != nullptr ? their_count : 0);
    if (std::ranges::any_of(all, &BatchAttributes::reads_during_call))
      runtime.synchronize(runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaMemcpyBatchAsync, _ptsz);
CUDA_ALIAS(cudaMemcpyBatchAsync, heddle_copy_batch);

CUDA_API Status cudaMemcpy3D(const Copy3d* request) { return copy_volume(request, kSynchronous); }
CUDA_PER_THREAD(cudaMemcpy3D, _ptds);

CUDA_API Status cudaMemcpy3DAsync(const Copy3d* request, Stream* stream) {
  return copy_volume(request, stream);
}
CUDA_PER_THREAD(cudaMemcpy3DAsync, _ptsz);

CUDA_API Status cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                               std::size_t bytes) {
  return copy_peer(to, to_device, from, from_device, bytes, kSynchronous);
}

CUDA_API Status cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                    std::size_t bytes, Stream* stream) {
  return copy_peer(to, to_device, from, from_device, bytes, stream);
}

CUDA_API Status cudaMemcpy3DPeer(const PeerCopy3d* request) {
  return copy_peer_volume(request, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpy3DPeer, _ptds);

CUDA_API Status cudaMemcpy3DPeerAsync(const PeerCopy3d* request, Stream* stream) {
  return copy_peer_volume(request, stream);
}
CUDA_PER_THREAD(cudaMemcpy3DPeerAsync, _ptsz);

CUDA_API Status cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                                   std::size_t offset, Direction direction) {
  return copy_symbol(symbol, from, true, bytes, offset, direction, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpyToSymbol, _ptds);

CUDA_API Status cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                        std::size_t offset, Direction direction, Stream* stream) {
  return copy_symbol(symbol, from, true, bytes, offset, direction, stream);
}
CUDA_PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz);

CUDA_API Status cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                     Direction direction) {
  return copy_symbol(symbol, to, false, bytes, offset, direction, kSynchronous);
}
CUDA_PER_THREAD(cudaMemcpyFromSymbol, _ptds);

CUDA_API Status cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                          Direction direction, Stream* stream) {
  return copy_symbol(symbol, to, false, bytes, offset, direction, stream);
}
CUDA_PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz);

CUDA_API Status cudaMemset(void* to, int value, std::size_t bytes) {
  return fill_volume({to}, value, {bytes, 1, 1}, kSynchronous);
}
CUDA_PER_THREAD(cudaMemset, _ptds);

CUDA_API Status cudaMemsetAsync(void* to, int value, std::size_t bytes, Stream* stream) {
  return fill_volume({to}, value, {bytes, 1, 1}, stream);
}
CUDA_PER_THREAD(cudaMemsetAsync, _ptsz);

CUDA_API Status cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return fill_volume({to, pitch}, value, {width, height, 1}, kSynchronous);
}
CUDA_PER_THREAD(cudaMemset2D, _ptds);

CUDA_API Status cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width,
                                  std::size_t height, Stream* stream) {
  return fill_volume({to, pitch}, value, {width, height, 1}, stream);
}
CUDA_PER_THREAD(cudaMemset2DAsync, _ptsz);

CUDA_API Status cudaMemset3D(PitchedPointer to, int value, Volume extent) {
  return fill_volume(to, value, extent, kSynchronous);
}
CUDA_PER_THREAD(cudaMemset3D, _ptds);

CUDA_API Status cudaMemset3DAsync(PitchedPointer to, int value, Volume extent, Stream* stream) {
  return fill_volume(to, value, extent, stream);
}
CUDA_PER_THREAD(cudaMemset3DAsync, _ptsz);

}  // namespace heddle::cuda
