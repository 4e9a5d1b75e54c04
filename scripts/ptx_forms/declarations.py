"""Declarations, initialisers, constant expressions and calls, from a grammar of valid and invalid choices."""
import re
from random import Random

# "<name>" draws from a rule, and "(a/b)" from the choices in place. The first choice is the likeliest.
RULES = {
    "type": "b32/u32/f32/b64/u64/s64/f64/b8/u8/b16/s16/f16/f16x2/pred/b128/bf16/v2.b32/v4.f32/v4.b64",
    "linkage": "/.visible/.extern/.weak/.common",
    "space": "global/const/shared/local/reg/param",
    "shape": "/[2]/[]/[0]/[2][2]/[][2]/<2>",
    "atom": "3/0/7U/0x10/010/0b11/WARP_SZ/1.5/1e3/0f3F800000/0d3FF8000000000000/1e999/09",
    "operator": "+/-/*/ % /&/|/^/<</>>/==/>=/&&/||",
    "value": "<atom>/<atom><operator><atom>/-<atom>/~<atom>/!<atom>/<atom>?<atom>:<atom>/y"
    "/generic(y)+4/F/0xff00(y)",
    "initial": "/= <value>/= {<value>,<value>}/= {<value>}/= {{<value>},{<value>,<value>}}/= {1,2,3}/= {}",
    "formal": "reg .b32/param .b32/reg .f32/reg .u32/reg .b64/param .b64/reg .pred/param .u16",
    "actual": "r/f/d/p/z/w/1/1.5/_/y",
    "directive": "/.maxntid 64,2/.reqntid 64/.maxntid 0/.maxnreg 32/.minnctapersm 2/.noreturn"
    "/.maxntid 1,1,1,1",
    "local": ".reg .b32 x;/.reg .b32 x<4>;/.reg .b64 x1;/.reg .b32 x4;/x:/.local .b32 x;/.reg .b32"
    " a;/{ .reg .b32 x; }",
    "size": "16/16384/32768/32769/49152/49153/65536/65537",
}
TEMPLATES = [
    "<linkage> .<space> (/.align 8/.align 3/.attribute(.managed)) .<type> x<shape>;",
    ".global .u32 y; .func F() { ret; } <linkage> .(global/const/shared) .<type> x<shape> <initial>;",
    ".global .u32 y; .func F() { ret; } .global .(u64/u32/f32/f64/b32/b64/u8) x = <value>;",
    ".entry k() { .<space> .<type> x<shape>; ret; }",
    ".entry k() { .reg .b64 d; mov.(b64/u64/f64) d, <value>; ret; }",
    ".(entry/func) k(.(param/reg) .<type> (/.ptr/.ptr.global.align 8) a<shape>, .param .b32 (b/a)) { ret; }",
    ".(entry/func) k() <directive> <directive> { ret; }",
    ".entry k(.param .b32 a) { <local> <local> ret; }",
    ".entry k() { (/mov.b32 x,1;/bra x;) <local> (/mov.b32 x,1;/mov.b32 x3,1;/mov.b32 x4,1;/bra x;) ret; }",
    "<linkage> .global .(u32/u64) x(/[2]/[]); <linkage> .(global/const) .u32 x(/[2]/[3]);",
    "(/.visible/.weak/.extern) .func f(.<formal> a)(;/ { ret; }) (/.visible/.weak) .(func/entry)"
    " f(.<formal> b) { ret; }",
    ".func (f/x)() { ret; } .global .u32 (x/f); (/.func g(); .alias g,f;/.alias g,f;/.func g(.reg"
    " .b32 a); .alias g,f;)",
    ".const .b8 x[<size>](/, y[<size>]);",
    ".entry k(.param .b8 a[(32764/32765/16)](/, .param .b32 b)) { ret; }",
    ".shared .b8 x[<size>]; .func f() { .shared .b8 y[<size>]; ret; }"
    " .entry k() { (/.shared .b8 z[<size>];) (/st.shared.b8 [x],1;) (/call f;) ret; }",
    ".global .u32 y; .func (.<formal> b) g(.<formal> a) { ret; } .entry k() { .reg .b32 r; .reg .f32 f;"
    " .reg .b64 d; .reg .pred p; .param .b32 z; .param .b64 w; call (<actual>), g, (<actual>(/,r)); ret; }",
    ".global .u32 y; .func g(.<formal> a) { ret; } .entry k() { .reg .b32 r; .reg .f32 f; .reg .b64"
    " d; .reg .pred p;"
    " .param .b32 z; .param .b64 w; (t: .callprototype _ (.<formal> _);/t: .calltargets g;/t:)"
    " mov.b64 d,g; call (d/g/f), (<actual>)(,t/); ret; }",
    ".func (.param .b32 b) g(.param .b32 a) { .reg .b32 r; .reg .b64 d; .reg .pred p; .param .b32 z; (/@p)"
    " (ld.param.b32 r,[(a/b/z)];/st.param.b32 [(b/a/z)],r;/mov.b64 d,(a/b/z);/ld.(local"
    "/param::entry).b32 r,[a];) ret; }",
]


def split_choices(text: str) -> list[str]:
    choices, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "/" and depth == 0:
            choices.append("")
        else:
            choices[-1] += character
    return choices


def expand(text: str, random: Random) -> str:
    choices = split_choices(text)
    text = choices[0] if random.random() < 0.3 else random.choice(choices)
    parts, depth, start = [], 0, 0
    for at, character in enumerate(text):
        if character == "(" and (depth := depth + 1) == 1:
            parts.append(text[start:at])
            start = at + 1
        elif character == ")" and (depth := depth - 1) == 0:
            inner = text[start:at]
            drawn = expand(inner, random)
            parts.append(drawn if len(split_choices(inner)) > 1 else f"({drawn})")
            start = at + 1
    return re.sub(r"<([a-z]+)>", lambda match: expand(RULES[match[1]], random), "".join(parts) + text[start:])


def draw_declaration(random: Random) -> str:
    return " ".join(expand(random.choice(TEMPLATES), random).split())
