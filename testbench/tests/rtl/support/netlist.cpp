#include "testbench/tests/rtl/support/netlist.h"

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>
#include <vector>

#include "testbench/tests/rtl/support/blif.h"
#include "testbench/tests/rtl/support/design_under_test.h"

namespace heddle::test {
namespace {

struct Netlist {
  std::string path;
  Circuit circuit;
  std::vector<std::vector<std::uint32_t>> readers;  // of each net, as indices of gates
  std::vector<HeddleRtlPort> table;
  HeddleRtlApi api{};
} netlist;

// Evaluates only the gates whose inputs have changed.
class Simulation {
 public:
  explicit Simulation(unsigned seed)
      : values_(circuit_.nets), next_(circuit_.flip_flops.size()), stale_(circuit_.gates.size() / 64 + 1) {
    values_[1] = 1;
    Random random(seed);
    for (const auto& flip_flop : circuit_.flip_flops) values_[flip_flop.q] = seed != 0 && random.percent(50);
    for (std::uint32_t gate = 0; gate < circuit_.gates.size(); ++gate) mark(gate);
    for (const auto& [name, port] : circuit_.ports) pins_[name].resize(port.bits.size() / 8 + 8);
  }

  void* pin(const char* name) { return pins_[name].data(); }

  // The inputs of the flip-flops are those of the last evaluation, while the clock was low.
  void eval() {
    const bool clock = pins_["clk_i"][0] != 0;
    if (clock && !clock_) {
      for (std::size_t index = 0; index < next_.size(); ++index)
        next_[index] = values_[circuit_.flip_flops[index].d];
      for (std::size_t index = 0; index < next_.size(); ++index)
        drive(circuit_.flip_flops[index].q, next_[index]);
    }
    clock_ = clock;
    exchange(false);
    for (std::size_t word = 0; word < stale_.size(); ++word) {
      while (stale_[word] != 0) {
        const auto& [y, a, b, s, truth] = circuit_.gates[word * 64 + std::countr_zero(stale_[word])];
        stale_[word] &= stale_[word] - 1;
        drive(y, truth >> (values_[a] + 2 * values_[b] + 4 * values_[s]) & 1);
      }
    }
    exchange(true);
  }

 private:
  void mark(std::uint32_t gate) { stale_[gate / 64] |= std::uint64_t{1} << gate % 64; }

  void drive(Circuit::Net net, std::uint8_t value) {
    if (values_[net] == value) return;
    values_[net] = value;
    for (const std::uint32_t gate : netlist.readers[net]) mark(gate);
  }

  void exchange(bool outputs) {
    for (const auto& [name, port] : circuit_.ports) {
      if (port.is_output != outputs) continue;
      std::vector<std::uint8_t>& bytes = pins_[name];
      if (outputs) std::ranges::fill(bytes, 0);
      for (std::size_t bit = 0; bit < port.bits.size(); ++bit) {
        if (outputs) {
          bytes[bit / 8] |= values_[port.bits[bit]] << bit % 8;
        } else {
          drive(port.bits[bit], bytes[bit / 8] >> bit % 8 & 1);
        }
      }
    }
  }

  const Circuit& circuit_ = netlist.circuit;
  bool clock_ = false;
  std::vector<std::uint8_t> values_, next_;
  std::vector<std::uint64_t> stale_;  // a bit for each gate
  std::map<std::string, std::vector<std::uint8_t>> pins_;
};

}  // namespace

RtlDesign load_netlist(const std::string& path) {
  if (netlist.path.empty()) {
    netlist.path = path;
    netlist.circuit = read_blif(path);
    netlist.readers.resize(netlist.circuit.nets);
    for (std::uint32_t index = 0; index < netlist.circuit.gates.size(); ++index) {
      const Circuit::Gate& gate = netlist.circuit.gates[index];
      for (const Circuit::Net input : {gate.a, gate.b, gate.s}) netlist.readers[input].push_back(index);
    }
    const auto pin = [](void* self, const HeddleRtlPort* port) {
      return static_cast<Simulation*>(self)->pin(port->name);
    };
    for (const auto& [name, port] : netlist.circuit.ports) {
      netlist.table.push_back({name.c_str(), static_cast<unsigned>(port.bits.size()), port.is_output, pin});
    }
    netlist.table.emplace_back();
    netlist.api = {.ports = netlist.table.data(),
                   .create = [](unsigned seed) -> void* { return new Simulation(seed); },
                   .destroy = [](void* self) { delete static_cast<Simulation*>(self); },
                   .eval = [](void* self) -> const char* {
                     static_cast<Simulation*>(self)->eval();
                     return nullptr;
                   }};
  }
  if (path != netlist.path) throw std::logic_error("a process can load only one netlist");
  return {&netlist.api, path, false};
}

}  // namespace heddle::test
