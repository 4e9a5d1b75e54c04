// Objects with virtual functions, made with new on the device's heap.
// case: grid=2 block=32 out=u32:64 builds=nvcc,debug
#include "common.cuh"

struct Node {
  __device__ virtual u32 value(u32 x) const = 0;
  __device__ virtual ~Node() {}
};
struct Leaf : Node {
  u32 number;
  __device__ Leaf(u32 n) : number(n) {}
  __device__ u32 value(u32 x) const override { return number ^ x; }
};
struct Sum : Node {
  Node *left, *right;
  __device__ Sum(Node* l, Node* r) : left(l), right(r) {}
  __device__ ~Sum() { delete left; delete right; }
  __device__ u32 value(u32 x) const override { return left->value(x + 1) * 3 + right->value(x); }
};

KERNEL run(const u32* in, u32* out) {
  Node* tree = new Leaf(in[INDEX]);
  for (u32 i = 0; i < in[INDEX] % 3; i++) tree = new Sum(new Leaf(i), tree);
  out[INDEX] = tree->value(INDEX);
  delete tree;
}
