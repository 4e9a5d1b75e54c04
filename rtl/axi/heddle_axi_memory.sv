// An AXI4 memory with a fixed latency. It reads a beat and writes a beat in each cycle, and answers in order.
// A beat outside the memory gets DECERR, and a burst that AXI4 forbids gets SLVERR. A reset keeps the
// contents. Every output is logic on registers alone.
module heddle_axi_memory #(
  parameter int unsigned DataBits    = 256,
  parameter int unsigned AddressBits = 64,
  parameter int unsigned IdBits      = 4,
  parameter logic [63:0] BaseAddress = 0,
  parameter int unsigned Bytes       = 1048576,
  parameter int unsigned Latency     = 4,  // cycles from AR to the first R, and from the last W to B
  parameter int unsigned Outstanding = 8   // bursts that each of AR, AW and B can queue
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   awvalid_i,
  output logic                   awready_o,
  input  logic [IdBits-1:0]      awid_i,
  input  logic [AddressBits-1:0] awaddr_i,
  input  logic [7:0]             awlen_i,
  input  logic [2:0]             awsize_i,
  input  logic [1:0]             awburst_i,

  input  logic                   wvalid_i,
  output logic                   wready_o,
  input  logic [DataBits-1:0]    wdata_i,
  input  logic [DataBits/8-1:0]  wstrb_i,
  input  logic                   wlast_i,

  output logic                   bvalid_o,
  input  logic                   bready_i,
  output logic [IdBits-1:0]      bid_o,
  output logic [1:0]             bresp_o,

  input  logic                   arvalid_i,
  output logic                   arready_o,
  input  logic [IdBits-1:0]      arid_i,
  input  logic [AddressBits-1:0] araddr_i,
  input  logic [7:0]             arlen_i,
  input  logic [2:0]             arsize_i,
  input  logic [1:0]             arburst_i,

  output logic                   rvalid_o,
  input  logic                   rready_i,
  output logic [IdBits-1:0]      rid_o,
  output logic [DataBits-1:0]    rdata_o,
  output logic [1:0]             rresp_o,
  output logic                   rlast_o
);
  localparam int unsigned Lanes    = DataBits / 8;
  localparam int unsigned Words    = Bytes / Lanes;
  localparam int unsigned WordBits = $clog2(Words);
  localparam logic [1:0] Okay = 2'd0, SlvErr = 2'd2;

  if (DataBits < 8 || DataBits > 1024 || DataBits != 2 ** $clog2(DataBits)) begin : gen_bad_width
    $error("heddle_axi_memory: DataBits must be a power of two from 8 to 1024");
  end
  if (Words < 2 || Bytes % Lanes != 0 || BaseAddress % 64'(Lanes) != 0) begin : gen_bad_size
    $error("heddle_axi_memory: Bytes and BaseAddress must be whole words, and Bytes at least two");
  end
  if (Latency < 2 || Outstanding < 1) begin : gen_bad_timing
    $error("heddle_axi_memory: Latency must be at least 2, and Outstanding at least 1");
  end

  // Public, so that a simulation can load and inspect it.
  logic [DataBits-1:0] cells_q[Words] /* verilator public_flat_rw */;

  // Writes.
  logic                write_addressed, write_last, response_room, writing;
  logic [IdBits-1:0]   write_id;
  logic [WordBits-1:0] write_word;
  logic [1:0]          write_beat_resp, write_resp_d, write_resp_q;

  heddle_axi_beats #(
    .DataBits(DataBits), .AddressBits(AddressBits), .IdBits(IdBits), .BaseAddress(BaseAddress), .Words(Words),
    .Depth(Outstanding), .Latency(1)
  ) u_write_beats (
    .clk_i,
    .rst_ni,
    .burst_valid_i(awvalid_i),
    .burst_ready_o(awready_o),
    .burst_id_i   (awid_i),
    .burst_addr_i (awaddr_i),
    .burst_len_i  (awlen_i),
    .burst_size_i (awsize_i),
    .burst_type_i (awburst_i),
    .beat_valid_o (write_addressed),
    .beat_ready_i (writing),
    .beat_id_o    (write_id),
    .beat_word_o  (write_word),
    .beat_resp_o  (write_beat_resp),
    .beat_last_o  (write_last)
  );

  assign wready_o = write_addressed && response_room;
  assign writing  = wvalid_i && wready_o;
  // A burst's response is the first error among its beats.
  assign write_resp_d = write_resp_q != Okay ? write_resp_q
                      : wlast_i != write_last ? SlvErr : write_beat_resp;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    always_ff @(posedge clk_i) begin
      if (writing && write_beat_resp == Okay && wstrb_i[lane]) begin
        cells_q[write_word][8*lane+:8] <= wdata_i[8*lane+:8];
      end
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni)      write_resp_q <= Okay;
    else if (writing) write_resp_q <= write_last ? Okay : write_resp_d;
  end

  heddle_axi_queue #(.Bits(IdBits + 2), .Depth(Outstanding), .Latency(Latency)) u_write_responses (
    .clk_i,
    .rst_ni,
    .in_valid_i (writing && write_last),
    .in_ready_o (response_room),
    .in_data_i  ({write_id, write_resp_d}),
    .out_valid_o(bvalid_o),
    .out_ready_i(bready_i),
    .out_data_o ({bid_o, bresp_o})
  );

  // Reads. The R channel's register is the last cycle of the latency.
  logic                read_addressed, read_last, read_room;
  logic [IdBits-1:0]   read_id;
  logic [WordBits-1:0] read_word;
  logic [1:0]          read_resp;
  logic [DataBits-1:0] read_data_q;

  heddle_axi_beats #(
    .DataBits(DataBits), .AddressBits(AddressBits), .IdBits(IdBits), .BaseAddress(BaseAddress), .Words(Words),
    .Depth(Outstanding), .Latency(Latency - 1)
  ) u_read_beats (
    .clk_i,
    .rst_ni,
    .burst_valid_i(arvalid_i),
    .burst_ready_o(arready_o),
    .burst_id_i   (arid_i),
    .burst_addr_i (araddr_i),
    .burst_len_i  (arlen_i),
    .burst_size_i (arsize_i),
    .burst_type_i (arburst_i),
    .beat_valid_o (read_addressed),
    .beat_ready_i (read_room),
    .beat_id_o    (read_id),
    .beat_word_o  (read_word),
    .beat_resp_o  (read_resp),
    .beat_last_o  (read_last)
  );

  assign read_room = !rvalid_o || rready_i;
  assign rdata_o   = rresp_o == Okay ? read_data_q : '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni)        rvalid_o <= 1'b0;
    else if (read_room) rvalid_o <= read_addressed;
  end

  always_ff @(posedge clk_i) begin
    if (read_room && read_addressed) begin
      read_data_q <= cells_q[read_word];
      rid_o       <= read_id;
      rresp_o     <= read_resp;
      rlast_o     <= read_last;
    end
  end
endmodule
