// Every other entry point of CUDA's two libraries, so that any program loads.

#include "testbench/tools/cudart/calls.h"

namespace heddle::cuda {
namespace {

Status refuse(std::string_view name) {
  const bool runtime = name.find("cuda") <= 2;
  report_refusal(std::string(name), "error: " + std::string(name) + " is not supported; the call returns " +
                                        (runtime ? "cudaErrorNotSupported" : "CUDA_ERROR_NOT_SUPPORTED"));
  if (runtime) this_thread().last_error = Status::kNotSupported;
  return Status::kNotSupported;
}

}  // namespace

#define UNSUPPORTED(name) \
  CUDA_API Status name() { return refuse(#name); }
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#include "unsupported_calls.inc"

}  // namespace heddle::cuda
