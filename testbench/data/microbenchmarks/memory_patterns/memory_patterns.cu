// Access patterns of real programs, each in its plainest form. They judge the model; no parameter comes from them.

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void scatter(const unsigned *index, const float *in, float *out)
{
    out[index[thread_index()]] = in[thread_index()];
}

extern "C" __global__ void fill(float *out) { out[thread_index()] = 1; }

extern "C" __global__ void scale_in_place(float *data, int n)
{
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        data[i] *= 3;
}

extern "C" __global__ void split_records(const float *in, float *out, int n)
{
    for (int field = 0; field < 6; field++)
        out[field * n + thread_index()] = in[6 * thread_index() + field];
}

extern "C" __global__ void join_records(const float *__restrict__ in, float *__restrict__ out, int n)
{
    for (int field = 0; field < 6; field++)
        out[6 * thread_index() + field] = in[field * n + thread_index()];
}

extern "C" __global__ void copy_shifted(const float *in, float *out) { out[thread_index() + 3] = in[thread_index() + 1]; }

extern "C" __global__ void copy_bytes(const char *in, char *out) { out[thread_index()] = in[thread_index()]; }

extern "C" __global__ void sum_rows(const float *matrix, float *out, int columns)
{
    float sum = 0;
    for (int column = 0; column < columns; column++)
        sum += matrix[thread_index() * columns + column];
    out[thread_index()] = sum;
}

extern "C" __global__ void sum_columns(const float *matrix, float *out, int rows)
{
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += matrix[row * gridDim.x * blockDim.x + thread_index()];
    out[thread_index()] = sum;
}

extern "C" __global__ void gather_columns(const float *in, float *out, int side)
{
    out[thread_index()] = in[thread_index() % side * side + thread_index() / side];
}

extern "C" __global__ void stencil3d(const float *in, float *out, int side)
{
    const int plane = side * side, at = plane + thread_index();
    out[at] = in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side] + in[at - plane] + in[at + plane];
}

extern "C" __global__ void look_up(const unsigned *index, const float *table, float *out, unsigned mask)
{
    float sum = 0;
    unsigned at = index[thread_index()];
    for (int i = 0; i < 16; i++, at = at * 1664525 + 1013904223)
        sum += table[at >> 8 & mask];
    out[thread_index()] = sum;
}

extern "C" __global__ void binary_search(const unsigned *keys, const unsigned *sorted, unsigned *out, int n)
{
    const unsigned key = keys[thread_index()] % n;
    int low = 0;
    for (int step = n / 2; step > 0; step /= 2)
        low += sorted[low + step] <= key ? step : 0;
    out[thread_index()] = low;
}

extern "C" __global__ void accumulate(const unsigned *index, const float *in, float *out, unsigned mask)
{
    atomicAdd(out + (index[thread_index()] & mask), in[thread_index()]);
}

extern "C" __global__ void compact(const unsigned *in, unsigned *count, unsigned *out)
{
    if (in[thread_index()] % 4 == 0)
        out[atomicAdd(count, 1)] = in[thread_index()];
}
