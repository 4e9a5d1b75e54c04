// What each block must do that no ledger can check. The shell's comments say it, and a wrong value shows it.

#include <map>

#include "testbench/cosim/blocks.h"

namespace heddle {
namespace {

constexpr std::string_view kForgetsAtALaunch =
    "A start with another kernel.launch than the last one drops all that it has cached.";
constexpr std::string_view kOwnWords =
    "The words of a saved context are its own affair in rtl mode, but lockstep compares them with the "
    "model's. "
    "Only a program that preempts a launch needs them.";
constexpr std::string_view kArithmetic =
    "op.word gives the opcode and modifiers, and sources has a row for each operand. The model's result "
    "leaves "
    "op.unit_cycles after the operation came, or later if no slot is free.";

const std::multimap<std::string_view, std::string_view>& sentences() {
  static const std::multimap<std::string_view, std::string_view> kSentences = {
      {"block-manager", "activity_o says when the SM begins to hold blocks, and when it ceases to."},
      {"block-manager",
       "A start of kind halt puts that launch's warps on halt_o, and each block's end names those that came "
       "back on halted_i. A start of kind resume starts only the warps in `stopped`."},
      {"fetch",
       "A group has up to 4 instructions of one line. A warp's buffer has 8 - pc % 4 free places when it "
       "starts or goes on, and each credit frees 4 more."},
      {"fetch", "missed_o names the warps that begin to wait for a line. An upkeep drops every cached line."},
      {"fetch",
       "A halted warp goes no further than its next control instruction. halted_o names them together, once "
       "all have come that far or have exited. At its next start, a halted warp's pc goes to save_o, and "
       "after a start of kind resume it comes back on restore_i."},
      {"fetch", kOwnWords},
      {"fetch",
       "The values are right without news_i. The model goes on at once from a branch that is `skipped`, and "
       "drops its redirect. With sm.barrier.defers it brings a waiting warp the arithmetic after its "
       "barrier, "
       "and the other news tells it when that has issued."},
      {"decode", "A warp's registers are those of kernel.window in its last start."},
      {"scoreboard",
       "An instruction with has_result is in flight from its mark until its retire. One with reads_late "
       "reads "
       "its sources until read_i names its warp."},
      {"scoreboard", "short_waits and long_waits only explain stalls. They hold until the next item."},
      {"scoreboard",
       "A result's row from 384 up is no row. Below NoRow it stands for a set of predicates, whose members "
       "are "
       "among the sources."},
      {"issue",
       "serial counts the SM's instructions as they issue. Warp w belongs to scheduler w % schedulers."},
      {"issue",
       "For the model's timing, an instruction holds the first free one of op.pipes for op.pipe_cycles, "
       "holds "
       "its scheduler for op.issue_cycles, and keeps op.forward_cycles behind the one op.forward_distance "
       "before it. The values are right without these."},
      {"issue",
       "The model also books op.reads at the register banks, less those that op.reuse has kept, and stands "
       "still while they wait. op.yields matters only to its policy."},
      {"register-file",
       "With sm.fetch.early_skip, news_o may name a branch that no lane takes, no later than branch_o does. "
       "With sm.barrier.defers, it must name each arithmetic instruction from a warp's barrier up to its "
       "next instruction of another kind, or the warp cannot be preempted there."},
      {"register-file",
       "A start of kind fresh zeroes the warp's rows. Any other start leaves them as they are."},
      {"register-file",
       "It executes a move or a vote of the uniform datapath itself, and sends the operation on with no "
       "lanes. "
       "A result's row of 383 + m writes its word's bits to those of P0 to P6 that have a bit in m."},
      {"register-file",
       "On queue_o, constants[0] has a source that cannot wait for the late read: the uniform register with "
       "a "
       "texture's handle or a constant's index, or the predicate of a copy as a mask of lanes."},
      {"lanes", kArithmetic},
      {"sfu", kArithmetic},
      {"fp64", kArithmetic},
      {"tensor", kArithmetic},
      {"sync-stack",
       "At a start of kind save, the paths of a warp that has not exited go to save_o. After a start of kind "
       "resume they come back on restore_i."},
      {"sync-stack", kOwnWords},
      {"barrier",
       "A warp's requests say which barrier it comes to, for how many threads and with which votes. A warp "
       "that has exited is not waited for."},
      {"barrier",
       "At their next start, the state of a stopped warp and of its block go to save_o. After a start of "
       "kind "
       "resume they come back on restore_i."},
      {"barrier", kOwnWords},
      {"memory-port",
       "A fence, or a wait for copies, ends once the warp's earlier accesses have. An address outside shared "
       "or "
       "local memory, or a misaligned one, is a fault, of which only the first is sent."},
      {"memory-port",
       "The units' accesses on the ports *_bank_i go to the LSU under free tags, and their results go back "
       "with the units' own. Those of mbarrier keep their order with the warps' accesses."},
      {"memory-port",
       "An arrival at an mbarrier waits for the warp's earlier accesses to shared memory. Generic lanes that "
       "name another block go to remote_o."},
      {"block-manager",
       "A block's first trigger is sent as an end with `triggered`. A start of kind release goes to "
       "release_o, as the warps of its launch."},
      {"mbarrier",
       "A signal changes its mbarrier as an instruction does. Shared memory must hold each mbarrier's state "
       "by the time that its block ends."},
      {"tma",
       "When all of a load has landed, each destination's mbarrier is told of its bytes. It forgets its "
       "tensor maps at acquired_i, and when another launch starts."},
      {"cluster-port",
       "It takes a packet in every cycle, and answers each access. A warp that has exited is not waited for "
       "at the cluster's barrier."},
      {"warpgroup",
       "Each instruction's warp is resumed: after a product once there is room for the next, and after a "
       "wait once its groups have been written."},
      {"constant-cache", kForgetsAtALaunch},
      {"texture", kForgetsAtALaunch},
      {"lsu", "Shared memory is inside it. Accesses that touch one byte take effect in their order."},
  };
  return kSentences;
}

constexpr std::string_view kNamesCounter =
    "With counters, each result and each retire repeats op.counters.write.";
constexpr std::string_view kKeepsTime =
    "With counters, each result and each retire repeats op.counters.write. Stall counts rely on its timing: "
    "in a cycle in which a result is due and does not leave, a retire must have `backlog`.";

// What is added when sm.dependences is "counters".
const std::map<std::string_view, std::string_view>& counter_sentences() {
  static const std::map<std::string_view, std::string_view> kSentences = {
      {"decode", "With counters, op.counters and op.stall_cycles come from the word's control bits."},
      {"scoreboard",
       "With counters, an instruction is marked when those in op.counters.waits are zero. Its mark raises "
       "op.counters.write until a retire names it, and op.counters.read until its late read. A retire with "
       "`backlog` is passed on at once, as `pause`."},
      {"issue",
       "With counters, the values are right only if a warp's next instruction keeps op.stall_cycles behind "
       "its last, and nothing issues at an edge that brings `pause`."},
      {"register-file",
       "With counters, an instruction for an arithmetic unit must leave at the edge that brings it. "
       "One on issued_i then misses the writes of its own cycle."},
      {"lanes", kKeepsTime},
      {"sfu", kKeepsTime},
      {"fp64", kKeepsTime},
      {"tensor", kKeepsTime},
      {"write-back",
       "With counters, a retire repeats its result's `counter`, and an early result must leave at the edge "
       "that brings it."},
      {"shuffle", kNamesCounter},
      {"barrier", kNamesCounter},
      {"memory-port", kNamesCounter},
      {"constant-cache", kNamesCounter},
      {"texture", kNamesCounter},
      {"mbarrier", kNamesCounter},
      {"tma", kNamesCounter},
      {"cluster-port", kNamesCounter},
      {"warpgroup", kNamesCounter},
  };
  return kSentences;
}

}  // namespace

bool BlockKind::depends_on_counters() const { return counter_sentences().contains(name); }

std::vector<std::string_view> BlockKind::further_duties() const {
  std::vector<std::string_view> duties;
  for (auto [entry, end] = sentences().equal_range(name); entry != end; ++entry)
    duties.push_back(entry->second);
  if (depends_on_counters()) duties.push_back(counter_sentences().at(name));
  return duties;
}

}  // namespace heddle
