// Ten rounds of a cipher in the shape of AES: four tables in shared memory, and 16 bytes for each thread.
extern "C" __global__ void table_cipher(const unsigned* tables, const unsigned* keys, uint4* data) {
  __shared__ unsigned t[4][256];
  for (int k = 0; k < 4; k++) t[k][threadIdx.x] = tables[k * 256 + threadIdx.x];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 s = data[i];
  auto column = [&](unsigned a, unsigned b, unsigned c, unsigned d) {
    return t[0][a >> 24] ^ t[1][b >> 16 & 255] ^ t[2][c >> 8 & 255] ^ t[3][d & 255];
  };
  for (int round = 0; round < 10; round++) {
    const unsigned* key = keys + 4 * round;
    s = make_uint4(column(s.x, s.y, s.z, s.w) ^ key[0], column(s.y, s.z, s.w, s.x) ^ key[1],
                   column(s.z, s.w, s.x, s.y) ^ key[2], column(s.w, s.x, s.y, s.z) ^ key[3]);
  }
  data[i] = s;
}
