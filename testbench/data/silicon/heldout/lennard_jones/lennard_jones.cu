// Forces between atoms and those on their neighbour lists, in double precision.
extern "C" __global__ void lennard_jones(int atoms, int neighbours, const double* position, const short* list, double* energy) {
  int a = blockIdx.x * blockDim.x + threadIdx.x;
  double x = position[3 * a], y = position[3 * a + 1], z = position[3 * a + 2], total = 0;
  for (int n = 0; n < neighbours; n++) {
    int b = (a + list[n * atoms + a]) % atoms;
    double dx = x - position[3 * b], dy = y - position[3 * b + 1], dz = z - position[3 * b + 2];
    double square = dx * dx + dy * dy + dz * dz;
    if (square < 0.6) {
      double inverse = 1 / (square + 0.05), sixth = inverse * inverse * inverse;
      total += inverse * sixth * (1.5 * sixth - 2);
    }
  }
  for (int step = 16; step > 0; step /= 2) total += __shfl_down_sync(~0u, total, step);
  if (a % 32 == 0) energy[a / 32] = total;
}
