#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/support/inline_vector.h"
#include "systemc/config/memory_config.h"

namespace heddle {

enum class DramCommand : std::uint8_t { kActivate, kPrecharge, kRead, kWrite, kRefresh };
inline constexpr unsigned kDramCommands = 5;

std::string_view name_of(DramCommand command);

enum class DramScope : std::uint8_t { kBank, kBankGroup, kChannel };

// After some command, `next` must wait this many cycles within the scope.
struct DramRule {
  DramCommand next;
  DramScope scope;
  std::uint32_t cycles;
};

// The rules that each command sets off. The four-activate window is the channel's own business.
using DramRules = std::array<InlineVector<DramRule, 6>, kDramCommands>;

DramRules dram_rules(const DramConfig& config);

}  // namespace heddle
