// The host's side of the hopper_* microbenchmarks that are whole programs.
#pragma once
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "probe.cuh"

#define CHECK(call)                                                                                     \
    do {                                                                                                \
        if (int status = (call)) {                                                                      \
            std::fprintf(stderr, "%s:%d: error: %s gave status %d\n", __FILE__, __LINE__, #call, status); \
            std::exit(1);                                                                               \
        }                                                                                               \
    } while (false)

constexpr int kWholeSm = 200 << 10;  // so much shared memory that an SM holds one block

template <class T>
T *device_zeros(size_t count)
{
    T *pointer;
    CHECK(cudaMalloc(&pointer, count * sizeof(T)));
    CHECK(cudaMemset(pointer, 0, count * sizeof(T)));
    return pointer;
}

template <class T>
std::vector<T> to_host(const T *pointer, size_t count)
{
    std::vector<T> values(count);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

template <class T>
T median(std::vector<T> values)
{
    std::sort(values.begin(), values.end());
    return values.empty() ? T{} : values[values.size() / 2];
}

__device__ inline long long nanoseconds()
{
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
}

__global__ void measure_clock(float *megahertz, unsigned cycles)
{
    long long start = nanoseconds();
    spin(cycles);
    *megahertz = 1e3f * cycles / (nanoseconds() - start);
}

// Runs until the clock is at its highest, and prints the GPU's name and that clock.
inline void warm_up()
{
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    float *megahertz = device_zeros<float>(1);
    for (unsigned cycles : {200000000, 2000000})
        measure_clock<<<1, 1>>>(megahertz, cycles);
    std::printf("%s, %d SMs at %.0f MHz\n", gpu.name, gpu.multiProcessorCount, to_host(megahertz, 1)[0]);
}
