// The opcodes and modifiers of an instruction word. docs/encoding.md describes the word.
// Generated from the instruction table in isa/machine. Do not edit it: see docs/ports.md to renew it.
//
// An instruction's modifiers are word[ModifiersLsb +: ModifiersBits], and their places count from there. A
// flag has one parameter (Bit), and a wider field has its lowest bit (Lsb) and its width (Bits).
package heddle_isa_pkg;
  /* verilator lint_off UNUSEDPARAM */  // no design uses every name
  localparam int unsigned OpcodeLsb = 0, OpcodeBits = 8;
  localparam int unsigned ModifiersLsb = 53, ModifiersBits = 22;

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

  localparam logic [1:0] ContestTwo = 2'd0;
  localparam logic [1:0] ContestThree = 2'd1;
  localparam logic [1:0] ContestSumAndC = 2'd2;
  localparam logic [1:0] ContestSum = 2'd3;

  localparam logic [1:0] VoteAny = 2'd0;
  localparam logic [1:0] VoteAll = 2'd1;
  localparam logic [1:0] VoteUniform = 2'd2;

  // Copies a word
  localparam logic [7:0] OpMov = 8'd1;
  localparam int unsigned MovUniformBit = 21;
  localparam int unsigned MovOtherUnitBit = 20;
  localparam int unsigned MovNegaBit = 19;
  localparam int unsigned MovAbsaBit = 18;

  // Copies two words
  localparam logic [7:0] OpMov64 = 8'd2;
  localparam int unsigned Mov64UniformBit = 21;
  localparam int unsigned Mov64OtherUnitBit = 20;

  // Reads a special register
  localparam logic [7:0] OpS2r = 8'd3;

  // Adds three words
  localparam logic [7:0] OpIadd3 = 8'd4;
  localparam int unsigned Iadd3NegaBit = 21;
  localparam int unsigned Iadd3NegbBit = 20;
  localparam int unsigned Iadd3NegcBit = 19;
  localparam int unsigned Iadd3UniformBit = 18;
  localparam int unsigned Iadd3OtherUnitBit = 17;

  // Adds two words, and gives the carry
  localparam logic [7:0] OpIaddCc = 8'd5;
  localparam int unsigned IaddCcNegaBit = 21;
  localparam int unsigned IaddCcNegbBit = 20;
  localparam int unsigned IaddCcUniformBit = 19;

  // Adds two words and a carry
  localparam logic [7:0] OpIaddX = 8'd6;
  localparam int unsigned IaddXNegaBit = 21;
  localparam int unsigned IaddXNegbBit = 20;
  localparam int unsigned IaddXUniformBit = 19;
  localparam int unsigned IaddXOtherUnitBit = 18;

  // Shifts and adds, and gives the carry
  localparam logic [7:0] OpLea = 8'd7;
  localparam int unsigned LeaShiftLsb = 17, LeaShiftBits = 5;
  localparam int unsigned LeaUniformBit = 16;
  localparam int unsigned LeaOtherUnitBit = 15;

  // Shifts and adds: the high word
  localparam logic [7:0] OpLeaHi = 8'd8;
  localparam int unsigned LeaHiShiftLsb = 17, LeaHiShiftBits = 5;
  localparam int unsigned LeaHiSx32Bit = 16;
  localparam int unsigned LeaHiUniformBit = 15;

  // Multiplies and adds: the low word
  localparam logic [7:0] OpImad = 8'd9;
  localparam int unsigned ImadUniformBit = 21;
  localparam int unsigned ImadPartCLsb = 19, ImadPartCBits = 2;

  // Multiplies and adds to 64 bits
  localparam logic [7:0] OpImadWide = 8'd10;
  localparam int unsigned ImadWideSignedBit = 21;
  localparam int unsigned ImadWideUniformBit = 20;

  // Multiplies and adds: the high word
  localparam logic [7:0] OpImadHi = 8'd11;
  localparam int unsigned ImadHiSignedBit = 21;

  // Multiplies 24 bits by 24, and adds
  localparam logic [7:0] OpImad24 = 8'd12;
  localparam int unsigned Imad24SignedBit = 21;
  localparam int unsigned Imad24HighBit = 20;

  // Multiplies 16 bits by 16, and adds
  localparam logic [7:0] OpXmad = 8'd13;
  localparam int unsigned XmadHighABit = 21;
  localparam int unsigned XmadHighBBit = 20;
  localparam int unsigned XmadShiftBit = 19;

  // Dot product of bytes or halves
  localparam logic [7:0] OpIdp = 8'd14;
  localparam int unsigned IdpSignedABit = 21;
  localparam int unsigned IdpSignedBBit = 20;
  localparam int unsigned IdpHalvesBit = 19;
  localparam int unsigned IdpHighBit = 18;

  // Absolute value
  localparam logic [7:0] OpIabs = 8'd15;

  // Minimum or maximum
  localparam logic [7:0] OpImnmx = 8'd16;
  localparam int unsigned ImnmxSignedBit = 21;
  localparam int unsigned ImnmxMaxBit = 20;

  // Saturating arithmetic on bytes, halves or words
  localparam logic [7:0] OpVideo = 8'd17;
  localparam int unsigned VideoOpLsb = 18, VideoOpBits = 4;
  localparam int unsigned VideoCompareLsb = 15, VideoCompareBits = 3;
  localparam int unsigned VideoJoinLsb = 13, VideoJoinBits = 2;
  localparam int unsigned VideoSplitLsb = 11, VideoSplitBits = 2;
  localparam int unsigned VideoMaskLsb = 7, VideoMaskBits = 4;
  localparam int unsigned VideoSignedABit = 6;
  localparam int unsigned VideoSignedBBit = 5;
  localparam int unsigned VideoSignedDBit = 4;
  localparam int unsigned VideoSatBit = 3;
  localparam int unsigned VideoScalarBit = 2;

  // Any bitwise function of three words
  localparam logic [7:0] OpLop3 = 8'd18;
  localparam int unsigned Lop3TableLsb = 14, Lop3TableBits = 8;
  localparam int unsigned Lop3UniformBit = 13;

  // Any function of three predicates
  localparam logic [7:0] OpPlop3 = 8'd19;
  localparam int unsigned Plop3TableLsb = 14, Plop3TableBits = 8;
  localparam int unsigned Plop3UniformBit = 13;

  // Shifts left
  localparam logic [7:0] OpShl = 8'd20;
  localparam int unsigned ShlUniformBit = 21;
  localparam int unsigned ShlOtherUnitBit = 20;

  // Shifts right
  localparam logic [7:0] OpShr = 8'd21;
  localparam int unsigned ShrSignedBit = 21;
  localparam int unsigned ShrUniformBit = 20;

  // Shifts 64 bits, and gives one word
  localparam logic [7:0] OpShf = 8'd22;
  localparam int unsigned ShfRightBit = 21;
  localparam int unsigned ShfHighBit = 20;
  localparam int unsigned ShfWideBit = 19;
  localparam int unsigned ShfWrapBit = 18;
  localparam int unsigned ShfSignedBit = 17;
  localparam int unsigned ShfUniformBit = 16;

  // Picks four bytes of eight
  localparam logic [7:0] OpPrmt = 8'd23;
  localparam int unsigned PrmtModeLsb = 19, PrmtModeBits = 3;
  localparam int unsigned PrmtUniformBit = 18;

  // Extends the low bits
  localparam logic [7:0] OpSgxt = 8'd24;
  localparam int unsigned SgxtSignedBit = 21;
  localparam int unsigned SgxtWrapBit = 20;
  localparam int unsigned SgxtUniformBit = 19;
  localparam int unsigned SgxtPartALsb = 16, SgxtPartABits = 3;
  localparam int unsigned SgxtMinusABit = 15;
  localparam int unsigned SgxtSizeABit = 14;

  // Makes a run of ones
  localparam logic [7:0] OpBmsk = 8'd25;
  localparam int unsigned BmskWrapBit = 21;
  localparam int unsigned BmskUniformBit = 20;

  // Counts ones
  localparam logic [7:0] OpPopc = 8'd26;
  localparam int unsigned PopcUniformBit = 21;
  localparam int unsigned PopcPartALsb = 19, PopcPartABits = 2;

  // Finds the leading one
  localparam logic [7:0] OpFlo = 8'd27;
  localparam int unsigned FloSignedBit = 21;
  localparam int unsigned FloHighBit = 20;
  localparam int unsigned FloUniformBit = 19;
  localparam int unsigned FloPartALsb = 17, FloPartABits = 2;

  // Reverses the bits
  localparam logic [7:0] OpBrev = 8'd28;
  localparam int unsigned BrevUniformBit = 21;

  // Finds the n-th one
  localparam logic [7:0] OpFns = 8'd29;

  // Chooses a word by a predicate
  localparam logic [7:0] OpSel = 8'd30;
  localparam int unsigned SelPassesBit = 21;
  localparam int unsigned SelUniformBit = 20;
  localparam int unsigned SelNegaBit = 19;
  localparam int unsigned SelAbsaBit = 18;
  localparam int unsigned SelNegbBit = 17;
  localparam int unsigned SelAbsbBit = 16;

  // Compares integers
  localparam logic [7:0] OpIsetp = 8'd31;
  localparam int unsigned IsetpSignedBit = 21;
  localparam int unsigned IsetpCompareLsb = 17, IsetpCompareBits = 4;
  localparam int unsigned IsetpCombineLsb = 15, IsetpCombineBits = 2;
  localparam int unsigned IsetpUniformBit = 14;

  // Compares the high words of 64-bit integers
  localparam logic [7:0] OpIsetpEx = 8'd32;
  localparam int unsigned IsetpExSignedBit = 21;
  localparam int unsigned IsetpExCompareLsb = 17, IsetpExCompareBits = 4;
  localparam int unsigned IsetpExCombineLsb = 15, IsetpExCombineBits = 2;
  localparam int unsigned IsetpExUniformBit = 14;

  // FP32 sum
  localparam logic [7:0] OpFadd = 8'd33;
  localparam int unsigned FaddRoundingLsb = 20, FaddRoundingBits = 2;
  localparam int unsigned FaddFtzBit = 19;
  localparam int unsigned FaddSatBit = 18;
  localparam int unsigned FaddNegaBit = 17;
  localparam int unsigned FaddAbsaBit = 16;
  localparam int unsigned FaddNegbBit = 15;
  localparam int unsigned FaddAbsbBit = 14;

  // FP32 product
  localparam logic [7:0] OpFmul = 8'd34;
  localparam int unsigned FmulRoundingLsb = 20, FmulRoundingBits = 2;
  localparam int unsigned FmulFtzBit = 19;
  localparam int unsigned FmulSatBit = 18;
  localparam int unsigned FmulNegaBit = 17;
  localparam int unsigned FmulAbsaBit = 16;
  localparam int unsigned FmulNegbBit = 15;
  localparam int unsigned FmulAbsbBit = 14;

  // FP32 fused multiply-add
  localparam logic [7:0] OpFfma = 8'd35;
  localparam int unsigned FfmaRoundingLsb = 20, FfmaRoundingBits = 2;
  localparam int unsigned FfmaFtzBit = 19;
  localparam int unsigned FfmaSatBit = 18;
  localparam int unsigned FfmaNegaBit = 17;
  localparam int unsigned FfmaAbsaBit = 16;
  localparam int unsigned FfmaNegbBit = 15;
  localparam int unsigned FfmaAbsbBit = 14;
  localparam int unsigned FfmaNegcBit = 13;
  localparam int unsigned FfmaAbscBit = 12;

  // FP32 minimum or maximum
  localparam logic [7:0] OpFmnmx = 8'd36;
  localparam int unsigned FmnmxMaxBit = 21;
  localparam int unsigned FmnmxFtzBit = 20;
  localparam int unsigned FmnmxNanBit = 19;
  localparam int unsigned FmnmxXorsignBit = 18;
  localparam int unsigned FmnmxNegaBit = 17;
  localparam int unsigned FmnmxAbsaBit = 16;
  localparam int unsigned FmnmxNegbBit = 15;
  localparam int unsigned FmnmxAbsbBit = 14;

  // Compares FP32
  localparam logic [7:0] OpFsetp = 8'd37;
  localparam int unsigned FsetpCompareLsb = 18, FsetpCompareBits = 4;
  localparam int unsigned FsetpCombineLsb = 16, FsetpCombineBits = 2;
  localparam int unsigned FsetpFtzBit = 15;
  localparam int unsigned FsetpNegaBit = 14;
  localparam int unsigned FsetpAbsaBit = 13;
  localparam int unsigned FsetpNegbBit = 12;
  localparam int unsigned FsetpAbsbBit = 11;

  // Tells whether a division needs its slow path
  localparam logic [7:0] OpFchk = 8'd38;
  localparam int unsigned FchkNegaBit = 21;
  localparam int unsigned FchkAbsaBit = 20;
  localparam int unsigned FchkNegbBit = 19;
  localparam int unsigned FchkAbsbBit = 18;

  // FP32 quotient: stands for the slow path
  localparam logic [7:0] OpFdiv = 8'd39;
  localparam int unsigned FdivRoundingLsb = 20, FdivRoundingBits = 2;
  localparam int unsigned FdivFtzBit = 19;
  localparam int unsigned FdivSatBit = 18;
  localparam int unsigned FdivNegaBit = 17;
  localparam int unsigned FdivAbsaBit = 16;
  localparam int unsigned FdivNegbBit = 15;
  localparam int unsigned FdivAbsbBit = 14;

  // FP32 square root: stands for the slow path
  localparam logic [7:0] OpFsqrt = 8'd40;
  localparam int unsigned FsqrtRoundingLsb = 20, FsqrtRoundingBits = 2;
  localparam int unsigned FsqrtFtzBit = 19;
  localparam int unsigned FsqrtSatBit = 18;
  localparam int unsigned FsqrtNegaBit = 17;
  localparam int unsigned FsqrtAbsaBit = 16;

  // Prepares an operand for the SFU
  localparam logic [7:0] OpRro = 8'd41;

  // Approximates a function
  localparam logic [7:0] OpMufu = 8'd42;
  localparam int unsigned MufuFunctionLsb = 19, MufuFunctionBits = 3;
  localparam int unsigned MufuTypeLsb = 17, MufuTypeBits = 2;
  localparam int unsigned MufuPartALsb = 14, MufuPartABits = 3;
  localparam int unsigned MufuMinusABit = 13;
  localparam int unsigned MufuSizeABit = 12;

  // Two FP16 or BF16 sums
  localparam logic [7:0] OpHadd2 = 8'd43;
  localparam int unsigned Hadd2Bf16Bit = 21;
  localparam int unsigned Hadd2FtzBit = 20;
  localparam int unsigned Hadd2SatBit = 19;
  localparam int unsigned Hadd2ReluBit = 18;
  localparam int unsigned Hadd2NegaBit = 17;
  localparam int unsigned Hadd2NegbBit = 16;
  localparam int unsigned Hadd2AbsaBit = 15;
  localparam int unsigned Hadd2PartALsb = 12, Hadd2PartABits = 3;
  localparam int unsigned Hadd2MinusABit = 11;
  localparam int unsigned Hadd2SizeABit = 10;
  localparam int unsigned Hadd2PartBLsb = 7, Hadd2PartBBits = 3;
  localparam int unsigned Hadd2MinusBBit = 6;
  localparam int unsigned Hadd2SizeBBit = 5;

  // Two FP16 or BF16 products
  localparam logic [7:0] OpHmul2 = 8'd44;
  localparam int unsigned Hmul2Bf16Bit = 21;
  localparam int unsigned Hmul2FtzBit = 20;
  localparam int unsigned Hmul2SatBit = 19;
  localparam int unsigned Hmul2ReluBit = 18;
  localparam int unsigned Hmul2NegaBit = 17;
  localparam int unsigned Hmul2NegbBit = 16;
  localparam int unsigned Hmul2AbsaBit = 15;
  localparam int unsigned Hmul2PartALsb = 12, Hmul2PartABits = 3;
  localparam int unsigned Hmul2MinusABit = 11;
  localparam int unsigned Hmul2SizeABit = 10;
  localparam int unsigned Hmul2PartBLsb = 7, Hmul2PartBBits = 3;
  localparam int unsigned Hmul2MinusBBit = 6;
  localparam int unsigned Hmul2SizeBBit = 5;

  // Two FP16 or BF16 fused multiply-adds
  localparam logic [7:0] OpHfma2 = 8'd45;
  localparam int unsigned Hfma2Bf16Bit = 21;
  localparam int unsigned Hfma2FtzBit = 20;
  localparam int unsigned Hfma2SatBit = 19;
  localparam int unsigned Hfma2ReluBit = 18;
  localparam int unsigned Hfma2NegaBit = 17;
  localparam int unsigned Hfma2NegbBit = 16;
  localparam int unsigned Hfma2AbsaBit = 15;
  localparam int unsigned Hfma2PartALsb = 12, Hfma2PartABits = 3;
  localparam int unsigned Hfma2MinusABit = 11;
  localparam int unsigned Hfma2SizeABit = 10;
  localparam int unsigned Hfma2PartBLsb = 7, Hfma2PartBBits = 3;
  localparam int unsigned Hfma2MinusBBit = 6;
  localparam int unsigned Hfma2SizeBBit = 5;
  localparam int unsigned Hfma2PartCLsb = 2, Hfma2PartCBits = 3;
  localparam int unsigned Hfma2MinusCBit = 1;
  localparam int unsigned Hfma2SizeCBit = 0;

  // Two FP16 or BF16 minima or maxima
  localparam logic [7:0] OpHmnmx2 = 8'd46;
  localparam int unsigned Hmnmx2Bf16Bit = 21;
  localparam int unsigned Hmnmx2MaxBit = 20;
  localparam int unsigned Hmnmx2FtzBit = 19;
  localparam int unsigned Hmnmx2NanBit = 18;
  localparam int unsigned Hmnmx2XorsignBit = 17;
  localparam int unsigned Hmnmx2PartALsb = 14, Hmnmx2PartABits = 3;
  localparam int unsigned Hmnmx2MinusABit = 13;
  localparam int unsigned Hmnmx2SizeABit = 12;
  localparam int unsigned Hmnmx2PartBLsb = 9, Hmnmx2PartBBits = 3;
  localparam int unsigned Hmnmx2MinusBBit = 8;
  localparam int unsigned Hmnmx2SizeBBit = 7;

  // Compares two pairs of FP16 or BF16
  localparam logic [7:0] OpHsetp2 = 8'd47;
  localparam int unsigned Hsetp2Bf16Bit = 21;
  localparam int unsigned Hsetp2CompareLsb = 17, Hsetp2CompareBits = 4;
  localparam int unsigned Hsetp2CombineLsb = 15, Hsetp2CombineBits = 2;
  localparam int unsigned Hsetp2FtzBit = 14;
  localparam int unsigned Hsetp2PartALsb = 11, Hsetp2PartABits = 3;
  localparam int unsigned Hsetp2MinusABit = 10;
  localparam int unsigned Hsetp2SizeABit = 9;
  localparam int unsigned Hsetp2PartBLsb = 6, Hsetp2PartBBits = 3;
  localparam int unsigned Hsetp2MinusBBit = 5;
  localparam int unsigned Hsetp2SizeBBit = 4;

  // FP64 sum
  localparam logic [7:0] OpDadd = 8'd48;
  localparam int unsigned DaddRoundingLsb = 20, DaddRoundingBits = 2;
  localparam int unsigned DaddNegaBit = 19;
  localparam int unsigned DaddAbsaBit = 18;
  localparam int unsigned DaddNegbBit = 17;
  localparam int unsigned DaddAbsbBit = 16;

  // FP64 product
  localparam logic [7:0] OpDmul = 8'd49;
  localparam int unsigned DmulRoundingLsb = 20, DmulRoundingBits = 2;
  localparam int unsigned DmulNegaBit = 19;
  localparam int unsigned DmulAbsaBit = 18;
  localparam int unsigned DmulNegbBit = 17;
  localparam int unsigned DmulAbsbBit = 16;

  // FP64 fused multiply-add
  localparam logic [7:0] OpDfma = 8'd50;
  localparam int unsigned DfmaRoundingLsb = 20, DfmaRoundingBits = 2;
  localparam int unsigned DfmaWidePairLsb = 18, DfmaWidePairBits = 2;
  localparam int unsigned DfmaWideKindLsb = 16, DfmaWideKindBits = 2;
  localparam int unsigned DfmaNegaBit = 15;
  localparam int unsigned DfmaAbsaBit = 14;
  localparam int unsigned DfmaNegbBit = 13;
  localparam int unsigned DfmaAbsbBit = 12;
  localparam int unsigned DfmaNegcBit = 11;
  localparam int unsigned DfmaAbscBit = 10;

  // FP64 minimum or maximum
  localparam logic [7:0] OpDmnmx = 8'd51;
  localparam int unsigned DmnmxMaxBit = 21;
  localparam int unsigned DmnmxNegaBit = 20;
  localparam int unsigned DmnmxAbsaBit = 19;
  localparam int unsigned DmnmxNegbBit = 18;
  localparam int unsigned DmnmxAbsbBit = 17;

  // Compares FP64
  localparam logic [7:0] OpDsetp = 8'd52;
  localparam int unsigned DsetpCompareLsb = 18, DsetpCompareBits = 4;
  localparam int unsigned DsetpCombineLsb = 16, DsetpCombineBits = 2;
  localparam int unsigned DsetpNegaBit = 15;
  localparam int unsigned DsetpAbsaBit = 14;
  localparam int unsigned DsetpNegbBit = 13;
  localparam int unsigned DsetpAbsbBit = 12;

  // FP64 quotient: stands for the slow path
  localparam logic [7:0] OpDdiv = 8'd53;
  localparam int unsigned DdivRoundingLsb = 20, DdivRoundingBits = 2;
  localparam int unsigned DdivNegaBit = 19;
  localparam int unsigned DdivAbsaBit = 18;
  localparam int unsigned DdivNegbBit = 17;
  localparam int unsigned DdivAbsbBit = 16;

  // FP64 square root: stands for the slow path
  localparam logic [7:0] OpDsqrt = 8'd54;
  localparam int unsigned DsqrtRoundingLsb = 20, DsqrtRoundingBits = 2;
  localparam int unsigned DsqrtNegaBit = 19;
  localparam int unsigned DsqrtAbsaBit = 18;

  // Integer to float
  localparam logic [7:0] OpI2f = 8'd55;
  localparam int unsigned I2fToLsb = 17, I2fToBits = 5;
  localparam int unsigned I2fFromLsb = 12, I2fFromBits = 5;
  localparam int unsigned I2fRoundingLsb = 10, I2fRoundingBits = 2;
  localparam int unsigned I2fFtzBit = 9;
  localparam int unsigned I2fSatBit = 8;
  localparam int unsigned I2fReluBit = 7;
  localparam int unsigned I2fFiniteBit = 6;
  localparam int unsigned I2fOtherUnitBit = 5;
  localparam int unsigned I2fPartALsb = 2, I2fPartABits = 3;
  localparam int unsigned I2fMinusABit = 1;
  localparam int unsigned I2fSizeABit = 0;

  // 32-bit integer to FP32
  localparam logic [7:0] OpI2fp = 8'd56;
  localparam int unsigned I2fpToLsb = 17, I2fpToBits = 5;
  localparam int unsigned I2fpFromLsb = 12, I2fpFromBits = 5;
  localparam int unsigned I2fpRoundingLsb = 10, I2fpRoundingBits = 2;
  localparam int unsigned I2fpFtzBit = 9;
  localparam int unsigned I2fpSatBit = 8;
  localparam int unsigned I2fpReluBit = 7;
  localparam int unsigned I2fpFiniteBit = 6;

  // Float to integer
  localparam logic [7:0] OpF2i = 8'd57;
  localparam int unsigned F2iToLsb = 17, F2iToBits = 5;
  localparam int unsigned F2iFromLsb = 12, F2iFromBits = 5;
  localparam int unsigned F2iRoundingLsb = 10, F2iRoundingBits = 2;
  localparam int unsigned F2iFtzBit = 9;
  localparam int unsigned F2iSatBit = 8;
  localparam int unsigned F2iReluBit = 7;
  localparam int unsigned F2iFiniteBit = 6;
  localparam int unsigned F2iOtherUnitBit = 5;
  localparam int unsigned F2iPartALsb = 2, F2iPartABits = 3;
  localparam int unsigned F2iMinusABit = 1;
  localparam int unsigned F2iSizeABit = 0;

  // Float to float
  localparam logic [7:0] OpF2f = 8'd58;
  localparam int unsigned F2fToLsb = 17, F2fToBits = 5;
  localparam int unsigned F2fFromLsb = 12, F2fFromBits = 5;
  localparam int unsigned F2fRoundingLsb = 10, F2fRoundingBits = 2;
  localparam int unsigned F2fFtzBit = 9;
  localparam int unsigned F2fSatBit = 8;
  localparam int unsigned F2fReluBit = 7;
  localparam int unsigned F2fFiniteBit = 6;
  localparam int unsigned F2fOtherUnitBit = 5;
  localparam int unsigned F2fPartALsb = 2, F2fPartABits = 3;
  localparam int unsigned F2fMinusABit = 1;
  localparam int unsigned F2fSizeABit = 0;

  // Rounds a float to a whole number
  localparam logic [7:0] OpFrnd = 8'd59;
  localparam int unsigned FrndToLsb = 17, FrndToBits = 5;
  localparam int unsigned FrndFromLsb = 12, FrndFromBits = 5;
  localparam int unsigned FrndRoundingLsb = 10, FrndRoundingBits = 2;
  localparam int unsigned FrndFtzBit = 9;
  localparam int unsigned FrndSatBit = 8;
  localparam int unsigned FrndReluBit = 7;
  localparam int unsigned FrndFiniteBit = 6;
  localparam int unsigned FrndOtherUnitBit = 5;
  localparam int unsigned FrndPartALsb = 2, FrndPartABits = 3;
  localparam int unsigned FrndMinusABit = 1;
  localparam int unsigned FrndSizeABit = 0;

  // Narrows two floats and packs them
  localparam logic [7:0] OpF2fp = 8'd60;
  localparam int unsigned F2fpToLsb = 17, F2fpToBits = 5;
  localparam int unsigned F2fpFromLsb = 12, F2fpFromBits = 5;
  localparam int unsigned F2fpRoundingLsb = 10, F2fpRoundingBits = 2;
  localparam int unsigned F2fpFtzBit = 9;
  localparam int unsigned F2fpSatBit = 8;
  localparam int unsigned F2fpReluBit = 7;
  localparam int unsigned F2fpFiniteBit = 6;
  localparam int unsigned F2fpNegaBit = 5;
  localparam int unsigned F2fpAbsaBit = 4;
  localparam int unsigned F2fpNegbBit = 3;
  localparam int unsigned F2fpAbsbBit = 2;

  // Widens one FP16 or two FP8
  localparam logic [7:0] OpHwiden = 8'd61;
  localparam int unsigned HwidenToLsb = 17, HwidenToBits = 5;
  localparam int unsigned HwidenFromLsb = 12, HwidenFromBits = 5;
  localparam int unsigned HwidenRoundingLsb = 10, HwidenRoundingBits = 2;
  localparam int unsigned HwidenFtzBit = 9;
  localparam int unsigned HwidenSatBit = 8;
  localparam int unsigned HwidenReluBit = 7;
  localparam int unsigned HwidenFiniteBit = 6;
  localparam int unsigned HwidenPartALsb = 3, HwidenPartABits = 3;
  localparam int unsigned HwidenMinusABit = 2;
  localparam int unsigned HwidenSizeABit = 1;

  // Saturates an integer
  localparam logic [7:0] OpI2i = 8'd62;
  localparam int unsigned I2iToLsb = 17, I2iToBits = 5;
  localparam int unsigned I2iFromLsb = 12, I2iFromBits = 5;
  localparam int unsigned I2iRoundingLsb = 10, I2iRoundingBits = 2;
  localparam int unsigned I2iFtzBit = 9;
  localparam int unsigned I2iSatBit = 8;
  localparam int unsigned I2iReluBit = 7;
  localparam int unsigned I2iFiniteBit = 6;

  // Saturates two integers and packs them
  localparam logic [7:0] OpI2ip = 8'd63;
  localparam int unsigned I2ipToLsb = 17, I2ipToBits = 5;
  localparam int unsigned I2ipFromLsb = 12, I2ipFromBits = 5;
  localparam int unsigned I2ipRoundingLsb = 10, I2ipRoundingBits = 2;
  localparam int unsigned I2ipFtzBit = 9;
  localparam int unsigned I2ipSatBit = 8;
  localparam int unsigned I2ipReluBit = 7;
  localparam int unsigned I2ipFiniteBit = 6;

  // Reads another lane's word
  localparam logic [7:0] OpShfl = 8'd64;
  localparam int unsigned ShflModeLsb = 20, ShflModeBits = 2;

  // Gathers a predicate from the lanes
  localparam logic [7:0] OpVote = 8'd65;
  localparam int unsigned VoteModeLsb = 20, VoteModeBits = 2;
  localparam int unsigned VoteUniformBit = 19;

  // Finds the lanes with the same value
  localparam logic [7:0] OpMatchAny = 8'd66;

  // Tells whether all lanes have the same value
  localparam logic [7:0] OpMatchAll = 8'd67;

  // Reduces a word across the lanes
  localparam logic [7:0] OpRedux = 8'd68;
  localparam int unsigned ReduxOpLsb = 19, ReduxOpBits = 3;

  // Transposes an 8x8 matrix of halves
  localparam logic [7:0] OpMovm = 8'd69;

  // Matrix multiply-add of FP16, BF16 or TF32
  localparam logic [7:0] OpHmma = 8'd70;
  localparam int unsigned HmmaTypeLsb = 20, HmmaTypeBits = 2;
  localparam int unsigned HmmaDeepBit = 19;
  localparam int unsigned HmmaF16SumsBit = 18;
  localparam int unsigned HmmaSparseBit = 17;
  localparam int unsigned HmmaSelectorLsb = 15, HmmaSelectorBits = 2;
  localparam int unsigned HmmaFromZeroBit = 14;
  localparam int unsigned HmmaApartBit = 13;

  // Matrix multiply-add of integers
  localparam logic [7:0] OpImma = 8'd71;
  localparam int unsigned ImmaTypeALsb = 20, ImmaTypeABits = 2;
  localparam int unsigned ImmaTypeBLsb = 18, ImmaTypeBBits = 2;
  localparam int unsigned ImmaDeepBit = 17;
  localparam int unsigned ImmaM16Bit = 16;
  localparam int unsigned ImmaSatBit = 15;
  localparam int unsigned ImmaSparseBit = 14;
  localparam int unsigned ImmaSelectorLsb = 12, ImmaSelectorBits = 2;
  localparam int unsigned ImmaFromZeroBit = 11;
  localparam int unsigned ImmaApartBit = 10;

  // Matrix multiply-add of FP64
  localparam logic [7:0] OpDmma = 8'd72;
  localparam int unsigned DmmaRoundingLsb = 20, DmmaRoundingBits = 2;
  localparam int unsigned DmmaPassesLsb = 18, DmmaPassesBits = 2;
  localparam int unsigned DmmaFromZeroBit = 17;
  localparam int unsigned DmmaApartBit = 16;
  localparam int unsigned DmmaNegaBit = 15;
  localparam int unsigned DmmaAbsaBit = 14;
  localparam int unsigned DmmaNegbBit = 13;
  localparam int unsigned DmmaAbsbBit = 12;
  localparam int unsigned DmmaNegcBit = 11;
  localparam int unsigned DmmaAbscBit = 10;

  // Loads
  localparam logic [7:0] OpLd = 8'd73;
  localparam int unsigned LdSpaceLsb = 19, LdSpaceBits = 3;
  localparam int unsigned LdSizeLsb = 16, LdSizeBits = 3;
  localparam int unsigned LdStrongBit = 15;
  localparam int unsigned LdCacheLsb = 13, LdCacheBits = 2;

  // Stores
  localparam logic [7:0] OpSt = 8'd74;
  localparam int unsigned StSpaceLsb = 19, StSpaceBits = 3;
  localparam int unsigned StSizeLsb = 16, StSizeBits = 3;
  localparam int unsigned StStrongBit = 15;
  localparam int unsigned StCacheLsb = 13, StCacheBits = 2;

  // Changes memory atomically, and gives the old value
  localparam logic [7:0] OpAtom = 8'd75;
  localparam int unsigned AtomSpaceLsb = 20, AtomSpaceBits = 2;
  localparam int unsigned AtomSizeLsb = 18, AtomSizeBits = 2;
  localparam int unsigned AtomOpLsb = 14, AtomOpBits = 4;
  localparam int unsigned AtomTypeLsb = 11, AtomTypeBits = 3;
  localparam int unsigned AtomCacheBit = 10;
  localparam int unsigned AtomIndexedBit = 9;

  // Changes memory atomically
  localparam logic [7:0] OpRed = 8'd76;
  localparam int unsigned RedSpaceLsb = 20, RedSpaceBits = 2;
  localparam int unsigned RedSizeLsb = 18, RedSizeBits = 2;
  localparam int unsigned RedOpLsb = 14, RedOpBits = 4;
  localparam int unsigned RedTypeLsb = 11, RedTypeBits = 3;
  localparam int unsigned RedCacheBit = 10;
  localparam int unsigned RedIndexedBit = 9;

  // Loads 8x8 matrices from shared memory
  localparam logic [7:0] OpLdsm = 8'd77;
  localparam int unsigned LdsmSizeLsb = 20, LdsmSizeBits = 2;
  localparam int unsigned LdsmTransposeBit = 19;
  localparam int unsigned LdsmIndexedBit = 18;

  // Stores 8x8 matrices to shared memory
  localparam logic [7:0] OpStsm = 8'd78;
  localparam int unsigned StsmSizeLsb = 20, StsmSizeBits = 2;
  localparam int unsigned StsmTransposeBit = 19;
  localparam int unsigned StsmIndexedBit = 18;

  // Copies from global to shared memory
  localparam logic [7:0] OpLdgsts = 8'd79;
  localparam int unsigned LdgstsSizeLsb = 20, LdgstsSizeBits = 2;
  localparam int unsigned LdgstsCacheBit = 19;
  localparam int unsigned LdgstsLimitLsb = 17, LdgstsLimitBits = 2;

  // Brings a line into the caches
  localparam logic [7:0] OpPrefetch = 8'd80;
  localparam int unsigned PrefetchSpaceLsb = 20, PrefetchSpaceBits = 2;
  localparam int unsigned PrefetchCacheBit = 19;

  // Samples a texture
  localparam logic [7:0] OpTex = 8'd81;
  localparam int unsigned TexGeometryLsb = 19, TexGeometryBits = 3;
  localparam int unsigned TexReadLsb = 17, TexReadBits = 2;
  localparam int unsigned TexChannelLsb = 15, TexChannelBits = 2;

  // Jumps
  localparam logic [7:0] OpBra = 8'd82;

  // Jumps to each lane's own target
  localparam logic [7:0] OpBrx = 8'd83;
  localparam int unsigned BrxInBytesBit = 21;

  // Calls a function
  localparam logic [7:0] OpCall = 8'd84;
  localparam int unsigned CallInBytesBit = 21;

  // Returns from a function
  localparam logic [7:0] OpRet = 8'd85;
  localparam int unsigned RetInBytesBit = 21;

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
  localparam int unsigned WarpsyncExclusiveBit = 21;

  // Arrives or waits at a barrier of the block
  localparam logic [7:0] OpBar = 8'd91;
  localparam int unsigned BarModeLsb = 19, BarModeBits = 3;
  localparam int unsigned BarPartALsb = 16, BarPartABits = 3;
  localparam int unsigned BarMinusABit = 15;
  localparam int unsigned BarSizeABit = 14;
  localparam int unsigned BarPartBLsb = 11, BarPartBBits = 3;
  localparam int unsigned BarMinusBBit = 10;
  localparam int unsigned BarSizeBBit = 9;

  // Waits for the named lanes, and runs the next instruction for them all, wherever they wait
  localparam logic [7:0] OpWarpsyncCollective = 8'd92;
  localparam int unsigned WarpsyncCollectiveExclusiveBit = 21;

  // Returns those lanes to their own paths
  localparam logic [7:0] OpEndcollective = 8'd93;

  // Reads the result of a reducing barrier
  localparam logic [7:0] OpB2r = 8'd94;

  // Waits until earlier accesses are visible
  localparam logic [7:0] OpMembar = 8'd95;
  localparam int unsigned MembarScopeLsb = 20, MembarScopeBits = 2;

  // Closes a group of asynchronous copies
  localparam logic [7:0] OpLdgdepbar = 8'd96;

  // Waits for groups of asynchronous copies
  localparam logic [7:0] OpDepbar = 8'd97;
  localparam int unsigned DepbarGroupsLsb = 6, DepbarGroupsBits = 16;

  // Suspends the warp
  localparam logic [7:0] OpNanosleep = 8'd98;

  // Stops the kernel with a fault
  localparam logic [7:0] OpTrap = 8'd99;
  localparam int unsigned TrapCauseLsb = 19, TrapCauseBits = 3;

  // Reads two special registers at once
  localparam logic [7:0] OpS2r64 = 8'd100;

  // Adds three words, and gives two carries
  localparam logic [7:0] OpIadd3Cc = 8'd101;
  localparam int unsigned Iadd3CcNegaBit = 21;
  localparam int unsigned Iadd3CcNegbBit = 20;
  localparam int unsigned Iadd3CcUniformBit = 19;

  // Adds three words and two carries
  localparam logic [7:0] OpIadd3X = 8'd102;
  localparam int unsigned Iadd3XNegaBit = 21;
  localparam int unsigned Iadd3XNegbBit = 20;
  localparam int unsigned Iadd3XUniformBit = 19;

  // Adds 64-bit integers
  localparam logic [7:0] OpIadd64 = 8'd103;
  localparam int unsigned Iadd64UniformBit = 21;

  // Shifts and adds or subtracts, with carries
  localparam logic [7:0] OpLeaX = 8'd104;
  localparam int unsigned LeaXShiftLsb = 17, LeaXShiftBits = 5;
  localparam int unsigned LeaXHighBit = 16;
  localparam int unsigned LeaXSx32Bit = 15;
  localparam int unsigned LeaXNegaBit = 14;
  localparam int unsigned LeaXNegbBit = 13;
  localparam int unsigned LeaXExtendedBit = 12;
  localparam int unsigned LeaXUniformBit = 11;

  // Multiplies, and adds a word and a carry
  localparam logic [7:0] OpImadX = 8'd105;
  localparam int unsigned ImadXUniformBit = 21;
  localparam int unsigned ImadXPartCLsb = 19, ImadXPartCBits = 2;

  // Multiplies and adds to 64 bits, with carries
  localparam logic [7:0] OpImadWideX = 8'd106;
  localparam int unsigned ImadWideXSignedBit = 21;
  localparam int unsigned ImadWideXNegcBit = 20;
  localparam int unsigned ImadWideXExtendedBit = 19;
  localparam int unsigned ImadWideXUniformBit = 18;

  // Multiplies and adds, with carries: the high word
  localparam logic [7:0] OpImadHiX = 8'd107;
  localparam int unsigned ImadHiXSignedBit = 21;
  localparam int unsigned ImadHiXNegcBit = 20;
  localparam int unsigned ImadHiXExtendedBit = 19;
  localparam int unsigned ImadHiXUniformBit = 18;

  // Minimum or maximum of words, halves or a sum
  localparam logic [7:0] OpVimnmx = 8'd108;
  localparam int unsigned VimnmxContestLsb = 20, VimnmxContestBits = 2;
  localparam int unsigned VimnmxSignedBit = 19;
  localparam int unsigned VimnmxHalvesBit = 18;
  localparam int unsigned VimnmxReluBit = 17;
  localparam int unsigned VimnmxPartALsb = 15, VimnmxPartABits = 2;
  localparam int unsigned VimnmxPartBLsb = 13, VimnmxPartBBits = 2;

  // Any bitwise function, whose test joins a predicate
  localparam logic [7:0] OpLop3Or = 8'd109;
  localparam int unsigned Lop3OrTableLsb = 14, Lop3OrTableBits = 8;
  localparam int unsigned Lop3OrUniformBit = 13;

  // Two functions of three predicates or signs
  localparam logic [7:0] OpPlop3Pair = 8'd110;
  localparam int unsigned Plop3PairFirstLsb = 14, Plop3PairFirstBits = 8;
  localparam int unsigned Plop3PairSecondLsb = 6, Plop3PairSecondBits = 8;
  localparam int unsigned Plop3PairUniformBit = 5;
  localparam int unsigned Plop3PairSignaBit = 4;
  localparam int unsigned Plop3PairSignbBit = 3;
  localparam int unsigned Plop3PairSigncBit = 2;

  // Packs predicates into a byte of a word
  localparam logic [7:0] OpP2r = 8'd111;
  localparam int unsigned P2rMaskLsb = 14, P2rMaskBits = 8;
  localparam int unsigned P2rByteLsb = 12, P2rByteBits = 2;

  // Unpacks predicates from a byte of a word
  localparam logic [7:0] OpR2p = 8'd112;
  localparam int unsigned R2pPartALsb = 19, R2pPartABits = 3;
  localparam int unsigned R2pMinusABit = 18;
  localparam int unsigned R2pSizeABit = 17;

  // FP32 product, times a small power of two
  localparam logic [7:0] OpFmulScale = 8'd113;
  localparam int unsigned FmulScaleRoundingLsb = 20, FmulScaleRoundingBits = 2;
  localparam int unsigned FmulScaleFtzBit = 19;
  localparam int unsigned FmulScaleSatBit = 18;
  localparam int unsigned FmulScaleScaleLsb = 15, FmulScaleScaleBits = 3;
  localparam int unsigned FmulScaleNegaBit = 14;
  localparam int unsigned FmulScaleAbsaBit = 13;
  localparam int unsigned FmulScaleNegbBit = 12;
  localparam int unsigned FmulScaleAbsbBit = 11;

  // FP32 minimum or maximum, as a predicate says
  localparam logic [7:0] OpFmnmxP = 8'd114;
  localparam int unsigned FmnmxPMaxBit = 21;
  localparam int unsigned FmnmxPFtzBit = 20;
  localparam int unsigned FmnmxPNanBit = 19;
  localparam int unsigned FmnmxPXorsignBit = 18;
  localparam int unsigned FmnmxPNegaBit = 17;
  localparam int unsigned FmnmxPAbsaBit = 16;
  localparam int unsigned FmnmxPNegbBit = 15;
  localparam int unsigned FmnmxPAbsbBit = 14;

  // Compares FP32, and gives a word
  localparam logic [7:0] OpFset = 8'd115;
  localparam int unsigned FsetCompareLsb = 18, FsetCompareBits = 4;
  localparam int unsigned FsetCombineLsb = 16, FsetCombineBits = 2;
  localparam int unsigned FsetFtzBit = 15;
  localparam int unsigned FsetBfBit = 14;
  localparam int unsigned FsetNegaBit = 13;
  localparam int unsigned FsetAbsaBit = 12;
  localparam int unsigned FsetNegbBit = 11;
  localparam int unsigned FsetAbsbBit = 10;

  // Two FP16 or BF16 minima or maxima, as a predicate says
  localparam logic [7:0] OpHmnmx2P = 8'd116;
  localparam int unsigned Hmnmx2PBf16Bit = 21;
  localparam int unsigned Hmnmx2PMaxBit = 20;
  localparam int unsigned Hmnmx2PFtzBit = 19;
  localparam int unsigned Hmnmx2PNanBit = 18;
  localparam int unsigned Hmnmx2PXorsignBit = 17;
  localparam int unsigned Hmnmx2PPartALsb = 14, Hmnmx2PPartABits = 3;
  localparam int unsigned Hmnmx2PMinusABit = 13;
  localparam int unsigned Hmnmx2PSizeABit = 12;
  localparam int unsigned Hmnmx2PPartBLsb = 9, Hmnmx2PPartBBits = 3;
  localparam int unsigned Hmnmx2PMinusBBit = 8;
  localparam int unsigned Hmnmx2PSizeBBit = 7;

  // Compares two pairs of FP16 or BF16, and gives two halves
  localparam logic [7:0] OpHset2 = 8'd117;
  localparam int unsigned Hset2Bf16Bit = 21;
  localparam int unsigned Hset2CompareLsb = 17, Hset2CompareBits = 4;
  localparam int unsigned Hset2CombineLsb = 15, Hset2CombineBits = 2;
  localparam int unsigned Hset2FtzBit = 14;
  localparam int unsigned Hset2BfBit = 13;
  localparam int unsigned Hset2PartALsb = 10, Hset2PartABits = 3;
  localparam int unsigned Hset2MinusABit = 9;
  localparam int unsigned Hset2SizeABit = 8;
  localparam int unsigned Hset2PartBLsb = 5, Hset2PartBBits = 3;
  localparam int unsigned Hset2MinusBBit = 4;
  localparam int unsigned Hset2SizeBBit = 3;

  // Tells which FP64 is the minimum or maximum
  localparam logic [7:0] OpDsetpMnmx = 8'd118;
  localparam int unsigned DsetpMnmxMaxBit = 21;
  localparam int unsigned DsetpMnmxNegaBit = 20;
  localparam int unsigned DsetpMnmxAbsaBit = 19;
  localparam int unsigned DsetpMnmxNegbBit = 18;
  localparam int unsigned DsetpMnmxAbsbBit = 17;

  // Narrows floats to half a word, below another half
  localparam logic [7:0] OpF2fpMerge = 8'd119;
  localparam int unsigned F2fpMergeToLsb = 17, F2fpMergeToBits = 5;
  localparam int unsigned F2fpMergeFromLsb = 12, F2fpMergeFromBits = 5;
  localparam int unsigned F2fpMergeRoundingLsb = 10, F2fpMergeRoundingBits = 2;
  localparam int unsigned F2fpMergeFtzBit = 9;
  localparam int unsigned F2fpMergeSatBit = 8;
  localparam int unsigned F2fpMergeReluBit = 7;
  localparam int unsigned F2fpMergeFiniteBit = 6;
  localparam int unsigned F2fpMergeNegaBit = 5;
  localparam int unsigned F2fpMergeAbsaBit = 4;
  localparam int unsigned F2fpMergeNegbBit = 3;
  localparam int unsigned F2fpMergeAbsbBit = 2;

  // Copies one lane's word to a uniform register
  localparam logic [7:0] OpR2ur = 8'd120;
  localparam int unsigned R2urOrBit = 21;

  // Picks one lane
  localparam logic [7:0] OpElect = 8'd121;

  // Jumps by a vote, or by whether the warp has diverged
  localparam logic [7:0] OpBraIf = 8'd122;
  localparam int unsigned BraIfModeLsb = 19, BraIfModeBits = 3;

  // Waits for the lanes of the matching PUSH, and stays in any other
  localparam logic [7:0] OpBsync = 8'd123;

  // Takes lanes out of a reconvergence point
  localparam logic [7:0] OpBreak = 8'd124;

  // Matrix multiply-add of single bits
  localparam logic [7:0] OpBmma = 8'd125;
  localparam int unsigned BmmaDeepBit = 21;
  localparam int unsigned BmmaM16Bit = 20;
  localparam int unsigned BmmaFromZeroBit = 19;
  localparam int unsigned BmmaApartBit = 18;

  // Sets up an mbarrier
  localparam logic [7:0] OpSyncsInit = 8'd126;
  localparam int unsigned SyncsInitIndexedBit = 21;

  // Ends the use of an mbarrier
  localparam logic [7:0] OpSyncsInval = 8'd127;
  localparam int unsigned SyncsInvalIndexedBit = 21;

  // Arrives at an mbarrier, or changes its count of bytes
  localparam logic [7:0] OpSyncsUpdate = 8'd128;
  localparam int unsigned SyncsUpdateIndexedBit = 21;
  localparam int unsigned SyncsUpdateArrivalsLsb = 19, SyncsUpdateArrivalsBits = 2;
  localparam int unsigned SyncsUpdateBytesLsb = 16, SyncsUpdateBytesBits = 3;
  localparam int unsigned SyncsUpdateDropsBit = 15;
  localparam int unsigned SyncsUpdateAfterCopiesBit = 14;

  // Tells whether an mbarrier's phase is over
  localparam logic [7:0] OpSyncsTest = 8'd129;
  localparam int unsigned SyncsTestIndexedBit = 21;
  localparam int unsigned SyncsTestSuspendsBit = 20;

  // Copies, reduces or prefetches a run of bytes
  localparam logic [7:0] OpBlkcp = 8'd130;
  localparam int unsigned BlkcpRouteLsb = 20, BlkcpRouteBits = 2;
  localparam int unsigned BlkcpMulticastBit = 19;
  localparam int unsigned BlkcpOnceBit = 18;
  localparam int unsigned BlkcpReducesBit = 17;
  localparam int unsigned BlkcpOpLsb = 14, BlkcpOpBits = 3;
  localparam int unsigned BlkcpTypeLsb = 11, BlkcpTypeBits = 3;
  localparam int unsigned BlkcpWideBit = 10;

  // Copies, reduces or prefetches a box of a tensor
  localparam logic [7:0] OpTmacp = 8'd131;
  localparam int unsigned TmacpRouteLsb = 20, TmacpRouteBits = 2;
  localparam int unsigned TmacpMulticastBit = 19;
  localparam int unsigned TmacpOnceBit = 18;
  localparam int unsigned TmacpReducesBit = 17;
  localparam int unsigned TmacpOpLsb = 14, TmacpOpBits = 3;
  localparam int unsigned TmacpDimensionsLsb = 11, TmacpDimensionsBits = 3;
  localparam int unsigned TmacpIm2colBit = 10;

  // Stores or reduces in a block of the cluster, and tells its mbarrier
  localparam logic [7:0] OpStas = 8'd132;
  localparam int unsigned StasReducesBit = 21;
  localparam int unsigned StasSizeLsb = 19, StasSizeBits = 2;
  localparam int unsigned StasOpLsb = 16, StasOpBits = 3;
  localparam int unsigned StasSignedBit = 15;

  // Arrives at the cluster's barrier
  localparam logic [7:0] OpCgabarArrive = 8'd133;

  // Waits at the cluster's barrier
  localparam logic [7:0] OpCgabarWait = 8'd134;

  // Lets dependent grids start
  localparam logic [7:0] OpPreexit = 8'd135;

  // Waits for the grids on which this one depends
  localparam logic [7:0] OpAcqbulk = 8'd136;

  // Starts a matrix multiply-add of four warps
  localparam logic [7:0] OpGmma = 8'd137;
  localparam int unsigned GmmaTypesLsb = 18, GmmaTypesBits = 4;
  localparam int unsigned GmmaStepsLsb = 13, GmmaStepsBits = 5;
  localparam int unsigned GmmaSelectorBit = 12;
  localparam int unsigned GmmaSparseBit = 11;
  localparam int unsigned GmmaAInRegistersBit = 10;
  localparam int unsigned GmmaF16SumsBit = 9;
  localparam int unsigned GmmaSatBit = 8;
  localparam int unsigned GmmaNegaBit = 7;
  localparam int unsigned GmmaNegbBit = 6;
  localparam int unsigned GmmaTransposeABit = 5;
  localparam int unsigned GmmaTransposeBBit = 4;
  localparam int unsigned GmmaCommitsBit = 3;

  // Closes a group of those
  localparam logic [7:0] OpGmmaCommit = 8'd138;

  // Waits for groups of those
  localparam logic [7:0] OpGmmaWait = 8'd139;
  localparam int unsigned GmmaWaitGroupsLsb = 6, GmmaWaitGroupsBits = 16;

  // Gives registers to the block's pool, or takes some
  localparam logic [7:0] OpSetmaxreg = 8'd140;
  localparam int unsigned SetmaxregRegistersLsb = 13, SetmaxregRegistersBits = 9;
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
      OpS2r64: return "S2R.64";
      OpIadd3Cc: return "IADD3.CC";
      OpIadd3X: return "IADD3.X";
      OpIadd64: return "IADD.64";
      OpLeaX: return "LEA.X";
      OpImadX: return "IMAD.X";
      OpImadWideX: return "IMAD.WIDE.X";
      OpImadHiX: return "IMAD.HI.X";
      OpVimnmx: return "VIMNMX";
      OpLop3Or: return "LOP3.OR";
      OpPlop3Pair: return "PLOP3.PAIR";
      OpP2r: return "P2R";
      OpR2p: return "R2P";
      OpFmulScale: return "FMUL.SCALE";
      OpFmnmxP: return "FMNMX.P";
      OpFset: return "FSET";
      OpHmnmx2P: return "HMNMX2.P";
      OpHset2: return "HSET2";
      OpDsetpMnmx: return "DSETP.MNMX";
      OpF2fpMerge: return "F2FP.MERGE";
      OpR2ur: return "R2UR";
      OpElect: return "ELECT";
      OpBraIf: return "BRA.IF";
      OpBsync: return "BSYNC";
      OpBreak: return "BREAK";
      OpBmma: return "BMMA";
      OpSyncsInit: return "SYNCS.INIT";
      OpSyncsInval: return "SYNCS.INVAL";
      OpSyncsUpdate: return "SYNCS.UPDATE";
      OpSyncsTest: return "SYNCS.TEST";
      OpBlkcp: return "BLKCP";
      OpTmacp: return "TMACP";
      OpStas: return "STAS";
      OpCgabarArrive: return "CGABAR.ARRIVE";
      OpCgabarWait: return "CGABAR.WAIT";
      OpPreexit: return "PREEXIT";
      OpAcqbulk: return "ACQBULK";
      OpGmma: return "GMMA";
      OpGmmaCommit: return "GMMA.COMMIT";
      OpGmmaWait: return "GMMA.WAIT";
      OpSetmaxreg: return "SETMAXREG";
      default: return "an illegal opcode";
    endcase
  endfunction
`endif
endpackage
