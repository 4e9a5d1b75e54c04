#include "systemc/sm/register_file.h"

#include <algorithm>

namespace heddle {
namespace {

bool stores_a_row(const Instruction& instruction) {
  const Access& access = instruction.access;
  return instruction.action == Action::kMemory &&
         (access.kind == AccessKind::kStore || access.kind == AccessKind::kReduce) &&
         instruction.sources[access.address_words()].is_row();
}

}  // namespace

[[gnu::always_inline]] inline void RegisterFile::write(const LightResult& result) {
  notify(&SmObserver::written_back, result);
  if (result.data == nullptr) return;
  write_results(result.instruction(), result.data->results.data(), result.lanes, rows_[result.warp],
                first_predicates_[result.warp]);
  lane_store().give_back(result.data);
}

// With stall counts, an instruction that issues even one cycle too early must miss a result. But ptxas reads
// the low word of a wide product a cycle sooner than other results, and writes over uniform registers sooner.
[[gnu::always_inline]] inline bool RegisterFile::comes_after_reads(const LightResult& result) const {
  const auto& results = result.instruction().results;
  const auto is_general = [&](const Operand& operand) {
    return operand.is_row() && operand.value < first_predicates_[result.warp];
  };
  return is_general(results[0]) && !(results.size() > 1 && is_general(results[1]));
}

void RegisterFile::tick() {
  static_assert(kMaxWrites <= 32);
  const std::span<const LightResult> results = write_i.read();
  std::uint32_t put_off = 0;
  for (unsigned slot = 0; slot < results.size(); ++slot) {
    if (config().has_counters() && comes_after_reads(results[slot])) {
      put_off |= 1U << slot;
    } else {
      write(results[slot]);
    }
  }
  for (const WarpStart& item : start_i.read()) start(item);
  for (const LightIssued& issued : issued_i.read()) {
    const Decoded& decoded = *issued.decoded;
    const LaneMask lanes = guarded_lanes(decoded.instruction, rows_[issued.warp], issued.lanes);
    count(issued, decoded.in_place ? issued.lanes : lanes);
    if (decoded.holds != Stall::kNone || (past_barrier_ & bit(issued.warp)) != 0) tell_fetch(issued, lanes);
    if (decoded.route == Route::kMemoryQueue) {
      LightIssued& queued = queue_o.send() = issued;
      queued.lanes = lanes;
      if (decoded.captures) queued.constants = {capture(issued, lanes)};
      ++queued_[issued.warp];
    } else if (decoded.holds == Stall::kBarrier && queued_[issued.warp] != 0) {
      read_operands(issued, lanes, held_barriers_.emplace_back());
    } else {
      LightOperation& operation = units_o_[static_cast<unsigned>(decoded.route)]->send();
      read_operands(issued, lanes, operation);
      if (decoded.in_place) write_in_place(operation);
    }
  }
  for (const unsigned slot : SetBits(put_off)) write(results[slot]);
  if (const LightIssued* waiting = late_i.peek(); waiting != nullptr && late_o.ready()) {
    read_late(*waiting);
    late_i.pop();
  }
  if (!run_i.read().empty() || !sums_i.read().empty()) serve_accumulators();
  if (!held_barriers_.empty()) pass_barriers();
  WarpMask read = 0;
  while (late_reads_.has_due(now())) read |= bit(late_reads_.pop());
  if (read != 0) read_o.send({read});
  wake_by(late_reads_.next_due());
}

// A store's data follows its address, and keeps its registers until then. That shows only in a read counter.
void RegisterFile::read_late(const LightIssued& issued) {
  read_operands(issued, issued.lanes, late_o.push());
  queued_[issued.warp] -= queued_[issued.warp] != 0;
  Cycle end = now();
  if (const Instruction& instruction = issued.decoded->instruction;
      issued.decoded->counters.read != 0 && stores_a_row(instruction)) {
    end += instruction.access.space == Space::kShared ? config().memory_queue.shared_store_cycles
                                                      : config().memory_queue.store_cycles;
  }
  // The scoreboard counts on a warp's reads to end in order, one in a cycle.
  Cycle& last = last_read_ends_[issued.warp];
  last = std::max(last + 1, end);
  late_reads_.push(last, issued.warp);
}

[[gnu::noinline]] void RegisterFile::serve_accumulators() {
  for (const RunValues& sums : sums_i.read())
    std::copy_n(sums.values.begin(), sums.run.count, rows_[sums.run.warp] + sums.run.first);
  for (const RegisterRun& run : run_i.read()) {
    RunValues& addends = addends_o.send();
    addends.run = run;
    std::fill(std::copy_n(rows_[run.warp] + run.first, run.count, addends.values.begin()),
              addends.values.end(), Row{});
  }
}

void RegisterFile::pass_barriers() {
  std::erase_if(held_barriers_, [&](const LightOperation& barrier) {
    if (queued_[barrier.warp] != 0) return false;
    if (branch_o.sent().size() == kMaxIssues) {
      stay_awake();
      return false;
    }
    branch_o.send(barrier);
    return true;
  });
}

void RegisterFile::tell_fetch(const LightIssued& issued, LaneMask lanes) {
  const Decoded& decoded = *issued.decoded;
  if (decoded.passes_barrier) {
    news_o.send({.warp = issued.warp});
    return;
  }
  past_barrier_ &= ~bit(issued.warp);
  if (decoded.holds == Stall::kBarrier && config().barrier.defers) past_barrier_ |= bit(issued.warp);
  if (lanes == 0 && decoded.holds == Stall::kBranch && decoded.instruction.action != Action::kTrap &&
      config().fetch.early_skip)
    news_o.send({.warp = issued.warp, .skipped = true});
}

// The routines that save and restore a warp find its registers as they were.
[[gnu::noinline]] void RegisterFile::start(const WarpStart& start) {
  Window& window = windows_.use(start.warp);
  const auto [width, height, depth] = start.kernel.block;
  const auto [x, y, z] = start.block_index;
  window.place = {{width, height, depth},        {x, y, z},         start.warp_in_block, start.warp, start.sm,
                  start.kernel.window.registers, start.cluster.rank};
  first_predicates_[start.warp] = start.kernel.window.registers;
  if (start.kind == StartKind::kFresh) window.rows.clear();
  window.rows.resize(start.kernel.window.rows());
  context().windows[start.warp] = rows_[start.warp] = window.rows.data();
  launches_[start.warp] = start.kernel.launch;
}

[[gnu::always_inline]] inline void RegisterFile::read_operands(const LightIssued& issued, LaneMask lanes,
                                                               LightOperation& operation) {
  operation = {issued.decoded, nullptr, lanes, issued.pc, issued.serial, issued.warp};
  notify(&SmObserver::operands_read, operation);
  if (!operation.needs_data()) return;
  operation.data = lane_store().take();
  read_sources(operation.instruction(), rows_[issued.warp], windows_[issued.warp].place,
               issued.constants.data(), {now(), context().picoseconds_per_cycle},
               operation.data->sources.data());
}

std::uint32_t RegisterFile::capture(const LightIssued& issued, LaneMask lanes) const {
  const Operand& source = issued.decoded->captured;
  const Row& row = rows_[issued.warp][source.value];
  if (source.kind == Operand::Kind::kPredicate) return source.negate ? ~true_lanes(row) : true_lanes(row);
  return row[std::countr_zero(lanes) % kWarpSize];
}

void RegisterFile::write_in_place(LightOperation& operation) {
  if (operation.data == nullptr) return;
  operation.compute();
  write_results(operation.instruction(), operation.data->results.data(), std::exchange(operation.lanes, 0),
                rows_[operation.warp]);
  lane_store().give_back(std::exchange(operation.data, nullptr));
}

void RegisterFile::check_inputs() const {
  started_.require_each(write_i);
  started_.note(start_i.read());
  const auto has_rows = [&](unsigned warp, const auto& operands) {
    const std::size_t rows = windows_.peek(warp).rows.size();
    bool within = true;
    for (const Operand& operand : operands)
      for_each_row(operand, first_predicates_[warp], [&](std::uint32_t row) { within &= row < rows; });
    return within;
  };
  const auto check = [&](const LightIssued& issued, const char* port) {
    started_.require(bit(issued.warp), port);
    const Instruction& instruction = issued.decoded->instruction;
    require(has_rows(issued.warp, instruction.sources) &&
                has_rows(issued.warp, std::array{instruction.guard, issued.decoded->captured}) &&
                (!issued.decoded->in_place || has_rows(issued.warp, instruction.results)),
            port, "a row lies outside the window of the warp's last start");
    for (const WarpStart& start : start_i.read())
      require(start.warp != issued.warp, port, "the warp is only starting in this cycle");
  };
  for (const WarpStart& start : start_i.read())
    require(start.kernel.threads() != 0, "start_i", "the kernel's block has no thread");
  for (const LightResult& result : write_i.read()) {
    require(has_rows(result.warp, result.instruction().results), "write_i",
            "a row lies outside the window of the warp's last start");
  }
  const auto check_run = [&](const RegisterRun& run, const char* port) {
    require(
        run.count <= kResultRows && run.first + run.count <= windows_.peek(run.warp).place.first_predicate,
        port, "a row lies outside the window of the warp's last start");
    for (const WarpStart& start : start_i.read())
      require(start.warp != run.warp, port, "the warp is only starting in this cycle");
  };
  for (const RegisterRun& run : run_i.read()) check_run(run, "run_i");
  for (const RunValues& sums : sums_i.read()) check_run(sums.run, "sums_i");
  for (const LightIssued& issued : issued_i.read()) check(issued, "issued_i");
  if (const LightIssued* waiting = late_i.peek()) check(*waiting, "late_i");
}

// One write of each scheduler, with the value of its first result in its first lane.
void RegisterFile::show(SignalSink& sink) const {
  const std::span<const LightResult> writes = write_i.read();
  for (unsigned scheduler = 0; scheduler < schedulers(); ++scheduler) {
    const auto write = std::ranges::find_if(writes, [&](const LightResult& result) {
      return scheduler_of(result.warp) == scheduler && result.data != nullptr;
    });
    const bool valid = write != writes.end();
    sink.enter("write", static_cast<int>(scheduler));
    sink.bits("valid", 1, valid);
    if (sink.enter("", -1, !valid)) {
      sink.bits("warp", kWarpBits, valid ? write->warp : 0);
      sink.bits("pc", 32, valid ? write->pc : 0);
      sink.bits("row", kRowBits, valid ? write->decoded->wires().rows.results[0] : 0);
      sink.bits("value", 32, valid ? write->data->results[0][std::countr_zero(write->lanes) % kWarpSize] : 0);
    }
    sink.leave();
    sink.leave();
  }
}

[[gnu::always_inline]] inline void RegisterFile::count(const LightIssued& issued, LaneMask enabled) {
  const unsigned threads = issued.lanes == kAllLanes ? kWarpSize : count_ones(issued.lanes);
  const unsigned enabled_threads = enabled == issued.lanes ? threads : count_ones(enabled);
  InstructionCounts& counts = by_launch_[launches_[issued.warp]];
  ++counts.warps;
  counts.threads += threads;
  counts.enabled_threads += enabled_threads;
  enabled_lanes_ += enabled_threads;
}

void RegisterFile::report(Counters& counters) const {
  counters.add("enabled_thread_instructions", enabled_lanes_);
}

}  // namespace heddle
