#include "systemc/kernel/link.h"

#include "systemc/kernel/timekeeper.h"

namespace heddle {

void LinkBase::join(ClockDomain* from, ClockDomain* to, Time latency) {
  from_ = from;
  to_ = to;
  latency_ = latency;
  if (to == nullptr || to->island() == nullptr) return;
  to->island()->inbox_.push_back(this);
  from->island()->outbox_.push_back(this);
  to->island()->keeper_.links_.push_back(this);
}

void LinkBase::note_mail() {
  has_mail_ = true;
  to_->island()->note_mail();
}

void LinkBase::approach_receiver() {
  if (to_ == nullptr) return;
  if (Island* island = to_->island(); island != nullptr && !keeps_mail_)
    island->move_to(std::max<Time>(island->keeper_.caught_up_, 1) - 1);
  to_->catch_up();
}

}  // namespace heddle
