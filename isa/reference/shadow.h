#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "isa/support/bits.h"

namespace heddle::reference {

// A sparse array, for what a monitor knows about each piece of memory.
template <class Cell>
class Shadow {
 public:
  Shadow() = default;
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow() = default;

  Cell& operator[](std::uint64_t index) {
    if (recent_ == nullptr || recent_page_ != index / kPageCells) {
      recent_page_ = index / kPageCells;
      recent_ = &pages_[recent_page_];
    }
    return (*recent_)[index % kPageCells];
  }

  // Null if no cell near it has been used.
  const Cell* find(std::uint64_t index) const {
    const auto page = pages_.find(index / kPageCells);
    return page == pages_.end() ? nullptr : &page->second[index % kPageCells];
  }
  Cell value(std::uint64_t index) const {
    const Cell* cell = find(index);
    return cell == nullptr ? Cell{} : *cell;
  }

  void clear() {
    pages_.clear();
    recent_ = nullptr;
  }

 private:
  static constexpr std::uint64_t kPageCells = 128;
  using Page = std::array<Cell, kPageCells>;

  std::unordered_map<std::uint64_t, Page> pages_;
  Page* recent_ = nullptr;
  std::uint64_t recent_page_ = 0;
};

// The bytes of an address space that have been written.
class WrittenBytes {
 public:
  void add(std::uint64_t address, std::uint64_t bytes) {
    for (std::uint64_t count = 0; bytes != 0; address += count, bytes -= count) {
      count = std::min(bytes, 64 - address % 64);
      words_[address / 64] |= low_bits(count) << address % 64;
    }
  }
  // A bit for each of an aligned access's bytes that has not been written.
  std::uint64_t missing(std::uint64_t address, unsigned bytes) const {
    return ~words_.value(address / 64) >> address % 64 & low_bits(bytes);
  }
  void clear() { words_.clear(); }

 private:
  Shadow<std::uint64_t> words_;
};

}  // namespace heddle::reference
