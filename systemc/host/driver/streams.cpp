#include "systemc/host/driver/streams.h"

#include <algorithm>
#include <utility>

#include "isa/support/error.h"

namespace heddle {

Streams::Streams(const Agenda& agenda, unsigned devices, bool one_at_a_time)
    : agenda_(agenda), one_at_a_time_(one_at_a_time) {
  for (unsigned device = 0; device < devices; ++device) create_context(device);
}

ContextId Streams::create_context(unsigned device) {
  const auto context = static_cast<ContextId>(streams_.size());
  streams_.push_back({.traits = {.context = context, .device = device}});
  return context;
}

StreamId Streams::create(ContextId context, int priority, bool blocking) {
  streams_.push_back({.traits = {context, priority, blocking, traits(default_stream(context)).device}});
  return static_cast<StreamId>(streams_.size() - 1);
}

EventId Streams::create_event() {
  events_.emplace_back();
  return static_cast<EventId>(events_.size() - 1);
}

const Streams::Stream& Streams::at(StreamId stream) const {
  const auto index = static_cast<std::size_t>(stream);
  if (index >= streams_.size()) throw InputError("error: this device has no such stream");
  return streams_[index];
}

const Streams::Event& Streams::at(EventId event) const {
  const auto index = static_cast<std::size_t>(event);
  if (index >= events_.size()) throw InputError("error: this device has no such event");
  return events_[index];
}

StreamId Streams::resolve(unsigned device, StreamId stream) const {
  at(stream);
  return stream == kDefaultStream ? static_cast<StreamId>(device) : stream;
}

StreamId Streams::public_name(StreamId stream) const {
  return stream == default_stream(traits(stream).context) ? kDefaultStream : stream;
}

std::vector<Streams::Mark> Streams::implicit_waits(StreamId stream) const {
  std::vector<Mark> marks;
  const Traits& own = traits(stream);
  if (!own.blocking) return marks;
  for (const std::size_t index : busy_) {
    const Traits& other = streams_[index].traits;
    const StreamId shared = default_stream(own.context);
    const bool either_default = stream == shared || static_cast<StreamId>(index) == shared;
    if (static_cast<StreamId>(index) != stream && either_default && other.blocking &&
        other.context == own.context) {
      marks.push_back(end_of(static_cast<StreamId>(index)));
    }
  }
  return marks;
}

void Streams::enqueue(StreamId stream, Work work, std::vector<Mark> after) {
  for (const Mark& mark : implicit_waits(stream)) after.push_back(mark);
  const auto index = static_cast<std::size_t>(stream);
  streams_[index].waiting.push_back({serial_++, std::move(work), std::move(after)});
  ++streams_[index].queued;
  ++pending_;
  busy_.insert(index);
}

void Streams::enqueue_regardless(StreamId stream, Work work) {
  enqueue(stream, std::move(work));
  streams_[static_cast<std::size_t>(stream)].waiting.back().despite_failure = true;
}

void Streams::enqueue_dependent(StreamId stream, Work work) {
  enqueue(stream, std::move(work));
  streams_[static_cast<std::size_t>(stream)].waiting.back().dependent = true;
}

bool Streams::passed(const std::vector<Mark>& marks) const {
  return std::ranges::all_of(marks, [this](const Mark& mark) { return passed(mark); });
}

void Streams::record(EventId event, StreamId stream) {
  at(event);
  Event& state = events_[static_cast<std::size_t>(event)];
  const Mark mark{stream, at(stream).queued + 1};
  state.mark = mark;
  enqueue(stream, [this, &state, mark](const Done& done) {
    // A later record has taken the event over if the marks differ.
    if (state.mark.stream == mark.stream && state.mark.count == mark.count) state.cycle = agenda_.now();
    done();
  });
}

void Streams::wait(EventId event, StreamId stream) {
  enqueue(stream, [](const Done& done) { done(); }, {mark_of(event)});
}

std::uint64_t Streams::cycle_of(EventId event) const {
  const Event& state = at(event);
  if (state.mark.count == 0 || !passed(state.mark)) {
    throw InputError("error: the event has not been reached; record it, and synchronize with it");
  }
  return state.cycle;
}

bool Streams::start_next() {
  if (one_at_a_time_ && running_ != 0) return false;
  Stream* oldest = nullptr;
  std::size_t chosen = 0;
  for (const std::size_t index : busy_) {
    Stream& stream = streams_[index];
    if (!stream.next_may_start()) continue;
    const Piece& piece = stream.waiting.front();
    if (oldest != nullptr && oldest->waiting.front().serial < piece.serial) continue;
    if (!passed(piece.after)) continue;
    oldest = &stream;
    chosen = index;
  }
  if (oldest == nullptr) return false;

  const Piece piece = std::move(oldest->waiting.front());
  oldest->waiting.pop_front();
  ++oldest->started;
  ++running_;
  if (failed_.contains(oldest->traits.context) && !piece.despite_failure) {
    finish(chosen);
  } else {
    piece.work([this, chosen] { finish(chosen); });
  }
  return true;
}

void Streams::finish(std::size_t index) {
  Stream& stream = streams_[index];
  ++stream.finished;
  --running_;
  --pending_;
  if (stream.finished == stream.queued) busy_.erase(index);
}

void Streams::abandon() {
  for (const std::size_t index : std::exchange(busy_, {})) {
    Stream& stream = streams_[index];
    stream.waiting.clear();
    stream.started = stream.finished = stream.queued;
  }
  pending_ = running_ = 0;
}

std::vector<Streams::Mark> Streams::ends(std::optional<ContextId> context) const {
  std::vector<Mark> marks;
  for (const std::size_t index : busy_) {
    if (!context || streams_[index].traits.context == context)
      marks.push_back(end_of(static_cast<StreamId>(index)));
  }
  return marks;
}

}  // namespace heddle
