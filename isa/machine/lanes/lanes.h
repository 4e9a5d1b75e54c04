#pragma once

#include "isa/machine/instruction_table.h"

// What each computing opcode does to a warp's values. The comments on Opcode give the operands.
namespace heddle::lanes {

// integer.cpp
extern const LaneCode kMov, kMovPair, kIadd3, kIaddCarry, kIaddX, kLea, kLeaHi, kImad, kImadWide, kImadHi,
    kImad24, kXmad, kIdp, kIabs, kImnmx, kVideo, kIsetp, kIsetpEx, kVimnmx;
// carries.cpp
extern const LaneCode kIadd3Carry, kIadd3X, kIadd64, kLeaCarry, kImadX, kImadWideX, kImadHiX;
// logic.cpp
extern const LaneCode kLop3, kPlop3, kShl, kShr, kShf, kPrmt, kSgxt, kBmsk, kPopc, kFlo, kBrev, kFns, kSel,
    kLop3Or, kPlop3Pair, kP2r;
// float32.cpp
extern const LaneCode kFadd, kFmul, kFfma, kFmnmx, kFsetp, kFchk, kFdiv, kFsqrt, kFmulScaled, kFmnmxChosen,
    kFset;
// float16.cpp
extern const LaneCode kHadd2, kHmul2, kHfma2, kHmnmx2, kHsetp2, kHmnmx2Chosen, kHset2;
// float64.cpp
extern const LaneCode kDadd, kDmul, kDfma, kDmnmx, kDsetp, kDdiv, kDsqrt, kDsetpMinMax;
// special.cpp
extern const LaneCode kMufu;
// convert.cpp
extern const LaneCode kI2f, kF2i, kF2f, kFrnd, kF2fp, kHwiden, kI2i, kI2ip, kF2fpMerge;
// collective.cpp
extern const LaneCode kShfl, kVote, kMatchAny, kMatchAll, kRedux, kMovm, kR2ur, kElect;
// tensor.cpp
extern const LaneCode kHmma, kImma, kDmma, kBmma;

}  // namespace heddle::lanes
