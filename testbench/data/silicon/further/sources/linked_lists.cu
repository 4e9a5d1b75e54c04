// Lists on the device's heap that grow, shrink and are freed, with memset, memcpy and an assertion that holds.
// case: grid=2 block=32 out=u32:64 builds=nvcc,debug
#include <cassert>
#include "common.cuh"

struct Link { Link* next; u32 size; u8 bytes[1]; };

KERNEL run(const u32* in, u32* out) {
  Link* head = nullptr;
  u32 hash = 0;
  for (int i = 0; i < 6; i++) {
    u32 value = in[INDEX * 6 + i], size = 2 + value % 40;
    if (i >= 4 || value >> 30 == 0) {
      if (head == nullptr) continue;
      for (u32 j = 0; j < head->size; j++) hash = mix(hash, head->bytes[j]);
      Link* rest = head->next;
      free(head);
      head = rest;
      continue;
    }
    Link* link = (Link*)malloc(sizeof(Link) + size);
    assert(link != nullptr);
    memset(link->bytes, value, size);
    memcpy(link->bytes, in + i, size / 2);
    link->next = head, link->size = size, head = link;
  }
  out[INDEX] = hash;
}
