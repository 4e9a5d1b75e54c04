#include <cstddef>
#include <cstdlib>

#include "isa/compiler/optimize/simplifier.h"
#include "isa/machine/launch.h"

namespace heddle::ir {
namespace {

using enum Opcode;

constexpr unsigned kSearchDepth = 4;

// A 32-bit sum may wrap where the access's 64-bit one does not, but nothing lies this near either end of 4
// GiB.
constexpr std::int64_t kNarrowOffsetLimit = 1 << 16;

}  // namespace

// Pulls the literals out of sums, shifts and products, and rebuilds the rest. Neighbouring accesses then
// share it.
Simplifier::Displaced<Operand> Simplifier::split_offset(Operand address, unsigned depth) {
  if (is_immediate(address)) return {immediate(0), address.value};
  const Node* node = writer(address);
  if (node == nullptr || depth == 0) return {address};
  const auto& in = node->sources;
  if (node->is(kIadd3)) {
    const auto mode = decode<AddMode>(node->modifiers);
    const auto a = split_offset(in[0], depth - 1), b = split_offset(in[1], depth - 1),
               c = split_offset(in[2], depth - 1);
    if (a.base == in[0] && b.base == in[1] && c.base == in[2]) return {address};
    return {compute(kIadd3, node->modifiers, {a.base, b.base, c.base}),
            (mode.negate_a ? -a.offset : a.offset) + (mode.negate_b ? -b.offset : b.offset) +
                (mode.negate_c ? -c.offset : c.offset)};
  }
  if (node->is(kShl) && is_immediate(in[1]) && in[1].value < 32) {
    const auto a = split_offset(in[0], depth - 1);
    if (a.base != in[0]) return {compute(kShl, 0, {a.base, in[1]}), a.offset << in[1].value};
  } else if (node->is(kImad)) {
    const auto a = is_immediate(in[1]) ? split_offset(in[0], depth - 1) : Displaced<Operand>{in[0]};
    const auto c = split_offset(in[2], depth - 1);
    if (a.base != in[0] || c.base != in[2])
      return {compute(kImad, 0, {a.base, in[1], c.base}), a.offset * in[1].value + c.offset};
  }
  return {address};
}

Simplifier::Displaced<WordPair> Simplifier::split_offset(WordPair address, unsigned depth) {
  const Node* node = writer(address);
  if (node == nullptr || depth == 0) return {address};
  if (node->is(kImadWide)) {
    const auto addend = split_offset(pair_at(*node, 2), depth - 1);
    if (addend.offset == 0) return {address};
    return {compute_pair(procedure_.make(kImadWide, node->modifiers, {}, {node->sources[0], node->sources[1]},
                                         origin_),
                         addend.base),
            addend.offset};
  }
  if (node->pseudo != Pseudo::kAddWide || node->modifiers != 0) return {address};
  const auto left = split_offset(pair_at(*node, 0), depth - 1);
  if (is_immediate(pair_at(*node, 2))) return {left.base, left.offset + value_of(pair_at(*node, 2))};
  const auto right = split_offset(pair_at(*node, 2), depth - 1);
  if (left.offset == 0 && right.offset == 0) return {address};
  return {compute_pair(procedure_.make(Pseudo::kAddWide, 0, {}, {left.base[0], left.base[1]}, origin_),
                       right.base),
          left.offset + right.offset};
}

// A load through a pointer to the kernel's parameters, at a place that has turned out to be fixed.
Simplifier::Outcome Simplifier::read_parameter(Node& node) {
  const auto offset = static_cast<std::uint32_t>(node.access.offset);
  if (!node.is(kLoad) || node.guarded() || node.access.bytes < 4 || offset % 4 != 0 ||
      offset < kParameterOffset ||
      offset - kParameterOffset + node.access.bytes > procedure_.parameter_bytes ||
      node.sources[0] != constant(offsetof(LaunchConstants, bank_address)) ||
      node.sources[1] != constant(node.sources[0].value + 4)) {
    return Outcome::kUnchanged;
  }
  return replace(node, {constant(offset), constant(offset + 4), constant(offset + 8), constant(offset + 12)});
}

Simplifier::Outcome Simplifier::fold_address(Node& node) {
  Access& access = node.access;
  auto& in = node.sources;
  if (access.space == Space::kGeneric &&
      ((is_immediate(in[1], kSharedWindow) && !procedure_.knows_clusters) ||
       is_immediate(in[1], kLocalWindow)) &&
      (node.is(kLoad) || node.is(kStore))) {
    access.space = in[1].value == kSharedWindow ? Space::kShared : Space::kLocal;
    in.erase(in.begin() + 1);
  }
  const auto fold_word = [&](Operand& address, std::int32_t& offset, std::int64_t limit) {
    const auto split = split_offset(address, kSearchDepth);
    const std::int64_t total = std::int64_t{offset} + static_cast<std::int32_t>(split.offset);
    if (std::abs(total) >= limit || std::abs(total - offset) >= limit) return;
    address = split.base;
    offset = static_cast<std::int32_t>(total);
  };
  if (access.kind == AccessKind::kCopyAsync) fold_word(in[2], access.shared_offset, kOffsetLimit);
  if (access.address_words() == 1) {
    fold_word(in[0], access.offset, kOffsetLimit);
  } else if (is_immediate(in[1], 0)) {
    fold_word(in[0], access.offset, kNarrowOffsetLimit);
  } else if (const auto split = split_offset(pair_at(node, 0), kSearchDepth);
             split.offset + access.offset + kOffsetLimit < 2 * kOffsetLimit) {
    in[0] = split.base[0];
    in[1] = split.base[1];
    access.offset = static_cast<std::int32_t>(split.offset + access.offset);
  }
  return access.address_words() == 2 ? read_parameter(node) : Outcome::kUnchanged;
}

}  // namespace heddle::ir
