#pragma once

#include <string>

#include "testbench/cosim/verilated/rtl_api.h"

namespace heddle {

// A Verilated module, ready to be instantiated. It stays loaded until the program ends.
struct RtlDesign {
  const HeddleRtlApi* api = nullptr;
  std::string source;      // its top file, for messages
  bool is_builtin = true;  // otherwise it is someone's work in progress, and failures leave a waveform
};

// The module `top` of `folder`, which is Verilated and compiled unless the cache has a build of the same
// text. Throws InputError with the tools' messages.
RtlDesign build_rtl(const std::string& top, const std::string& folder);

// Puts that build and its data files in the snapshot of the inputs, where build_rtl and the design then find
// them. Returns a fingerprint of those files and of every file and tool that went into the build.
std::string snapshot_rtl(const std::string& top, const std::string& folder);

// Loads what verilated/build_library.sh made.
RtlDesign load_rtl(const std::string& top, const std::string& library);

}  // namespace heddle
