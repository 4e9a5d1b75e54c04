// The driver's stream capture and graphs.

#include "testbench/tools/cudart/driver_api/driver_call.h"

namespace heddle::cuda {

CUDA_API Status cuStreamBeginCapture_v2(Stream* stream, CaptureMode mode) {
  IN_CONTEXT(cudaStreamBeginCapture(stream, mode));
}
CUDA_PER_THREAD(cuStreamBeginCapture_v2, _ptsz);

CUDA_API Status cuStreamEndCapture(Stream* stream, Graph** graph) {
  IN_CONTEXT(cudaStreamEndCapture(stream, graph));
}
CUDA_PER_THREAD(cuStreamEndCapture, _ptsz);

CUDA_API Status cuStreamIsCapturing(Stream* stream, CaptureStatus* status) {
  IN_CONTEXT(cudaStreamIsCapturing(stream, status));
}
CUDA_PER_THREAD(cuStreamIsCapturing, _ptsz);

CUDA_API Status cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  AFTER_INIT(cudaThreadExchangeStreamCaptureMode(mode));
}

CUDA_API Status cuGraphInstantiateWithFlags(ExecutableGraph** executable, Graph* graph, std::uint64_t flags) {
  IN_CONTEXT(cudaGraphInstantiateWithFlags(executable, graph, flags));
}

CUDA_API Status cuGraphInstantiateWithParams(ExecutableGraph** executable, Graph* graph,
                                             Instantiation* request) {
  IN_CONTEXT(cudaGraphInstantiateWithParams(executable, graph, request));
}
CUDA_PER_THREAD(cuGraphInstantiateWithParams, _ptsz);

CUDA_API Status cuGraphUpload(ExecutableGraph* executable, Stream* stream) {
  IN_CONTEXT(cudaGraphUpload(executable, stream));
}
CUDA_PER_THREAD(cuGraphUpload, _ptsz);

CUDA_API Status cuGraphLaunch(ExecutableGraph* executable, Stream* stream) {
  IN_CONTEXT(cudaGraphLaunch(executable, stream));
}
CUDA_PER_THREAD(cuGraphLaunch, _ptsz);

CUDA_API Status cuGraphDestroy(Graph* graph) { IN_CONTEXT(cudaGraphDestroy(graph)); }

CUDA_API Status cuGraphExecDestroy(ExecutableGraph* executable) {
  IN_CONTEXT(cudaGraphExecDestroy(executable));
}

}  // namespace heddle::cuda
