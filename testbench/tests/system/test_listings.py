"""NVIDIA's machine code with no toolkit: listings that nvdisasm printed, and ones that the tests write."""
import hashlib
import re
import shutil
from pathlib import Path

from harness import ROOT, SILICON, Scratch

LISTINGS = sorted(Path(__file__).with_name("listings").glob("*.sass"))
NO_TOOLS = {"PATH": ""}

# A kernel k with 16 registers and one parameter.
FRAME = """.target sm_90
.section .nv.info,"",@"SHT_CUDA_INFO"
.byte 0x04, 0x2f, 0x08, 0x00
.word index@(k)
.word 0x00000010
.section .nv.info.k,"",@"SHT_CUDA_INFO"
.byte 0x04, 0x17, 0x0c, 0x00
.word 0x00000000
.word 0x00000000
.byte 0x00, 0xf0, 0x21, 0x00
.section .nv.constant0.k,"a",@progbits
.zero 536
.section .text.k,"ax",@progbits
.other k,@"STO_CUDA_ENTRY STV_DEFAULT"
k:
"""
# R0 is the thread's number, and R2 and R3 the address of its word. It stores R4 at the end.
PROLOGUE = """
    S2R R0, SR_TID.X                | 1 write
    LDC.64 R2, c[0x0][0x210]        | 2 write
    ULDC.64 UR4, c[0x0][0x208]      | 2 wait
    IMAD.WIDE R2, R0, 0x4, R2       | 15
"""
EPILOGUE = """
    STG.E desc[UR4][R2.64], R4      | 1
    EXIT                            | 5
"""


def listing(body):
    """A line is a label or an instruction. After a bar stand its stall count and its use of counter 0."""
    text, address = FRAME, 0
    for line in filter(None, map(str.strip, (PROLOGUE + body + EPILOGUE).splitlines())):
        if line.endswith(":"):
            text += line + "\n"
            continue
        instruction, _, control = line.partition(" | ")
        stall, *flags = control.split() or [15]
        bits = int(stall) | 1 << 4 | (0 if "write" in flags else 7) << 5 | 7 << 8 | ("wait" in flags) << 11
        text += f"/*{address:04x}*/ {instruction.strip()} ; /* 0x{0:016x} */\n/* 0x{bits << 41:016x} */\n"
        address += 16
    return text


class Written(Scratch):
    def words(self, body):
        return [self.write("k.sass", listing(body)), "--block", 32, "--arg", "out=u32:32"]

    def output(self, body, *options):
        return self.saved("out", *self.words(body), *options, env=NO_TOOLS)

    def gives(self, body, of_thread):
        wanted = [of_thread(thread) for thread in range(32)]
        for options in ["--check"], ["--functional"], ["--set", "sm.dependences=scoreboard"]:
            self.assertEqual(self.output(body, *options), wanted, options)


class ControlBitsTest(Written):
    def test_a_stall_count_that_is_too_small_gives_the_old_value(self):
        body = """MOV R5, 0x7
                  IADD3 R5, R0, 0x64, RZ | {}
                  IADD3 R4, R5, 0x1, RZ"""
        self.gives(body.format(4), lambda thread: thread + 101)
        for stall in 1, 2, 3:
            self.assertEqual(self.output(body.format(stall)), 32 * [8])
        self.assertEqual(self.output(body.format(1), "--set", "sm.dependences=scoreboard")[3], 104)
        self.fails(1, ["run", *self.words(body.format(3)), "--check"], "the reference differ")

    def test_a_missing_wait_gives_the_old_value(self):
        body = """MOV R5, 0x7
                  POPC R5, R0 | 2 write
                  MOV R4, R5 | 15 {}"""
        self.gives(body.format("wait"), int.bit_count)
        self.assertEqual(self.output(body.format("")), 32 * [7])

    def test_each_stall_cycle_takes_a_cycle(self):
        body = """CS2R R6, SR_CLOCKLO | 4
                  NOP | {}
                  CS2R R8, SR_CLOCKLO
                  IADD3 R4, R8, -R6, RZ"""
        self.assertEqual([self.output(body.format(stall))[0] for stall in (2, 7, 15)], [6, 11, 19])

    def test_the_high_word_of_an_addend_may_come_late(self):
        self.gives("""MOV R6, RZ
                      MOV R7, RZ
                      IMAD.MOV.U32 R7, RZ, RZ, 0x9 | 2
                      IMAD.HI.U32 R4, R0, 0x1, R6""", lambda thread: 9)

    def test_a_part_of_a_constant_is_as_quick_as_a_word(self):
        self.gives("""ULDC.U16 UR6, c[0x0][0x0] | 2
                      IADD3 R4, R0, UR6, RZ""", lambda thread: thread + 32)

    def test_a_slower_unit_gets_new_control_bits(self):
        body = "IADD3 R5, R0, 0x64, RZ | 4\nIADD3 R4, R5, 0x1, RZ"
        self.assertEqual(self.output(body, "--set", "sm.integer.latency=9")[3], 104)


class WrittenInstructionsTest(Written):
    def test_a_uniform_predicate_is_saved(self):
        self.gives("""UISETP.EQ.AND UP1, UPT, URZ, URZ, UPT
                      UISETP.NE.AND UP0, UPT, URZ, URZ, UPT
                      UP2UR UR6, UPR, URZ, 0x2
                      UP2UR UR7, UPR, URZ, 0x1
                      MOV R4, UR6
                      LEA R4, R4, UR7, 0x4""", lambda thread: 32)

    def test_predicates_are_unpacked_and_packed(self):
        self.gives("""R2P PR, R0, 0x1e
                      P2R.B1 R4, PR, RZ, 0x16""", lambda thread: (thread & 0x16) << 8)

    def test_a_sum_of_three_has_two_carries(self):
        self.gives("""MOV R5, 0xfffffff8
                      IADD3 RZ, P0, P1, R5, R5, R0
                      IADD3.X R4, RZ, RZ, RZ, P0, P1""", lambda thread: (2 * 0xFFFFFFF8 + thread) >> 32)

    def test_a_uniform_sum_of_pairs_has_signs_and_three_terms(self):
        self.gives("""UMOV UR6, 0xfffffff0
                      UMOV UR7, 0x100
                      UMOV UR8, 0x8
                      UMOV UR9, 0x3
                      UIADD3.64 UR6, UR6, UR6, -UR8
                      UIADD3.64 UR6, -UR8, -0x20, UR6
                      MOV R4, UR7
                      IADD3 R4, R4, UR6, RZ""", lambda thread: 0x1FB - 0x50)

    def test_a_factor_out_of_bounds_gives_zero(self):
        self.gives("""MOV R5, 0x40007ff7
                      HFMA2.OOB R4, R5, R5.H1_H1, R5.H1_H1""", lambda thread: 0x46000000)

    def test_logic_may_need_a_predicate_too(self):
        self.gives("""ISETP.LT.AND P0, PT, R0, 0x8, PT
                      LOP3.LUT.PAND P0, R5, R0, 0x3, RZ, 0xc0, P0
                      SEL R4, R5, 0x9, P0""", lambda thread: thread < 8 and thread % 4 or 9)

    def test_a_vector_atomic_has_an_offset(self):
        self.gives("""LDC.64 R12, c[0x0][0x210] | 2 write
                      IADD3 R12, R12, 0x30, RZ | 15 wait
                      MOV R8, 0x3f800000
                      MOV R9, RZ
                      CS2R R10, SRZ
                      ISETP.EQ.AND P0, PT, R0, RZ, PT
                      @P0 ATOMG.E.ADD.F32x4.FTZ.RN.STRONG.GPU PT, R8, [R12.64+-0x10], R8 | 2 write
                      LDG.E.STRONG.GPU R4, [R12.64+-0x10] | 2 write wait
                      NOP | 2 wait""", lambda thread: 0x3F800000)

    def test_a_matrix_product_has_signs(self):
        self.gives("""MOV R8, RZ
                      MOV R9, 0xc0000000
                      MOV R10, RZ
                      MOV R11, 0x40080000
                      DMMA.8x8x4 R4, -|R8|, R10, -R8 | 2 write
                      F2I.F64 R4, R6 | 2 write wait
                      NOP | 2 wait""", lambda thread: (4 * -2 * 3 - 3) % 2**32)

    def test_a_routine_takes_no_registers_from_other_warps(self):
        (launch,) = self.launches(*self.words("DMMA.16x8x4 R4, RZ, RZ, -RZ"))
        self.assertEqual(launch["registers_per_thread"], 16)

    def test_lanes_meet_at_a_convergence_barrier_unless_they_break_it(self):
        self.gives("""ISETP.LT.AND P0, PT, R0, 0x4, PT
                      ISETP.LT.AND P1, PT, R0, 0x10, PT
                      MOV R4, RZ
                      BSSY B0, `(.L_after)
                      @P0 BREAK B0
                      @P0 BRA `(.L_end)
                      @P1 BRA `(.L_meet)
                      NOP
                      .L_meet:
                      BSYNC B0
                      .L_after:
                      VOTE.ANY R4, PT, PT
                      .L_end:""", lambda thread: 0 if thread < 4 else 0xFFFFFFF0)


class WrittenHopperTest(Written):
    # An mbarrier at 0x100 that expects 40 arrivals.
    MBARRIER = """UMOV UR6, 0x1fffb0
                  UMOV UR7, 0x7ffec000
                  UMOV UR8, 0x100
                  SYNCS.EXCH.64 URZ, [UR8], UR6 | 1
                  UMOV UR7, URZ
                  """

    def test_an_mbarrier_reads_its_sources_before_they_change(self):
        self.gives(self.MBARRIER + """MOV R5, 0x1
                      SYNCS.ARRIVE.TRANS64.RED.ART0 RZ, [UR8], R5 | 1
                      MOV R5, RZ
                      LDS R4, [UR8+0x4] | 2 write
                      SHF.R.U32.HI R4, RZ, 0xb, R4 | 15 wait""", lambda thread: 2**20 - 8)

    def test_a_bulk_copy_ends_a_phase(self):
        self.gives(self.MBARRIER + """STG.E desc[UR4][R2.64], R0
                      FENCE.VIEW.ASYNC.G
                      ISETP.LT.AND P0, PT, R0, 0x8, PT
                      MOV R5, 0x4
                      SYNCS.ARRIVE.TRANS64 RZ, [UR8], R5
                      @P0 SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR8], RZ
                      ULDC.64 UR10, c[0x0][0x210]
                      UMOV UR6, 0x200
                      UMOV UR7, 0x100
                      UMOV UR9, 0x8
                      UBLKCP.S.G [UR6], [UR10], UR9 | 1
                      UMOV UR9, URZ
                      .L_wait:
                      SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR8], RZ | 2 write
                      @!P0 BRA `(.L_wait) | 5 wait
                      IMAD R5, R0, -0x4, RZ
                      LDS R4, [R5+0x27c] | 2 write
                      NOP | 2 wait""", lambda thread: 31 - thread)

    def test_a_warpgroup_multiplies_in_registers_that_it_has_asked_for(self):
        """B is 2.0 throughout, and A is 1.0, so each product is 32."""
        path = self.write("k.sass", listing("""USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0x18 | 2 write
            MOV R8, 0x40004000 | 15 wait
            LEA R5, R0, RZ, 0x2
            STS [R5], R8
            BAR.SYNC.DEFER_BLOCKING 0x0
            UMOV UR10, 0x80000
            UMOV UR11, 0x10
            """ + "".join(f"MOV R{number}, 0x3c003c00\n" for number in range(8, 12)) + """WARPGROUP.ARRIVE
            HGMMA.64x8x16.F32 R12, R8, gdesc[UR8], RZ, !UPT
            HGMMA.64x8x16.F32 R20, -R8, gdesc[UR8].negB, R12
            HGMMA.64x8x16.F32 R20, R8, gdesc[UR8], R20
            HGMMA.64x8x16.F16 RZ, gdesc[URZ], RZ, !UPT, gsb0
            WARPGROUP.DEPBAR.LE gsb0, 0x0
            F2I.NTZ R4, R23 | 2 write
            NOP | 2 wait""").replace("0x00000010", "0x00000014"))
        for option in "--check", "--functional":
            words = path, "--block", 128, "--arg", "out=u32:128", option
            self.assertEqual(self.saved("out", *words, env=NO_TOOLS), 128 * [96])

    def test_uniform_predicates_survive_in_a_byte(self):
        self.gives("""UISETP.EQ.AND UP6, UPT, URZ, URZ, UPT
                      UP2UR.B3 UR62, UPR, UR62, 0xff
                      UISETP.NE.AND UP6, UPT, URZ, URZ, UPT
                      UR2UP UPR, UR62.B3
                      USEL UR6, URZ, 0x5, !UP6
                      MOV R4, UR6""", lambda thread: 5)


class RefusalsTest(Written):
    def test_what_is_unknown_is_named_with_its_address(self):
        for instruction, name in [
            ("FROB R4, R0", "FROB"),
            ("HGMMA.64x8x32.F32 R4, gdesc[UR4], RZ, !UPT", "64x256x16"),
            ("HGMMA.64x8x16.F32 R4, gdesc[UR4].frob, R4", "frob"),
            ("UTMALDG.2D [R4], [UR4]", "[R4]"),
            ("UBLKCP.G.S.MULTICAST [UR4], [UR6], UR7", "combination"),
            ("RPCMOV.32 R4, Rpc.LO", "RPCMOV"),
            ("FADD.FROB R4, R0, R0", "FROB"),
            ("S2R R4, SR_FROB", "SR_FROB"),
            ("MOV R4, c[0x0][0x1f8]", "0x1f8"),
            ("MOV R4, R0, R0", "operand 3"),
            ("MOV R400, R0", "R400"),
            ("MOV R16, R0", "only 16 registers"),
            ("@P8 MOV R4, R0", "P8"),
            ("FADD UR6, R0, R0", "must not be uniform"),
            ("FADD R4, R0, +QNAN", "holds no NaN"),
            ("HMMA.1684.F16.F64 R8, R4, R6, R8", "HMMA"),
            ("ATOMG.E.EXCH.128.FROB PT, R4, desc[UR4][R2.64], R4", "FROB"),
            ("LDG.E R4, desc[frob][R2.64]", "frob"),
            ("BRA `(.L_nowhere)", ".L_nowhere"),
        ]:
            with self.subTest(instruction):
                self.fails(2, ["run", *self.words(instruction)], "k.sass:24: error", name, "k+0x0040")

    def test_data_that_means_nothing(self):
        for datum, message in ("0x105", "does not fit"), ("0xO5", "0xO5"):
            data = f".section .nv.global.init\n.type v,@object\n.size v, 1\nv:\n.byte {datum}\n.align 1\n"
            path, *rest = self.words("")
            self.write(path, listing("") + data)
            self.fails(2, ["run", path, *rest], message)

    def test_a_listing_of_cuobjdump(self):
        self.fails(2, ["disasm", SILICON / "kernels/saxpy/saxpy.sass"], "cuobjdump", "nvdisasm -hex")

    def test_a_fault_shows_nvidias_instruction(self):
        self.fails(3, ["run", *self.words("MOV R3, 0x7777")], "k+0x0050", "STG.E desc[UR4][R2.64], R4")


class PrintedTest(Scratch):
    def case_of(self, path, change=str):
        case = shutil.copytree(SILICON / "kernels" / path.stem, self.folder / path.stem, dirs_exist_ok=True)
        (case / "case.toml").write_text((case / "case.toml").read_text().replace(".ptx", ".listing"))
        (case / f"{path.stem}.listing").write_bytes(change(path.read_text()).encode())
        return case

    def test_they_give_the_hardwares_values_in_lockstep_with_the_verilog(self):
        self.assertEqual(len(LISTINGS), 3)
        verilog = "--lsu", "lockstep", "--scoreboard", "lockstep", "--sync-stack", "lockstep"
        for path in LISTINGS:
            output = self.heddle("run", self.case_of(path), "--check", *verilog, env=NO_TOOLS).stdout
            self.assertIn("as expected", output)

    def test_an_editor_changes_nothing(self):
        clean = self.launches(self.case_of(LISTINGS[0]))
        for change in [
            lambda text: "\ufeff" + text.replace("\n", "\r\n"),
            lambda text: re.sub(r"[ \t]+", " ", text).rstrip(),
            lambda text: "/* mine */\n" + text.replace("*/\n", "*/  // note\n"),
        ]:
            self.assertEqual(self.launches(self.case_of(LISTINGS[0], change)), clean)

    def test_one_that_was_cut_short_is_refused(self):
        for share in 0.2, 0.5, 0.9:
            case = self.case_of(LISTINGS[0], lambda text: text[:int(share * len(text))])
            self.fails(2, ["run", case], "cut short")

    def test_the_device_library_was_made_from_todays_ptx(self):
        digest = hashlib.sha256((ROOT / "isa/ptx/device_library.ptx").read_bytes()).hexdigest()
        self.assertIn(digest, (ROOT / "isa/sass/device_library.sass").read_text()[:200],
                      "run scripts/assemble_library")
