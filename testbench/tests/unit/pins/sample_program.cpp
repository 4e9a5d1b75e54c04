#include "testbench/tests/unit/pins/sample_program.h"

namespace heddle::test {

const Program& sample() {
  static const Program kProgram = assemble(R"(
.version 8.0
.target sm_90
.address_size 64
.const .u32 table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
.entry sample(.param .u64 data, .param .u32 stride) {
  .shared .align 4 .u32 tile[32];
  .reg .pred p;
  .reg .b32 lane, a, b, c, d, e, at, step, votes;
  .reg .b64 base, address, entry;
  .reg .f32 x;
  mov.u32 lane, %tid.x;
  ld.param.u64 base, [data];
  ld.param.u32 step, [stride];
  mad.wide.u32 address, lane, 4, base;
  ld.global.u32 a, [address];
  add.u32 b, a, step;
  popc.b32 c, b;
  shfl.sync.bfly.b32 d, c, 1, 31, -1;
  mov.u32 at, tile;
  mad.lo.u32 at, lane, 4, at;
  st.shared.u32 [at], d;
  setp.lt.u32 p, d, 3;
  bar.red.popc.u32 votes, 0, p;
  ld.shared.u32 d, [at];
  mov.u64 entry, table;
  mad.wide.u32 entry, d, 4, entry;
  ld.const.u32 e, [entry];
again:
  xor.b32 e, e, votes;
  mul.lo.u32 e, e, e;
  setp.gt.u32 p, e, lane;
  @p bra again;
  st.global.u32 [address], e;
  membar.gl;
  nanosleep.u32 20;
  ret;
}
)",
                                           "sample");
  return kProgram;
}

const Program& async_sample() {
  static const Program kProgram = assemble(R"(
.version 8.1
.target sm_90a
.address_size 64
.entry sample(.param .u64 data) .maxnreg 32 {
  .shared .align 8 .b8 tile[4096];
  .reg .pred p;
  .reg .b32 at, bar, n, d<8>;
  .reg .b64 far, state;
  ld.param.u64 far, [data];
  ld.global.v2.u32 {at, bar}, [far];
  ld.global.u32 n, [far + 8];
  ld.global.u64 far, [far + 16];
  mbarrier.init.shared.b64 [bar], n;
  mbarrier.arrive.shared.b64 state, [bar], n;
  mbarrier.try_wait.shared.b64 p, [bar], state;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
      [at], [far], n, [bar], 3;
  cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [at], [far, {n}], [bar];
  cp.async.bulk.global.shared::cta.bulk_group [far], [at], n;
  st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [at], n, [bar];
  barrier.cluster.arrive.relaxed;
  barrier.cluster.wait;
  setmaxnreg.dec.sync.aligned.u32 24;
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n16k32.s32.u8.u8 {d0, d1, d2, d3, d4, d5, d6, d7}, far, state, p;
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
  setmaxnreg.inc.sync.aligned.u32 40;
  st.shared.u32 [tile], d0;
  ld.u32 n, [far];
  st.global.u32 [far], n;
  griddepcontrol.launch_dependents;
  ret;
}
)",
                                           "sample");
  return kProgram;
}

Operation async_operation(unsigned warp, std::string_view text, const std::vector<std::uint32_t>& sources) {
  Operation operation = async_sample().operation(warp, async_sample().find(text), {});
  operation.lanes = 1;
  for (unsigned row = 0; row < sources.size(); ++row) operation.sources[row].fill(sources[row]);
  return operation;
}

WarpStart start_in_cluster(unsigned warp, unsigned warps) {
  WarpStart start = async_sample().start(warp);
  start.kernel.block[0] = warps * kWarpSize;
  start.shared_base = 0x1000;
  start.sm = 8;
  start.warp_in_block = warp;
  start.first = warp == 0;
  start.last = warp == warps - 1;
  start.cluster = {.number = 5, .blocks = 2, .sms = {8, 9}};
  return start;
}

LineData tensor_map_line() {
  LineData line{};
  line[1] = 0x20;
  line[32] = 40 - 1;
  line[55] = 64 - 1;
  return line;
}

}  // namespace heddle::test
