#include "testbench/cosim/blocks.h"

#include <algorithm>
#include <fmt/core.h>

#include "heddle/ports.h"
#include "isa/support/error.h"
#include "systemc/host/io/names.h"
#include "testbench/cosim/care.h"

namespace heddle {
namespace {

using enum Duty::Kind;

template <class... Values>
Condition is(std::string_view field, Values... values) {
  return {field, ((1U << static_cast<unsigned>(values)) | ...)};
}

Condition is_not(std::string_view field, auto value) { return {field, ~is(field, value).values}; }

std::vector<Mention> on_each(std::initializer_list<std::string_view> ports, std::string_view key) {
  std::vector<Mention> mentions;
  for (const std::string_view port : ports) mentions.push_back({port, key});
  return mentions;
}

Duty result_for(std::string_view input, std::string_view output) {
  return {kOwed,
          {{input, "serial"}},
          {{output, "serial"}},
          "Each operation gets one result, with its warp, pc, serial and lanes.",
          "instruction",
          "has given no result for instruction {}"};
}

Duty lines_awaited() {
  return {
      .kind = kAwaited,
      .begins = {{"line_o", "id", {is("op", LineOp::kRead, LineOp::kAtomic)}}},
      .ends = {{"reply_i", "id"}},
      .promise = "A read of a line gets one reply with its id, in any order. The id is in use until then.",
      .noun = "id",
      .is_unique = true};
}

Duty packets_awaited() {
  return {kAwaited,
          {{"remote_o", "access.tag"}},
          {{"remote_i", "tag"}},
          "A packet for another block is answered with its tag.",
          "tag"};
}

BlockKind arithmetic(std::string_view name, std::string_view ports_of, std::string_view summary) {
  return {name,
          name,
          ports_of,
          summary,
          {result_for("operation_i", "result_o"),
           {kOwed,
            {{"operation_i", "warp"}},
            {{"retire_o", "warp"}},
            "Each operation is retired once, with op.rows.results, no sooner than its result leaves.",
            "warp",
            "has not retired an instruction of warp {}"}}};
}

BlockKind block_manager() {
  const Mention last_warp{"warp_o", "block_slot", {is("last", true)}};
  return {
      .name = "block-manager",
      .instance = "block_manager",
      .ports_of = "block_manager",
      .summary = "Starts the warps of each thread block, and reports the block's end",
      .duties = {{kOwed,
                  {{"start_i",
                    "block_slot",
                    {is_not("kind", StartKind::kHalt), is_not("kind", StartKind::kRelease)}}},
                  {last_warp},
                  "Each block's warps are started, one a cycle, in the slots that it names.",
                  "block slot",
                  "has not started the warps of the block in slot {}"},
                 {kOwed,
                  {last_warp},
                  {{"end_o", "block_slot", {is("fault.cause", FaultCause::kNone), is("triggered", false)}}},
                  "A block ends once all its warps have drained. The first fault is passed on instead.",
                  "block slot",
                  "has not ended the block in slot {}"},
                 {kAwaited,
                  {{"warp_o", "warp"}},
                  {{"drained_i", "warps"}},
                  "Each warp that is started drains, or is halted and then drains.",
                  "warp"}},
      .follows_counters = true,
      .follows_state = true};
}

BlockKind context_store() {
  return {"context-store",
          "context_store",
          "context_store",
          "Keeps what the other blocks knew of preempted warps",
          {{kOwed,
            {{"start_i", "warp", {is("kind", StartKind::kResume)}}},
            {{"restore_o", "slot", {is("owner", ContextOwner::kFetch)}}},
            "In the cycle after a warp resumes, it gets back all that was saved for its launch and slot.",
            "warp",
            "has not restored warp {}"}}};
}

BlockKind fetch() {
  return {"fetch",
          "fetch",
          "fetch",
          "Keeps each warp's pc, and brings its instruction words and constants",
          {{.begins = {{"start_i", "warp", {is_not("kind", StartKind::kResume)}},
                       {"redirect_i", "warp", {is_not("active", 0), is("at_barrier", false)}},
                       {"resume_i", "warps"},
                       {"news_i", "warp", {is("skipped", true)}}},
            .ends = {{"fetched_o", "warp"},
                     {"halted_o", "warps"},
                     {"redirect_i", "warp", {is("at_barrier", true)}},
                     {"redirect_i", "warp", {is("exited", true)}}},
            .promise = "A warp that starts, is redirected or resumes gets its instructions, as far as its "
                       "buffer has room, up to the next one that holds it.",
            .noun = "warp",
            .debt = "has fetched nothing for warp {}",
            .is_loose = true},
           {.kind = kAwaited,
            .begins = {{"halt_i", "warps"}},
            .ends = {{"start_i", "warp"}, {"redirect_i", "warp", {is("exited", true)}}},
            .promise = "A warp that is halted exits, or is started again for the routine that saves it.",
            .is_loose = true},
           lines_awaited()}};
}

BlockKind decode() {
  return {"decode",
          "decode",
          "decode",
          "Turns instruction words into micro-operations",
          {{kOwed,
            {{"fetched_i", "warp"}},
            {{"decoded_o", "warp"}},
            "Each group of words becomes one group of micro-operations, in each warp's order.",
            "warp",
            "has not decoded a group of warp {}"}}};
}

BlockKind scoreboard() {
  return {
      .name = "scoreboard",
      .instance = "scoreboard",
      .ports_of = "scoreboard",
      .summary = "Marks instructions as ready once they are free of hazards",
      .duties =
          {{kOwed,
            {{"decoded_i", "warp", {}, "count"}},
            {{"ready_o", "first"}, {"ready_o", "second"}},
            "Each instruction is marked as ready once, in its warp's order. Without counters, that is "
            "when no earlier one has still to write a row that it touches, or to read one that it writes.",
            "an instruction of warp",
            "has not marked an instruction of warp {} as ready"},
           {kOwed,
            {{"exited_i", "warps"}},
            {{"drained_o", "warps"}},
            "A warp that has exited drains once nothing of it is in flight.",
            "the exit of warp",
            "has not drained warp {}"}},
      .follows_state = true};
}

BlockKind issue() {
  return {
      .name = "issue",
      .instance = "issue",
      .ports_of = "issue",
      .summary = "The instruction buffers and the warp schedulers",
      .duties = {{kOwed,
                  {{"ready_i", "first"}, {"ready_i", "second"}},
                  {{"issued_o", "warp"}},
                  "Each instruction that the scoreboard marks as ready is issued once, in its warp's "
                  "order, with the pc, lanes, op and constants that decode gave it.",
                  "a ready instruction of warp",
                  "has not issued the ready instruction of warp {}"},
                 {.kind = kMayBeOwed,
                  .begins = {{"issued_o", "warp", {is("op.holds", Stall::kNone)}}},
                  .ends = {{"credit_o", "warps"}, {"decoded_i", "warp"}},
                  .promise = "When a warp's pc becomes a multiple of 4, fetch gets a credit for it, unless "
                             "op.holds of the instruction that issued says that fetch has stopped.",
                  .noun = "warp",
                  .debt = "may owe fetch a credit for warp {}",
                  .is_loose = true},
                 {kAwaited,
                  {{"issued_o", "warp", {is("op.route", Route::kMemoryQueue)}}},
                  {{"dequeued_i", "warps"}},
                  "An instruction for the memory queue takes one of its scheduler's "
                  "sm.memory_queue.depth places until it is dequeued.",
                  "warp"}},
      .follows_counters = true,
      .follows_state = true,
      .make_care = make_issue_care};
}

BlockKind register_file() {
  return {.name = "register-file",
          .instance = "registers",
          .ports_of = "registers",
          .summary = "Holds each warp's registers, and reads the operands",
          .duties = {{kOwed,
                      {{"issued_i", "serial"}},
                      on_each({"lanes_o", "sfu_o", "fp64_o", "tensor_o", "branch_o", "barrier_o", "queue_o",
                               "warpgroup_o"},
                              "serial"),
                      "Each instruction goes where op.route says, with the lanes that pass its guard. It "
                      "sees the writes of its own cycle. One for the memory queue has no operands yet.",
                      "instruction",
                      "has not passed on instruction {}"},
                     {kOwed,
                      {{"late_i", "serial"}},
                      {{"late_o", "serial"}},
                      "One that comes back from the memory queue goes on with its operands.",
                      "instruction",
                      "has not read the operands of instruction {}"},
                     {kOwed,
                      {{"late_i", "warp"}},
                      {{"read_o", "warps"}},
                      "The scoreboard hears of each such read.",
                      "a late read of warp",
                      "has not told of a late read of warp {}"},
                     {kOwed,
                      {{"run_i", "warp"}},
                      {{"addends_o", "run.warp"}},
                      "A run of accumulators is answered with its values, after the writes on sums_i.",
                      "a run of warp",
                      "has not read the accumulators of warp {}"}},
          .follows_counters = true};
}

BlockKind write_back() {
  const auto late = {std::string_view("memory0_i"),
                     {"memory1_i"},
                     {"constant_i"},
                     {"texture_i"},
                     {"barrier_i"},
                     {"warpgroup_i"}};
  std::vector<Mention> results = on_each(late, "serial");
  results.push_back({"early_i", "serial"});
  return {
      "write-back",
      "write_back",
      "write_back",
      "Shares the register file's write ports among the units",
      {{kOwed,
        results,
        {{"write_o", "serial"}},
        "Each result is written once.",
        "instruction",
        "has not written the result of instruction {}"},
       {.kind = kOwedAtOnce,
        .begins = {{"early_i", "serial"}},
        .ends = {{"write_o", "serial"}},
        .promise = "An early one has been retired already, so it must leave at the edge that brings it, or "
                   "at the next.",
        .debt = "has not written the early result of instruction {} in time for those that read it",
        .is_loose = true},
       {kOwed,
        on_each(late, "warp"),
        {{"retire_o", "warp"}},
        "A late one is retired here, no sooner than it is written.",
        "warp",
        "has not retired a result of warp {}"}}};
}

BlockKind branch_unit() {
  return {"branch-unit",
          "branch_unit",
          "branch_unit",
          "Turns control instructions into steps of the sync stack",
          {{kOwedLater,
            {{"operation_i", "warp", {is("op.holds", Stall::kSleep)}}},
            {{"resume_o", "warps"}},
            "A warp that sleeps is resumed.",
            "warp",
            "has not woken warp {}",
            {},
            true},
           {.begins = {{"operation_i", "warp", {is_not("op.holds", Stall::kSleep)}}},
            .ends = {{"step_o", "warp", {is("last", true)}}, {"resume_o", "warps"}, {"fault_o", "warp"}},
            .promise = "Any other instruction gives its steps, one for each bank of warps in a cycle, or a "
                       "fault. A barrier's request comes no later than its step.",
            .noun = "warp",
            .debt = "has made no step for warp {}",
            .is_loose = true}}};
}

BlockKind sync_stack() {
  return {.name = "sync-stack",
          .instance = "sync_stack",
          .ports_of = "sync_stack",
          .summary = "Decides which lanes run, which wait, and where they reconverge",
          .duties = {{kOwed,
                      {{"step_i", "warp", {is("last", true), is_not("action", StepAction::kPush)}}},
                      {{"redirect_o", "warp"}},
                      "Each last step but a push gets one redirect. If that has at_barrier or exited, the "
                      "warp is on arrived_o or exited_o in the same cycle.",
                      "a step of warp",
                      "has not answered a step of warp {}"}},
          .follows_state = true};
}

BlockKind barrier() {
  return {"barrier",
          "barrier",
          "barrier",
          "Counts the warps at each barrier, and lets them go on",
          {{kMayBeOwed,
            {{"arrived_i", "warps"}},
            {{"resume_o", "warps"}},
            "A warp that arrives is resumed when its barrier opens, or at once if it only arrives.",
            "the arrival of warp",
            "has not resumed warp {}, which arrived at a barrier"},
           result_for("question_i", "answer_o"),
           {kOwed,
            {{"halted_i", "warps"}},
            {{"stopped_o", "warps"}},
            "A halted warp is stopped, once its last arrival has been counted.",
            "the halt of warp",
            "has not stopped warp {}"}}};
}

BlockKind memory_queue() {
  return {"memory-queue",
          "memory_queue",
          "memory_queue",
          "Holds each scheduler's memory instructions until their turn",
          {{kOwed,
            {{"issued_i", "serial"}},
            {{"issued_o", "serial"}},
            "Each instruction leaves once, in its warp's order. A scheduler has up to sm.memory_queue.depth.",
            "instruction",
            "has not passed on instruction {}"},
           {kOwed,
            {{"issued_i", "warp"}},
            {{"dequeued_o", "warps"}},
            "Issue hears of each place that becomes free.",
            "warp",
            "has not freed the place of an instruction of warp {}"}}};
}

BlockKind memory_port() {
  return {
      .name = "memory-port",
      .instance = "memory_port",
      .ports_of = "memory_port",
      .summary = "Forms addresses, sends each access to its unit, and gathers the results",
      .duties = {
          {kOwed,
           {{"operation_i", "serial"}},
           on_each({"result0_o", "result1_o", "shuffle_o", "constant_o", "texture_o"}, "serial"),
           "A shuffle, a constant load or a texture read is passed on. Any other instruction "
           "gets one result, and its warp is resumed if op.holds says that it waits.",
           "instruction",
           "has not finished instruction {}"},
          {.kind = kAwaited,
           .begins = {{"request_o", "tag"}},
           .ends = {{"result_i", "tag", {is("done", true)}}},
           .promise = "The warps' accesses go to the LSU in the order of their instructions. A tag is in use "
                      "until a result with it is done.",
           .noun = "tag",
           .is_unique = true},
          {kAwaited, on_each({"mbarrier_o", "tma_o", "cluster_o"}, "serial"),
           on_each({"mbarrier_i", "tma_i", "cluster_i"}, "serial"),
           "An instruction for an mbarrier, a bulk copy or the cluster goes to its unit, whose result it "
           "passes on.",
           "instruction"},
          packets_awaited(),
          {.kind = kAwaited,
           .begins = {{"start_i", "warp", {is("kernel.awaits_grids", true)}}},
           .ends = {{"release_i", "warps"}},
           .promise = "A warp that starts with kernel.awaits_grids passes no ACQBULK until its release.",
           .noun = "warp",
           .is_loose = true},
          {kAwaited,
           {{"fence_o", "tag"}},
           {{"fenced_i", "tag"}},
           "A fence comes back with its tag once the SM's writes have reached the L2.",
           "tag"}}};
}

BlockKind read_unit(std::string_view name, std::string_view instance, std::string_view summary) {
  return {name, instance, instance, summary, {result_for("operation_i", "result_o"), lines_awaited()}};
}

Duty banks_awaited() {
  return {kAwaited,
          {{"bank_o", "tag"}},
          {{"bank_i", "tag", {is("done", true)}}},
          "An access to shared memory gets its values, and one result that is done.",
          "tag"};
}

// Its instructions may wait for other warps or blocks, for any time.
BlockKind waiting_unit(std::string_view name, std::string_view instance, std::string_view summary) {
  BlockKind kind{name, instance, instance, summary, {result_for("operation_i", "result_o"), banks_awaited()}};
  kind.duties[0].kind = kMayBeOwed;
  return kind;
}

BlockKind tma() {
  return {
      .name = "tma",
      .instance = "tma",
      .ports_of = "tma",
      .summary = "The tensor memory accelerator",
      .duties = {result_for("operation_i", "result_o"), banks_awaited(), lines_awaited(), packets_awaited()},
      .writes_lines = true};
}

BlockKind cluster_port() {
  BlockKind kind = waiting_unit("cluster-port", "cluster_port", "The SM's end of the network between SMs");
  kind.duties.push_back({kAwaited,
                         {{"packet_o", "access.tag", {is("kind", PacketKind::kAccess)}}},
                         {{"packet_i", "access.tag", {is("kind", PacketKind::kReply)}}},
                         "Each access that it sends gets a reply with its client and its tag.",
                         "tag"});
  return kind;
}

BlockKind lsu() {
  return {
      .name = "lsu",
      .instance = "lsu",
      .ports_of = "lsu",
      .summary = "The load/store unit, with the coalescer and shared memory",
      .duties = {{.begins = {{"request_i", "tag"}},
                  .ends = {{"result_o", "tag", {is("done", true)}}},
                  .promise = "Each access gets its event, its loaded values, and one result that is done.",
                  .noun = "tag",
                  .debt = "has not finished tag {}",
                  .during = {{"result_o", "tag"}, {"event_o", "tag"}}},
                 lines_awaited()},
      .follows_counters = true,
      .writes_lines = true,
      .make_care = make_lsu_care};
}

BlockKind l1() {
  const auto replies = [](std::string_view request, std::string_view reply, std::string_view promise) {
    return Duty{kOwed,
                {{request, "id", {is("op", LineOp::kRead, LineOp::kAtomic)}}},
                {{reply, "id"}},
                promise,
                "id",
                "has not answered the request with id {}"};
  };
  const auto fences = [](std::string_view fence, std::string_view answer, std::string_view promise) {
    return Duty{kOwed, {{fence, "tag"}}, {{answer, "tag"}}, promise, "tag", "has not answered fence {}"};
  };
  return {
      .name = "l1",
      .instance = "l1",
      .ports_of = "l1",
      .summary = "The SM's data cache",
      .duties = {replies("request0_i", "reply0_o",
                         "A read or an atomic gets one reply, with its id and mshr. Writes and atomics go on "
                         "to miss_o. Requests that touch one byte take effect in their order."),
                 replies("request1_i", "reply1_o", "In an SM, client 1 is idle."),
                 fences(
                     "fence0_i", "fenced0_o",
                     "A fence of sender 0 follows client 0's requests to miss_o, as a request with op fence "
                     "and cache bypass_l1. When that is answered, the global lines are dropped."),
                 fences("fence1_i", "fenced1_o",
                        "One with only_drops drops them and is answered at once. One of sender 1 goes with "
                        "cache all_levels, and drops nothing. An upkeep drops "
                        "every line."),
                 {.kind = kAwaited,
                  .begins = {{"miss_o", "mshr", {is("op", LineOp::kRead, LineOp::kAtomic, LineOp::kFence)}}},
                  .ends = {{"fill_i", "mshr"}},
                  .promise = "A read, an atomic or a fence on miss_o gets one fill with its mshr.",
                  .noun = "mshr"}},
      .writes_lines = true,
      .make_care = make_cache_care};
}

Duty every_request_answered(std::string_view request, std::string_view reply, std::string_view promise) {
  return {
      kOwed, {{request, "id"}}, {{reply, "id"}}, promise, "id", "has not answered the request with id {}"};
}

BlockKind l2() {
  const auto dram = [](std::string_view request, std::string_view reply, std::string_view promise) {
    return Duty{kAwaited, {{request, "id"}}, {{reply, "id"}}, promise, "id"};
  };
  return {
      .name = "l2",
      .instance = "l2",
      .ports_of = "l2",
      .summary = "A slice of the L2, with its twin in the other partition",
      .duties = {every_request_answered("request0_i", "reply0_o",
                                        "Every request gets one reply with its id, in any order. Requests on "
                                        "one port that touch one byte take "
                                        "effect in their order. Atomics are performed here."),
                 every_request_answered("request1_i", "reply1_o",
                                        "So it is for the other partition's SMs. Both ports see one memory."),
                 {kOwed,
                  {{"snoop_i"}},
                  {{"snooped_o"}},
                  "A snoop gets one reply, after any fill or write-back of its line. It is always right to "
                  "hand over the line's dirty bytes and drop the line.",
                  "snoop",
                  "has not answered a snoop"},
                 dram(
                     "dram0_o", "dram0_i",
                     "A read or a write of a line whose home is 0 gets one reply with its id, in any order."),
                 dram("dram1_o", "dram1_i", "So does one of a line whose home is 1.")},
      .takes_modules = false,
      .make_care = make_l2_care};
}

BlockKind dram() {
  return {.name = "dram",
          .instance = "dram",
          .ports_of = "dram",
          .summary = "The controller of a DRAM channel",
          .duties = {every_request_answered(
                         "request_i", "reply_o",
                         "Every request gets one reply with its id, in any order. A write's bytes go out on "
                         "cell_write_o no later than its reply, and a read sees every earlier write."),
                     {kAwaited,
                      {{"cell_read_o", "id"}},
                      {{"cell_data_i", "id"}},
                      "A read of the cells is answered in the next cycle.",
                      "id"}},
          .takes_modules = false,
          .make_care = make_dram_care};
}

std::string with(char letter, char in_place_of, std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, in_place_of, letter);
  return text;
}

}  // namespace

std::string BlockKind::top() const { return "heddle_" + with('_', '-', name); }

std::string BlockKind::counters_top() const { return name == "scoreboard" ? top() + "_counters" : top(); }

std::span<const CatalogPort> BlockKind::ports() const {
  return std::ranges::find(port_catalog().blocks, ports_of, &CatalogBlock::name)->ports;
}

unsigned BlockKind::port_named(std::string_view port) const {
  const auto found = std::ranges::find(ports(), port, &CatalogPort::name);
  if (found == ports().end()) throw std::logic_error(fmt::format("{} has no port {}", name, port));
  return found - ports().begin();
}

std::unique_ptr<Care> BlockKind::new_care() const {
  return make_care != nullptr ? make_care(ports()) : std::make_unique<Care>(ports());
}

const std::vector<BlockKind>& block_kinds() {
  static const std::vector<BlockKind> kKinds = {
      block_manager(),
      context_store(),
      fetch(),
      decode(),
      scoreboard(),
      issue(),
      register_file(),
      arithmetic("lanes", "lanes", "The SIMD lanes: integer and 32-bit floating-point arithmetic"),
      arithmetic("sfu", "unit", "The special function units"),
      arithmetic("fp64", "unit", "The 64-bit floating-point units"),
      arithmetic("tensor", "unit", "The tensor cores"),
      arithmetic("shuffle", "shuffle", "Shuffles, matches and reductions across a warp"),
      write_back(),
      branch_unit(),
      sync_stack(),
      barrier(),
      memory_queue(),
      memory_port(),
      read_unit("constant-cache", "constant_cache", "Serves loads from constant memory"),
      read_unit("texture", "texture", "The texture unit"),
      waiting_unit("mbarrier", "mbarrier", "Keeps mbarriers, and the warps that wait for them"),
      tma(),
      cluster_port(),
      waiting_unit("warpgroup", "warpgroup", "Runs the asynchronous matrix products of four warps"),
      lsu(),
      l1(),
      l2(),
      dram(),
  };
  return kKinds;
}

const BlockKind& block_kind(std::string_view name) {
  const auto found = std::ranges::find(block_kinds(), with('-', '_', name), &BlockKind::name);
  if (found != block_kinds().end()) return *found;
  std::vector<std::string> names;
  for (const BlockKind& kind : block_kinds()) names.emplace_back(kind.name);
  throw InputError(fmt::format("error: there is no block '{}'; the blocks are {}", name, join(names)));
}

}  // namespace heddle
