// Queues the bursts of an AXI4 address channel, and gives out their beats, one a cycle, as words of a memory.
// A burst's first beat can leave Latency edges after its handshake. Every output is logic on registers alone.
module heddle_axi_beats #(
  parameter int unsigned DataBits    = 256,
  parameter int unsigned AddressBits = 64,
  parameter int unsigned IdBits      = 4,
  parameter logic [63:0] BaseAddress = 0,
  parameter int unsigned Words       = 1024,
  parameter int unsigned Depth       = 4,
  parameter int unsigned Latency     = 1
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,

  input  logic                     burst_valid_i,
  output logic                     burst_ready_o,
  input  logic [IdBits-1:0]        burst_id_i,
  input  logic [AddressBits-1:0]   burst_addr_i,
  input  logic [7:0]               burst_len_i,
  input  logic [2:0]               burst_size_i,
  input  logic [1:0]               burst_type_i,

  output logic                     beat_valid_o,
  input  logic                     beat_ready_i,
  output logic [IdBits-1:0]        beat_id_o,
  output logic [$clog2(Words)-1:0] beat_word_o,
  output logic [1:0]               beat_resp_o,  // the word has a meaning only if this is OKAY
  output logic                     beat_last_o
);
  localparam logic [1:0] Fixed = 2'd0, Incr = 2'd1, Wrap = 2'd2;
  localparam logic [1:0] Okay = 2'd0, SlvErr = 2'd2, DecErr = 2'd3;
  localparam int unsigned LaneBits = $clog2(DataBits / 8);
  localparam int unsigned WordBits = $clog2(Words);
  localparam int unsigned PageBits = 12;  // no burst leaves its 4 KB

  logic [AddressBits-1:0] start;
  logic [7:0]             len, beat_q;
  logic [2:0]             size;
  logic [1:0]             burst_type;

  heddle_axi_queue #(.Bits(IdBits + AddressBits + 13), .Depth(Depth), .Latency(Latency)) u_bursts (
    .clk_i,
    .rst_ni,
    .in_valid_i (burst_valid_i),
    .in_ready_o (burst_ready_o),
    .in_data_i  ({burst_id_i, burst_addr_i, burst_len_i, burst_size_i, burst_type_i}),
    .out_valid_o(beat_valid_o),
    .out_ready_i(beat_ready_i && beat_last_o),
    .out_data_o ({beat_id_o, start, len, size, burst_type})
  );

  // The offsets of an unaligned burst stay unaligned here, which leaves each in the right word.
  logic [PageBits-1:0] first, moving_bits, offset;
  logic [63:0]         address, word;
  logic                legal;

  assign first = PageBits'(start);

  always_comb begin
    moving_bits = '0;
    legal       = 1'b0;
    case (burst_type)
      Fixed: legal = len < 8'd16;
      Incr: begin
        moving_bits = '1;
        legal       = (16'(first) + (16'(len) << size)) >> PageBits == '0;
      end
      Wrap: begin
        moving_bits = PageBits'(len) << size;
        legal = (len == 8'd1 || len == 8'd3 || len == 8'd7 || len == 8'd15)
                && (first >> size) << size == first;
      end
      default: ;
    endcase
    if (32'(size) >= LaneBits + 1) legal = 1'b0;
  end

  assign offset  = (first & ~moving_bits) | ((first + (PageBits'(beat_q) << size)) & moving_bits);
  assign address = (64'(start) >> PageBits) << PageBits | 64'(offset);
  assign word    = (address - BaseAddress) >> LaneBits;  // huge below the base

  assign beat_word_o = WordBits'(word);
  assign beat_resp_o = !legal ? SlvErr : word >= 64'(Words) ? DecErr : Okay;
  assign beat_last_o = beat_q == len;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni)                           beat_q <= '0;
    else if (beat_valid_o && beat_ready_i) beat_q <= beat_last_o ? '0 : beat_q + 8'd1;
  end
endmodule
