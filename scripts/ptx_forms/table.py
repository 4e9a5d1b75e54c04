"""Reads the table of PTX forms, and draws instructions from its rows."""
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random

SOURCE = Path(__file__).resolve().parents[2] / "isa/compiler/select/forms.cpp"
TYPE = re.compile(r"pred|(?:[bsuf]|bf|tf)\d+(?:x2)?|e\dm\d(?:x2)?")
OPERAND = re.compile(
    r"(?P<minus>\{-\}|-)?(?P<marks>[$&#%]*)(?:\[(?P<address>.*)\]|(?P<name>\w+))(?P<sinks>\?)?"
    r"(?::(?P<type>\w+))?(?P<wider>\+)?(?:\*(?P<count>\w))?(?:(?P<maybe>\{)?\.(?P<suffixes>[\w.]+)\}?)?"
    r"(?P<second>\{?\|\w\??\}?)?(?:=(?P<values>\S+))?(?: if (?P<condition>\w+))?"
)

# Each range of registers is named after its type, and each vector after its length and type.
SCALARS = "pred b8 b16 b32 b64 b128 u8 u16 u32 u64 s16 s32 s64 f16 f16x2 f32 f64".split()
VECTORS = [(2, "b16"), (4, "b16"), (2, "b32"), (4, "b32"), (2, "f32"), (4, "u32"), (2, "b64"), (4, "b8")]
VARIABLES = {"global": "G", "shared": "S", "local": "L", "const": "C", "param": "a"}
KERNEL_FRAME = (
    ".global .b32 G[8]; .const .b32 C[8]; .shared .align 16 .b32 S[8]; .func F() { ret; } "
    ".entry k(.param .align 16 .b8 a[64]) { .local .align 16 .b32 L[8]; "
    + "".join(f".reg .{name} {name}_<8>; " for name in SCALARS)
    + "".join(f".reg .v{count}.{name} v{count}{name}; " for count, name in VECTORS)
    + "list: .branchtargets end; @@ end: ret; }"
)


@dataclass
class Instruction:
    words: list[str]  # the mnemonic, then the modifiers
    operands: list[str]
    guard: str = ""

    def __str__(self) -> str:
        return f"{self.guard}{'.'.join(self.words)} {','.join(self.operands)}".strip() + ";"


def bits_of(type_name: str) -> int:
    if type_name == "pred":
        return 1
    digits = re.findall(r"\d+", type_name)
    return (8 if type_name[0] == "e" else int(digits[0])) * (2 if type_name.endswith("x2") else 1)


class Table:
    def __init__(self, random: Random, wanted: str = "") -> None:
        text = re.sub(r'"\s+"', "", SOURCE.read_text())
        sets = text[:text.index("kNameParts")]
        forms = text[text.index("kIntegerForms"):text.index("kFamilies")]
        self.random = random
        self.sets: dict[str, str] = dict(re.findall(r'\{"(\w+)",\s+"(.*?)"\}', sets))
        self.rows: list[str] = [row for row in re.findall(r'\{"(.*?)"', forms) if "..." not in row]
        slots = [slot for row in self.rows for slot in re.split(r"[.{}]+", row.split()[0])[1:] if slot]
        self.slots = [self.choices(slot) for slot in slots]
        self.rows = [row for row in self.rows if re.search(wanted, row)]

    def choices(self, text: str) -> list[str]:
        return [choice for name in text.split("|") for choice in self.meanings(name)]

    def meanings(self, name: str) -> list[str]:
        if name.startswith("m64n"):  # small shapes keep a recording short
            return [re.sub("[NI]", str(columns), name) for columns in (8, 16, 24, 32, 40, 48)]
        return self.choices(self.sets[name]) if name in self.sets else [name]

    def opcode(self, row: str) -> list[str]:
        kept = re.sub(r"\{(.*?)\}", lambda group: group[1] if self.chance(0.5) else "", row.split()[0])
        return [self.random.choice(self.choices(slot)) for slot in kept.split(".")]

    def operands(self, row: str, words: list[str]) -> list[str]:
        """Operands that suit the row, with the types that `words` has."""
        drawn: list[str] = []
        for text in re.split(r"(?=\{, )|(?<!\{), ", row.partition(" ")[2]) if " " in row else []:
            optional = text.startswith("{, ")
            match = OPERAND.fullmatch(text[3:-1] if optional else text)
            assert match, row
            if match["condition"]:
                present = bool(set(words) & set(self.choices(match["condition"])))
            else:
                present = not optional or self.chance(0.5)
            if present:
                drawn.append(self.operand(match, words, drawn))
        return drawn

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def register(self, type_name: str, wider: bool = False) -> str:
        bits = max(bits_of(type_name), 8)
        if wider and bits < 64 and self.chance(0.2):
            bits *= 2
        name = type_name if type_name == "pred" or (type_name in SCALARS and self.chance(0.6)) else f"b{bits}"
        return f"{name}_{self.random.randrange(8)}"

    def number(self, values: str) -> str:
        values = values.partition("&")[0]
        if values == "sign":
            return self.random.choice(["1", "-1"])
        if values == "share":
            return self.random.choice(["0.5", "0f3F800000"])
        values = {"positive": "1|32", "natural": "0|3", "bit": "0|1", "size": "0|4|16"}.get(values, values)
        if values.endswith("n"):
            return str(32 << self.random.randrange(3))
        return str(self.random.choice(re.findall(r"\d+", values)))

    def address(self, words: list[str], index: int) -> str:
        spaces = [word.split(":")[0] for word in words if word.split(":")[0] in VARIABLES]
        index = 0 if words[0] in ("st", "red") else index
        space = spaces[index] if index < len(spaces) else "shared" if index else ""
        base = VARIABLES[space] if space and self.chance(0.3) else "b32_0" if space == "shared" else "b64_0"
        return f"[{base}{self.random.choice(['', '', '+16'])}]"

    def vector(self, count_name: str, type_name: str, words: list[str], wider: bool) -> str:
        opcode = ".".join(words) + "."
        if count_name in "VX":
            found = re.search(rf"\.{count_name.lower()}(\d)\.", opcode)
            count = int(found[1]) if found else 1
            if count == 1 and count_name == "V":
                return self.register(type_name, wider)
        elif count_name == "P":
            count = self.random.choice([2, 4] if bits_of(type_name) > 16 else [2])
            type_name = f"b{max(bits_of(type_name) // count, 8)}"
        elif count_name == "G":
            count = 1 if "1d." in opcode else 2 if "2d." in opcode else 4
        elif count_name in "OT":
            count = max(int((re.findall(r"\.(\d)d\.", opcode) or "3")[0]) - 2 * (count_name == "O"), 1)
        elif count_name in "ABC":
            m, n, k = map(int, (re.findall(r"m(\d+)n(\d+)k(\d+)", opcode) or [("8", "8", "4")])[0])
            word_bits = max(bits_of(type_name), 32)
            count = {"A": m * k, "B": n * k, "C": m * n}[count_name] * bits_of(type_name) // 32 // word_bits
            count //= 4 if words[0] == "wgmma" else 1
            count //= 2 if count_name == "A" and re.search(r"\.sp\b", opcode) else 1
            count = 8 if words[0] == "wmma" and type_name == "f16" and count_name != "C" else max(count, 1)
            type_name = type_name if bits_of(type_name) >= 32 else "f16x2" if type_name == "f16" else "b32"
        else:
            count = int(count_name)
        if (count, f"b{bits_of(type_name)}") in VECTORS and self.chance(0.2):
            return f"v{count}b{bits_of(type_name)}"
        stem = self.register(type_name, wider)[:-1]
        return "{" + ",".join(f"{stem}{index % 8}" for index in range(count)) + "}"

    def operand(self, match: re.Match[str], words: list[str], earlier: list[str]) -> str:
        types = [word for word in words[1:] if TYPE.fullmatch(word)] or ["b32"]
        type_name = match["type"] or "1"
        if type_name.startswith("label"):
            return "end" if type_name == "label" else "list"
        if type_name == "wide":
            type_name = f"u{min(max(2 * bits_of(types[0]), 16), 64)}"
        elif type_name.isdigit():
            type_name = types[min(int(type_name), len(types)) - 1]
        if match["address"] == "texture coordinates":
            geometry = next((word for word in words if re.fullmatch(r"a?(\dd|cube)", word)), "3d")
            count = {"1d": 1, "2d": 2, "a1d": 2}.get(geometry, 4)
            return f"[b64_0,{self.vector(str(count), 'b32', words, False)}]"
        if match["address"] == "map coordinates":
            return f"[{self.random.choice(['b64_0', 'b64_0', 'G'])},{self.vector('T', 's32', words, False)}]"
        if match["address"]:
            suffix = ".unified" if match["suffixes"] else ""
            return self.address(words, sum(operand.startswith("[") for operand in earlier)) + suffix
        if match["name"] == "_":
            return "_"
        if "#" in match["marks"] or (match["values"] and self.chance(0.5)):
            return self.number(match["values"] or "0|3")
        is_result = not earlier and match["name"] in "dp"
        if match["count"]:
            text = self.vector(match["count"], type_name, words, bool(match["wider"]))
        elif not is_result and self.chance(0.15):
            return "1.5" if type_name in ("f32", "f64") else "1"
        else:
            discards = match["sinks"] and self.chance(0.2)
            text = "_" if discards else self.register(type_name, bool(match["wider"]))
        if match["suffixes"] and not (match["maybe"] and self.chance(0.5)):
            text += "." + self.random.choice(self.random.choice(self.choices(match["suffixes"])).split(".."))
        if match["second"] and not (match["second"][0] == "{" and self.chance(0.5)):
            text += "|pred_1"
        negated = match["minus"] == "-" or (match["minus"] and self.chance(0.5))
        return "-" + text if negated else text
