#include "systemc/lsu/lsu_ports.h"

#include "systemc/lsu/bank_arbiter.h"

namespace heddle {
namespace {

bool is_atomic(AccessKind kind) { return kind == AccessKind::kAtomic || kind == AccessKind::kReduce; }

}  // namespace

void LoadStoreUnit::accept(const LsuRequest& request, const SharedMemoryConfig& shared) {
  if (is_atomic(request.kind))
    same_word_turns_[request.tag] =
        same_word_turns(shared, request.access(), request.addresses, request.lanes);
  traffic_.request = &request;
  request_i.pop();
}

const LsuEvent* LoadStoreUnit::announce(const LsuEvent& event) {
  by_launch_[site_of(event.tag).launch].add(event, is_atomic(event.kind) ? same_word_turns_[event.tag] : 0);
  return &(event_o.send() = event);
}

const LsuResult* LoadStoreUnit::release(std::uint8_t tag) {
  LsuResult& result = result_o.send();
  result.tag = tag;
  result.done = true;
  result.rows = 0;
  result.lanes = 0;
  return &result;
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
  traffic_ = {};
  taken_ = {};
  by_launch_ = {};
}

}  // namespace heddle
