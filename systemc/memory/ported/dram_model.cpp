// DramChannel behind the ports of DramPorts.

#include <deque>

#include "systemc/memory/dram_channel.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/memory/ported/stepped_clock.h"
#include "systemc/memory/ported/streams_to_tlm.h"

namespace heddle {
namespace {

// The channel inside decides when each access happens, and the bytes go to and from the cells' ports.
class PortedDram final : public PortedBlock<DramPorts> {
 public:
  PortedDram(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
             unsigned index)
      : PortedBlock(name, clock),
        inner_(clock.domain().period()),
        channel_("channel", inner_.group(), config, no_cells_, index) {
    channel_.keep_own_time();
    slice_.bind(channel_, {}, [this](Transaction& transaction) {
      if (transaction.op != BusOp::kRead) return;
      cell_read_o.send({transaction.line_address, static_cast<std::uint16_t>(transaction.tag)});
      reading_.push_back(&transaction);
    });
    slice_.socket.bind(channel_.socket());
  }

  void reset() override {
    slice_.reset();
    reading_.clear();
    inner_.reset(now());
  }

  void check_inputs() const override {
    if (const DramRequest* request = request_i.peek()) {
      if (const char* rule = broken_rule(*request)) require(false, "request_i", rule);
    }
    for (const CellData& cells : cell_data_i.read()) {
      require(!reading_.empty() && reading_.front()->tag == cells.id, "cell_data_i",
              "id must be that of the oldest read that waits for its data");
    }
  }

  void report(Counters& counters) const override { channel_.report(counters); }

 private:
  // New requests wait while this many replies are overdue.
  static constexpr unsigned kReplyBacklog = 64;

  void tick() override {
    inner_.approach(now());
    for (const CellData& cells : cell_data_i.read()) {
      reading_.front()->data = cells.data;
      reading_.pop_front();
    }
    if (const DramRequest* request = next_request(now())) take(*request);
    inner_.run_edge();
    slice_.retire(request_i);
    if (has_reply()) slice_.deliver(reply_o, now() + 1);

    Cycle next = next_request(now() + 1) != nullptr ? now() + 1 : inner_.next();
    if (has_reply() && reply_o.ready()) next = std::min(next, slice_.responses().next_due() - 1);
    if (next != kNever) wake_at(std::max(next, now() + 1));
  }

  const DramRequest* next_request(Cycle cycle) const {
    return slice_.responses().due(kReplyBacklog) <= cycle ? nullptr : slice_.next(request_i, cycle);
  }

  void take(const DramRequest& request) {
    if (request.write) {
      CellWrite& write = cell_write_o.send() = {request.address, request.byte_enables};
      merge_bytes(write.data, request.data, request.byte_enables);
    }
    slice_.send(request, now(), [](Transaction& transaction) { transaction.bytes = {}; });
  }

  bool has_reply() const {
    return !slice_.responses().empty() && std::ranges::count(reading_, slice_.responses().front()) == 0;
  }

  GlobalMemory no_cells_;
  SteppedClock inner_;
  DramChannel channel_;
  StreamsToTlm<DramRequest, DramReply> slice_;
  std::deque<Transaction*> reading_;  // from the cells, oldest first
};

}  // namespace

std::unique_ptr<PortedBlock<DramPorts>> make_dram_model(const char* name, ClockGroup& clock,
                                                        const MemoryConfig& config, unsigned index) {
  return std::make_unique<PortedDram>(name, clock, config, index);
}

}  // namespace heddle
