#include "systemc/trace/scope_filter.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "isa/support/error.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

constexpr unsigned kMaxNarrowBits = 256;

std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

bool lies_in(const ScopePath& path, const ScopePath& wanted) {
  const auto matches = [](const std::string& name, const std::string& pattern) {
    return same_name(name, pattern) || same_name(without_number(name), pattern);
  };
  return !std::ranges::search(path, wanted, matches).empty();
}

}  // namespace

ScopeFilter::ScopeFilter(const TraceSelection& selection, std::vector<unsigned> sms)
    : sms_(std::move(sms)), by_default_(selection.scopes.empty()), wide_(selection.wide) {
  for (const std::string& scope : split(by_default_ ? "sm,dram" : join(selection.scopes, ","), ',')) {
    wanted_.push_back({scope, split(scope, '.')});
  }
}

bool ScopeFilter::may_enter(std::string_view module) const {
  if (without_number(module) != "sm" || module == "sm") return true;
  return std::ranges::any_of(sms_, [&](unsigned sm) { return module.substr(2) == std::to_string(sm); });
}

bool ScopeFilter::may_select(const ScopePath& block) const {
  return !by_default_ ||
         std::ranges::any_of(wanted_, [&](const Wanted& scope) { return lies_in(block, scope.path); });
}

bool ScopeFilter::selects(const WaveSignal& signal) {
  if (signal.scope != last_scope_) {
    last_scope_ = signal.scope;
    last_selected_ = false;
    for (Wanted& scope : wanted_) {
      if (lies_in(signal.scope, scope.path)) last_selected_ = scope.found = true;
    }
    names_.insert(signal.scope.begin(), signal.scope.end());
  }
  return last_selected_ && (wide_ || signal.width <= kMaxNarrowBits);
}

void ScopeFilter::check_all_found() const {
  if (by_default_) return;
  for (const Wanted& scope : wanted_) {
    if (scope.found) continue;
    throw InputError(fmt::format("error: --trace-scope: this GPU has no scope '{}'{}", scope.text,
                                 did_you_mean(scope.path.back(), {names_.begin(), names_.end()})));
  }
}

}  // namespace heddle
