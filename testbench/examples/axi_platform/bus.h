#pragma once

#include <deque>
#include <heddle/sm_module.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

// Routes blocking calls by their address. Its sockets turn the SMs' non-blocking calls into blocking ones, so
// each initiator has one access in flight. It passes on no debug transport, and nothing here needs any.
class Bus : public sc_core::sc_module {
 public:
  explicit Bus(const sc_core::sc_module_name& name) : sc_module(name) {}

  void add_initiator(tlm::tlm_initiator_socket<>& initiator) {
    auto& socket = inputs_.emplace_back(sc_core::sc_gen_unique_name("input"));
    socket.register_b_transport(this, &Bus::transport);
    initiator.bind(socket);
  }

  // The target sees addresses from 0.
  void add_target(auto& target, heddle::AddressWindow window) {
    routes_.emplace_back(window).socket.bind(target);
  }

 private:
  struct Route {
    explicit Route(heddle::AddressWindow window) : window(window) {}

    heddle::AddressWindow window;
    tlm_utils::simple_initiator_socket<Bus> socket{sc_core::sc_gen_unique_name("output")};
  };

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    for (Route& route : routes_) {
      const heddle::Address offset = payload.get_address() - route.window.address;
      if (offset >= route.window.bytes) continue;
      payload.set_address(offset);
      return route.socket->b_transport(payload, delay);
    }
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  std::deque<tlm_utils::simple_target_socket<Bus>> inputs_;
  std::deque<Route> routes_;
};
