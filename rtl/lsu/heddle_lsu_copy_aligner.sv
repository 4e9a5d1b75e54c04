// For an asynchronous copy: moves each lane's words from their place in the line that has come to their banks,
// with zeros for the bytes that were not to be read. Combinational. No two lanes may want one bank, unless for
// the same word: then the highest wins.
module heddle_lsu_copy_aligner (
  input  logic [31:0]   lanes_i,
  input  logic [2:0]    size_i,
  input  logic [255:0]  offsets_i,     // 8 bits a lane
  input  logic [511:0]  words_i,       // 16 bits a lane
  input  logic [255:0]  copy_bytes_i,  // 8 bits a lane
  input  logic [1023:0] line_i,
  output logic [1023:0] line_o
);
  logic [1:0] last_word;
  assign last_word = heddle_lsu_pkg::last_word(size_i);

  function automatic logic [1023:0] route(input logic [31:0] lanes);
    logic [511:0] sources;  // for each lane's first bank: the bytes to read, and from which word
    logic [9:0]   source;
    logic [1:0]   part;
    logic [31:0]  value;
    sources = '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      source = {copy_bytes_i[lane*8 +: 5], offsets_i[lane*8+2 +: 5]};
      if (lanes[lane]) sources[{words_i[lane*16 +: 5], 4'b0} +: 10] = source;
    end
    for (int unsigned bank = 0; bank < 32; bank++) begin
      source = sources[{5'(bank) & ~{3'b0, last_word}, 4'b0} +: 10];
      part   = 2'(bank) & last_word;
      value  = line_i[{source[4:0] | {3'b0, part}, 5'b0} +: 32];
      route[bank*32 +: 32] = value & {{8{source[9:5] > {1'b0, part, 2'd3}}}, {8{source[9:5] > {1'b0, part, 2'd2}}},
                                      {8{source[9:5] > {1'b0, part, 2'd1}}}, {8{source[9:5] > {1'b0, part, 2'd0}}}};
    end
  endfunction

  always_comb begin
`ifdef VERILATOR  // Skipping idle cycles only saves simulation time, and would cost Yosys minutes.
    line_o = '0;
    if (lanes_i != '0)
`endif
    line_o = route(lanes_i);
  end
endmodule
