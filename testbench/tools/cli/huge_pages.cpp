#include "testbench/tools/cli/huge_pages.h"

#include <climits>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace heddle {

void use_huge_pages() {
#ifdef __GLIBC__
  // The advice holds only for heap that exists, so the heap grows first, in addresses alone.
  constexpr int kHeapBytes = 512 << 20, kBlockBytes = 1 << 20;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  }
  mallopt(M_MMAP_THRESHOLD, 4 * kBlockBytes);
  mallopt(M_ARENA_MAX, 1);  // so that the other threads use this heap too
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_TOP_PAD, kHeapBytes);
  char* const begin = static_cast<char*>(sbrk(0));
  void* volatile block = std::malloc(kBlockBytes);
  std::free(block);
  mallopt(M_TOP_PAD, kBlockBytes);
  const std::uint64_t misalignment = reinterpret_cast<std::uintptr_t>(begin) % getpagesize();
  madvise(begin - misalignment, static_cast<char*>(sbrk(0)) - begin, MADV_HUGEPAGE);
#endif
}

}  // namespace heddle
