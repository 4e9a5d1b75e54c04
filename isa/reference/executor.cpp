#include "isa/reference/executor.h"

#include <algorithm>
#include <utility>

#include "isa/machine/instruction_table.h"
#include "isa/machine/texture.h"

namespace heddle::reference {
namespace {

constexpr std::uint32_t kLongestSleep = 1'000'000;  // nanoseconds

bool names_clock(const Operand& source) {
  return source.kind == Operand::Kind::kSpecial && is_clock(static_cast<SpecialRegister>(source.value));
}

bool may_poll(const Instruction& instruction) {
  const Access& access = instruction.access;
  if (instruction.action != Action::kMemory) return instruction.action == Action::kSleep;
  return access.kind == AccessKind::kAtomic ||
         (access.kind == AccessKind::kLoad &&
          (access.synchronizing || access.cache == CachePolicy::kBypassL1));
}

}  // namespace

bool reads_clock(const Instruction& instruction) {
  return std::any_of(instruction.sources.begin(), instruction.sources.end(), names_clock);
}

Executor::Executor(const Launch& launch, GlobalMemory& memory, Monitors monitors, PhaseTests tests)
    : kernel_(*launch.kernel),
      launch_(launch),
      memory_(memory),
      monitors_(monitors),
      port_(launch, memory, monitors, counts_),
      async_port_(launch, memory, monitors, port_),
      multiplier_(launch, memory, monitors),
      tests_(tests) {
  steps_.reserve(kernel_.code.size());
  for (const Instruction& instruction : kernel_.code) steps_.push_back(decode(instruction));
}

Executor::Step Executor::decode(const Instruction& instruction) const {
  Step step{.function = instruction.function,
            .modifiers = instruction.modifiers,
            .guarded = instruction.guard.kind != Operand::Kind::kNone,
            .polls = may_poll(instruction),
            .reads_clock = reads_clock(instruction)};
  if (instruction.action != Action::kCompute || !monitors_.empty() || kernel_.rows() == 0 ||
      instruction.sources.size() > step.sources.size() || instruction.results.size() > step.results.size()) {
    return step;
  }
  for (const Operand& result : instruction.results) {
    if (!result.is_row()) return step;
    step.results[step.result_count++] = result.value;
  }
  for (const Operand& operand : instruction.sources) {
    if (operand.kind >= Operand::Kind::kSpecial || operand.reading != Reading::kWord) return step;
    // The FP64 unit leaves a NaN's sign alone, which only read_sources knows.
    if (instruction.unit == Unit::kFloat64 && (operand.negate || operand.absolute)) return step;
    const std::uint32_t keep = operand.absolute ? 0x7fff'ffff : 0xffff'ffff;
    const std::uint32_t sign = operand.kind == Operand::Kind::kPredicate ? 1 : 0x8000'0000;
    const std::uint32_t flip = operand.negate ? sign : 0;
    const bool in_bank = operand.kind == Operand::Kind::kConstant;
    const std::uint32_t word = in_bank ? launch_.constant_bank[operand.value / 4] : operand.value;
    step.sources[step.source_count++] =
        operand.is_row() ? Source{operand.value, keep, flip} : Source{0, 0, (word & keep) ^ flip};
  }
  step.quick = true;
  return step;
}

// Runs up to the next instruction that is not quick, and returns how many that were.
HEDDLE_VECTORIZED std::uint32_t Executor::run_quick_steps(WarpState& warp) {
  Row* const registers = warp.registers;
  const LaneMask active = warp.paths.active();
  const std::uint32_t first = warp.pc;
  std::uint32_t pc = first;
  for (const Step* step = &steps_[pc]; step->quick; ++step, ++pc) {
    const LaneMask lanes = step->guarded ? guarded_lanes(kernel_.code[pc], registers, active) : active;
    if (lanes == 0) continue;
    for (unsigned index = 0; index < step->source_count; ++index) {
      const auto [row, keep, flip] = step->sources[index];
      const Row& from = registers[row];
      Row& to = sources_[index];
#pragma GCC ivdep
      for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = (from[lane] & keep) ^ flip;
    }
    step->function(sources_.data(), results_.data(), step->modifiers, lanes);
    if (lanes != kAllLanes) {
      write_results(kernel_.code[pc], results_.data(), lanes, registers);
      continue;
    }
    for (unsigned index = 0; index < step->result_count; ++index) {
      const Row& from = results_[index];
      Row& to = registers[step->results[index]];
#pragma GCC ivdep
      for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = from[lane];
    }
  }
  warp.pc = pc;
  return pc - first;
}

void Executor::start(Cluster& cluster, std::uint64_t index, Divergence divergence) {
  cluster.start(index, divergence);
  results_ = {};  // ldmatrix leaves them as they are if no lane has an address
}

Executor::Pause Executor::run(ThreadBlock& block, WarpState& warp, Turn turn) {
  warp.wait = {};
  for (std::uint32_t retries = 0;;) {
    const LaneMask active = warp.paths.active();
    const std::uint64_t executed = 1 + (steps_[warp.pc].quick ? run_quick_steps(warp) : 0);
    warp.executed += executed;
    counts_.warp_instructions += executed;
    counts_.thread_instructions += executed * count_ones(active);

    const std::uint32_t pc = warp.pc;
    const Instruction& instruction = kernel_.code[pc];
    const LaneMask lanes = guarded_lanes(instruction, warp.registers, active);
    for (Monitor* monitor : monitors_) monitor->executing(block, warp, instruction, lanes);
    if (steps_[pc].polls && turn.polls != 0) --turn.polls;
    clock_read_ |= steps_[pc].reads_clock;
    if (!execute(block, warp, instruction, lanes)) return Pause::kBlocked;
    if (warp.pc > pc) continue;
    if (warp.wait.kind != Wait::Kind::kNothing && ++retries >= turn.polls) {
      block.suspend(warp);
      return Pause::kBlocked;
    }
    if (turn.polls == 0) return Pause::kPolling;
    if (--turn.loops == 0) return Pause::kOutOfTime;
  }
}

// Moves the warp's pc on. Returns false if the warp's turn is over.
bool Executor::execute(ThreadBlock& block, WarpState& warp, const Instruction& instruction, LaneMask lanes) {
  if (lanes != 0 && !instruction.sources.empty()) {
    // One clock for all warps, at an instruction a nanosecond, so that waits on it end.
    read_sources(instruction, warp.registers, warp.identity.place(),
                 warp.identity.launch->constant_bank.data(), {.cycle = counts_.warp_instructions + slept_},
                 sources_.data());
  }
  if (redirects(instruction.action)) return control(block, warp, instruction, lanes);
  if (instruction.action >= Action::kMbarrier && lanes != 0)
    return execute_async({block, warp, instruction, lanes, sources_.data(), results_.data()});
  if (instruction.action == Action::kPush) {
    warp.paths.apply({Action::kPush, warp.pc, instruction.target, lanes});
  } else if (lanes != 0) {
    switch (instruction.action) {
      case Action::kCompute:
        instruction.function(sources_.data(), results_.data(), instruction.modifiers, lanes);
        break;
      case Action::kMemory:
        if (!is_plain(instruction.access)) make_plain(instruction, launch_.bank_address, sources_.data());
        if (const Access& access = instruction.access; access.reports_success) {
          port_.access(block, warp, lanes_that_try(access, sources_.data(), lanes), sources_.data(),
                       results_.data());
          report_success(access, sources_.data(), lanes, results_.data());
        } else {
          port_.access(block, warp, lanes, sources_.data(), results_.data());
        }
        break;
      case Action::kTexture:
        read_textures(instruction, warp.pc, sources_.data(), results_.data(), lanes, warp.identity, memory_);
        break;
      case Action::kBarrierResult:
        results_[0].fill(warp.barrier_result);
        results_[1].fill(warp.barrier_result != 0);
        break;
      case Action::kSleep:
        slept_ += std::min(sources_[0][std::countr_zero(lanes)], kLongestSleep);
        break;
      case Action::kTrap:
        throw explain(*check_control(instruction, warp.pc, sources_.data(), lanes, warp.identity), memory_);
      default:  // every access and copy is already complete
        break;
    }
    if (!instruction.results.empty())
      write_results(instruction, results_.data(), lanes, warp.registers, kernel_.registers);
  }
  ++warp.pc;
  return true;
}

bool Executor::execute_async(const AsyncPort::Request& request) {
  ThreadBlock& block = request.block;
  WarpState& warp = request.warp;
  const Instruction& instruction = request.instruction;
  if (!is_plain(instruction.access)) make_plain(instruction, launch_.bank_address, sources_.data());
  bool goes_on = true;
  switch (opcode_of(instruction)) {
    using enum Opcode;
    case kMbarrierInit:
    case kMbarrierInvalidate:
    case kMbarrierUpdate:
      async_port_.update_mbarriers(request);
      break;
    case kMbarrierTest:
      if (!test_mbarriers(request)) return false;
      break;
    case kBulkCopy:
    case kTensorCopy:
      async_port_.copy(request);
      break;
    case kStoreAsync:
      async_port_.store(request);
      break;
    case kClusterArrive:
      block.cluster().arrive(block, warp);
      open_cluster_barrier(block.cluster());
      break;
    case kClusterWait:
      goes_on = !block.cluster().must_wait(block, warp);
      if (goes_on) {
        for (Monitor* monitor : monitors_) monitor->passed_cluster_barrier(block, warp);
      } else {
        block.hold(warp, Wait::Kind::kCluster);
      }
      break;
    case kGmma:
      goes_on = multiplier_.issue(block, warp, request.lanes, request.sources);
      break;
    case kSetRegisters:
      results_[0].fill(block.set_registers(warp, instruction.modifiers));
      break;
    default:  // every product is already complete, and so is every earlier grid
      break;
  }
  write_results(instruction, results_.data(), request.lanes, warp.registers, kernel_.registers);
  ++warp.pc;
  return goes_on;
}

// Returns false if the warp has gone to sleep, and will execute the test again.
bool Executor::test_mbarriers(const AsyncPort::Request& request) {
  WarpState& warp = request.warp;
  const bool fails = async_port_.test_mbarriers(request) != 0;
  if (tests_ == PhaseTests::kReluctant && !fails) {
    warp.may_fail_test = !warp.may_fail_test;
    if (warp.may_fail_test) results_[0].fill(0);
  }
  if (tests_ != PhaseTests::kPatient || std::exchange(warp.may_fail_test, false) || !fails) return true;
  request.block.suspend(warp);
  return false;
}

void Executor::open_cluster_barrier(Cluster& cluster) const {
  if (!cluster.open_barrier()) return;
  for (Monitor* monitor : monitors_) monitor->cluster_barrier_opened(cluster);
  for (ThreadBlock& block : cluster.blocks()) {
    for (WarpState& warp : block.warps()) {
      if (warp.wait.kind != Wait::Kind::kCluster) continue;
      block.release(warp);
      for (Monitor* monitor : monitors_) monitor->passed_cluster_barrier(block, warp);
    }
  }
}

bool Executor::control(ThreadBlock& block, WarpState& warp, const Instruction& instruction, LaneMask lanes) {
  if (chooses_lanes(instruction.action))
    lanes = branching_lanes(instruction, lanes, warp.paths.live(), sources_.data());
  const bool has_operands = lanes != 0 && !instruction.sources.empty();
  if (has_operands) {
    if (const auto fault = check_control(instruction, warp.pc, sources_.data(), lanes, warp.identity)) {
      throw explain(*fault, memory_);
    }
  }
  bool at_barrier = false;
  if (has_operands && instruction.action != Action::kBarrier) {
    for (const ControlStep& step : control_steps(instruction, warp.pc, lanes, sources_.data())) {
      warp.paths.apply(step);
    }
  } else {
    if (has_operands) note_arrival(warp, instruction, lanes);
    at_barrier = warp.paths.apply({instruction.action, warp.pc, instruction.target, lanes});
  }
  if (warp.paths.active() != 0) warp.pc = warp.paths.pc();
  if (at_barrier) {
    for (Monitor* monitor : monitors_) monitor->arrived(block, warp);
    block.arrive(warp);
  } else if (warp.paths.active() != 0) {
    return true;
  } else if (warp.paths.live() == 0) {
    block.retire(warp);
    open_cluster_barrier(block.cluster());
    if (block.live() == 0) {
      for (Monitor* monitor : monitors_) monitor->block_ended(block);
    }
  } else {
    block.abandon(warp);
  }
  open_barriers(block);
  return false;
}

void Executor::note_arrival(WarpState& warp, const Instruction& instruction, LaneMask lanes) const {
  const unsigned first = std::countr_zero(lanes);
  Arrival& arrival = warp.arrival;
  arrival.barrier = sources_[0][first];
  arrival.threads = instruction.sources.size() > 1 ? sources_[1][first] : 0;
  arrival.pc = warp.pc;
  arrival.mode = static_cast<BarrierMode>(instruction.modifiers);
  if (instruction.sources.size() < 3) return;
  const LaneMask votes = true_lanes(sources_[2]);
  arrival.true_votes += count_ones(lanes & votes);
  arrival.false_votes += count_ones(lanes & ~votes);
}

void Executor::open_barriers(ThreadBlock& block) const {
  while (const auto opening = block.open_barrier()) {
    for (Monitor* monitor : monitors_) monitor->opened(block, *opening);
  }
}

}  // namespace heddle::reference
