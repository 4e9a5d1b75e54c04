#pragma once

// One kernel as it lies in a platform's memory: a descriptor, the code, and the source lines.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "heddle/types.h"
#include "isa/compiler/module.h"
#include "isa/machine/kernel.h"
#include "systemc/config/sm_config.h"
#include "systemc/host/peripheral/debug_access.h"

namespace heddle {

// What an SM must know of a kernel before it can fetch its code, which follows it.
struct ImageDescriptor {
  static constexpr std::uint32_t kMagic = 0x314b'5348;  // "HSK1"

  std::uint32_t magic = kMagic;
  std::uint32_t checksum = 0;  // of what follows it here
  Address address = 0;         // its own
  std::uint32_t traits = 0;    // of the SM that it was compiled for
  std::uint32_t instructions = 0, source_bytes = 0;
  std::uint32_t registers = 0, predicates = 0, uniform_registers = 0;
  std::uint32_t shared_bytes = 0, local_bytes = 0, parameter_bytes = 0;
  std::uint32_t max_threads = 0;                  // 0 for no limit
  std::array<std::uint32_t, 3> required_block{};  // likewise
  std::uint32_t uses_services = 0;                // printf, the heap or the locks of 128-bit atomics

  Address code_address() const;
  std::uint64_t code_bytes() const;
  // With the code and the source lines.
  std::uint64_t image_bytes() const;
  // Why this SM cannot run it from `found_at`. Empty if it can.
  std::string objection(Address found_at, const SmConfig& config) const;
};

// `address` starts a line. The size is the same for every multiple of GlobalMemory::kAlignment.
std::vector<std::byte> kernel_image(const Kernel& kernel, Address address, const SmConfig& config);

// Throws InputError unless the module's variables can lie at `address` on this SM.
void place_variables(Module& module, const std::string& name, Address address, const SmConfig& config);

// A kernel with the descriptor's resources and blank instructions, for those who watch the SM from outside.
Kernel outline_of(const ImageDescriptor& descriptor, const std::string& module);
// Fills in its name, instructions and source lines, if debug transport gives them.
bool read_sources(Kernel& outline, const ImageDescriptor& descriptor, const DebugAccess& memory);

}  // namespace heddle
