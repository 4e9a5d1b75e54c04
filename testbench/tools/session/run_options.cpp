#include "testbench/tools/session/run_options.h"

#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/toml_value.h"
#include "testbench/tools/session/option.h"

namespace heddle {
namespace {

// Filelists and Verilator's options hold paths that only the build can tell from other words.
Option rtl_working_folder(RtlProject& project) {
  Option option = text_option("rtl-working-folder", "DIR", project.working_folder, "");
  option.values = [&project] {
    const bool needed = !project.filelists.empty() || !project.verilator_options.empty();
    return std::vector<std::string>(needed ? 1 : 0, absolute_path(project.working_folder));
  };
  return option;
}

std::vector<OptionGroup> packed_options(RunOptions& options) {
  std::vector<OptionGroup> groups = all_options(options);
  groups.push_back(program_options(options));
  groups.push_back(
      {"", {text_option("ledger", "FILE", options.ledger, ""), rtl_working_folder(options.rtl)}});
  return groups;
}

}  // namespace

std::vector<std::string> RunOptions::outputs() const {
  std::vector<std::string> paths = {
      stats, recording.vcd, recording.fst, recording.log, recording.timeline, recording.report, ports};
  std::erase(paths, "");
  return paths;
}

void RunOptions::rename_outputs(const std::function<std::string(const std::string&)>& rename) {
  for (std::string* path : {&stats, &recording.vcd, &recording.fst, &recording.log, &recording.timeline,
                            &recording.report, &ports}) {
    if (!path->empty()) *path = rename(*path);
  }
}

// The packed form is TOML: each option's name with the list of its values.
std::string pack(const RunOptions& options) {
  RunOptions copy = options;
  std::string packed;
  for (const OptionGroup& group : packed_options(copy)) {
    for (const Option& option : group.options) {
      std::vector<std::string> values = option.values();
      for (std::string& value : values) value = toml_string(value);
      if (!values.empty()) packed += option.name + " = [" + join(values) + "]\n";
    }
  }
  return packed;
}

RunOptions unpack_run_options(const std::string& packed) {
  const TomlValue document = TomlValue::parse(packed, "heddle's options");
  RunOptions options;
  for (const OptionGroup& group : packed_options(options)) {
    for (const Option& option : group.options) {
      const TomlValue* values = document.find(option.name);
      if (!values) continue;
      for (const TomlValue* value : values->items()) option.set(value->string());
    }
  }
  return options;
}

}  // namespace heddle
