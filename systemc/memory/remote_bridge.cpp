#include "systemc/memory/remote_bridge.h"

namespace heddle {

RemoteBridge::RemoteBridge(const sc_core::sc_module_name& name, ClockGroup& clock, PageTable* page_table,
                           Cycle way_here)
    : TlmBlock(name, clock), page_table_(page_table), way_here_(way_here) {
  port_.bind(*this, 0);
}

void RemoteBridge::reset() {
  TlmBlock::reset();
  requests_ = on_link_ = {};
  port_.reset();
  link_trace_.reset();
}

void RemoteBridge::show(SignalSink& sink) const {
  port_.show(sink, "socket");
  link_trace_.show(sink, "link", *this);
}

bool RemoteBridge::has_room() const {
  constexpr unsigned kInFlight = 8192;  // enough lines to cover the round trip of any link
  return requests_.size() + on_link_.size() < kInFlight;
}

Admission RemoteBridge::on_request(unsigned /*index*/, Transaction& transaction,
                                   const sc_core::sc_time& delay) {
  requests_.push(edge_after(delay), &transaction);
  wake_by(requests_.next_due());
  return has_room() ? Admission::kAccept : Admission::kHold;
}

void RemoteBridge::tick() {
  while (on_link_.next_due() <= now()) {
    Transaction& transaction = *on_link_.pop();
    port_.release();
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
    port_.respond(transaction, sc_core::SC_ZERO_TIME);
  }
  while (requests_.next_due() <= now()) {
    Transaction& transaction = *requests_.pop();
    Cycle answered = now() + 1;
    if (transaction.op != BusOp::kPrefetch) {
      const bool writes = transaction.changes_memory();
      const unsigned bytes = transaction.sector_bytes();
      const sc_core::sc_time time = page_table_->book_remote(transaction.get_address(), bytes, writes);
      answered = std::max(answered + way_here_, clock().domain().edge_after(time)) - way_here_;
      move_bytes(transaction);
    }
    on_link_.push(answered, &transaction);
    link_trace_.enter(transaction, now(), answered);
  }
  wake_by(std::min(requests_.next_due(), on_link_.next_due()));
}

void RemoteBridge::move_bytes(Transaction& transaction) {
  if (transaction.op != BusOp::kWrite) {
    page_table_->read_remote(
        transaction.get_address(),
        std::as_writable_bytes(std::span(transaction.get_data_ptr(), transaction.get_data_length())));
  }
  if (!transaction.changes_memory()) return;
  if (transaction.op != BusOp::kWrite) return apply_atomic(transaction);
  for_each_run(transaction.bytes, [&](unsigned offset, unsigned count) {
    page_table_->write_remote(transaction.line_address + offset,
                              std::as_bytes(std::span(&transaction.data[offset], count)));
  });
}

void RemoteBridge::apply_atomic(Transaction& transaction) {
  LineData seen{};
  copy_sectors(seen, transaction.data, transaction.sectors);
  LineData line = seen;
  transaction.apply_atomic_to(line);
  const unsigned size = transaction.operands().bytes;
  for_each_run(transaction.bytes, [&](unsigned begin, unsigned count) {
    for (unsigned offset = begin; offset < begin + count; offset += size) {
      while (!page_table_->swap_remote(transaction.line_address + offset,
                                       std::as_writable_bytes(std::span(&seen[offset], size)),
                                       std::as_bytes(std::span(&line[offset], size)))) {
        transaction.apply_atomic_to(line = seen);
      }
    }
  });
}

}  // namespace heddle
