// The layout of the scoreboard's ports. Lists are flat vectors, item 0 lowest.
package heddle_scoreboard_pkg;
  // A row is a register or a predicate. A number past the last row, such as all ones, names none.
  localparam int unsigned RowBits   = 9;
  localparam int unsigned WarpBits  = 6;
  localparam int unsigned NumSources = 12;
  localparam int unsigned NumResults = 4;
  localparam int unsigned ResultBits = NumResults * RowBits;

  // Instructions in one fetch, and in a warp's buffer.
  localparam int unsigned FetchWidth  = 4;
  localparam int unsigned BufferDepth = 8;

  // An instruction's flags, from the highest bit:
  //   after_late_reads  waits until the warp has no late read to make
  //   has_result        will be retired, even if it writes no row
  //   reads_late        reads its sources some time after it issues
  //   kind (2 bits)     of its result: 1 arithmetic, 2 short memory, 3 long memory
  localparam int unsigned FlagBits = 5;

  // An instruction is {2 unused bits, flags, results, sources, guard}.
  localparam int unsigned InstructionRowsBits = (NumResults + NumSources + 1) * RowBits;
  localparam int unsigned InstructionBits     = 2 + FlagBits + InstructionRowsBits;
endpackage
