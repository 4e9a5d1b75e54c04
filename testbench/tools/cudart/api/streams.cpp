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

// An event of a capture stands for no time.
Event& uncaptured(Runtime& runtime, const Event* handle) {
  Event& event = runtime.events.at(handle);
  if (event.captured.capture) event.captured.capture->invalidated = true;
  require(!event.captured.capture, Status::kCapturedEvent);
  return event;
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
  return call([&](Runtime& runtime) {
    runtime.captures.forget(runtime.streams.at(stream).id);
    runtime.streams.remove(stream);
  });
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

CUDA_API Status cudaStreamSynchronize(Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.captures.forbid(runtime.stream_id(stream), "cudaStreamSynchronize");
    runtime.synchronize(runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaStreamSynchronize, _ptsz);

CUDA_API Status cudaStreamQuery(Stream* stream) {
  return call([&](Runtime& runtime) {
    const StreamId id = runtime.stream_id(stream);
    runtime.captures.forbid(id, "cudaStreamQuery");
    if (!runtime.system.caught_up(id)) runtime.threads.poll();
    require_no_error(runtime.context_of(id).error);
    require(runtime.system.caught_up(id), Status::kNotReady);
  });
}
CUDA_PER_THREAD(cudaStreamQuery, _ptsz);

CUDA_API Status cudaStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags <= 1);
    Streams& streams = runtime.system.streams();
    const Event& awaited = runtime.events.at(event);
    const StreamId id = runtime.stream_id(stream);
    if (flags != 0) runtime.captures.refuse(id, "waiting for an external event");
    if (!awaited.captured.capture && !runtime.captures.has(id)) return streams.wait(awaited.id, id);
    const bool was_recorded = awaited.captured.capture || streams.mark_of(awaited.id).count != 0;
    if (was_recorded) runtime.captures.join(id, awaited.captured);
  });
}
CUDA_PER_THREAD(cudaStreamWaitEvent, _ptsz);

CUDA_API Status cudaLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return call([&](Runtime& runtime) {
    require(function != nullptr);
    submit(runtime, HostWork{function, data}, runtime.stream_id(stream));
  });
}
CUDA_PER_THREAD(cudaLaunchHostFunc, _ptsz);

CUDA_API Status cudaStreamAddCallback(Stream* stream, StreamCallback function, void* data, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(function != nullptr && flags == 0);
    const StreamId id = runtime.stream_id(stream);
    runtime.captures.forbid(id, "cudaStreamAddCallback");
    // It is given the error of the stream's context when the stream gets there.
    runtime.threads.call_back([=, &context = runtime.context_of(
                                      id)] { return std::bind_front(function, stream, context.error, data); },
                              id);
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
    const StreamId id = runtime.stream_id(stream);
    if (flags != 0) runtime.captures.refuse(id, "recording an external event");
    event->captured = runtime.captures.has(id) ? runtime.captures.point_of(id) : CapturePoint{};
    if (!event->captured.capture) runtime.system.streams().record(event->id, id);
  });
}
CUDA_PER_THREAD(cudaEventRecordWithFlags, _ptsz);

CUDA_API Status cudaEventRecord(Event* event, Stream* stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}
CUDA_PER_THREAD(cudaEventRecord, _ptsz);

CUDA_API Status cudaEventQuery(Event* event) {
  return call(
      [&](Runtime& runtime) { require(reached(runtime, uncaptured(runtime, event)), Status::kNotReady); });
}

CUDA_API Status cudaEventSynchronize(Event* event) {
  return call([&](Runtime& runtime) {
    const Streams& streams = runtime.system.streams();
    const Event awaited = uncaptured(runtime, event);
    runtime.system.wait([&, mark = streams.mark_of(awaited.id)] { return streams.passed(mark); });
    require_no_error(awaited.context->error);
  });
}

CUDA_API Status cudaEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
  return call([&](Runtime& runtime) {
    const Streams& streams = runtime.system.streams();
    require(milliseconds != nullptr);
    for (const Event* event : {start, stop}) {
      require(uncaptured(runtime, event).timing && streams.mark_of(event->id).count != 0,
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
