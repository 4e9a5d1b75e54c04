#pragma once

#include <functional>
#include <optional>
#include <string>

#include "systemc/memory/ported/stepped_clock.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Stands in the place of a block with TLM sockets, and runs a design that has ports instead.
//
// The host's calls take no simulated time, yet a design can be reached only through its ports. So the design
// has a clock of its own, which follows the chip's and gets extra edges during such a call.
class Transactor : public TlmBlock {
 public:
  void reset() override;
  void show(SignalSink& sink) const override { design().show_signals(sink); }
  // A design that keeps no counters gets those that its ports reveal.
  void report(Counters& counters) const override;

 protected:
  // What the design has owed for the longest time.
  struct Debt {
    Cycle since;
    std::string what;
  };

  // A design has hung when it owes an answer, and has given none for `patience` cycles.
  Transactor(const sc_core::sc_module_name& name, ClockGroup& clock, Cycle patience);

  ClockGroup& design_clock() { return inner_.group(); }
  // Asks for a tick in `cycle`, from a socket or from a tick.
  void wake_for(Cycle cycle) { wake_by(std::max(cycle, edge_after(sc_core::SC_ZERO_TIME))); }

  // Runs `work`, which calls step_until(), within a call of the host. It does nothing once a block on this
  // clock has failed: the host then only clears up, and a second error would hide the first.
  void run_untimed(const std::function<void()>& work);
  void step_until(const std::function<bool()>& done);
  bool untimed() const { return untimed_; }
  // What has come through a socket by this cycle may go to the design.
  Cycle horizon() const { return untimed_ ? kNever - 1 : now(); }

  void note_answer() { quiet_since_ = inner_.now(); }
  // Throws MismatchError. `what` completes "the design ...".
  [[noreturn]] void refuse(const std::string& what) const;
  [[noreturn]] void refuse_id(const char* port, unsigned id) const;
  // The oldest request of a TlmToStreams, if it is older than `debt`.
  void find_debt(const auto& target, const char* port, std::optional<Debt>& debt) const {
    for (const auto& [id, sent] : target.in_flight()) {
      if (!debt || sent.since < debt->since) debt = {sent.since, describe(*sent.transaction, id, port)};
    }
    if (!debt && !target.idle()) debt = {target.next_arrival(), std::string("it takes nothing from ") + port};
  }

  Counters seen_;  // at the ports

 private:
  virtual const Block& design() const = 0;
  // Before each of the design's edges, and after it.
  virtual void feed() = 0;
  virtual void collect() = 0;
  // The next cycle in which the sockets have something for the design.
  virtual Cycle next_work() const = 0;
  // Whether it owes an answer, and waits for nothing outside it.
  virtual bool is_to_blame() const = 0;
  virtual std::optional<Debt> oldest_debt() const = 0;

  void tick() override;
  void run_to(Cycle cycle);
  void schedule();
  void watch();
  std::string headline() const;
  static std::string describe(const Transaction& request, unsigned id, const char* port);

  Cycle patience_;
  SteppedClock inner_;
  Cycle lead_ = 0;              // of the design's clock over the chip's
  Cycle quiet_since_ = kNever;  // on the design's clock, while it is to blame
  Cycle next_audit_ = 0;
  bool stepping_ = false, untimed_ = false;
};

}  // namespace heddle
