"""What the summary says about shared memory, on one warp whose accesses can be counted by hand."""
import re

from harness import Scratch

KERNEL = """.version 8.0
.target sm_90
.address_size 64
.visible .entry one_access(.param .u64 data, .param .u32 stride, .param .u32 lane_mask)
{
    .shared .align 16 .b8 tile[8192];
    .reg .b32 %at, %base, %stride, %mask, %r<4>;
    .reg .b64 %data, %generic;
    ld.param.u64 %data, [data];
    ld.param.u32 %stride, [stride];
    ld.param.u32 %mask, [lane_mask];
    mov.u32 %r0, %tid.x;
    mov.u32 %base, tile;
    and.b32 %at, %r0, %mask;
    mad.lo.u32 %at, %at, %stride, %base;
    ACCESS
    st.global.u32 [%data], %r0;
    ret;
}
"""
LOAD_MATRIX = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0, %r1, %r2, %r3}, [%at];"
STORE_MATRIX = "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%at], {%r0, %r0, %r0, %r0};"
ATOMIC = "atom.shared.exch.b32 %r0, [%at], %r0;"
COPY = "cp.async.ca.shared.global [%at], [%data], 4; cp.async.wait_all;"


class SharedRequestsTest(Scratch):
    def summary(self, access, stride, *options, lane_mask=31):
        module = self.write("access.ptx", KERNEL.replace("ACCESS", access))
        printed = self.heddle("run", module, "--block", 32, "--arg", "data=u32:1", "--arg", stride,
                              "--arg", lane_mask, "--set", "chip.sms=1", *options).stdout
        return dict(re.findall(r"^  (\S.*?)  +(.*)", printed, re.MULTILINE))

    def test_every_kind_of_access_is_a_request(self):
        for access, stride, expected in (
            (LOAD_MATRIX, 16, "0 (wavefronts per request: loads 4.0)"),
            (LOAD_MATRIX, 128, "28 (wavefronts per request: loads 32.0)"),
            (STORE_MATRIX, 128, "28 (wavefronts per request: stores 32.0)"),
            (ATOMIC, 4, "0 (wavefronts per request: atomics 1.0)"),
            (ATOMIC, 128, "31 (wavefronts per request: atomics 32.0)"),
            (COPY, 8, "1 (wavefronts per request: copies 2.0)"),
        ):
            with self.subTest(access, stride=stride):
                rows = self.summary(access, stride)
                self.assertEqual(rows["bank conflicts"], expected)
                self.assertNotIn("atomic contention", rows)

    def test_atomics_on_one_word_are_not_bank_conflicts(self):
        # Two words take 16 lanes each, and conflict only if they share a bank.
        for stride, conflicts, turns in (0, 0, 31), (4, 0, 15), (128, 16, 15):
            for lsu in "model", "rtl":
                with self.subTest(stride=stride, lsu=lsu):
                    rows = self.summary(ATOMIC, stride, "--lsu", lsu, lane_mask=1)
                    self.assertRegex(rows["bank conflicts"], f"^{conflicts} ")
                    self.assertRegex(rows["atomic contention"], f"^{turns} extra wavefronts")
