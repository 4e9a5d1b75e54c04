// Clusters, mbarriers, bulk copies and tensor maps, from PTX to the reference's results.

#include <cstddef>

#include "testbench/tests/unit/compiler/compiled.h"

namespace heddle::test {
namespace {

using testing::ElementsAreArray;

// `%peer` is the other block's rank, and `bar` an mbarrier that awaits one arrival.
const std::string kPairStart = R"(.reg .b32 %peer, %far_slot, %far_bar; .shared .b64 bar;
  mov.u32 %peer, %cluster_ctarank; xor.b32 %peer, %peer, 1; setp.eq.u32 %p0, %t, 0;
  mapa.shared::cluster.u32 %far_slot, %slot, %peer; mapa.shared::cluster.u32 %far_bar, bar, %peer;
  @%p0 mbarrier.init.shared.b64 [bar], 1; mad.lo.u32 %r1, %b, 100, %t; st.shared.u32 [%slot], %r1;
  fence.mbarrier_init.release.cluster; fence.proxy.async; )";
const std::string kClusterSync = " barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned; ";
const std::string kSignals = ".mbarrier::complete_tx::bytes";

std::string after_bytes(unsigned bytes) {
  return " @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], " + std::to_string(bytes) +
         "; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p1, [bar], 0; @!%p1 bra again; ";
}

void put_in_clusters(UntimedBench& bench, Dim3 shape) {
  bench.launch.cluster = shape;
  bench.launch.constant_bank[offsetof(LaunchConstants, cluster) / 4] =
      shape.x | shape.y << 8 | shape.z << 16 | 1 << 24;
}

// Runs two clusters of two blocks, with and without the optimizer, and checks each thread's %r1.
void expect_of_pairs(const std::string& body,
                     const std::function<std::uint32_t(unsigned block, unsigned thread)>& word) {
  for (const bool optimize : {true, false}) {
    UntimedBench bench(kernel_with(kPairStart + kClusterSync + body + kClusterSync + kStoreResult),
                       {.blocks = 4, .words = 128, .compile = {.optimize = optimize}});
    put_in_clusters(bench, {2});
    bench.run();
    std::vector<std::uint32_t> wanted(128);
    for (unsigned index = 0; index < wanted.size(); ++index) wanted[index] = word(index / 32, index % 32);
    EXPECT_EQ(bench.output(), wanted) << listing(*bench.launch.kernel);
  }
}

std::uint32_t peers_word(unsigned block, unsigned thread) { return (block ^ 1) * 100 + thread; }

TEST(Clusters, OnlyAKernelThatUsesThemKnowsThem) {
  EXPECT_FALSE(Compiled("ld.shared::cluster.u32 %r1, [%slot];").kernel().knows_clusters);
  EXPECT_TRUE(Compiled("call f;", ".func f() { barrier.cluster.arrive; }").kernel().knows_clusters);
}

TEST(Clusters, TheRegistersGiveABlocksPlace) {
  UntimedBench bench(kernel_with(R"(mov.u32 %r1, %clusterid.x; mov.u32 %r2, %nclusterid.x;
      mov.u32 %r3, %cluster_ctaid.x; mov.u32 %r4, %cluster_nctarank; mov.u32 %r5, box;
      getctarank.shared::cluster.u32 %r5, %r5; @!%is_explicit_cluster exit;
      mad.lo.u32 %r1, %r1, 10, %r2; mad.lo.u32 %r1, %r1, 10, %r3; mad.lo.u32 %r1, %r1, 10, %r4;
      mad.lo.u32 %r1, %r1, 10, %r5;)" +
                                 kStoreResult),
                     {.blocks = 6, .threads = 1, .words = 6});
  put_in_clusters(bench, {3});
  bench.run();
  EXPECT_THAT(bench.output(), ElementsAreArray({2030, 2131, 2232, 12030, 12131, 12232}));
}

TEST(Clusters, ABlockReadsAnothersMemory) {
  expect_of_pairs("ld.shared::cluster.u32 %r1, [%far_slot];", peers_word);
  expect_of_pairs(
      R"(cvt.u64.u32 %d0, %slot; cvta.shared.u64 %d0, %d0; mapa.u64 %d1, %d0, %peer; ld.u32 %r1, [%d1];
      isspacep.shared %p1, %d1; @%p1 trap; isspacep.shared %p1, %d0; @!%p1 trap;
      isspacep.shared::cluster %p1, %d1; @!%p1 trap;)",
      peers_word);
}

TEST(Clusters, AtomicsOfEveryKindReachAnotherBlock) {
  expect_of_pairs("st.shared.f32 [%slot], 1.0;" + kClusterSync +
                      "cvt.rn.f32.u32 %r1, %r1; red.shared::cluster.add.f32 [%far_slot], %r1;" +
                      kClusterSync + "ld.shared.u32 %r1, [%slot]; cvt.rni.u32.f32 %r1, %r1;",
                  [](unsigned block, unsigned thread) { return peers_word(block, thread) + 1; });
  expect_of_pairs(R"(.reg .b128 old, new; mapa.u64 %d0, box, %peer; mov.b128 new, {%d0, %d0};
      @%p0 atom.exch.b128 old, [%d0], new; mov.b128 {%d1, %d2}, old; @%p0 cvt.u32.u64 %r1, %d2;)",
                  [](unsigned block, unsigned thread) {
                    return thread == 0 ? peers_word(block, 2) : block * 100 + thread;
                  });
}

TEST(Clusters, AWarpMayComeToTheBarrierOnTwoPaths) {
  expect_of_pairs(R"(setp.lt.u32 %p1, %t, 5; @%p1 bra few;
      st.shared::cluster.u32 [%far_slot], %r1; barrier.cluster.arrive; barrier.cluster.wait;
      ld.shared.u32 %r1, [%slot]; bra both;
      few: add.u32 %r1, %r1, 7; st.shared::cluster.u32 [%far_slot], %r1; barrier.cluster.arrive;
      barrier.cluster.wait; ld.shared.u32 %r1, [%slot]; sub.u32 %r1, %r1, 7; both:)",
                  peers_word);
}

TEST(Clusters, StoresAndCopiesTellTheOtherBlocksMbarrier) {
  const std::string read = after_bytes(128) + "ld.shared.u32 %r1, [%slot+128];";
  expect_of_pairs("st.async.shared::cluster" + kSignals + ".b32 [%far_slot+128], %r1, [%far_bar];" + read,
                  peers_word);
  expect_of_pairs("@%p0 cp.async.bulk.shared::cluster.shared::cta" + kSignals +
                      " [%far_slot+128], [box], 128, [%far_bar];" + read,
                  peers_word);
  expect_of_pairs("setp.eq.and.u32 %p1, %peer, 0, %p0; @%p1 cp.async.bulk.shared::cluster.global" + kSignals +
                      ".multicast::cluster [box+128], [%in+32], 128, [bar], 3;" + read,
                  [](unsigned, unsigned thread) { return thread + 8; });
}

TEST(Mbarriers, AStateTellsThePendingArrivals) {
  Compiled(R"(.shared .b64 bar; mbarrier.init.shared.b64 [bar], 1000; bar.sync 0; setp.eq.u32 %p0, %t, 0;
      @%p0 mbarrier.arrive_drop.shared.b64 _, [bar], 9; bar.sync 0;
      @%p0 mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 1; @%p0 mbarrier.pending_count.b64 %r1, %d0;
      @!%p0 mov.u32 %r1, 991;)" +
           kStoreResult)
      .expect([](std::uint32_t) { return 991; });
}

TEST(BulkCopies, AReductionAddsToGlobalMemory) {
  Compiled(R"(st.shared.u32 [%slot], %t; st.global.u32 [%mine], 5; fence.proxy.async; bar.sync 0;
      setp.lt.u32 %p0, %t, 3; @%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [box], 128;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)")
      .expect([](std::uint32_t thread) { return 5 + 3 * thread; });
}

TEST(TensorMaps, AKernelMakesOneAndCopiesWithIt) {
  std::string body =
      ".shared .align 128 .b8 map[128], tile[128]; .shared .b64 bar; setp.eq.u32 %p0, %t, 0;"
      "mov.u32 %r1, map; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], 0; bar.sync 0;";
  const std::pair<const char*, const char*> edits[] = {
      {"global_address.b64", "%in"}, {"rank.b32", "1"},           {"elemtype.b32", "2"},
      {"global_dim.b32", "0, 16"},   {"global_dim.b32", "1, 32"}, {"global_stride.b64", "0, 64"},
      {"box_dim.b32", "0, 8"},       {"box_dim.b32", "1, 4"}};
  for (const auto& [field, value] : edits)
    body += std::string("@%p0 tensormap.replace.tile.shared::cta.b1024.") + field + " [map], " + value + ";";
  body += R"(@%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0; add.u64 %d0, %out, 256;
      tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%d0], [map], 128;
      fence.proxy.tensormap::generic.acquire.gpu [%d0], 128; prefetch.tensormap [%d0];
      @%p0 cp.async.bulk.tensor.2d.shared::cluster.global)" +
          kSignals + " [tile], [%d0, {4, 3}], [bar];" + after_bytes(128) +
          "mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 4, %r1; ld.shared.u32 %r1, [%r1];";
  Compiled(body + kStoreResult).expect([](std::uint32_t thread) {
    return 16 * (3 + thread / 8) + 4 + thread % 8;
  });
}

}  // namespace
}  // namespace heddle::test
