#include "systemc/sm/sm.h"

#include "systemc/memory/sm_memory.h"
#include "systemc/sm/barrier_unit.h"
#include "systemc/sm/block_manager.h"
#include "systemc/sm/branch_unit.h"
#include "systemc/sm/constant_cache.h"
#include "systemc/sm/execution_unit.h"
#include "systemc/sm/fetch.h"
#include "systemc/sm/issue.h"
#include "systemc/sm/memory_port.h"
#include "systemc/sm/memory_queue.h"
#include "systemc/sm/register_file.h"
#include "systemc/sm/scoreboard.h"
#include "systemc/sm/shuffle_unit.h"
#include "systemc/sm/sync_stack.h"
#include "systemc/sm/texture_unit.h"
#include "systemc/sm/write_back.h"

namespace heddle {
namespace {

template <class Factory, class Model, class... Arguments>
auto build(const Factory& factory, Model model, Arguments&&... arguments) {
  return factory ? factory(arguments...) : model(arguments...);
}

std::string_view describe(Stall stall) {
  switch (stall) {
    case Stall::kLongMemory:
      return "a load from memory";
    case Stall::kFence:
      return "its earlier accesses to complete";
    case Stall::kSleep:
      return "the end of a sleep";
    default:
      return "";
  }
}

bool waits_for_outside(Stall stall) {
  return stall == Stall::kFetch || stall == Stall::kShortMemory || stall == Stall::kLongMemory ||
         stall == Stall::kMemoryQueue || stall == Stall::kFence || stall == Stall::kSleep;
}

}  // namespace

SmEnvironment::SmEnvironment(const GpuConfig& config, ClockDomain& clock, const GlobalMemory& memory)
    : config(config), clock(clock), memory(memory), decoder(std::make_unique<Decoder>(config.sm)) {}

SmEnvironment::~SmEnvironment() = default;

struct Sm::Blocks {
  Blocks(SmEnvironment& environment, unsigned index);
  void connect_front_end();
  void connect_datapath();
  void connect_control();
  void connect_memory();
  void route(Route route, OperationBus::In& port);

  ClockGroup clock;
  SmContext context;

  BlockManager block_manager;
  Fetch fetch{"fetch", context};
  std::unique_ptr<Scoreboard> scoreboard;
  Issue issue{"issue", context};
  RegisterFile registers{"registers", context};
  ExecutionUnit lanes{"lanes", context, kMaxIssues};
  ExecutionUnit sfu{"sfu", context, kUnitResults};
  ExecutionUnit fp64{"fp64", context, kUnitResults};
  ExecutionUnit tensor{"tensor", context, kUnitResults};
  ShuffleUnit shuffle{"shuffle", context};
  WriteBack write_back{"write_back", context};
  BranchUnit branch_unit{"branch_unit", context};
  std::unique_ptr<SyncStack> sync_stack;
  BarrierUnit barrier{"barrier", context};
  MemoryQueue memory_queue{"memory_queue", context};
  MemoryPort memory_port{"memory_port", context};
  ConstantCache constant_cache{"constant_cache", context};
  TextureUnit texture{"texture", context};
  std::unique_ptr<LoadStoreUnit> lsu;
  SmMemory memory;

  WarpStartBus started;
  Bus<Activity> activity;
  WarpsBus halt, halted, drained, exited, arrived, resumed, credited, missed, dequeued, read_late;
  FetchedBus fetched;
  Bus<Clearance> cleared;
  OperationBus issued;
  std::array<OperationBus, kRouteCount> routed;
  EarlyResultBus early_results;
  LateResultBus late_results;
  GrantBus granted;
  WriteBus written;
  WarpStepBus steps;
  RedirectBus redirects;
  BarrierRequestBus barrier_requests;
  Fifo<Operation> unread, addressed, shuffled, constant_loads, texture_reads;
  Fifo<LsuRequest> lsu_requests;
  LsuResultBus lsu_results;
  LsuEventBus lsu_events;
};

Sm::Blocks::Blocks(SmEnvironment& environment, unsigned index)
    : clock(environment.clock),
      context{.config = environment.config.sm,
              .clock = clock,
              .memory = environment.memory,
              .observers = environment.observers,
              .index = index,
              .picoseconds_per_cycle = environment.config.chip.picoseconds_per_cycle()},
      block_manager("block_manager", context, *environment.decoder),
      scoreboard(build(environment.factories.scoreboard, make_scoreboard_model, "scoreboard", context)),
      sync_stack(build(environment.factories.sync_stack, make_sync_stack_model, "sync_stack", context)),
      lsu(build(environment.factories.lsu, make_lsu_model, "lsu", clock, environment.config.lsu)),
      memory("memory", clock, environment.config.memory) {
  connect_front_end();
  connect_datapath();
  connect_control();
  connect_memory();
}

void Sm::Blocks::connect_front_end() {
  connect(started, block_manager.warp_o, fetch.start_i, scoreboard->start_i, issue.start_i, registers.start_i,
          branch_unit.start_i, sync_stack->start_i, barrier.start_i, memory_port.start_i,
          constant_cache.start_i, texture.start_i);
  connect(activity, block_manager.activity_o, issue.activity_i);
  connect(fetched, fetch.fetched_o, scoreboard->fetched_i, issue.fetched_i);
  connect(missed, fetch.missed_o, issue.missed_i);
  connect(credited, issue.credit_o, fetch.credit_i);
  connect(cleared, scoreboard->cleared_o, issue.cleared_i);
  connect(drained, scoreboard->drained_o, block_manager.drained_i);
}

void Sm::Blocks::connect_datapath() {
  connect(issued, issue.issued_o, registers.issued_i);
  route(Route::kLanes, lanes.operation_i);
  route(Route::kSfu, sfu.operation_i);
  route(Route::kFloat64, fp64.operation_i);
  route(Route::kTensor, tensor.operation_i);
  connect(early_results, lanes.result_o, sfu.result_o, fp64.result_o, tensor.result_o, shuffle.result_o,
          write_back.early_i, scoreboard->early_i);
  connect(late_results, memory_port.result_o, constant_cache.result_o, texture.result_o, barrier.answer_o,
          write_back.late_i);
  connect(granted, write_back.granted_o, scoreboard->granted_i);
  connect(written, write_back.write_o, registers.write_i);
}

void Sm::Blocks::connect_control() {
  route(Route::kBranchUnit, branch_unit.operation_i);
  route(Route::kBarrierUnit, barrier.question_i);
  connect(steps, branch_unit.step_o, sync_stack->step_i);
  connect(redirects, sync_stack->redirect_o, fetch.redirect_i);
  connect(barrier_requests, branch_unit.barrier_o, barrier.request_i);
  connect(arrived, sync_stack->arrived_o, barrier.arrived_i);
  connect(halt, block_manager.halt_o, fetch.halt_i);
  connect(halted, fetch.halted_o, barrier.halted_i, block_manager.halted_i);
  connect(exited, sync_stack->exited_o, barrier.stopped_o, barrier.exited_i, scoreboard->exited_i,
          issue.exited_i);
  connect(resumed, barrier.resume_o, branch_unit.resume_o, memory_port.resume_o, fetch.resume_i);
}

void Sm::Blocks::connect_memory() {
  route(Route::kMemoryQueue, memory_queue.operation_i);
  connect(dequeued, memory_queue.dequeued_o, issue.dequeued_i);
  connect(unread, memory_queue.operation_o, registers.late_i);
  connect(read_late, registers.read_o, scoreboard->read_i);
  connect(addressed, registers.late_o, memory_port.operation_i);
  connect(shuffled, memory_port.shuffle_o, shuffle.operation_i);
  connect(constant_loads, memory_port.constant_o, constant_cache.load_i);
  connect(texture_reads, memory_port.texture_o, texture.operation_i);
  connect(lsu_requests, memory_port.request_o, lsu->request_i);
  connect(lsu_results, lsu->result_o, memory_port.result_i);
  connect(lsu_events, lsu->event_o, memory_port.event_i);
  memory.connect(SmMemory::Client::kLsu, lsu->line_o, lsu->reply_i);
  memory.connect(SmMemory::Client::kInstructions, fetch.line_o, fetch.reply_i);
  memory.connect(SmMemory::Client::kConstants, constant_cache.line_o, constant_cache.reply_i);
  memory.connect(SmMemory::Client::kTexture, texture.line_o, texture.reply_i);
  memory.connect_fences(memory_port.fence_o, memory_port.fenced_i);
}

void Sm::Blocks::route(Route route, OperationBus::In& port) {
  const auto index = static_cast<unsigned>(route);
  connect(routed[index], registers.route_o[index], port);
}

Sm::Sm(const sc_core::sc_module_name& name, SmEnvironment& environment, unsigned index)
    : sc_module(name), blocks_(std::make_unique<Blocks>(environment, index)) {}

Sm::~Sm() = default;

Fifo<BlockStart>::In& Sm::start_i() { return blocks_->block_manager.start_i; }
Fifo<BlockEnd>::Out& Sm::end_o() { return blocks_->block_manager.end_o; }
SmMemory& Sm::memory() { return blocks_->memory; }
ClockGroup& Sm::clock() { return blocks_->clock; }
Cycle Sm::last_issue() const { return blocks_->issue.last_issue(); }
std::uint64_t Sm::warp_instructions() const { return blocks_->issue.warp_instructions(); }
std::uint64_t Sm::finished_warps() const { return blocks_->block_manager.finished_warps(); }

void Sm::take_work(std::uint64_t launch, Counters* counters) {
  const auto instructions = blocks_->registers.take_counts(launch);
  const auto accesses = blocks_->lsu->take_counts(launch);
  if (counters == nullptr) return;
  const RegisterFile::InstructionCounts issued = instructions.value_or(RegisterFile::InstructionCounts{});
  counters->add("warp_instructions", issued.warps);
  counters->add("thread_instructions", issued.threads);
  counters->add("enabled_thread_instructions", issued.enabled_threads);
  accesses.value_or(LsuCounts{}).report(*counters);
}

void Sm::empty_caches() {
  blocks_->fetch.empty_cache();
  blocks_->constant_cache.empty_cache();
}

std::vector<StuckWarp> Sm::stuck_warps() const {
  std::vector<StuckWarp> stuck;
  for (unsigned slot : SetBits(blocks_->block_manager.resident_warps())) {
    const Stall stall = blocks_->issue.stall_of(slot);
    if (stall == Stall::kIdle) continue;
    StuckWarp& warp = stuck.emplace_back();
    warp.warp = blocks_->registers.identity(slot);
    warp.pc = blocks_->issue.pc_of(slot);
    warp.active = blocks_->fetch.active_lanes(slot);
    warp.waits_for = stall == Stall::kBarrier ? blocks_->barrier.wait_of(slot) : std::string(describe(stall));
    warp.entries = blocks_->sync_stack->entries(slot);
    if (warp.active == 0) warp.waits_for = "its own lanes, which wait for each other";
    warp.held = warp.active == 0 || (stall == Stall::kBarrier && !warp.waits_for.empty());
    warp.in_transit = !warp.held && waits_for_outside(stall);
  }
  return stuck;
}

}  // namespace heddle
