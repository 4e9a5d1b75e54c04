// A first-in, first-out queue. An item can leave Latency edges after it entered, at the earliest.
// Every output is logic on registers alone.
module heddle_axi_queue #(
  parameter int unsigned Bits    = 8,
  parameter int unsigned Depth   = 4,
  parameter int unsigned Latency = 1
) (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic            in_valid_i,
  output logic            in_ready_o,
  input  logic [Bits-1:0] in_data_i,
  output logic            out_valid_o,
  input  logic            out_ready_i,
  output logic [Bits-1:0] out_data_o
);
  localparam int unsigned SlotBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam int unsigned WaitBits = Latency > 1 ? $clog2(Latency) : 1;
  localparam logic [SlotBits-1:0] LastSlot = SlotBits'(Depth - 1);

  logic [Bits-1:0]     items_q[Depth];
  logic [SlotBits-1:0] head_q, tail_q;
  logic [Depth-1:0]    full, due;
  logic                push, pop;

  assign in_ready_o  = !full[tail_q];
  assign out_valid_o = full[head_q] && due[head_q];
  assign out_data_o  = items_q[head_q];
  assign push        = in_valid_i && in_ready_o;
  assign pop         = out_valid_o && out_ready_i;

  for (genvar slot = 0; slot < Depth; slot++) begin : gen_slot
    logic                full_q;
    logic [WaitBits-1:0] wait_q;

    assign full[slot] = full_q;
    assign due[slot]  = wait_q == '0;

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) begin
        full_q <= 1'b0;
        wait_q <= '0;
      end else if (push && tail_q == SlotBits'(slot)) begin
        full_q <= 1'b1;
        wait_q <= WaitBits'(Latency - 1);
      end else begin
        if (pop && head_q == SlotBits'(slot)) full_q <= 1'b0;
        if (!due[slot]) wait_q <= wait_q - 1'b1;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (push) items_q[tail_q] <= in_data_i;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end else begin
      if (push) tail_q <= tail_q == LastSlot ? '0 : tail_q + 1'b1;
      if (pop)  head_q <= head_q == LastSlot ? '0 : head_q + 1'b1;
    end
  end
endmodule
