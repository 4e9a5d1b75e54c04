"""What ptxas makes of clusters where it needs the driver's constants, a routine or a collective."""
import struct

from harness import Scratch, needs

# Each thread adds to three counters of the next block, between barriers that a warp reaches on two paths.
KERNEL = """.version 8.3
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out, .param .u32 split) .reqnctapercluster 7, 1, 1 {
  .shared .align 16 .b8 counters[16];
  .shared .align 8 .b64 arrivals;
  .reg .b64 to, own, other, state;
  .reg .b32 thread, rank, next, place, a, b, c, d;
  .reg .pred p;
  mov.u32 thread, %tid.x;
  mov.u32 rank, %cluster_ctarank;
  st.shared.v4.u32 [counters], {0, 0, 0, 0};
  mbarrier.init.shared.b64 [arrivals], 100;
  add.u32 next, rank, 1;
  rem.u32 next, next, 7;
  cvta.shared.u64 own, counters;
  mapa.u64 other, own, next;
  ld.param.u32 a, [split];
  setp.lt.u32 p, thread, a;
  @p bra FEW;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  bra ADD;
FEW:
  fence.proxy.alias;
  barrier.cluster.arrive;
  nanosleep.u32 20;
  barrier.cluster.wait;
ADD:
  red.add.u64 [other], 3;
  red.add.f32 [other + 8], 0f3f800000;
  mov.b32 a, 0x3c004000;
  red.add.noftz.f16x2 [other + 12], a;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  mov.u32 a, %ctaid.x;
  mad.lo.u32 place, a, 32, thread;
  ld.param.u64 to, [out];
  mad.wide.u32 to, place, 32, to;
  ld.shared.v4.u32 {a, b, c, d}, [counters];
  st.global.v4.u32 [to], {a, b, c, d};
  mov.u32 a, %clusterid.x;
  mov.u32 b, %nclusterid.x;
  and.b32 next, thread, 3;
  mapa.u64 other, own, next;
  isspacep.shared p, other;
  selp.u32 c, 1, 0, p;
  mbarrier.arrive.noComplete.shared.b64 state, [arrivals], 2;
  mbarrier.pending_count.b64 d, state;
  st.global.v4.u32 [to + 16], {a, b, c, d};
}"""


@needs("ptxas", "nvdisasm")
class MachineCodeClustersTest(Scratch):
    def test_blocks_find_each_other(self):
        sums = list(struct.unpack("<4I", struct.pack("<Qfee", 96, 32, 64, 32)))
        wanted = [
            word
            for block in range(14)
            for thread in range(32)
            for word in sums + [block // 7, 2, int(thread % 4 == block % 7), 100 - 2 * thread]
        ]
        words = self.write("k.ptx", KERNEL), "--grid", 14, "--block", 32, "--arg", f"out=u32:{len(wanted)}"
        for option in "--functional", "--check":
            self.assertEqual(self.saved("out", *words, "--arg", 5, "--code", "sass", option), wanted)
