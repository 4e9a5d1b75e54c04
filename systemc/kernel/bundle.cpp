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

// The host is little-endian.
std::uint64_t load(const std::byte* bytes, std::size_t count) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes, count);
  return value;
}

std::string label(const Field& field, unsigned index) {
  return field.is_list ? fmt::format("{}[{}]", field.name, index) : std::string(field.name);
}

std::string value_text(const Field& field, const std::byte* bytes) {
  const std::uint64_t value = load(bytes, field.word_bytes);
  if (value < field.value_names.size()) return std::string(field.value_names[value]);
  return value < 10 ? fmt::format("{}", value) : fmt::format("{:#x}", value);
}

void check_fits(const Layout& layout, const Field& field, unsigned index, std::uint64_t value) {
  const bool too_wide = value > low_bits(field.width);
  if (!too_wide && (field.value_names.empty() || value < field.value_names.size())) return;
  throw std::runtime_error(
      fmt::format("{}.{} is {}, which {}", layout.name, label(field, index), value,
                  too_wide ? fmt::format("does not fit in {} bits", field.width) : "is none of its values"));
}

void pack_at(const Layout& layout, const void* bundle, std::span<std::uint32_t> bits, unsigned& position) {
  const auto put = [&](std::uint64_t value, unsigned width) {
    const std::uint64_t shifted = (value & low_bits(width)) << position % 32;
    bits[position / 32] |= shifted;
    if (shifted >> 32 != 0) bits[position / 32 + 1] |= shifted >> 32;
    position += width;
  };
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      const std::byte* item = item_of(field, bundle, index);
      if (field.bundle != nullptr) {
        pack_at(*field.bundle, item, bits, position);
        continue;
      }
      if (!field.is_wide()) check_fits(layout, field, index, load(item, field.item_bytes));
      for (unsigned done = 0; done < field.width; done += 32)
        put(load(item + done / 8, std::min<std::size_t>(4, field.item_bytes - done / 8)),
            std::min(32U, field.width - done));
    }
  }
}

void unpack_at(const Layout& layout, std::span<const std::uint32_t> bits, void* bundle, unsigned& position) {
  const auto take = [&](unsigned width) {
    std::uint64_t pair = bits[position / 32];
    if (position % 32 + width > 32) pair |= std::uint64_t{bits[position / 32 + 1]} << 32;
    return static_cast<std::uint32_t>(pair >> std::exchange(position, position + width) % 32 &
                                      low_bits(width));
  };
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      auto* item = const_cast<std::byte*>(item_of(field, bundle, index));
      if (field.bundle != nullptr) {
        unpack_at(*field.bundle, bits, item, position);
        continue;
      }
      std::memset(item, 0, field.item_bytes);
      for (unsigned done = 0; done < field.width; done += 32) {
        const std::uint32_t word = take(std::min(32U, field.width - done));
        std::memcpy(item + done / 8, &word, std::min<std::size_t>(4, field.item_bytes - done / 8));
      }
      if (!field.is_wide()) check_fits(layout, field, index, load(item, field.item_bytes));
    }
  }
}

template <class Word>
void trace_word(sc_core::sc_trace_file* file, const std::byte* word, const std::string& path,
                unsigned width) {
  sc_core::sc_trace(file, *reinterpret_cast<const Word*>(word), path, static_cast<int>(width));
}

void trace_word(sc_core::sc_trace_file* file, const Field& field, const std::byte* word,
                const std::string& path) {
  const unsigned width = field.is_wide() ? 8 * field.word_bytes : field.width;
  if (width == 1 && field.word_bytes == 1)
    return sc_core::sc_trace(file, *reinterpret_cast<const bool*>(word), path);
  if (field.word_bytes == 1) return trace_word<unsigned char>(file, word, path, width);
  if (field.word_bytes == 2) return trace_word<std::uint16_t>(file, word, path, width);
  if (field.word_bytes == 4) return trace_word<std::uint32_t>(file, word, path, width);
  trace_word<std::uint64_t>(file, word, path, width);
}

}  // namespace

Layout bundles::make_layout(const std::type_info& type, std::vector<Field> fields) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  const std::string name = demangled.get();
  Layout layout{name.substr(name.rfind(':') + 1), std::move(fields)};
  for (Field& field : layout.fields) {
    layout.width += field.width * field.count;
    for (unsigned index = 0; index < field.count; ++index)
      field.item_names.push_back(std::string(field.name) + (field.is_list ? std::to_string(index) : ""));
  }
  return layout;
}

void bundles::pack(const Layout& layout, const void* bundle, Bits& bits) {
  bits.assign(divide_up(layout.width, 32), 0);
  unsigned position = 0;
  pack_at(layout, bundle, bits, position);
}

void bundles::unpack(const Layout& layout, std::span<const std::uint32_t> bits, void* bundle) {
  if (32 * bits.size() < layout.width) {
    throw std::runtime_error(
        fmt::format("a {} has {} bits, but only {} were given", layout.name, layout.width, 32 * bits.size()));
  }
  unsigned position = 0;
  unpack_at(layout, bits, bundle, position);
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
