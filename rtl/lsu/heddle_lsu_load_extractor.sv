// Picks lanes' values out of a line, extends them, and gathers them over as many cycles as an access takes.
// The gathered values are on data_o in the next cycle.
module heddle_lsu_load_extractor (
  input  logic          clk_i,
  input  logic [31:0]   lanes_i,
  input  logic          clear_i,      // zeros for the other lanes
  input  logic          matrix_i,     // lane 8m + r loads row r of matrix m, and data_o has the fragments
  input  logic          transpose_i,
  input  heddle_lsu_pkg::format_t format_i,
  input  logic [255:0]  offsets_i,    // 8 bits a lane
  input  logic [1023:0] line_i,
  output logic [4095:0] data_o
);
  logic [4095:0] rows_q;
  logic          matrix_q, transpose_q;

  function automatic logic [31:0] extend(input logic [31:0] word, input logic [1:0] offset);
    logic [15:0] half;
    logic [7:0]  octet;
    half  = offset[1] ? word[31:16] : word[15:0];
    octet = offset[0] ? half[15:8] : half[7:0];
    case (format_i.size)
      3'd0:    extend = {{24{format_i.sign_extend && octet[7]}}, octet};
      3'd1:    extend = {{16{format_i.sign_extend && half[15]}}, half};
      default: extend = word;
    endcase
  endfunction

  always_ff @(posedge clk_i) begin : gather
    logic [6:0]  offset;
    logic [31:0] first;
    if (lanes_i != '0) begin
      matrix_q    <= matrix_i;
      transpose_q <= transpose_i;
      if (clear_i) rows_q <= '0;
      for (int unsigned lane = 0; lane < 32; lane++) begin
        offset = offsets_i[lane*8 +: 7];
        if (lanes_i[lane]) begin
          first = extend(line_i[{offset[6:2], 5'd0} +: 32], offset[1:0]);
          case (format_i.first_row)
            2'd0: rows_q[lane*32 +: 32]      <= first;
            2'd1: rows_q[1024+lane*32 +: 32] <= first;
            2'd2: rows_q[2048+lane*32 +: 32] <= first;
            2'd3: rows_q[3072+lane*32 +: 32] <= first;
          endcase
          if (format_i.size > 3'd2) rows_q[1024+lane*32 +: 32] <= line_i[{offset[6:3], 6'd32} +: 32];
          if (format_i.size > 3'd3) begin
            rows_q[2048+lane*32 +: 32] <= line_i[{offset[6:4], 7'd64} +: 32];
            rows_q[3072+lane*32 +: 32] <= line_i[{offset[6:4], 7'd96} +: 32];
          end
        end
      end
    end
  end

  // Lane 4g + t gets elements 2t and 2t + 1 of row g, or transposed, of column g.
  function automatic logic [31:0] fragment(input int unsigned matrix, input int unsigned g, input int unsigned t);
    fragment = transpose_q ? {rows_q[g/2*1024+(matrix*8+t*2+1)*32+g%2*16 +: 16],
                              rows_q[g/2*1024+(matrix*8+t*2)*32+g%2*16 +: 16]}
                           : rows_q[t*1024+(matrix*8+g)*32 +: 32];
  endfunction

  always_comb begin
    data_o = rows_q;
    if (matrix_q) begin
      for (int unsigned matrix = 0; matrix < 4; matrix++) begin
        for (int unsigned lane = 0; lane < 32; lane++) begin
          data_o[matrix*1024+lane*32 +: 32] = fragment(matrix, lane / 4, lane % 4);
        end
      end
    end
  end
endmodule
