#include "systemc/memory/ported/transactor.h"

#include <fmt/core.h>

#include "isa/machine/fault.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

// A design that goes on answering others may keep one request waiting for this many times its patience.
constexpr Cycle kStarvation = 50;

}  // namespace

Transactor::Transactor(const sc_core::sc_module_name& name, ClockGroup& clock, Cycle patience)
    : TlmBlock(name, clock), patience_(patience), inner_(clock.domain().period(), [this] {
        if (!stepping_) wake_for(inner_.next() - std::min(inner_.next(), lead_));
      }) {}

void Transactor::reset() {
  TlmBlock::reset();
  inner_.reset(std::max(inner_.now(), now() + lead_));
  seen_ = seen_.since(seen_);
  quiet_since_ = kNever;
  wake_for(0);
}

void Transactor::report(Counters& counters) const {
  Counters own;
  design().report_counters(own);
  for (const auto& [name, count] : (own.values().empty() ? seen_ : own).values()) counters.add(name, count);
}

void Transactor::tick() {
  stepping_ = true;
  const Cycle cycle = std::max(now() + lead_, inner_.now() + 1);
  if (inner_.next() <= cycle) stay_awake();  // so that a waveform sees its ports go idle
  run_to(cycle);
  lead_ = inner_.now() - now();
  stepping_ = false;
  schedule();
}

void Transactor::run_untimed(const std::function<void()>& work) {
  ClockDomain& domain = clock().domain();
  if (domain.failed_at() != kNever) return;
  domain.catch_up();
  stepping_ = untimed_ = true;
  // Brings its clock up to the present after a sleep.
  inner_.approach(std::min(inner_.next(), std::max(inner_.now(), now() + lead_) + 1));
  try {
    work();
  } catch (...) {
    domain.fail(std::current_exception());
    domain.rethrow_failure();
  }
  lead_ = std::max(inner_.now(), now() + lead_) - now();
  stepping_ = untimed_ = false;
  wake_for(0);
}

void Transactor::step_until(const std::function<bool()>& done) {
  const Cycle start = std::max(inner_.now(), now() + lead_);
  for (Cycle steps = 1; !done(); ++steps) {
    if (steps > kStarvation * patience_)
      throw KernelError(FaultKind::kDeadlock, headline() + "the design never comes to rest for the host");
    run_to(start + steps);
  }
}

void Transactor::run_to(Cycle cycle) {
  do {
    inner_.approach(std::min(cycle, inner_.next()));
    feed();
    inner_.run_edge();
    collect();
    watch();
  } while (inner_.now() < cycle);
}

void Transactor::schedule() {
  Cycle next = inner_.next();
  if (quiet_since_ != kNever) next = std::min(next, quiet_since_ + patience_);
  wake_by(std::min(next == kNever ? kNever : next - lead_, next_work()));
}

void Transactor::watch() {
  const Cycle cycle = inner_.now();
  quiet_since_ = is_to_blame() ? std::min(quiet_since_, cycle) : kNever;
  const bool silent = quiet_since_ != kNever && cycle - quiet_since_ >= patience_;
  if (!silent && cycle < next_audit_) return;
  next_audit_ = cycle + patience_;
  const std::optional<Debt> debt = oldest_debt();
  if (!debt || (!silent && now() < debt->since + kStarvation * patience_)) return;
  throw KernelError(
      FaultKind::kDeadlock,
      headline() + (silent ? fmt::format("the design has hung for {} cycles: {}", patience_, debt->what)
                           : fmt::format("the design has starved a request since cycle {}: {}", debt->since,
                                         debt->what)));
}

std::string Transactor::headline() const { return fmt::format("error: cycle {}: {}: ", now(), name()); }

std::string Transactor::describe(const Transaction& request, unsigned id, const char* port) {
  return fmt::format("it has not answered the {} of line {:#x} that came on {} with id {}",
                     name_of(request.op), request.line_address, port, id);
}

void Transactor::refuse(const std::string& what) const {
  throw MismatchError(headline() + "the design " + what);
}

void Transactor::refuse_id(const char* port, unsigned id) const {
  refuse(fmt::format("sends a reply on {} with id {}, which no request in flight has", port, id));
}

}  // namespace heddle
