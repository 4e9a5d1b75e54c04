// The floating-point formats of 32 bits or fewer. FP32 holds each of their values exactly, so the units widen
// their sources to FP32, and round once to the format of the result. A format is a Number of heddle_isa_pkg.
package heddle_lanes_float_pkg;
  localparam logic [31:0] One      = 32'h3f80_0000;
  localparam logic [30:0] Infinity = 31'h7f80_0000;

  function automatic logic [4:0] fraction_bits(input logic [4:0] format);
    case (format)
      heddle_isa_pkg::NumberF16, heddle_isa_pkg::NumberTf32: fraction_bits = 5'd10;
      heddle_isa_pkg::NumberBf16:                            fraction_bits = 5'd7;
      heddle_isa_pkg::NumberE4m3:                            fraction_bits = 5'd3;
      heddle_isa_pkg::NumberE5m2:                            fraction_bits = 5'd2;
      default:                                               fraction_bits = 5'd23;
    endcase
  endfunction

  function automatic logic [4:0] exponent_bits(input logic [4:0] format);
    case (format)
      heddle_isa_pkg::NumberF16, heddle_isa_pkg::NumberE5m2: exponent_bits = 5'd5;
      heddle_isa_pkg::NumberE4m3:                            exponent_bits = 5'd4;
      default:                                               exponent_bits = 5'd8;
    endcase
  endfunction

  // The biased FP32 exponent of the format's smallest normal number.
  function automatic logic [7:0] least_exponent(input logic [4:0] format);
    least_exponent = 8'd129 - (8'd1 << (exponent_bits(format) - 5'd1));
  endfunction

  // The sign bit. One less is the only NaN that the lanes give.
  function automatic logic [31:0] sign_bit(input logic [4:0] format);
    sign_bit = 32'd1 << (exponent_bits(format) + fraction_bits(format));
  endfunction

  // The code after that of the largest number. E4M3 has no infinity, so there it is the NaN.
  function automatic logic [31:0] infinity(input logic [4:0] format);
    infinity = sign_bit(format)
             - (format == heddle_isa_pkg::NumberE4m3 ? 32'd1 : 32'd1 << fraction_bits(format));
  endfunction

  function automatic logic is_nan(input logic [30:0] magnitude);
    is_nan = magnitude > Infinity;
  endfunction

  // With the hidden bit.
  function automatic logic [23:0] significand(input logic [30:0] magnitude);
    significand = {magnitude[30:23] != '0, magnitude[22:0]};
  endfunction

  // Subnormal numbers have the scale of the smallest normal ones.
  function automatic logic signed [10:0] exponent(input logic [7:0] field);
    exponent = {3'b0, field == '0 ? 8'd1 : field};
  endfunction

  // A value whose exponent is below `least` becomes a zero of its sign.
  function automatic logic [31:0] flushed(input logic [31:0] value, input logic [7:0] least);
    flushed = value[30:23] < least ? {value[31], 31'b0} : value;
  endfunction

  // To FP32, from the low bits of a word.
  function automatic logic [31:0] widen(input logic [4:0] format, input logic [31:0] word);
    logic        sign;
    logic [7:0]  field, scale;
    logic [10:0] digits;
    case (format)
      heddle_isa_pkg::NumberE4m3: {sign, field, digits} = {word[7], 4'b0, word[6:3], 1'b0, word[2:0], 7'b0};
      heddle_isa_pkg::NumberE5m2: {sign, field, digits} = {word[7], 3'b0, word[6:2], 1'b0, word[1:0], 8'b0};
      default:                    {sign, field, digits} = {word[15], 3'b0, word[14:10], 1'b0, word[9:0]};
    endcase
    if (format == heddle_isa_pkg::NumberF32) begin
      widen = word;
    end else if (format == heddle_isa_pkg::NumberBf16) begin
      widen = {word[15:0], 16'b0};
    end else if (format == heddle_isa_pkg::NumberE4m3 ? &word[6:0] : &field[4:0]) begin
      widen = {sign, 8'hff, digits[9:0], 13'b0};
    end else begin
      digits[10] = field != '0;
      scale      = least_exponent(format) + field - 8'(digits[10]);
      for (int step = 8; step > 0; step = step / 2) begin
        if (digits >> (11 - step) == '0) begin
          digits = digits << step;
          scale  = scale - 8'(step);
        end
      end
      widen = {sign, digits[10] ? scale : 8'b0, digits[9:0], 13'b0};
    end
  endfunction

  // The lowest bit of the result tells whether any one was shifted out.
  function automatic logic [25:0] shift_sticky(input logic [25:0] digits, input logic [10:0] places);
    logic [4:0] limited;
    limited      = places > 11'd26 ? 5'd26 : places[4:0];
    shift_sticky = digits >> limited | 26'((digits & ~(26'h3ff_ffff << limited)) != '0);
  endfunction

  // Whether an inexact value is rounded away from zero however little it lacks.
  function automatic logic rounds_outward(input logic [1:0] rounding, input logic sign);
    rounds_outward = rounding == (sign ? heddle_isa_pkg::RoundingDown : heddle_isa_pkg::RoundingUp);
  endfunction

  // `tail` is the last bit that is kept, the next one, and whether any other is set.
  function automatic logic rounds_up(input logic [1:0] rounding, input logic sign, input logic [2:0] tail);
    rounds_up = rounding == heddle_isa_pkg::RoundingNearestEven ? tail[1] && (tail[2] || tail[0])
              : rounds_outward(rounding, sign) && tail[1:0] != '0;
  endfunction

  // The code of a magnitude, without the sign. `digits` are 24 bits, a guard bit and a sticky bit. They are
  // all zero, or their highest is a one that is worth 2**(scale - 127).
  function automatic logic [31:0] round(input logic [4:0] format, input logic [1:0] rounding,
                                        input logic sign, input logic signed [10:0] scale,
                                        input logic [25:0] digits);
    logic signed [10:0] above;  // how far the value is above the subnormal ones
    logic [25:0]        kept;
    logic [32:0]        code;
    logic               overflows_to_infinity;
    above = scale - $signed({3'b0, least_exponent(format)});
    kept  = shift_sticky(digits, 11'd23 - 11'(fraction_bits(format)) - (above < 0 ? above : 11'sd0));
    // The hidden bit, and a carry out of the rounding, each add one to the exponent.
    code = (above < 0 ? '0 : 33'(above[9:0]) << fraction_bits(format)) + 33'(kept[25:2])
         + 33'(rounds_up(rounding, sign, kept[2:0]));
    overflows_to_infinity = rounding == heddle_isa_pkg::RoundingNearestEven || rounds_outward(rounding, sign);
    if (digits == '0) round = '0;
    else if (code < 33'(infinity(format))) round = code[31:0];
    else round = infinity(format) - 32'(!overflows_to_infinity);
  endfunction
endpackage
