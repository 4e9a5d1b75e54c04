// A 3x3 median of an 8-bit image, by a network of exchanges.
__device__ inline void order(int& a, int& b) {
  int low = min(a, b);
  b = max(a, b), a = low;
}

extern "C" __global__ void median_filter(int width, int height, const unsigned char* in, unsigned char* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, v[9];
  for (int k = 0; k < 9; k++) v[k] = in[min(max(y + k / 3 - 1, 0), height - 1) * width + min(max(x + k % 3 - 1, 0), width - 1)];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++) order(v[i], v[j]);
  out[y * width + x] = v[4];
}
