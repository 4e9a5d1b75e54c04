#include "testbench/tests/unit/random/random_kernel.h"

#include <algorithm>
#include <fmt/core.h>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::test {
namespace {

// In a pattern, <a|b> is a choice and these stand for operands:
//   $R $D $F $P  a 32-bit, 64-bit, float or predicate variable
//   $r $d $f     the same or a constant; $r may also be a loop's counter or the thread's index
//   $p           a predicate or its inverse      $U $u  a variable that is the same throughout a block
//   $k           a number below 32               $G     a guard, now and then
// Every float operation names its rounding, so that no compiler may fuse it.
constexpr std::string_view kArithmetic[] = {
    "$G <add|sub|mul.lo|mul.hi|min|max>.<s|u>32 $R, $r, $r",
    "$G <add|sub|mul.lo>.s32 $R, $R, $r",
    "$G <and|or|xor>.b32 $R, $r, $r",
    "$G <mad.lo|mad.hi|sad>.<s|u>32 $R, $R, $r, $r",
    "$G <shl.b32|shr.u32|shr.s32> $R, $r, <$k|$k|$R>",
    "$G <not.b32|neg.s32|abs.s32|popc.b32|clz.b32|brev.b32|bfind.u32> $R, $R",
    "$G mov.b32 $R, $r",
    "shl.b32 %t, $R, $k; $G add.s32 $R, %t, $r",
    "add.s32 %t, $R, $r; $G <add|sub>.s32 $R, %t, $r",
    "<and|or|xor>.b32 %t, $R, $r; not.b32 %s, %t; $G <and|or|xor>.b32 $R, <%t|%s>, $r",
    "shr.<s|u>32 %t, $R, $k; $G <and.b32|shl.b32> $R, %t, $k",
    "and.b32 %t, $r, 4095; add.s32 %t, %t, 1; $G <div|rem>.<s|u>32 $R, $R, <%t|7|16|1000|-5>",
    "$G bfe.<s|u>32 $R, $R, $k, $k",
    "$G bfi.b32 $R, $r, $R, $k, $k",
    "$G <prmt.b32|shf.l.wrap.b32|shf.r.clamp.b32> $R, $R, $r, $r",
    "add.cc.u32 %t, $R, $r; addc.u32 $R, %t, $r",
    "cvt.u16.u32 %h, $R; <add.s16|mul.lo.s16|shr.s16|max.u16> %h, %h, $k; $G cvt.<s32.s16|u32.u16|s32.s8> "
    "$R, %h",
    "$G selp.b32 $R, $r, $r, $P",
    "$G setp.<lt|le|gt|ge|eq|ne>.<s|u>32 $P, $R, $r",
    "setp.<lt|ge>.<and|or|xor>.s32 $P, $R, $r, $p",
    "$G setp.<lt|le|gt|ge|eq|ne>.<s|u>64 $P, $D, $d",
    "$G <and|or|xor>.pred $P, $P, $P",
    "not.pred $P, $P",
    "$G <add.s64|sub.s64|mul.lo.s64|xor.b64|and.b64|min.s64|max.u64> $D, $D, $d",
    "$G <shl.b64|shr.u64|shr.s64> $D, $D, <$k|32|45>",
    "$G <cvt.s64.s32|cvt.u64.u32> $D, $R",
    "mul.wide.<s|u>32 %a, $R, <$r|4|8>; $G add.s64 $D, $D, %a",
    "cvt.<s64.s32|u64.u32> %a, $R; shl.b64 %a, %a, $k; $G add.s64 $D, %a, $d",
    "$G selp.b64 $D, $d, $D, $P",
    "$G cvt.u32.u64 $R, $D",
    "mov.b64 {%t, %s}, $D; $G add.s32 $R, %s, %t",
    "$G mov.b64 $D, {$R, $R}",
    "$G cvt.r<n|z|m>.f32.<s|u>32 $F, $R",
    "$G <add.rn|sub.rn|mul.rn|mul.rz|min|max>.f32 $F, $F, $f",
    "<neg|abs>.f32 %g, $F; $G fma.rn.f32 $F, %g, $f, $f",
    "$G <div.rn.f32 $F, $F, $f|sqrt.rn.f32 $F, $F|cvt.rmi.f32.f32 $F, $F>",
    "$G setp.<lt|geu|eq|neu>.f32 $P, $F, $f",
    "$G cvt.r<z|n>i.s32.f32 $R, $F",
    "cvt.rn.f64.s32 %x, $R; cvt.f64.f32 %y, $F; <neg|abs|mov>.f64 %y, %y; "
    "<add.rn.f64 %x, %x, %y|mul.rm.f64 %x, %y, 0dC004000000000000|fma.rn.f64 %x, %y, %x, %y>; "
    "$G <cvt.rzi.s64.f64 $D, %x|setp.<lt|gtu>.f64 $P, %x, %y>",
    "$G <add.rn|mul.rn|max>.f16x2 $R, $R, $R",
    "<mul.lo.s32|shl.b32|shr.s32|shr.u32> %t, $R, $k; $G <add.s32 $R, $r, %t|sub.s32 $R, $r, %t|sub.s32 $R, "
    "%t, $r>",
    "<shl.b32|shr.s32|shr.u32> %t, $R, $k; $G <shl.b32|shr.s32|shr.u32> $R, %t, <$k|33>",
    "sub.s32 %t, <$k|-7>, $R; $G sub.s32 $R, <%t, $k|$k, %t>",
    "<and.b32 %t, $R, <127|255|65535>|shr.u32 %t, $R, $k|cvt.s32.s16 %t, $R|popc.b32 %t, $R>; "
    "<add.s32|mul.lo.s32|or.b32|min.s32> %t, %t, <$k|%index|%t>; "
    "$G <cvt.s32.s8 $R, %t|cvt.s32.s16 $R, %t|and.b32 $R, %t, <63|255|0xfffc>|shr.s32 $R, %t, $k>",
    "selp.b32 %t, <0|1>, <0|1|2>, $P; $G setp.<eq|ne><.and|.or|.xor>.b32 $P, %t, <0|1>, $p",
    "setp.<<lt|ne>.s32 %q, $R, $r|<lt|geu>.f32 %q, $F, <$f|0f7FC00000>|le.s64 %q, $D, $d>; <not|mov>.pred "
    "%q, %q; "
    "<and|or|xor>.pred $P, %q, $P",
    "add.s64 %a, $D, <$k|-9|0xffffffff>; $G <add|sub>.s64 $D, %a, <$k|0x80000000>",
    "$G <mul.hi.s64|mul.hi.u64> $D, $D, $d",
};

// `%in` is read-only. `%own`, `%box` and `%stack` are 32 bytes of the thread's own in each space.
constexpr std::string_view kAccesses[] = {
    "and.b32 %t, $r, 255; mul.wide.u32 %a, %t, 4; add.s64 %a, %a, %in; "
    "$G ld.global<|.nc|.cg>.<u32|s16|u8> $R, [%a+<0|4|260>]",
    "and.b32 %t, $r, 63; mad.wide.u32 %a, %t, 16, %in; ld.global.v4.u32 {%t, %s, %r0, %r5}, [%a]; xor.b32 "
    "$R, %t, %s",
    "and.b32 %t, $r, 28; mov.u64 %a, table; cvt.u64.u32 %b, %t; add.s64 %a, %a, %b; $G ld.const.<u32|s8> $R, "
    "[%a]",
    "$G st.global.<u32|u16|u8> [%own+<0|4|8|12|28>], $R",
    "$G ld.global.<u32|s16|u8> $R, [%own+<0|4|8|12|28>]",
    "$G <st.global.u64 [%own+8], $D|ld.global.u64 $D, [%own+<0|8>]|st.global.v2.u32 [%own], {$R, $R}>",
    "$G st<|.volatile>.shared.<u32|u16|u8> [%box+<0|4|8|12>], $R",
    "ld.shared.u32 %t, [%box+<0|8>]; $G ld.shared.<u32|s8> $R, [%box+<4|12>]; xor.b32 $R, $R, %t",
    "and.b32 %t, $r, 28; add.s32 %t, %t, %box; $G <st.shared.u32 [%t], $R|ld.shared.u32 $R, [%t]>",
    "$G <st.local.u32 [%stack+<0|4|8>], $R|ld.local.<u32|s16> $R, [%stack+<0|4|8>]|ld.local.u64 $D, "
    "[%stack]>",
    "and.b32 %t, $r, 30; cvt.u64.u32 %a, %t; add.s64 %a, %a, %stack; $G <st.local.u16 [%a], $R|ld.local.u16 "
    "$R, [%a]>",
    "cvt.u64.u32 %a, %box; cvta.shared.u64 %a, %a; <cvta.local.u64 %b, %stack|cvta.global.u64 %b, %own>; "
    "selp.b64 %a, %a, %b, $P; $G <st.u32 [%a+<0|4|8>], $R|ld.u32 $R, [%a+<0|4|8>]>",
    "$G atom.<global.<add.u32|max.s32|exch.b32> $R, [%own+4]|shared.<xor.b32|inc.u32> $R, [%box+8]>, $r",
    "and.b32 %t, $r, 7; mad.wide.u32 %a, %t, 4, %out; $G red.global.add.u32 [%a], $R",
    "$G red.global.<add.u32 [%out+32]|min.s32 [%out+36]|max.u32 [%out+40]|xor.b32 [%out+44]>, $r",
    // Indices that are only right once their offsets are added, and neighbours that may merge.
    "and.b32 %t, $r, 3; sub.s32 %t, %t, 40; add.s32 %s, %t, <40|42|44>; <shl.b32 %s, %s, 2|mul.lo.s32 %s, "
    "%s, 4>; "
    "add.s32 %s, %s, %box; $G <ld.shared.u32 $R, [%s]|st.shared.u32 [%s], $R>",
    "and.b32 %t, $r, 3; sub.s32 %t, <4|7>, %t; mad.lo.s32 %s, %t, 4, %box; $G ld.shared.u32 $R, [%s+<0|-4>]",
    "and.b32 %t, $r, 3; add.s32 %t, %t, <1|3>; shl.b32 %t, %t, 2; add.s32 %s, %box, 28; sub.s32 %s, %s, %t; "
    "$G ld.shared.u32 $R, [%s]",
    "and.b32 %t, $r, 3; sub.s32 %t, %t, 9; add.s64 %a, %own, 44; mad.wide.s32 %a, %t, 4, %a; "
    "$G <ld.global.u32 $R, [%a+<0|-8>]|st.global.u32 [%a+4], $R>",
    "st.shared.u32 [%box+<0|8>], $R; <ld.shared.u32 $R, [%box+<0|4|8>]|st.shared.u8 [%box+<1|5>], $R>; "
    "st.shared.u32 [%box+<4|12>], $R",
    "ld.local.u32 $R, [%stack+<0|8>]; and.b32 %t, $r, 12; cvt.u64.u32 %a, %t; add.s64 %a, %a, %stack; "
    "st.local.u32 [<%a|%stack+4|%stack+16>], $R; ld.local.u32 $R, [%stack+<4|12>]",
};

constexpr std::string_view kConditions[] = {
    "and.b32 %t, $R, <1|3|6|64>; setp.<eq|ne>.b32 %q, %t, 0",
    "setp.<lt|gt>.<s|u>32 %q, $R, $R",
    "setp.<lt|ge|eq>.u32 %q, %index, <$k|32|40>",
    "and.b32 %t, $U, 2; setp.eq.b32 %q, %t, 0",
    "mov.pred %q, $P",
};

// For places that all the threads of a block reach together.
constexpr std::string_view kUniformSteps[] = {
    "<add.s32|mul.lo.s32|xor.b32|shr.u32|max.s32> $U, $U, $u",
    "and.b32 %t, $U, 255; mad.wide.u32 %a, %t, 4, %in; ld.global.u32 $U, [%a]",
};
constexpr std::string_view kCollectives[] = {
    "shfl.sync.<bfly|up|down|idx>.b32 $R, $R, $k, <31|0|0x181f>, -1",
    "vote.sync.ballot.b32 $R, $p, -1",
    "vote.sync.<any|all>.pred $P, $p, -1",
    "redux.sync.<add.u32|min.s32|xor.b32> $R, $R, -1",
    "bar.red.popc.u32 $R, 1, $p",
    "and.b32 %s, $r, 31; mov.u32 %t, boxes; mad.lo.s32 %s, %s, 32, %t; bar.sync 0; ld.shared.u32 $R, "
    "[%s+<0|4|8>]; "
    "bar.sync 0",
    "xor.b32 %t, %index, $k; mov.u32 %s, boxes; mad.lo.s32 %s, %t, 32, %s; bar.warp.sync -1; "
    "ld.shared.u32 $R, [%s+<0|12>]; bar.warp.sync -1",
};

constexpr unsigned kWords = 8, kPairs = 3, kFloats = 3, kPredicates = 3, kUniforms = 3;
constexpr unsigned kDeepest = 4;
constexpr unsigned kInputWords = 512;
constexpr unsigned kCommonWords = 16, kThreadWords = 12;  // of the output

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  RandomKernel generate() {
    synchronizes_ = one_in(2);
    RandomKernel kernel{.blocks = 1 + below(2)};
    kernel.threads = synchronizes_ ? 32 * (1 + below(3)) : 20 + below(60);
    kernel.words = std::max(kInputWords, kCommonWords + kernel.blocks * kernel.threads * kThreadWords);
    text_ = ".version 8.0\n.target sm_90\n.address_size 64\n";
    line(
        ".const .align 4 .u32 table[8] = {$k, 0x80000001, 77777, $k, 0xffffffff, 0x12345678, $k, "
        "0xfedcba98}");
    line(fmt::format(".shared .align 16 .b8 boxes[{}]", 32 * kernel.threads));
    for (const unsigned count = one_in(2) ? 0 : 1 + below(3); functions_ < count; ++functions_) function();
    entry();
    kernel.ptx = std::move(text_);
    return kernel;
  }

 private:
  struct Loop {
    unsigned next = 0, end = 0;  // labels
    bool uniform = false;
  };

  std::uint32_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(unsigned chances) { return below(chances) == 0; }
  std::string_view pick(std::span<const std::string_view> options) { return options[below(options.size())]; }

  std::string operand(char kind) {
    switch (kind) {
      case 'r':
        if (one_in(2)) return operand('R');
        if (!loops_.empty() && one_in(2)) return fmt::format("%i{}", below(loops_.size()));
        return expand("<$U|%index|$k|$k|0|-1|255|65536|0x80000000|0x9e3779b9>");
      case 'd':
        return expand("<$D|$D|$k|-1|0x100000000|0xffffffff>");
      case 'f':
        return expand("<$F|$F|0f3F800000|0fBE99999A|0f00000000>");
      case 'p':
        return expand("<|!>$P");
      case 'u':
        return expand("<$U|$k>");
      case 'k':
        return std::to_string(below(32));
      case 'G':
        return one_in(6) ? expand("@$p") : "";
      case 'R':
        return fmt::format("%r{}", below(kWords));
      case 'D':
        return fmt::format("%d{}", below(kPairs));
      case 'F':
        return fmt::format("%f{}", below(kFloats));
      case 'P':
        return fmt::format("%p{}", below(kPredicates));
      default:
        return fmt::format("%u{}", below(kUniforms));
    }
  }

  // Takes a choice from the front of `pattern`, which starts after its '<'.
  std::string_view choose(std::string_view& pattern) {
    std::vector<std::string_view> options;
    std::size_t start = 0;
    for (std::size_t at = 0, depth = 1; depth > 0; ++at) {
      if (pattern[at] == '<') ++depth;
      if (depth == 1 && (pattern[at] == '|' || pattern[at] == '>')) {
        options.push_back(pattern.substr(start, at - start));
        start = at + 1;
      }
      if (pattern[at] == '>') --depth;
    }
    pattern.remove_prefix(start);
    return pick(options);
  }

  std::string expand(std::string_view pattern) {
    std::string text;
    while (!pattern.empty()) {
      const char next = pattern.front();
      pattern.remove_prefix(1);
      if (next == '<') {
        text += expand(choose(pattern));
      } else if (next == '$') {
        text += operand(pattern.front());
        pattern.remove_prefix(1);
      } else {
        text += next == ';' ? ";\n " : std::string(1, next);
      }
    }
    return text;
  }

  void line(std::string_view pattern) { text_ += "  " + expand(pattern) + ";\n"; }
  unsigned new_label() { return labels_++; }
  void bind(unsigned label) { text_ += fmt::format("L{}:\n", label); }
  void jump(std::string_view guard, unsigned label) { line(fmt::format("{} bra L{}", guard, label)); }
  void jump_sometimes(unsigned label) {
    line(pick(kConditions));
    jump("@<|!>%q", label);
  }

  void declare() {
    text_ += fmt::format(
        "{{\n  .reg .b32 %r<{}>, %u<{}>, %i<{}>, %n<{}>, %t, %s, %index, %box, %depth;\n"
        "  .reg .b64 %d<{}>, %a, %b, %in, %out, %own, %stack;\n  .reg .f32 %f<{}>, %g;\n"
        "  .reg .pred %p<{}>, %q;\n  .reg .b16 %h;\n  .reg .f64 %x, %y;\n  .local .align 16 .b8 frame[32];\n",
        kWords, kUniforms, kDeepest, kDeepest, kPairs, kFloats, kPredicates);
  }

  // Gives every variable a value, from %r0 and %u0.
  void initialize() {
    line("mov.u32 %index, %tid.x; mov.u32 %t, boxes; mad.lo.s32 %box, %index, 32, %t; mov.u64 %stack, frame");
    line("mov.u32 %t, %ctaid.x; mov.u32 %s, %ntid.x; mad.lo.s32 %t, %t, %s, %index");
    line(fmt::format("mad.wide.u32 %own, %t, {}, %out; add.s64 %own, %own, {}", 4 * kThreadWords,
                     4 * kCommonWords));
    for (unsigned n = 1; n < kUniforms; ++n) line(fmt::format("mad.lo.s32 %u{}, %u{}, 69069, $k", n, n - 1));
    for (unsigned n = 1; n < kWords; ++n) {
      line(fmt::format(
          "<mul.hi.u32 %r{0}, %r{1}, 0xdeece66d|xor.b32 %r{0}, %r0, %u1|mad.lo.s32 %r{0}, %r0, %u2, %r{1}|"
          "mov.b32 %r{0}, <$k|%index|%u1>>",
          n, n - 1));
    }
    for (unsigned n = 0; n < kPairs; ++n) line(fmt::format("mul.wide.s32 %d{}, $R, $R", n));
    for (unsigned n = 0; n < kFloats; ++n) line(fmt::format("cvt.rn.f32.s32 %f{}, $R", n));
    for (unsigned n = 0; n < kPredicates; ++n) line(fmt::format("setp.lt.s32 %p{}, $R, $R", n));
    line("st.local.v4.u32 [%stack], {$R, $R, $R, $R}; st.local.v2.u64 [%stack+16], {$D, $D}");
  }

  // Folds most variables into %t; the rest are left for the optimizer to drop.
  void digest() {
    line("cvt.rzi.s32.f32 %t, $F; selp.b32 %s, 1, 2, $P; add.s32 %t, %t, %s");
    line("mov.b64 %a, $D; shr.u64 %b, %a, 32; add.s64 %a, %a, %b; cvt.u32.u64 %s, %a; xor.b32 %t, %t, %s");
    for (unsigned n = 0; n < kWords; ++n) {
      if (!one_in(5)) line(fmt::format("mad.lo.s32 %t, %t, 31, %r{}", n));
    }
  }

  void leave() {
    digest();
    line(in_function_ ? "st.param.b32 [result], %t; ret" : "st.global.u32 [%own+32], %t; <ret|exit>");
  }

  static constexpr std::string_view kSignature =
      "(.param .b32 result) {} (.param .b64 in, .param .b64 out, .param .b32 word, .param .b32 depth)";

  void function() {
    in_function_ = true;
    text_ += ".func " + fmt::format(kSignature, fmt::format("f{}", functions_)) + "\n";
    declare();
    line(
        "ld.param.b64 %in, [in]; ld.param.b64 %out, [out]; ld.param.b32 %r0, [word]; ld.param.b32 %depth, "
        "[depth]");
    line("mov.u32 %u0, %ntid.x");
    initialize();
    budget_ = 3 + below(6);
    sequence(2, false);
    if (one_in(3)) {
      const unsigned done = new_label();
      line("setp.eq.u32 %q, %depth, 0");
      jump("@%q", done);
      line("sub.u32 %s, %depth, 1");
      call(fmt::format("f{}", functions_), "");
      bind(done);
    }
    leave();
    text_ += "}\n";
    in_function_ = false;
  }

  void entry() {
    text_ += ".visible .entry run(.param .u64 in, .param .u64 out)\n";
    declare();
    line(
        "ld.param.u64 %a, [in]; cvta.to.global.u64 %in, %a; ld.param.u64 %a, [out]; cvta.to.global.u64 %out, "
        "%a");
    line("mov.u32 %u0, %nctaid.x; mov.u32 %t, %ctaid.x; mad.lo.s32 %u0, %u0, 0x2545f491, %t");
    line("mov.u32 %t, %tid.x; mad.wide.u32 %a, %t, 4, %in; ld.global.u32 %r0, [%a]");
    initialize();
    line("st.shared.v4.u32 [%box], {$R, $R, $R, $R}; st.shared.v2.u64 [%box+16], {$D, $D}");
    for (budget_ = 15 + below(35); budget_ > 0;) sequence(0, true);
    line("ld.shared.v2.u32 {%t, %s}, [%box]; ld.local.u32 %depth, [%stack+4]; xor.b32 %t, %t, %depth");
    line("st.global.v2.u32 [%own+40], {%t, %s}");
    leave();
    text_ += "}\n";
  }

  // The callee's depth of recursion is in %s.
  void call(const std::string& target, const std::string& prototype) {
    text_ += "  { .param .b64 a0; .param .b64 a1; .param .b32 a2; .param .b32 a3; .param .b32 back;\n";
    if (!prototype.empty()) text_ += "  shape: .callprototype " + fmt::format(kSignature, "_") + ";\n";
    line("st.param.b64 [a0], %in; st.param.b64 [a1], %out; st.param.b32 [a2], $R; st.param.b32 [a3], %s");
    line(fmt::format("call (back), {}, (a0, a1, a2, a3){}; ld.param.b32 $R, [back]", target, prototype));
    text_ += "  }\n";
  }

  void some_call() {
    line("and.b32 %s, $R, <1|2>");
    const unsigned first = below(functions_);
    if (one_in(2)) return call(fmt::format("f{}", first), "");
    line(fmt::format("mov.u64 %a, f{}; mov.u64 %b, f{}; selp.b64 %a, %a, %b, $P", first, below(functions_)));
    call("%a", ", shape");
  }

  // `uniform`: all the threads of the block that still live come here together.
  void sequence(unsigned depth, bool uniform) {
    for (unsigned count = 1 + below(4); count > 0; --count, --budget_) {
      const unsigned kind = below(20);
      if (kind < 6 && depth < kDeepest && budget_ > 0) {
        compound(depth + 1, uniform);
      } else if (kind < 8 && uniform) {
        line(pick(synchronizes_ && !one_in(3) ? std::span<const std::string_view>(kCollectives)
                                              : kUniformSteps));
      } else if (kind < 8) {
        escape();
      } else if (kind == 8 && functions_ > 0 && depth < 3) {
        some_call();
      } else if (kind < 13) {
        line(pick(kAccesses));
      } else {
        line(pick(kArithmetic));
        line(pick(kArithmetic));
      }
    }
  }

  // A break, a continue or an early exit, as far as no later barrier or collective then misses the lanes.
  void escape() {
    if (!loops_.empty() && !one_in(4)) {
      const Loop loop = loops_[below(loops_.size())];
      if (!loop.uniform) jump_sometimes(one_in(2) ? loop.next : loop.end);
    } else if (in_function_ || !synchronizes_) {
      const unsigned stay = new_label();
      line("and.b32 %t, $R, 7; setp.ne.b32 %q, %t, 5");
      jump("@%q", stay);
      leave();
      bind(stay);
    }
  }

  void compound(unsigned depth, bool uniform) {
    const unsigned kind = below(10);
    if (kind < 5) return branch(depth, uniform && one_in(3), uniform);
    if (kind == 5) return counted_loop();
    if (kind < 9) return loop(depth, uniform && one_in(2));
    const unsigned end = new_label();
    const unsigned first = labels_;
    labels_ += 3;
    text_ +=
        fmt::format("  T{0}: .branchtargets L{1}, L{2}, L{0}, L{3};\n", end, first, first + 1, first + 2);
    line(fmt::format("and.b32 %t, $R, 3; brx.idx %t, T{}", end));
    for (unsigned arm = 0; arm < 3; ++arm) {
      bind(first + arm);
      sequence(depth + 1, false);
      if (!one_in(3)) jump("", end);
    }
    bind(end);
  }

  void branch(unsigned depth, bool uniform, bool converged) {
    const unsigned other = new_label();
    const unsigned end = new_label();
    line(uniform ? "and.b32 %t, $U, 4; setp.eq.b32 %q, %t, 0" : pick(kConditions));
    const bool collective = converged && synchronizes_ && one_in(3);
    if (collective) line("vote.sync.ballot.b32 %s, !%q, -1");
    jump("@%q", other);
    if (collective)
      line("<redux.sync.add.u32 $R, $R|match.any.sync.b32 $R, $R|vote.sync.ballot.b32 $R, $p>, %s");
    if (!uniform && one_in(4)) jump_sometimes(other);  // as && does
    sequence(depth, uniform);
    const bool has_else = one_in(2);
    if (has_else) jump("", end);
    bind(other);
    if (has_else) sequence(depth, uniform);
    bind(end);
  }

  // One block, as the unroller wants it: up or down, by any relation, and perhaps across a wrap of the other
  // sign.
  void counted_loop() {
    const std::size_t level = loops_.size();
    const int size = 1 + static_cast<int>(below(3));
    const int step = (one_in(2) ? 1 : -1) * size;
    const bool is_signed = one_in(2), exact = one_in(4), mirrored = one_in(3), inverted = one_in(3);
    line(fmt::format("<mov.u32 %t, $k|and.b32 %t, <$R|$U>, 31>; add.s32 %i{}, %t, {}", level,
                     is_signed ? "<-20|0x7fffff00>" : "<100|0x7fffffec>"));
    line(exact ? "<mov.u32 %t, <1|2|7>|and.b32 %t, $R, 7; add.s32 %t, %t, 1>"
               : "<mov.u32 %t, $k|and.b32 %t, <$R|$U>, 15>; sub.s32 %t, %t, 3");
    line(fmt::format("mad.lo.s32 %n{0}, %t, {1}, %i{0}", level, exact ? step : step / size));
    const unsigned top = new_label();
    loops_.push_back({});
    bind(top);
    line(fmt::format("mad.lo.s32 %r{0}, %r{0}, 3, %i{1}", below(kWords), level));
    line(pick(one_in(2) ? std::span<const std::string_view>(kArithmetic) : kAccesses));
    loops_.pop_back();
    const char* relation = exact                                  ? (inverted ? "eq" : "ne")
                           : ((step > 0) != mirrored) != inverted ? "<lt|le>"
                                                                  : "<gt|ge>";
    const std::string advance = fmt::format("add.s32 %i{0}, %i{0}, {1}", level, step);
    const bool tests_first = one_in(3);
    if (!tests_first) line(advance);
    line(fmt::format("setp.{0}.{1}32 %q, %{2}{4}, %{3}{4}", relation, is_signed ? 's' : 'u',
                     mirrored ? 'n' : 'i', mirrored ? 'i' : 'n', level));
    if (tests_first) line(advance);
    jump(inverted ? "@!%q" : "@%q", top);
    line(fmt::format("add.s32 $R, $R, %i{}", level));
  }

  void loop(unsigned depth, bool uniform) {
    const std::size_t level = loops_.size();
    const unsigned top = new_label();
    const unsigned middle = new_label();
    const Loop labels{new_label(), new_label(), uniform};
    const bool counted = one_in(3);
    line(counted
             ? fmt::format("mov.u32 %n{}, {}", level, 1 + below(level == 0 ? 9 : 3))
             : fmt::format("and.b32 %n{}, {}, {}", level, uniform ? "$U" : "<$R|$R|$U>", level == 0 ? 7 : 3));
    line(fmt::format("mov.u32 %i{}, 0", level));
    if (!uniform && one_in(6)) jump_sometimes(middle);  // a second way in
    const std::string test = fmt::format("setp.lt.<s|u>32 %q, %i{0}, %n{0}", level);
    const bool tests_first = one_in(3);
    loops_.push_back(labels);
    bind(top);
    if (tests_first) {
      line(test);
      jump("@!%q", labels.end);
    }
    sequence(depth, uniform);
    bind(middle);
    line(pick(one_in(2) ? std::span<const std::string_view>(kArithmetic) : kAccesses));
    bind(labels.next);
    line(fmt::format("add.s32 %i{0}, %i{0}, <1|1|2>", level));
    if (!tests_first) line(test);
    jump(tests_first ? "" : "@%q", top);
    loops_.pop_back();
    bind(labels.end);
  }

  std::mt19937_64 random_;
  std::string text_;
  std::vector<Loop> loops_;
  unsigned labels_ = 0, functions_ = 0;
  int budget_ = 0;             // of statements
  bool synchronizes_ = false;  // the kernel has barriers and collectives
  bool in_function_ = false;
};

}  // namespace

RandomKernel random_kernel(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace heddle::test
