// Moves lanes' values to their places in a line, and enables exactly their bytes. Of lanes with one address,
// the highest wins. Combinational. Bytes that are not enabled hold anything.
module heddle_lsu_store_aligner (
  input  logic [31:0]   lanes_i,
  input  logic [2:0]    size_i,
  input  logic [1:0]    first_row_i,
  input  logic [255:0]  offsets_i,  // 8 bits a lane
  input  logic [4095:0] data_i,
  output logic [127:0]  byte_enables_o,
  output logic [1023:0] line_o
);
  logic [1:0] last_word;
  logic [3:0] word_bytes;
  assign last_word  = heddle_lsu_pkg::last_word(size_i);
  assign word_bytes = size_i == 3'd0 ? 4'b0001 : size_i == 3'd1 ? 4'b0011 : 4'b1111;

  // A narrow value fills its word, so that it is right wherever in the word it lands.
  function automatic logic [31:0] repeated(input logic [31:0] value);
    repeated = size_i == 3'd0 ? {4{value[7:0]}} : size_i == 3'd1 ? {2{value[15:0]}} : value;
  endfunction

  function automatic logic [31:0] lane_value(input logic [1:0] row, input int unsigned lane);
    lane_value = row[1] ? (row[0] ? data_i[3072+lane*32 +: 32] : data_i[2048+lane*32 +: 32])
                        : (row[0] ? data_i[1024+lane*32 +: 32] : data_i[lane*32 +: 32]);
  endfunction

  // Returns the byte enables above the line.
  function automatic logic [1151:0] align(input logic [31:0] lanes);
    // For byte 0, 1, 2 and 3 of each word: the lane that starts in the word and covers the byte, plus 8'h20.
    logic [255:0]  owners0, owners1, owners2, owners3;
    logic [1023:0] values;
    logic [6:0]    offset;
    logic [3:0]    bytes;
    logic [5:0]    owner0, owner1, owner2, owner3;

    owners0 = '0;
    owners1 = '0;
    owners2 = '0;
    owners3 = '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      offset = offsets_i[lane*8 +: 7];
      bytes  = lanes[lane] ? word_bytes << offset[1:0] : '0;
      if (bytes[0]) owners0[{offset[6:2], 3'b0} +: 8] = {3'b1, 5'(lane)};
      if (bytes[1]) owners1[{offset[6:2], 3'b0} +: 8] = {3'b1, 5'(lane)};
      if (bytes[2]) owners2[{offset[6:2], 3'b0} +: 8] = {3'b1, 5'(lane)};
      if (bytes[3]) owners3[{offset[6:2], 3'b0} +: 8] = {3'b1, 5'(lane)};
    end

    // Every fourth word of the line comes from the same row of the data, and up to 4 bytes all words do.
    for (int unsigned column = 0; column < 4; column++) begin
      if (column == 0 || last_word != '0) begin
        for (int unsigned lane = 0; lane < 32; lane++) begin
          values[lane*32 +: 32] = repeated(lane_value(first_row_i + (2'(column) & last_word), lane));
        end
      end
      for (int unsigned word = column; word < 32; word += 4) begin
        // All the words of a wide value belong to the lane that owns its first.
        owner0 = last_word[1] ? owners0[word/4*32 +: 6] : last_word[0] ? owners0[word/2*16 +: 6] : owners0[word*8 +: 6];
        owner1 = last_word[0] ? owner0 : owners1[word*8 +: 6];
        owner2 = last_word[0] ? owner0 : owners2[word*8 +: 6];
        owner3 = last_word[0] ? owner0 : owners3[word*8 +: 6];
        align[1024+word*4 +: 4] = {owner3[5], owner2[5], owner1[5], owner0[5]};
        align[word*32 +: 32]    = {values[{owner3[4:0], 5'd24} +: 8], values[{owner2[4:0], 5'd16} +: 8],
                                   values[{owner1[4:0], 5'd8} +: 8], values[{owner0[4:0], 5'd0} +: 8]};
      end
    end
  endfunction

  logic [1151:0] aligned;
  always_comb begin
`ifdef VERILATOR  // Skipping idle cycles only saves simulation time, and would cost Yosys minutes.
    aligned = '0;
    if (lanes_i != '0)
`endif
    aligned = align(lanes_i);
  end
  assign byte_enables_o = aligned[1151:1024];
  assign line_o         = aligned[1023:0];
endmodule
