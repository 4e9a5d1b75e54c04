// The last phase of a blocked all-pairs shortest path: each 32x32 tile is relaxed through four pivot tiles.
extern "C" __global__ void floyd_warshall(int n, const int* distance, int* shorter) {
  __shared__ int left[32][32], top[32][32];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y, best = distance[y * n + x];
  for (int pivot = 0; pivot < 128; pivot += 32) {
    left[threadIdx.y][threadIdx.x] = distance[y * n + pivot + threadIdx.x];
    top[threadIdx.y][threadIdx.x] = distance[(pivot + threadIdx.y) * n + x];
    __syncthreads();
    for (int k = 0; k < 32; k++) best = min(best, left[threadIdx.y][k] + top[k][threadIdx.x]);
    __syncthreads();
  }
  shorter[y * n + x] = best;
}
