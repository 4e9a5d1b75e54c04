#include "systemc/host/io/names.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace heddle {
namespace {

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }
bool same_letter(char a, char b) { return lower(a == '-' ? '_' : a) == lower(b == '-' ? '_' : b); }

// Edit distance, where a changed letter costs as much as a dropped and an added one, so that an
// abbreviation is nearer to its word than to another short one.
std::size_t distance(std::string_view a, std::string_view b) {
  constexpr std::size_t kCompared = 200;
  a = a.substr(0, kCompared);
  b = b.substr(0, kCompared);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t best = same_letter(letter, b[j]) ? diagonal : std::min(row[j], row[j + 1]) + 1;
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

double unlikeness(std::string_view a, std::string_view b) {
  return static_cast<double>(distance(a, b)) / static_cast<double>(a.size() + b.size() + 1);
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool same_name(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, same_letter); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(kSpace) + 1 - first));
}

std::string nearest_name(std::string_view name, const std::vector<std::string>& known) {
  const auto nearest = std::ranges::min_element(known, {}, [&](const std::string& candidate) {
    return unlikeness(name, candidate) + 2 * unlikeness(last_part(name), last_part(candidate));
  });
  return nearest == known.end() ? "" : *nearest;
}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  return known.empty() ? "" : "; did you mean '" + nearest_name(name, known) + "'?";
}

}  // namespace heddle
