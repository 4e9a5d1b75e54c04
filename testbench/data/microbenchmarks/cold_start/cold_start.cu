// What a kernel pays before it runs at speed, when every cache is empty. Only the cycles of the whole launch count.
extern "C" __global__ void empty() {}

// One line of parameters, and a store.
extern "C" __global__ void one_store(float *out) { *out = 0; }

// Straight-line code, of four independent multiply-adds to every 64 bytes.
template <int Instructions>
__device__ void straight(float *out)
{
    float4 x = make_float4(threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x);
#pragma unroll
    for (int i = 0; i < Instructions / 4; i++)
        x = make_float4(fmaf(x.x, x.x, 1), fmaf(x.y, x.y, 1), fmaf(x.z, x.z, 1), fmaf(x.w, x.w, 1));
    if (x.x + x.y + x.z + x.w < 0)
        *out = 0;
}

#define STRAIGHT(n) extern "C" __global__ void straight_##n(float *out) { straight<n>(out); }
STRAIGHT(4)
STRAIGHT(32)
STRAIGHT(64)
STRAIGHT(128)
STRAIGHT(256)
STRAIGHT(512)
STRAIGHT(1024)

// Dependent loads of constants that lie 64 bytes apart.
__constant__ int links[1024];
#define CONSTANTS(n)                                                           \
    extern "C" __global__ void constants_##n(float *out)                       \
    {                                                                          \
        int at = threadIdx.y;                                                  \
        _Pragma("unroll 1") for (int i = 0; i < n; i++) at = links[at + 16 * i]; \
        if (at != 0)                                                           \
            *out = 0;                                                          \
    }
CONSTANTS(2)
CONSTANTS(8)
CONSTANTS(32)
