// The bundles on Heddle's ports, and the values of their enums. docs/ports.md says what each field means.
// Generated from the field lists in systemc/include/heddle. Do not edit it: see docs/ports.md to renew it.
//
// A bundle's first field is lowest, and so is a list's first item. A list of bundles is a list of plain vectors,
// since Yosys 0.23 misreads arrays of structs. It cannot read a struct inside a function either, so each field
// also has its lowest bit (Lsb) and its whole width (Bits) as parameters.
package heddle_bundles_pkg;
  /* verilator lint_off UNUSEDPARAM */  // no design uses every name
  localparam int unsigned MaxWarps = 64;
  localparam int unsigned WarpBits = 6;
  localparam int unsigned RowBits = 9;
  localparam int unsigned NoRow = 511;
  localparam int unsigned SourceRows = 12;
  localparam int unsigned ResultRows = 4;
  localparam int unsigned FetchWidth = 4;
  localparam int unsigned BufferDepth = 8;
  localparam int unsigned StackBanks = 4;

  localparam logic [2:0] StartKindFresh = 3'd0;
  localparam logic [2:0] StartKindHalt = 3'd1;
  localparam logic [2:0] StartKindSave = 3'd2;
  localparam logic [2:0] StartKindRestore = 3'd3;
  localparam logic [2:0] StartKindResume = 3'd4;
  localparam logic [2:0] StartKindRelease = 3'd5;

  localparam logic [2:0] FaultCauseNone = 3'd0;
  localparam logic [2:0] FaultCauseIllegalInstruction = 3'd1;
  localparam logic [2:0] FaultCauseOutOfBounds = 3'd2;
  localparam logic [2:0] FaultCauseMisaligned = 3'd3;
  localparam logic [2:0] FaultCauseBadSpace = 3'd4;
  localparam logic [2:0] FaultCauseBadJump = 3'd5;
  localparam logic [2:0] FaultCauseBadBarrier = 3'd6;
  localparam logic [2:0] FaultCauseTrap = 3'd7;

  localparam logic [2:0] SpaceGlobal = 3'd0;
  localparam logic [2:0] SpaceShared = 3'd1;
  localparam logic [2:0] SpaceLocal = 3'd2;
  localparam logic [2:0] SpaceGeneric = 3'd3;
  localparam logic [2:0] SpaceConstant = 3'd4;

  localparam logic [1:0] ContextOwnerFetch = 2'd0;
  localparam logic [1:0] ContextOwnerSyncStack = 2'd1;
  localparam logic [1:0] ContextOwnerBarrierWarp = 2'd2;
  localparam logic [1:0] ContextOwnerBarrierBlock = 2'd3;

  localparam logic [2:0] LineOpRead = 3'd0;
  localparam logic [2:0] LineOpWrite = 3'd1;
  localparam logic [2:0] LineOpAtomic = 3'd2;
  localparam logic [2:0] LineOpReduce = 3'd3;
  localparam logic [2:0] LineOpPrefetch = 3'd4;
  localparam logic [2:0] LineOpFence = 3'd5;

  localparam logic [1:0] CachePolicyAllLevels = 2'd0;
  localparam logic [1:0] CachePolicyReadOnly = 2'd1;
  localparam logic [1:0] CachePolicyStreaming = 2'd2;
  localparam logic [1:0] CachePolicyBypassL1 = 2'd3;

  localparam logic [3:0] AtomicOpAdd = 4'd0;
  localparam logic [3:0] AtomicOpMin = 4'd1;
  localparam logic [3:0] AtomicOpMax = 4'd2;
  localparam logic [3:0] AtomicOpIncrement = 4'd3;
  localparam logic [3:0] AtomicOpDecrement = 4'd4;
  localparam logic [3:0] AtomicOpAnd = 4'd5;
  localparam logic [3:0] AtomicOpOr = 4'd6;
  localparam logic [3:0] AtomicOpXor = 4'd7;
  localparam logic [3:0] AtomicOpExchange = 4'd8;
  localparam logic [3:0] AtomicOpCompareAndSwap = 4'd9;

  localparam logic [2:0] AtomicTypeUnsigned = 3'd0;
  localparam logic [2:0] AtomicTypeSigned = 3'd1;
  localparam logic [2:0] AtomicTypeF16 = 3'd2;
  localparam logic [2:0] AtomicTypeBf16 = 3'd3;
  localparam logic [2:0] AtomicTypeF32 = 3'd4;
  localparam logic [2:0] AtomicTypeF64 = 3'd5;
  localparam logic [2:0] AtomicTypeF32WithSubnormals = 3'd6;

  localparam logic [1:0] ResultKindNone = 2'd0;
  localparam logic [1:0] ResultKindArithmetic = 2'd1;
  localparam logic [1:0] ResultKindShortMemory = 2'd2;
  localparam logic [1:0] ResultKindLongMemory = 2'd3;

  localparam logic [2:0] RouteLanes = 3'd0;
  localparam logic [2:0] RouteSfu = 3'd1;
  localparam logic [2:0] RouteFp64 = 3'd2;
  localparam logic [2:0] RouteTensor = 3'd3;
  localparam logic [2:0] RouteBranchUnit = 3'd4;
  localparam logic [2:0] RouteBarrier = 3'd5;
  localparam logic [2:0] RouteMemoryQueue = 3'd6;
  localparam logic [2:0] RouteWarpgroup = 3'd7;

  localparam logic [3:0] StallReady = 4'd0;
  localparam logic [3:0] StallIdle = 4'd1;
  localparam logic [3:0] StallFetch = 4'd2;
  localparam logic [3:0] StallBranch = 4'd3;
  localparam logic [3:0] StallDependency = 4'd4;
  localparam logic [3:0] StallShortMemory = 4'd5;
  localparam logic [3:0] StallLongMemory = 4'd6;
  localparam logic [3:0] StallUnitBusy = 4'd7;
  localparam logic [3:0] StallMemoryQueue = 4'd8;
  localparam logic [3:0] StallBarrier = 4'd9;
  localparam logic [3:0] StallFence = 4'd10;
  localparam logic [3:0] StallSleep = 4'd11;
  localparam logic [3:0] StallWarpgroup = 4'd12;
  localparam logic [3:0] StallCluster = 4'd13;

  localparam logic [3:0] PipeInteger = 4'd0;
  localparam logic [3:0] PipeHeavy = 4'd1;
  localparam logic [3:0] PipeLight = 4'd2;
  localparam logic [3:0] PipeUniform = 4'd3;
  localparam logic [3:0] PipeFloat64 = 4'd4;
  localparam logic [3:0] PipeSpecial = 4'd5;
  localparam logic [3:0] PipeTensor = 4'd6;
  localparam logic [3:0] PipeControl = 4'd7;
  localparam logic [3:0] PipeOther = 4'd8;
  localparam logic [3:0] PipeMemoryQueue = 4'd9;

  localparam logic [3:0] StepActionBranch = 4'd0;
  localparam logic [3:0] StepActionBranchIndirect = 4'd1;
  localparam logic [3:0] StepActionCall = 4'd2;
  localparam logic [3:0] StepActionReturn = 4'd3;
  localparam logic [3:0] StepActionExit = 4'd4;
  localparam logic [3:0] StepActionPush = 4'd5;
  localparam logic [3:0] StepActionPop = 4'd6;
  localparam logic [3:0] StepActionYield = 4'd7;
  localparam logic [3:0] StepActionWarpSync = 4'd8;
  localparam logic [3:0] StepActionBarrier = 4'd9;
  localparam logic [3:0] StepActionCollectiveSync = 4'd10;
  localparam logic [3:0] StepActionCollectiveEnd = 4'd11;
  localparam logic [3:0] StepActionConverge = 4'd12;
  localparam logic [3:0] StepActionBreak = 4'd13;

  localparam logic [2:0] BarrierKindSync = 3'd0;
  localparam logic [2:0] BarrierKindArrive = 3'd1;
  localparam logic [2:0] BarrierKindCount = 3'd2;
  localparam logic [2:0] BarrierKindAll = 3'd3;
  localparam logic [2:0] BarrierKindAny = 3'd4;

  localparam logic [2:0] AccessKindLoad = 3'd0;
  localparam logic [2:0] AccessKindStore = 3'd1;
  localparam logic [2:0] AccessKindAtomic = 3'd2;
  localparam logic [2:0] AccessKindReduce = 3'd3;
  localparam logic [2:0] AccessKindLoadMatrix = 3'd4;
  localparam logic [2:0] AccessKindStoreMatrix = 3'd5;
  localparam logic [2:0] AccessKindCopyAsync = 3'd6;
  localparam logic [2:0] AccessKindPrefetch = 3'd7;

  localparam logic [1:0] PacketKindAccess = 2'd0;
  localparam logic [1:0] PacketKindReply = 2'd1;
  localparam logic [1:0] PacketKindArrived = 2'd2;
  localparam logic [1:0] PacketKindExited = 2'd3;

  localparam logic [1:0] SnoopOpClean = 2'd0;
  localparam logic [1:0] SnoopOpUpdate = 2'd1;
  localparam logic [1:0] SnoopOpDiscard = 2'd2;

  localparam logic [1:0] CoalescingSectors = 2'd0;
  localparam logic [1:0] CoalescingSegments = 2'd1;
  localparam logic [1:0] CoalescingInOrder = 2'd2;

  typedef struct packed {
    logic [8:0] uniform_registers;
    logic [8:0] predicates;
    logic [8:0] registers;
  } register_window_t;
  localparam int unsigned RegisterWindowBits = 27;
  localparam int unsigned RegisterWindowRegistersLsb = 0, RegisterWindowRegistersBits = 9;
  localparam int unsigned RegisterWindowPredicatesLsb = 9, RegisterWindowPredicatesBits = 9;
  localparam int unsigned RegisterWindowUniformRegistersLsb = 18, RegisterWindowUniformRegistersBits = 9;

  typedef struct packed {
    logic             awaits_grids;
    logic [7:0]       scratch_registers;
    register_window_t window;
    logic [2:0][11:0] block;
    logic [31:0]      local_bytes;
    logic [12:0]      reserved_bytes;
    logic [18:0]      shared_bytes;
    logic [31:0]      instructions;
    logic [63:0]      local_address;
    logic [63:0]      constant_address;
    logic [63:0]      code_address;
    logic [63:0]      launch;
  } kernel_descriptor_t;
  localparam int unsigned KernelDescriptorBits = 424;
  localparam int unsigned KernelDescriptorLaunchLsb = 0, KernelDescriptorLaunchBits = 64;
  localparam int unsigned KernelDescriptorCodeAddressLsb = 64, KernelDescriptorCodeAddressBits = 64;
  localparam int unsigned KernelDescriptorConstantAddressLsb = 128, KernelDescriptorConstantAddressBits = 64;
  localparam int unsigned KernelDescriptorLocalAddressLsb = 192, KernelDescriptorLocalAddressBits = 64;
  localparam int unsigned KernelDescriptorInstructionsLsb = 256, KernelDescriptorInstructionsBits = 32;
  localparam int unsigned KernelDescriptorSharedBytesLsb = 288, KernelDescriptorSharedBytesBits = 19;
  localparam int unsigned KernelDescriptorReservedBytesLsb = 307, KernelDescriptorReservedBytesBits = 13;
  localparam int unsigned KernelDescriptorLocalBytesLsb = 320, KernelDescriptorLocalBytesBits = 32;
  localparam int unsigned KernelDescriptorBlockLsb = 352, KernelDescriptorBlockBits = 36;
  localparam int unsigned KernelDescriptorWindowLsb = 388, KernelDescriptorWindowBits = 27;
  localparam int unsigned KernelDescriptorScratchRegistersLsb = 415, KernelDescriptorScratchRegistersBits = 8;
  localparam int unsigned KernelDescriptorAwaitsGridsLsb = 423, KernelDescriptorAwaitsGridsBits = 1;

  typedef struct packed {
    logic [15:0][9:0] sms;
    logic [4:0]       blocks;
    logic [3:0]       rank;
    logic [31:0]      number;
  } cluster_place_t;
  localparam int unsigned ClusterPlaceBits = 201;
  localparam int unsigned ClusterPlaceNumberLsb = 0, ClusterPlaceNumberBits = 32;
  localparam int unsigned ClusterPlaceRankLsb = 32, ClusterPlaceRankBits = 4;
  localparam int unsigned ClusterPlaceBlocksLsb = 36, ClusterPlaceBlocksBits = 5;
  localparam int unsigned ClusterPlaceSmsLsb = 41, ClusterPlaceSmsBits = 160;

  typedef struct packed {
    cluster_place_t     cluster;
    logic [2:0]         kind;  // StartKind
    logic [4:0]         block_slot;
    logic [63:0]        stopped;
    logic [63:0]        warp_slots;
    logic [17:0]        shared_base;
    logic [2:0][31:0]   block_index;
    kernel_descriptor_t kernel;
  } block_start_t;
  localparam int unsigned BlockStartBits = 875;
  localparam int unsigned BlockStartKernelLsb = 0, BlockStartKernelBits = 424;
  localparam int unsigned BlockStartBlockIndexLsb = 424, BlockStartBlockIndexBits = 96;
  localparam int unsigned BlockStartSharedBaseLsb = 520, BlockStartSharedBaseBits = 18;
  localparam int unsigned BlockStartWarpSlotsLsb = 538, BlockStartWarpSlotsBits = 64;
  localparam int unsigned BlockStartStoppedLsb = 602, BlockStartStoppedBits = 64;
  localparam int unsigned BlockStartBlockSlotLsb = 666, BlockStartBlockSlotBits = 5;
  localparam int unsigned BlockStartKindLsb = 671, BlockStartKindBits = 3;
  localparam int unsigned BlockStartClusterLsb = 674, BlockStartClusterBits = 201;

  typedef struct packed {
    logic [223:0] operands;
    logic [63:0]  address;
    logic [63:0]  cycle;
    logic [31:0]  pc;
    logic [2:0]   space;  // Space
    logic [4:0]   lane;
    logic [5:0]   warp;
    logic [2:0]   cause;  // FaultCause
  } fault_report_t;
  localparam int unsigned FaultReportBits = 401;
  localparam int unsigned FaultReportCauseLsb = 0, FaultReportCauseBits = 3;
  localparam int unsigned FaultReportWarpLsb = 3, FaultReportWarpBits = 6;
  localparam int unsigned FaultReportLaneLsb = 9, FaultReportLaneBits = 5;
  localparam int unsigned FaultReportSpaceLsb = 14, FaultReportSpaceBits = 3;
  localparam int unsigned FaultReportPcLsb = 17, FaultReportPcBits = 32;
  localparam int unsigned FaultReportCycleLsb = 49, FaultReportCycleBits = 64;
  localparam int unsigned FaultReportAddressLsb = 113, FaultReportAddressBits = 64;
  localparam int unsigned FaultReportOperandsLsb = 177, FaultReportOperandsBits = 224;

  typedef struct packed {
    logic          triggered;
    fault_report_t fault;
    logic [63:0]   stopped;
    logic [4:0]    block_slot;
  } block_end_t;
  localparam int unsigned BlockEndBits = 471;
  localparam int unsigned BlockEndBlockSlotLsb = 0, BlockEndBlockSlotBits = 5;
  localparam int unsigned BlockEndStoppedLsb = 5, BlockEndStoppedBits = 64;
  localparam int unsigned BlockEndFaultLsb = 69, BlockEndFaultBits = 401;
  localparam int unsigned BlockEndTriggeredLsb = 470, BlockEndTriggeredBits = 1;

  typedef struct packed {
    cluster_place_t     cluster;
    logic               last;
    logic               first;
    logic [2:0]         kind;  // StartKind
    logic [4:0]         block_slot;
    logic [5:0]         warp_in_block;
    logic [5:0]         warp;
    logic [15:0]        sm;
    logic [31:0]        lanes;
    logic [17:0]        shared_base;
    logic [2:0][31:0]   block_index;
    kernel_descriptor_t kernel;
  } warp_start_t;
  localparam int unsigned WarpStartBits = 809;
  localparam int unsigned WarpStartKernelLsb = 0, WarpStartKernelBits = 424;
  localparam int unsigned WarpStartBlockIndexLsb = 424, WarpStartBlockIndexBits = 96;
  localparam int unsigned WarpStartSharedBaseLsb = 520, WarpStartSharedBaseBits = 18;
  localparam int unsigned WarpStartLanesLsb = 538, WarpStartLanesBits = 32;
  localparam int unsigned WarpStartSmLsb = 570, WarpStartSmBits = 16;
  localparam int unsigned WarpStartWarpLsb = 586, WarpStartWarpBits = 6;
  localparam int unsigned WarpStartWarpInBlockLsb = 592, WarpStartWarpInBlockBits = 6;
  localparam int unsigned WarpStartBlockSlotLsb = 598, WarpStartBlockSlotBits = 5;
  localparam int unsigned WarpStartKindLsb = 603, WarpStartKindBits = 3;
  localparam int unsigned WarpStartFirstLsb = 606, WarpStartFirstBits = 1;
  localparam int unsigned WarpStartLastLsb = 607, WarpStartLastBits = 1;
  localparam int unsigned WarpStartClusterLsb = 608, WarpStartClusterBits = 201;

  typedef struct packed {
    logic active;
  } activity_t;
  localparam int unsigned ActivityBits = 1;
  localparam int unsigned ActivityActiveLsb = 0, ActivityActiveBits = 1;

  typedef struct packed {
    logic [63:0] warps;
  } warps_t;
  localparam int unsigned WarpsBits = 64;
  localparam int unsigned WarpsWarpsLsb = 0, WarpsWarpsBits = 64;

  typedef struct packed {
    logic [8447:0] words;
    logic [5:0]    slot;
    logic [1:0]    owner;  // ContextOwner
    logic [63:0]   launch;
  } saved_context_t;
  localparam int unsigned SavedContextBits = 8520;
  localparam int unsigned SavedContextLaunchLsb = 0, SavedContextLaunchBits = 64;
  localparam int unsigned SavedContextOwnerLsb = 64, SavedContextOwnerBits = 2;
  localparam int unsigned SavedContextSlotLsb = 66, SavedContextSlotBits = 6;
  localparam int unsigned SavedContextWordsLsb = 72, SavedContextWordsBits = 8448;

  typedef struct packed {
    logic        exited;
    logic        at_barrier;
    logic [5:0]  warp;
    logic [31:0] active;
    logic [31:0] pc;
  } redirect_t;
  localparam int unsigned RedirectBits = 72;
  localparam int unsigned RedirectPcLsb = 0, RedirectPcBits = 32;
  localparam int unsigned RedirectActiveLsb = 32, RedirectActiveBits = 32;
  localparam int unsigned RedirectWarpLsb = 64, RedirectWarpBits = 6;
  localparam int unsigned RedirectAtBarrierLsb = 70, RedirectAtBarrierBits = 1;
  localparam int unsigned RedirectExitedLsb = 71, RedirectExitedBits = 1;

  typedef struct packed {
    logic [3:0][63:0]  constants;
    logic [3:0][127:0] words;
    logic [31:0]       active;
    logic [31:0]       pc;
    logic [2:0]        count;
    logic [5:0]        warp;
  } fetch_group_t;
  localparam int unsigned FetchGroupBits = 841;
  localparam int unsigned FetchGroupWarpLsb = 0, FetchGroupWarpBits = 6;
  localparam int unsigned FetchGroupCountLsb = 6, FetchGroupCountBits = 3;
  localparam int unsigned FetchGroupPcLsb = 9, FetchGroupPcBits = 32;
  localparam int unsigned FetchGroupActiveLsb = 41, FetchGroupActiveBits = 32;
  localparam int unsigned FetchGroupWordsLsb = 73, FetchGroupWordsBits = 512;
  localparam int unsigned FetchGroupConstantsLsb = 585, FetchGroupConstantsBits = 256;

  typedef struct packed {
    logic [191:0]    further_addresses;
    logic [95:0]     further_words;
    logic [2:0][3:0] further_sectors;
    logic            more;
    logic [1023:0]   compare;
    logic [1023:0]   data;
    logic [127:0]    byte_enables;
    logic [4:0]      atomic_bytes;
    logic [2:0]      atomic_type;  // AtomicType
    logic [3:0]      atomic_op;  // AtomicOp
    logic [1:0]      cache;  // CachePolicy
    logic            is_local;
    logic [3:0]      sectors;
    logic [2:0]      op;  // LineOp
    logic [15:0]     mshr;
    logic [15:0]     id;
    logic [63:0]     address;
  } line_request_t;
  localparam int unsigned LineRequestBits = 2595;
  localparam int unsigned LineRequestAddressLsb = 0, LineRequestAddressBits = 64;
  localparam int unsigned LineRequestIdLsb = 64, LineRequestIdBits = 16;
  localparam int unsigned LineRequestMshrLsb = 80, LineRequestMshrBits = 16;
  localparam int unsigned LineRequestOpLsb = 96, LineRequestOpBits = 3;
  localparam int unsigned LineRequestSectorsLsb = 99, LineRequestSectorsBits = 4;
  localparam int unsigned LineRequestLocalLsb = 103, LineRequestLocalBits = 1;
  localparam int unsigned LineRequestCacheLsb = 104, LineRequestCacheBits = 2;
  localparam int unsigned LineRequestAtomicOpLsb = 106, LineRequestAtomicOpBits = 4;
  localparam int unsigned LineRequestAtomicTypeLsb = 110, LineRequestAtomicTypeBits = 3;
  localparam int unsigned LineRequestAtomicBytesLsb = 113, LineRequestAtomicBytesBits = 5;
  localparam int unsigned LineRequestByteEnablesLsb = 118, LineRequestByteEnablesBits = 128;
  localparam int unsigned LineRequestDataLsb = 246, LineRequestDataBits = 1024;
  localparam int unsigned LineRequestCompareLsb = 1270, LineRequestCompareBits = 1024;
  localparam int unsigned LineRequestMoreLsb = 2294, LineRequestMoreBits = 1;
  localparam int unsigned LineRequestFurtherSectorsLsb = 2295, LineRequestFurtherSectorsBits = 12;
  localparam int unsigned LineRequestFurtherWordsLsb = 2307, LineRequestFurtherWordsBits = 96;
  localparam int unsigned LineRequestFurtherAddressesLsb = 2403, LineRequestFurtherAddressesBits = 192;

  typedef struct packed {
    logic [1023:0] data;
    logic [15:0]   mshr;
    logic [15:0]   id;
  } line_reply_t;
  localparam int unsigned LineReplyBits = 1056;
  localparam int unsigned LineReplyIdLsb = 0, LineReplyIdBits = 16;
  localparam int unsigned LineReplyMshrLsb = 16, LineReplyMshrBits = 16;
  localparam int unsigned LineReplyDataLsb = 32, LineReplyDataBits = 1024;

  typedef struct packed {
    logic [31:0] bytes;
  } cache_upkeep_t;
  localparam int unsigned CacheUpkeepBits = 32;
  localparam int unsigned CacheUpkeepBytesLsb = 0, CacheUpkeepBytesBits = 32;

  typedef struct packed {
    logic       skipped;
    logic [5:0] warp;
  } issue_news_t;
  localparam int unsigned IssueNewsBits = 7;
  localparam int unsigned IssueNewsWarpLsb = 0, IssueNewsWarpBits = 6;
  localparam int unsigned IssueNewsSkippedLsb = 6, IssueNewsSkippedBits = 1;

  typedef struct packed {
    logic [1:0]       spare;
    logic             after_late_reads;
    logic             has_result;
    logic             reads_late;
    logic [1:0]       kind;  // ResultKind
    logic [3:0][8:0]  results;
    logic [11:0][8:0] sources;
    logic [8:0]       guard;
  } dependences_t;
  localparam int unsigned DependencesBits = 160;
  localparam int unsigned DependencesGuardLsb = 0, DependencesGuardBits = 9;
  localparam int unsigned DependencesSourcesLsb = 9, DependencesSourcesBits = 108;
  localparam int unsigned DependencesResultsLsb = 117, DependencesResultsBits = 36;
  localparam int unsigned DependencesKindLsb = 153, DependencesKindBits = 2;
  localparam int unsigned DependencesReadsLateLsb = 155, DependencesReadsLateBits = 1;
  localparam int unsigned DependencesHasResultLsb = 156, DependencesHasResultBits = 1;
  localparam int unsigned DependencesAfterLateReadsLsb = 157, DependencesAfterLateReadsBits = 1;
  localparam int unsigned DependencesSpareLsb = 158, DependencesSpareBits = 2;

  typedef struct packed {
    logic [5:0] read;
    logic [5:0] write;
    logic [5:0] waits;
  } counter_use_t;
  localparam int unsigned CounterUseBits = 18;
  localparam int unsigned CounterUseWaitsLsb = 0, CounterUseWaitsBits = 6;
  localparam int unsigned CounterUseWriteLsb = 6, CounterUseWriteBits = 6;
  localparam int unsigned CounterUseReadLsb = 12, CounterUseReadBits = 6;

  typedef struct packed {
    logic [7:0] first;
    logic [3:0] bank;
    logic [1:0] count;
  } bank_read_t;
  localparam int unsigned BankReadBits = 14;
  localparam int unsigned BankReadCountLsb = 0, BankReadCountBits = 2;
  localparam int unsigned BankReadBankLsb = 2, BankReadBankBits = 4;
  localparam int unsigned BankReadFirstLsb = 6, BankReadFirstBits = 8;

  typedef struct packed {
    logic [5:0][13:0] reads;  // each a bank_read_t
    logic [2:0]       reuse;
    logic             yields;
    logic [3:0]       stall_cycles;
    counter_use_t     counters;
    logic [11:0]      forward_cycles;
    logic [4:0]       forward_distance;
    logic [4:0]       issue_cycles;
    logic [15:0]      unit_cycles;
    logic [15:0]      pipe_cycles;
    logic [1:0][3:0]  pipes;  // Pipe
    logic [3:0]       holds;  // Stall
    logic [2:0]       route;  // Route
    dependences_t     rows;
    register_window_t window;
    logic [127:0]     word;
  } micro_op_t;
  localparam int unsigned MicroOpBits = 494;
  localparam int unsigned MicroOpWordLsb = 0, MicroOpWordBits = 128;
  localparam int unsigned MicroOpWindowLsb = 128, MicroOpWindowBits = 27;
  localparam int unsigned MicroOpRowsLsb = 155, MicroOpRowsBits = 160;
  localparam int unsigned MicroOpRouteLsb = 315, MicroOpRouteBits = 3;
  localparam int unsigned MicroOpHoldsLsb = 318, MicroOpHoldsBits = 4;
  localparam int unsigned MicroOpPipesLsb = 322, MicroOpPipesBits = 8;
  localparam int unsigned MicroOpPipeCyclesLsb = 330, MicroOpPipeCyclesBits = 16;
  localparam int unsigned MicroOpUnitCyclesLsb = 346, MicroOpUnitCyclesBits = 16;
  localparam int unsigned MicroOpIssueCyclesLsb = 362, MicroOpIssueCyclesBits = 5;
  localparam int unsigned MicroOpForwardDistanceLsb = 367, MicroOpForwardDistanceBits = 5;
  localparam int unsigned MicroOpForwardCyclesLsb = 372, MicroOpForwardCyclesBits = 12;
  localparam int unsigned MicroOpCountersLsb = 384, MicroOpCountersBits = 18;
  localparam int unsigned MicroOpStallCyclesLsb = 402, MicroOpStallCyclesBits = 4;
  localparam int unsigned MicroOpYieldsLsb = 406, MicroOpYieldsBits = 1;
  localparam int unsigned MicroOpReuseLsb = 407, MicroOpReuseBits = 3;
  localparam int unsigned MicroOpReadsLsb = 410, MicroOpReadsBits = 84;

  typedef struct packed {
    logic [3:0][63:0]  constants;
    logic [3:0][493:0] ops;  // each a micro_op_t
    logic [31:0]       active;
    logic [31:0]       pc;
    logic [2:0]        count;
    logic [5:0]        warp;
  } decode_group_t;
  localparam int unsigned DecodeGroupBits = 2305;
  localparam int unsigned DecodeGroupWarpLsb = 0, DecodeGroupWarpBits = 6;
  localparam int unsigned DecodeGroupCountLsb = 6, DecodeGroupCountBits = 3;
  localparam int unsigned DecodeGroupPcLsb = 9, DecodeGroupPcBits = 32;
  localparam int unsigned DecodeGroupActiveLsb = 41, DecodeGroupActiveBits = 32;
  localparam int unsigned DecodeGroupOpsLsb = 73, DecodeGroupOpsBits = 1976;
  localparam int unsigned DecodeGroupConstantsLsb = 2049, DecodeGroupConstantsBits = 256;

  typedef struct packed {
    logic            backlog;
    logic [5:0]      counter;
    logic [3:0][8:0] rows;
    logic [5:0]      warp;
  } retire_t;
  localparam int unsigned RetireBits = 49;
  localparam int unsigned RetireWarpLsb = 0, RetireWarpBits = 6;
  localparam int unsigned RetireRowsLsb = 6, RetireRowsBits = 36;
  localparam int unsigned RetireCounterLsb = 42, RetireCounterBits = 6;
  localparam int unsigned RetireBacklogLsb = 48, RetireBacklogBits = 1;

  typedef struct packed {
    logic        pause;
    logic [63:0] long_waits;
    logic [63:0] short_waits;
    logic [63:0] second;
    logic [63:0] first;
  } ready_warps_t;
  localparam int unsigned ReadyWarpsBits = 257;
  localparam int unsigned ReadyWarpsFirstLsb = 0, ReadyWarpsFirstBits = 64;
  localparam int unsigned ReadyWarpsSecondLsb = 64, ReadyWarpsSecondBits = 64;
  localparam int unsigned ReadyWarpsShortWaitsLsb = 128, ReadyWarpsShortWaitsBits = 64;
  localparam int unsigned ReadyWarpsLongWaitsLsb = 192, ReadyWarpsLongWaitsBits = 64;
  localparam int unsigned ReadyWarpsPauseLsb = 256, ReadyWarpsPauseBits = 1;

  typedef struct packed {
    logic [63:0] constants;
    micro_op_t   op;
    logic [31:0] lanes;
    logic [31:0] serial;
    logic [31:0] pc;
    logic [5:0]  warp;
  } issued_t;
  localparam int unsigned IssuedBits = 660;
  localparam int unsigned IssuedWarpLsb = 0, IssuedWarpBits = 6;
  localparam int unsigned IssuedPcLsb = 6, IssuedPcBits = 32;
  localparam int unsigned IssuedSerialLsb = 38, IssuedSerialBits = 32;
  localparam int unsigned IssuedLanesLsb = 70, IssuedLanesBits = 32;
  localparam int unsigned IssuedOpLsb = 102, IssuedOpBits = 494;
  localparam int unsigned IssuedConstantsLsb = 596, IssuedConstantsBits = 64;

  typedef struct packed {
    logic [5:0]         counter;
    logic [3:0][1023:0] values;
    logic               has_values;
    logic [3:0][8:0]    rows;
    logic [2:0]         count;
    logic [31:0]        lanes;
    logic [31:0]        serial;
    logic [31:0]        pc;
    logic [5:0]         warp;
  } result_t;
  localparam int unsigned ResultBits = 4244;
  localparam int unsigned ResultWarpLsb = 0, ResultWarpBits = 6;
  localparam int unsigned ResultPcLsb = 6, ResultPcBits = 32;
  localparam int unsigned ResultSerialLsb = 38, ResultSerialBits = 32;
  localparam int unsigned ResultLanesLsb = 70, ResultLanesBits = 32;
  localparam int unsigned ResultCountLsb = 102, ResultCountBits = 3;
  localparam int unsigned ResultRowsLsb = 105, ResultRowsBits = 36;
  localparam int unsigned ResultHasValuesLsb = 141, ResultHasValuesBits = 1;
  localparam int unsigned ResultValuesLsb = 142, ResultValuesBits = 4096;
  localparam int unsigned ResultCounterLsb = 4238, ResultCounterBits = 6;

  typedef struct packed {
    logic [12:0][1023:0] sources;
    micro_op_t           op;
    logic [31:0]         lanes;
    logic [31:0]         serial;
    logic [31:0]         pc;
    logic [5:0]          warp;
  } operation_t;
  localparam int unsigned OperationBits = 13908;
  localparam int unsigned OperationWarpLsb = 0, OperationWarpBits = 6;
  localparam int unsigned OperationPcLsb = 6, OperationPcBits = 32;
  localparam int unsigned OperationSerialLsb = 38, OperationSerialBits = 32;
  localparam int unsigned OperationLanesLsb = 70, OperationLanesBits = 32;
  localparam int unsigned OperationOpLsb = 102, OperationOpBits = 494;
  localparam int unsigned OperationSourcesLsb = 596, OperationSourcesBits = 13312;

  typedef struct packed {
    logic [2:0] count;
    logic [7:0] first;
    logic [5:0] warp;
  } register_run_t;
  localparam int unsigned RegisterRunBits = 17;
  localparam int unsigned RegisterRunWarpLsb = 0, RegisterRunWarpBits = 6;
  localparam int unsigned RegisterRunFirstLsb = 6, RegisterRunFirstBits = 8;
  localparam int unsigned RegisterRunCountLsb = 14, RegisterRunCountBits = 3;

  typedef struct packed {
    logic [3:0][1023:0] values;
    register_run_t      run;
  } run_values_t;
  localparam int unsigned RunValuesBits = 4113;
  localparam int unsigned RunValuesRunLsb = 0, RunValuesRunBits = 17;
  localparam int unsigned RunValuesValuesLsb = 17, RunValuesValuesBits = 4096;

  typedef struct packed {
    logic [31:0] lanes;
    logic [31:0] target;
    logic [31:0] pc;
    logic        last;
    logic [3:0]  action;  // StepAction
    logic [5:0]  warp;
  } warp_step_t;
  localparam int unsigned WarpStepBits = 107;
  localparam int unsigned WarpStepWarpLsb = 0, WarpStepWarpBits = 6;
  localparam int unsigned WarpStepActionLsb = 6, WarpStepActionBits = 4;
  localparam int unsigned WarpStepLastLsb = 10, WarpStepLastBits = 1;
  localparam int unsigned WarpStepPcLsb = 11, WarpStepPcBits = 32;
  localparam int unsigned WarpStepTargetLsb = 43, WarpStepTargetBits = 32;
  localparam int unsigned WarpStepLanesLsb = 75, WarpStepLanesBits = 32;

  typedef struct packed {
    logic [5:0]  false_votes;
    logic [5:0]  true_votes;
    logic [3:0]  barrier;
    logic [5:0]  warp;
    logic [2:0]  kind;  // BarrierKind
    logic [31:0] threads;
  } barrier_request_t;
  localparam int unsigned BarrierRequestBits = 57;
  localparam int unsigned BarrierRequestThreadsLsb = 0, BarrierRequestThreadsBits = 32;
  localparam int unsigned BarrierRequestKindLsb = 32, BarrierRequestKindBits = 3;
  localparam int unsigned BarrierRequestWarpLsb = 35, BarrierRequestWarpBits = 6;
  localparam int unsigned BarrierRequestBarrierLsb = 41, BarrierRequestBarrierBits = 4;
  localparam int unsigned BarrierRequestTrueVotesLsb = 45, BarrierRequestTrueVotesBits = 6;
  localparam int unsigned BarrierRequestFalseVotesLsb = 51, BarrierRequestFalseVotesBits = 6;

  typedef struct packed {
    logic [3:0][1023:0] data;
    logic [2047:0]      addresses;
    logic [63:0]        local_base;
    logic [17:0]        shared_base;
    logic [31:0]        lanes;
    logic [1:0]         cache;  // CachePolicy
    logic [2:0]         atomic_type;  // AtomicType
    logic [3:0]         atomic_op;  // AtomicOp
    logic               transpose;
    logic               sign_extend;
    logic [4:0]         bytes;
    logic [1:0]         space;  // Space
    logic [2:0]         kind;  // AccessKind
    logic [7:0]         tag;
  } lsu_request_t;
  localparam int unsigned LsuRequestBits = 6287;
  localparam int unsigned LsuRequestTagLsb = 0, LsuRequestTagBits = 8;
  localparam int unsigned LsuRequestKindLsb = 8, LsuRequestKindBits = 3;
  localparam int unsigned LsuRequestSpaceLsb = 11, LsuRequestSpaceBits = 2;
  localparam int unsigned LsuRequestBytesLsb = 13, LsuRequestBytesBits = 5;
  localparam int unsigned LsuRequestSignExtendLsb = 18, LsuRequestSignExtendBits = 1;
  localparam int unsigned LsuRequestTransposeLsb = 19, LsuRequestTransposeBits = 1;
  localparam int unsigned LsuRequestAtomicOpLsb = 20, LsuRequestAtomicOpBits = 4;
  localparam int unsigned LsuRequestAtomicTypeLsb = 24, LsuRequestAtomicTypeBits = 3;
  localparam int unsigned LsuRequestCacheLsb = 27, LsuRequestCacheBits = 2;
  localparam int unsigned LsuRequestLanesLsb = 29, LsuRequestLanesBits = 32;
  localparam int unsigned LsuRequestSharedBaseLsb = 61, LsuRequestSharedBaseBits = 18;
  localparam int unsigned LsuRequestLocalBaseLsb = 79, LsuRequestLocalBaseBits = 64;
  localparam int unsigned LsuRequestAddressesLsb = 143, LsuRequestAddressesBits = 2048;
  localparam int unsigned LsuRequestDataLsb = 2191, LsuRequestDataBits = 4096;

  typedef struct packed {
    logic [3:0][1023:0] data;
    logic [31:0]        lanes;
    logic [3:0]         rows;
    logic               done;
    logic [7:0]         tag;
  } lsu_result_t;
  localparam int unsigned LsuResultBits = 4141;
  localparam int unsigned LsuResultTagLsb = 0, LsuResultTagBits = 8;
  localparam int unsigned LsuResultDoneLsb = 8, LsuResultDoneBits = 1;
  localparam int unsigned LsuResultRowsLsb = 9, LsuResultRowsBits = 4;
  localparam int unsigned LsuResultLanesLsb = 13, LsuResultLanesBits = 32;
  localparam int unsigned LsuResultDataLsb = 45, LsuResultDataBits = 4096;

  typedef struct packed {
    logic [7:0]  requests;
    logic        from_reply;
    logic [31:0] misaligned;
    logic [5:0]  conflicts;
    logic [5:0]  wavefronts;
    logic [7:0]  local_sectors;
    logic [7:0]  global_sectors;
    logic [2:0]  spaces;
    logic [2:0]  kind;  // AccessKind
    logic [7:0]  tag;
  } lsu_event_t;
  localparam int unsigned LsuEventBits = 83;
  localparam int unsigned LsuEventTagLsb = 0, LsuEventTagBits = 8;
  localparam int unsigned LsuEventKindLsb = 8, LsuEventKindBits = 3;
  localparam int unsigned LsuEventSpacesLsb = 11, LsuEventSpacesBits = 3;
  localparam int unsigned LsuEventGlobalSectorsLsb = 14, LsuEventGlobalSectorsBits = 8;
  localparam int unsigned LsuEventLocalSectorsLsb = 22, LsuEventLocalSectorsBits = 8;
  localparam int unsigned LsuEventWavefrontsLsb = 30, LsuEventWavefrontsBits = 6;
  localparam int unsigned LsuEventConflictsLsb = 36, LsuEventConflictsBits = 6;
  localparam int unsigned LsuEventMisalignedLsb = 42, LsuEventMisalignedBits = 32;
  localparam int unsigned LsuEventFromReplyLsb = 74, LsuEventFromReplyBits = 1;
  localparam int unsigned LsuEventRequestsLsb = 75, LsuEventRequestsBits = 8;

  typedef struct packed {
    logic        only_drops;
    logic [15:0] tag;
  } fence_token_t;
  localparam int unsigned FenceTokenBits = 17;
  localparam int unsigned FenceTokenTagLsb = 0, FenceTokenTagBits = 16;
  localparam int unsigned FenceTokenOnlyDropsLsb = 16, FenceTokenOnlyDropsBits = 1;

  typedef struct packed {
    logic        drops;
    logic [31:0] bytes;
    logic [19:0] arrivals;
    logic [17:0] address;
  } mbarrier_signal_t;
  localparam int unsigned MbarrierSignalBits = 71;
  localparam int unsigned MbarrierSignalAddressLsb = 0, MbarrierSignalAddressBits = 18;
  localparam int unsigned MbarrierSignalArrivalsLsb = 18, MbarrierSignalArrivalsBits = 20;
  localparam int unsigned MbarrierSignalBytesLsb = 38, MbarrierSignalBytesBits = 32;
  localparam int unsigned MbarrierSignalDropsLsb = 70, MbarrierSignalDropsBits = 1;

  typedef struct packed {
    lsu_request_t     access;
    mbarrier_signal_t signal;
    logic             signals;
    logic             repeats;
    logic [5:0]       flits;
    logic [1:0]       client;
    logic [3:0]       from_rank;
    logic [3:0]       to_rank;
    logic [31:0]      cluster;
    logic [9:0]       from_sm;
    logic [9:0]       to_sm;
    logic [1:0]       kind;  // PacketKind
  } cluster_packet_t;
  localparam int unsigned ClusterPacketBits = 6430;
  localparam int unsigned ClusterPacketKindLsb = 0, ClusterPacketKindBits = 2;
  localparam int unsigned ClusterPacketToSmLsb = 2, ClusterPacketToSmBits = 10;
  localparam int unsigned ClusterPacketFromSmLsb = 12, ClusterPacketFromSmBits = 10;
  localparam int unsigned ClusterPacketClusterLsb = 22, ClusterPacketClusterBits = 32;
  localparam int unsigned ClusterPacketToRankLsb = 54, ClusterPacketToRankBits = 4;
  localparam int unsigned ClusterPacketFromRankLsb = 58, ClusterPacketFromRankBits = 4;
  localparam int unsigned ClusterPacketClientLsb = 62, ClusterPacketClientBits = 2;
  localparam int unsigned ClusterPacketFlitsLsb = 64, ClusterPacketFlitsBits = 6;
  localparam int unsigned ClusterPacketRepeatsLsb = 70, ClusterPacketRepeatsBits = 1;
  localparam int unsigned ClusterPacketSignalsLsb = 71, ClusterPacketSignalsBits = 1;
  localparam int unsigned ClusterPacketSignalLsb = 72, ClusterPacketSignalBits = 71;
  localparam int unsigned ClusterPacketAccessLsb = 143, ClusterPacketAccessBits = 6287;

  typedef struct packed {
    logic [15:0]   queued_cycles;
    logic [15:0]   sm;
    logic [1023:0] compare;
    logic [1023:0] data;
    logic [127:0]  byte_enables;
    logic [4:0]    atomic_bytes;
    logic [2:0]    atomic_type;  // AtomicType
    logic [3:0]    atomic_op;  // AtomicOp
    logic          texture;
    logic          fetch;
    logic [9:0]    cluster;
    logic          home;
    logic [3:0]    sectors;
    logic [2:0]    op;  // LineOp
    logic [15:0]   id;
    logic [47:0]   address;
  } l2_request_t;
  localparam int unsigned L2RequestBits = 2304;
  localparam int unsigned L2RequestAddressLsb = 0, L2RequestAddressBits = 48;
  localparam int unsigned L2RequestIdLsb = 48, L2RequestIdBits = 16;
  localparam int unsigned L2RequestOpLsb = 64, L2RequestOpBits = 3;
  localparam int unsigned L2RequestSectorsLsb = 67, L2RequestSectorsBits = 4;
  localparam int unsigned L2RequestHomeLsb = 71, L2RequestHomeBits = 1;
  localparam int unsigned L2RequestClusterLsb = 72, L2RequestClusterBits = 10;
  localparam int unsigned L2RequestFetchLsb = 82, L2RequestFetchBits = 1;
  localparam int unsigned L2RequestTextureLsb = 83, L2RequestTextureBits = 1;
  localparam int unsigned L2RequestAtomicOpLsb = 84, L2RequestAtomicOpBits = 4;
  localparam int unsigned L2RequestAtomicTypeLsb = 88, L2RequestAtomicTypeBits = 3;
  localparam int unsigned L2RequestAtomicBytesLsb = 91, L2RequestAtomicBytesBits = 5;
  localparam int unsigned L2RequestByteEnablesLsb = 96, L2RequestByteEnablesBits = 128;
  localparam int unsigned L2RequestDataLsb = 224, L2RequestDataBits = 1024;
  localparam int unsigned L2RequestCompareLsb = 1248, L2RequestCompareBits = 1024;
  localparam int unsigned L2RequestSmLsb = 2272, L2RequestSmBits = 16;
  localparam int unsigned L2RequestQueuedCyclesLsb = 2288, L2RequestQueuedCyclesBits = 16;

  typedef struct packed {
    logic [1023:0] data;
    logic          merged;
    logic [3:0]    hits;
    logic [15:0]   id;
  } l2_reply_t;
  localparam int unsigned L2ReplyBits = 1045;
  localparam int unsigned L2ReplyIdLsb = 0, L2ReplyIdBits = 16;
  localparam int unsigned L2ReplyHitsLsb = 16, L2ReplyHitsBits = 4;
  localparam int unsigned L2ReplyMergedLsb = 20, L2ReplyMergedBits = 1;
  localparam int unsigned L2ReplyDataLsb = 21, L2ReplyDataBits = 1024;

  typedef struct packed {
    logic [1023:0] data;
    logic [127:0]  byte_enables;
    logic [3:0]    sectors;
    logic          write;
    logic [15:0]   id;
    logic [47:0]   address;
  } dram_request_t;
  localparam int unsigned DramRequestBits = 1221;
  localparam int unsigned DramRequestAddressLsb = 0, DramRequestAddressBits = 48;
  localparam int unsigned DramRequestIdLsb = 48, DramRequestIdBits = 16;
  localparam int unsigned DramRequestWriteLsb = 64, DramRequestWriteBits = 1;
  localparam int unsigned DramRequestSectorsLsb = 65, DramRequestSectorsBits = 4;
  localparam int unsigned DramRequestByteEnablesLsb = 69, DramRequestByteEnablesBits = 128;
  localparam int unsigned DramRequestDataLsb = 197, DramRequestDataBits = 1024;

  typedef struct packed {
    logic [1023:0] data;
    logic [15:0]   id;
  } dram_reply_t;
  localparam int unsigned DramReplyBits = 1040;
  localparam int unsigned DramReplyIdLsb = 0, DramReplyIdBits = 16;
  localparam int unsigned DramReplyDataLsb = 16, DramReplyDataBits = 1024;

  typedef struct packed {
    logic [1023:0] data;
    logic [127:0]  byte_enables;
    logic          home;
    logic [1:0]    op;  // SnoopOp
    logic [47:0]   address;
  } snoop_t;
  localparam int unsigned SnoopBits = 1203;
  localparam int unsigned SnoopAddressLsb = 0, SnoopAddressBits = 48;
  localparam int unsigned SnoopOpLsb = 48, SnoopOpBits = 2;
  localparam int unsigned SnoopHomeLsb = 50, SnoopHomeBits = 1;
  localparam int unsigned SnoopByteEnablesLsb = 51, SnoopByteEnablesBits = 128;
  localparam int unsigned SnoopDataLsb = 179, SnoopDataBits = 1024;

  typedef struct packed {
    logic [1023:0] data;
    logic [127:0]  byte_enables;
  } snoop_reply_t;
  localparam int unsigned SnoopReplyBits = 1152;
  localparam int unsigned SnoopReplyByteEnablesLsb = 0, SnoopReplyByteEnablesBits = 128;
  localparam int unsigned SnoopReplyDataLsb = 128, SnoopReplyDataBits = 1024;

  typedef struct packed {
    logic [1023:0] data;
    logic [127:0]  byte_enables;
    logic [47:0]   address;
  } cell_write_t;
  localparam int unsigned CellWriteBits = 1200;
  localparam int unsigned CellWriteAddressLsb = 0, CellWriteAddressBits = 48;
  localparam int unsigned CellWriteByteEnablesLsb = 48, CellWriteByteEnablesBits = 128;
  localparam int unsigned CellWriteDataLsb = 176, CellWriteDataBits = 1024;

  typedef struct packed {
    logic [15:0] id;
    logic [47:0] address;
  } cell_read_t;
  localparam int unsigned CellReadBits = 64;
  localparam int unsigned CellReadAddressLsb = 0, CellReadAddressBits = 48;
  localparam int unsigned CellReadIdLsb = 48, CellReadIdBits = 16;

  typedef struct packed {
    logic [1023:0] data;
    logic [15:0]   id;
  } cell_data_t;
  localparam int unsigned CellDataBits = 1040;
  localparam int unsigned CellDataIdLsb = 0, CellDataIdBits = 16;
  localparam int unsigned CellDataDataLsb = 16, CellDataDataBits = 1024;
  /* verilator lint_on UNUSEDPARAM */
endpackage
