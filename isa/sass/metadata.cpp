#include "isa/sass/metadata.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

#include "isa/machine/driver_constants.h"
#include "isa/sass/expression.h"
#include "isa/sass/text.h"

namespace heddle::sass {
namespace {

// nvdisasm's comments give the names of these numbers.
enum class AttributeId : std::uint8_t {
  kMaxThreads = 0x05,
  kParameterBank = 0x0a,
  kExterns = 0x0f,
  kRequiredBlock = 0x10,
  kFrameSize = 0x11,
  kLeastStackSize = 0x12,
  kParameter = 0x17,
  kRegisterCount = 0x2f,
  kBlocksPerCluster = 0x3d,
  kExplicitCluster = 0x3e,
  kMaxClusterRank = 0x3f,
  kLargeParameter = 0x45,
};

constexpr std::uint32_t kUnknownStack = ~std::uint32_t{0}, kMostStackBytes = 512 << 10,
                        kMostSharedBytes = 1 << 18;

struct Attribute {
  AttributeId id{};
  std::vector<std::uint32_t> words;
  std::vector<std::string_view> symbols;  // that its words name

  std::uint32_t word(std::size_t index) const {
    if (index >= words.size()) throw Refusal("an attribute is too short");
    return words[index];
  }
  Dim3 dimensions() const { return {word(0), word(1), word(2)}; }
};

// Each is a byte for its format, one for its id, and two for a value or for the length of what follows.
std::vector<Attribute> attributes_in(const Listing& listing, const Section& section) {
  constexpr auto kHasLength = std::byte{4};
  std::vector<std::byte> bytes = section.bytes;
  bytes.resize(round_up(bytes.size(), 4));
  std::unordered_map<std::uint64_t, std::string_view> symbols;
  for (const Relocation& relocation : section.relocations) {
    const std::uint64_t value = evaluate(relocation.expression, [&](std::string_view name, SymbolUse) {
      symbols[relocation.offset] = name;
      const Label* label = listing.find_label(name);
      return label != nullptr ? label->offset : 0;
    });
    std::memcpy(&bytes[relocation.offset], &value, relocation.bytes);
  }
  std::vector<Attribute> attributes;
  for (std::size_t at = 0; at < bytes.size();) {
    Attribute& attribute = attributes.emplace_back(static_cast<AttributeId>(bytes[at + 1]));
    std::uint16_t length = 0;
    if (bytes[at] == kHasLength) std::memcpy(&length, &bytes[at + 2], sizeof length);
    at += 4;
    if (length > bytes.size() - at) throw Refusal("an attribute runs past the end of its section");
    for (const std::size_t end = at + length; at < end; at += 4) {
      std::memcpy(&attribute.words.emplace_back(), &bytes[at], 4);
      if (const auto symbol = symbols.find(at); symbol != symbols.end())
        attribute.symbols.push_back(symbol->second);
    }
  }
  return attributes;
}

void add_parameter(const Attribute& attribute, Kernel& kernel) {
  const std::uint32_t number = attribute.word(1) & 0xffff, offset = attribute.word(1) >> 16;
  const std::uint32_t bytes =
      attribute.id == AttributeId::kParameter ? attribute.word(2) >> 18 : attribute.word(2) & 0xffff;
  if (number >= kernel.parameters.size()) kernel.parameters.resize(number + 1);
  const bool is_scalar = bytes <= 8 && std::has_single_bit(bytes);
  kernel.parameters[number] = {fmt::format("{}_param_{}", kernel.name, number),
                               fmt::format("b{}", is_scalar ? 8 * bytes : 8), offset, bytes};
  kernel.parameter_bytes = std::max(kernel.parameter_bytes, offset + bytes);
}

void read_own_attribute(const Attribute& attribute, Metadata& metadata) {
  Kernel& kernel = metadata.outline;
  switch (attribute.id) {
    using enum AttributeId;
    case kParameter:
    case kLargeParameter:
      return add_parameter(attribute, kernel);
    case kParameterBank:
      kernel.parameter_offset = attribute.word(1) & 0xffff;
      return;
    case kMaxThreads:
      kernel.max_threads = std::min(attribute.dimensions().count(), bit(31));
      return;
    case kRequiredBlock:
      kernel.required_block = attribute.dimensions();
      return;
    case kExterns:
      metadata.externs = attribute.symbols;
      return;
    case kBlocksPerCluster:
      kernel.required_cluster = attribute.dimensions();
      if (kernel.required_cluster->count() == 0) throw Refusal("its clusters have no blocks");
      return;
    case kExplicitCluster:
      kernel.explicit_cluster = true;
      return;
    case kMaxClusterRank:
      kernel.max_cluster_blocks = attribute.word(0);
      return;
    default:
      return;
  }
}

void read_sections(const Listing& listing, Metadata& metadata) {
  Kernel& kernel = metadata.outline;
  const Section *common = listing.find_section(".nv.info"),
                *own = listing.find_section(".nv.info." + kernel.name);
  if (common == nullptr || own == nullptr) {
    throw Refusal(
        "the listing lacks its .nv.info sections. Heddle needs all of it; make one without -c: "
        "nvdisasm -hex FILE.cubin");
  }
  // It is printed after the code, so a listing that was cut short lacks it.
  if (listing.find_section(".nv.constant0." + kernel.name) == nullptr)
    throw Refusal("the listing lacks the kernel's .nv.constant0 section; has it been cut short?");
  for (const Attribute& attribute : attributes_in(listing, *common)) {
    if (attribute.symbols.empty() || attribute.symbols[0] != kernel.name) continue;
    if (attribute.id == AttributeId::kRegisterCount) kernel.registers = attribute.word(1);
    const bool is_stack =
        attribute.id == AttributeId::kFrameSize || attribute.id == AttributeId::kLeastStackSize;
    if (is_stack && attribute.word(1) != kUnknownStack)
      metadata.stack_bytes = std::max(metadata.stack_bytes, attribute.word(1));
  }
  for (const Attribute& attribute : attributes_in(listing, *own)) read_own_attribute(attribute, metadata);

  const Section* shared = listing.find_section(".nv.shared." + kernel.name);
  const std::uint64_t shared_bytes = shared != nullptr ? shared->size : 0;
  if (kernel.registers == 0 || kernel.registers > 255)
    throw Refusal("its number of registers is missing or wrong");
  if (shared_bytes > kMostSharedBytes) throw Refusal("it has more than 256 KiB of shared memory");
  if (metadata.stack_bytes > kMostStackBytes)
    throw Refusal("a thread needs more than 512 KiB of local memory");
  if (kernel.parameter_offset < kDriverConstantBytes ||
      kernel.parameter_offset + kernel.parameter_bytes > kBankBytes ||
      std::ranges::count(kernel.parameters, "", &Parameter::name) != 0) {
    throw Refusal("its parameters are not described as ptxas describes them");
  }
  kernel.shared_bytes = std::max<std::uint32_t>(shared_bytes, kReservedSharedBytes) - kReservedSharedBytes;
}

}  // namespace

Metadata read_metadata(const Listing& listing, std::string_view kernel) {
  Metadata metadata{{.name = std::string(kernel),
                     .kind = CodeKind::kSass,
                     .ptx_file = listing.file,
                     .parameter_offset = kDriverConstantBytes,
                     .reserved_shared_bytes = kReservedSharedBytes,
                     .knows_clusters = true}};
  try {
    read_sections(listing, metadata);
  } catch (const Refusal& refusal) {
    throw listing.error(0, fmt::format("kernel {}: {}", kernel, refusal.what()));
  }
  return metadata;
}

}  // namespace heddle::sass
