#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tlm>

#include "heddle/sm_module.h"
#include "heddle/sm_registers.h"
#include "systemc/host/peripheral/launch_sequencer.h"

namespace heddle {

// The registers of <heddle/sm_registers.h> behind an SmModule's target socket, and its interrupt.
class RegisterBlock : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  RegisterBlock(const sc_core::sc_module_name& name, SmModule& module, LaunchSequencer& sequencer,
                const SmClock& clock);

  // Starts a launch as START does. The sequencer must not be busy.
  void start(const LaunchOrder& order);
  void note_end(const LaunchEnd& end);
  void clear_interrupts(std::uint32_t interrupts);
  void reset();

  bool in_reset() const { return module_.rst_ni.size() != 0 && !module_.rst_ni->read(); }
  const std::string& fault_message() const { return fault_message_; }

 private:
  using Payload = tlm::tlm_generic_payload;

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(Payload& payload) override;

  tlm::tlm_response_status serve(Payload& payload, Instant instant);
  void read(std::uint32_t offset, unsigned char* data, unsigned count);
  bool command(std::uint32_t control, Instant instant);
  void show_end(const LaunchEnd& end);
  void interrupts_changed();
  void drive_interrupt();

  std::uint32_t& word(std::uint32_t offset) { return words_[offset / 4]; }
  template <class T>
  T get(std::uint32_t offset) const;
  template <class T>
  void set(std::uint32_t offset, const T& value);

  SmModule& module_;
  LaunchSequencer& sequencer_;
  const SmClock& clock_;
  std::array<std::uint32_t, sm_registers::kEnd / 4> words_{};
  std::string fault_message_;
  sc_core::sc_event changed_;
};

}  // namespace heddle
