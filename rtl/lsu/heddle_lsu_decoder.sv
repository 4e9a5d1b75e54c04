// Takes in a request and holds it, with each lane's space and place worked out. Registers that an access
// does not need keep their old values.
module heddle_lsu_decoder (
  input  logic          clk_i,
  input  logic          take_i,
  input  logic [7:0]    tag_i,
  input  logic [2:0]    kind_i,
  input  logic [1:0]    space_i,
  input  logic [4:0]    bytes_i,
  input  logic          sign_extend_i,
  input  logic          transpose_i,
  input  logic [3:0]    atomic_op_i,
  input  logic [2:0]    atomic_type_i,
  input  logic [1:0]    cache_i,
  input  logic [31:0]   lanes_i,
  input  logic [17:0]   shared_base_i,
  input  logic [63:0]   local_base_i,
  input  logic [2047:0] addresses_i,
  input  logic [4095:0] data_i,

  output heddle_lsu_pkg::access_t access_o,
  output logic [31:0]   lanes_o,
  output logic [31:0]   shared_lanes_o,    // of a copy, those that only write zeros
  output logic [31:0]   line_lanes_o,      // global or local
  output logic [31:0]   local_lanes_o,
  output logic [31:0]   misaligned_o,      // with any such lane, the three masks above are empty
  output logic [63:0]   local_base_o,
  output logic [2047:0] line_addresses_o,  // a local one is interleaved, and relative to local_base_o
  output logic [511:0]  shared_words_o,    // 16 bits a lane; of a copy, the destinations
  output logic [255:0]  offsets_o,         // 8 bits a lane: the low bits of its shared or line address
  output logic [255:0]  copy_bytes_o,      // 8 bits a lane
  output logic [4095:0] data_o
);
  logic       is_matrix, is_copy, is_prefetch, has_data;
  logic [2:0] named_size, size;
  logic [3:0] rows;

  assign is_matrix   = kind_i == heddle_bundles_pkg::AccessKindLoadMatrix ||
                       kind_i == heddle_bundles_pkg::AccessKindStoreMatrix;
  assign is_copy     = kind_i == heddle_bundles_pkg::AccessKindCopyAsync;
  assign is_prefetch = kind_i == heddle_bundles_pkg::AccessKindPrefetch;
  assign has_data    = kind_i == heddle_bundles_pkg::AccessKindStore ||
                       kind_i == heddle_bundles_pkg::AccessKindAtomic || kind_i == heddle_bundles_pkg::AccessKindReduce;
  assign named_size  = {bytes_i[4], bytes_i[3] | bytes_i[2], bytes_i[3] | bytes_i[1]};
  assign size        = is_matrix ? 3'd4 : is_prefetch ? 3'd0 : named_size;
  assign rows        = heddle_lsu_pkg::row_mask(named_size);

  function automatic logic [31:0] in_space(input logic [1:0] space, input logic [31:0] window);
    in_space = {32{space_i == space}};
    if (space_i == 2'(heddle_bundles_pkg::SpaceGeneric)) begin
      for (int unsigned lane = 0; lane < 32; lane++) in_space[lane] = addresses_i[lane*64+32 +: 32] == window;
    end
  endfunction

  // Eight lanes name the rows of each matrix.
  function automatic logic [31:0] to_shared(input logic [31:0] lanes);
    if (is_matrix) begin
      to_shared = {{8{rows[3]}}, {8{rows[2]}}, {8{rows[1]}}, {8{rows[0]}}};
    end else if (is_copy) begin
      for (int unsigned lane = 0; lane < 32; lane++) to_shared[lane] = data_i[1024+lane*32 +: 32] == '0;
    end else begin
      to_shared = in_space(2'(heddle_bundles_pkg::SpaceShared), heddle_lsu_pkg::SharedWindow);
    end
    to_shared = to_shared & lanes;
  endfunction

  // Two neighbouring elements of a matrix row, from the fragments that the lanes hold.
  function automatic logic [31:0] matrix_word(input int unsigned matrix, input int unsigned row,
                                              input int unsigned word);
    matrix_word = transpose_i ? {data_i[matrix*1024+(word*8+4)*32+row*16 +: 16],
                                 data_i[matrix*1024+word*8*32+row*16 +: 16]}
                              : data_i[matrix*1024+(row*4+word)*32 +: 32];
  endfunction

  logic [31:0] shared_q, line_q, local_q;

  always_ff @(posedge clk_i) begin : take
    logic [31:0] shared, line, is_local, misaligned;
    logic [63:0] address;
    logic [17:0] in_shared;
    logic [3:0]  low_bits;
    if (take_i) begin
      shared   = to_shared(lanes_i);
      line     = is_matrix ? '0 : lanes_i & ~shared;
      is_local = (is_matrix || is_copy) ? '0
               : lanes_i & in_space(2'(heddle_bundles_pkg::SpaceLocal), heddle_lsu_pkg::LocalWindow);
      low_bits = ~(4'hf << size);
      misaligned = '0;
      for (int unsigned lane = 0; lane < 32; lane++) begin
        address   = addresses_i[lane*64 +: 64];
        in_shared = shared_base_i + (is_copy ? data_i[lane*32 +: 18] : address[17:0]);
        if (line[lane]) begin
          if ((address[3:0] & low_bits) != '0) misaligned[lane] = 1'b1;
          if (is_local[lane]) address = {27'b0, address[31:2], 5'(lane), address[1:0]};
          line_addresses_o[lane*64 +: 64] <= address;
        end
        if (shared[lane] || (is_copy && line[lane])) begin
          if ((in_shared[3:0] & low_bits) != '0) misaligned[lane] = 1'b1;
          shared_words_o[lane*16 +: 16] <= in_shared[17:2];
        end
        offsets_o[lane*8 +: 8] <= {1'b0, shared[lane] ? in_shared[6:0] : address[6:0]};
      end

      access_o <= {tag_i, kind_i, space_i == 2'(heddle_bundles_pkg::SpaceShared), size, rows, sign_extend_i,
                   transpose_i, atomic_op_i, atomic_type_i, cache_i};
      lanes_o      <= lanes_i;
      shared_q     <= is_prefetch ? '0 : shared;
      line_q       <= line;
      local_q      <= is_local;
      misaligned_o <= misaligned;
      local_base_o <= local_base_i;

      if (has_data) begin
        data_o <= data_i;
      end else if (kind_i == heddle_bundles_pkg::AccessKindStoreMatrix) begin
        for (int unsigned lane = 0; lane < 32; lane++) begin
          for (int unsigned word = 0; word < 4; word++) begin
            data_o[word*1024+lane*32 +: 32] <= matrix_word(lane / 8, lane % 8, word);
          end
        end
      end else if (is_copy) begin
        data_o <= '0;
        for (int unsigned lane = 0; lane < 32; lane++) begin
          copy_bytes_o[lane*8 +: 8] <=
              {3'b0, data_i[1024+lane*32 +: 32] < 32'(bytes_i) ? data_i[1024+lane*32 +: 5] : bytes_i};
        end
      end
    end
  end

  assign shared_lanes_o = misaligned_o == '0 ? shared_q : '0;
  assign line_lanes_o   = misaligned_o == '0 ? line_q : '0;
  assign local_lanes_o  = misaligned_o == '0 ? local_q : '0;
endmodule
