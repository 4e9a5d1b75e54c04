#include "testbench/tools/report/arithmetic.h"

#include <algorithm>

#include "isa/machine/instruction_table.h"
#include "isa/machine/warpgroup.h"

namespace heddle {
namespace {

struct Work {
  const char* kind;
  double operations;  // for each lane
};

Work work_of(const Instruction& instruction) {
  switch (opcode_of(instruction)) {
    case Opcode::kFadd:
    case Opcode::kFmul:
      return {"FP32", 1};
    case Opcode::kFfma:
      return {"FP32", 2};
    case Opcode::kDadd:
    case Opcode::kDmul:
      return {"FP64", 1};
    case Opcode::kDfma:
      return {"FP64", 2};
    case Opcode::kHadd2:
    case Opcode::kHmul2:
      return {"FP16", 2};
    case Opcode::kHfma2:
      return {"FP16", 4};
    case Opcode::kHmma:
    case Opcode::kImma:
    case Opcode::kDmma: {
      const auto mode = decode<MatrixMode>(instruction.modifiers);
      return {"tensor", 2.0 * mode.rows() * 8 * mode.depth / kWarpSize};
    }
    case Opcode::kGmma: {
      const auto mode = decode<WarpgroupMode>(instruction.modifiers);
      const unsigned depth = 256 / bits_of(mode.a);
      return {"tensor", 2.0 * 16 * 8 * mode.steps * depth / kWarpSize};
    }
    default:
      return {"integer",
              instruction.unit == Unit::kInteger || instruction.unit == Unit::kMultiply ? 1.0 : 0.0};
  }
}

}  // namespace

Operations peak_operations(const GpuConfig& config) {
  const SmConfig& sm = config.sm;
  const double scheduler_cycles = 1e6 * config.chip.sm_clock_mhz * config.chip.sms * sm.issue.schedulers;
  const double issue_lanes = 1.0 * kWarpSize * (sm.issue.dual ? 2 : 1) / sm.issue.interval;
  const auto lanes = [&](const UnitConfig& unit) {
    return std::min(issue_lanes, 1.0 * unit.lanes * unit.pipes.size());
  };
  constexpr double kTensorPass = 2 * 16 * 8 * 16;
  const double pass_cycles =
      sm.warpgroup.present ? std::min(sm.tensor.interval, sm.warpgroup.step_cycles) : sm.tensor.interval;
  Operations peaks{
      {"FP32", 2 * lanes(sm.float32)},
      {"FP64", 2 * lanes(sm.float64)},
      {"FP16", 4 * lanes(sm.float16)},
      {"tensor", sm.tensor.present ? kTensorPass / pass_cycles : 0},
      {"integer",
       std::min(issue_lanes,
                lanes(sm.integer) + (sm.integer.pipes == sm.multiply.pipes ? 0 : lanes(sm.multiply)))}};
  std::erase_if(peaks, [](const auto& peak) { return peak.second == 0; });
  for (auto& [kind, peak] : peaks) peak *= scheduler_cycles;
  return peaks;
}

Operations operations_of(const LaunchProfile& launch) {
  Operations totals;
  for (std::size_t pc = 0; pc < launch.instructions.size(); ++pc) {
    const Work work = work_of(launch.kernel->code[pc]);
    const double operations = work.operations * launch.instructions[pc].working_lanes;
    if (operations != 0) totals[work.kind] += operations;
  }
  return totals;
}

}  // namespace heddle
