#include <deque>

#include "systemc/kernel/delay_line.h"
#include "testbench/tests/unit/sm/sm_bench.h"

namespace heddle::test {
namespace {

template <class Channel>
class Repeater : public Block {
 public:
  typename Channel::In item_i{this, "item_i"};
  typename Channel::Out item_o{this, "item_o"};
  unsigned ticks = 0;

  Repeater(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}

 private:
  void tick() override {
    ++ticks;
    if constexpr (std::is_same_v<Channel, Fifo<Warps>>) {
      if (item_i.peek() == nullptr || !item_o.ready()) return;
      item_o.push(*item_i.peek());
      item_i.pop();
    } else {
      for (const Warps& item : item_i.read()) item_o.send(item);
    }
  }
};

TEST(Bus, ShowsAnItemInTheNextCycleOnlyAndLetsItsReaderSleep) {
  Bench bench;
  Repeater<Bus<Warps>> repeater("repeater", bench.clock);
  WarpsSource source(bench.clock, repeater.item_i);
  WarpsSink sink(bench.clock, repeater.item_o);
  source.send_at(3, {1});
  source.send_at(5000, {2});
  bench.run_to(6000);
  EXPECT_THAT(sink.cycles(), ElementsAre(5, 5002));
  EXPECT_EQ(repeater.ticks, 2);
}

TEST(Bus, RefusesMoreItemsThanItIsWide) {
  Bench bench;
  Repeater<Bus<Warps>> repeater("repeater", bench.clock);
  Source<Warps, Bus<Warps>> source(bench.clock, repeater.item_i);
  source.send_at(1, {1});
  source.send_at(1, {2});
  EXPECT_THROW(bench.run_to(2), std::logic_error);
}

TEST(Fifo, HoldsItsItemsWhileTheReaderStallsAndThenCarriesOneACycle) {
  Bench bench;
  Repeater<Fifo<Warps>> repeater("repeater", bench.clock);
  Source<Warps> source(bench.clock, repeater.item_i);
  Sink<Warps> sink(bench.clock, repeater.item_o);
  sink.stall_until(20);
  for (WarpMask item = 0; item < 6; ++item) source.send_at(1 + item, {item});
  bench.run_to(19);
  EXPECT_EQ(source.unsent(), 2);
  bench.run_to(40);
  EXPECT_THAT(sink.cycles(), ElementsAre(20, 21, 22, 23, 24, 25));
  for (WarpMask item = 0; item < 6; ++item) EXPECT_EQ(sink.seen[item].item.warps, item);
}

TEST(DelayLine, GivesItemsByCycleAndThenInOrderOfEntry) {
  DelayLine<char> line;
  line.push(1, 'x');
  line.pop();
  for (const auto& [due, item] : {std::pair{9, 'e'}, {4, 'a'}, {7, 'c'}, {4, 'b'}, {7, 'd'}, {12, 'f'}})
    line.push(due, item);
  EXPECT_FALSE(line.has_due(3));
  std::string order;
  while (line.has_due(9)) order += line.pop();
  EXPECT_EQ(order, "abcde");
  EXPECT_EQ(line.next_due(), 12);
}

}  // namespace
}  // namespace heddle::test
