#include "testbench/tools/cudart/captures.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "testbench/tools/cudart/status.h"

namespace heddle::cuda {
namespace {

void spoil(const std::vector<Capture*>& captures, Status status, const std::string& why) {
  if (captures.empty()) return;
  for (Capture* capture : captures) capture->invalidated = true;
  throw Refusal{status, fmt::format("error: {}; the call returns {}", why, text_of(status)->runtime_name)};
}

void spoil_by_call(const std::vector<Capture*>& captures, const char* call) {
  if (!captures.empty())
    spoil(captures, Status::kCaptureUnsupported,
          fmt::format("{} is not allowed during a stream capture", call));
}

// Whether each node is one of `last`, or comes before one of them.
bool leads_to(const Graph& graph, const Graph::NodeList& last) {
  std::vector<bool> reached(graph.nodes.size());
  for (const std::size_t node : last) reached[node] = true;
  for (std::size_t node = reached.size(); node-- > 0;) {
    if (!reached[node]) return false;
    for (const std::size_t before : graph.nodes[node].after) reached[before] = true;
  }
  return true;
}

}  // namespace

void Captures::begin(StreamId stream, CaptureMode mode) {
  require(mode >= CaptureMode::kGlobal && mode <= CaptureMode::kRelaxed);
  require(streams_.public_name(stream) != kDefaultStream, Status::kCaptureUnsupported);
  require(!points_.contains(stream), Status::kIllegalState);
  points_[stream].capture =
      std::make_shared<Capture>(Capture{{streams_.traits(stream).context}, stream, mode});
}

Graph Captures::end(StreamId stream) {
  require(points_.contains(stream), Status::kIllegalState);
  const CapturePoint last = points_.at(stream);
  Capture& capture = *last.capture;
  if (capture.origin != stream)
    spoil({&capture}, Status::kCaptureUnmatched, "a capture must end on the stream on which it began");
  require(capture.mode == CaptureMode::kRelaxed || capture.thread == std::this_thread::get_id(),
          Status::kCaptureWrongThread);
  close(last.capture);
  require(!capture.invalidated, Status::kCaptureInvalidated);
  if (!leads_to(capture.graph, last.nodes))
    spoil({&capture}, Status::kCaptureUnjoined,
          "a capture's first stream must wait for all work on its others");
  return std::move(capture.graph);
}

void Captures::close(const std::shared_ptr<Capture>& capture) {
  capture->ended = true;
  std::erase_if(points_, [capture](const auto& entry) { return entry.second.capture == capture; });
}

std::vector<Capture*> Captures::blocking(StreamId stream) const {
  std::vector<Capture*> captures;
  for (const auto& [other, point] : points_) {
    const Streams::Traits& traits = streams_.traits(other);
    if (traits.blocking && stream == default_stream(traits.context)) captures.push_back(point.capture.get());
  }
  return captures;
}

CaptureStatus Captures::status(StreamId stream) const {
  require(blocking(stream).empty(), Status::kCaptureImplicit);
  const auto point = points_.find(stream);
  if (point == points_.end()) return CaptureStatus::kNone;
  return point->second.capture->invalidated ? CaptureStatus::kInvalidated : CaptureStatus::kActive;
}

bool Captures::has(StreamId stream) {
  if (points_.empty()) return false;
  spoil(blocking(stream), Status::kCaptureImplicit,
        "the default stream cannot be used while a blocking stream is captured");
  return points_.contains(stream);
}

CapturePoint& Captures::live_point(StreamId stream) {
  CapturePoint& point = points_.at(stream);
  require(!point.capture->invalidated, Status::kCaptureInvalidated);
  return point;
}

void Captures::add(StreamId stream, Work work) {
  CapturePoint& point = live_point(stream);
  std::vector<Graph::Node>& nodes = point.capture->graph.nodes;
  nodes.push_back({std::move(work), std::move(point.nodes)});
  point.nodes = {nodes.size() - 1};
}

void Captures::join(StreamId stream, const CapturePoint& point) {
  if (point.capture == nullptr) {
    spoil({points_.at(stream).capture.get()}, Status::kCaptureIsolation,
          "a capturing stream cannot wait for an event that was recorded outside its capture");
  }
  require(!point.capture->ended, Status::kCapturedEvent);
  if (streams_.public_name(stream) == kDefaultStream)
    spoil({point.capture.get()}, Status::kCaptureImplicit, "the default stream cannot join a capture");
  require(streams_.traits(stream).context == point.capture->graph.context, Status::kInvalidHandle);
  points_.try_emplace(stream, CapturePoint{point.capture});
  CapturePoint& own = live_point(stream);
  if (own.capture != point.capture)
    spoil({own.capture.get(), point.capture.get()}, Status::kCaptureMerge, "two captures cannot be merged");
  for (const std::size_t node : point.nodes) {
    if (std::ranges::count(own.nodes, node) == 0) own.nodes.push_back(node);
  }
}

void Captures::forbid(StreamId stream, const char* call) {
  if (has(stream)) spoil_by_call({points_.at(stream).capture.get()}, call);
}

void Captures::refuse(StreamId stream, const char* call) {
  if (!has(stream)) return;
  points_.at(stream).capture->invalidated = true;
  refuse_feature(std::string(call) + " during a stream capture");
}

void Captures::forbid(ContextId context, const char* call) {
  std::vector<Capture*> disturbed;
  for (const auto& [stream, point] : points_) {
    if (point.capture->graph.context == context) disturbed.push_back(point.capture.get());
  }
  spoil_by_call(disturbed, call);
}

void Captures::forbid_unless_relaxed(CaptureMode mode, const char* call) {
  if (mode == CaptureMode::kRelaxed) return;
  std::vector<Capture*> disturbed;
  for (const auto& [stream, point] : points_) {
    Capture& capture = *point.capture;
    const bool own = capture.thread == std::this_thread::get_id();
    if (own ? capture.mode != CaptureMode::kRelaxed : mode == CaptureMode::kGlobal && capture.mode == mode)
      disturbed.push_back(&capture);
  }
  spoil_by_call(disturbed, call);
}

void Captures::forget(StreamId stream) {
  const auto point = points_.extract(stream);
  if (point && point.mapped().capture->origin == stream) close(point.mapped().capture);
}

void Captures::forget(ContextId context) {
  for (const auto& [stream, point] : std::map(points_)) {
    if (point.capture->graph.context == context) close(point.capture);
  }
}

}  // namespace heddle::cuda
