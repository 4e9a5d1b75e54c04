// Integer sums, on one adder of three words: IADD3, IADD.CC, IADD.X, LEA, LEA.HI and IABS. Combinational.
// The second result is the carry.
module heddle_lanes_adder #(
  parameter int unsigned NumSlots = 8,
  parameter int unsigned NumLanes = 32
) (
  input  logic [NumSlots-1:0]                               enable_i,
  input  logic [NumSlots*heddle_isa_pkg::OpcodeBits-1:0]    opcodes_i,
  input  logic [NumSlots*heddle_isa_pkg::ModifiersBits-1:0] modes_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   a_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   b_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   c_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   d_i,
  output logic [NumSlots*NumLanes*64-1:0]                   results_o
);
  localparam int unsigned OpcodeBits = heddle_isa_pkg::OpcodeBits, ModeBits = heddle_isa_pkg::ModifiersBits;

  function automatic logic [63:0] compute(
    input logic [OpcodeBits-1:0] opcode, input logic [ModeBits-1:0] mode,
    input logic [31:0] a, input logic [31:0] b, input logic [31:0] c, input logic d
  );
    logic [31:0] x, y, z, scaled, sum;
    logic [63:0] unscaled;
    logic [2:0]  invert;  // z, y and x
    logic [1:0]  carry;
    unscaled = opcode == heddle_isa_pkg::OpLea ? {a, 32'b0}
             : {mode[heddle_isa_pkg::LeaHiSx32Bit] ? {32{a[31]}} : b, a};
    scaled   = 32'(unscaled << mode[heddle_isa_pkg::LeaShiftLsb +: 5] >> 32);
    {x, y, z, invert} = {a, b, 32'b0, 3'b0};
    case (opcode)
      heddle_isa_pkg::OpIadd3: begin
        z      = c;
        invert = {mode[heddle_isa_pkg::Iadd3NegcBit], mode[heddle_isa_pkg::Iadd3NegbBit],
                  mode[heddle_isa_pkg::Iadd3NegaBit]};
      end
      heddle_isa_pkg::OpIaddCc, heddle_isa_pkg::OpIaddX: begin
        invert = {1'b0, mode[heddle_isa_pkg::IaddCcNegbBit], mode[heddle_isa_pkg::IaddCcNegaBit]};
      end
      heddle_isa_pkg::OpLea:   x = scaled;
      heddle_isa_pkg::OpLeaHi: {x, y} = {scaled, c};
      default:                 {y, invert[0]} = {32'b0, a[31]};
    endcase
    // Negating is inverting and adding one. The upper word of a long sum gets that one through its carry.
    case (opcode)
      heddle_isa_pkg::OpIaddX: carry = 2'(c[0]);
      heddle_isa_pkg::OpLeaHi: carry = 2'(d);
      default:                 carry = 2'(invert[0]) + 2'(invert[1]) + 2'(invert[2]);
    endcase
    x       = x ^ {32{invert[0]}};
    y       = y ^ {32{invert[1]}};
    z       = z ^ {32{invert[2]}};
    sum     = x + y + z + 32'(carry);
    compute = 64'({x[31] && y[31] || (x[31] || y[31]) && !sum[31], sum});
  endfunction

  always_comb begin
    results_o = 0;
    for (int unsigned slot = 0; slot < NumSlots; slot++) begin
      if (enable_i[slot]) begin
        for (int unsigned lane = slot * NumLanes; lane < (slot + 1) * NumLanes; lane++) begin
          results_o[lane*64 +: 64] = compute(
            opcodes_i[slot*OpcodeBits +: OpcodeBits], modes_i[slot*ModeBits +: ModeBits],
            a_i[lane*32 +: 32], b_i[lane*32 +: 32], c_i[lane*32 +: 32], d_i[lane*32]);
        end
      end
    end
  end
endmodule
