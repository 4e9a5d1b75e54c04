#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "systemc/host/driver/system.h"
#include "testbench/tools/cudart/images.h"

namespace heddle::cuda {

// Finds the mistakes in an image that is unpacked, and its kernels' names, without a context.
void parse(Image& image);

// One context's copies of the program's images: their variables, their compiled kernels, and what the program
// has set for each kernel. Failures are Refusals.
class LoadedCode {
 public:
  struct Kernel {
    std::optional<FunctionId> function;
    std::uint32_t stack_bytes = 0;  // that it was compiled for
    std::optional<int> max_dynamic_shared_bytes;
    int shared_carveout = -1, cache_preference = 0;
    std::array<int, 3> cluster{};  // zeros, or the shape that its launches must have
    int cluster_policy = 0;
    bool large_clusters = false;  // beyond the portable size
  };

  LoadedCode(System& system, Images& images, unsigned device)
      : system_(&system), images_(&images), device_(device) {}

  const Module& module(Image& image) { return system_->programs().module(load(image).module); }
  // Compiled for this stack.
  Kernel& kernel(const KernelHandle& handle, std::uint32_t stack_bytes);
  const Symbol& variable(Image& image, const std::string& name, Status otherwise);
  const Symbol& variable(const void* host_variable);

  // Nothing that is queued may use what these two free.
  void unload(const Image& image);
  void unload_all();
  // Leaves its memory to the work that may still be queued.
  void forget(const Image& image) { loaded_.erase(&image); }
  bool has(const Image& image) const { return loaded_.contains(&image); }

 private:
  struct Loaded {
    ModuleId module;
    std::map<std::string, Kernel> kernels;
  };

  Loaded& load(Image& image);

  System* system_;
  Images* images_;
  unsigned device_;
  std::map<const Image*, Loaded> loaded_;
};

}  // namespace heddle::cuda
