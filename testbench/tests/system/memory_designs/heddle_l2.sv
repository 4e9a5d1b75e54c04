// A small write-back L2 slice. It is direct-mapped, serves one request at a time, and answers every snoop by
// giving up the line. Of the atomics it has only the addition of 32-bit integers.
module heddle_l2
  import heddle_bundles_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_ni,
  input  logic          request0_valid_i, request1_valid_i,
  input  l2_request_t   request0_data_i, request1_data_i,
  output logic          request0_ready_o, request1_ready_o,
  output logic          reply0_valid_o, reply1_valid_o,
  output l2_reply_t     reply0_data_o, reply1_data_o,
  input  logic          reply0_ready_i, reply1_ready_i,
  output logic          dram0_valid_o, dram1_valid_o,
  output dram_request_t dram0_data_o, dram1_data_o,
  input  logic          dram0_ready_i, dram1_ready_i,
  input  logic          dram0_valid_i, dram1_valid_i,
  input  dram_reply_t   dram0_data_i, dram1_data_i,
  output logic          dram0_ready_o, dram1_ready_o,
  input  logic          snoop_valid_i,
  input  snoop_t        snoop_data_i,
  output logic          snoop_ready_o,
  output logic          snooped_valid_o,
  output snoop_reply_t  snooped_data_o,
  input  logic          snooped_ready_i,
  output logic          active_o
);
  localparam int unsigned IndexBits = 4;

  typedef enum logic [2:0] {Idle, LookUp, AskDram, AwaitDram, Reply, ReplyToSnoop} state_e;
  typedef struct packed {
    logic [47:0]   address;
    logic          home;
    logic [127:0]  dirty;
    logic [1023:0] data;
  } line_t;

  state_e                  state_q;
  logic                    port_q;  // whose turn it is, and then whose request is being served
  l2_request_t             request_q;
  l2_reply_t               reply_q;
  dram_request_t           dram_q;
  logic                    dram_port_q;
  logic [2**IndexBits-1:0] valid_q;
  line_t                   lines_q[2**IndexBits];

  logic [IndexBits-1:0] index, snoop_index;
  logic                 hit, snoop_hit, is_atomic, changes;
  line_t                line;
  logic [1023:0]        changed;
  logic                 unused_fields;

  assign index = request_q.address[7+:IndexBits];
  assign line = lines_q[index];
  assign hit = valid_q[index] && line.address == request_q.address;
  assign snoop_index = snoop_data_i.address[7+:IndexBits];
  assign snoop_hit = valid_q[snoop_index] && lines_q[snoop_index].address == snoop_data_i.address;
  assign is_atomic = request_q.op == LineOpAtomic || request_q.op == LineOpReduce;
  assign changes = is_atomic || request_q.op == LineOpWrite;
  assign unused_fields = ^{request_q, snoop_data_i, dram0_data_i.id, dram1_data_i.id};

  always_comb begin
    changed = line.data;
    for (int word = 0; word < 32; word++) begin
      logic [31:0] value;
      value = request_q.data[32*word+:32] + (is_atomic ? line.data[32*word+:32] : '0);
      for (int part = 0; part < 4; part++) begin
        if (request_q.byte_enables[4*word+part]) changed[32*word+8*part+:8] = value[8*part+:8];
      end
    end
  end

  assign {request1_ready_o, request0_ready_o} = state_q == Idle ? 2'b01 << port_q : '0;
  assign {reply1_valid_o, reply0_valid_o} = state_q == Reply ? 2'b01 << port_q : '0;
  assign {dram1_valid_o, dram0_valid_o} = state_q == AskDram ? 2'b01 << dram_port_q : '0;
  assign {dram1_ready_o, dram0_ready_o} = '1;
  assign {reply1_data_o, reply0_data_o} = {2{reply_q}};
  assign {dram1_data_o, dram0_data_o} = {2{dram_q}};
  assign snoop_ready_o = state_q == Idle;
  assign snooped_valid_o = state_q == ReplyToSnoop;
  assign active_o = state_q != Idle && state_q != AwaitDram;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Idle;
      port_q <= 1'b0;
      valid_q <= '0;
    end else begin
      unique case (state_q)
        Idle:
          if (snoop_valid_i) begin
            snooped_data_o <= '{byte_enables: snoop_hit ? lines_q[snoop_index].dirty : '0,
                                data: lines_q[snoop_index].data};
            if (snoop_hit) valid_q[snoop_index] <= 1'b0;
            state_q <= ReplyToSnoop;
          end else if (port_q ? request1_valid_i : request0_valid_i) begin
            request_q <= port_q ? request1_data_i : request0_data_i;
            state_q <= LookUp;
          end else if (request0_valid_i || request1_valid_i) begin
            port_q <= !port_q;
          end
        LookUp:
          if (hit) begin
            if (is_atomic && (request_q.atomic_op != AtomicOpAdd || request_q.atomic_bytes != 4 ||
                              request_q.atomic_type > AtomicTypeSigned)) begin
              $fatal(1, "this L2 has no atomic but the addition of 32-bit integers");
            end
            reply_q <= '{id: request_q.id, hits: '0, merged: 1'b0, data: line.data};
            if (changes) begin
              lines_q[index].data <= changed;
              lines_q[index].dirty <= line.dirty | request_q.byte_enables;
            end
            state_q <= Reply;
          end else begin
            dram_q <= '{address: request_q.address, sectors: '1, default: '0};
            dram_port_q <= request_q.home;
            if (valid_q[index] && line.dirty != '0) begin
              dram_q <= '{address: line.address, id: '0, write: 1'b1, sectors: '1, byte_enables: line.dirty,
                          data: line.data};
              dram_port_q <= line.home;
            end
            valid_q[index] <= 1'b0;
            state_q <= AskDram;
          end
        AskDram: if (dram_port_q ? dram1_ready_i : dram0_ready_i) state_q <= AwaitDram;
        AwaitDram:
          if (dram0_valid_i || dram1_valid_i) begin
            lines_q[index] <= '{address: request_q.address, home: request_q.home, dirty: '0,
                                data: dram1_valid_i ? dram1_data_i.data : dram0_data_i.data};
            valid_q[index] <= !dram_q.write;
            state_q <= LookUp;
          end
        Reply:
          if (port_q ? reply1_ready_i : reply0_ready_i) begin
            port_q <= !port_q;
            state_q <= Idle;
          end
        default: if (snooped_ready_i) state_q <= Idle;
      endcase
    end
  end
endmodule
