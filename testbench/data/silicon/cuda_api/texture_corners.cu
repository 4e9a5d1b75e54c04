// Cube maps, gathers and border colours. Prints a hash for each case or, with an argument, every sample.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>
#include <random>
#include <vector>

enum Read { kCube, kLayeredCube, kGather, kPlane };
struct Format {
  cudaChannelFormatKind kind;
  int bits, channels;
  bool normalized;
};
struct Case {
  Read read;
  Format format;
  int size, linear, address_mode, normalized_coordinates;
};
constexpr int kSamples = 96, kLayers = 2;

// The instructions return the same bits whatever type they name.
__global__ void sample(cudaTextureObject_t texture, Read read, const float4* at, float4* out) {
  const float4 p = at[threadIdx.x];
  const int choice = p.w;
  float4& result = out[threadIdx.x];
  if (read == kCube) result = texCubemap<float4>(texture, p.x, p.y, p.z);
  if (read == kLayeredCube) result = texCubemapLayered<float4>(texture, p.x, p.y, p.z, choice);
  if (read == kGather) result = tex2Dgather<float4>(texture, p.x, p.y, choice);
  if (read == kPlane) result = tex2D<float4>(texture, p.x, p.y);
}

static std::mt19937 engine(1);
static bool verbose;

static float uniform(float low, float high) { return low + (high - low) * ((engine() >> 8) / 16777216.0f); }

// In a cube map, the channels of a float texel are its column, its row, its face and a random number.
static std::vector<char> make_texels(const Case& c, int slices) {
  const Format& format = c.format;
  const int count = c.size * c.size * slices * format.channels;
  std::vector<char> bytes(count * format.bits / 8);
  for (char& byte : bytes) byte = engine();
  for (int i = 0; i < count && format.kind == cudaChannelFormatKindFloat; ++i) {
    const int texel = i / format.channels, place[] = {texel % c.size, texel / c.size % c.size, texel / c.size / c.size};
    const float value = slices > 1 && i % 4 != 3 ? place[i % 4] : uniform(-4, 4);
    if (format.bits == 32) reinterpret_cast<float*>(bytes.data())[i] = value;
    if (format.bits == 16) reinterpret_cast<__half*>(bytes.data())[i] = value;
  }
  return bytes;
}

static float4 make_coordinates(const Case& c, int i) {
  const float choice = engine() % 4;
  if (c.read >= kGather) {
    const auto along = [&] {
      float x = uniform(-0.5, 1.5) * c.size;
      if (i % 3 == 2) x = roundf(2 * x) / 2 + (int(engine() % 9) - 4) / 1024.0f;
      return c.normalized_coordinates ? x / c.size : x;
    };
    return {along(), along(), 0, choice};
  }
  if (i < 27) return {i % 3 - 1.0f, i / 3 % 3 - 1.0f, i / 9 - 1.0f, choice};  // centres, edges and corners
  return {uniform(-3, 3), uniform(-3, 3), uniform(-3, 3), choice};
}

static void run(const Case& c, float4* at, float4* out) {
  const Format& format = c.format;
  const int slices = c.read == kCube ? 6 : c.read == kLayeredCube ? 6 * kLayers : 1;
  const int more = format.channels > 1 ? format.bits : 0, most = format.channels > 2 ? format.bits : 0;
  const cudaChannelFormatDesc channels = {format.bits, more, most, most, format.kind};
  const unsigned flags[] = {cudaArrayCubemap, cudaArrayCubemap | cudaArrayLayered, cudaArrayTextureGather, 0};
  const size_t size = c.size;
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaArray_t& array = resource.res.array.array;
  cudaMalloc3DArray(&array, &channels, {size, size, size_t(slices > 1 ? slices : 0)}, flags[c.read]);
  std::vector<char> texels = make_texels(c, slices);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {texels.data(), size * format.channels * format.bits / 8, size, size};
  copy.dstArray = array;
  copy.extent = {size, size, size_t(slices)};
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);

  cudaTextureDesc how = {};
  for (auto& mode : how.addressMode) mode = cudaTextureAddressMode(c.address_mode);
  how.filterMode = cudaTextureFilterMode(c.linear);
  how.normalizedCoords = c.normalized_coordinates;
  how.readMode = format.normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  const float border[] = {uniform(0, 1), uniform(-1, 0), uniform(1, 300), uniform(0, 1)};
  memcpy(how.borderColor, border, sizeof border);
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);

  for (int i = 0; i < kSamples; ++i) at[i] = make_coordinates(c, i);
  sample<<<1, kSamples>>>(texture, c.read, at, out);
  cudaDeviceSynchronize();
  unsigned hash = 0, words[kSamples][4];
  memcpy(words, out, sizeof words);
  for (const auto& result : words) {
    for (const unsigned word : result) hash = (hash ^ word) * 0x9e3779b1u + (hash >> 15);
  }
  printf("read %d, kind %d, %d x %d bits, normalized %d, size %d, linear %d, address mode %d, %d: %s %08x\n", c.read,
         format.kind, format.channels, format.bits, format.normalized, c.size, c.linear, c.address_mode,
         c.normalized_coordinates, cudaGetErrorName(cudaGetLastError()), hash);
  if (verbose) printf("  border %.9g %.9g %.9g %.9g\n", border[0], border[1], border[2], border[3]);
  for (int i = 0; verbose && i < kSamples; ++i) {
    printf("  %.9g %.9g %.9g %g: %.9g %.9g %.9g %.9g  %08x %08x %08x %08x\n", at[i].x, at[i].y, at[i].z, at[i].w, out[i].x,
           out[i].y, out[i].z, out[i].w, words[i][0], words[i][1], words[i][2], words[i][3]);
  }
  cudaDestroyTextureObject(texture);
  cudaFreeArray(array);
}

int main(int argc, char**) {
  verbose = argc > 1;
  float4 *at, *out;
  cudaMallocHost(&at, kSamples * sizeof *at);
  cudaMallocHost(&out, kSamples * sizeof *out);
  const auto kFloat = cudaChannelFormatKindFloat, kSigned = cudaChannelFormatKindSigned,
             kUnsigned = cudaChannelFormatKindUnsigned;
  const Format floats = {kFloat, 32, 4, false};
  for (const Read read : {kCube, kLayeredCube}) {
    for (const int size : {4, 7, 200}) {
      for (int variant = 0; variant < 16; ++variant) {
        if (size != 200 || variant / 4 == cudaAddressModeClamp)
          run({read, floats, size, variant & 1, variant >> 2, variant >> 1 & 1}, at, out);
      }
    }
  }
  const Format formats[] = {floats,                   {kFloat, 32, 1, false},    {kFloat, 16, 2, false},
                            {kUnsigned, 8, 4, true},  {kSigned, 8, 4, true},     {kUnsigned, 16, 2, true},
                            {kSigned, 16, 4, true},   {kUnsigned, 8, 4, false},  {kSigned, 16, 4, false},
                            {kSigned, 32, 2, false}};
  for (const Format& format : formats) {
    const bool filters = format.kind == kFloat || format.normalized;
    for (int variant = 0; variant < 8; ++variant)
      run({kGather, format, 5, filters && variant % 3 == 0, variant >> 1, variant & 1}, at, out);
    for (int variant = 0; variant < (filters ? 4 : 2); ++variant)
      run({kPlane, format, 5, variant >> 1, cudaAddressModeBorder, variant & 1}, at, out);
  }
}
