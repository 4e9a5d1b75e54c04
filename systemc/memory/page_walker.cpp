#include "systemc/memory/page_walker.h"

namespace heddle {

PageWalker::PageWalker(const sc_core::sc_module_name& name, ClockGroup& clock, const TlbConfig& config,
                       PageTable* page_table)
    : TlmBlock(name, clock),
      config_(config),
      page_table_(page_table),
      sets_(config.second_entries / config.second_ways),
      state_(power_on_state()) {
  port_.bind(*this, 0);
}

PageWalker::State PageWalker::power_on_state() const {
  return {.tags = TagArray(sets_.places(), config_.second_ways),
          .walker_free_at = std::vector<Cycle>(config_.walkers)};
}

void PageWalker::reset() {
  TlmBlock::reset();
  state_ = power_on_state();
  port_.reset();
  for (StageTrace* trace : {&queue_trace_, &walk_trace_, &tlb_trace_}) trace->reset();
}

void PageWalker::invalidate() {
  state_.tags.clear();
  state_.walked_at.clear();
}

Admission PageWalker::on_request(unsigned /*index*/, Transaction& translation,
                                 const sc_core::sc_time& delay) {
  state_.requests.push(edge_after(delay), &translation);
  queue_trace_.enter(translation, edge_after(delay));
  wake_by(state_.requests.next_due());
  return Admission::kAccept;
}

void PageWalker::tick() {
  due_.clear();
  while (state_.requests.next_due() <= now()) due_.push_back(state_.requests.pop());
  std::ranges::sort(due_, {}, [](const Transaction* one) { return std::pair(one->sm, one->line_address); });
  for (Transaction* translation : due_) translate(*translation);
  wake_by(state_.requests.next_due());
}

void PageWalker::translate(Transaction& translation) {
  PageMapping mapping;
  if (page_table_ != nullptr)
    mapping = page_table_->translate(translation.line_address, translation.for_write);
  if (mapping.retry_at > sc_core::sc_time_stamp()) {
    return state_.requests.push(clock().domain().edge_after(mapping.retry_at), &translation);
  }
  const bool small = mapping.page_bytes != 0 && mapping.page_bytes < config_.page_bytes;
  translation.page_bits = std::countr_zero<std::uint64_t>(small ? mapping.page_bytes : config_.page_bytes);
  translation.remote = mapping.remote;
  translation.read_only = mapping.read_only;
  translation.set_response_status(tlm::TLM_OK_RESPONSE);
  const Cycle ready = look_up(translation.line_address >> translation.page_bits, translation.page_bits);
  queue_trace_.leave(&translation, now());
  if (ready > now()) walk_trace_.enter(translation, now(), ready - 1);
  tlb_trace_.enter(translation, ready, ready + config_.second_latency - 1);
  port_.respond(translation, duration(ready - now() + config_.second_latency));
}

// Returns when the second-level TLB has the page.
Cycle PageWalker::look_up(std::uint64_t page, unsigned page_bits) {
  const std::uint64_t key = page * 32 + page_bits;
  TagSet set = state_.tags[sets_(page).place];
  if (const int way = set.find(key); way != TagSet::kNoWay) {
    set.touch(way);
    return std::max(now(), state_.walked_at[set.slot(0)]);
  }
  std::uint32_t slot = state_.walked_at.size();
  if (set.full()) {
    const int oldest = static_cast<int>(config_.second_ways) - 1;
    slot = set.slot(oldest);
    set.remove(oldest);
  } else {
    state_.walked_at.emplace_back();
  }
  set.insert(key, slot);
  ++state_.walks;
  Cycle& walker = *std::ranges::min_element(state_.walker_free_at);
  walker = std::max(walker, now()) + config_.walk_latency;
  return state_.walked_at[slot] = walker;
}

void PageWalker::show(SignalSink& sink) const {
  port_.show(sink, "socket");
  queue_trace_.show(sink, "queue", *this);
  walk_trace_.show(sink, "walk", *this);
  tlb_trace_.show(sink, "tlb_lookup", *this);
}

void PageWalker::report(Counters& counters) const { counters.add("page_walks", state_.walks); }

}  // namespace heddle
