// Streams, events and host callbacks.

#include <functional>

#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kNonBlocking = 1;
constexpr unsigned kUntimed = 2, kInterprocess = 4, kEventFlags = 7;

const Streams::Traits& traits_of(Runtime& runtime, const Stream* stream) {
  return runtime.system.streams().traits(runtime.stream_id(stream));
}

bool reached(Runtime& runtime, const Event& event) {
  const Streams& streams = runtime.system.streams();
  if (!streams.passed(streams.mark_of(event.id))) runtime.threads.poll();
  require_no_error(event.context->error);
  return streams.passed(streams.mark_of(event.id));
}

// `callback` is given the error of the stream's context when the stream gets there.
void call_back(Runtime& runtime, const Stream* stream, std::function<void(Status)> callback) {
  const StreamId id = runtime.stream_id(stream);
  runtime.threads.call_back(
      [&context = runtime.context_of(id), callback = std::move(callback)] {
        return std::bind_front(callback, context.error);
      },
      id);
}

}  // namespace

CUDA_API Status cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return call([&](Runtime& runtime) {
    if (lowest != nullptr) *lowest = 0;
    if (highest != nullptr) *highest = runtime.highest_priority();
  });
}

CUDA_API Status cudaStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return call([&](Runtime& runtime) {
    require(stream != nullptr && flags <= kNonBlocking);
    const StreamId id = runtime.system.streams().create(
        runtime.context().id, runtime.valid_priority(priority), flags != kNonBlocking);
    *stream = runtime.streams.add({id});
  });
}

CUDA_API Status cudaStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

CUDA_API Status cudaStreamCreate(Stream** stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

// Its work still runs.
CUDA_API Status cudaStreamDestroy(Stream* stream) {
  return call([&](Runtime& runtime) { runtime.streams.remove(stream); });
}

CUDA_API Status cudaStreamGetPriority(Stream* stream, int* priority) {
  return call([&](Runtime& runtime) { out(priority) = traits_of(runtime, stream).priority; });
}
CUDA_PER_THREAD(cudaStreamGetPriority, _ptsz);

CUDA_API Status cudaStreamGetFlags(Stream* stream, unsigned* flags) {
  return call([&](Runtime& runtime) { out(flags) = traits_of(runtime, stream).blocking ? 0 : kNonBlocking; });
}
CUDA_PER_THREAD(cudaStreamGetFlags, _ptsz);

CUDA_API Status cudaStreamGetDevice(Stream* stream, int* device) {
  return call([&](Runtime& runtime) { out(device) = static_cast<int>(traits_of(runtime, stream).device); });
}
CUDA_PER_THREAD(cudaStreamGetDevice, _ptsz);

CUDA_API Status cudaStreamGetId(Stream* stream, std::uint64_t* id) {
  return call([&](Runtime& runtime) { out(id) = static_cast<std::uint64_t>(runtime.stream_id(stream)) + 1; });
}
CUDA_PER_THREAD(cudaStreamGetId, _ptsz);

// No capture can begin.
CUDA_API Status cudaStreamIsCapturing(Stream* stream, int* capturing) {
  return call([&](Runtime& runtime) {
    runtime.stream_id(stream);
    out(capturing) = 0;
  });
}
CUDA_PER_THREAD(cudaStreamIsCapturing, _ptsz);

CUDA_API Status cudaStreamSynchronize(Stream* stream) {
  return call([&](Runtime& runtime) { runtime.synchronize(runtime.stream_id(stream)); });
}
CUDA_PER_THREAD(cudaStreamSynchronize, _ptsz);

CUDA_API Status cudaStreamQuery(Stream* stream) {
  return call([&](Runtime& runtime) {
    const StreamId id = runtime.stream_id(stream);
    if (!runtime.system.caught_up(id)) runtime.threads.poll();
    require_no_error(runtime.context_of(id).error);
    require(runtime.system.caught_up(id), Status::kNotReady);
  });
}
CUDA_PER_THREAD(cudaStreamQuery, _ptsz);

CUDA_API Status cudaStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags <= 1);
    runtime.system.streams().wait(runtime.events.at(event).id, runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaStreamWaitEvent, _ptsz);

// Unlike a callback, it is not called after a kernel has failed.
CUDA_API Status cudaLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return call([&](Runtime& runtime) {
    require(function != nullptr);
    call_back(runtime, stream, [=](Status status) {
      if (status == Status::kSuccess) function(data);
    });
  });
}
CUDA_PER_THREAD(cudaLaunchHostFunc, _ptsz);

CUDA_API Status cudaStreamAddCallback(Stream* stream, StreamCallback function, void* data, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(function != nullptr && flags == 0);
    call_back(runtime, stream, [=](Status status) { function(stream, status, data); });
  });
}
CUDA_PER_THREAD(cudaStreamAddCallback, _ptsz);

CUDA_API Status cudaEventCreateWithFlags(Event** event, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(event != nullptr && flags <= kEventFlags &&
            ((flags & kInterprocess) == 0 || (flags & kUntimed) != 0));
    *event = runtime.events.add(
        {runtime.system.streams().create_event(), &runtime.context(), (flags & kUntimed) == 0});
  });
}

CUDA_API Status cudaEventCreate(Event** event) { return cudaEventCreateWithFlags(event, 0); }

CUDA_API Status cudaEventDestroy(Event* event) {
  return call([&](Runtime& runtime) { runtime.events.remove(event); });
}

CUDA_API Status cudaEventRecordWithFlags(Event* event, Stream* stream, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(runtime.events.at(event).context->id == traits_of(runtime, stream).context,
            Status::kInvalidHandle);
    require(flags <= 1);
    runtime.system.streams().record(event->id, runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaEventRecordWithFlags, _ptsz);

CUDA_API Status cudaEventRecord(Event* event, Stream* stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}
CUDA_PER_THREAD(cudaEventRecord, _ptsz);

CUDA_API Status cudaEventQuery(Event* event) {
  return call(
      [&](Runtime& runtime) { require(reached(runtime, runtime.events.at(event)), Status::kNotReady); });
}

CUDA_API Status cudaEventSynchronize(Event* event) {
  return call([&](Runtime& runtime) {
    const Streams& streams = runtime.system.streams();
    const Event awaited = runtime.events.at(event);
    runtime.system.wait([&, mark = streams.mark_of(awaited.id)] { return streams.passed(mark); });
    require_no_error(awaited.context->error);
  });
}

CUDA_API Status cudaEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
  return call([&](Runtime& runtime) {
    const Streams& streams = runtime.system.streams();
    require(milliseconds != nullptr);
    for (const Event* event : {start, stop}) {
      require(runtime.events.at(event).timing && streams.mark_of(event->id).count != 0,
              Status::kInvalidHandle);
    }
    require(start->context == stop->context, Status::kInvalidHandle);
    require(reached(runtime, *start) && reached(runtime, *stop), Status::kNotReady);
    const auto seconds = [&](const Event* event) {
      return runtime.system.agenda().seconds_of(streams.cycle_of(event->id));
    };
    *milliseconds = static_cast<float>(1000 * (seconds(stop) - seconds(start)));
  });
}
CUDA_ALIAS(cudaEventElapsedTime, cudaEventElapsedTime_v2);

}  // namespace heddle::cuda
