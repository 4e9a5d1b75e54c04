#include "testbench/cosim/recording/bench_text.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/config/embedded_file.h"
#include "systemc/host/io/names.h"
#include "systemc/trace/wave_clock.h"
#include "testbench/cosim/packed_fields.h"
#include "testbench/cosim/recording/replay.h"

namespace heddle {

std::span<const EmbeddedFile> bench_template_files();

namespace {

// Verilator cannot read a number of more than 8192 bits, so an item comes in words.
constexpr unsigned kVectorWordBits = 1024;

// What takes the place of each @NAME@ in the template. A plain @ is written twice.
using Blanks = std::map<std::string, std::string>;

std::string filled_template(Blanks blanks) {
  std::string text;
  bool is_name = true;
  for (const std::string& part : split(bench_template_files().front().text, '@'))
    text += (is_name = !is_name) ? blanks[part] : part;
  return text;
}

void add_pin(Blanks& blanks, const std::string& pin, unsigned width, bool is_output) {
  blanks["DECLARATIONS"] +=
      fmt::format("  {} {}{}{};\n", is_output ? "wire " : "logic",
                  width > 1 ? fmt::format("[{}:0] ", width - 1) : "", pin, is_output ? "" : " = 0");
  blanks["CONNECTIONS"] += fmt::format(",\n    .{0}({0})", pin);
}

// A simulator would only warn of another width.
void add_exact_pin(Blanks& blanks, const std::string& pin, unsigned width) {
  add_pin(blanks, pin, width, pin.ends_with("_o"));
  blanks["WIDTH_CHECKS"] += fmt::format(
      "    if ($bits(dut.{0}) != {1}) $fatal(1, \"{0} must have a width of {1}\");\n", pin, width);
}

// A line for each field that is no bundle, whatever the number of its leaves.
std::string field_calls(const Layout& bundle) {
  std::string text;
  const std::vector<Leaf>& leaves = leaves_of(bundle);
  for (std::size_t index = 0; index < leaves.size();) {
    const Leaf& leaf = leaves[index];
    const unsigned items = leaf.field->count, words = leaf.field->item_bytes / leaf.field->word_bytes;
    const std::string name = leaf.name.substr(0, leaf.name.find('[', leaf.name.rfind('.') + 1));
    text += fmt::format("        field(\"{}\", {}, {}, {}, {});\n", name, leaf.position, leaf.width, items,
                        words);
    index += std::size_t{items} * words;
  }
  return text;
}

void add_port(Blanks& blanks, const CatalogPort& port, unsigned number) {
  const std::string valid = pin_name(port, "valid"), data = pin_name(port, "data"),
                    ready = pin_name(port, "ready");
  const unsigned width = port.bundle->width;
  add_exact_pin(blanks, valid, port.slots);
  add_exact_pin(blanks, data, port.slots * width);
  if (port.is_stream) add_exact_pin(blanks, ready, 1);
  blanks["DESCRIPTIONS"] += fmt::format(
      "    stem[{0}] = \"{1}\"; slots[{0}] = {2}; width[{0}] = {3}; is_output[{0}] = {4:d}; is_stream[{0}] = "
      "{5:d};\n",
      number, port.name.substr(0, port.name.size() - 2), port.slots, width, port.is_output, port.is_stream);

  const std::string slot = port.slots > 1 ? fmt::format("{0}[slot*{1} +: {1}]", data, width) : data;
  if (port.is_output) {
    blanks["HANDSHAKE_OF"] += fmt::format("      {}: return {};\n", number, valid);
    blanks["ITEM_OF"] += fmt::format("      {}: return {};\n", number, slot);
    blanks["FIELDS"] += fmt::format("      {}: begin\n{}      end\n", number, field_calls(*port.bundle));
    if (port.is_stream) blanks["DRIVE"] += fmt::format("    {} <= ready[{}];\n", ready, number);
  } else {
    blanks["DRIVE_ITEM"] += fmt::format("      {}: next_{} = item;\n", number, slot);
    blanks["DRIVE"] += fmt::format("    {0} <= valid[{1}];\n    {2} <= next_{2};\n", valid, number, data);
    blanks["NEXT_DATA"] += fmt::format("  logic [{}:0] next_{} = 0;\n", port.slots * width - 1, data);
    if (port.is_stream) blanks["HANDSHAKE_OF"] += fmt::format("      {}: return {};\n", number, ready);
  }
}

void add_optional_pins(Blanks& blanks, const BenchTop& top, Settings settings) {
  unsigned keys = 0;
  settings["index"] = 0;
  for (const auto& [key, value] : settings) {
    const auto pin = top.optional_pins.find(setting_pin(key));
    if (pin == top.optional_pins.end()) continue;
    ++keys;
    add_pin(blanks, pin->first, pin->second, false);
    blanks["KEYS"] += fmt::format(R"(    if (key == "{1}") begin
      if (value >> $bits(dut.{0}) != 0)
        $fatal(1, "{0} has too few bits for its value %0d", value);
      {0} = value;
      keys_set++;
    end
)",
                                  pin->first, key);
  }
  blanks["KEY_COUNT"] = std::to_string(keys);
  if (const auto cycle = top.optional_pins.find("cycle_i"); cycle != top.optional_pins.end()) {
    add_pin(blanks, "cycle_i", cycle->second, false);
    blanks["DRIVE"] += "    cycle_i <= cycle;\n";
  }
  const bool has_active = top.optional_pins.contains("active_o");
  blanks["HAS_ACTIVE"] = has_active ? "1" : "0";
  if (has_active) add_exact_pin(blanks, "active_o", 1);
  if (!has_active) blanks["DECLARATIONS"] += "  wire  active_o = 1'b1;  // the design has no such pin\n";
}

// Their count and then the words, the lowest first, without the highest ones that are zero.
std::string vector_words(Bits bits) {
  constexpr std::size_t kParts = kVectorWordBits / 32;
  while (!bits.empty() && bits.back() == 0) bits.pop_back();
  std::string text = std::to_string(divide_up(bits.size(), kParts));
  for (std::size_t first = 0; first < bits.size(); first += kParts)
    text += " " + to_hex(Bits(bits.data() + first, bits.data() + std::min(first + kParts, bits.size())));
  return text;
}

}  // namespace

std::string bench_module(const BlockKind& kind, const BenchTop& top, const Settings& settings) {
  Blanks blanks{{"", "@"},
                {"BLOCK", std::string(kind.name)},
                {"TOP", top.name},
                {"PARAMETERS", top.parameters},
                {"PORTS", std::to_string(kind.ports().size())},
                {"WORD_BITS", std::to_string(kVectorWordBits)},
                {"RESET_EDGES", std::to_string(WaveClock::kResetEdges)}};
  unsigned number = 0, most_slots = 1, most_bits = 1;
  for (const CatalogPort& port : kind.ports()) {
    add_port(blanks, port, number++);
    most_slots = std::max(most_slots, port.slots);
    most_bits = std::max(most_bits, port.bundle->width);
  }
  blanks["MAX_SLOTS"] = std::to_string(most_slots);
  blanks["MAX_BITS"] = std::to_string(most_bits);
  blanks["MAX_WORDS"] = std::to_string(divide_up(most_bits, kVectorWordBits));
  add_optional_pins(blanks, top, settings);
  return filled_template(std::move(blanks));
}

std::string bench_vectors(RecordingReader& recording, const std::string& path) {
  const RecordingHead& head = recording.head();
  const std::span<const CatalogPort> ports = head.kind->ports();
  std::string text = fmt::format("heddle-vectors-1 {}\nkey index {}\n", head.kind->name, head.index);
  for (const auto& [key, value] : head.settings) text += fmt::format("key {} {}\n", key, value);
  std::uint64_t items = 0, outputs = 0;
  while (recording.next_cycle() != kNever) {
    text += fmt::format("cycle {}\n", recording.next_cycle());
    recording.advance(recording.next_cycle());
    for (unsigned port = 0; port < ports.size(); ++port) {
      const PortPins& pins = recording.pins()[port];
      if (!pins.ready) text += fmt::format("stall {}\n", port);
      for (unsigned slot : SetBits(pins.valid)) {
        ++items;
        text += fmt::format("item {} {} {}", port, slot, vector_words(pins.data[slot]));
        if (ports[port].is_output) {
          ++outputs;
          text += " " + vector_words(recording.ignored(port, slot));
        }
        text += '\n';
      }
    }
  }
  if (outputs == 0) refuse_silent_recording(path);
  text += fmt::format("end {} {}\n", items, recording.quiet_cycles());
  return text;
}

}  // namespace heddle
