#include "testbench/cosim/designs/module_design.h"

#include <fmt/core.h>
#include <map>

#include "isa/support/error.h"
#include "systemc/kernel/block.h"
#include "systemc/trace/wave_clock.h"
#include "testbench/cosim/settings.h"

namespace heddle {
namespace {

class ModuleDesign;

// Gives modules their clock edges, and lets their signals settle, while the chip's clocks wait. There is one
// in a simulation, since each of two would wait for the other's delta cycles.
class ModuleClock final : public sc_core::sc_module {
 public:
  explicit ModuleClock(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_HAS_PROCESS(ModuleClock);
    SC_METHOD(run);
    sensitive << start_ << fall_;
    dont_initialize();
  }
  const char* kind() const override { return kUntracedKind; }

  static std::shared_ptr<ModuleClock> shared() {
    static std::weak_ptr<ModuleClock> current;
    std::shared_ptr<ModuleClock> clock = current.lock();
    if (!clock) current = clock = std::make_shared<ModuleClock>("module_clock");
    return clock;
  }

  void add(ModuleDesign& module, ClockDomain& clock, std::function<bool()> foresee) {
    members_[&clock].push_back({&module, std::move(foresee)});
    clock.let_edges_be_held([this, &clock] { return hold(clock); });
  }

 private:
  struct Member {
    ModuleDesign* module;
    std::function<bool()> foresee;
  };
  static constexpr unsigned kMostDeltas = 10000;

  bool hold(ClockDomain& clock);
  void run();

  std::map<ClockDomain*, std::vector<Member>> members_;
  std::vector<ClockDomain*> held_;
  std::vector<ModuleDesign*> busy_, high_;
  unsigned deltas_ = 0;
  sc_core::sc_event start_, fall_;
};

// Holds the module out of waveforms, which show the block's ports.
class Socket final : public sc_core::sc_module {
 public:
  Socket(const sc_core::sc_module_name& name, const ModuleMaker& make, const BlockSetting& setting)
      : sc_module(name), module(make("module", setting)) {
    if (!module) throw InputError("error: the function that makes a block's module returned none");
    module->clk_i(clk);
    module->rst_ni(rst_n);
  }
  const char* kind() const override { return kUntracedKind; }

  sc_core::sc_signal<bool> clk{"clk"}, rst_n{"rst_n", true};
  std::unique_ptr<PinBlock> module;
};

class ModuleDesign final : public Design {
 public:
  ModuleDesign(const BlockKind& kind, const ModuleMaker& make, const BlockSetting& setting)
      : Design(kind), socket_((std::string(kind.instance) + "_design").c_str(), make, setting) {
    const std::span<PinSlot* const> slots = socket_.module->slots();
    std::size_t next = 0;
    for (const CatalogPort& port : ports_) {
      for (unsigned slot = 0; slot < port.slots; ++slot, ++next) {
        const std::string name = fmt::format("{}{}", port.name, port.slots > 1 ? std::to_string(slot) : "");
        if (next < slots.size() && slots[next]->name() == name) continue;
        throw InputError(
            fmt::format("error: the module for the block '{}' lacks its pins {}", kind.name, name));
      }
      slots_.push_back(slots.subspan(next - port.slots, port.slots));
    }
    if (next != slots.size()) {
      throw InputError(fmt::format("error: the module for the block '{}' has pins {}, which the block lacks",
                                   kind.name, slots[next]->name()));
    }
  }

  void join(ClockDomain& clock, const std::function<bool()>& look) override {
    clock_->add(*this, clock, look);
  }
  void reset() override { resets_ = WaveClock::kResetEdges; }
  bool may_stop() const override { return socket_.module->active().has_value(); }
  bool is_active() const override { return socket_.module->active().value_or(true); }

  // The edges of its reset count as the first that it missed.
  void foresee(const Edge& edge) override {
    inputs_ = edge.inputs;
    idle_edges_ = edge.missed - std::min<Cycle>(edge.missed, resets_);
    phase_ = Phase::kSetUp;
  }

  // Each call follows a settling of the signals. Returns false once the edge is over.
  bool advance() {
    if (phase_ == Phase::kRise) {
      for (unsigned port = 0; port < ports_.size(); ++port) pins_[port].moved = slots_[port][0]->is_ready();
      if (is_real()) expect_unchanged();
      socket_.clk.write(true);
      phase_ = Phase::kRead;
      return true;
    }
    if (phase_ == Phase::kRead) {
      read_outputs();
      if (is_real() || !fault_.empty()) return false;
      const bool ends_reset = resets_ == 1;
      --(resets_ != 0 ? resets_ : idle_edges_);
      if (resets_ == 0 && !is_active()) idle_edges_ = 0;
      try {
        if (resets_ == 0) expect_idle(pins_, ends_reset ? "after its reset" : "though it has had no input");
      } catch (const DesignFault& fault) {
        fault_ = fault.what();
        return false;
      }
    }
    set_up();
    return true;
  }
  void lower_clock() { socket_.clk.write(false); }
  void give_up() { fault_ = "has signals that do not settle"; }

  void take(const Edge& edge, Frame& outputs) override {
    if (!fault_.empty()) throw DesignFault(fault_);
    for (unsigned port = 0; port < ports_.size(); ++port) {
      if (ports_[port].is_output) {
        outputs[port].valid = pins_[port].valid;
        for (unsigned slot : SetBits(pins_[port].valid)) outputs[port].data[slot] = pins_[port].data[slot];
      } else if (ports_[port].is_stream) {
        outputs[port].moved = pins_[port].moved & (*edge.inputs)[port].valid;
        outputs[port].ready = pins_[port].ready;
      }
    }
  }

 private:
  enum class Phase : std::uint8_t { kSetUp, kRise, kRead };

  bool is_real() const { return resets_ == 0 && idle_edges_ == 0; }

  void set_up() {
    lower_clock();
    socket_.rst_n.write(resets_ == 0);
    for (unsigned port = 0; port < ports_.size(); ++port) {
      const PortPins& input = (*inputs_)[port];
      if (ports_[port].is_output) {
        slots_[port][0]->feed_ready(!is_real() || input.ready);
        continue;
      }
      const std::uint64_t valid = is_real() ? input.valid : 0;
      for (unsigned slot : SetBits(std::exchange(pins_[port].valid, valid) | valid))
        slots_[port][slot]->feed((valid & bit(slot)) != 0 ? &input.data[slot] : nullptr);
    }
    phase_ = Phase::kRise;
  }

  void read_outputs() {
    for (unsigned port = 0; port < ports_.size(); ++port) {
      PortPins& pins = pins_[port];
      pins.ready = slots_[port][0]->is_ready();
      if (!ports_[port].is_output) continue;
      pins.valid = 0;
      for (unsigned slot = 0; slot < slots_[port].size(); ++slot) {
        const void* item = slots_[port][slot]->item();
        if (item == nullptr) continue;
        pins.valid |= bit(slot);
        try {
          bundles::pack(*ports_[port].bundle, item, pins.data[slot]);
        } catch (const std::runtime_error& error) {
          fault_ = fmt::format("sent a bad item on {}: {}", ports_[port].name, error.what());
        }
      }
    }
  }

  // The chip has acted on the outputs since the last edge.
  void expect_unchanged() {
    for (unsigned port = 0; port < ports_.size(); ++port) {
      for (unsigned slot = 0; ports_[port].is_output && slot < slots_[port].size(); ++slot) {
        if ((slots_[port][slot]->item() != nullptr) == ((pins_[port].valid & bit(slot)) != 0)) continue;
        fault_ = fmt::format("changed {} between two clock edges; write it only at a rising edge",
                             slots_[port][slot]->name());
      }
    }
  }

  std::shared_ptr<ModuleClock> clock_ = ModuleClock::shared();
  Socket socket_;
  std::vector<std::span<PinSlot* const>> slots_;  // of each port
  Frame pins_ = idle_frame(ports_);
  const Frame* inputs_ = nullptr;
  Cycle resets_ = WaveClock::kResetEdges, idle_edges_ = 0;
  Phase phase_ = Phase::kSetUp;
  std::string fault_;
};

bool ModuleClock::hold(ClockDomain& clock) {
  const std::size_t before = busy_.size();
  for (const Member& member : members_[&clock]) {
    if (member.foresee()) busy_.push_back(member.module);
  }
  if (busy_.size() == before) return false;
  held_.push_back(&clock);
  start_.notify(sc_core::SC_ZERO_TIME);
  return true;
}

void ModuleClock::run() {
  if (held_.empty()) {
    for (ModuleDesign* module : std::exchange(high_, {})) module->lower_clock();
    return;
  }
  if (sc_core::sc_pending_activity_at_current_time()) {
    if (++deltas_ < kMostDeltas) return next_trigger(sc_core::SC_ZERO_TIME);
    for (ModuleDesign* module : std::exchange(busy_, {})) module->give_up();
  }
  deltas_ = 0;
  std::erase_if(busy_, [this](ModuleDesign* module) {
    if (module->advance()) return false;
    high_.push_back(module);
    return true;
  });
  if (!busy_.empty()) return next_trigger(sc_core::SC_ZERO_TIME);
  fall_.notify(sc_core::sc_time::from_value(held_.front()->period().value() / 2));
  for (ClockDomain* clock : std::exchange(held_, {})) clock->release_edge();
}

}  // namespace

DesignSource module_source(const BlockKind& kind, ModuleMaker make, const GpuConfig& config) {
  const auto make_design = [&kind, make = std::move(make), keys = numeric_settings(config)](
                               const DesignPlace& place) -> std::unique_ptr<Design> {
    return std::make_unique<ModuleDesign>(kind, make, BlockSetting{place.index, keys});
  };
  return {.make = make_design, .noun = "the SystemC module", .is_module = true, .sms = config.chip.sms};
}

}  // namespace heddle
