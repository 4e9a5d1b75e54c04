// A canonical Huffman decoder feeding a back-reference copier whose source overlaps its target.
// case: grid=1 block=36 out=u32:432 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

__constant__ u8 counts[6] = {0, 0, 1, 2, 5, 6};

KERNEL run(const u32* in, u32* out) {
  u8* text = (u8*)(out + 12 * INDEX);
  u32 position = INDEX * 400, length = 0;
  auto bit = [&] { u32 at = position++; return in[at / 32] >> at % 32 & 1; };
  while (length < 48) {
    int code = 0, first = 0, symbol = 0;
    for (int bits = 1; bits < 6; bits++) {
      code |= bit();
      if (code - first < counts[bits]) { symbol += code - first; break; }
      symbol += counts[bits], first = (first + counts[bits]) << 1, code <<= 1;
    }
    if (symbol < 8 || length < 4) text[length++] = 'a' + symbol;
    else for (int n = symbol - 5, back = 1 + 2 * bit(); n-- && length < 48; length++) text[length] = text[length - back];
  }
}
