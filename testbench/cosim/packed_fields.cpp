#include "testbench/cosim/packed_fields.h"

#include <array>
#include <cstring>
#include <fmt/core.h>
#include <map>
#include <mutex>

#include "isa/support/bits.h"

namespace heddle {
namespace {

void add_leaves(const Layout& layout, const std::string& prefix, unsigned offset, std::vector<Leaf>& leaves) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::string name =
          fmt::format("{}{}{}", prefix, field.name, field.is_list ? fmt::format("[{}]", index) : "");
      const unsigned item = offset + field.offset + index * field.item_bytes;
      if (field.bundle != nullptr) {
        add_leaves(*field.bundle, name + ".", item, leaves);
        continue;
      }
      const unsigned bytes = field.word_bytes;
      for (unsigned word = 0; word < field.item_bytes / bytes; ++word) {
        const unsigned position = leaves.empty() ? 0 : leaves.back().position + leaves.back().width;
        leaves.push_back({field.is_wide() ? fmt::format("{}[{}]", name, word) : name, &field, position,
                          field.is_wide() ? 8 * bytes : field.width, item + word * bytes, bytes});
      }
    }
  }
}

const std::vector<Leaf>& shared_leaves_of(const Layout& layout) {
  static std::map<const Layout*, std::vector<Leaf>> known;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::vector<Leaf>& leaves = known[&layout];
  if (leaves.empty()) add_leaves(layout, "", 0, leaves);
  return leaves;
}

}  // namespace

std::uint64_t Leaf::of(const Bits& bits) const {
  std::array<std::uint32_t, 2> halves{};
  copy_bits(halves.data(), 0, bits.data(), position, width);
  return std::bit_cast<std::uint64_t>(halves);
}

// It is asked for nearly every item, so each thread remembers the answers, and takes no lock for them.
const std::vector<Leaf>& leaves_of(const Layout& layout) {
  thread_local std::map<const Layout*, const std::vector<Leaf>*> remembered;
  const std::vector<Leaf>*& leaves = remembered[&layout];
  if (leaves == nullptr) leaves = &shared_leaves_of(layout);
  return *leaves;
}

const Leaf* find_leaf(const Layout& layout, std::string_view name) {
  const std::vector<Leaf>& leaves = leaves_of(layout);
  const auto found = std::ranges::find(leaves, name, &Leaf::name);
  return found != leaves.end() ? &*found : nullptr;
}

void pack_loosely(const Layout& layout, const void* bundle, Bits& bits) {
  bits.assign(divide_up(layout.width, 32), 0);
  for (const Leaf& leaf : leaves_of(layout)) {
    std::array<std::uint32_t, 2> value{};
    std::memcpy(value.data(), static_cast<const std::byte*>(bundle) + leaf.offset, leaf.bytes);
    copy_bits(bits.data(), leaf.position, value.data(), 0, leaf.width);
  }
}

void unpack_loosely(const Layout& layout, const Bits& bits, void* bundle) {
  try {
    return bundles::unpack(layout, bits, bundle);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the slow way takes any value
  }
  for (const Leaf& leaf : leaves_of(layout)) {
    const std::uint64_t value = leaf.of(bits);
    std::memcpy(static_cast<std::byte*>(bundle) + leaf.offset, &value, leaf.bytes);
  }
}

void copy_bits(std::uint32_t* to, unsigned to_position, const std::uint32_t* from, unsigned from_position,
               unsigned width) {
  while (width != 0) {
    const unsigned to_shift = to_position % 32, from_shift = from_position % 32;
    const unsigned count = std::min(width, 32 - to_shift);
    std::uint64_t value = from[from_position / 32];
    if (from_shift + count > 32) value |= std::uint64_t{from[from_position / 32 + 1]} << 32;
    const auto mask = static_cast<std::uint32_t>(low_bits(count) << to_shift);
    std::uint32_t& word = to[to_position / 32];
    word = (word & ~mask) | (static_cast<std::uint32_t>(value >> from_shift << to_shift) & mask);
    to_position += count, from_position += count, width -= count;
  }
}

}  // namespace heddle
