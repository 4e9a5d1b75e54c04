// Bytes and shorts: decimal formatting and parsing, bit fields, and unaligned copies.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang
#include "common.cuh"

struct Fields { int small : 5; u32 middle : 13; s64 large : 37; bool flag : 1; };
struct __attribute__((packed)) Packed { u8 tag; u32 word; short half; };

KERNEL run(const u32* in, u32* out) {
  int value = (int)in[INDEX] >> (INDEX % 28);
  char text[16];
  int length = 0;
  for (int rest = value; rest != 0 || length == 0; rest /= 10) text[length++] = '0' + (rest % 10 < 0 ? -(rest % 10) : rest % 10);
  if (value < 0) text[length++] = '-';
  short checksum = 0;
  signed char running = 0;
  while (length-- > 0) checksum = checksum * -37 + text[length], running = (running - text[length]) / 3 * 5;
  Fields fields = {value, (u32)checksum, (s64)value * 12345, value > 0};
  fields.large >>= fields.middle % 9;
  Packed packed;
  __builtin_memcpy(&packed, (const char*)in + 7 * INDEX + 1, sizeof packed);
  u32 hash = mix64(mix(checksum % 7, running), fields.large + fields.small * fields.flag);
  out[INDEX] = mix(hash, packed.word + packed.half / (packed.tag + 1));
}
