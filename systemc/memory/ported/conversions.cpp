#include "systemc/memory/ported/conversions.h"

#include "isa/machine/atomics.h"
#include "systemc/memory/tag_array.h"

namespace heddle {
namespace {

static_assert(kPhysicalAddressBits == kAddressBits);

// The two enums agree up to kPrefetch.
constexpr BusOp as_bus_op(LineOp op) { return static_cast<BusOp>(op); }
static_assert(as_bus_op(LineOp::kRead) == BusOp::kRead && as_bus_op(LineOp::kWrite) == BusOp::kWrite &&
              as_bus_op(LineOp::kAtomic) == BusOp::kAtomic && as_bus_op(LineOp::kReduce) == BusOp::kReduce &&
              as_bus_op(LineOp::kPrefetch) == BusOp::kPrefetch);

const char* broken_line_rule(std::uint64_t address, SectorMask sectors, const ByteMask& written) {
  if (address % kLineBytes != 0) return "address must be that of a line";
  if (sectors == 0) return "it asks for no sector";
  if ((touched_sectors(written) & ~sectors) != 0) return "byte_enables has bytes outside its sectors";
  return nullptr;
}

const char* broken_atomic_rule(const L2Request& request) {
  const unsigned size = request.atomic_bytes;
  if (!std::has_single_bit(size) || size < 2 || size < atomic_element_bytes(request.atomic_type, size))
    return "atomic_bytes must be 2, 4, 8 or 16, and hold a value of atomic_type";
  bool whole = true;
  for_each_run(request.byte_enables, [&](unsigned offset, unsigned count) {
    const unsigned element = request.atomic_op == AtomicOp::kCompareAndSwap
                                 ? size
                                 : atomic_element_bytes(request.atomic_type, size);
    whole &= (offset | count) % element == 0;
  });
  return whole ? nullptr : "byte_enables must cover whole, aligned operands";
}

}  // namespace

const char* broken_rule(const L2Request& request) {
  if (request.op == LineOp::kFence) return "fences do not come as far as the L2";
  const bool is_atomic = request.op == LineOp::kAtomic || request.op == LineOp::kReduce;
  const ByteMask written = is_atomic || request.op == LineOp::kWrite ? request.byte_enables : ByteMask{};
  if (const char* rule = broken_line_rule(request.address, request.sectors, written)) return rule;
  return is_atomic ? broken_atomic_rule(request) : nullptr;
}

const char* broken_rule(const DramRequest& request) {
  return broken_line_rule(request.address, request.sectors,
                          request.write ? request.byte_enables : ByteMask{});
}

Transaction& make_transaction(TransactionPool& pool, const L2Request& request) {
  Transaction& transaction = pool.take(as_bus_op(request.op), request.address, request.sectors);
  transaction.tag = request.id;
  transaction.cluster = request.cluster;
  transaction.sm = request.sm;
  transaction.queued_cycles = request.queued_cycles;
  transaction.fetch = request.fetch;
  transaction.texture = request.texture;
  transaction.shares_reply = false;
  transaction.bytes = request.byte_enables;
  if (request.op == LineOp::kWrite) {
    transaction.data = request.data;
  } else if (transaction.changes_memory()) {
    transaction.operands() = {request.atomic_op, request.atomic_type, request.atomic_bytes, request.data,
                              request.compare};
  }
  return transaction;
}

Transaction& make_transaction(TransactionPool& pool, const DramRequest& request) {
  Transaction& transaction =
      pool.take(request.write ? BusOp::kWrite : BusOp::kRead, request.address, request.sectors);
  transaction.tag = request.id;
  transaction.bytes = request.byte_enables;
  transaction.data = request.data;
  return transaction;
}

void make_reply(const Transaction& transaction, L2Reply& reply) {
  reply = {.id = static_cast<std::uint16_t>(transaction.tag), .merged = transaction.shares_reply};
  if (!transaction.changes_memory()) reply.hits = transaction.hit_sectors;
  if (transaction.returns_data()) copy_sectors(reply.data, transaction.data, transaction.sectors);
}

void make_reply(const Transaction& transaction, DramReply& reply) {
  reply = {.id = static_cast<std::uint16_t>(transaction.tag)};
  if (transaction.returns_data()) copy_sectors(reply.data, transaction.data, transaction.sectors);
}

void make_request(Transaction& transaction, L2Request& request) {
  request = {.address = transaction.line_address,
             .op = static_cast<LineOp>(transaction.op),
             .sectors = transaction.sectors,
             .cluster = transaction.cluster,
             .fetch = transaction.fetch,
             .texture = transaction.texture,
             .sm = transaction.sm,
             .queued_cycles = transaction.queued_cycles};
  if (!transaction.changes_memory()) return;
  request.byte_enables = transaction.bytes;
  if (transaction.op == BusOp::kWrite) return merge_bytes(request.data, transaction.data, transaction.bytes);
  const AtomicOperands& operands = transaction.operands();
  request.atomic_op = operands.op;
  request.atomic_type = operands.type;
  request.atomic_bytes = operands.bytes;
  merge_bytes(request.data, operands.values, transaction.bytes);
  if (operands.op == AtomicOp::kCompareAndSwap)
    merge_bytes(request.compare, operands.compare, transaction.bytes);
}

void make_request(Transaction& transaction, DramRequest& request) {
  request = {.address = transaction.line_address,
             .write = transaction.op == BusOp::kWrite,
             .sectors = transaction.sectors};
  if (!request.write) return;
  request.byte_enables = transaction.bytes;
  merge_bytes(request.data, transaction.data, transaction.bytes);
}

void take_reply(const L2Reply& reply, Transaction& transaction) {
  transaction.hit_sectors = reply.hits & transaction.sectors;
  transaction.shares_reply = reply.merged && !transaction.changes_memory();
  if (transaction.returns_data()) copy_sectors(transaction.data, reply.data, transaction.sectors);
}

void take_reply(const DramReply& reply, Transaction& transaction) {
  if (transaction.returns_data()) copy_sectors(transaction.data, reply.data, transaction.sectors);
}

}  // namespace heddle
