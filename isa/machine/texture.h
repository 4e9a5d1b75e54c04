#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/machine/fault.h"

// What a texture instruction computes, with the H100's bits. The reference and the texture unit share it.
namespace heddle {

enum class TextureGeometry : std::uint8_t { k1d, k2d, k3d, kLayered1d, kLayered2d, kCube, kLayeredCube };
enum class TextureRead : std::uint8_t {
  kSample,
  kFetch,   // whole-numbered coordinates; zero outside the texture
  kGather,  // one channel of the four texels that a linear filter would blend
  kSize,    // no coordinates: width, height, depth and number of layers
};

// The modifiers of Action::kTexture. Its sources are the handle (two words), the layer if there are layers,
// and the coordinates. It has four results.
struct TextureMode {
  TextureGeometry geometry = TextureGeometry::k1d;
  TextureRead read = TextureRead::kSample;
  std::uint8_t channel = 0;  // to gather

  bool layered() const {
    using enum TextureGeometry;
    return geometry == kLayered1d || geometry == kLayered2d || geometry == kLayeredCube;
  }
  unsigned coordinates() const { return std::array{1, 2, 3, 1, 2, 3, 3}.at(static_cast<unsigned>(geometry)); }
};

// Both in the order of CUDA's enums.
enum class TexelKind : std::uint8_t { kSigned, kUnsigned, kFloat };
enum class AddressMode : std::uint8_t { kWrap, kClamp, kMirror, kBorder };

using Texel = std::array<std::byte, 16>;

// A texture object. It lies in global memory, and its handle is its address.
struct alignas(64) TextureDescriptor {
  static constexpr std::uint32_t kMagic = 0x7465'7874;

  std::uint32_t magic = kMagic;
  std::uint32_t width = 1, height = 1, depth = 1;  // layers and a cube's faces count as depth
  std::uint64_t address = 0;
  std::uint32_t row_pitch = 0;
  std::uint8_t channels = 1, channel_bytes = 4;
  TexelKind kind = TexelKind::kFloat;
  bool normalized_read = false;  // integers become floats in [0, 1] or [-1, 1]
  bool normalized_coordinates = false;
  bool linear = false;
  std::array<AddressMode, 3> address_modes{AddressMode::kClamp, AddressMode::kClamp, AddressMode::kClamp};
  Texel border{};

  unsigned texel_bytes() const { return channels * channel_bytes; }
  void set_border(const std::array<float, 4>& color);
  bool well_formed() const;
  // Whether this is a descriptor at all, and its texels lie in one allocation.
  bool valid(const GlobalMemory& memory) const;
};

// The texels that one lane reads, x fastest, with weights that add up to 256.
struct TextureTaps {
  static constexpr std::uint64_t kNoRead = 0;  // it is unused, or it lies beyond the border

  std::array<std::uint64_t, 8> addresses{};
  std::array<std::uint16_t, 8> weights{};
  std::array<bool, 8> used{};  // also where the weight was rounded to zero
};

inline std::uint64_t texture_handle(const Row* sources, unsigned lane) {
  return std::uint64_t{sources[1][lane]} << 32 | sources[0][lane];
}

TextureTaps texture_taps(const TextureDescriptor& texture, TextureMode mode, const Row* sources,
                         unsigned lane);

// Writes one lane's four results. `texels` holds what was read at the taps' addresses.
void filter_texels(const TextureDescriptor& texture, TextureMode mode, const TextureTaps& taps,
                   std::array<Texel, 8>& texels, Row* results, unsigned lane);

// Whether a descriptor could lie at `handle`.
bool plausible_texture(std::uint64_t handle, const GlobalMemory& memory);
KernelError bad_texture(const WarpIdentity& warp, unsigned lane, std::uint32_t pc, std::uint64_t handle);

// The whole instruction, untimed. Throws KernelError.
void read_textures(const Instruction& instruction, std::uint32_t pc, const Row* sources, Row* results,
                   LaneMask lanes, const WarpIdentity& warp, const GlobalMemory& memory);

}  // namespace heddle
