// Arrays and texture objects.

#include <algorithm>

#include "isa/machine/texture.h"
#include "testbench/tools/cudart/attributes.h"
#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kLayered = 1, kCubemap = 4, kArrayFlags = 15;
constexpr int kNoChannels = 3;

std::uint64_t limit_of(const Runtime& runtime, Attribute attribute) {
  return attribute_of(runtime.config(), 0, attribute).value_or(0);
}

// A descriptor with only the texels' format.
TextureDescriptor format_of(const ChannelFormat& format) {
  if (format.kind > kNoChannels) refuse_feature("a packed, planar or compressed texture format");
  const int bits = format.bits[0];
  const auto channels = std::ranges::count(format.bits, bits);
  const auto kind = static_cast<TexelKind>(format.kind);
  require(format.kind >= 0 && format.kind != kNoChannels && channels != 3 &&
              (bits == 32 || bits == 16 || (bits == 8 && kind != TexelKind::kFloat)) &&
              std::all_of(format.bits.begin() + channels, format.bits.end(),
                          [](int unused) { return unused == 0; }),
          Status::kInvalidChannels);
  return {.channels = static_cast<std::uint8_t>(channels),
          .channel_bytes = static_cast<std::uint8_t>(bits / 8),
          .kind = kind};
}

TextureDescriptor texels_of(Runtime& runtime, const Resource& resource) {
  using Kind = Resource::Kind;
  if (resource.kind == Kind::kArray) {
    const Array& array = runtime.arrays.at(resource.memory);
    TextureDescriptor texture = format_of(array.format);
    texture.address = array.address;
    texture.width = array.extent.width;
    texture.height = array.rows();
    texture.depth = array.slices();
    texture.row_pitch = array.pitch;
    return texture;
  }
  require(resource.kind == Kind::kLinear || resource.kind == Kind::kPitched);
  TextureDescriptor texture = format_of(resource.format);
  texture.address = address_of(resource.memory);
  require(texture.address % limit_of(runtime, kTextureAlignment) == 0);
  if (resource.kind == Kind::kLinear) {
    require(resource.width / texture.texel_bytes() <= limit_of(runtime, kMaxLinearTextureWidth));
    texture.width = resource.width / texture.texel_bytes();
    return texture;
  }
  require(resource.width <= limit_of(runtime, kMaxTextureWidth) &&
          resource.height <= limit_of(runtime, kMaxTextureHeight) &&
          resource.pitch <= limit_of(runtime, kMaxPitch) &&
          resource.width * texture.texel_bytes() <= resource.pitch &&
          resource.pitch % limit_of(runtime, kTexturePitchAlignment) == 0);
  texture.width = resource.width;
  texture.height = resource.height;
  texture.row_pitch = resource.pitch;
  return texture;
}

void set_sampling(TextureDescriptor& texture, const Sampling& sampling) {
  if (sampling.srgb != 0) refuse_feature("an sRGB texture");
  if (sampling.seamless_cube != 0) refuse_feature("a seamless cube map");
  const bool integers = texture.kind != TexelKind::kFloat;
  require(sampling.normalized_read == 0 || texture.channel_bytes < 4, Status::kInvalidNormSetting);
  require(sampling.linear == 0 || !integers || sampling.normalized_read != 0, Status::kInvalidFilter);
  texture.normalized_read = integers && sampling.normalized_read != 0;
  texture.normalized_coordinates = sampling.normalized_coordinates != 0;
  texture.linear = sampling.linear != 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const int mode = sampling.address_modes.at(axis);
    require(mode >= 0 && mode <= static_cast<int>(AddressMode::kBorder));
    texture.address_modes.at(axis) = static_cast<AddressMode>(mode);
  }
  texture.set_border(sampling.border);
}

const TextureObject& texture_at(const Runtime& runtime, std::uint64_t handle) {
  require(runtime.textures.contains(handle));
  return runtime.textures.at(handle);
}

}  // namespace

CUDA_API ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {{x, y, z, w}, kind};
}

CUDA_API Status cudaMalloc3DArray(Array** made, const ChannelFormat* format, Volume extent, unsigned flags) {
  return call([&](Runtime& runtime) {
    Array array{out(format), extent, flags};
    array.texel_bytes = format_of(*format).texel_bytes();
    require(made != nullptr && extent.width != 0 && extent.width <= limit_of(runtime, kMaxTextureWidth) &&
            extent.height <= limit_of(runtime, kMaxTextureHeight) &&
            extent.depth <= limit_of(runtime, kMaxTextureDepth));
    require((flags & kLayered) != 0 ? extent.depth != 0 : extent.depth == 0 || extent.height != 0);
    require((flags & kCubemap) == 0 ||
            (extent.width == extent.height && extent.depth != 0 && extent.depth % 6 == 0));
    if (flags > kArrayFlags) refuse_feature("a sparse array, or one that is mapped later");
    array.pitch = round_up(extent.width * array.texel_bytes, limit_of(runtime, kTexturePitchAlignment));
    array.address = runtime.allocate(array.pitch * array.rows() * array.slices(), "cudaMallocArray");
    *made = runtime.arrays.add(array);
  });
}

CUDA_API Status cudaMallocArray(Array** array, const ChannelFormat* format, std::size_t width,
                                std::size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

CUDA_API Status cudaFreeArray(Array* array) {
  return call([&](Runtime& runtime) {
    if (array == nullptr) return;
    runtime.synchronize(runtime.context());
    runtime.free(runtime.arrays.at(array).address);
    runtime.arrays.remove(array);
  });
}

CUDA_API Status cudaArrayGetInfo(ChannelFormat* format, Volume* extent, unsigned* flags, Array* array) {
  return call([&](Runtime& runtime) {
    runtime.arrays.at(array);
    if (format != nullptr) *format = array->format;
    if (extent != nullptr) *extent = array->extent;
    if (flags != nullptr) *flags = array->flags;
  });
}

CUDA_API Status cudaGetChannelDesc(ChannelFormat* format, Array* array) {
  return call([&](Runtime& runtime) { out(format) = runtime.arrays.at(array).format; });
}

CUDA_API Status cudaDeviceGetTexture1DLinearMaxWidth(std::size_t* width, const ChannelFormat* format,
                                                     int device) {
  return inquire([&](Runtime& runtime) {
    runtime.device_number(device);
    format_of(out(format));
    out(width) = limit_of(runtime, kMaxLinearTextureWidth);
  });
}

CUDA_API Status cudaCreateTextureObject(std::uint64_t* handle, const Resource* resource,
                                        const Sampling* sampling, const void* view) {
  return call([&](Runtime& runtime) {
    if (view != nullptr) refuse_feature("a texture's resource view");
    AddressSpace& memory = runtime.system.memory();
    TextureDescriptor texture = texels_of(runtime, out(resource));
    // A linear buffer is only ever read by index.
    Sampling effective = out(sampling);
    if (resource->kind == Resource::Kind::kLinear) effective.linear = effective.normalized_coordinates = 0;
    set_sampling(texture, effective);
    require(handle != nullptr && texture.valid(memory.cells()));
    *handle = memory.add_texture(Runtime::device(), texture);
    runtime.allocations[*handle] = {&runtime.context()};
    runtime.textures[*handle] = {*resource, *sampling};
  });
}

CUDA_API Status cudaDestroyTextureObject(std::uint64_t handle) {
  return call([&](Runtime& runtime) {
    if (handle == 0) return;
    runtime.synchronize(runtime.context());
    texture_at(runtime, handle);
    runtime.free(handle);
  });
}

CUDA_API Status cudaGetTextureObjectResourceDesc(Resource* resource, std::uint64_t handle) {
  return call([&](Runtime& runtime) { out(resource) = texture_at(runtime, handle).resource; });
}

CUDA_API Status cudaGetTextureObjectTextureDesc(Sampling* sampling, std::uint64_t handle) {
  return call([&](Runtime& runtime) { out(sampling) = texture_at(runtime, handle).sampling; });
}

}  // namespace heddle::cuda
