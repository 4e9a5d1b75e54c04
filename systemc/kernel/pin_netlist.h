#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "systemc/kernel/fifo.h"
#include "systemc/kernel/pin_core.h"

namespace heddle {

// Builds each block as a pin-level module, joins their pins by sc_signal, and owns both. See Netlist.
//
// It is itself a block of the chip: it gives the modules a clock pulse in each cycle in which any has work,
// and joins streams at their pins to the chip's light channels.
class PinNetlist final : public Block {
 public:
  using Ends = Pins;

  PinNetlist(const sc_core::sc_module_name& name, ClockGroup& clock);
  const char* kind() const override { return kUntracedKind; }

  std::function<void(Block&, const char* name)> on_add;

  template <template <class> class Ports, class Part>
  Ports<Ends>& add(Part*& block, const char* name, auto make) {
    auto module = std::make_unique<Module<Ports>>(name, gate_, [&](ClockGroup& clock) {
      std::unique_ptr<Part> made = make(name, clock);
      block = made.get();
      if (on_add) on_add(*block, name);
      groups_.push_back(&clock);
      return made;
    });
    module->clk_i(clk_);
    module->rst_ni(rst_n_);
    Ports<Ends>& ports = *module;
    modules_.push_back(std::move(module));
    return ports;
  }

  template <class... Writers>
  void bus(std::tuple<Writers&...> writers, auto&... readers) {
    unsigned slot = 0;
    const auto join = [&](auto& writer) {
      for (unsigned index = 0; index < slots_of(writer); ++index, ++slot) {
        auto& wire = own<Wire>(slot_of(writer, index));
        (slot_of(readers, slot)(wire), ...);
      }
    };
    std::apply([&](auto&... ports) { (join(ports), ...); }, writers);
  }

  void stream(auto& writer, auto& reader) { reader(own<Stream>(writer)); }

  // The ends of light channels that stand for streams at a module's pins.
  template <class T>
  typename Fifo<T>::In& export_input(Pins::StreamIn<T>& pins) {
    return keep(std::make_unique<Inlet<T>>(*this, own<Stream>(pins))).port;
  }
  template <class T>
  typename Fifo<T>::Out& export_output(Pins::StreamOut<T>& pins) {
    return keep(std::make_unique<Outlet<T>>(*this, own<Stream>(pins))).port;
  }

  const std::vector<ClockGroup*>& groups() const { return groups_; }
  // Pulses the modules' reset.
  void reset() override;

 private:
  template <template <class> class Ports>
  class Module final : public PinModule<Ports> {
   public:
    Module(const sc_core::sc_module_name& name, const ClockGate& gate, auto make)
        : PinModule<Ports>(name, typename PinModule<Ports>::Empty{}) {
      auto core = std::make_unique<PinCore>(&gate);
      core->install(make(core->clock()));
      this->adopt(std::move(core));
    }
  };

  // Each keeps the rules of PinCore's streams. after_edge() returns whether it needs another edge.
  struct Bridge {
    virtual ~Bridge() = default;
    virtual void before_edge() {}
    virtual bool after_edge() = 0;
    virtual void reset() = 0;
  };

  template <class T>
  struct Inlet final : Bridge {
    Inlet(Block& owner, Stream<T>& signals) : port(&owner, "inlet_i"), stream(signals) {}
    void before_edge() override {
      const bool offers = !lent && port.peek() != nullptr;
      stream.valid.write(offers);
      if (offers) stream.data.write(*port.peek());
      lent |= offers;
    }
    bool after_edge() override {
      if (lent && stream.ready.read()) {
        port.pop();
        lent = false;
      }
      return false;
    }
    void reset() override { lent = false; }

    typename Fifo<T>::In port;
    Stream<T>& stream;
    bool lent = false;
  };

  template <class T>
  struct Outlet final : Bridge {
    Outlet(Block& owner, Stream<T>& signals) : port(&owner, "outlet_o"), stream(signals) {}
    bool after_edge() override {
      const bool ready = port.queue().size() == 0;
      stream.ready.write(ready);
      if (ready && stream.valid.read()) port.push(stream.data.read());
      return port.queue().size() != 0;
    }
    void reset() override {}

    typename Fifo<T>::Out port;
    Stream<T>& stream;
  };

  static unsigned slots_of(auto& port) {
    if constexpr (requires { port.size(); }) return port.size();
    return 1;
  }
  static auto& slot_of(auto& port, unsigned index) {
    if constexpr (requires { port.size(); }) {
      return port[index];
    } else {
      return port;
    }
  }

  // New signals, bound to `pins`.
  template <template <class> class Signals>
  auto& own(auto& pins) {
    auto signals = std::make_shared<Signals<typename decltype(pins.data)::data_type>>();
    signals_.push_back(signals);
    pins(*signals);
    return *signals;
  }
  template <class Kind>
  Kind& keep(std::unique_ptr<Kind> bridge) {
    return static_cast<Kind&>(*bridges_.emplace_back(std::move(bridge)));
  }

  void tick() override;
  void drive_clock();
  void after_edge();

  ClockGate gate_;
  sc_core::sc_signal<bool> clk_{"clk"}, rst_n_{"rst_n", true};
  sc_core::sc_event pulse_;
  bool edge_wanted_ = false, reset_wanted_ = false;
  std::vector<ClockGroup*> groups_;
  std::vector<std::shared_ptr<void>> signals_;
  std::vector<std::unique_ptr<PinModuleBase>> modules_;
  std::vector<std::unique_ptr<Bridge>> bridges_;
};

}  // namespace heddle
