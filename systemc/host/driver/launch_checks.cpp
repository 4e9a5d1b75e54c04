#include "systemc/host/driver/launch_checks.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/compiler/pipeline.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/places.h"
#include "isa/support/bits.h"
#include "systemc/chip/occupancy.h"

namespace heddle {
namespace {

using Cause = LaunchError::Cause;

[[noreturn]] void refuse(Cause cause, const Kernel& kernel, const std::string& why) {
  throw LaunchError(cause, fmt::format("{}: error: cannot launch {}: {}", kernel.ptx_file, kernel.name, why));
}

template <class Size>
std::string text_of(const Size& size) {
  return fmt::format("({},{},{})", size.x, size.y, size.z);
}

void check_extent(const GpuConfig& config, const Kernel& kernel, const char* what, Extent size, Extent most) {
  if (size.x == 0 || size.y == 0 || size.z == 0) {
    refuse(Cause::kShape, kernel, fmt::format("the {} {} is empty", what, text_of(size)));
  }
  if (size.x > most.x || size.y > most.y || size.z > most.z) {
    refuse(
        Cause::kShape, kernel,
        fmt::format("the {} {} is beyond {}'s limit of {}", what, text_of(size), config.name, text_of(most)));
  }
}

void check_shape(const GpuConfig& config, const Kernel& kernel, const LaunchShape& shape) {
  const LaunchConfig& limits = config.chip.launch;
  check_extent(config, kernel, "grid", shape.grid, {limits.max_grid_x, limits.max_grid_y, limits.max_grid_z});
  check_extent(config, kernel, "block", shape.block,
               {limits.max_block_xy, limits.max_block_xy, limits.max_block_z});
  const Dim3 block = dim3_of(shape.block);
  if (block.count() > limits.max_block_threads) {
    refuse(Cause::kShape, kernel,
           fmt::format("a block has {} threads, and {} allows {}", block.count(), config.name,
                       limits.max_block_threads));
  }
  if (kernel.max_threads && block.count() > *kernel.max_threads) {
    refuse(Cause::kBounds, kernel,
           fmt::format("a block has {} threads, and the kernel's launch bounds (.maxntid) allow {}",
                       block.count(), *kernel.max_threads));
  }
  if (kernel.required_block && block != *kernel.required_block) {
    refuse(Cause::kBounds, kernel,
           fmt::format("the block is {}, and the kernel requires {} (.reqntid)", text_of(block),
                       text_of(*kernel.required_block)));
  }
}

struct MissingUnit {
  const char *name, *key;
};
constexpr MissingUnit kNoClusters{"thread block clusters", "chip.clusters.present = true"};

std::optional<MissingUnit> missing_unit(const GpuConfig& config, const Instruction& instruction) {
  const SmConfig& sm = config.sm;
  const auto unless = [](bool present, MissingUnit unit) {
    return present ? std::nullopt : std::optional(unit);
  };
  constexpr MissingUnit kNoTensorCores{"tensor cores", "sm.tensor.present = true"};
  switch (instruction.action) {
    case Action::kWarpgroup:
      if (!sm.warpgroup.present)
        return MissingUnit{"warpgroup instructions (wgmma and setmaxnreg)", "sm.warpgroup.present = true"};
      if (!sm.tensor.present && opcode_of(instruction) == Opcode::kGmma) return kNoTensorCores;
      return unless(sm.has_counters(),
                    {"dependency counters for warpgroup instructions", "sm.dependences = \"counters\""});
    case Action::kBulkCopy:
      if (!sm.tma.present) return MissingUnit{"tensor memory accelerator", "sm.tma.present = true"};
      [[fallthrough]];
    case Action::kMbarrier:
      return unless(sm.divergence == Divergence::kIndependent,
                    {"independent thread scheduling for mbarriers", "sm.divergence = \"independent\""});
    case Action::kStoreAsync:
    case Action::kClusterArrive:
    case Action::kClusterWait:
      return unless(config.chip.clusters.present, kNoClusters);
    default:
      return unless(instruction.unit != Unit::kTensor || sm.tensor.present, kNoTensorCores);
  }
}

[[noreturn]] void refuse_unit(const GpuConfig& config, const Kernel& kernel, MissingUnit unit,
                              const std::string& user) {
  refuse(Cause::kMissingUnit, kernel,
         fmt::format("{} has no {}, which {} needs\n  note: use --gpu h100, or a description with {}",
                     config.name, unit.name, user, unit.key));
}

void check_units(const GpuConfig& config, const Kernel& kernel) {
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    if (const auto unit = missing_unit(config, kernel.code[pc]))
      refuse_unit(config, kernel, *unit, ptx_opcode(kernel, pc) + " at " + ptx_line(kernel, pc));
  }
}

// Offers only the remedies that would work.
std::string explain_too_few_registers(const GpuConfig& config, const BlockNeeds& needs) {
  const RegisterFileConfig& file = config.sm.registers;
  const std::uint32_t charged_threads = round_up(needs.threads, file.warp_unit * kWarpSize);
  const std::uint32_t taken = footprint_of(config, {charged_threads, needs.registers, 0}).registers;
  std::string text =
      fmt::format("a block does not fit: {} threads of {} registers take {}, and an SM of {} has {}",
                  needs.threads, needs.registers, taken, config.name, file.count);
  const std::uint32_t most_threads = largest_block(config, needs.registers);
  if (file.warp_unit > 1 && (most_threads == 0 || charged_threads - needs.threads >= kWarpSize)) {
    text += fmt::format("\n  note: registers are handed out for {} warps at a time{}", file.warp_unit,
                        most_threads == 0 ? ", and not even the smallest block fits" : "");
  }
  text += "\n  note: ";
  if (most_threads != 0) text += fmt::format("use at most {} threads in a block, or ", most_threads);
  for (std::uint32_t registers = needs.registers; registers >= kLeastRegisterLimit; --registers) {
    if (largest_block(config, registers) < needs.threads) continue;
    text += fmt::format("give --max-registers {}, or ", registers);
    break;
  }
  return text + fmt::format("raise sm.registers.count to {}", taken);
}

}  // namespace

std::optional<Dim3> checked_cluster(const GpuConfig& config, const Kernel& kernel,
                                    const std::optional<Extent>& given) {
  const std::optional<Dim3> cluster = given ? dim3_of(*given) : kernel.required_cluster;
  if (!cluster) {
    if (kernel.explicit_cluster)
      refuse(Cause::kCluster, kernel, "the kernel needs the shape of its clusters (.explicitcluster)");
    return cluster;
  }
  const auto refuse_shape = [&](const std::string& why) {
    refuse(Cause::kCluster, kernel, fmt::format("the cluster {} {}", text_of(*cluster), why));
  };
  const ClustersConfig& limits = config.chip.clusters;
  if (std::min({cluster->x, cluster->y, cluster->z}) == 0) refuse_shape("is empty");
  if (!limits.present && *cluster != Dim3{}) refuse_unit(config, kernel, kNoClusters, "the launch");
  if (kernel.required_cluster && *cluster != *kernel.required_cluster)
    refuse_shape(
        fmt::format("is not the kernel's {} (.reqnctapercluster)", text_of(*kernel.required_cluster)));
  if (std::max({cluster->x, cluster->y, cluster->z}) > limits.max_blocks ||
      cluster->count() > limits.max_blocks)
    refuse_shape(fmt::format("has more than the {} blocks that {} allows", limits.max_blocks, config.name));
  if (kernel.max_cluster_blocks && cluster->count() > *kernel.max_cluster_blocks) {
    refuse_shape(fmt::format("has more than the {} blocks that the kernel allows (.maxclusterrank)",
                             *kernel.max_cluster_blocks));
  }
  return cluster;
}

Occupancy check_launch(const GpuConfig& config, const Kernel& kernel, const LaunchShape& shape) {
  check_units(config, kernel);
  check_shape(config, kernel, shape);
  const std::optional<Dim3> given_cluster = checked_cluster(config, kernel, shape.cluster);
  const Dim3 cluster = given_cluster.value_or(Dim3{});
  if (shape.grid.x % cluster.x != 0 || shape.grid.y % cluster.y != 0 || shape.grid.z % cluster.z != 0) {
    refuse(Cause::kCluster, kernel,
           fmt::format("the grid {} is not a multiple of the cluster {}", text_of(shape.grid),
                       text_of(cluster)));
  }
  if (kernel.parameter_bytes > config.chip.launch.max_parameter_bytes) {
    refuse(Cause::kArguments, kernel,
           fmt::format("its parameters take {} bytes, and {} allows {}", kernel.parameter_bytes, config.name,
                       config.chip.launch.max_parameter_bytes));
  }
  if (kernel.local_bytes > kMaxLocalBytes) {
    refuse(Cause::kResources, kernel,
           fmt::format("a thread needs {} bytes of local memory, and can have {}", kernel.local_bytes,
                       kMaxLocalBytes));
  }
  const std::uint64_t shared_bytes = std::uint64_t{kernel.shared_bytes} + shape.shared_bytes;
  if (shared_bytes > config.sm.shared_memory.max_block_bytes) {
    refuse(Cause::kSharedMemory, kernel,
           fmt::format(
               "a block does not fit: it needs {} bytes of shared memory ({} static, {} dynamic), and {} "
               "allows {}",
               shared_bytes, kernel.shared_bytes, shape.shared_bytes, config.name,
               config.sm.shared_memory.max_block_bytes));
  }

  const BlockNeeds needs{shape.block.x * shape.block.y * shape.block.z, kernel.allocated_registers(),
                         static_cast<std::uint32_t>(shared_bytes), std::nullopt, given_cluster.has_value()};
  const BlockFootprint block = footprint_of(config, needs);
  Occupancy occupancy = occupancy_of(config, needs);
  if (occupancy.blocks_per_sm == 0 && occupancy.limit == "registers")
    refuse(Cause::kResources, kernel, explain_too_few_registers(config, needs));
  if (occupancy.blocks_per_sm == 0) {
    refuse(Cause::kResources, kernel,
           fmt::format(
               "a block does not fit: it takes {} warps and {} bytes of shared memory, and an SM of {} has "
               "{} and {}",
               block.warps, block.shared_bytes, config.name, config.sm.max_warps,
               config.sm.shared_memory.bytes));
  }

  const std::uint64_t blocks = dim3_of(shape.grid).count();
  const std::uint64_t resident =
      resident_clusters(config, occupancy.blocks_per_sm, cluster.count()) * cluster.count();
  if (resident == 0) {
    refuse(Cause::kCluster, kernel,
           fmt::format(
               "a cluster of {} blocks does not fit: an SM holds {} of them, and no group of {}'s {} SMs is "
               "large enough (chip.clusters.groups)",
               cluster.count(), occupancy.blocks_per_sm, config.name, config.chip.sms));
  }
  if (shape.cooperative && blocks > resident) {
    refuse(Cause::kNotResident, kernel,
           fmt::format("a cooperative grid of {} blocks is more than the {} that {} holds at once", blocks,
                       resident, config.name));
  }
  return occupancy;
}

std::vector<std::byte> pack_arguments(const Kernel& kernel, const std::vector<Argument>& arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    refuse(Cause::kArguments, kernel,
           fmt::format("it takes {} arguments, and got {}", kernel.parameters.size(), arguments.size()));
  }
  std::vector<std::byte> packed(kernel.parameter_bytes);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& parameter = kernel.parameters[index];
    const std::vector<std::byte>& bytes = arguments[index].bytes;
    if (bytes.size() != parameter.bytes) {
      refuse(Cause::kArguments, kernel,
             fmt::format("argument {} has {} bytes, and the parameter '{}' (.{}) has {}", index + 1,
                         bytes.size(), parameter.name, parameter.type, parameter.bytes));
    }
    std::ranges::copy(bytes, packed.begin() + parameter.offset);
  }
  return packed;
}

}  // namespace heddle
