#include "systemc/kernel/counters.h"

namespace heddle {

void Counters::add(std::string_view name, std::uint64_t count) {
  const auto found = values_.find(name);
  if (found == values_.end()) {
    values_.emplace(name, count);
  } else {
    found->second += count;
  }
}

std::uint64_t Counters::operator[](std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? 0 : found->second;
}

Counters Counters::since(const Counters& earlier) const {
  Counters difference = *this;
  for (auto& [name, count] : difference.values_) count -= earlier[name];
  return difference;
}

}  // namespace heddle
