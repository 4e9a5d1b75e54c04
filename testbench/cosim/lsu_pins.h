#pragma once

#include "heddle/memory_messages.h"
#include "systemc/config/lsu_config.h"
#include "testbench/cosim/rtl_instance.h"

namespace heddle {

inline constexpr const char* kLsuTop = "heddle_lsu";

// The ports of rtl/lsu/heddle_lsu.sv, and their translation from and to the model's messages.
struct LsuPins {
  explicit LsuPins(RtlInstance& instance) : rtl(instance) {}

  void configure(const LsuConfig& config);
  // Null takes `valid` low.
  void offer(const LsuRequest* request);
  void offer(const LineReply* reply);

  // Each reads what counts, given that its `valid` is high.
  void read(LineRequest& line) const;
  void read(LsuResult& result) const;
  LsuEvent event() const;
  LsuEvent copy_event() const;

  RtlInstance& rtl;
  RtlOut<> active{rtl, "active_o"};

  RtlIn<2> cfg_coalescing{rtl, "cfg_coalescing_i"};
  RtlIn<10> cfg_lines_in_flight{rtl, "cfg_lines_in_flight_i"};
  RtlIn<6> cfg_banks{rtl, "cfg_banks_i"};
  RtlIn<> cfg_half_warps{rtl, "cfg_half_warps_i"};
  RtlIn<> cfg_multicast{rtl, "cfg_multicast_i"};
  RtlIn<> cfg_paired_loads{rtl, "cfg_paired_loads_i"};
  RtlIn<4> cfg_wavefront_cycles{rtl, "cfg_wavefront_cycles_i"};

  RtlIn<> req_valid{rtl, "req_valid_i"};
  RtlOut<> req_ready{rtl, "req_ready_o"};
  RtlIn<8> req_tag{rtl, "req_tag_i"};
  RtlIn<3> req_kind{rtl, "req_kind_i"};
  RtlIn<2> req_space{rtl, "req_space_i"};
  RtlIn<5> req_bytes{rtl, "req_bytes_i"};
  RtlIn<> req_sign_extend{rtl, "req_sign_extend_i"};
  RtlIn<> req_transpose{rtl, "req_transpose_i"};
  RtlIn<4> req_atomic_op{rtl, "req_atomic_op_i"};
  RtlIn<3> req_atomic_type{rtl, "req_atomic_type_i"};
  RtlIn<2> req_cache{rtl, "req_cache_i"};
  RtlIn<32> req_lanes{rtl, "req_lanes_i"};
  RtlIn<18> req_shared_base{rtl, "req_shared_base_i"};
  RtlIn<64> req_local_base{rtl, "req_local_base_i"};
  RtlIn<2048> req_addresses{rtl, "req_addresses_i", req_valid};
  RtlIn<4096> req_data{rtl, "req_data_i", req_valid};

  RtlOut<> line_valid{rtl, "line_valid_o"};
  RtlIn<> line_ready{rtl, "line_ready_i"};
  RtlOut<64> line_address{rtl, "line_address_o"};
  RtlOut<9> line_id{rtl, "line_id_o"};
  RtlOut<3> line_op{rtl, "line_op_o"};
  RtlOut<4> line_sectors{rtl, "line_sectors_o"};
  RtlOut<> line_local{rtl, "line_local_o"};
  RtlOut<2> line_cache{rtl, "line_cache_o"};
  RtlOut<4> line_atomic_op{rtl, "line_atomic_op_o"};
  RtlOut<3> line_atomic_type{rtl, "line_atomic_type_o"};
  RtlOut<5> line_atomic_bytes{rtl, "line_atomic_bytes_o"};
  RtlOut<128> line_byte_enables{rtl, "line_byte_enables_o", line_valid};
  RtlOut<1024> line_data{rtl, "line_data_o", line_valid};
  RtlOut<1024> line_compare{rtl, "line_compare_o", line_valid};

  RtlIn<> reply_valid{rtl, "reply_valid_i"};
  RtlOut<> reply_ready{rtl, "reply_ready_o"};
  RtlIn<9> reply_id{rtl, "reply_id_i"};
  RtlIn<1024> reply_data{rtl, "reply_data_i", reply_valid};

  RtlOut<> result_valid{rtl, "result_valid_o"};
  RtlOut<8> result_tag{rtl, "result_tag_o"};
  RtlOut<> result_done{rtl, "result_done_o"};
  RtlOut<4> result_rows{rtl, "result_rows_o"};
  RtlOut<32> result_lanes{rtl, "result_lanes_o"};
  RtlOut<4096> result_data{rtl, "result_data_o", result_valid};

  RtlOut<> release_valid{rtl, "release_valid_o"};
  RtlOut<8> release_tag{rtl, "release_tag_o"};

  RtlOut<> event_valid{rtl, "event_valid_o"};
  RtlOut<8> event_tag{rtl, "event_tag_o"};
  RtlOut<3> event_kind{rtl, "event_kind_o"};
  RtlOut<3> event_spaces{rtl, "event_spaces_o"};
  RtlOut<8> event_global_sectors{rtl, "event_global_sectors_o"};
  RtlOut<8> event_local_sectors{rtl, "event_local_sectors_o"};
  RtlOut<6> event_wavefronts{rtl, "event_wavefronts_o"};
  RtlOut<6> event_conflicts{rtl, "event_conflicts_o"};
  RtlOut<32> event_misaligned{rtl, "event_misaligned_o"};

  RtlOut<> copy_event_valid{rtl, "copy_event_valid_o"};
  RtlOut<8> copy_event_tag{rtl, "copy_event_tag_o"};
  RtlOut<6> copy_event_wavefronts{rtl, "copy_event_wavefronts_o"};
  RtlOut<6> copy_event_conflicts{rtl, "copy_event_conflicts_o"};
};

}  // namespace heddle
