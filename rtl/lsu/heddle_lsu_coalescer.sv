// Finds the lanes that share a line request with the lowest pending lane, and the sectors that it asks for.
// Combinational. The outputs mean nothing while no lane is pending.
module heddle_lsu_coalescer (
  input  logic [1:0]    rule_i,
  input  logic [2:0]    size_i,
  input  logic          exclusive_i,  // an atomic: no two lanes of a request may share a word
  input  logic [31:0]   lanes_i,      // all the access's global and local lanes
  input  logic [31:0]   local_lanes_i,
  input  logic [31:0]   pending_i,
  input  logic [2047:0] addresses_i,
  output logic [31:0]   lanes_o,
  output logic [56:0]   line_o,
  output logic [3:0]    sectors_o,
  output logic          local_o
);
  logic [4:0]  leader;
  logic [63:0] leader_address;
  logic [31:0] half, same_space;
  logic [2:0]  size;

  assign leader         = heddle_lsu_pkg::lowest_lane(pending_i);
  assign leader_address = addresses_i[leader*64 +: 64];
  assign half           = leader[4] ? 32'hffff_0000 : 32'h0000_ffff;
  assign local_o        = local_lanes_i[leader];
  assign same_space     = local_o ? local_lanes_i : ~local_lanes_i;
  assign size           = heddle_lsu_pkg::line_size(size_i, local_o);
  assign line_o         = leader_address[63:7];

  // Whether lane k of the half-warp touches word k of the leader's segment.
  function automatic logic in_order(input logic [31:0] lanes);
    logic [63:0] segment;
    segment  = {leader_address[63:8], leader_address[7:0] & (8'hf0 << size)};
    in_order = size >= 3'd2 && (lanes & ~same_space) == '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      if (lanes[lane] && addresses_i[lane*64 +: 64] != (segment | {56'b0, 8'(lane % 16) << size})) in_order = 1'b0;
    end
  endfunction

  // Of the lanes, those in the leader's aligned span, which `span_mask` gives within a line.
  function automatic logic [31:0] near_leader(input logic [31:0] lanes, input logic [6:0] span_mask);
    near_leader = '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      if (lanes[lane] && ((addresses_i[lane*64 +: 64] ^ leader_address) & {{57{1'b1}}, span_mask}) == '0) begin
        near_leader[lane] = 1'b1;
      end
    end
  endfunction

  function automatic logic [31:0] first_in_each_word(input logic [31:0] lanes);
    logic [31:0] taken, word;
    taken = '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      word = 32'(lanes[lane]) << addresses_i[lane*64+2 +: 5];
      first_in_each_word[lane] = (word & ~taken) != '0;
      taken = taken | word;
    end
  endfunction

  function automatic logic [3:0] touched(input logic [31:0] lanes);
    touched = '0;
    for (int unsigned lane = 0; lane < 32; lane++) touched = touched | (4'(lanes[lane]) << addresses_i[lane*64+5 +: 2]);
  endfunction

  logic [31:0] candidates;
  logic [6:0]  span_mask;

  always_comb begin
    candidates = pending_i & same_space;
    span_mask  = '0;
    lanes_o    = '0;
    sectors_o  = '0;
    if (pending_i != '0) begin
      if (rule_i != heddle_bundles_pkg::CoalescingSectors) candidates = candidates & half;
      if (rule_i == heddle_bundles_pkg::CoalescingSegments) span_mask = 7'h60 << size;
      if (rule_i == heddle_bundles_pkg::CoalescingInOrder) begin
        if (in_order(lanes_i & half)) sectors_o = size > 3'd2 ? 4'b1111 : leader_address[6] ? 4'b1100 : 4'b0011;
        else candidates = 32'd1 << leader;
      end
      lanes_o = near_leader(candidates, span_mask);
      if (exclusive_i) lanes_o = first_in_each_word(lanes_o);
      sectors_o = sectors_o | touched(lanes_o);
      // A segment only shrinks by halves.
      if (rule_i == heddle_bundles_pkg::CoalescingSegments && sectors_o[1:0] != '0 && sectors_o[3:2] != '0) begin
        sectors_o = 4'b1111;
      end
    end
  end
endmodule
