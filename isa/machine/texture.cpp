#include "isa/machine/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fmt/core.h>
#include <optional>

#include "isa/machine/lanes/float_bits.h"
#include "isa/machine/lanes/soft_float.h"
#include "isa/machine/modifiers.h"
#include "isa/machine/places.h"

namespace heddle {
namespace {

using lanes::as_float;
using lanes::Float16;

constexpr int kWhole = 256;  // positions and weights have eight bits of fraction
constexpr unsigned kCubeFaces = 6;

// Along one axis: the two texels, or -1 beyond the border, and the weight of the second.
struct Span {
  std::array<std::int64_t, 2> texels{};
  int fraction = 0;
};

std::int64_t wrapped(std::int64_t index, std::int64_t size, AddressMode mode) {
  const auto modulo = [index](std::int64_t period) { return (index % period + period) % period; };
  if (mode == AddressMode::kWrap) return modulo(size);
  if (mode == AddressMode::kMirror) return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
  if (mode == AddressMode::kClamp) return std::clamp<std::int64_t>(index, 0, size - 1);
  return index >= 0 && index < size ? index : -1;
}

Span span_of(double position, std::uint32_t size, AddressMode mode, bool normalized, bool linear,
             bool gather) {
  const bool repeats = mode == AddressMode::kWrap || mode == AddressMode::kMirror;
  if (repeats && !normalized) mode = AddressMode::kClamp;
  if (repeats && normalized) position = std::fmod(position, 2);
  position = std::isnan(position) ? 0 : std::clamp(position, -0x1p30, 0x1p30);
  if (normalized) {
    const int fraction_bits = std::max(21, static_cast<int>(std::bit_width(size - 1)) + 8);
    position =
        std::ldexp(std::floor(std::ldexp(std::clamp(position, -4.0, 4.0), fraction_bits)), -fraction_bits) *
        size;
  }
  if (!linear && !gather) return {{wrapped(static_cast<std::int64_t>(std::floor(position)), size, mode), -1}};

  auto fixed = static_cast<std::int64_t>(std::floor(position * kWhole + 0.5)) - kWhole / 2;
  // A gather clamps each texel alone, so beyond an edge it reads the edge twice.
  if (mode == AddressMode::kClamp && !gather)
    fixed = std::clamp<std::int64_t>(fixed, 0, std::int64_t{size - 1} * kWhole);
  return {{wrapped(fixed >> 8, size, mode), wrapped((fixed >> 8) + 1, size, mode)},
          static_cast<int>(fixed & 255)};
}

// Turns a point on the cube into coordinates on its face, and returns the face. The compiler has already
// divided the direction by its largest component.
unsigned project(std::array<double, 3>& at) {
  const auto reach = [&](unsigned axis) { return std::isnan(at[axis]) ? -1 : std::fabs(at[axis]); };
  unsigned major = 0;
  for (const unsigned axis : {1U, 2U}) {
    if (reach(axis) >= reach(major)) major = axis;
  }
  const unsigned face = 2 * major + (at[major] < 0);
  const auto [x, y, z] = at;
  const std::array<double, kCubeFaces> across = {-z, z, x, x, x, -x}, down = {-y, -y, z, -z, -y, -y};
  // The hardware adds in fixed point, so even the least offset from the centre counts.
  const auto on_face = [](double offset) {
    return std::isnan(offset) ? 0.5 : lanes::sum_to_odd(std::clamp(offset, -1.0, 1.0), 1.0) / 2;
  };
  at = {on_face(across[face]), on_face(down[face]), 0};
  return face;
}

std::array<Span, 3> spans_of(const TextureDescriptor& texture, TextureMode mode, const Row* sources,
                             unsigned lane) {
  const bool cube = mode.geometry == TextureGeometry::kCube || mode.geometry == TextureGeometry::kLayeredCube;
  const std::array<std::uint32_t, 3> sizes = {texture.width, texture.height, texture.depth};
  const Row* coordinates = sources + 2 + mode.layered();
  std::array<std::uint32_t, 3> words{};  // a row is sampled as a plane, at y = 0
  std::array<double, 3> at{};
  for (unsigned axis = 0; axis < mode.coordinates(); ++axis) {
    words[axis] = coordinates[axis][lane];
    at[axis] = lanes::flushed(as_float(words[axis]));
  }
  const std::uint32_t last_layer = std::max(texture.depth / (cube ? kCubeFaces : 1), 1U) - 1;
  std::uint32_t slice = mode.layered() ? std::min(sources[2][lane], last_layer) : 0;
  if (cube) slice = slice * kCubeFaces + project(at);

  std::array<Span, 3> spans{};
  spans[2].texels[0] = std::min(slice, texture.depth - 1);  // the texture may be no cube map
  for (unsigned axis = 0; axis < (mode.geometry == TextureGeometry::k3d ? 3 : 2); ++axis) {
    if (mode.read == TextureRead::kFetch) {
      spans[axis].texels[0] =
          wrapped(static_cast<std::int32_t>(words[axis]), sizes[axis], AddressMode::kBorder);
    } else {
      spans[axis] =
          span_of(at[axis], sizes[axis], texture.address_modes[axis], texture.normalized_coordinates || cube,
                  texture.linear, mode.read == TextureRead::kGather);
    }
  }
  return spans;
}

std::int64_t integer_in(const TextureDescriptor& texture, const Texel& texel, unsigned channel) {
  std::uint32_t word = 0;
  std::memcpy(&word, &texel[std::size_t{channel} * texture.channel_bytes], texture.channel_bytes);
  const unsigned spare = 32 - 8 * texture.channel_bytes;
  return texture.kind == TexelKind::kSigned ? std::int64_t{static_cast<std::int32_t>(word << spare) >> spare}
                                            : word;
}

std::int64_t largest_integer(const TextureDescriptor& texture) {
  return static_cast<std::int64_t>(
      low_bits(8 * texture.channel_bytes - (texture.kind == TexelKind::kSigned)));
}

std::uint32_t ratio(std::int64_t value, std::int64_t largest) {
  return lanes::bits(static_cast<float>(std::max(value, -largest)) / static_cast<float>(largest));
}

std::uint32_t word_in(const TextureDescriptor& texture, const Texel& texel, unsigned channel) {
  if (channel >= texture.channels) return 0;
  const std::int64_t value = integer_in(texture, texel, channel);
  const auto word = static_cast<std::uint32_t>(value);
  if (texture.kind == TexelKind::kFloat)
    return texture.channel_bytes == 2 ? lanes::bits(Float16::widen(word)) : word;
  return texture.normalized_read ? ratio(value, largest_integer(texture)) : word;
}

// Integers are blended exactly, and then rounded to 16 bits.
std::uint32_t blend_integers(const TextureDescriptor& texture, const TextureTaps& taps,
                             const std::array<Texel, 8>& texels, unsigned channel) {
  std::int64_t sum = 0;
  for (unsigned tap = 0; tap < 8; ++tap) sum += taps.weights[tap] * integer_in(texture, texels[tap], channel);
  const bool is_signed = texture.kind == TexelKind::kSigned;
  const std::int64_t rounded = texture.channel_bytes == 2 ? (sum + 128) >> 8
                               : is_signed                ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3)
                                                          : (sum * 257 + 128) >> 8;
  return ratio(rounded, is_signed ? 32767 : 65535);
}

// The four texels of a plane are cut to the largest one's precision and four more bits. The sum is rounded to
// the texture's own format, ties away from zero.
std::uint32_t blend_floats(const TextureDescriptor& texture, const TextureTaps& taps,
                           const std::array<Texel, 8>& texels, unsigned channel) {
  const bool half = texture.channel_bytes == 2;
  const int precision = half ? 11 : 24, least_exponent = half ? -14 : -126;
  const auto last_bit = [&](double value) {
    return std::ldexp(
        1.0, std::max(std::isnormal(value) ? std::ilogb(value) : INT16_MIN, least_exponent) + 1 - precision);
  };
  double sum = -0.0;
  for (const unsigned first : {0U, 4U}) {
    std::array<double, 4> values{};
    double largest = 0;
    for (unsigned tap = 0; tap < 4; ++tap) {
      if (!taps.used[first + tap]) continue;
      values[tap] = lanes::flushed(as_float(word_in(texture, texels[first + tap], channel)));
      if (taps.weights[first + tap] != 0) largest = std::max(largest, std::fabs(values[tap]));
    }
    const double unit = last_bit(largest) / 16;
    for (unsigned tap = 0; tap < 4; ++tap) {
      if (!taps.used[first + tap]) continue;
      const unsigned weight = taps.weights[first + tap];
      if (weight != 0) {
        sum += std::trunc(values[tap] / unit) * unit * weight / kWhole;
      } else {
        sum += std::isnormal(values[tap]) ? 0.0 : values[tap];  // infinities, NaNs and signs of zeros count
      }
    }
  }
  if (std::isnan(sum)) return half ? lanes::bits(Float16::widen(lanes::kNan16)) : lanes::kNan32;
  return lanes::bits(lanes::flushed(static_cast<float>(std::round(sum / last_bit(sum)) * last_bit(sum))));
}

std::uint32_t blend_channel(const TextureDescriptor& texture, const TextureTaps& taps,
                            const std::array<Texel, 8>& texels, unsigned channel) {
  if (channel >= texture.channels) return 0;
  if (texture.kind == TexelKind::kFloat) return blend_floats(texture, taps, texels, channel);
  return texture.normalized_read ? blend_integers(texture, taps, texels, channel)
                                 : word_in(texture, texels[0], channel);
}

// Rounds toward zero. A NaN keeps its sign and its leading bits.
std::uint32_t cut_to_half(float value) {
  if (!std::isnan(value)) return lanes::round_float(Number::kF16, value, Rounding::kZero);
  const std::uint32_t word = lanes::bits(value);
  return (word >> 16 & lanes::kSign16) | Float16::kInfinity | std::max(word >> 13 & 0x3ff, 1U);
}

// The magnitude is cut to four bits more than the integer has, scaled by a subtraction, and rounded, ties
// down.
std::uint32_t normalized_integer(const TextureDescriptor& texture, float value) {
  const bool is_signed = texture.kind == TexelKind::kSigned, negative = is_signed && value < 0;
  const int bits = 8 * texture.channel_bytes - is_signed;
  const auto fixed =
      static_cast<std::uint64_t>(std::ldexp(lanes::saturated(negative ? -value : value), bits + 4));
  const auto magnitude = static_cast<std::uint32_t>((fixed - (fixed >> bits) + 7) >> 4);
  return negative ? -magnitude : magnitude;
}

}  // namespace

void TextureDescriptor::set_border(const std::array<float, 4>& color) {
  for (unsigned channel = 0; channel < channels; ++channel) {
    const float value = color.at(channel);
    std::uint32_t word = lanes::bits(value);  // for integers read as such, CUDA passes their bits
    if (kind == TexelKind::kFloat && channel_bytes == 2) word = cut_to_half(value);
    if (kind != TexelKind::kFloat && normalized_read) word = normalized_integer(*this, value);
    std::memcpy(&border[std::size_t{channel} * channel_bytes], &word, channel_bytes);
  }
}

bool TextureDescriptor::well_formed() const {
  const auto is_size = [](unsigned value) { return value == 1 || value == 2 || value == 4; };
  if (magic != kMagic || !is_size(channels) || !is_size(channel_bytes)) return false;
  if (width == 0 || height == 0 || depth == 0 || std::uint64_t{height} * depth > UINT32_MAX) return false;
  return (address | row_pitch) % texel_bytes() == 0;
}

bool TextureDescriptor::valid(const GlobalMemory& memory) const {
  if (!well_formed()) return false;
  const GlobalMemory::Allocation* texels = memory.find(address);
  const std::uint64_t last_row = (std::uint64_t{height} * depth - 1) * row_pitch;
  return texels != nullptr && texels->holds(address, last_row + std::uint64_t{width} * texel_bytes());
}

TextureTaps texture_taps(const TextureDescriptor& texture, TextureMode mode, const Row* sources,
                         unsigned lane) {
  TextureTaps taps;
  if (mode.read == TextureRead::kSize) return taps;
  const auto [x, y, z] = spans_of(texture, mode, sources, lane);
  const auto product = [](int a, int b) { return (a * b + kWhole / 2) / kWhole; };
  for (unsigned plane = 0; plane < 2; ++plane) {
    // The order of these roundings is the hardware's.
    const int whole = plane == 0 ? kWhole - z.fraction : z.fraction;
    const int right = product(x.fraction, whole), left = whole - right;
    const int top_left = product(left, kWhole - y.fraction), bottom_right = product(right, y.fraction);
    const std::array weights = {top_left, right - bottom_right, left - top_left, bottom_right};
    for (unsigned corner = 0; corner < 4; ++corner) {
      const unsigned tap = 4 * plane + corner;
      taps.weights[tap] = weights[corner];
      const bool touched = (corner % 2 == 0 || x.fraction != 0) && (corner / 2 == 0 || y.fraction != 0);
      taps.used[tap] = whole != 0 && (touched || mode.read == TextureRead::kGather);
      const std::int64_t column = x.texels[corner % 2], row = y.texels[corner / 2], slice = z.texels[plane];
      if (!taps.used[tap] || column < 0 || row < 0 || slice < 0) continue;
      taps.addresses[tap] = texture.address + (slice * texture.height + row) * texture.row_pitch +
                            column * texture.texel_bytes();
    }
  }
  return taps;
}

void filter_texels(const TextureDescriptor& texture, TextureMode mode, const TextureTaps& taps,
                   std::array<Texel, 8>& texels, Row* results, unsigned lane) {
  for (unsigned tap = 0; tap < 8; ++tap) {
    if (taps.addresses[tap] != TextureTaps::kNoRead) continue;
    texels[tap] = mode.read == TextureRead::kFetch ? Texel{} : texture.border;
  }
  for (unsigned channel = 0; channel < 4; ++channel) {
    std::uint32_t& result = results[channel][lane];
    if (mode.read == TextureRead::kSize) {
      result = std::array{texture.width, texture.height, texture.depth, texture.depth}[channel];
    } else if (mode.read == TextureRead::kGather) {
      // Each texel passes through the filter alone.
      result = blend_channel(texture, {.weights = {kWhole}, .used = {true}},
                             {texels[std::array{2, 3, 1, 0}[channel]]}, mode.channel);
    } else if (mode.read == TextureRead::kFetch || !texture.linear) {
      result = word_in(texture, texels[0], channel);
    } else {
      result = blend_channel(texture, taps, texels, channel);
    }
  }
}

bool plausible_texture(std::uint64_t handle, const GlobalMemory& memory) {
  const GlobalMemory::Allocation* holder = memory.find(handle);
  return holder != nullptr && holder->internal && holder->address == handle &&
         holder->bytes == sizeof(TextureDescriptor);
}

KernelError bad_texture(const WarpIdentity& warp, unsigned lane, std::uint32_t pc, std::uint64_t handle) {
  const std::string what =
      fmt::format("{} reads through {:#x}, which is no texture object, or whose memory was freed",
                  ptx_opcode(*warp.launch->kernel, pc), handle);
  return {FaultKind::kOutOfBounds, thread_error(warp, lane, pc, what)};
}

void read_textures(const Instruction& instruction, std::uint32_t pc, const Row* sources, Row* results,
                   LaneMask lanes, const WarpIdentity& warp, const GlobalMemory& memory) {
  const auto mode = decode<TextureMode>(instruction.modifiers);
  TextureDescriptor texture;
  std::optional<std::uint64_t> loaded;
  for (unsigned lane : SetBits(lanes)) {
    if (const std::uint64_t handle = texture_handle(sources, lane); handle != loaded) {
      if (!plausible_texture(handle, memory)) throw bad_texture(warp, lane, pc, handle);
      memory.read(handle, std::as_writable_bytes(std::span(&texture, 1)));
      if (!texture.valid(memory)) throw bad_texture(warp, lane, pc, handle);
      loaded = handle;
    }
    const TextureTaps taps = texture_taps(texture, mode, sources, lane);
    std::array<Texel, 8> texels;
    for (unsigned tap = 0; tap < 8; ++tap) {
      if (taps.addresses[tap] == TextureTaps::kNoRead) continue;
      memory.read(taps.addresses[tap], std::span(texels[tap]).first(texture.texel_bytes()));
    }
    filter_texels(texture, mode, taps, texels, results, lane);
  }
}

}  // namespace heddle
