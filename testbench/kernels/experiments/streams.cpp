// The host side of the streams experiment: it takes an array to the GPU, adds 1 to it and brings it back.
//
//   heddle_streams one-stream|four-streams|on-demand|prefetch streams.ptx STATS.json TIMELINE.json

#include <algorithm>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "testbench/tools/session/session.h"

namespace heddle {
namespace {

constexpr std::size_t kCount = 1 << 19;

// A small grid, so that the kernel takes about as long as a copy.
void increment(Device& device, FunctionId kernel, Address data, std::size_t count, StreamId stream) {
  constexpr int kRounds = 16;
  device.launch(kernel, {.grid = {8}, .block = {256}, .stream = stream},
                {data, static_cast<int>(count / 4), 1.0F, kRounds});
}

// Each stream takes its own piece there and back.
void with_copies(Device& device, FunctionId kernel, std::span<float> host, unsigned streams) {
  const Address data = device.allocate(host.size_bytes(), "data");
  const std::size_t count = host.size() / streams, bytes = count * sizeof(float);
  for (unsigned piece = 0; piece < streams; ++piece) {
    const StreamId stream = device.create_stream();
    device.copy_to_device(data + piece * bytes, &host[piece * count], bytes, stream);
    increment(device, kernel, data + piece * bytes, count, stream);
    device.copy_to_host(&host[piece * count], data + piece * bytes, bytes, stream);
  }
  device.synchronize();
}

void with_unified_memory(Device& device, FunctionId kernel, std::span<float> host, bool prefetch) {
  const std::span shared(static_cast<float*>(device.allocate_managed(host.size_bytes(), "data")),
                         host.size());
  const auto data = reinterpret_cast<Address>(shared.data());
  std::ranges::copy(host, shared.begin());
  if (prefetch) device.prefetch(data, host.size_bytes());
  increment(device, kernel, data, host.size(), kDefaultStream);
  device.prefetch(data, host.size_bytes(), /*to_host=*/true);
  device.synchronize();
  std::ranges::copy(shared, host.begin());
}

void run(const std::vector<std::string>& arguments) {
  const std::string way = arguments.size() == 4 ? arguments[0] : "";
  const bool copies = way == "one-stream" || way == "four-streams";
  if (!copies && way != "on-demand" && way != "prefetch") {
    throw std::invalid_argument(
        "usage: heddle_streams one-stream|four-streams|on-demand|prefetch PTX STATS TIMELINE");
  }
  Session session({.stats = arguments[2], .recording = {.timeline = arguments[3]}});
  Device& device = session.device();
  const FunctionId kernel = device.function(device.load_file(arguments[1]), "increment");
  std::vector<float> host(kCount, 1);
  if (copies) {
    with_copies(device, kernel, host, way == "one-stream" ? 1 : 4);
  } else {
    with_unified_memory(device, kernel, host, way == "prefetch");
  }
  session.finish(stdout);
  if (host != std::vector<float>(kCount, 2)) throw std::runtime_error("error: the array came back wrong");
}

}  // namespace
}  // namespace heddle

int main(int argc, char* argv[]) {
  try {
    heddle::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}
