#include "isa/machine/atomics.h"

#include "isa/machine/lanes/float_bits.h"

namespace heddle {
namespace {

using namespace lanes;

template <class Format>
Word half_atomic(AtomicOp op, Word old, Word operand) {
  const float a = Format::widen(old), b = Format::widen(operand);
  return Format::narrow(op == AtomicOp::kAdd ? Format::fma(a, 1, b)
                                             : MinMax({.maximum = op == AtomicOp::kMax})(a, b));
}

// Unlike the SM's adder, the L2's hands on a NaN without quieting it.
Pair double_sum(double old, double operand) {
  if (operand != operand) return bits(operand);
  if (old != old) return bits(old);
  const double sum = old + operand;
  return sum != sum ? kNan64 : bits(sum);
}

Pair arithmetic(AtomicOp op, AtomicType type, unsigned bytes, Pair old, Pair operand) {
  switch (type) {
    case AtomicType::kF16:
      return half_atomic<Float16>(op, old, operand);
    case AtomicType::kBf16:
      return half_atomic<Bfloat16>(op, old, operand);
    case AtomicType::kF32:
      return canonical(flushed(flushed(as_float(old)) + flushed(as_float(operand))));
    case AtomicType::kF32WithSubnormals:
      return canonical(as_float(old) + as_float(operand));
    case AtomicType::kF64:
      return double_sum(as_double(old), as_double(operand));
    default:
      break;
  }
  if (op == AtomicOp::kAdd) return old + operand;
  const Pair sign = type == AtomicType::kSigned ? bit(8 * bytes - 1) : 0;
  return ((old ^ sign) < (operand ^ sign)) == (op == AtomicOp::kMin) ? old : operand;
}

}  // namespace

std::uint64_t apply_atomic(AtomicOp op, AtomicType type, unsigned bytes, std::uint64_t old,
                           std::uint64_t operand, std::uint64_t compare) {
  const Pair mask = low_bits(8 * bytes);
  old &= mask;
  operand &= mask;
  switch (op) {
    case AtomicOp::kIncrement:
      return old >= operand ? 0 : old + 1;
    case AtomicOp::kDecrement:
      return old == 0 || old > operand ? operand : old - 1;
    case AtomicOp::kAnd:
      return old & operand;
    case AtomicOp::kOr:
      return old | operand;
    case AtomicOp::kXor:
      return old ^ operand;
    case AtomicOp::kExchange:
      return operand;
    case AtomicOp::kCompareAndSwap:
      return old == (compare & mask) ? operand : old;
    default:
      return arithmetic(op, type, bytes, old, operand) & mask;
  }
}

}  // namespace heddle
