#include "systemc/host/driver/launch_memory.h"

#include <fmt/core.h>

#include "systemc/host/constant_bank.h"
#include "systemc/host/driver/launch_checks.h"

namespace heddle {
namespace {

constexpr std::uint64_t kWorkspaceBytes = 64;

}  // namespace

LaunchMemory::LaunchMemory(const GpuConfig& config, const DeviceOptions& options, AddressSpace& memory)
    : config_(config), options_(options), memory_(memory), spare_local_(options.devices) {}

Launch LaunchMemory::build_launch(ContextId context, const LaunchPlan& plan) {
  const unsigned device = plan.stats.device;
  Launch launch{.id = plan.stats.launch,
                .kernel = plan.kernel,
                .grid = dim3_of(plan.stats.grid),
                .block = dim3_of(plan.stats.block),
                .dynamic_shared_bytes = plan.dynamic_shared_bytes,
                .code_address = plan.code_address,
                .device = device,
                .carveout_percent = plan.carveout_percent};
  if (plan.stats.cluster) launch.cluster = dim3_of(*plan.stats.cluster);
  const std::uint64_t bank_bytes = round_up(constant_bank_bytes(*launch.kernel), kWorkspaceBytes);
  launch.bank_address = memory_.allocate(device, MemoryKind::kDriver,
                                         {.name = "the parameters of " + launch.kernel->name,
                                          .bytes = bank_bytes + (plan.cooperative ? kWorkspaceBytes : 0),
                                          .region = GlobalMemory::Region::kModule});
  fill_constant_bank(launch,
                     {.sm_count = config_.chip.sms,
                      .warp_slots = config_.sm.max_warps,
                      .services_address = services_address(context, device),
                      .workspace_address = plan.cooperative ? launch.bank_address + bank_bytes : 0},
                     plan.parameters);
  const std::span<std::byte> constants = std::as_writable_bytes(std::span(launch.constant_bank));
  memory_.write(launch.bank_address, constants.first(own_constant_bytes(*launch.kernel)));
  for (const ConstantBank& bank : launch.kernel->banks) {
    const std::span<std::byte> copy = constants.subspan(bank.offset, bank.bytes.size());
    std::ranges::copy(bank.bytes, copy.begin());
    if (bank.address != 0) memory_.read(bank.address, copy);
    memory_.write(launch.bank_address + bank.offset, copy);
  }
  if (plan.stats.timed && launch.kernel->local_bytes != 0) {
    launch.local_address = local_address(device, launch.local_bytes_per_warp());
  }
  return launch;
}

void LaunchMemory::release(unsigned device, const Launch& launch) {
  memory_.free(launch.bank_address);
  if (launch.local_address == 0) return;
  spare_local_[device].emplace(launch.local_bytes_per_warp(), launch.local_address);
}

void LaunchMemory::prepare(unsigned device, ContextRoutines& routines) {
  const std::uint64_t context = local_address(device, routines.save.local_bytes_per_warp());
  for (Launch* routine : {&routines.save, &routines.restore}) {
    routine->local_address = context;
    routine->code_address = memory_.add_code(device, *routine->kernel);
  }
}

void LaunchMemory::release(unsigned device, const ContextRoutines& routines) {
  spare_local_[device].emplace(routines.save.local_bytes_per_warp(), routines.save.local_address);
  memory_.free(routines.save.code_address);
  memory_.free(routines.restore.code_address);
}

std::uint64_t LaunchMemory::local_address(unsigned device, std::uint64_t bytes_per_warp) {
  if (const auto spare = spare_local_[device].extract(bytes_per_warp)) return spare.mapped();
  const std::uint64_t bytes = bytes_per_warp * config_.sm.max_warps * config_.chip.sms;
  return memory_.allocate(device, MemoryKind::kDriver,
                          {.name = "local memory", .bytes = bytes, .internal = true});
}

std::uint64_t LaunchMemory::services_address(ContextId context, unsigned device) {
  PerContext& state = contexts_[context];
  if (!state.services) {
    memory_.turn_to(device);
    state.services.emplace(memory_.cells(), state.heap_bytes, config_.sm.narrow_addresses);
    memory_.adopt(device, MemoryKind::kDriver, state.services->address());
  }
  return state.services->address();
}

DeviceServices::Reader LaunchMemory::reader() {
  return [this](std::uint64_t address, std::span<std::byte> bytes) { memory_.read(address, bytes); };
}

bool LaunchMemory::heap_was_used(ContextId context) {
  const std::optional<DeviceServices>& services = contexts_[context].services;
  return services && services->heap_was_used(reader());
}

void LaunchMemory::set_heap_bytes(ContextId context, std::uint64_t bytes) {
  PerContext& state = contexts_[context];
  if (state.services) memory_.free(state.services->address());
  state.services.reset();
  state.heap_bytes = bytes;
}

void LaunchMemory::drain_output(ContextId context) {
  const std::optional<DeviceServices>& services = contexts_[context].services;
  if (!services) return;
  const DeviceServices::Output output = services->drain(
      reader(),
      [this](std::uint64_t address, std::span<const std::byte> bytes) { memory_.write(address, bytes); });
  if (!output.text.empty()) options_.print(output.text);
  if (output.lost_calls != 0) {
    options_.notice(
        fmt::format("warning: the text of {} calls of printf was lost: kernels can print {} MiB at a time",
                    output.lost_calls, services->print_bytes() >> 20));
  }
}

}  // namespace heddle
