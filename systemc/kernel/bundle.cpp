#include "heddle/bundle.h"

#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <fmt/core.h>
#include <memory>
#include <stdexcept>

#include "isa/support/bits.h"
#include "systemc/kernel/signals.h"

namespace heddle {
namespace {

const std::byte* item_of(const Field& field, const void* bundle, unsigned index) {
  return static_cast<const std::byte*>(bundle) + field.offset + index * field.item_bytes;
}

template <class Word>
Word load_word(const std::byte* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

[[gnu::always_inline]] inline std::uint64_t load(const std::byte* bytes, std::size_t count) {
  if (count == 1) return load_word<std::uint8_t>(bytes);
  if (count == 2) return load_word<std::uint16_t>(bytes);
  return count == 4 ? load_word<std::uint32_t>(bytes) : load_word<std::uint64_t>(bytes);
}

// The host is little-endian.
[[gnu::always_inline]] inline void store(std::byte* bytes, std::size_t count, std::uint64_t value) {
  if (count == 1) {
    std::memcpy(bytes, &value, 1);
  } else if (count == 2) {
    std::memcpy(bytes, &value, 2);
  } else if (count == 4) {
    std::memcpy(bytes, &value, 4);
  } else {
    std::memcpy(bytes, &value, 8);
  }
}

std::string label(const Field& field, unsigned index) {
  return field.is_list ? fmt::format("{}[{}]", field.name, index) : std::string(field.name);
}

std::int64_t as_signed(std::uint64_t value, unsigned width) {
  return static_cast<std::int64_t>(value << (64 - width)) >> (64 - width);
}

std::string value_text(const Field& field, const std::byte* bytes) {
  const std::uint64_t value = load(bytes, field.word_bytes);
  if (field.is_signed) return std::to_string(as_signed(value, 8 * field.word_bytes));
  if (value < field.value_names.size()) return std::string(field.value_names[value]);
  return value < 10 ? fmt::format("{}", value) : fmt::format("{:#x}", value);
}

[[noreturn]] void refuse(const Layout& layout, const Field& field, unsigned index, auto value) {
  const bool too_wide = field.is_signed || std::cmp_greater(value, low_bits(field.width));
  const std::string why =
      too_wide ? fmt::format("does not fit in {} bits", field.width) : "is none of its values";
  throw std::runtime_error(
      fmt::format("{}.{} is {}, which {}", layout.name, label(field, index), value, why));
}

std::uint64_t largest_value(const Field& field) {
  const std::uint64_t by_name = field.value_names.empty() ? ~std::uint64_t{0} : field.value_names.size() - 1;
  return std::min(by_name, low_bits(field.width - (field.is_signed ? 1 : 0)));
}

// Of the values above the largest, only a negative one that fits has bits.
std::uint64_t bits_of_negative(const Layout& layout, const Field& field, unsigned index,
                               std::uint64_t value) {
  if (!field.is_signed) refuse(layout, field, index, value);
  const std::int64_t number = as_signed(value, 8 * field.item_bytes);
  if (as_signed(value, field.width) != number) refuse(layout, field, index, number);
  return value & low_bits(field.width);
}

__extension__ using Pending = unsigned __int128;

class BitWriter {
 public:
  explicit BitWriter(std::uint32_t* words) : next_(words) {}

  void put(std::uint64_t value, unsigned width) {
    pending_ |= Pending{value} << count_;
    for (count_ += width; count_ >= 32; count_ -= 32, pending_ >>= 32) *next_++ = pending_;
  }
  // All have the same shift, so the loop vectorizes.
  void put_bytes(const std::byte* bytes, std::size_t count) {
    const std::size_t words = count / 4;
    if (words != 0) {
      std::uint32_t* const out = next_;
      const unsigned shift = count_;
      const auto word = [=](std::size_t index) { return load_word<std::uint32_t>(bytes + 4 * index); };
      const auto high_part = [=](std::size_t index) { return word(index) >> 1 >> (31 - shift); };
      out[0] = pending_ | word(0) << shift;
      for (std::size_t index = 1; index < words; ++index)
        out[index] = word(index) << shift | high_part(index - 1);
      pending_ = high_part(words - 1);
      next_ += words;
    }
    for (std::size_t index = 4 * words; index < count; ++index) put(load(bytes + index, 1), 8);
  }
  void finish() {
    if (count_ != 0) *next_ = pending_;
  }

 private:
  std::uint32_t* next_;
  Pending pending_ = 0;
  unsigned count_ = 0;
};

class BitReader {
 public:
  explicit BitReader(const std::uint32_t* words) : next_(words) {}

  std::uint64_t take(unsigned width) {
    for (; count_ < width; count_ += 32) pending_ |= Pending{*next_++} << count_;
    count_ -= width;
    return std::exchange(pending_, pending_ >> width) & low_bits(width);
  }
  void take_bytes(std::byte* bytes, std::size_t count) {
    const std::size_t words = count / 4;
    if (words != 0) {
      const std::uint32_t* const in = next_;
      const unsigned shift = count_;
      const auto high_part = [=](std::size_t index) { return in[index] >> 1 >> (31 - shift); };
      store(bytes, 4, pending_ | in[0] << shift);
      for (std::size_t index = 1; index < words; ++index) {
        const std::uint32_t word = in[index] << shift | high_part(index - 1);
        std::memcpy(bytes + 4 * index, &word, sizeof word);
      }
      pending_ = high_part(words - 1);
      next_ += words;
    }
    for (std::size_t index = 4 * words; index < count; ++index) store(bytes + index, 1, take(8));
  }

 private:
  const std::uint32_t* next_;
  Pending pending_ = 0;
  unsigned count_ = 0;
};

void pack_into(BitWriter& writer, const Layout& layout, const void* bundle) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte* item = item_of(field, bundle, index);
      if (field.bundle != nullptr) {
        pack_into(writer, *field.bundle, item);
      } else if (field.is_wide()) {
        writer.put_bytes(item, field.item_bytes);
      } else {
        const std::uint64_t value = load(item, field.item_bytes);
        writer.put(value <= largest_value(field) ? value : bits_of_negative(layout, field, index, value),
                   field.width);
      }
    }
  }
}

void unpack_from(BitReader& reader, const Layout& layout, void* bundle) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      auto* item = const_cast<std::byte*>(item_of(field, bundle, index));
      if (field.bundle != nullptr) {
        unpack_from(reader, *field.bundle, item);
      } else if (field.is_wide()) {
        reader.take_bytes(item, field.item_bytes);
      } else {
        std::uint64_t value = reader.take(field.width);
        if (value > largest_value(field)) {
          if (!field.is_signed) refuse(layout, field, index, value);
          value = as_signed(value, field.width);
        }
        store(item, field.item_bytes, value);
      }
    }
  }
}

template <class Unsigned, class Signed>
void trace_word(sc_core::sc_trace_file* file, const std::byte* word, const std::string& path, int width,
                bool is_signed) {
  if (is_signed) return sc_core::sc_trace(file, *reinterpret_cast<const Signed*>(word), path, width);
  sc_core::sc_trace(file, *reinterpret_cast<const Unsigned*>(word), path, width);
}

void trace_word(sc_core::sc_trace_file* file, const Field& field, const std::byte* word,
                const std::string& path) {
  const auto width = static_cast<int>(field.is_wide() ? 8 * field.word_bytes : field.width);
  const bool sign = field.is_signed;
  if (width == 1 && field.word_bytes == 1 && !sign)
    return sc_core::sc_trace(file, *reinterpret_cast<const bool*>(word), path);
  if (field.word_bytes == 1) return trace_word<unsigned char, char>(file, word, path, width, sign);
  if (field.word_bytes == 2) return trace_word<std::uint16_t, std::int16_t>(file, word, path, width, sign);
  if (field.word_bytes == 4) return trace_word<std::uint32_t, std::int32_t>(file, word, path, width, sign);
  trace_word<std::uint64_t, std::int64_t>(file, word, path, width, sign);
}

}  // namespace

Layout bundles::make_layout(const std::type_info& type, std::vector<Field> fields) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  const std::string name = demangled.get();
  Layout layout{name.substr(name.rfind(':') + 1), std::move(fields)};
  for (Field& field : layout.fields) {
    if (field.bundle == nullptr && field.width > 8 * field.item_bytes) {
      throw std::logic_error(fmt::format("{}.{} is listed with {} bits, but its type has only {}",
                                         layout.name, field.name, field.width, 8 * field.item_bytes));
    }
    layout.width += field.width * field.count;
    for (unsigned index = 0; index < field.count; ++index)
      field.item_names.push_back(std::string(field.name) + (field.is_list ? std::to_string(index) : ""));
  }
  return layout;
}

void bundles::pack(const Layout& layout, const void* bundle, Bits& bits) {
  bits.resize(divide_up(layout.width, 32));
  BitWriter writer(bits.data());
  pack_into(writer, layout, bundle);
  writer.finish();
}

void bundles::unpack(const Layout& layout, std::span<const std::uint32_t> bits, void* bundle) {
  if (32 * bits.size() < layout.width) {
    throw std::runtime_error(
        fmt::format("a {} has {} bits, but only {} were given", layout.name, layout.width, 32 * bits.size()));
  }
  BitReader reader(bits.data());
  unpack_from(reader, layout, bundle);
}

bool bundles::equal(const Layout& layout, const void* first, const void* second) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte *one = item_of(field, first, index), *other = item_of(field, second, index);
      if (field.bundle != nullptr ? !equal(*field.bundle, one, other)
                                  : std::memcmp(one, other, field.item_bytes) != 0) {
        return false;
      }
    }
  }
  return true;
}

std::optional<Difference> bundles::compare(const Layout& layout, const void* first, const void* second) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte *one = item_of(field, first, index), *other = item_of(field, second, index);
      if (field.bundle != nullptr) {
        std::optional<Difference> inner = compare(*field.bundle, one, other);
        if (!inner) continue;
        inner->field.insert(0, label(field, index) + ".");
        return inner;
      }
      for (std::size_t offset = 0; offset < field.item_bytes; offset += field.word_bytes) {
        if (std::memcmp(one + offset, other + offset, field.word_bytes) == 0) continue;
        const std::string word = field.is_wide() ? fmt::format("[{}]", offset / field.word_bytes) : "";
        return Difference{label(field, index) + word, value_text(field, one + offset),
                          value_text(field, other + offset)};
      }
    }
  }
  return std::nullopt;
}

void bundles::print(std::ostream& out, const Layout& layout, const void* bundle) {
  out << '{';
  for (const Field& field : layout.fields) {
    out << (&field == layout.fields.data() ? "" : " ") << field.name << '=' << (field.is_list ? "[" : "");
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte* item = item_of(field, bundle, index);
      out << (index == 0 ? "" : " ");
      if (field.bundle != nullptr) {
        print(out, *field.bundle, item);
        continue;
      }
      out << (field.is_wide() ? "[" : "");
      for (std::size_t offset = 0; offset < field.item_bytes; offset += field.word_bytes)
        out << (offset == 0 ? "" : " ") << value_text(field, item + offset);
      out << (field.is_wide() ? "]" : "");
    }
    out << (field.is_list ? "]" : "");
  }
  out << '}';
}

// A wide value becomes a scope with a signal for each word.
void bundles::trace(sc_core::sc_trace_file* file, const Layout& layout, const void* bundle,
                    const std::string& path) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte* item = item_of(field, bundle, index);
      const std::string name = fmt::format("{}.{}", path, field.item_names[index]);
      if (field.bundle != nullptr) {
        trace(file, *field.bundle, item, name);
        continue;
      }
      for (std::size_t word = 0; word < field.item_bytes / field.word_bytes; ++word) {
        trace_word(file, field, item + word * field.word_bytes,
                   field.is_wide() ? fmt::format("{}.word{}", name, word) : name);
      }
    }
  }
}

void show_fields(SignalSink& sink, const Layout& layout, const void* bundle) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte* item = item_of(field, bundle, index);
      const std::string_view name = field.item_names[index];
      if (field.bundle != nullptr) {
        if (sink.enter(name)) show_fields(sink, *field.bundle, item);
        sink.leave();
      } else if (field.is_wide()) {
        sink.wide(name, {item, field.item_bytes});
      } else if (const std::uint64_t value = load(item, field.item_bytes); field.value_names.empty()) {
        sink.bits(name, field.width, value);
      } else {
        sink.text(name, value < field.value_names.size() ? field.value_names[value] : "?");
      }
    }
  }
}

}  // namespace heddle
