#pragma once

#include <type_traits>

#include "systemc/kernel/bus.h"
#include "systemc/kernel/fifo.h"

namespace heddle {

// What a light channel carries for a bundle: the bundle itself, unless it is large. Then a specialization
// names a struct that refers to the large parts, and Wiring converts between the two.
template <class T>
struct LightForm : std::type_identity<T> {};
template <class T>
using Light = typename LightForm<T>::type;

// Makes the ports of <heddle/ports.h> the ends of light channels. Each belongs to the block that is being
// constructed.
struct Channels {
  // NOLINTBEGIN(google-explicit-constructor)
  template <class T, unsigned Slots>
  struct BusIn : Bus<Light<T>>::In {
    using Message = Light<T>;
    static constexpr unsigned kSlots = Slots;
    BusIn(const char* name) : Bus<Light<T>>::In(nullptr, name, Slots) {}
  };
  template <class T, unsigned Slots>
  struct BusOut : Bus<Light<T>>::Out {
    using Message = Light<T>;
    static constexpr unsigned kSlots = Slots;
    BusOut(const char* name) : Bus<Light<T>>::Out(nullptr, name, Slots) {}
  };
  template <class T>
  struct StreamIn : Fifo<Light<T>>::In {
    StreamIn(const char* name) : Fifo<Light<T>>::In(nullptr, name) {}
  };
  template <class T>
  struct StreamOut : Fifo<Light<T>>::Out {
    StreamOut(const char* name) : Fifo<Light<T>>::Out(nullptr, name) {}
  };
  // NOLINTEND(google-explicit-constructor)
};

}  // namespace heddle
