#include "heddle/device.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "isa/ptx/parser.h"
#include "isa/support/error.h"
#include "systemc/chip/occupancy.h"
#include "systemc/host/driver/launch_checks.h"
#include "systemc/host/driver/system.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/make_device.h"

namespace heddle {
namespace {

std::shared_ptr<DeviceNode> first_node(GpuConfig config, const DeviceOptions& options,
                                       const Attachments& attachments) {
  return std::make_shared<DeviceNode>(
      DeviceNode{std::make_shared<System>(std::move(config), options, attachments)});
}

Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

StreamId resolved(const DeviceNode& node, StreamId stream) {
  return node.system->streams().resolve(node.index, stream);
}

}  // namespace

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return Failure::kInput;
  if (dynamic_cast<const KernelError*>(&error) != nullptr) return Failure::kKernel;
  if (dynamic_cast<const MismatchError*>(&error) != nullptr) return Failure::kMismatch;
  return dynamic_cast<const RunStopped*>(&error) != nullptr ? Failure::kStopped : Failure::kInternal;
}

Device make_device(const GpuConfig& config, const DeviceOptions& options, const Attachments& attachments) {
  return Device(first_node(config, options, attachments));
}

Device::Device(const DeviceOptions& options)
    : node_(first_node(load_gpu(options.gpu, options.settings), options, {})) {}

Device::Device(std::shared_ptr<DeviceNode> node) : node_(std::move(node)) {}

Device Device::peer(unsigned index) const {
  if (index >= node_->system->devices()) {
    throw InputError(
        fmt::format("error: there is no device {} in a system of {}", index, node_->system->devices()));
  }
  return Device(std::make_shared<DeviceNode>(DeviceNode{node_->system, index}));
}

DeviceProperties Device::properties() const {
  const GpuConfig& config = node_->system->config();
  return {.gpu = config.name,
          .product = config.chip.product,
          .sms = config.chip.sms,
          .schedulers_per_sm = config.sm.issue.schedulers,
          .sm_clock_hz = 1e6 * config.chip.sm_clock_mhz,
          .memory_bytes = node_->system->memory().total_bytes()};
}

ModuleId Device::load(std::string_view code, const std::string& name) {
  System& system = *node_->system;
  return system.programs().load(node_->index, module_code(std::string(code), name, system.code_request()));
}

ModuleId Device::load_file(const std::string& path) {
  return load(read_input(path, ptx::kMaxModuleBytes), path);
}

std::vector<std::string> Device::kernel_names(ModuleId module) const {
  return node_->system->programs().module(module).kernel_names();
}

FunctionId Device::function(ModuleId module, const std::string& kernel) {
  return node_->system->programs().compile(module, kernel);
}

SymbolInfo Device::symbol(ModuleId module, const std::string& name) const {
  const Symbol& symbol = node_->system->programs().symbol(module, name);
  return {symbol.address, symbol.bytes};
}

const FunctionInfo& Device::info(FunctionId function) const {
  return node_->system->programs().function(function).info;
}

Occupancy Device::occupancy(FunctionId function, std::uint32_t block_threads,
                            std::uint32_t shared_bytes) const {
  const FunctionInfo& kernel = info(function);
  const std::uint32_t dynamic_bytes = std::min(shared_bytes, UINT32_MAX - kernel.shared_bytes);
  return occupancy_of(node_->system->config(),
                      {block_threads, kernel.registers, kernel.shared_bytes + dynamic_bytes});
}

std::uint32_t Device::resident_clusters(FunctionId function, const LaunchShape& shape) const {
  const GpuConfig& config = node_->system->config();
  const Kernel& kernel = *node_->system->programs().function(function).kernel;
  const std::optional<Dim3> cluster = checked_cluster(config, kernel, shape.cluster);
  const auto saturated = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, UINT32_MAX));
  };
  const BlockNeeds needs{saturated(dim3_of(shape.block).count()), kernel.allocated_registers(),
                         saturated(std::uint64_t{kernel.shared_bytes} + shape.shared_bytes), std::nullopt,
                         cluster.has_value()};
  return heddle::resident_clusters(config, occupancy_of(config, needs).blocks_per_sm,
                                   cluster.value_or(Dim3{}).count());
}

Address Device::allocate(std::uint64_t bytes, const std::string& name, std::uint32_t element_bytes) {
  return node_->system->memory().allocate_buffer(node_->index, bytes, name, element_bytes);
}

void* Device::allocate_managed(std::uint64_t bytes, const std::string& name) {
  return node_->system->allocate_managed(node_->index, bytes, or_unnamed(name, bytes)).pages->data();
}

Address Device::map_host(void* memory, std::uint64_t bytes, const std::string& name) {
  return node_->system->memory().map_host(node_->index, {static_cast<std::byte*>(memory), bytes},
                                          or_unnamed(name, bytes));
}

void Device::free(Address address) {
  System& system = *node_->system;
  const Buffer* buffer = system.memory().find(address);
  if (buffer != nullptr && (buffer->kind == MemoryKind::kDriver || buffer->holds_variables)) {
    throw InputError(fmt::format("error: cannot free {:#x}: it belongs to a module", address));
  }
  if (!system.failed()) system.synchronize();
  system.free(address);
}

void Device::write(Address to, const void* from, std::uint64_t bytes) {
  if (bytes == 0) return;
  node_->system->memory().require(to, bytes, "write");
  synchronize(kDefaultStream);
  node_->system->memory().write(to, {static_cast<const std::byte*>(from), bytes});
}

void Device::read(void* to, Address from, std::uint64_t bytes) {
  if (bytes == 0) return;
  node_->system->memory().require(from, bytes, "read");
  if (!node_->system->failed()) synchronize(kDefaultStream);
  node_->system->memory().read(from, {static_cast<std::byte*>(to), bytes});
}

StreamId Device::create_stream(int priority, bool blocking) {
  return node_->system->streams().create(static_cast<ContextId>(node_->index), priority, blocking);
}

EventId Device::create_event() { return node_->system->streams().create_event(); }

std::uint64_t Device::launch(FunctionId function, const LaunchShape& shape,
                             const std::vector<Argument>& arguments) {
  System& system = *node_->system;
  LaunchShape placed = shape;
  placed.stream = resolved(*node_, shape.stream);
  return system.launch(function, placed,
                       pack_arguments(*system.programs().function(function).kernel, arguments));
}

void Device::copy_to_device(Address to, const void* from, std::uint64_t bytes, StreamId stream) {
  if (bytes == 0) return;
  node_->system->memory().require(to, bytes, "write");
  node_->system->copy({to}, {address_of(from)}, {bytes}, resolved(*node_, stream));
}

void Device::copy_to_host(void* to, Address from, std::uint64_t bytes, StreamId stream) {
  if (bytes == 0) return;
  node_->system->memory().require(from, bytes, "read");
  node_->system->copy({address_of(to)}, {from}, {bytes}, resolved(*node_, stream));
}

void Device::copy(Address to, Address from, std::uint64_t bytes, StreamId stream) {
  if (bytes == 0) return;
  node_->system->memory().require(from, bytes, "read");
  node_->system->memory().require(to, bytes, "write");
  node_->system->copy({to}, {from}, {bytes}, resolved(*node_, stream));
}

void Device::fill(Address to, std::uint8_t value, std::uint64_t bytes, StreamId stream) {
  if (bytes == 0) return;
  node_->system->memory().require(to, bytes, "fill");
  node_->system->fill({to}, std::string(1, static_cast<char>(value)), {bytes}, resolved(*node_, stream));
}

void Device::prefetch(Address address, std::uint64_t bytes, bool to_host, StreamId stream) {
  node_->system->prefetch(address, bytes, to_host ? kHost : static_cast<Location>(node_->index),
                          resolved(*node_, stream));
}

void Device::record(EventId event, StreamId stream) {
  node_->system->streams().record(event, resolved(*node_, stream));
}

void Device::wait(EventId event, StreamId stream) {
  node_->system->streams().wait(event, resolved(*node_, stream));
}

void Device::call(std::function<void()> callback, StreamId stream) {
  node_->system->call(std::move(callback), resolved(*node_, stream));
}

void Device::synchronize() { node_->system->synchronize(); }

void Device::synchronize(StreamId stream) { node_->system->synchronize(resolved(*node_, stream)); }

void Device::synchronize(EventId event) {
  const Streams& streams = node_->system->streams();
  node_->system->wait([&, mark = streams.mark_of(event)] { return streams.passed(mark); });
}

void Device::step(std::uint64_t cycles) {
  constexpr std::uint64_t kLastCycle = std::uint64_t{1} << 44;  // SystemC counts picoseconds in 64 bits
  node_->system->run([] { return false; }, std::min(cycle() + std::min(cycles, kLastCycle), kLastCycle));
}

bool Device::done(StreamId stream) const { return node_->system->caught_up(resolved(*node_, stream)); }

bool Device::done(EventId event) const {
  const Streams& streams = node_->system->streams();
  return streams.passed(streams.mark_of(event));
}

std::uint64_t Device::cycle() const { return node_->system->agenda().now(); }

double Device::seconds(EventId event) const {
  return node_->system->agenda().seconds_of(node_->system->streams().cycle_of(event));
}

void Device::preempt(std::uint64_t launch) {
  Launcher& launcher = node_->system->launcher();
  step(0);  // starts it, if its turn has come
  launcher.preempt(launch);
  node_->system->wait([&] { return !launcher.is_running(launch); });
}

void Device::resume(std::uint64_t launch) {
  step(0);
  node_->system->launcher().resume(launch);
}

const std::vector<LaunchStats>& Device::launches() const { return node_->system->launcher().ended(); }

std::map<std::string, std::uint64_t> Device::counters() const {
  const Counters counters = node_->system->counters();
  return {counters.values().begin(), counters.values().end()};
}

}  // namespace heddle
