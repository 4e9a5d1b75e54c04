#pragma once

// The ports of each block of an SM, declared once. `Ends` says what they are made of: Pins for the modules of
// <heddle/modules.h>, or the light channels that join blocks inside Heddle's own chip.

#include <array>

#include "heddle/async_messages.h"
#include "heddle/pipeline_messages.h"

namespace heddle {

// A bus has a valid bit for each of its slots, and no back-pressure: what is sent in one cycle is taken in
// the next.
template <class Ends, class T, unsigned Slots = 1>
using In = typename Ends::template BusIn<T, Slots>;
template <class Ends, class T, unsigned Slots = 1>
using Out = typename Ends::template BusOut<T, Slots>;
// A stream has valid and ready.
template <class Ends, class T>
using StreamIn = typename Ends::template StreamIn<T>;
template <class Ends, class T>
using StreamOut = typename Ends::template StreamOut<T>;

// In a cycle the lanes send up to kMaxIssues results, the three other arithmetic units up to kUnitResults
// each, and the shuffle unit one.
inline constexpr unsigned kUnitResults = kMaxSchedulers;
inline constexpr unsigned kMaxEarlyResults = kMaxIssues + 3 * kUnitResults + 1;
// Write-back adds a late result for each scheduler.
inline constexpr unsigned kMaxWrites = kMaxEarlyResults + kMaxSchedulers;
// The sync stack takes one step in a cycle for each bank of warps.
inline constexpr unsigned kStackBanks = 4;
inline constexpr unsigned kContextOwners = kValueNames<ContextOwner>.size();

template <class E>
struct BlockManagerPorts {
  static constexpr const char* kBlock = "block_manager";
  StreamIn<E, BlockStart> start_i{"start_i"};
  StreamOut<E, BlockEnd> end_o{"end_o"};
  Out<E, WarpStart> warp_o{"warp_o"};
  Out<E, Activity> activity_o{"activity_o"};
  In<E, Warps> drained_i{"drained_i"};
  In<E, FaultReport, 3> fault_i{"fault_i"};
  Out<E, Warps> halt_o{"halt_o"};
  In<E, Warps> halted_i{"halted_i"};
  In<E, Warps> trigger_i{"trigger_i"};   // their blocks let dependent grids start
  Out<E, Warps> release_o{"release_o"};  // the grids on which theirs depends have ended
};

template <class E>
struct ContextStorePorts {
  static constexpr const char* kBlock = "context_store";
  In<E, WarpStart> start_i{"start_i"};
  In<E, SavedContext, kContextOwners> save_i{"save_i"};
  Out<E, SavedContext, kContextOwners> restore_o{"restore_o"};
};

template <class E>
struct FetchPorts {
  static constexpr const char* kBlock = "fetch";
  In<E, WarpStart> start_i{"start_i"};
  In<E, Redirect, kStackBanks> redirect_i{"redirect_i"};
  In<E, Warps, 4> resume_i{"resume_i"};  // after any instruction that holds a warp and is no jump
  // These warps have issued up to a pc that is a multiple of kFetchWidth, which frees that many places.
  In<E, Warps> credit_i{"credit_i"};
  Out<E, FetchGroup, kMaxSchedulers> fetched_o{"fetched_o"};
  Out<E, Warps> missed_o{"missed_o"};
  StreamOut<E, LineRequest> line_o{"line_o"};
  StreamIn<E, LineReply> reply_i{"reply_i"};
  In<E, Warps> halt_i{"halt_i"};       // they do not go on after their next control instruction
  Out<E, Warps> halted_o{"halted_o"};  // all of them have come that far, or have exited
  Out<E, SavedContext> save_o{"save_o"};
  In<E, SavedContext, kContextOwners> restore_i{"restore_i"};
  In<E, CacheUpkeep> upkeep_i{"upkeep_i"};
  In<E, IssueNews, kMaxIssues> news_i{"news_i"};
};

template <class E>
struct DecodePorts {
  static constexpr const char* kBlock = "decode";
  In<E, WarpStart> start_i{"start_i"};
  In<E, FetchGroup, kMaxSchedulers> fetched_i{"fetched_i"};
  Out<E, DecodeGroup, kMaxSchedulers> decoded_o{"decoded_o"};
};

template <class E>
struct ScoreboardPorts {
  static constexpr const char* kBlock = "scoreboard";
  In<E, WarpStart> start_i{"start_i"};
  In<E, DecodeGroup, kMaxSchedulers> decoded_i{"decoded_i"};
  In<E, Retire, kMaxWrites> retire_i{"retire_i"};
  In<E, Warps> read_i{"read_i"};  // a late read of operands has been made
  In<E, Warps, 2> exited_i{"exited_i"};
  Out<E, ReadyWarps> ready_o{"ready_o"};
  Out<E, Warps> drained_o{"drained_o"};  // they have exited, and nothing of theirs is in flight
};

template <class E>
struct IssuePorts {
  static constexpr const char* kBlock = "issue";
  In<E, WarpStart> start_i{"start_i"};
  In<E, Activity> activity_i{"activity_i"};
  In<E, DecodeGroup, kMaxSchedulers> decoded_i{"decoded_i"};
  In<E, Warps> missed_i{"missed_i"};
  In<E, ReadyWarps> ready_i{"ready_i"};
  In<E, Warps, 2> exited_i{"exited_i"};
  In<E, Warps> dequeued_i{"dequeued_i"};  // one of their instructions has left the memory queue
  Out<E, Issued, kMaxIssues> issued_o{"issued_o"};
  Out<E, Warps> credit_o{"credit_o"};
};

template <class E>
struct RegisterFilePorts {
  static constexpr const char* kBlock = "registers";
  In<E, WarpStart> start_i{"start_i"};
  In<E, Result, kMaxWrites> write_i{"write_i"};
  In<E, Issued, kMaxIssues> issued_i{"issued_i"};
  Out<E, Operation, kMaxIssues> lanes_o{"lanes_o"}, sfu_o{"sfu_o"}, fp64_o{"fp64_o"}, tensor_o{"tensor_o"};
  Out<E, Operation, kMaxIssues> branch_o{"branch_o"}, barrier_o{"barrier_o"};
  Out<E, Issued, kMaxIssues> queue_o{"queue_o"};
  StreamIn<E, Issued> late_i{"late_i"};  // back from the memory queue, for its operands
  StreamOut<E, Operation> late_o{"late_o"};
  Out<E, Warps> read_o{"read_o"};
  // With sm.fetch.early_skip, and with sm.barrier.defers.
  Out<E, IssueNews, kMaxIssues> news_o{"news_o"};
  Out<E, Operation, kMaxIssues> warpgroup_o{"warpgroup_o"};
  // The warpgroup unit's own ports to the accumulators. A read is answered in the next cycle.
  In<E, RegisterRun, kMaxSchedulers> run_i{"run_i"};
  Out<E, RunValues, kMaxSchedulers> addends_o{"addends_o"};
  In<E, RunValues, kMaxSchedulers> sums_i{"sums_i"};
};

template <class E, unsigned Results>
struct ExecutionPorts {
  static constexpr const char* kBlock = Results == kMaxIssues ? "lanes" : "unit";
  In<E, Operation, kMaxIssues> operation_i{"operation_i"};
  Out<E, Result, Results> result_o{"result_o"};
  Out<E, Retire, Results> retire_o{"retire_o"};
};
template <class E>
using LanesPorts = ExecutionPorts<E, kMaxIssues>;
// Of the special function units, the FP64 units and the tensor cores.
template <class E>
using UnitPorts = ExecutionPorts<E, kUnitResults>;

template <class E>
struct ShufflePorts {
  static constexpr const char* kBlock = "shuffle";
  StreamIn<E, Operation> operation_i{"operation_i"};
  Out<E, Result> result_o{"result_o"};
  Out<E, Retire> retire_o{"retire_o"};
};

template <class E>
struct WriteBackPorts {
  static constexpr const char* kBlock = "write_back";
  In<E, Result, kMaxEarlyResults> early_i{"early_i"};  // of a fixed latency, and already retired
  // Results that must win a write port.
  std::array<StreamIn<E, Result>, 6> late_i{
      {{"memory0_i"}, {"memory1_i"}, {"constant_i"}, {"texture_i"}, {"barrier_i"}, {"warpgroup_i"}}};
  Out<E, Result, kMaxWrites> write_o{"write_o"};
  Out<E, Retire, kMaxSchedulers> retire_o{"retire_o"};
};

template <class E>
struct BranchUnitPorts {
  static constexpr const char* kBlock = "branch_unit";
  In<E, WarpStart> start_i{"start_i"};
  In<E, Operation, kMaxIssues> operation_i{"operation_i"};
  Out<E, WarpStep, kStackBanks> step_o{"step_o"};
  Out<E, BarrierRequest, kMaxIssues> barrier_o{"barrier_o"};
  Out<E, Warps> resume_o{"resume_o"};
  Out<E, FaultReport> fault_o{"fault_o"};
};

template <class E>
struct SyncStackPorts {
  static constexpr const char* kBlock = "sync_stack";
  In<E, WarpStart> start_i{"start_i"};
  In<E, WarpStep, kStackBanks> step_i{"step_i"};
  Out<E, Redirect, kStackBanks> redirect_o{"redirect_o"};
  Out<E, Warps> arrived_o{"arrived_o"};  // all their lanes are at a barrier
  Out<E, Warps> exited_o{"exited_o"};
  Out<E, SavedContext> save_o{"save_o"};
  In<E, SavedContext, kContextOwners> restore_i{"restore_i"};
};

template <class E>
struct BarrierPorts {
  static constexpr const char* kBlock = "barrier";
  In<E, WarpStart> start_i{"start_i"};
  In<E, BarrierRequest, kMaxIssues> request_i{"request_i"};
  In<E, Warps> arrived_i{"arrived_i"};
  In<E, Warps, 2> exited_i{"exited_i"};
  Out<E, Warps> resume_o{"resume_o"};
  In<E, Operation, kMaxIssues> question_i{"question_i"};  // for the result of a reducing barrier
  StreamOut<E, Result> answer_o{"answer_o"};
  // Halted warps leave the SM as if they had exited, once their last arrivals have been counted and answered.
  In<E, Warps> halted_i{"halted_i"};
  Out<E, Warps> stopped_o{"stopped_o"};
  Out<E, SavedContext, 2> save_o{"save_o"};
  In<E, SavedContext, kContextOwners> restore_i{"restore_i"};
};

template <class E>
struct MemoryQueuePorts {
  static constexpr const char* kBlock = "memory_queue";
  In<E, Issued, kMaxIssues> issued_i{"issued_i"};
  StreamOut<E, Issued> issued_o{"issued_o"};
  Out<E, Warps> dequeued_o{"dequeued_o"};
};

template <class E>
struct MemoryPortPorts {
  static constexpr const char* kBlock = "memory_port";
  In<E, WarpStart> start_i{"start_i"};
  StreamIn<E, Operation> operation_i{"operation_i"};
  StreamOut<E, LsuRequest> request_o{"request_o"};
  In<E, LsuResult, 2> result_i{"result_i"};
  In<E, LsuEvent, 2> event_i{"event_i"};
  StreamOut<E, FenceToken> fence_o{"fence_o"};
  StreamIn<E, FenceToken> fenced_i{"fenced_i"};
  StreamOut<E, Operation> shuffle_o{"shuffle_o"}, constant_o{"constant_o"}, texture_o{"texture_o"};
  std::array<StreamOut<E, Result>, 2> result_o{{{"result0_o"}, {"result1_o"}}};
  Out<E, Warps> resume_o{"resume_o"};
  Out<E, FaultReport> fault_o{"fault_o"};
  // Instructions that another unit carries out, and their results.
  std::array<StreamOut<E, Operation>, 3> unit_o{{{"mbarrier_o"}, {"tma_o"}, {"cluster_o"}}};
  std::array<StreamIn<E, Result>, 3> unit_i{{{"mbarrier_i"}, {"tma_i"}, {"cluster_i"}}};
  // The other units reach shared memory through here. Each gets the LSU's results with its own tags.
  std::array<StreamIn<E, LsuRequest>, 4> bank_i{
      {{"mbarrier_bank_i"}, {"tma_bank_i"}, {"cluster_bank_i"}, {"warpgroup_bank_i"}}};
  std::array<Out<E, LsuResult, 2>, 4> bank_o{
      {{"mbarrier_bank_o"}, {"tma_bank_o"}, {"cluster_bank_o"}, {"warpgroup_bank_o"}}};
  // The lanes of an access that go to another block of the cluster.
  StreamOut<E, ClusterPacket> remote_o{"remote_o"};
  In<E, LsuResult> remote_i{"remote_i"};
  Out<E, Warps> acquired_o{"acquired_o"};  // they have passed a fence beyond their block
  Out<E, Warps> trigger_o{"trigger_o"};
  In<E, Warps> release_i{"release_i"};
};

// What the four units that work beside the warps have in common. They reach only shared memory by `bank_o`.
template <class E>
struct AsyncUnitPorts {
  In<E, WarpStart> start_i{"start_i"};
  StreamOut<E, Result> result_o{"result_o"};
  StreamOut<E, LsuRequest> bank_o{"bank_o"};
  In<E, LsuResult, 2> bank_i{"bank_i"};
};

template <class E>
struct MbarrierPorts : AsyncUnitPorts<E> {
  static constexpr const char* kBlock = "mbarrier";
  StreamIn<E, Operation> operation_i{"operation_i"};
  std::array<StreamIn<E, MbarrierSignal>, 2> signal_i{{{"tma_signal_i"}, {"cluster_signal_i"}}};
};

template <class E>
struct TmaPorts : AsyncUnitPorts<E> {
  static constexpr const char* kBlock = "tma";
  StreamIn<E, Operation> operation_i{"operation_i"};
  StreamOut<E, LineRequest> line_o{"line_o"};
  StreamIn<E, LineReply> reply_i{"reply_i"};
  StreamOut<E, MbarrierSignal> signal_o{"signal_o"};
  StreamOut<E, ClusterPacket> remote_o{"remote_o"};
  In<E, LsuResult> remote_i{"remote_i"};
  In<E, Warps> acquired_i{"acquired_i"};
};

template <class E>
struct ClusterPorts : AsyncUnitPorts<E> {
  static constexpr const char* kBlock = "cluster_port";
  StreamIn<E, Operation> operation_i{"operation_i"};
  In<E, Warps, 2> exited_i{"exited_i"};
  std::array<StreamIn<E, ClusterPacket>, 2> request_i{{{"access_request_i"}, {"tma_request_i"}}};
  std::array<Out<E, LsuResult>, 2> answer_o{{{"access_answer_o"}, {"tma_answer_o"}}};
  StreamOut<E, MbarrierSignal> signal_o{"signal_o"};
  StreamOut<E, ClusterPacket> packet_o{"packet_o"};
  StreamIn<E, ClusterPacket> packet_i{"packet_i"};
};

template <class E>
struct WarpgroupPorts : AsyncUnitPorts<E> {
  static constexpr const char* kBlock = "warpgroup";
  In<E, Operation, kMaxIssues> operation_i{"operation_i"};
  Out<E, RegisterRun, kMaxSchedulers> run_o{"run_o"};
  In<E, RunValues, kMaxSchedulers> addends_i{"addends_i"};
  Out<E, RunValues, kMaxSchedulers> sums_o{"sums_o"};
  Out<E, Warps> resume_o{"resume_o"};
  Out<E, FaultReport> fault_o{"fault_o"};
};

// Of the constant cache, and of the texture unit too.
template <class E>
struct ReadUnitPorts {
  static constexpr const char* kBlock = "constant_cache";
  In<E, WarpStart> start_i{"start_i"};
  StreamIn<E, Operation> operation_i{"operation_i"};
  StreamOut<E, Result> result_o{"result_o"};
  StreamOut<E, LineRequest> line_o{"line_o"};
  StreamIn<E, LineReply> reply_i{"reply_i"};
};

template <class E>
struct TexturePorts : ReadUnitPorts<E> {
  static constexpr const char* kBlock = "texture";
};

template <class E>
struct LsuPorts {
  static constexpr const char* kBlock = "lsu";
  StreamIn<E, LsuRequest> request_i{"request_i"};
  Out<E, LsuResult, 2> result_o{"result_o"};  // one with data and one without can come in a cycle
  Out<E, LsuEvent, 2> event_o{"event_o"};     // as can an access's event and a copy's
  StreamOut<E, LineRequest> line_o{"line_o"};
  StreamIn<E, LineReply> reply_i{"reply_i"};
};

// Of the L1, and of the further caches for constants, instructions and textures. Each has up to two clients.
template <class E>
struct CachePorts {
  static constexpr const char* kBlock = "l1";
  std::array<StreamIn<E, LineRequest>, 2> request_i{{{"request0_i"}, {"request1_i"}}};
  std::array<StreamOut<E, LineReply>, 2> reply_o{{{"reply0_o"}, {"reply1_o"}}};
  // Fences follow the requests of client 0. Those of sender 1 only wait for the writes, and drop no lines.
  std::array<StreamIn<E, FenceToken>, 2> fence_i{{{"fence0_i"}, {"fence1_i"}}};
  std::array<StreamOut<E, FenceToken>, 2> fenced_o{{{"fenced0_o"}, {"fenced1_o"}}};
  StreamOut<E, LineRequest> miss_o{"miss_o"};
  StreamIn<E, LineReply> fill_i{"fill_i"};
  In<E, CacheUpkeep> upkeep_i{"upkeep_i"};
};

template <class E>
struct BusInterfacePorts {
  static constexpr const char* kBlock = "bus";
  std::array<StreamIn<E, LineRequest>, 4> request_i{
      {{"data_request_i"}, {"constant_request_i"}, {"texture_request_i"}, {"tma_request_i"}}};
  std::array<StreamOut<E, LineReply>, 4> reply_o{
      {{"data_reply_o"}, {"constant_reply_o"}, {"texture_reply_o"}, {"tma_reply_o"}}};
};

}  // namespace heddle
