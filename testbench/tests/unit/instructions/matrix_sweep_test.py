"""Every kernel of the matrix sweep gives the checksum that an H100 gave."""
import os
import shutil
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from matrix_pools import pool
from matrix_sweep import THREADS, Kernel, all_kernels, module
from sweep_test import as_npy

RECORD = Path(__file__).parents[3] / "data" / "silicon" / "sweep" / "matrices.txt"
CHECKSUMS = {name: checksum for checksum, name in map(str.split, RECORD.read_text().splitlines())}
KERNELS = all_kernels()
TIMED = "--set", "chip.sms=4"


def write_case(folder: Path, kernels: list[Kernel]) -> None:
    (folder / "sweep.ptx").write_text(module(kernels))
    tables = ['module = "sweep.ptx"']
    for name in sorted({name for kernel in kernels for name in kernel.pools}):
        (folder / f"{name}.npy").write_bytes(as_npy(pool(name)))
        tables.append(f'[buffers.{name}]\nfile = "{name}.npy"')
    for kernel in kernels:
        tables.append(f'[buffers.{kernel.name}]\ntype = "u8"\ncount = {kernel.output_bytes}')
        tables.append(f'[[launch]]\nkernel = "{kernel.name}"\ngrid = [{kernel.blocks}]\nblock = [{THREADS}]')
        tables.append(f"args = {[*kernel.pools, kernel.name]}")
    (folder / "case.toml").write_text("\n".join(tables) + "\n")


class MatrixSweep(unittest.TestCase):
    def check(self, kernels: list[Kernel], *options: str) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_case(folder, kernels)
            command = [os.environ["HEDDLE"], "run", "case.toml", "--save", "out", *options]
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            self.assertEqual(run.returncode, 0, run.stderr)
            wrong = []
            for kernel in kernels:
                output = (folder / "out" / f"{kernel.name}.npy").read_bytes()[-kernel.output_bytes:]
                if f"{zlib.crc32(output):08x}" != CHECKSUMS[kernel.name]:
                    wrong.append(kernel.name)
            self.assertFalse(wrong, "\n" + "\n".join(wrong))


class MatrixTest(MatrixSweep):
    def test_every_form_in_the_reference(self) -> None:
        self.assertEqual([kernel.name for kernel in KERNELS], list(CHECKSUMS))
        self.check(KERNELS, "--functional")

    def test_every_seventh_form_timed(self) -> None:
        self.check(KERNELS[::7], *TIMED)


@unittest.skipUnless(shutil.which("ptxas") and shutil.which("nvdisasm"), "needs ptxas and nvdisasm")
class MatrixMachineCodeTest(MatrixSweep):
    def test_every_seventh_form_in_the_reference(self) -> None:
        self.check(KERNELS[1::7], "--functional", "--code", "sass")

    def test_every_seventh_form_timed(self) -> None:
        self.check(KERNELS[2::7], *TIMED, "--code", "sass")
