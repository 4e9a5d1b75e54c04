// The paths of a quarter of the warps, in a memory. It takes one step in a cycle and answers from registers.
module heddle_sync_stack_bank #(
  parameter int unsigned SlotBits               = 4,
  parameter int unsigned NumEntries             = 64,
  parameter int unsigned NumReconvergencePoints = 32
) (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic independent_i,

  input  logic                start_valid_i,
  input  logic [SlotBits-1:0] start_slot_i,
  input  logic [31:0]         start_lanes_i,

  input  logic                step_valid_i,
  input  logic [SlotBits-1:0] step_slot_i,
  input  logic [3:0]          step_action_i,
  input  logic [31:0]         step_pc_i,
  input  logic [31:0]         step_target_i,
  input  logic [31:0]         step_lanes_i,
  input  logic                step_last_i,

  output logic                redirect_valid_o,
  output logic [SlotBits-1:0] redirect_slot_o,
  output logic [31:0]         redirect_pc_o,
  output logic [31:0]         redirect_active_o,
  output logic                redirect_at_barrier_o,
  output logic                redirect_exited_o
);
  /*verilator no_inline_module*/
  localparam int unsigned HeadBits  = heddle_sync_stack_pkg::HeadBits;
  localparam int unsigned TableBits = NumEntries * heddle_sync_stack_pkg::EntryBits;

  logic [HeadBits-1:0]  heads_q   [2**SlotBits];
  logic [TableBits-1:0] entries_q [2**SlotBits];

  heddle_sync_stack_pkg::head_t head, next_head;
  logic [TableBits-1:0]         next_entries;
  logic [31:0]                  next_pc;
  logic                         at_barrier;

  assign head = heads_q[step_slot_i];

  heddle_sync_stack_step #(
    .NumEntries            (NumEntries),
    .NumReconvergencePoints(NumReconvergencePoints)
  ) u_step (
    .independent_i,
    .valid_i     (step_valid_i),
    .action_i    (step_action_i),
    .pc_i        (step_pc_i),
    .target_i    (step_target_i),
    .lanes_i     (step_lanes_i),
    .last_i      (step_last_i),
    .head_i      (head),
    .entries_i   (entries_q[step_slot_i]),
    .head_o      (next_head),
    .entries_o   (next_entries),
    .pc_o        (next_pc),
    .at_barrier_o(at_barrier)
  );

  always_ff @(posedge clk_i) begin
    if (step_valid_i) begin
      heads_q[step_slot_i]   <= next_head;
      entries_q[step_slot_i] <= next_entries;
      redirect_slot_o        <= step_slot_i;
      redirect_pc_o          <= next_pc;
      redirect_active_o      <= next_head.active | next_head.borrowed;
      redirect_at_barrier_o  <= at_barrier;
      redirect_exited_o      <= next_head.live == '0;
    end
    if (start_valid_i) begin
      heads_q[start_slot_i]   <= HeadBits'({start_lanes_i, start_lanes_i});
      entries_q[start_slot_i] <= '0;
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) redirect_valid_o <= 1'b0;
    else         redirect_valid_o <= step_valid_i && step_last_i && step_action_i != heddle_bundles_pkg::StepActionPush;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (rst_ni && step_valid_i) begin
      step_has_only_running_lanes: assume ((step_lanes_i & ~(head.active | head.borrowed)) == '0);
      warp_has_started: assume (!start_valid_i || start_slot_i != step_slot_i);
      only_live_lanes_run: assert (((next_head.active | next_head.borrowed) & ~next_head.live) == '0);
      no_lane_comes_back: assert ((next_head.live & ~head.live) == '0);
    end
  end
`endif
endmodule
