#include "systemc/memory/base_protocol_port.h"

#include <algorithm>
#include <string>

#include "systemc/memory/tag_array.h"
#include "systemc/tlm/payload.h"

namespace heddle {
namespace {

using sc_core::sc_time_stamp;

constexpr std::uint64_t kAddressEnd = bit(kAddressBits);

}  // namespace

BaseProtocolPort::BaseProtocolPort(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& outer,
                                   tlm::tlm_target_socket<>& block, const ClockDomain& clock,
                                   Reordering reordering)
    : sc_module(name), outer_(outer), clock_(clock), reordering_(reordering) {
  outer.bind(*this);
  block_.bind(*this, 0, inner_);
  inner_.bind(block);
  SC_HAS_PROCESS(BaseProtocolPort);
  SC_METHOD(advance);
  sensitive << work_;
  dont_initialize();
}

tlm::tlm_sync_enum BaseProtocolPort::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                     sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) {
    if (request_open_) {
      report_breach("BEGIN_REQ came before the previous request had its END_REQ");
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      return tlm::TLM_COMPLETED;
    }
    request_open_ = true;
    arrive(payload, delay, nullptr);
  } else if (phase == tlm::END_RESP) {
    if (responding_ && responding_->payload == &payload) {
      end_response(delay);
    } else {
      report_breach("END_RESP came for a payload that has no response in progress");
    }
    return tlm::TLM_COMPLETED;
  } else if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP || phase == tlm::UNINITIALIZED_PHASE) {
    report_breach("an initiator may send only BEGIN_REQ, END_RESP and ignorable phases");
  }
  return tlm::TLM_ACCEPTED;
}

void BaseProtocolPort::b_transport(Payload& payload, sc_core::sc_time& delay) {
  sc_core::sc_event answered;
  // A thread that is killed or reset while it waits takes its payload and this event with it.
  struct Waiter {
    AccessPointer access;
    ~Waiter() { let_go(*access); }
  };
  const Waiter waiter{arrive(payload, delay, &answered)};
  sc_core::wait(answered);
  delay = sc_core::SC_ZERO_TIME;
}

// A pointer would bypass the timing and the caches, so the refusal covers every address and both directions.
bool BaseProtocolPort::get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.init();
  dmi.allow_read_write();
  return false;
}

unsigned BaseProtocolPort::transport_dbg(Payload& payload) {
  const std::uint64_t address = payload.get_address();
  if ((!payload.is_read() && !payload.is_write()) || payload.get_data_ptr() == nullptr ||
      address >= kAddressEnd)
    return 0;
  Payload plain;
  plain.set_command(payload.get_command());
  plain.set_address(address);
  plain.set_data_ptr(payload.get_data_ptr());
  plain.set_data_length(std::min<std::uint64_t>(payload.get_data_length(), kAddressEnd - address));
  return plain.get_data_length() == 0 ? 0 : block_.debug(plain);
}

void BaseProtocolPort::report_breach(const char* rule) const {
  SC_REPORT_ERROR("heddle/base_protocol", (std::string(outer_.name()) + ": " + rule).c_str());
}

BaseProtocolPort::AccessPointer BaseProtocolPort::arrive(Payload& payload, const sc_core::sc_time& delay,
                                                         sc_core::sc_event* blocking) {
  auto access = std::make_shared<Access>(Access{.payload = &payload,
                                                .blocking = blocking,
                                                .referenced = blocking == nullptr && payload.has_mm(),
                                                .status = check_payload(payload, kAddressEnd - 1)});
  if (access->referenced) payload.acquire();
  if (access->status == tlm::TLM_OK_RESPONSE && payload.get_command() != tlm::TLM_IGNORE_COMMAND)
    access->unsent = payload.get_data_length();
  arrivals_.emplace(sc_time_stamp() + delay, access);
  work_.notify(delay);
  return access;
}

void BaseProtocolPort::on_accept(unsigned /*index*/) { wake_at(clock_.time_of(block_.ready_at())); }

void BaseProtocolPort::on_response(unsigned /*index*/, Transaction& transaction,
                                   const sc_core::sc_time& delay) {
  returning_.push((sc_time_stamp() + delay).value(), &transaction);
  work_.notify(delay);
}

void BaseProtocolPort::wake_at(const sc_core::sc_time& time) {
  if (time > sc_time_stamp()) work_.notify(time - sc_time_stamp());
}

// An event keeps only its earliest notification, so this asks again for all that it still waits for.
void BaseProtocolPort::advance() {
  while (returning_.next_due() <= sc_time_stamp().value()) take_piece(*returning_.pop());
  while (!responding_ && !responses_.empty() && response_ended_ <= sc_time_stamp()) begin_response();
  while ((sending_ || start_next_access()) && send_pieces()) end_request(std::exchange(sending_, nullptr));

  if (!returning_.empty()) wake_at(sc_core::sc_time::from_value(returning_.next_due()));
  if (!responses_.empty()) wake_at(response_ended_);
  if (!arrivals_.empty()) wake_at(arrivals_.begin()->first);
  if (sending_ && block_.ready_at() != kNever) wake_at(clock_.time_of(block_.ready_at()));
}

bool BaseProtocolPort::start_next_access() {
  if (arrivals_.empty() || arrivals_.begin()->first > sc_time_stamp() || responses_.size() >= kMaxOutstanding)
    return false;
  if (in_reset_ && arrivals_.begin()->second->unsent != 0) return false;
  sending_ = std::move(arrivals_.extract(arrivals_.begin()).mapped());
  sending_->tag = next_tag_++;
  return true;
}

// Returns whether all of the access has been sent.
bool BaseProtocolPort::send_pieces() {
  while (sending_->unsent != 0) {
    if (block_.ready_at() >= edge_after(sc_core::SC_ZERO_TIME) || pool_.taken() == kMaxOutstanding)
      return false;
    if (!send_piece()) return false;
  }
  return true;
}

bool BaseProtocolPort::send_piece() {
  const Payload& payload = *sending_->payload;
  const unsigned offset = payload.get_data_length() - sending_->unsent, beat = streamed_bytes(payload);
  const std::uint64_t address = payload.get_address() + offset % beat;
  const unsigned line_offset = address % kLineBytes;
  const std::uint64_t line = address - line_offset;
  if (payload.is_write() && open_reads_.contains(line)) return false;

  const unsigned count = std::min({sending_->unsent, beat - offset % beat, kLineBytes - line_offset});
  sending_->unsent -= count;
  ByteMask bytes{};
  for (unsigned index = 0, at = line_offset; index < count; ++index, ++at) {
    if (byte_is_enabled(payload, offset + index)) bytes[at / kSectorBytes] |= 1U << (at % kSectorBytes);
  }
  if (touched_sectors(bytes) == 0) return true;

  Transaction& transaction =
      pool_.take(payload.is_write() ? BusOp::kWrite : BusOp::kRead, line, touched_sectors(bytes));
  transaction.request_id = make_request_id(0, 0, sending_->tag);
  transaction.bytes = bytes;
  // Within an epoch the crossbar may drop a write that a later one replaces, and answer it before either
  // lands.
  transaction.epoch = pieces_sent_++;
  if (payload.is_write()) std::memcpy(&transaction.data[line_offset], payload.get_data_ptr() + offset, count);
  if (payload.is_read() && reordering_ == Reordering::kWritesPassReads) ++open_reads_[line];
  transaction.describe();
  if (transaction.slot >= pieces_.size()) pieces_.resize(transaction.slot + 1);
  pieces_[transaction.slot] = {sending_, offset, line_offset};
  ++sending_->open_pieces;
  block_.send(transaction, edge_after(sc_core::SC_ZERO_TIME) - 1);
  return true;
}

void BaseProtocolPort::take_piece(Transaction& transaction) {
  const Piece piece = std::move(pieces_[transaction.slot]);
  Access& access = *piece.access;
  if (transaction.op == BusOp::kRead) {
    const auto reads = open_reads_.find(transaction.line_address);
    if (reads != open_reads_.end() && --reads->second == 0) open_reads_.erase(reads);
    if (access.payload != nullptr) {
      unsigned char* data = access.payload->get_data_ptr() + piece.data_offset;
      for_each_run(transaction.bytes, [&](unsigned offset, unsigned count) {
        std::memcpy(data + (offset - piece.line_offset), &transaction.data[offset], count);
      });
    }
  }
  transaction.release();
  if (--access.open_pieces == 0 && piece.access != sending_) complete(piece.access);
}

void BaseProtocolPort::end_request(const AccessPointer& access) {
  if (access->blocking == nullptr) {
    request_open_ = false;
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    if (outer_->nb_transport_bw(*access->payload, phase, delay) == tlm::TLM_COMPLETED) let_go(*access);
  }
  if (access->open_pieces == 0) complete(access);
}

void BaseProtocolPort::complete(const AccessPointer& access) {
  if (access->payload == nullptr) return;
  if (access->blocking == nullptr) {
    responses_.push_back(access);
    return work_.notify(sc_core::SC_ZERO_TIME);
  }
  access->payload->set_dmi_allowed(false);
  access->payload->set_response_status(access->status);
  access->blocking->notify();
}

void BaseProtocolPort::begin_response() {
  responding_ = std::move(responses_.front());
  responses_.pop_front();
  Payload& payload = *responding_->payload;
  payload.set_dmi_allowed(false);
  payload.set_response_status(responding_->status);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  // The initiator may also have sent END_RESP from within the call.
  if (outer_->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED && responding_) end_response(delay);
}

void BaseProtocolPort::end_response(const sc_core::sc_time& delay) {
  let_go(*std::exchange(responding_, nullptr));
  response_ended_ = sc_time_stamp() + delay;
  if (!responses_.empty()) work_.notify(delay);
}

void BaseProtocolPort::let_go(Access& access) {
  Payload* payload = std::exchange(access.payload, nullptr);
  access.unsent = 0;
  if (access.referenced) payload->release();
}

void BaseProtocolPort::begin_reset() {
  const auto fail = [](Access& access) {
    access.status = tlm::TLM_GENERIC_ERROR_RESPONSE;
    access.unsent = 0;
  };
  in_reset_ = true;
  if (sending_) fail(*sending_);
  for (auto& [time, access] : arrivals_) {
    if (time < sc_time_stamp()) fail(*access);
  }
  for (const Piece& piece : std::exchange(pieces_, {})) {
    if (!piece.access) continue;
    fail(*piece.access);
    if (--piece.access->open_pieces == 0 && piece.access != sending_) complete(piece.access);
  }
  returning_ = {};
  open_reads_.clear();
  pool_.reset();
  block_.reset();
  work_.notify(sc_core::SC_ZERO_TIME);
}

void BaseProtocolPort::end_reset() {
  in_reset_ = false;
  next_tag_ = 0;
  work_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace heddle
