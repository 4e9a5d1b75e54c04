#include "systemc/chip/gpu.h"

#include <string>

#include "systemc/kernel/stand_ins.h"
#include "systemc/memory/sm_memory.h"

namespace heddle {
namespace {

ClockOptions clock_options(const Attachments& attachments) {
  return {.never_sleep = attachments.never_sleep, .reverse_order = attachments.reverse_order};
}

std::deque<ClockDomain> make_sm_clocks(unsigned sms, const sc_core::sc_time& period,
                                       const Attachments& attachments, Timekeeper& timekeeper) {
  std::deque<ClockDomain> clocks;
  for (unsigned sm = 0; sm < sms; ++sm) {
    clocks.emplace_back(("sm" + std::to_string(sm) + "_clock").c_str(), period, clock_options(attachments),
                        &timekeeper.add_island(IslandKind::kSm));
  }
  return clocks;
}

std::vector<ClockDomain*> addresses_of(std::deque<ClockDomain>& clocks) {
  std::vector<ClockDomain*> addresses;
  for (ClockDomain& clock : clocks) addresses.push_back(&clock);
  return addresses;
}

// Empty unless a design wants the block. The design then wraps the model with ports.
template <template <class> class Ports>
PortedBlockMaker<Ports> offer(StandIns* stand_ins, const auto& config, auto make_model) {
  if (stand_ins == nullptr || !stand_ins->wants(Ports<Channels>::kBlock)) return {};
  return [=, &config](const char* name, ClockGroup& clock, unsigned index) {
    auto model = make_model(name, clock, config, index);
    stand_ins->attach(*model, Ports<Channels>::kBlock, {index});
    return model;
  };
}

}  // namespace

Gpu::Gpu(const sc_core::sc_module_name& name, const GpuConfig& config, GlobalMemory& cells,
         Timekeeper& timekeeper, unsigned index, const Attachments& attachments, PageTable* page_table)
    : sc_module(name),
      index_(index),
      clock_("clock", sc_core::sc_time(config.chip.picoseconds_per_cycle(), sc_core::SC_PS),
             clock_options(attachments), &timekeeper.add_island(IslandKind::kHub)),
      network_clock_("network_clock", clock_.period(), clock_options(attachments),
                     &timekeeper.add_island(IslandKind::kNetwork)),
      sm_clocks_(make_sm_clocks(config.chip.sms, clock_.period(), attachments, timekeeper)),
      environment_(config, cells),
      front_end_(environment_, clock_, nullptr, index, attachments.observers, &network_clock_),
      memory_("memory", config.memory, config.chip.sms, cells,
              {.clocks = clock_options(attachments),
               .timekeeper = &timekeeper,
               .sm_clocks = addresses_of(sm_clocks_),
               .page_table = page_table,
               .make_l2 = offer<L2Ports>(attachments.stand_ins, config.memory.l2, make_l2_model),
               .make_dram = offer<DramPorts>(attachments.stand_ins, config.memory, make_dram_model)}) {
  environment_.stand_ins = attachments.stand_ins;
  environment_.pins = attachments.pins;
  for (unsigned number = 0; number < config.chip.sms; ++number) {
    Sm& sm = *sms_.emplace_back(std::make_unique<Sm>(("sm" + std::to_string(number)).c_str(), environment_,
                                                     sm_clocks_[number], number));
    front_end_.attach(sm);
    sm.memory().socket.bind(memory_.socket(number));
    if (attachments.pins) sm_clocks_[number].island()->hold_in_step();
  }
  for (SmObserver* observer : attachments.sm_observers) {
    if (index == 0) observe(*observer);
  }

  const auto tell_observers = [this, observers = attachments.observers](Time time) {
    for (DeviceObserver* observer : observers) observer->faulted(time / clock_.period().value(), index_);
  };
  for (ClockDomain& clock : sm_clocks_) clock.island()->on_fault = tell_observers;
  for (ClockGroup* group : memory_.clock_groups()) group->domain().island()->on_fault = tell_observers;
}

void Gpu::observe(SmObserver& observer) {
  for (ClockDomain& clock : sm_clocks_) clock.island()->hold_in_step();
  environment_.host.observers.push_back(&observer);
}

void Gpu::stop_observing(SmObserver& observer) {
  std::erase(environment_.host.observers, &observer);
  for (ClockDomain& clock : sm_clocks_) clock.island()->release();
}

void Gpu::catch_up() {
  clock_.catch_up();
  network_clock_.catch_up();
  for (ClockDomain& clock : sm_clocks_) clock.catch_up();
}

void Gpu::halt(const std::exception_ptr& why) {
  clock_.fail(why);
  network_clock_.fail(why);
  for (ClockDomain& clock : sm_clocks_) clock.fail(why);
}

// Most launches in a long run are small, so only the SMs that have had work are asked again.
void Gpu::report(Counters& counters) {
  clock_.catch_up();
  const Dispatcher& dispatcher = front_end_.dispatcher();
  tallies_.resize(sms_.size());
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    Tally& tally = tallies_[sm];
    if (!tally.busy && tally.starts == dispatcher.starts_sent(sm)) continue;
    Counters counted;
    sms_[sm]->report(counted);
    const Counters news = counted.since(tally.counted);
    for (const auto& [name, count] : news.values()) sm_totals_.add(name, count);
    tally = {std::move(counted), dispatcher.starts_sent(sm), dispatcher.busy(sm)};
  }
  for (const auto& [name, count] : sm_totals_.values()) counters.add(name, count);
  dispatcher.report(counters);
  front_end_.network().report(counters);
  memory_.report(counters);
}

void Gpu::rethrow_failure() const {
  const ClockDomain* first = first_to_fail(sm_clocks_);
  // What the dispatcher hears of happened that much earlier.
  const Time news = clock_.time_of(config().chip.launch.cycles_from_sm() + 2).value();
  if (first != nullptr && first->failed_at() + news <= clock_.failed_at()) first->rethrow_failure();
  clock_.rethrow_failure();
  memory_.rethrow_failure();
  network_clock_.rethrow_failure();
}

}  // namespace heddle
