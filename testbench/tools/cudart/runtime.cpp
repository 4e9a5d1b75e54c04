#include "testbench/tools/cudart/runtime.h"

#include <cstdlib>
#include <fmt/core.h>
#include <pthread.h>
#include <utility>

#include "isa/support/error.h"
#include "testbench/tools/cudart/calls.h"
#include "testbench/tools/cudart/visible_devices.h"

namespace heddle::cuda {

namespace {

// Not a thread_local, which would be gone before the static destructors that still call CUDA.
pthread_key_t thread_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* state) { delete static_cast<ThreadState*>(state); });
    return made;
  }();
  return key;
}

}  // namespace

ThreadState& this_thread() {
  if (pthread_getspecific(thread_key()) == nullptr) pthread_setspecific(thread_key(), new ThreadState);
  return *static_cast<ThreadState*>(pthread_getspecific(thread_key()));
}

bool runs_heddles_code() {
  const auto* state = static_cast<const ThreadState*>(pthread_getspecific(thread_key()));
  return state != nullptr && (state->is_watcher || state->turns != 0);
}

void ThreadState::push(Context* context) {
  contexts.push_back(context);
  device = context->device;
}

void ThreadState::pop() {
  if (!contexts.empty()) contexts.pop_back();
  if (!contexts.empty()) device = contexts.back()->device;
}

// All GPUs are alike, so the visible ones are the system's first.
Runtime::Runtime(System& its_system, HostThreads& its_threads, Images& its_images)
    : system(its_system), threads(its_threads), images(its_images) {
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  launches_block = blocking != nullptr && std::strtol(blocking, nullptr, 10) != 0;
  try {
    for (const unsigned physical : visible_devices(system.devices())) {
      const unsigned device = devices.size();
      Pool* pool = pools.add({device});
      devices.push_back({physical, pool, pool, &add_context(static_cast<ContextId>(device), device)});
    }
  } catch (const Refusal& refusal) {
    if (!refusal.message.empty()) say_once(refusal.message);
    startup_error = refusal.status;
  }
}

unsigned Runtime::device_number(int device) const {
  require(device >= 0 && static_cast<unsigned>(device) < devices.size(), Status::kInvalidDevice);
  return device;
}

Location Runtime::location_of(Place place) const {
  require(place.kind >= Place::Kind::kDevice && place.kind <= Place::Kind::kNearestHostNode);
  return place.kind == Place::Kind::kDevice ? static_cast<Location>(device_number(place.id)) : kHost;
}

StreamId Runtime::stream_id(const Stream* stream) {
  ThreadState& thread = this_thread();
  if (address_of(stream) == kPerThreadStream || (stream == nullptr && thread.per_thread_default)) {
    const auto [own, is_new] = thread.own_streams.try_emplace(context().id);
    if (is_new) own->second = system.streams().create(own->first);
    return own->second;
  }
  return address_of(stream) <= kLegacyStream ? default_stream(context().id) : streams.at(stream).id;
}

Context& Runtime::context() {
  ThreadState& thread = this_thread();
  if (!thread.in_driver_call) {
    if (thread.current() == nullptr) thread.push(devices[thread.device].primary_context);
    if (thread.current() == devices[thread.device].primary_context) hold_primary_context(thread.device);
  }
  require(thread.current() != nullptr, Status::kInvalidContext);
  require(thread.current()->active, Status::kContextDestroyed);
  return *thread.current();
}

Context& Runtime::add_context(ContextId id, unsigned device) {
  return *(by_id_[id] = contexts.add({id, device, {system, images, device}}));
}

Context& Runtime::create_context(unsigned device) {
  Context& context = add_context(system.streams().create_context(device), device);
  context.active = true;
  return context;
}

Context& Runtime::hold_primary_context(unsigned device) {
  DeviceState& state = devices[device];
  if (!std::exchange(state.runtime_holds_primary, true)) ++state.primary_references;
  state.primary_context->active = true;
  return *state.primary_context;
}

void Runtime::close(Context& context) {
  // Other threads may queue more while this one waits.
  system.wait([&] { return system.streams().ends(context.id).empty(); });
  std::vector<std::uint64_t> owned;
  for (const auto& [address, allocation] : allocations) {
    if (allocation.context == &context) owned.push_back(address);
  }
  for (const std::uint64_t address : owned) free(address);
  arrays.remove_if([&](const Array& array) { return !allocations.contains(array.address); });
  streams.remove_if([&](const Stream& stream) { return &context_of(stream.id) == &context; });
  events.remove_if([&](const Event& event) { return event.context == &context; });

  captures.forget(context.id);
  executable_graphs.remove_if([&](const ExecutableGraph& each) { return each.graph->context == context.id; });
  graphs.remove_if([&](const Graph& graph) { return graph.context == context.id; });

  context.code.unload_all();
  for (const Image* image : images.owned_by(context)) {
    if (image->managed_address != 0) system.free(image->managed_address);
    images.remove(image);
  }
  system.launcher().launch_memory().set_heap_bytes(context.id, DeviceServices::kDefaultHeapBytes);
  system.streams().revive(context.id);
  static_cast<ContextSettings&>(context) = {};
  context.active = false;
  context.error = Status::kSuccess;
  for_each_context([&](Context& other) {
    if (&context == devices[context.device].primary_context) other.peers.erase(context.device);
  });
  update_rights();
}

void Runtime::synchronize(StreamId stream) {
  system.synchronize(stream);
  require_no_error(context_of(stream).error);
}

void Runtime::synchronize(const Context& context) {
  system.synchronize(context.id);
  require_no_error(context.error);
}

std::uint64_t Runtime::allocate(std::uint64_t bytes, const char* call, Pool* pool) {
  if (pool == nullptr) forbid_in_capture(call);
  std::uint64_t address = 0;
  try {
    address =
        system.memory().allocate(pool != nullptr ? pool->device : device(), MemoryKind::kDevice,
                                 {.name = fmt::format("{} #{}", call, ++allocations_made), .bytes = bytes});
  } catch (const InputError&) {
    throw Refusal{Status::kOutOfMemory};
  }
  set_rights(address,
             allocations[address] = {.context = pool != nullptr ? nullptr : &context(), .pool = pool});
  return address;
}

// As on the H100, the contexts of one GPU can touch each other's memory.
void Runtime::set_rights(std::uint64_t address, const Allocation& allocation) {
  const Buffer& buffer = *system.memory().find(address);
  if (buffer.kind != MemoryKind::kDevice || (allocation.context == nullptr && allocation.pool == nullptr))
    return;
  std::uint32_t reach = bit(buffer.device);
  if (allocation.pool != nullptr) {
    reach |= allocation.pool->peers;
  } else if (devices.size() > 1) {
    for_each_context([&](const Context& other) {
      if (other.peers.contains(buffer.device)) reach |= bit(other.device);
    });
  }
  system.memory().cells().set_rights(address, reach, false);
}

void Runtime::update_rights() {
  for (const auto& [address, allocation] : allocations) set_rights(address, allocation);
}

void Runtime::leave_pool(std::uint64_t address) {
  if (Pool* pool = std::exchange(allocations.at(address).pool, nullptr)) {
    pool->used -= system.memory().find(address)->bytes;
    pool->reserved = std::clamp(pool->release_threshold, pool->used, pool->reserved);
  }
}

void Runtime::free(std::uint64_t address) {
  leave_pool(address);
  allocations.erase(address);
  textures.erase(address);
  system.free(address);
}

}  // namespace heddle::cuda
