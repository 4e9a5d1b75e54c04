#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "systemc/kernel/host_cache.h"

namespace heddle {

// Where the blocks of a clock keep what they use in most ticks. A whole chip outgrows the host's caches, and
// to fetch all this before a stretch is many times quicker than to miss on it line by line. A piece that has
// been freed does no harm, since any address may be prefetched.
class WorkingSet {
 public:
  // While one lasts, what this thread's WarmVectors allocate goes into the set.
  class Growing {
   public:
    explicit Growing(WorkingSet& set) : earlier_(std::exchange(growing_, &set)) {}
    ~Growing() { growing_ = earlier_; }
    Growing(const Growing&) = delete;
    Growing& operator=(const Growing&) = delete;

   private:
    WorkingSet* earlier_;
  };
  static WorkingSet* growing() { return growing_; }

  // The piece is fetched if any of `blocks`, a mask, has ticked lately.
  void add(std::uint64_t blocks, const void* start, std::size_t bytes) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(start) % kHostLineBytes;
    add_lines(blocks, start, offset + bytes, kHostLineBytes);
  }
  void add_lines(std::uint64_t blocks, const void* start, std::size_t bytes, std::size_t stride) {
    if (pieces_.empty()) pieces_.reserve(kUsualPieces);
    pieces_.push_back({blocks, static_cast<const char*>(start), static_cast<std::uint32_t>(bytes),
                       static_cast<std::uint32_t>(stride)});
  }
  void remove(const void* start, std::size_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(start);
    std::erase_if(pieces_, [=](const Piece& piece) {
      return reinterpret_cast<std::uintptr_t>(piece.start) - first < bytes;
    });
  }

  void fetch(std::uint64_t blocks) const {
    prefetch(pieces_.data(), pieces_.size() * sizeof(Piece));
    for (const Piece& piece : pieces_) {
      if ((piece.blocks & blocks) == 0) continue;
      for (std::uint32_t offset = 0; offset < piece.bytes; offset += piece.stride)
        __builtin_prefetch(piece.start + offset, 0, 2);
    }
    asm volatile("");
  }

 private:
  struct Piece {
    std::uint64_t blocks;
    const char* start;
    std::uint32_t bytes, stride;
  };

  static constexpr std::size_t kUsualPieces = 112;
  static inline thread_local constinit WorkingSet* growing_ = nullptr;
  std::vector<Piece> pieces_;
};

// Puts an array of up to MostBytes into the working set of the clock that is running. Of an item with
// kWarmLines, only so many of the host's lines count.
template <class T, std::size_t MostBytes>
struct WarmAllocator : std::allocator<T> {
  template <class Other>
  struct rebind {                                   // NOLINT(readability-identifier-naming)
    using other = WarmAllocator<Other, MostBytes>;  // NOLINT(readability-identifier-naming)
  };

  T* allocate(std::size_t count) {
    T* items = std::allocator<T>::allocate(count);
    WorkingSet* set = WorkingSet::growing();
    const std::size_t bytes = count * sizeof(T);
    if (set == nullptr || bytes > MostBytes) return items;
    if constexpr (requires { T::kWarmLines; }) {
      for (std::size_t line = 0; line != T::kWarmLines; ++line)
        set->add_lines(~std::uint64_t{0}, reinterpret_cast<char*>(items) + line * kHostLineBytes, bytes,
                       sizeof(T));
    } else {
      set->add(~std::uint64_t{0}, items, bytes);
    }
    return items;
  }
  void deallocate(T* items, std::size_t count) {
    if (WorkingSet* set = WorkingSet::growing()) set->remove(items, count * sizeof(T));
    std::allocator<T>::deallocate(items, count);
  }
};

template <class T, std::size_t MostBytes = 1024>
using WarmVector = std::vector<T, WarmAllocator<T, MostBytes>>;

}  // namespace heddle
