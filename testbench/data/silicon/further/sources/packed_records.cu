// Unions, bit fields, packed structs and whole-struct copies, in local and global memory.
// case: grid=1 block=32 out=u32:352 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct __attribute__((packed)) Packet {
  u8 kind;
  u64 stamp;
  struct __attribute__((packed)) { int delta : 11; u32 flags : 5; s64 wide : 40; } fields;
  union { float real; u8 raw[4]; };
  char note[23];
};

__device__ __noinline__ Packet amended(Packet packet, bool up, signed char step) {
  packet.fields.delta += up ? step : -step;
  packet.fields.wide = packet.fields.wide / 3 + packet.fields.flags--;
  packet.note[packet.kind % 23] ^= packet.raw[step & 3];
  packet.real = packet.fields.delta;
  return packet;
}

KERNEL run(const u32* in, u32* out) {
  Packet packet = ((const Packet*)in)[INDEX];
  for (int i = 0; i < packet.kind % 3 + 1; i++) packet = amended(packet, packet.stamp >> i & 1, packet.stamp >> 50);
  ((Packet*)out)[INDEX] = packet;
}
