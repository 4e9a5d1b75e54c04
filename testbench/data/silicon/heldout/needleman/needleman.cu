// Aligns pairs of sequences: each block fills a 32x32 table of scores along its anti-diagonals.
extern "C" __global__ void needleman(const int* similarity, int penalty, int* scores) {
  __shared__ int table[33][33], gain[32][32];
  int t = threadIdx.x, base = blockIdx.x * 1024;
  for (int r = 0; r < 32; r++) gain[r][t] = similarity[base + r * 32 + t];
  table[0][t + 1] = table[t + 1][0] = -penalty * (t + 1);
  if (t == 0) table[0][0] = 0;
  __syncthreads();
  for (int d = 0; d < 63; d++) {
    int r = d - t;
    if (r >= 0 && r < 32) table[r + 1][t + 1] = max(table[r][t] + gain[r][t], max(table[r][t + 1], table[r + 1][t]) - penalty);
    __syncthreads();
  }
  for (int r = 0; r < 32; r++) scores[base + r * 32 + t] = table[r + 1][t + 1];
}
