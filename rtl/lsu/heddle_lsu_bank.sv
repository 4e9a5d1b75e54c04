// One bank: a plain synchronous RAM with a read port and a write port. A read sees a write of the same cycle.
module heddle_lsu_bank #(
  parameter int unsigned RowBits = 11
) (
  input  logic               clk_i,
  input  logic               read_i,
  input  logic [RowBits-1:0] read_row_i,
  output logic [31:0]        read_data_o,
  input  logic               write_i,
  input  logic [RowBits-1:0] write_row_i,
  input  logic [31:0]        write_data_i
);
  logic [31:0] words_q [2**RowBits];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= (write_i && write_row_i == read_row_i) ? write_data_i : words_q[read_row_i];
    if (write_i) words_q[write_row_i] <= write_data_i;
  end
endmodule
