#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/machine/instruction.h"

namespace heddle {

// Where a machine instruction came from.
struct Origin {
  std::uint32_t ptx_line = 0, ptx_column = 0;  // 0 for code of the compiler's own
  std::string ptx_text;
  std::string source_file;  // from .loc, if there is one
  std::uint32_t source_line = 0;
  // Of NVIDIA's code: the instruction as nvdisasm prints it, and its address, such as "saxpy+0x01c0".
  std::string sass_text, sass_address;
};

// Who made a kernel's machine code.
enum class CodeKind : std::uint8_t {
  kPtx,   // Heddle's compiler
  kSass,  // NVIDIA's. Its instructions come with their ControlBits.
};

struct Parameter {
  std::string name;
  std::string type;          // as declared, without the dot: "u32", "f64", "b8" for a struct
  std::uint32_t offset = 0;  // from the first parameter
  std::uint32_t bytes = 0;
  bool used_as_float = false;
};

// A further constant bank of NVIDIA's code. Each launch has a copy, which follows its own constants.
struct ConstantBank {
  std::uint32_t offset = 0;      // of the copy
  std::vector<std::byte> bytes;  // what it holds, unless it is a copy of the memory at `address`
  std::uint64_t address = 0;
};

inline constexpr std::uint32_t kParameterOffset = 128;
inline constexpr unsigned kMaxRows = 384;
// The routines that save and restore a preempted block need an address and a datum.
inline constexpr std::uint32_t kLeastRegisters = 2;

// A kernel in machine code, with every function that it can call. It starts at instruction 0.
struct Kernel {
  std::string name;
  CodeKind kind = CodeKind::kPtx;
  std::string ptx_file;
  std::vector<Instruction> code;
  std::vector<Origin> origins;
  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t parameter_offset = kParameterOffset;  // in the constant bank

  // A warp's rows are its general registers, then its predicates, then its uniform registers. Only the
  // general ones come out of the SM's register file. Uniform predicates are the last uniform registers, from
  // the end backwards.
  std::uint32_t registers = 0, predicates = 0, uniform_registers = 0;
  // The last general registers, which take no room at the launch: those that a warp gains by setmaxnreg, and
  // those that only serve Heddle's routines in NVIDIA's code.
  std::uint32_t scratch_registers = 0;
  std::uint32_t shared_bytes = 0;  // static, padded to the alignment of the dynamic part that follows
  std::uint32_t reserved_shared_bytes = 0;          // the driver's, which lie before the static part
  std::uint32_t local_bytes = 0;                    // for each thread, with spills and the call stack
  std::optional<std::uint32_t> max_threads;         // .maxntid
  std::optional<Dim3> required_block;               // .reqntid
  std::optional<Dim3> required_cluster;             // .reqnctapercluster
  std::optional<std::uint32_t> max_cluster_blocks;  // .maxclusterrank
  bool explicit_cluster = false;                    // it must be launched with a cluster's shape
  // Its shared addresses hold the block's rank. Otherwise each block acts as a cluster of its own.
  bool knows_clusters = false;
  bool has_wide_system_atomics = false;  // of 128 bits, under a lock that only this GPU takes
  std::vector<ConstantBank> banks;
  std::uint32_t least_constant_bytes = 0;  // that its loads from the banks can reach
  std::uint64_t constants_address = 0;     // of the module's constant bank 3

  std::uint32_t allocated_registers() const { return registers - scratch_registers; }
  std::uint32_t rows() const { return registers + predicates + uniform_registers; }
};

}  // namespace heddle
