#include "testbench/cosim/bundle_pins.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <stdexcept>

#include "systemc/host/io/names.h"

namespace heddle {
namespace {

template <class Integer>
std::uint64_t load_as(const std::uint8_t* place) {
  Integer value = 0;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// A fixed size for each case keeps these from calling memcpy. The host is little-endian.
std::uint64_t load(const std::uint8_t* place, unsigned bytes) {
  if (bytes == 1) return *place;
  if (bytes == 2) return load_as<std::uint16_t>(place);
  return bytes == 4 ? load_as<std::uint32_t>(place) : load_as<std::uint64_t>(place);
}

void store(std::uint8_t* place, unsigned bytes, std::uint64_t value) {
  if (bytes == 1) {
    *place = value;
  } else if (bytes == 2) {
    std::memcpy(place, &value, 2);
  } else if (bytes == 4) {
    std::memcpy(place, &value, 4);
  } else {
    std::memcpy(place, &value, 8);
  }
}

// These two go a byte at a time, since a port's storage may end right after its last bit.
std::uint64_t extract(const std::uint8_t* port, unsigned position, unsigned width) {
  const std::uint8_t* byte = port + position / 8;
  std::uint64_t value = *byte >> position % 8;
  for (unsigned done = 8 - position % 8; done < width; done += 8) value |= std::uint64_t{*++byte} << done;
  return value & low_bits(width);
}

void insert(std::uint8_t* port, unsigned position, unsigned width, std::uint64_t value) {
  std::uint8_t* byte = port + position / 8;
  for (unsigned shift = position % 8; width != 0; shift = 0, ++byte) {
    const unsigned count = std::min(width, 8 - shift), mask = low_bits(count) << shift;
    *byte = (*byte & ~mask) | (value << shift & mask);
    value >>= count;
    width -= count;
  }
}

bool names(const std::vector<std::string_view>& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

void check_fields_exist(const Layout& layout, const PinNaming& naming) {
  const auto check = [&](std::string_view name) {
    if (std::ranges::find(layout.fields, name, &Field::name) == layout.fields.end())
      throw std::logic_error(fmt::format("{} has no field '{}'", layout.name, name));
  };
  std::ranges::for_each(naming.only, check);
  std::ranges::for_each(naming.without, check);
  std::ranges::for_each(naming.rules, check, &PinRule::field);
}

// Names the word at `position` of a field, from the outside in: "row 1", "lane 5".
void name_word(const Field& field, unsigned position, const PinRule& rule, std::vector<std::string>& parts) {
  if (field.is_list) parts.push_back(fmt::format("{} {}", rule.item, position / field.width));
  position %= field.width;
  if (field.is_wide()) parts.push_back(fmt::format("{} {}", rule.word, position / (8 * field.word_bytes)));
  if (field.bundle == nullptr) return;
  for (const Field& inner : field.bundle->fields) {
    if (position < inner.width * inner.count) {
      parts.emplace_back(inner.name);
      return name_word(inner, position, {}, parts);
    }
    position -= inner.width * inner.count;
  }
}

}  // namespace

std::uint64_t BundlePins::Wire::get() const { return bytes != 0 ? load(value, bytes) : 0; }

BundlePins::BundlePins(RtlInstance& rtl, const Layout& layout, bool is_output, const PinNaming& naming)
    : slots_(naming.slots) {
  check_fields_exist(layout, naming);
  const auto connect = [&](std::string_view field, std::string_view port, unsigned width) {
    Wire wire{.bytes = RtlInstance::bytes_of(width * slots_), .name = std::string(port)};
    if (port.empty()) wire.name = fmt::format("{}{}_{}", naming.prefix, field, is_output ? 'o' : 'i');
    // To keep the history cheap, it leaves out a wide port while no slot is valid.
    const std::uint8_t* valid = wire.bytes > 8 && valid_.bytes == 1 ? valid_.value : nullptr;
    wire.value = static_cast<std::uint8_t*>(rtl.connect(wire.name, width * slots_, is_output, valid));
    return wire;
  };
  if (naming.has_valid) valid_ = connect("valid", "", 1);
  for (const Field& field : layout.fields) {
    if (names(naming.without, field.name) || (!naming.only.empty() && !names(naming.only, field.name))) {
      has_every_field_ = false;
      continue;
    }
    const auto rule = std::ranges::find(naming.rules, field.name, &PinRule::field);
    Pin& pin = pins_.emplace_back(resolve(field, rule != naming.rules.end() ? *rule : PinRule{}));
    pin.wire = connect(field.name, pin.rule.port, pin.width);
    if (pin.rule.picks_slot) slot_picker_ = pin.first;
  }
}

void BundlePins::add_words(const Field& field, unsigned offset, Pin& pin) {
  for (unsigned index = 0; index < field.count; ++index) {
    const unsigned item = offset + field.offset + index * field.item_bytes;
    if (field.bundle != nullptr) {
      for (const Field& inner : field.bundle->fields) add_words(inner, item, pin);
      continue;
    }
    const unsigned bytes = field.word_bytes, width = field.is_wide() ? 8 * bytes : field.width;
    for (unsigned done = 0; done < field.item_bytes; done += bytes, pin.width += width)
      pin.words.push_back({item + done, bytes, pin.width, width});
  }
}

BundlePins::Pin BundlePins::resolve(const Field& field, const PinRule& rule) const {
  Pin pin{.field = &field, .rule = rule};
  add_words(field, 0, pin);
  if (rule.width != 0 || rule.picks_slot) {
    if (pin.words.size() != 1 || rule.width > pin.width)
      throw std::logic_error(fmt::format("the field '{}' cannot be narrowed to its port", field.name));
    const unsigned width = rule.width != 0 ? rule.width : std::bit_width(low_bits(pin.width) / slots_);
    pin.width = pin.words[0].width = width;
  }
  pin.first = pin.words[0];
  const auto lies_as_on_port = [&](const Word& word) {
    return word.width == 8 * word.bytes && word.position == 8 * (word.offset - pin.first.offset);
  };
  if (slots_ == 1 && pin.words.size() == 1) {
    pin.shape = Shape::kNumber;
  } else if (!rule.picks_slot && std::ranges::all_of(pin.words, lies_as_on_port)) {
    pin.shape = Shape::kBytes;
  }
  return pin;
}

void BundlePins::drive_valid(std::uint64_t slots) {
  if (valid_.bytes != 0) store(valid_.value, valid_.bytes, slots & low_bits(slots_));
}

unsigned BundlePins::slot_of(const void* bundle, unsigned otherwise) const {
  if (!slot_picker_) return otherwise;
  return load(static_cast<const std::uint8_t*>(bundle) + slot_picker_->offset, slot_picker_->bytes) % slots_;
}

void BundlePins::drive(const void* bundle, unsigned slot) {
  if (slot >= slots_) throw std::logic_error("more items were offered than the Verilog's port has slots");
  const auto* bytes = static_cast<const std::uint8_t*>(bundle);
  for (const Pin& pin : pins_) {
    const std::uint8_t* member = bytes + pin.first.offset;
    if (pin.shape == Shape::kNumber) {
      store(pin.wire.value, pin.wire.bytes, load(member, pin.first.bytes) & low_bits(pin.width));
    } else if (pin.shape == Shape::kBytes) {
      std::memcpy(pin.wire.value + slot * pin.width / 8, member, pin.width / 8);
    } else {
      for (const Word& word : pin.words) {
        const std::uint64_t value = load(bytes + word.offset, word.bytes);
        insert(pin.wire.value, slot * pin.width + word.position, word.width,
               pin.rule.picks_slot ? value / slots_ : value);
      }
    }
  }
}

std::uint64_t BundlePins::word_on(const Pin& pin, const Word& word, unsigned slot) const {
  if (pin.shape == Shape::kNumber) return load(pin.wire.value, pin.wire.bytes);
  const unsigned position = slot * pin.width + word.position;
  return pin.shape == Shape::kBytes ? load(pin.wire.value + position / 8, word.bytes)
                                    : extract(pin.wire.value, position, word.width);
}

void BundlePins::sample(void* bundle, unsigned slot) const {
  auto* bytes = static_cast<std::uint8_t*>(bundle);
  for (const Pin& pin : pins_) {
    std::uint8_t* member = bytes + pin.first.offset;
    if (pin.shape == Shape::kNumber) {
      store(member, pin.first.bytes, load(pin.wire.value, pin.wire.bytes));
    } else if (pin.shape == Shape::kBytes) {
      std::memcpy(member, pin.wire.value + slot * pin.width / 8, pin.width / 8);
    } else {
      for (const Word& word : pin.words) {
        const std::uint64_t value = word_on(pin, word, slot);
        store(bytes + word.offset, word.bytes, pin.rule.picks_slot ? value * slots_ + slot : value);
      }
    }
  }
}

std::string BundlePins::signal_at(unsigned offset, unsigned slot) const {
  for (const Pin& pin : pins_) {
    const auto word = std::ranges::find(pin.words, offset, &Word::offset);
    if (word != pin.words.end()) return describe(pin, *word, slot);
  }
  return valid_.name;  // which implies the fields that have no port
}

std::string BundlePins::describe(const Pin& pin, const Word& word, unsigned slot) const {
  if (pin.shape == Shape::kNumber) return pin.wire.name;
  std::vector<std::string> parts;
  if (slots_ > 1) parts.push_back(fmt::format("{} {}", slot_picker_ ? "bank" : "slot", slot));
  name_word(*pin.field, word.position, pin.rule, parts);
  const unsigned low = slot * pin.width + word.position;
  return fmt::format("{}[{}:{}] ({})", pin.wire.name, low + word.width - 1, low, join(parts, ", "));
}

}  // namespace heddle
