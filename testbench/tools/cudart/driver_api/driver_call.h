#pragma once

#include "testbench/tools/cudart/runtime_api.h"

// The driver's calls are built on the runtime's.
namespace heddle::cuda {

// Lives for one call of the driver API, which needs cuInit, and mostly a context; which leaves the runtime's
// last error alone; and which has fewer error codes.
class DriverCall {
 public:
  explicit DriverCall(Needs needs);
  ~DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;

  template <class Lambda>
  Status operator()(Lambda lambda) const {
    return status_ != Status::kSuccess ? status_ : translated(lambda());
  }

 private:
  static Status translated(Status status);

  Status last_error_ = this_thread().last_error;
  Status status_ = Status::kSuccess;
};

}  // namespace heddle::cuda

// The body of an entry point, as an expression of the runtime's.
#define AFTER_INIT(...) return DriverCall(Needs::kDriver)([&] { return __VA_ARGS__; })
#define IN_CONTEXT(...) return DriverCall(Needs::kContext)([&] { return __VA_ARGS__; })
