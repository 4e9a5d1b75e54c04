#include "testbench/tests/rtl/support/blif.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <unordered_map>

#include "systemc/host/io/names.h"

namespace heddle::test {
namespace {

using Net = Circuit::Net;

constexpr std::uint8_t kBuffer = 0xaa;
const std::map<std::string, std::uint8_t> kTruthTables{
    {"$_BUF_", kBuffer}, {"$_NOT_", 0x55},  {"$_AND_", 0x88},    {"$_NAND_", 0x77},
    {"$_OR_", 0xee},     {"$_NOR_", 0x11},  {"$_XOR_", 0x66},    {"$_XNOR_", 0x99},
    {"$_MUX_", 0xca},    {"$_NMUX_", 0x35}, {"$_ANDNOT_", 0x22}, {"$_ORNOT_", 0xbb}};

struct Model {
  struct Instance {
    std::string type;
    std::map<std::string, Net> pins;
  };

  Net net(const std::string& name) {
    const auto [entry, is_new] = names.try_emplace(name, body.nets);
    if (is_new) ++body.nets;
    return entry->second;
  }

  // Such as "data_i[3]".
  void add_port_bit(const std::string& name, bool is_output) {
    const std::size_t bracket = name.find('[');
    const std::size_t bit = bracket == std::string::npos ? 0 : std::stoul(name.substr(bracket + 1));
    Circuit::Port& port = body.ports[name.substr(0, bracket)];
    port.is_output = is_output;
    port.bits.resize(std::max(port.bits.size(), bit + 1));
    port.bits[bit] = net(name);
  }

  void add_cell(Instance cell) {
    auto& pins = cell.pins;
    if (const auto table = kTruthTables.find(cell.type); table != kTruthTables.end()) {
      body.gates.push_back({pins["Y"], pins["A"], pins["B"], pins["S"], table->second});
    } else if (cell.type == "$_DFF_P_") {
      body.flip_flops.push_back({pins["Q"], pins["D"]});
    } else {
      instances.push_back(std::move(cell));
    }
  }

  void add_line(const std::vector<std::string>& words) {
    if (words[0] == ".conn") {
      body.gates.push_back({net(words.at(2)), net(words.at(1)), 0, 0, kBuffer});
    } else if (words[0] == ".inputs" || words[0] == ".outputs") {
      for (std::size_t index = 1; index < words.size(); ++index)
        add_port_bit(words[index], words[0] == ".outputs");
    } else if (words[0] == ".subckt") {
      Instance cell{words.at(1)};
      for (std::size_t index = 2; index < words.size(); ++index) {
        const std::size_t equals = words[index].find('=');
        cell.pins[words[index].substr(0, equals)] = net(words[index].substr(equals + 1));
      }
      add_cell(std::move(cell));
    } else if (words[0] != ".end") {
      throw std::runtime_error("the netlist has an unknown line " + words[0]);
    }
  }

  Circuit body;
  std::vector<Instance> instances;
  std::unordered_map<std::string, Net> names{{"$false", 0}, {"$undef", 0}, {"$true", 1}};
};

using Models = std::map<std::string, Model>;

// `outer` has the flat net of each of the model's nets that is connected outside it, and otherwise kUnset.
constexpr Net kUnset = ~Net{0};
void flatten(const Models& models, const Model& model, std::vector<Net>& outer, Circuit& flat) {
  outer[0] = 0;
  outer[1] = 1;
  for (Net& net : outer) net = net == kUnset ? flat.nets++ : net;
  for (const auto& [y, a, b, s, truth] : model.body.gates)
    flat.gates.push_back({outer[y], outer[a], outer[b], outer[s], truth});
  for (const auto& [q, d] : model.body.flip_flops) flat.flip_flops.push_back({outer[q], outer[d]});
  for (const auto& [type, pins] : model.instances) {
    if (!models.contains(type)) throw std::runtime_error("the netlist has an unknown cell " + type);
    const Model& child = models.at(type);
    std::vector<Net> inner(child.body.nets, kUnset);
    for (const auto& [pin, net] : pins) inner[child.names.at(pin)] = outer[net];
    flatten(models, child, inner, flat);
  }
}

class GateSorter {
 public:
  explicit GateSorter(const Circuit& circuit) : drivers_(circuit.nets), states_(circuit.nets) {
    for (const Circuit::Gate& gate : circuit.gates) drivers_[gate.y] = &gate;
    for (const Circuit::Gate& gate : circuit.gates) visit(gate.y);
  }
  std::vector<Circuit::Gate> sorted;

 private:
  enum class State : std::uint8_t { kNew, kOpen, kDone };

  void visit(Net net) {
    const Circuit::Gate* gate = drivers_[net];
    if (gate == nullptr || states_[net] == State::kDone) return;
    if (states_[net] == State::kOpen) throw std::runtime_error("the netlist has a combinational loop");
    states_[net] = State::kOpen;
    for (const Net input : {gate->a, gate->b, gate->s}) visit(input);
    states_[net] = State::kDone;
    sorted.push_back(*gate);
  }

  std::vector<const Circuit::Gate*> drivers_;
  std::vector<State> states_;
};

}  // namespace

Circuit read_blif(const std::string& path) {
  Models models;
  Model *top = nullptr, *model = nullptr;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with('.')) continue;
    const std::vector<std::string> words = split(line, ' ');
    if (words[0] == ".model") {
      model = &models[words.at(1)];
      if (top == nullptr) top = model;
    } else if (model != nullptr) {
      model->add_line(words);
    }
  }
  if (top == nullptr) throw std::runtime_error(path + " is not a netlist in BLIF");

  // The top model is flattened first, so its nets keep their numbers.
  Circuit flat{.ports = top->body.ports};
  std::vector<Net> nets(top->body.nets, kUnset);
  flatten(models, *top, nets, flat);
  flat.gates = GateSorter(flat).sorted;
  return flat;
}

}  // namespace heddle::test
