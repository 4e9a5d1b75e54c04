#pragma once

#include "isa/compiler/ir/procedure.h"

// Which nodes can change what a load reads.
namespace heddle::ir {

inline bool reads_memory(const Node& node) {
  return node.action == Action::kMemory || node.action == Action::kTexture;
}

// Nothing writes its data while the kernel runs, but for the grids that it has yet to wait for.
inline bool is_read_only(const Node& node) {
  return reads_memory(node) && !node.has_effect() &&
         (node.action == Action::kTexture || node.access.space == Space::kConstant ||
          node.access.cache == CachePolicy::kReadOnly);
}

// No access of writable memory moves across it.
inline bool is_fence(const Node& node) {
  return reads_memory(node) ? node.access.synchronizing && !node.is(Opcode::kReduce)
                            : node.action != Action::kCompute && node.pseudo != Pseudo::kConverge;
}

inline bool writes_memory(const Node& node) {
  return node.action == Action::kMemory && node.has_effect() && !node.is(Opcode::kPrefetch);
}

inline bool have_one_base(const Node& left, const Node& right) {
  return left.access.space == right.access.space &&
         std::equal(left.sources.begin(), left.sources.begin() + left.access.address_words(),
                    right.sources.begin());
}

// Of two accesses. With `one_base`, their address registers are known to hold the same.
inline bool may_overlap(const Node& left, const Node& right, bool one_base) {
  if (left.is(Opcode::kCopyAsync) || right.is(Opcode::kCopyAsync)) return true;
  if (!spaces_overlap(left.access.space, right.access.space)) return false;
  const auto is_simple = [](const Node& node) { return node.is(Opcode::kLoad) || node.is(Opcode::kStore); };
  if (left.access.space != right.access.space || !one_base || !is_simple(left) || !is_simple(right))
    return true;
  const std::int64_t distance = std::int64_t{right.access.offset} - left.access.offset;
  return distance < left.access.bytes && -distance < right.access.bytes;
}

// Whether `access` may find other data after `node` than before. Its address must not change between them.
inline bool may_change(const Node& node, const Node& access) {
  if (is_read_only(access)) return node.is(Opcode::kAwaitGrids);
  return is_fence(node) || (writes_memory(node) && may_overlap(node, access, have_one_base(node, access)));
}

}  // namespace heddle::ir
