#pragma once

#include <array>
#include <memory>

#include "systemc/lsu/bank_arbiter.h"
#include "systemc/lsu/lsu_ports.h"
#include "systemc/lsu/request_tracker.h"
#include "systemc/lsu/shared_banks.h"

namespace heddle {

class LsuState {
 public:
  explicit LsuState(const LsuConfig& config) : config_(config), tracker_(config.lines_in_flight) {}

 protected:
  static constexpr unsigned kDataStages = 2;
  static constexpr std::uint16_t kNoLine = 0xffff;

  struct Progress {
    bool valid = false;
    bool holds_data_path = false;  // from its first wavefront to its last
    bool tracked = false;
    LaneMask shared_lanes = 0, line_lanes = 0;  // still to serve
    unsigned group = 0, word = 0;
    LsuEvent event;
  };
  struct Reply {
    bool valid = false;
    std::uint16_t id = 0;  // for waveforms
    TrackedLine line;      // with the lanes still to serve
    LsuEvent event;
  };
  struct StagedResult {
    Cycle due = kNever;
    bool matrix = false, transpose = false;
    std::uint16_t id = kNoLine;  // of the reply that it came from, for waveforms
    LsuResult result;
  };
  // The wide registers, which an SM that never runs does without.
  struct Registers {
    DecodedAccess access;
    LineData reply{};
    std::array<StagedResult, kDataStages> staged;
  };

  LsuConfig config_;
  Progress progress_;
  Reply reply_;
  unsigned beat_ = 0;  // cycles that the current wavefront has had
  unsigned staged_ = 0, sent_ = 0;
  std::unique_ptr<Registers> registers_;
  RequestTracker tracker_;
  SharedBanks banks_;

  // For waveforms: what the last tick served.
  struct Served {
    Cycle cycle = 0;
    LaneMask line_lanes = 0, bank_lanes = 0, bank_waiting = 0;
    std::uint32_t banks = 0;
    std::uint8_t wavefront = 0;
  };
  Served served_;
};

// The SystemC load/store unit. It holds one access and one reply. In each cycle the access may send a line,
// and one of the two may use the data path, whose results leave two cycles later.
class LsuModel final : public LoadStoreUnit, private LsuState {
 public:
  LsuModel(const sc_core::sc_module_name& name, ClockGroup& clock, const LsuConfig& config);

  void reset() override;
  void check_inputs() const override;
  void show(SignalSink& sink) const override;

 private:
  friend class SmPrefetch;

  void tick() override;
  void send_result();
  void serve_reply();
  bool copy_wavefront();
  void serve_shared();
  bool serve_line();
  void finish_access();
  void take_request(const LsuRequest& request);
  void take_reply(const LineReply& reply);
  bool banks_done();
  StagedResult& gathering() { return registers_->staged[staged_ % kDataStages]; }
  StagedResult& stage(std::uint8_t tag, LaneMask lanes, std::uint8_t rows, bool done,
                      const Access* matrix = nullptr);
  void note_wavefront(const Row& addresses, unsigned bytes, LaneMask lanes, LaneMask waiting,
                      unsigned number);

  mutable bool watched_ = false;
};

}  // namespace heddle
