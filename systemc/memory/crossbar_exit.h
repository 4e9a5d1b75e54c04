#pragma once

#include <deque>
#include <span>
#include <vector>

#include "systemc/kernel/delay_line.h"
#include "systemc/kernel/link.h"
#include "systemc/memory/crossbar_messages.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Where the crossbar's wires meet the sockets of an L2 slice and its twin, or of the remote bridge. Each lane
// passes one request a cycle to its target, and sends a credit back for it.
class CrossbarExit : public TlmBlock {
 public:
  Link<ExitNews> news_o;

  // A credit takes `credit_latency` cycles to reach the crossbar.
  CrossbarExit(const sc_core::sc_module_name& name, ClockGroup& clock, unsigned lanes, Cycle credit_latency);

  tlm::tlm_initiator_socket<>& socket(unsigned lane) { return sockets_[lane]; }
  Cycle credit_latency() const { return credit_latency_; }
  // How many requests it has passed on since the last call.
  unsigned take_count() { return std::exchange(passed_, 0); }
  void receive(std::span<const GrantedRequest> requests);

  void reset() override;
  void show(SignalSink& sink) const override;

 private:
  friend class InitiatorEnd<CrossbarExit>;
  friend struct HostPrefetch;

  struct Lane {
    DelayLine<Transaction*> requests;  // bounded by the crossbar's credits
    InitiatorEnd<CrossbarExit> port;
    StageTrace trace;

    Cycle next_departure() const { return std::max(requests.next_due(), port.ready_at()); }
  };

  void tick() override;
  void on_accept(unsigned lane) { wake_by(lanes_[lane].next_departure()); }
  void on_response(unsigned lane, Transaction& transaction, const sc_core::sc_time& delay);

  Cycle credit_latency_;
  unsigned passed_ = 0;
  std::vector<Lane> lanes_;
  std::deque<tlm::tlm_initiator_socket<>> sockets_;
};

}  // namespace heddle
