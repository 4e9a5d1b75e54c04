#include "testbench/tools/launch/tensor_map_argument.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/machine/tensor_map.h"

namespace heddle {
namespace {

// Fills `count` places from the key's list, if the table has the key.
template <class T>
void read_list(const TomlValue& table, const char* key, T* places, std::size_t count) {
  const TomlValue* list = table.find(key);
  if (list == nullptr) return;
  const std::vector<const TomlValue*> items = list->items();
  if (items.size() != count)
    list->fail(fmt::format("'{}' must have {} number{}", list->name(), count, count == 1 ? "" : "s"));
  for (const TomlValue* item : items)
    *places++ = item->integer(std::is_signed_v<T> ? INT32_MIN : 0, sizeof(T) == 4 ? INT32_MAX : INT64_MAX);
}

// CUDA numbers these settings in the order of their sizes.
unsigned read_setting(const TomlValue& table, const char* key, const std::vector<std::int64_t>& sizes) {
  const TomlValue* value = table.find(key);
  if (value == nullptr) return 0;
  const auto found = std::ranges::find(sizes, value->integer());
  if (found != sizes.end()) return found - sizes.begin();
  std::string choices;
  for (const std::int64_t size : sizes) choices += fmt::format("{}{}", choices.empty() ? "" : ", ", size);
  value->fail(fmt::format("'{}' must be one of {}", value->name(), choices));
}

void read_im2col(const TomlValue& table, TensorMap& map) {
  table.allow_only({"pixels", "lower", "upper"});
  if (map.rank < 3) table.fail("an im2col tensor needs at least 3 dimensions");
  map.im2col = true;
  map.pixels = table.at("pixels").integer(0, INT32_MAX);
  read_list(table, "lower", map.lower_corner.data(), map.rank - 2);
  read_list(table, "upper", map.upper_corner.data(), map.rank - 2);
}

}  // namespace

bool is_tensor_map(const TomlValue& value) {
  return value.is(TomlValue::Kind::kTable) && value.find("tensor") != nullptr;
}

std::string tensor_map_argument(const TomlValue& table, const AddressOf& address_of) {
  table.allow_only({"tensor", "offset", "type", "sizes", "strides", "box", "steps", "swizzle", "interleave",
                    "l2_promotion", "fill", "im2col"});
  TensorMap map{.address = address_of(table.at("tensor")),
                .rank = static_cast<unsigned>(table.at("sizes").items().size()),
                .interleave = read_setting(table, "interleave", {0, 16, 32}),
                .swizzle = read_setting(table, "swizzle", {0, 32, 64, 128}),
                .promotion = read_setting(table, "l2_promotion", {0, 64, 128, 256})};
  if (map.rank == 0 || map.rank > kMaxTensorRank)
    table.at("sizes").fail("a tensor has one to five dimensions");
  map.set_cuda_type(table.at("type").choice(
      {"u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32_ftz", "tf32", "tf32_ftz"},
      {{"s8", "u8"}, {"s16", "u16"}, {"e4m3", "u8"}, {"e5m2", "u8"}}));
  if (const TomlValue* offset = table.find("offset")) map.address += offset->integer(0);
  if (const TomlValue* fill = table.find("fill")) map.fills_with_nan = fill->choice({"zero", "nan"}) == 1;
  if (const TomlValue* im2col = table.find("im2col")) read_im2col(*im2col, map);

  read_list(table, "sizes", map.sizes.data(), map.rank);
  for (unsigned dimension = 1; dimension < map.rank; ++dimension)
    map.strides[dimension] =
        map.sizes[dimension - 1] * (dimension == 1 ? map.unit_bytes() : map.strides[dimension - 1]);
  read_list(table, "strides", &map.strides[1], map.rank - 1);
  table.at("box");
  read_list(table, "box", map.box.data(), map.im2col ? 1 : map.rank);
  read_list(table, "steps", map.steps.data(), map.rank);

  if (const std::string flaw = encoding_flaw_of(map, kLargestBoxBytes); !flaw.empty())
    table.fail("this is a bad tensor map: " + flaw);
  const TensorMapBytes bytes = pack(map);
  return {bytes.begin(), bytes.end()};
}

}  // namespace heddle
