#pragma once

// Defines message_type<T>(). It is slow to compile, so only the file that instantiates it for T includes
// this.

#include "systemc/kernel/channels.h"
#include "systemc/kernel/message_type.h"

namespace heddle {

// How a light channel's message T stands for its bundle. See LightForm.
template <class T>
struct Wiring {
  using Wires = T;
  static const T& to_wires(const T& message) { return message; }
  // For a message that enters `block`.
  static const T& from_wires(const T& wires, Block& /*block*/) { return wires; }
  // For one that has left it.
  static void release(const T& /*message*/, Block& /*block*/) {}
  // Shows text beside the fields, to help the reader of a waveform.
  static void annotate(SignalSink& /*sink*/, const T& /*message*/) {}
};

template <class T>
class MessageTypeOf final : public MessageType {
 public:
  const Layout& layout() const override { return layout_of<Wires>(); }

  void show(SignalSink& sink, const PortEntry& port) const override {
    const bool is_bus = port.kind == PortKind::kBusIn || port.kind == PortKind::kBusOut;
    if (is_bus ? !as<Port<Bus<T>>>(port).bound() : !as<Port<Fifo<T>>>(port).bound()) return;
    switch (port.kind) {
      case PortKind::kBusIn:
        return show_bus(sink, port, as<BusIn>(port).read());
      case PortKind::kBusOut:
        return show_bus(sink, port, as<BusOut>(port).sent());
      case PortKind::kStreamIn: {
        const T* popped = as<StreamIn>(port).popped();
        return show_slot(sink, port.name, -1, popped != nullptr ? popped : as<StreamIn>(port).peek(),
                         popped != nullptr || as<StreamIn>(port).peek() == nullptr);
      }
      case PortKind::kStreamOut:
        return show_slot(sink, port.name, -1, as<StreamOut>(port).pushed(), as<StreamOut>(port).had_room());
    }
  }

  void empty_channel(const PortEntry& port) const override {
    if (port.kind == PortKind::kBusIn || port.kind == PortKind::kBusOut) {
      as<Port<Bus<T>>>(port).empty_channel();
    } else {
      as<Port<Fifo<T>>>(port).empty_channel();
    }
  }

  std::unique_ptr<FarEnd> far_end(const PortEntry& port, Block& far) const override {
    switch (port.kind) {
      case PortKind::kBusIn:
        return std::make_unique<BusEnd>(port, as<BusIn>(port), far);
      case PortKind::kBusOut:
        return std::make_unique<BusEnd>(port, as<BusOut>(port), far);
      case PortKind::kStreamIn:
        return std::make_unique<StreamEnd>(port, as<StreamIn>(port), far);
      case PortKind::kStreamOut:
        break;
    }
    return std::make_unique<StreamEnd>(port, as<StreamOut>(port), far);
  }

  std::unique_ptr<NearEnd> near_end(const PortEntry& port) const override {
    if (port.kind == PortKind::kBusIn || port.kind == PortKind::kBusOut)
      return std::make_unique<OwnBusEnd>(port);
    return std::make_unique<OwnStreamEnd>(port);
  }

 private:
  using Wires = typename Wiring<T>::Wires;
  using BusIn = typename Bus<T>::In;
  using BusOut = typename Bus<T>::Out;
  using StreamIn = typename Fifo<T>::In;
  using StreamOut = typename Fifo<T>::Out;

  template <class End>
  static End& as(const PortEntry& port) {
    return *static_cast<End*>(port.port);
  }

  static void pack_message(const T& message, Bits& bits) {
    const Wires& wires = Wiring<T>::to_wires(message);
    bundles::pack(layout_of<Wires>(), &wires, bits);
  }

  class BusEnd final : public FarEnd {
   public:
    BusEnd(const PortEntry& entry, BusIn& port, Block& far) : near_(port.owner()), bus_(entry.slots) {
      connect(bus_, port, writer_.emplace(&far, entry.name, entry.slots));
    }
    // No reader is bound, since none need be woken.
    BusEnd(const PortEntry& entry, BusOut& port, Block& /*far*/)
        : near_(port.owner()), bus_(entry.slots), source_(&port) {
      connect(bus_, port);
      port.sent();
    }

    void put(const Bits& bits) override { writer_->send(Wiring<T>::from_wires(unpack<Wires>(bits), near_)); }
    bool get(unsigned place, Bits& bits) override {
      const std::span<const T> items = source_->sent();
      if (place >= items.size()) return false;
      pack_message(items[place], bits);
      Wiring<T>::release(items[place], near_);
      return true;
    }

   private:
    Block& near_;
    Bus<T> bus_;
    std::optional<BusOut> writer_;
    const BusOut* source_ = nullptr;
  };

  class StreamEnd final : public FarEnd {
   public:
    StreamEnd(const PortEntry& entry, StreamIn& port, Block& far) : near_(port.owner()) {
      connect(queue_, port, writer_.emplace(&far, entry.name));
    }
    StreamEnd(const PortEntry& entry, StreamOut& port, Block& far)
        : near_(port.owner()), queue_(port.make_queue()) {
      connect(queue_, port, reader_.emplace(&far, entry.name));
    }

    void put(const Bits& bits) override { writer_->push(Wiring<T>::from_wires(unpack<Wires>(bits), near_)); }
    bool get(unsigned place, Bits& bits) override {
      if (queue_.arrival(place) > near_.clock().now() + 1) return false;
      pack_message(queue_.item(place), bits);
      return true;
    }
    void pop() override {
      Wiring<T>::release(queue_.item(0), near_);
      reader_->pop();
    }
    bool empty() const override { return queue_.size() == 0; }

   private:
    Block& near_;
    Fifo<T> queue_;
    std::optional<StreamOut> writer_;
    std::optional<StreamIn> reader_;
  };

  class OwnBusEnd final : public NearEnd {
   public:
    explicit OwnBusEnd(const PortEntry& port) : port_(port) {}

    bool bound() const override { return as<Port<Bus<T>>>(port_).bound(); }
    unsigned size() const override { return items().size(); }
    void get(unsigned place, Bits& bits) const override { pack_message(items()[place], bits); }
    void put(const Bits& bits) override { as<BusOut>(port_).send(message_from(bits, port_)); }
    void consume() override {
      for (const T& item : items()) Wiring<T>::release(item, as<PortBase>(port_).owner());
    }

   private:
    std::span<const T> items() const {
      return port_.kind == PortKind::kBusIn ? as<BusIn>(port_).read() : as<BusOut>(port_).sent();
    }

    PortEntry port_;
  };

  class OwnStreamEnd final : public NearEnd {
   public:
    explicit OwnStreamEnd(const PortEntry& port) : port_(port) {}

    bool bound() const override { return as<Port<Fifo<T>>>(port_).bound(); }
    unsigned size() const override { return queue().size(); }
    void get(unsigned place, Bits& bits) const override { pack_message(queue().item(place), bits); }
    void put(const Bits& bits) override { as<StreamOut>(port_).push(message_from(bits, port_)); }
    void consume() override {
      Wiring<T>::release(queue().item(0), as<PortBase>(port_).owner());
      as<StreamIn>(port_).pop();
    }
    Cycle arrival(unsigned place) const override { return queue().arrival(place); }
    unsigned popped_now() const override { return queue().popped_now(); }
    void shape_queue(unsigned depth) override { as<StreamOut>(port_).shape_queue(depth); }

   private:
    const Fifo<T>& queue() const {
      return port_.kind == PortKind::kStreamIn ? as<StreamIn>(port_).queue() : as<StreamOut>(port_).queue();
    }

    PortEntry port_;
  };

  static T message_from(const Bits& bits, const PortEntry& port) {
    return Wiring<T>::from_wires(unpack<Wires>(bits), as<PortBase>(port).owner());
  }

  // Items fill the lowest slots, so each slot's scope holds those above it, and one look skips all idle ones.
  static void show_bus(SignalSink& sink, const PortEntry& port, std::span<const T> items, unsigned slot = 0) {
    if (sink.enter_while(slot < items.size())) {
      show_slot(sink, port.name, port.slots == 1 ? -1 : static_cast<int>(slot),
                slot < items.size() ? &items[slot] : nullptr, std::nullopt);
      if (slot + 1 < port.slots) show_bus(sink, port, items, slot + 1);
    }
    sink.leave();
  }

  static void show_slot(SignalSink& sink, const char* name, int index, const T* item,
                        std::optional<bool> ready) {
    static const T kIdle{};
    sink.enter(name, index);
    sink.bits("valid", 1, item != nullptr);
    if (ready) sink.bits("ready", 1, *ready);
    if (sink.enter("", -1, item == nullptr)) {
      const T& message = item != nullptr ? *item : kIdle;
      const Wires& wires = Wiring<T>::to_wires(message);
      show_fields(sink, layout_of<Wires>(), &wires);
      Wiring<T>::annotate(sink, message);
    }
    sink.leave();
    sink.leave();
  }
};

template <class T>
const MessageType& message_type() {
  static const MessageTypeOf<T> kType;
  return kType;
}

}  // namespace heddle
