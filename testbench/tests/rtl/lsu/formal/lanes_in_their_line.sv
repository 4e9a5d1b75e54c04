// The coalescer, at 32 lanes and 64-bit addresses, for every rule and every input.
module lanes_in_their_line (
  input logic [1:0]    rule,
  input logic [2:0]    size,
  input logic          exclusive,
  input logic [31:0]   lanes, local_lanes, pending,
  input logic [2047:0] addresses
);
  logic [31:0] served;
  logic [56:0] line;
  logic [3:0]  sectors;
  logic        is_local;
  heddle_lsu_coalescer dut (
    .rule_i(rule), .size_i(size), .exclusive_i(exclusive), .lanes_i(lanes), .local_lanes_i(local_lanes),
    .pending_i(pending), .addresses_i(addresses), .lanes_o(served), .line_o(line), .sectors_o(sectors),
    .local_o(is_local)
  );

  always_comb begin
    assert ((served & ~pending) == '0);
    assert (pending == '0 || served != '0);
    for (int lane = 0; lane < 32; lane++) begin
      assert (!served[lane] || (addresses[lane*64+7 +: 57] == line && sectors[addresses[lane*64+5 +: 2]] &&
                                local_lanes[lane] == is_local));
    end
  end
endmodule
