#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "testbench/tools/cudart/captures.h"
#include "testbench/tools/cudart/cuda_types.h"
#include "testbench/tools/cudart/host_threads.h"
#include "testbench/tools/cudart/loaded_code.h"

namespace heddle::cuda {

// Handles of streams that always exist.
inline constexpr std::uint64_t kLegacyStream = 1, kPerThreadStream = 2;

// What the program can set for a context.
struct ContextSettings {
  unsigned flags = 0;
  int cache_preference = 0;
  std::uint32_t stack_bytes = 1024;
  std::map<int, std::size_t> limits;  // that have been set and change nothing
  std::set<unsigned> peers;
};

// It owns memory, modules, streams and events, and the error of a kernel that has failed. One that is
// destroyed keeps its handle, since threads may still have it current.
struct Context : ContextSettings {
  Context(ContextId its_id, unsigned its_device, LoadedCode its_code)
      : id(its_id), device(its_device), code(std::move(its_code)) {}

  ContextId id;
  unsigned device;
  LoadedCode code;
  bool active = false;
  Status error = Status::kSuccess;
};

struct Stream {
  StreamId id;
};

struct Event {
  EventId id;
  const Context* context = nullptr;
  bool timing = true;
  CapturePoint captured;  // if it was last recorded on a capturing stream
};

struct Array {
  ChannelFormat format;
  Volume extent;  // as it was asked for, with zeros for unused dimensions
  unsigned flags = 0;
  std::uint64_t address = 0, pitch = 0, texel_bytes = 0;

  std::uint64_t rows() const { return std::max<std::uint64_t>(extent.height, 1); }
  std::uint64_t slices() const { return std::max<std::uint64_t>(extent.depth, 1); }
};

struct TextureObject {
  Resource resource;
  Sampling sampling;
};

// Stream-ordered allocations come straight from the GPU's memory, so a pool only keeps their account.
struct Pool {
  unsigned device = 0;
  std::uint32_t peers = 0;  // a bit for each other GPU that may touch its memory
  std::uint64_t used = 0, most_used = 0, release_threshold = 0;
  std::uint64_t reserved = 0, most_reserved = 0;  // with what was freed and is kept, up to the threshold
  std::uint64_t max_bytes = UINT64_MAX;
  std::array<int, 3> reuse_policies{1, 1, 1};
};

// A buffer that the program has made.
struct Allocation {
  const Context* context = nullptr;  // none if it came from a pool
  Pool* pool = nullptr;
  std::optional<unsigned> host_flags;  // of pinned and registered memory
};

// What CUDA keeps for each GPU that the program can see.
struct DeviceState {
  unsigned physical = 0;  // its number before CUDA_VISIBLE_DEVICES
  Pool *default_pool = nullptr, *pool = nullptr;
  Context* primary_context = nullptr;
  unsigned primary_references = 0;
  bool runtime_holds_primary = false;  // as one of those references
};

// And for each of the program's threads.
struct ThreadState {
  unsigned device = 0;
  Status last_error = Status::kSuccess;
  bool per_thread_default = false;  // in a call whose default stream is the thread's own
  bool in_driver_call = false;
  bool may_call = true;     // not from a callback, nor from within a call
  bool is_watcher = false;  // this and the next: see HostThreads
  unsigned turns = 0;
  CaptureMode capture_mode = CaptureMode::kGlobal;
  std::map<ContextId, StreamId> own_streams;
  std::vector<LaunchRequest> configurations;  // of <<<...>>>, between push and pop
  std::vector<Context*> contexts;

  Context* current() const { return contexts.empty() ? nullptr : contexts.back(); }
  void push(Context* context);
  void pop();
};
ThreadState& this_thread();
// Whether this thread has a turn, or waits for one. A signal handler may ask.
bool runs_heddles_code();

// The state behind both APIs. Only the thread whose turn it is may use it: see calls.h. Other threads have
// turns while one waits.
struct Runtime {
  Runtime(System& its_system, HostThreads& its_threads, Images& its_images);

  const GpuConfig& config() const { return system.config(); }
  static unsigned device() { return this_thread().device; }
  // These check a number or a handle that the program gave.
  unsigned device_number(int device) const;
  unsigned physical_device(int device) const { return devices[device_number(device)].physical; }
  Location location_of(Place place) const;
  StreamId stream_id(const Stream* stream);
  int highest_priority() const { return 1 - static_cast<int>(config().chip.launch.priorities); }
  int valid_priority(int priority) const { return std::clamp(priority, highest_priority(), 0); }

  // The thread's current context. A call of the runtime API starts the GPU's primary one if it has to.
  Context& context();
  Context& context_of(ContextId id) const { return *by_id_.at(id); }
  Context& context_of(StreamId stream) const { return context_of(system.streams().traits(stream).context); }
  // A module's own, or else the current one.
  Context& context_for(const Image& image) {
    return image.owner != nullptr ? context_of(image.owner->id) : context();
  }
  Context& create_context(unsigned device);
  Context& hold_primary_context(unsigned device);
  // Waits for its work, and frees all that it owns.
  void close(Context& context);
  template <class Visit>
  void for_each_context(Visit visit) const {
    for (const auto& [id, context] : by_id_) visit(*context);
  }

  // For a call that a capture cannot hold, and that may wait for the GPU.
  void forbid_in_capture(const char* call) {
    captures.forbid_unless_relaxed(this_thread().capture_mode, call);
  }
  // These two throw the error of a context whose kernel has failed.
  void synchronize(StreamId stream);
  void synchronize(const Context& context);

  // Throws the refusal for a full memory.
  std::uint64_t allocate(std::uint64_t bytes, const char* call, Pool* pool = nullptr);
  void free(std::uint64_t address);
  void leave_pool(std::uint64_t address);
  // After a change to the peers of a context or a pool.
  void update_rights();

  System& system;
  HostThreads& threads;
  Images& images;
  std::vector<DeviceState> devices;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Array> arrays;
  Handles<Pool> pools;
  Handles<Context> contexts;
  Handles<Graph> graphs;
  Handles<ExecutableGraph> executable_graphs;
  Captures captures{system.streams()};
  std::map<std::uint64_t, TextureObject> textures;
  std::map<std::uint64_t, Allocation> allocations;
  std::uint64_t allocations_made = 0;
  Status startup_error = Status::kSuccess;  // that every call returns
  bool driver_initialized = false;
  bool launches_block = false;  // CUDA_LAUNCH_BLOCKING

 private:
  Context& add_context(ContextId id, unsigned device);
  void set_rights(std::uint64_t address, const Allocation& allocation);

  std::map<ContextId, Context*> by_id_;
};

}  // namespace heddle::cuda
