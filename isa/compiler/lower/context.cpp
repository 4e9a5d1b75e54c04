#include "isa/compiler/lower/context.h"

#include <algorithm>

#include "isa/compiler/lower/debug_code.h"
#include "isa/compiler/lower/lower.h"
#include "isa/compiler/lower/parameter_uses.h"
#include "isa/compiler/lower/translator.h"
#include "isa/support/bits.h"

namespace heddle::lower {
namespace {

constexpr std::uint64_t kMaxSharedBytes = bit(24);

Dim3 dimensions(const LinkedModule& module, const ptx::Directive& directive) {
  std::array<std::uint32_t, 3> sizes{1, 1, 1};
  const std::vector<std::uint64_t>& values = directive.values;
  if (std::any_of(values.begin(), values.end(), [](std::uint64_t size) { return size > bit(16); })) {
    throw module.tree().error(directive.position,
                              "." + std::string(directive.name) + ": sizes above 65536 are not supported");
  }
  std::copy(values.begin(), values.end(), sizes.begin());
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace

Context::Context(const LinkedModule& module, const ptx::Function& kernel, const CompileOptions& options)
    : module(module), options(options), calls(module, kernel, options) {
  declare_kernel(kernel);
  procedure_for({&module, &kernel});
  program.debug = is_debug_build(module.tree());
  program.recursive = calls.recursive();
  program.procedures[0].parameter_bytes = program.kernel.parameter_bytes;
  if (calls.uses_alloca())
    alloca_end = kAllocaStart + round_up(std::min(options.stack_bytes, ir::kMaxLocalBytes), 16);
  transfer_area = place_module_locals(alloca_end);
  const std::uint64_t words = calls.widest_signature() > ir::kResultRegisters ? calls.widest_signature() : 0;
  program.procedures[0].frame_bytes = transfer_area + 4 * std::min<std::uint64_t>(words, ir::kMaxLocalBytes);
}

// Returns where they end.
std::uint32_t Context::place_module_locals(std::uint64_t start) {
  for (const ptx::Variable& variable : module.tree().variables) {
    if (variable.space != ptx::StateSpace::kLocal) continue;
    start = round_up(start, variable.alignment);
    if (start + variable.bytes() > ir::kMaxLocalBytes) {
      throw module.tree().error(variable.position, "a thread's local variables take more than 512 KiB");
    }
    module_locals[&variable] = start;
    start = round_up(start + variable.bytes(), 4);
  }
  return start;
}

void Context::declare_kernel(const ptx::Function& kernel) {
  Kernel& declared = program.kernel;
  declared.name = kernel.name;
  declared.ptx_file = module.tree().file;
  declared.origins.emplace_back();
  const std::vector<bool> floats = used_as_floats(kernel);
  for (const ptx::Variable& parameter : kernel.parameters) {
    const std::uint64_t offset = round_up(declared.parameter_bytes, parameter.alignment);
    declared.parameters.push_back(
        {std::string(parameter.name), std::string(parameter.type), static_cast<std::uint32_t>(offset),
         static_cast<std::uint32_t>(parameter.bytes()), floats[declared.parameters.size()]});
    declared.parameter_bytes = offset + parameter.bytes();
  }
  for (const ptx::Directive& directive : kernel.directives) {
    if (directive.name == "maxntid")
      declared.max_threads = std::min(dimensions(module, directive).count(), bit(31));
    if (directive.name == "reqntid") declared.required_block = dimensions(module, directive);
    if (directive.name == "reqnctapercluster") declared.required_cluster = dimensions(module, directive);
    if (directive.name == "maxclusterrank" && directive.values[0] != 0)
      declared.max_cluster_blocks = std::min(directive.values[0], bit(31));
    declared.explicit_cluster |= directive.name == "explicitcluster";
    if (directive.name == "blocksareclusters") {
      throw module.tree().error(directive.position,
                                ".blocksareclusters: grids that count clusters are not supported");
    }
  }
  declared.knows_clusters = calls.uses_clusters();
}

ir::Program Context::run() {
  for (std::size_t index = 0; index < functions_.size(); ++index) {
    Cursor cursor(program.procedures[index]);
    Translator(*this, cursor, functions_[index]).translate_procedure();
  }
  place_dynamic_shared();
  return std::move(program);
}

std::uint32_t Context::procedure_for(Callee callee) {
  const auto [entry, added] = procedures_.try_emplace(callee.function, functions_.size());
  if (added) {
    program.procedures.emplace_back().is_kernel = functions_.empty();
    functions_.push_back(callee);
  }
  return entry->second;
}

std::uint32_t Context::shared_address(const LinkedModule& owner, const ptx::Variable& variable) {
  const std::uint64_t address = round_up(program.kernel.shared_bytes, variable.alignment);
  const auto [entry, added] = shared_addresses_.try_emplace(&variable, address);
  if (added) {
    if (variable.bytes() > kMaxSharedBytes || address + variable.bytes() > kMaxSharedBytes) {
      throw owner.tree().error(variable.position, "the kernel's shared variables take more than 16 MiB");
    }
    program.kernel.shared_bytes = address + variable.bytes();
  }
  return entry->second;
}

void Context::use_dynamic_shared(const ptx::Variable& variable) {
  dynamic_alignment_ = std::max({dynamic_alignment_, variable.alignment, 16U});
  program.uses_dynamic_shared = true;
}

void Context::place_dynamic_shared() {
  if (dynamic_alignment_ == 0) return;
  std::uint32_t& start = program.kernel.shared_bytes;
  start = round_up(start, dynamic_alignment_);
  for (ir::Procedure& procedure : program.procedures) {
    for (ir::Block& block : procedure.blocks) {
      for (ir::Node* node : block.code) {
        if (node->pseudo == ir::Pseudo::kDynamicShared)
          ir::reshape(*node, Opcode::kMov, 0, {immediate(start)});
      }
    }
  }
}

ir::Program lower_kernel(const LinkedModule& module, const ptx::Function& kernel,
                         const CompileOptions& options) {
  return Context(module, kernel, options).run();
}

}  // namespace heddle::lower
