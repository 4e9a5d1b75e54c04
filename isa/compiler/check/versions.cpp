#include "isa/compiler/check/versions.h"

#include <algorithm>

#include "isa/compiler/check/operand_type.h"
#include "isa/compiler/check/pattern.h"

namespace heddle::check {
namespace {

// Each of the opcodes is written as in the table of forms, but names only the modifiers that matter. "*" is
// any mnemonic.
struct Novelty {
  std::uint32_t version;
  std::string_view opcodes;
};

// The newest come first.
constexpr Novelty kNovelties[] = {
    {88, "ld|st.v8.b32|I32|f32 ld|st.v4.b64|u64|s64|f64"},
    {87, "mma.FP8.m16n8k16 mma.FP8.f16"},
    {86, "fence.sync_restrict::shared::cta|sync_restrict::shared::cluster cp.bulk.TX.CTA.global"},
    {86, "mbarrier.arrive|arrive_drop|test_wait|try_wait.relaxed cvt.tf32.satfinite.rn|rz"},
    {85, "*.sp::ordered_metadata"},
    {84, "mma.FP8 ld|st|atom.b128.sys wgmma.s8.u8 wgmma.u8.s8"},
    {83, "*.param::entry|param::func|b128|tensormap::generic tensormap"},
    {82, "*.mmio wgmma.sp lop3.and|or"},
    {81, "*.oob st|red.async atom|red.VEC cvt.satfinite.HALF|BFLOAT.f32 cvt.satfinite.tf32"},
    {80,
     "*.bulk|mbarrier_init|s16x2|u16x2|tensormap|expect_tx|complete_tx elect|wgmma|setmaxnreg min|max.relu"},
    {80, "mbarrier.SCOPE|SEM|shared::cluster fence|membar.async barrier.SEM"},
    {78, "ld|st|atom|red|cvta|isspacep|mbarrier|wmma|ldmatrix.shared::cta cp.mbarrier.shared::cta"},
    {78,
     "*.cluster|shared::cluster|e4m3x2|e5m2x2|try_wait griddepcontrol|mapa|getctarank|movmatrix|stmatrix"},
    {78, "add|sub|mul|set|setp|ex2|tanh|atom|red.BFLOAT bar|barrier.cta mma.f64.m16n8k4|m16n8k8|m16n8k16"},
    {78, "cvt.bf16.INT|I8|f16|bf16|f64 cvt.INT|I8|f16|f64.bf16 cvt.ftz.f32.bf16 cvt.tf32.rn|rz"},
    {77, "cvta|isspacep.param"},
    {76, "bmsk|szext"},
    {75, "*.proxy"},
    {74, "*.HINT|FETCH|EVICT|POLICY discard|createpolicy"},
    {73, "alloca|stacksave|stackrestore"},
    {72, "*.xorsign"},
    {71, "*.parity mma.sp mma|wmma.and cvt.f32.bf16"},
    {70, "*.NaN|BFLOAT|tf32|relu|m16n8k4|m16n8k16|m16n8k32|m16n8k64|m16n16k8 cp|mbarrier|redux|tanh"},
    {70, "mma|wmma.f64 mma.b1 ex2|min|max.HALF cvt.f16x2"},
    {65, "ldmatrix cvt.pack mma.m16n8k8|m8n8k16|m8n8k32 abs.HALF set.INT.HALF"},
    {64, "mma"},
    {63, "wmma.I8|s4|u4|b1|s32 atom|red.f16|b16"},
    {62, "activemask|nanosleep atom|red.f16x2"},
    {61, "*.m32n8k16|m8n32k16"},
    {60, "*.SEM|weak fence|barrier|brx|fns|match|wmma shfl|vote.sync bar.warp neg.HALF"},
    {50, "dp2a|dp4a atom|red.SCOPE|f64"},
    {43, "lop3 *.cc.s64|u64 tex.grad.cube|acube tld4.a2d|cube|acube"},
    {42, "add|sub|mul|fma|set|setp.HALF"},
    {41, "txq.array_size"},
    {40, "istypep rsqrt.ftz.f64"},
    {31, "shf ld.nc cvta|isspacep.const tex.base|level|grad atom|red.BOOL|min|max.b64|s64|u64"},
    {30, "shfl|madc mad.cc pmevent.mask tex.cube|acube"},
    {30, "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vset2|vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4|vset4"},
    {22, "tld4"},
    {20, "popc|clz|bfind|brev|bfe|bfi|prmt|testp|copysign|cvta|isspacep|ldu|prefetch|prefetchu"},
    {20, "vadd|vsub|vabsdiff|vmin|vmax|vshl|vshr|vmad|vset fma.f32 vote.ballot bar.arrive|red membar.sys"},
    {20, "ld|st.LDOP|STOP atom|red.f32"},
};

std::string_view take_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

bool is_like(const ptx::Instruction& instruction, std::string_view opcode) {
  const Choices mnemonics = choices_of(take_part(opcode, '.'));
  bool alike = mnemonics[0] == "*" || std::ranges::count(mnemonics, instruction.mnemonic) != 0;
  // Types keep their order.
  std::span<const std::string_view> after_type = instruction.modifiers;
  while (alike && !opcode.empty()) {
    const Choices choices = choices_of(take_part(opcode, '.'));
    if (!find_operand_type(choices[0])) {
      alike = has_any(instruction, choices);
      continue;
    }
    const auto found = std::ranges::find_first_of(after_type, choices);
    alike = found != after_type.end();
    after_type = {found + alike, after_type.end()};
  }
  return alike;
}

}  // namespace

std::uint32_t needed_version(const ptx::Instruction& instruction, std::uint32_t version) {
  for (auto [since, opcodes] : kNovelties) {
    while (since > version && !opcodes.empty()) {
      if (is_like(instruction, take_part(opcodes, ' '))) return since;
    }
  }
  return version;
}

std::uint32_t version_for_operands(const Site& site) {
  const ptx::Instruction& instruction = site.instruction;
  const std::vector<ptx::Operand>& operands = instruction.operands;
  const auto register_type = [&](std::size_t index) {
    const ptx::Variable* variable =
        index < operands.size() ? site.find(operands[index].name).variable : nullptr;
    return variable != nullptr && variable->space == ptx::StateSpace::kReg ? variable->type : "";
  };
  if (instruction.mnemonic == "mbarrier") {
    const bool counts = operands.size() == 3 && is_like(instruction, "*.arrive|arrive_drop");
    if (counts && !is_like(instruction, "*.noComplete")) return 78;
    return operands[0].kind == ptx::Operand::Kind::kSink ? 71 : 0;
  }
  if (instruction.mnemonic == "cp") return register_type(3) == "pred" ? 75 : 0;
  const bool reads_texture =
      instruction.mnemonic == "tex" || instruction.mnemonic == "tld4" || instruction.mnemonic == "txq";
  return reads_texture && !register_type(1).empty() ? 31 : 0;
}

}  // namespace heddle::check
