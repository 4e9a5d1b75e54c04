// The situations that the tests must reach. scripts/coverage binds this into the scoreboard and counts them.
module heddle_scoreboard_covers (
  input logic        clk_i, rst_ni, cfg_hazard_check_i, active_o,
  input logic [11:0] fetch_count_i,
  input logic [24:0] retire_valid_i,
  input logic [63:0] late_read_i, exited_i, first_o, second_o, short_wait_o, long_wait_o, drained_o
);
  logic [63:0] short_wait_q, long_wait_q, late_read_q, exited_q;

  always_ff @(posedge clk_i) begin
    {short_wait_q, long_wait_q, late_read_q, exited_q} <= {short_wait_o, long_wait_o, late_read_i, exited_i};
    if (rst_ni) begin
      every_port_fetches: cover (|fetch_count_i[2:0] && |fetch_count_i[5:3] && |fetch_count_i[8:6] &&
                                 |fetch_count_i[11:9]);
      first_and_last_port_retire: cover (retire_valid_i[0] && retire_valid_i[24]);
      more_than_two_could_clear: cover (active_o);
      one_clears_and_the_next_waits: cover (|(first_o & long_wait_o));
      long_wait_turns_short: cover (|(long_wait_q & short_wait_o & ~first_o));
      late_read_frees_two: cover (|(late_read_q & short_wait_q & second_o));
      drained_at_exit: cover (|(drained_o & exited_q));
      drained_later: cover (|(drained_o & ~exited_q));
      check_off: cover (!cfg_hazard_check_i && |second_o);
    end
  end
endmodule

bind heddle_scoreboard heddle_scoreboard_covers u_covers (.*);
