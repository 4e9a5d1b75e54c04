#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace heddle {

// Takes a block's signals for a waveform.
class SignalSink {
 public:
  virtual ~SignalSink() = default;

  // Opens a nested scope, named `name` followed by `index` unless that is negative. If `idle`, the signals
  // inside keep their last values; the caller may then skip them, if enter returns false, but still leaves.
  virtual bool enter(std::string_view name, int index = -1, bool idle = false) = 0;
  virtual void leave() = 0;

  virtual void bits(std::string_view name, unsigned width, std::uint64_t value) = 0;
  virtual void wide(std::string_view name, std::span<const std::byte> little_endian) = 0;
  virtual void text(std::string_view name, std::string_view value) = 0;

  // A block is shown after each tick and in the cycle that follows. If a signal will change later, while the
  // block sleeps (the end of a busy time, say), this asks for another look then.
  virtual void changes_at(std::uint64_t /*cycle*/) {}
};

// What travels through a port: a struct that lists its fields as `visit("name", member)`.
template <class T>
concept Bundle = requires(const T& bundle) { bundle.fields([](std::string_view, const auto&) {}); };

// Shows an integer, an enum (as text if it has a `name_of`), text, a bundle, or an array of plain data.
template <class T>
void show_value(SignalSink& sink, std::string_view name, const T& value) {
  if constexpr (Bundle<T>) {
    sink.enter(name);
    value.fields([&](std::string_view field, const auto& member) { show_value(sink, field, member); });
    sink.leave();
  } else if constexpr (requires { name_of(value); }) {
    sink.text(name, name_of(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    sink.text(name, value);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    sink.bits(name, std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), static_cast<std::uint64_t>(value));
  } else {
    static_assert(std::has_unique_object_representations_v<T>, "padding would show as noise");
    sink.wide(name, std::as_bytes(std::span(&value, 1)));
  }
}

// Shows a port as a scope with `valid` and the fields of `item`, which is null while the port is idle.
template <Bundle T>
void show_port(SignalSink& sink, std::string_view name, const T* item, int index = -1) {
  static const T kIdle{};
  sink.enter(name, index);
  sink.bits("valid", 1, item != nullptr);
  if (sink.enter("", -1, item == nullptr)) {
    (item != nullptr ? *item : kIdle).fields([&](std::string_view field, const auto& member) {
      show_value(sink, field, member);
    });
  }
  sink.leave();
  sink.leave();
}

}  // namespace heddle
