#include "systemc/memory/page_walker.h"

namespace heddle {

PageWalker::PageWalker(const sc_core::sc_module_name& name, ClockGroup& clock, const TlbConfig& config,
                       PageTable* page_table)
    : TlmBlock(name, clock),
      config_(config),
      page_table_(page_table),
      sets_(config.second_entries / config.second_ways),
      tags_(sets_.places(), config.second_ways),
      walker_free_at_(config.walkers) {
  port_.bind(*this, 0);
}

void PageWalker::invalidate() {
  tags_.clear();
  walked_at_.clear();
}

Admission PageWalker::on_request(unsigned /*index*/, Transaction& translation,
                                 const sc_core::sc_time& delay) {
  requests_.push(edge_after(delay), &translation);
  wake_by(requests_.next_due());
  return Admission::kAccept;
}

void PageWalker::tick() {
  due_.clear();
  while (requests_.next_due() <= now()) due_.push_back(requests_.pop());
  std::ranges::sort(due_, {}, [](const Transaction* one) { return std::pair(one->sm, one->line_address); });
  for (Transaction* translation : due_) translate(*translation);
  wake_by(requests_.next_due());
}

void PageWalker::translate(Transaction& translation) {
  PageMapping mapping;
  if (page_table_ != nullptr)
    mapping = page_table_->translate(translation.line_address, translation.for_write);
  if (mapping.retry_at > sc_core::sc_time_stamp()) {
    return requests_.push(clock().domain().edge_after(mapping.retry_at), &translation);
  }
  const bool small = mapping.page_bytes != 0 && mapping.page_bytes < config_.page_bytes;
  translation.page_bits = std::countr_zero<std::uint64_t>(small ? mapping.page_bytes : config_.page_bytes);
  translation.remote = mapping.remote;
  translation.read_only = mapping.read_only;
  translation.set_response_status(tlm::TLM_OK_RESPONSE);
  const Cycle ready = look_up(translation.line_address >> translation.page_bits, translation.page_bits);
  port_.respond(translation, duration(ready - now() + config_.second_latency));
}

// Returns when the second-level TLB has the page.
Cycle PageWalker::look_up(std::uint64_t page, unsigned page_bits) {
  const std::uint64_t key = page * 32 + page_bits;
  TagSet set = tags_[sets_(page).place];
  if (const int way = set.find(key); way != TagSet::kNoWay) {
    set.touch(way);
    return std::max(now(), walked_at_[set.slot(0)]);
  }
  std::uint32_t slot = walked_at_.size();
  if (set.full()) {
    const int oldest = static_cast<int>(config_.second_ways) - 1;
    slot = set.slot(oldest);
    set.remove(oldest);
  } else {
    walked_at_.emplace_back();
  }
  set.insert(key, slot);
  ++walks_;
  Cycle& walker = *std::ranges::min_element(walker_free_at_);
  walker = std::max(walker, now()) + config_.walk_latency;
  return walked_at_[slot] = walker;
}

void PageWalker::report(Counters& counters) const { counters.add("page_walks", walks_); }

}  // namespace heddle
