#include "isa/reference/draft.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "isa/support/bits.h"

namespace heddle::reference {
namespace {

// A draft takes at most about 10 MB for each of these.
constexpr std::size_t kMostLines = 1 << 16, kMostReductions = 1 << 18;
constexpr std::size_t kLeastSlots = 1 << 10;

// The two usual sizes need no call.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 64) {
    std::memcpy(to, from, 64);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, bytes);
  }
}

// One thread may commit the bytes that another is reading, so both go by atomic words. A torn value does no
// harm, since it is checked before it counts.
[[gnu::always_inline]] inline void each_word(std::byte* home, std::size_t bytes, auto visit) {
  const auto by = [&]<class Word>(Word /*type*/) {
    for (std::size_t at = 0; at < bytes; at += sizeof(Word))
      visit(std::atomic_ref(*reinterpret_cast<Word*>(home + at)), at);
  };
  const std::uintptr_t alignment = reinterpret_cast<std::uintptr_t>(home) | bytes;
  if (alignment % 8 == 0) return by(std::uint64_t{});
  if (alignment % 4 == 0) return by(std::uint32_t{});
  by(std::uint8_t{});
}

[[gnu::always_inline]] inline void fetch(std::byte* home, std::byte* to, std::size_t bytes) {
  each_word(home, bytes, [to](auto word, std::size_t at) {
    const auto value = word.load(std::memory_order_relaxed);
    std::memcpy(to + at, &value, sizeof value);
  });
}

[[gnu::always_inline]] inline void publish(std::byte* home, const std::byte* from, std::size_t bytes) {
  each_word(home, bytes, [from]<class Word>(std::atomic_ref<Word> word, std::size_t at) {
    Word value;
    std::memcpy(&value, from + at, sizeof value);
    word.store(value, std::memory_order_relaxed);
  });
}

// Visits each run of ones, with its position and length.
[[gnu::always_inline]] inline void each_run(std::uint64_t mask, auto visit) {
  if (mask == ~std::uint64_t{0}) return visit(0, 64);
  for (; mask != 0; mask &= mask + (mask & -mask)) {
    const unsigned first = std::countr_zero(mask);
    visit(first, std::countr_one(mask >> first));
  }
}

}  // namespace

std::byte* Draft::Line::home() const {
  return reinterpret_cast<std::byte*>(number * kLineBytes);  // NOLINT(performance-no-int-to-ptr)
}

void Draft::start(const Allocations& followed) {
  followed_ = &followed;
  uses_.assign(followed.size(), 0);
  discovered_.clear();
  slots_.assign(std::max(std::bit_ceil(2 * lines_.size()), kLeastSlots), 0);
  lines_.clear();
  latest_ = nullptr;
  reductions_.clear();
  spoilt_ = false;
}

bool Draft::takes(const GlobalMemory::Allocation& allocation, Use use) {
  // The host would see writes late, and the pager would take a mistaken read for a touch of its page.
  if (allocation.region == GlobalMemory::Region::kHost) spoil();
  const auto found = std::ranges::find(*followed_, &allocation);
  if (found == followed_->end()) {
    if (use == Use::kRead) return false;
    if (std::ranges::count(discovered_, &allocation) == 0) discovered_.push_back(&allocation);
    spoil();
    return false;
  }
  // Reductions keep their order among themselves, but not with other accesses.
  std::uint8_t& uses = uses_[found - followed_->begin()];
  uses |= bit(static_cast<unsigned>(use));
  if (uses > bit(static_cast<unsigned>(Use::kReduce))) spoil();
  if (lines_.size() > kMostLines || reductions_.size() > kMostReductions) spoil();
  return !spoilt_;
}

std::uint32_t& Draft::slot(std::uintptr_t number) {
  for (std::size_t place = number * 0x9e37'79b9'7f4a'7c15 >> 32;; ++place) {
    std::uint32_t& slot = slots_[place & (slots_.size() - 1)];
    if (slot == 0 || lines_[slot - 1].number == number) return slot;
  }
}

void Draft::grow() {
  slots_.assign(2 * slots_.size(), 0);
  for (std::uint32_t index = 0; index < lines_.size(); ++index) slot(lines_[index].number) = index + 1;
}

Draft::Line& Draft::line(std::uintptr_t number) {
  std::uint32_t& place = slot(number);
  if (place != 0) return lines_[place - 1];
  lines_.emplace_back(number);
  place = lines_.size();
  if (2 * lines_.size() > slots_.size()) grow();
  return lines_.back();
}

// `visit` gets a line, where the bytes begin in it, how many lie in it, and how many came before.
[[gnu::always_inline]] inline void Draft::each_line(const std::byte* home, std::size_t bytes, auto visit) {
  for (std::size_t done = 0, count = 0; done < bytes; done += count) {
    const auto address = reinterpret_cast<std::uintptr_t>(home + done);
    const unsigned first = address % kLineBytes;
    count = std::min<std::size_t>(bytes - done, kLineBytes - first);
    if (latest_ == nullptr || latest_->number != address / kLineBytes) latest_ = &line(address / kLineBytes);
    visit(*latest_, first, count, done);
  }
}

void Draft::read(std::byte* home, std::span<std::byte> bytes) {
  each_line(home, bytes.size(), [&](Line& line, unsigned first, unsigned count, std::size_t done) {
    const ByteMask missing = low_bits(count) << first & ~(line.read | line.written);
    line.read |= missing;
    each_run(missing, [&](unsigned at, unsigned length) {
      fetch(line.home() + at, &line.seen[at], length);
      copy_bytes(&line.value[at], &line.seen[at], length);
    });
    copy_bytes(&bytes[done], &line.value[first], count);
  });
}

void Draft::write(std::byte* home, std::span<const std::byte> bytes) {
  each_line(home, bytes.size(), [&](Line& line, unsigned first, unsigned count, std::size_t done) {
    line.written |= low_bits(count) << first;
    copy_bytes(&line.value[first], &bytes[done], count);
  });
}

void Draft::reduce(std::byte* home, const Access& access, const Words& operand) {
  reductions_.push_back({home, &access, operand});
}

bool Draft::holds() const {
  bool same = true;
  for (const Line& line : lines_) {
    each_run(line.read, [&](unsigned at, unsigned length) {
      same = same && std::memcmp(line.home() + at, &line.seen[at], length) == 0;
    });
  }
  return same;
}

void Draft::commit() const {
  for (const Line& line : lines_) {
    each_run(line.written,
             [&](unsigned at, unsigned length) { publish(line.home() + at, &line.value[at], length); });
  }
  for (const auto& [home, access, operand] : reductions_) {
    Words value{};
    std::memcpy(value.data(), home, access->bytes);
    value = updated(*access, value, operand, {});
    publish(home, reinterpret_cast<const std::byte*>(value.data()), access->bytes);
  }
}

}  // namespace heddle::reference
