#pragma once

#include <array>

#include "systemc/lsu/lsu_ports.h"
#include "testbench/cosim/lsu_pins.h"
#include "testbench/cosim/referee.h"

namespace heddle {

// Feeds one Verilog LSU from a block's input ports, and remembers which instruction each tag belongs to.
class LsuDriver {
 public:
  LsuDriver(LoadStoreUnit& unit, const RtlDesign& design, const LsuConfig& config, bool lockstep)
      : referee(unit, design, lockstep), unit_(unit) {
    pins.configure(config);
    referee.reset();
  }

  void reset() {
    pins.request.offer(request = nullptr);
    pins.reply.offer(reply = nullptr);
    request_offered_ = reply_offered_ = false;
    sites_ = {};
    referee.reset();
  }

  // Offers what waits at the block's ports, and leaves the outputs ready to be read.
  void settle() {
    request = unit_.request_i.peek();
    reply = unit_.reply_i.peek();
    if (!request_offered_) pins.request.offer(request);
    if (!reply_offered_) pins.reply.offer(reply);
    pins.line_ready.set(unit_.line_o.ready());
    referee.settle(latest());
    request_offered_ = request != nullptr && !takes_request();
    reply_offered_ = reply != nullptr && !takes_reply();
  }
  // Ends the cycle. Returns false if the design had nothing to do, so that it may sleep until an input comes.
  bool clock(const LsuTraffic& traffic) {
    const bool takes = takes_request();
    if (takes) sites_[request->tag] = site_of(*request);
    const bool active = *pins.active != 0 || takes || takes_reply() || sends_line();
    const std::uint8_t next_tag = takes ? request->tag : latest_tag_;
    if (active) referee.clock(latest());
    latest_tag_ = next_tag;
    // The launch of an access that is over may soon be gone.
    if (traffic.release != nullptr) sites_[traffic.release->tag] = {};
    if (traffic.result != nullptr && traffic.result->done) sites_[traffic.result->tag] = {};
    return active;
  }

  bool takes_request() const { return request != nullptr && *pins.request_ready != 0; }
  bool takes_reply() const { return reply != nullptr && *pins.reply_ready != 0; }
  bool sends_line() const { return pins.line.valid() != 0 && *pins.line_ready != 0; }

  InstructionSite site_of(const LsuRequest& request) const {
    const AccessSite site = unit_.site_of(request.tag);
    return {site.warp != nullptr ? *site.warp : WarpIdentity{}, site.pc};
  }
  const InstructionSite& site(std::uint8_t tag) const { return sites_[tag]; }
  const InstructionSite& latest() const { return sites_[latest_tag_]; }

  Referee referee;
  LsuPins pins{referee.rtl()};
  const LsuRequest* request = nullptr;
  const LineReply* reply = nullptr;

 private:
  LoadStoreUnit& unit_;
  bool request_offered_ = false, reply_offered_ = false;  // and still on the pins
  std::uint8_t latest_tag_ = 0;
  std::array<InstructionSite, kLsuTags> sites_{};
};

}  // namespace heddle
