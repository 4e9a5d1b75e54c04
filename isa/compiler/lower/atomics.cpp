#include <cstddef>

#include "isa/compiler/lower/ordering.h"
#include "isa/machine/device_services.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

struct Atomic {
  Access access;
  WordPair address;
  Words operand, expected, old;
};

bool on_floats(const Access& access) { return access.atomic_type >= AtomicType::kF16; }

void refuse_if_impossible(Translator& translator, const Access& access) {
  if (access.space == Space::kLocal) translator.fail("atomics in local memory are not supported");
  if (access.atomic_type == AtomicType::kF64 && !translator.options().has_float64)
    translator.fail("this GPU has no FP64 unit");
}

ir::Node& emit_atomic(Translator& translator, const Atomic& atomic) {
  Words data = atomic.operand;
  for (const Operand& word : atomic.expected) data.push_back(word);
  ir::Node& node = translator.access(atomic.access, atomic.address, data);
  for (const Operand& word : atomic.old) node.results.push_back(word);
  return node;
}

bool is_contest(const Access& access) {
  return access.atomic_op == AtomicOp::kMin || access.atomic_op == AtomicOp::kMax;
}

// Whether a 64-bit minimum or maximum would leave what it found.
Operand loses_contest(Translator& translator, const Atomic& atomic, const Words& found) {
  const CompareMode mode{
      .compare = atomic.access.atomic_op == AtomicOp::kMin ? Compare::kGe : Compare::kLe,
      .type = atomic.access.atomic_type == AtomicType::kSigned ? Number::kS32 : Number::kU32};
  const Operand low = translator.compare(atomic.operand[0], mode.compare, found[0]);
  return translator
      .append(Opcode::kIsetpEx, encode(mode), {translator.fresh_predicate()},
              {atomic.operand[1], found[1], immediate(1), low})
      .results[0];
}

Words updated_pair(Translator& translator, AtomicOp op, const Words& operand, const Words& found) {
  if (op == AtomicOp::kAdd) {
    const WordPair sum = translator.add_pairs({found[0], found[1]}, {operand[0], operand[1]});
    return {sum[0], sum[1]};
  }
  const std::uint32_t table = op == AtomicOp::kAnd  ? kTruthA & kTruthB
                              : op == AtomicOp::kOr ? kTruthA | kTruthB
                                                    : kTruthA ^ kTruthB;
  return {translator.compute(Opcode::kLop3, table, {found[0], operand[0], immediate(0)}),
          translator.compute(Opcode::kLop3, table, {found[1], operand[1], immediate(0)})};
}

// What the atomic leaves in memory, given what it found.
Words updated_value(Translator& translator, const Atomic& atomic, const Words& found) {
  const Words& operand = atomic.operand;
  const AtomicType type = atomic.access.atomic_type;
  if (atomic.access.atomic_op == AtomicOp::kExchange || is_contest(atomic.access)) return operand;
  if (atomic.access.atomic_op == AtomicOp::kCompareAndSwap) {
    const Operand same =
        translator.compare(found[0], Compare::kEq, translator.mask(atomic.expected[0], 0xffff));
    return {translator.compute(Opcode::kSel, 0, {operand[0], found[0], same})};
  }
  if (!on_floats(atomic.access)) return updated_pair(translator, atomic.access.atomic_op, operand, found);
  if (type == AtomicType::kF32) return {translator.compute(Opcode::kFadd, 0, {found[0], operand[0]})};
  if (type != AtomicType::kF64) {
    return {translator.compute(Opcode::kHadd2, encode(HalfMode{.bfloat = type == AtomicType::kBf16}),
                               {found[0], operand[0]})};
  }
  const Words sum{translator.fresh_register(), translator.fresh_register()};
  translator.append(Opcode::kDadd, 0, {sum[0], sum[1]}, {found[0], found[1], operand[0], operand[1]});
  return sum;
}

// Shared memory has integer atomics of one word, and can swap two.
bool is_native_in_shared(const Access& access) {
  const bool swaps = access.atomic_op == AtomicOp::kExchange || access.atomic_op == AtomicOp::kCompareAndSwap;
  return !on_floats(access) && (access.bytes == 4 || (access.bytes == 8 && swaps));
}

// A lane repeats until nobody came between its load and its swap; one always wins, so the loop needs no
// yield.
void emit_swap_loop(Translator& translator, const Atomic& atomic) {
  const bool half = atomic.access.bytes == 2;
  Atomic swap{.access = atomic.access, .address = atomic.address};
  swap.access.kind = AccessKind::kAtomic;
  // In a cluster, a generic address may name another block.
  if (!translator.knows_clusters()) swap.access.space = Space::kShared;
  swap.access.atomic_op = AtomicOp::kCompareAndSwap;
  swap.access.atomic_type = AtomicType::kUnsigned;
  Operand upper;
  if (half) {
    // An odd address stays odd, and faults.
    const Operand exact = translator.add(atomic.address[0], immediate(std::exchange(swap.access.offset, 0)));
    upper = translator.compare(translator.mask(exact, 2), Compare::kNe, immediate(0));
    swap.address[0] = translator.mask(exact, ~2U);
    swap.access.bytes = 4;
  }
  for (unsigned word = 0; word < swap.access.data_words(); ++word) {
    swap.expected.push_back(translator.fresh_register());
    swap.old.push_back(translator.fresh_register());
  }
  const auto by_half = [&](std::uint32_t if_upper, std::uint32_t if_lower) {
    return translator.compute(Opcode::kSel, 0, {immediate(if_upper), immediate(if_lower), upper});
  };

  const Builder::Label again = translator.new_label(), done = translator.new_label();
  translator.bind(again);
  const Access load{.space = swap.access.space,
                    .bytes = swap.access.bytes,
                    .synchronizing = true,
                    .offset = swap.access.offset};
  translator.access(load, swap.address, swap.expected).polls = false;
  Words found = swap.expected;
  if (half)
    found[0] = translator.compute(Opcode::kPrmt, 0, {found[0], immediate(0), by_half(0x4432, 0x4410)});
  if (is_contest(atomic.access)) translator.branch(loses_contest(translator, atomic, found), done);
  swap.operand = updated_value(translator, atomic, found);
  if (half)
    swap.operand[0] =
        translator.compute(Opcode::kPrmt, 0, {swap.expected[0], swap.operand[0], by_half(0x5410, 0x3254)});
  emit_atomic(translator, swap).polls = false;
  Operand won = immediate(1);
  for (std::size_t word = 0; word < swap.old.size(); ++word) {
    won = translator.compare(swap.old[word], Compare::kEq, swap.expected[word], won);
  }
  translator.branch(negated(won), again);
  translator.bind(done);
  // If what was found is used, a loop around this may be waiting for another lane. The mark needs a node that
  // is not optimized away.
  for (std::size_t word = 0; word < atomic.old.size(); ++word)
    translator.append(Opcode::kImnmx, 0, {atomic.old[word]}, {found[word], immediate(~0U)}).polls = true;
}

// Where a warp adds one 64-bit value to one address, ptxas lets one lane swap for all. Our own add takes
// about as long, and spares the lanes their turns.
void emit_in_shared(Translator& translator, const Atomic& atomic) {
  if (on_floats(atomic.access) || atomic.access.atomic_op != AtomicOp::kAdd)
    return emit_swap_loop(translator, atomic);
  const Builder::Label together = translator.new_label(), done = translator.new_label();
  const Operand agrees = translator.fresh_predicate();
  translator.append(ir::Pseudo::kIsUniform, 0, {agrees},
                    {atomic.address[0], atomic.operand[0], atomic.operand[1]});
  translator.branch(agrees, together);
  emit_swap_loop(translator, atomic);
  translator.branch({}, done);
  translator.bind(together);
  emit_atomic(translator, atomic);
  translator.bind(done);
}

void emit_in_any_space(Translator& translator, const Atomic& atomic) {
  const Builder::Label shared = translator.new_label(), done = translator.new_label();
  translator.branch(translator.compare(atomic.address[1], Compare::kEq, immediate(kSharedWindow)), shared);
  emit_atomic(translator, atomic);
  translator.branch({}, done);
  translator.bind(shared);
  emit_in_shared(translator, atomic);
  translator.bind(done);
}

}  // namespace

AtomicType atomic_type_named(std::string_view name) {
  if (name.starts_with("bf16")) return AtomicType::kBf16;
  if (name.starts_with("f16")) return AtomicType::kF16;
  if (name.starts_with("f")) return name == "f32" ? AtomicType::kF32 : AtomicType::kF64;
  return name.starts_with("s") ? AtomicType::kSigned : AtomicType::kUnsigned;
}

// The winners finish inside the loop, so it ends in a lockstep warp too.
void swap_under_lock(Translator& translator, const Address& address, const Words& value,
                     const Words& expected, const Words& old) {
  // The low word of a shared address is the same in its generic form.
  const Operand place = translator.add(address.base[0], immediate(address.offset));
  const Operand slot = translator.mask(translator.compute(Opcode::kShr, 0, {place, immediate(2)}),
                                       4 * (DeviceServices::kLocks - 1));
  const WordPair lock =
      translator.add_pairs(constant_pair(offsetof(LaunchConstants, services_address)), {slot, immediate(0)});
  const Access on_lock{
      .synchronizing = true, .cache = CachePolicy::kBypassL1, .offset = DeviceServices::kLocksOffset};
  const Access on_data{.space = address.space,
                       .bytes = 16,
                       .synchronizing = true,
                       .cache = CachePolicy::kBypassL1,
                       .offset = address.offset};
  const auto as = [](Access access, AccessKind kind) { return access.kind = kind, access; };

  const Builder::Label again = translator.new_label(), unlock = translator.new_label(),
                       done = translator.new_label();
  const Operand held = translator.fresh_register();
  translator.bind(again);
  Access take_lock = as(on_lock, AccessKind::kAtomic);
  take_lock.atomic_op = AtomicOp::kExchange;
  translator.access(take_lock, lock, {immediate(1)}).results.push_back(held);
  const Operand lost = translator.compare(held, Compare::kNe, immediate(0));
  translator.branch(lost, done);
  if (!old.empty()) translator.access(on_data, address.base, old);
  Operand same = immediate(1);
  for (std::size_t word = 0; word < expected.size(); ++word)
    same = translator.compare(old[word], Compare::kEq, expected[word], same);
  if (!expected.empty()) translator.branch(negated(same), unlock);
  translator.access(as(on_data, AccessKind::kStore), address.base, value);
  translator.append(Opcode::kFence, encode(FenceScope::kDevice), {}, {});
  translator.bind(unlock);
  translator.access(as(on_lock, AccessKind::kStore), lock, {immediate(0)});
  translator.bind(done);
  translator.branch(lost, again);
}

bool lower_atomic(Translator& translator, Qualifiers& qualifiers) {
  const bool returns = translator.instruction().mnemonic == "atom";
  if (!returns && translator.instruction().mnemonic != "red") return false;
  const AtomicOp op = *take_atomic_op(qualifiers);
  const bool compares = op == AtomicOp::kCompareAndSwap;
  const unsigned first = returns ? 1 : 0;
  take_cache_hints(qualifiers);
  qualifiers.ignore({"noftz"});
  const Ordering ordering = Ordering::take(qualifiers);
  const unsigned count = qualifiers.take_vector();
  const ptx::Type type = qualifiers.take_type();
  const Space named = qualifiers.take_space();
  const Address address = translator.read_access_address(translator.operand(first), named);

  Atomic atomic{
      .access = {.kind = returns ? AccessKind::kAtomic : AccessKind::kReduce,
                 .space = count > 1 && address.space == Space::kGeneric ? Space::kGlobal : address.space,
                 .bytes = static_cast<std::uint8_t>(type.bits / 8 * count),
                 .synchronizing = true,
                 .atomic_op = op,
                 .atomic_type = atomic_type_named(qualifiers.type_name()),
                 .cache = CachePolicy::kBypassL1,
                 .offset = address.offset},
      .address = address.base};
  refuse_if_impossible(translator, atomic.access);
  if (type.bits == 128 && ordering.scope == FenceScope::kSystem && named != Space::kShared &&
      address.space != Space::kShared)
    translator.context().program.kernel.has_wide_system_atomics = true;
  const bool packs = type.bits == 16 && count > 1;
  atomic.operand =
      translator.pack(translator.read(translator.operand(first + (compares ? 2 : 1)), type), packs ? 2 : 4);
  if (compares) atomic.expected = translator.read(translator.operand(first + 1), type);
  while (returns && atomic.old.size() < atomic.operand.size())
    atomic.old.push_back(translator.fresh_register());

  const Space space = atomic.access.space;
  ordering.fence_if(ordering.releases && is_seen_outside_block(translator, space), translator);
  if (type.bits == 128) {
    swap_under_lock(translator, address, atomic.operand, atomic.expected, atomic.old);
  } else if (space == Space::kGlobal || is_native_in_shared(atomic.access)) {
    emit_atomic(translator, atomic);
  } else if (space == Space::kShared) {
    emit_in_shared(translator, atomic);
  } else {
    emit_in_any_space(translator, atomic);
  }
  ordering.acquire_if(ordering.acquires && is_seen_outside_block(translator, space), translator);

  const Words results = returns ? translator.write(translator.operand(0), type) : Words{};
  for (std::size_t index = 0; index < results.size(); ++index) {
    translator.copy(results[index], packs ? translator.extract(atomic.old[index / 2], index % 2 * 2, 2, false)
                                          : atomic.old[index]);
  }
  return true;
}

}  // namespace heddle::lower
