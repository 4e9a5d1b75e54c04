// The encodings on the branch-sync stack's ports, and the layout of a warp's state.
package heddle_sync_stack_pkg;
  localparam int unsigned WarpBits = 6;

  // 0 and 1 are direct and indirect branches, which the stack treats alike.
  localparam logic [3:0] ActionCall     = 4'd2;
  localparam logic [3:0] ActionReturn   = 4'd3;
  localparam logic [3:0] ActionExit     = 4'd4;
  localparam logic [3:0] ActionPush     = 4'd5;
  localparam logic [3:0] ActionPop      = 4'd6;
  localparam logic [3:0] ActionYield    = 4'd7;
  localparam logic [3:0] ActionWarpSync = 4'd8;
  localparam logic [3:0] ActionBarrier  = 4'd9;

  // These two enclose a shuffle, vote, match or reduction. The first is a warp sync that also borrows the lanes
  // which wait at another of its kind, and the second gives them back. No other step comes between them.
  localparam logic [3:0] ActionCollectiveSync = 4'd10;
  localparam logic [3:0] ActionCollectiveEnd  = 4'd11;

  localparam logic [1:0] KindReconvergence = 2'd0;  // `lanes` reconverge at `target`; `other` have arrived
  localparam logic [1:0] KindReady         = 2'd1;  // a path that waits for its turn, to go on at `target`
  localparam logic [1:0] KindAtWarpSync    = 2'd2;  // a path that waits for the lanes in `other`
  localparam logic [1:0] KindAtBarrier     = 2'd3;  // a path that waits for the rest of the warp

  // With independent scheduling a path gives way after this many backward branches.
  localparam int unsigned LoopBits = 6;

  // The running path.
  typedef struct packed {
    logic [31:0]         borrowed;  // lanes of ready paths that run one collective with the active ones
    logic [LoopBits-1:0] loops;
    logic [15:0]         depth;     // of calls
    logic [31:0]         live;
    logic [31:0]         active;
  } head_t;
  localparam int unsigned HeadBits = 112 + LoopBits;

  // An entry is {collective, kind, depth, target, other, lanes}. One without lanes is empty. `collective` says that
  // a path's warp sync is an ActionCollectiveSync.
  localparam int unsigned EntryBits = 115;
endpackage
