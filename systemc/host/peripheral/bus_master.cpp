#include "systemc/host/peripheral/bus_master.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <stdexcept>
#include <utility>

namespace heddle {

BusMaster::BusMaster(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& bus,
                     const WindowMap& windows, SmClock& clock)
    : sc_module(name), windows_(windows), clock_(clock) {
  sm_socket.bind(*this);
  port_.bind(*this, 0, bus);
}

BusMaster::~BusMaster() { locks_->forget(*this); }

Transaction& BusMaster::enqueue(BusOp op, Address line, SectorMask sectors, const Purpose& purpose) {
  Transaction& transaction = pool_.take(op, line, sectors);
  if (transaction.slot >= purposes_.size()) purposes_.resize(transaction.slot + 1);
  purposes_[transaction.slot] = purpose;
  unsent_.push_back(&transaction);
  ++in_progress_;
  return transaction;
}

void BusMaster::read(Address address, std::span<std::byte> bytes) {
  enqueue_pieces(BusOp::kRead, address, bytes, bytes.data());
}

void BusMaster::write(Address address, std::span<const std::byte> bytes) {
  enqueue_pieces(BusOp::kWrite, address, bytes, nullptr);
}

void BusMaster::enqueue_pieces(BusOp op, Address address, std::span<const std::byte> bytes,
                               std::byte* destination) {
  for (std::size_t done = 0; done < bytes.size();) {
    const unsigned first = (address + done) % kLineBytes;
    const unsigned count = std::min<std::size_t>(bytes.size() - done, kLineBytes - first);
    ByteMask mask{};
    for (unsigned at = first; at < first + count; ++at) mask[at / kSectorBytes] |= 1U << (at % kSectorBytes);
    Transaction& piece = enqueue(op, address + done - first, touched_sectors(mask),
                                 {.destination = destination != nullptr ? destination + done : nullptr});
    piece.bytes = mask;
    if (op == BusOp::kWrite) std::memcpy(&piece.data[first], &bytes[done], count);
    done += count;
  }
}

// The SM sends an atomic as a read, and then nothing until the write that completes it.
tlm::tlm_sync_enum BusMaster::nb_transport_fw(Payload& payload, tlm::tlm_phase& /*phase*/,
                                              sc_core::sc_time& /*delay*/) {
  auto& original = static_cast<Transaction&>(payload);
  const auto complete = [&] {
    original.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  };
  if (!windows_.covers(original.line_address, kLineBytes)) {
    // Only a prefetch gets here: the monitor has checked every other address.
    if (original.changes_memory()) throw std::logic_error("the SM wrote outside its windows");
    original.data = {};
    return complete();
  }
  if (open_atomic_ && atomic_changes_nothing(original)) {
    close_atomic();
    return complete();
  }

  const bool writes = original.op == BusOp::kWrite;
  Purpose purpose{.original = &original, .locked = open_atomic_.has_value()};
  if (original.changes_memory())
    purpose.lock = writes && !open_atomic_ ? LineLocks::Use::kWrite : LineLocks::Use::kAtomic;
  open_atomic_.reset();
  Transaction& copy =
      enqueue(writes ? BusOp::kWrite : BusOp::kRead, original.line_address, original.sectors, purpose);
  if (writes) {
    copy.bytes = original.bytes;
    copy_sectors(copy.data, original.data, original.sectors);
  }
  held_ = &original;
  send_next();
  return tlm::TLM_ACCEPTED;
}

void BusMaster::b_transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
}

// Such a write is left out. It could undo that of a processor, which takes no locks.
bool BusMaster::atomic_changes_nothing(const Transaction& write) const {
  bool same = true;
  for_each_run(write.bytes, [&](unsigned offset, unsigned count) {
    same = same && std::memcmp(&write.data[offset], &open_atomic_->found[offset], count) == 0;
  });
  return same;
}

void BusMaster::close_atomic() {
  if (open_atomic_) locks_->unlock(open_atomic_->line, *this, LineLocks::Use::kAtomic);
  open_atomic_.reset();
}

void BusMaster::send_next() {
  if (unsent_.empty() || std::max(port_.ready_at(), try_lock_at_) > this_instant()) return;
  Transaction& transaction = *unsent_.front();
  Purpose& purpose = purposes_[transaction.slot];
  if (purpose.lock && !purpose.locked) {
    purpose.locked = locks_->try_lock(transaction.line_address, *this, *purpose.lock);
    try_lock_at_ = purpose.locked ? 0 : kNever;
    if (!purpose.locked) return;
  }
  unsent_.pop_front();
  transaction.describe();
  port_.send(transaction, this_instant());
}

void BusMaster::on_accept(unsigned /*index*/) { ask_for_edges(); }

void BusMaster::on_response(unsigned /*index*/, Transaction& transaction, const sc_core::sc_time& delay) {
  returning_.push(instant_after(delay), &transaction);
  ask_for_edges();
}

void BusMaster::on_unlock() {
  try_lock_at_ = std::min(try_lock_at_, instant_after());
  ask_for_edges();
}

void BusMaster::step() {
  while (returning_.has_due(this_instant())) finish(*returning_.pop());
  send_next();
  if (held_ == nullptr || !unsent_.empty() || port_.ready_at() > this_instant()) return;
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay;
  sm_socket->nb_transport_bw(*std::exchange(held_, nullptr), phase, delay);
}

void BusMaster::ask_for_edges() {
  clock_.wake_at(returning_.next_due());
  if (held_ != nullptr || !unsent_.empty()) clock_.wake_at(std::max(port_.ready_at(), try_lock_at_));
}

void BusMaster::finish(Transaction& transaction) {
  const Purpose& purpose = purposes_[transaction.slot];
  if (purpose.abandoned || error_) return retire(transaction);
  if (!transaction.is_response_ok()) {
    // An interconnect may have changed the payload's address, so it is worked out again.
    const std::string response = transaction.get_response_string();
    transaction.describe();
    error_ = {transaction.get_address(),
              fmt::format("error: the memory bound to {} answered a {} of {} bytes at {:#x} with {}",
                          get_parent_object()->name(), name_of(transaction.op), transaction.get_data_length(),
                          transaction.get_address(), response)};
  } else if (purpose.original != nullptr) {
    answer_sm(transaction, *purpose.original);
  } else if (purpose.destination != nullptr) {
    for_each_run(transaction.bytes, [&](unsigned offset, unsigned count) {
      std::memcpy(purpose.destination, &transaction.data[offset], count);
    });
  }
  retire(transaction);
}

void BusMaster::answer_sm(Transaction& transaction, Transaction& original) {
  if (transaction.op == BusOp::kRead) {
    copy_sectors(original.data, transaction.data, original.sectors);
    if (std::exchange(purposes_[transaction.slot].locked, false))
      open_atomic_ = {transaction.line_address, transaction.data};
  }
  if (held_ == &original) held_ = nullptr;
  original.set_response_status(tlm::TLM_OK_RESPONSE);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  sm_socket->nb_transport_bw(original, phase, delay);
}

void BusMaster::retire(Transaction& transaction) {
  const Purpose& purpose = purposes_[transaction.slot];
  if (purpose.locked) locks_->unlock(transaction.line_address, *this, *purpose.lock);
  --in_progress_;
  transaction.release();
}

void BusMaster::abandon() {
  held_ = nullptr;
  for (Transaction* transaction : std::exchange(unsent_, {})) {
    locks_->stop_waiting(transaction->line_address, *this);
    retire(*transaction);
  }
  for (Purpose& purpose : purposes_) purpose.abandoned = true;
  close_atomic();
  try_lock_at_ = 0;
  error_.reset();
}

}  // namespace heddle
