#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <tlm>
#include <typeinfo>

#include "systemc/kernel/clock.h"
#include "systemc/memory/sectors.h"
#include "systemc/memory/slot_pool.h"

namespace heddle {

enum class BusOp : std::uint8_t { kRead, kWrite, kAtomic, kReduce, kPrefetch, kTranslate };

std::string_view name_of(BusOp op);

// The id by which waveforms follow a request: its SM, its client within the SM, and the client's own tag. The
// hardware never reads it.
constexpr std::uint32_t make_request_id(unsigned sm, unsigned client, std::uint16_t tag) {
  return sm << 20 | client << 16 | tag;
}
// For traffic that belongs to no request, such as write-backs and refreshes.
inline constexpr std::uint32_t kNoRequest = 0xffff'ffff;
// The same request, said to come from `sm`.
constexpr std::uint32_t with_sm(std::uint32_t request_id, unsigned sm) {
  if (request_id == kNoRequest) return kNoRequest;
  return make_request_id(sm, 0, 0) | (request_id & (make_request_id(1, 0, 0) - 1));
}

struct AtomicOperands {
  AtomicOp op = AtomicOp::kAdd;
  AtomicType type = AtomicType::kUnsigned;
  std::uint8_t bytes = 0;  // of each lane's operand
  LineData values{}, compare{};
};

// The ignorable extension of every payload: the access in terms of lines and sectors. A target that does not
// know it sees a read or a write, an atomic being a read.
struct LineExtension : tlm::tlm_extension<LineExtension> {
  // It is a part of its Transaction, and is neither copied nor freed apart from it.
  tlm::tlm_extension_base* clone() const override { return nullptr; }
  void copy_from(const tlm::tlm_extension_base& /*other*/) override {}
  void free() override {}

  std::uint64_t line_address = 0;
  std::uint32_t request_id = kNoRequest;  // the crossbar fills in the SM, from the port that it came by
  BusOp op = BusOp::kRead;
  SectorMask sectors = 0;
  bool fetch = false;  // of instructions or constants
  bool texture = false;
  bool remote = false;
  bool understood = false;  // a target that knows the extension sets it in a debug transaction

  // A translation asks with `for_write`, and is answered with these and `remote`.
  bool for_write = false, read_only = false;
  std::uint8_t page_bits = 0;

  ByteMask bytes{};  // of a write or an atomic
};

// A pooled payload for up to one line, with its data.
class alignas(64) Transaction final : public tlm::tlm_generic_payload, public LineExtension {
 public:
  Transaction() { set_extension<LineExtension>(this); }
  ~Transaction() override { clear_extension<LineExtension>(); }

  // The Transaction that a payload is, or null.
  static Transaction* of(tlm::tlm_generic_payload& payload) {
    if (typeid(payload) == typeid(Transaction)) return static_cast<Transaction*>(&payload);
    return nullptr;
  }

  // Derives the generic payload's attributes from the extension's.
  void describe();
  // Applies the atomic to `line`, and leaves the old values in `data`.
  void apply_atomic_to(LineData& line);
  // Throws InputError unless the target served it.
  void check_response(const char* initiator) const {
    if (!is_response_ok()) throw_refusal(initiator);
  }
  AtomicOperands& operands() { return extras().operands; }
  bool is_float_atomic() const { return extras_->operands.type > AtomicType::kSigned; }

  // All but its data.
  void prefetch_header() const { prefetch(this, sizeof *this - sizeof data); }

  bool changes_memory() const { return op == BusOp::kWrite || op == BusOp::kAtomic || op == BusOp::kReduce; }
  bool returns_data() const { return op == BusOp::kRead || op == BusOp::kAtomic; }
  unsigned sector_bytes() const { return count_sectors(sectors) * kSectorBytes; }
  // On the way to the L2. Byte enables need the header's packet; the operand of a lone reduction fits into
  // it.
  unsigned request_bytes(unsigned header_bytes) const {
    if (!changes_memory()) return header_bytes;
    if (op == BusOp::kWrite && whole_sectors(bytes) == sectors) return sector_bytes();
    const bool lone = op == BusOp::kReduce && count_sectors(sectors) == 1 &&
                      count_ones(bytes[std::countr_zero(sectors)]) <= sizeof(std::uint32_t);
    return header_bytes + (lone ? 0 : sector_bytes());
  }

  // The initiator's notes.
  std::uint32_t slot = 0, tag = 0, epoch = 0;
  std::uint8_t client = 0;
  // Notes of the crossbar and the L2.
  std::uint8_t near_partition = 0;
  bool shares_reply = false;
  SectorMask hit_sectors = 0;
  std::uint16_t sm = 0, cluster = 0, home_slice = 0;
  std::uint16_t queued_cycles = 0;  // see L2Request
  std::uint64_t home_offset = 0;

  Transaction* next = nullptr;  // in the list of whoever holds it

 private:
  [[noreturn]] void throw_refusal(const char* initiator) const;

  struct Extras {
    AtomicOperands operands;
    LineData byte_enables;
  };
  Extras& extras();

  std::unique_ptr<Extras> extras_;  // few accesses need them

 public:
  alignas(64) LineData data;
};

// A first-in, first-out list.
struct TransactionList {
  Transaction *first = nullptr, *last = nullptr;

  bool empty() const { return first == nullptr; }
  void push(Transaction& transaction) {
    transaction.next = nullptr;
    (empty() ? first : last->next) = &transaction;
    last = &transaction;
  }
  Transaction& pop() {
    Transaction& transaction = *first;
    first = transaction.next;
    return transaction;
  }
};

class TransactionPool : public tlm::tlm_mm_interface {
 public:
  // It comes with one reference, and returns to the pool with the last release().
  Transaction& take(BusOp op, std::uint64_t line_address, SectorMask sectors) {
    const std::uint32_t slot = pool_.take();
    Transaction& transaction = pool_[slot];
    transaction.slot = slot;
    transaction.set_mm(this);
    transaction.acquire();
    transaction.request_id = kNoRequest;
    transaction.op = op;
    transaction.line_address = line_address;
    transaction.sectors = sectors;
    return transaction;
  }

  std::uint32_t taken() const { return pool_.taken(); }
  const auto& slots() const { return pool_; }

  // Takes back every transaction. The targets that hold any must be reset at the same time.
  void reset() {
    for_each_taken([](Transaction& transaction) {
      while (transaction.get_ref_count() > 0) transaction.release();
    });
  }

  void free(tlm::tlm_generic_payload* payload) override {
    payload->reset();
    pool_.give_back(static_cast<Transaction*>(payload)->slot);
  }

  void for_each_taken(auto visit) const {
    if (pool_.taken() == 0) return;
    for (std::uint32_t slot = 0; slot < pool_.made(); ++slot) {
      if (pool_[slot].get_ref_count() > 0) visit(pool_[slot]);
    }
  }

 private:
  SlotPool<Transaction> pool_;
};

}  // namespace heddle
