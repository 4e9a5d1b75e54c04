// The whole unit at its full size. The line port is its only output that can be stalled.
// The coalescer, the splitter, the gatherer and the aligners have no state, so all that the proof needs of them is that equal inputs give
// equal outputs. They are replaced by modules that promise just that, which spares the solver the crossbars.

module any_function #(parameter int In = 1, Out = 1) (input logic [In-1:0] in, output logic [Out-1:0] out);
  logic [In-1:0]  in_q;
  logic [Out-1:0] out_q;
  (* anyseq *) logic [Out-1:0] anything;
  assign out = in == in_q ? out_q : anything;
  always @($global_clock) {in_q, out_q} <= {in, out};
endmodule

module heddle_lsu_coalescer (
  input logic [1:0] rule_i, input logic [2:0] size_i, input logic exclusive_i,
  input logic [31:0] lanes_i, local_lanes_i, pending_i, input logic [2047:0] addresses_i,
  output logic [31:0] lanes_o, output logic [56:0] line_o, output logic [3:0] sectors_o, output logic local_o
);
  any_function #(2150, 94) f ({rule_i, size_i, exclusive_i, lanes_i, local_lanes_i, pending_i, addresses_i},
                              {lanes_o, line_o, sectors_o, local_o});
endmodule

module heddle_lsu_copy_splitter (
  input logic enable_i, input logic [31:0] lanes_i, input logic [63:0] sectors_i, input logic [415:0] places_i,
  output logic [31:0] lanes_o
);
  any_function #(513, 32) f ({enable_i, lanes_i, sectors_i, places_i}, lanes_o);
endmodule

module heddle_lsu_gatherer (
  input logic [2:0] size_i, input logic [18:0] first_line_i, input logic [31:0] first_lanes_i, pending_i,
  input logic [2047:0] addresses_i,
  output logic [31:0] lanes_o, output logic [11:0] sectors_o, output logic [95:0] words_o, output logic [191:0] addresses_o
);
  any_function #(2134, 332) f ({size_i, first_line_i, first_lanes_i, pending_i, addresses_i},
                               {lanes_o, sectors_o, words_o, addresses_o});
endmodule

module heddle_lsu_store_aligner (
  input logic [31:0] lanes_i, input logic [2:0] size_i, input logic [1:0] first_row_i,
  input logic [255:0] offsets_i, input logic [4095:0] data_i,
  output logic [127:0] byte_enables_o, output logic [1023:0] line_o
);
  any_function #(4389, 1152) f ({lanes_i, size_i, first_row_i, offsets_i, data_i}, {byte_enables_o, line_o});
endmodule

// Of shared memory's side it needs only that a wavefront serves pending lanes. Outputs with no driver are free.
module heddle_lsu_bank_arbiter (
  input logic [4:0] bank_mask_i, input logic half_warps_i, multicast_i, may_pair_i, exclusive_i,
  input logic [2:0] size_i, input logic [31:0] lanes_i, pending_i, input logic [511:0] words_i,
  output logic [31:0] lanes_o, output logic conflict_o, output logic [31:0] banks_o, output logic [511:0] rows_o
);
  logic [31:0] choice;
  assign lanes_o = pending_i & choice;
endmodule

// Inputs that are not connected here are free.
module stalled_line_holds (input logic clk_i, rst_ni, ready, reply_valid);
  (* anyconst *) logic [1:0] coalescing;
  (* anyconst *) logic [10:0] capacity;
  (* anyconst *) logic gather;
  logic          valid, reply_ready;
  logic [2572:0] line, line_q;
  heddle_lsu dut (
    .clk_i, .rst_ni, .cfg_coalescing_i(coalescing), .cfg_lines_in_flight_i(capacity),
    .cfg_gather_i(gather), .line_more_o(line[2272]), .line_further_sectors_o(line[2284:2273]),
    .line_further_words_o(line[2380:2285]), .line_further_addresses_o(line[2572:2381]),
    .reply_valid_i(reply_valid), .reply_ready_o(reply_ready), .line_valid_o(valid), .line_ready_i(ready),
    .line_address_o(line[63:0]), .line_id_o({line[2271], line[72:64]}), .line_op_o(line[75:73]), .line_sectors_o(line[79:76]),
    .line_local_o(line[80]), .line_cache_o(line[82:81]), .line_atomic_op_o(line[86:83]),
    .line_atomic_type_o(line[89:87]), .line_atomic_bytes_o(line[94:90]), .line_byte_enables_o(line[222:95]),
    .line_data_o(line[1246:223]), .line_compare_o(line[2270:1247])
  );
  (* hierconn *) wire [9:0] \dut.u_tracker.head_q , \dut.u_tracker.tail_q ;
  (* hierconn *) wire [10:0] \dut.u_tracker.in_flight_q , \dut.capacity_q ;
  (* hierconn *) wire [1:0] \dut.coalescing_q ;
  (* hierconn *) wire \dut.gather_q ;

  logic        stalled_q;
  logic [11:0] ring_end;
  assign ring_end = 12'(\dut.u_tracker.tail_q ) + 12'(\dut.u_tracker.in_flight_q );

  always_ff @(posedge clk_i) begin
    stalled_q <= valid && !ready;
    line_q    <= line;
  end

  always_comb begin
    if ($initstate) assume (!rst_ni);
    assume (capacity >= 11'd1 && capacity <= 11'd1024);
    assume (!reply_valid || \dut.u_tracker.in_flight_q != '0);
    if (rst_ni && stalled_q) assert (valid && line == line_q);

    // What makes it inductive: a freed id is never written over the one on offer.
    if (rst_ni) begin
      assert (\dut.capacity_q == capacity && \dut.coalescing_q == coalescing);
      assert (\dut.gather_q == (gather && coalescing == '0));
      assert (\dut.u_tracker.in_flight_q <= capacity && \dut.u_tracker.tail_q < capacity);
      assert (\dut.u_tracker.head_q == (ring_end >= capacity ? ring_end - capacity : ring_end));
    end
  end
endmodule
