// Picks the next wavefront: in the lowest group with a pending lane, each bank serves the word of its lowest
// lane, and the other lanes that want that word. Combinational.
// The storage always has 32 banks. With fewer configured, lanes conflict as they would in those.
module heddle_lsu_bank_arbiter (
  input  logic [4:0]   bank_mask_i,  // the number of banks, less one
  input  logic         half_warps_i,
  input  logic         multicast_i,  // without it, only the lowest lane's word can go to several lanes
  input  logic         may_pair_i,   // a plain load, on a chip that pairs them
  input  logic         exclusive_i,  // an atomic: each lane needs its word to itself
  input  logic [2:0]   size_i,
  input  logic [31:0]  lanes_i,      // all the access's shared lanes
  input  logic [31:0]  pending_i,
  input  logic [511:0] words_i,      // 16 bits a lane
  output logic [31:0]  lanes_o,
  output logic         conflict_o,   // lanes of the group are left waiting
  output logic [31:0]  banks_o,
  output logic [511:0] rows_o        // 16 bits a bank
);
  logic [4:0] leader;
  logic [4:0] last_word;
  assign leader    = heddle_lsu_pkg::lowest_lane(pending_i);
  assign last_word = {3'b0, heddle_lsu_pkg::last_word(size_i)};

  function automatic logic paired_with(input int unsigned distance);
    paired_with = 1'b1;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      if (lanes_i[lane] && lanes_i[lane^distance] && words_i[lane*16 +: 16] != words_i[(lane^distance)*16 +: 16]) begin
        paired_with = 1'b0;
      end
    end
  endfunction

  // A group is as many lanes as fill the 32 banks, or twice that if neighbours share their addresses.
  function automatic logic [31:0] group_of(input logic [1:0] quarter);
    logic [2:0] size;
    size = size_i;
    if (may_pair_i && size > 3'd2) size = size - 3'(paired_with(1) || paired_with(2));
    if (size > 3'd3)                      group_of = 32'h0000_00ff << {quarter, 3'b0};
    else if (size > 3'd2 || half_warps_i) group_of = 32'h0000_ffff << {quarter[1], 4'b0};
    else                                  group_of = '1;
  endfunction

  // Returns the lanes, above the banks, above their rows.
  function automatic logic [575:0] arbitrate(input logic [31:0] lanes);
    logic [511:0] wanted;  // the word that each bank serves
    logic [31:0]  taken, served, banks;
    logic [15:0]  word;
    logic [4:0]   bank, leader_bank;
    logic         is_first, may_share;

    wanted = '0;
    for (int unsigned index = 0; index < 32; index++) begin  // from the highest lane, so that the lowest wins
      word = words_i[(31-index)*16 +: 16];
      if (lanes[31-index]) wanted[{word[4:0] & bank_mask_i, 4'b0} +: 16] = word;
    end

    taken       = '0;
    served      = '0;
    leader_bank = words_i[{leader, 4'b0} +: 5] & bank_mask_i;
    for (int unsigned lane = 0; lane < 32; lane++) begin
      word      = words_i[lane*16 +: 16];
      bank      = word[4:0] & bank_mask_i;
      is_first  = !taken[bank];
      may_share = !exclusive_i && (multicast_i || bank == leader_bank);
      served    = served | (32'(is_first || (may_share && word == wanted[{bank, 4'b0} +: 16])) << lane);
      taken     = taken | (32'(lanes[lane]) << bank);
    end

    // A wide value's later words are in the banks after its first.
    banks = '0;
    for (int unsigned index = 0; index < 32; index++) begin
      bank  = 5'(index) & ~last_word;
      word  = wanted[{bank & bank_mask_i, 4'b0} +: 16];
      banks = banks | (32'(taken[bank & bank_mask_i] && word[4:0] == bank) << index);
      arbitrate[index*16 +: 16] = word >> 5;
    end
    arbitrate[575:512] = {served & lanes, banks};
  endfunction

  logic [31:0]  candidates;
  logic [575:0] wavefront;

  always_comb begin
    candidates = '0;
    if (pending_i != '0) candidates = pending_i & group_of(leader[4:3]);
  end

  always_comb begin
`ifndef SYNTHESIS  // Skipping idle cycles saves simulation time and keeps X out, but would cost Yosys minutes.
    wavefront = '0;
    if (candidates != '0)
`endif
    wavefront = arbitrate(candidates);
  end

  assign lanes_o    = wavefront[575:544];
  assign banks_o    = wavefront[543:512];
  assign rows_o     = wavefront[511:0];
  assign conflict_o = lanes_o != candidates;
endmodule
