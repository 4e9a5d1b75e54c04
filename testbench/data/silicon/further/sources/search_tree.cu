// Each thread builds a binary search tree on the heap, and walks and frees it recursively.
// case: grid=1 block=32 out=u32:32 builds=nvcc,debug
#include "common.cuh"

struct Tree { u16 key; Tree* child[2]; };

__device__ u32 drain(Tree* tree, u32 hash) {
  if (!tree) return hash;
  hash = drain(tree->child[1], mix(drain(tree->child[0], hash), tree->key));
  delete tree;
  return hash;
}

KERNEL run(const u16* in, u32* out) {
  Tree* root = nullptr;
  for (int i = 0; i < 6; i++) {
    Tree** link = &root;
    while (*link) link = &(*link)->child[in[INDEX * 6 + i] > (*link)->key];
    *link = new Tree{in[INDEX * 6 + i], {}};
  }
  out[INDEX] = drain(root, 0);
}
