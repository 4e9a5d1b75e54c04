// Arithmetic on the bytes and halves of words, which operands pick with suffixes such as .b0 and .h10.

#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

// A suffix of one letter names an element of a vector register instead.
bool has_selector(const ptx::Operand& operand) { return operand.component.size() > 1; }

// The register of an operand such as %r1.b0.
ptx::Operand bare(ptx::Operand operand) {
  if (has_selector(operand)) operand.component = {};
  return operand;
}

// The digits of an operand's suffix, the last one lowest, four bits each.
struct Selector {
  char size = 0;  // 'b', 'h', or 0 for none
  unsigned count = 0, digits = 0;

  unsigned digit(unsigned index) const { return digits >> 4 * index & 15; }
};

Selector selector_of(Selection& s, unsigned index) {
  const std::string_view text = s.ptx().operands[index].component;
  if (!has_selector(s.ptx().operands[index])) return {};
  Selector selector{text[0], static_cast<unsigned>(text.size() - 1)};
  for (const char digit : text.substr(1)) selector.digits = selector.digits << 4 | (digit - '0');
  return selector;
}

Operand whole_word(Selection& s, unsigned index) { return s.value(bare(s.ptx().operands[index]), kWord)[0]; }

Operand selected_part(Selection& s, unsigned index, bool is_signed) {
  const Selector selector = selector_of(s, index);
  const Operand word = whole_word(s, index);
  if (selector.size == 0) return word;
  const unsigned width = selector.size == 'b' ? 8 : 16;
  return s.extend(s.shift_right(word, immediate(selector.digits * width)), width, is_signed);
}

VideoMode video_mode(const Selection& s) {
  // In the order of VideoOp.
  static constexpr std::string_view kNames[] = {"vadd", "vsub", "vavrg", "vabsdiff",
                                                "vmin", "vmax", "vshl",  "vshr"};
  unsigned op = 0;
  while (op < std::size(kNames) && !s.ptx().mnemonic.starts_with(kNames[op])) ++op;
  const unsigned first_source = s.type_count() - 2;
  VideoMode mode;
  mode.op = static_cast<VideoOp>(op);
  mode.compare = static_cast<Compare>(s.which({"", "lt", "eq", "le", "gt", "ne", "ge"}));
  mode.join = static_cast<VideoJoin>(s.which({"", "add", "min", "max"}));
  mode.signed_a = s.type(first_source).is_signed();
  mode.signed_b = s.type(first_source + 1).is_signed();
  mode.signed_result = s.type().is_signed();
  mode.saturate = s.has("sat");
  return mode;
}

}  // namespace

void scalar_video(Selection& s) {
  VideoMode mode = video_mode(s);
  const Selector place = selector_of(s, 0);
  const bool joins = mode.join != VideoJoin::kMerge, merges = place.size != 0;
  mode.scalar = true;
  mode.split = place.size == 'b' ? 2 : merges;
  mode.mask = 1 << place.digits;
  const Operand a = selected_part(s, 1, mode.signed_a);
  Operand b = selected_part(s, 2, mode.signed_b);
  if (s.has("wrap")) b = s.masked(b, 31);
  s.set(bare(s.ptx().operands[0]), kWord,
        {s.word({kVideo, mode}, {a, b, joins || merges ? s.source(3, kWord) : kZero})});
}

void simd_video(Selection& s) {
  VideoMode mode = video_mode(s);
  const bool bytes = s.ptx().mnemonic.ends_with('4');
  const unsigned elements = bytes ? 4 : 2;
  mode.split = elements / 2;
  const Selector mask = selector_of(s, 0);
  mode.mask = mask.size == 0 ? (1 << elements) - 1 : 0;
  for (unsigned digit = 0; digit < mask.count; ++digit) mode.mask |= 1 << mask.digit(digit);

  // Each source picks its elements from both.
  const WordPair words = {whole_word(s, 1), whole_word(s, 2)};
  const auto picked = [&](unsigned index) {
    const Selector selector = selector_of(s, index);
    if (selector.size == 0) return words[index - 1];
    const unsigned picks =
        bytes ? selector.digits : (selector.digit(1) << 8 | selector.digit(0)) * 0x22 + 0x1010;
    return s.word(kPrmt, {words[0], words[1], immediate(picks)});
  };
  s.set(bare(s.ptx().operands[0]), kWord,
        {s.word({kVideo, mode}, {picked(1), picked(2), s.source(3, kWord)})});
}

void video_multiply_add(Selection& s) {
  const auto& operands = s.ptx().operands;
  const bool signed_a = s.type(1).is_signed(), signed_b = s.type(2).is_signed();
  const bool negate_product = operands[1].minus != operands[2].minus, negate_c = operands[3].minus;
  const bool is_signed = signed_a || signed_b || negate_product || negate_c;
  // Whatever their types, the H100 multiplies and adds the words as signed numbers.
  const Operand a = selected_part(s, 1, signed_a), b = selected_part(s, 2, signed_b);
  const WordPair c = s.widen(whole_word(s, 3), true), product = s.multiply_wide(a, b, true);
  WordPair sum = negate_product ? s.subtract(c, product) : s.add(product, c, negate_c);
  if (s.has("po")) sum = s.add(sum, {immediate(1), kZero});
  if (s.has("shr7") || s.has("shr15")) sum = s.shift_right(sum, immediate(s.has("shr7") ? 7 : 15), is_signed);
  const ConvertMode clamp{.to = is_signed ? Number::kS32 : Number::kU32, .from = Number::kS64};
  s.set(s.has("sat") ? s.word({kI2i, clamp}, {sum[0], sum[1]}) : sum[0]);
}

}  // namespace heddle::select
