#pragma once

#include <cstddef>
#include <span>

#include "testbench/tools/cudart/runtime.h"

// CUDA's rules for launching a kernel and for asking about it.
namespace heddle::cuda {

// The scheduling policies of clusters are hints.
inline constexpr int kLastClusterPolicy = 2;

// A kernel as compiled for the current context.
struct LoadedKernel {
  LoadedKernel(Runtime& runtime, const void* function);

  KernelHandle& handle;
  Context& context;
  LoadedCode::Kernel& settings;
  FunctionId id;
  const FunctionInfo& info;
  const Kernel& code;
  int max_dynamic_shared_bytes;

  // From the kernel's attribute, or else its own or its context's cache preference.
  std::optional<std::uint32_t> carveout_percent() const;
  // The shape that it was compiled for or that its attributes give, or zeros.
  std::array<int, 3> required_cluster() const;
};

// The arguments are one pointer for each parameter, or else all of them `packed`.
void launch(Runtime& runtime, const void* function, const LaunchRequest& request, bool cooperative,
            void** arguments, std::span<const std::byte> packed = {});

int resident_blocks(Runtime& runtime, const LoadedKernel& kernel, int threads,
                    std::size_t dynamic_shared_bytes, bool in_cluster = false);
// Of the request's shape, or the kernel's.
int resident_clusters(Runtime& runtime, const LoadedKernel& kernel, const LaunchRequest& request);
// The most blocks in a cluster that can be launched, whatever shape the request gives.
int largest_cluster(Runtime& runtime, const LoadedKernel& kernel, const LaunchRequest& request);

}  // namespace heddle::cuda
