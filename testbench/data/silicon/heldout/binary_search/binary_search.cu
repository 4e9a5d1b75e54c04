// Looks random keys up in a sorted table of two million.
extern "C" __global__ void binary_search(int size, const unsigned* table, const unsigned* keys, int* places) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, low = 0, high = size;
  unsigned key = keys[i];
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}
