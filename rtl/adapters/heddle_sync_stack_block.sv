// heddle_sync_stack behind the standard pins of a block. A step may come in any slot, and goes to its warp's
// bank. It saves no context, so its warps cannot be preempted.
module heddle_sync_stack_block (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic cfg_sm_divergence_i,

  input  logic                                          start_valid_i,
  input  heddle_bundles_pkg::warp_start_t               start_data_i,
  input  logic [3:0]                                    step_valid_i,
  input  logic [4*heddle_bundles_pkg::WarpStepBits-1:0] step_data_i,
  output logic [3:0]                                    redirect_valid_o,
  output logic [4*heddle_bundles_pkg::RedirectBits-1:0] redirect_data_o,
  output logic                                          arrived_valid_o,
  output logic [63:0]                                   arrived_data_o,
  output logic                                          exited_valid_o,
  output logic [63:0]                                   exited_data_o,
  output logic                                          save_valid_o,
  output heddle_bundles_pkg::saved_context_t            save_data_o,

  input  logic [3:0]                                        restore_valid_i,
  input  logic [4*heddle_bundles_pkg::SavedContextBits-1:0] restore_data_i
);
  localparam int unsigned Banks        = heddle_bundles_pkg::StackBanks;
  localparam int unsigned StepBits     = heddle_bundles_pkg::WarpStepBits;
  localparam int unsigned RedirectBits = heddle_bundles_pkg::RedirectBits;
  localparam logic Independent = 1'b1;  // among the values of sm.divergence

  logic unused;
  assign unused = ^{start_data_i, restore_valid_i, restore_data_i};

  logic [Banks-1:0]    step_valid, step_last, at_barrier, exited;
  logic [Banks*4-1:0]  step_slot, step_action, redirect_slot;
  logic [Banks*32-1:0] step_pc, step_target, step_lanes, redirect_pc, redirect_active;
  logic [Banks*64-1:0] arrivals, exits;

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    // At most one slot has a step for this bank.
    logic [Banks-1:0] is_mine;
    for (genvar slot = 0; slot < Banks; slot++) begin : gen_slot
      localparam int unsigned WarpLsb = slot * StepBits + heddle_bundles_pkg::WarpStepWarpLsb;
      assign is_mine[slot] = step_valid_i[slot] && step_data_i[WarpLsb +: 2] == 2'(bank);
    end

    heddle_bundles_pkg::warp_step_t step;
    assign step = is_mine[0] ? step_data_i[0 +: StepBits] :
                  is_mine[1] ? step_data_i[StepBits +: StepBits] :
                  is_mine[2] ? step_data_i[2*StepBits +: StepBits] :
                  is_mine[3] ? step_data_i[3*StepBits +: StepBits] : '0;

    logic unused_bank;
    assign unused_bank = ^step.warp[1:0];

    assign step_valid[bank]           = is_mine != '0;
    assign step_slot[bank*4 +: 4]     = step.warp[5:2];
    assign step_action[bank*4 +: 4]   = step.action;
    assign step_pc[bank*32 +: 32]     = step.pc;
    assign step_target[bank*32 +: 32] = step.target;
    assign step_lanes[bank*32 +: 32]  = step.lanes;
    assign step_last[bank]            = step.last;

    heddle_bundles_pkg::redirect_t redirect;
    assign redirect.pc         = redirect_pc[bank*32 +: 32];
    assign redirect.active     = redirect_active[bank*32 +: 32];
    assign redirect.warp       = {redirect_slot[bank*4 +: 4], 2'(bank)};
    assign redirect.at_barrier = at_barrier[bank];
    assign redirect.exited     = exited[bank];

    assign redirect_data_o[bank*RedirectBits +: RedirectBits] = redirect;
    assign arrivals[bank*64 +: 64] = redirect_valid_o[bank] && at_barrier[bank] ? 64'd1 << redirect.warp : '0;
    assign exits[bank*64 +: 64]    = redirect_valid_o[bank] && exited[bank] ? 64'd1 << redirect.warp : '0;
  end

  assign arrived_data_o  = arrivals[0 +: 64] | arrivals[64 +: 64] | arrivals[128 +: 64] | arrivals[192 +: 64];
  assign exited_data_o   = exits[0 +: 64] | exits[64 +: 64] | exits[128 +: 64] | exits[192 +: 64];
  assign arrived_valid_o = arrived_data_o != '0;
  assign exited_valid_o  = exited_data_o != '0;
  assign save_valid_o    = 1'b0;
  assign save_data_o     = 0;

  heddle_sync_stack u_core (
    .clk_i,
    .rst_ni,
    .cfg_independent_i    (cfg_sm_divergence_i == Independent),
    .start_valid_i,
    .start_warp_i         (start_data_i.warp),
    .start_lanes_i        (start_data_i.lanes),
    .step_valid_i         (step_valid),
    .step_slot_i          (step_slot),
    .step_action_i        (step_action),
    .step_pc_i            (step_pc),
    .step_target_i        (step_target),
    .step_lanes_i         (step_lanes),
    .step_last_i          (step_last),
    .redirect_valid_o,
    .redirect_slot_o      (redirect_slot),
    .redirect_pc_o        (redirect_pc),
    .redirect_active_o    (redirect_active),
    .redirect_at_barrier_o(at_barrier),
    .redirect_exited_o    (exited)
  );
endmodule
