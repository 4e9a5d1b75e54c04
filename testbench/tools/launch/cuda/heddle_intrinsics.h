// CUDA's floating-point intrinsics, for clang: quick approximations, and arithmetic with a chosen rounding.
#pragma once

HEDDLE_DEVICE float __saturatef(float x) { return __nvvm_saturate_f(x); }
HEDDLE_DEVICE float __fdividef(float a, float b) { return __nvvm_div_approx_f(a, b); }
HEDDLE_DEVICE float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
HEDDLE_DEVICE float __logf(float x) { return __log2f(x) * 0.693147181f; }
HEDDLE_DEVICE float __log10f(float x) { return __log2f(x) * 0.301029996f; }
HEDDLE_DEVICE float __expf(float x) { return __nvvm_ex2_approx_f(x * 1.44269504f); }
HEDDLE_DEVICE float __exp10f(float x) { return __nvvm_ex2_approx_f(x * 3.32192809f); }
HEDDLE_DEVICE float __powf(float x, float y) { return __nvvm_ex2_approx_f(y * __log2f(x)); }
HEDDLE_DEVICE float __sinf(float x) { return __nvvm_sin_approx_f(x); }
HEDDLE_DEVICE float __cosf(float x) { return __nvvm_cos_approx_f(x); }
HEDDLE_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
HEDDLE_DEVICE void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
HEDDLE_DEVICE float __tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// Inline PTX keeps clang from fusing these with their neighbours, as CUDA promises.
#define HEDDLE_ROUNDED_1(name, T, ptx, reg)    \
  HEDDLE_DEVICE T name(T a) {                  \
    asm(ptx " %0, %1;" : "=" reg(a) : reg(a)); \
    return a;                                  \
  }
#define HEDDLE_ROUNDED_2(name, T, ptx, reg)                \
  HEDDLE_DEVICE T name(T a, T b) {                         \
    asm(ptx " %0, %1, %2;" : "=" reg(a) : reg(a), reg(b)); \
    return a;                                              \
  }
#define HEDDLE_ROUNDED_OF(letter, T, type, reg, cuda, ptx)           \
  HEDDLE_ROUNDED_2(__##letter##add_##cuda, T, "add." #ptx type, reg) \
  HEDDLE_ROUNDED_2(__##letter##sub_##cuda, T, "sub." #ptx type, reg) \
  HEDDLE_ROUNDED_2(__##letter##mul_##cuda, T, "mul." #ptx type, reg) \
  HEDDLE_ROUNDED_2(__##letter##div_##cuda, T, "div." #ptx type, reg) \
  HEDDLE_ROUNDED_1(__##letter##rcp_##cuda, T, "rcp." #ptx type, reg) \
  HEDDLE_ROUNDED_1(__##letter##sqrt_##cuda, T, "sqrt." #ptx type, reg)
#define HEDDLE_ROUNDING(cuda, ptx)                                                                          \
  HEDDLE_ROUNDED_OF(f, float, ".f32", "f", cuda, ptx)                                                       \
  HEDDLE_ROUNDED_OF(d, double, ".f64", "d", cuda, ptx)                                                      \
  HEDDLE_DEVICE float __fmaf_##cuda(float a, float b, float c) { return __nvvm_fma_##ptx##_f(a, b, c); }    \
  HEDDLE_DEVICE double __fma_##cuda(double a, double b, double c) { return __nvvm_fma_##ptx##_d(a, b, c); } \
  HEDDLE_DEVICE int __float2int_##cuda(float x) { return __nvvm_f2i_##ptx(x); }                             \
  HEDDLE_DEVICE unsigned __float2uint_##cuda(float x) { return __nvvm_f2ui_##ptx(x); }                      \
  HEDDLE_DEVICE float __int2float_##cuda(int x) { return __nvvm_i2f_##ptx(x); }                             \
  HEDDLE_DEVICE float __uint2float_##cuda(unsigned x) { return __nvvm_ui2f_##ptx(x); }                      \
  HEDDLE_DEVICE int __double2int_##cuda(double x) { return __nvvm_d2i_##ptx(x); }                           \
  HEDDLE_DEVICE float __double2float_##cuda(double x) { return __nvvm_d2f_##ptx(x); }
HEDDLE_ROUNDING(rn, rn)
HEDDLE_ROUNDING(rz, rz)
HEDDLE_ROUNDING(ru, rp)
HEDDLE_ROUNDING(rd, rm)
