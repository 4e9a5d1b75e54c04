#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/rate_limiter.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Joins the SMs to the L2 slices. Each SM's requests wait in order in one queue; an output serves the heads
// of those queues first come, first served, one a cycle. An SM's port and its cluster's path limit the bytes
// in each direction.
//
// Output n leads to slice n; then come the bridge to remote memory and the page walker.
class Crossbar : public TlmBlock {
 public:
  using DebugAccess = std::function<unsigned(tlm::tlm_generic_payload&)>;

  Crossbar(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config, unsigned sms,
           DebugAccess debug_access);

  tlm::tlm_target_socket<>& sm_socket(unsigned sm) { return inputs_.at(sm).port.socket; }
  tlm::tlm_initiator_socket<>& slice_socket(unsigned slice) { return sockets_.at(slice); }
  tlm::tlm_initiator_socket<>& remote_socket() { return sockets_[remote_output_]; }
  tlm::tlm_initiator_socket<>& walker_socket() { return sockets_[remote_output_ + 1]; }

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class InitiatorEnd<Crossbar>;
  friend class TargetEnd<Crossbar>;
  static constexpr unsigned kWheelSize = 1024;
  static constexpr std::uint16_t kNoInput = 0xffff;

  struct Request {
    Transaction* transaction;
    std::uint32_t line;  // the low bits of its number
    std::uint16_t output, bytes;
    bool writes;
  };
  struct InputState {
    DelayLine<Request> queue;  // at most `queue` requests: the last one gets no END_REQ until another leaves
    RateLimiter request_path, reply_path;
    std::uint16_t next_bidder = kNoInput;
    bool booked = false;  // the head has its turn on the cluster's path
  };
  struct Input : InputState {
    std::uint16_t cluster = 0, partition = 0, distance = 0;
    StageTrace queue_trace, reply_trace;
    TargetEnd<Crossbar> port;
  };
  struct Output {
    std::uint16_t first_bidder = kNoInput, last_bidder = kNoInput;  // each input bids for one output at most
    std::uint16_t distance = 0;
    InitiatorEnd<Crossbar> port;
  };
  struct Cluster {
    RateLimiter request_path, reply_path;
  };
  struct Reply {
    Transaction* transaction;
    Cycle due;
    std::uint64_t rank;  // among those due together: by when and where they were sent, not by call order
    std::uint16_t sm, bytes;
    bool shared;  // with another SM of the cluster, so that it crosses their path once
  };
  // A set of small numbers.
  class IndexSet {
   public:
    IndexSet() = default;
    explicit IndexSet(unsigned size) : words_(divide_up(size, 64)) {}
    void add(unsigned member) { words_[member / 64] |= bit(member % 64); }
    void remove(unsigned member) { words_[member / 64] &= ~bit(member % 64); }
    void for_each(auto visit) const {
      for (unsigned word = 0; word < words_.size(); ++word) {
        for (unsigned member : SetBits(words_[word])) visit(word * 64 + member);
      }
    }

   private:
    std::vector<std::uint64_t> words_;
  };

  // All that changes, apart from the inputs and outputs.
  struct State {
    std::vector<Cluster> clusters;
    std::vector<Cycle> bid_at;  // for each SM whose head request has yet to bid
    IndexSet about_to_bid, wanted_outputs;
    Cycle next_request = kNever;  // no request moves before this cycle

    // The replies on their way, by their cycle modulo the size. An initiator sets an MSHR aside for each
    // reply before it asks, so their number is bounded and none is ever refused.
    std::array<std::vector<Reply>, kWheelSize> replies;
    std::array<std::uint64_t, kWheelSize / 64> reply_cycles{};
    std::uint64_t requests = 0, request_bytes = 0, reply_bytes = 0;
  };

  void power_on();
  void tick() override;
  Admission on_request(unsigned sm, Transaction& transaction, const sc_core::sc_time& delay);
  unsigned on_debug(tlm::tlm_generic_payload& payload);
  void on_accept(unsigned output);
  void on_response(unsigned output, Transaction& transaction, const sc_core::sc_time& delay);

  unsigned packet_bytes(const Transaction& request) const;
  bool head_is_overwritten(const Input& input) const;
  void arbitrate();
  void bid(unsigned sm);
  void grant(unsigned output);
  void schedule_head(unsigned sm);
  void send_replies();
  Cycle next_reply() const;

  CrossbarConfig config_;
  AddressMap map_;
  unsigned partitions_, remote_output_;
  DebugAccess debug_access_;
  std::vector<Input> inputs_;
  std::deque<tlm::tlm_initiator_socket<>> sockets_;
  std::vector<Output> outputs_;
  State state_;
};

}  // namespace heddle
