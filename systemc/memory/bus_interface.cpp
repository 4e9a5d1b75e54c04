#include "systemc/memory/bus_interface.h"

namespace heddle {
namespace {

constexpr unsigned kTlbWaiters = 256;  // accesses that can wait for translations

BusOp bus_op(LineOp op) {
  switch (op) {
    case LineOp::kWrite:
      return BusOp::kWrite;
    case LineOp::kAtomic:
      return BusOp::kAtomic;
    case LineOp::kReduce:
      return BusOp::kReduce;
    case LineOp::kPrefetch:
      return BusOp::kPrefetch;
    default:
      return BusOp::kRead;
  }
}

}  // namespace

BusInterface::BusInterface(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
                           tlm::tlm_initiator_socket<>& socket)
    : TlmBlock(name, clock), BusInterfaceState(config), config_(config) {
  for (auto& port : reply_o) port.shape_queue(3);
  port_.bind(*this, 0, socket);
}

void BusInterface::reset() {
  TlmBlock::reset();
  static_cast<BusInterfaceState&>(*this) = BusInterfaceState(config_);
  port_.reset();
  pool_.reset();
  buffered_.reset();
  outbound_.reset();
}

bool BusInterface::acknowledged(std::uint64_t writes) const {
  return writes == writes_ && std::ranges::all_of(epochs_, [this](const Epoch& epoch) {
           return epoch.unacknowledged == 0 && epoch.done_at <= now();
         });
}

[[gnu::flatten]] void BusInterface::tick() {
  if (translations_.next_due() <= now()) take_translation(*translations_.pop());
  const bool reply_blocked = replies_.next_due() <= now() && !reply_o[replies_.front()->client].ready();
  if (replies_.next_due() <= now() && !reply_blocked) deliver(*replies_.pop());
  if (epochs_.size() > 1) answer_fence();

  while (!untranslated_.empty() && route(*untranslated_.first)) {
  }
  store_buffer_.start_cycle(now(), write_waits());
  if (can_take()) {
    if (!store_buffer_.empty()) drain_store_buffer();
    if (can_dispatch()) take_request();
  } else if (can_buffer_write()) {
    start(kData, *request_i[kData].peek());
    request_i[kData].pop();
  }
  store_buffer_.end_cycle(write_waits());
  if (!to_send_.empty() && port_.ready_at() <= now()) {
    Transaction& transaction = to_send_.pop();
    transaction.describe();
    outbound_.leave(&transaction, now());
    port_.send(transaction, now());
  }

  if (!to_send_.empty()) wake_by(port_.ready_at());
  if (!reply_blocked) wake_by(replies_.next_due());
  wake_by(translations_.next_due());
  if (can_buffer_write()) stay_awake();
  if (!can_take()) return;
  wake_by(store_buffer_.next_deadline());
  for (const auto& port : request_i) {
    if (port.peek() != nullptr) return stay_awake();
  }
}

bool BusInterface::write_waits() const {
  const LineRequest* next = request_i[kData].peek();
  return next != nullptr && next->op == LineOp::kWrite;
}

// Stores go on merging while older lines wait for the socket.
bool BusInterface::can_buffer_write() const {
  return write_waits() && store_buffer_.exists() && !store_buffer_.full() && can_dispatch();
}

bool BusInterface::can_dispatch() const {
  return untranslated_.empty() && !in_plain_atomic_ && waiting_for_tlb_ < kTlbWaiters;
}

void BusInterface::drain_store_buffer() {
  const bool in_the_way = std::ranges::any_of(request_i, [this](const auto& port) {
    return port.peek() != nullptr && waits_for_store_buffer(*port.peek());
  });
  if (!in_the_way && store_buffer_.next_deadline() > now()) return;
  Transaction& write = store_buffer_.pop();
  buffered_.leave(&write, now());
  dispatch(write);
}

bool BusInterface::waits_for_store_buffer(const LineRequest& request) const {
  if (store_buffer_.empty()) return false;
  switch (request.op) {
    case LineOp::kWrite:
      return &request == request_i[kTma].peek() ? store_buffer_.holds(request.address) : store_buffer_.full();
    case LineOp::kRead:
    case LineOp::kPrefetch:
      return store_buffer_.holds(request.address);
    default:
      return true;  // fences and atomics follow every earlier write
  }
}

void BusInterface::take_request() {
  for (unsigned turn = 0, client = last_client_; turn < kClients; ++turn) {
    client = client + 1 == kClients ? 0 : client + 1;
    const LineRequest* request = request_i[client].peek();
    if (request == nullptr || waits_for_store_buffer(*request)) continue;
    last_client_ = client;
    start(static_cast<Client>(client), *request);
    return request_i[client].pop();
  }
}

void BusInterface::start(Client client, const LineRequest& request) {
  if (request.op == LineOp::kFence) {
    epochs_.back().fence_mshr = request.mshr;
    // One that does not bypass the L1 only waits for the writes.
    const Cycle least = request.cache == CachePolicy::kBypassL1 ? fence_latency_ : 1;
    epochs_.back().done_at = std::max(epochs_.back().done_at, now() + least);
    epochs_.emplace_back();
    return stay_awake();
  }
  const bool native = target_knows_extension();
  if (request.op == LineOp::kPrefetch && !native) return;
  const bool buffered = request.op == LineOp::kWrite && client == kData && store_buffer_.exists();
  if (buffered) store_buffer_.count(request);
  if (request.op == LineOp::kWrite && touched_sectors(request.byte_enables) == 0) {
    writes_ += client == kData;
    return;
  }
  if (buffered && store_buffer_.merge(request)) {
    ++writes_;
    ++merged_writes_;
    return;
  }

  Transaction& transaction = pool_.take(bus_op(request.op), request.address, request.sectors);
  transaction.client = client;
  transaction.tag = request.mshr;
  // A client gives no id to what gets no reply.
  if (transaction.returns_data()) transaction.request_id = make_request_id(0, client, request.id);
  transaction.fetch = client == kConstants;
  transaction.texture = client == kTexture;
  transaction.remote = false;
  if (transaction.changes_memory()) {
    writes_ += client == kData;
    ++epochs_.back().unacknowledged;
    transaction.epoch = first_epoch_ + epochs_.size() - 1;
    transaction.bytes = request.byte_enables;
    if (request.op == LineOp::kWrite) {
      copy_sectors(transaction.data, request.data, request.sectors);
    } else {
      AtomicOperands& operands = transaction.operands();
      operands.op = request.atomic_op;
      operands.type = request.atomic_type;
      operands.bytes = request.atomic_bytes;
      copy_sectors(operands.values, request.data, request.sectors);
      if (operands.op == AtomicOp::kCompareAndSwap) operands.compare = request.compare;
      in_plain_atomic_ = !native;
    }
  }
  if (buffered) {
    buffered_.enter(transaction, now());
    return store_buffer_.push(transaction);
  }
  dispatch(transaction);
}

void BusInterface::dispatch(Transaction& transaction) {
  outbound_.enter(transaction, now());
  if (!target_knows_extension()) return to_send_.push(transaction);
  ++tlb_lookups_;
  untranslated_.push(transaction);
  route(transaction);
}

// Moves the first untranslated access on, unless it needs one of the TLB's MSHRs and none is free. Accesses
// to a page with a miss queue behind it, which keeps those to one address in order.
bool BusInterface::route(Transaction& transaction) {
  const std::uint64_t page = tlb_.largest_page_of(transaction.line_address);
  auto miss = std::ranges::find(tlb_misses_, page, &TlbMiss::page);
  if (miss == tlb_misses_.end()) {
    if (const FirstTlb::Entry* entry = tlb_.look_up(transaction.line_address, transaction.changes_memory())) {
      transaction.remote = entry->remote;
      to_send_.push(untranslated_.pop());
      return true;
    }
    if (tlb_misses_.size() == max_tlb_misses_) return false;
    ++tlb_miss_count_;
    Transaction& translation = pool_.take(BusOp::kTranslate, transaction.line_address, transaction.sectors);
    translation.for_write = transaction.changes_memory();
    translation.request_id = transaction.request_id;
    to_send_.push(translation);
    miss = tlb_misses_.insert(miss, {.page = page});
  }
  miss->waiting.push(untranslated_.pop());
  ++waiting_for_tlb_;
  return true;
}

void BusInterface::take_translation(Transaction& translation) {
  tlb_.insert({.page = translation.line_address >> translation.page_bits,
               .page_bits = translation.page_bits,
               .remote = translation.remote,
               .read_only = translation.read_only && !translation.for_write});
  const auto miss =
      std::ranges::find(tlb_misses_, tlb_.largest_page_of(translation.line_address), &TlbMiss::page);
  const TransactionList later = std::exchange(untranslated_, miss->waiting);
  for (const Transaction* waiter = untranslated_.first; waiter != nullptr; waiter = waiter->next) {
    --waiting_for_tlb_;
  }
  if (!later.empty()) std::exchange(untranslated_.last, later.last)->next = later.first;
  tlb_misses_.erase(miss);
  translation.release();
}

void BusInterface::on_accept(unsigned /*index*/) { wake_by(port_.ready_at()); }

void BusInterface::on_response(unsigned /*index*/, Transaction& transaction, const sc_core::sc_time& delay) {
  const Cycle arrival = edge_after(delay);
  const bool posted = transaction.op == BusOp::kWrite || transaction.op == BusOp::kPrefetch ||
                      (transaction.op == BusOp::kReduce && !in_plain_atomic_);
  if (posted && transaction.is_response_ok()) {
    if (transaction.changes_memory()) acknowledge(transaction, arrival);
    return transaction.release();
  }
  wake_by(arrival);
  if (transaction.op != BusOp::kTranslate) return replies_.push(arrival, &transaction);
  // Translations come from the TLB and from the walker, and the order of those calls depends on the host. So
  // those of one cycle go by their addresses.
  std::vector<std::pair<Cycle, Transaction*>> all{{arrival, &transaction}};
  for (Cycle due = 0; (due = translations_.next_due()) != kNever;) all.emplace_back(due, translations_.pop());
  std::ranges::sort(all, {}, [](const auto& one) { return std::pair(one.first, one.second->line_address); });
  for (const auto& [due, translation] : all) translations_.push(due, translation);
}

void BusInterface::acknowledge(const Transaction& write, Cycle cycle) {
  Epoch& epoch = epochs_[write.epoch - first_epoch_];
  epoch.done_at = std::max(epoch.done_at, cycle);
  if (--epoch.unacknowledged == 0 && epochs_.size() > 1) wake_by(epoch.done_at);
}

void BusInterface::deliver(Transaction& transaction) {
  transaction.check_response(get_parent_object()->name());
  if (transaction.changes_memory()) {
    if (in_plain_atomic_) {
      finish_plain_atomic(transaction);
    } else {
      acknowledge(transaction, now() + 1);
    }
  }
  if (transaction.returns_data()) {
    LineReply& reply = reply_o[transaction.client].push();
    reply.id = transaction.request_id;
    reply.mshr = transaction.tag;
    copy_sectors(reply.data, transaction.data, transaction.sectors);
  }
  transaction.release();
}

void BusInterface::finish_plain_atomic(Transaction& read) {
  Transaction& write = pool_.take(BusOp::kWrite, read.line_address, read.sectors);
  write.client = read.client;
  write.epoch = read.epoch;
  write.bytes = read.bytes;
  copy_sectors(write.data, read.data, read.sectors);
  read.apply_atomic_to(write.data);
  to_send_.push(write);
  in_plain_atomic_ = false;
}

void BusInterface::answer_fence() {
  const Epoch& epoch = epochs_.front();
  if (epoch.unacknowledged != 0) return;
  if (epoch.done_at > now()) return wake_by(epoch.done_at);
  if (!reply_o[kData].ready()) return;
  reply_o[kData].push().mshr = epoch.fence_mshr;
  epochs_.erase(epochs_.begin());
  ++first_epoch_;
  stay_awake();
}

bool BusInterface::target_knows_extension() {
  if (!target_knows_extension_) [[unlikely]] {
    Transaction& probe = pool_.take(BusOp::kTranslate, 0, 1);
    probe.describe();
    probe.set_data_length(0);
    probe.understood = false;
    port_.debug(probe);
    target_knows_extension_ = probe.understood;
    probe.release();
  }
  return *target_knows_extension_;
}

void BusInterface::show(SignalSink& sink) const {
  buffered_.show(sink, "store_buffer", *this);
  outbound_.show(sink, "outbound", *this);
  port_.show(sink, "socket");
  sink.bits("tlb_misses", 8, tlb_misses_.size());
  sink.bits("waiting_for_tlb", 16, waiting_for_tlb_);
  sink.bits("stalled", 1, !to_send_.empty());
  sink.bits("fences", 8, epochs_.size() - 1);
}

void BusInterface::report(Counters& counters) const {
  counters.add("merged_writes", merged_writes_);
  counters.add("tlb_lookups", tlb_lookups_);
  counters.add("tlb_misses", tlb_miss_count_);
}

}  // namespace heddle
