#include "testbench/cosim/ledger.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <mutex>

#include "systemc/sm/sm_monitor.h"

namespace heddle {
namespace {

const Leaf* needed_leaf(const Layout& layout, std::string_view name) {
  const Leaf* leaf = find_leaf(layout, name);
  if (leaf == nullptr && !name.empty())
    throw std::logic_error(fmt::format("{} has no field '{}'", layout.name, name));
  return leaf;
}

bool is_mask(const Leaf* key) { return key != nullptr && key->width == kMaxWarps; }
std::uint64_t value_of(const Leaf* key, const Bits& item) { return key != nullptr ? key->of(item) : 0; }

}  // namespace

Ledger::Rules::Rules(const BlockKind& kind) {
  const auto add = [&](Role role, std::vector<Mention> Duty::* mentions) {
    for (unsigned duty = 0; duty < kind.duties.size(); ++duty) {
      for (const Mention& mention : kind.duties[duty].*mentions) {
        const unsigned port = kind.port_named(mention.port);
        const Layout& layout = *kind.ports()[port].bundle;
        Reader reader{role, duty, port, needed_leaf(layout, mention.key), needed_leaf(layout, mention.times)};
        for (const Condition& condition : mention.conditions)
          reader.conditions.emplace_back(needed_leaf(layout, condition.field), condition.values);
        (kind.ports()[port].is_output ? outputs : inputs).push_back(std::move(reader));
      }
    }
  };
  add(Role::kBegins, &Duty::begins);
  add(Role::kDuring, &Duty::during);
  add(Role::kEnds, &Duty::ends);
  for (const CatalogPort& port : kind.ports()) {
    const Layout& layout = *port.bundle;
    const Leaf* mask = find_leaf(layout, layout.name == "ReadyWarps" ? "first" : "warps");
    sites.push_back({find_leaf(layout, "warp"), find_leaf(layout, "pc"),
                     layout.name.starts_with("Lsu") ? find_leaf(layout, "tag") : nullptr, mask});
  }
}

Ledger::Ledger(const BlockKind& kind, const SmMonitor* monitor)
    : kind_(&kind), monitor_(monitor), open_(kind.duties.size()) {
  static std::map<const BlockKind*, Rules> known;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  rules_ = &known.try_emplace(&kind, kind).first->second;
}

void Ledger::book_inputs(const Frame& frame) {
  ++edges_;
  ended_any_ = false;
  book(rules_->inputs, frame, false);
}

std::optional<Ledger::Breach> Ledger::book_outputs(const Frame& frame) {
  return book(rules_->outputs, frame, true);
}

std::optional<Ledger::Breach> Ledger::book(const std::vector<Reader>& readers, const Frame& frame,
                                           bool is_output) {
  std::optional<Breach> breach;
  for (const Reader& reader : readers) {
    for (unsigned slot : SetBits(frame[reader.port].moved)) {
      const Bits& item = frame[reader.port].data[slot];
      const auto holds = [&](const auto& condition) {
        return (condition.second & bit(std::min<std::uint64_t>(condition.first->of(item), 31))) != 0;
      };
      if (!std::ranges::all_of(reader.conditions, holds)) continue;
      const auto book_key = [&](std::uint32_t key) {
        const char* wrong = book(reader, key, item);
        if (wrong != nullptr && is_output && !breach)
          breach = {reader.port, slot, fmt::format("{} {}, {}", kind_->duties[reader.duty].noun, key, wrong)};
      };
      const std::uint64_t value = value_of(reader.key, item);
      if (is_mask(reader.key)) {
        for (unsigned key : SetBits(value)) book_key(key);
      } else {
        book_key(value);
      }
    }
  }
  return breach;
}

// Returns what is wrong, or null.
const char* Ledger::book(const Reader& reader, std::uint32_t key, const Bits& item) {
  const Duty& duty = kind_->duties[reader.duty];
  std::vector<Entry>& open = open_[reader.duty];
  const auto find = [&] { return std::ranges::find(open, key, &Entry::key); };
  if (reader.role == Role::kBegins) {
    if ((duty.is_loose || duty.is_unique) && find() != open.end())
      return duty.is_unique ? "which is still in flight" : nullptr;
    Site site = own_site(reader.port, item, is_mask(reader.key) ? bit(key) : 0);
    for (unsigned count = reader.times != nullptr ? reader.times->of(item) : 1; count != 0; --count) {
      open.push_back({key, site, edges_});
      if (site.pc) ++*site.pc;
    }
    return nullptr;
  }
  const auto entry = find();
  if (entry == open.end()) return duty.is_loose ? nullptr : "which is not in flight";
  if (reader.role == Role::kDuring) return nullptr;
  open.erase(entry);
  ended_any_ = true;
  return nullptr;
}

bool Ledger::has(Duty::Kind kind) const {
  for (unsigned duty = 0; duty < open_.size(); ++duty) {
    if (kind_->duties[duty].kind == kind && !open_[duty].empty()) return true;
  }
  return false;
}

std::optional<Ledger::Debt> Ledger::oldest(Duty::Kind kind) const {
  for (unsigned duty = 0; duty < open_.size(); ++duty) {
    const std::vector<Entry>& open = open_[duty];
    if (kind_->duties[duty].kind != kind || open.empty()) continue;
    const std::string what = fmt::format(fmt::runtime(kind_->duties[duty].debt), open.front().key);
    return Debt{open.size() == 1 ? what : fmt::format("{} (the oldest of {})", what, open.size()),
                open.front().site};
  }
  return std::nullopt;
}

std::optional<Ledger::Debt> Ledger::overdue() const {
  for (unsigned duty = 0; duty < open_.size(); ++duty) {
    if (kind_->duties[duty].kind == Duty::Kind::kOwedAtOnce && !open_[duty].empty() &&
        open_[duty].front().edge != edges_)
      return oldest(Duty::Kind::kOwedAtOnce);
  }
  return std::nullopt;
}

bool Ledger::ends_a_wait(unsigned port) const {
  return std::ranges::any_of(rules_->inputs, [&](const Reader& reader) {
    return reader.port == port && kind_->duties[reader.duty].kind == Duty::Kind::kAwaited;
  });
}

Site Ledger::own_site(unsigned port, const Bits& item, std::uint64_t warps) const {
  const SiteFields& fields = rules_->sites[port];
  Site site;
  if (fields.tag != nullptr && monitor_ != nullptr) {
    const AccessSites& sites = monitor_->access_sites();
    const std::uint64_t tag = fields.tag->of(item);
    if (tag < sites.size() && sites[tag].warp != nullptr) site = {sites[tag].warp->warp_slot, sites[tag].pc};
  }
  if (fields.mask != nullptr && warps == 0) warps = fields.mask->of(item);
  if (fields.mask != nullptr && warps != 0) site.warp = std::countr_zero(warps);
  if (fields.warp != nullptr) site.warp = fields.warp->of(item);
  if (fields.warp != nullptr && fields.pc != nullptr) site.pc = fields.pc->of(item);
  return site;
}

// What began the duty that an output ends knows best: a redirect's own pc is where the warp goes.
Site Ledger::site_of(unsigned port, const Bits& item, std::uint64_t warps) const {
  const Site own = own_site(port, item, warps);
  for (const Reader& reader : rules_->outputs) {
    if (reader.port != port || reader.role == Role::kBegins) continue;
    if (is_mask(reader.key) && !own.warp) continue;
    const std::uint64_t key = is_mask(reader.key) ? *own.warp : value_of(reader.key, item);
    const auto entry = std::ranges::find(open_[reader.duty], key, &Entry::key);
    if (entry != open_[reader.duty].end() && entry->site.pc) return entry->site;
  }
  return own;
}

}  // namespace heddle
