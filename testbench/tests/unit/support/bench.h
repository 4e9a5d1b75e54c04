#pragma once

#include <deque>
#include <functional>
#include <systemc>
#include <vector>

#include "systemc/kernel/bus.h"
#include "systemc/kernel/fifo.h"

namespace heddle::test {

// A 1 GHz clock for blocks under test.
struct Bench {
  ClockDomain domain{"clock", sc_core::sc_time(1, sc_core::SC_NS)};
  ClockGroup clock{domain};

  // Runs up to and including edge `cycle`.
  void run_to(Cycle cycle) {
    sc_core::sc_start(domain.time_of(cycle) + domain.period() / 2 - sc_core::sc_time_stamp());
    domain.rethrow_failure();
    domain.catch_up();
  }
  void run(Cycle cycles) { run_to(domain.now() + cycles); }
};

template <class T>
struct Timed {
  Cycle cycle;
  T item;
};

// A bus is as wide as the port under test.
template <class Channel>
Channel channel_for(const Port<Channel>& port) {
  if constexpr (std::is_same_v<Channel, Fifo<typename Channel::Message>>) {
    return Channel();
  } else {
    return Channel(port.entry().slots);
  }
}

// Drives an input port of the block under test. Channel is a Bus or a Fifo of T.
template <class T, class Channel = Fifo<T>>
class Source : public Block {
 public:
  Source(ClockGroup& clock, typename Channel::In& port)
      : Source(sc_core::sc_gen_unique_name("source"), clock, port) {}

  // Sends in `cycle`, or as soon after as a Fifo has room, so the block sees the item one cycle later.
  void send_at(Cycle cycle, const T& item) {
    waiting_.push_back({cycle, item});
    wake_at(cycle);
  }
  void send(const T& item) { send_at(now() + 1, item); }
  std::size_t unsent() const { return waiting_.size(); }

 private:
  Source(const sc_core::sc_module_name& name, ClockGroup& clock, typename Channel::In& port)
      : Block(name, clock), channel_(channel_for<Channel>(port)) {
    connect(channel_, item_o, port);
  }
  void tick() override {
    for (; !waiting_.empty() && waiting_.front().cycle <= now(); waiting_.pop_front()) {
      if constexpr (std::is_same_v<Channel, Fifo<T>>) {
        if (!item_o.ready()) return;
        item_o.push(waiting_.front().item);
      } else {
        item_o.send(waiting_.front().item);
      }
    }
  }

  Channel channel_;
  typename Channel::Out item_o{this, "item_o"};
  std::deque<Timed<T>> waiting_;
};

// Records what an output port of the block under test carries, with the cycle in which it is seen.
template <class T, class Channel = Fifo<T>>
class Sink : public Block {
 public:
  Sink(ClockGroup& clock, typename Channel::Out& port)
      : Sink(sc_core::sc_gen_unique_name("sink"), clock, port) {}

  // Takes nothing from a Fifo before `cycle`.
  void stall_until(Cycle cycle) {
    stalled_until_ = cycle;
    wake_at(cycle);
  }
  std::vector<Cycle> cycles() const {
    std::vector<Cycle> cycles;
    for (const auto& entry : seen) cycles.push_back(entry.cycle);
    return cycles;
  }

  std::vector<Timed<T>> seen;
  std::function<void(const T&)> on_item;

 private:
  Sink(const sc_core::sc_module_name& name, ClockGroup& clock, typename Channel::Out& port)
      : Block(name, clock), channel_(channel_for<Channel>(port)) {
    connect(channel_, port, item_i);
  }
  void tick() override {
    if constexpr (std::is_same_v<Channel, Fifo<T>>) {
      if (now() < stalled_until_ || item_i.peek() == nullptr) return;
      record(*item_i.peek());
      item_i.pop();
    } else {
      for (const T& item : item_i.read()) record(item);
    }
  }
  void record(const T& item) {
    seen.push_back({now(), item});
    if (on_item) on_item(item);
  }

  Channel channel_;
  typename Channel::In item_i{this, "item_i"};
  Cycle stalled_until_ = 0;
};

template <class T>
using BusSource = Source<T, Bus<T>>;
template <class T>
using BusSink = Sink<T, Bus<T>>;

}  // namespace heddle::test
