#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace heddle {

// An instruction's `modifiers` word is one of the structs or enums below. The default of each encodes as 0.
template <class Mode>
std::uint32_t encode(const Mode& mode) {
  static_assert(sizeof(Mode) <= 4 && std::has_unique_object_representations_v<Mode>);
  std::uint32_t word = 0;
  std::memcpy(&word, &mode, sizeof mode);
  return word;
}

template <class Mode>
Mode decode(std::uint32_t word) {
  Mode mode{};
  std::memcpy(static_cast<void*>(&mode), &word, sizeof mode);
  return mode;
}

// A truth table for kLop3 is an expression of these: (kTruthA & kTruthB) | kTruthC.
inline constexpr std::uint32_t kTruthA = 0xf0, kTruthB = 0xcc, kTruthC = 0xaa;

enum class Rounding : std::uint8_t { kNearestEven, kZero, kDown, kUp, kNearestAway };

enum class Number : std::uint8_t {
  kF32,
  kF64,
  kF16,
  kBf16,
  kTf32,
  kE4m3,
  kE5m2,
  kU2,
  kS2,
  kU4,
  kS4,
  kU8,
  kS8,
  kU16,
  kS16,
  kU32,
  kS32,
  kU64,
  kS64,
};

constexpr bool is_float(Number type) { return type < Number::kU2; }
constexpr bool is_signed_integer(Number type) {
  return !is_float(type) && (static_cast<unsigned>(type) - static_cast<unsigned>(Number::kU2)) % 2 == 1;
}
constexpr unsigned bits_of(Number type) {
  if (!is_float(type)) return 2U << (static_cast<unsigned>(type) - static_cast<unsigned>(Number::kU2)) / 2;
  if (type == Number::kF64) return 64;
  if (type == Number::kF32 || type == Number::kTf32) return 32;
  return type == Number::kF16 || type == Number::kBf16 ? 16 : 8;
}

struct AddMode {
  bool negate_a = false, negate_b = false, negate_c = false;
};

struct LeaMode {
  std::uint8_t shift = 0;    // below 32
  bool sign_extend = false;  // kLeaHi ignores A's high word and extends the low one
};

// A negated word is ~word if `extended`, since the carry brings the one.
struct LeaCarryMode {
  std::uint8_t shift = 0;
  bool high : 1 = false;
  bool sign_extend : 1 = false;
  bool negate_a : 1 = false, negate_b : 1 = false;  // a is negated after its shift
  bool extended : 1 = false;
  std::uint8_t unused : 3 = 0;
};

// The same holds for C.
struct MultiplyCarryMode {
  bool is_signed = false, negate_c = false, extended = false;
};

// Which words compete. kSum only adds a and b.
enum class Contest : std::uint8_t { kTwo, kThree, kSumAndC, kSum };
struct IntegerMinMaxMode {
  Contest contest = Contest::kTwo;
  bool is_signed = false;
  bool halves = false;  // two 16-bit integers a word
  bool relu = false;    // a negative result becomes zero
};

struct TruthTables {
  std::uint8_t first = 0, second = 0;
};

struct PredicateByteMode {
  std::uint8_t mask = 0, byte = 0;
};

struct IntegerMode {
  bool is_signed = false;
  bool high = false;  // the maximum; a 24-bit product's upper bits; kFlo's distance from the top
  bool wrap = false;  // a bit count is taken modulo 32, and not clamped
};

struct XmadMode {
  bool high_a = false, high_b = false;
  bool shift = false;  // the product moves up by 16 bits
};

struct DotMode {
  bool signed_a = false, signed_b = false;
  bool halves = false;  // a holds two halves, which meet b's low or `high` two bytes
  bool high = false;
};

// The shift is clamped to 64 if `wide`, and otherwise to 32, or taken modulo that number if `wrap`.
struct FunnelMode {
  bool right : 1 = false;
  bool high : 1 = false;  // which word of the shifted pair is the result
  bool wide : 1 = false;
  bool wrap : 1 = false;
  bool is_signed : 1 = false;
  std::uint8_t unused : 3 = 0;
};

enum class PermuteMode : std::uint8_t {
  kGeneric,
  kForward4,
  kBackward4,
  kReplicate8,
  kClampLeft,
  kClampRight,
  kReplicate16
};

enum class VideoOp : std::uint8_t {
  kAdd,
  kSubtract,
  kAverage,
  kDifference,
  kMin,
  kMax,
  kShiftLeft,
  kShiftRight,
  kCompare
};
// What becomes of c: the elements that `mask` leaves out come from it, or it joins the results.
enum class VideoJoin : std::uint8_t { kMerge, kAdd, kMin, kMax };

// A comparison is true if it has the bit of the operands' relation.
enum class Compare : std::uint8_t {
  kNever,
  kLt,
  kEq,
  kLe,
  kGt,
  kNe,
  kGe,
  kOrdered,
  kUnordered,
  kLtu,
  kEqu,
  kLeu,
  kGtu,
  kNeu,
  kGeu,
  kAlways
};
enum class Combine : std::uint8_t { kAnd, kOr, kXor };

// Arithmetic on the 1, 2 or 4 elements of a word, done exactly and then saturated or truncated.
struct VideoMode {
  VideoOp op : 4 = VideoOp::kAdd;
  Compare compare : 4 = Compare::kNever;
  VideoJoin join : 2 = VideoJoin::kMerge;
  std::uint8_t split : 2 = 0;  // log2 of the number of elements
  std::uint8_t mask : 4 = 0;   // the elements that are computed
  bool signed_a : 1 = false, signed_b : 1 = false, signed_result : 1 = false;
  bool saturate : 1 = false;
  bool scalar : 1 = false;  // a and b are whole words, and `split` and `mask` place the one result
  std::uint8_t unused : 3 = 0;
};

struct CompareMode {
  Compare compare = Compare::kNever;
  Combine combine = Combine::kAnd;
  Number type = Number::kF32;  // kU32 or kS32 for integers
  bool flush : 1 = false;
  bool gives_one : 1 = false;  // a true result that is no predicate is 1.0, and not all ones
  std::uint8_t unused : 6 = 0;
};

struct FloatMode {
  Rounding rounding = Rounding::kNearestEven;
  bool flush = false;  // subnormal sources and results become zero
  bool saturate = false;
  std::int8_t scale = 0;  // kFmulScaled multiplies by 2 to this power, from -3 to 3
};

struct HalfMode {
  bool bfloat : 1 = false;
  bool flush : 1 = false;
  bool saturate : 1 = false;
  bool relu : 1 = false;
  bool negate_a : 1 = false, negate_b : 1 = false, absolute_a : 1 = false;
  std::uint8_t unused : 1 = 0;
};

struct MinMaxMode {
  Number type = Number::kF32;
  bool maximum : 1 = false;
  bool flush : 1 = false;
  bool keep_nan : 1 = false;
  bool xor_sign : 1 = false;  // compares magnitudes, and gives the product of the signs
  std::uint8_t unused : 4 = 0;
};

enum class SfuFunction : std::uint8_t { kRcp, kRsq, kSqrt, kEx2, kLg2, kSin, kCos, kTanh };
struct SfuMode {
  SfuFunction function = SfuFunction::kRcp;  // sine and cosine take turns, not radians
  Number type = Number::kF32;                // of an FP64, source and result are the high word
};

struct ConvertMode {
  Number to = Number::kF32, from = Number::kF32;
  Rounding rounding = Rounding::kNearestEven;
  bool flush : 1 = false;     // FP32 sources and results only
  bool saturate : 1 = false;  // a float result is kept from 0 to 1
  bool relu : 1 = false;
  bool finite : 1 = false;  // an infinite result becomes the largest number
  std::uint8_t unused : 4 = 0;
};

enum class ShuffleMode : std::uint8_t { kIndex, kUp, kDown, kButterfly };
enum class VoteMode : std::uint8_t { kAny, kAll, kUniform };
enum class ReduceMode : std::uint8_t {
  kAdd,
  kMinUnsigned,
  kMinSigned,
  kMaxUnsigned,
  kMaxSigned,
  kAnd,
  kOr,
  kXor
};

// A product of `rows` x `depth` by `depth` x 8, in the fragment layouts of PTX's mma. If it is `sparse`,
// `depth` counts the elements that A stores, B is twice as deep, and a word of metadata follows C.
struct MatrixMode {
  Number a : 5 = Number::kF32;
  bool sparse : 1 = false;
  std::uint8_t selector : 2 = 0;  // of the lanes that give the metadata
  Number b = Number::kF32;
  std::uint8_t depth = 0;
  bool sixteen_rows : 1 = false;      // and otherwise 8
  bool half_accumulator : 1 = false;  // C and D are FP16
  bool saturate : 1 = false;
  Rounding rounding : 3 = Rounding::kNearestEven;  // of FP64
  std::uint8_t unused : 2 = 0;

  unsigned rows() const { return sixteen_rows ? 16 : 8; }
  unsigned a_words() const { return rows() * depth * bits_of(a) / 1024; }
  unsigned b_words() const { return (sparse ? 16 : 8) * depth * bits_of(b) / 1024; }
  unsigned c_words() const { return rows() * (a == Number::kF64 ? 64 : half_accumulator ? 16 : 32) / 128; }
};

}  // namespace heddle
