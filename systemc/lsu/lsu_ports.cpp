#include "systemc/lsu/lsu_ports.h"

#include "systemc/lsu/bank_arbiter.h"

namespace heddle {
namespace {

bool is_atomic(AccessKind kind) { return kind == AccessKind::kAtomic || kind == AccessKind::kReduce; }

}  // namespace

void LoadStoreUnit::note(const LsuRequest& request) {
  if (is_atomic(request.kind))
    same_word_turns_[request.tag] =
        same_word_turns(shared_, request.access(), request.addresses, request.lanes);
}

void LoadStoreUnit::count(const LsuEvent& event) {
  const AccessSite site = site_of(event.tag);
  if (site.is_counted)
    by_launch_[site.launch].add(event, is_atomic(event.kind) ? same_word_turns_[event.tag] : 0);
}

void LoadStoreUnit::accept(const LsuRequest& request) {
  note(request);
  request_i.pop();
}

void LoadStoreUnit::announce(const LsuEvent& event) {
  count(event);
  event_o.send(event);
}

void LoadStoreUnit::release(std::uint8_t tag) {
  LsuResult& result = result_o.send();
  result.tag = tag;
  result.done = true;
  result.rows = 0;
  result.lanes = 0;
}

void LoadStoreUnit::follow() {
  returns_.resize(kLsuTags);
  if (const LsuRequest* request = taken(request_i)) {
    note(*request);
    const AccessKind kind = request->kind;
    const bool returns_data =
        kind == AccessKind::kLoad || kind == AccessKind::kAtomic || kind == AccessKind::kLoadMatrix;
    const auto rows = static_cast<std::uint8_t>(returns_data ? low_bits(request->access().data_words()) : 0);
    returns_[request->tag] = {request->lanes, rows};
  }
  for (const LsuEvent& event : event_o.sent()) count(event);
  for (const LsuResult& result : result_o.sent()) {
    const Returns& asked = returns_[result.tag];
    require(result.lanes == 0 || ((result.lanes & ~asked.lanes) == 0 && (result.rows & ~asked.rows) == 0),
            "result_o", "it has lanes or rows that the access did not ask for");
  }
}

std::optional<LsuCounts> LoadStoreUnit::take_counts(std::uint64_t launch) {
  const std::optional<LsuCounts> counts = by_launch_.take(static_cast<std::uint32_t>(launch));
  if (counts) taken_.add(*counts);
  return counts;
}

void LoadStoreUnit::report(Counters& counters) const {
  LsuCounts totals = taken_;
  by_launch_.for_each([&](const LsuCounts& counts) { totals.add(counts); });
  totals.report(counters);
}

void LoadStoreUnit::reset() {
  taken_ = {};
  by_launch_ = {};
}

}  // namespace heddle
