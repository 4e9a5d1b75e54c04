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
