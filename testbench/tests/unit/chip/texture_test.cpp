#include "isa/machine/texture.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "isa/machine/modifiers.h"
#include "systemc/host/driver/system.h"
#include "testbench/tests/unit/chip/small_device.h"

namespace heddle::test {
namespace {

// The file is described in testbench/data/microbenchmarks/texture_samples.cu.
TEST(Textures, AddressingAndFilteringGiveTheH100sBits) {
  struct Recorded {
    std::uint32_t dimensions, width, height, depth, kind, bits, linear, address_mode, normalized, samples;
  };
  const char* other_file = std::getenv("HEDDLE_TEXTURE_SAMPLES");
  const std::string file =
      read_file(other_file ? other_file : source_path("testbench/data/silicon/cuda_api/texture_samples.bin"));
  unsigned compared = 0, wrong = 0;
  for (const char* at = file.data(); at != file.data() + file.size();) {
    Recorded recorded{};
    std::memcpy(&recorded, at, sizeof recorded);
    const auto mode = static_cast<AddressMode>(recorded.address_mode);
    TextureDescriptor texture{.width = recorded.width,
                              .height = recorded.height,
                              .depth = recorded.depth,
                              .row_pitch = recorded.width * recorded.bits / 2,
                              .channels = 4,
                              .channel_bytes = static_cast<std::uint8_t>(recorded.bits / 8),
                              .kind = static_cast<TexelKind>(recorded.kind),
                              .normalized_read = static_cast<TexelKind>(recorded.kind) != TexelKind::kFloat,
                              .normalized_coordinates = recorded.normalized != 0,
                              .linear = recorded.linear != 0,
                              .address_modes = {mode, mode, mode}};
    const std::size_t texel_bytes = std::size_t{texture.row_pitch} * texture.height * texture.depth;
    const char *coordinates = at + sizeof recorded + texel_bytes,
               *expected = coordinates + 12L * recorded.samples;
    GlobalMemory memory;
    texture.address = memory.allocate({.bytes = texel_bytes}).address;
    memory.write(texture.address, std::as_bytes(std::span(at + sizeof recorded, texel_bytes)));
    const std::uint64_t handle = memory.allocate({.bytes = sizeof texture, .internal = true}).address;
    memory.write(handle, std::as_bytes(std::span(&texture, 1)));

    const Instruction instruction{
        .modifiers = encode(TextureMode{static_cast<TextureGeometry>(recorded.dimensions - 1)})};
    std::array<Row, 5> sources{
        {{{static_cast<std::uint32_t>(handle)}}, {{static_cast<std::uint32_t>(handle >> 32)}}}};
    std::array<Row, 4> results{};
    for (std::size_t sample = 0; sample < recorded.samples; ++sample, ++compared, expected += 16) {
      for (unsigned axis = 0; axis < 3; ++axis)
        std::memcpy(sources[2 + axis].data(), coordinates + 12 * sample + 4L * axis, 4);
      read_textures(instruction, 0, sources.data(), results.data(), 1, {}, memory);
      const std::array got = {results[0][0], results[1][0], results[2][0], results[3][0]};
      if (std::memcmp(got.data(), expected, 16) != 0 && ++wrong < 10) {
        ADD_FAILURE() << "sample " << sample << " of the case at byte " << at - file.data();
      }
    }
    at = expected;
  }
  EXPECT_GT(compared, 5000);
  EXPECT_EQ(wrong, 0) << "of " << compared;
}

// The first result of a read at (x, y), where every texel in memory is `inside`.
std::uint32_t read_at(const TextureDescriptor& shape, TextureRead read, float x, float y, float inside = 0) {
  TextureDescriptor texture = shape;
  texture.address = 256;
  texture.address_modes.fill(AddressMode::kBorder);
  const TextureMode mode{.geometry = TextureGeometry::k2d, .read = read};
  const std::array<Row, 4> sources{
      {{}, {}, {{std::bit_cast<std::uint32_t>(x)}}, {{std::bit_cast<std::uint32_t>(y)}}}};
  std::array<Texel, 8> texels{};
  for (Texel& texel : texels) std::memcpy(texel.data(), &inside, sizeof inside);
  std::array<Row, 4> results{};
  filter_texels(texture, mode, texture_taps(texture, mode, sources.data(), 0), texels, results.data(), 0);
  return results[0][0];
}

TEST(Textures, BorderColoursAreConvertedAsOnTheH100) {
  const auto border = [](TexelKind kind, std::uint8_t bytes, float color,
                         TextureRead read = TextureRead::kSample) {
    TextureDescriptor texture{
        .channel_bytes = bytes, .kind = kind, .normalized_read = kind != TexelKind::kFloat};
    texture.set_border({color});
    return read_at(texture, read, -3, -3);
  };
  EXPECT_EQ(border(TexelKind::kUnsigned, 1, 0.5F), 0x3efe'feff);
  EXPECT_EQ(border(TexelKind::kUnsigned, 1, 0.958976626F), 0x3f74'f4f5);
  EXPECT_EQ(border(TexelKind::kUnsigned, 2, 0.250103682F), 0x3e80'0c80);
  EXPECT_EQ(border(TexelKind::kSigned, 1, -0.878247082F), 0xbf5f'bf7f);
  EXPECT_EQ(border(TexelKind::kSigned, 2, NAN), 0);
  EXPECT_EQ(border(TexelKind::kFloat, 2, 1e5F), 0x477f'e000);
  EXPECT_EQ(border(TexelKind::kFloat, 2, -NAN), 0xffc0'0000);
  EXPECT_EQ(border(TexelKind::kFloat, 4, -1e-40F, TextureRead::kGather), 0x8000'0000);
}

TEST(Textures, AnInfinityCountsWhereItsWeightIsRoundedToZero) {
  constexpr float kAlmostOutside = -0.5F + 1.0F / 256;
  EXPECT_EQ(read_at({.linear = true}, TextureRead::kSample, kAlmostOutside, kAlmostOutside, INFINITY),
            0x7f80'0000);
  EXPECT_EQ(read_at({.linear = true}, TextureRead::kSample, -0.5F, kAlmostOutside, INFINITY), 0);
}

std::uint64_t add_texture(Device& device, const TextureDescriptor& shape, const void* texels,
                          std::size_t bytes) {
  TextureDescriptor texture = shape;
  texture.address = device.allocate(bytes);
  device.write(texture.address, texels, bytes);
  return device.node().system->memory().add_texture(0, texture);
}

TEST(Textures, TheUnitAgreesWithTheReferenceAndRefusesAStaleHandle) {
  SmallDevice device({.settings = {"memory.texture_cache.bytes=2048", "sm.texture.depth=3"}, .check = true});
  std::vector<std::uint8_t> texels(64 * 16 * 8 * 4);
  std::ranges::generate(texels, std::mt19937(1));  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  TextureDescriptor texture{.width = 64,
                            .height = 16,
                            .depth = 8,
                            .row_pitch = 256,
                            .channels = 4,
                            .channel_bytes = 1,
                            .kind = TexelKind::kUnsigned,
                            .normalized_read = true};
  const std::uint64_t point = add_texture(device, texture, texels.data(), texels.size());
  texture.linear = true;
  texture.address_modes[0] = AddressMode::kBorder;
  const std::uint64_t linear = add_texture(device, texture, texels.data(), texels.size());
  const Address out = device.allocate(16 * 400);
  device.launch(device.kernel("sample"), {{4}, {100}}, {point, linear, out});
  EXPECT_EQ(device.values<float>(out, 1)[0], static_cast<float>(texels[0]) / 255);
  EXPECT_EQ(device.launches()[0].counters.at("texture_requests"), 16);
  EXPECT_GT(device.launches()[0].counters.at("checked_bytes"), 3000);

  device.node().system->free(linear);
  device.launch(device.kernel("sample"), {{1}, {32}}, {point, linear, out});
  EXPECT_THAT(error_of([&] { device.synchronize(); }, Failure::kKernel),
              testing::HasSubstr("is no texture object"));
}

// The cycles of each fetch in a chain that steps through `bytes`, one line at a time.
double fetch_latency(const std::string& gpu, std::uint32_t bytes) {
  constexpr int kFetches = 4096;
  SmallDevice device({.gpu = gpu});
  std::vector<std::uint32_t> next(bytes / 4);
  for (std::size_t index = 0; index < next.size(); ++index) next[index] = (index + 32) % next.size();
  const std::uint64_t texture =
      add_texture(device, {.width = bytes / 4, .kind = TexelKind::kSigned}, next.data(), bytes);
  const Address cycles = device.allocate(8);
  device.launch(device.kernel("chase"), {}, {texture, bytes / 128, kFetches, cycles});
  return static_cast<double>(device.values(cycles, 1)[0]) / kFetches;
}

TEST(Textures, Gt200HasWongsLatencies) {
  EXPECT_NEAR(fetch_latency("gt200", 4 << 10), 261, 8);
  EXPECT_NEAR(fetch_latency("gt200", 64 << 10), 371, 11);
  EXPECT_NEAR(fetch_latency("gt200", 512 << 10), 499, 15);
}

// As testbench/data/microbenchmarks/texture_timing.cu measured them.
TEST(Textures, H100HasItsMeasuredLatencies) {
  EXPECT_NEAR(fetch_latency("h100", 128 << 10), 88, 3);
  EXPECT_NEAR(fetch_latency("h100", 512 << 10), 322, 32);
}

}  // namespace
}  // namespace heddle::test
