// VOTE, the one instruction of the lanes in which a lane sees the others. Each lane gets the ballot of the
// active lanes that it names as members, and the outcome of their vote. Combinational.
module heddle_lanes_vote #(
  parameter int unsigned NumSlots = 8,
  parameter int unsigned NumLanes = 32
) (
  input  logic [NumSlots-1:0]                               enable_i,
  input  logic [NumSlots*heddle_isa_pkg::ModifiersBits-1:0] modes_i,
  input  logic [NumSlots*NumLanes-1:0]                      lanes_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   a_i,  // each lane's predicate
  input  logic [NumSlots*NumLanes*32-1:0]                   b_i,  // each lane's members
  output logic [NumSlots*NumLanes*64-1:0]                   results_o
);
  localparam int unsigned ModeBits = heddle_isa_pkg::ModifiersBits;

  function automatic logic [63:0] compute(input logic [1:0] rule, input logic [31:0] ayes,
                                          input logic [31:0] voters);
    logic [31:0] ballot;
    logic        outcome;
    ballot = ayes & voters;
    case (rule)
      heddle_isa_pkg::VoteAny: outcome = ballot != '0;
      heddle_isa_pkg::VoteAll: outcome = ballot == voters;
      default:                 outcome = ballot == voters || ballot == '0;
    endcase
    compute = 64'({outcome, ballot});
  endfunction

  logic [NumSlots*NumLanes-1:0] ayes;

  always_comb begin
    ayes      = '0;
    results_o = 0;
    for (int unsigned slot = 0; slot < NumSlots; slot++) begin
      if (enable_i[slot]) begin
        for (int unsigned lane = slot * NumLanes; lane < (slot + 1) * NumLanes; lane++) begin
          ayes[lane] = a_i[lane*32];
        end
        for (int unsigned lane = slot * NumLanes; lane < (slot + 1) * NumLanes; lane++) begin
          results_o[lane*64 +: 64] = compute(
            modes_i[slot*ModeBits + heddle_isa_pkg::VoteModeLsb +: 2], 32'(ayes[slot*NumLanes +: NumLanes]),
            b_i[lane*32 +: 32] & 32'(lanes_i[slot*NumLanes +: NumLanes]));
        end
      end
    end
  end
endmodule
