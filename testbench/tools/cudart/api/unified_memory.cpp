// Prefetching managed memory, and advice about it.

#include <algorithm>

#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

enum AdviceKind : int {
  kSetReadMostly = 1,
  kUnsetReadMostly,
  kSetPreferred,
  kUnsetPreferred,
  kSetAccessedBy,
  kUnsetAccessedBy
};
enum RangeAttribute : int {
  kReadMostly = 1,
  kPreferred,
  kAccessedBy,
  kLastPrefetch,
  kPreferredKind,
  kPreferredId,
  kLastPrefetchKind,
  kLastPrefetchId,
};

std::vector<Pager::Advice*> managed_pages(Runtime& runtime, const void* pointer, std::size_t bytes) {
  const Buffer* buffer = runtime.system.memory().find(address_of(pointer));
  require(buffer != nullptr && buffer->kind == MemoryKind::kManaged && bytes != 0 &&
          bytes <= buffer->address + buffer->bytes - address_of(pointer));
  return runtime.system.pager().advice(address_of(pointer), bytes);
}

// What holds for all of the pages.
Pager::Advice common_advice(const std::vector<Pager::Advice*>& pages) {
  Pager::Advice common = *pages.front();
  for (const Pager::Advice* page : pages) {
    common.read_mostly &= page->read_mostly;
    common.accessed_by &= page->accessed_by;
    if (page->preferred != common.preferred) common.preferred.reset();
    if (page->last_prefetch != common.last_prefetch) common.last_prefetch.reset();
  }
  return common;
}

void answer(const Pager::Advice& advice, int attribute, std::span<int> values) {
  require(attribute >= kReadMostly && attribute <= kLastPrefetchId &&
          (attribute == kAccessedBy || values.size() == 1));
  const bool about_prefetch = attribute == kLastPrefetch || attribute >= kLastPrefetchKind;
  const std::optional<Location> where = about_prefetch ? advice.last_prefetch : advice.preferred;
  if (attribute == kReadMostly) {
    values[0] = advice.read_mostly;
  } else if (attribute == kAccessedBy) {
    std::ranges::fill(values, kNoDevice);
    std::size_t count = 0;
    for (const unsigned position : SetBits(advice.accessed_by)) {
      if (count < values.size()) values[count++] = static_cast<int>(position) - 1;
    }
  } else if (attribute == kPreferredKind || attribute == kLastPrefetchKind) {
    values[0] = static_cast<int>(where ? place_of(*where).kind : Place::Kind::kNone);
  } else {
    values[0] = where.value_or(kNoDevice);
  }
}

}  // namespace

CUDA_API Status cudaMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, Place place, unsigned flags,
                                        Stream* stream) {
  return call([&](Runtime& runtime) {
    const Location to = runtime.location_of(place);
    managed_pages(runtime, pointer, bytes);
    require(flags == 0);
    runtime.captures.refuse(runtime.stream_id(stream), "cudaMemPrefetchAsync");
    runtime.system.prefetch(address_of(pointer), bytes, to, runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaMemPrefetchAsync_v2, _ptsz);
CUDA_ALIAS(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync);
CUDA_PER_THREAD(cudaMemPrefetchAsync, _ptsz);

CUDA_API Status cudaMemAdvise_v2(const void* pointer, std::size_t bytes, int advice, Place place) {
  return call([&](Runtime& runtime) {
    require(advice >= kSetReadMostly && advice <= kUnsetAccessedBy);
    const Location where =
        advice == kSetPreferred || advice >= kSetAccessedBy ? runtime.location_of(place) : kHost;
    for (Pager::Advice* page : managed_pages(runtime, pointer, bytes)) {
      if (advice <= kUnsetReadMostly) page->read_mostly = advice == kSetReadMostly;
      if (advice == kSetPreferred) page->preferred = where;
      if (advice == kUnsetPreferred) page->preferred.reset();
      if (advice == kSetAccessedBy) page->accessed_by |= Pager::only(where);
      if (advice == kUnsetAccessedBy) page->accessed_by &= ~Pager::only(where);
    }
  });
}
CUDA_ALIAS(cudaMemAdvise_v2, cudaMemAdvise);

CUDA_API Status cudaMemRangeGetAttributes(void** values, const std::size_t* sizes, const int* attributes,
                                          std::size_t count, const void* pointer, std::size_t bytes) {
  return call([&](Runtime& runtime) {
    require(values != nullptr && sizes != nullptr && attributes != nullptr);
    const Pager::Advice advice = common_advice(managed_pages(runtime, pointer, bytes));
    for (std::size_t index = 0; index < count; ++index) {
      require(values[index] != nullptr && sizes[index] != 0 && sizes[index] % sizeof(int) == 0);
      answer(advice, attributes[index], {static_cast<int*>(values[index]), sizes[index] / sizeof(int)});
    }
  });
}

CUDA_API Status cudaMemRangeGetAttribute(void* value, std::size_t size, int attribute, const void* pointer,
                                         std::size_t bytes) {
  return cudaMemRangeGetAttributes(&value, &size, &attribute, 1, pointer, bytes);
}

// The host and every stream may use managed memory at any time, so there is nothing to attach.
CUDA_API Status cudaStreamAttachMemAsync(Stream* stream, void* pointer, std::size_t bytes, unsigned flags) {
  return call([&](Runtime& runtime) {
    constexpr unsigned kGlobal = 1, kToHost = 2, kSingle = 4;
    const bool is_legacy = runtime.system.streams().public_name(runtime.stream_id(stream)) == kDefaultStream;
    runtime.captures.forbid(runtime.stream_id(stream), "cudaStreamAttachMemAsync");
    require(flags == kGlobal || flags == kToHost || (flags == kSingle && !is_legacy));
    managed_pages(runtime, pointer, 1);
    const GlobalMemory::Allocation* whole = runtime.system.memory().cells().find_object(address_of(pointer));
    require(whole != nullptr && whole->address == address_of(pointer) &&
            (bytes == 0 || bytes == whole->bytes));
  });
}
CUDA_PER_THREAD(cudaStreamAttachMemAsync, _ptsz);

}  // namespace heddle::cuda
