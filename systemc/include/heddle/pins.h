#pragma once

// Pin-level modules: any block of the SM as an ordinary SystemC module, with a clock, a reset, and sc_in and
// sc_out ports that bind to sc_signal. It is the block that the whole chip runs, not a second model.
//
// Inputs are sampled at the rising edge of clk_i, and every output is a register. rst_ni is asynchronous and
// active low. Pins that are left unbound are tied off. docs/testbenches.md has the rules of the ports.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <systemc>
#include <vector>

#include "heddle/bundle.h"

namespace heddle {

// The signals of one slot of a bus.
template <Bundle T>
struct Wire {
  explicit Wire(const char* name = sc_core::sc_gen_unique_name("wire"))
      : valid((std::string(name) + "_valid").c_str()), data((std::string(name) + "_data").c_str()) {}

  // Puts an item on the wire, where it stays until the next send() or idle().
  void send(const T& item) { valid.write(true), data.write(item); }
  void idle() { valid.write(false); }
  // What it carries now: nothing while valid is low.
  std::optional<T> item() const { return valid.read() ? std::optional(data.read()) : std::nullopt; }

  sc_core::sc_signal<bool> valid;
  sc_core::sc_signal<T> data;
};

// The signals of a stream. An item moves at an edge at which valid and ready are both high.
template <Bundle T>
struct Stream : Wire<T> {
  explicit Stream(const char* name = sc_core::sc_gen_unique_name("stream"))
      : Wire<T>(name), ready((std::string(name) + "_ready").c_str()) {}

  sc_core::sc_signal<bool> ready;
};

template <Bundle T>
void sc_trace(sc_core::sc_trace_file* file, const Wire<T>& wire, const std::string& path) {
  sc_trace(file, wire.valid, path + ".valid");
  sc_trace(file, wire.data.read(), path);
}

template <Bundle T>
void sc_trace(sc_core::sc_trace_file* file, const Stream<T>& stream, const std::string& path) {
  sc_trace(file, static_cast<const Wire<T>&>(stream), path);
  sc_trace(file, stream.ready, path + ".ready");
}

// What a module sees of one slot's pins, whatever their bundle.
class HEDDLE_API PinSlot {
 public:
  PinSlot(const PinSlot&) = delete;
  PinSlot& operator=(const PinSlot&) = delete;
  virtual ~PinSlot() = default;

  // The bundle on the pins, or null if valid is low.
  virtual const void* item() const = 0;
  // For an output. Null takes valid low.
  virtual void drive(const Bits* /*bits*/) {}
  // For a stream.
  virtual bool is_ready() const { return true; }
  virtual void drive_ready(bool /*ready*/) {}
  virtual void tie_off() = 0;
  // For pins that are tied off: drives an input, or an output's ready, from outside.
  virtual void feed(const Bits* bits) = 0;
  virtual void feed_ready(bool /*ready*/) {}
  virtual void trace(sc_core::sc_trace_file* file, const std::string& path) const = 0;

  const std::string& name() const { return name_; }

 protected:
  // It joins the module that is being constructed.
  explicit PinSlot(std::string name);

 private:
  std::string name_;
};

template <Bundle T, template <class> class Pin>
class ValidPins : public PinSlot {
 public:
  Pin<bool> valid{(name() + "_valid").c_str()};
  Pin<T> data{(name() + "_data").c_str()};

  ValidPins(std::string name) : PinSlot(std::move(name)) {}  // NOLINT(google-explicit-constructor)

  void operator()(Wire<T>& wire) { valid(wire.valid), data(wire.data); }

 protected:
  const void* item() const override { return valid.read() ? &data.read() : nullptr; }
  void drive(const Bits* bits) override {
    if constexpr (std::is_same_v<Pin<T>, sc_core::sc_out<T>>) {
      valid.write(bits != nullptr);
      if (bits != nullptr) data.write(unpack<T>(*bits));
    }
  }
  // Half of an input is a mistake, which SystemC reports.
  void tie_off() override {
    const bool unused = valid.bind_count() == 0 && data.bind_count() == 0;
    if (!unused && std::is_same_v<Pin<T>, sc_core::sc_in<T>>) return;
    tie_ = std::make_unique<Wire<T>>((name() + "_tie").c_str());
    if (valid.bind_count() == 0) valid(tie_->valid);
    if (data.bind_count() == 0) data(tie_->data);
  }
  void feed(const Bits* bits) override { bits != nullptr ? tie_->send(unpack<T>(*bits)) : tie_->idle(); }
  void trace(sc_core::sc_trace_file* file, const std::string& path) const override {
    if (tie_ && valid.get_interface() == &tie_->valid) return;
    sc_trace(file, valid.read(), path + ".valid");
    sc_trace(file, data.read(), path);
  }

 private:
  std::unique_ptr<Wire<T>> tie_;
};

template <Bundle T, template <class> class Pin, template <class> class ReadyPin>
class StreamPins : public ValidPins<T, Pin> {
 public:
  ReadyPin<bool> ready{(this->name() + "_ready").c_str()};

  StreamPins(const char* name) : ValidPins<T, Pin>(name) {}  // NOLINT(google-explicit-constructor)

  void operator()(Stream<T>& stream) { ValidPins<T, Pin>::operator()(stream), ready(stream.ready); }

 private:
  bool is_ready() const override { return ready.read(); }
  void drive_ready(bool value) override {
    if constexpr (std::is_same_v<ReadyPin<bool>, sc_core::sc_out<bool>>) ready.write(value);
  }
  // An output whose ready is unbound is always taken.
  void tie_off() override {
    ValidPins<T, Pin>::tie_off();
    if (ready.bind_count() != 0) return;
    tie_ = std::make_unique<sc_core::sc_signal<bool>>((this->name() + "_tie_ready").c_str(), true);
    ready(*tie_);
  }
  void feed_ready(bool value) override { tie_->write(value); }
  void trace(sc_core::sc_trace_file* file, const std::string& path) const override {
    ValidPins<T, Pin>::trace(file, path);
    if (!tie_) sc_trace(file, ready.read(), path + ".ready");
  }

  std::unique_ptr<sc_core::sc_signal<bool>> tie_;
};

// The slots of a bus that carries several items in a cycle. An input's may be used in any order, and an
// output fills them from slot 0.
template <class Slot, unsigned Count>
class PinSlots {
 public:
  PinSlots(const char* name) {  // NOLINT(google-explicit-constructor)
    for (unsigned index = 0; index < Count; ++index)
      slots_.push_back(std::make_unique<Slot>(name + std::to_string(index)));
  }

  static constexpr unsigned size() { return Count; }
  Slot& operator[](unsigned index) { return *slots_.at(index); }

 private:
  std::vector<std::unique_ptr<Slot>> slots_;
};

// Makes the ports of <heddle/ports.h> pins.
struct Pins {
  template <class Slot, unsigned Count>
  using Bus = std::conditional_t<Count == 1, Slot, PinSlots<Slot, Count>>;

  template <class T, unsigned Slots>
  using BusIn = Bus<ValidPins<T, sc_core::sc_in>, Slots>;
  template <class T, unsigned Slots>
  using BusOut = Bus<ValidPins<T, sc_core::sc_out>, Slots>;
  template <class T>
  using StreamIn = StreamPins<T, sc_core::sc_in, sc_core::sc_out>;
  template <class T>
  using StreamOut = StreamPins<T, sc_core::sc_out, sc_core::sc_in>;
};

// A module with the pins of a block: one of Heddle's, or a UserBlock of <heddle/cosim.h>.
class HEDDLE_API PinBlock : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<bool> rst_ni{"rst_ni"};  // unbound, it is never asserted

  // Adds the clock, the reset and every bound port to a waveform, under the module's name.
  void trace(sc_core::sc_trace_file* file) const override;
  // For Heddle's own use.
  std::span<PinSlot* const> slots() const { return slots_; }
  std::optional<bool> active() const { return active_; }

 protected:
  explicit PinBlock(const sc_core::sc_module_name& name) : sc_module(name) {}

  // Declares that the module's clock may stop while this is false and no input is valid. Call it first in
  // the constructor.
  void set_active(bool active) { active_ = active; }

  // A module that overrides one of these calls it too.
  void before_end_of_elaboration() override;
  void start_of_simulation() override;

 private:
  friend class PinSlot;
  void add_to_trace(sc_core::sc_trace_file* file) const;

  std::vector<PinSlot*> slots_;
  std::optional<bool> active_;
  std::unique_ptr<sc_core::sc_signal<bool>> no_reset_;
  mutable std::vector<sc_core::sc_trace_file*> trace_files_;
};

class PinCore;

// All of one of Heddle's pin-level modules but its ports.
class HEDDLE_API PinModuleBase : public PinBlock {
 public:
  ~PinModuleBase() override;
  const char* kind() const override { return "heddle_pin_module"; }

  // The block's counters since its last reset. docs/counters.md has their names.
  std::map<std::string, std::uint64_t> counters() const;
  const PinCore& core() const { return *core_; }  // for Heddle's own use

 protected:
  explicit PinModuleBase(const sc_core::sc_module_name& name);

  // Once the ports exist.
  void build(const char* block, const std::string& gpu, const std::vector<std::string>& settings);
  void adopt(std::unique_ptr<PinCore> core);

 private:
  void start_of_simulation() override;
  void on_edge();

  std::unique_ptr<PinCore> core_;
  bool failed_ = false;
};

template <template <class> class Ports>
class PinModule : public PinModuleBase, public Ports<Pins> {
 public:
  // `gpu` is a preset or the path of a description, and each setting is "key=value". Throws
  // std::runtime_error for a bad one.
  explicit PinModule(const sc_core::sc_module_name& name, const std::string& gpu = "h100",
                     const std::vector<std::string>& settings = {})
      : PinModuleBase(name) {
    build(Ports<Pins>::kBlock, gpu, settings);
  }

 protected:
  // For a module that brings its own block.
  struct Empty {};
  PinModule(const sc_core::sc_module_name& name, Empty /*tag*/) : PinModuleBase(name) {}
};

}  // namespace heddle
