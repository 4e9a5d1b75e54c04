#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "heddle/bundle.h"

namespace heddle {

// Takes a block's signals for a waveform.
class SignalSink {
 public:
  virtual ~SignalSink() = default;

  // Opens a nested scope, named `name` followed by `index` unless that is negative. If `idle`, the signals
  // inside keep their last values; the caller may then skip them, if enter returns false, but still leaves.
  virtual bool enter(std::string_view name, int index = -1, bool idle = false) = 0;
  // Opens a nameless scope whose signals always have the same values while it is not `active`. The caller may
  // skip them if it returns false, but still leaves.
  virtual bool enter_while(bool /*active*/) { return enter(""); }
  virtual void leave() = 0;

  virtual void bits(std::string_view name, unsigned width, std::uint64_t value) = 0;
  virtual void wide(std::string_view name, std::span<const std::byte> little_endian) = 0;
  virtual void text(std::string_view name, std::string_view value) = 0;

  // A block is shown after each tick and in the cycle that follows. If a signal will change later, while the
  // block sleeps (the end of a busy time, say), this asks for another look then.
  virtual void changes_at(std::uint64_t /*cycle*/) {}
};

template <class Enum>
  requires(!kValueNames<Enum>.empty())
constexpr std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < kValueNames<Enum>.size() ? kValueNames<Enum>[index] : "?";
}

// Shows each field of a bundle: an enum as text, and the items of a list with their numbers after the name.
void show_fields(SignalSink& sink, const Layout& layout, const void* bundle);

}  // namespace heddle
