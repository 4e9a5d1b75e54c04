#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "systemc/kernel/block.h"
#include "systemc/memory/transaction.h"

namespace heddle {

// What a waveform says of a request.
struct TracedRequest {
  const void* key = nullptr;  // tells it from the others in its stage
  std::uint64_t address = 0;
  std::uint32_t id = kNoRequest;
  BusOp op = BusOp::kRead;

  static TracedRequest of(const Transaction& transaction) {
    return {&transaction, transaction.get_address(), transaction.request_id, transaction.op};
  }
  static const TracedRequest& of(const TracedRequest& request) { return request; }
};

// Which requests are in one stage of a block: a queue, a pipeline, an MSHR file or a bus. A fixed latency is
// modelled as a timing annotation, so no storage holds the request meanwhile, and a waveform needs this
// record.
//
// It only observes, and records nothing until it is first shown. Cycles are those of the block's clock, and a
// request is in the stage from `first` to `last`, both included.
class StageTrace {
 public:
  bool recording() const { return log_ != nullptr; }

  // Without `last`, the request stays until leave().
  void enter(const auto& request, Cycle first, Cycle last = kNever) {
    if (recording()) [[unlikely]] {
      add({TracedRequest::of(request), first, last});
    }
  }
  void leave(const void* key, Cycle last) {
    if (recording()) [[unlikely]] {
      end(key, last);
    }
  }
  void reset();

  // A scope with `valid`, the `id` of the oldest request, and the `count` of requests. An empty stage
  // shows kNoRequest, so that the id alone tells where a request is.
  void show(SignalSink& sink, std::string_view name, const Block& owner) const;
  // A scope with `valid` and the `id`, `command` and `address` of the newest request. `begins` and `ends`
  // name two more signals, which are high in a request's first cycle and in its last.
  void show_bus(SignalSink& sink, std::string_view name, const Block& owner, std::string_view begins,
                std::string_view ends) const;

 private:
  struct Stay {
    TracedRequest request;
    Cycle first, last;
  };
  struct Log {
    const Block& owner;
    std::vector<Stay> stays;
    std::size_t prune_at = 0;
  };
  struct Present {
    const Stay *oldest = nullptr, *newest = nullptr;
    unsigned count = 0;
    bool begins = false, ends = false;
  };

  void add(const Stay& stay);
  void end(const void* key, Cycle last);
  void prune() const;
  void ask_for_sample() const;
  Present present(SignalSink& sink, const Block& owner) const;

  mutable std::unique_ptr<Log> log_;
};

// The four phases of the base protocol at one socket.
struct SocketTrace {
  StageTrace request, response;

  void reset() { request.reset(), response.reset(); }
  void show(SignalSink& sink, std::string_view name, const Block& owner) const;
};

}  // namespace heddle
