#pragma once

#include <gmock/gmock.h>

#include "isa/machine/instruction_table.h"
#include "systemc/sm/sm_block.h"
#include "testbench/tests/unit/support/bench.h"

namespace heddle::test {

using testing::ElementsAre;

inline Operand reg(std::uint32_t row) { return {.kind = Operand::Kind::kRegister, .value = row}; }
inline Operand predicate(std::uint32_t row) { return {.kind = Operand::Kind::kPredicate, .value = row}; }
inline Operand number(std::uint32_t value) { return {.kind = Operand::Kind::kImmediate, .value = value}; }

inline Instruction with(Instruction instruction, InlineVector<Operand, kMaxResults> results,
                        InlineVector<Operand, kMaxSources> sources) {
  instruction.results = results;
  instruction.sources = sources;
  return instruction;
}
inline Instruction add(unsigned result, unsigned a, unsigned b) {
  return with(make_instruction(Opcode::kIadd3), {reg(result)}, {reg(a), reg(b), number(0)});
}
inline Instruction fma(unsigned result, unsigned a, unsigned b, unsigned c) {
  return with(make_instruction(Opcode::kFfma), {reg(result)}, {reg(a), reg(b), reg(c)});
}
inline Instruction load(unsigned result, unsigned address, Space space = Space::kShared) {
  Instruction instruction = with(make_access({.space = space}), {reg(result)}, {reg(address)});
  if (space != Space::kShared) instruction.sources.push_back(reg(address + 1));
  return instruction;
}
inline Instruction store(unsigned address, unsigned value) {
  return with(make_access({.kind = AccessKind::kStore, .space = Space::kShared}), {},
              {reg(address), reg(value)});
}
inline Instruction barrier() {
  return with(make_instruction(Opcode::kBarrier), {}, {number(0), number(0), number(0)});
}

// The surroundings of one of an SM's blocks: the H100's description, unless a test changes it before it
// builds the block, and a kernel of 32 registers and 8 predicates.
struct SmBench : Bench {
  void load_kernel(const std::vector<Instruction>& instructions) {
    auto kernel = std::make_shared<Kernel>();
    kernel->name = "probe";
    kernel->code = instructions;
    kernel->origins.resize(1);
    kernel->registers = 32;
    kernel->predicates = 8;
    kernel->shared_bytes = 1024;
    launch.kernel = kernel;
    code = decoder.decode(kernel);
  }
  WarpStart start_of(std::uint32_t warp, LaneMask lanes = kAllLanes) const {
    return {.identity = {.launch = &launch, .warp_in_block = warp, .warp_slot = warp},
            .code = code,
            .lanes = lanes};
  }
  Operation operation(unsigned pc, std::uint8_t warp = 0, LaneMask lanes = kAllLanes) const {
    return {.decoded = code + pc, .lanes = lanes, .warp = warp};
  }
  // Each source is `first + step * lane`.
  struct Ramp {
    std::uint32_t first = 0, step = 0;
  };
  Operation operation_with(unsigned pc, const std::vector<Ramp>& sources, std::uint8_t warp = 0) {
    Operation result = operation(pc, warp);
    result.data = context.lane_store.take();
    for (unsigned row = 0; row < sources.size(); ++row) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        result.data->sources[row][lane] = sources[row].first + sources[row].step * lane;
      }
    }
    return result;
  }
  static std::uint64_t counter(const Block& block, std::string_view name) {
    Counters counters;
    block.report(counters);
    return counters[name];
  }

  SmConfig config;
  GlobalMemory memory;
  std::vector<SmObserver*> observers;
  SmContext context{.config = config, .clock = clock, .memory = memory, .observers = observers};
  Decoder decoder{config};
  Launch launch{
      .constant_bank = std::vector<std::uint32_t>(64), .bank_address = 0x8000, .code_address = 0x1000};
  const Decoded* code = nullptr;
};

using StartSource = Source<WarpStart, WarpStartBus>;
using WarpsSource = Source<Warps, WarpsBus>;
using WarpsSink = Sink<Warps, WarpsBus>;
using OperationSource = Source<Operation, OperationBus>;
using OperationSink = Sink<Operation, OperationBus>;

}  // namespace heddle::test
