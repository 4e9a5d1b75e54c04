// The part of CUDA C++ that Heddle gives clang when no toolkit is installed.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define HEDDLE_DEVICE static __device__ __forceinline__

#include <__clang_cuda_builtin_vars.h>
#include <stddef.h>

// Vector types.
#define HEDDLE_VECTORS(name, T)                                                   \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                  \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
HEDDLE_VECTORS(char, signed char)
HEDDLE_VECTORS(uchar, unsigned char)
HEDDLE_VECTORS(short, short)
HEDDLE_VECTORS(ushort, unsigned short)
HEDDLE_VECTORS(int, int)
HEDDLE_VECTORS(uint, unsigned)
HEDDLE_VECTORS(longlong, long long)
HEDDLE_VECTORS(ulonglong, unsigned long long)
HEDDLE_VECTORS(float, float)
HEDDLE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

// Enough of the host's side for a file with a main() to compile. Only its kernels are run.
enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
using cudaStream_t = struct CUstream_st*;
template <class T>
cudaError_t cudaMalloc(T**, size_t);
template <class T>
cudaError_t cudaMallocManaged(T**, size_t);
template <class T>
cudaError_t cudaMemcpyToSymbol(const T&, const void*, size_t, size_t = 0);
cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaMemset(void*, int, size_t);
cudaError_t cudaFree(void*);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t);
extern "C" cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);

// The C library.
extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
HEDDLE_DEVICE void __assert_fail(const char* text, const char* file, unsigned line, const char* function) {
  __assertfail(text, file, line, function, 1);
}
HEDDLE_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
HEDDLE_DEVICE void* memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
}
HEDDLE_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock(); }
HEDDLE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
HEDDLE_DEVICE void __trap() { asm volatile("trap;"); }
HEDDLE_DEVICE void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" ::"r"(time)); }
template <class T>
HEDDLE_DEVICE T __ldg(const T* address) {
  return *address;
}

// Barriers, fences and warp collectives.
HEDDLE_DEVICE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
HEDDLE_DEVICE int __syncthreads_count(int vote) { return __nvvm_bar0_popc(vote); }
HEDDLE_DEVICE int __syncthreads_and(int vote) { return __nvvm_bar0_and(vote); }
HEDDLE_DEVICE int __syncthreads_or(int vote) { return __nvvm_bar0_or(vote); }
HEDDLE_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
HEDDLE_DEVICE void __threadfence() { __nvvm_membar_gl(); }
HEDDLE_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
HEDDLE_DEVICE int __all_sync(unsigned mask, int vote) { return __nvvm_vote_all_sync(mask, vote); }
HEDDLE_DEVICE int __any_sync(unsigned mask, int vote) { return __nvvm_vote_any_sync(mask, vote); }
HEDDLE_DEVICE unsigned __ballot_sync(unsigned mask, int vote) { return __nvvm_vote_ballot_sync(mask, vote); }
HEDDLE_DEVICE unsigned __match_any_sync(unsigned mask, unsigned value) {
  return __nvvm_match_any_sync_i32(mask, value);
}
HEDDLE_DEVICE unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}

#define HEDDLE_SHUFFLE(name, mode, last_lane)                                                \
  template <class T>                                                                         \
  HEDDLE_DEVICE T name(unsigned mask, T value, int lane, int width = 32) {                   \
    int words[(sizeof(T) + 3) / 4] = {};                                                     \
    __builtin_memcpy(words, &value, sizeof value);                                           \
    for (int& word : words)                                                                  \
      word = __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (32 - width) << 8 | last_lane); \
    __builtin_memcpy(&value, words, sizeof value);                                           \
    return value;                                                                            \
  }
HEDDLE_SHUFFLE(__shfl_sync, idx, 31)
HEDDLE_SHUFFLE(__shfl_up_sync, up, 0)
HEDDLE_SHUFFLE(__shfl_down_sync, down, 31)
HEDDLE_SHUFFLE(__shfl_xor_sync, bfly, 31)

// Atomics. The value converts to the type that the address points to.
#define HEDDLE_ATOMIC(name, builtin)                      \
  template <class T>                                      \
  HEDDLE_DEVICE T name(T* address, decltype(T()) value) { \
    return builtin(address, value, __ATOMIC_RELAXED);     \
  }
HEDDLE_ATOMIC(atomicAdd, __atomic_fetch_add)
HEDDLE_ATOMIC(atomicSub, __atomic_fetch_sub)
HEDDLE_ATOMIC(atomicMin, __atomic_fetch_min)
HEDDLE_ATOMIC(atomicMax, __atomic_fetch_max)
HEDDLE_ATOMIC(atomicAnd, __atomic_fetch_and)
HEDDLE_ATOMIC(atomicOr, __atomic_fetch_or)
HEDDLE_ATOMIC(atomicXor, __atomic_fetch_xor)
template <class T>
HEDDLE_DEVICE T atomicExch(T* address, decltype(T()) value) {
  __atomic_exchange(address, &value, &value, __ATOMIC_RELAXED);
  return value;
}
template <class T>
HEDDLE_DEVICE T atomicCAS(T* address, decltype(T()) expected, decltype(T()) value) {
  return __sync_val_compare_and_swap(address, expected, value);
}
HEDDLE_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __nvvm_atom_inc_gen_ui(address, limit);
}
HEDDLE_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __nvvm_atom_dec_gen_ui(address, limit);
}

// Integers and bits.
template <class A, class B>
HEDDLE_DEVICE auto min(A a, B b) -> decltype(a + b) {
  return __builtin_elementwise_min(decltype(a + b)(a), decltype(a + b)(b));
}
template <class A, class B>
HEDDLE_DEVICE auto max(A a, B b) -> decltype(a + b) {
  return __builtin_elementwise_max(decltype(a + b)(a), decltype(a + b)(b));
}
HEDDLE_DEVICE int abs(int x) { return __builtin_abs(x); }
HEDDLE_DEVICE long abs(long x) { return __builtin_labs(x); }
HEDDLE_DEVICE long long abs(long long x) { return __builtin_llabs(x); }
HEDDLE_DEVICE long labs(long x) { return __builtin_labs(x); }
HEDDLE_DEVICE long long llabs(long long x) { return __builtin_llabs(x); }
HEDDLE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
HEDDLE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
HEDDLE_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
HEDDLE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
HEDDLE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
HEDDLE_DEVICE unsigned __byte_perm(unsigned a, unsigned b, unsigned pick) {
  return __nvvm_prmt(a, b, pick & 0x7777);
}
HEDDLE_DEVICE int __mul24(int a, int b) { return __nvvm_mul24_i(a, b); }
HEDDLE_DEVICE unsigned __umul24(unsigned a, unsigned b) { return __nvvm_mul24_ui(a, b); }
HEDDLE_DEVICE int __mulhi(int a, int b) { return __nvvm_mulhi_i(a, b); }
HEDDLE_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return __nvvm_mulhi_ui(a, b); }
HEDDLE_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
HEDDLE_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
HEDDLE_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
HEDDLE_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
HEDDLE_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
HEDDLE_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

#include "heddle_maths.h"

// nvcc includes these too. They follow the device's functions, which their inline ones call.
#include <math.h>
#include <stdlib.h>
