// The 32 banks. A wavefront reads its words at the clock edge. In the next cycle they are on line_o, and a store
// or an atomic writes them back changed, in time for the following wavefront to read.
module heddle_lsu_shared_memory #(
  parameter int unsigned RowBits = 11
) (
  input  logic          clk_i,
  input  logic          rst_ni,
  input  logic [31:0]   banks_i,  // none while there is no wavefront
  input  logic [511:0]  rows_i,   // 16 bits a bank
  input  logic          write_i,
  input  logic          copy_i,   // writes whole words, from copy_data_i
  input  logic          atomic_i,
  input  logic [3:0]    atomic_op_i,
  input  logic          signed_i,
  input  logic          wide_i,
  input  logic [127:0]  byte_enables_i,
  input  logic [1023:0] data_i,
  input  logic [1023:0] copy_data_i,
  input  logic [1023:0] compare_i,
  output logic [1023:0] line_o,
  output logic          writing_o
);
  logic [31:0]   written_q;
  // Each bank's field is wider than a row number, which keeps it aligned and so quick to simulate.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [511:0]  rows_q;
  /* verilator lint_on UNUSEDSIGNAL */
  logic          atomic_q, signed_q, wide_q;
  logic [3:0]    atomic_op_q;
  logic [127:0]  byte_enables_q;
  logic [1023:0] data_q, compare_q, updated;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) written_q <= '0;
    else         written_q <= write_i ? banks_i : '0;
  end
  assign writing_o = written_q != '0;

  always_ff @(posedge clk_i) begin
    if (write_i && banks_i != '0) begin
      rows_q      <= rows_i;
      atomic_q    <= atomic_i;
      atomic_op_q <= atomic_op_i;
      signed_q    <= signed_i;
      wide_q      <= wide_i;
      if (copy_i) begin
        byte_enables_q <= '1;
        data_q         <= copy_data_i;
      end else begin
        byte_enables_q <= byte_enables_i;
        data_q         <= data_i;
      end
      if (atomic_i) compare_q <= compare_i;
    end
  end

  heddle_lsu_bank_update u_update (
    .enable_i(writing_o), .atomic_i(atomic_q), .op_i(atomic_op_q), .signed_i(signed_q), .wide_i(wide_q),
    .byte_enables_i(byte_enables_q), .old_i(line_o), .data_i(data_q), .compare_i(compare_q), .new_o(updated)
  );

  for (genvar bank = 0; bank < 32; bank++) begin : g_bank
    heddle_lsu_bank #(.RowBits(RowBits)) u_bank (
      .clk_i,
      .read_i(banks_i[bank]), .read_row_i(rows_i[bank*16 +: RowBits]), .read_data_o(line_o[bank*32 +: 32]),
      .write_i(written_q[bank]), .write_row_i(rows_q[bank*16 +: RowBits]), .write_data_i(updated[bank*32 +: 32])
    );
  end
endmodule
