#include "testbench/tools/launch/comparison.h"

#include <cmath>
#include <cstring>
#include <fmt/core.h>
#include <zlib.h>

#include "isa/support/error.h"

namespace heddle {
namespace {

constexpr std::uint64_t kExamples = 5;

std::string shown(ElementType type, const char* element) {
  if (!is_float(type)) return element_text(type, element);
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, size_of(type));
  return fmt::format("{} ({:#0{}x})", element_text(type, element), bits, 2 * size_of(type) + 2);
}

}  // namespace

Comparison::Comparison(const Expectation& expectation, ElementType type, std::uint64_t count)
    : expectation_(expectation), type_(type) {
  if (expectation.crc32) return;
  const ElementType wanted = expectation.data.type;
  // Bits can be compared whatever they mean, so long as the elements line up.
  const bool comparable = expectation.tolerance ? wanted == type : size_of(wanted) == size_of(type);
  if (comparable && expectation.data.count() == count) return;
  throw InputError(fmt::format("{}: error: '{}' has {} elements of {}, but {} holds {} of {}",
                               expectation.place, expectation.name, count, name_of(type), expectation.file,
                               expectation.data.count(), name_of(wanted)));
}

bool Comparison::within_tolerance(const char* got, const char* want) const {
  if (!expectation_.tolerance) return false;
  return with_type(type_, [&]<class T>(T element) {
    using Wide = std::conditional_t<std::is_integral_v<T>, long double, double>;
    const auto value_at = [&](const char* bytes) {
      std::memcpy(static_cast<void*>(&element), bytes, sizeof element);
      return static_cast<Wide>(element);
    };
    const Wide a = value_at(got), b = value_at(want);
    if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <=
           expectation_.tolerance->absolute + expectation_.tolerance->relative * std::abs(b);
  });
}

void Comparison::add(std::string_view bytes) {
  const std::uint64_t start = bytes_seen_;
  bytes_seen_ += bytes.size();
  if (expectation_.crc32) {
    crc32_ = crc32_z(crc32_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    return;
  }
  const std::string_view wanted = std::string_view(expectation_.data.bytes).substr(start, bytes.size());
  if (bytes == wanted) return;
  const unsigned size = size_of(type_);
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    if (bytes.substr(at, size) == wanted.substr(at, size) || within_tolerance(&bytes[at], &wanted[at]))
      continue;
    if (++wrong_ > kExamples) continue;
    examples_ += fmt::format("\n  {}[{}] is {}, expected {}", expectation_.name, (start + at) / size,
                             shown(type_, &bytes[at]), shown(expectation_.data.type, &wanted[at]));
  }
}

std::optional<std::string> Comparison::failure() const {
  if (expectation_.crc32 && expectation_.crc32 != crc32_) {
    return fmt::format(
        "{}: error: '{}' has the CRC-32 {:08x}, expected {:08x}\n  note: --save DIR writes out its values",
        expectation_.place, expectation_.name, crc32_, *expectation_.crc32);
  }
  if (wrong_ == 0) return std::nullopt;
  const std::optional<Tolerance>& tolerance = expectation_.tolerance;
  const ElementType wanted = expectation_.data.type;
  const std::string note = wanted == type_ ? ""
                                           : fmt::format("\n  note: the buffer holds {}, and the file {}",
                                                         name_of(type_), name_of(wanted));
  return fmt::format(
      "{}: error: '{}' differs from {} in {} of {} elements ({}){}", expectation_.place, expectation_.name,
      expectation_.file, wrong_, expectation_.data.count(),
      tolerance ? fmt::format("rtol {}, atol {}", tolerance->relative, tolerance->absolute) : "bit for bit",
      examples_ + note);
}

}  // namespace heddle
