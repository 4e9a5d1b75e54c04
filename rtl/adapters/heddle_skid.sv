// The reader's end of a stream: a register for one item that the block could not take at once. It cuts the
// path of ready, and adds no latency.
module heddle_skid #(
  parameter int unsigned Width = 1
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             valid_i,
  input  logic [Width-1:0] data_i,
  output logic             ready_o,
  output logic             valid_o,
  output logic [Width-1:0] data_o,
  input  logic             ready_i
);
  logic             full_q;
  logic [Width-1:0] data_q;

  assign ready_o = !full_q;
  assign valid_o = full_q || valid_i;
  assign data_o  = full_q ? data_q : data_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) full_q <= 1'b0;
    else         full_q <= valid_o && !ready_i;
  end

  always_ff @(posedge clk_i) begin
    if (!full_q && valid_i) data_q <= data_i;
  end
endmodule
