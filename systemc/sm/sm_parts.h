#pragma once

// The blocks of an SM and the wires between them, for either kind of netlist.

#include <deque>
#include <optional>

#include "systemc/lsu/lsu_ports.h"
#include "systemc/memory/sm_memory.h"
#include "systemc/sm/async/cluster_port.h"
#include "systemc/sm/async/mbarrier_unit.h"
#include "systemc/sm/async/tma_unit.h"
#include "systemc/sm/async/warpgroup_unit.h"
#include "systemc/sm/barrier_unit.h"
#include "systemc/sm/block_manager.h"
#include "systemc/sm/branch_unit.h"
#include "systemc/sm/constant_cache.h"
#include "systemc/sm/context_store.h"
#include "systemc/sm/decode.h"
#include "systemc/sm/execution_unit.h"
#include "systemc/sm/fetch.h"
#include "systemc/sm/issue.h"
#include "systemc/sm/memory_port.h"
#include "systemc/sm/memory_queue.h"
#include "systemc/sm/register_file.h"
#include "systemc/sm/scoreboard.h"
#include "systemc/sm/shuffle_unit.h"
#include "systemc/sm/sm.h"
#include "systemc/sm/sm_prefetch.h"
#include "systemc/sm/sync_stack.h"
#include "systemc/sm/texture_unit.h"
#include "systemc/sm/write_back.h"

namespace heddle {

struct SmParts {
  SmParts(SmEnvironment& environment, ClockDomain& domain, unsigned index)
      : environment(environment), index(index), clock(domain), monitor(environment.host, index) {}

  // The blocks of one clock group share a context.
  SmContext& context_for(ClockGroup& group);
  // For a netlist's on_add.
  std::function<void(Block&, const char*)> offer_to_stand_ins();

  SmEnvironment& environment;
  unsigned index;
  ClockGroup clock;
  SmMonitor monitor;
  std::deque<SmContext> contexts;
  std::optional<SmMemory> memory;
  std::shared_ptr<void> netlist;
  std::vector<ClockGroup*> groups;  // that hold its blocks
  SmStreams streams;
  SmPrefetch prefetch{*this};

  // For the driver and for messages.
  BlockManager* block_manager = nullptr;
  Fetch* fetch = nullptr;
  Issue* issue = nullptr;
  RegisterFile* registers = nullptr;
  SyncStack* sync_stack = nullptr;
  BarrierUnit* barrier = nullptr;
  MemoryPort* memory_port = nullptr;
  MbarrierUnit* mbarrier = nullptr;
  ClusterPort* cluster_port = nullptr;
  WarpgroupUnit* warpgroup = nullptr;
  LoadStoreUnit* lsu = nullptr;
};

void build_from_pins(SmParts& parts);

template <class Net>
class SmBuilder {
 public:
  SmBuilder(SmParts& parts, Net& netlist) : parts_(parts), net_(netlist) {
    parts.memory.emplace("memory", netlist, parts.environment.config.memory, caches_);
    wire_front_end();
    wire_datapath();
    wire_control();
    wire_preemption();
    wire_memory();
    wire_async_units();
    parts.streams = {
        &net_.export_input(block_manager_.start_i),  &net_.export_output(block_manager_.end_o),
        &net_.export_input(caches_.l1->fence_i[1]),  &net_.export_output(caches_.l1->fenced_o[1]),
        &net_.export_output(cluster_port_.packet_o), &net_.export_input(cluster_port_.packet_i)};
    parts.groups = net_.groups();
  }

 private:
  using E = typename Net::Ends;

  template <template <class> class Ports, class Part>
  Ports<E>& add(const char* name, Part*& block) {
    return net_.template add<Ports>(block, name, [&](const char* name, ClockGroup& clock) {
      return std::make_unique<Part>(name, parts_.context_for(clock));
    });
  }
  template <template <class> class Ports, class Part>
  Ports<E>& add(const char* name) {
    Part* unused = nullptr;
    return add<Ports>(name, unused);
  }
  LsuPorts<E>& add_lsu() {
    auto& ports = net_.template add<LsuPorts>(parts_.lsu, "lsu", [&](const char* name, ClockGroup& clock) {
      return make_lsu_model(name, clock, parts_.environment.config.lsu);
    });
    parts_.lsu->name_accesses_by(parts_.monitor.access_sites());
    return ports;
  }

  void wire(auto& writer, auto&... readers) { net_.bus(std::tie(writer), readers...); }

  void wire_front_end() {
    wire(block_manager_.warp_o, context_store_.start_i, fetch_.start_i, decode_.start_i, scoreboard_.start_i,
         issue_.start_i, registers_.start_i, branch_unit_.start_i, sync_stack_.start_i, barrier_.start_i,
         memory_port_.start_i, constant_cache_.start_i, texture_.start_i, mbarrier_.start_i, tma_.start_i,
         cluster_port_.start_i, warpgroup_.start_i);
    wire(block_manager_.activity_o, issue_.activity_i);
    wire(fetch_.fetched_o, decode_.fetched_i);
    wire(decode_.decoded_o, scoreboard_.decoded_i, issue_.decoded_i);
    wire(fetch_.missed_o, issue_.missed_i);
    wire(issue_.credit_o, fetch_.credit_i);
    wire(scoreboard_.ready_o, issue_.ready_i);
    wire(scoreboard_.drained_o, block_manager_.drained_i);
  }

  void wire_datapath() {
    wire(issue_.issued_o, registers_.issued_i);
    wire(registers_.lanes_o, lanes_.operation_i);
    wire(registers_.sfu_o, sfu_.operation_i);
    wire(registers_.fp64_o, fp64_.operation_i);
    wire(registers_.tensor_o, tensor_.operation_i);
    net_.bus(std::tie(lanes_.result_o, sfu_.result_o, fp64_.result_o, tensor_.result_o, shuffle_.result_o),
             write_back_.early_i);
    net_.bus(std::tie(lanes_.retire_o, sfu_.retire_o, fp64_.retire_o, tensor_.retire_o, shuffle_.retire_o,
                      write_back_.retire_o),
             scoreboard_.retire_i);
    net_.stream(memory_port_.result_o[0], write_back_.late_i[0]);
    net_.stream(memory_port_.result_o[1], write_back_.late_i[1]);
    net_.stream(constant_cache_.result_o, write_back_.late_i[2]);
    net_.stream(texture_.result_o, write_back_.late_i[3]);
    net_.stream(barrier_.answer_o, write_back_.late_i[4]);
    wire(write_back_.write_o, registers_.write_i);
  }

  void wire_control() {
    wire(registers_.branch_o, branch_unit_.operation_i);
    wire(registers_.news_o, fetch_.news_i);
    wire(registers_.barrier_o, barrier_.question_i);
    wire(branch_unit_.step_o, sync_stack_.step_i);
    wire(sync_stack_.redirect_o, fetch_.redirect_i);
    wire(branch_unit_.barrier_o, barrier_.request_i);
    wire(sync_stack_.arrived_o, barrier_.arrived_i);
    net_.bus(std::tie(sync_stack_.exited_o, barrier_.stopped_o), barrier_.exited_i, scoreboard_.exited_i,
             issue_.exited_i, cluster_port_.exited_i);
    net_.bus(std::tie(branch_unit_.resume_o, barrier_.resume_o, memory_port_.resume_o, warpgroup_.resume_o),
             fetch_.resume_i);
    net_.bus(std::tie(branch_unit_.fault_o, memory_port_.fault_o, warpgroup_.fault_o),
             block_manager_.fault_i);
  }

  void wire_preemption() {
    wire(block_manager_.halt_o, fetch_.halt_i);
    wire(fetch_.halted_o, barrier_.halted_i, block_manager_.halted_i);
    net_.bus(std::tie(fetch_.save_o, sync_stack_.save_o, barrier_.save_o), context_store_.save_i);
    wire(context_store_.restore_o, fetch_.restore_i, sync_stack_.restore_i, barrier_.restore_i);
  }

  void wire_memory() {
    wire(registers_.queue_o, memory_queue_.issued_i);
    wire(memory_queue_.dequeued_o, issue_.dequeued_i);
    net_.stream(memory_queue_.issued_o, registers_.late_i);
    wire(registers_.read_o, scoreboard_.read_i);
    net_.stream(registers_.late_o, memory_port_.operation_i);
    net_.stream(memory_port_.shuffle_o, shuffle_.operation_i);
    net_.stream(memory_port_.constant_o, constant_cache_.operation_i);
    net_.stream(memory_port_.texture_o, texture_.operation_i);
    net_.stream(memory_port_.request_o, lsu_.request_i);
    wire(lsu_.result_o, memory_port_.result_i);
    wire(lsu_.event_o, memory_port_.event_i);
    net_.stream(memory_port_.fence_o, caches_.l1->fence_i[0]);
    net_.stream(caches_.l1->fenced_o[0], memory_port_.fenced_i);
    serve(lsu_, *caches_.l1, 0);
    serve(fetch_, *caches_.constants, 0);
    serve(constant_cache_, *caches_.constants, 1);
    serve(texture_, *caches_.texture, 0);
  }

  void wire_async_units() {
    const auto entrust = [&](auto& unit, unsigned client) {
      net_.stream(memory_port_.unit_o[client], unit.operation_i);
      net_.stream(unit.result_o, memory_port_.unit_i[client]);
    };
    const auto lend_banks = [&](AsyncUnitPorts<E>& unit, unsigned client) {
      net_.stream(unit.bank_o, memory_port_.bank_i[client]);
      wire(memory_port_.bank_o[client], unit.bank_i);
    };
    entrust(mbarrier_, MemoryPort::kMbarrier);
    entrust(tma_, MemoryPort::kTma);
    entrust(cluster_port_, MemoryPort::kCluster);
    lend_banks(mbarrier_, MemoryPort::kMbarrier);
    lend_banks(tma_, MemoryPort::kTma);
    lend_banks(cluster_port_, MemoryPort::kCluster);
    lend_banks(warpgroup_, MemoryPort::kWarpgroup);

    net_.stream(tma_.line_o, caches_.bus->request_i[BusInterface::kTma]);
    net_.stream(caches_.bus->reply_o[BusInterface::kTma], tma_.reply_i);
    wire(memory_port_.acquired_o, tma_.acquired_i);
    net_.stream(tma_.signal_o, mbarrier_.signal_i[0]);
    net_.stream(cluster_port_.signal_o, mbarrier_.signal_i[1]);

    net_.stream(memory_port_.remote_o, cluster_port_.request_i[0]);
    wire(cluster_port_.answer_o[0], memory_port_.remote_i);
    net_.stream(tma_.remote_o, cluster_port_.request_i[1]);
    wire(cluster_port_.answer_o[1], tma_.remote_i);
    wire(memory_port_.trigger_o, block_manager_.trigger_i);
    wire(block_manager_.release_o, memory_port_.release_i);

    wire(registers_.warpgroup_o, warpgroup_.operation_i);
    wire(warpgroup_.run_o, registers_.run_i);
    wire(registers_.addends_o, warpgroup_.addends_i);
    wire(warpgroup_.sums_o, registers_.sums_i);
    net_.stream(warpgroup_.result_o, write_back_.late_i[5]);
  }

  void serve(auto& unit, CachePorts<E>& cache, unsigned client) {
    net_.stream(unit.line_o, cache.request_i[client]);
    net_.stream(cache.reply_o[client], unit.reply_i);
  }

  SmParts& parts_;
  Net& net_;
  SmCaches<E> caches_;

  BlockManagerPorts<E>& block_manager_ = add<BlockManagerPorts>("block_manager", parts_.block_manager);
  ContextStorePorts<E>& context_store_ = add<ContextStorePorts, ContextStore>("context_store");
  FetchPorts<E>& fetch_ = add<FetchPorts>("fetch", parts_.fetch);
  DecodePorts<E>& decode_ = add<DecodePorts, Decode>("decode");
  ScoreboardPorts<E>& scoreboard_ = add<ScoreboardPorts, Scoreboard>("scoreboard");
  IssuePorts<E>& issue_ = add<IssuePorts>("issue", parts_.issue);
  RegisterFilePorts<E>& registers_ = add<RegisterFilePorts>("registers", parts_.registers);
  LanesPorts<E>& lanes_ = add<LanesPorts, ExecutionUnit<LanesPorts>>("lanes");
  UnitPorts<E>& sfu_ = add<UnitPorts, ExecutionUnit<UnitPorts>>("sfu");
  UnitPorts<E>& fp64_ = add<UnitPorts, ExecutionUnit<UnitPorts>>("fp64");
  UnitPorts<E>& tensor_ = add<UnitPorts, ExecutionUnit<UnitPorts>>("tensor");
  ShufflePorts<E>& shuffle_ = add<ShufflePorts, ShuffleUnit>("shuffle");
  WriteBackPorts<E>& write_back_ = add<WriteBackPorts, WriteBack>("write_back");
  BranchUnitPorts<E>& branch_unit_ = add<BranchUnitPorts, BranchUnit>("branch_unit");
  SyncStackPorts<E>& sync_stack_ = add<SyncStackPorts>("sync_stack", parts_.sync_stack);
  BarrierPorts<E>& barrier_ = add<BarrierPorts>("barrier", parts_.barrier);
  MemoryQueuePorts<E>& memory_queue_ = add<MemoryQueuePorts, MemoryQueue>("memory_queue");
  MemoryPortPorts<E>& memory_port_ = add<MemoryPortPorts>("memory_port", parts_.memory_port);
  ReadUnitPorts<E>& constant_cache_ = add<ReadUnitPorts, ConstantCache>("constant_cache");
  TexturePorts<E>& texture_ = add<TexturePorts, TextureUnit>("texture");
  LsuPorts<E>& lsu_ = add_lsu();
  MbarrierPorts<E>& mbarrier_ = add<MbarrierPorts>("mbarrier", parts_.mbarrier);
  TmaPorts<E>& tma_ = add<TmaPorts, TmaUnit>("tma");
  ClusterPorts<E>& cluster_port_ = add<ClusterPorts>("cluster_port", parts_.cluster_port);
  WarpgroupPorts<E>& warpgroup_ = add<WarpgroupPorts>("warpgroup", parts_.warpgroup);
};

}  // namespace heddle
