#pragma once

#include <gmock/gmock.h>
#include <heddle/axi.h>
#include <random>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_target_socket.h>

#include "Vaxi_test_memory.h"
#include "Vaxi_test_memory___024root.h"

namespace heddle::test {

using ByteVector = std::vector<unsigned char>;

// Of the Verilog memory, as CMakeLists.txt builds it.
inline constexpr unsigned kMemoryBytes = 4 << 20, kMemoryLatency = 5;

inline sc_core::sc_time nanoseconds(double count) { return {count, sc_core::SC_NS}; }

inline ByteVector random_bytes(std::mt19937& random, unsigned count) {
  ByteVector bytes(count);
  for (unsigned char& byte : bytes) byte = random();
  return bytes;
}

// An interface with a 1 GHz clock, which a checker watches. It starts in reset.
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
class AxiBench : public sc_core::sc_module {
 public:
  static constexpr unsigned kDataBits = DataBits, kAddressBits = AddressBits, kIdBits = IdBits;

  explicit AxiBench(const AxiCheckerOptions& options = {}, const sc_core::sc_module_name& name = "bench")
      : sc_module(name), checker("checker", options) {
    attach(checker);
    SC_HAS_PROCESS(AxiBench);
    SC_METHOD(record);
    sensitive << clock.posedge_event();
    monitor_.bind(signals);
  }

  void attach(auto& module) { module.bind(clock, reset_n, signals); }

  // The clock's edges come half way between the calls.
  void run(unsigned cycles) { sc_core::sc_start(nanoseconds(cycles)); }
  void reset() {
    reset_n = false;
    run(3);
    reset_n = true;
    run(1);
  }
  void run_until(auto done) {
    for (unsigned turn = 0; turn < 20'000 && !done(); ++turn) run(10);
    ASSERT_TRUE(done());
  }

  sc_core::sc_clock clock{"clock", nanoseconds(1), 0.5, nanoseconds(0.5)};
  sc_core::sc_signal<bool> reset_n{"reset_n"};
  AxiSignals<DataBits, AddressBits, IdBits> signals{"axi"};
  AxiChecker<DataBits, AddressBits, IdBits> checker;

  std::vector<AxiCycle::Request> requests;
  std::vector<std::uint32_t> read_ids;  // of each beat
  std::size_t most_outstanding = 0;

 private:
  void record() {
    AxiCycle pins;
    monitor_.sample(pins);
    if (pins.aw.transfers()) requests.push_back(pins.aw);
    if (pins.ar.transfers()) requests.push_back(pins.ar);
    if (pins.r.transfers()) read_ids.push_back(pins.r.id);
    most_outstanding = std::max(most_outstanding, checker.outstanding());
  }

  AxiMonitorPorts<DataBits, AddressBits, IdBits> monitor_{"monitor"};
};

struct VerilogMemory {
  explicit VerilogMemory(AxiBench<>& bench) {
    model.clk_i.bind(bench.clock);
    model.rst_ni.bind(bench.reset_n);
    HEDDLE_BIND_AXI(bench.signals, model);
  }

  Vaxi_test_memory model{"memory"};
  decltype(model.rootp->heddle_axi_memory__DOT__cells_q)& array =
      model.rootp->heddle_axi_memory__DOT__cells_q;
  std::span<unsigned char> cells{reinterpret_cast<unsigned char*>(&array), kMemoryBytes};
};

// A TLM memory that performs each access after a random time, and so in any order. It takes each of the ways
// through the base protocol at random.
class ShufflingMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<ShufflingMemory> socket{"socket"};

  explicit ShufflingMemory(const sc_core::sc_module_name& name = "shuffling") : sc_module(name) {
    socket.register_nb_transport_fw(this, &ShufflingMemory::forward);
    socket.register_transport_dbg(this, &ShufflingMemory::debug);
  }

  ByteVector cells = ByteVector(kMemoryBytes);
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  unsigned longest_ns = 40;
  std::vector<std::pair<std::uint64_t, unsigned>> accesses;  // address and length, as they came

 private:
  using Payload = tlm::tlm_generic_payload;

  // It serves only a part of a long access, as the standard allows.
  unsigned debug(Payload& payload) {
    const std::size_t end = std::min<std::size_t>(cells.size(), payload.get_address() + 50);
    return debug_transport_to(std::as_writable_bytes(std::span(cells).first(end)))(payload);
  }

  void perform(Payload& payload) {
    const bool inside = payload.get_address() < cells.size() &&
                        payload.get_address() + payload.get_data_length() <= cells.size();
    payload.set_response_status(inside ? status : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    for (unsigned index = 0; payload.is_response_ok() && index < payload.get_data_length(); ++index) {
      unsigned char &cell = cells[payload.get_address() + index], &byte = payload.get_data_ptr()[index];
      if (payload.get_byte_enable_ptr() != nullptr && payload.get_byte_enable_ptr()[index] == 0) continue;
      payload.is_read() ? byte = cell : cell = byte;
    }
  }

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    accesses.emplace_back(payload.get_address(), payload.get_data_length());
    delay += nanoseconds(random_() % 3);
    switch (random_() % 8) {
      case 0:
        perform(payload);
        return tlm::TLM_COMPLETED;
      case 1:
        perform(payload);
        phase = tlm::BEGIN_RESP;
        return tlm::TLM_UPDATED;
      case 2:  // the response ends the request
        later_.notify(payload, tlm::BEGIN_RESP, delay);
        return tlm::TLM_ACCEPTED;
      case 3:
        later_.notify(payload, tlm::END_REQ, delay);
        return tlm::TLM_ACCEPTED;
      default:
        later_.notify(payload, tlm::BEGIN_RESP, delay + nanoseconds(random_() % longest_ns));
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }
  }

  void call_back(Payload& payload, const tlm::tlm_phase& due) {
    if (due == tlm::BEGIN_RESP) perform(payload);
    tlm::tlm_phase phase = due;
    sc_core::sc_time delay;
    socket->nb_transport_bw(payload, phase, delay);
    if (due == tlm::END_REQ) later_.notify(payload, tlm::BEGIN_RESP, nanoseconds(random_() % longest_ns));
  }

  std::mt19937 random_{7};
  tlm_utils::peq_with_cb_and_phase<ShufflingMemory> later_{this, &ShufflingMemory::call_back};
};

}  // namespace heddle::test
