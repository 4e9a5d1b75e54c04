#include "systemc/lsu/lsu_ports.h"

#include "isa/machine/launch.h"
#include "isa/machine/operands.h"
#include "systemc/lsu/bank_arbiter.h"

namespace heddle {

void LoadStoreUnit::accept(const LsuRequest& request, const SharedMemoryConfig& shared) {
  const WarpIdentity* warp = site_of(request.tag).warp;
  tagged_[request.tag] = {
      .launch = warp != nullptr ? warp->launch->id : 0,
      .same_word_turns = same_word_turns(shared, request.access(), request.addresses, request.lanes)};
  traffic_.request = &request;
  request_i.pop();
}

const LsuEvent* LoadStoreUnit::announce(const LsuEvent& event) {
  const Tagged& access = tagged_[event.tag];
  totals_.add(event, access.same_word_turns);
  by_launch_[access.launch].add(event, access.same_word_turns);
  return &(event_o.send() = event);
}

const LsuResult* LoadStoreUnit::release(std::uint8_t tag) {
  LsuResult& result = result_o.send();
  result.tag = tag;
  result.done = true;
  result.rows = 0;
  result.lanes = 0;
  return &result;
}

void LoadStoreUnit::reset() {
  traffic_ = {};
  totals_ = {};
  by_launch_ = {};
}

}  // namespace heddle
