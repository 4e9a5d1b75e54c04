#include "testbench/tools/cudart/kernels.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

#include "systemc/chip/occupancy.h"
#include "systemc/host/driver/launch_checks.h"
#include "testbench/tools/cudart/calls.h"

namespace heddle::cuda {
namespace {

enum LaunchAttributeId : int {
  kAccessWindow = 1,
  kCooperative,
  kClusterSize = 4,
  kClusterPolicy,
  kDependent,
  kTriggeredEvent,
  kPriority,
  kCompletionEvent = 12,
  kSharedCarveout = 14,
  kLastLaunchAttribute = 16,
};

Status status_of(LaunchError::Cause cause) {
  using enum LaunchError::Cause;
  if (cause == kResources) return Status::kOutOfResources;
  if (cause == kNotResident) return Status::kCooperativeTooLarge;
  if (cause == kCluster) return Status::kInvalidClusterSize;
  if (cause == kMissingUnit) return Status::kNotSupported;
  return cause == kShape && heddle_runtime_version < 13000 ? Status::kInvalidConfiguration
                                                           : Status::kInvalidValue;
}

// Calls `check`, and turns what the driver objects to into CUDA's error.
auto refusing(auto check) {
  try {
    return check();
  } catch (const LaunchError& error) {
    if (error.cause() == LaunchError::Cause::kWideAtomics)
      throw Refusal{Status::kNotSupported, error.what(), "128-bit atomics of system scope"};
    throw Refusal{status_of(error.cause()), error.what()};
  }
}

std::span<const LaunchAttribute> attributes_of(const LaunchRequest& request) {
  require(request.attributes != nullptr || request.attribute_count == 0);
  return {request.attributes, request.attribute_count};
}

unsigned cluster_limit(const Runtime& runtime, const LoadedKernel& kernel) {
  const ClustersConfig& clusters = runtime.config().chip.clusters;
  return kernel.settings.large_clusters ? clusters.max_blocks
                                        : std::min(clusters.portable_blocks, clusters.max_blocks);
}

// From the launch's attribute, the kernel's attributes or its directive.
std::optional<Extent> cluster_of(const Runtime& runtime, const LoadedKernel& kernel,
                                 const LaunchRequest& request) {
  constexpr Extent kUnset{0, 0, 0};
  const auto [x, y, z] = kernel.required_cluster();
  const Extent required{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
  Extent given = kUnset;
  for (const LaunchAttribute& attribute : attributes_of(request)) {
    if (attribute.id == kClusterSize) given = {attribute.words[0], attribute.words[1], attribute.words[2]};
  }
  if (given == kUnset) given = required;
  const std::optional<Dim3> cluster = refusing([&] {
    return checked_cluster(runtime.config(), kernel.code,
                           given != kUnset ? std::optional(given) : std::nullopt);
  });
  if (!cluster) return std::nullopt;
  const auto refuse = [&](const std::string& why) {
    throw Refusal{Status::kInvalidClusterSize,
                  fmt::format("error: cannot launch {}: {}", kernel.info.name, why)};
  };
  if (required != kUnset && given != required)
    refuse(fmt::format("its attributes require clusters of ({},{},{})", x, y, z));
  if (cluster->count() > cluster_limit(runtime, kernel)) {
    refuse(
        fmt::format("a cluster of more than {} blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed",
                    cluster_limit(runtime, kernel)));
  }
  return given;
}

int blocks_on_an_sm(Runtime& runtime, const LoadedKernel& kernel, const LaunchRequest& request) {
  const std::uint64_t threads = Dim3{request.block.x, request.block.y, request.block.z}.count();
  return resident_blocks(runtime, kernel, static_cast<int>(std::min<std::uint64_t>(threads, INT32_MAX)),
                         request.shared_bytes, true);
}

std::vector<std::byte> parameter_block(const Kernel& kernel, void** arguments,
                                       std::span<const std::byte> packed) {
  std::vector<std::byte> block(kernel.parameter_bytes);
  if (arguments == nullptr) {
    const std::size_t used =
        kernel.parameters.empty() ? 0 : kernel.parameters.back().offset + kernel.parameters.back().bytes;
    require(packed.size() >= used);
    std::copy_n(packed.begin(), used, block.begin());
    return block;
  }
  for (const Parameter& parameter : kernel.parameters) {
    require(*arguments != nullptr);
    std::memcpy(block.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return block;
}

}  // namespace

LoadedKernel::LoadedKernel(Runtime& runtime, const void* function)
    : handle(runtime.images.kernel(function)),
      context(runtime.context_for(*handle.image)),
      settings(context.code.kernel(handle, context.stack_bytes)),
      id(*settings.function),
      info(runtime.system.programs().function(id).info),
      code(*runtime.system.programs().function(id).kernel),
      max_dynamic_shared_bytes(settings.max_dynamic_shared_bytes.value_or(
          std::max(static_cast<int>(runtime.config().chip.launch.default_shared_bytes) -
                       static_cast<int>(info.shared_bytes),
                   0))) {}

std::optional<std::uint32_t> LoadedKernel::carveout_percent() const {
  // For no preference, shared memory, the L1, and equal shares.
  constexpr std::array<std::optional<std::uint32_t>, 4> kPreferred = {std::nullopt, 100, 0, 50};
  if (settings.shared_carveout >= 0) return settings.shared_carveout;
  return kPreferred.at(settings.cache_preference != 0 ? settings.cache_preference : context.cache_preference);
}

std::array<int, 3> LoadedKernel::required_cluster() const {
  if (!info.cluster) return settings.cluster;
  return {static_cast<int>(info.cluster->x), static_cast<int>(info.cluster->y),
          static_cast<int>(info.cluster->z)};
}

void launch(Runtime& runtime, const void* function, const LaunchRequest& request, bool cooperative,
            void** arguments, std::span<const std::byte> packed) {
  const LoadedKernel kernel(runtime, function);
  const StreamId stream = runtime.stream_id(request.stream);
  require(&runtime.context_of(stream) == &kernel.context, Status::kInvalidHandle);
  if (request.shared_bytes > static_cast<std::size_t>(kernel.max_dynamic_shared_bytes)) {
    throw Refusal{
        Status::kInvalidValue,
        fmt::format("error: cannot launch {}: {} bytes of dynamic shared memory are more than its limit of "
                    "{} (cudaFuncAttributeMaxDynamicSharedMemorySize)",
                    kernel.info.name, request.shared_bytes, kernel.max_dynamic_shared_bytes)};
  }

  // The other attributes are hints, or allow an overlap that need not happen.
  std::vector<EventId> events;
  LaunchHints hints{.carveout_percent = kernel.carveout_percent()};
  bool dependent = false;
  for (const LaunchAttribute& attribute : attributes_of(request)) {
    require(attribute.id >= 0 && attribute.id <= kLastLaunchAttribute);
    if (attribute.id == kCooperative) cooperative = attribute.words[0] != 0;
    if (attribute.id == kPriority)
      hints.priority = runtime.valid_priority(static_cast<int>(attribute.words[0]));
    if (attribute.id == kSharedCarveout && static_cast<int>(attribute.words[0]) != -1) {
      require(attribute.words[0] <= 100);
      hints.carveout_percent = attribute.words[0];
    }
    if (attribute.id == kClusterPolicy) require(attribute.words[0] <= kLastClusterPolicy);
    if (attribute.id == kDependent) dependent = attribute.words[0] != 0;
    if (attribute.id == kAccessWindow && attribute.handle != nullptr)
      refuse_feature("an L2 access policy window");
    if (attribute.id == kTriggeredEvent || attribute.id == kCompletionEvent) {
      events.push_back(runtime.events.at(attribute.handle).id);
    }
  }

  const auto extent = [](const Size3& size) { return Extent{size.x, size.y, size.z}; };
  const LaunchShape shape{extent(request.grid),
                          extent(request.block),
                          static_cast<std::uint32_t>(request.shared_bytes),
                          stream,
                          cooperative,
                          cluster_of(runtime, kernel, request),
                          dependent};
  const bool captured = runtime.captures.has(stream);
  if (!events.empty()) runtime.captures.refuse(stream, "a launch that records an event");
  refusing([&] {
    if (captured) check_launch(runtime.config(), kernel.code, shape);
    submit(runtime, KernelWork{kernel.id, shape, parameter_block(kernel.code, arguments, packed), hints},
           stream);
  });
  for (const EventId event : events) runtime.system.streams().record(event, stream);
  if (runtime.launches_block && !captured) runtime.synchronize(stream);
}

int resident_blocks(Runtime& runtime, const LoadedKernel& kernel, int threads,
                    std::size_t dynamic_shared_bytes, bool in_cluster) {
  require(threads > 0);
  if (dynamic_shared_bytes > static_cast<std::size_t>(kernel.max_dynamic_shared_bytes)) return 0;
  const BlockNeeds needs{static_cast<std::uint32_t>(threads), kernel.info.registers,
                         static_cast<std::uint32_t>(kernel.info.shared_bytes + dynamic_shared_bytes),
                         kernel.carveout_percent(), in_cluster};
  return static_cast<int>(occupancy_of(runtime.config(), needs).blocks_per_sm);
}

int resident_clusters(Runtime& runtime, const LoadedKernel& kernel, const LaunchRequest& request) {
  const std::optional<Extent> cluster = cluster_of(runtime, kernel, request);
  require(cluster.has_value(), Status::kInvalidClusterSize);
  const int blocks_per_sm = blocks_on_an_sm(runtime, kernel, request);
  const std::uint64_t blocks = dim3_of(*cluster).count();
  const auto clusters = static_cast<int>(heddle::resident_clusters(runtime.config(), blocks_per_sm, blocks));
  // A library that hears this may give up without a word.
  if (clusters == 0 && blocks_per_sm != 0)
    say_once(fmt::format("no group of {}'s {} SMs has room for a cluster of {} blocks (chip.clusters.groups)",
                         runtime.config().name, runtime.config().chip.sms, blocks));
  return clusters;
}

int largest_cluster(Runtime& runtime, const LoadedKernel& kernel, const LaunchRequest& request) {
  require(runtime.config().chip.clusters.present, Status::kNotSupported);
  const int blocks_per_sm = blocks_on_an_sm(runtime, kernel, request);
  if (const auto [x, y, z] = kernel.required_cluster(); x != 0) return x * y * z;
  unsigned blocks =
      std::min(cluster_limit(runtime, kernel), kernel.code.max_cluster_blocks.value_or(UINT32_MAX));
  while (blocks != 0 && heddle::resident_clusters(runtime.config(), blocks_per_sm, blocks) == 0) --blocks;
  return static_cast<int>(blocks);
}

}  // namespace heddle::cuda
