#include "testbench/tools/cudart/visible_devices.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>

#include "testbench/tools/cudart/attributes.h"

namespace heddle::cuda {
namespace {

// By its number, or by the start of its UUID if no other GPU's starts so.
std::optional<unsigned> device_named(std::string name, unsigned count) {
  if (!name.starts_with("GPU-")) {
    char* end = nullptr;
    const long number = std::strtol(name.c_str(), &end, 10);
    return end != name.c_str() && number >= 0 && number < count ? std::optional<unsigned>(number)
                                                                : std::nullopt;
  }
  std::erase(name, '-');
  std::vector<unsigned> matches;
  for (unsigned device = 0; device < count; ++device) {
    std::string uuid = "GPU";
    for (const char byte : uuid_of(device)) uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    if (uuid.starts_with(name)) matches.push_back(device);
  }
  return matches.size() == 1 ? std::optional(matches.front()) : std::nullopt;
}

}  // namespace

std::vector<unsigned> visible_devices(unsigned count) {
  std::vector<unsigned> devices;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) {
    devices.resize(count);
    std::iota(devices.begin(), devices.end(), 0);
    return devices;
  }
  // The list ends at the first name that is no GPU's.
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const std::optional<unsigned> device = device_named(name, count);
    if (!device) break;
    require(std::ranges::count(devices, *device) == 0, Status::kInvalidDevice);
    devices.push_back(*device);
  }
  if (!devices.empty()) return devices;
  // A list that was meant for the machine's real GPUs would be hard to suspect.
  const bool on_purpose = *list == '\0' || *list == '-';
  throw Refusal{
      Status::kNoDevice,
      on_purpose
          ? ""
          : fmt::format("note: CUDA_VISIBLE_DEVICES={} names none of the {} simulated GPUs (--devices)", list,
                        count)};
}

}  // namespace heddle::cuda
