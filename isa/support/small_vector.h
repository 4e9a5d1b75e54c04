#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace heddle {

// A vector that holds its first Room items in itself. A long kernel has millions of short lists; on the heap
// they scatter, and then each walk over them misses the host's caches.
template <class T, std::size_t Room>
  requires std::is_trivially_copyable_v<T> && (Room > 0)
class SmallVector {
 public:
  using value_type = T;

  SmallVector() = default;
  SmallVector(std::initializer_list<T> items) { append(items); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { swap(other); }
  SmallVector& operator=(SmallVector other) noexcept {
    swap(other);
    return *this;
  }
  ~SmallVector() = default;

  void push_back(T item) {
    if (size_ == capacity_) grow();
    begin()[size_++] = item;
  }
  void pop_back() { --size_; }
  void insert(const T* position, T item) {
    const std::ptrdiff_t index = position - begin();
    push_back(item);
    std::copy_backward(begin() + index, end() - 1, end());
    begin()[index] = item;
  }
  T* erase(T* first, T* last) {
    if (first != last) size_ = std::copy(last, end(), first) - begin();
    return first;
  }
  template <class Predicate>
  void erase_if(Predicate unwanted) {
    size_ = std::remove_if(begin(), end(), unwanted) - begin();
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) { return begin()[index]; }
  const T& operator[](std::size_t index) const { return begin()[index]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }
  T* begin() { return heap_ ? heap_.get() : room_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return heap_ ? heap_.get() : room_.data(); }
  const T* end() const { return begin() + size_; }

 private:
  void append(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }
  void swap(SmallVector& other) noexcept {
    std::swap(heap_, other.heap_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(room_, other.room_);
  }
  [[gnu::noinline]] void grow() {
    auto larger = std::make_unique_for_overwrite<T[]>(2 * std::size_t{capacity_});
    std::copy(begin(), end(), larger.get());
    heap_ = std::move(larger);
    capacity_ *= 2;
  }

  std::unique_ptr<T[]> heap_;
  std::uint32_t size_ = 0, capacity_ = Room;
  std::array<T, Room> room_{};
};

}  // namespace heddle
