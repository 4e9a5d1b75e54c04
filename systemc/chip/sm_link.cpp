#include "systemc/chip/sm_link.h"

#include <algorithm>

namespace heddle {
namespace {

// Two slots for each of an SM's blocks, which may also trigger or be released, one for a halt or a fault, and
// one that is being freed.
unsigned queue_depth(unsigned max_blocks) { return 2 * max_blocks + 2; }

}  // namespace

DispatchPort::DispatchPort(const sc_core::sc_module_name& name, ClockGroup& clock, const SmStreams& streams,
                           unsigned max_blocks, Cycle latency)
    : Block(name, clock), starts_(queue_depth(max_blocks) + 2), ends_(max_blocks), latency_(latency) {
  connect(starts_, *streams.start_i);
  connect(ends_, *streams.end_o, end_i);
  connect(fences_, fence_o, *streams.fence_i);
  connect(fenced_, *streams.fenced_o, fenced_i);
}

void DispatchPort::receive(std::span<const Start> starts) {
  for (const auto& [block, due] : starts) {
    starts_.deliver(block, due);
    if (block.kind != StartKind::kHalt && block.kind != StartKind::kRelease)
      state_.tenants[block.block_slot] = {block.kernel.launch, due};
  }
}

void DispatchPort::tick() {
  if (const FenceToken* token = fenced_i.peek()) {
    news_o.send({.is_fenced = true, .due = now() + latency_, .fence = *token});
    fenced_i.pop();
    state_.fencing = false;
  }
  if (const BlockEnd* end = end_i.peek()) {
    pass_on(*end);
    end_i.pop();
  }
  if (!state_.wants_fence || state_.fencing || !fence_o.ready()) return;
  fence_o.push({state_.ends});
  state_.wants_fence = false;
  state_.fencing = true;
}

void DispatchPort::pass_on(const BlockEnd& end) {
  news_o.send({.due = now() + latency_, .end = end});
  if (end.fault.cause != FaultCause::kNone) return clock().domain().announce_fault();
  if (end.triggered) return;
  ++state_.ends;
  const std::uint64_t launch = std::exchange(state_.tenants[end.block_slot], {}).launch;
  state_.wants_fence |= std::ranges::none_of(
      state_.tenants, [&](const Tenant& other) { return other.launch == launch && other.since <= now(); });
}

SmLinks::Wires::Wires(Sm& sm, const GpuConfig& config)
    : starts(queue_depth(config.sm.max_blocks)),
      ends(queue_depth(config.sm.max_blocks)),
      fenced(queue_depth(config.sm.max_blocks) + 2),
      port((std::string(sm.basename()) + "_dispatch_port").c_str(), sm.clock(), sm.streams(),
           config.sm.max_blocks, config.chip.launch.cycles_from_sm()) {}

SmLinks::SmLinks(const sc_core::sc_module_name& name, ClockGroup& clock, const GpuConfig& config)
    : Block(name, clock), config_(config) {}

void SmLinks::join(Dispatcher::SmPorts& ports, Sm& sm) {
  Wires& wires = wires_.emplace_back(sm, config_);
  connect(wires.starts, ports.start_o, starts_i_.emplace_back(this, "start_i"));
  connect(wires.ends, ports.end_i);
  connect(wires.fenced, ports.fenced_i);

  ClockDomain *here = &clock().domain(), *there = &sm.clock().domain();
  const LaunchConfig& timing = config_.chip.launch;
  const Time period = here->period().value();
  wires.start_o.join(here, there, (timing.cycles_to_sm() - 1) * period,
                     [&wires](std::span<const DispatchPort::Start> starts) { wires.port.receive(starts); });
  wires.port.news_o.join(there, here, timing.cycles_from_sm() * period,
                         [&wires](std::span<const DispatchPort::News> news) {
                           for (const DispatchPort::News& item : news) {
                             item.is_fenced ? wires.fenced.deliver(item.fence, item.due)
                                            : wires.ends.deliver(item.end, item.due);
                           }
                         });
}

void SmLinks::tick() {
  const Cycle cycle = now();
  for (unsigned sm = 0; auto& start_i : starts_i_) {
    for (; start_i.has_item(cycle); start_i.pop())
      wires_[sm].start_o.send({*start_i.peek(), cycle + config_.chip.launch.cycles_to_sm() - 1});
    ++sm;
  }
}

}  // namespace heddle
