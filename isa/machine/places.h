#pragma once

#include <cstdint>
#include <string>

#include "isa/machine/global_memory.h"
#include "isa/machine/operands.h"

// The words in which messages name a place in a kernel, a thread and an address.
namespace heddle {

// "saxpy.ptx:41:3". Code of the compiler's own takes the place of the PTX before it. A listing
// has only its name.
std::string ptx_place(const Kernel& kernel, std::uint32_t pc);
// "line 41", or with line information "line 41 (saxpy.cu:12)". NVIDIA's code has its address too.
std::string ptx_line(const Kernel& kernel, std::uint32_t pc);
// "ld.global.f32", or of NVIDIA's code "LDG.E"
std::string ptx_opcode(const Kernel& kernel, std::uint32_t pc);
// Demangled, and without its parameters.
std::string plain_name(const Kernel& kernel);

// "(16,0,0)"
std::string coordinates_text(Dim3 index);
// "thread (33,0,0)"
std::string thread_text(const Launch& launch, std::uint32_t warp_in_block, std::uint32_t lane);
// "warp 3" or "warps 0-2, 5"
std::string warps_text(std::uint64_t warps);
// "element 7 of 'y'"
std::string element_text(const GlobalMemory::Allocation& allocation, std::uint64_t address);

// "saxpy.ptx:41:3: error: <what>", then lines that name the kernel, block, thread and CUDA line. `moment`
// follows the thread.
std::string thread_error(const WarpIdentity& warp, std::uint32_t lane, std::uint32_t pc,
                         const std::string& what, const std::string& moment = "");

}  // namespace heddle
