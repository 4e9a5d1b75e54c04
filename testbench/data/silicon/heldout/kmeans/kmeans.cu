// Assigns each point to its nearest centre. Features are stored one array after another.
extern "C" __global__ void kmeans(int points, int features, int clusters, const float* data, const float* centres, int* member) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= points) return;
  float best = 1e30f;
  int chosen = 0;
  for (int c = 0; c < clusters; c++) {
    float distance = 0;
    for (int f = 0; f < features; f++) {
      float d = data[f * points + p] - centres[c * features + f];
      distance += d * d;
    }
    if (distance < best) best = distance, chosen = c;
  }
  member[p] = chosen;
}
