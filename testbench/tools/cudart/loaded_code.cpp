#include "testbench/tools/cudart/loaded_code.h"

#include <cerrno>
#include <cstdlib>
#include <fmt/core.h>
#include <utility>

#include "isa/support/error.h"
#include "testbench/tools/cudart/calls.h"
#include "testbench/tools/cudart/cuda_types.h"
#include "testbench/tools/cudart/fat_binary.h"

namespace heddle::cuda {
namespace {

int architecture_of(const std::string& ptx) {
  const std::size_t target = ptx.find("sm_", ptx.find(".target"));
  return target == std::string::npos ? 0 : static_cast<int>(std::strtol(&ptx[target + 3], nullptr, 10));
}

Refusal no_ptx(const Image& image, const GpuConfig& config, const ChosenCode& code) {
  const char* program = program_invocation_short_name;
  if (image.separately_compiled) {
    return {
        Status::kNoImage,
        fmt::format("error: the kernels of {} were compiled separately and linked (-rdc=true), which is not "
                    "supported\n  note: compile them without -rdc=true",
                    program),
        "separately compiled device code (-rdc=true)"};
  }
  if (code.machine_code == 0) {
    return {
        Status::kNoImage,
        fmt::format(
            "error: the kernels of {} hold no PTX, which is all that Heddle can run\n"
            "  note: compile them with 'nvcc -arch=sm_90', or add -gencode arch=compute_90,code=compute_90",
            program),
        "kernels without PTX"};
  }
  const char* suffix = code.for_one_architecture ? "a" : "";
  const std::string real = fmt::format("{}{}", code.machine_code, suffix),
                    source = fmt::format("{}{}", code.architecture, suffix);
  return {
      Status::kNoImage,
      fmt::format(
          "error: {} would run the sm_{} machine code of {}, whose kernels hold no PTX for it, and PTX is "
          "all that Heddle can run\n"
          "  note: compile them with 'nvcc -arch=sm_{}', or add -gencode arch=compute_{},code=compute_{}",
          config.name, real, program, source, source, source),
      fmt::format("machine code for sm_{} without its PTX", real)};
}

// Wrong PTX fails on a GPU too. But what nvcc has packed is right, as is what is only not supported.
Refusal bad_ptx(const Image& image, const InputError& error) {
  const std::string message = error.what();
  const bool gpu_takes_it = !image.fat_binary.empty() || message.find("not supported") != std::string::npos;
  return {Status::kInvalidPtx, message, gpu_takes_it ? "module " + image.name : ""};
}

}  // namespace

void parse(Image& image) {
  try {
    image.kernel_names = Module(image.ptx, image.name).kernel_names();
  } catch (const InputError& error) {
    throw bad_ptx(image, error);
  }
}

void unpack(Image& image, const GpuConfig& config) {
  if (image.ptx.empty()) {
    const unsigned capability = 10 * config.chip.compute_major + config.chip.compute_minor;
    const char* forced = std::getenv("CUDA_FORCE_PTX_JIT");
    ChosenCode code;
    try {
      code = choose_code(image.fat_binary, image.name, capability, forced != nullptr && *forced == '1');
    } catch (const InputError& error) {
      throw Refusal{Status::kInvalidImage, error.what()};
    }
    if (code.ptx.empty()) throw no_ptx(image, config, code);
    if (code.architecture > capability) {
      say_once(fmt::format(
          "note: {} has no code for {} (sm_{}), so Heddle runs its oldest PTX, which is for sm_{}",
          program_invocation_short_name, config.name, capability, code.architecture));
    }
    image.ptx = std::move(code.ptx);
  }
  image.architecture = architecture_of(image.ptx);
}

LoadedCode::Loaded& LoadedCode::load(Image& image) {
  if (const auto found = loaded_.find(&image); found != loaded_.end()) return found->second;
  if (image.name.empty()) image.name = images_->next_name();
  unpack(image, system_->config());
  Programs& programs = system_->programs();
  try {
    const ModuleId module = programs.load(device_, image.ptx, image.name, image.managed_address);
    image.kernel_names = programs.module(module).kernel_names();
    image.managed_address = programs.managed_address(module);
    for (const auto& [name, pointer] : image.managed) {
      *pointer = pointer_to(programs.symbol(module, name).address);
      images_->add_variable(image, name, *pointer);
    }
    return loaded_[&image] = {module};
  } catch (const InputError& error) {
    throw bad_ptx(image, error);
  }
}

LoadedCode::Kernel& LoadedCode::kernel(const KernelHandle& handle, std::uint32_t stack_bytes) {
  Loaded& loaded = load(*handle.image);
  Kernel& kernel = loaded.kernels[handle.name];
  if (kernel.function && kernel.stack_bytes == stack_bytes) return kernel;
  CompileOptions options = system_->programs().options();
  options.stack_bytes = stack_bytes;
  options.max_registers = std::min(options.max_registers, handle.image->max_registers.value_or(UINT32_MAX));
  try {
    kernel.function = system_->programs().compile(loaded.module, handle.name, options);
  } catch (const InputError& error) {
    throw Refusal{Status::kNotSupported, error.what(), "kernel " + handle.name};
  }
  kernel.stack_bytes = stack_bytes;
  return kernel;
}

const Symbol& LoadedCode::variable(Image& image, const std::string& name, Status otherwise) {
  const Symbol* symbol = module(image).find_symbol(name);
  require(symbol != nullptr, otherwise);
  return *symbol;
}

const Symbol& LoadedCode::variable(const void* host_variable) {
  const Images::Variable& known = images_->variable(host_variable);
  return variable(*known.image, known.name, Status::kInvalidSymbol);
}

void LoadedCode::unload(const Image& image) {
  if (const auto entry = loaded_.extract(&image)) system_->programs().unload(entry.mapped().module);
}

void LoadedCode::unload_all() {
  for (const auto& [image, loaded] : std::exchange(loaded_, {})) system_->programs().unload(loaded.module);
}

}  // namespace heddle::cuda
