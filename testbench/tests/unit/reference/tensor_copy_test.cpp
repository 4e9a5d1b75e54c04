// The bytes, places and refusals here are an H100's.
#include <bit>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "isa/machine/tensor_map.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

// "16:@128": the granule at shared address 16 belongs at byte 128 of the tensor. Filled ones are left out.
std::string places_of(BulkRoute route, const TensorMap& map, std::array<std::int32_t, 5> at,
                      std::uint32_t shared = 0, std::array<std::uint16_t, 3> offsets = {}) {
  const BulkMode mode{
      .route = route, .dimensions = static_cast<std::uint8_t>(map.rank), .im2col = map.im2col};
  const CopyPlan plan =
      plan_copy({.mode = mode, .shared = shared, .coordinates = at, .im2col_offsets = offsets}, pack(map));
  std::string text;
  for (const Granule& granule : plan.granules) {
    if (granule.bytes == 0) continue;
    text += fmt::format("{}:@{}{} ", granule.offset, granule.far,
                        granule.bytes == 16 ? "" : fmt::format("/{}", granule.bytes));
  }
  return text;
}

TEST(TensorCopy, AMapHasTheDriversBytes) {
  const TensorMap map{.rank = 5,
                      .type = TensorType::kU16,
                      .sizes = {22, 2, 2, 3, 3},
                      .strides = {0, 96, 192, 384, 1152},
                      .box = {24, 1, 1, 1, 1},
                      .steps = {1, 1, 2, 2, 2},
                      .im2col = true,
                      .pixels = 20,
                      .lower_corner = {-2, 1, -1},
                      .upper_corner = {-2, 0, -2}};
  using Words = std::array<std::uint32_t, 32>;
  const Words recorded{0, 0, 0xc1, 6,          0xc,        0x18, 0x48,  0, 0x15, 1,
                       1, 2, 2,    0x17001240, 0x781e7c3e, 0x13, 0x3c0, 0, 0x10};
  EXPECT_EQ(std::bit_cast<Words>(pack(map)), recorded);
  EXPECT_EQ(pack(unpack_tensor_map(pack(map))), pack(map));
}

TEST(TensorCopy, Im2colWrapsAtTheCornersAndStepsOverImages) {
  const TensorMap map{.rank = 3,
                      .type = TensorType::kU64,
                      .sizes = {1, 9, 9},
                      .strides = {0, 64, 576},
                      .box = {4, 1, 1, 1, 1},
                      .steps = {1, 1, 3},
                      .im2col = true,
                      .pixels = 5,
                      .lower_corner = {-1},
                      .upper_corner = {-2}};
  EXPECT_EQ(places_of(BulkRoute::kLoad, map, {0, 6, 0}), "0:@384/8 64:@1728/8 96:@1792/8 128:@1856/8 ");
}

TEST(TensorCopy, AStoreWritesWholeGranulesFromRowsAsWideAsTheSwizzle) {
  const TensorMap map{.rank = 3,
                      .swizzle = 2,
                      .sizes = {39, 3, 8},
                      .strides = {0, 96, 288},
                      .box = {32, 1, 1, 1, 1},
                      .steps = {1, 2, 2},
                      .im2col = true,
                      .pixels = 2,
                      .lower_corner = {1},
                      .upper_corner = {-1}};
  EXPECT_EQ(places_of(BulkRoute::kStore, map, {16, 1, 0}, 128), "144:@112 128:@128 208:@688 192:@704 ");
}

TEST(TensorCopy, AnInterleavedBoxHasOneSliceOfTheChannels) {
  const TensorMap map{.rank = 3,
                      .type = TensorType::kU32,
                      .interleave = 1,
                      .sizes = {9, 3, 8},
                      .strides = {0, 192, 576},
                      .box = {8, 4, 4},
                      .steps = {2, 2, 3}};
  EXPECT_EQ(places_of(BulkRoute::kLoad, map, {-1, 2, 3}, 384),
            "400:@2128 416:@2160 432:@2192 464:@3856 480:@3888 496:@3920 ");
}

// `in` starts with a map of `out`: 16 rows of 32 words, with a box of 8 by 4.
std::string fault_of_copy(const std::string& copy, void (*change)(TensorMap&) = nullptr) {
  UntimedBench bench(
      kernel_with("mov.u32 %r1, tile; mov.u32 %r2, box; mbarrier.init.shared.b64 [%r2], 1; " + copy,
                  ".shared .align 128 .b8 tile[256];"),
      {.threads = 1});
  TensorMap map{.address = bench.out,
                .rank = 2,
                .type = TensorType::kU32,
                .sizes = {32, 16},
                .strides = {0, 128},
                .box = {8, 4}};
  if (change != nullptr) change(map);
  const TensorMapBytes bytes = pack(map);
  bench.memory.write(bench.in, std::as_bytes(std::span(bytes)));
  return bench.fault();
}

TEST(TensorCopy, ABadCopyIsExplained) {
  using testing::HasSubstr;
  const auto store = [](const char* operands) {
    return fmt::format("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group {};", operands);
  };
  const std::string good = store("[%in, {0, 14}], [%r1]");
  EXPECT_EQ(fault_of_copy(good), "");
  EXPECT_THAT(fault_of_copy(store("[%in, {1, 0}], [%r1]")), HasSubstr("starts at byte 4 of a row"));
  EXPECT_THAT(fault_of_copy(store("[%in, {0, -1}], [%r1]")), HasSubstr("only a load may start before"));
  EXPECT_THAT(fault_of_copy(store("[%in, {0, 0}], [%r1+64]")), HasSubstr("not a multiple of 128"));
  EXPECT_THAT(fault_of_copy(store("[%in, {0, 0}], [%r1+1024]")),
              HasSubstr("outside the block's shared memory"));
  EXPECT_THAT(fault_of_copy("mov.u64 %d0, 64;" + store("[%d0, {0, 0}], [%r1]")),
              HasSubstr("reads a tensor map at 0x40"));
  EXPECT_THAT(fault_of_copy(good, [](TensorMap& map) { map.sizes[1] = 17; }),
              HasSubstr("the nearest buffer is 'out'"));
  EXPECT_THAT(fault_of_copy(good, [](TensorMap& map) { map.rank = 1; }), HasSubstr("its tensor map has 1"));
  EXPECT_THAT(fault_of_copy(good, [](TensorMap& map) { map.box[0] = 6; }),
              HasSubstr("a row of its box has 24 bytes"));
  EXPECT_THAT(
      fault_of_copy("cp.reduce.async.bulk.tensor.2d.global.shared::cta.inc.bulk_group [%in, {0, 0}], [%r1];",
                    [](TensorMap& map) { map.type = TensorType::kS32; }),
      HasSubstr("cannot do this operation"));
  EXPECT_THAT(
      fault_of_copy("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                    "[%r1], [%out], 16, [%r2], 3;"),
      HasSubstr("rank 1, outside a cluster of 1"));
}

}  // namespace
}  // namespace heddle::test
