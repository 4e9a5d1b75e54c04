#pragma once

// The C interface of a Verilated design, the same whether it is built into Heddle or loaded from a library.
// A design with the top module T exports `const HeddleRtlApi heddle_rtl_T`.
// Different instances may be made and evaluated on different threads at once.

#include <cstddef>

extern "C" {

struct HeddleRtlPort {
  const char* name;
  unsigned width;
  bool is_output;
  // Little-endian: 1, 2, 4 or 8 bytes up to 64 bits, and whole 32-bit words beyond.
  void* (*value)(void* instance, const HeddleRtlPort* port);
};

using HeddleRtlWrite = void (*)(void* reader, const char* text, std::size_t size);

struct HeddleRtlApi {
  const HeddleRtlPort* ports;  // ends with a null name
  // Registers start as zeros if `seed` is 0, and otherwise from random values.
  void* (*create)(unsigned seed);
  void (*destroy)(void* instance);
  // Returns null, or why the design stopped, such as a failed assertion.
  const char* (*eval)(void* instance);
  // Writes the VCD text of what has changed since the last call; the first call writes the header too.
  void (*dump)(void* instance, HeddleRtlWrite write, void* reader);
  // Takes the text of $display away from standard error. Null for a design that has none.
  void (*print_to)(void* instance, HeddleRtlWrite write, void* reader);
};
}
