#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <vector>

#include "heddle/types.h"
#include "systemc/host/driver/agenda.h"

namespace heddle {

// Streams of one GPU that share a default stream and a heap, and fail together. A context has the number of
// its default stream, and GPU n starts with context n.
enum class ContextId : std::uint32_t {};

inline StreamId default_stream(ContextId context) { return static_cast<StreamId>(context); }

// The order of work: within a stream, across events, and around each context's default stream.
class Streams {
 public:
  using Done = std::function<void()>;
  // Starts a piece of work, which calls `done` once, then or later.
  using Work = std::function<void(const Done& done)>;

  struct Traits {
    ContextId context{};
    int priority = 0;
    bool blocking = true;
    unsigned device = 0;  // the context's
  };
  // A point in a stream: after so many pieces of its work.
  struct Mark {
    StreamId stream = kDefaultStream;
    std::uint64_t count = 0;
  };

  // With `one_at_a_time`, no two pieces of work overlap.
  Streams(const Agenda& agenda, unsigned devices, bool one_at_a_time);

  ContextId create_context(unsigned device);
  StreamId create(ContextId context, int priority = 0, bool blocking = true);
  EventId create_event();
  // The stream that a caller on `device` means. This, and every other call, throws InputError for a bad
  // handle.
  StreamId resolve(unsigned device, StreamId stream) const;
  // The reverse: every default stream is kDefaultStream.
  StreamId public_name(StreamId stream) const;
  const Traits& traits(StreamId stream) const { return at(stream).traits; }

  void enqueue(StreamId stream, Work work, std::vector<Mark> after = {});
  // For work that is done even if the context has failed by then.
  void enqueue_regardless(StreamId stream, Work work);
  // For work that may start while the piece before it runs, once that has called let_next_start(). It must
  // not be done before that piece is.
  void enqueue_dependent(StreamId stream, Work work);
  // `piece` is the mark just after the caller's.
  void let_next_start(const Mark& piece) {
    streams_[static_cast<std::size_t>(piece.stream)].opened = piece.count;
  }
  void record(EventId event, StreamId stream);
  void wait(EventId event, StreamId stream);

  // Starts the oldest piece of work whose turn has come. Returns false if there is none.
  bool start_next();
  // Treats all work as done.
  void abandon();
  // From now on the context's work counts as done when its turn comes; and no longer.
  void fail(ContextId context) { failed_.insert(context); }
  void revive(ContextId context) { failed_.erase(context); }

  Mark end_of(StreamId stream) const { return {stream, at(stream).queued}; }
  // Where the event was last recorded, or a mark that is already passed.
  Mark mark_of(EventId event) const { return at(event).mark; }
  bool passed(const Mark& mark) const { return at(mark.stream).finished >= mark.count; }
  bool passed(const std::vector<Mark>& marks) const;
  // When the event's mark was passed. Throws InputError if it has not been.
  std::uint64_t cycle_of(EventId event) const;
  // What work queued on `stream` now would wait for, in other streams.
  std::vector<Mark> implicit_waits(StreamId stream) const;
  // The end of the work that is queued now, in one context or in all.
  std::vector<Mark> ends(std::optional<ContextId> context = std::nullopt) const;
  std::uint64_t pending() const { return pending_; }
  std::uint64_t pending(StreamId stream) const { return at(stream).queued - at(stream).finished; }
  std::uint64_t ever_queued() const { return serial_; }

 private:
  struct Piece {
    std::uint64_t serial;
    Work work;
    std::vector<Mark> after;
    bool despite_failure = false, dependent = false;
  };
  struct Stream {
    Traits traits;
    std::list<Piece> waiting;
    std::uint64_t queued = 0, started = 0, finished = 0;
    std::uint64_t opened = 0;  // the last piece that has let the next one start

    bool next_may_start() const {
      return !waiting.empty() && (started == finished || (waiting.front().dependent && opened == started));
    }
  };
  struct Event {
    Mark mark;
    std::uint64_t cycle = 0;
  };

  const Stream& at(StreamId stream) const;
  const Event& at(EventId event) const;
  void finish(std::size_t stream);

  const Agenda& agenda_;
  bool one_at_a_time_;
  std::deque<Stream> streams_;
  std::deque<Event> events_;
  std::set<std::size_t> busy_;  // the streams with work
  std::set<ContextId> failed_;
  std::uint64_t serial_ = 0, pending_ = 0, running_ = 0;
};

}  // namespace heddle
