// A copy that goes round the L1 writes each sector of a reply to one place in shared memory: that of the sector's
// first lane. Of a line's lanes, this keeps those that go there. Combinational.
module heddle_lsu_copy_splitter (
  input  logic         enable_i,
  input  logic [31:0]  lanes_i,
  input  logic [63:0]  sectors_i,  // 2 bits a lane: the sector that it reads
  input  logic [415:0] places_i,   // 13 bits a lane: the 32 bytes of shared memory that it writes in
  output logic [31:0]  lanes_o
);
  function automatic logic [31:0] with_first_lane(input logic [1:0] sector);
    logic [12:0] place;
    logic        found;
    {place, found, with_first_lane} = '0;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      if (lanes_i[lane] && sectors_i[lane*2 +: 2] == sector) begin
        if (!found) place = places_i[lane*13 +: 13];
        found = 1'b1;
        with_first_lane[lane] = places_i[lane*13 +: 13] == place;
      end
    end
  endfunction

  always_comb begin
    lanes_o = lanes_i;
    if (enable_i) lanes_o = with_first_lane(0) | with_first_lane(1) | with_first_lane(2) | with_first_lane(3);
  end
endmodule
