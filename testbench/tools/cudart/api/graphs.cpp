// Stream capture, and the graphs that it makes.

#include <utility>

#include "testbench/tools/cudart/runtime_api.h"

namespace heddle::cuda {
namespace {

// Of the other flags, one frees memory nodes, one uploads, and one keeps the nodes' priorities.
constexpr std::uint64_t kLaunchedFromDevice = 4, kInstantiateFlags = 15;

}  // namespace

CUDA_API Status cudaStreamBeginCapture(Stream* stream, CaptureMode mode) {
  return call([&](Runtime& runtime) { runtime.captures.begin(runtime.stream_id(stream), mode); });
}
CUDA_PER_THREAD(cudaStreamBeginCapture, _ptsz);

CUDA_API Status cudaStreamEndCapture(Stream* stream, Graph** graph) {
  return call([&](Runtime& runtime) {
    if (graph != nullptr) *graph = nullptr;
    Graph captured = runtime.captures.end(runtime.stream_id(stream));
    if (graph != nullptr) *graph = runtime.graphs.add(std::move(captured));
  });
}
CUDA_PER_THREAD(cudaStreamEndCapture, _ptsz);

CUDA_API Status cudaStreamIsCapturing(Stream* stream, CaptureStatus* status) {
  return call([&](Runtime& runtime) { out(status) = runtime.captures.status(runtime.stream_id(stream)); });
}
CUDA_PER_THREAD(cudaStreamIsCapturing, _ptsz);

CUDA_API Status cudaThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return inquire([&](Runtime&) {
    require(out(mode) >= CaptureMode::kGlobal && *mode <= CaptureMode::kRelaxed);
    std::swap(*mode, this_thread().capture_mode);
  });
}

CUDA_API Status cudaGraphInstantiateWithFlags(ExecutableGraph** executable, Graph* graph,
                                              std::uint64_t flags) {
  return call([&](Runtime& runtime) {
    require(executable != nullptr && flags <= kInstantiateFlags);
    if ((flags & kLaunchedFromDevice) != 0) refuse_feature("launching a graph from a kernel");
    *executable = runtime.executable_graphs.add(
        {std::make_shared<Graph>(runtime.graphs.at(graph, Status::kInvalidValue))});
  });
}
CUDA_ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate);

CUDA_API Status cudaGraphInstantiateWithParams(ExecutableGraph** executable, Graph* graph,
                                               Instantiation* request) {
  if (request == nullptr) return cudaGraphInstantiateWithFlags(nullptr, graph, 0);
  const Status status = cudaGraphInstantiateWithFlags(executable, graph, request->flags);
  request->failed_node = nullptr;
  request->result = status == Status::kSuccess ? 0 : 1;
  return status;
}
CUDA_PER_THREAD(cudaGraphInstantiateWithParams, _ptsz);

// A graph needs no memory on the GPU.
CUDA_API Status cudaGraphUpload(ExecutableGraph* executable, Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.executable_graphs.at(executable, Status::kInvalidValue);
    runtime.captures.forbid(runtime.stream_id(stream), "cudaGraphUpload");
  });
}
CUDA_PER_THREAD(cudaGraphUpload, _ptsz);

CUDA_API Status cudaGraphLaunch(ExecutableGraph* executable, Stream* stream) {
  return call([&](Runtime& runtime) {
    const StreamId id = runtime.stream_id(stream);
    runtime.captures.refuse(id, "cudaGraphLaunch");
    launch_graph(runtime, runtime.executable_graphs.at(executable, Status::kInvalidValue), id);
    if (runtime.launches_block) runtime.synchronize(id);
  });
}
CUDA_PER_THREAD(cudaGraphLaunch, _ptsz);

CUDA_API Status cudaGraphDestroy(Graph* graph) {
  return call(
      [&](Runtime& runtime) { runtime.graphs.remove(&runtime.graphs.at(graph, Status::kInvalidValue)); });
}

// Its launches still run.
CUDA_API Status cudaGraphExecDestroy(ExecutableGraph* executable) {
  return call([&](Runtime& runtime) {
    runtime.executable_graphs.remove(&runtime.executable_graphs.at(executable, Status::kInvalidValue));
  });
}

}  // namespace heddle::cuda
