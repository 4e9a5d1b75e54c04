// A cycle-accurate bench for the scoreboard, at its pins. Each case leaves a waveform, NAME.vcd.

#include <gtest/gtest.h>
#include <heddle/modules.h>
#include <heddle/stimulus.h>
#include <systemc>

using heddle::ReadyWarps;

constexpr const char* kPtx = R"(
.version 8.0
.target sm_90
.address_size 64
.entry increment(.param .u64 data) {
  .reg .b32 value;
  .reg .b64 address;
  ld.param.u64 address, [data];
  ld.global.u32 value, [address];
  add.u32 value, value, 1;
  st.global.u32 [address], value;
})";

class ScoreboardBench : public testing::Test {
 protected:
  ScoreboardBench() {
    scoreboard.clk_i(clk);
    scoreboard.rst_ni(rst_n);
    scoreboard.start_i(start);
    scoreboard.decoded_i[0](decoded);
    scoreboard.retire_i[0](retire);
    scoreboard.ready_o(ready);  // the ports that are left unbound are tied off

    sc_trace(waves, clk, "clk");
    sc_trace(waves, rst_n, "rst_n");
    sc_trace(waves, decoded, "decoded");
    sc_trace(waves, retire, "retire");
    sc_trace(waves, ready, "ready");
    reset();
  }
  ~ScoreboardBench() override { sc_core::sc_close_vcd_trace_file(waves); }

  // Runs from one falling edge to the next. The rising edge in between samples the inputs.
  void tick() {
    sc_core::sc_start(clk.period());
    start.idle(), decoded.idle(), retire.idle();
  }

  // Resets the scoreboard, and starts warps 0 and 1.
  void reset() {
    rst_n.write(false);
    tick();
    rst_n.write(true);
    for (const unsigned warp : {0, 1}) {
      start.send(program.start(warp));
      tick();
    }
  }

  // Sends one instruction, and returns what the scoreboard says one cycle later.
  std::optional<ReadyWarps> decode(unsigned warp, std::uint32_t pc) {
    decoded.send(program.decoded(warp, pc));
    tick();
    return ready.item();
  }

  const heddle::Program program = heddle::assemble(kPtx, "increment");
  const std::uint32_t load = program.find("LDG"), add = program.find("IADD3", load);

  sc_core::sc_clock clk{"clk", 10, sc_core::SC_NS, 0.5, 5, sc_core::SC_NS};
  sc_core::sc_signal<bool> rst_n{"rst_n"};
  heddle::Wire<heddle::WarpStart> start{"start"};  // two sc_signals: valid and data
  heddle::Wire<heddle::DecodeGroup> decoded{"decoded"};
  heddle::Wire<heddle::Retire> retire{"retire"};
  heddle::Wire<ReadyWarps> ready{"ready"};
  heddle::ScoreboardModule scoreboard{"scoreboard", "h100"};
  sc_core::sc_trace_file* waves =
      sc_core::sc_create_vcd_trace_file(testing::UnitTest::GetInstance()->current_test_info()->name());
};

// The fields of ReadyWarps have a bit for each warp.
TEST_F(ScoreboardBench, HoldsAnAddUntilItsLoadRetires) {
  EXPECT_EQ(decode(0, load), ReadyWarps{.first = 0b01});
  EXPECT_EQ(decode(0, add), ReadyWarps{.long_waits = 0b01});
  for (int cycle = 0; cycle < 10; ++cycle) {
    tick();
    EXPECT_FALSE(ready.valid.read());  // it speaks only when it has news
  }
  retire.send(program.retire(0, load));
  tick();
  EXPECT_EQ(ready.item(), ReadyWarps{.first = 0b01});
}

TEST_F(ScoreboardBench, LetsAnotherWarpPass) {
  decode(0, load);
  decode(0, add);
  EXPECT_EQ(decode(1, add), (ReadyWarps{.first = 0b10, .long_waits = 0b01}));
}

TEST_F(ScoreboardBench, ForgetsAPendingLoadAtAReset) {
  decode(0, load);
  reset();
  EXPECT_EQ(decode(0, add), ReadyWarps{.first = 0b01});
}

TEST_F(ScoreboardBench, RefusesToRetireWhatIsNotInFlight) {
  retire.send(program.retire(0, load));
  EXPECT_THROW(tick(), sc_core::sc_report);
}

// SystemC's library has main(), and calls this.
int sc_main(int argc, char* argv[]) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
