#include "testbench/tools/cudart/jit_options.h"

#include <algorithm>
#include <span>

#include "testbench/tools/cudart/cuda_types.h"
#include "testbench/tools/cudart/status.h"

namespace heddle::cuda {
namespace {

// Each log's size has the next number.
enum JitOption : int {
  kMaxRegisters = 0,
  kWallTime = 2,
  kInfoLog = 3,
  kErrorLog = 5,
  kSymbolCount = 19,
  kLastJitOption = 34,
};

}  // namespace

JitOptions::JitOptions(unsigned count, const int* keys, void** values)
    : count_(count), keys_(keys), values_(values) {
  require(count == 0 || (keys != nullptr && values != nullptr));
  for (const int key : std::span(keys, count)) require(key >= 0 && key <= kLastJitOption);
  if (void** symbols = find(kSymbolCount); symbols != nullptr && *symbols != nullptr)
    refuse_feature("binding a module's variables to host addresses (CU_JIT_GLOBAL_SYMBOL_NAMES)");
}

void** JitOptions::find(int key) const {
  const int* found = std::find(keys_, keys_ + count_, key);
  return found != keys_ + count_ ? values_ + (found - keys_) : nullptr;
}

std::optional<std::uint32_t> JitOptions::max_registers() const {
  void** value = find(kMaxRegisters);
  const auto limit = static_cast<std::uint32_t>(value != nullptr ? address_of(*value) : 0);
  return limit != 0 ? std::optional(limit) : std::nullopt;
}

void JitOptions::write_log(int buffer_key, std::string_view text) const {
  void **buffer = find(buffer_key), **size = find(buffer_key + 1);
  if (buffer == nullptr || *buffer == nullptr || size == nullptr) return;
  const auto room = static_cast<std::uint32_t>(address_of(*size));
  if (room == 0) return;
  auto* log = static_cast<char*>(*buffer);
  const std::size_t length = text.copy(log, room - 1);
  log[length] = '\0';
  *size = pointer_to(length == 0 ? 0 : length + 1);
}

void JitOptions::answer(std::string_view errors) const {
  write_log(kInfoLog, "");
  write_log(kErrorLog, errors);
  // The host takes no simulated time.
  if (void** milliseconds = find(kWallTime)) *milliseconds = nullptr;
}

}  // namespace heddle::cuda
