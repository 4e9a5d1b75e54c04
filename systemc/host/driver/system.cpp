#include "systemc/host/driver/system.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "isa/support/error.h"

namespace heddle {
namespace {

// As with a real driver, a host that runs this far ahead of a stream waits.
constexpr std::uint64_t kMaxPending = 4096;

}  // namespace

System::System(GpuConfig config, DeviceOptions options, Attachments attachments)
    : config_(std::move(config)),
      options_(checked(std::move(options))),
      attachments_(std::move(attachments)),
      sanitizer_(options_.sanitize ? std::make_unique<Sanitizer>() : nullptr),
      agenda_(config_.chip.picoseconds_per_cycle()),
      memory_(config_, devices(), sanitizer_.get()),
      links_(config_.chip, devices()),
      pager_(config_.chip, devices(), memory_, links_,
             [this](const Transfer& moved) { tell_observers(moved); }),
      programs_(config_, options_.max_registers, memory_, &pager_),
      // The check compares all of memory before and after a launch.
      streams_(agenda_, devices(), options_.check || options_.sanitize),
      copies_(config_.chip, agenda_, memory_, pager_, links_,
              [this](const Transfer& copy) { tell_observers(copy); }),
      launcher_({config_, options_, attachments_, agenda_, streams_, memory_, pager_, sanitizer_.get(),
                 [this] { return is_isolated(); },
                 [this] { return host_ != nullptr && !host_->only_waits(); }}) {}

void System::tell_observers(const Transfer& transfer) const {
  for (DeviceObserver* observer : attachments_.observers) observer->transferred(transfer);
}

const Buffer& System::allocate_managed(unsigned device, std::uint64_t bytes, const std::string& name) {
  const Buffer& buffer = memory_.allocate_host(device, MemoryKind::kManaged, bytes, name);
  pager_.add(buffer);
  return buffer;
}

void System::free(std::uint64_t address) {
  pager_.remove(address);
  memory_.free(address);
}

void System::before_queueing(StreamId stream) {
  if (failure_) std::rethrow_exception(failure_);
  if (streams_.pending(stream) < kMaxPending || running_) return;
  wait([this, stream] { return streams_.pending(stream) < kMaxPending / 2; });
}

std::uint64_t System::launch(FunctionId function, const LaunchShape& shape,
                             std::span<const std::byte> parameters, const LaunchHints& hints) {
  before_queueing(shape.stream);
  return launcher_.queue(programs_.function(function), shape, parameters, hints);
}

void System::copy(const Strided& to, const Strided& from, const Box& box, StreamId stream,
                  const std::shared_ptr<void>& keep) {
  before_queueing(stream);
  streams_.enqueue(stream, [=, this](const Streams::Done& done) {
    copies_.copy(to, from, box, streams_.public_name(stream), [done, keep] { done(); });
  });
}

void System::fill(const Strided& to, const std::string& pattern, const Box& box, StreamId stream) {
  before_queueing(stream);
  streams_.enqueue(stream, [=, this](const Streams::Done& done) {
    copies_.fill(to, pattern, box, streams_.public_name(stream), done);
  });
}

void System::prefetch(std::uint64_t address, std::uint64_t bytes, Location to, StreamId stream) {
  before_queueing(stream);
  for (Pager::Advice* advice : pager_.advice(address, bytes)) advice->last_prefetch = to;
  streams_.enqueue(stream, [=, this](const Streams::Done& done) {
    agenda_.at(pager_.prefetch(address, bytes, to, agenda_.now()), done);
  });
}

void System::call(std::function<void()> callback, StreamId stream) {
  call_elsewhere(
      [this, callback = std::move(callback)](const Streams::Done& done) {
        pager_.watch_host();
        callback();
        done();
      },
      stream);
}

void System::call_elsewhere(std::function<void(const Streams::Done& done)> start, StreamId stream) {
  before_queueing(stream);
  streams_.enqueue_regardless(stream, [this, start = std::move(start)](const Streams::Done& done) {
    ++calls_elsewhere_;
    start([this, done] {
      --calls_elsewhere_;
      launcher_.host_ran();
      agenda_.at(pager_.serve_host(agenda_.now()), done);
    });
  });
}

void System::run(const std::function<bool()>& finished, std::uint64_t limit) {
  if (failure_) std::rethrow_exception(failure_);
  if (running_) throw InputError("error: a callback cannot wait for the device that called it");
  if (finished()) return;
  running_ = true;
  host_returns_ = limit != Agenda::kForever;
  try {
    launcher_.host_ran();
    host_busy_until_ = std::max(host_busy_until_, pager_.serve_host(agenda_.now()));
    run_loop(finished, limit);
  } catch (...) {
    running_ = false;
    failure_ = std::current_exception();
    abandon();
    throw;
  }
  running_ = false;
  if (launcher_.busy()) pager_.show_to_host();
  pager_.watch_host();
}

void System::run_loop(const std::function<bool()>& finished, std::uint64_t limit) {
  for (;;) {
    try {
      if (agenda_.run_due()) launcher_.disturb();
      if (agenda_.now() >= host_busy_until_ && (streams_.start_next() || launcher_.start_next())) {
        launcher_.disturb();
        continue;
      }
      if (finished() || agenda_.now() >= limit || !step(limit)) return;
      ++steps_;
    } catch (const KernelError& error) {
      if (host_ == nullptr) throw;
      contain(error);
    }
  }
}

// Returns false if there is nothing to do.
bool System::step(std::uint64_t limit) {
  // An untimed launch takes no time, but lets it pass for the work that it may be waiting for.
  if (launcher_.run_untimed()) return true;
  const std::uint64_t next =
      std::min({limit, agenda_.next(), agenda_.now() < host_busy_until_ ? host_busy_until_ : limit});
  if (launcher_.has_timed()) {
    launcher_.run_until(next);
  } else if (next != Agenda::kForever) {
    agenda_.move_to(next);
  } else {
    return launcher_.busy();
  }
  return true;
}

void System::contain(const KernelError& error) {
  for (const ContextId context : launcher_.abandon_culprits()) {
    streams_.fail(context);
    host_->faulted(context, error);
  }
}

// Whether nothing but the running launches can change memory. Another process may share what was mapped.
bool System::is_isolated() const {
  if (host_returns_ || calls_elsewhere_ != 0 || agenda_.next() != Agenda::kForever ||
      agenda_.now() < host_busy_until_ || memory_.count(MemoryKind::kMapped) != 0) {
    return false;
  }
  if (host_ == nullptr) return !memory_.shared_with_host() || count_threads() == 1;
  return host_->only_waits() && !(memory_.shared_with_host() && host_->handles_signals());
}

void System::wait(const std::function<bool()>& finished) {
  if (host_ != nullptr) return host_->wait(finished);
  run(finished);
  if (!finished()) throw InputError("error: this would wait forever for a preempted launch; resume it first");
}

bool System::caught_up(StreamId stream) const {
  const bool is_default = streams_.public_name(stream) == kDefaultStream;
  return streams_.passed(streams_.end_of(stream)) && (!is_default || streams_.implicit_waits(stream).empty());
}

// A callback of the Device API may queue more work, which its one thread waits for as well.
void System::synchronize(StreamId stream) {
  if (host_ == nullptr) return wait([&] { return caught_up(stream); });
  std::vector<Streams::Mark> marks;
  if (streams_.public_name(stream) == kDefaultStream) marks = streams_.implicit_waits(stream);
  marks.push_back(streams_.end_of(stream));
  wait([&] { return streams_.passed(marks); });
}

void System::synchronize(std::optional<ContextId> context) {
  if (host_ == nullptr) return wait([this] { return streams_.pending() == 0; });
  wait([this, marks = streams_.ends(context)] { return streams_.passed(marks); });
}

void System::abandon() {
  agenda_.clear();
  streams_.abandon();
  launcher_.abandon();
}

Counters System::counters() const {
  Counters counters;
  copies_.report(counters);
  pager_.report(counters);
  return counters;
}

}  // namespace heddle
