#include "isa/machine/modifier_fields.h"

#include <utility>

#include "isa/machine/texture.h"
#include "isa/machine/word_coder.h"

// The members of a braced initializer are evaluated in order, so the fields lie in the order written here.
namespace heddle::fields {
namespace {

using enum Number;

AccessKind access_kind(const Instruction& instruction) {
  return static_cast<AccessKind>(static_cast<unsigned>(opcode_of(instruction)) -
                                 static_cast<unsigned>(Opcode::kLoad));
}

template <class Enum>
std::uint32_t enumerated(WordCoder& word, const char* name, std::uint32_t modifiers, Enum last) {
  return word.up_to(name, modifiers, static_cast<std::uint32_t>(last));
}

Rounding rounding_field(WordCoder& word, Rounding rounding) {
  return word.up_to("rounding", rounding, Rounding::kUp);
}

CompareMode comparison_fields(WordCoder& word, CompareMode mode, Number type) {
  return {.compare = word.up_to("compare", mode.compare, Compare::kAlways),
          .combine = word.up_to("combine", mode.combine, Combine::kXor),
          .type = type};
}

MinMaxMode min_max_fields(WordCoder& word, MinMaxMode mode, Number type) {
  return {.type = type,
          .maximum = word.flag("max", mode.maximum),
          .flush = word.flag("ftz", mode.flush),
          .keep_nan = word.flag("nan", mode.keep_nan),
          .xor_sign = word.flag("xorsign", mode.xor_sign)};
}

bool can_convert(Opcode opcode, Number to, Number from) {
  const auto is_ordinary_float = [](Number type) { return type <= kBf16; };
  const auto is_whole_bytes = [](Number type) { return type >= kU8; };
  switch (opcode) {
    case Opcode::kI2f:
      return is_ordinary_float(to) && is_whole_bytes(from);
    case Opcode::kI2fp:
      return to == kF32 && (from == kU32 || from == kS32);
    case Opcode::kF2i:
      return is_whole_bytes(to) && is_ordinary_float(from);
    case Opcode::kF2f:
      return is_ordinary_float(to) && is_ordinary_float(from);
    case Opcode::kFrnd:
      return is_ordinary_float(to) && from == to;
    case Opcode::kF2fpMerge:
      return to >= kF16 && to <= kE5m2 && to != kTf32 && (from == kF32 || (from == kF16 && to >= kE4m3));
    case Opcode::kF2fp:
      return to >= kF16 && to <= kE5m2 && is_ordinary_float(from) && from != kF64;
    case Opcode::kHwiden:
      return to == kF32 ? from == kF16 : to == kF16 && (from == kE4m3 || from == kE5m2);
    case Opcode::kI2i:
      return is_whole_bytes(to) && is_whole_bytes(from);
    default:
      return from == kF32 ? to == kU8 || to == kS8 : to >= kU2 && to <= kS16 && from == kS32;
  }
}

// The depth at which a row of A fills one word in each of four lanes, or two words if `deep`.
std::uint8_t depth_field(WordCoder& word, MatrixMode mode, Number type) {
  const unsigned shallow = 128 / bits_of(type);
  return static_cast<std::uint8_t>(shallow << word.flag("deep", mode.depth > shallow));
}

void sparsity_fields(WordCoder& word, MatrixMode wanted, MatrixMode& mode) {
  mode.sparse = word.flag("sparse", wanted.sparse);
  mode.selector = word.up_to<std::uint8_t>("selector", wanted.selector, 3);
  word.require(mode.sparse ? mode.sixteen_rows : mode.selector == 0);
}

std::uint8_t size_field(WordCoder& word, std::uint8_t bytes, std::initializer_list<std::uint8_t> sizes) {
  return word.one_of("size", bytes, sizes);
}

bool is_possible_atomic(const Access& access) {
  const AtomicOp op = access.atomic_op;
  const bool in_shared = access.space == Space::kShared;
  switch (access.atomic_type) {
    case AtomicType::kF16:
    case AtomicType::kBf16:
      return !in_shared && op <= AtomicOp::kMax;
    case AtomicType::kF32:
      return !in_shared && op == AtomicOp::kAdd && access.bytes >= 4;
    case AtomicType::kF64:
      return !in_shared && op == AtomicOp::kAdd && access.bytes == 8;
    default:
      if (access.kind == AccessKind::kReduce && op >= AtomicOp::kExchange) return false;
      return access.bytes == 2 ? !in_shared && op == AtomicOp::kCompareAndSwap : access.bytes <= 8;
  }
}

}  // namespace

void add(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<AddMode>(given.modifiers);
  const bool has_c = opcode_of(held) == Opcode::kIadd3;
  held.modifiers = encode(AddMode{word.flag("nega", mode.negate_a), word.flag("negb", mode.negate_b),
                                  has_c && word.flag("negc", mode.negate_c)});
}

void lea(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<LeaMode>(given.modifiers);
  const bool is_high = opcode_of(held) == Opcode::kLeaHi;
  held.modifiers = encode(LeaMode{word.up_to<std::uint8_t>("shift", mode.shift, 31),
                                  is_high && word.flag("sx32", mode.sign_extend)});
}

void sign(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = encode(IntegerMode{word.flag("signed", decode<IntegerMode>(given.modifiers).is_signed)});
}

void integer(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<IntegerMode>(given.modifiers);
  const Opcode opcode = opcode_of(held);
  const bool counts_bits = opcode == Opcode::kSgxt || opcode == Opcode::kBmsk;
  held.modifiers = encode(
      IntegerMode{.is_signed = opcode != Opcode::kBmsk && word.flag("signed", mode.is_signed),
                  .high = !counts_bits && word.flag(opcode == Opcode::kImnmx ? "max" : "high", mode.high),
                  .wrap = counts_bits && word.flag("wrap", mode.wrap)});
}

void xmad(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<XmadMode>(given.modifiers);
  held.modifiers = encode(XmadMode{word.flag("high_a", mode.high_a), word.flag("high_b", mode.high_b),
                                   word.flag("shift", mode.shift)});
}

void dot(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<DotMode>(given.modifiers);
  const DotMode mode{word.flag("signed_a", wanted.signed_a), word.flag("signed_b", wanted.signed_b),
                     word.flag("halves", wanted.halves), word.flag("high", wanted.high)};
  word.require(mode.halves || !mode.high);
  held.modifiers = encode(mode);
}

void video(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<VideoMode>(given.modifiers);
  const VideoMode mode{.op = word.up_to("op", wanted.op, VideoOp::kCompare),
                       .compare = word.up_to("compare", wanted.compare, Compare::kGe),
                       .join = word.up_to("join", wanted.join, VideoJoin::kMax),
                       .split = word.up_to<std::uint8_t>("split", wanted.split, 2),
                       .mask = word.up_to<std::uint8_t>("mask", wanted.mask, 15),
                       .signed_a = word.flag("signed_a", wanted.signed_a),
                       .signed_b = word.flag("signed_b", wanted.signed_b),
                       .signed_result = word.flag("signed_d", wanted.signed_result),
                       .saturate = word.flag("sat", wanted.saturate),
                       .scalar = word.flag("scalar", wanted.scalar)};
  const bool shifts = mode.op == VideoOp::kShiftLeft || mode.op == VideoOp::kShiftRight;
  word.require(mode.mask < bit(1U << mode.split) && !(shifts && mode.signed_b));
  word.require(mode.scalar ? std::has_single_bit(unsigned{mode.mask}) : !shifts);
  held.modifiers = encode(mode);
}

void truth_table(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.number("table", given.modifiers, 8);
}

void funnel(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<FunnelMode>(given.modifiers);
  held.modifiers = encode(FunnelMode{word.flag("right", mode.right), word.flag("high", mode.high),
                                     word.flag("wide", mode.wide), word.flag("wrap", mode.wrap),
                                     word.flag("signed", mode.is_signed)});
}

void permute(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "mode", given.modifiers, PermuteMode::kReplicate16);
}

void select(WordCoder& word, const Instruction& given, Instruction& held) {
  held.passes = word.one_of<std::uint8_t>("passes", given.passes, {1, 2});
}

void compare_integers(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<CompareMode>(given.modifiers);
  held.modifiers = encode(comparison_fields(word, wanted, word.one_of("signed", wanted.type, {kU32, kS32})));
}

void compare_floats(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<CompareMode>(given.modifiers);
  CompareMode mode = comparison_fields(word, wanted, kF32);
  mode.flush = word.flag("ftz", wanted.flush);
  mode.gives_one = opcode_of(held) == Opcode::kFset && word.flag("bf", wanted.gives_one);
  held.modifiers = encode(mode);
}

void compare_halves(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<CompareMode>(given.modifiers);
  CompareMode mode = comparison_fields(word, wanted, word.one_of("bf16", wanted.type, {kF16, kBf16}));
  mode.flush = word.flag("ftz", wanted.flush);
  mode.gives_one = opcode_of(held) == Opcode::kHset2 && word.flag("bf", wanted.gives_one);
  held.modifiers = encode(mode);
}

void compare_doubles(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = encode(comparison_fields(word, decode<CompareMode>(given.modifiers), kF64));
}

void rounded(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<FloatMode>(given.modifiers);
  held.modifiers = encode(FloatMode{rounding_field(word, mode.rounding), word.flag("ftz", mode.flush),
                                    word.flag("sat", mode.saturate)});
}

void rounded_doubles(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = encode(FloatMode{rounding_field(word, decode<FloatMode>(given.modifiers).rounding)});
}

void half(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<HalfMode>(given.modifiers);
  held.modifiers = encode(HalfMode{word.flag("bf16", mode.bfloat), word.flag("ftz", mode.flush),
                                   word.flag("sat", mode.saturate), word.flag("relu", mode.relu),
                                   word.flag("nega", mode.negate_a), word.flag("negb", mode.negate_b),
                                   word.flag("absa", mode.absolute_a)});
}

void min_max_floats(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = encode(min_max_fields(word, decode<MinMaxMode>(given.modifiers), kF32));
}

void min_max_halves(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<MinMaxMode>(given.modifiers);
  held.modifiers = encode(min_max_fields(word, wanted, word.one_of("bf16", wanted.type, {kF16, kBf16})));
}

void min_max_doubles(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<MinMaxMode>(given.modifiers);
  held.modifiers = encode(MinMaxMode{.type = kF64, .maximum = word.flag("max", wanted.maximum)});
}

void sfu(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<SfuMode>(given.modifiers);
  const SfuMode mode{word.up_to("function", wanted.function, SfuFunction::kTanh),
                     word.up_to("type", wanted.type, kBf16)};
  word.require(mode.type != kF64 || mode.function <= SfuFunction::kRsq);
  held.modifiers = encode(mode);
}

void convert(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<ConvertMode>(given.modifiers);
  const ConvertMode mode{.to = word.up_to("to", wanted.to, kS64),
                         .from = word.up_to("from", wanted.from, kS64),
                         .rounding = rounding_field(word, wanted.rounding),
                         .flush = word.flag("ftz", wanted.flush),
                         .saturate = word.flag("sat", wanted.saturate),
                         .relu = word.flag("relu", wanted.relu),
                         .finite = word.flag("finite", wanted.finite)};
  word.require(can_convert(opcode_of(held), mode.to, mode.from));
  held.modifiers = encode(mode);
}

void shuffle(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "mode", given.modifiers, ShuffleMode::kButterfly);
}

void vote(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "mode", given.modifiers, VoteMode::kUniform);
}

void reduce(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "op", given.modifiers, ReduceMode::kXor);
}

void float_matrix(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<MatrixMode>(given.modifiers);
  const Number type = word.one_of("type", wanted.a, {kF16, kBf16, kTf32});
  MatrixMode mode{.a = type,
                  .b = type,
                  .depth = depth_field(word, wanted, type),
                  .sixteen_rows = true,
                  .half_accumulator = word.flag("f16_sums", wanted.half_accumulator)};
  sparsity_fields(word, wanted, mode);
  word.require(type == kF16 || !mode.half_accumulator);
  held.modifiers = encode(mode);
}

void integer_matrix(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<MatrixMode>(given.modifiers);
  const Number a = word.one_of("type_a", wanted.a, {kU4, kS4, kU8, kS8});
  MatrixMode mode{.a = a,
                  .b = word.one_of("type_b", wanted.b, {kU4, kS4, kU8, kS8}),
                  .depth = depth_field(word, wanted, a),
                  .sixteen_rows = word.flag("m16", wanted.sixteen_rows),
                  .saturate = word.flag("sat", wanted.saturate)};
  sparsity_fields(word, wanted, mode);
  word.require(bits_of(mode.a) == bits_of(mode.b) && (mode.sixteen_rows || mode.b_words() == 1));
  held.modifiers = encode(mode);
}

void bit_matrix(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<MatrixMode>(given.modifiers);
  const MatrixMode mode{.a = kU4,
                        .b = kU4,
                        .depth = depth_field(word, wanted, kU4),
                        .sixteen_rows = word.flag("m16", wanted.sixteen_rows)};
  word.require(mode.sixteen_rows || mode.b_words() == 1);
  held.modifiers = encode(mode);
}

void double_matrix(WordCoder& word, const Instruction& given, Instruction& held) {
  const Rounding rounding = rounding_field(word, decode<MatrixMode>(given.modifiers).rounding);
  held.modifiers = encode(MatrixMode{.a = kF64, .b = kF64, .depth = 4, .rounding = rounding});
  held.passes = word.one_of<std::uint8_t>("passes", given.passes, {1, 2, 3});
}

void load_store(WordCoder& word, const Instruction& given, Instruction& held) {
  using Size = std::pair<std::uint8_t, bool>;
  using enum Addressing;
  const auto [space, addressing] =
      word.one_of<std::pair<Space, Addressing>>("space", {given.access.space, given.access.addressing},
                                                {{Space::kGlobal, kPlain},
                                                 {Space::kShared, kPlain},
                                                 {Space::kLocal, kPlain},
                                                 {Space::kGeneric, kPlain},
                                                 {Space::kConstant, kPlain},
                                                 {Space::kShared, kIndexed},
                                                 {Space::kLocal, kIndexed},
                                                 {Space::kConstant, kInBank}});
  const auto [bytes, sign_extend] =
      word.one_of<Size>("size", {given.access.bytes, given.access.sign_extend},
                        {{1, false}, {2, false}, {4, false}, {8, false}, {16, false}, {1, true}, {2, true}});
  held.access = {.kind = access_kind(held),
                 .space = space,
                 .bytes = bytes,
                 .sign_extend = sign_extend,
                 .synchronizing = word.flag("strong", given.access.synchronizing),
                 .cache = word.up_to("cache", given.access.cache, CachePolicy::kBypassL1),
                 .addressing = addressing};
  word.require(opcode_of(held) == Opcode::kLoad || (space != Space::kConstant && !sign_extend));
  if (space == Space::kConstant) held.unit = Unit::kConstant;
}

// Further numbers of `op` stand for the addition that counts lanes, and the swap that reports its success.
void atomic(WordCoder& word, const Instruction& given, Instruction& held) {
  constexpr auto kCountLanes = static_cast<AtomicOp>(static_cast<unsigned>(AtomicOp::kCompareAndSwap) + 1);
  constexpr auto kTrySwap = static_cast<AtomicOp>(static_cast<unsigned>(kCountLanes) + 1);
  const AtomicOp op = given.access.counts_lanes      ? kCountLanes
                      : given.access.reports_success ? kTrySwap
                                                     : given.access.atomic_op;
  held.access = {
      .kind = access_kind(held),
      .space = word.one_of("space", given.access.space, {Space::kGlobal, Space::kShared, Space::kGeneric}),
      .bytes = size_field(word, given.access.bytes, {2, 4, 8, 16}),
      .synchronizing = true,
      .atomic_op = word.up_to("op", op, kTrySwap),
      .atomic_type = word.up_to("type", given.access.atomic_type, AtomicType::kF64),
      .cache = word.one_of("cache", given.access.cache, {CachePolicy::kAllLevels, CachePolicy::kBypassL1}),
      .addressing = word.up_to("indexed", given.access.addressing, Addressing::kIndexed)};
  Access& access = held.access;
  access.counts_lanes = access.atomic_op == kCountLanes;
  access.reports_success = access.atomic_op == kTrySwap;
  if (access.counts_lanes) access.atomic_op = AtomicOp::kAdd;
  if (access.reports_success) access.atomic_op = AtomicOp::kCompareAndSwap;
  word.require(is_possible_atomic(access) && (!access.counts_lanes || access.bytes == 4));
  word.require(access.addressing == Addressing::kPlain || access.space == Space::kShared);
  word.require(access.space == Space::kShared || access.cache == CachePolicy::kBypassL1);
}

void move_matrices(WordCoder& word, const Instruction& given, Instruction& held) {
  held.access = {.kind = access_kind(held),
                 .space = Space::kShared,
                 .bytes = size_field(word, given.access.bytes, {4, 8, 16}),
                 .transpose = word.flag("transpose", given.access.transpose),
                 .addressing = word.up_to("indexed", given.access.addressing, Addressing::kIndexed)};
}

void copy(WordCoder& word, const Instruction& given, Instruction& held) {
  held.access = {
      .kind = access_kind(held),
      .bytes = size_field(word, given.access.bytes, {4, 8, 16}),
      .cache = word.one_of("cache", given.access.cache, {CachePolicy::kAllLevels, CachePolicy::kBypassL1}),
      .copy_limit = word.up_to("limit", given.access.copy_limit, CopyLimit::kZeroFill)};
}

void prefetch(WordCoder& word, const Instruction& given, Instruction& held) {
  held.access = {
      .kind = access_kind(held),
      .space = word.one_of("space", given.access.space, {Space::kGlobal, Space::kLocal, Space::kGeneric}),
      .bytes = 1,
      .cache = word.one_of("cache", given.access.cache, {CachePolicy::kAllLevels, CachePolicy::kBypassL1})};
}

void texture(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<TextureMode>(given.modifiers);
  held.modifiers = encode(TextureMode{word.up_to("geometry", mode.geometry, TextureGeometry::kLayeredCube),
                                      word.up_to("read", mode.read, TextureRead::kSize),
                                      word.up_to<std::uint8_t>("channel", mode.channel, 3)});
}

void barrier(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "mode", given.modifiers, BarrierMode::kAny);
}

void fence(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "scope", given.modifiers, FenceScope::kAcquire);
}

void wait_copies(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.number("groups", given.modifiers, 16);
}

void trap(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "cause", given.modifiers, TrapCause::kBadFree);
}

void jump(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.flag("in_bytes", given.modifiers == kTargetInBytes);
}

void warp_sync(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.flag("exclusive", given.modifiers == kExclusive);
}

void branch(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = enumerated(word, "mode", given.modifiers, BranchMode::kDiverged);
}

void lea_carry(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<LeaCarryMode>(given.modifiers);
  held.modifiers =
      encode(LeaCarryMode{word.up_to<std::uint8_t>("shift", mode.shift, 31), word.flag("high", mode.high),
                          word.flag("sx32", mode.sign_extend), word.flag("nega", mode.negate_a),
                          word.flag("negb", mode.negate_b), word.flag("extended", mode.extended)});
}

void multiply_carry(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<MultiplyCarryMode>(given.modifiers);
  held.modifiers =
      encode(MultiplyCarryMode{word.flag("signed", mode.is_signed), word.flag("negc", mode.negate_c),
                               word.flag("extended", mode.extended)});
}

void contest(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<IntegerMinMaxMode>(given.modifiers);
  held.modifiers = encode(IntegerMinMaxMode{word.up_to("contest", mode.contest, Contest::kSum),
                                            word.flag("signed", mode.is_signed),
                                            word.flag("halves", mode.halves), word.flag("relu", mode.relu)});
}

void truth_tables(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto tables = decode<TruthTables>(given.modifiers);
  held.modifiers = encode(TruthTables{word.up_to<std::uint8_t>("first", tables.first, 255),
                                      word.up_to<std::uint8_t>("second", tables.second, 255)});
}

void predicate_byte(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto mode = decode<PredicateByteMode>(given.modifiers);
  held.modifiers = encode(PredicateByteMode{word.up_to<std::uint8_t>("mask", mode.mask, 255),
                                            word.up_to<std::uint8_t>("byte", mode.byte, 3)});
}

// The field holds the scale plus 3.
void scaled(WordCoder& word, const Instruction& given, Instruction& held) {
  rounded(word, given, held);
  auto mode = decode<FloatMode>(held.modifiers);
  mode.scale =
      static_cast<std::int8_t>(word.up_to("scale", decode<FloatMode>(given.modifiers).scale + 3, 6) - 3);
  held.modifiers = encode(mode);
}

void accumulate(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.flag("or", given.modifiers != 0);
}

}  // namespace heddle::fields
