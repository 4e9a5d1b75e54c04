// VIDEO: arithmetic on the one, two or four elements of a word, done exactly and then saturated or truncated.
// Combinational.
module heddle_lanes_video #(
  parameter int unsigned NumSlots = 8,
  parameter int unsigned NumLanes = 32
) (
  input  logic [NumSlots-1:0]                               enable_i,
  input  logic [NumSlots*heddle_isa_pkg::ModifiersBits-1:0] modes_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   a_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   b_i,
  input  logic [NumSlots*NumLanes*32-1:0]                   c_i,
  output logic [NumSlots*NumLanes*32-1:0]                   results_o
);
  localparam int unsigned ModeBits = heddle_isa_pkg::ModifiersBits;

  // All but the shifts, which only the scalar form has.
  function automatic logic signed [33:0] operate(input logic [3:0] op, input logic [2:0] compare,
                                                 input logic signed [32:0] a, input logic signed [32:0] b);
    logic signed [33:0] sum, difference;
    logic [3:0]         relation;
    sum        = 34'(a) + 34'(b);
    difference = 34'(a) - 34'(b);
    relation   = a == b ? heddle_isa_pkg::CompareEqual
               : difference[33] ? heddle_isa_pkg::CompareLess : heddle_isa_pkg::CompareGreater;
    case (op)
      heddle_isa_pkg::VideoAdd:        operate = sum;
      heddle_isa_pkg::VideoSubtract:   operate = difference;
      heddle_isa_pkg::VideoAverage:    operate = (sum + $signed(34'(!sum[33]))) >>> 1;
      heddle_isa_pkg::VideoDifference: operate = difference[33] ? -difference : difference;
      heddle_isa_pkg::VideoMin:        operate = difference[33] ? 34'(a) : 34'(b);
      heddle_isa_pkg::VideoMax:        operate = difference[33] ? 34'(b) : 34'(a);
      default:                         operate = 34'((relation & 4'(compare)) != '0);
    endcase
  endfunction

  // `mask` has a one for each bit of an element.
  function automatic logic [31:0] saturated(input logic [33:0] value, input logic [31:0] mask,
                                            input logic is_signed);
    logic [33:0] highest;
    highest = {2'b0, mask >> is_signed};
    if (!value[33]) saturated = 32'((value & ~highest) != '0 ? highest : value);
    else if (is_signed) saturated = 32'((~value & ~highest) != '0 ? ~highest : value);
    else saturated = '0;
  endfunction

  // The H100 emulates the scalar form. It departs from the PTX manual in how it saturates to a part of a word
  // or to an unsigned one, in what it compares with c, and in the half that it takes for .h1.
  function automatic logic [31:0] scalar_result(
    input logic [ModeBits-1:0] mode, input logic signed [33:0] operated, input logic [31:0] mask,
    input logic signed [32:0] a, input logic [31:0] b, input logic [31:0] c
  );
    logic signed [63:0] value;
    logic [31:0]        highest, clamped, field, placed;
    logic [5:0]         places;
    logic [3:0]         op;
    logic [3:1]         elements;
    logic [1:0]         element;
    logic               shifts, is_signed, less;
    op        = mode[heddle_isa_pkg::VideoOpLsb +: 4];
    is_signed = mode[heddle_isa_pkg::VideoSignedDBit];
    shifts    = op == heddle_isa_pkg::VideoShiftLeft || op == heddle_isa_pkg::VideoShiftRight;
    places    = b < 32'd32 ? 6'(b) : 6'd32;
    value     = 64'(operated);
    if (shifts) value = op == heddle_isa_pkg::VideoShiftLeft ? 64'(a) << places : 64'(a) >>> places;

    highest = mask >> is_signed;
    clamped = saturated(value[33:0], 32'hffff_ffff, is_signed);
    if (mode[heddle_isa_pkg::VideoSatBit]) begin
      if (shifts || mask[31] && is_signed) value = {{32{clamped[31]}}, clamped};
      else if (!mask[31]) value = (value & ~{32'b0, highest}) != '0 ? 64'(highest) : value;
      else if (value[63]) value = '0;
    end
    if (op == heddle_isa_pkg::VideoAdd || op == heddle_isa_pkg::VideoSubtract) value[63:32] = {32{value[31]}};

    elements = mode[heddle_isa_pkg::VideoMaskLsb + 1 +: 3];
    element  = {elements[3] || elements[2], elements[3] || elements[1]};
    field    = mask[8] ? mask << (element[0] ? 16 : 0) : mask << element * 8;
    placed   = mask[8] ? value[31:0] : {4{value[7:0]}};
    less     = is_signed ? value < $signed({{32{c[31]}}, c}) : $unsigned(value) < 64'(c);
    case (mode[heddle_isa_pkg::VideoJoinLsb +: 2])
      heddle_isa_pkg::JoinMerge: scalar_result = placed & field | c & ~field;
      heddle_isa_pkg::JoinAdd:   scalar_result = c + value[31:0];
      heddle_isa_pkg::JoinMin:   scalar_result = less ? value[31:0] : c;
      default:                   scalar_result = less ? c : value[31:0];
    endcase
  endfunction

  function automatic logic [31:0] compute(
    input logic [ModeBits-1:0] mode, input logic [31:0] a, input logic [31:0] b, input logic [31:0] c
  );
    logic [33:0] operated, first;
    logic [32:0] x, y, first_x;
    logic [31:0] mask, value, sum, merged;
    logic [5:0]  width, source_width;
    logic [4:0]  position;
    logic        scalar, signed_a, signed_b, signed_result;
    scalar        = mode[heddle_isa_pkg::VideoScalarBit];
    signed_a      = mode[heddle_isa_pkg::VideoSignedABit];
    signed_b      = mode[heddle_isa_pkg::VideoSignedBBit];
    signed_result = mode[heddle_isa_pkg::VideoSignedDBit];
    width         = 6'd32 >> mode[heddle_isa_pkg::VideoSplitLsb +: 2];
    mask          = heddle_lanes_pkg::low_ones(32'(width));
    sum           = c;
    merged        = c;
    first         = '0;
    first_x       = '0;
    // Only element 0 can be a word, and only it and element 1 can be halves. It serves the scalar form too.
    for (int unsigned element = 0; element < 4; element++) begin
      source_width = element == 0 ? (scalar ? 6'd32 : width) : element == 1 && mask[8] ? 6'd16 : 6'd8;
      position     = element == 1 && mask[8] ? 5'd16 : 5'(element * 8);
      x        = heddle_lanes_pkg::extend(a >> position, 32'(source_width), signed_a);
      y        = heddle_lanes_pkg::extend(b >> position, 32'(source_width), signed_b);
      operated = operate(mode[heddle_isa_pkg::VideoOpLsb +: 4], mode[heddle_isa_pkg::VideoCompareLsb +: 3],
                         x, y);
      if (element == 0) {first, first_x} = {operated, x};
      value = operated[31:0];
      if (mode[heddle_isa_pkg::VideoSatBit]) value = saturated(operated, mask, signed_result);
      if (mode[heddle_isa_pkg::VideoMaskLsb + element]) begin
        sum    = sum + value;
        merged = (value & mask) << position | merged & ~(mask << position);
      end
    end
    if (scalar) compute = scalar_result(mode, first, mask, first_x, b, c);
    else compute = mode[heddle_isa_pkg::VideoJoinLsb +: 2] == heddle_isa_pkg::JoinAdd ? sum : merged;
  endfunction

  always_comb begin
    results_o = 0;
    for (int unsigned slot = 0; slot < NumSlots; slot++) begin
      if (enable_i[slot]) begin
        for (int unsigned lane = slot * NumLanes; lane < (slot + 1) * NumLanes; lane++) begin
          results_o[lane*32 +: 32] = compute(
            modes_i[slot*ModeBits +: ModeBits],
            a_i[lane*32 +: 32], b_i[lane*32 +: 32], c_i[lane*32 +: 32]);
        end
      end
    end
  end
endmodule
