// Module variables that point at each other, strings, a static local and nested constant structs.
// case: grid=1 block=33 out=u32:33 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct __attribute__((packed)) Record { u8 tag; u32 value; short delta; };
struct Link { const Link* next; const char* name; double weight; const Record* record; };
__constant__ Record records[3] = {{1, 0x12345678, -3}, {2, 99, 400}, {255, ~0u, -32768}};
__device__ const Link ends[2] = {{nullptr, "\"last\"", 3, records}, {nullptr, "", 1e10, records + 2}};
__device__ const Link middle = {ends + 1, "be\tta\377", -2.25, records};
__device__ const Link chain[3] = {{&middle, "alpha", 0.5, records + 1}, {ends, "b", -1, records}, {nullptr, "c", 7, records}};

__device__ __noinline__ u32 lookup(u32 index) {
  static const u16 primes[] = {2, 3, 5, 7, 11, 13, 17};
  return primes[index % 7] + "0123456789abcdef"[index & 15];
}

KERNEL run(const u32* in, u32* out) {
  u32 hash = in[INDEX];
  const Link* link = chain + hash % 3;
  for (; link; link = link->next) {
    for (const char* letter = link->name; *letter; letter++) hash = mix(hash, *letter);
    hash = mix64(hash, (s64)(link->weight * link->record->delta)) + link->record->value + lookup(hash);
  }
  out[INDEX] = hash;
}
