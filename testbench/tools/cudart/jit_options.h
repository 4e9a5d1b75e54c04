#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::cuda {

// The options for NVIDIA's compiler that a program gives with a module: what they ask for, and where it wants
// answers. Those that only tune the machine code are passed over.
class JitOptions {
 public:
  JitOptions() = default;
  // Throws a Refusal for an option that is unknown or not supported.
  JitOptions(unsigned count, const int* keys, void** values);

  std::optional<std::uint32_t> max_registers() const;
  // Fills in the logs and their sizes. `errors` is empty if the module has loaded.
  void answer(std::string_view errors) const;

 private:
  void** find(int key) const;
  void write_log(int buffer_key, std::string_view text) const;

  unsigned count_ = 0;
  const int* keys_ = nullptr;
  void** values_ = nullptr;
};

}  // namespace heddle::cuda
