#pragma once

#include <vector>

#include "systemc/kernel/delay_line.h"
#include "systemc/memory/tlm_ends.h"
#include "testbench/tests/unit/memory/memory_bench.h"

namespace heddle::test {

// Sends Transactions straight to a block, as an SM or an L2 slice does.
class Requester : public TlmBlock {
 public:
  tlm::tlm_initiator_socket<> socket{"socket"};

  Requester(const sc_core::sc_module_name& name, ClockGroup& clock) : TlmBlock(name, clock) {
    port_.bind(*this, 0, socket);
  }

  // The target sees it in `cycle`.
  Transaction& offer(Cycle cycle, BusOp op, std::uint64_t address, SectorMask sectors = 1) {
    Transaction& transaction = pool_.take(op, address, sectors);
    transaction.bytes = {kWholeSector};
    transaction.data.fill(0xab);
    transaction.describe();
    waiting_.push(cycle - 1, &transaction);
    wake_at(cycle - 1);
    return transaction;
  }
  unsigned outstanding() const { return pool_.taken(); }
  void reset() override {
    TlmBlock::reset();
    port_.reset();
    pool_.reset();
    waiting_ = {};
  }
  void on_accept(unsigned /*index*/) { wake_by(port_.ready_at()); }
  void on_response(unsigned /*index*/, Transaction& transaction, const sc_core::sc_time& delay) {
    if (transaction.is_read()) reads.push_back({edge_after(delay) - 1, word_at(transaction.data, 0)});
    responses.push_back(edge_after(delay));
    transaction.release();
  }

  std::vector<Timed<std::uint32_t>> reads;  // with the cycle in which their data ends
  std::vector<Cycle> responses;

 private:
  void tick() override {
    if (std::max(waiting_.next_due(), port_.ready_at()) <= now()) port_.send(*waiting_.pop(), now());
    wake_by(std::max(waiting_.next_due(), port_.ready_at()));
  }

  InitiatorEnd<Requester> port_;
  TransactionPool pool_;
  DelayLine<Transaction*> waiting_;
};

}  // namespace heddle::test
