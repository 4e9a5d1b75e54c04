"""Votes and reductions in random control flow, against threads that Python runs one by one.

Every exchange names the whole warp, so the nth of one thread pairs with the nth of each other that lives on.
"""
import os
import random

from harness import Scratch

WORD = 2**32 - 1
FUNCTIONS = 3


class Leave(Exception):
    """A break, return or exit on its way out."""


def random_body(rng, depth, in_loop, callable_count):
    kinds = ["exchange"] * 3 + ["work"] + ["if", "if", "loop", "leave"] * (depth > 0)
    kinds += ["call", "pointer"] * (callable_count > 0)
    body = []
    for kind in rng.choices(kinds, k=rng.randint(1, 3)):
        def inner(looping=in_loop):
            return random_body(rng, depth - 1, looping, callable_count)
        bit = rng.randrange(32)
        if kind == "if":
            body.append((kind, bit, inner(), inner() if rng.random() < 0.5 else []))
        elif kind == "loop":
            body.append((kind, bit if rng.random() < 0.5 else None, inner(True)))
        elif kind == "leave":
            body.append((kind, bit, inner(), rng.choice(["return", "exit"] + ["break"] * 2 * in_loop)))
        elif kind in ("call", "pointer"):
            body.append((kind, bit, rng.randrange(callable_count), rng.randrange(callable_count)))
        else:
            body.append((kind, bit))
    return body


class Thread:
    """`run` yields the thread's value at each exchange, and is sent the ballot and the sum."""

    def __init__(self, functions, lane):
        self.functions, self.value = functions, (lane + 1) * 0x9e3779b1 & WORD

    def stir(self, addend):
        self.value = ((self.value ^ self.value >> 15) * 0x2c1b3c6d + addend) & WORD

    def run_until(self, body, *ends):
        try:
            yield from self.run(body)
        except Leave as leave:
            if leave.args[0] not in ends:
                raise
            return True
        return False

    def run(self, body):
        for kind, bit, *rest in body:
            chosen = 1 if bit is None else self.value >> bit & 1
            if kind == "work":
                self.stir(bit)
            elif kind == "exchange":
                self.stir(sum((yield self.value)))
            elif kind == "if":
                yield from self.run(rest[1 - chosen])
            elif kind == "loop":
                for _ in range(1 + chosen):
                    if (yield from self.run_until(rest[0], "break")):
                        break
            elif kind != "leave":
                yield from self.run_until(self.functions[rest[chosen * (kind == "pointer")]], "return")
            elif chosen:
                yield from self.run(rest[0])
                raise Leave(rest[1])


def expected_values(kernel, functions):
    threads = [Thread(functions, lane) for lane in range(32)]
    running = {lane: thread.run_until(kernel, "return", "exit") for lane, thread in enumerate(threads)}
    answer = None
    while running:
        offers = {}
        for lane, steps in list(running.items()):
            try:
                offers[lane] = steps.send(answer)
            except StopIteration:
                del running[lane]
        answer = sum((value & 1) << lane for lane, value in offers.items()), sum(offers.values())
    return [thread.value for thread in threads]


class Writer:
    """The same program as PTX. `leave` is how its procedure returns."""

    REGISTERS = ".reg .pred p; .reg .b32 a, b, turns<1000>; .reg .b64 target;"
    EXIT = "st.global.u32 [out], v; exit;"

    def __init__(self, leave):
        self.leave, self.labels = leave, 0

    @staticmethod
    def stir(addend):
        return f"shr.u32 b, v, 15; xor.b32 v, v, b; mad.lo.u32 v, v, 0x2c1b3c6d, {addend};"

    def text(self, body, loop=None):
        return "\n".join(self.statement(loop, *statement) for statement in body)

    def statement(self, loop, kind, bit, *rest):
        self.labels += 1
        n = self.labels
        test = "mov.u32 a, 1;" if bit is None else f"bfe.u32 a, v, {bit}, 1; setp.eq.u32 p, a, 0;"
        if kind == "work":
            return self.stir(bit)
        if kind == "exchange":
            return ("and.b32 a, v, 1; setp.ne.u32 p, a, 0; vote.sync.ballot.b32 a, p, -1;"
                    "redux.sync.add.u32 b, v, -1; add.u32 a, a, b;" + self.stir("a"))
        if kind == "if":
            first, second = (self.text(arm, loop) for arm in rest)
            return f"{test} @p bra Else{n}; {first} bra End{n}; Else{n}: {second} End{n}:"
        if kind == "loop":
            return (f"{test} mov.u32 turns{n}, a; Top{n}: {self.text(rest[0], n)}"
                    f"sub.s32 turns{n}, turns{n}, 1; setp.ge.s32 p, turns{n}, 0; @p bra Top{n}; End{n}:")
        if kind == "leave":
            jump = {"break": f"bra End{loop};", "return": self.leave, "exit": self.EXIT}[rest[1]]
            return f"{test} @p bra End{n}; {self.text(rest[0], loop)} {jump} End{n}:"
        if kind == "call":
            return f"call (v), f{rest[0]}, (v, out);"
        return (f"{test} mov.u64 target, f{rest[1]}; @p mov.u64 target, f{rest[0]};"
                f"Form{n}: .callprototype (.reg .b32 _) _ (.reg .b32 _, .reg .b64 _);"
                f"call (v), target, (v, out), Form{n};")


def module(kernel, functions):
    text = ".version 8.0\n.target sm_90\n.address_size 64\n"
    leave = "mov.u32 result, v; ret;"
    for number, body in enumerate(functions):
        text += (f".func (.reg .b32 result) f{number}(.reg .b32 value, .reg .b64 out) {{ {Writer.REGISTERS}"
                 f".reg .b32 v; mov.u32 v, value;\n{Writer(leave).text(body)} {leave} }}\n")
    return text + (f".visible .entry run(.param .u64 base) {{ {Writer.REGISTERS} .reg .b32 v; .reg .b64 out;"
                   "ld.param.u64 out, [base]; mov.u32 v, %tid.x; mad.wide.u32 out, v, 4, out;"
                   "mad.lo.u32 v, v, 0x9e3779b1, 0x9e3779b1;\n"
                   f"{Writer(Writer.EXIT).text(kernel)} {Writer.EXIT} }}\n")


class RandomExchangesTest(Scratch):
    def test_each_thread_gets_what_it_would_alone(self):
        for seed in range(int(os.environ.get("HEDDLE_PROGRAMS", 100))):
            rng = random.Random(seed)
            functions = [random_body(rng, 1, False, count) for count in range(FUNCTIONS * (seed % 2))]
            kernel = random_body(rng, 3, False, len(functions))
            with self.subTest(seed=seed):
                source = self.write("random.ptx", module(kernel, functions))
                got = self.saved("out", source, "--block", "32", "--arg", "out=u32:32", "--set", "chip.sms=1",
                                 *([] if seed % 8 < 2 else ["--functional"]))
                self.assertEqual(list(got), expected_values(kernel, functions))
