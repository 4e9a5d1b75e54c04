// The simplest DRAM channel: it serves one request at a time, and knows nothing of rows or banks.
module heddle_dram
  import heddle_bundles_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_ni,
  input  logic          request_valid_i,
  input  dram_request_t request_data_i,
  output logic          request_ready_o,
  output logic          reply_valid_o,
  output dram_reply_t   reply_data_o,
  input  logic          reply_ready_i,
  output logic          cell_write_valid_o,
  output cell_write_t   cell_write_data_o,
  output logic          cell_read_valid_o,
  output cell_read_t    cell_read_data_o,
  input  logic          cell_data_valid_i,
  input  cell_data_t    cell_data_data_i,
  output logic          active_o
);
  logic busy_q;
  logic takes;
  logic unused_sectors;

  assign request_ready_o = !busy_q;
  assign active_o = busy_q;
  assign takes = request_valid_i && request_ready_o;
  assign unused_sectors = ^request_data_i.sectors;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      busy_q <= 1'b0;
      reply_valid_o <= 1'b0;
      cell_write_valid_o <= 1'b0;
      cell_read_valid_o <= 1'b0;
    end else begin
      cell_write_valid_o <= takes && request_data_i.write;
      cell_read_valid_o <= takes && !request_data_i.write;
      if (takes) busy_q <= 1'b1;
      if (cell_write_valid_o || cell_data_valid_i) reply_valid_o <= 1'b1;
      if (reply_valid_o && reply_ready_i) {busy_q, reply_valid_o} <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (takes) begin
      cell_write_data_o <= '{address: request_data_i.address, byte_enables: request_data_i.byte_enables,
                             data: request_data_i.data};
      cell_read_data_o <= '{address: request_data_i.address, id: request_data_i.id};
      reply_data_o.id <= request_data_i.id;
    end
    if (cell_data_valid_i) reply_data_o <= '{id: cell_data_data_i.id, data: cell_data_data_i.data};
  end
endmodule
