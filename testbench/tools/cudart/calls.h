#pragma once

#include <string>

#include "testbench/tools/cudart/runtime.h"

// Marks an entry point of the stand-in libraries.
#define CUDA_API extern "C" __attribute__((visibility("default")))

namespace heddle::cuda {

// Refers to a lambda that takes the Runtime. A std::function for each of hundreds of calls would be slow to
// compile.
class Body {
 public:
  template <class Lambda>
  Body(const Lambda& lambda)  // NOLINT(google-explicit-constructor)
      : lambda_(&lambda),
        run_([](const void* it, Runtime& runtime) { (*static_cast<const Lambda*>(it))(runtime); }) {}
  void operator()(Runtime& runtime) const { run_(lambda_, runtime); }

 private:
  const void* lambda_;
  void (*run_)(const void*, Runtime&);
};

enum class Needs : std::uint8_t { kDriver, kContext };

// Each runs the body of an API call in the thread's turn, turns what it throws into a status, and notes that
// as the thread's last error. The first call starts the Session; the program's exit finishes it.
//
// For a call that needs no context, and so still works after a kernel has failed.
Status inquire(Body body);
// For any other.
Status call(Body body);
// For the compiler's own calls before main, which start nothing. `change` must not throw.
void with_images(const std::function<void(Images&)>& change);
// The same at exit, or when a shared library is closed.
void forget_image(Image* image);

// Prints a message to standard error, unless it has been printed before.
void say_once(const std::string& message);
// The same for something that a GPU would have done, which `what` names in the statistics.
void report_refusal(const std::string& what, const std::string& message);

// As CUDA writes it: 13000. The stand-in for CUDA 12's runtime lowers it.
CUDA_API int heddle_runtime_version;

// The variant of an entry point for programs that are built with --default-stream per-thread.
template <auto Function>
struct PerThread;
template <class... Arguments, Status (*Function)(Arguments...)>
struct PerThread<Function> {
  static Status run(Arguments... arguments) {
    this_thread().per_thread_default = true;
    const Status status = Function(arguments...);
    this_thread().per_thread_default = false;
    return status;
  }
};

}  // namespace heddle::cuda

// Exports that variant under the name with `suffix`. The loader binds the name, so no signature is written
// twice.
#define CUDA_PER_THREAD(name, suffix)                                          \
  extern "C" decltype(&name) resolve_##name() { return PerThread<name>::run; } \
  CUDA_API decltype(name) name##suffix __attribute__((ifunc("resolve_" #name)))

// Exports an entry point of this file under a second name.
#define CUDA_ALIAS(name, second) CUDA_API decltype(name) second __attribute__((alias(#name)))
