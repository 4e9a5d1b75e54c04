#pragma once

// The fields of a packed bundle, for code that does not know its type.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/bundle.h"

namespace heddle {

// One integer of a bundle: a field, an item of a list, or a word of a wide value.
struct Leaf {
  std::string name;  // "op.rows.guard", "values[0][31]"
  const Field* field = nullptr;
  unsigned position = 0, width = 0;  // in the packed bits
  unsigned offset = 0, bytes = 0;    // in the struct

  std::uint64_t of(const Bits& bits) const;
};

// Lowest first.
const std::vector<Leaf>& leaves_of(const Layout& layout);
// Null if there is none.
const Leaf* find_leaf(const Layout& layout, std::string_view name);

// As bundles::pack and unpack, but an enum may have a value that has no name.
void pack_loosely(const Layout& layout, const void* bundle, Bits& bits);
void unpack_loosely(const Layout& layout, const Bits& bits, void* bundle);

// Reads and writes no word that holds none of the bits.
void copy_bits(std::uint32_t* to, unsigned to_position, const std::uint32_t* from, unsigned from_position,
               unsigned width);

}  // namespace heddle
