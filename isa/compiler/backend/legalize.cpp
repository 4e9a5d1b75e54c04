#include <optional>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/ir/uniformity.h"
#include "isa/machine/warpgroup.h"
#include "isa/support/bits.h"

namespace heddle::ir {
namespace {

using enum Opcode;

// A 64-bit value as a shifted pair, or as a shifted word that is extended by its sign.
struct Scaled {
  WordPair pair;
  LeaMode mode;
};

class WideAdds {
 public:
  WideAdds(Procedure& procedure, const Flow& flow, Definitions& definitions)
      : procedure_(procedure), flow_(flow), definitions_(definitions) {}

  // Two instructions joined by a carry. LEA takes in a shift or an extension on the way.
  void expand(const Node& node, BlockId block, std::vector<Node*>& code) {
    WordPair left{node.sources[0], node.sources[1]}, right{node.sources[2], node.sources[3]};
    const Operand carry = procedure_.fresh(RegisterClass::kPredicate), low = node.results[0],
                  high = node.results[1];
    const auto append = [&](Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> results,
                            std::initializer_list<Operand> sources) {
      code.push_back(procedure_.make(opcode, modifiers, results, sources, node.origin));
    };
    for (unsigned side = 0; side < 2 && node.modifiers == 0; ++side, std::swap(left, right)) {
      const auto scaled = as_scaled(right, block);
      if (!scaled) continue;
      append(kLea, encode(LeaMode{scaled->mode.shift}), {low, carry}, {scaled->pair[0], left[0]});
      return append(kLeaHi, encode(scaled->mode), {high}, {scaled->pair[0], scaled->pair[1], left[1], carry});
    }
    const std::uint32_t mode = encode(AddMode{.negate_b = node.modifiers != 0});
    append(kIaddCarry, mode, {low, carry}, {left[0], right[0]});
    append(kIaddX, mode, {high}, {left[1], right[1], carry});
  }

 private:
  const Node* writer(Operand value, Opcode opcode) {
    const Node* node = value.is_row() ? definitions_[value].node : nullptr;
    return node != nullptr && node->is(opcode) && !node->guarded() ? node : nullptr;
  }

  std::optional<Scaled> as_scaled(WordPair value, BlockId block) {
    const Node *low = writer(value[0], kShl), *high = writer(value[1], kShf);
    if (low != nullptr && high != nullptr &&
        high->modifiers == encode(FunnelMode{.high = true, .wide = true}) &&
        low->sources[0] == high->sources[0] && low->sources[1] == high->sources[2] &&
        is_immediate(low->sources[1]) && low->sources[1].value < 32) {
      return Scaled{{high->sources[0], high->sources[1]}, {static_cast<std::uint8_t>(low->sources[1].value)}};
    }
    const Node* sign = writer(value[1], kShr);
    if (sign == nullptr || sign->modifiers == 0 || sign->sources[0] != value[0] ||
        !is_immediate(sign->sources[1], 31))
      return std::nullopt;
    // ptxas keeps a sign that was found before the loop, though that costs a register.
    if (!flow_.contains(flow_.loop_of[block], definitions_[value[1]].block)) return std::nullopt;
    return Scaled{{value[0], immediate(0)}, {.sign_extend = true}};
  }

  Procedure& procedure_;
  const Flow& flow_;
  Definitions& definitions_;
};

// Arithmetic on halves can read either half of a word twice, which saves the permutes that spread it.
void read_halves_in_place(Definitions& definitions, Node& node) {
  constexpr std::uint32_t kUpperHalf = 0x4432, kLowerHalves = 0x5410;
  const auto permute = [&](Operand value, std::uint32_t selector) {
    const Node* writer = value.is_row() ? definitions[value].node : nullptr;
    const bool fits = writer != nullptr && writer->is(kPrmt) && !writer->guarded() &&
                      writer->modifiers == 0 && writer->sources[0].is_row() &&
                      writer->sources[2] == immediate(selector);
    return fits ? writer : nullptr;
  };
  const bool widens = node.is(kHwiden) && decode<ConvertMode>(node.modifiers).from == Number::kF16;
  if (!widens && !node.is(kHadd2) && !node.is(kHmul2) && !node.is(kHfma2)) return;
  for (Operand& source : node.sources) {
    if (!is_plain(source)) continue;
    if (!widens) {
      const Node* spread = permute(source, kLowerHalves);
      if (spread == nullptr || spread->sources[0] != spread->sources[1]) continue;
      source = spread->sources[0];
      source.reading = Reading::kLowHalves;
    }
    if (const Node* upper = permute(source, kUpperHalf)) {
      source = upper->sources[0];
      source.reading = Reading::kHighHalves;
    }
  }
}

bool fits_signed(std::int64_t value, unsigned bits) {
  const auto span = static_cast<std::int64_t>(bit(bits));
  return -span <= 2 * value && 2 * value < span;
}

// An access has room for a literal or an offset, so a literal address and its offset become one. An offset
// that is too long for its field is added to the address beforehand.
void fit_offsets(Procedure& procedure, Node& node, std::vector<Node*>& code) {
  Access& access = node.access;
  auto& in = node.sources;
  const auto add_to_word = [&](Operand& address, std::int32_t& offset) {
    const Operand base = std::exchange(address, procedure.fresh());
    code.push_back(procedure.make(kIadd3, 0, {address}, {base, immediate(std::exchange(offset, 0)), kZero},
                                  node.origin));
  };
  if (node.is(kCopyAsync) && !fits_signed(access.shared_offset, kSharedOffsetBits))
    add_to_word(in[2], access.shared_offset);

  const unsigned bits = offset_bits(access);
  const bool one_word = access.address_words() == 1;
  if (is_immediate(in[0]) && (one_word || in[1] == kZero)) {
    const std::int64_t total = std::int64_t{in[0].value} + access.offset;
    const bool as_offset = fits_signed(total, bits);
    if (as_offset || (total >= 0 && total <= UINT32_MAX)) {
      in[0] = immediate(as_offset ? 0 : total);
      access.offset = static_cast<std::int32_t>(as_offset ? total : 0);
    }
  }
  if (fits_signed(access.offset, bits)) return;
  if (one_word) return add_to_word(in[0], access.offset);
  const WordPair sum{procedure.fresh(), procedure.fresh()},
      offset = immediate_pair(std::int64_t{std::exchange(access.offset, 0)});
  const Operand carry = procedure.fresh(RegisterClass::kPredicate);
  code.push_back(procedure.make(kIaddCarry, 0, {sum[0], carry}, {in[0], offset[0]}, node.origin));
  code.push_back(procedure.make(kIaddX, 0, {sum[1]}, {in[1], offset[1], carry}, node.origin));
  in[0] = sum[0];
  in[1] = sum[1];
}

// ptxas writes these as multiply-adds where that evens out the two kinds of lanes.
bool fits_multiplier(const Node& node) {
  const auto& in = node.sources;
  return (node.is(kIadd3) && is_immediate(in[2], 0)) || (node.is(kShl) && is_immediate(in[1])) ||
         (node.is(kLea) && node.results.size() == 1) || (node.is(kIaddX) && node.results.size() == 1);
}

}  // namespace

void legalize(Procedure& procedure, const CompileOptions& options) {
  const Flow flow(procedure);
  const Uniformity marks_divergent_branches(procedure, flow);
  Definitions definitions(procedure);
  WideAdds wide_adds(procedure, flow, definitions);
  for (const BlockId id : flow.order) {
    Block& block = procedure.blocks[id];
    std::vector<Node*> code;
    for (Node* node : block.code) {
      if (options.optimize) read_halves_in_place(definitions, *node);
      if (node->action == Action::kMemory || node->action == Action::kMbarrier)
        fit_offsets(procedure, *node, code);
      // Its word has fields for the old state, even if nothing reads that.
      while (node->is(kMbarrierUpdate) && node->results.size() < 2) node->results.push_back({});
      if (node->is(kGmma) && node->sources[kGmmaAdds] == kZero) node->addends = {};
      node->pseudo == Pseudo::kAddWide ? wide_adds.expand(*node, id, code) : code.push_back(node);
    }
    block.code = std::move(code);
    for (Node* node : block.code) {
      // Tesla has no select, and makes two guarded moves.
      if (!options.native_multiply && node->is(kSel)) node->passes = 2;
      if (options.adds_as_moves && fits_multiplier(*node)) node->unit = Unit::kMove;
    }
  }
}

}  // namespace heddle::ir
