// y = A x with a warp for each row, then z = A' y with a thread for each column.
extern "C" __global__ void rows_times(int columns, const float* a, const float* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int c = lane; c < columns; c += 32) sum += a[row * columns + c] * x[c];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) y[row] = sum;
}

extern "C" __global__ void columns_times(int rows, int columns, const float* a, const float* y, float* z) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int r = 0; r < rows; r++) sum += a[r * columns + c] * y[r];
  z[c] = sum;
}
