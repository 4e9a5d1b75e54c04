#include "testbench/tools/launch/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <fmt/core.h>
#include <optional>
#include <vector>

#include "isa/support/bits.h"
#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/toml_value.h"

namespace heddle {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint64_t kMaxFileBytes = 16384 * kMebibyte;
constexpr std::size_t kMaxDimensions = 64, kHeaderAlignment = 64;
// In the order of ElementType.
constexpr std::string_view kTypeCodes[] = {"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"};

[[noreturn]] void fail(const std::string& file, std::string_view cause) {
  throw InputError(fmt::format("{}: error: {}", file, cause));
}

struct Header {
  ElementType type = ElementType::kU8;
  bool big_endian = false, fortran_order = false;
  std::vector<std::uint64_t> shape;
};

// Reads the Python dictionary that describes the array.
class HeaderReader {
 public:
  HeaderReader(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  Header read() {
    std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      if (std::erase(missing, key) == 0) damaged();
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
      take(",");
    }
    if (!missing.empty()) damaged();
    return header_;
  }

 private:
  [[noreturn]] void damaged() const { fail(file_, "the .npy header is damaged"); }

  void skip_space() { text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size())); }

  bool take(std::string_view word) {
    skip_space();
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) damaged();
  }

  std::string_view quoted() {
    const char quote = take("\"") ? '"' : (expect("'"), '\'');
    const std::size_t end = text_.find(quote);
    if (end == std::string_view::npos) damaged();
    const std::string_view word = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return word;
  }

  void read_type() {
    if (take("[")) fail(file_, "the array has a structured type; save each field as an array of numbers");
    std::string_view code = quoted();
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto* known = std::ranges::find(kTypeCodes, code == "b1" ? "u1" : code);
    if (known == std::end(kTypeCodes)) {
      fail(file_, fmt::format("the array has the NumPy type {}; convert it to one of {}",
                              toml_string(code.substr(0, 20)), join(element_type_names())));
    }
    header_.type = static_cast<ElementType>(known - kTypeCodes);
  }

  void read_order() {
    header_.fortran_order = take("True");
    if (!header_.fortran_order) expect("False");
  }

  void read_shape() {
    expect("(");
    while (!take(")")) {
      std::uint64_t extent = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), extent);
      if (error != std::errc() || header_.shape.size() == kMaxDimensions) damaged();
      text_.remove_prefix(end - text_.data());
      header_.shape.push_back(extent);
      take("L");  // Python 2 wrote its long integers so
      take(",");
    }
  }

  std::string_view text_;
  const std::string& file_;
  Header header_;
};

std::optional<std::uint64_t> bytes_of(const Header& header) {
  std::uint64_t bytes = size_of(header.type);
  for (const std::uint64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

std::string in_c_order(const std::string& bytes, const Header& header) {
  const unsigned size = size_of(header.type);
  std::vector<std::uint64_t> shape = header.shape, strides;
  std::erase(shape, 1);
  for (std::uint64_t stride = size; const std::uint64_t extent : shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  std::string result(bytes.size(), '\0');
  std::vector<std::uint64_t> index(shape.size());
  for (std::uint64_t to = 0, from = 0; to < bytes.size(); to += size) {
    std::memcpy(&result[to], &bytes[from], size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

}  // namespace

NpyArray parse_npy(std::string content, const std::string& file) {
  if (content.starts_with("PK")) fail(file, "this is a .npz archive; save each array with numpy.save");
  const std::size_t length_at = kMagic.size() + 2;
  if (!content.starts_with(kMagic) || content.size() < length_at + 4)
    fail(file, "this is not a NumPy .npy file");
  const int version = static_cast<unsigned char>(content[kMagic.size()]);
  if (version < 1 || version > 3)
    fail(file, fmt::format("version {} of the .npy format is unknown", version));

  const std::size_t header_at = length_at + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  std::memcpy(&length, &content[length_at], header_at - length_at);
  if (length > content.size() - header_at) fail(file, "the file ends within its header");
  const Header header = HeaderReader(std::string_view(content).substr(header_at, length), file).read();

  content.erase(0, header_at + length);
  if (bytes_of(header) != content.size()) {
    std::vector<std::string> extents;
    for (const std::uint64_t extent : header.shape) extents.push_back(std::to_string(extent));
    fail(file, fmt::format("the header promises {} elements in the shape ({}), but {} bytes follow",
                           name_of(header.type), join(extents), content.size()));
  }
  if (header.big_endian) {
    const unsigned size = size_of(header.type);
    for (auto element = content.begin(); element != content.end(); element += size) {
      std::reverse(element, element + size);
    }
  }
  return {header.type, header.fortran_order ? in_c_order(content, header) : std::move(content)};
}

NpyArray load_npy(const std::string& file) { return parse_npy(read_input(file, kMaxFileBytes), file); }

std::string npy_header(ElementType type, std::uint64_t count) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                  size_of(type) == 1 ? '|' : '<', kTypeCodes[static_cast<unsigned>(type)], count);
  const std::size_t before = kMagic.size() + 4;
  text.resize(round_up(before + text.size() + 1, kHeaderAlignment) - before - 1, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) + '\0' + text;
}

}  // namespace heddle
