// Kernels on which the report's advice is easy to get wrong. Each takes a buffer that counts up from 0.

extern "C" __global__ void two_loads(unsigned* data, unsigned stride) {
  unsigned total = 0;
#pragma unroll 1
  for (unsigned step = 0; step < 4; ++step) {
    unsigned near = data[threadIdx.x];
    unsigned far = data[(threadIdx.x + 64 * step) * stride % 8192];
    total += near + far;
  }
  data[threadIdx.x] = total;
}

extern "C" __global__ void shared_chase(unsigned* data, unsigned steps) {
  __shared__ unsigned next[64];
  unsigned at = next[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (unsigned step = 0; step < steps; ++step) at = next[at];
  data[threadIdx.x] = at;
}

extern "C" __global__ void shared_atomics(unsigned* data, unsigned stride) {
  __shared__ unsigned words[1024];
  unsigned total = 0;
#pragma unroll
  for (unsigned step = 0; step < 32; ++step) total += atomicExch(&words[threadIdx.x % 32 * stride], step);
  data[threadIdx.x] = total;
}

extern "C" __global__ void global_atomics(unsigned* data, unsigned stride) {
  atomicExch(&data[threadIdx.x * stride], threadIdx.x);
}

__device__ unsigned fold(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

extern "C" __global__ void wide_loads(unsigned* data, unsigned two) {
  __shared__ uint4 quads[64];
  __shared__ uint2 pairs[64];
  const unsigned t = threadIdx.x;
  quads[t] = make_uint4(t, t, t, t);
  pairs[t] = make_uint2(t, t);
  __syncthreads();
  const uint4 own = quads[t];
  const uint4 paired = quads[t / two];
  const uint4 spread = quads[t / two * two];
  const uint2 narrow = pairs[t / two];
  data[t] = fold(own) + fold(paired) + fold(spread) + (narrow.x ^ narrow.y);
}

extern "C" __global__ void stray_store(unsigned* data, unsigned stride) {
  const unsigned value = data[threadIdx.x];
  data[threadIdx.x * stride] = value;
}

extern "C" __global__ void two_loops(unsigned* data, unsigned steps) {
  unsigned value = data[threadIdx.x], even = 0, odd = 0;
  if (threadIdx.x % 2) {
#pragma unroll 1
    do value = value * value + 1; while (++odd < steps);
  } else {
#pragma unroll 1
    do value = value * 3 ^ 5; while (++even < steps);
  }
  data[threadIdx.x] = value;
}

// Copies a matrix of 128 columns, with its rows `stride` words apart and its columns `129 - stride`.
extern "C" __global__ void strided_store(unsigned* data, unsigned stride) {
  const unsigned x = blockIdx.x % 4 * 32 + threadIdx.x % 32, y = blockIdx.x / 4 * 32 + threadIdx.x / 32;
#pragma unroll
  for (unsigned row = 0; row < 32; row += 8)
    data[16384 + (y + row) * stride + x * (129 - stride)] = data[(y + row) * 128 + x];
}

extern "C" __global__ void chase(unsigned* data, unsigned steps) {
  unsigned at = threadIdx.x;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) at = __ldcg(data + at / 32) * 32;
  if (at == 1) data[0] = at;
}

extern "C" __global__ void float_sum(unsigned* data, unsigned lanes) {
  if (threadIdx.x % 32 >= lanes) return;
#pragma unroll 1
  for (unsigned step = 0; step < 16; ++step) atomicAdd(reinterpret_cast<float*>(data), 1.0f);
}

extern "C" __global__ void exchanges(unsigned* data, unsigned steps) {
  unsigned total = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) total += atomicExch(data, total);
  data[64 + threadIdx.x] = total;
}

#define COPY_16(to, from)                                                          \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;" \
               :: "r"(static_cast<unsigned>(__cvta_generic_to_shared(to))), "l"(from) : "memory")

// Each wait is for the older of two copies.
extern "C" __global__ void copies(unsigned* data, unsigned stride) {
  __shared__ uint4 tile[512];
  uint4* const mine = tile + threadIdx.x * stride;
#pragma unroll 1
  for (unsigned step = 0; step < 8; ++step) {
    const unsigned *older = data + 1024 * step + 4 * threadIdx.x, *newer = older + 512;
    COPY_16(mine, older);
    COPY_16(tile + 256 + threadIdx.x, newer);
    asm volatile("cp.async.wait_group 1;" ::: "memory");
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  data[threadIdx.x] = mine->x;
}

extern "C" __global__ void fences(unsigned* data, unsigned steps) {
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) data[threadIdx.x] = step, __threadfence();
}

extern "C" __global__ void shuffles(unsigned* data, unsigned steps) {
  unsigned value = threadIdx.x;
  for (unsigned step = 0; step < steps; ++step) value = __shfl_xor_sync(~0u, value, 1);
  data[threadIdx.x] = value;
}

__constant__ unsigned links[64];

extern "C" __global__ void constant_chase(unsigned* data, unsigned steps) {
  unsigned at = 0;
  for (unsigned step = 0; step < steps; ++step) at = links[at];
  data[threadIdx.x] = at;
}
