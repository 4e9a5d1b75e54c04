// The functions of libclc that are within CUDA's error bounds, at least where heddle_maths.h calls them.
#pragma once

// Heddle first compiles without the library, and knows by this message that the kernel needs it.
#ifdef HEDDLE_HAS_LIBCLC
#define HEDDLE_LINKED(symbol) asm(symbol)
#else
#define HEDDLE_LINKED(symbol) asm(symbol) __attribute__((error("this maths function needs libclc")))
#endif

// `length` is that of the name, which the mangled symbol starts with.
#define HEDDLE_LIBCLC_1(length, name)                                 \
  __device__ float name(float) HEDDLE_LINKED("_Z" #length #name "f"); \
  __device__ double name(double) HEDDLE_LINKED("_Z" #length #name "d");
#define HEDDLE_LIBCLC_2(length, name)                                         \
  __device__ float name(float, float) HEDDLE_LINKED("_Z" #length #name "ff"); \
  __device__ double name(double, double) HEDDLE_LINKED("_Z" #length #name "dd");

namespace heddle_libclc {
HEDDLE_LIBCLC_1(4, acos)
HEDDLE_LIBCLC_1(5, acosh)
HEDDLE_LIBCLC_1(4, asin)
HEDDLE_LIBCLC_1(5, asinh)
HEDDLE_LIBCLC_1(4, atan)
HEDDLE_LIBCLC_1(5, atanh)
HEDDLE_LIBCLC_1(4, cbrt)
HEDDLE_LIBCLC_1(3, cos)
HEDDLE_LIBCLC_1(4, cosh)
HEDDLE_LIBCLC_1(5, cospi)
HEDDLE_LIBCLC_1(3, erf)
HEDDLE_LIBCLC_1(4, erfc)
HEDDLE_LIBCLC_1(3, exp)
HEDDLE_LIBCLC_1(5, exp10)
HEDDLE_LIBCLC_1(4, exp2)
HEDDLE_LIBCLC_1(5, expm1)
HEDDLE_LIBCLC_1(6, lgamma)
HEDDLE_LIBCLC_1(3, log)
HEDDLE_LIBCLC_1(5, log10)
HEDDLE_LIBCLC_1(5, log1p)
HEDDLE_LIBCLC_1(4, log2)
HEDDLE_LIBCLC_1(3, sin)
HEDDLE_LIBCLC_1(4, sinh)
HEDDLE_LIBCLC_1(5, sinpi)
HEDDLE_LIBCLC_1(3, tan)
HEDDLE_LIBCLC_1(4, tanh)
HEDDLE_LIBCLC_2(5, atan2)
HEDDLE_LIBCLC_2(5, hypot)
HEDDLE_LIBCLC_2(3, pow)
}  // namespace heddle_libclc
