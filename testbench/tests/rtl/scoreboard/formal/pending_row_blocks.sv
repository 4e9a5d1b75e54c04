// One warp of four rows, from any state and with any inputs.
module pending_row_blocks (
  input logic        clk_i, rst_ni, retire_valid,
  input logic [35:0] retire_rows,
  input logic [4:0]  operand  // any of the oldest instruction's
);
  logic first;
  heddle_scoreboard #(.NumWarps(1), .NumRows(4), .NumFetches(1), .NumRetires(1)) dut (
    .clk_i, .rst_ni, .cfg_hazard_check_i(1'b1), .retire_valid_i(retire_valid), .retire_rows_i(retire_rows),
    .first_o(first)
  );
  (* hierconn *) wire [1323:0] \dut.state_q ;

  logic [3:0] pending;
  logic [8:0] row;
  logic       waiting, released, blocked_q;
  assign pending  = \dut.state_q [39:36] | \dut.state_q [43:40];
  assign waiting  = \dut.state_q [24:21] != '0 && \dut.state_q [24:21] <= 4'd8;
  assign row      = \dut.state_q [44 + 9*operand +: 9];
  assign released = retire_valid && (retire_rows[8:0] == row || retire_rows[17:9] == row ||
                                     retire_rows[26:18] == row || retire_rows[35:27] == row);

  always_ff @(posedge clk_i) blocked_q <= waiting && operand < 5'd17 && row < 9'd4 && pending[row[1:0]] && !released;

  always_comb begin
    if ($initstate) assume (!rst_ni);
    if (rst_ni && blocked_q) assert (!first);
  end
endmodule
