#pragma once

// A testbench for any pin-level module. It finds the pins by their names, and steps an sc_clock.
//
// Cycle n ends with the nth rising edge since the last reset. An item that is sent in cycle n is sampled at
// that edge, so an answer is seen in cycle n + 1 at the soonest.

#include <functional>
#include <heddle/modules.h>
#include <map>
#include <random>

namespace heddle::test {

class RigBase;

// The testbench's end of one port.
class RigPort {
 public:
  RigPort(const RigPort&) = delete;
  RigPort& operator=(const RigPort&) = delete;
  virtual ~RigPort() = default;

  const std::string name;
  const Layout& layout;
  const bool is_input, is_stream;

 protected:
  RigPort(const char* name, const Layout& layout, bool is_input, bool is_stream);

  // Binds the module's pin, and returns the signal.
  template <class Pin>
  auto& bind(const std::string& pin) {
    auto signal = std::make_shared<sc_core::sc_signal<typename Pin::data_type>>();
    dynamic_cast<Pin&>(find(pin))(*signal);
    signals_.push_back(signal);
    return *signal;
  }
  std::string slot_name(unsigned slot, unsigned slots) const {
    return slots == 1 ? name : name + std::to_string(slot);
  }

  RigBase& rig_;

 private:
  friend class RigBase;
  static sc_core::sc_object& find(const std::string& pin);
  // Just before an edge.
  virtual void act() = 0;
  virtual void clear() = 0;
  virtual bool is_idle() const = 0;
  virtual void send_raw(unsigned /*cycle*/, const std::function<void(void*)>& /*fill*/) {}

  std::vector<std::shared_ptr<void>> signals_;
};

class RigBase {
 public:
  struct Output {
    unsigned cycle;
    const RigPort* port;
    Bits bits;
    bool operator==(const Output&) const = default;
    friend std::ostream& operator<<(std::ostream& out, const Output& output) {
      return out << output.port->name << " in cycle " << output.cycle;
    }
  };

  virtual ~RigBase() = default;

  // The cycle that run_to() will run next, or that it is running.
  unsigned now() const { return now_; }
  void run_to(unsigned cycle);
  // Takes rst_ni low between two edges, and checks that the outputs go idle at once. It holds it there for
  // one edge, and forgets what was to be sent and what was seen.
  void reset();
  // Sends whatever `fill` writes into a bundle of the port's type.
  static void send_raw(RigPort& port, unsigned cycle, const std::function<void(void*)>& fill) {
    port.send_raw(cycle, fill);
  }
  const std::vector<RigPort*>& ports() const { return ports_; }
  PinModuleBase& module() const { return *module_; }

  std::vector<Output> outputs;
  std::function<bool()> takes;  // whether a stream's reader is ready; if empty, always
  std::function<void(const RigPort&, void* bundle)> tamper;  // sees each item as it is sent
  unsigned stalls = 0;                                       // cycles in which an output had to wait
  std::mt19937 random;

 protected:
  explicit RigBase(std::unique_ptr<PinModuleBase> module);

 private:
  friend class RigPort;
  static inline RigBase* building = nullptr;

  sc_core::sc_clock clk_{"clk", sc_core::sc_time(10, sc_core::SC_NS), 0.5,
                         sc_core::sc_time(5, sc_core::SC_NS)};
  sc_core::sc_signal<bool> rst_n_{"rst_n", true};
  std::unique_ptr<PinModuleBase> module_;
  std::vector<RigPort*> ports_;
  unsigned now_ = 1;
};

template <class T>
class Driver : public RigPort {
 public:
  // In that cycle, or as soon after it as the port has room.
  void send(unsigned cycle, const T& item) { waiting_.emplace(cycle, item); }

  std::vector<unsigned> taken;  // the cycles in which items moved

 protected:
  Driver(const char* name, unsigned slots, bool is_stream) : RigPort(name, layout_of<T>(), true, is_stream) {
    for (unsigned slot = 0; slot < slots; ++slot) {
      valid_.push_back(&bind<sc_core::sc_in<bool>>(slot_name(slot, slots) + "_valid"));
      data_.push_back(&bind<sc_core::sc_in<T>>(slot_name(slot, slots) + "_data"));
    }
    if (is_stream) ready_ = &bind<sc_core::sc_out<bool>>(this->name + "_ready");
  }

 private:
  void act() override {
    for (unsigned slot = 0; slot < valid_.size(); ++slot) {
      if (!offering_) {
        offering_ = !waiting_.empty() && waiting_.begin()->first <= rig_.now();
        valid_[slot]->write(offering_);
        if (!offering_) continue;
        const auto node = waiting_.extract(waiting_.begin());
        if (rig_.tamper) rig_.tamper(*this, &node.mapped());
        data_[slot]->write(node.mapped());
      }
      offering_ = is_stream && !ready_->read();
      if (!offering_) taken.push_back(rig_.now());
    }
  }
  void clear() override {
    waiting_.clear();
    taken.clear();
    offering_ = false;
  }
  bool is_idle() const override { return !is_stream || ready_->read(); }
  void send_raw(unsigned cycle, const std::function<void(void*)>& fill) override {
    fill(&waiting_.emplace(cycle, T{})->second);
  }

  std::multimap<unsigned, T> waiting_;
  bool offering_ = false;
  std::vector<sc_core::sc_signal<bool>*> valid_;
  std::vector<sc_core::sc_signal<T>*> data_;
  sc_core::sc_signal<bool>* ready_ = nullptr;
};

// Fails the test unless `holds`.
void expect_rule(bool holds, const RigPort& port, const char* rule);

// It also checks the rules that every output keeps.
template <class T>
class Monitor : public RigPort {
 public:
  std::vector<T> items;
  std::vector<unsigned> cycles;
  std::function<void(const T&)> on_item;
  unsigned ready_from = 0;  // for a stream

 protected:
  Monitor(const char* name, unsigned slots, bool is_stream)
      : RigPort(name, layout_of<T>(), false, is_stream) {
    for (unsigned slot = 0; slot < slots; ++slot) {
      valid_.push_back(&bind<sc_core::sc_out<bool>>(slot_name(slot, slots) + "_valid"));
      data_.push_back(&bind<sc_core::sc_out<T>>(slot_name(slot, slots) + "_data"));
    }
    if (is_stream) ready_ = &bind<sc_core::sc_in<bool>>(this->name + "_ready");
  }

 private:
  void act() override {
    if (is_stream) {
      expect_rule(!held_ || *held_ == data_[0]->read(), *this, "an item stays until it is taken");
      expect_rule(!held_ || valid_[0]->read() || rig_.tamper, *this, "valid stays until the item is taken");
      const bool ready = rig_.now() >= ready_from && (!rig_.takes || rig_.takes());
      ready_->write(ready);
      held_.reset();
      if (!ready && valid_[0]->read()) {
        held_ = data_[0]->read();
        ++rig_.stalls;
        return;
      }
    }
    for (unsigned slot = 0; slot < valid_.size(); ++slot) {
      if (!valid_[slot]->read()) continue;
      expect_rule(slot == 0 || valid_[slot - 1]->read(), *this, "slots fill from 0");
      const T& item = data_[slot]->read();
      items.push_back(item);
      cycles.push_back(rig_.now());
      rig_.outputs.push_back({rig_.now(), this, pack(item)});
      if (on_item) on_item(item);
    }
  }
  void clear() override {
    items.clear();
    cycles.clear();
    held_.reset();
  }
  bool is_idle() const override {
    return std::ranges::none_of(valid_, [](const auto* valid) { return valid->read(); });
  }

  std::optional<T> held_;
  std::vector<sc_core::sc_signal<bool>*> valid_;
  std::vector<sc_core::sc_signal<T>*> data_;
  sc_core::sc_signal<bool>* ready_ = nullptr;
};

// Gives each port of <heddle/ports.h> its driver or its monitor.
struct RigEnds {
  template <class Base, unsigned Slots, bool IsStream>
  struct End : Base {
    End(const char* name) : Base(name, Slots, IsStream) {}  // NOLINT(google-explicit-constructor)
  };
  template <class T, unsigned Slots>
  using BusIn = End<Driver<T>, Slots, false>;
  template <class T, unsigned Slots>
  using BusOut = End<Monitor<T>, Slots, false>;
  template <class T>
  using StreamIn = End<Driver<T>, 1, true>;
  template <class T>
  using StreamOut = End<Monitor<T>, 1, true>;
};

// The module is named "dut". A member such as `start_i` stands for its port of that name.
template <template <class> class Ports>
class Rig : public RigBase, public Ports<RigEnds> {
 public:
  explicit Rig(const std::vector<std::string>& settings = {})
      : RigBase(std::make_unique<PinModule<Ports>>("dut", "h100", settings)) {}
};

// While it lives, Heddle's errors are kept here, and the simulation goes on.
class ErrorLog {
 public:
  ErrorLog();
  ~ErrorLog();

  static inline std::vector<std::string> messages;
};

}  // namespace heddle::test
