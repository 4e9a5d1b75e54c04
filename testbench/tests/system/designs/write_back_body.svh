// Goes into the shell of write-back: one late result in a cycle, with readies that wait for their valids.
wire [5:0] offers = {warpgroup_valid_i, barrier_valid_i, texture_valid_i, constant_valid_i,
                     memory1_valid_i, memory0_valid_i};
wire [5:0] grant = offers & -offers;
heddle_bundles_pkg::result_t late;

assign {warpgroup_ready_o, barrier_ready_o, texture_ready_o, constant_ready_o, memory1_ready_o, memory0_ready_o} = grant;
assign late = grant[0] ? memory0_data_i : grant[1] ? memory1_data_i : grant[2] ? constant_data_i :
              grant[3] ? texture_data_i : grant[4] ? barrier_data_i : warpgroup_data_i;

// It needs a while after its reset, as a RAM that is cleared would.
logic [6:0] waking;
assign active_o = waking != 0;
always_ff @(posedge clk_i or negedge rst_ni) begin
  if (!rst_ni) waking <= 100;
  else if (active_o) waking <= waking - 1;
end
always @(posedge clk_i) if (rst_ni && active_o) has_had_its_edges : assert (early_valid_i == 0 && offers == 0);

always_ff @(posedge clk_i or negedge rst_ni) begin
  if (!rst_ni) begin
    write_valid_o  <= '0;
    retire_valid_o <= '0;
  end else begin
    write_valid_o  <= {|offers, 3'b0, early_valid_i};
    retire_valid_o <= {2'b0, |offers, 1'b0};
  end
end

always_ff @(posedge clk_i) begin
  for (int slot = 0; slot < 21; slot++) if (early_valid_i[slot]) write_data_o[slot] <= early_data_i[slot];
  write_data_o[24] <= late;
  retire_data_o[1].warp <= late.warp;
  retire_data_o[1].counter <= late.counter;
  retire_data_o[1].backlog <= 1'b0;
  for (int row = 0; row < 4; row++) retire_data_o[1].rows[row] <= row < late.count ? late.rows[row] : '1;
end
