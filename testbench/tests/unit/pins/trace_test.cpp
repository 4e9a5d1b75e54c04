// Modules on plain signals, and what sc_trace makes of them.

#include <gmock/gmock.h>
#include <heddle/modules.h>
#include <sstream>

#include "testbench/tests/unit/pins/sample_program.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

struct VcdSignal {
  unsigned width = 0;
  std::map<std::uint64_t, std::uint64_t> changes;  // by nanosecond
};

// By their paths below SystemC's top scope.
std::map<std::string, VcdSignal> read_vcd(const std::filesystem::path& path) {
  std::istringstream text(read_file(path));
  std::map<std::string, VcdSignal> signals;
  std::map<std::string, VcdSignal*> by_code;
  std::vector<std::string> scopes;
  std::string word, kind, name, code;
  while (text >> word && word != "$enddefinitions") {
    if (word == "$scope" && text >> kind >> name)
      scopes.push_back(scopes.empty() ? "" : scopes.back() + name + ".");
    if (word == "$upscope") scopes.pop_back();
    if (unsigned width = 0; word == "$var" && text >> kind >> width >> code >> name)
      (by_code[code] = &signals[scopes.back() + name])->width = width;
  }
  while (text >> word && word != "$dumpvars") {
  }
  for (std::uint64_t time = 0; text >> word;) {
    if (word[0] == '#') time = std::stoull(word.substr(1)) / 1000;
    if (word[0] == '0' || word[0] == '1') by_code.at(word.substr(1))->changes[time] = word[0] - '0';
    if (word[0] == 'b' && text >> code)
      by_code.at(code)->changes[time] = std::stoull(word.substr(1), nullptr, 2);
  }
  return signals;
}

// A memory queue feeds the register file. Edges come at 5, 15, 25 ns and so on.
class TwoModules : public testing::Test {
 protected:
  TwoModules() {
    queue.clk_i(clk);
    queue.rst_ni(rst_n);
    queue.issued_i[3](issued);
    queue.issued_o(late);
    registers.clk_i(clk);
    registers.start_i(start);
    registers.late_i(late);
    registers.late_o.valid(read.valid);
    registers.late_o.data(read.data);
  }
  void run() {
    start.send(sample().start(5));
    sc_core::sc_start(clk.period());
    start.idle();
    rst_n.write(true);
    issued.send(sample().issued(5, pc_of("SHFL")));
    sc_core::sc_start(clk.period());
    issued.idle();
    sc_core::sc_start(clk.period());
  }
  std::map<std::string, VcdSignal> record(const std::function<void(sc_core::sc_trace_file*)>& choose) {
    const ScratchFolder folder;
    sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
    sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file((folder.path() / "waves").c_str());
    choose(file);
    run();
    sc_core::sc_start(clk.period());
    sc_core::sc_close_vcd_trace_file(file);
    return read_vcd(folder.path() / "waves.vcd");
  }
  using Changes = std::map<std::uint64_t, std::uint64_t>;

  sc_core::sc_clock clk{"clk", sc_core::sc_time(10, sc_core::SC_NS), 0.5,
                        sc_core::sc_time(5, sc_core::SC_NS)};
  sc_core::sc_signal<bool> rst_n{"rst_n"};
  Wire<WarpStart> start{"start"};
  Wire<Issued> issued{"issued"};
  Stream<Issued> late{"late"};
  Wire<Operation> read{"read"};
  MemoryQueueModule queue{"queue"};
  RegisterFileModule registers{"registers"};
};

TEST_F(TwoModules, WorkTogetherWithTheirOtherPinsUnbound) {
  run();
  EXPECT_THAT(read.item(),
              testing::Optional(sample().operation(5, pc_of("SHFL"), {{}, ramp(1, 0), ramp(31, 0)})));
}

TEST_F(TwoModules, AWireIsTracedFieldByField) {
  auto signals = record([&](sc_core::sc_trace_file* file) {
    sc_trace(file, late, "late");
    sc_trace(file, read.data, "data");
  });
  EXPECT_EQ(signals["late.valid"].changes, (Changes{{0, 0}, {15, 1}, {25, 0}}));
  EXPECT_EQ(signals["late.ready"].changes, (Changes{{0, 1}}));
  EXPECT_EQ(signals["late.warp"].changes, (Changes{{0, 0}, {15, 5}}));
  EXPECT_EQ(signals["late.warp"].width, kWarpBits);
  EXPECT_EQ(signals["late.op.route"].changes[15], static_cast<unsigned>(Route::kMemoryQueue));
  EXPECT_EQ(signals["late.op.word.word0"].changes[15], sample().words[pc_of("SHFL")][0]);
  EXPECT_EQ(signals["data.sources2.word7"].changes, (Changes{{0, 0}, {25, 31}}));
}

TEST_F(TwoModules, AModuleTracesItsClockItsResetAndThePortsThatAreBound) {
  auto signals = record([&](sc_core::sc_trace_file* file) { queue.trace(file); });
  EXPECT_FALSE(signals.contains("queue.issued_i0.valid"));
  EXPECT_FALSE(signals.contains("queue.dequeued_o.valid"));
  EXPECT_EQ(signals["queue.clk_i"].changes[15], 1);
  EXPECT_EQ(signals["queue.rst_ni"].changes, (Changes{{0, 0}, {10, 1}}));
  EXPECT_EQ(signals["queue.issued_i3.valid"].changes, (Changes{{0, 0}, {10, 1}, {20, 0}}));
  EXPECT_EQ(signals["queue.issued_o.pc"].changes, (Changes{{0, 0}, {15, pc_of("SHFL")}}));
  EXPECT_EQ(signals["queue.issued_o.ready"].changes, (Changes{{0, 1}}));
}

}  // namespace
}  // namespace heddle::test
