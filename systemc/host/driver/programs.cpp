#include "systemc/host/driver/programs.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>
#include <vector>

#include "isa/support/error.h"
#include "systemc/chip/occupancy.h"
#include "systemc/config/compile_options.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

GlobalMemory::Allocation bounds_of(const Symbol& symbol) {
  return {.name = symbol.name,
          .address = symbol.address,
          .bytes = symbol.bytes,
          .element_bytes = std::max(symbol.element_bytes, 1U)};
}

}  // namespace

FunctionInfo function_info(const GpuConfig& config, const Kernel& kernel) {
  FunctionInfo info{.name = kernel.name,
                    .registers = kernel.allocated_registers(),
                    .shared_bytes = kernel.shared_bytes,
                    .local_bytes = kernel.local_bytes,
                    .max_block_threads = largest_block(config, kernel.allocated_registers())};
  if (kernel.max_threads) info.max_block_threads = std::min(info.max_block_threads, *kernel.max_threads);
  if (const auto& cluster = kernel.required_cluster)
    info.cluster = Extent{cluster->x, cluster->y, cluster->z};
  for (const Parameter& parameter : kernel.parameters) {
    info.parameters.push_back(
        {parameter.name, parameter.type, parameter.offset, parameter.bytes, parameter.used_as_float});
  }
  return info;
}

Programs::Programs(const GpuConfig& config, std::optional<std::uint32_t> max_registers, AddressSpace& memory,
                   Pager* pager)
    : config_(config), options_(compile_options(config.sm)), memory_(memory), pager_(pager) {
  if (max_registers) options_.max_registers = std::min(options_.max_registers, *max_registers);
}

ModuleId Programs::load(unsigned device, const ModuleCode& code, std::uint64_t managed_address) {
  Module module = code.open();
  const std::string& name = code.name;
  const bool is_first = managed_address == 0;
  const auto is_managed = [this](const Symbol& symbol) { return symbol.managed && pager_ != nullptr; };
  if (is_first && std::ranges::any_of(module.symbols(), is_managed)) {
    Buffer& buffer = memory_.allocate_host(device, MemoryKind::kManaged, module.data_bytes(),
                                           "the managed variables of " + name, true);
    buffer.holds_variables = true;
    pager_->add(buffer);
    managed_address = buffer.address;
  }
  std::vector<std::uint64_t> buffers;
  if (!std::ranges::all_of(module.symbols(), is_managed)) {
    buffers.push_back(memory_.allocate(device, MemoryKind::kDriver,
                                       {.name = "the variables of " + name,
                                        .bytes = module.data_bytes(),
                                        .region = GlobalMemory::Region::kModule},
                                       module.data_alignment()));
  }
  const std::uint64_t address = buffers.empty() ? 0 : buffers.front();
  module.place_data(address, pager_ != nullptr ? managed_address : address);
  for (const Symbol& symbol : module.symbols()) {
    if (is_managed(symbol) && !is_first) continue;
    memory_.cells().add_variable(is_managed(symbol) ? managed_address : address, bounds_of(symbol));
    memory_.write(symbol.address, symbol.initial);
  }
  modules_.push_back({std::move(module), name, device, managed_address, std::move(buffers)});
  return static_cast<ModuleId>(modules_.size() - 1);
}

// Its kernels stay, since the SMs and the observers know them by their addresses.
void Programs::unload(ModuleId module) {
  Loaded& loaded = at(module);
  for (const std::uint64_t address : std::exchange(loaded.buffers, {})) memory_.free(address);
  loaded.module.reset();
}

const Programs::Loaded& Programs::at(ModuleId module) const {
  const auto index = static_cast<std::size_t>(module);
  if (index >= modules_.size() || !modules_[index].module)
    throw InputError("error: this device has no such module");
  return modules_[index];
}

const Symbol& Programs::symbol(ModuleId module, const std::string& name) const {
  const Loaded& loaded = at(module);
  if (const Symbol* symbol = loaded.module->find_symbol(name)) return *symbol;
  std::vector<std::string> known;
  for (const Symbol& symbol : loaded.module->symbols()) known.push_back(symbol.name);
  throw InputError(
      fmt::format("{}: error: there is no variable '{}'{}", loaded.name, name, did_you_mean(name, known)));
}

FunctionId Programs::compile(ModuleId module, const std::string& kernel, const CompileOptions& options) {
  Loaded& loaded = at(module);
  std::shared_ptr<const Kernel> code = loaded.module->compile(kernel, options);
  if (const auto known = compiled_.find(code.get()); known != compiled_.end()) return known->second;

  functions_.push_back({code, function_info(config_, *code), memory_.add_code(loaded.device, *code)});
  loaded.buffers.push_back(functions_.back().code_address);
  return compiled_[code.get()] = static_cast<FunctionId>(functions_.size() - 1);
}

const Programs::Function& Programs::function(FunctionId function) const {
  const auto index = static_cast<std::size_t>(function);
  if (index >= functions_.size()) throw InputError("error: this device has no such function");
  return functions_[index];
}

}  // namespace heddle
