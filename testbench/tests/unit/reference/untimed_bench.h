#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/compiler/options.h"
#include "isa/machine/device_services.h"
#include "isa/reference/interpreter.h"

namespace heddle::test {

// One launch of a module's only kernel, and the memory that it runs on. The kernel's parameters are the
// addresses of the buffers `in` and `out`, which hold words.
struct UntimedBench {
  struct Setup {
    std::uint32_t blocks = 1, threads = 32;
    std::uint32_t words = 512;  // of each buffer
    std::uint64_t heap_bytes = DeviceServices::kDefaultHeapBytes;
    CompileOptions compile;
  };

  // `in` starts as 0, 1, 2, ..., and `out` as zeros.
  UntimedBench(const std::string& ptx, const Setup& setup);

  // In the way of diverging that the kernel was compiled for.
  ReferenceCounts run();
  // The message of the KernelError that run() throws; empty if it throws none.
  std::string fault();
  std::vector<std::uint32_t> output() const;
  std::string printed();

  GlobalMemory memory;
  DeviceServices services;
  std::uint64_t in = 0, out = 0;
  Launch launch;
  ReferenceOptions options;
};

// A module whose kernel `k` runs `body`, which starts on line kFirstBodyLine. It has the registers %r<8>,
// %d<8> and %p<4>. %t is the thread's index and %b the block's; %in and %out are the buffers, and %mine is
// the thread's word of `out`. `box` is 512 bytes of shared memory, and %slot the thread's word of it.
inline constexpr unsigned kFirstBodyLine = 10;
std::string kernel_with(const std::string& body, const std::string& declarations = "");

}  // namespace heddle::test
