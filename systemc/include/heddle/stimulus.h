#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/pipeline_messages.h"

namespace heddle {

// A kernel in machine code, for a testbench to feed to pin-level modules. The lists are indexed by pc.
struct HEDDLE_API Program {
  // With one warp in a block. The code is at 0x10000, and the constant bank at 0x1000.
  KernelDescriptor kernel;
  std::vector<MachineWord> words;
  std::vector<MicroOp> ops;
  std::vector<std::string> listing;
  // What lies at kernel.constant_address. The parameters start at kFirstParameter, as zeros.
  std::vector<std::uint32_t> constant_bank;
  static constexpr unsigned kFirstParameter = 32;

  // The pc of the first instruction from `from` on whose listing holds `text`. Throws std::runtime_error if
  // there is none.
  std::uint32_t find(std::string_view text, std::uint32_t from = 0) const;

  // What each block's neighbours would send it. All lanes are active. These throw std::runtime_error for
  // instructions that the program does not have.
  WarpStart start(unsigned warp) const;
  LineReply reply(const LineRequest& request) const;  // from memory that holds the code and the constants
  FetchGroup fetched(unsigned warp, std::uint32_t pc, unsigned count = 1) const;
  DecodeGroup decoded(unsigned warp, std::uint32_t pc, unsigned count = 1) const;
  Issued issued(unsigned warp, std::uint32_t pc) const;
  Operation operation(unsigned warp, std::uint32_t pc, const std::vector<Row>& sources) const;
  Result result(unsigned warp, std::uint32_t pc, const std::vector<Row>& values) const;
  Retire retire(unsigned warp, std::uint32_t pc) const;
};

// A row in which lane l holds first + l * step.
HEDDLE_API Row ramp(std::uint32_t first, std::uint32_t step = 1);

// Compiles one kernel of a PTX module for a GPU: a preset or the path of a description, with settings of the
// form "key=value". Throws std::runtime_error with the compiler's message.
HEDDLE_API Program assemble(std::string_view ptx, const std::string& kernel, const std::string& gpu = "h100",
                            const std::vector<std::string>& settings = {});

}  // namespace heddle
