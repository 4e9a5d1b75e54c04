#pragma once

// Between the bundles of <heddle/memory_ports.h> and the TLM transactions that they stand for. Bits without a
// meaning are zero in every bundle that is made here.

#include "heddle/memory_ports.h"
#include "systemc/memory/transaction.h"

namespace heddle {

// The rule of the ports that a request breaks, or null.
const char* broken_rule(const L2Request& request);
const char* broken_rule(const DramRequest& request);

// The transaction keeps the request's id in its `tag`.
Transaction& make_transaction(TransactionPool& pool, const L2Request& request);
Transaction& make_transaction(TransactionPool& pool, const DramRequest& request);
void make_reply(const Transaction& transaction, L2Reply& reply);
void make_reply(const Transaction& transaction, DramReply& reply);

void make_request(Transaction& transaction, L2Request& request);
void make_request(Transaction& transaction, DramRequest& request);
void take_reply(const L2Reply& reply, Transaction& transaction);
void take_reply(const DramReply& reply, Transaction& transaction);

}  // namespace heddle
