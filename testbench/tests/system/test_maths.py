"""The maths library that CUDA source gets, against the host's in long double, within CUDA's own bounds."""
import ctypes
import math
import os
import random
import struct
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from unittest import skipUnless

from harness import Scratch, needs

LIBM = ctypes.CDLL("libm.so.6")
PI = Decimal("3.141592653589793238462643383279502884")
needs_libclc = skipUnless(Path("/usr/lib/clc/nvptx64--nvidiacl.bc").exists(), "needs libclc")

# The largest errors that CUDA's programming guide allows, in ulps of float and of double.
UNARY = {
    "acos": (2, 2), "acosh": (4, 3), "asin": (2, 2), "asinh": (3, 3), "atan": (2, 2), "atanh": (3, 2),
    "cbrt": (1, 1), "cos": (2, 2), "cosh": (2, 1), "cospi": (1, 2), "erf": (2, 2), "erfc": (4, 5),
    "exp": (2, 1), "exp10": (2, 1), "exp2": (2, 1), "expm1": (1, 1), "lgamma": (6, 4), "log": (1, 1),
    "log10": (2, 1), "log1p": (1, 1), "log2": (1, 1), "normcdf": (5, 5), "rsqrt": (2, 1), "sin": (2, 2),
    "sinh": (3, 2), "sinpi": (1, 2), "tan": (4, 2), "tanh": (2, 1), "tgamma": (5, 10),
} | dict.fromkeys(("ceil", "fabs", "floor", "logb", "nearbyint", "rint", "round", "sqrt", "trunc"), (0, 0))
BINARY = {"atan2": (3, 2), "hypot": (3, 2), "pow": (4, 2)}
BINARY |= dict.fromkeys(("fdim", "fmod", "remainder"), (0, 0))
CASE = """module = "k.cu"
buffers.in = {{type = "{type}", count = {inputs}, file = "in.npy"}}
buffers.out = {{type = "{type}", count = {outputs}}}
launch = [{{kernel = "k", grid = {grid}, block = {block}, args = ["in", "out"]}}]
"""


def host(name, *operands):
    function = getattr(LIBM, name + "l")
    function.restype = ctypes.c_longdouble
    return function(*map(ctypes.c_longdouble, operands))


def sine_of_half_turns(x, more=0):
    if not math.isfinite(x):
        return math.nan
    turns = (Fraction(x) + more + 1) % 2 - 1
    turns = min(turns, 1 - turns) if turns > 0 else max(turns, -1 - turns)
    angle = PI * turns.numerator / turns.denominator
    value = float(sum(angle ** n / math.factorial(n) * (2 - n % 4) for n in range(1, 32, 2)))
    return value if turns or more else math.copysign(0, x)


def normal_distribution(x):
    if not abs(x) < 40:
        return host("erfc", -x) / 2
    exact = -Decimal(x) / Decimal(2).sqrt()
    near = Decimal(float(exact))
    correction = (near - exact) * (-near * near).exp() / PI.sqrt()
    return abs(float(Decimal(host("erfc", float(near))) / 2 + correction))


# What the host's library lacks, or would round twice.
REFERENCES = {
    "sqrt": lambda x: math.nan if x < 0 else math.sqrt(x),
    "sinpi": sine_of_half_turns,
    "cospi": lambda x: sine_of_half_turns(x, Fraction(1, 2)),
    "normcdf": normal_distribution,
    "rsqrt": lambda x: math.nan if x < 0 else host("pow", x, -0.5) if x else math.copysign(math.inf, x),
}


class Real:
    def __init__(self, name, ctype, bits, largest_exponent, fraction_bits):
        self.name, self.ctype, self.bits, self.code = name, ctype, bits, name[0]
        self.suffix = "f" if name == "float" else ""
        self.largest_exponent, self.epsilon = largest_exponent, 2.0 ** -fraction_bits

    def round(self, value):
        return self.ctype(value).value

    def ulps(self, got, want):
        if math.isnan(got) or math.isnan(want):
            return 0 if math.isnan(got) and math.isnan(want) else math.inf
        a, b = (int.from_bytes(struct.pack(self.code, value), "little") for value in (got, want))
        return abs(a - b)  # huge if the signs differ, even those of zeros

    def operands(self):
        """Every pair of the edge cases, then random ones of each scale."""
        tiny = 2.0 ** (1 - self.largest_exponent)
        largest = (2 - self.epsilon) * 2.0 ** self.largest_exponent
        edges = [0, 0.5, 1, 2, 2.5, 3, 10, 1e5, 2 ** 30, 1 + self.epsilon, 1 - self.epsilon,
                 tiny, tiny * self.epsilon, largest, math.inf, math.nan]
        edges = [sign * float(edge) for edge in edges for sign in (1, -1)]
        draw = random.Random(1)
        kinds = [
            lambda: struct.unpack(self.code, draw.randbytes(self.bits // 8))[0],
            lambda: draw.uniform(-1, 1) * 2.0 ** draw.randint(-30, 40),
            lambda: draw.randint(-40, 40),
            *(lambda limit=limit: draw.uniform(-limit, limit)
              for limit in (4 * tiny, 1, 12, self.largest_exponent / 4, 1.2 * self.largest_exponent)),
        ]
        drawn = [(self.round(draw.choice(kinds)()), self.round(draw.choice(kinds)())) for _ in range(2048)]
        return [(x, y) for x in edges for y in edges] + drawn


FLOAT, DOUBLE = Real("float", ctypes.c_float, 32, 127, 23), Real("double", ctypes.c_double, 64, 1023, 52)


class Maths(Scratch):
    def evaluate(self, real, expressions, pairs, compiler="clang++-19", status=0, **environment):
        """For each expression of x and y, its values on the pairs."""
        count = len(pairs)
        lines = "".join(f"  out[{index * count} + i] = {text};\n" for index, text in enumerate(expressions))
        self.write("k.cu", f"#include <cmath>\nusing Real = {real.name};\n"
                           "__global__ void k(const Real* in, Real* out) {\n"
                           "  int i = blockIdx.x * blockDim.x + threadIdx.x, n;\n"
                           f"  Real x = in[2 * i], y = in[2 * i + 1], a, b;\n{lines}}}\n")
        header = f"{dict(descr=f'<f{real.bits // 8}', fortran_order=False, shape=(2 * count,))}\n".encode()
        self.write("in.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
                   + b"".join(struct.pack(2 * real.code, *pair) for pair in pairs))
        block, total = math.gcd(count, 64), count * len(expressions)
        self.write("case.toml", CASE.format(type=f"f{real.bits}", inputs=2 * count, outputs=total,
                                            grid=count // block, block=block))
        self.done = self.heddle("run", "case.toml", "--functional", "--save", "saved", status=status,
                                env=os.environ | {"HEDDLE_CUDA_COMPILER": compiler} | environment)
        if status:
            return None
        saved = (self.folder / "saved/out.npy").read_bytes()
        values = struct.unpack(f"{total}{real.code}", saved[-total * real.bits // 8:])
        return [values[first:first + count] for first in range(0, total, count)]

    def check(self, real, cases):
        """`cases` maps an expression to its reference, which may answer None, and its bound in ulps."""
        pairs = real.operands()
        for (text, (reference, bound)), values in zip(cases.items(), self.evaluate(real, cases, pairs)):
            errors = [(real.ulps(got, real.round(want)), pair, got, want)
                      for pair, got in zip(pairs, values) if (want := reference(*pair)) is not None]
            worst = max(errors, key=lambda error: error[0])
            with self.subTest(text):
                self.assertLessEqual(worst[0], bound, worst[1:])


@needs("clang++-19")
@needs_libclc
class ClangMathsTest(Maths):
    def check_library(self, real):
        def unary(name):
            known = {}

            def reference(x, _):
                if name == "lgamma" and -23.0001 < x < -2.2637:  # CUDA gives no bound near these zeros
                    return None
                if x.hex() not in known:
                    known[x.hex()] = REFERENCES[name](x) if name in REFERENCES else host(name, x)
                return known[x.hex()]
            return reference

        def binary(name):
            # Rounding a long double again would not be exact.
            return lambda x, y: (0.0 if x <= y else x - y) if name == "fdim" else host(name, x, y)

        cases = {}
        for table, operands, reference_of in (UNARY, "x", unary), (BINARY, "x, y", binary):
            for name, bounds in table.items():
                cases[f"{name}{real.suffix}({operands})"] = reference_of(name), bounds[real is DOUBLE]
        self.check(real, cases)

    def test_floats(self):
        self.check_library(FLOAT)

    def test_doubles(self):
        self.check_library(DOUBLE)

    def test_functions_that_take_numbers_apart_are_exact(self):
        for real in FLOAT, DOUBLE:
            def call(name, *operands):
                function = getattr(LIBM, name + real.suffix)
                function.restype = real.ctype
                return function(*(real.ctype(each) if isinstance(each, float) else each for each in operands))

            def quotient(x, y):
                bits = ctypes.c_int()
                defined = not math.isnan(call("remquo", x, y, ctypes.byref(bits)))
                return int(math.fmod(bits.value, 8)) if defined else None

            self.check(real, {text: (reference, 0) for text, reference in {
                "frexp(x, &n)": lambda x, _: math.frexp(x)[0],
                "(frexp(x, &n), n)": lambda x, _: math.frexp(x)[1],
                "ldexp(x, int(y))": lambda x, y: call("ldexp", x, int(y)) if abs(y) < 2 ** 31 else None,
                "modf(x, &a)": lambda x, _: math.modf(x)[0],
                "(modf(x, &a), a)": lambda x, _: math.modf(x)[1],
                "ilogb(x)": lambda x, _: math.frexp(x)[1] - 1 if x and math.isfinite(x) else None,
                "lround(x)": lambda x, _: int(host("round", x)) if abs(x) < 2 ** 62 else None,
                "llrint(x)": lambda x, _: round(x) if abs(x) < 2 ** 62 else None,
                "nextafter(x, y)": lambda x, y: call("nextafter", x, y),
                "(remquo(x, y, &n), n % 8)": quotient,
                "isnan(x) + 2 * std::isinf(x)": lambda x, _: math.isnan(x) + 2 * math.isinf(x),
            }.items()})

    def test_every_spelling_reaches_the_accurate_function(self):
        expected = {
            "sin(x)": math.sin(1e5), "std::cos(x)": math.cos(1e5), "std::tan(double(x))": math.tan(1e5),
            "(sincosf(x, &a, &b), a - b)": math.sin(1e5) - math.cos(1e5), "pow(y, 3)": -8,
            "exp(i + 1)": math.e, "std::log(i + 2L)": math.log(2), "std::atan2(y, 1.0)": math.atan2(-2, 1),
            "std::pow(y, y)": 0.25, "std::abs(y)": 2, "abs(y / 4)": 0.5,
            "abs((long)y << 32) >> 32": 2, "std::abs((long long)y << 32) >> 32": 2,
        }
        for (text, want), (got,) in zip(expected.items(), self.evaluate(FLOAT, expected, [(1e5, -2)])):
            self.assertAlmostEqual(got, want, delta=3e-7, msg=text)

    def test_a_multiply_and_an_add_fuse_unless_their_rounding_is_named(self):
        x = 1 + FLOAT.epsilon
        # The last makes clang link the library.
        expressions = ["x * x - y", "__fsub_rn(__fmul_rn(x, x), y)", "__fmul_ru(x, x) - y", "logf(1 + i)"]
        self.assertEqual(self.evaluate(FLOAT, expressions, [(x, 1 + 2 * FLOAT.epsilon)]),
                         [(FLOAT.epsilon ** 2,), (0,), (FLOAT.epsilon,), (0,)])


class FastMathsTest(Maths):
    def check_fast_maths(self, compiler, **environment):
        pairs = [(1e5, 2), (0.3, 7), (-2, 2), (1e-40, 3)]
        calls = ["sinf(x)", "cosf(x)", "expf(x)", "logf(x)", "powf(x, y)"]
        fast = self.evaluate(FLOAT, calls + ["__" + call for call in calls] + ["x * y"], pairs, compiler,
                             HEDDLE_CUDA_FLAGS="--use_fast_math", **environment)
        self.assertEqual(repr(fast[:5]), repr(fast[5:10]))
        self.assertEqual(fast[10][3], 0)
        (powers,) = self.evaluate(FLOAT, ["__powf(x, y)"], pairs, compiler, **environment)
        self.assertAlmostEqual(powers[1], 0.3 ** 7, delta=1e-9)
        self.assertTrue(math.isnan(powers[2]))

    @needs("nvcc")
    def test_through_nvcc(self):
        self.check_fast_maths("nvcc")

    @needs("clang++-19")
    def test_through_clang_it_needs_no_library(self):
        self.check_fast_maths("clang++-19", HEDDLE_LIBCLC=str(self.folder))

    @needs("clang++-19")
    def test_it_never_stands_in_for_a_missing_library(self):
        self.evaluate(FLOAT, ["powf(x, y)"], [(-2, 2)], status=2, HEDDLE_LIBCLC=str(self.folder))
        self.assertIn("apt-get install libclc-19", self.done.stderr)
