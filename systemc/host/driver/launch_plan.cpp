#include "systemc/host/driver/launch_plan.h"

#include <algorithm>

#include "systemc/chip/occupancy.h"
#include "systemc/host/driver/launch_checks.h"

namespace heddle {

LaunchPlan plan_launch(const GpuConfig& config, const Programs::Function& function, const LaunchShape& shape,
                       std::span<const std::byte> parameters, std::optional<std::uint32_t> carveout_percent) {
  const Kernel& kernel = *function.kernel;
  // The H100 launches a kernel with at least this many, whatever ptxas says.
  const std::uint32_t least_registers = kernel.kind == CodeKind::kSass ? 16 : 0;
  LaunchPlan plan{.stats = {.kernel = kernel.name,
                            .grid = shape.grid,
                            .block = shape.block,
                            .registers_per_thread = std::max(kernel.allocated_registers(), least_registers),
                            .shared_bytes = kernel.shared_bytes + shape.shared_bytes,
                            .local_bytes = kernel.local_bytes,
                            .occupancy = check_launch(config, kernel, shape),
                            .code = kernel.kind == CodeKind::kSass ? CodeForm::kSass : CodeForm::kPtx,
                            .dependent = shape.dependent},
                  .kernel = function.kernel,
                  .code_address = function.code_address,
                  .parameters = {parameters.begin(), parameters.end()},
                  .dynamic_shared_bytes = shape.shared_bytes,
                  .cooperative = shape.cooperative};
  const std::optional<Dim3> cluster = checked_cluster(config, kernel, shape.cluster);
  if (cluster) plan.stats.cluster = extent_of(*cluster);
  if (!carveout_percent) return plan;

  // A carveout is only a preference, and gives way if a cluster or a cooperative grid needs the room.
  const auto threads = static_cast<std::uint32_t>(dim3_of(shape.block).count());
  const std::uint64_t together = cluster.value_or(Dim3{}).count();
  const Occupancy carved =
      occupancy_of(config, {threads, kernel.allocated_registers(), plan.stats.shared_bytes, carveout_percent,
                            cluster.has_value()});
  if (resident_clusters(config, carved.blocks_per_sm, together) * together >=
      (shape.cooperative ? dim3_of(shape.grid).count() : together)) {
    plan.stats.occupancy = carved;
    plan.carveout_percent = carveout_percent;
  }
  return plan;
}

std::uint32_t shared_bytes_per_sm(const GpuConfig& config, const LaunchPlan& plan) {
  const BlockNeeds needs{.shared_bytes = plan.stats.shared_bytes, .carveout_percent = plan.carveout_percent};
  if (plan.carveout_percent) return shared_capacity(config, needs);
  return plan.stats.occupancy.blocks_per_sm * footprint_of(config, needs).shared_bytes;
}

}  // namespace heddle
