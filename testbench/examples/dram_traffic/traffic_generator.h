#pragma once

#include <array>
#include <cstdint>
#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <vector>

// An initiator that keeps several 64-byte accesses in flight, with the four phases of TLM-2.0's base
// protocol. What it writes depends on the address alone, so it can check what it reads.
class TrafficGenerator : public sc_core::sc_module {
 public:
  static constexpr unsigned kBytes = 64;

  struct Result {
    sc_core::sc_time duration, mean_latency;
    unsigned wrong = 0;  // error responses, and reads with other data than was written
  };

  tlm_utils::simple_initiator_socket<TrafficGenerator> socket{"socket"};

  explicit TrafficGenerator(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_nb_transport_bw(this, &TrafficGenerator::backward);
  }

  // Call it from a thread. It returns when every access has its response.
  Result run(tlm::tlm_command command, const std::vector<std::uint64_t>& addresses, unsigned in_flight) {
    std::vector<Access> accesses(in_flight);
    for (Access& access : accesses) idle_.push_back(&access);
    const sc_core::sc_time start = sc_core::sc_time_stamp();
    total_latency_ = sc_core::SC_ZERO_TIME;
    wrong_ = 0;

    for (const std::uint64_t address : addresses) {
      while (idle_.empty() || awaiting_end_req_ != nullptr) wait(progress_);
      Access& access = *idle_.back();
      idle_.pop_back();
      send(access, command, address);
    }
    while (idle_.size() < in_flight) wait(progress_);
    idle_.clear();
    return {sc_core::sc_time_stamp() - start, total_latency_ / static_cast<double>(addresses.size()), wrong_};
  }

 private:
  using Data = std::array<std::uint64_t, kBytes / 8>;
  struct Access : tlm::tlm_generic_payload {
    Data data{};
    sc_core::sc_time sent;
  };

  static Data data_for(std::uint64_t address) {
    Data data{};
    for (std::uint64_t& word : data) word = ~(address += 8);
    return data;
  }

  void send(Access& access, tlm::tlm_command command, std::uint64_t address) {
    access.data = command == tlm::TLM_WRITE_COMMAND ? data_for(address) : Data{};
    access.sent = sc_core::sc_time_stamp();
    access.set_command(command);
    access.set_address(address);
    access.set_data_ptr(reinterpret_cast<unsigned char*>(access.data.data()));
    access.set_data_length(kBytes);
    access.set_streaming_width(kBytes);
    access.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

    // Heddle's targets always return TLM_ACCEPTED, and send END_REQ and BEGIN_RESP on the backward path.
    awaiting_end_req_ = &access;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    if (socket->nb_transport_fw(access, phase, delay) != tlm::TLM_ACCEPTED)
      SC_REPORT_ERROR(name(), "this generator needs a target that uses the backward path");
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
    if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    if (&payload == awaiting_end_req_) awaiting_end_req_ = nullptr;
    progress_.notify(delay);
    if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;

    auto& access = static_cast<Access&>(payload);
    total_latency_ += sc_core::sc_time_stamp() + delay - access.sent;
    if (!access.is_response_ok() || access.data != data_for(access.get_address())) ++wrong_;
    idle_.push_back(&access);
    return tlm::TLM_COMPLETED;  // which stands for END_RESP
  }

  std::vector<Access*> idle_;
  const tlm::tlm_generic_payload* awaiting_end_req_ = nullptr;
  sc_core::sc_event progress_;
  sc_core::sc_time total_latency_;
  unsigned wrong_ = 0;
};
