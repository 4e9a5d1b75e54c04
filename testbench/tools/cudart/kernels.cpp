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
  kTriggeredEvent = 7,
  kPriority,
  kCompletionEvent = 12,
  kSharedCarveout = 14,
  kLastLaunchAttribute = 16,
};

Status status_of(LaunchError::Cause cause) {
  using enum LaunchError::Cause;
  if (cause == kResources) return Status::kOutOfResources;
  if (cause == kNotResident) return Status::kCooperativeTooLarge;
  return cause == kShape && heddle_runtime_version < 13000 ? Status::kInvalidConfiguration
                                                           : Status::kInvalidValue;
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
  require(request.attributes != nullptr || request.attribute_count == 0);
  for (const LaunchAttribute& attribute : std::span(request.attributes, request.attribute_count)) {
    require(attribute.id >= 0 && attribute.id <= kLastLaunchAttribute);
    if (attribute.id == kCooperative) cooperative = attribute.words[0] != 0;
    if (attribute.id == kPriority)
      hints.priority = runtime.valid_priority(static_cast<int>(attribute.words[0]));
    if (attribute.id == kSharedCarveout && static_cast<int>(attribute.words[0]) != -1) {
      require(attribute.words[0] <= 100);
      hints.carveout_percent = attribute.words[0];
    }
    if (attribute.id == kClusterSize &&
        std::max({attribute.words[0], attribute.words[1], attribute.words[2]}) > 1) {
      refuse_feature("a cluster of thread blocks");
    }
    if (attribute.id == kAccessWindow && attribute.handle != nullptr)
      refuse_feature("an L2 access policy window");
    if (attribute.id == kTriggeredEvent || attribute.id == kCompletionEvent) {
      events.push_back(runtime.events.at(attribute.handle).id);
    }
  }

  const auto extent = [](const Size3& size) { return Extent{size.x, size.y, size.z}; };
  const LaunchShape shape{extent(request.grid), extent(request.block),
                          static_cast<std::uint32_t>(request.shared_bytes), stream, cooperative};
  try {
    runtime.system.launch(kernel.id, shape, parameter_block(kernel.code, arguments, packed), hints);
  } catch (const LaunchError& error) {
    if (error.cause() == LaunchError::Cause::kWideAtomics)
      throw Refusal{Status::kNotSupported, error.what(), "128-bit atomics of system scope"};
    throw Refusal{status_of(error.cause()), error.what()};
  }
  for (const EventId event : events) runtime.system.streams().record(event, stream);
  if (runtime.launches_block) runtime.synchronize(stream);
}

int resident_blocks(Runtime& runtime, const LoadedKernel& kernel, int threads,
                    std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  if (dynamic_shared_bytes > static_cast<std::size_t>(kernel.max_dynamic_shared_bytes)) return 0;
  const BlockNeeds needs{static_cast<std::uint32_t>(threads), kernel.info.registers,
                         static_cast<std::uint32_t>(kernel.info.shared_bytes + dynamic_shared_bytes),
                         kernel.carveout_percent()};
  return static_cast<int>(occupancy_of(runtime.config(), needs).blocks_per_sm);
}

}  // namespace heddle::cuda
