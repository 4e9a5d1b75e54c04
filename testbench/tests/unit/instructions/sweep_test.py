"""Every line of the instruction sweep gives the checksum that an H100 gave."""
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from sweep import Kernel, module, operands, read_forms

FORMS = read_forms(Path(__file__).parents[3] / "data" / "silicon" / "sweep" / "forms.txt")
BATCH = 100


def launch_file(kernels: list[Kernel]) -> str:
    return 'module = "sweep.ptx"\n[buffers.operands]\nfile = "operands.npy"\n' + "".join(
        f'[buffers.{kernel.name}]\ntype = "u32"\ncount = {kernel.output_bytes // 4}\n'
        f'[[launch]]\nkernel = "{kernel.name}"\ngrid = [{kernel.threads // kernel.block}]\n'
        f'block = [{kernel.block}]\nargs = ["operands", "{kernel.name}"]\n'
        for kernel in kernels
    )


def as_npy(data: bytes) -> bytes:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({len(data)},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


class Sweep(unittest.TestCase):
    def check(self, forms: list[tuple[str, Kernel]], *options: str) -> None:
        self.assertTrue(forms)
        wrong = []
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "operands.npy").write_bytes(as_npy(operands()[0]))
            for first in range(0, len(forms), BATCH):
                batch = forms[first:first + BATCH]
                kernels = [kernel for _, kernel in batch]
                (folder / "sweep.ptx").write_text(module(kernels))
                (folder / "case.toml").write_text(launch_file(kernels))
                run = subprocess.run(
                    [os.environ["HEDDLE"], "run", "case.toml", "--save", "out", *options],
                    cwd=folder,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                self.assertEqual(run.returncode, 0, run.stderr)
                for checksum, kernel in batch:
                    output = (folder / "out" / f"{kernel.name}.npy").read_bytes()[-kernel.output_bytes:]
                    if f"{zlib.crc32(output):08x}" != checksum:
                        wrong.append(f"{kernel.name}: {kernel.statements}")
        self.assertEqual(wrong, [])


class SampleTest(Sweep):
    def test_every_fifth_form_in_the_reference(self) -> None:
        self.check(FORMS[::5], "--functional")


class WholeLongTest(Sweep):
    def test_timed(self) -> None:
        self.check(FORMS)

    def test_without_a_wide_multiplier(self) -> None:
        self.check(
            [(checksum, kernel) for checksum, kernel in FORMS if "%i" in kernel.statements],
            "--functional",
            "--set",
            "sm.native_multiply=false",
        )
