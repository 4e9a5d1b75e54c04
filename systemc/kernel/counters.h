#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace heddle {

// Named event counts. Blocks count in plain members and add them here when asked.
class Counters {
 public:
  using Values = std::map<std::string, std::uint64_t, std::less<>>;

  void add(std::string_view name, std::uint64_t count);
  // Zero for a name that nothing added.
  std::uint64_t operator[](std::string_view name) const;
  // What was counted after the snapshot `earlier`.
  Counters since(const Counters& earlier) const;
  const Values& values() const { return values_; }
  bool operator==(const Counters&) const = default;

 private:
  Values values_;
};

}  // namespace heddle
