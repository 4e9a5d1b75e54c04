// A kernel edits a tensor map with ordinary loads and stores.

#include "isa/compiler/lower/translator.h"
#include "isa/machine/tensor_map.h"
#include "isa/support/bits.h"

namespace heddle::lower {
namespace {

class MapEditor {
 public:
  MapEditor(Translator& translator, Space space)
      : translator_(translator), map_(translator.read_address(translator.operand(0), space)) {}

  void replace(Qualifiers& qualifiers) {
    const ptx::Operand& given = translator_.instruction().operands.back();
    const unsigned dimension = translator_.operand(1).value;
    const Words value = translator_.read(given, qualifiers.take_type());
    if (qualifiers.take("global_address")) return store(map_field::kAddress, value);
    if (qualifiers.take("global_stride")) return set_stride(dimension, value);
    if (qualifiers.take("elemtype")) return set_type(given.value);
    if (const auto which = qualifiers.take_one_of({"box_dim", "global_dim", "element_stride"})) {
      const map_field::Field fields[] = {map_field::box(dimension), map_field::size(dimension),
                                         map_field::step(dimension)};
      return set(fields[*which], translator_.add(value[0], immediate(~0U)));
    }
    constexpr map_field::Field kPlainFields[] = {map_field::kRank, map_field::kInterleave,
                                                 map_field::kSwizzle, map_field::kFillsWithNan};
    set(kPlainFields[*qualifiers.take_one_of({"rank", "interleave_layout", "swizzle_mode", "fill_mode"})],
        value[0]);
  }

 private:
  void set_stride(unsigned index, const Words& bytes) {
    constexpr FunnelMode kDown{.right = true, .wide = true};
    set(map_field::stride_low(index),
        translator_.compute(Opcode::kShf, encode(kDown), {bytes[0], bytes[1], immediate(4)}));
    set(map_field::stride_high(index), translator_.compute(Opcode::kShr, 0, {bytes[1], immediate(4)}));
  }

  // The two types after the last are FP32 that is rounded to TF32. Like ptxas, we never take that rounding
  // back.
  void set_type(unsigned type) {
    constexpr auto kFirstTf32 = static_cast<unsigned>(TensorType::kBf16) + 1;
    if (type < kFirstTf32) return set(map_field::kType, immediate(type));
    set(map_field::kType, immediate(static_cast<unsigned>(TensorType::kF32) + type - kFirstTf32));
    set(map_field::kRoundsToTf32, immediate(1));
  }

  void set(map_field::Field field, Operand value) {
    if (field.bits == 32) return store(field, {value});
    const Operand old = translator_.fresh_register();
    translator_.access(access(AccessKind::kLoad, field, 1), map_.base, {old});
    const unsigned shift = field.first % 32;
    const Operand moved = translator_.compute(Opcode::kShl, 0, {value, immediate(shift)});
    store(field, {translator_.compute(Opcode::kLop3, (kTruthA & ~kTruthB) | (kTruthC & kTruthB),
                                      {old, immediate(low_bits(field.bits) << shift), moved})});
  }

  void store(map_field::Field field, const Words& words) {
    translator_.access(access(AccessKind::kStore, field, words.size()), map_.base, words);
  }

  Access access(AccessKind kind, map_field::Field field, unsigned words) const {
    return {.kind = kind,
            .space = map_.space,
            .bytes = static_cast<std::uint8_t>(4 * words),
            .offset = static_cast<std::int32_t>(map_.offset + field.first / 32 * 4)};
  }

  Translator& translator_;
  Address map_;
};

// Each lane copies one word, from shared to global memory.
void publish_map(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore(
      {"cp_fenceproxy", "global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"});
  const Operand place =
      translator.compute(Opcode::kShl, 0, {translator.special(SpecialRegister::kLane), immediate(2)});
  const Words word{translator.fresh_register()};
  translator.access_memory({.space = Space::kShared}, translator.operand(1), place, word);
  translator.access_memory({.kind = AccessKind::kStore}, translator.operand(0), place, word);
  const bool for_system = qualifiers.take_scope(FenceScope::kDevice) == FenceScope::kSystem;
  translator.append(Opcode::kFence, encode(for_system ? FenceScope::kSystem : FenceScope::kDevice), {}, {});
}

}  // namespace

bool lower_tensor_map(Translator& translator, Qualifiers& qualifiers) {
  if (translator.instruction().mnemonic != "tensormap") return false;
  if (qualifiers.take("replace")) {
    qualifiers.ignore({"tile", "b1024"});
    MapEditor(translator, qualifiers.take_space()).replace(qualifiers);
  } else {
    publish_map(translator, qualifiers);
  }
  return true;
}

}  // namespace heddle::lower
