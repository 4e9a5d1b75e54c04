#include "systemc/host/peripheral/register_block.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace heddle {
namespace {

namespace reg = sm_registers;

// It keeps what is written, and a write has no other effect.
bool is_plain_register(std::uint64_t offset) {
  return offset >= reg::kKernel && offset < reg::kSharedBytes + 4;
}

bool is_writable_register(std::uint64_t offset) {
  return is_plain_register(offset) || offset == reg::kControl || offset == reg::kInterruptStatus ||
         offset == reg::kInterruptEnable;
}

tlm::tlm_response_status check_register_access(const tlm::tlm_generic_payload& payload) {
  const std::uint64_t offset = payload.get_address();
  const unsigned length = payload.get_data_length(), width = payload.get_streaming_width();
  if (offset % 4 != 0 || offset >= reg::kEnd || length > reg::kEnd - offset)
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (length == 0 || length % 4 != 0 || (width != 0 && width < length)) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.get_data_ptr() == nullptr) return tlm::TLM_GENERIC_ERROR_RESPONSE;
  if (payload.get_byte_enable_ptr() != nullptr) {
    const std::span enables(payload.get_byte_enable_ptr(),
                            std::min(payload.get_byte_enable_length(), length));
    if (enables.empty() || std::ranges::count(enables, TLM_BYTE_ENABLED) != std::ssize(enables))
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  for (unsigned done = 0; payload.is_write() && done < length; done += 4) {
    if (!is_writable_register(offset + done)) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

RegisterBlock::RegisterBlock(const sc_core::sc_module_name& name, SmModule& module,
                             LaunchSequencer& sequencer, const SmClock& clock)
    : sc_module(name), module_(module), sequencer_(sequencer), clock_(clock) {
  module.registers.bind(*this);
  reset();
  SC_HAS_PROCESS(RegisterBlock);
  SC_METHOD(drive_interrupt);
  sensitive << changed_;
}

template <class T>
T RegisterBlock::get(std::uint32_t offset) const {
  T value{};
  std::memcpy(static_cast<void*>(&value), &words_[offset / 4], sizeof value);
  return value;
}

template <class T>
void RegisterBlock::set(std::uint32_t offset, const T& value) {
  std::memcpy(&word(offset), &value, sizeof value);
}

void RegisterBlock::reset() {
  words_ = {};
  word(reg::kId) = reg::kIdValue;
  word(reg::kInterruptEnable) = reg::kDone | reg::kFault;
  set(reg::kGrid, Extent{});
  set(reg::kBlock, Extent{});
  fault_message_.clear();
  interrupts_changed();
}

void RegisterBlock::start(const LaunchOrder& order) {
  show_end({});
  sequencer_.start(order);
}

void RegisterBlock::show_end(const LaunchEnd& end) {
  set(reg::kFaultCause, end.cause);
  set(reg::kFaultAddress, end.address);
  set(reg::kFaultSpace, end.space);
  set(reg::kFaultPc, end.pc);
  set(reg::kFaultBlock, end.block);
  set(reg::kFaultThread, end.thread);
  set(reg::kCycles, end.cycles);
  fault_message_ = end.message;
}

void RegisterBlock::note_end(const LaunchEnd& end) {
  show_end(end);
  if (!end.faulted()) ++word(reg::kLaunchesDone);
  word(reg::kInterruptStatus) |= end.faulted() ? reg::kFault : reg::kDone;
  interrupts_changed();
}

void RegisterBlock::clear_interrupts(std::uint32_t interrupts) {
  word(reg::kInterruptStatus) &= ~interrupts;
  interrupts_changed();
}

// A signal may have only one process that writes it. That one also runs when the simulation starts.
void RegisterBlock::interrupts_changed() {
  if (sc_core::sc_is_running()) changed_.notify(sc_core::SC_ZERO_TIME);
}

void RegisterBlock::drive_interrupt() {
  if (module_.irq_o.size() != 0)
    module_.irq_o->write((word(reg::kInterruptStatus) & word(reg::kInterruptEnable)) != 0);
}

tlm::tlm_sync_enum RegisterBlock::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                  sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;  // an interconnect may pass it on regardless
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

void RegisterBlock::b_transport(Payload& payload, sc_core::sc_time& delay) {
  payload.set_dmi_allowed(false);
  payload.set_response_status(serve(payload, instant_after(delay)));
  delay += clock_.period();
}

bool RegisterBlock::get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.init();
  dmi.allow_read_write();
  return false;
}

// It reads any bytes, and writes those of the plain registers. It stops at the first byte that is neither.
unsigned RegisterBlock::transport_dbg(Payload& payload) {
  const std::uint64_t offset = payload.get_address();
  if (offset >= reg::kEnd || payload.get_data_ptr() == nullptr) return 0;
  const unsigned count = std::min<std::uint64_t>(payload.get_data_length(), reg::kEnd - offset);
  if (payload.is_read()) {
    read(offset, payload.get_data_ptr(), count);
    return count;
  }
  unsigned done = 0;
  for (; payload.is_write() && !in_reset() && done < count && is_plain_register(offset + done); ++done)
    std::as_writable_bytes(std::span(words_))[offset + done] = std::byte{payload.get_data_ptr()[done]};
  return done;
}

void RegisterBlock::read(std::uint32_t offset, unsigned char* data, unsigned count) {
  word(reg::kStatus) = (sequencer_.busy() ? reg::kBusy : 0) | (sequencer_.draining() ? reg::kDraining : 0);
  std::memcpy(data, &std::as_bytes(std::span(words_))[offset], count);
}

tlm::tlm_response_status RegisterBlock::serve(Payload& payload, Instant instant) {
  if (!payload.is_read() && !payload.is_write()) return tlm::TLM_OK_RESPONSE;
  if (const auto status = check_register_access(payload); status != tlm::TLM_OK_RESPONSE) return status;
  if (payload.is_read()) {
    read(payload.get_address(), payload.get_data_ptr(), payload.get_data_length());
    return tlm::TLM_OK_RESPONSE;
  }
  if (in_reset()) return tlm::TLM_GENERIC_ERROR_RESPONSE;
  for (unsigned done = 0; done < payload.get_data_length(); done += 4) {
    const std::uint32_t offset = payload.get_address() + done;
    std::uint32_t value = 0;
    std::memcpy(&value, payload.get_data_ptr() + done, sizeof value);
    if (offset == reg::kControl) {
      if (!command(value, instant)) return tlm::TLM_GENERIC_ERROR_RESPONSE;
    } else if (offset == reg::kInterruptStatus) {
      clear_interrupts(value);
    } else if (offset == reg::kInterruptEnable) {
      word(offset) = value & (reg::kDone | reg::kFault);
      interrupts_changed();
    } else {
      word(offset) = value;
    }
  }
  return tlm::TLM_OK_RESPONSE;
}

// Returns false if it cannot be obeyed.
bool RegisterBlock::command(std::uint32_t control, Instant instant) {
  if (control == reg::kAbort) sequencer_.abort(instant);
  if (control != reg::kStart) return control == 0 || control == reg::kAbort;
  if (sequencer_.busy()) return false;
  start({.kernel = get<Address>(reg::kKernel),
         .arguments = get<Address>(reg::kArguments),
         .shape = {get<Extent>(reg::kGrid), get<Extent>(reg::kBlock), word(reg::kSharedBytes)},
         .not_before = instant});
  return true;
}

}  // namespace heddle
