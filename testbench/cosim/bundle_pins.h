#pragma once

// Binds a bundle to the ports of a Verilated module, from the bundle's list of fields.
//
// Each field is a port named prefix + field + "_i" or "_o". Lists and nested bundles are packed as
// bundles::pack does. If the bus has several slots, each port is a flat vector of them, slot 0 lowest.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/bundle.h"
#include "testbench/cosim/rtl_instance.h"

namespace heddle {

// What is special about one field. `port`, `width` and `picks_slot` are for ports that depart from the rule.
struct PinRule {
  std::string_view field;
  std::string_view port;    // its whole name
  unsigned width = 0;       // the port has only these low bits
  bool picks_slot = false;  // an item travels in slot `value % slots`, and the port has `value / slots`
  // For reports: what to call an item of a list, and a word of a wide value.
  std::string_view item = "item", word = "word";
};

struct PinNaming {
  std::string_view prefix;
  unsigned slots = 1;
  bool has_valid = true;                  // prefix + "valid", with a bit for each slot
  std::vector<std::string_view> only;     // if not empty, no other field has a port
  std::vector<std::string_view> without;  // these have none
  std::vector<PinRule> rules;
};

// The part of BundleIn and BundleOut that does not depend on the type. All is resolved at construction.
class BundlePins {
 public:
  // A bit for each slot.
  std::uint64_t valid() const { return valid_.bytes == 1 ? *valid_.value : valid_.get(); }
  const char* valid_name() const { return valid_.name.c_str(); }
  // The bits that carry the integer at `offset` in the struct: "result_data_o[63:32] (row 0, lane 1)".
  std::string signal_at(unsigned offset, unsigned slot) const;

 protected:
  // Throws std::logic_error if `naming` does not fit the bundle. RtlInstance::check_ports reports the ports
  // that do not fit the module.
  BundlePins(RtlInstance& rtl, const Layout& layout, bool is_output, const PinNaming& naming);

  void drive_valid(std::uint64_t slots);
  unsigned slot_of(const void* bundle, unsigned otherwise) const;
  void drive(const void* bundle, unsigned slot);
  void sample(void* bundle, unsigned slot) const;
  bool has_every_field() const { return has_every_field_; }

 private:
  struct Wire {
    std::uint8_t* value = nullptr;
    unsigned bytes = 0;
    std::string name;

    std::uint64_t get() const;
  };
  // One integer of a field: where the struct keeps it, and where a slot of the port has it.
  struct Word {
    unsigned offset, bytes, position, width;
  };
  enum class Shape : std::uint8_t {
    kNumber,  // the port is one integer
    kBytes,   // a slot of the port is the struct's own bytes
    kWords,
  };
  struct Pin {
    Shape shape = Shape::kWords;
    Word first{};
    unsigned width = 0;  // of a slot
    Wire wire;
    std::vector<Word> words;
    const Field* field = nullptr;
    PinRule rule;
  };

  static void add_words(const Field& field, unsigned offset, Pin& pin);
  Pin resolve(const Field& field, const PinRule& rule) const;
  std::uint64_t word_on(const Pin& pin, const Word& word, unsigned slot) const;
  std::string describe(const Pin& pin, const Word& word, unsigned slot) const;

  Wire valid_;
  std::vector<Pin> pins_;
  unsigned slots_;
  std::optional<Word> slot_picker_;
  bool has_every_field_ = true;
};

template <Bundle T>
class BundleIn : public BundlePins {
 public:
  BundleIn(RtlInstance& rtl, const PinNaming& naming) : BundlePins(rtl, layout_of<T>(), false, naming) {}

  // Sets the fields alone.
  void set(const T& item, unsigned slot = 0) { drive(&item, slot); }
  void set_valid(std::uint64_t slots) { drive_valid(slots); }

  // Null takes `valid` low.
  void offer(const T* item) {
    drive_valid(item != nullptr);
    if (item != nullptr) set(*item);
  }
  // The items fill the slots from 0, unless a field picks the slot. `convert` makes a T of each.
  template <class Convert = std::identity>
  void offer_all(const auto& items, Convert convert = {}) {
    std::uint64_t used = 0;
    unsigned next = 0;
    for (const auto& given : items) {
      const T& item = convert(given);
      const unsigned slot = slot_of(&item, next++);
      set(item, slot);
      used |= bit(slot);
    }
    drive_valid(used);
  }
};

template <Bundle T>
class BundleOut : public BundlePins {
 public:
  // `implied` has the values of the fields that have no port.
  BundleOut(RtlInstance& rtl, const PinNaming& naming, const T& implied = {})
      : BundlePins(rtl, layout_of<T>(), true, naming), implied_(implied) {}

  // An enum may come back with a value that has no name.
  void read(T& item, unsigned slot = 0) const {
    if (!has_every_field()) item = implied_;
    sample(&item, slot);
  }
  T get(unsigned slot = 0) const {
    T item = implied_;
    sample(&item, slot);
    return item;
  }

 private:
  T implied_;
};

}  // namespace heddle
