#include <algorithm>

#include "isa/machine/driver_constants.h"
#include "isa/sass/text.h"
#include "isa/sass/translate/translator.h"

// Exchanges between lanes, which take in all the active ones, and special registers.
namespace heddle::sass {
namespace {

using enum Opcode;

constexpr Operand kEveryLane = number(kAllLanes);

Instruction shuffle(Translator& t) {
  const unsigned mode = t.need_one_of({"IDX", "UP", "DOWN", "BFLY"});
  const Operand p = t.predicate_result(), d = t.result();
  return make(kShfl, mode, {d, p}, {t.word(), t.word(), t.word()});
}

Instruction vote(Translator& t) {
  const unsigned mode = t.need_one_of({"ANY", "ALL", "EQ"});
  const Operand d = t.next_is_predicate() ? Operand{} : t.result(), p = t.predicate_result();
  Instruction ballot = make(kVote, mode, {d, p}, {t.predicate(), kEveryLane});
  if (t.mnemonic() == "VOTEU") ballot.unit = Unit::kUniform;
  return ballot;
}

Instruction match(Translator& t) {
  const bool all = t.need_one_of({"ANY", "ALL"}) == 1, wide = t.take("U64");
  const Operand p = all ? t.predicate_result_if_any() : Operand{}, d = t.result();
  const auto value = t.words(wide ? 2 : 1);
  return make(all ? kMatchAll : kMatchAny, 0, {d, p}, {value[0], wide ? value[1] : kZero, kEveryLane});
}

Instruction reduce(Translator& t) {
  using enum ReduceMode;
  const bool is_signed = t.take("S32");
  const std::array modes = {
      kAnd, kOr, kXor, kAdd, is_signed ? kMinSigned : kMinUnsigned, is_signed ? kMaxSigned : kMaxUnsigned};
  const ReduceMode mode = modes[t.take_one_of({"AND", "OR", "XOR", "SUM", "MIN", "MAX"}).value_or(0)];
  const Operand d = t.result();
  return make(kRedux, encode(mode), {d}, {t.word(), kEveryLane});
}

Instruction transpose(Translator& t) {
  t.need("16");
  t.need("MT88");
  const Operand d = t.result();
  return make(kMovm, 0, {d}, {t.word()});
}

// Each lane has its own copy of a uniform register, so those that fail the guard must be written too.
Instruction copy_to_uniform(Translator& t) {
  const bool accumulates = t.take("OR");
  const Operand p = t.predicate_result_if_any(), d = t.result(), a = t.word(), guard = t.take_guard();
  const bool keeps = guard != kTrue;
  return make(kR2ur, accumulates, {d, p},
              {a, keeps && d.is_row() ? d : kZero, guard, (keeps || accumulates) && p.is_row() ? p : kZero});
}

Instruction elect(Translator& t) {
  const Operand p = t.predicate_result(), d = t.result();
  if (t.predicate() != kTrue) t.refuse_operands();
  return make(kElect, 0, {d, p}, {});
}

Operand special(SpecialRegister which) {
  return {.kind = Operand::Kind::kSpecial, .value = static_cast<std::uint32_t>(which)};
}

// A stack may grow down to address 0, and no profiler counts events.
SpecialRegister special_register(Translator& t) {
  using enum SpecialRegister;
  constexpr std::pair<std::string_view, SpecialRegister> kNames[] = {
      {"SR_TID.X", kThreadX},
      {"SR_TID.Y", kThreadY},
      {"SR_TID.Z", kThreadZ},
      {"SR_CTAID.X", kBlockX},
      {"SR_CTAID.Y", kBlockY},
      {"SR_CTAID.Z", kBlockZ},
      {"SR_LANEID", kLane},
      {"SR_VIRTID", kVirtualId},
      {"SR_VIRTUALSMID", kSm},
      {"SR_EQMASK", kLanesEqual},
      {"SR_LTMASK", kLanesLess},
      {"SR_LEMASK", kLanesLessEqual},
      {"SR_GTMASK", kLanesGreater},
      {"SR_GEMASK", kLanesGreaterEqual},
      {"SR_CLOCKLO", kClockLow},
      {"SR_CLOCKHI", kClockHigh},
      {"SR_GLOBALTIMERLO", kNanosecondsLow},
      {"SR_GLOBALTIMERHI", kNanosecondsHigh},
      {"SR_SWINHI", kSharedWindowHigh},
      {"SR_CgaCtaId", kClusterRank},
      {"SR_LMEMHIOFF", kAlwaysZero},
  };
  const std::string_view name = t.next().text;
  const auto* found = std::ranges::find(kNames, name, &std::pair<std::string_view, SpecialRegister>::first);
  if (found == std::end(kNames)) t.refuse_operands();
  return found->second;
}

Instruction read_special(Translator& t) {
  const Operand d = t.result();
  std::string_view monitor = t.peek().text;
  const bool is_monitor = (take_prefix(monitor, "SR_PM_HI") || take_prefix(monitor, "SR_PM")) &&
                          digits(monitor, 10).value_or(8) < 8;
  if (t.take_name(is_monitor ? t.peek().text : "SRZ")) return make(kMov, 0, {d}, {kZero});
  for (const auto& [name, offset] :
       {std::pair{"SR_SMEMSZ", kSharedSizeWord}, {"SR_VIRTCFG", kVirtualConfigWord}}) {
    if (t.take_name(name)) return make(kMov, 0, {d}, {{.kind = Operand::Kind::kConstant, .value = offset}});
  }
  return make(kS2r, 0, {d}, {special(special_register(t))});
}

Instruction read_special_pair(Translator& t) {
  if (t.take("32")) return read_special(t);
  const auto d = t.results(2);
  if (t.take_name("SRZ")) return make(kMovPair, 0, d, {kZero, kZero});
  const SpecialRegister low = special_register(t);
  if (low != SpecialRegister::kClockLow && low != SpecialRegister::kNanosecondsLow) t.refuse_operands();
  return make(kS2rPair, 0, d,
              {special(low), special(static_cast<SpecialRegister>(static_cast<unsigned>(low) + 1))});
}

constexpr Rule kWarpRules[] = {
    {"SHFL", shuffle},         {"VOTE", vote},
    {"VOTEU", vote},           {"MATCH", match},
    {"REDUX", reduce},         {"MOVM", transpose},
    {"ELECT", elect},          {"S2R", read_special},
    {"S2UR", read_special},    {"CS2R", read_special_pair},
    {"R2UR", copy_to_uniform},
};

}  // namespace

std::span<const Rule> warp_rules() { return kWarpRules; }

}  // namespace heddle::sass
