// What a wavefront leaves in the banks: the old words with the enabled bytes replaced, by the data of a store or
// by the outcome of an integer atomic of 4 or 8 bytes. Combinational.
module heddle_lsu_bank_update (
  input  logic          enable_i,
  input  logic          atomic_i,
  input  logic [3:0]    op_i,
  input  logic          signed_i,
  input  logic          wide_i,  // the atomic has 8 bytes
  input  logic [127:0]  byte_enables_i,
  input  logic [1023:0] old_i,
  input  logic [1023:0] data_i,
  input  logic [1023:0] compare_i,
  output logic [1023:0] new_o
);
  // A 4-byte atomic comes in the upper half, with zeros below, where carries and comparisons work alike.
  function automatic logic [63:0] outcome(input logic [63:0] old, input logic [63:0] operand,
                                          input logic [63:0] compare);
    logic [63:0] one, addend, sum, sign;
    logic        less;
    one    = wide_i ? 64'd1 : 64'h1_0000_0000;
    addend = op_i == heddle_bundles_pkg::AtomicOpAdd ? operand
           : op_i == heddle_bundles_pkg::AtomicOpIncrement ? one : -one;
    sum    = old + addend;
    sign   = {signed_i && (op_i == heddle_bundles_pkg::AtomicOpMin || op_i == heddle_bundles_pkg::AtomicOpMax), 63'b0};
    less   = (old ^ sign) < (operand ^ sign);
    case (op_i)
      heddle_bundles_pkg::AtomicOpAdd:       outcome = sum;
      heddle_bundles_pkg::AtomicOpMin:       outcome = less ? old : operand;
      heddle_bundles_pkg::AtomicOpMax:       outcome = less ? operand : old;
      heddle_bundles_pkg::AtomicOpIncrement: outcome = less ? sum : '0;
      heddle_bundles_pkg::AtomicOpDecrement: outcome = (old != '0 && (less || old == operand)) ? sum : operand;
      heddle_bundles_pkg::AtomicOpAnd:       outcome = old & operand;
      heddle_bundles_pkg::AtomicOpOr:        outcome = old | operand;
      heddle_bundles_pkg::AtomicOpXor:       outcome = old ^ operand;
      heddle_bundles_pkg::AtomicOpExchange:  outcome = operand;
      default:                               outcome = old == compare ? operand : old;
    endcase
  endfunction

  // The unit of an odd bank also serves 8-byte atomics, together with the bank below.
  function automatic logic [63:0] pair_outcome(input logic [63:0] old, input logic [63:0] operand,
                                               input logic [63:0] compare);
    logic [63:0] keep, upper;
    keep  = {{32{1'b1}}, {32{wide_i}}};
    upper = outcome(old & keep, operand & keep, compare & keep);
    pair_outcome = wide_i ? upper
                          : {upper[63:32], 32'(outcome(old << 32, operand << 32, compare << 32) >> 32)};
  endfunction

  function automatic logic [31:0] merge(input logic [31:0] old, input logic [31:0] value, input logic [3:0] bytes);
    logic [31:0] mask;
    mask  = {{8{bytes[3]}}, {8{bytes[2]}}, {8{bytes[1]}}, {8{bytes[0]}}};
    merge = (old & ~mask) | (value & mask);
  endfunction

  logic [1023:0] outcomes;

  always_comb begin
`ifdef VERILATOR  // Skipping idle cycles only saves simulation time, and would cost Yosys minutes.
    outcomes = '0;
    if (enable_i && atomic_i)
`endif
    for (int unsigned pair = 0; pair < 16; pair++) begin
      outcomes[pair*64 +: 64] = pair_outcome(old_i[pair*64 +: 64], data_i[pair*64 +: 64], compare_i[pair*64 +: 64]);
    end
  end

  always_comb begin
    new_o = '0;
    if (enable_i) begin
      for (int unsigned bank = 0; bank < 32; bank++) begin
        new_o[bank*32 +: 32] = merge(old_i[bank*32 +: 32], atomic_i ? outcomes[bank*32 +: 32] : data_i[bank*32 +: 32],
                                     byte_enables_i[bank*4 +: 4]);
      end
    end
  end
endmodule
