// One step from any sound table of three entries, the last one free, for any action in either mode. Three lanes.
module soundness (
  input  logic [31:0]  active, live,
  input  logic [344:0] entries,
  output logic         sound
);
  logic [31:0] seen, held, lanes, other;
  logic [1:0]  kind;
  always_comb begin
    seen  = active;
    sound = live[31:3] == '0;
    for (int i = 0; i < 3; i++) begin
      kind           = entries[i*115+112 +: 2];
      {other, lanes} = entries[i*115 +: 64];
      // A reconvergence point holds only the lanes that have arrived.
      held  = kind == heddle_sync_stack_pkg::KindReconvergence && lanes != '0 ? other : lanes;
      sound = sound && (held & seen) == '0 && (held & ~lanes) == '0 && (lanes & ~live) == '0;
      seen  = seen | held;
    end
    sound = sound && seen == live;
  end
endmodule

module lanes_are_conserved (
  input logic         independent, last,
  input logic [3:0]   action,
  input logic [2:0]   lanes, active, live,
  input logic [53:0]  rest_of_head,
  input logic [31:0]  pc, target,
  input logic [229:0] entries
);
  logic [117:0] head;
  logic [344:0] next_entries;
  logic         was_sound, is_sound;
  heddle_sync_stack_step #(.NumEntries(3), .NumReconvergencePoints(2)) dut (
    .independent_i(independent), .valid_i(1'b1), .action_i(action), .pc_i(pc), .target_i(target),
    .lanes_i(32'(lanes)), .last_i(last), .head_i({rest_of_head, 32'(live), 32'(active)}),
    .entries_i(345'(entries)), .head_o(head), .entries_o(next_entries), .pc_o(), .at_barrier_o()
  );
  soundness u_before (.active(32'(active)), .live(32'(live)), .entries(345'(entries)), .sound(was_sound));
  soundness u_after (.active(head[31:0]), .live(head[63:32]), .entries(next_entries), .sound(is_sound));

  always_comb begin
    assume (was_sound);
    assert (is_sound);
    assert (head[63:32] == 32'(action == heddle_bundles_pkg::StepActionExit ? live & ~(lanes & active) : live));
  end
endmodule
