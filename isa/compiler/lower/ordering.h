#pragma once

#include "isa/compiler/lower/translator.h"

namespace heddle::lower {

// The memory ordering that an access asks for.
struct Ordering {
  bool strong = false;  // any but .weak
  bool acquires = false, releases = false;
  FenceScope scope = FenceScope::kDevice;

  static Ordering take(Qualifiers& qualifiers) {
    Ordering ordering;
    const bool both = qualifiers.take("acq_rel");
    ordering.acquires = both || qualifiers.take("acquire");
    ordering.releases = both || qualifiers.take("release");
    ordering.strong =
        ordering.acquires || ordering.releases || qualifiers.take_one_of({"relaxed", "volatile"});
    ordering.scope = qualifiers.take_scope(FenceScope::kDevice);
    qualifiers.ignore({"weak", "mmio"});
    return ordering;
  }

  // One SM serves its accesses in order, so within a block the compiler's own restraint is enough.
  void fence_if(bool wanted, Translator& translator) const {
    if (wanted && scope != FenceScope::kBlock) translator.append(Opcode::kFence, encode(scope), {}, {});
  }
  void acquire_if(bool wanted, Translator& translator) const {
    if (wanted && scope != FenceScope::kBlock)
      translator.append(Opcode::kFence, encode(FenceScope::kAcquire), {}, {});
  }
};

// Only the blocks of a cluster can signal to each other through shared memory.
inline bool is_seen_outside_block(const Translator& translator, Space space) {
  return space != Space::kShared || translator.knows_clusters();
}

AtomicType atomic_type_named(std::string_view name);
// Empty for an instruction that names none.
inline std::optional<AtomicOp> take_atomic_op(Qualifiers& qualifiers) {
  const auto op =
      qualifiers.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  return op ? std::optional(static_cast<AtomicOp>(*op)) : std::nullopt;
}

// The LSU has no room for the operands of a 128-bit compare-and-swap, so every strong write of that width
// takes a lock. Stores `value` unless `expected` differs from `old`, which gets what was there. Both may be
// empty.
void swap_under_lock(Translator& translator, const Address& address, const Words& value,
                     const Words& expected, const Words& old);

// Takes the hints that the caches do not act on. Returns how many operands they add.
inline unsigned take_cache_hints(Qualifiers& qualifiers) {
  qualifiers.ignore({"L2::64B", "L2::128B", "L2::256B", "L1::evict_normal", "L1::evict_unchanged",
                     "L1::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  return qualifiers.take("L2::cache_hint") ? 1 : 0;
}

}  // namespace heddle::lower
