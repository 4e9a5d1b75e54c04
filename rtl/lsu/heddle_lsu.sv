// The load/store unit. It holds one access and one reply. In each cycle the access may send a line request, and
// one of the two may enter the data path: banks or reply, then extraction, then the result.
// docs/lsu.md describes the ports and the timing. The parameters are maxima; the cfg pins select the chip.
module heddle_lsu #(
  parameter int unsigned TagBits = 8,
  parameter int unsigned IdBits  = 10,
  parameter int unsigned RowBits = 11  // shared memory has 2**RowBits rows of 128 bytes
) (
  input  logic          clk_i,
  input  logic          rst_ni,
  output logic          active_o,  // while it is low, the clock may be stopped

  // Steady from a clock edge during reset onwards.
  input  logic [1:0]    cfg_coalescing_i,
  input  logic [10:0]   cfg_lines_in_flight_i,
  input  logic          cfg_gather_i,
  input  logic [5:0]    cfg_banks_i,
  input  logic          cfg_half_warps_i,
  input  logic          cfg_multicast_i,
  input  logic          cfg_paired_loads_i,
  input  logic [3:0]    cfg_wavefront_cycles_i,

  input  logic          req_valid_i,
  output logic          req_ready_o,
  input  logic [7:0]    req_tag_i,
  input  logic [2:0]    req_kind_i,
  input  logic [1:0]    req_space_i,
  input  logic [4:0]    req_bytes_i,
  input  logic          req_sign_extend_i,
  input  logic          req_transpose_i,
  input  logic [3:0]    req_atomic_op_i,
  input  logic [2:0]    req_atomic_type_i,
  input  logic [1:0]    req_cache_i,
  input  logic [31:0]   req_lanes_i,
  input  logic [17:0]   req_shared_base_i,
  input  logic [63:0]   req_local_base_i,
  input  logic [2047:0] req_addresses_i,
  input  logic [4095:0] req_data_i,

  output logic          line_valid_o,
  input  logic          line_ready_i,
  output logic [63:0]   line_address_o,
  output logic [9:0]    line_id_o,
  output logic [2:0]    line_op_o,
  output logic [3:0]    line_sectors_o,
  output logic          line_local_o,
  output logic [1:0]    line_cache_o,
  output logic [3:0]    line_atomic_op_o,
  output logic [2:0]    line_atomic_type_o,
  output logic [4:0]    line_atomic_bytes_o,
  output logic [127:0]  line_byte_enables_o,
  output logic [1023:0] line_data_o,
  output logic [1023:0] line_compare_o,
  output logic          line_more_o,
  output logic [11:0]   line_further_sectors_o,
  output logic [95:0]   line_further_words_o,
  output logic [191:0]  line_further_addresses_o,

  input  logic          reply_valid_i,
  output logic          reply_ready_o,
  input  logic [9:0]    reply_id_i,
  input  logic [1023:0] reply_data_i,

  output logic          result_valid_o,
  output logic [7:0]    result_tag_o,
  output logic          result_done_o,
  output logic [3:0]    result_rows_o,
  output logic [31:0]   result_lanes_o,
  output logic [4095:0] result_data_o,

  // The end of an access that brings nothing back.
  output logic          release_valid_o,
  output logic [7:0]    release_tag_o,

  output logic          event_valid_o,
  output logic [7:0]    event_tag_o,
  output logic [2:0]    event_kind_o,
  output logic [2:0]    event_spaces_o,  // local, shared, global
  output logic [7:0]    event_global_sectors_o,
  output logic [7:0]    event_local_sectors_o,
  output logic [5:0]    event_wavefronts_o,
  output logic [5:0]    event_conflicts_o,
  output logic [31:0]   event_misaligned_o,
  output logic [7:0]    event_requests_o,

  output logic          copy_event_valid_o,
  output logic [7:0]    copy_event_tag_o,
  output logic [5:0]    copy_event_wavefronts_o,
  output logic [5:0]    copy_event_conflicts_o
);
  // Registering the configuration keeps its pins off every path.
  logic [1:0]      coalescing_q;
  logic [IdBits:0] capacity_q;
  logic [4:0]      bank_mask_q;
  logic            gather_q, half_warps_q, multicast_q, paired_loads_q;
  logic [3:0]      wavefront_cycles_q;

  always_ff @(posedge clk_i) begin
    coalescing_q       <= cfg_coalescing_i;
    capacity_q         <= cfg_lines_in_flight_i[IdBits:0];
    gather_q           <= cfg_gather_i && cfg_coalescing_i == heddle_bundles_pkg::CoalescingSectors;
    bank_mask_q        <= 5'(cfg_banks_i - 6'd1);
    half_warps_q       <= cfg_half_warps_i;
    multicast_q        <= cfg_multicast_i;
    paired_loads_q     <= cfg_paired_loads_i;
    wavefront_cycles_q <= cfg_wavefront_cycles_i;
  end

  // ---- The held access

  heddle_lsu_pkg::access_t access;
  logic [31:0]   lanes, shared_lanes, line_lanes, local_lanes;
  logic [63:0]   local_base;
  logic [2047:0] line_addresses;
  logic [511:0]  shared_words;
  logic [255:0]  offsets, copy_bytes;
  logic [4095:0] data;

  heddle_lsu_decoder u_decoder (
    .clk_i, .take_i(req_valid_i && req_ready_o), .tag_i(req_tag_i), .kind_i(req_kind_i), .space_i(req_space_i),
    .bytes_i(req_bytes_i), .sign_extend_i(req_sign_extend_i), .transpose_i(req_transpose_i),
    .atomic_op_i(req_atomic_op_i), .atomic_type_i(req_atomic_type_i), .cache_i(req_cache_i), .lanes_i(req_lanes_i),
    .shared_base_i(req_shared_base_i), .local_base_i(req_local_base_i), .addresses_i(req_addresses_i),
    .data_i(req_data_i),
    .access_o(access), .lanes_o(lanes), .shared_lanes_o(shared_lanes), .line_lanes_o(line_lanes),
    .local_lanes_o(local_lanes), .misaligned_o(event_misaligned_o), .local_base_o(local_base),
    .line_addresses_o(line_addresses), .shared_words_o(shared_words), .offsets_o(offsets),
    .copy_bytes_o(copy_bytes), .data_o(data)
  );

  logic is_atomic, is_load_matrix, is_copy, returns_data, needs_replies, swaps;
  logic [1:0] last_word;

  assign is_atomic      = access.kind == heddle_bundles_pkg::AccessKindAtomic ||
                          access.kind == heddle_bundles_pkg::AccessKindReduce;
  assign is_load_matrix = access.kind == heddle_bundles_pkg::AccessKindLoadMatrix;
  assign is_copy        = access.kind == heddle_bundles_pkg::AccessKindCopyAsync;
  assign returns_data   = access.kind == heddle_bundles_pkg::AccessKindLoad ||
                          access.kind == heddle_bundles_pkg::AccessKindAtomic || is_load_matrix;
  assign needs_replies  = returns_data || is_copy;
  assign swaps          = is_atomic && access.atomic_op == heddle_bundles_pkg::AtomicOpCompareAndSwap;
  assign last_word      = heddle_lsu_pkg::last_word(access.size);

  // ---- The held reply, and what the tracker remembers of it

  logic [1023:0]      reply_data_q;
  logic [TagBits-1:0] reply_tag;
  logic [31:0]        reply_lanes;
  logic [1:0]         reply_word;
  logic [2:0]         reply_size;
  logic               reply_local, reply_sign_extend, reply_is_copy, reply_is_last;
  logic [511:0]       reply_shared_words;
  logic [255:0]       reply_offsets, reply_copy_bytes;

  always_ff @(posedge clk_i) begin
    if (reply_valid_i && reply_ready_o) reply_data_q <= reply_data_i;
  end

  // ---- Control

  logic        access_valid, access_done, reply_turn, reply_done, control_active;
  logic [31:0] bank_pending, bank_lanes, line_pending, line_served;
  logic        bank_conflict, last_wavefront, id_ready, first_line, last_line;
  logic [1:0]  word;

  heddle_lsu_control u_control (
    .clk_i, .rst_ni, .wavefront_cycles_i(wavefront_cycles_q),
    .req_valid_i, .req_ready_o, .reply_valid_i, .reply_ready_o, .line_valid_o, .line_ready_i,
    .shared_lanes_i(shared_lanes), .line_lanes_i(line_lanes), .last_word_i(last_word),
    .needs_replies_i(needs_replies), .id_ready_i(id_ready), .reply_lanes_i(reply_lanes),
    .reply_is_copy_i(reply_is_copy), .access_valid_o(access_valid), .reply_turn_o(reply_turn),
    .bank_pending_o(bank_pending), .bank_lanes_i(bank_lanes), .bank_conflict_i(bank_conflict),
    .last_wavefront_o(last_wavefront),
    .line_pending_o(line_pending), .line_served_i(line_served), .line_local_i(line_local_o),
    .line_sectors_i({line_further_sectors_o, line_sectors_o}),
    .word_o(word), .first_line_o(first_line), .last_line_o(last_line),
    .access_done_o(access_done), .reply_done_o(reply_done),
    .copy_wavefronts_o(copy_event_wavefronts_o), .copy_conflicts_o(copy_event_conflicts_o),
    .wavefronts_o(event_wavefronts_o), .conflicts_o(event_conflicts_o), .requests_o(event_requests_o),
    .global_sectors_o(event_global_sectors_o), .local_sectors_o(event_local_sectors_o), .active_o(control_active)
  );

  // A shared instruction counts as a request even with no lanes, as on the H100.
  assign event_valid_o  = access_done;
  assign event_tag_o    = access.tag;
  assign event_kind_o   = access.kind;
  assign event_spaces_o = {local_lanes != '0, !is_copy && (access.in_shared || shared_lanes != '0),
                           (line_lanes & ~local_lanes) != '0};

  assign release_valid_o = access_done && !(needs_replies && line_lanes != '0) &&
                           !(returns_data && shared_lanes != '0);
  assign release_tag_o   = access.tag;

  assign copy_event_valid_o = reply_done && reply_is_copy;
  assign copy_event_tag_o   = 8'(reply_tag);

  // ---- Global and local lanes

  logic [56:0]       line;
  logic [2:0]        line_size;
  logic [IdBits-1:0] id;
  logic [31:0]       coalesced_lanes, first_lanes, further_lanes;
  logic              may_gather;

  heddle_lsu_coalescer u_coalescer (
    .rule_i(coalescing_q), .size_i(access.size), .exclusive_i(is_atomic), .lanes_i(line_lanes),
    .local_lanes_i(local_lanes), .pending_i(line_pending), .addresses_i(line_addresses),
    .lanes_o(coalesced_lanes), .line_o(line), .sectors_o(line_sectors_o), .local_o(line_local_o)
  );

  logic [63:0]  copy_sectors;
  logic [415:0] copy_places;

  for (genvar lane = 0; lane < 32; lane++) begin : g_copy_lane
    assign copy_sectors[lane*2 +: 2]  = line_addresses[lane*64+5 +: 2];
    assign copy_places[lane*13 +: 13] = shared_words[lane*16+3 +: 13];
  end

  heddle_lsu_copy_splitter u_copy_splitter (
    .enable_i(is_copy && access.cache == heddle_bundles_pkg::CachePolicyBypassL1), .lanes_i(coalesced_lanes),
    .sectors_i(copy_sectors), .places_i(copy_places), .lanes_o(first_lanes)
  );

  assign may_gather = gather_q && access.kind == heddle_bundles_pkg::AccessKindLoad && local_lanes == '0 &&
                      access.cache != heddle_bundles_pkg::CachePolicyBypassL1;

  heddle_lsu_gatherer u_gatherer (
    .size_i(access.size), .first_line_i(line[18:0]), .first_lanes_i(first_lanes),
    .pending_i(may_gather ? line_pending & ~first_lanes : '0), .addresses_i(line_addresses), .lanes_o(further_lanes),
    .sectors_o(line_further_sectors_o), .words_o(line_further_words_o), .addresses_o(line_further_addresses_o)
  );

  assign line_served         = first_lanes | further_lanes;
  assign line_more_o         = !last_line;
  assign line_size           = heddle_lsu_pkg::line_size(access.size, line_local_o);
  assign line_address_o      = {line + 57'(word), 7'b0} + (line_local_o ? local_base : '0);
  assign line_id_o           = needs_replies ? 10'(id) : '0;
  assign line_cache_o        = access.cache;
  assign line_atomic_op_o    = access.atomic_op;
  assign line_atomic_type_o  = access.atomic_type;
  assign line_atomic_bytes_o = 5'd1 << line_size;

  always_comb begin
    case (access.kind)
      heddle_bundles_pkg::AccessKindStore:    line_op_o = heddle_bundles_pkg::LineOpWrite;
      heddle_bundles_pkg::AccessKindAtomic:   line_op_o = heddle_bundles_pkg::LineOpAtomic;
      heddle_bundles_pkg::AccessKindReduce:   line_op_o = heddle_bundles_pkg::LineOpReduce;
      heddle_bundles_pkg::AccessKindPrefetch: line_op_o = heddle_bundles_pkg::LineOpPrefetch;
      default:                                line_op_o = heddle_bundles_pkg::LineOpRead;
    endcase
  end

  heddle_lsu_tracker #(.TagBits(TagBits), .IdBits(IdBits), .LineBits(3 + 32), .AccessBits(5 + 32 * 32)) u_tracker (
    .clk_i, .rst_ni, .capacity_i(capacity_q),
    .add_ready_o(id_ready), .add_id_o(id), .add_i(line_valid_o && line_ready_i && needs_replies),
    .add_first_i(first_line), .add_tag_i(access.tag[TagBits-1:0]), .add_line_i({line_local_o, word, line_served}),
    .add_access_i({is_copy, access.sign_extend, access.size, copy_bytes, shared_words, offsets}),
    .take_i(reply_valid_i && reply_ready_o), .take_id_i(reply_id_i[IdBits-1:0]),
    .tag_o(reply_tag), .line_o({reply_local, reply_word, reply_lanes}),
    .access_o({reply_is_copy, reply_sign_extend, reply_size, reply_copy_bytes, reply_shared_words, reply_offsets}),
    .last_o(reply_is_last), .settle_i(reply_done)
  );

  // ---- Shared lanes, and a copy's way into the banks

  logic [31:0]   banks, access_bank_lanes;
  logic [511:0]  bank_words, rows;
  logic [1023:0] copy_line, bank_line;
  logic          banks_writing;

  assign bank_words        = reply_turn ? reply_shared_words : shared_words;
  assign access_bank_lanes = reply_turn ? '0 : bank_lanes;

  heddle_lsu_bank_arbiter u_bank_arbiter (
    .bank_mask_i(bank_mask_q), .half_warps_i(half_warps_q), .multicast_i(multicast_q),
    .may_pair_i(paired_loads_q && !reply_turn && access.kind == heddle_bundles_pkg::AccessKindLoad),
    .exclusive_i(!reply_turn && is_atomic), .size_i(reply_turn ? reply_size : access.size),
    .lanes_i(shared_lanes), .pending_i(bank_pending), .words_i(bank_words),
    .lanes_o(bank_lanes), .conflict_o(bank_conflict), .banks_o(banks), .rows_o(rows)
  );

  // An access's wavefronts and its line requests never overlap, so they share the aligners.
  logic [31:0] stored_lanes;
  logic [2:0]  stored_size;
  logic        writes_banks, writes_lines;

  assign writes_banks = is_atomic || !returns_data;
  assign writes_lines = is_atomic || access.kind == heddle_bundles_pkg::AccessKindStore;
  assign stored_lanes = (writes_banks ? access_bank_lanes : '0) | (writes_lines ? first_lanes : '0);
  assign stored_size  = line_pending != '0 ? line_size : access.size;

  heddle_lsu_store_aligner u_store_aligner (
    .lanes_i(stored_lanes), .size_i(stored_size), .first_row_i(word), .offsets_i(offsets), .data_i(data),
    .byte_enables_o(line_byte_enables_o), .line_o(line_data_o)
  );

  logic [127:0] unused_compare_enables;
  heddle_lsu_store_aligner u_compare_aligner (
    .lanes_i(swaps ? stored_lanes : '0), .size_i(stored_size), .first_row_i(word + last_word + 2'd1),
    .offsets_i(offsets), .data_i(data), .byte_enables_o(unused_compare_enables), .line_o(line_compare_o)
  );

  heddle_lsu_copy_aligner u_copy_aligner (
    .lanes_i(reply_turn ? bank_lanes : '0), .size_i(reply_size), .offsets_i(reply_offsets),
    .words_i(reply_shared_words), .copy_bytes_i(reply_copy_bytes), .line_i(reply_data_q), .line_o(copy_line)
  );

  heddle_lsu_shared_memory #(.RowBits(RowBits)) u_shared_memory (
    .clk_i, .rst_ni, .banks_i(banks), .rows_i(rows), .write_i(reply_turn || writes_banks), .copy_i(reply_turn),
    .atomic_i(!reply_turn && is_atomic), .atomic_op_i(access.atomic_op),
    .signed_i(access.atomic_type == heddle_bundles_pkg::AtomicTypeSigned), .wide_i(access.size == 3'd3),
    .byte_enables_i(line_byte_enables_o), .data_i(line_data_o), .copy_data_i(copy_line), .compare_i(line_compare_o),
    .line_o(bank_line), .writing_o(banks_writing)
  );

  // ---- The data path: a line and its lanes, then the result

  heddle_lsu_pkg::format_t format_q;
  heddle_lsu_pkg::result_t staged_q, result_q;
  logic [31:0]   extract_lanes_q;
  logic [255:0]  extract_offsets_q;
  logic [1023:0] reply_line_q, extract_line;
  logic          staged_valid_q, from_reply_q, clear_q, matrix_q, transpose_q;
  logic          reply_ends_access;
  logic [2:0]    reply_line_size;

  assign reply_ends_access = reply_is_last && !(access_valid && access.tag[TagBits-1:0] == reply_tag);
  assign reply_line_size   = heddle_lsu_pkg::line_size(reply_size, reply_local);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      extract_lanes_q <= '0;
      staged_valid_q  <= 1'b0;
      result_valid_o  <= 1'b0;
    end else begin
      if (reply_turn) begin
        extract_lanes_q <= reply_is_copy ? '0 : reply_lanes;
        staged_valid_q  <= reply_done && (!reply_is_copy || reply_ends_access);
      end else begin
        extract_lanes_q <= returns_data ? bank_lanes : '0;
        staged_valid_q  <= returns_data && last_wavefront;
      end
      result_valid_o <= staged_valid_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (reply_turn) begin
      reply_line_q      <= reply_data_q;
      extract_offsets_q <= reply_offsets;
      format_q          <= {reply_line_size, reply_sign_extend, reply_word};
      {from_reply_q, clear_q, matrix_q, transpose_q} <= 4'b1000;
      staged_q <= {8'(reply_tag), reply_ends_access,
                   reply_is_copy ? 36'b0 : {heddle_lsu_pkg::row_mask(reply_line_size) << reply_word, reply_lanes}};
    end else if (bank_lanes != '0) begin
      extract_offsets_q <= offsets;
      format_q          <= {access.size, access.sign_extend, 2'd0};
      {from_reply_q, clear_q, matrix_q, transpose_q} <=
          {1'b0, is_load_matrix && event_wavefronts_o == 6'd1, is_load_matrix, access.transpose};
      staged_q <= {access.tag, line_lanes == '0, access.rows, is_load_matrix ? lanes : shared_lanes};
    end
    if (staged_valid_q) result_q <= staged_q;
  end

  assign extract_line = from_reply_q ? reply_line_q : bank_line;

  heddle_lsu_load_extractor u_load_extractor (
    .clk_i, .lanes_i(extract_lanes_q), .clear_i(clear_q), .matrix_i(matrix_q), .transpose_i(transpose_q),
    .format_i(format_q), .offsets_i(extract_offsets_q), .line_i(extract_line), .data_o(result_data_o)
  );

  assign result_tag_o   = result_q.tag;
  assign result_done_o  = result_q.done;
  assign result_rows_o  = result_q.rows;
  assign result_lanes_o = result_q.lanes;

  assign active_o = control_active || banks_writing || extract_lanes_q != '0 || staged_valid_q || result_valid_o;

`ifndef SYNTHESIS
  logic        line_stalled_q, req_stalled_q, reply_stalled_q;
  logic [80:0] stalled_line_q;
  logic [7:0]  stalled_tag_q;
  logic [9:0]  stalled_id_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {line_stalled_q, req_stalled_q, reply_stalled_q} <= '0;
      {stalled_line_q, stalled_tag_q, stalled_id_q}    <= '0;
    end else begin
      line_stalled_q  <= line_valid_o && !line_ready_i;
      req_stalled_q   <= req_valid_i && !req_ready_o;
      reply_stalled_q <= reply_valid_i && !reply_ready_o;
      stalled_line_q  <= {line_id_o, line_op_o, line_sectors_o, line_address_o};
      stalled_tag_q   <= req_tag_i;
      stalled_id_q    <= reply_id_i;

      stalled_request_holds: assume (!req_stalled_q || (req_valid_i && req_tag_i == stalled_tag_q));
      stalled_reply_holds: assume (!reply_stalled_q || (reply_valid_i && reply_id_i == stalled_id_q));
      request_has_a_legal_size: assume (!req_valid_i || req_kind_i == heddle_bundles_pkg::AccessKindPrefetch ||
                                        (req_bytes_i != '0 && (req_bytes_i & (req_bytes_i - 5'd1)) == '0));
      bases_are_aligned: assume (!req_valid_i || (req_shared_base_i[3:0] == '0 && req_local_base_i[6:0] == '0));
      shared_atomic_is_an_integer_of_4_or_8_bytes: assume (
          !(access_valid && is_atomic && shared_lanes != '0) ||
          (access.size[2:1] == 2'b01 && access.atomic_type <= heddle_bundles_pkg::AtomicTypeSigned));

      stalled_line_holds: assert (!line_stalled_q || (line_valid_o &&
                                  stalled_line_q == {line_id_o, line_op_o, line_sectors_o, line_address_o}));
      line_has_a_sector: assert (!line_valid_o || line_sectors_o != '0);
      wavefront_has_a_bank: assert ((bank_lanes == '0) == (banks == '0));
      aligners_have_one_user: assert (access_bank_lanes == '0 || line_served == '0);
      access_ends_once: assert (!(release_valid_o && result_valid_o && result_tag_o == release_tag_o));
      result_has_a_purpose: assert (!result_valid_o || result_done_o || result_lanes_o != '0);
    end
  end
`endif
endmodule
