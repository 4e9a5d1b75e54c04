// What the kernels share. Clang compiles them without the toolkit's headers, so it gets the few names they use.
#pragma once

#ifndef __NVCC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long s64;

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__device__ inline u32 mix(u32 hash, u32 value) { return (hash ^ value) * 0x9e3779b1u + (hash >> 15); }
__device__ inline u32 mix64(u32 hash, u64 value) { return mix(mix(hash, (u32)value), (u32)(value >> 32)); }
