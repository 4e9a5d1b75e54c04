// The situations that the tests must reach. scripts/coverage binds this into the lanes' result queue.
module heddle_lanes_covers (
  input logic         clk_i, rst_ni, empty_o,
  input logic [7:0]   in_valid_i, out_valid_o, from_queue, entering,
  input logic [127:0] in_delays_i, used_q
);
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      every_slot_passes_straight_through: cover (&out_valid_o && from_queue == '0);
      every_slot_is_read_from_the_queue: cover (&from_queue);
      waiting_and_new_results_leave_together: cover (from_queue != '0 && out_valid_o != from_queue);
      a_result_with_no_delay_must_wait: cover (entering[7] && in_delays_i[127:112] == '0);
      every_slot_enters_the_queue: cover (&entering);
      slot_0_is_empty_and_others_are_not: cover (!in_valid_i[0] && in_valid_i != '0);
      the_queue_is_full: cover (&used_q);
      all_wait_and_none_is_due: cover (!empty_o && out_valid_o == '0);
    end
  end
endmodule

bind heddle_lanes_result_queue heddle_lanes_covers u_covers (.*);
