#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/types.h"
#include "systemc/host/io/toml_value.h"
#include "testbench/tools/launch/fill.h"
#include "testbench/tools/launch/npy.h"

namespace heddle {

// Each part keeps its `place`, such as "case.toml:3:1", for the errors that only the kernel can reveal.

// A buffer, or a variable of the module.
struct BufferSpec {
  std::string name, place;
  bool symbol = false;
  ElementType type = ElementType::kU8;
  std::optional<std::uint64_t> count;  // a symbol without one is filled whole
  Fill fill;
  std::optional<NpyArray> data;  // in place of the fill
  std::string file;              // that held the data
};

struct LaunchSpec {
  std::string kernel, place;
  Extent grid, block;
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::vector<TomlValue> arguments;
  std::optional<Extent> cluster;
  bool dependent = false;
};

struct Tolerance {
  double relative = 0, absolute = 0;
};

struct Expectation {
  std::string name, place;
  std::optional<std::uint32_t> crc32;
  std::string file;  // without a checksum
  NpyArray data;
  std::optional<Tolerance> tolerance;
};

// The host side of a CUDA program, as data.
struct Case {
  std::string module;  // a path
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;
  std::vector<Expectation> expectations;
};

// These throw InputError. Paths in a document are relative to `file`.
Case read_case(const TomlValue& document, const std::string& file);
BufferSpec read_buffer(const std::string& name, const TomlValue& table, const std::string& file,
                       bool symbol = false);
Extent read_extent(const TomlValue& value);

// `path` itself, or the case.toml in it if it is a folder.
std::string launch_file_at(const std::string& path);
Case load_case(const std::string& path);

}  // namespace heddle
