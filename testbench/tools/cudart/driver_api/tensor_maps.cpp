// The driver's tensor maps.

#include <algorithm>
#include <cstring>

#include "isa/machine/tensor_map.h"
#include "testbench/tools/cudart/driver_api/driver_call.h"

namespace heddle::cuda {
namespace {

// The arguments that both kinds of map have.
struct TensorRequest {
  unsigned type, rank;
  const void* address;
  const std::uint64_t *sizes, *strides;
  const std::uint32_t* steps;
  unsigned interleave, swizzle, promotion, fill;
};

TensorMap tensor_of(const TensorRequest& request) {
  require(request.rank >= 1 && request.rank <= kMaxTensorRank && request.fill <= 1);
  require(request.sizes != nullptr && request.strides != nullptr && request.steps != nullptr);
  TensorMap map{.address = reinterpret_cast<std::uintptr_t>(request.address),
                .rank = request.rank,
                .fills_with_nan = request.fill == 1,
                .interleave = request.interleave,
                .swizzle = request.swizzle,
                .promotion = request.promotion};
  map.set_cuda_type(request.type);
  std::copy_n(request.sizes, map.rank, map.sizes.begin());
  std::copy_n(request.strides, map.rank - 1, map.strides.begin() + 1);
  std::copy_n(request.steps, map.rank, map.steps.begin());
  return map;
}

void require_map(const Runtime& runtime, const void* place) {
  require(runtime.config().sm.tma.present, Status::kNotSupported);
  require(place != nullptr);
}

// Stores at `place` the map that `make` returns.
template <class Make>
Status store_tensor_map(void* place, Make make) {
  IN_CONTEXT(call([&](Runtime& runtime) {
    require_map(runtime, place);
    const TensorMap map = make();
    const std::string flaw = encoding_flaw_of(map, runtime.config().sm.shared_memory.bytes);
    if (!flaw.empty())
      throw Refusal{Status::kInvalidValue, "note: a tensor map is refused, as by NVIDIA's driver: " + flaw};
    std::memcpy(place, pack(map).data(), kTensorMapBytes);
  }));
}

}  // namespace

CUDA_API Status cuTensorMapEncodeTiled(void* place, unsigned type, unsigned rank, const void* address,
                                       const std::uint64_t* sizes, const std::uint64_t* strides,
                                       const std::uint32_t* box, const std::uint32_t* steps,
                                       unsigned interleave, unsigned swizzle, unsigned promotion,
                                       unsigned fill) {
  return store_tensor_map(place, [&] {
    TensorMap map =
        tensor_of({type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    std::copy_n(&out(box), rank, map.box.begin());
    return map;
  });
}

CUDA_API Status cuTensorMapEncodeIm2col(void* place, unsigned type, unsigned rank, const void* address,
                                        const std::uint64_t* sizes, const std::uint64_t* strides,
                                        const int* lower, const int* upper, std::uint32_t channels,
                                        std::uint32_t pixels, const std::uint32_t* steps, unsigned interleave,
                                        unsigned swizzle, unsigned promotion, unsigned fill) {
  return store_tensor_map(place, [&] {
    TensorMap map =
        tensor_of({type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    require(rank >= 3);
    map.im2col = true;
    map.box[0] = channels;
    map.pixels = pixels;
    std::copy_n(&out(lower), rank - 2, map.lower_corner.begin());
    std::copy_n(&out(upper), rank - 2, map.upper_corner.begin());
    return map;
  });
}

// It looks at nothing but the new address.
CUDA_API Status cuTensorMapReplaceAddress(void* place, std::uint64_t address) {
  static_assert(map_field::kAddress.first == 0);
  IN_CONTEXT(call([&](Runtime& runtime) {
    require_map(runtime, place);
    require(address != 0 && address % kGranuleBytes == 0 && address >> kTensorAddressBits == 0);
    std::memcpy(place, &address, sizeof address);
  }));
}

}  // namespace heddle::cuda
