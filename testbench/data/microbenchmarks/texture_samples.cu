// Records how the texture unit addresses and filters: texture_samples FILE SAMPLES.
// The file is a row of cases: a Case, its texels, then SAMPLES coordinates (float3) and results (uint4).
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <random>
#include <vector>

struct Case {
  uint32_t dimensions, width, height, depth;
  uint32_t kind, bits;  // cudaChannelFormatKind; every texel has four channels
  uint32_t linear, address_mode, normalized, samples;
};

__global__ void sample(cudaTextureObject_t texture, Case c, const float3* at, float4* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= c.samples) return;
  const float3 p = at[i];
  if (c.dimensions == 1) out[i] = tex1D<float4>(texture, p.x);
  if (c.dimensions == 2) out[i] = tex2D<float4>(texture, p.x, p.y);
  if (c.dimensions == 3) out[i] = tex3D<float4>(texture, p.x, p.y, p.z);
}

static std::mt19937 engine(1);
static FILE* file;

static float uniform(float low, float high) { return low + (high - low) * (engine() >> 8) / 16777216.0f; }

static void record(const Case& c, const std::vector<char>& texels, const std::vector<float3>& at) {
  const int bits = c.bits;
  const cudaChannelFormatDesc format = {bits, bits, bits, bits, cudaChannelFormatKind(c.kind)};
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaArray_t& array = resource.res.array.array;
  cudaMalloc3DArray(&array, &format, {c.width, c.dimensions > 1 ? c.height : 0, c.dimensions > 2 ? c.depth : 0});
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {const_cast<char*>(texels.data()), c.width * c.bits / 2, c.width, c.height};
  copy.dstArray = array;
  copy.extent = {c.width, c.height, c.depth};
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);

  cudaTextureDesc how = {};
  for (auto& mode : how.addressMode) mode = cudaTextureAddressMode(c.address_mode);
  how.filterMode = cudaTextureFilterMode(c.linear);
  how.normalizedCoords = c.normalized;
  how.readMode = c.kind == cudaChannelFormatKindFloat ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);

  float3* coordinates;
  float4* results;
  cudaMallocHost(&coordinates, c.samples * sizeof(float3));
  cudaMallocHost(&results, c.samples * sizeof(float4));
  memcpy(coordinates, at.data(), c.samples * sizeof(float3));
  sample<<<(c.samples + 127) / 128, 128>>>(texture, c, coordinates, results);
  cudaDeviceSynchronize();
  if (const cudaError_t status = cudaGetLastError()) printf("%s\n", cudaGetErrorName(status));

  fwrite(&c, sizeof c, 1, file);
  fwrite(texels.data(), 1, texels.size(), file);
  fwrite(coordinates, sizeof(float3), c.samples, file);
  fwrite(results, sizeof(float4), c.samples, file);
  cudaDestroyTextureObject(texture);
  cudaFreeArray(array);
  cudaFreeHost(coordinates);
  cudaFreeHost(results);
}

template <class Texel>
static std::vector<char> float_texels(const Case& c, Texel texel) {
  const unsigned count = c.width * c.height * c.depth * 4;
  std::vector<char> bytes(count * c.bits / 8);
  for (unsigned i = 0; i < count; ++i) {
    if (c.bits == 32) reinterpret_cast<float*>(bytes.data())[i] = texel(i / 4, i % 4);
    if (c.bits == 16) reinterpret_cast<__half*>(bytes.data())[i] = texel(i / 4, i % 4);
  }
  return bytes;
}

static std::vector<char> random_texels(const Case& c) {
  if (c.kind == cudaChannelFormatKindFloat) {
    return float_texels(c, [](unsigned, unsigned channel) {
      if (channel == 0) return uniform(1, 2);
      return channel == 1 ? uniform(0, 255) : ldexpf(uniform(-1, 1), channel == 2 ? 0 : engine() % 24 - 12);
    });
  }
  std::vector<char> bytes(c.width * c.height * c.depth * c.bits / 2);
  for (char& byte : bytes) byte = engine();
  return bytes;
}

// From `low` to `high` times the texture's size; a quarter lie on or just beside a texel's edge.
static std::vector<float3> random_coordinates(const Case& c, float low, float high) {
  const auto along = [&](unsigned size, unsigned i) {
    float x = uniform(low, high) * size;
    if (i % 4 == 3) x = roundf(x) + (int(engine() % 9) - 4) * ldexpf(1, -int(8 + engine() % 14));
    return c.normalized ? x / size : x;
  };
  std::vector<float3> at(c.samples);
  for (unsigned i = 0; i < c.samples; ++i) at[i] = {along(c.width, i), along(c.height, i), along(c.depth, i)};
  return at;
}

int main(int argc, char** argv) {
  if (argc != 3 || (file = fopen(argv[1], "wb")) == nullptr) return 2;
  const uint32_t samples = atoi(argv[2]);
  const uint32_t kFloat = cudaChannelFormatKindFloat;

  // One texel in each channel: the results are the weights themselves.
  for (uint32_t dimensions = 1; dimensions <= 3; ++dimensions) {
    for (unsigned plane = 0; plane < (dimensions == 3 ? 2 : 1); ++plane) {
      const Case c = {dimensions, 2, dimensions > 1 ? 2u : 1u, dimensions > 2 ? 2u : 1u, kFloat, 32, 1, 1, 0,
                      8 * samples};
      record(c, float_texels(c, [&](unsigned texel, unsigned channel) { return texel == channel + 4 * plane; }),
             random_coordinates(c, 0.25, 0.75));
    }
  }
  // A ramp: the results are the positions that the unit worked out.
  for (uint32_t width : {7, 300, samples > 100 ? 10007 : 64}) {
    for (uint32_t variant = 0; variant < 16; ++variant) {
      const Case c = {1, width, 1, 1, kFloat, 32, variant & 1, variant >> 2, variant >> 1 & 1, 2 * samples};
      if (samples <= 100 && width == 300 && !c.normalized) continue;
      std::vector<float3> at = random_coordinates(c, -2.5, 3.5);
      const float odd[] = {NAN, INFINITY, -INFINITY, 1e10, -1e10, 1e-40, -1e-40, -1e-20, 1, 65536.3, -0.0};
      for (unsigned i = 0; i < sizeof odd / sizeof *odd; ++i) at[i].x = odd[i];
      record(c, float_texels(c, [](unsigned texel, unsigned channel) { return channel ? texel & 1 : texel + 1; }),
             at);
    }
  }
  // Every format.
  const uint32_t formats[][2] = {{kFloat, 32}, {kFloat, 16}, {1, 8}, {0, 8}, {1, 16}, {0, 16}};
  uint32_t mode = 0;
  for (const auto& format : formats) {
    for (uint32_t dimensions = 1; dimensions <= 3; ++dimensions) {
      for (uint32_t variant = 0; variant < 3; ++variant) {
        const Case c = {dimensions,  5, dimensions > 1 ? 4u : 1u, dimensions > 2 ? 3u : 1u, format[0], format[1],
                        variant > 0, variant == 1 ? 1 : mode++ % 4, variant != 1, 2 * samples};
        record(c, random_texels(c), variant == 1 ? random_coordinates(c, 0, 1) : random_coordinates(c, -0.5, 1.5));
      }
    }
  }
  // Texels that are not ordinary numbers.
  for (uint32_t variant = 0; variant < 4; ++variant) {
    const Case c = {1, 16, 1, 1, kFloat, variant & 2 ? 16u : 32u, variant & 1, 1, 0, 2 * samples};
    const float odd[] = {1, NAN, 2, INFINITY, -INFINITY, 3, 1e-40, 3e-40, -0.0, -0.0, 0, 1e-6, 3e-6, 3e38, 3e38, -1};
    record(c, float_texels(c, [&](unsigned texel, unsigned channel) { return odd[(texel << channel) % 16]; }),
           random_coordinates(c, 0, 1));
  }
  return fclose(file);
}
