"""Instructions drawn from the table of forms, most of them with a mutation."""
import re
from collections.abc import Callable

from ptx_forms.table import SCALARS, VECTORS, Instruction, Table

# Valid somewhere in PTX, but in no row.
OTHER_MODIFIERS = (
    "v8 x8 f32x2 cta_group::1 weak uni rs sat ftz noftz relu aligned sync 2dms"
).split()
ODD_OPERANDS = (
    "0 1 -1 17 300 0x100000000 WARP_SZ 1.5 0f3F800000 0d3FF8000000000000 (2+3)*4 _ G G+4 G[1] S C L a F end "
    "nothing %tid.x %tid %laneid %clock64 %gridid !pred_0 -b32_0 b32_0+4 b64_0+8 b32_0.x b32_0.b0 b32_0.h10 "
    "v4b32.z v2f32.y [b64_0] [b32_0] [f32_0] [G] [S+4] [C] [L] [a] [8] [b64_0+-4] [b64_0-4] G[b32_0] "
    "[b64_0].unified {b32_0} {b32_0,b32_1} {b32_0,1} {f32_0,_} b32_0|pred_0 _|pred_0 pred_0|pred_1 pred_0|_"
).split() + [f"v{count}{name}" for count, name in VECTORS]


class Mutator:
    def __init__(self, table: Table) -> None:
        self.table, self.random = table, table.random
        self.modifiers = sorted({name for slot in table.slots for name in slot}) + OTHER_MODIFIERS

    def place(self, items: list[str], first: int = 0) -> int:
        return self.random.randrange(first, max(len(items), first + 1))

    def drop_modifier(self, row: str, words: list[str]) -> None:
        at = self.place(words, 1)
        del words[at:at + 1]

    def add_any_modifier(self, row: str, words: list[str]) -> None:
        words.insert(self.place(words, 1) + 1, self.random.choice(self.modifiers))

    def add_related_modifier(self, row: str, words: list[str]) -> None:
        """One that another form of the same instruction, or of its neighbours in the table, has."""
        at = self.table.rows.index(row)
        other = self.table.opcode(self.random.choice(self.table.rows[max(at - 4, 0):at + 5]))
        words.insert(self.place(words, 1) + 1, self.random.choice(other[1:] or self.modifiers))

    def replace_modifier(self, row: str, words: list[str]) -> None:
        at = self.place(words, 1)
        siblings = [slot for slot in self.table.slots if len(slot) > 1 and set(words[at:at + 1]) & set(slot)]
        words[at:at + 1] = [self.random.choice(self.random.choice(siblings or [self.modifiers]))]

    def repeat_modifier(self, row: str, words: list[str]) -> None:
        at = self.place(words, 1)
        words[at:at] = words[at:at + 1]

    def move_modifier(self, row: str, words: list[str]) -> None:
        if len(words) > 2:
            word = words.pop(self.place(words, 1))
            words.insert(self.random.randint(1, len(words)), word)

    def replace_mnemonic(self, row: str, words: list[str]) -> None:
        at = self.table.rows.index(row)
        words[0] = self.table.opcode(self.random.choice(self.table.rows[max(at - 2, 0):at + 3]))[0]

    def replace_operand(self, instruction: Instruction) -> None:
        at = self.place(instruction.operands)
        instruction.operands[at:at + 1] = [self.random.choice(ODD_OPERANDS)]

    def rewrite_register(self, instruction: Instruction, rewrite: Callable[[str], str]) -> None:
        for at in self.random.sample(range(len(instruction.operands)), len(instruction.operands)):
            text = instruction.operands[at]
            if found := list(re.finditer(r"\w+_\d", text)):
                match = self.random.choice(found)
                instruction.operands[at] = text[:match.start()] + rewrite(match[0]) + text[match.end():]
                return

    def retype_register(self, instruction: Instruction) -> None:
        self.rewrite_register(instruction, lambda _: self.random.choice(SCALARS) + "_0")

    def retype_operand(self, instruction: Instruction) -> None:
        """To another type of the same size, in each element."""
        if instruction.operands:
            at, letter = self.place(instruction.operands), self.random.choice("busf")
            instruction.operands[at] = re.sub(r"\b[busf](?=(16|32|64)_)", letter, instruction.operands[at])

    def make_literal(self, instruction: Instruction) -> None:
        self.rewrite_register(instruction, lambda _: self.random.choice(["2", "2.0", "0f40000000", "_"]))

    def negate_register(self, instruction: Instruction) -> None:
        self.rewrite_register(instruction, lambda name: self.random.choice("-!") + name)

    def repeat_register(self, instruction: Instruction) -> None:
        """This adds an operand, or an element of a vector."""
        self.rewrite_register(instruction, lambda name: f"{name},{name}")

    def drop_operand(self, instruction: Instruction) -> None:
        at = self.place(instruction.operands)
        del instruction.operands[at:at + 1]

    def add_guard(self, instruction: Instruction) -> None:
        instruction.guard = self.random.choice(["@pred_0 ", "@!pred_1 ", "@b32_0 ", "@nothing "])

    def damage(self, text: str) -> str:
        """Drops, repeats or swaps one token, other than a brace or the semicolon."""
        tokens = re.findall(r"[.%]?[\w:]+|\S", text)
        at = self.random.choice([at for at, token in enumerate(tokens) if token not in "{};"])
        one, two = tokens[at], tokens[at + 1]
        changes = [[two], [one, one, two], [two, one]]
        tokens[at:at + 2] = self.random.choice(changes[:2] if two in "{};" else changes)
        return " ".join(tokens).replace(" .", ".")

    def draw(self, mutations: int) -> str:
        of_opcode = [self.add_related_modifier, self.replace_modifier] * 2 + [
            self.drop_modifier, self.add_any_modifier, self.repeat_modifier, self.move_modifier,
            self.replace_mnemonic,
        ]
        of_operands = [self.replace_operand] * 3 + [self.retype_operand] * 2 + [
            self.retype_register, self.make_literal, self.negate_register, self.repeat_register,
            self.drop_operand, self.add_guard,
        ]
        row = self.random.choice(self.table.rows)
        words = self.table.opcode(row)
        early = sum(self.table.chance(0.5) for _ in range(mutations))
        # The operands suit the changed opcode, so that a valid form which the table lacks can turn up.
        for _ in range(early):
            self.random.choice(of_opcode)(row, words)
        instruction = Instruction(words, self.table.operands(row, words))
        for _ in range(mutations - early):
            self.random.choice(of_operands)(instruction)
        return str(instruction)
