#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace heddle {

inline constexpr std::size_t kHostLineBytes = 64;

// Has the host bring some bytes into its cache, without waiting for them.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t line = first & -kHostLineBytes; line < first + bytes; line += kHostLineBytes)
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  asm volatile("");  // or GCC takes a function that only prefetches for pure, and drops calls to it
}
template <class T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  if constexpr (alignof(T) >= kHostLineBytes || sizeof(T) <= alignof(T)) {
    for (std::size_t offset = 0; offset < sizeof(T); offset += kHostLineBytes)
      __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
    asm volatile("");
  } else {
    prefetch(&object, sizeof object);
  }
}

// Where the blocks of a clock group keep what they use in most ticks. A whole chip outgrows the host's
// caches, and to fetch all this before a stretch is many times quicker than to miss on it line by line.
class WorkingSet {
 public:
  // `blocks` is a mask. Pieces may be moved or freed afterwards, since a prefetch of any address is harmless.
  unsigned add(std::uint64_t blocks, const void* start, std::size_t bytes) {
    pieces_.push_back({blocks});
    const auto offset = reinterpret_cast<std::uintptr_t>(start) % kHostLineBytes;
    move(pieces_.size() - 1, start, (offset + bytes + kHostLineBytes - 1) / kHostLineBytes, kHostLineBytes);
    return pieces_.size() - 1;
  }
  // Makes a piece one line of each of `count` items.
  void move(unsigned piece, const void* start, std::size_t count, std::size_t stride) {
    pieces_[piece] = {pieces_[piece].blocks, static_cast<const char*>(start),
                      static_cast<std::uint32_t>(count * stride), static_cast<std::uint32_t>(stride)};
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
  std::vector<Piece> pieces_;
};

}  // namespace heddle
