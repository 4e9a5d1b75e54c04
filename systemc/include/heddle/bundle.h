#pragma once

// A bundle is a message between two blocks: a struct with one complete list of its fields.
//
//   struct Redirect {
//     std::uint32_t pc = 0;
//     std::uint8_t warp = 0;
//     static constexpr void fields(auto& self, auto visit) {
//       visit("pc", self.pc), visit("warp", self.warp, 6);
//     }
//   };
//
// Packing, comparison, printing, waveforms, the SystemVerilog package and the manual's tables come from that
// list. A member is an integer, an enum, another bundle, or a std::array of these. Without a width, an
// integer has all its bits and an enum as many as its names need. An array of integers without a width, such
// as a word for each lane, is one wide value; any other array is a list, and a list of lists is one long
// list. Signed integers are packed in two's complement.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <systemc>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "heddle/types.h"

namespace heddle {

template <class T>
concept Bundle = requires(T& bundle) { T::fields(bundle, [](auto&&...) {}); };

// An enum in a bundle specializes this with the names of its values, in order.
template <class Enum>
inline constexpr std::array<std::string_view, 0> kValueNames{};

struct Layout;

// One member of a bundle, with `count` items if it is a list.
struct Field {
  std::string_view name;
  unsigned width = 0;  // of an item, in bits
  unsigned count = 1;
  bool is_list = false, is_signed = false;
  const Layout* bundle = nullptr;                 // if the items are bundles
  std::span<const std::string_view> value_names;  // if they are enums
  std::vector<std::string> item_names;            // as signals: "rows0", "rows1"
  // Where the struct keeps it. A wide value is an array of integers, each `word_bytes` long.
  std::size_t offset = 0, item_bytes = 0, word_bytes = 0;

  bool is_wide() const { return bundle == nullptr && word_bytes != item_bytes; }
};

// The field list of a bundle, as data. When packed, the first field and the first item are lowest.
struct Layout {
  std::string name;
  std::vector<Field> fields;
  unsigned width = 0;
};

// A packed bundle, with the lowest word first.
using Bits = std::vector<std::uint32_t>;

// The first place where two bundles differ, such as "rows[2]", with both values as text.
struct Difference {
  std::string field, first, second;
};

namespace bundles {

HEDDLE_API Layout make_layout(const std::type_info& type, std::vector<Field> fields);
HEDDLE_API void pack(const Layout& layout, const void* bundle, Bits& bits);
HEDDLE_API void unpack(const Layout& layout, std::span<const std::uint32_t> bits, void* bundle);
HEDDLE_API bool equal(const Layout& layout, const void* first, const void* second);
HEDDLE_API std::optional<Difference> compare(const Layout& layout, const void* first, const void* second);
HEDDLE_API void print(std::ostream& out, const Layout& layout, const void* bundle);
HEDDLE_API void trace(sc_core::sc_trace_file* file, const Layout& layout, const void* bundle,
                      const std::string& path);

struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, class... Members>
constexpr std::size_t count_members() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return count_members<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

}  // namespace bundles

// Whether the bundle's list names each of its members, and none twice.
template <Bundle T>
constexpr bool lists_every_member() {
  constexpr std::size_t kMembers = bundles::count_members<T>();
  T sample{};
  std::array<const void*, kMembers> listed{};
  std::size_t count = 0;
  bool repeats = false;
  T::fields(sample, [&](std::string_view, auto& member, unsigned = 0) {
    repeats |= count == kMembers || std::ranges::count(listed, static_cast<const void*>(&member)) != 0;
    if (!repeats) listed[count++] = &member;
  });
  return !repeats && count == kMembers;
}

template <Bundle T>
const Layout& layout_of();

namespace bundles {

template <class Member>
Field describe(unsigned width) {
  Field field{.width = width, .item_bytes = sizeof(Member), .word_bytes = sizeof(Member)};
  if constexpr (Bundle<Member>) {
    field.bundle = &layout_of<Member>();
    field.width = field.bundle->width;
  } else if constexpr (std::is_enum_v<Member>) {
    static_assert(!kValueNames<Member>.empty(), "an enum in a bundle needs kValueNames");
    field.value_names = kValueNames<Member>;
    if (width == 0) field.width = std::bit_width(kValueNames<Member>.size() - 1);
  } else if constexpr (std::is_integral_v<Member>) {
    if (width == 0) field.width = 8 * sizeof(Member);
    if (std::is_same_v<Member, bool>) field.width = 1;
    field.is_signed = std::is_signed_v<Member>;
  } else {
    using Item = typename Member::value_type;
    if (std::is_integral_v<Item> && !std::is_same_v<Item, bool> && width == 0) {
      field.width = 8 * sizeof(Member);
      field.word_bytes = sizeof(Item);
    } else {
      field = describe<Item>(width);
      field.count *= sizeof(Member) / sizeof(Item);
      field.is_list = true;
    }
  }
  return field;
}

}  // namespace bundles

template <Bundle T>
const Layout& layout_of() {
  static_assert(lists_every_member<T>(), "a bundle's fields() must list each of its members once");
  static const Layout kLayout = [] {
    T sample{};
    std::vector<Field> fields;
    T::fields(sample, [&]<class Member>(std::string_view name, Member& member, unsigned width = 0) {
      Field& field = fields.emplace_back(bundles::describe<Member>(width));
      field.name = name;
      field.offset = reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&sample);
    });
    return bundles::make_layout(typeid(T), std::move(fields));
  }();
  return kLayout;
}

// Throws std::runtime_error, which names the field, if a value is too wide or is no value of its enum.
template <Bundle T>
Bits pack(const T& bundle) {
  Bits bits;
  bundles::pack(layout_of<T>(), &bundle, bits);
  return bits;
}

template <Bundle T>
T unpack(std::span<const std::uint32_t> bits) {
  T bundle{};
  bundles::unpack(layout_of<T>(), bits, &bundle);
  return bundle;
}

template <Bundle T>
std::optional<Difference> compare(const T& first, const T& second) {
  return bundles::compare(layout_of<T>(), &first, &second);
}

// With these three, a bundle can be the value of an sc_signal.
template <Bundle T>
bool operator==(const T& first, const T& second) {
  return bundles::equal(layout_of<T>(), &first, &second);
}

template <Bundle T>
std::ostream& operator<<(std::ostream& out, const T& bundle) {
  bundles::print(out, layout_of<T>(), &bundle);
  return out;
}

template <Bundle T>
void sc_trace(sc_core::sc_trace_file* file, const T& bundle, const std::string& path) {
  bundles::trace(file, layout_of<T>(), &bundle, path);
}

}  // namespace heddle
