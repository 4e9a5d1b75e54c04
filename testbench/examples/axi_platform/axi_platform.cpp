// A processor programs two SMs through their registers, and takes their interrupts. All three share a memory
// in Verilog, which holds the kernels' code, their arguments, their data and their local memory.
//
//   processor ──┐       ┌─► registers of each SM
//   SM 0 ───────┼─ bus ─┤
//   SM 1 ───────┘       └─► TLM-to-AXI4 bridge ─► heddle_axi_memory.sv

#include <fstream>
#include <heddle/axi.h>
#include <heddle/sm_module.h>
#include <sstream>

#include "Vram.h"
#include "bus.h"
#include "processor.h"

// These SMs have no L1, so that every access to local memory goes to the Verilog.
const std::string kGpu = "h100";
const std::vector<std::string> kSettings = {"chip.sm_clock_mhz=1000", "memory.l1.bytes=0",
                                            "memory.shared_splits="};

heddle::ModuleImage firmware_image() {
  std::ostringstream ptx;
  ptx << std::ifstream(KERNELS).rdbuf();
  return heddle::build_image(ptx.str(), KERNELS,
                             {.address = kSharedRam.address, .gpu = kGpu, .settings = kSettings});
}

class Platform : public sc_core::sc_module {
 public:
  sc_core::sc_clock clock{"clock", 1, sc_core::SC_NS};
  sc_core::sc_signal<bool> rst_n{"rst_n"};
  sc_core::sc_vector<sc_core::sc_signal<bool>> irq{"irq", kSms};
  heddle::AxiSignals<> axi{"axi"};

  Processor processor{"processor", firmware_image()};
  std::deque<heddle::SmModule> sms;
  Bus bus{"bus"};
  heddle::TlmToAxi<> bridge{"bridge"};
  heddle::AxiChecker<> checker{"checker"};
  Vram ram{"ram"};

  SC_CTOR(Platform) {
    processor.rst_ni.bind(rst_n);
    processor.irq_i.bind(irq);
    bus.add_initiator(processor.socket);

    for (unsigned index = 0; index < kSms; ++index) {
      const heddle::SmWindows windows{.own = kOwnRam[index], .shared = {kSharedRam}};
      heddle::SmModule& sm = sms.emplace_back(sc_core::sc_gen_unique_name("sm"), windows, kGpu, kSettings);
      sm.clk_i.bind(clock);
      sm.rst_ni.bind(rst_n);
      sm.irq_o.bind(irq[index]);
      bus.add_initiator(sm.socket);
      bus.add_target(sm.registers, kRegisters[index]);
    }

    bus.add_target(bridge.socket, kRam);
    bridge.bind(clock, rst_n, axi);
    checker.bind(clock, rst_n, axi);
    ram.clk_i.bind(clock);
    ram.rst_ni.bind(rst_n);
    HEDDLE_BIND_AXI(axi, ram);
  }
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  Platform platform("platform");
  sc_core::sc_start(5, sc_core::SC_NS);
  platform.rst_n.write(true);
  sc_core::sc_start(1, sc_core::SC_MS);

  bool right = platform.processor.passed;
  for (const heddle::SmModule& sm : platform.sms) {
    sm.rethrow_failure();
    for (const heddle::LaunchStats& launch : sm.launches()) {
      const std::uint64_t sectors = launch.counters.at("local_load_sectors");
      std::cout << sm.basename() << " read " << sectors << " sectors of local memory\n";
      right = right && sectors != 0;
    }
  }
  std::cout << "the Verilog served " << platform.checker.finished_reads() << " reads and "
            << platform.checker.finished_writes() << " writes\n";
  return right ? 0 : 1;
}
