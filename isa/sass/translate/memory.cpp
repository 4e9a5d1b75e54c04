#include "isa/machine/texture.h"
#include "isa/sass/translate/addresses.h"

// Loads, stores, atomics, copies and textures. A descriptor holds only hints for the caches, and is not read.
namespace heddle::sass {
namespace {

using enum Opcode;

// `data` are the sources that follow the address.
Instruction access_at(Translator& t, Access access, const Argument& address,
                      const InlineVector<Operand, kMaxResults>& results = {},
                      const InlineVector<Operand, kMaxSources>& data = {}) {
  const bool is_narrow = access.address_words() == 1;
  access.offset = static_cast<std::int32_t>(address.offset);
  if (is_narrow && address.index) access.addressing = Addressing::kIndexed;
  Instruction instruction = make_access(access);
  instruction.results = results;
  if (is_narrow) {
    if (!address.part.empty()) t.refuse_operands();
    instruction.sources = {Translator::row(address.base)};
  } else {
    for (const Operand word : pointer_of(t, address)) instruction.sources.push_back(word);
  }
  for (const Operand word : data) instruction.sources.push_back(word);
  if (access.addressing == Addressing::kIndexed) instruction.sources.push_back(index_of(address));
  return instruction;
}

InlineVector<Operand, kMaxSources> data_words(Translator& t, unsigned count) {
  InlineVector<Operand, kMaxSources> data;
  for (const Operand word : t.words(count)) data.push_back(word);
  return data;
}

void take_size(Translator& t, Access& access) {
  const unsigned size = t.take_one_of({"U8", "U16", "32", "64", "128", "S8", "S16"}).value_or(2);
  access.bytes = static_cast<std::uint8_t>(1 << size % 5);
  access.sign_extend = size >= 5 && access.kind == AccessKind::kLoad;
}

// Returns whether the access must be seen beyond the SM.
bool take_scope(Translator& t, Access& access) {
  if (!t.take_one_of({"STRONG", "MMIO"})) return false;
  access.synchronizing = true;
  return t.need_one_of({"CTA", "SM", "GPU", "SYS"}) >= 2;
}

void take_cache_hints(Translator& t) { t.ignore({"EN", "EL", "EU", "LTC64B", "LTC128B", "LTC256B"}); }

Access plain_access(Translator& t, AccessKind kind, Space space) {
  Access access{.kind = kind, .space = space};
  if (access.address_words() == 2) t.need("E");
  take_size(t, access);
  take_cache_hints(t);
  if (t.take("CONSTANT")) access.cache = CachePolicy::kReadOnly;
  // Spills are reloaded with .LU, and still come from the L1.
  if (t.take_one_of({"EF", "LU", "NA"}) && space != Space::kLocal) access.cache = CachePolicy::kStreaming;
  if (take_scope(t, access)) access.cache = CachePolicy::kBypassL1;
  t.take("PRIVATE");
  return access;
}

template <Space kSpace>
Instruction load(Translator& t) {
  const Access access = plain_access(t, AccessKind::kLoad, kSpace);
  const auto results = t.results(access.data_words());
  return access_at(t, access, address_argument(t), results);
}

template <Space kSpace>
Instruction store(Translator& t) {
  const Access access = plain_access(t, AccessKind::kStore, kSpace);
  const Argument& address = address_argument(t);
  return access_at(t, access, address, {}, data_words(t, access.data_words()));
}

Instruction load_constant(Translator& t) {
  Access access{.space = Space::kConstant, .addressing = Addressing::kInBank};
  take_size(t, access);
  const auto results = t.results(access.data_words());
  const Argument& place = t.next();
  if (place.kind != Argument::Kind::kConstant || (place.base.number && place.index) || access.bytes > 8 ||
      place.minus || place.inverted || place.absolute || !place.part.empty()) {
    t.refuse_operands();
  }
  const auto offset = static_cast<std::uint32_t>(place.offset);
  if (place.base.number || place.index) {
    access.offset = static_cast<std::int32_t>(t.around().constant_offset(place.bank, offset % kBankBytes, 0));
    Instruction instruction = make_access(access);
    instruction.results = results;
    instruction.sources = {place.index ? index_of(place) : Translator::row(place.base), kZero};
    return instruction;
  }

  if (offset % std::min<unsigned>(access.bytes, 4) != 0) t.refuse_operands();
  Operand word{.kind = Operand::Kind::kConstant,
               .value = t.around().constant_offset(place.bank, offset / 4 * 4, 4 * access.data_words())};
  Instruction instruction = make(access.bytes == 8 ? kMovPair : kMov, 0, results, {word});
  if (access.bytes == 8) instruction.sources.push_back({.kind = word.kind, .value = word.value + 4});
  instruction.unit = Unit::kConstant;
  if (access.bytes < 4) {
    if (offset % 4 != 0)
      word.reading = static_cast<Reading>(static_cast<unsigned>(Reading::kLowByte) + offset % 4);
    instruction =
        make(kSgxt, encode(IntegerMode{access.sign_extend}), results, {word, number(8 * access.bytes)});
  }
  if (t.mnemonic() == "ULDC") instruction.unit = Unit::kUniform;
  return instruction;
}

Access matrix_access(Translator& t, AccessKind kind) {
  t.need("16");
  const bool transpose = t.need_one_of({"M88", "MT88"}) == 1;
  const auto bytes = static_cast<std::uint8_t>(4 << t.take_one_of({"1", "2", "4"}).value_or(0));
  return {.kind = kind, .space = Space::kShared, .bytes = bytes, .transpose = transpose};
}

Instruction load_matrices(Translator& t) {
  const Access access = matrix_access(t, AccessKind::kLoadMatrix);
  const auto results = t.results(access.data_words());
  return access_at(t, access, address_argument(t), results);
}

Instruction store_matrices(Translator& t) {
  const Access access = matrix_access(t, AccessKind::kStoreMatrix);
  const Argument& address = address_argument(t);
  return access_at(t, access, address, {}, data_words(t, access.data_words()));
}

void take_atomic_type(Translator& t, Access& access) {
  using enum AtomicType;
  // In the order of the names below.
  constexpr std::pair<AtomicType, std::uint8_t> kTypes[] = {
      {kUnsigned, 4}, {kSigned, 4}, {kUnsigned, 8}, {kSigned, 8}, {kF32, 4},  {kF32, 8},  {kF32, 16},
      {kF64, 8},      {kF16, 4},    {kF16, 8},      {kF16, 16},   {kBf16, 4}, {kBf16, 8}, {kBf16, 16}};
  const auto type = t.take_one_of({"32", "S32", "64", "S64", "F32", "F32x2", "F32x4", "F64", "F16x2", "F16x4",
                                   "F16x8", "BF16x2", "BF16x4", "BF16x8"});
  std::tie(access.atomic_type, access.bytes) = kTypes[type.value_or(0)];
  if (access.atomic_type == kF32) t.need("FTZ");
  if (access.atomic_type >= kF16) t.need("RN");
}

template <Space kSpace>
Instruction atomic(Translator& t) {
  Access access{.kind = AccessKind::kAtomic, .space = kSpace};
  if (kSpace != Space::kShared) {
    t.need("E");
    access.cache = CachePolicy::kBypassL1;
  }
  take_scope(t, access);
  take_cache_hints(t);
  t.ignore({"EF", "NA"});
  access.synchronizing = true;
  if (t.take("POPC")) {
    t.need("INC");
    access.counts_lanes = true;
  } else if (t.take("CAST")) {
    t.take("SPIN");
    access.atomic_op = AtomicOp::kCompareAndSwap;
    access.reports_success = true;
  } else {
    access.atomic_op = static_cast<AtomicOp>(
        t.need_one_of({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH", "CAS"}));
  }
  take_atomic_type(t, access);

  InlineVector<Operand, kMaxResults> results;
  if (t.mnemonic().starts_with("ATOM")) {
    if (kSpace != Space::kShared) t.dropped_predicate();
    results = t.results(access.data_words());
  }
  if (!results[0].is_row() && access.atomic_op < AtomicOp::kExchange) {
    access.kind = AccessKind::kReduce;
    results.clear();
  }
  const Argument& address = address_argument(t);
  if (access.counts_lanes) return access_at(t, access, address, results, {number(1)});
  InlineVector<Operand, 4> compared;
  if (access.atomic_op == AtomicOp::kCompareAndSwap) compared = t.words(access.data_words());
  auto data = data_words(t, access.data_words());
  for (const Operand word : compared) data.push_back(word);
  return access_at(t, access, address, results, data);
}

Instruction copy_to_shared(Translator& t) {
  t.need("E");
  take_cache_hints(t);
  Access access{.kind = AccessKind::kCopyAsync};
  take_size(t, access);
  if (t.take("BYPASS")) access.cache = CachePolicy::kBypassL1;
  const bool zero_fill = t.take("ZFILL");
  const Argument& to = address_argument(t);
  if ((to.index && to.base.number) || !to.part.empty()) t.refuse_operands();
  access.shared_offset = static_cast<std::int32_t>(to.offset);
  const Argument& from = address_argument(t);
  access.copy_limit = zero_fill ? CopyLimit::kZeroFill : CopyLimit::kPredicate;
  return access_at(
      t, access, from, {},
      {to.index ? index_of(to) : Translator::row(to.base), t.arguments_left() != 0 ? t.predicate() : kTrue});
}

// Our fence drops the L1's lines. The L2 acts on no hints.
Instruction control_cache(Translator& t) {
  if (t.take("IVALL")) return make(kFence, encode(FenceScope::kAcquire), {}, {});
  t.take("E");
  const unsigned action = t.need_one_of({"PF1", "PF2", "PML2", "RML2", "DML2"});
  const Argument& address = address_argument(t);
  if (action >= 3) return no_operation();
  return access_at(t,
                   {.kind = AccessKind::kPrefetch,
                    .space = t.mnemonic() == "CCTLL" ? Space::kLocal : Space::kGeneric,
                    .bytes = 1,
                    .cache = action == 0 ? CachePolicy::kAllLevels : CachePolicy::kBypassL1},
                   address);
}

// The windows lie above every global address. D is the shared memory of the whole cluster; a routine tells
// the block's own.
Instruction query_space(Translator& t) {
  t.need("E");
  const unsigned space = t.need_one_of({"G", "L", "D"});
  const Operand p = t.predicate_result();
  if (t.result().is_row()) t.refuse_operands();
  const CompareMode mode{.compare = space == 0 ? Compare::kLt : Compare::kEq, .type = Number::kU32};
  return make(
      kIsetp, encode(mode), {p},
      {pointer_of(t, address_argument(t))[1], number(space == 1 ? kLocalWindow : kSharedWindow), kTrue});
}

// The channels that the mask names fill the second pair of results, and then the first.
Instruction texture_read(Translator& t, TextureMode mode, const RegisterName (&pairs)[2], Operand handle) {
  const std::uint32_t mask = t.arguments_left() != 0 ? t.immediate() : 15;
  if (mask > 15) t.refuse_operands();
  Instruction read = make(kTexture, encode(mode), {}, {handle, kZero});
  for (unsigned channel = 0, filled = 0; channel < 4; ++channel) {
    const bool wanted = (mask >> channel & 1) != 0;
    read.results.push_back(wanted ? Translator::row(pairs[filled < 2], filled % 2, {}) : Operand{});
    filled += wanted;
  }
  return read;
}

RegisterName general_register(Translator& t) {
  const RegisterName name = t.peek().base;
  t.result();
  return name;
}

Operand texture_handle(Translator& t) {
  const Operand handle = t.word();
  if (t.immediate() != 0) t.refuse_operands();
  return handle;
}

// A texture has one level, so a level of detail or a gradient changes nothing.
template <TextureRead kRead>
Instruction read_texture(Translator& t) {
  TextureMode mode{.read = kRead};
  if (kRead == TextureRead::kGather)
    mode.channel = static_cast<std::uint8_t>(t.need_one_of({"R", "G", "B", "A"}));
  t.ignore({"LL", "LZ", "NODEP", "SCR"});
  const RegisterName pairs[] = {general_register(t), general_register(t)}, coordinates = general_register(t);
  if (t.peek().base.of == RegisterName::Class::kGeneral) t.word();
  const Operand handle = texture_handle(t);
  constexpr std::array<std::string_view, 7> kGeometries = {"1D",       "2D",   "3D",        "ARRAY_1D",
                                                           "ARRAY_2D", "CUBE", "ARRAY_CUBE"};
  const auto* geometry = std::ranges::find(kGeometries, t.next().text);
  if (geometry == kGeometries.end()) t.refuse_operands();
  mode.geometry = static_cast<TextureGeometry>(geometry - kGeometries.begin());
  Instruction read = texture_read(t, mode, pairs, handle);
  // The layer comes first, but for TXD.
  const unsigned count = mode.layered() + mode.coordinates();
  const unsigned first = mode.layered() && t.mnemonic() == "TXD" ? mode.coordinates() : 0;
  for (unsigned place = 0; place < count; ++place)
    read.sources.push_back(Translator::row(coordinates, (first + place) % count));
  return read;
}

Instruction query_texture(Translator& t) {
  const RegisterName pairs[] = {general_register(t), general_register(t)};
  t.word();
  if (t.next().text != "TEX_HEADER_DIMENSION") t.refuse_operands();
  const Instruction query = texture_read(t, {.read = TextureRead::kSize}, pairs, texture_handle(t));
  if (query.results[3].is_row()) t.refuse_operands();  // the number of levels
  return query;
}

constexpr Rule kMemoryRules[] = {
    {"LD", load<Space::kGeneric>},
    {"LDG", load<Space::kGlobal>},
    {"LDS", load<Space::kShared>},
    {"LDL", load<Space::kLocal>},
    {"ST", store<Space::kGeneric>},
    {"STG", store<Space::kGlobal>},
    {"STS", store<Space::kShared>},
    {"STL", store<Space::kLocal>},
    {"LDC", load_constant},
    {"ULDC", load_constant},
    {"LDSM", load_matrices},
    {"STSM", store_matrices},
    {"ATOM", atomic<Space::kGeneric>},
    {"RED", atomic<Space::kGeneric>},
    {"ATOMG", atomic<Space::kGlobal>},
    {"REDG", atomic<Space::kGlobal>},
    {"ATOMS", atomic<Space::kShared>},
    {"LDGSTS", copy_to_shared},
    {"CCTL", control_cache},
    {"CCTLL", control_cache},
    {"QSPC", query_space},
    {"TEX", read_texture<TextureRead::kSample>},
    {"TXD", read_texture<TextureRead::kSample>},
    {"TLD", read_texture<TextureRead::kFetch>},
    {"TLD4", read_texture<TextureRead::kGather>},
    {"TXQ", query_texture},
};

}  // namespace

std::span<const Rule> memory_rules() { return kMemoryRules; }

}  // namespace heddle::sass
