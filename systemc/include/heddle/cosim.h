#pragma once

// A GPU in which Verilog, or SystemC modules of your own, stand in for some of Heddle's blocks, and whose
// signals go to waveforms. docs/own-systemc.md shows how to use it.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "heddle/device.h"
#include "heddle/pins.h"
#include "heddle/ports.h"
#include "heddle/rtl_project.h"

namespace heddle {

// The base of your own block: an sc_module with clk_i, rst_ni and the pins of a struct of <heddle/ports.h>.
// Read the inputs and write the outputs at the rising edge of clk_i. Leave all these pins unbound.
template <template <class> class Ports>
class UserBlock : public PinBlock, public Ports<Pins> {
 protected:
  explicit UserBlock(const sc_core::sc_module_name& name) : PinBlock(name) {}
};

// What a module is told when it is made.
struct BlockSetting {
  unsigned index = 0;  // which copy of the block it is: for a block of an SM, the SM's number
  // The GPU's description, such as keys.at("sm.issue.schedulers"). A choice among names is its place in the
  // list.
  std::map<std::string, std::uint64_t> keys;
};

// Called once for each copy of the block, while the GPU is built. The module must take `name`.
using ModuleMaker = std::function<std::unique_ptr<PinBlock>(const char* name, const BlockSetting& setting)>;

enum class StandInMode : std::uint8_t {
  kAlone,     // in the model's place, with timing of its own
  kLockstep,  // beside the model; the first output that differs is a Failure::kMismatch
};

struct StandIn {
  std::string block;  // as `heddle rtl list` names it
  StandInMode mode = StandInMode::kAlone;
  ModuleMaker module;  // empty for Verilog: the project's, or else Heddle's own
};

// As the options of `heddle run` with like names. An empty path asks for no such file.
struct WaveformOptions {
  std::string vcd, fst;
  std::vector<std::uint32_t> sms;   // SM 0 if empty
  std::vector<std::string> scopes;  // all if empty
  std::uint64_t first_cycle = 0, end_cycle = ~std::uint64_t{0};
  bool wide = false;
};

// Asks for a file with all that crosses the pins of one copy of a block. That block must be the model.
struct PortRecordingOptions {
  std::string path;  // empty for none
  std::string block;
  unsigned index = 0;  // as in BlockSetting
};

struct TestbenchOptions {
  DeviceOptions device;
  std::vector<StandIn> stand_ins;
  RtlProject rtl;
  WaveformOptions waveforms;
  PortRecordingOptions ports;
};

// Owns a Device, and what stands in for its blocks. Failures are exceptions: see failure_of().
class HEDDLE_API Testbench {
 public:
  // Builds the Verilog, unless the cache has it.
  explicit Testbench(const TestbenchOptions& options);
  // Calls finish(), and reports what that throws as a notice.
  ~Testbench();
  Testbench(const Testbench&) = delete;
  Testbench& operator=(const Testbench&) = delete;

  // It, and any copy of it, must not be used once the Testbench is gone.
  Device& device();
  // Completes the waveforms and the recording. It does not wait for the device.
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// What a replay went through: its last cycle, and the items that it gave and compared.
struct ReplayTotals {
  std::uint64_t cycles = 0, inputs = 0, outputs = 0;
};

// Runs a recording of ports against the block's Verilog, with no chip around it: the project's, or Heddle's
// own if that is empty. The first output that differs is a Failure::kMismatch.
HEDDLE_API ReplayTotals replay(const std::string& recording, const RtlProject& project = {});

}  // namespace heddle
