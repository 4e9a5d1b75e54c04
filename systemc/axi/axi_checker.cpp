#include <deque>
#include <fmt/core.h>
#include <list>
#include <utility>

#include "systemc/axi/axi_module.h"
#include "systemc/axi/burst.h"

namespace heddle {

// A payload is checked in the first cycle in which it is valid, since the other side may never take it. Only
// write data waits: it may come before its address.
class AxiCheckerBase::Monitor {
 public:
  Monitor(const AxiModule& module, const AxiWidths& widths, const Options& options)
      : module_(module), bus_bytes_(widths.data_bits / 8), watchdog_cycles_(options.watchdog_cycles) {}

  void tick(const AxiCycle& pins) {
    ++cycle_;
    if (std::exchange(edge_in_reset_, false)) check_idle(pins, "at the first edge after reset");
    if (is_new("AW", pins.aw, last_.aw, waits_.aw)) check_request("AW", pins.aw);
    if (is_new("AR", pins.ar, last_.ar, waits_.ar)) check_request("AR", pins.ar);
    is_new("W", pins.w, last_.w, waits_.w);
    if (is_new("B", pins.b, last_.b, waits_.b)) check_write_response(pins.b);
    if (is_new("R", pins.r, last_.r, waits_.r)) check_read_data(pins.r);

    // Responses first: none may come in the cycle of its request.
    if (pins.b.transfers()) take_write_response(pins.b);
    if (pins.r.transfers()) take_read_data(pins.r);
    if (pins.ar.transfers()) reads_.push_back({.request = pins.ar, .moved_at = cycle_});
    if (pins.aw.transfers()) awaiting_data_.push_back({.request = pins.aw, .moved_at = cycle_});
    if (pins.w.transfers()) early_data_.push_back({pins.w, cycle_});
    for (; !early_data_.empty() && !awaiting_data_.empty(); early_data_.pop_front())
      take_write_data(early_data_.front().beat);
    if (watchdog_cycles_ != 0) watch_bursts(pins);
    last_ = pins;
  }

  void begin_reset() {
    last_ = {};
    reads_.clear();
    writes_.clear();
    awaiting_data_.clear();
    early_data_.clear();
  }

  // A design with a synchronous reset has until the first edge.
  void tick_in_reset(const AxiCycle& pins) {
    if (std::exchange(edge_in_reset_, true)) check_idle(pins, "in reset");
  }

  std::size_t outstanding() const {
    const auto early =
        std::ranges::count_if(early_data_, [](const EarlyBeat& data) { return data.beat.last; });
    const bool unfinished = !early_data_.empty() && !early_data_.back().beat.last;
    return reads_.size() + writes_.size() + awaiting_data_.size() + early + (unfinished ? 1 : 0);
  }

  std::vector<AxiViolation> violations;
  std::uint64_t finished_reads = 0, finished_writes = 0;

 private:
  struct Burst {
    axi::Request request;
    unsigned beat = 0;  // the next on the W or R channel
    std::uint64_t moved_at = 0;
  };
  using Bursts = std::list<Burst>;
  struct EarlyBeat {
    AxiCycle::WriteData beat;
    std::uint64_t taken_at;
  };

  void fail(const char* channel, const char* rule, const std::string& cause) {
    const AxiViolation violation = axi::make_violation(module_, channel, rule, cause);
    if (violations.size() < kMaxViolations) violations.push_back(violation);
    axi::report(violation);
  }

  void check_idle(const AxiCycle& pins, const char* when) {
    const std::pair<const char*, bool> channels[] = {{"AW", pins.aw.valid},
                                                     {"W", pins.w.valid},
                                                     {"B", pins.b.valid},
                                                     {"AR", pins.ar.valid},
                                                     {"R", pins.r.valid}};
    for (const auto& [channel, valid] : channels) {
      if (valid) fail(channel, "valid-in-reset", fmt::format("{}VALID is high {}", channel, when));
    }
  }

  // Checks the handshake, and returns whether the channel has a payload that it did not have before.
  template <class Channel>
  bool is_new(const char* channel, const Channel& now, const Channel& last, std::uint64_t& waits) {
    const bool stalled = last.valid && !last.ready;
    if (stalled && !now.valid) {
      fail(channel, "valid-held", fmt::format("{0}VALID fell before {0}READY rose", channel));
    } else if (const char* field = stalled ? changed_field(last, now) : nullptr) {
      fail(channel, "payload-stable",
           fmt::format("{0}{1} changed while {0}VALID waited for {0}READY", channel, field));
    }
    waits = !now.valid || now.ready ? 0 : stalled ? waits + 1 : 1;
    if (waits != 0 && waits == watchdog_cycles_)
      fail(channel, "watchdog", fmt::format("{0}VALID has waited {1} cycles for {0}READY", channel, waits));
    return now.valid && !stalled;
  }

  static const char* changed_field(const axi::Request& last, const axi::Request& now) {
    const std::pair<const char*, bool> fields[] = {
        {"ID", last.id != now.id},          {"ADDR", last.addr != now.addr},
        {"LEN", last.len != now.len},       {"SIZE", last.size != now.size},
        {"BURST", last.burst != now.burst}, {"LOCK", last.lock != now.lock},
        {"CACHE", last.cache != now.cache}, {"PROT", last.prot != now.prot},
        {"QOS", last.qos != now.qos},       {"REGION", last.region != now.region}};
    for (const auto& [field, changed] : fields) {
      if (changed) return field;
    }
    return nullptr;
  }
  const char* changed_field(const AxiCycle::WriteData& last, const AxiCycle::WriteData& now) const {
    if (last.strb != now.strb) return "STRB";
    for (unsigned lane = 0; lane < bus_bytes_; ++lane) {
      if (now.strobe(lane) && last.data[lane] != now.data[lane]) return "DATA";
    }
    return last.last != now.last ? "LAST" : nullptr;
  }
  static const char* changed_field(const AxiCycle::WriteResponse& last, const AxiCycle::WriteResponse& now) {
    return last.id != now.id ? "ID" : last.resp != now.resp ? "RESP" : nullptr;
  }
  const char* changed_field(const AxiCycle::ReadData& last, const AxiCycle::ReadData& now) {
    if (const char* field = changed_field(static_cast<const AxiCycle::WriteResponse&>(last), now))
      return field;
    if (const auto burst = oldest(reads_, now.id); burst != reads_.end()) {
      const axi::Beat beat = axi::beat_of(burst->request, burst->beat, bus_bytes_);
      if (std::memcmp(&last.data[beat.first_lane], &now.data[beat.first_lane], beat.bytes) != 0)
        return "DATA";
    }
    return last.last != now.last ? "LAST" : nullptr;
  }

  void check_request(const char* channel, const axi::Request& request) {
    for (const auto& breach : {axi::check_shape(request, bus_bytes_), axi::check_attributes(request)}) {
      if (breach) fail(channel, breach->rule, axi::describe(request) + " " + breach->cause);
    }
  }

  static Bursts::iterator oldest(Bursts& bursts, std::uint32_t id) {
    return std::ranges::find(bursts, id, [](const Burst& burst) { return burst.request.id; });
  }

  void check_exclusive_response(const char* channel, const Burst& burst, AxiResponse response) {
    if (response == AxiResponse::kExOkay && burst.request.lock == 0)
      fail(channel, "exokay", "EXOKAY answers " + axi::describe(burst.request) + ", which is not exclusive");
  }

  void check_last(const char* channel, const char* rule, const Burst& burst, bool last) {
    if (last == (burst.beat == burst.request.len)) return;
    fail(channel, rule,
         fmt::format("{}LAST is {} in beat {} of {}", channel, last ? "high" : "low", burst.beat + 1,
                     axi::describe(burst.request)));
  }

  void check_write_response(const AxiCycle::WriteResponse& response) {
    if (const auto burst = oldest(writes_, response.id); burst != writes_.end())
      return check_exclusive_response("B", *burst, response.resp);
    if (const auto burst = oldest(awaiting_data_, response.id); burst != awaiting_data_.end())
      return fail("B", "early-response",
                  "BVALID is high before the last beat of " + axi::describe(burst->request));
    fail("B", "no-request", fmt::format("no burst with ID {} awaits a response", response.id));
  }

  void check_read_data(const AxiCycle::ReadData& beat) {
    const auto burst = oldest(reads_, beat.id);
    if (burst == reads_.end())
      return fail("R", "no-request", fmt::format("no burst with ID {} awaits a response", beat.id));
    check_exclusive_response("R", *burst, beat.resp);
    check_last("R", "rlast", *burst, beat.last);
  }

  void take_write_data(const AxiCycle::WriteData& data) {
    Burst& burst = awaiting_data_.front();
    check_last("W", "wlast", burst, data.last);
    const axi::Beat beat = axi::beat_of(burst.request, burst.beat, bus_bytes_);
    for (unsigned lane = 0; lane < bus_bytes_; ++lane) {
      if (!data.strobe(lane) || beat.has_lane(lane)) continue;
      fail("W", "strobes",
           fmt::format("WSTRB[{}] is high, but beat {} of {} has only the lanes {} to {}", lane,
                       burst.beat + 1, axi::describe(burst.request), beat.first_lane,
                       beat.first_lane + beat.bytes - 1));
      break;
    }
    if (burst.beat++ == burst.request.len || data.last)
      writes_.splice(writes_.end(), awaiting_data_, awaiting_data_.begin());
    burst.moved_at = data_moved_at_ = cycle_;
  }

  void take_write_response(const AxiCycle::WriteResponse& response) {
    const auto burst = oldest(writes_, response.id);
    if (burst == writes_.end()) return;
    writes_.erase(burst);
    ++finished_writes;
  }

  void take_read_data(const AxiCycle::ReadData& beat) {
    const auto burst = oldest(reads_, beat.id);
    if (burst == reads_.end()) return;
    burst->moved_at = cycle_;
    if (burst->beat++ != burst->request.len && !beat.last) return;
    reads_.erase(burst);
    ++finished_reads;
  }

  // Each burst has a watchdog of its own, so that traffic with other IDs does not hide one that is lost. A
  // channel that waits for ready is left to is_new(), which blames the other side.
  void watch_bursts(const AxiCycle& pins) {
    const auto watch = [this](const char* channel, const AxiCycle::Handshake& handshake, std::uint64_t& since,
                              auto what) {
      if (handshake.valid && !handshake.ready && since < cycle_) ++since;
      if (cycle_ - since < watchdog_cycles_) return;
      since = cycle_;
      fail(channel, "watchdog", fmt::format("{} in {} cycles", what(), watchdog_cycles_));
    };
    for (Burst& burst : reads_)
      watch("R", pins.r, burst.moved_at, [&] { return axi::describe(burst.request) + " has had no data"; });
    for (Burst& burst : writes_)
      watch("B", pins.b, burst.moved_at,
            [&] { return axi::describe(burst.request) + " has had no response"; });
    if (!awaiting_data_.empty()) {
      Burst& burst = awaiting_data_.front();
      burst.moved_at = std::max(burst.moved_at, data_moved_at_);
      watch("W", pins.w, burst.moved_at, [&] { return axi::describe(burst.request) + " has had no data"; });
    }
    if (!early_data_.empty())
      watch("AW", pins.aw, early_data_.front().taken_at, [] { return "write data has had no address"; });
  }

  const AxiModule& module_;
  unsigned bus_bytes_;
  std::uint64_t watchdog_cycles_;

  std::uint64_t cycle_ = 0, data_moved_at_ = 0;
  bool edge_in_reset_ = false;  // the last edge came in reset
  AxiCycle last_;
  struct {
    std::uint64_t aw = 0, w = 0, b = 0, ar = 0, r = 0;
  } waits_;                                // the cycles that each valid has waited for ready
  Bursts reads_, awaiting_data_, writes_;  // a write moves on with its last beat
  std::deque<EarlyBeat> early_data_;
};

AxiCheckerBase::AxiCheckerBase(const sc_core::sc_module_name& name, const AxiWidths& widths,
                               const Options& options)
    : AxiModule(name), monitor_(std::make_unique<Monitor>(*this, widths, options)) {}

AxiCheckerBase::~AxiCheckerBase() = default;

const std::vector<AxiViolation>& AxiCheckerBase::violations() const { return monitor_->violations; }

std::uint64_t AxiCheckerBase::finished_reads() const { return monitor_->finished_reads; }

std::uint64_t AxiCheckerBase::finished_writes() const { return monitor_->finished_writes; }

std::size_t AxiCheckerBase::outstanding() const { return monitor_->outstanding(); }

void AxiCheckerBase::tick(AxiCycle& pins) { monitor_->tick(pins); }

void AxiCheckerBase::begin_reset(AxiCycle& /*pins*/) { monitor_->begin_reset(); }

void AxiCheckerBase::tick_in_reset(const AxiCycle& pins) { monitor_->tick_in_reset(pins); }

}  // namespace heddle
