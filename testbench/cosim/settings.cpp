#include "testbench/cosim/settings.h"

#include "systemc/config/key_visitors.h"

namespace heddle {
namespace {

struct NumberLister : KeyVisitor<NumberLister> {
  template <class T, class... Limits>
  void on(std::string_view key, T& member, const Limits&... /*limits*/) {
    if constexpr (requires { member.keys(*this); }) {
      const std::string outer = std::exchange(table, fmt::format("{}{}.", table, key));
      member.keys(*this);
      table = outer;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      const auto number = static_cast<std::uint64_t>(member);
      if (static_cast<T>(number) == member) numbers[table + std::string(key)] = number;
    }
  }

  std::string table;
  Settings numbers;
};

}  // namespace

Settings numeric_settings(const GpuConfig& config) {
  NumberLister lister;
  GpuConfig(config).keys(lister);
  return std::move(lister.numbers);
}

std::string setting_pin(std::string key) {
  std::ranges::replace(key, '.', '_');
  return "cfg_" + key + "_i";
}

}  // namespace heddle
