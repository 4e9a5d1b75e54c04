// Random traffic at the pins of the Verilog scoreboard. The expected outputs come from a plain list of the
// instructions in flight, which shares nothing with the Verilog or with the SystemC model.

#include <algorithm>
#include <deque>
#include <gtest/gtest.h>

#include "testbench/cosim/scoreboard_cosim.h"
#include "testbench/tests/rtl/support/design_under_test.h"
#include "testbench/tests/rtl/support/field_pin.h"

namespace heddle::test {
namespace {

constexpr unsigned kRowBits = 9, kWarpBits = 6, kInstructionBits = 160, kPerFetch = 4, kBufferDepth = 8;
constexpr unsigned kFirstSource = 1, kFirstResult = 13, kOperands = 17, kNoRow = 511;

struct Size {
  unsigned warps, rows, fetches, retires;
};
constexpr Size kFull{64, 320, 4, 25}, kSynthesized{2, 8, 1, 2};  // as in signoff.toml

enum class Wait : unsigned { kNone, kArithmetic, kShort, kLong };

struct Work {
  std::array<unsigned, kOperands> rows;  // the guard, the sources, the results
  Wait kind;
  bool reads_late, has_result, after_late_reads;

  // Whether a row from `first` to `end` is also one of the other's results.
  bool meets_result_of(const Work& other, unsigned first, unsigned end) const {
    return std::any_of(rows.begin() + first, rows.begin() + end, [&](unsigned row) {
      return row != kNoRow &&
             std::find(other.rows.begin() + kFirstResult, other.rows.end(), row) != other.rows.end();
    });
  }
};

struct PlainWarp {
  std::deque<Work> waiting;
  std::vector<Work> in_flight;
  std::vector<Work> late_readers;  // they hold their sources until all of them have read
  unsigned unread = 0;
  bool exited = false;

  Wait next_waits() const {
    const Work& next = waiting.front();
    Wait wait = next.after_late_reads && unread != 0 ? Wait::kShort : Wait::kNone;
    for (const Work& writer : in_flight) {
      if (next.meets_result_of(writer, 0, kOperands)) wait = std::max(wait, writer.kind);
    }
    for (const Work& reader : late_readers) {
      if (reader.meets_result_of(next, kFirstSource, kFirstResult)) wait = std::max(wait, Wait::kShort);
    }
    return wait;
  }

  void clear_next() {
    const Work work = waiting.front();
    waiting.pop_front();
    if (work.has_result) in_flight.push_back(work);
    if (work.reads_late) late_readers.push_back(work);
    unread += work.reads_late;
  }
};

class ScoreboardBench {
 public:
  ScoreboardBench(unsigned seed, bool hazard_check)
      : random_(seed),
        hazard_check_(hazard_check),
        rtl_(design_under_test(kScoreboardTop, *builtin_scoreboard().api), seed) {
    check_.set(0, 1, hazard_check);
    reset();
  }

  void reset() {
    rtl_.reset();
    warps_.assign(size_.warps, {});
  }

  // Gives `busy` warps traffic, in which `pace` percent of the ports retire something.
  void run(unsigned cycles, unsigned busy, unsigned pace) {
    chosen_.clear();
    while (chosen_.size() < busy) chosen_.push_back(random_.below(size_.warps));
    for (unsigned cycle = 0; cycle < cycles && !testing::Test::HasFailure(); ++cycle) {
      retire(pace);
      read_and_exit();
      fetch();
      rtl_.settle();
      rtl_.clock();
      compare();
    }
  }

  unsigned cleared = 0;

 private:
  unsigned any_warp() { return chosen_[random_.below(chosen_.size())]; }

  // A few rows are common enough to meet often.
  unsigned any_row(unsigned chance) {
    return !random_.percent(chance) ? kNoRow
           : random_.percent(70)    ? random_.pick({0U, 1U, size_.rows / 2, size_.rows - 1})
                                    : random_.below(size_.rows);
  }

  // An idle port carries noise.
  void retire(unsigned pace) {
    for (unsigned port = 0; port < size_.retires; ++port) {
      const unsigned slot = any_warp();
      std::vector<Work>& in_flight = warps_[slot].in_flight;
      const bool valid = !in_flight.empty() && random_.percent(pace);
      retire_valid_.set(port, 1, valid);
      retire_warp_.set(port, kWarpBits, slot);
      retire_rows_.set(port, 4 * kRowBits, random_.next());
      if (!valid) continue;
      const auto done = in_flight.begin() + random_.below(in_flight.size());
      for (unsigned result = 0; result < 4; ++result)
        retire_rows_.set(4 * port + result, kRowBits, done->rows[kFirstResult + result]);
      in_flight.erase(done);
    }
  }

  void read_and_exit() {
    for (unsigned slot = 0; slot < size_.warps; ++slot) {
      PlainWarp& warp = warps_[slot];
      const bool reads = warp.unread != 0 && random_.percent(25);
      const bool exits =
          warp.waiting.empty() && !warp.exited && random_.percent(warp.in_flight.empty() ? 1 : 30);
      late_read_.set(slot, 1, reads);
      exited_.set(slot, 1, exits);
      if (reads && --warp.unread == 0) warp.late_readers.clear();
      warp.exited |= exits;
    }
  }

  void fetch() {
    std::uint64_t named = 0;
    for (unsigned port = 0; port < size_.fetches; ++port) {
      const unsigned slot = any_warp();
      PlainWarp& warp = warps_[slot];
      const unsigned room = warp.exited || (named & bit(slot)) != 0 || random_.percent(60)
                                ? 0
                                : kBufferDepth - warp.waiting.size();
      const unsigned count = std::min(random_.below(kPerFetch + 1), room);
      named |= bit(slot);
      fetch_count_.set(port, 3, count);
      fetch_warp_.set(port, kWarpBits, slot);
      for (unsigned item = 0; item < count; ++item)
        warp.waiting.push_back(offer((port * kPerFetch + item) * kInstructionBits));
    }
  }

  Work offer(unsigned first_bit) {
    Work work{{},
              static_cast<Wait>(1 + random_.below(3)),
              random_.percent(25),
              random_.percent(80),
              random_.percent(10)};
    for (unsigned operand = 0; operand < kOperands; ++operand) {
      work.rows[operand] = any_row(operand < kFirstResult ? 12 : work.has_result ? 30 : 0);
      instructions_.set_at(first_bit + operand * kRowBits, kRowBits, work.rows[operand]);
    }
    instructions_.set_at(first_bit + kOperands * kRowBits, 5,
                         static_cast<unsigned>(work.kind) | work.reads_late << 2 | work.has_result << 3 |
                             work.after_late_reads << 4);
    return work;
  }

  void compare() {
    std::uint64_t turns[2] = {}, short_waits = 0, long_waits = 0, drained = 0;
    bool active = false;
    for (unsigned slot = 0; slot < size_.warps; ++slot) {
      PlainWarp& warp = warps_[slot];
      Wait wait = Wait::kNone;
      for (std::uint64_t& turn : turns) {
        if (warp.waiting.empty() || (hazard_check_ && (wait = warp.next_waits()) != Wait::kNone)) break;
        warp.clear_next();
        turn |= bit(slot);
        ++cleared;
      }
      if (wait == Wait::kShort) short_waits |= bit(slot);
      if (wait == Wait::kLong) long_waits |= bit(slot);
      if (warp.exited && warp.in_flight.empty()) drained |= bit(slot);
      warp.exited &= !warp.in_flight.empty();
      active |= (turns[1] & bit(slot)) != 0 && !warp.waiting.empty();
    }
    EXPECT_EQ(first_.get(0, size_.warps), turns[0]);
    EXPECT_EQ(second_.get(0, size_.warps), turns[1]);
    EXPECT_EQ(short_wait_.get(0, size_.warps), short_waits);
    EXPECT_EQ(long_wait_.get(0, size_.warps), long_waits);
    EXPECT_EQ(drained_.get(0, size_.warps), drained);
    EXPECT_EQ(active_.get(0, 1), active);
  }

  const Size size_ = is_netlist(kScoreboardTop) ? kSynthesized : kFull;
  Random random_;
  bool hazard_check_;
  std::vector<PlainWarp> warps_;
  std::vector<unsigned> chosen_;

  RtlInstance rtl_;
  FieldPin check_{rtl_, "cfg_hazard_check_i", 1};
  FieldPin fetch_count_{rtl_, "fetch_count_i", size_.fetches * 3},
      fetch_warp_{rtl_, "fetch_warp_i", size_.fetches* kWarpBits};
  FieldPin instructions_{rtl_, "fetch_instructions_i", size_.fetches* kPerFetch* kInstructionBits};
  FieldPin retire_valid_{rtl_, "retire_valid_i", size_.retires},
      retire_warp_{rtl_, "retire_warp_i", size_.retires* kWarpBits};
  FieldPin retire_rows_{rtl_, "retire_rows_i", size_.retires * 4 * kRowBits};
  FieldPin late_read_{rtl_, "late_read_i", size_.warps}, exited_{rtl_, "exited_i", size_.warps};
  FieldPin first_{rtl_, "first_o", size_.warps, true}, second_{rtl_, "second_o", size_.warps, true};
  FieldPin short_wait_{rtl_, "short_wait_o", size_.warps, true},
      long_wait_{rtl_, "long_wait_o", size_.warps, true};
  FieldPin drained_{rtl_, "drained_o", size_.warps, true}, active_{rtl_, "active_o", 1, true};
};

unsigned first_seed() { return setting("HEDDLE_SEED", 1); }

TEST(VerilogScoreboard, ClearsExactlyWhatHasNoHazard) {
  ScoreboardBench bench(first_seed(), true);
  for (unsigned round = 0; round < 24; ++round) bench.run(150, 1 << round % 6, round % 4 == 0 ? 40 : 4);
  EXPECT_GT(bench.cleared, 500U);
}

TEST(VerilogScoreboard, ClearsEverythingWithTheCheckOff) {
  ScoreboardBench bench(first_seed(), false);
  bench.run(300, 2, 60);
  EXPECT_GT(bench.cleared, 50U);
}

TEST(VerilogScoreboard, AResetForgetsWhatWasInFlight) {
  ScoreboardBench bench(first_seed(), true);
  for (unsigned round = 0; round < 4; ++round) {
    bench.run(100, 64, 2);
    bench.reset();
  }
  EXPECT_GT(bench.cleared, 10U);
}

}  // namespace
}  // namespace heddle::test
