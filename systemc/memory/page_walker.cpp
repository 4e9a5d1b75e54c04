#include "systemc/memory/page_walker.h"

namespace heddle {

PageWalker::PageWalker(const sc_core::sc_module_name& name, ClockGroup& clock, const TlbConfig& config,
                       PageTable* page_table, std::deque<CrossbarEntry>& entries)
    : TlmBlock(name, clock),
      config_(config),
      page_table_(page_table),
      answer_o_(entries.size()),
      state_(power_on_state()) {
  for (unsigned sm = 0; sm < entries.size(); ++sm) {
    CrossbarEntry& entry = entries[sm];
    entry.walk_o.join(entry.sm_clock(), &clock.domain(), entry.walk_latency(),
                      [this](std::span<const WalkRequest> requests) { receive(requests); });
    answer_o_[sm].join(&clock.domain(), entry.sm_clock(), 1, [&entry](std::span<const EntryNews> answers) {
      for (const EntryNews& answer : answers) entry.receive_translation(*answer.transaction, answer.time);
    });
  }
}

PageWalker::State PageWalker::power_on_state() const {
  return {.walked_at = SecondTlb<Cycle>(config_), .walker_free_at = std::vector<Cycle>(config_.walkers)};
}

void PageWalker::reset() {
  TlmBlock::reset();
  state_ = power_on_state();
  for (StageTrace* trace : {&queue_trace_, &walk_trace_, &tlb_trace_}) trace->reset();
}

void PageWalker::receive(std::span<const WalkRequest> requests) {
  for (const WalkRequest& request : requests) {
    state_.requests.push(request.due, request.translation);
    queue_trace_.enter(*request.translation, now() + 1);
    wake_by(request.due);
  }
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
  const Time answered = (ready + config_.second_latency) * clock().domain().period().value();
  answer_o_[translation.sm].send({&translation, answered});
}

// Returns when the page has been walked.
Cycle PageWalker::look_up(std::uint64_t page, unsigned page_bits) {
  const auto [walked_at, hit] = state_.walked_at.look_up(page, page_bits);
  if (hit) return std::max(now(), walked_at);
  ++state_.walks;
  Cycle& walker = *std::ranges::min_element(state_.walker_free_at);
  walker = std::max(walker, now()) + config_.walk_latency;
  return walked_at = walker;
}

void PageWalker::show(SignalSink& sink) const {
  queue_trace_.show(sink, "queue", *this);
  walk_trace_.show(sink, "walk", *this);
  tlb_trace_.show(sink, "tlb_lookup", *this);
}

void PageWalker::report(Counters& counters) const { counters.add("page_walks", state_.walks); }

}  // namespace heddle
