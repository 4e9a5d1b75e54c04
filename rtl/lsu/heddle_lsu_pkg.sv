// What the load/store unit's modules share. The encodings on its ports are in heddle_bundles_pkg.
// Vectors with a field for each lane are flat, lane 0 lowest; data is four such rows, row 0 lowest.
package heddle_lsu_pkg;
  // The upper words of generic addresses that are not global.
  localparam logic [31:0] SharedWindow = 32'h0100_0001;
  localparam logic [31:0] LocalWindow  = 32'h0100_0002;

  // The access that is being served.
  typedef struct packed {
    logic [7:0] tag;
    logic [2:0] kind;
    logic       in_shared;    // the instruction names shared memory
    logic [2:0] size;         // log2 of a lane's bytes in memory; a matrix row is a lane of 16
    logic [3:0] rows;         // of its result
    logic       sign_extend;
    logic       transpose;
    logic [3:0] atomic_op;
    logic [2:0] atomic_type;
    logic [1:0] cache;
  } access_t;

  // How to pick lanes' values out of a line.
  typedef struct packed {
    logic [2:0] size;
    logic       sign_extend;
    logic [1:0] first_row;
  } format_t;

  // All of a result but its data.
  typedef struct packed {
    logic [7:0]  tag;
    logic        done;
    logic [3:0]  rows;
    logic [31:0] lanes;
  } result_t;

  // The number of a lane's last word: 0, 1 or 3.
  function automatic logic [1:0] last_word(input logic [2:0] size);
    last_word = {size > 3'd3, size > 3'd2};
  endfunction

  function automatic logic [3:0] row_mask(input logic [2:0] size);
    row_mask = {{2{size > 3'd3}}, size > 3'd2, 1'b1};
  endfunction

  // Local memory is interleaved by words, so a wider access is one access for each word.
  function automatic logic [2:0] line_size(input logic [2:0] size, input logic is_local);
    line_size = (is_local && size > 3'd2) ? 3'd2 : size;
  endfunction

  function automatic logic [4:0] lowest_lane(input logic [31:0] lanes);
    logic [31:0] one_hot;
    one_hot = lanes & (~lanes + 32'd1);
    lowest_lane = {|(one_hot & 32'hffff_0000), |(one_hot & 32'hff00_ff00), |(one_hot & 32'hf0f0_f0f0),
                   |(one_hot & 32'hcccc_cccc), |(one_hot & 32'haaaa_aaaa)};
  endfunction
endpackage
