#include "systemc/host/io/input_snapshot.h"

#include <charconv>
#include <cstdint>
#include <fmt/core.h>
#include <map>
#include <string_view>
#include <utility>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/output_file.h"

namespace heddle::snapshot {
namespace {

// A file's key is its absolute path, which no other key can be.
constexpr const char *kDerivedKey = "derived ", *kFailedKey = "failed ";

std::map<std::string, std::string> entries;
bool taking = false;

const std::string* entry(const std::string& key) {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

}  // namespace

void take(const std::function<void()>& action) {
  struct Restore {
    bool was;
    ~Restore() { taking = was; }
  } const restore{std::exchange(taking, true)};
  action();
}

const std::string* find(const std::string& path) {
  return entries.empty() ? nullptr : entry(absolute_path(path));
}

bool has_folder(const std::string& path) {
  if (entries.empty()) return false;
  const std::string start = absolute_path(path) + (path.ends_with('/') ? "" : "/");
  const auto below = entries.lower_bound(start);
  return below != entries.end() && below->first.starts_with(start);
}

void offer(const std::string& path, const std::string& content) {
  if (taking) entries.emplace(absolute_path(path), content);
}

const std::string& derived(const std::string& name, const std::function<std::string()>& make) {
  if (const std::string* known = find_derived(name)) return *known;
  try {
    return entries.emplace(kDerivedKey + name, make()).first->second;
  } catch (const InputError& error) {
    entries.emplace(kFailedKey + name, error.what());
    throw;
  }
}

const std::string* find_derived(const std::string& name) {
  if (const std::string* message = entry(kFailedKey + name)) throw InputError(*message);
  return entry(kDerivedKey + name);
}

// Keys and values alternate, each after a line with its length.
void save(const std::string& path) {
  OutputFile file(path);
  for (const auto& [key, value] : entries) {
    file.write(fmt::format("{}\n{}{}\n", key.size(), key, value.size()));
    file.write(value);
  }
  file.commit();
}

void load(const std::string& path) {
  const std::string text = read_input(path, UINT64_MAX);
  std::string_view rest = text;
  const auto next = [&] {
    std::size_t length = 0;
    const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(stop - rest.data());
    if (error != std::errc{} || !rest.starts_with('\n') || length >= rest.size())
      throw InputError(path + ": error: this snapshot of the inputs is damaged");
    std::string piece(rest.substr(1, length));
    rest.remove_prefix(1 + length);
    return piece;
  };
  while (!rest.empty()) {
    std::string key = next();
    entries.insert_or_assign(std::move(key), next());
  }
}

}  // namespace heddle::snapshot
