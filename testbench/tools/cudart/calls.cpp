#include "testbench/tools/cudart/calls.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <pthread.h>
#include <system_error>
#include <unistd.h>

#include "isa/support/error.h"
#include "testbench/tools/cudart/exec.h"
#include "testbench/tools/session/interruption.h"
#include "testbench/tools/session/session.h"

// The library is linked so that its own static objects are never destroyed: a program may call CUDA from its
// destructors, and the reports are written after those.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real___cxa_atexit(void (*function)(void*), void* argument, void* library);
extern "C" int __wrap___cxa_atexit(void (* /*function*/)(void*), void* /*argument*/, void* /*library*/) {
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace heddle::cuda {

int heddle_runtime_version = 13000;

namespace {

// Those of `heddle run`.
constexpr int kMismatchStatus = 1, kBadInputStatus = 2, kInternalErrorStatus = 70;

int exit_status_for(const std::exception& error) {
  const Failure failure = failure_of(error);
  if (failure == Failure::kMismatch) return kMismatchStatus;
  const bool is_the_machines = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                               dynamic_cast<const std::system_error*>(&error) != nullptr;
  return failure == Failure::kInternal && !is_the_machines ? kInternalErrorStatus : kBadInputStatus;
}

Status status_of(FaultKind kind) {
  switch (kind) {
    case FaultKind::kOutOfBounds:
    case FaultKind::kStrayAccess:
    case FaultKind::kReadOnly:
      return Status::kIllegalAddress;
    case FaultKind::kMisaligned:
      return Status::kMisaligned;
    case FaultKind::kBadSpace:
      return Status::kInvalidAddressSpace;
    case FaultKind::kBadJump:
      return Status::kInvalidPc;
    case FaultKind::kBadBarrier:
    case FaultKind::kIllegalInstruction:
      return Status::kIllegalInstruction;
    case FaultKind::kAssertion:
      return Status::kAssertion;
    case FaultKind::kStackOverflow:
      return Status::kStackError;
    case FaultKind::kDeadlock:
    case FaultKind::kCycleLimit:
      return Status::kTimeout;
    default:
      return Status::kLaunchFailure;
  }
}

// Whether a GPU would have let the kernel go on.
bool is_heddles_stop(FaultKind kind) {
  return kind == FaultKind::kDeadlock || kind == FaultKind::kCycleLimit || kind == FaultKind::kSanitizer ||
         kind == FaultKind::kStrayAccess;
}

void say(const std::string& message) {
  std::fflush(stdout);
  const bool has_no_place = message.starts_with("error: ") || message.starts_with("note: ");
  std::fprintf(stderr, "%s%s\n", has_no_place ? "heddle: " : "", message.c_str());
}

[[noreturn]] void quit(int status) {
  std::fflush(nullptr);
  _exit(status);
}

// The program's one Session, from its first call to its exit.
class Process : public Host {
 public:
  static Process& get() {
    static Process process;
    return process;
  }

  Status run(Body body, Needs needs) {
    if (!this_thread().may_call) return Status::kNotPermitted;
    const HostThreads::Turn turn(threads_);
    if (finished_) return Status::kUnloading;
    if (!runtime_) start();
    if (std::exchange(inherited_, false)) {
      const Status status = attempt([](Runtime& runtime) { runtime.system.memory().unshare_with_parent(); });
      if (status != Status::kSuccess) runtime_->startup_error = Status::kNotInitialized;
      say_once(
          "note: this process was forked after CUDA had started; on a GPU its calls would return "
          "cudaErrorInitializationError");
    }
    if (runtime_->startup_error != Status::kSuccess) return runtime_->startup_error;
    if (!this_thread().in_driver_call) runtime_->driver_initialized = true;

    const Context* context = nullptr;
    const Status status = attempt([&](Runtime& runtime) {
      if (needs == Needs::kContext) context = &runtime.context();
      if (context == nullptr || context->error == Status::kSuccess) body(runtime);
    });
    end_if_interrupted();
    if (runtime_->system.streams().pending() != 0) start_watching();
    // A kernel may have failed while the call waited.
    return context != nullptr && context->error != Status::kSuccess ? context->error : status;
  }

  void with_images(const std::function<void(Images&)>& change) {
    const HostThreads::Turn turn(threads_);
    change(images_);
  }

  void forget_image(Image* image) {
    const HostThreads::Turn turn(threads_);
    if (runtime_) runtime_->for_each_context([&](Context& context) { context.code.forget(*image); });
    images_.remove(image);
  }

  void say_once(const std::string& message) {
    const HostThreads::Turn turn(threads_);
    if (said_.insert(message).second) say(message);
  }

  void note_refusal(const std::string& what) {
    const HostThreads::Turn turn(threads_);
    if (finished_) return;
    if (session_) {
      session_->refused(what);
    } else {
      refused_before_session(what);
    }
  }

 private:
  Process() {
    __real___cxa_atexit([](void*) { get().exit(); }, nullptr, nullptr);
    pthread_atfork([] { get().threads_.begin_turn(); }, [] { get().threads_.end_turn(); },
                   [] { get().after_fork(); });
  }

  void after_fork() {
    threads_.after_fork();
    release_interruptions();
    signals_chosen_ = false;
    inherited_ = runtime_.has_value();
  }

  void start() {
    try {
      const char* packed = std::getenv(kOptionsVariable);
      session_.emplace(packed != nullptr ? unpack_run_options(packed) : RunOptions{});
    } catch (const std::exception& error) {
      say(error.what());
      quit(kBadInputStatus);
    }
    System& system = *session_->device().node().system;
    system.attach(*this);
    threads_.attach(system);
    runtime_.emplace(system, threads_, images_);
    system_ = &system;
  }

  void wait(const std::function<bool()>& finished) override { threads_.wait(finished); }
  bool only_waits() const override { return threads_.only_waits(); }
  bool handles_signals() const override { return program_handles_signals(); }

  void faulted(ContextId context, const KernelError& error) override {
    say(error.what());
    if (!stopped_by_) stopped_by_ = std::make_exception_ptr(error);
    if (is_heddles_stop(error.kind())) session_->stopped(error.what());
    runtime_->context_of(context).error = status_of(error.kind());
  }

  Status attempt(Body body) {
    this_thread().may_call = false;
    Status status = Status::kSuccess;
    try {
      body(*runtime_);
    } catch (const Refusal& refusal) {
      if (!refusal.message.empty()) say_once(refusal.message);
      if (!refusal.unsupported.empty()) note_refusal(refusal.unsupported);
      status = refusal.status;
    } catch (const std::exception& error) {
      status = fail(error);
    }
    this_thread().may_call = true;
    return status;
  }

  Status fail(const std::exception& error) {
    const Failure failure = failure_of(error);
    if (failure != Failure::kStopped) say(error.what());
    if (!runtime_->system.failed()) {
      // The program gets an error code that no GPU would have given it, and may well ignore it.
      if (failure == Failure::kInternal || failure == Failure::kMismatch)
        session_->failed(exit_status_for(error));
      if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return Status::kOutOfMemory;
      return failure == Failure::kInput ? Status::kInvalidValue : Status::kUnknown;
    }
    stopped_by_ = std::current_exception();
    if (exiting_ && failure == Failure::kStopped && interruption() == 0) {
      threads_.close();
      return Status::kUnloading;
    }
    // The simulation itself has failed, which no CUDA program could make sense of.
    if (interruption() == 0) session_->failed(exit_status_for(error));
    finish();
    die_if_interrupted();
    quit(exit_status_for(error));
  }

  void end_if_interrupted() {
    if (interruption() == 0) return;
    if (!finished_) {
      runtime_->system.abandon();
      stopped_by_ = std::make_exception_ptr(RunStopped());
      finish();
    }
    die_if_interrupted();
  }

  void start_watching() {
    if (!std::exchange(signals_chosen_, true)) catch_fatal_interruptions(runs_heddles_code);
    threads_.start_watching([this] {
      end_if_interrupted();
      if (!finished_) attempt([this](Runtime&) { threads_.run_neglected_work(); });
      return !finished_;
    });
  }

  // As with a real driver, the process does not wait for its kernels. But none has run unless the program
  // waited, so they get a moment.
  void exit() {
    exiting_ = true;
    if (System* system = system_) system->launcher().wind_down();
    const HostThreads::Turn turn(threads_);
    threads_.close();
    if (finished_ || !runtime_ || inherited_) return;
    const Streams& streams = runtime_->system.streams();
    const bool is_within_call = !this_thread().may_call;  // from a signal handler or a callback
    if (!is_within_call && !runtime_->system.failed())
      attempt([&](Runtime& runtime) { runtime.system.run([&] { return streams.pending() == 0; }); });
    if (streams.pending() != 0 || runtime_->system.failed()) {
      if (!stopped_by_) stopped_by_ = std::make_exception_ptr(RunStopped(RunStopped::kProgramEnded));
      say(std::string("note: ") + RunStopped::kProgramEnded +
          "; call cudaDeviceSynchronize first to simulate it all");
    }
    if (!is_within_call) runtime_->system.abandon();
    finish();
    release_interruptions();
    die_if_interrupted();
  }

  void finish() {
    finished_ = true;
    threads_.close();
    std::fflush(stdout);
    try {
      session_->finish(stderr, stopped_by_);
    } catch (const std::exception& error) {
      say(error.what());
      session_->failed(kBadInputStatus);
      quit(kBadInputStatus);
    }
  }

  HostThreads threads_;
  Images images_;
  std::optional<Session> session_;
  std::optional<Runtime> runtime_;
  std::exception_ptr stopped_by_;
  std::set<std::string> said_;
  // These two are used without a turn, which a long rehearsal could hold up.
  std::atomic<System*> system_ = nullptr;
  std::atomic<bool> exiting_ = false;
  bool inherited_ = false;  // from the parent, and not used yet
  bool signals_chosen_ = false, finished_ = false;
};

Status noted(Body body, Needs needs) {
  const Status status = Process::get().run(body, needs);
  if (status != Status::kSuccess && status != Status::kNotReady) this_thread().last_error = status;
  return status;
}

}  // namespace

Status inquire(Body body) { return noted(body, Needs::kDriver); }
Status call(Body body) { return noted(body, Needs::kContext); }

void with_images(const std::function<void(Images&)>& change) { Process::get().with_images(change); }

void forget_image(Image* image) { Process::get().forget_image(image); }

void say_once(const std::string& message) { Process::get().say_once(message); }

void report_refusal(const std::string& what, const std::string& message) {
  say_once(message);
  Process::get().note_refusal(what);
}

}  // namespace heddle::cuda
