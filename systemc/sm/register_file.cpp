#include "systemc/sm/register_file.h"

namespace heddle {

void RegisterFile::tick() {
  for (const Operation& result : write_i.read()) {
    notify(&SmObserver::written_back, result);
    if (result.data == nullptr) continue;
    write_results(result.instruction(), result.data->results.data(), result.lanes, rows_[result.warp]);
    lane_store().give_back(result.data);
  }
  for (const WarpStart& start : start_i.read()) {
    Window& window = windows_.use(start.warp());
    window.identity = start.identity;
    if (start.kind == StartKind::kFresh) window.rows.clear();
    window.rows.resize(start.identity.launch->kernel->rows());
    rows_[start.warp()] = window.rows.data();
    launches_[start.warp()] = start.identity.launch->id;
  }
  for (const Operation& issued : issued_i.read()) {
    Operation& operation = route_o[static_cast<unsigned>(issued.decoded->route)].send();
    operation = issued;
    operation.lanes = guarded_lanes(issued.instruction(), rows_[issued.warp], issued.lanes);
    count(issued, operation.lanes);
    if (!issued.decoded->reads_late()) read_operands(operation);
  }
  if (const Operation* waiting = late_i.peek(); waiting != nullptr && late_o.ready()) {
    Operation& operation = late_o.push();
    operation = *waiting;
    late_i.pop();
    read_operands(operation);
    read_o.send({bit(operation.warp)});
  }
}

bool RegisterFile::look_ahead() const {
  for (const Operation& result : write_i.coming()) {
    if (result.data == nullptr) continue;
    const Row* value = result.data->results.data();
    for (const Operand& target : result.instruction().results) {
      prefetch(*value++);
      if (target.is_row()) prefetch(rows_[result.warp][target.value]);
    }
  }
  for (const Operation& issued : issued_i.coming()) {
    const Operand& guard = issued.instruction().guard;
    if (guard.is_row()) prefetch(rows_[issued.warp][guard.value]);
    if (!issued.decoded->reads_late()) prefetch_sources(issued);
  }
  if (const Operation* waiting = late_i.coming()) prefetch_sources(*waiting);
  return false;
}

void RegisterFile::prefetch_sources(const Operation& operation) const {
  for (const Operand& source : operation.instruction().sources) {
    if (source.is_row()) {
      prefetch(rows_[operation.warp][source.value]);
    } else if (source.kind != Operand::Kind::kImmediate) {
      prefetch(windows_[operation.warp].identity);
    }
  }
}

[[gnu::always_inline]] inline void RegisterFile::read_operands(Operation& operation) {
  notify(&SmObserver::operands_read, operation);
  const Instruction& instruction = operation.instruction();
  if (operation.lanes == 0 || (instruction.sources.empty() && instruction.action != Action::kCompute)) return;
  operation.data = lane_store().take();
  read_sources(instruction, rows_[operation.warp], windows_[operation.warp].identity,
               {now(), context().picoseconds_per_cycle}, operation.data->sources.data());
}

// One write of each scheduler, with the value of its first result in its first lane.
void RegisterFile::show(SignalSink& sink) const {
  const std::span<const Operation> writes = write_i.read();
  for (unsigned scheduler = 0; scheduler < schedulers(); ++scheduler) {
    const auto found = std::ranges::find_if(writes, [&](const Operation& write) {
      return scheduler_of(write.warp) == scheduler && write.data != nullptr;
    });
    const Operation* write = found != writes.end() ? &*found : nullptr;
    sink.enter("write", static_cast<int>(scheduler));
    show_port(sink, "port", write);
    if (sink.enter("", -1, write == nullptr)) {
      sink.bits("value", 32, write != nullptr ? write->data->results[0][std::countr_zero(write->lanes)] : 0);
    }
    sink.leave();
    sink.leave();
  }
  late_o.show(sink);
}

void RegisterFile::count(const Operation& issued, LaneMask enabled) {
  const auto threads = [](LaneMask lanes) { return lanes == kAllLanes ? kWarpSize : count_ones(lanes); };
  InstructionCounts& counts = by_launch_[launches_[issued.warp]];
  ++counts.warps;
  counts.threads += threads(issued.lanes);
  counts.enabled_threads += threads(enabled);
  enabled_lanes_ += threads(enabled);
}

void RegisterFile::report(Counters& counters) const {
  counters.add("enabled_thread_instructions", enabled_lanes_);
}

}  // namespace heddle
