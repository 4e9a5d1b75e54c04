#pragma once

#include <string>
#include <vector>

#include "testbench/tools/session/run_options.h"

namespace heddle {

inline constexpr const char* kStaticRuntimeAdvice =
    "is linked with the static CUDA runtime, which Heddle cannot stand in for\n"
    "  note: link it with 'nvcc -cudart shared' (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)";

// The path of a command's program. Throws InputError if there is none.
std::string locate_program(const std::string& program);

// Sets the variables that give this process's children the options, and Heddle's libcudart and libcuda in
// place of NVIDIA's. Throws InputError if the program cannot run that way.
void prepare_environment(const std::string& path, const RunOptions& options);

// Replaces this process by the program, or returns a message that says why it cannot.
std::string become_program(const std::string& path, const std::vector<std::string>& command);

}  // namespace heddle
