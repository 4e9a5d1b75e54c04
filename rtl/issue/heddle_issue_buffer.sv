// The instruction buffers of a bank's warps, in four synchronous RAMs with a read port and a write port each.
// Place p of a buffer is in RAM p % 4, so a whole group is written in a cycle, and two neighbours are read.
module heddle_issue_buffer #(
  parameter int unsigned SlotBits = 4
) (
  input  logic                                        clk_i,

  input  logic [2:0]                                  write_count_i,
  input  logic [SlotBits-1:0]                         write_slot_i,
  input  logic [2:0]                                  write_place_i,
  input  logic [4*heddle_issue_pkg::OpBits-1:0]       ops_i,
  input  logic [4*heddle_issue_pkg::ConstantBits-1:0] constants_i,

  input  logic [1:0]                                  read_count_i,
  input  logic [SlotBits-1:0]                         read_slot_i,
  input  logic [2:0]                                  read_place_i,
  output logic [heddle_issue_pkg::EntryBits-1:0]      first_o,  // in the next cycle
  output logic [heddle_issue_pkg::EntryBits-1:0]      second_o
);
  localparam int unsigned OpBits       = heddle_issue_pkg::OpBits;
  localparam int unsigned ConstantBits = heddle_issue_pkg::ConstantBits;
  localparam int unsigned EntryBits    = heddle_issue_pkg::EntryBits;

  logic [1:0] first_ram_q;

  function automatic logic [EntryBits-1:0] entry(input logic [1:0] index);
    entry = index == 2'd0 ? {constants_i[0*ConstantBits +: ConstantBits], ops_i[0*OpBits +: OpBits]} :
            index == 2'd1 ? {constants_i[1*ConstantBits +: ConstantBits], ops_i[1*OpBits +: OpBits]} :
            index == 2'd2 ? {constants_i[2*ConstantBits +: ConstantBits], ops_i[2*OpBits +: OpBits]} :
                            {constants_i[3*ConstantBits +: ConstantBits], ops_i[3*OpBits +: OpBits]};
  endfunction

  for (genvar ram = 0; ram < 4; ram++) begin : gen_ram
    logic [EntryBits-1:0] entries_q [2**(SlotBits+1)];
    logic [EntryBits-1:0] read_q;
    logic [1:0]           write_index, read_index;  // which of the instructions falls to this RAM
    logic                 write_half, read_half;

    assign write_index = 2'(ram) - write_place_i[1:0];
    assign read_index  = 2'(ram) - read_place_i[1:0];
    assign write_half  = write_place_i + 3'(write_index) >= 3'd4;
    assign read_half   = read_place_i + 3'(read_index) >= 3'd4;

    always_ff @(posedge clk_i) begin
      if (read_index < read_count_i) read_q <= entries_q[{read_slot_i, read_half}];
      if (3'(write_index) < write_count_i) entries_q[{write_slot_i, write_half}] <= entry(write_index);
    end
  end

  always_ff @(posedge clk_i) first_ram_q <= read_place_i[1:0];

  always_comb begin
    case (first_ram_q)
      2'd0:    first_o = gen_ram[0].read_q;
      2'd1:    first_o = gen_ram[1].read_q;
      2'd2:    first_o = gen_ram[2].read_q;
      default: first_o = gen_ram[3].read_q;
    endcase
    case (first_ram_q)
      2'd0:    second_o = gen_ram[1].read_q;
      2'd1:    second_o = gen_ram[2].read_q;
      2'd2:    second_o = gen_ram[3].read_q;
      default: second_o = gen_ram[0].read_q;
    endcase
  end
endmodule
