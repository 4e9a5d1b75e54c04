#include <cstddef>

#include "isa/compiler/lower/ordering.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

constexpr unsigned kMaxAccessBytes = 16;

// What ld and st have in common.
struct Transfer {
  ptx::Type type;
  unsigned count = 1;
  bool of_kernel = false;  // .param::entry
  bool parameter = false;
  Ordering ordering;
  Access access;

  unsigned element_bytes() const { return type.bits / 8; }
  unsigned bytes() const { return element_bytes() * count; }
  bool is_signed() const { return type.kind == ptx::Type::Kind::kSigned; }
};

CachePolicy take_cache_policy(Qualifiers& qualifiers, const Ordering& ordering) {
  qualifiers.ignore({"ca", "wb", "wt"});
  const bool read_only = qualifiers.take("nc");
  const bool streams = qualifiers.take_one_of({"cs", "lu", "L1::evict_first", "L1::no_allocate"}).has_value();
  if (qualifiers.take_one_of({"cg", "cv"}) || (ordering.strong && ordering.scope != FenceScope::kBlock)) {
    return CachePolicy::kBypassL1;
  }
  return streams ? CachePolicy::kStreaming : read_only ? CachePolicy::kReadOnly : CachePolicy::kAllLevels;
}

Transfer take_transfer(Qualifiers& qualifiers, AccessKind kind) {
  const bool of_kernel = qualifiers.take("param::entry");
  Transfer transfer{qualifiers.take_type(), qualifiers.take_vector(), of_kernel,
                    of_kernel || qualifiers.take_one_of({"param", "param::func"}),
                    Ordering::take(qualifiers)};
  take_cache_hints(qualifiers);
  transfer.access = {.kind = kind,
                     .space = transfer.parameter ? Space::kGeneric : qualifiers.take_space(),
                     .bytes = static_cast<std::uint8_t>(std::min(transfer.bytes(), kMaxAccessBytes)),
                     .sign_extend = kind == AccessKind::kLoad && transfer.bytes() < 4 && transfer.is_signed(),
                     .synchronizing = transfer.ordering.strong,
                     .cache = take_cache_policy(qualifiers, transfer.ordering)};
  return transfer;
}

// A pointer to a kernel's parameter is an offset in the constant bank. One to a function's is a local
// address.
void access_words(Translator& translator, const Transfer& transfer, const ptx::Operand& operand,
                  const Words& words) {
  Address address = translator.read_access_address(operand, transfer.access.space);
  const bool in_bank =
      transfer.parameter && address.space != Space::kLocal && (transfer.of_kernel || translator.is_kernel());
  if (transfer.parameter) address.space = in_bank ? Space::kConstant : Space::kLocal;
  if (in_bank) {
    address.base = translator.add_pairs(constant_pair(offsetof(LaunchConstants, bank_address)), address.base);
  }
  if (address.space == Space::kConstant && !transfer.parameter) address.base[1] = immediate(0);
  Access access = transfer.access;
  access.space = address.space;
  access.offset = address.offset;
  if (access.space == Space::kConstant && access.kind == AccessKind::kStore)
    translator.fail("a kernel's stores through a pointer to its parameters are not supported");
  const bool ordered = is_seen_outside_block(translator, access.space);
  transfer.ordering.fence_if(ordered && transfer.ordering.releases, translator);
  for (std::size_t first = 0; first < words.size(); first += access.data_words()) {
    Words part;
    for (unsigned word = 0; word < access.data_words(); ++word) part.push_back(words[first + word]);
    if (transfer.type.bits == 128 && access.synchronizing && access.kind == AccessKind::kStore) {
      swap_under_lock(translator, address, part, {}, {});
      continue;
    }
    translator.access(
        access, first == 0 ? address.base : translator.add_pairs(address.base, immediate_pair(4 * first)),
        part);
  }
  transfer.ordering.acquire_if(ordered && transfer.ordering.acquires, translator);
}

void load(Translator& translator, Qualifiers& qualifiers) {
  const Transfer transfer = take_transfer(qualifiers, AccessKind::kLoad);
  const ptx::Operand& address = translator.operand(1);
  const auto parameter =
      transfer.parameter ? translator.find_parameter(address, transfer.bytes()) : std::nullopt;
  Words words;
  for (unsigned word = 0; 4 * word < transfer.bytes(); ++word) {
    words.push_back(parameter ? parameter->word(word) : translator.fresh_register());
  }
  if (!parameter) access_words(translator, transfer, address, words);

  const Words results = translator.write(translator.operand(0), transfer.type);
  const unsigned bytes = std::min(transfer.element_bytes(), 4U);
  for (unsigned index = 0; index < results.size(); ++index) {
    const unsigned byte = (parameter ? parameter->byte % 4 : 0) + index * bytes;
    const Operand word = words[byte / 4];
    translator.copy(results[index],
                    byte % 4 == 0 ? word : translator.extract(word, byte % 4, bytes, transfer.is_signed()));
  }
}

// The manual keeps the low bits of a register that is too wide. For an .f32, ptxas converts the whole integer
// instead.
Words read_stored(Translator& translator, const Transfer& transfer) {
  const ptx::Operand& source = translator.operand(1);
  const ptx::Variable* variable = translator.variable_of(source);
  if (transfer.type != ptx::Type{ptx::Type::Kind::kFloat, 32} || transfer.count > 1 || variable == nullptr ||
      variable->type != "b64") {
    return translator.read(source, transfer.type);
  }
  const Words whole = translator.read(source, ptx::kPairType);
  return {translator.compute(Opcode::kI2f, encode(ConvertMode{.from = Number::kU64}), {whole[0], whole[1]})};
}

void store(Translator& translator, Qualifiers& qualifiers) {
  const Transfer transfer = take_transfer(qualifiers, AccessKind::kStore);
  const ptx::Operand& address = translator.operand(0);
  Words words = translator.pack(read_stored(translator, transfer), std::min(transfer.element_bytes(), 4U));
  const auto parameter =
      transfer.parameter ? translator.find_parameter(address, transfer.bytes()) : std::nullopt;
  if (!parameter) return access_words(translator, transfer, address, words);
  if (transfer.bytes() < 4)
    words[0] = translator.insert(parameter->word(0), words[0], parameter->byte % 4, transfer.bytes());
  for (unsigned word = 0; word < words.size(); ++word) translator.assign(parameter->word(word), words[word]);
}

void move_matrices(Translator& translator, Qualifiers& qualifiers, bool loads) {
  if (!translator.options().has_tensor_cores) translator.fail("this GPU has no tensor cores");
  qualifiers.ignore({"sync", "aligned", "m8n8", "b16"});
  const unsigned count = 1U << *qualifiers.take_one_of({"x1", "x2", "x4"});
  const Space space = qualifiers.take_space();
  const Address address = translator.read_address(translator.operand(loads ? 1 : 0), space);
  translator.access({.kind = loads ? AccessKind::kLoadMatrix : AccessKind::kStoreMatrix,
                     .space = Space::kShared,
                     .bytes = static_cast<std::uint8_t>(4 * count),
                     .transpose = qualifiers.take("trans"),
                     .offset = address.offset},
                    address.base,
                    loads ? translator.write(translator.operand(0), ptx::kWordType)
                          : translator.read(translator.operand(1), ptx::kWordType));
}

void prefetch(Translator& translator, Qualifiers& qualifiers) {
  const bool of_map = qualifiers.take("tensormap"), of_parameter = qualifiers.take("param");
  take_cache_hints(qualifiers);
  qualifiers.ignore({"L2"});
  const CachePolicy cache = qualifiers.take("L1") ? CachePolicy::kAllLevels : CachePolicy::kBypassL1;
  Address address = translator.read_address(translator.operand(0), qualifiers.take_space());
  if (of_parameter)
    address.base = translator.add_pairs(constant_pair(offsetof(LaunchConstants, bank_address)), address.base);
  // Constants and parameters lie in global memory, where the copy unit reads a tensor map.
  if (of_map && address.space == Space::kConstant) address.space = Space::kGlobal;
  if (address.space == Space::kShared || address.space == Space::kConstant) return;
  translator.access({.kind = AccessKind::kPrefetch,
                     .space = address.space,
                     .bytes = 1,
                     .cache = cache,
                     .offset = address.offset},
                    address.base, {});
}

// Eviction policies change no value, and the caches do not act on them.
void advise_cache(Translator& translator, Qualifiers& qualifiers) {
  for (const std::string_view modifier : translator.instruction().modifiers) qualifiers.take(modifier);
  if (translator.instruction().mnemonic != "createpolicy") return;
  translator.write_pointer(translator.operand(0), ptx::kPairType, immediate_pair(0));
}

}  // namespace

bool lower_memory(Translator& translator, Qualifiers& qualifiers) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  if (mnemonic == "ld" || mnemonic == "ldu") {
    load(translator, qualifiers);
  } else if (mnemonic == "st") {
    store(translator, qualifiers);
  } else if (mnemonic == "ldmatrix" || mnemonic == "stmatrix") {
    move_matrices(translator, qualifiers, mnemonic == "ldmatrix");
  } else if (mnemonic == "prefetch" || mnemonic == "prefetchu") {
    prefetch(translator, qualifiers);
  } else if (mnemonic == "createpolicy" || mnemonic == "applypriority" || mnemonic == "discard") {
    advise_cache(translator, qualifiers);
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::lower
