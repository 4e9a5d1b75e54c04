#include "testbench/tools/cudart/transfers.h"

#include <memory>
#include <vector>

namespace heddle::cuda {
namespace {

bool is_empty(const Box& box) { return box.width == 0 || box.height == 0 || box.depth == 0; }
bool on_device(const Buffer* buffer) { return buffer != nullptr && buffer->on_device(); }

Strided corner_in(const PitchedPointer& memory, const Position& at, const Box& box) {
  if (!is_empty(box)) {
    require(box.width <= memory.pitch,
            box.height > 1 || box.depth > 1 ? Status::kInvalidPitch : Status::kInvalidValue);
    require(box.depth == 1 || at.y + box.height <= memory.height);
  }
  const std::uint64_t slice_pitch = memory.pitch * memory.height;
  return {address_of(memory.pointer) + at.z * slice_pitch + at.y * memory.pitch + at.x, memory.pitch,
          slice_pitch};
}

// Whether the stream's capture is to take the call.
bool is_captured(Runtime& runtime, StreamId stream, Ordering ordering) {
  if (!ordering) runtime.captures.forbid(stream, "a synchronous copy or fill");
  return runtime.captures.has(stream);
}

}  // namespace

const Buffer* checked_buffer(Runtime& runtime, const Strided& side, const Box& box) {
  constexpr double kNoOverflow = 0x1p60;
  const auto real = [](std::uint64_t value) { return static_cast<double>(value); };
  require(side.address != 0 && real(box.depth - 1) * real(side.slice_pitch) +
                                       real(box.height - 1) * real(side.row_pitch) + real(box.width) <
                                   kNoOverflow);
  const Buffer* buffer = runtime.system.memory().find(side.address);
  const GlobalMemory::Allocation* object = runtime.system.memory().cells().find_object(side.address);
  require(buffer != nullptr ? object != nullptr && object->holds(side.address, side.extent(box))
                            : is_host_range(side.address, side.extent(box)));
  return buffer;
}

const Buffer* checked_target(Runtime& runtime, const Strided& side, const Box& box) {
  const Buffer* buffer = checked_buffer(runtime, side, box);
  require(buffer == nullptr || !runtime.system.memory().cells().find(side.address)->read_only);
  return buffer;
}

Strided corner_in(const Runtime& runtime, const Array* array, const Position& at, const Box& box) {
  runtime.arrays.at(array);
  const auto within = [](std::uint64_t start, std::uint64_t count, std::uint64_t size) {
    return start <= size && count <= size - start;
  };
  require(within(at.x, box.width, array->extent.width * array->texel_bytes) &&
          within(at.y, box.height, array->rows()) && within(at.z, box.depth, array->slices()));
  return corner_in({pointer_to(array->address), array->pitch, 0, array->rows()}, at, box);
}

void copy(Runtime& runtime, const Strided& to, const Strided& from, const Box& box, Direction direction,
          Ordering ordering) {
  using enum Direction;
  System& system = runtime.system;
  require(direction >= kHostToHost && direction <= kInferred, Status::kInvalidDirection);
  const StreamId stream = runtime.stream_id(ordering.value_or(nullptr));
  if (is_empty(box)) return;
  const Buffer *target = checked_target(runtime, to, box), *source = checked_buffer(runtime, from, box);
  require(target != nullptr || (direction != kHostToDevice && direction != kDeviceToDevice));
  require(source != nullptr || (direction != kDeviceToHost && direction != kDeviceToDevice));
  if (is_captured(runtime, stream, ordering)) return runtime.captures.add(stream, CopyWork{to, from, box});

  // A call is done with pageable memory when it returns.
  if (ordering && source == nullptr && on_device(target)) {
    const auto staging = std::make_shared<std::vector<std::byte>>(box.bytes());
    const Strided staged{address_of(staging->data()), box.width, box.width * box.height};
    system.copies().copy_now(staged, from, box);
    return system.copy(to, staged, box, stream, staging);
  }
  const bool pageable = source == nullptr || target == nullptr;
  const bool waits = pageable || (!ordering && !(on_device(source) && on_device(target)));
  system.copy(to, from, box, stream);
  if (waits) runtime.synchronize(stream);
}

void copy(Runtime& runtime, const Copy3d& request, Ordering ordering) {
  const Box box{request.extent.width, request.extent.height, request.extent.depth};
  const auto corner = [&](const Array* array, const PitchedPointer& memory, const Position& at) {
    require(array == nullptr || memory.pointer == nullptr);
    return array != nullptr ? corner_in(runtime, array, at, box) : corner_in(memory, at, box);
  };
  const Strided to = corner(request.target_array, request.target, request.target_position);
  copy(runtime, to, corner(request.source_array, request.source, request.source_position), box,
       request.direction, ordering);
}

void fill(Runtime& runtime, const Strided& to, const std::string& pattern, const Box& box,
          Ordering ordering) {
  const StreamId stream = runtime.stream_id(ordering.value_or(nullptr));
  if (is_empty(box)) return;
  const Buffer* target = checked_target(runtime, to, box);
  require(target != nullptr && to.address % pattern.size() == 0);
  require(box.width <= to.row_pitch || (box.height == 1 && box.depth == 1));
  if (is_captured(runtime, stream, ordering)) return runtime.captures.add(stream, FillWork{to, pattern, box});
  const bool waits = !ordering && !target->on_device();
  runtime.system.fill(to, pattern, box, stream);
  if (waits) runtime.synchronize(stream);
}

}  // namespace heddle::cuda
