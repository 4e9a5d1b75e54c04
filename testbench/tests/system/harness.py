"""What the system tests share: they drive the command as a user does, in a scratch folder."""
import ast
import json
import os
import resource
import shutil
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
HEDDLE = os.environ.get("HEDDLE", str(ROOT / "build/bin/heddle"))
SILICON = ROOT / "testbench/data/silicon"
KERNELS = ROOT / "testbench/tests/system/kernels"
FORMATS = ROOT / "testbench/tests/system/formats"
SMALL = KERNELS / "small.ptx"

SAXPY = """module = "small.ptx"

[buffers.x]
type = "f32"
count = 256
fill = "iota"

[buffers.y]
type = "f32"
count = 256
fill = 1.0

[[launch]]
kernel = "saxpy"
grid = [4]
block = [64]
args = [2.0, "x", "y"]
"""
SAXPY_RESULT = [2.0 * i + 1 for i in range(256)]


def churn(rounds):
    """The arguments of `heddle run` for one warp that loops; an odd count never ends."""
    return [SMALL, "--kernel", "churn", "--block", 32, "--arg", rounds, "--arg", "out=u32:1"]


def read_npy(path):
    raw = path.read_bytes()
    start = 10 + int.from_bytes(raw[8:10], "little")
    code = {"<f4": "f", "<i4": "i", "<u4": "I"}[ast.literal_eval(raw[10:start].decode())["descr"]]
    return [value for value, in struct.iter_unpack(code, raw[start:])]


def capped(limit, amount):
    """A preexec_fn that sets a resource limit."""
    return lambda: resource.setrlimit(limit, (amount, amount))


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {' and '.join(missing)}")


class Scratch(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def case(self, text=SAXPY, name="case.toml"):
        """A launch file with small.ptx beside it."""
        self.write(Path(name).with_name("small.ptx"), SMALL.read_bytes())
        return self.write(name, text)

    def call(self, *words, status=0, timeout=900, **more):
        done = subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **more,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, (done.stdout + done.stderr)[-3000:])
        return done

    def heddle(self, *words, **more):
        return self.call(HEDDLE, *words, **more)

    def start(self, *words, **more):
        process = subprocess.Popen([HEDDLE, *map(str, words)], cwd=self.folder, **more)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def fails(self, status, words, *messages, **more):
        errors = self.heddle(*words, status=status, **more).stderr
        for message in messages:
            self.assertIn(message, errors)

    def statistics(self):
        return json.loads((self.folder / "stats.json").read_text())

    def launches(self, *words, **more):
        self.heddle("run", *words, "--stats", "stats.json", **more)
        return self.statistics()["launches"]

    def saved(self, name, *words, **more):
        self.heddle("run", *words, "--save", "saved", **more)
        return read_npy(self.folder / "saved" / f"{name}.npy")
