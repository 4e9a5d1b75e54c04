// The commands that begin with `heddle rtl`.

#include <filesystem>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/output_file.h"
#include "testbench/cosim/cosimulation.h"
#include "testbench/cosim/generate/bundles_package.h"
#include "testbench/cosim/generate/isa_package.h"
#include "testbench/cosim/generate/shell.h"
#include "testbench/cosim/recording/bench.h"
#include "testbench/cosim/recording/replay.h"
#include "testbench/tools/cli/command.h"

namespace heddle {
namespace {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

// Writes none of the files if one of them would replace another text.
void write_new_files(const std::string& folder, const NamedTexts& files) {
  const auto path_of = [&](const std::string& name) {
    return (std::filesystem::path(folder) / name).string();
  };
  for (const auto& [name, text] : files) {
    const std::string path = path_of(name);
    if (std::filesystem::exists(path) && read_input(path, UINT32_MAX) != text)
      throw InputError(path + ": error: this file exists, and Heddle will not replace it");
  }
  make_output_folder(folder);
  for (const auto& [name, text] : files) {
    write_output(path_of(name), text);
    fmt::print("{}\n", path_of(name));
  }
}

bool reads_instructions(const BlockKind& kind) {
  return std::ranges::any_of(kind.ports(), [](const CatalogPort& port) {
    return port.bundle == &layout_of<Operation>() || port.bundle == &layout_of<FetchGroup>();
  });
}

int list_blocks() {
  for (const BlockKind& kind : block_kinds())
    fmt::print("{:16}{}{}\n", kind.name, kind.summary, has_own_verilog(kind) ? " [Verilog in rtl/]" : "");
  return kSuccess;
}

}  // namespace

Command rtl_list_command() {
  return {.name = "rtl list", .help = "List the blocks that your Verilog can replace", .run = list_blocks};
}

Command rtl_new_command() {
  struct Request {
    std::string block, folder;
  };
  const auto request = std::make_shared<Request>();
  const auto run = [request] {
    if (request->folder.empty())
      throw InputError(
          "error: 'heddle rtl new' takes a block and a folder; 'heddle rtl list' has the blocks");
    const BlockKind& kind = block_kind(request->block);
    NamedTexts files = {{kind.top() + ".sv", shell_module(kind)},
                        {kind.top() + "_protocol.sv", protocol_module(kind)},
                        {"heddle_bundles_pkg.sv", bundles_package()}};
    if (reads_instructions(kind)) files.emplace_back("heddle_isa_pkg.sv", isa_package());
    write_new_files(request->folder, files);
    return kSuccess;
  };
  return {"rtl new",
          "Write a block's empty shell in Verilog",
          "Example:\n  heddle rtl new issue my-scheduler",
          {{"",
            {text_option("BLOCK", "", request->block, "A name that 'heddle rtl list' gives"),
             text_option("DIR", "", request->folder, "The folder to write, which may be new")}}},
          run};
}

Command rtl_replay_command() {
  struct Request {
    std::string recording;
    RunOptions options;
  };
  const auto request = std::make_shared<Request>();
  const auto run = [request] {
    if (request->recording.empty())
      throw InputError("error: 'heddle rtl replay' takes a file that 'heddle run --record' wrote");
    check_verilog_options(request->options, true);
    const ReplayTotals totals = replay_verilog(request->recording, request->options.rtl);
    fmt::print("{} inputs and {} outputs in {} cycles, all as recorded\n", totals.inputs, totals.outputs,
               totals.cycles);
    return kSuccess;
  };
  return {"rtl replay",
          "Run a recording of a block's ports against Verilog",
          "Example:\n  heddle run case.toml --record lanes.ports --record-block lanes\n"
          "  heddle rtl replay lanes.ports --rtl-dir my-lanes",
          {{"", {text_option("FILE", "", request->recording, "A recording of ports")}},
           verilog_options(request->options)},
          run};
}

Command rtl_bench_command() {
  struct Request {
    std::string recording, folder;
    RunOptions options;
  };
  const auto request = std::make_shared<Request>();
  const auto run = [request] {
    if (request->folder.empty())
      throw InputError(
          "error: 'heddle rtl bench' takes a file that 'heddle run --record' wrote, and a folder");
    check_verilog_options(request->options, true);
    const PlainBench bench = plain_bench(request->recording, request->options.rtl, request->folder);
    write_new_files(request->folder, bench.files);
    fmt::print("\n{}", bench.commands);
    return kSuccess;
  };
  return {"rtl bench",
          "Write a recording as a SystemVerilog bench for any simulator",
          "Example:\n  heddle rtl bench lanes.ports lanes-bench --rtl-dir my-lanes",
          {{"",
            {text_option("FILE", "", request->recording, "A recording of ports"),
             text_option("DIR", "", request->folder, "The folder to write, which may be new")}},
           verilog_options(request->options)},
          run};
}

}  // namespace heddle
