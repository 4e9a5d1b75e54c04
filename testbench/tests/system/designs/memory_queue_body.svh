// Goes into the shell of the memory queue: one queue for all the schedulers. The key sm.texture.depth picks a flaw.
localparam int Places = 256;
heddle_bundles_pkg::issued_t queue[Places];
logic [7:0] head, tail;
logic valid;
longint unsigned edges = 0;
wire [31:0] flaw = cfg_sm_texture_depth_i;

assign issued_valid_o = valid || (flaw == 2 && issued_valid_i[0]);

always_ff @(posedge clk_i or negedge rst_ni) begin
  if (!rst_ni) begin
    head <= 0;
    tail <= 0;
    valid <= 1'b0;
    dequeued_valid_o <= flaw == 3;
  end else begin
    automatic logic [7:0] next = tail;
    for (int slot = 0; slot < 8; slot++) begin
      if (issued_valid_i[slot]) begin
        queue[next] <= issued_data_i[slot];
        next++;
      end
    end
    tail <= next;
    dequeued_valid_o <= 1'b0;
    if (!valid || issued_ready_i || flaw == 4) begin
      valid <= head != tail;
      if (head != tail) begin
        issued_data_o <= queue[head];
        if (flaw == 5) issued_data_o.op.holds <= 4'd15;
        if (flaw == 6) issued_data_o.op.word <= '0;
        dequeued_valid_o <= 1'b1;
        dequeued_data_o.warps <= 64'd1 << queue[head].warp;
        head <= head + 1;
      end
    end
  end
end

always @(posedge clk_i) begin
  if (rst_ni) begin
    edges <= edges + 1;
    has_had_every_edge : assert (edges + 1 == cycle_i);
  end
end
