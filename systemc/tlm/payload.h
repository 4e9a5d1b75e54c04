#pragma once

// How Heddle's targets read a generic payload.

#include <algorithm>
#include <cstdint>
#include <span>
#include <tlm>

namespace heddle {

// After this many bytes the address starts again. A width of 0 is what a new payload has, and means none.
inline unsigned streamed_bytes(const tlm::tlm_generic_payload& payload) {
  const unsigned width = payload.get_streaming_width(), length = payload.get_data_length();
  return width == 0 ? length : std::min(width, length);
}

inline bool byte_is_enabled(const tlm::tlm_generic_payload& payload, unsigned offset) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  return enables == nullptr || enables[offset % payload.get_byte_enable_length()] == TLM_BYTE_ENABLED;
}

// TLM_OK_RESPONSE, or what a target whose addresses end with `last_address` must refuse the payload with.
inline tlm::tlm_response_status check_payload(const tlm::tlm_generic_payload& payload,
                                              std::uint64_t last_address) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
  if (!payload.is_read() && !payload.is_write()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  if (payload.get_data_length() == 0) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.get_data_ptr() == nullptr) return tlm::TLM_GENERIC_ERROR_RESPONSE;
  if (payload.get_address() > last_address ||
      streamed_bytes(payload) - 1 > last_address - payload.get_address())
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (payload.get_byte_enable_ptr() == nullptr) return tlm::TLM_OK_RESPONSE;
  const std::span enables(payload.get_byte_enable_ptr(),
                          std::min(payload.get_byte_enable_length(), payload.get_data_length()));
  const auto is_legal = [](unsigned char enable) {
    return enable == TLM_BYTE_ENABLED || enable == TLM_BYTE_DISABLED;
  };
  return !enables.empty() && std::ranges::all_of(enables, is_legal) ? tlm::TLM_OK_RESPONSE
                                                                    : tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
}

}  // namespace heddle
