#include "systemc/host/peripheral/kernel_image.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <cstdlib>
#include <cstring>
#include <fmt/core.h>
#include <span>

#include "isa/machine/global_memory.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/launch.h"
#include "isa/machine/places.h"
#include "isa/support/error.h"
#include "systemc/config/compile_options.h"
#include "systemc/host/assembler.h"
#include "systemc/host/io/names.h"
#include "systemc/sm/micro_op.h"

namespace heddle {
namespace {

static_assert(sizeof(ImageDescriptor) <= kLineBytes &&
              std::has_unique_object_representations_v<ImageDescriptor>);

// The source lines are text, with a zero byte between fields: the kernel's name, its file, and then these for
// each instruction.
enum SourceField : std::uint8_t { kPtxLine, kPtxColumn, kPtxOpcode, kSourceFile, kSourceLine, kSourceFields };
constexpr unsigned kKernelFields = 2;

// What the code relies on. Other settings change only its timing.
std::uint32_t traits_of(const SmConfig& config) {
  const CompileOptions options = compile_options(config);
  std::uint32_t traits = 0;
  for (const bool trait : {options.has_float64, options.has_tensor_cores, options.has_uniform_datapath,
                           options.constant_operands, options.independent_scheduling, options.native_multiply,
                           options.narrow_addresses}) {
    traits = traits * 2 + (trait ? 1 : 0);
  }
  return traits;
}

std::uint32_t checksum_of(const ImageDescriptor& descriptor) {
  boost::crc_32_type crc;
  const auto covered = std::as_bytes(std::span(&descriptor, 1)).subspan(offsetof(ImageDescriptor, address));
  crc.process_bytes(covered.data(), covered.size());
  return crc.checksum();
}

bool uses_services(const Instruction& instruction) {
  return std::ranges::any_of(constant_offsets(instruction), [](std::uint32_t offset) {
    return offset - offsetof(LaunchConstants, services_address) < sizeof(Address);
  });
}

std::string source_lines_of(const Kernel& kernel) {
  std::vector<std::string> fields = {kernel.name, kernel.ptx_file};
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    static const Origin kNowhere;
    const std::size_t index = kernel.code[pc].origin;
    const Origin& origin = index < kernel.origins.size() ? kernel.origins[index] : kNowhere;
    fields.insert(fields.end(), {std::to_string(origin.ptx_line), std::to_string(origin.ptx_column),
                                 origin.ptx_line != 0 ? ptx_opcode(kernel, pc) : "", origin.source_file,
                                 std::to_string(origin.source_line)});
  }
  return join(fields, std::string_view("\0", 1));
}

// What a lone SM cannot run, or a descriptor cannot say. Null if there is nothing.
const char* feature_beyond_images(const Kernel& kernel) {
  if (kernel.explicit_cluster || kernel.required_cluster) return "thread block clusters";
  for (const Instruction& instruction : kernel.code) {
    const Action action = instruction.action;
    if (action == Action::kClusterArrive || action == Action::kClusterWait || action == Action::kStoreAsync)
      return "thread block clusters";
    if (action == Action::kBulkCopy) return "bulk and tensor copies";
    if (opcode_of(instruction) == Opcode::kSetRegisters) return "setmaxnreg";
  }
  return nullptr;
}

}  // namespace

// Aligned as a Device's code is, so that it falls into the caches' fetches in the same way.
Address ImageDescriptor::code_address() const {
  return round_up(address + kLineBytes, GlobalMemory::kAlignment);
}
std::uint64_t ImageDescriptor::code_bytes() const { return instructions * sizeof(MachineWord); }
std::uint64_t ImageDescriptor::image_bytes() const {
  return round_up(code_address() - address + code_bytes() + source_bytes, kLineBytes);
}

std::string ImageDescriptor::objection(Address found_at, const SmConfig& config) const {
  if (magic != kMagic) return "no kernel's descriptor lies there";
  const std::uint64_t rows = std::uint64_t{registers} + predicates + uniform_registers;
  if (checksum != checksum_of(*this) || instructions == 0 || rows > kMaxRows)
    return "its descriptor has been overwritten";
  if (address != found_at) return fmt::format("its image was built to have it at {:#x}", address);
  if (traits != traits_of(config)) return "its image was built for another kind of GPU";
  return "";
}

std::vector<std::byte> kernel_image(const Kernel& kernel, Address address, const SmConfig& config) {
  if (const char* feature = feature_beyond_images(kernel)) {
    throw InputError(fmt::format("{}: error: {} uses {}, which an SmModule cannot run; a Device can",
                                 kernel.ptx_file, kernel.name, feature));
  }
  const std::vector<MachineWord> words = machine_words(kernel, config);
  const std::string sources = source_lines_of(kernel);
  const Dim3 required = kernel.required_block.value_or(Dim3{0, 0, 0});
  ImageDescriptor descriptor{.address = address,
                             .traits = traits_of(config),
                             .instructions = static_cast<std::uint32_t>(words.size()),
                             .source_bytes = static_cast<std::uint32_t>(sources.size()),
                             .registers = kernel.registers,
                             .predicates = kernel.predicates,
                             .uniform_registers = kernel.uniform_registers,
                             .shared_bytes = kernel.shared_bytes,
                             .local_bytes = kernel.local_bytes,
                             .parameter_bytes = kernel.parameter_bytes,
                             .max_threads = kernel.max_threads.value_or(0),
                             .required_block = {required.x, required.y, required.z},
                             .uses_services = std::ranges::any_of(kernel.code, uses_services) ? 1U : 0U};
  descriptor.checksum = checksum_of(descriptor);

  std::vector<std::byte> image(descriptor.image_bytes());
  std::memcpy(image.data(), &descriptor, sizeof descriptor);
  std::byte* code = &image[descriptor.code_address() - address];
  std::memcpy(code, words.data(), descriptor.code_bytes());
  std::memcpy(code + descriptor.code_bytes(), sources.data(), sources.size());
  return image;
}

void place_variables(Module& module, const std::string& name, Address address, const SmConfig& config) {
  module.place_data(address);
  for (const Symbol& symbol : module.symbols()) {
    if ((!symbol.constant && !config.narrow_addresses) || symbol.address + symbol.bytes <= bit(32)) continue;
    throw InputError(fmt::format("{}: error: '{}' would lie at {:#x}, but {} have 32-bit addresses", name,
                                 symbol.name, symbol.address,
                                 symbol.constant ? "constants" : "this GPU's variables"));
  }
}

Kernel outline_of(const ImageDescriptor& descriptor, const std::string& module) {
  Kernel kernel{.name = fmt::format("the kernel at {:#x}", descriptor.address),
                .ptx_file = module,
                .code = std::vector<Instruction>(descriptor.instructions),
                .parameter_bytes = descriptor.parameter_bytes,
                .registers = descriptor.registers,
                .predicates = descriptor.predicates,
                .uniform_registers = descriptor.uniform_registers,
                .shared_bytes = descriptor.shared_bytes,
                .local_bytes = descriptor.local_bytes};
  if (descriptor.max_threads != 0) kernel.max_threads = descriptor.max_threads;
  if (const auto [x, y, z] = descriptor.required_block; x != 0) kernel.required_block = Dim3{x, y, z};
  return kernel;
}

bool read_sources(Kernel& outline, const ImageDescriptor& descriptor, const DebugAccess& memory) {
  std::vector<MachineWord> words(descriptor.instructions);
  std::string sources(descriptor.source_bytes, '\0');
  if (!memory.try_read(descriptor.code_address(), std::as_writable_bytes(std::span(words))) ||
      !memory.try_read(descriptor.code_address() + descriptor.code_bytes(),
                       std::as_writable_bytes(std::span(sources)))) {
    return false;
  }
  const std::vector<std::string> fields = split(sources, '\0');
  if (fields.size() != kKernelFields + words.size() * kSourceFields) return false;

  outline.name = fields[0];
  outline.ptx_file = fields[1];
  for (std::size_t pc = 0; pc < words.size(); ++pc) {
    const std::span own(&fields[kKernelFields + pc * kSourceFields], kSourceFields);
    const auto number = [&](SourceField field) {
      return static_cast<std::uint32_t>(std::strtoul(own[field].c_str(), nullptr, 10));
    };
    outline.origins.push_back(
        {number(kPtxLine), number(kPtxColumn), own[kPtxOpcode], own[kSourceFile], number(kSourceLine)});
    outline.code[pc] = instruction_of(words[pc], window_of(outline)).value_or(Instruction{});
    outline.code[pc].origin = pc;
  }
  return true;
}

}  // namespace heddle
