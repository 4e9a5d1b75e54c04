// Holds an instruction back where the bypass does not reach: until `forward_cycles` after the issue of the
// one `forward_distance` places before it. It keeps the time of each warp's last 16 issues, and not counters,
// so that the clock may stop meanwhile.
module heddle_issue_forwarding #(
  parameter int unsigned SlotBits = 4
) (
  input  logic                                  clk_i,
  input  logic                                  rst_ni,
  input  logic [15:0]                           now_i,

  // A group enters a buffer, at `push_tail_i`. No delay reaches back over a jump.
  input  logic [2:0]                            push_count_i,
  input  logic [SlotBits-1:0]                   push_slot_i,
  input  logic [3:0]                            push_tail_i,
  input  logic                                  push_jumps_i,
  input  logic [4*heddle_issue_pkg::OpBits-1:0] push_ops_i,

  // The oldest instruction of each warp: where it is, whether the scoreboard has marked it, and whether its
  // delay has passed as well.
  input  logic [4*2**SlotBits-1:0]              heads_i,
  input  logic [2**SlotBits-1:0]                marked_i,
  output logic [2**SlotBits-1:0]                ready_o,

  // The picked warp, with its number of marked instructions. It issues one or two.
  input  logic                                  pick_i,
  input  logic [SlotBits-1:0]                   pick_slot_i,
  input  logic [3:0]                            pick_marked_i,
  output logic                                  second_ready_o,
  input  logic                                  second_i,
  output logic                                  active_o  // a marked instruction waits for its delay
);
  localparam int unsigned Slots       = 2**SlotBits;
  localparam int unsigned OpBits      = heddle_issue_pkg::OpBits;
  localparam int unsigned DistanceLsb = heddle_bundles_pkg::MicroOpForwardDistanceLsb;
  localparam int unsigned CyclesLsb   = heddle_bundles_pkg::MicroOpForwardCyclesLsb;
  localparam logic [4:0]  Window      = 5'd16;

  logic [15:0]      delays_q    [Slots*8];   // for each buffered instruction: {cycles, its producer's place}
  logic [15:0]      issued_at_q [Slots*16];
  logic [4:0]       runs_q      [Slots];     // instructions pushed since the last jump, up to Window
  logic [Slots-1:0] ready_q;                 // so that a warp stays ready when the time wraps round

  logic [3:0] pick_head;
  logic [4:0] run;
  logic       third_ready;

  function automatic logic [15:0] delay_of(input logic [1:0] index, input logic [4:0] distance,
                                           input logic [11:0] cycles);
    delay_of = {distance != '0 && distance <= run + 5'(index) ? cycles : 12'd0,
                push_tail_i + 4'(index) - distance[3:0]};
  endfunction

  // For the instruction that is `ahead` places behind a warp's head, if those before it issue in this cycle.
  function automatic logic has_passed(input logic [SlotBits-1:0] slot, input logic [3:0] head,
                                      input logic [1:0] ahead);
    logic [15:0] delay, elapsed;
    delay      = delays_q[{slot, head[2:0] + 3'(ahead)}];
    elapsed    = delay[3:0] - head < 4'(ahead) ? '0 : now_i - issued_at_q[{slot, delay[3:0]}];
    has_passed = delay[15:4] == '0 || elapsed >= 16'(delay[15:4]);
  endfunction

  assign run       = push_jumps_i ? '0 : runs_q[push_slot_i];
  assign pick_head = heads_i[pick_slot_i*4 +: 4];

  always_comb begin
    ready_o = ready_q;
    if ((marked_i & ~ready_q) != '0) begin
      for (int unsigned slot = 0; slot < Slots; slot++) begin
        if (marked_i[slot] && !ready_q[slot])
          ready_o[slot] = has_passed(SlotBits'(slot), heads_i[slot*4 +: 4], 2'd0);
      end
    end
  end

  always_comb begin
    second_ready_o = 1'b0;
    third_ready    = 1'b0;
    if (pick_i && pick_marked_i > 4'd1) second_ready_o = has_passed(pick_slot_i, pick_head, 2'd1);
    if (pick_i && pick_marked_i > 4'd2) third_ready = has_passed(pick_slot_i, pick_head, 2'd2);
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      ready_q  <= '0;
      active_o <= 1'b0;
    end else begin
      ready_q  <= ready_o;
      active_o <= (marked_i & ~ready_o) != '0;
      if (pick_i) ready_q[pick_slot_i] <= second_i ? third_ready : second_ready_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (push_count_i != '0) begin
      runs_q[push_slot_i] <= run + 5'(push_count_i) < Window ? run + 5'(push_count_i) : Window;
      for (int unsigned index = 0; index < 4; index++) begin
        if (3'(index) < push_count_i) begin
          delays_q[{push_slot_i, push_tail_i[2:0] + 3'(index)}] <= delay_of(
              2'(index), push_ops_i[index*OpBits+DistanceLsb +: 5], push_ops_i[index*OpBits+CyclesLsb +: 12]);
        end
      end
    end
    if (pick_i) issued_at_q[{pick_slot_i, pick_head}] <= now_i;
    if (second_i) issued_at_q[{pick_slot_i, pick_head + 4'd1}] <= now_i;
  end
endmodule
