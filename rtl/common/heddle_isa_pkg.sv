// The opcodes and modifiers of an instruction word. docs/encoding.md describes the word.
// Generated from the instruction table in isa/machine. Do not edit it: see docs/ports.md to renew it.
//
// An instruction's modifiers are word[ModifiersLsb +: ModifiersBits], and their places count from there. A
// flag has one parameter (Bit), and a wider field has its lowest bit (Lsb) and its width (Bits).
package heddle_isa_pkg;
  /* verilator lint_off UNUSEDPARAM */  // no design uses every name
  localparam int unsigned OpcodeLsb = 0, OpcodeBits = 8;
  localparam int unsigned ModifiersLsb = 55, ModifiersBits = 20;

  localparam logic [4:0] NumberF32 = 5'd0;
  localparam logic [4:0] NumberF64 = 5'd1;
  localparam logic [4:0] NumberF16 = 5'd2;
  localparam logic [4:0] NumberBf16 = 5'd3;
  localparam logic [4:0] NumberTf32 = 5'd4;
  localparam logic [4:0] NumberE4m3 = 5'd5;
  localparam logic [4:0] NumberE5m2 = 5'd6;
  localparam logic [4:0] NumberU2 = 5'd7;
  localparam logic [4:0] NumberS2 = 5'd8;
  localparam logic [4:0] NumberU4 = 5'd9;
  localparam logic [4:0] NumberS4 = 5'd10;
  localparam logic [4:0] NumberU8 = 5'd11;
  localparam logic [4:0] NumberS8 = 5'd12;
  localparam logic [4:0] NumberU16 = 5'd13;
  localparam logic [4:0] NumberS16 = 5'd14;
  localparam logic [4:0] NumberU32 = 5'd15;
  localparam logic [4:0] NumberS32 = 5'd16;
  localparam logic [4:0] NumberU64 = 5'd17;
  localparam logic [4:0] NumberS64 = 5'd18;

  localparam logic [1:0] RoundingNearestEven = 2'd0;
  localparam logic [1:0] RoundingZero = 2'd1;
  localparam logic [1:0] RoundingDown = 2'd2;
  localparam logic [1:0] RoundingUp = 2'd3;

  // A comparison is true if its `compare` field has the bit of the operands' relation.
  localparam logic [3:0] CompareLess = 4'd1;
  localparam logic [3:0] CompareEqual = 4'd2;
  localparam logic [3:0] CompareGreater = 4'd4;
  localparam logic [3:0] CompareUnordered = 4'd8;

  localparam logic [1:0] CombineAnd = 2'd0;
  localparam logic [1:0] CombineOr = 2'd1;
  localparam logic [1:0] CombineXor = 2'd2;

  localparam logic [2:0] PermuteGeneric = 3'd0;
  localparam logic [2:0] PermuteForward4 = 3'd1;
  localparam logic [2:0] PermuteBackward4 = 3'd2;
  localparam logic [2:0] PermuteReplicate8 = 3'd3;
  localparam logic [2:0] PermuteClampLeft = 3'd4;
  localparam logic [2:0] PermuteClampRight = 3'd5;
  localparam logic [2:0] PermuteReplicate16 = 3'd6;

  localparam logic [3:0] VideoAdd = 4'd0;
  localparam logic [3:0] VideoSubtract = 4'd1;
  localparam logic [3:0] VideoAverage = 4'd2;
  localparam logic [3:0] VideoDifference = 4'd3;
  localparam logic [3:0] VideoMin = 4'd4;
  localparam logic [3:0] VideoMax = 4'd5;
  localparam logic [3:0] VideoShiftLeft = 4'd6;
  localparam logic [3:0] VideoShiftRight = 4'd7;
  localparam logic [3:0] VideoCompare = 4'd8;

  localparam logic [1:0] JoinMerge = 2'd0;
  localparam logic [1:0] JoinAdd = 2'd1;
  localparam logic [1:0] JoinMin = 2'd2;
  localparam logic [1:0] JoinMax = 2'd3;

  localparam logic [1:0] VoteAny = 2'd0;
  localparam logic [1:0] VoteAll = 2'd1;
  localparam logic [1:0] VoteUniform = 2'd2;

  // Copies a word
  localparam logic [7:0] OpMov = 8'd1;
  localparam int unsigned MovUniformBit = 19;
  localparam int unsigned MovOtherUnitBit = 18;
  localparam int unsigned MovNegaBit = 17;
  localparam int unsigned MovAbsaBit = 16;

  // Copies two words
  localparam logic [7:0] OpMov64 = 8'd2;
  localparam int unsigned Mov64UniformBit = 19;
  localparam int unsigned Mov64OtherUnitBit = 18;

  // Reads a special register
  localparam logic [7:0] OpS2r = 8'd3;

  // Adds three words
  localparam logic [7:0] OpIadd3 = 8'd4;
  localparam int unsigned Iadd3NegaBit = 19;
  localparam int unsigned Iadd3NegbBit = 18;
  localparam int unsigned Iadd3NegcBit = 17;
  localparam int unsigned Iadd3UniformBit = 16;
  localparam int unsigned Iadd3OtherUnitBit = 15;

  // Adds two words, and gives the carry
  localparam logic [7:0] OpIaddCc = 8'd5;
  localparam int unsigned IaddCcNegaBit = 19;
  localparam int unsigned IaddCcNegbBit = 18;
  localparam int unsigned IaddCcUniformBit = 17;

  // Adds two words and a carry
  localparam logic [7:0] OpIaddX = 8'd6;
  localparam int unsigned IaddXNegaBit = 19;
  localparam int unsigned IaddXNegbBit = 18;
  localparam int unsigned IaddXUniformBit = 17;
  localparam int unsigned IaddXOtherUnitBit = 16;

  // Shifts and adds, and gives the carry
  localparam logic [7:0] OpLea = 8'd7;
  localparam int unsigned LeaShiftLsb = 15, LeaShiftBits = 5;
  localparam int unsigned LeaUniformBit = 14;
  localparam int unsigned LeaOtherUnitBit = 13;

  // Shifts and adds: the high word
  localparam logic [7:0] OpLeaHi = 8'd8;
  localparam int unsigned LeaHiShiftLsb = 15, LeaHiShiftBits = 5;
  localparam int unsigned LeaHiSx32Bit = 14;
  localparam int unsigned LeaHiUniformBit = 13;

  // Multiplies and adds: the low word
  localparam logic [7:0] OpImad = 8'd9;
  localparam int unsigned ImadUniformBit = 19;

  // Multiplies and adds to 64 bits
  localparam logic [7:0] OpImadWide = 8'd10;
  localparam int unsigned ImadWideSignedBit = 19;
  localparam int unsigned ImadWideUniformBit = 18;

  // Multiplies and adds: the high word
  localparam logic [7:0] OpImadHi = 8'd11;
  localparam int unsigned ImadHiSignedBit = 19;

  // Multiplies 24 bits by 24, and adds
  localparam logic [7:0] OpImad24 = 8'd12;
  localparam int unsigned Imad24SignedBit = 19;
  localparam int unsigned Imad24HighBit = 18;

  // Multiplies 16 bits by 16, and adds
  localparam logic [7:0] OpXmad = 8'd13;
  localparam int unsigned XmadHighABit = 19;
  localparam int unsigned XmadHighBBit = 18;
  localparam int unsigned XmadShiftBit = 17;

  // Dot product of bytes or halves
  localparam logic [7:0] OpIdp = 8'd14;
  localparam int unsigned IdpSignedABit = 19;
  localparam int unsigned IdpSignedBBit = 18;
  localparam int unsigned IdpHalvesBit = 17;
  localparam int unsigned IdpHighBit = 16;

  // Absolute value
  localparam logic [7:0] OpIabs = 8'd15;

  // Minimum or maximum
  localparam logic [7:0] OpImnmx = 8'd16;
  localparam int unsigned ImnmxSignedBit = 19;
  localparam int unsigned ImnmxMaxBit = 18;

  // Saturating arithmetic on bytes, halves or words
  localparam logic [7:0] OpVideo = 8'd17;
  localparam int unsigned VideoOpLsb = 16, VideoOpBits = 4;
  localparam int unsigned VideoCompareLsb = 13, VideoCompareBits = 3;
  localparam int unsigned VideoJoinLsb = 11, VideoJoinBits = 2;
  localparam int unsigned VideoSplitLsb = 9, VideoSplitBits = 2;
  localparam int unsigned VideoMaskLsb = 5, VideoMaskBits = 4;
  localparam int unsigned VideoSignedABit = 4;
  localparam int unsigned VideoSignedBBit = 3;
  localparam int unsigned VideoSignedDBit = 2;
  localparam int unsigned VideoSatBit = 1;
  localparam int unsigned VideoScalarBit = 0;

  // Any bitwise function of three words
  localparam logic [7:0] OpLop3 = 8'd18;
  localparam int unsigned Lop3TableLsb = 12, Lop3TableBits = 8;
  localparam int unsigned Lop3UniformBit = 11;

  // Any function of three predicates
  localparam logic [7:0] OpPlop3 = 8'd19;
  localparam int unsigned Plop3TableLsb = 12, Plop3TableBits = 8;

  // Shifts left
  localparam logic [7:0] OpShl = 8'd20;
  localparam int unsigned ShlUniformBit = 19;
  localparam int unsigned ShlOtherUnitBit = 18;

  // Shifts right
  localparam logic [7:0] OpShr = 8'd21;
  localparam int unsigned ShrSignedBit = 19;
  localparam int unsigned ShrUniformBit = 18;

  // Shifts 64 bits, and gives one word
  localparam logic [7:0] OpShf = 8'd22;
  localparam int unsigned ShfRightBit = 19;
  localparam int unsigned ShfHighBit = 18;
  localparam int unsigned ShfWideBit = 17;
  localparam int unsigned ShfWrapBit = 16;
  localparam int unsigned ShfSignedBit = 15;
  localparam int unsigned ShfUniformBit = 14;

  // Picks four bytes of eight
  localparam logic [7:0] OpPrmt = 8'd23;
  localparam int unsigned PrmtModeLsb = 17, PrmtModeBits = 3;
  localparam int unsigned PrmtUniformBit = 16;

  // Extends the low bits
  localparam logic [7:0] OpSgxt = 8'd24;
  localparam int unsigned SgxtSignedBit = 19;
  localparam int unsigned SgxtWrapBit = 18;
  localparam int unsigned SgxtUniformBit = 17;

  // Makes a run of ones
  localparam logic [7:0] OpBmsk = 8'd25;
  localparam int unsigned BmskWrapBit = 19;
  localparam int unsigned BmskUniformBit = 18;

  // Counts ones
  localparam logic [7:0] OpPopc = 8'd26;
  localparam int unsigned PopcUniformBit = 19;

  // Finds the leading one
  localparam logic [7:0] OpFlo = 8'd27;
  localparam int unsigned FloSignedBit = 19;
  localparam int unsigned FloHighBit = 18;
  localparam int unsigned FloUniformBit = 17;

  // Reverses the bits
  localparam logic [7:0] OpBrev = 8'd28;
  localparam int unsigned BrevUniformBit = 19;

  // Finds the n-th one
  localparam logic [7:0] OpFns = 8'd29;

  // Chooses a word by a predicate
  localparam logic [7:0] OpSel = 8'd30;
  localparam int unsigned SelPassesBit = 19;
  localparam int unsigned SelNegaBit = 18;
  localparam int unsigned SelAbsaBit = 17;
  localparam int unsigned SelNegbBit = 16;
  localparam int unsigned SelAbsbBit = 15;

  // Compares integers
  localparam logic [7:0] OpIsetp = 8'd31;
  localparam int unsigned IsetpSignedBit = 19;
  localparam int unsigned IsetpCompareLsb = 15, IsetpCompareBits = 4;
  localparam int unsigned IsetpCombineLsb = 13, IsetpCombineBits = 2;

  // Compares the high words of 64-bit integers
  localparam logic [7:0] OpIsetpEx = 8'd32;
  localparam int unsigned IsetpExSignedBit = 19;
  localparam int unsigned IsetpExCompareLsb = 15, IsetpExCompareBits = 4;
  localparam int unsigned IsetpExCombineLsb = 13, IsetpExCombineBits = 2;

  // FP32 sum
  localparam logic [7:0] OpFadd = 8'd33;
  localparam int unsigned FaddRoundingLsb = 18, FaddRoundingBits = 2;
  localparam int unsigned FaddFtzBit = 17;
  localparam int unsigned FaddSatBit = 16;
  localparam int unsigned FaddNegaBit = 15;
  localparam int unsigned FaddAbsaBit = 14;
  localparam int unsigned FaddNegbBit = 13;
  localparam int unsigned FaddAbsbBit = 12;

  // FP32 product
  localparam logic [7:0] OpFmul = 8'd34;
  localparam int unsigned FmulRoundingLsb = 18, FmulRoundingBits = 2;
  localparam int unsigned FmulFtzBit = 17;
  localparam int unsigned FmulSatBit = 16;
  localparam int unsigned FmulNegaBit = 15;
  localparam int unsigned FmulAbsaBit = 14;
  localparam int unsigned FmulNegbBit = 13;
  localparam int unsigned FmulAbsbBit = 12;

  // FP32 fused multiply-add
  localparam logic [7:0] OpFfma = 8'd35;
  localparam int unsigned FfmaRoundingLsb = 18, FfmaRoundingBits = 2;
  localparam int unsigned FfmaFtzBit = 17;
  localparam int unsigned FfmaSatBit = 16;
  localparam int unsigned FfmaNegaBit = 15;
  localparam int unsigned FfmaAbsaBit = 14;
  localparam int unsigned FfmaNegbBit = 13;
  localparam int unsigned FfmaAbsbBit = 12;
  localparam int unsigned FfmaNegcBit = 11;
  localparam int unsigned FfmaAbscBit = 10;

  // FP32 minimum or maximum
  localparam logic [7:0] OpFmnmx = 8'd36;
  localparam int unsigned FmnmxMaxBit = 19;
  localparam int unsigned FmnmxFtzBit = 18;
  localparam int unsigned FmnmxNanBit = 17;
  localparam int unsigned FmnmxXorsignBit = 16;
  localparam int unsigned FmnmxNegaBit = 15;
  localparam int unsigned FmnmxAbsaBit = 14;
  localparam int unsigned FmnmxNegbBit = 13;
  localparam int unsigned FmnmxAbsbBit = 12;

  // Compares FP32
  localparam logic [7:0] OpFsetp = 8'd37;
  localparam int unsigned FsetpCompareLsb = 16, FsetpCompareBits = 4;
  localparam int unsigned FsetpCombineLsb = 14, FsetpCombineBits = 2;
  localparam int unsigned FsetpFtzBit = 13;
  localparam int unsigned FsetpNegaBit = 12;
  localparam int unsigned FsetpAbsaBit = 11;
  localparam int unsigned FsetpNegbBit = 10;
  localparam int unsigned FsetpAbsbBit = 9;

  // Tells whether a division needs its slow path
  localparam logic [7:0] OpFchk = 8'd38;
  localparam int unsigned FchkNegaBit = 19;
  localparam int unsigned FchkAbsaBit = 18;
  localparam int unsigned FchkNegbBit = 17;
  localparam int unsigned FchkAbsbBit = 16;

  // FP32 quotient: stands for the slow path
  localparam logic [7:0] OpFdiv = 8'd39;
  localparam int unsigned FdivRoundingLsb = 18, FdivRoundingBits = 2;
  localparam int unsigned FdivFtzBit = 17;
  localparam int unsigned FdivSatBit = 16;
  localparam int unsigned FdivNegaBit = 15;
  localparam int unsigned FdivAbsaBit = 14;
  localparam int unsigned FdivNegbBit = 13;
  localparam int unsigned FdivAbsbBit = 12;

  // FP32 square root: stands for the slow path
  localparam logic [7:0] OpFsqrt = 8'd40;
  localparam int unsigned FsqrtRoundingLsb = 18, FsqrtRoundingBits = 2;
  localparam int unsigned FsqrtFtzBit = 17;
  localparam int unsigned FsqrtSatBit = 16;
  localparam int unsigned FsqrtNegaBit = 15;
  localparam int unsigned FsqrtAbsaBit = 14;

  // Prepares an operand for the SFU
  localparam logic [7:0] OpRro = 8'd41;

  // Approximates a function
  localparam logic [7:0] OpMufu = 8'd42;
  localparam int unsigned MufuFunctionLsb = 17, MufuFunctionBits = 3;
  localparam int unsigned MufuTypeLsb = 15, MufuTypeBits = 2;
  localparam int unsigned MufuNegaBit = 14;
  localparam int unsigned MufuAbsaBit = 13;

  // Two FP16 or BF16 sums
  localparam logic [7:0] OpHadd2 = 8'd43;
  localparam int unsigned Hadd2Bf16Bit = 19;
  localparam int unsigned Hadd2FtzBit = 18;
  localparam int unsigned Hadd2SatBit = 17;
  localparam int unsigned Hadd2ReluBit = 16;
  localparam int unsigned Hadd2NegaBit = 15;
  localparam int unsigned Hadd2NegbBit = 14;
  localparam int unsigned Hadd2AbsaBit = 13;

  // Two FP16 or BF16 products
  localparam logic [7:0] OpHmul2 = 8'd44;
  localparam int unsigned Hmul2Bf16Bit = 19;
  localparam int unsigned Hmul2FtzBit = 18;
  localparam int unsigned Hmul2SatBit = 17;
  localparam int unsigned Hmul2ReluBit = 16;
  localparam int unsigned Hmul2NegaBit = 15;
  localparam int unsigned Hmul2NegbBit = 14;
  localparam int unsigned Hmul2AbsaBit = 13;

  // Two FP16 or BF16 fused multiply-adds
  localparam logic [7:0] OpHfma2 = 8'd45;
  localparam int unsigned Hfma2Bf16Bit = 19;
  localparam int unsigned Hfma2FtzBit = 18;
  localparam int unsigned Hfma2SatBit = 17;
  localparam int unsigned Hfma2ReluBit = 16;
  localparam int unsigned Hfma2NegaBit = 15;
  localparam int unsigned Hfma2NegbBit = 14;
  localparam int unsigned Hfma2AbsaBit = 13;

  // Two FP16 or BF16 minima or maxima
  localparam logic [7:0] OpHmnmx2 = 8'd46;
  localparam int unsigned Hmnmx2Bf16Bit = 19;
  localparam int unsigned Hmnmx2MaxBit = 18;
  localparam int unsigned Hmnmx2FtzBit = 17;
  localparam int unsigned Hmnmx2NanBit = 16;
  localparam int unsigned Hmnmx2XorsignBit = 15;

  // Compares two pairs of FP16 or BF16
  localparam logic [7:0] OpHsetp2 = 8'd47;
  localparam int unsigned Hsetp2Bf16Bit = 19;
  localparam int unsigned Hsetp2CompareLsb = 15, Hsetp2CompareBits = 4;
  localparam int unsigned Hsetp2CombineLsb = 13, Hsetp2CombineBits = 2;
  localparam int unsigned Hsetp2FtzBit = 12;

  // FP64 sum
  localparam logic [7:0] OpDadd = 8'd48;
  localparam int unsigned DaddRoundingLsb = 18, DaddRoundingBits = 2;
  localparam int unsigned DaddNegaBit = 17;
  localparam int unsigned DaddAbsaBit = 16;
  localparam int unsigned DaddNegbBit = 15;
  localparam int unsigned DaddAbsbBit = 14;

  // FP64 product
  localparam logic [7:0] OpDmul = 8'd49;
  localparam int unsigned DmulRoundingLsb = 18, DmulRoundingBits = 2;
  localparam int unsigned DmulNegaBit = 17;
  localparam int unsigned DmulAbsaBit = 16;
  localparam int unsigned DmulNegbBit = 15;
  localparam int unsigned DmulAbsbBit = 14;

  // FP64 fused multiply-add
  localparam logic [7:0] OpDfma = 8'd50;
  localparam int unsigned DfmaRoundingLsb = 18, DfmaRoundingBits = 2;
  localparam int unsigned DfmaWidePairLsb = 16, DfmaWidePairBits = 2;
  localparam int unsigned DfmaWideKindLsb = 14, DfmaWideKindBits = 2;
  localparam int unsigned DfmaNegaBit = 13;
  localparam int unsigned DfmaAbsaBit = 12;
  localparam int unsigned DfmaNegbBit = 11;
  localparam int unsigned DfmaAbsbBit = 10;
  localparam int unsigned DfmaNegcBit = 9;
  localparam int unsigned DfmaAbscBit = 8;

  // FP64 minimum or maximum
  localparam logic [7:0] OpDmnmx = 8'd51;
  localparam int unsigned DmnmxMaxBit = 19;
  localparam int unsigned DmnmxNegaBit = 18;
  localparam int unsigned DmnmxAbsaBit = 17;
  localparam int unsigned DmnmxNegbBit = 16;
  localparam int unsigned DmnmxAbsbBit = 15;

  // Compares FP64
  localparam logic [7:0] OpDsetp = 8'd52;
  localparam int unsigned DsetpCompareLsb = 16, DsetpCompareBits = 4;
  localparam int unsigned DsetpCombineLsb = 14, DsetpCombineBits = 2;
  localparam int unsigned DsetpNegaBit = 13;
  localparam int unsigned DsetpAbsaBit = 12;
  localparam int unsigned DsetpNegbBit = 11;
  localparam int unsigned DsetpAbsbBit = 10;

  // FP64 quotient: stands for the slow path
  localparam logic [7:0] OpDdiv = 8'd53;
  localparam int unsigned DdivRoundingLsb = 18, DdivRoundingBits = 2;
  localparam int unsigned DdivNegaBit = 17;
  localparam int unsigned DdivAbsaBit = 16;
  localparam int unsigned DdivNegbBit = 15;
  localparam int unsigned DdivAbsbBit = 14;

  // FP64 square root: stands for the slow path
  localparam logic [7:0] OpDsqrt = 8'd54;
  localparam int unsigned DsqrtRoundingLsb = 18, DsqrtRoundingBits = 2;
  localparam int unsigned DsqrtNegaBit = 17;
  localparam int unsigned DsqrtAbsaBit = 16;

  // Integer to float
  localparam logic [7:0] OpI2f = 8'd55;
  localparam int unsigned I2fToLsb = 15, I2fToBits = 5;
  localparam int unsigned I2fFromLsb = 10, I2fFromBits = 5;
  localparam int unsigned I2fRoundingLsb = 8, I2fRoundingBits = 2;
  localparam int unsigned I2fFtzBit = 7;
  localparam int unsigned I2fSatBit = 6;
  localparam int unsigned I2fReluBit = 5;
  localparam int unsigned I2fFiniteBit = 4;
  localparam int unsigned I2fOtherUnitBit = 3;

  // 32-bit integer to FP32
  localparam logic [7:0] OpI2fp = 8'd56;
  localparam int unsigned I2fpToLsb = 15, I2fpToBits = 5;
  localparam int unsigned I2fpFromLsb = 10, I2fpFromBits = 5;
  localparam int unsigned I2fpRoundingLsb = 8, I2fpRoundingBits = 2;
  localparam int unsigned I2fpFtzBit = 7;
  localparam int unsigned I2fpSatBit = 6;
  localparam int unsigned I2fpReluBit = 5;
  localparam int unsigned I2fpFiniteBit = 4;

  // Float to integer
  localparam logic [7:0] OpF2i = 8'd57;
  localparam int unsigned F2iToLsb = 15, F2iToBits = 5;
  localparam int unsigned F2iFromLsb = 10, F2iFromBits = 5;
  localparam int unsigned F2iRoundingLsb = 8, F2iRoundingBits = 2;
  localparam int unsigned F2iFtzBit = 7;
  localparam int unsigned F2iSatBit = 6;
  localparam int unsigned F2iReluBit = 5;
  localparam int unsigned F2iFiniteBit = 4;
  localparam int unsigned F2iOtherUnitBit = 3;
  localparam int unsigned F2iNegaBit = 2;
  localparam int unsigned F2iAbsaBit = 1;

  // Float to float
  localparam logic [7:0] OpF2f = 8'd58;
  localparam int unsigned F2fToLsb = 15, F2fToBits = 5;
  localparam int unsigned F2fFromLsb = 10, F2fFromBits = 5;
  localparam int unsigned F2fRoundingLsb = 8, F2fRoundingBits = 2;
  localparam int unsigned F2fFtzBit = 7;
  localparam int unsigned F2fSatBit = 6;
  localparam int unsigned F2fReluBit = 5;
  localparam int unsigned F2fFiniteBit = 4;
  localparam int unsigned F2fOtherUnitBit = 3;

  // Rounds a float to a whole number
  localparam logic [7:0] OpFrnd = 8'd59;
  localparam int unsigned FrndToLsb = 15, FrndToBits = 5;
  localparam int unsigned FrndFromLsb = 10, FrndFromBits = 5;
  localparam int unsigned FrndRoundingLsb = 8, FrndRoundingBits = 2;
  localparam int unsigned FrndFtzBit = 7;
  localparam int unsigned FrndSatBit = 6;
  localparam int unsigned FrndReluBit = 5;
  localparam int unsigned FrndFiniteBit = 4;
  localparam int unsigned FrndOtherUnitBit = 3;
  localparam int unsigned FrndNegaBit = 2;
  localparam int unsigned FrndAbsaBit = 1;

  // Narrows two floats and packs them
  localparam logic [7:0] OpF2fp = 8'd60;
  localparam int unsigned F2fpToLsb = 15, F2fpToBits = 5;
  localparam int unsigned F2fpFromLsb = 10, F2fpFromBits = 5;
  localparam int unsigned F2fpRoundingLsb = 8, F2fpRoundingBits = 2;
  localparam int unsigned F2fpFtzBit = 7;
  localparam int unsigned F2fpSatBit = 6;
  localparam int unsigned F2fpReluBit = 5;
  localparam int unsigned F2fpFiniteBit = 4;

  // Widens one FP16 or two FP8
  localparam logic [7:0] OpHwiden = 8'd61;
  localparam int unsigned HwidenToLsb = 15, HwidenToBits = 5;
  localparam int unsigned HwidenFromLsb = 10, HwidenFromBits = 5;
  localparam int unsigned HwidenRoundingLsb = 8, HwidenRoundingBits = 2;
  localparam int unsigned HwidenFtzBit = 7;
  localparam int unsigned HwidenSatBit = 6;
  localparam int unsigned HwidenReluBit = 5;
  localparam int unsigned HwidenFiniteBit = 4;

  // Saturates an integer
  localparam logic [7:0] OpI2i = 8'd62;
  localparam int unsigned I2iToLsb = 15, I2iToBits = 5;
  localparam int unsigned I2iFromLsb = 10, I2iFromBits = 5;
  localparam int unsigned I2iRoundingLsb = 8, I2iRoundingBits = 2;
  localparam int unsigned I2iFtzBit = 7;
  localparam int unsigned I2iSatBit = 6;
  localparam int unsigned I2iReluBit = 5;
  localparam int unsigned I2iFiniteBit = 4;

  // Saturates two integers and packs them
  localparam logic [7:0] OpI2ip = 8'd63;
  localparam int unsigned I2ipToLsb = 15, I2ipToBits = 5;
  localparam int unsigned I2ipFromLsb = 10, I2ipFromBits = 5;
  localparam int unsigned I2ipRoundingLsb = 8, I2ipRoundingBits = 2;
  localparam int unsigned I2ipFtzBit = 7;
  localparam int unsigned I2ipSatBit = 6;
  localparam int unsigned I2ipReluBit = 5;
  localparam int unsigned I2ipFiniteBit = 4;

  // Reads another lane's word
  localparam logic [7:0] OpShfl = 8'd64;
  localparam int unsigned ShflModeLsb = 18, ShflModeBits = 2;

  // Gathers a predicate from the lanes
  localparam logic [7:0] OpVote = 8'd65;
  localparam int unsigned VoteModeLsb = 18, VoteModeBits = 2;

  // Finds the lanes with the same value
  localparam logic [7:0] OpMatchAny = 8'd66;

  // Tells whether all lanes have the same value
  localparam logic [7:0] OpMatchAll = 8'd67;

  // Reduces a word across the lanes
  localparam logic [7:0] OpRedux = 8'd68;
  localparam int unsigned ReduxOpLsb = 17, ReduxOpBits = 3;

  // Transposes an 8x8 matrix of halves
  localparam logic [7:0] OpMovm = 8'd69;

  // Matrix multiply-add of FP16, BF16 or TF32
  localparam logic [7:0] OpHmma = 8'd70;
  localparam int unsigned HmmaTypeLsb = 18, HmmaTypeBits = 2;
  localparam int unsigned HmmaDeepBit = 17;
  localparam int unsigned HmmaF16SumsBit = 16;
  localparam int unsigned HmmaFromZeroBit = 15;

  // Matrix multiply-add of integers
  localparam logic [7:0] OpImma = 8'd71;
  localparam int unsigned ImmaTypeALsb = 18, ImmaTypeABits = 2;
  localparam int unsigned ImmaTypeBLsb = 16, ImmaTypeBBits = 2;
  localparam int unsigned ImmaDeepBit = 15;
  localparam int unsigned ImmaM16Bit = 14;
  localparam int unsigned ImmaSatBit = 13;
  localparam int unsigned ImmaFromZeroBit = 12;

  // Matrix multiply-add of FP64
  localparam logic [7:0] OpDmma = 8'd72;
  localparam int unsigned DmmaRoundingLsb = 18, DmmaRoundingBits = 2;
  localparam int unsigned DmmaPassesLsb = 16, DmmaPassesBits = 2;
  localparam int unsigned DmmaFromZeroBit = 15;

  // Loads
  localparam logic [7:0] OpLd = 8'd73;
  localparam int unsigned LdSpaceLsb = 17, LdSpaceBits = 3;
  localparam int unsigned LdSizeLsb = 14, LdSizeBits = 3;
  localparam int unsigned LdStrongBit = 13;
  localparam int unsigned LdCacheLsb = 11, LdCacheBits = 2;

  // Stores
  localparam logic [7:0] OpSt = 8'd74;
  localparam int unsigned StSpaceLsb = 17, StSpaceBits = 3;
  localparam int unsigned StSizeLsb = 14, StSizeBits = 3;
  localparam int unsigned StStrongBit = 13;
  localparam int unsigned StCacheLsb = 11, StCacheBits = 2;

  // Changes memory atomically, and gives the old value
  localparam logic [7:0] OpAtom = 8'd75;
  localparam int unsigned AtomSpaceLsb = 18, AtomSpaceBits = 2;
  localparam int unsigned AtomSizeLsb = 16, AtomSizeBits = 2;
  localparam int unsigned AtomOpLsb = 12, AtomOpBits = 4;
  localparam int unsigned AtomTypeLsb = 9, AtomTypeBits = 3;
  localparam int unsigned AtomCacheBit = 8;

  // Changes memory atomically
  localparam logic [7:0] OpRed = 8'd76;
  localparam int unsigned RedSpaceLsb = 18, RedSpaceBits = 2;
  localparam int unsigned RedSizeLsb = 16, RedSizeBits = 2;
  localparam int unsigned RedOpLsb = 12, RedOpBits = 4;
  localparam int unsigned RedTypeLsb = 9, RedTypeBits = 3;
  localparam int unsigned RedCacheBit = 8;

  // Loads 8x8 matrices from shared memory
  localparam logic [7:0] OpLdsm = 8'd77;
  localparam int unsigned LdsmSizeLsb = 18, LdsmSizeBits = 2;
  localparam int unsigned LdsmTransposeBit = 17;

  // Stores 8x8 matrices to shared memory
  localparam logic [7:0] OpStsm = 8'd78;
  localparam int unsigned StsmSizeLsb = 18, StsmSizeBits = 2;
  localparam int unsigned StsmTransposeBit = 17;

  // Copies from global to shared memory
  localparam logic [7:0] OpLdgsts = 8'd79;
  localparam int unsigned LdgstsSizeLsb = 18, LdgstsSizeBits = 2;
  localparam int unsigned LdgstsCacheBit = 17;

  // Brings a line into the caches
  localparam logic [7:0] OpPrefetch = 8'd80;
  localparam int unsigned PrefetchSpaceLsb = 18, PrefetchSpaceBits = 2;
  localparam int unsigned PrefetchCacheBit = 17;

  // Samples a texture
  localparam logic [7:0] OpTex = 8'd81;
  localparam int unsigned TexGeometryLsb = 17, TexGeometryBits = 3;
  localparam int unsigned TexReadLsb = 15, TexReadBits = 2;
  localparam int unsigned TexChannelLsb = 13, TexChannelBits = 2;

  // Jumps
  localparam logic [7:0] OpBra = 8'd82;

  // Jumps to each lane's own target
  localparam logic [7:0] OpBrx = 8'd83;

  // Calls a function
  localparam logic [7:0] OpCall = 8'd84;

  // Returns from a function
  localparam logic [7:0] OpRet = 8'd85;

  // Ends the lanes
  localparam logic [7:0] OpExit = 8'd86;

  // Marks where diverging lanes will reconverge
  localparam logic [7:0] OpPush = 8'd87;

  // Waits for the lanes of the matching PUSH
  localparam logic [7:0] OpPop = 8'd88;

  // Lets another path of the warp take a turn
  localparam logic [7:0] OpYield = 8'd89;

  // Waits for the named lanes
  localparam logic [7:0] OpWarpsync = 8'd90;

  // Arrives or waits at a barrier of the block
  localparam logic [7:0] OpBar = 8'd91;
  localparam int unsigned BarModeLsb = 17, BarModeBits = 3;

  // Waits for the named lanes, and runs the next instruction for them all, wherever they wait
  localparam logic [7:0] OpWarpsyncCollective = 8'd92;

  // Returns those lanes to their own paths
  localparam logic [7:0] OpEndcollective = 8'd93;

  // Reads the result of a reducing barrier
  localparam logic [7:0] OpB2r = 8'd94;

  // Waits until earlier accesses are visible
  localparam logic [7:0] OpMembar = 8'd95;
  localparam int unsigned MembarScopeLsb = 18, MembarScopeBits = 2;

  // Closes a group of asynchronous copies
  localparam logic [7:0] OpLdgdepbar = 8'd96;

  // Waits for groups of asynchronous copies
  localparam logic [7:0] OpDepbar = 8'd97;
  localparam int unsigned DepbarGroupsLsb = 4, DepbarGroupsBits = 16;

  // Suspends the warp
  localparam logic [7:0] OpNanosleep = 8'd98;

  // Stops the kernel with a fault
  localparam logic [7:0] OpTrap = 8'd99;
  localparam int unsigned TrapCauseLsb = 17, TrapCauseBits = 3;
  /* verilator lint_on UNUSEDPARAM */

`ifndef SYNTHESIS
  // For messages.
  function automatic string mnemonic(input logic [7:0] opcode);
    case (opcode)
      OpMov: return "MOV";
      OpMov64: return "MOV.64";
      OpS2r: return "S2R";
      OpIadd3: return "IADD3";
      OpIaddCc: return "IADD.CC";
      OpIaddX: return "IADD.X";
      OpLea: return "LEA";
      OpLeaHi: return "LEA.HI";
      OpImad: return "IMAD";
      OpImadWide: return "IMAD.WIDE";
      OpImadHi: return "IMAD.HI";
      OpImad24: return "IMAD24";
      OpXmad: return "XMAD";
      OpIdp: return "IDP";
      OpIabs: return "IABS";
      OpImnmx: return "IMNMX";
      OpVideo: return "VIDEO";
      OpLop3: return "LOP3";
      OpPlop3: return "PLOP3";
      OpShl: return "SHL";
      OpShr: return "SHR";
      OpShf: return "SHF";
      OpPrmt: return "PRMT";
      OpSgxt: return "SGXT";
      OpBmsk: return "BMSK";
      OpPopc: return "POPC";
      OpFlo: return "FLO";
      OpBrev: return "BREV";
      OpFns: return "FNS";
      OpSel: return "SEL";
      OpIsetp: return "ISETP";
      OpIsetpEx: return "ISETP.EX";
      OpFadd: return "FADD";
      OpFmul: return "FMUL";
      OpFfma: return "FFMA";
      OpFmnmx: return "FMNMX";
      OpFsetp: return "FSETP";
      OpFchk: return "FCHK";
      OpFdiv: return "FDIV";
      OpFsqrt: return "FSQRT";
      OpRro: return "RRO";
      OpMufu: return "MUFU";
      OpHadd2: return "HADD2";
      OpHmul2: return "HMUL2";
      OpHfma2: return "HFMA2";
      OpHmnmx2: return "HMNMX2";
      OpHsetp2: return "HSETP2";
      OpDadd: return "DADD";
      OpDmul: return "DMUL";
      OpDfma: return "DFMA";
      OpDmnmx: return "DMNMX";
      OpDsetp: return "DSETP";
      OpDdiv: return "DDIV";
      OpDsqrt: return "DSQRT";
      OpI2f: return "I2F";
      OpI2fp: return "I2FP";
      OpF2i: return "F2I";
      OpF2f: return "F2F";
      OpFrnd: return "FRND";
      OpF2fp: return "F2FP";
      OpHwiden: return "HWIDEN";
      OpI2i: return "I2I";
      OpI2ip: return "I2IP";
      OpShfl: return "SHFL";
      OpVote: return "VOTE";
      OpMatchAny: return "MATCH.ANY";
      OpMatchAll: return "MATCH.ALL";
      OpRedux: return "REDUX";
      OpMovm: return "MOVM";
      OpHmma: return "HMMA";
      OpImma: return "IMMA";
      OpDmma: return "DMMA";
      OpLd: return "LD";
      OpSt: return "ST";
      OpAtom: return "ATOM";
      OpRed: return "RED";
      OpLdsm: return "LDSM";
      OpStsm: return "STSM";
      OpLdgsts: return "LDGSTS";
      OpPrefetch: return "PREFETCH";
      OpTex: return "TEX";
      OpBra: return "BRA";
      OpBrx: return "BRX";
      OpCall: return "CALL";
      OpRet: return "RET";
      OpExit: return "EXIT";
      OpPush: return "PUSH";
      OpPop: return "POP";
      OpYield: return "YIELD";
      OpWarpsync: return "WARPSYNC";
      OpBar: return "BAR";
      OpWarpsyncCollective: return "WARPSYNC.COLLECTIVE";
      OpEndcollective: return "ENDCOLLECTIVE";
      OpB2r: return "B2R";
      OpMembar: return "MEMBAR";
      OpLdgdepbar: return "LDGDEPBAR";
      OpDepbar: return "DEPBAR";
      OpNanosleep: return "NANOSLEEP";
      OpTrap: return "TRAP";
      default: return "an illegal opcode";
    endcase
  endfunction
`endif
endpackage
