// CUDA's maths library, for clang, within the error bounds of CUDA's programming guide. HEDDLE_FAST_MATH
// swaps in the intrinsics that nvcc --use_fast_math does.
#pragma once

#include "heddle_numerics.h"

namespace heddle_numerics {
template <bool kIsInteger, class Result>
struct ForIntegers {};
template <class Result>
struct ForIntegers<true, Result> {
  using Type = Result;
};
}  // namespace heddle_numerics

// Declared in std before <cmath> is read, these take the place of its inline functions on the device.
#define HEDDLE_IN_STD(name) \
  namespace std {           \
  using ::name;             \
  using ::name##f;          \
  }

// Each of the next three defines namef and the overloads of name.
#define HEDDLE_MATH_1(name, Float, of_float, Double, of_double)                                   \
  HEDDLE_DEVICE Float name##f(float x) { return of_float; }                                       \
  HEDDLE_DEVICE Float name(float x) { return name##f(x); }                                        \
  HEDDLE_DEVICE Double name(double x) { return of_double; }                                       \
  template <class Integer>                                                                        \
  HEDDLE_DEVICE typename heddle_numerics::ForIntegers<__is_integral(Integer), Double>::Type name( \
      Integer x) {                                                                                \
    return name(double(x));                                                                       \
  }                                                                                               \
  HEDDLE_IN_STD(name)
#define HEDDLE_MATH_2(name, of_float, of_double)                       \
  HEDDLE_DEVICE float name##f(float x, float y) { return of_float; }   \
  HEDDLE_DEVICE float name(float x, float y) { return name##f(x, y); } \
  HEDDLE_DEVICE double name(double x, double y) { return of_double; }  \
  HEDDLE_IN_STD(name)
#define HEDDLE_MATH_N(name, float_parameters, double_parameters, ...) \
  HEDDLE_DEVICE float name##f float_parameters { __VA_ARGS__; }       \
  HEDDLE_DEVICE float name float_parameters { __VA_ARGS__; }          \
  HEDDLE_DEVICE double name double_parameters { __VA_ARGS__; }        \
  HEDDLE_IN_STD(name)

#define HEDDLE_REAL(name, of_float, of_double) HEDDLE_MATH_1(name, float, of_float, double, of_double)
#define HEDDLE_BUILTIN(name) HEDDLE_REAL(name, __builtin_##name##f(x), __builtin_##name(x))
#define HEDDLE_LIBCLC(name) HEDDLE_REAL(name, heddle_libclc::name(x), heddle_libclc::name(x))
// libclc loses the sign of a zero.
#define HEDDLE_LIBCLC_KEEPING_ZERO(name) \
  HEDDLE_REAL(name, heddle_libclc::name(x), x == 0 ? x : heddle_libclc::name(x))
// libclc's float version is not accurate enough.
#define HEDDLE_IN_DOUBLE(name, of_double)                               \
  namespace heddle_numerics {                                           \
  HEDDLE_DEVICE double name##_in_double(double x) { return of_double; } \
  }                                                                     \
  HEDDLE_REAL(name, float(heddle_numerics::name##_in_double(x)), heddle_numerics::name##_in_double(x))

#ifdef HEDDLE_FAST_MATH
#define HEDDLE_UNLESS_FAST(accurate, fast) fast
#else
#define HEDDLE_UNLESS_FAST(accurate, fast) accurate
#endif
#define HEDDLE_WITH_INTRINSIC(name, for_float, for_double) \
  HEDDLE_REAL(name, HEDDLE_UNLESS_FAST(for_float::name(x), __##name##f(x)), for_double::name(x))

// Exact functions.
HEDDLE_BUILTIN(sqrt)
HEDDLE_BUILTIN(fabs)
HEDDLE_BUILTIN(floor)
HEDDLE_BUILTIN(ceil)
HEDDLE_BUILTIN(trunc)
HEDDLE_BUILTIN(rint)
HEDDLE_BUILTIN(nearbyint)
HEDDLE_BUILTIN(round)
HEDDLE_MATH_1(lrint, long, long(rint(x)), long, long(rint(x)))
HEDDLE_MATH_1(lround, long, long(round(x)), long, long(round(x)))
HEDDLE_MATH_1(llrint, long long, lrint(x), long long, lrint(x))
HEDDLE_MATH_1(llround, long long, lround(x), long long, lround(x))
HEDDLE_MATH_1(ilogb, int, heddle_numerics::ilogb(x), int, heddle_numerics::ilogb(x))
HEDDLE_REAL(logb, heddle_numerics::logb(x), heddle_numerics::logb(x))
HEDDLE_MATH_2(fmin, __builtin_fminf(x, y), __builtin_fmin(x, y))
HEDDLE_MATH_2(fmax, __builtin_fmaxf(x, y), __builtin_fmax(x, y))
HEDDLE_MATH_2(copysign, __builtin_copysignf(x, y), __builtin_copysign(x, y))
HEDDLE_MATH_2(fdim, x <= y ? 0 : x - y, x <= y ? 0 : x - y)
HEDDLE_MATH_2(nextafter, heddle_numerics::nextafter(x, y), heddle_numerics::nextafter(x, y))
HEDDLE_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
HEDDLE_DEVICE float fma(float x, float y, float z) { return fmaf(x, y, z); }
HEDDLE_DEVICE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
HEDDLE_IN_STD(fma)
HEDDLE_MATH_N(fmod, (float x, float y), (double x, double y), int bits;
              return heddle_numerics::divide(x, y, false, &bits))
HEDDLE_MATH_N(remquo, (float x, float y, int* bits), (double x, double y, int* bits),
              return heddle_numerics::divide(x, y, true, bits))
HEDDLE_MATH_N(remainder, (float x, float y), (double x, double y), int bits; return remquo(x, y, &bits))
HEDDLE_MATH_N(frexp, (float x, int* exponent), (double x, int* exponent),
              return heddle_numerics::frexp(x, exponent))
HEDDLE_MATH_N(ldexp, (float x, int by), (double x, int by), return heddle_numerics::ldexp(x, by))
HEDDLE_MATH_N(scalbn, (float x, int by), (double x, int by), return heddle_numerics::ldexp(x, by))
HEDDLE_MATH_N(scalbln, (float x, long by), (double x, long by), return heddle_numerics::ldexp(x, by))
HEDDLE_MATH_N(modf, (float x, float* whole), (double x, double* whole), *whole = trunc(x);
              return copysign(x == *whole ? 0 : x - *whole, x))
HEDDLE_DEVICE float nanf(const char*) { return __builtin_nanf(""); }
HEDDLE_DEVICE double nan(const char*) { return __builtin_nan(""); }
HEDDLE_IN_STD(nan)

// Powers, roots and logarithms. As with nvcc, exp2f and rsqrtf are one instruction.
HEDDLE_WITH_INTRINSIC(exp, heddle_numerics, heddle_libclc)
HEDDLE_WITH_INTRINSIC(exp10, heddle_libclc, heddle_libclc)
HEDDLE_WITH_INTRINSIC(log, heddle_libclc, heddle_libclc)
HEDDLE_WITH_INTRINSIC(log2, heddle_libclc, heddle_libclc)
HEDDLE_WITH_INTRINSIC(log10, heddle_libclc, heddle_libclc)
HEDDLE_REAL(exp2, __nvvm_ex2_approx_f(x), heddle_libclc::exp2(x))
HEDDLE_REAL(rsqrt, __nvvm_rsqrt_approx_f(x), heddle_numerics::rsqrt(x))
HEDDLE_LIBCLC_KEEPING_ZERO(expm1)
HEDDLE_LIBCLC(log1p)
HEDDLE_LIBCLC(cbrt)
HEDDLE_MATH_2(pow, HEDDLE_UNLESS_FAST(heddle_libclc::pow(x, y), __powf(x, y)), heddle_libclc::pow(x, y))
HEDDLE_MATH_2(hypot, heddle_libclc::hypot(x, y), heddle_libclc::hypot(x, y))
HEDDLE_DEVICE float fdividef(float x, float y) { return x / y; }

// Trigonometric and hyperbolic functions.
HEDDLE_WITH_INTRINSIC(sin, heddle_libclc, heddle_numerics)
HEDDLE_WITH_INTRINSIC(cos, heddle_libclc, heddle_numerics)
HEDDLE_WITH_INTRINSIC(tan, heddle_libclc, heddle_numerics)
HEDDLE_WITH_INTRINSIC(tanh, heddle_libclc, heddle_libclc)
HEDDLE_IN_DOUBLE(sinpi, x == floor(x) ? x * 0 : clc::sinpi(x))
HEDDLE_IN_DOUBLE(cospi, clc::cospi(x) + 0)
HEDDLE_LIBCLC(asin)
HEDDLE_LIBCLC(acos)
HEDDLE_LIBCLC_KEEPING_ZERO(atan)
HEDDLE_LIBCLC(sinh)
HEDDLE_LIBCLC(cosh)
HEDDLE_LIBCLC(asinh)
HEDDLE_LIBCLC(acosh)
HEDDLE_LIBCLC(atanh)
HEDDLE_MATH_2(atan2, heddle_libclc::atan2(x, y), heddle_libclc::atan2(x, y))
#define HEDDLE_SINE_AND_COSINE(name, Real, sine_of, cosine_of) \
  HEDDLE_DEVICE void name(Real x, Real* sine, Real* cosine) { *sine = sine_of(x), *cosine = cosine_of(x); }
HEDDLE_SINE_AND_COSINE(sincosf, float, sin, cos)
HEDDLE_SINE_AND_COSINE(sincos, float, sin, cos)
HEDDLE_SINE_AND_COSINE(sincos, double, sin, cos)
HEDDLE_SINE_AND_COSINE(sincospif, float, sinpi, cospi)
HEDDLE_SINE_AND_COSINE(sincospi, float, sinpi, cospi)
HEDDLE_SINE_AND_COSINE(sincospi, double, sinpi, cospi)

// Error and gamma functions.
HEDDLE_LIBCLC_KEEPING_ZERO(erf)
HEDDLE_IN_DOUBLE(erfc, clc::erfc(x))
HEDDLE_IN_DOUBLE(normcdf, normcdf(x))
HEDDLE_IN_DOUBLE(tgamma, tgamma(x))
HEDDLE_IN_DOUBLE(lgamma, __builtin_isinf(x) ? x* x : clc::lgamma(x))
