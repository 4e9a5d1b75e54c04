// The bank arbiter, for every configuration and size. Lanes 0, 1, 7 and 31 are in use, on any of the 32 banks, in
// rows 0 and 1024. With eight lanes and every row, z3 takes too long.
module one_word_a_bank (
  input logic [4:0]   bank_mask,
  input logic         half_warps, multicast, may_pair, exclusive,
  input logic [2:0]   size,
  input logic [31:0]  lanes, any_pending,
  input logic [511:0] any_words,
  input logic [4:0]   lane,
  input logic [1:0]   part
);
  logic [31:0]  pending, served, banks;
  logic [511:0] words, rows;
  assign pending = any_pending & 32'h8000_0083;
  assign words   = any_words & {32{16'h801f}};
  heddle_lsu_bank_arbiter dut (
    .bank_mask_i(bank_mask), .half_warps_i(half_warps), .multicast_i(multicast), .may_pair_i(may_pair),
    .exclusive_i(exclusive), .size_i(size), .lanes_i(lanes), .pending_i(pending), .words_i(words),
    .lanes_o(served), .conflict_o(), .banks_o(banks), .rows_o(rows)
  );

  // Any word of any lane.
  logic [1:0]  last;
  logic [15:0] word;
  assign last = size == 3'd4 ? 2'd3 : size == 3'd3 ? 2'd1 : 2'd0;
  assign word = words[{lane, 4'b0} +: 16] | 16'(part);

  always_comb begin
    assume (size <= 3'd4 && part <= last && (words[{lane, 4'b0} +: 2] & last) == '0);
    assume (bank_mask == 5'd3 || bank_mask == 5'd7 || bank_mask == 5'd15 || bank_mask == 5'd31);

    assert ((served & ~pending) == '0);
    assert (pending == '0 || served != '0);
    // A bank has one row, and it is that of every served lane with a word in the bank.
    if (served[lane]) assert (banks[word[4:0]] && rows[{word[4:0], 4'b0} +: 16] == word >> 5);
  end
endmodule
