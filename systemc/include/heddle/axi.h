#pragma once

// Bridges between TLM-2.0 and AXI4, and a checker of the AXI4 protocol. docs/axi.md has their rules.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "heddle/axi_signals.h"
#include "heddle/types.h"

namespace heddle {

// The message type with which these modules call SC_REPORT_ERROR for a breach of AXI4.
inline constexpr const char* kAxiReport = "heddle/axi";

struct AxiWidths {
  unsigned data_bits, address_bits, id_bits;
};

// Makes a bridge hold back each of its valid and ready signals at random, to test what it is bound to.
struct AxiStalls {
  unsigned percent = 0;  // of the cycles: 0 to 99
  std::uint32_t seed = 1;
};

// What the bridges and the checker have in common. Inputs are sampled at the rising edge of clk_i, and every
// output is a register. rst_ni is asynchronous and active low. The constructors throw for a bad option.
class HEDDLE_API AxiModule : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"}, rst_ni{"rst_ni"};

 protected:
  explicit AxiModule(const sc_core::sc_module_name& name) : sc_module(name) {}
  void before_end_of_elaboration() override;

  // Each gets the inputs in `pins`, and changes the outputs there.
  virtual void tick(AxiCycle& pins) = 0;
  virtual void begin_reset(AxiCycle& pins) = 0;
  virtual void tick_in_reset(const AxiCycle& /*pins*/) {}

 private:
  virtual void sample(AxiCycle& pins) const = 0;
  virtual void drive(const AxiCycle& pins) = 0;
  void evaluate();

  AxiCycle pins_;
  bool in_reset_ = true;
};

// A module with its ports, at their widths.
template <class Module, template <unsigned, unsigned, unsigned> class Ports, unsigned DataBits,
          unsigned AddressBits, unsigned IdBits>
class WithAxiPorts : public Module {
 public:
  Ports<DataBits, AddressBits, IdBits> axi{"axi"};

  explicit WithAxiPorts(const sc_core::sc_module_name& name, const typename Module::Options& options = {})
      : Module(name, {DataBits, AddressBits, IdBits}, options) {}

  void bind(sc_core::sc_signal_in_if<bool>& clock, sc_core::sc_signal_in_if<bool>& reset_n,
            AxiSignals<DataBits, AddressBits, IdBits>& signals) {
    this->clk_i.bind(clock), this->rst_ni.bind(reset_n), axi.bind(signals);
  }

 private:
  void sample(AxiCycle& pins) const final { axi.sample(pins); }
  void drive(const AxiCycle& pins) final { axi.drive(pins); }
};

// Serves a debug transaction, and returns the number of bytes that it read or wrote.
using DebugTransport = std::function<unsigned(tlm::tlm_generic_payload&)>;

// Serves debug transport from these bytes, of which the first has the address `base`.
HEDDLE_API DebugTransport debug_transport_to(std::span<std::byte> cells, Address base = 0);

// The same for the array of a Verilated memory, whose words are 8, 16 or a multiple of 32 bits wide.
template <class Array>
  requires requires(Array array) { array.m_storage; }
DebugTransport debug_transport_to(Array& cells, Address base = 0) {
  return debug_transport_to(std::as_writable_bytes(std::span(cells.m_storage)), base);
}

struct TlmToAxiOptions {
  unsigned ids = 16;               // that it uses in turn, if the ID signals are wide enough
  unsigned max_outstanding = 32;   // read bursts, and as many write bursts
  unsigned max_burst_beats = 256;  // 1 to 256
  unsigned max_beat_bytes = 128;   // a power of two; below the bus's width, every burst is narrow
  unsigned cache = 0b0010;         // AxCACHE: normal memory, not cacheable, not bufferable
  unsigned prot = 0;               // AxPROT
  AxiStalls stalls{};
};

class HEDDLE_API TlmToAxiBase : public AxiModule {
 public:
  using Options = TlmToAxiOptions;

  tlm::tlm_target_socket<> socket{"socket"};
  // AXI4 has no debug access. Without this, transport_dbg serves no bytes.
  DebugTransport debug_transport;

  ~TlmToAxiBase() override;

 protected:
  TlmToAxiBase(const sc_core::sc_module_name& name, const AxiWidths& widths, const Options& options);

 private:
  void tick(AxiCycle& pins) final;
  void begin_reset(AxiCycle& pins) final;

  class Manager;
  std::unique_ptr<Manager> manager_;
};

// A target of TLM-2.0's base protocol, and an AXI4 manager.
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using TlmToAxi = WithAxiPorts<TlmToAxiBase, AxiManagerPorts, DataBits, AddressBits, IdBits>;

struct AxiToTlmOptions {
  unsigned max_outstanding = 32;  // read bursts, and as many write bursts
  bool interleave_reads = false;  // lets the beats of bursts with different IDs take turns
  AxiStalls stalls{};
};

class HEDDLE_API AxiToTlmBase : public AxiModule {
 public:
  using Options = AxiToTlmOptions;

  tlm::tlm_initiator_socket<> socket{"socket"};

  ~AxiToTlmBase() override;

 protected:
  AxiToTlmBase(const sc_core::sc_module_name& name, const AxiWidths& widths, const Options& options);

 private:
  void tick(AxiCycle& pins) final;
  void begin_reset(AxiCycle& pins) final;

  class Subordinate;
  std::unique_ptr<Subordinate> subordinate_;
};

// An AXI4 subordinate, and an initiator of TLM-2.0's base protocol.
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiToTlm = WithAxiPorts<AxiToTlmBase, AxiSubordinatePorts, DataBits, AddressBits, IdBits>;

struct AxiViolation {
  std::string channel;  // "AW", "W", "B", "AR" or "R"
  std::string rule;     // such as "wlast": see docs/axi.md
  sc_core::sc_time time;
  std::string message;  // all of these, and what happened
};

struct AxiCheckerOptions {
  std::uint64_t watchdog_cycles = 100'000;  // that a handshake or a burst may wait; 0 for ever
};

class HEDDLE_API AxiCheckerBase : public AxiModule {
 public:
  using Options = AxiCheckerOptions;
  static constexpr std::size_t kMaxViolations = 1000;

  // Each was also reported, which throws unless you have set other actions for kAxiReport. It keeps the first
  // kMaxViolations.
  const std::vector<AxiViolation>& violations() const;
  std::uint64_t finished_reads() const;
  std::uint64_t finished_writes() const;
  // The bursts that have an address or data, and not yet their whole response.
  std::size_t outstanding() const;

  ~AxiCheckerBase() override;

 protected:
  AxiCheckerBase(const sc_core::sc_module_name& name, const AxiWidths& widths, const Options& options);

 private:
  void tick(AxiCycle& pins) final;
  void begin_reset(AxiCycle& pins) final;
  void tick_in_reset(const AxiCycle& pins) final;

  class Monitor;
  std::unique_ptr<Monitor> monitor_;
};

// Watches an AXI4 interface, and drives nothing.
template <unsigned DataBits = 256, unsigned AddressBits = 64, unsigned IdBits = 4>
using AxiChecker = WithAxiPorts<AxiCheckerBase, AxiMonitorPorts, DataBits, AddressBits, IdBits>;

}  // namespace heddle
