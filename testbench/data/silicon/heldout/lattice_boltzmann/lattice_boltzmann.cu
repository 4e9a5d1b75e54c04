// One step of a D2Q9 lattice-Boltzmann fluid: gather, collide, and bounce back at obstacles.
extern "C" __global__ void lattice_boltzmann(int nx, int ny, const float* in, const unsigned char* solid, float* out) {
  const int dx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, cells = nx * ny;
  float f[9], density = 0, u = 0, v = 0;
#pragma unroll
  for (int k = 0; k < 9; k++) {
    f[k] = in[k * cells + ((y - dy[k]) & (ny - 1)) * nx + ((x - dx[k]) & (nx - 1))];
    density += f[k], u = fmaf(dx[k], f[k], u), v = fmaf(dy[k], f[k], v);
  }
  u /= density, v /= density;
  float rest = fmaf(-1.5f, fmaf(u, u, v * v), 1);
  bool wall = solid[y * nx + x] == 0;
#pragma unroll
  for (int k = 0; k < 9; k++) {
    float along = fmaf(dx[k], u, __fmul_rn(dy[k], v)), weight = k == 0 ? 4.f / 9 : k < 5 ? 1.f / 9 : 1.f / 36;
    float change = fmaf(weight * density, fmaf(along, fmaf(4.5f, along, 3), rest), -f[k]);
    out[k * cells + y * nx + x] = wall ? f[opposite[k]] : fmaf(1.7f, change, f[k]);
  }
}
