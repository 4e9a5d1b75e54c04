#include <deque>
#include <fmt/core.h>
#include <list>
#include <utility>

#include "isa/support/error.h"
#include "systemc/axi/axi_module.h"
#include "systemc/axi/burst.h"
#include "systemc/tlm/payload.h"
#include "systemc/tlm/queued_target.h"

namespace heddle {
namespace {

using Payload = tlm::tlm_generic_payload;

const TlmToAxiOptions& checked(const AxiModule& module, const TlmToAxiOptions& options) {
  axi::check_option(module, "ids", options.ids, 1, axi::kMaxOutstanding);
  axi::check_option(module, "max_outstanding", options.max_outstanding, 1, axi::kMaxOutstanding);
  axi::check_option(module, "max_burst_beats", options.max_burst_beats, 1, axi::kMaxBeats);
  axi::check_option(module, "cache", options.cache, 0, 15);
  axi::check_option(module, "prot", options.prot, 0, 7);
  if (!std::has_single_bit(options.max_beat_bytes)) {
    throw InputError(fmt::format("error: {}: max_beat_bytes must be a power of two, not {}", module.name(),
                                 options.max_beat_bytes));
  }
  return options;
}

}  // namespace

// Cuts accesses into bursts in the order of their arrival. AXI4 orders only bursts of one ID and direction,
// so a burst waits here while another access has an open one that it conflicts with.
class TlmToAxiBase::Manager {
 public:
  Manager(TlmToAxiBase& module, const AxiWidths& widths, const Options& options)
      : module_(module),
        options_(checked(module, options)),
        bus_bytes_(widths.data_bits / 8),
        beat_bytes_(std::min(bus_bytes_, options.max_beat_bytes)),
        ids_(std::min<std::uint64_t>(options.ids, std::uint64_t{1} << widths.id_bits)),
        last_address_(~std::uint64_t{0} >> (64 - widths.address_bits)),
        stalls_(module, options.stalls),
        target_("target", module.socket, module.debug_transport) {}

  void tick(AxiCycle& pins) {
    if (pins.b.transfers()) take_write_response(pins.b);
    if (pins.r.transfers()) take_read_data(pins.r);
    if (pins.w.transfers()) ++sent_beats_;
    while ((cutting_ || start_transfer()) && cut_bursts()) end_request();

    offer_request(pins.aw, writes_);
    offer_request(pins.ar, reads_);
    if (pins.w.ready) pins.w.valid = false;
    if (!pins.w.valid && !write_beats_.empty() && stalls_.go()) {
      pins.w.offer(write_beats_.front());
      write_beats_.pop_front();
    }
    pins.b.ready = stalls_.go();
    pins.r.ready = stalls_.go();
  }

  void begin_reset(AxiCycle& pins) {
    pins.aw.valid = pins.w.valid = pins.ar.valid = pins.b.ready = pins.r.ready = false;
    for (Direction* direction : {&reads_, &writes_}) {
      direction->unaddressed.clear();
      while (!direction->open.empty()) {
        direction->open.front().transfer->status = tlm::TLM_GENERIC_ERROR_RESPONSE;
        close(*direction, direction->open.begin());
      }
    }
    write_beats_.clear();
    queued_beats_ = sent_beats_ = 0;
    while (cutting_ || accept(target_.take())) {
      cutting_->status = tlm::TLM_GENERIC_ERROR_RESPONSE;
      end_request();
    }
    next_id_ = 0;
  }

 private:
  // An access, from its first burst to its last response.
  struct Transfer {
    QueuedTarget::AccessPointer access;
    tlm::tlm_response_status status;
    std::uint32_t id;
    unsigned uncut = 0;  // bytes, at the end of the data
    unsigned open_bursts = 0;
  };
  struct Burst {
    std::shared_ptr<Transfer> transfer;
    axi::Request request;
    std::uint64_t last_address;
    unsigned offset, end;  // the payload's bytes that it has yet to carry
    unsigned beats_received = 0;
    std::uint64_t last_beat = 0;  // of a write: counts as sent_beats_ does
    bool addressed = false;
  };
  struct Direction {
    std::list<Burst> open;
    std::deque<Burst*> unaddressed;  // the first may be on the pins
  };

  bool start_transfer() {
    return target_.unsent_responses() < options_.max_outstanding && accept(target_.take());
  }

  bool accept(QueuedTarget::AccessPointer access) {
    if (!access) return false;
    const Payload& payload = *access->payload;
    cutting_ = std::make_shared<Transfer>(Transfer{
        .access = std::move(access), .status = check_payload(payload, last_address_), .id = next_id_});
    if (cutting_->status == tlm::TLM_OK_RESPONSE && payload.get_command() != tlm::TLM_IGNORE_COMMAND)
      cutting_->uncut = payload.get_data_length();
    next_id_ = (next_id_ + 1) % ids_;
    return true;
  }

  // Returns whether all of the access is in bursts.
  bool cut_bursts() {
    while (cutting_->uncut != 0 && cutting_->access->payload != nullptr) {
      const Payload& payload = *cutting_->access->payload;
      Direction& direction = payload.is_write() ? writes_ : reads_;
      if (direction.open.size() >= options_.max_outstanding) return false;
      Burst burst = next_burst(payload);
      if (conflicts(burst, writes_) || (payload.is_write() && conflicts(burst, reads_))) return false;
      cutting_->uncut -= burst.end - burst.offset;
      ++cutting_->open_bursts;
      if (payload.is_write()) queue_write_beats(burst, payload);
      direction.unaddressed.push_back(&direction.open.emplace_back(std::move(burst)));
    }
    return true;
  }

  Burst next_burst(const Payload& payload) const {
    const unsigned uncut = cutting_->uncut, offset = payload.get_data_length() - uncut;
    const unsigned width = streamed_bytes(payload);
    const std::uint64_t address = payload.get_address() + offset % width;
    const bool fixed = uncut > width && std::has_single_bit(width) && width <= beat_bytes_ &&
                       payload.get_address() % width == 0;
    unsigned size = width, bytes = 0, beats = 0;
    if (fixed) {
      beats = std::min({uncut / width, options_.max_burst_beats, axi::kMaxFixedBeats});
      bytes = beats * width;
    } else {
      bytes =
          std::min<unsigned>({uncut, width - offset % width,
                              axi::kBoundaryBytes - static_cast<unsigned>(address % axi::kBoundaryBytes)});
      // The narrowest beat that holds it all, if any does.
      size = std::min(1U << std::bit_width(address ^ (address + bytes - 1)), beat_bytes_);
      const unsigned lead = address % size;
      bytes = std::min(bytes, options_.max_burst_beats * size - lead);
      beats = (lead + bytes + size - 1) / size;
    }
    return {.transfer = cutting_,
            .request = {.addr = address,
                        .id = cutting_->id,
                        .len = static_cast<std::uint8_t>(beats - 1),
                        .size = static_cast<std::uint8_t>(std::countr_zero(size)),
                        .burst = fixed ? AxiBurst::kFixed : AxiBurst::kIncr,
                        .cache = static_cast<std::uint8_t>(options_.cache),
                        .prot = static_cast<std::uint8_t>(options_.prot)},
            .last_address = address + (fixed ? width : bytes) - 1,
            .offset = offset,
            .end = offset + bytes};
  }

  static bool conflicts(const Burst& burst, const Direction& direction) {
    return std::ranges::any_of(direction.open, [&](const Burst& other) {
      return other.transfer != burst.transfer && other.request.addr <= burst.last_address &&
             burst.request.addr <= other.last_address;
    });
  }

  // Calls visit(lane, offset) for each byte of the payload that the burst's next beat carries.
  void advance(Burst& burst, unsigned index, auto visit) const {
    const axi::Beat beat = axi::beat_of(burst.request, index, bus_bytes_);
    for (unsigned lane = beat.first_lane; beat.has_lane(lane) && burst.offset < burst.end; ++lane)
      visit(lane, burst.offset++);
  }

  void queue_write_beats(Burst& burst, const Payload& payload) {
    for (unsigned index = 0; index < axi::beats_of(burst.request); ++index) {
      AxiCycle::WriteData& beat = write_beats_.emplace_back();
      beat.last = index == burst.request.len;
      advance(burst, index, [&](unsigned lane, unsigned offset) {
        if (!byte_is_enabled(payload, offset)) return;
        beat.data[lane] = payload.get_data_ptr()[offset];
        beat.set_strobe(lane);
      });
    }
    burst.last_beat = queued_beats_ += axi::beats_of(burst.request);
  }

  void end_request() {
    const std::shared_ptr<Transfer> transfer = std::exchange(cutting_, nullptr);
    target_.end_request(transfer->access);
    if (transfer->open_bursts == 0) target_.respond(transfer->access, transfer->status);
  }

  void offer_request(AxiCycle::Channel<axi::Request>& channel, Direction& direction) {
    if (channel.transfers()) {
      direction.unaddressed.front()->addressed = true;
      direction.unaddressed.pop_front();
      channel.valid = false;
    }
    if (!channel.valid && !direction.unaddressed.empty() && stalls_.go())
      channel.offer(direction.unaddressed.front()->request);
  }

  // The burst that a response belongs to, or the end of the list after a report.
  std::list<Burst>::iterator match(Direction& direction, const char* channel,
                                   const AxiCycle::WriteResponse& response) {
    const auto burst =
        std::ranges::find(direction.open, response.id, [](const Burst& open) { return open.request.id; });
    if (burst == direction.open.end() || !burst->addressed || burst->last_beat > sent_beats_) {
      axi::report(axi::make_violation(module_, channel, "no-request",
                                      fmt::format("no burst with ID {} awaits a response", response.id)));
      return direction.open.end();
    }
    tlm::tlm_response_status& status = burst->transfer->status;
    if (status == tlm::TLM_OK_RESPONSE && response.resp >= AxiResponse::kSlvErr) {
      status = response.resp == AxiResponse::kDecErr ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                     : tlm::TLM_GENERIC_ERROR_RESPONSE;
    }
    return burst;
  }

  void take_write_response(const AxiCycle::WriteResponse& response) {
    if (const auto burst = match(writes_, "B", response); burst != writes_.open.end()) close(writes_, burst);
  }

  void take_read_data(const AxiCycle::ReadData& beat) {
    const auto burst = match(reads_, "R", beat);
    if (burst == reads_.open.end()) return;
    const Payload* payload = burst->transfer->access->payload;
    const unsigned index = burst->beats_received++;
    advance(*burst, index, [&](unsigned lane, unsigned offset) {
      if (payload != nullptr && beat.resp < AxiResponse::kSlvErr && byte_is_enabled(*payload, offset))
        payload->get_data_ptr()[offset] = beat.data[lane];
    });
    const bool last = index == burst->request.len;
    if (beat.last != last) {
      burst->transfer->status = tlm::TLM_GENERIC_ERROR_RESPONSE;
      axi::report(axi::make_violation(module_, "R", "rlast",
                                      fmt::format("RLAST is {} in beat {} of {}", beat.last ? "high" : "low",
                                                  index + 1, axi::describe(burst->request))));
    }
    if (last || beat.last) close(reads_, burst);
  }

  void close(Direction& direction, std::list<Burst>::iterator burst) {
    const std::shared_ptr<Transfer> transfer = std::move(burst->transfer);
    direction.open.erase(burst);
    if (--transfer->open_bursts == 0 && transfer != cutting_)
      target_.respond(transfer->access, transfer->status);
  }

  const AxiModule& module_;
  Options options_;
  unsigned bus_bytes_, beat_bytes_, ids_;
  std::uint64_t last_address_;
  axi::RandomStalls stalls_;
  QueuedTarget target_;

  std::shared_ptr<Transfer> cutting_;
  std::uint32_t next_id_ = 0;
  Direction reads_, writes_;
  std::deque<AxiCycle::WriteData> write_beats_;
  std::uint64_t queued_beats_ = 0, sent_beats_ = 0;
};

TlmToAxiBase::TlmToAxiBase(const sc_core::sc_module_name& name, const AxiWidths& widths,
                           const Options& options)
    : AxiModule(name), manager_(std::make_unique<Manager>(*this, widths, options)) {}

TlmToAxiBase::~TlmToAxiBase() = default;

void TlmToAxiBase::tick(AxiCycle& pins) { manager_->tick(pins); }

void TlmToAxiBase::begin_reset(AxiCycle& pins) { manager_->begin_reset(pins); }

}  // namespace heddle
