#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "heddle/types.h"

namespace heddle {

struct DeviceOptions {
  std::string gpu = "h100";           // a preset's name, or the path of a GPU description
  std::vector<std::string> settings;  // "KEY=VALUE", applied to it in order
  unsigned devices = 1;               // GPUs in the system: see Device::peer

  bool functional = false;  // the untimed reference alone
  // With `functional`: picks the launches to time all the same, by number (from 0) and kernel name.
  std::function<bool(std::uint64_t launch, const std::string& kernel)> timed_launches;
  bool check = false;     // compare each timed launch with the reference
  bool sanitize = false;  // report races and reads of memory that nothing wrote
  bool cold = false;      // empty every cache before each launch

  // Stops a launch after this many cycles (untimed: warp instructions). Without it, a launch is stopped only
  // when it is proved that it cannot end.
  std::optional<std::uint64_t> max_cycles;
  std::optional<std::uint32_t> max_registers;  // for each thread

  // Called many times a second during a long launch. Returning false stops the run with Failure::kStopped.
  std::function<bool(const Progress&)> progress;
  // Takes the text of the kernels' printf calls. The default is standard output.
  std::function<void(std::string_view)> print;
  // Takes Heddle's own remarks, each a whole message with no final newline. The default is standard error.
  std::function<void(std::string_view)> notice;

  // A read just past an allocation, within its padding, gives zeros and one notice in place of a fault.
  bool allow_stray_reads = false;

  // Host threads that share a large launch. 0 stands for the cores that the process may use. Results are the
  // same for every number.
  unsigned threads = 0;

  // kSass sends PTX through NVIDIA's ptxas and nvdisasm, and kPtx refuses machine code. Without a value, each
  // module runs as what it is.
  std::optional<CodeForm> code;
};

// One kernel argument: the bytes of a number, a device address or a struct.
struct Argument {
  template <class T, class = std::enable_if_t<std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>>>
  Argument(const T& value) : Argument(&value, sizeof value) {}  // NOLINT(google-explicit-constructor)
  Argument(const void* data, std::size_t size) : bytes(size) { std::memcpy(bytes.data(), data, size); }

  std::vector<std::byte> bytes;
};

struct LaunchShape {
  Extent grid, block;
  std::uint32_t shared_bytes = 0;  // dynamic
  StreamId stream = kDefaultStream;
  bool cooperative = false;  // all blocks are resident at once, so that they can synchronize
  // In blocks. Without it, the shape is the one that the kernel was compiled for, if any.
  std::optional<Extent> cluster = std::nullopt;
  // Programmatic dependent launch: it may start once every block of the launch before it in its stream has
  // run griddepcontrol.launch_dependents or ended. Its griddepcontrol.wait waits for that launch's end.
  bool dependent = false;
};

struct DeviceNode;

// A simulated GPU, driven as a host program drives a real one. Work is queued on streams and runs, in
// simulated time, when the host waits for it. The host itself takes no simulated time.
//
// Failures are exceptions: see failure_of(). After a kernel has failed, memory and statistics can still be
// read, but nothing more runs. SystemC has one simulation, so a process holds one timed system at a time.
// A Device is not thread-safe.
class HEDDLE_API Device {
 public:
  explicit Device(const DeviceOptions& options = {});
  explicit Device(std::shared_ptr<DeviceNode> node);

  // GPU `index` of this system, from 0. All share one clock, one address space, streams and events.
  Device peer(unsigned index) const;
  DeviceProperties properties() const;

  // Takes PTX, a cubin or nvdisasm's listing of one. `name` stands for it in messages. Kernels are compiled
  // when they are first used.
  ModuleId load(std::string_view code, const std::string& name);
  ModuleId load_file(const std::string& path);
  std::vector<std::string> kernel_names(ModuleId module) const;
  // These throw for an unknown name.
  FunctionId function(ModuleId module, const std::string& kernel);
  SymbolInfo symbol(ModuleId module, const std::string& name) const;
  const FunctionInfo& info(FunctionId function) const;
  Occupancy occupancy(FunctionId function, std::uint32_t block_threads, std::uint32_t shared_bytes = 0) const;
  // The clusters of such a launch that the GPU holds at once, whatever its grid.
  std::uint32_t resident_clusters(FunctionId function, const LaunchShape& shape) const;

  // Zeroed, and aligned to 512 bytes. Messages use the name and the element size.
  Address allocate(std::uint64_t bytes, const std::string& name = "", std::uint32_t element_bytes = 1);
  // Unified memory: the host and the kernels use the same pointer, and pages move on demand.
  void* allocate_managed(std::uint64_t bytes, const std::string& name = "");
  // Lets kernels reach the caller's memory over the host link, at its own address, until it is freed.
  Address map_host(void* memory, std::uint64_t bytes, const std::string& name = "");
  // Waits for all work first.
  void free(Address address);

  // These wait for the default stream, and take no simulated time.
  void write(Address to, const void* from, std::uint64_t bytes);
  void read(void* to, Address from, std::uint64_t bytes);

  // The default stream waits for every blocking stream, and they for it. A lower priority runs first.
  StreamId create_stream(int priority = 0, bool blocking = true);
  EventId create_event();

  // These queue work and return. Host memory must stay valid until the work is done.
  // The result is the launch's number.
  std::uint64_t launch(FunctionId function, const LaunchShape& shape, const std::vector<Argument>& arguments);
  void copy_to_device(Address to, const void* from, std::uint64_t bytes, StreamId stream = kDefaultStream);
  void copy_to_host(void* to, Address from, std::uint64_t bytes, StreamId stream = kDefaultStream);
  // Within one GPU, or between two over the peer link.
  void copy(Address to, Address from, std::uint64_t bytes, StreamId stream = kDefaultStream);
  void fill(Address to, std::uint8_t value, std::uint64_t bytes, StreamId stream = kDefaultStream);
  // Moves pages of unified memory to this GPU, or to the host.
  void prefetch(Address address, std::uint64_t bytes, bool to_host = false, StreamId stream = kDefaultStream);
  void record(EventId event, StreamId stream = kDefaultStream);
  void wait(EventId event, StreamId stream = kDefaultStream);
  void call(std::function<void()> callback, StreamId stream = kDefaultStream);

  void synchronize();
  void synchronize(StreamId stream);
  void synchronize(EventId event);
  // Runs for this many SM cycles.
  void step(std::uint64_t cycles);
  bool done(StreamId stream) const;
  bool done(EventId event) const;
  // Simulated time: the present, and when an event was reached.
  std::uint64_t cycle() const;
  double seconds(EventId event) const;

  // Saves a running launch's registers and shared memory to global memory and frees its SMs. It returns when
  // that is done. The launch, and so its stream, then waits for resume().
  void preempt(std::uint64_t launch);
  void resume(std::uint64_t launch);

  // The system's launches that have ended, in the order in which they did.
  const std::vector<LaunchStats>& launches() const;
  // The system's totals outside launches: bytes copied, pages moved and the like.
  std::map<std::string, std::uint64_t> counters() const;

  // For Heddle's own tools; not part of the stable interface.
  DeviceNode& node() const { return *node_; }

 private:
  std::shared_ptr<DeviceNode> node_;
};

}  // namespace heddle
