#pragma once

#include <map>
#include <memory>
#include <thread>

#include "testbench/tools/cudart/graph.h"

namespace heddle::cuda {

// How strictly a capture forbids calls that it cannot hold and that may wait, such as cudaMalloc.
enum class CaptureMode : int { kGlobal, kThreadLocal, kRelaxed };
enum class CaptureStatus : int { kNone, kActive, kInvalidated };

// A graph in the making.
struct Capture {
  Graph graph;
  StreamId origin;
  CaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  bool invalidated = false, ended = false;
};

// A place in a capture, where a stream or an event stands: after these nodes.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  Graph::NodeList nodes;
};

// CUDA's rules for stream capture. A call that breaks one throws a Refusal, and invalidates the captures that
// it has disturbed.
class Captures {
 public:
  explicit Captures(const Streams& streams) : streams_(streams) {}

  void begin(StreamId stream, CaptureMode mode);
  Graph end(StreamId stream);
  CaptureStatus status(StreamId stream) const;
  // Whether work for the stream is captured. The legacy stream takes none while a blocking stream captures.
  bool has(StreamId stream);
  void add(StreamId stream, Work work);

  // For an event that is recorded on a capturing stream, and for a stream that waits for such an event.
  // A capturing stream that waits for any other event passes an empty point.
  CapturePoint point_of(StreamId stream) { return live_point(stream); }
  void join(StreamId stream, const CapturePoint& point);

  // Each refuses `call` if it may not be made now. It is one that CUDA does not capture on this stream,
  void forbid(StreamId stream, const char* call);
  // one that CUDA captures and Heddle cannot,
  void refuse(StreamId stream, const char* call);
  // one that waits for all of a context's streams,
  void forbid(ContextId context, const char* call);
  // or one that only CaptureMode::kRelaxed allows. `mode` is the calling thread's.
  void forbid_unless_relaxed(CaptureMode mode, const char* call);

  // For a stream or a context that is destroyed.
  void forget(StreamId stream);
  void forget(ContextId context);

 private:
  CapturePoint& live_point(StreamId stream);
  // Those that work on this stream would wait for.
  std::vector<Capture*> blocking(StreamId stream) const;
  void close(const std::shared_ptr<Capture>& capture);

  const Streams& streams_;
  std::map<StreamId, CapturePoint> points_;  // of the capturing streams
};

}  // namespace heddle::cuda
