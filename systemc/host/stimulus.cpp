#include "heddle/stimulus.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

#include "isa/compiler/module.h"
#include "isa/machine/disassemble.h"
#include "systemc/config/compile_options.h"
#include "systemc/config/gpu_config.h"
#include "systemc/host/assembler.h"
#include "systemc/host/constant_bank.h"
#include "systemc/sm/decode_cache.h"
#include "systemc/sm/launch_directory.h"

namespace heddle {
namespace {

constexpr std::uint64_t kCodeAddress = 0x10000, kBankAddress = 0x1000, kVariablesAddress = 0x100'0000;
static_assert(Program::kFirstParameter * 4 == kParameterOffset);

void check_warp(unsigned warp) {
  if (warp >= kMaxWarps)
    throw InputError(fmt::format("error: warp slots go from 0 to {}, not to {}", kMaxWarps - 1, warp));
}

void check_range(const Program& program, std::uint32_t pc, unsigned count) {
  if (count == 0 || count > kFetchWidth)
    throw InputError(fmt::format("error: a group has 1 to {} instructions, not {}", kFetchWidth, count));
  if (pc >= program.words.size() || count > program.words.size() - pc) {
    throw InputError(fmt::format("error: the program has {} instructions, and none at pc {}",
                                 program.words.size(), pc + count - 1));
  }
}

ConstantWords constants_at(const Program& program, std::uint32_t pc) {
  ConstantWords words{};
  if (const auto instruction = instruction_of(program.words[pc], program.kernel.window)) {
    std::ranges::transform(constant_offsets(*instruction), words.begin(),
                           [&](std::uint32_t offset) { return program.constant_bank.at(offset / 4); });
  }
  return words;
}

// Copies what the line has of `bytes`, which lie at `base`.
void copy_overlap(LineData& data, std::uint64_t line, std::uint64_t base, std::span<const std::byte> bytes) {
  if (line < base || line - base >= bytes.size()) return;
  std::memcpy(data.data(), &bytes[line - base],
              std::min<std::size_t>(data.size(), bytes.size() - (line - base)));
}

}  // namespace

Program assemble(std::string_view ptx, const std::string& kernel, const std::string& gpu,
                 const std::vector<std::string>& settings) {
  const GpuConfig config = load_gpu(gpu, settings);
  Module module(ptx, "module.ptx");
  if (module.data_bytes() != 0) module.place_data(kVariablesAddress);
  Launch launch{.kernel = module.compile(kernel, compile_options(config.sm)),
                .block = {kWarpSize},
                .bank_address = kBankAddress,
                .code_address = kCodeAddress};
  fill_constant_bank(launch, {.sm_count = 1, .warp_slots = config.sm.max_warps}, {});

  Program program{.kernel = descriptor_of(launch),
                  .words = machine_words(*launch.kernel, config.sm),
                  .constant_bank = launch.constant_bank};
  const DecodeCache decoder(config.sm);
  for (const MachineWord& word : program.words)
    program.ops.push_back(decoder.decode(word, program.kernel.window));
  for (const Instruction& instruction : launch.kernel->code)
    program.listing.push_back(disassemble(instruction, *launch.kernel));
  return program;
}

Row ramp(std::uint32_t first, std::uint32_t step) {
  Row row;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = first + lane * step;
  return row;
}

std::uint32_t Program::find(std::string_view text, std::uint32_t from) const {
  for (std::uint32_t pc = from; pc < listing.size(); ++pc) {
    if (listing[pc].find(text) != std::string::npos) return pc;
  }
  std::string message = fmt::format("error: no instruction from pc {} on holds '{}'", from, text);
  for (std::uint32_t pc = 0; pc < listing.size(); ++pc) message += fmt::format("\n{:6}  {}", pc, listing[pc]);
  throw InputError(message);
}

WarpStart Program::start(unsigned warp) const {
  check_warp(warp);
  return {.kernel = kernel, .warp = static_cast<std::uint8_t>(warp)};
}

LineReply Program::reply(const LineRequest& request) const {
  LineReply reply{request.id, request.mshr};
  copy_overlap(reply.data, request.address, kernel.code_address, std::as_bytes(std::span(words)));
  copy_overlap(reply.data, request.address, kernel.constant_address, std::as_bytes(std::span(constant_bank)));
  return reply;
}

FetchGroup Program::fetched(unsigned warp, std::uint32_t pc, unsigned count) const {
  const DecodeGroup decode = decoded(warp, pc, count);
  FetchGroup group{decode.warp, decode.count, pc, kAllLanes, {}, decode.constants};
  std::copy_n(&words[pc], count, group.words.begin());
  return group;
}

DecodeGroup Program::decoded(unsigned warp, std::uint32_t pc, unsigned count) const {
  check_range(*this, pc, count);
  check_warp(warp);
  DecodeGroup group{static_cast<std::uint8_t>(warp), static_cast<std::uint8_t>(count), pc, kAllLanes};
  for (unsigned index = 0; index < count; ++index) {
    group.ops[index] = ops[pc + index];
    group.constants[index] = constants_at(*this, pc + index);
  }
  return group;
}

Issued Program::issued(unsigned warp, std::uint32_t pc) const {
  const DecodeGroup group = decoded(warp, pc);
  return {
      .warp = group.warp, .pc = pc, .lanes = kAllLanes, .op = group.ops[0], .constants = group.constants[0]};
}

Operation Program::operation(unsigned warp, std::uint32_t pc, const std::vector<Row>& sources) const {
  const Issued item = issued(warp, pc);
  if (sources.size() > kOperandRows)
    throw InputError(fmt::format("error: an operation has at most {} sources", kOperandRows));
  Operation operation{.warp = item.warp, .pc = pc, .lanes = kAllLanes, .op = item.op};
  std::ranges::copy(sources, operation.sources.begin());
  return operation;
}

Result Program::result(unsigned warp, std::uint32_t pc, const std::vector<Row>& values) const {
  const Issued item = issued(warp, pc);
  const auto instruction = instruction_of(words[pc], kernel.window);
  const std::size_t count = instruction ? instruction->results.size() : 0;
  if (values.size() != count) {
    throw InputError(
        fmt::format("error: the instruction at pc {} writes {} rows, not {}", pc, count, values.size()));
  }
  Result result{item.warp, pc, 0, kAllLanes, static_cast<std::uint8_t>(count), item.op.rows.results,
                count != 0};
  result.counter = item.op.counters.write;
  std::ranges::copy(values, result.values.begin());
  return result;
}

Retire Program::retire(unsigned warp, std::uint32_t pc) const {
  const Issued item = issued(warp, pc);
  return {item.warp, item.op.rows.results, item.op.counters.write};
}

}  // namespace heddle
