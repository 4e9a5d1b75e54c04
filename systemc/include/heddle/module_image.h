#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/device.h"

namespace heddle {

// One kernel of an image.
struct HEDDLE_API ImageKernel {
  Address descriptor = 0;  // for an SmModule's KERNEL register
  FunctionInfo info;

  // The bytes at which the ARGUMENTS register must point. Throws if their number or a size is wrong.
  std::vector<std::byte> pack(const std::vector<Argument>& arguments) const;
};

// A PTX module, compiled and linked for one address of a platform's memory: its variables, and the
// descriptor, the code and the source lines of each kernel. Any number of SmModules can run it from there.
struct HEDDLE_API ModuleImage {
  Address address = 0;
  std::vector<std::byte> bytes;
  std::vector<ImageKernel> kernels;
  std::map<std::string, SymbolInfo> symbols;

  // By its plain or mangled name. Throws if the image has no such kernel.
  const ImageKernel& kernel(const std::string& name) const;
};

struct ImageOptions {
  Address address = 0;                // a multiple of 128
  std::string gpu = "h100";           // the SmModule's preset or GPU description
  std::vector<std::string> settings;  // and its settings
  std::vector<std::string> kernels;   // those to compile; if empty, all
};

// `name` stands for the text in messages. It needs no simulation. Failures are exceptions: see failure_of().
HEDDLE_API ModuleImage build_image(std::string_view ptx, const std::string& name,
                                   const ImageOptions& options);

}  // namespace heddle
