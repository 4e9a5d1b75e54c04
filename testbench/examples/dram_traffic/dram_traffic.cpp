// A traffic generator on one of Heddle's DRAM channels. It fills a region, reads it back in sequence and at
// random, and prints the bandwidth and the latency of each pattern.
//
//   dram_traffic [GPU [WAVEFORM]]     a preset or a GPU description; a VCD of the last pattern

#include <algorithm>
#include <cstdio>
#include <heddle/dram.h>
#include <random>

#include "traffic_generator.h"

class Bench : public sc_core::sc_module {
 public:
  bool passed = false;

  Bench(const sc_core::sc_module_name& name, const std::string& gpu, std::string waveform)
      : sc_module(name), dram_("dram", gpu), waveform_(std::move(waveform)) {
    generator_.socket.bind(dram_.socket);
    dram_.rst_ni.bind(rst_n_);
    SC_HAS_PROCESS(Bench);
    SC_THREAD(run);
  }

 private:
  static constexpr std::uint64_t kRegionBytes = 4 << 20;
  static constexpr unsigned kManyInFlight = 64, kSample = 2000;

  // The reset closes every row and clears the counters. The data stays.
  void reset() {
    rst_n_.write(false);
    wait(4 * dram_.clock_period());
    rst_n_.write(true);
  }

  // Returns the bandwidth in bytes a second.
  double measure(const char* pattern, tlm::tlm_command command, const std::vector<std::uint64_t>& addresses,
                 unsigned in_flight) {
    reset();
    const TrafficGenerator::Result result = generator_.run(command, addresses, in_flight);
    wrong_ += result.wrong;
    const double bandwidth =
        static_cast<double>(addresses.size() * TrafficGenerator::kBytes) / result.duration.to_seconds();
    auto counters = dram_.counters();
    const std::uint64_t hits = counters["dram_row_hits"];
    const std::uint64_t accesses = hits + counters["dram_row_misses"] + counters["dram_row_conflicts"];
    std::printf("%-18s %9u %7.1f %7.0f%% %11.1f %8.0f%%\n", pattern, in_flight, bandwidth / 1e9,
                100 * bandwidth / dram_.peak_bytes_per_second(), result.mean_latency.to_seconds() * 1e9,
                100.0 * static_cast<double>(hits) / static_cast<double>(accesses));
    return bandwidth;
  }

  void run() {
    std::vector<std::uint64_t> sequential;
    for (std::uint64_t address = 0; address < kRegionBytes; address += TrafficGenerator::kBytes)
      sequential.push_back(address);
    std::vector<std::uint64_t> random = sequential;
    std::ranges::shuffle(random, std::mt19937(1));

    std::printf("pattern            in flight    GB/s  of peak  latency/ns  row hits\n");
    measure("sequential writes", tlm::TLM_WRITE_COMMAND, sequential, kManyInFlight);
    measure("sequential reads", tlm::TLM_READ_COMMAND, sequential, kManyInFlight);
    measure("random reads", tlm::TLM_READ_COMMAND, random, kManyInFlight);
    sequential.resize(kSample);
    random.resize(kSample);
    const double row_by_row = measure("sequential reads", tlm::TLM_READ_COMMAND, sequential, 1);
    if (!waveform_.empty()) dram_.open_waveform(waveform_);
    const double scattered = measure("random reads", tlm::TLM_READ_COMMAND, random, 1);
    dram_.close_waveform();

    std::printf("%u accesses went wrong\n", wrong_);
    passed = wrong_ == 0 && row_by_row > scattered;
  }

  TrafficGenerator generator_{"generator"};
  heddle::DramModule dram_;
  sc_core::sc_signal<bool> rst_n_{"rst_n"};
  std::string waveform_;
  unsigned wrong_ = 0;
};

int sc_main(int argc, char* argv[]) {
  Bench bench("bench", argc > 1 ? argv[1] : "h100", argc > 2 ? argv[2] : "");
  sc_core::sc_start();
  return bench.passed ? 0 : 1;
}
