// One level of a breadth-first search on a random graph of up to 12 edges a node.
extern "C" __global__ void bfs_level(int nodes, const unsigned char* level, const unsigned char* degree, const int* edges, unsigned char* reached) {
  int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n >= nodes || level[n] != 1) return;
  for (int e = 0; e < degree[n]; e++) {
    int other = edges[n * 12 + e];
    if (level[other] > 1) reached[other] = 1;
  }
}
