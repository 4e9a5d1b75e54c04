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

}  // namespace heddle::test
