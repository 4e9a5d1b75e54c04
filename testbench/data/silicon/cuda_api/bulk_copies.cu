// Every form of bulk and tensor copy, on seeded boxes. Each line is a checksum of the memory that the copies leave.
// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -cudart shared -lcuda
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_runtime.h>

#define CHECK(call) \
  if (int status = (call)) printf("line %d: error %d\n", __LINE__, status), exit(1)

constexpr int kTensorBytes = 16384, kBoxBytes = 4096, kThreads = 64;

// The forms that depend on the rank add it to their number, and the reductions add their index.
enum Form {
  kLoad = 0, kStore = 10, kIm2colLoad = 20, kIm2colStore = 30, kReduce = 40, kBulkReduce = 50, kIm2colAdd = 80,
  kBulkLoad, kBulkStore, kBuiltMap, kEditedMap,
  kMulticast = 90, kTensorMulticast, kIm2colMulticast, kToPeer, kBetweenBlocks, kAddBetweenBlocks, kMinBetweenBlocks
};

struct Memory {
  CUtensorMap map;
  uint4 tensor[kTensorBytes / 16];
  uint4 box[2][kBoxBytes / 16];  // each block's shared memory, before and after
  int miscounts;                 // of an mbarrier's bytes
};

struct Copy {
  int form, at[5];
  unsigned short offsets[3], mask;
  unsigned shared_offset, bytes;
};

#define RUN(text)                                                                                                \
  asm volatile(text ::"l"(map), "l"(memory->tensor + 1), "r"(shared), "r"(mbarrier), "r"(copy.bytes),            \
               "r"(copy.at[0]), "r"(copy.at[1]), "r"(copy.at[2]), "r"(copy.at[3]), "r"(copy.at[4]),              \
               "h"(copy.offsets[0]), "h"(copy.offsets[1]), "h"(copy.offsets[2]), "h"(copy.mask), "r"(source)     \
               : "memory")
#define FORM(number, text) case number: RUN(text); break
#define AT1 "[%0, {%5}]"
#define AT2 "[%0, {%5, %6}]"
#define AT3 "[%0, {%5, %6, %7}]"
#define AT4 "[%0, {%5, %6, %7, %8}]"
#define AT5 "[%0, {%5, %6, %7, %8, %9}]"
#define SIGNALS ".mbarrier::complete_tx::bytes"
#define LOAD(rank, mode, more) "cp.async.bulk.tensor." #rank "d.shared::cluster.global" mode " [%2], " AT##rank ", [%3]" more ";"
#define STORE(rank, mode) "cp.async.bulk.tensor." #rank "d.global.shared::cta" mode ".bulk_group " AT##rank ", [%2];"
#define PREFETCH(rank, mode, more) "cp.async.bulk.prefetch.tensor." #rank "d.L2.global" mode " " AT##rank more ";"
#define TILED(rank) \
  FORM(kLoad + rank, PREFETCH(rank, "", "") LOAD(rank, SIGNALS, "")); FORM(kStore + rank, STORE(rank, ""))
#define IM2COL(rank, offsets)                                                                           \
  FORM(kIm2colLoad + rank, PREFETCH(rank, ".im2col", offsets) LOAD(rank, ".im2col" SIGNALS, offsets));  \
  FORM(kIm2colStore + rank, STORE(rank, ".im2col_no_offs"))
#define REDUCE(index, op) \
  FORM(kReduce + index, "cp.reduce.async.bulk.tensor.2d.global.shared::cta." op ".bulk_group " AT2 ", [%2];")
#define BULK_REDUCE(index, op, bytes) \
  FORM(kBulkReduce + index, "cp.reduce.async.bulk.global.shared::cta.bulk_group." op " [%1], [%2], %4;");
#define BULK_REDUCTIONS(X)                                                                                        \
  X(0, "add.noftz.f16", 2) X(1, "add.noftz.bf16", 2) X(2, "add.u32", 4) X(3, "add.u64", 8) X(4, "add.f32", 4)     \
  X(5, "add.f64", 8) X(6, "min.f16", 2) X(7, "max.bf16", 2) X(8, "min.s32", 4) X(9, "max.u32", 4)                 \
  X(10, "min.u64", 8) X(11, "max.s64", 8) X(12, "inc.u32", 4) X(13, "dec.u32", 4) X(14, "and.b32", 4)             \
  X(15, "or.b64", 8) X(16, "xor.b64", 8)
#define REPLACE(field, value) "tensormap.replace.tile." field ".shared::cta.b1024.b32 [%14], " value ";"

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ bool has_finished(unsigned mbarrier, unsigned parity) {
  unsigned done = 0;
  for (int tries = 0; tries < 2000 && !done; ++tries) {
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2, 1000; selp.u32 %0, 1, 0, p;}"
                 : "=r"(done) : "r"(mbarrier), "r"(parity) : "memory");
  }
  return done;
}

__device__ void expect_bytes(unsigned mbarrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(mbarrier), "r"(bytes) : "memory");
}

// As Triton does: from zeros in shared memory, and then copied to global memory by a whole warp.
__device__ void build_map(Memory* memory, const Copy& copy, unsigned* scratch) {
  const CUtensorMap* map = &memory->map;
  const unsigned shared = 0, mbarrier = 0, source = shared_address(scratch);
  scratch[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    RUN("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%14], %1;"
        "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%14], 0, 96;"
        REPLACE("rank", "1") REPLACE("box_dim", "0, 16") REPLACE("box_dim", "1, 6") REPLACE("global_dim", "0, 21")
        REPLACE("global_dim", "1, %7") REPLACE("element_stride", "0, 1") REPLACE("element_stride", "1, 2")
        REPLACE("elemtype", "11") REPLACE("interleave_layout", "0") REPLACE("swizzle_mode", "2") REPLACE("fill_mode", "1"));
  }
  __syncwarp();
  RUN("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%14], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;");
}

__device__ void start_copy(Memory* memory, const Copy& copy, const CUtensorMap* map, unsigned shared, unsigned mbarrier) {
  const unsigned source = 0;
  switch (copy.form) {
    TILED(1); TILED(2); TILED(3); TILED(4); TILED(5);
    IM2COL(3, ", {%10}"); IM2COL(4, ", {%10, %11}"); IM2COL(5, ", {%10, %11, %12}");
    REDUCE(0, "add"); REDUCE(1, "min"); REDUCE(2, "max"); REDUCE(3, "inc");
    REDUCE(4, "dec"); REDUCE(5, "and"); REDUCE(6, "or"); REDUCE(7, "xor");
    BULK_REDUCTIONS(BULK_REDUCE)
    FORM(kIm2colAdd, "cp.reduce.async.bulk.tensor.4d.global.shared::cta.add.im2col_no_offs.bulk_group " AT4 ", [%2];");
    FORM(kBulkLoad, "cp.async.bulk.prefetch.L2.global [%1], %4;"
                    "cp.async.bulk.shared::cluster.global" SIGNALS " [%2], [%1], %4, [%3];");
    FORM(kBulkStore, "cp.async.bulk.global.shared::cta.bulk_group [%1], [%2], %4;");
    case kBuiltMap:
    case kEditedMap:
      map = &memory->map;
      if (copy.form == kEditedMap) {
        RUN("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;"
            "tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 1, %7;"
            "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;");
      }
      RUN(LOAD(2, SIGNALS, ""));
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Block 0 makes the copy. Block 1 is its peer.
__device__ void start_cluster_copy(Memory* memory, const Copy& copy, const CUtensorMap* map, unsigned shared, unsigned mbarrier) {
  const unsigned source = shared;
  if (copy.form >= kToPeer) asm("mapa.shared::cluster.u32 %0, %0, 1; mapa.shared::cluster.u32 %1, %1, 1;" : "+r"(shared), "+r"(mbarrier));
  switch (copy.form) {
    FORM(kMulticast, "cp.async.bulk.shared::cluster.global" SIGNALS ".multicast::cluster [%2], [%1], %4, [%3], %13;");
    FORM(kTensorMulticast, LOAD(2, SIGNALS ".multicast::cluster", ", %13"));
    FORM(kIm2colMulticast, LOAD(4, ".im2col" SIGNALS ".multicast::cluster", ", {%10, %11}, %13"));
    FORM(kToPeer, LOAD(2, SIGNALS, ""));
    FORM(kBetweenBlocks, "cp.async.bulk.shared::cluster.shared::cta" SIGNALS " [%2+32], [%14], %4, [%3];");
    FORM(kAddBetweenBlocks, "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALS ".add.u64 [%2], [%14], %4, [%3];");
    FORM(kMinBetweenBlocks, "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALS ".min.s32 [%2], [%14], %4, [%3];");
  }
}

template <bool kCluster>
__device__ void run(const CUtensorMap* map, const Copy& copy, bool receives, Memory* memory) {
  __shared__ alignas(1024) uint4 box[kBoxBytes / 16];
  __shared__ alignas(128) unsigned scratch[32];
  __shared__ uint64_t full;
  const unsigned mbarrier = shared_address(&full), shared = shared_address(box) + copy.shared_offset;
  const auto synchronize = [] {
    if (kCluster) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    else __syncthreads();
  };
  for (int i = threadIdx.x; i < kBoxBytes / 16; i += kThreads) box[i] = memory->box[blockIdx.x][i];
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(mbarrier) : "memory");
  if (!kCluster && copy.form == kBuiltMap && threadIdx.x < 32) build_map(memory, copy, scratch);
  asm volatile("fence.proxy.async;" ::: "memory");
  synchronize();
  if (threadIdx.x == 0) {
    expect_bytes(mbarrier, receives ? copy.bytes : 0);
    if (blockIdx.x == 0) (kCluster ? start_cluster_copy : start_copy)(memory, copy, map, shared, mbarrier);
    if (!has_finished(mbarrier, 0)) atomicAdd(&memory->miscounts, 1);
  }
  synchronize();
  for (int i = threadIdx.x; i < kBoxBytes / 16; i += kThreads) memory->box[blockIdx.x][i] = box[i];
  if (threadIdx.x != 0) return;
  expect_bytes(mbarrier, 0);  // a byte too many would keep this second phase from ending
  if (!has_finished(mbarrier, 1)) atomicAdd(&memory->miscounts, 1);
}

__global__ void in_block(const __grid_constant__ CUtensorMap map, Copy copy, bool loads, Memory* memory) {
  run<false>(&map, copy, loads, memory);
}

__global__ void __cluster_dims__(2) in_cluster(const __grid_constant__ CUtensorMap map, Copy copy, Memory* memory) {
  run<true>(&map, copy, copy.mask >> blockIdx.x & 1, memory);
}

uint64_t state = 1;
unsigned checksum;
int miscounts;
Memory host, *device;

uint64_t random_bits() {
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 29;
}
int between(int low, int high) { return low + (random_bits() >> 33) % (high - low + 1); }

void add_to_checksum(const void* bytes, size_t count) {
  for (size_t i = 0; i < count; ++i) checksum = (checksum ^ static_cast<const unsigned char*>(bytes)[i]) * 16777619 + 1;
}

template <class... Values>
void report(const char* format, Values... values) {
  printf(format, values...);
  printf(": %08x%s\n", checksum, miscounts != 0 ? ", with a wrong count of bytes" : "");
  checksum = miscounts = 0;
}

// Half of the elements are small, subnormal, infinite, NaN, or a tie for TF32.
void fill(void* place, int bytes, int element_bytes) {
  const int bits = 8 * element_bytes;
  for (int at = 0; at < bytes; at += element_bytes) {
    uint64_t value = random_bits();
    const uint64_t sign = value & uint64_t{1} << (bits - 1), ones = (uint64_t{1} << (bits - 1)) - 1;
    const int fraction = bits == 64 ? 52 : bits == 32 ? 23 : bits == 16 ? 7 + 3 * between(0, 1) : 0;
    const uint64_t corners[] = {value % 4, value % 4, ones >> fraction << fraction | value % 2, value >> 13 << 13 | 4096};
    if (const int choice = between(0, 7); choice < 4) value = sign | corners[choice];
    memcpy(static_cast<char*>(place) + at, &value, element_bytes);
  }
}

constexpr int kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

struct Tensor {
  int type, rank, im2col, interleave, swizzle, promotion, nan_fill;
  cuuint64_t sizes[5], strides[5];
  cuuint32_t box[5], steps[5], pixels;
  int lower[3], upper[3];

  CUresult encode(CUtensorMap* map, void* address) const {
    const auto with_modes = [&](auto function, auto... shape) {
      return function(map, CUtensorMapDataType(type), rank, address, sizes, strides, shape..., steps,
                      CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle), CUtensorMapL2promotion(promotion),
                      CUtensorMapFloatOOBfill(nan_fill));
    };
    void* tiled = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &tiled, 12000, cudaEnableDefault));
    return im2col ? with_modes(cuTensorMapEncodeIm2col, lower, upper, box[0], pixels)
                  : with_modes(reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(tiled), box);
  }
};

// A tensor and a copy that fit the buffers. The box often crosses the tensor's edges.
Tensor random_tensor(int type, int rank, bool im2col, int interleave, bool loads, Copy& copy) {
  for (;;) {
    Tensor tensor{type, rank, im2col, interleave, interleave == 2 ? 1 : between(0, 3), between(0, 3), type > 5 && between(0, 1)};
    const int element = kElementBytes[type], unit = interleave ? 8 << interleave : element, first = interleave ? 0 : 1;
    const int granules = between(1, tensor.swizzle && !interleave ? 1 << tensor.swizzle : 3);
    int stride = 0, rows = 1;
    for (int i = 0; i < rank; ++i) {
      tensor.sizes[i] = i == 0 ? between(32, 112) / unit : between(2, 24 / rank);
      tensor.strides[i] = stride = i == 0 ? 128 : stride * tensor.sizes[i];
      tensor.box[i] = i == 0 ? granules * 16 / element : between(2, 24 / rank);
      tensor.steps[i] = between(0, 2) ? 1 : between(2, 3);
      copy.at[i] = between(loads && !between(0, 3) ? -1 : 0, 1) * (i < first ? 16 / element : 1);
      if (i >= first && !(interleave && i == rank - 2)) rows *= (tensor.box[i] + tensor.steps[i] - 1) / tensor.steps[i];
    }
    bool fits = true;
    for (int i = 0; im2col && i < rank - 2; ++i) {
      tensor.lower[i] = between(loads ? -1 : 0, 1), tensor.upper[i] = between(-1, loads ? 1 : 0);
      copy.at[first + i] = tensor.lower[i] + between(0, 1);
      copy.offsets[i] = between(0, 2);
      fits &= copy.at[first + i] < int(tensor.sizes[first + i]) + tensor.upper[i];
    }
    if (im2col) rows = tensor.pixels = between(8, 48);
    const int row = interleave ? unit : 16 * granules, pitch = tensor.swizzle && !interleave ? 16 << tensor.swizzle : row;
    copy.bytes = rows * row, copy.shared_offset = 128 * between(0, 3);
    if (fits && stride + 128 <= kTensorBytes && copy.shared_offset + rows * pitch <= kBoxBytes) return tensor;
  }
}

void try_copy(const CUtensorMap& map, const Copy& copy, bool loads, int element_bytes) {
  host.map = map, host.miscounts = 0;
  fill(host.tensor, kTensorBytes, element_bytes), fill(host.box, sizeof host.box, element_bytes);
  CHECK(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice));
  if (copy.form >= kMulticast) in_cluster<<<2, kThreads>>>(map, copy, device);
  else in_block<<<1, kThreads>>>(map, copy, loads, device);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost));
  add_to_checksum(host.tensor, kTensorBytes), add_to_checksum(host.box, sizeof host.box);
  miscounts += host.miscounts;
}

void try_tensor(int form, int type, int rank, bool im2col, int interleave, bool loads, int mask = 0) {
  Copy copy{form};
  copy.mask = mask;
  CUtensorMap map;
  CHECK(random_tensor(type, rank, im2col, interleave, loads, copy).encode(&map, device));
  CHECK(cuTensorMapReplaceAddress(&map, device->tensor));
  copy.at[2] += form == kEditedMap ? 3 : 0;
  try_copy(map, copy, loads, kElementBytes[type]);
}

void try_run(int form, bool loads, int element_bytes = 4, int mask = 0) {
  Copy copy{form};
  copy.mask = mask, copy.shared_offset = 16 * between(0, 9), copy.bytes = 16 * between(40, 100);
  try_copy({}, copy, loads, element_bytes);
}

// Good arguments, of which one is changed to a value near a limit.
void try_encodings() {
  constexpr int64_t kValues[] = {0, 1, 3, 4, 8, 9, 13, 15, 16, 48, 127, 128, 256, 257, 1024, 1025, -16, -17, -128, -129,
                                 int64_t{1} << 32, (int64_t{1} << 32) + 1, int64_t{1} << 40, int64_t{1} << 57};
  const char* names[] = {"type", "interleave", "swizzle", "promotion", "fill", "size", "stride", "box", "step",
                         "pixels", "lower corner", "upper corner", "address"};
  for (int changed = 0; changed < 13; ++changed) {
    int refused = 0;
    for (const int64_t value : kValues) {
      Copy copy{};
      const int type = between(0, 12), rank = between(3, 5), interleave = between(0, 2), i = between(0, rank - 2);
      Tensor t = random_tensor(type, rank, changed > 8 || between(0, 1), interleave, true, copy);
      int* const words[] = {&t.type, &t.interleave, &t.swizzle, &t.promotion, &t.nan_fill, nullptr, nullptr,
                            (int*)&t.box[i], (int*)&t.steps[i], (int*)&t.pixels, &t.lower[0], &t.upper[0], nullptr};
      if (words[changed] != nullptr) *words[changed] = value < 0 && changed < 10 ? 2 : value;
      else if (changed < 12) (changed == 5 ? t.sizes : t.strides)[i] = value;
      CUtensorMap map;
      const CUresult status = t.encode(&map, reinterpret_cast<void*>(changed == 12 ? value : 4096));
      status == CUDA_SUCCESS ? add_to_checksum(&map, sizeof map) : add_to_checksum(&status, sizeof status);
      refused += status != CUDA_SUCCESS;
    }
    report("maps with another %s, %d refused", names[changed], refused);
  }
}

int main() {
  CHECK(cudaMalloc(&device, sizeof host));
  try_encodings();
  for (const int form : {kLoad, kStore, kIm2colLoad, kIm2colStore}) {
    const bool im2col = form >= kIm2colLoad, loads = form == kLoad || form == kIm2colLoad;
    for (int interleave = 0; interleave < 3; ++interleave) {
      for (int rank = im2col || interleave ? 3 : 1; rank <= 5; ++rank) {
        for (int turn = 0; turn < (interleave ? 2 : 4); ++turn)
          try_tensor(form + rank, between(0, 12), rank, im2col, interleave, loads);
        report("%s %s, %dD, interleave %d", im2col ? "im2col" : "tiled", loads ? "load" : "store", rank, interleave);
      }
    }
  }
  for (int type = 6; type <= 12; ++type) try_tensor(kLoad + 2, type, 2, false, 0, true), report("load of type %d", type);

  const char* operations[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor"};
  const unsigned types[] = {0x1fdc, 0x27c, 0x27c, 4, 4, 0x1c, 0x1c, 0x1c};
  for (int op = 0; op < 8; ++op) {
    for (int type = 0; type <= 12; ++type)
      if (types[op] >> type & 1) try_tensor(kReduce + op, type, 2, false, 0, false);
    report("tensor %s", operations[op]);
  }
  try_tensor(kIm2colAdd, 7, 4, true, 0, false), report("im2col %s", "add");
#define TRY_BULK_REDUCE(index, op, bytes) try_run(kBulkReduce + index, false, bytes), report("bulk %s", op);
  BULK_REDUCTIONS(TRY_BULK_REDUCE)
  try_run(kBulkLoad, true), report("bulk %s", "load");
  try_run(kBulkStore, false), report("bulk %s", "store");

  try_copy({}, {kBuiltMap, {8, 1, 5}, {}, 0, 0, 3 * 64}, true, 4), report("a map %s", "built from zeros");
  try_tensor(kEditedMap, 2, 2, false, 0, true), report("a map %s", "edited in global memory");

  for (const int mask : {2, 3}) {
    try_run(kMulticast, true, 4, mask), report("bulk multicast to %d", mask);
    try_tensor(kTensorMulticast, 6, 2, false, 0, true, mask), report("tiled multicast to %d", mask);
    try_tensor(kIm2colMulticast, 7, 4, true, 0, true, mask), report("im2col multicast to %d", mask);
  }
  try_tensor(kToPeer, 2, 2, false, 0, true, 2), report("tiled load %s", "to another block");
  try_run(kBetweenBlocks, true, 4, 2), report("%s between blocks", "copy");
  try_run(kAddBetweenBlocks, true, 8, 2), report("%s between blocks", "add.u64");
  try_run(kMinBetweenBlocks, true, 4, 2), report("%s between blocks", "min.s32");
}
