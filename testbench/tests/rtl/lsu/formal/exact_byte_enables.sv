// The store aligner, at 32 lanes, for every size and every aligned offset.
module exact_byte_enables (
  input logic [31:0]  lanes,
  input logic [2:0]   size,
  input logic [255:0] offsets,
  input logic [6:0]   index  // of any byte of the line
);
  logic [127:0] enables;
  heddle_lsu_store_aligner dut (
    .lanes_i(lanes), .size_i(size), .first_row_i('0), .offsets_i(offsets), .data_i('0),
    .byte_enables_o(enables), .line_o()
  );

  logic [6:0] within_value;
  logic       stored;
  assign within_value = ~(7'h7f << size);

  always_comb begin
    assume (size <= 3'd4);
    stored = 1'b0;
    for (int lane = 0; lane < 32; lane++) begin
      assume (!lanes[lane] || (offsets[lane*8 +: 7] & within_value) == '0);
      stored = stored || (lanes[lane] && offsets[lane*8 +: 7] == (index & ~within_value));
    end
    assert (enables[index] == stored);
  end
endmodule
