// L2Slice behind the ports of L2Ports.

#include "systemc/memory/l2_slice.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/memory/ported/stepped_clock.h"
#include "systemc/memory/ported/streams_to_tlm.h"
#include "systemc/memory/ported/tlm_to_streams.h"

namespace heddle {
namespace {

// A request that waits in the stream has the last place of the queue.
L2Config with_shorter_queue(L2Config config) {
  config.queue = std::max(config.queue, 2U) - 1;
  return config;
}

class PortedL2 final : public PortedBlock<L2Ports> {
 public:
  PortedL2(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config, unsigned index)
      : PortedBlock(name, clock),
        map_(config),
        partitions_(config.partitions),
        first_slice_(index * partitions_),
        inner_(clock.domain().period()),
        slice_("slice", inner_.group(), with_shorter_queue(config), first_slice_),
        sides_(partitions_) {
    slice_.keep_own_time();
    for (unsigned partition = 0; partition < partitions_; ++partition) {
      Side& side = sides_[partition];
      side.crossbar.bind(slice_);
      side.crossbar.socket.bind(slice_.socket(partition));
      side.dram.bind(slice_, {}, [this](tlm::tlm_generic_payload& payload) { read_snooped(payload); });
      slice_.dram_socket(partition).bind(side.dram.socket());
    }
  }

  void reset() override {
    for (Side& side : sides_) {
      side.crossbar.reset();
      side.dram.reset();
    }
    inner_.reset(now());
  }

  void check_inputs() const override {
    for (unsigned partition = 0; partition < kMaxPartitions; ++partition) {
      if (const L2Request* request = request_i[partition].peek()) {
        const char* port = request_i[partition].entry().name;
        require(partition < partitions_, port, "the GPU has only one partition");
        if (const char* rule = broken_rule(*request)) require(false, port, rule);
        require(is_home(request->address), port, "the line is at home in another slice");
      }
      const DramReply* reply = dram_i[partition].peek();
      require(
          reply == nullptr || (partition < partitions_ && sides_[partition].dram.find(reply->id) != nullptr),
          dram_i[partition].entry().name, "no request with this id waits for a reply");
    }
    if (const Snoop* snoop = snoop_i.peek()) {
      require(snoop->address % kLineBytes == 0, "snoop_i", "address must be that of a line");
      require(is_home(snoop->address), "snoop_i", "the line is at home in another slice");
    }
  }

  void report(Counters& counters) const override { slice_.report(counters); }

 private:
  // New requests wait while this many replies are overdue.
  static constexpr unsigned kReplyBacklog = 64;

  struct Side {
    StreamsToTlm<L2Request, L2Reply> crossbar;
    TlmToStreams<DramRequest, DramReply> dram;
  };

  bool is_home(std::uint64_t address) const { return map_(address).slice - first_slice_ < partitions_; }

  void tick() override {
    inner_.approach(now());
    for (unsigned partition = 0; partition < partitions_; ++partition) feed(partition);
    inner_.run_edge();
    Cycle next = kNever;
    for (unsigned partition = 0; partition < partitions_; ++partition)
      next = std::min(next, drive(partition));
    const bool at_rest = std::ranges::all_of(sides_, [](const Side& side) { return side.crossbar.idle(); }) &&
                         slice_.at_rest();
    if (snoop_i.peek() != nullptr && at_rest && snooped_o.ready()) answer_snoop();
    next = std::min(next, inner_.next());
    if (next != kNever) wake_at(std::max(next, now() + 1));
  }

  void feed(unsigned partition) {
    Side& side = sides_[partition];
    if (const DramReply* reply = dram_i[partition].peek()) {
      side.dram.answer(*reply, [](const Transaction&) {});
      dram_i[partition].pop();
    }
    const L2Request* request = side.crossbar.next(request_i[partition], now());
    if (request == nullptr || has_backlog(side)) return;
    side.crossbar.send(*request, now(), [this](Transaction& transaction) {
      const AddressMap::Home home = map_(transaction.line_address);
      transaction.home_slice = home.slice;
      transaction.home_offset = home.offset;
    });
  }

  bool has_backlog(const Side& side) const { return side.crossbar.responses().due(kReplyBacklog) <= now(); }

  // Returns the next cycle in which these ports have work, apart from waiting for room.
  Cycle drive(unsigned partition) {
    Side& side = sides_[partition];
    side.crossbar.retire(request_i[partition]);
    side.crossbar.deliver(reply_o[partition], now() + 1);
    side.dram.offer(dram_o[partition], now() + 1);
    side.dram.end_cycle(1);
    if (side.crossbar.next(request_i[partition], now() + 1) != nullptr && !has_backlog(side))
      return now() + 1;
    const auto& responses = side.crossbar.responses();
    return responses.empty() || !reply_o[partition].ready() ? kNever : responses.next_due() - 1;
  }

  void answer_snoop() {
    const Snoop& snoop = *snoop_i.peek();
    SnoopReply& reply = snooped_o.push() = {};
    if (snoop.op == SnoopOp::kClean) {
      reply.byte_enables = slice_.hand_over(snoop.address, reply.data);
    } else {
      for_each_run(snoop.byte_enables, [&](unsigned offset, unsigned count) {
        const std::uint64_t begin = snoop.address + offset;
        if (snoop.op == SnoopOp::kUpdate) return slice_.reload(begin, begin + count);
        slice_.discard(begin, begin + count);
      });
    }
    snoop_i.pop();
  }

  // The slice reloads a line by debug transport, and the bytes that it wants came with the snoop.
  void read_snooped(tlm::tlm_generic_payload& payload) const {
    std::memcpy(payload.get_data_ptr(), &snoop_i.peek()->data[payload.get_address() % kLineBytes],
                payload.get_data_length());
  }

  AddressMap map_;
  unsigned partitions_, first_slice_;
  SteppedClock inner_;
  L2Slice slice_;
  std::vector<Side> sides_;
};

}  // namespace

std::unique_ptr<PortedBlock<L2Ports>> make_l2_model(const char* name, ClockGroup& clock,
                                                    const L2Config& config, unsigned index) {
  return std::make_unique<PortedL2>(name, clock, config, index);
}

L2Config lone_slice(L2Config config) {
  config.bytes = config.bytes / config.slices * config.partitions;
  config.slices = config.partitions;
  return config;
}

}  // namespace heddle
