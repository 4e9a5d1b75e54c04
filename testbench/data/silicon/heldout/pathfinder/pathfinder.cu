// Cheapest paths down a grid, 24 rows at a time in shared memory, with a halo that shrinks each row.
constexpr int WIDTH = 256, ROWS = 24;

extern "C" __global__ void pathfinder(int columns, const int* wall, int* cost) {
  __shared__ int before[WIDTH], after[WIDTH];
  int t = threadIdx.x, x = blockIdx.x * (WIDTH - 2 * ROWS) - ROWS + t;
  bool inside = x >= 0 && x < columns;
  before[t] = inside ? wall[x] : 1 << 28;
  __syncthreads();
  for (int row = 1; row <= ROWS; row++) {
    bool valid = inside && t >= row && t < WIDTH - row;
    if (valid) after[t] = min(before[t], min(before[t - 1], before[t + 1])) + wall[row * columns + x];
    __syncthreads();
    if (valid) before[t] = after[t];
    __syncthreads();
  }
  if (inside && t >= ROWS && t < WIDTH - ROWS) cost[x] = before[t];
}
