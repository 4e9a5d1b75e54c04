// A seven-point stencil that marches along z, keeping three planes' values in registers.
extern "C" __global__ void stencil3d(int nx, int ny, int nz, const float* in, float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x >= nx - 1 || y >= ny - 1) return;
  int plane = nx * ny, at = plane + y * nx + x;
  float below = in[at - plane], here = in[at];
  for (int z = 1; z < nz - 1; z++, at += plane) {
    float above = in[at + plane];
    out[at] = fmaf(0.125f, below + above + in[at - 1] + in[at + 1] + in[at - nx] + in[at + nx], 0.25f * here);
    below = here, here = above;
  }
}
