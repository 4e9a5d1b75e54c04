#include "testbench/tools/cudart/images.h"

#include <cerrno>
#include <fmt/core.h>

namespace heddle::cuda {

std::string Images::next_name() {
  return fmt::format("{}.{}.ptx", program_invocation_short_name, ++unnamed_);
}

void Images::remove(const void* handle) {
  const Image* image = &at(handle);
  std::erase_if(host_functions_, [&](const auto& entry) { return entry.second->image == image; });
  std::erase_if(host_variables_, [&](const auto& entry) { return entry.second.image == image; });
  std::erase_if(named_, [&](const auto& entry) { return entry.first.first == image; });
  kernels_.remove_if([&](const KernelHandle& kernel) { return kernel.image == image; });
  images_.remove(image);
}

std::vector<const Image*> Images::owned_by(const Context& context) const {
  std::vector<const Image*> owned;
  images_.for_each([&](const Image& image) {
    if (image.owner == &context) owned.push_back(&image);
  });
  return owned;
}

KernelHandle* Images::add_kernel(Image& image, const std::string& name, const void* host_function) {
  KernelHandle*& kernel = named_[{&image, name}];
  if (kernel == nullptr) kernel = kernels_.add({&image, name});
  if (host_function != nullptr) host_functions_.emplace(host_function, kernel);
  return kernel;
}

void Images::add_variable(Image& image, const std::string& name, const void* host_variable) {
  host_variables_.insert({host_variable, {&image, name}});
}

KernelHandle& Images::kernel(const void* function) const {
  require(function != nullptr, Status::kInvalidFunction);
  const auto found = host_functions_.find(function);
  return found != host_functions_.end() ? *found->second : kernels_.at(function);
}

const Images::Variable& Images::variable(const void* host_variable) const {
  const auto found = host_variables_.find(host_variable);
  require(found != host_variables_.end(), Status::kInvalidSymbol);
  return found->second;
}

}  // namespace heddle::cuda
