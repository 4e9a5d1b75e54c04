#pragma once

#include <cstdint>
#include <string>

namespace heddle::test {

// A kernel `run(in, out)` whose results are the same under any schedule and either way of diverging.
struct RandomKernel {
  std::string ptx;
  std::uint32_t blocks = 0, threads = 0;
  std::uint32_t words = 0;  // of each buffer; `out` starts as zeros
};

// The same seed gives the same kernel on every host.
RandomKernel random_kernel(std::uint64_t seed);

}  // namespace heddle::test
