#include "systemc/lsu/lsu_ports.h"

#include <algorithm>
#include <string>

#include "systemc/lsu/bank_arbiter.h"

namespace heddle {

void LoadStoreUnit::accept(const LsuRequest& request, const SharedMemoryConfig& shared) {
  same_word_turns_[request.tag] = same_word_turns(shared, request.access, request.addresses, request.lanes);
  traffic_.request = &request;
  request_i.pop();
}

const LsuEvent* LoadStoreUnit::announce(const LsuEvent& event) {
  Totals& totals = totals_[static_cast<unsigned>(event.kind)];
  totals.global_requests += (event.spaces & LsuEvent::kGlobal) != 0;
  totals.shared_requests += (event.spaces & LsuEvent::kShared) != 0;
  totals.local_requests += (event.spaces & LsuEvent::kLocal) != 0;
  totals.global_sectors += event.global_sectors;
  totals.local_sectors += event.local_sectors;
  totals.wavefronts += event.wavefronts;
  const unsigned turns = std::min(event.conflicts, same_word_turns_[event.tag]);
  totals.conflicts += event.conflicts - turns;
  same_word_wavefronts_ += turns;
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

void LoadStoreUnit::show(SignalSink& sink) const {
  const LsuTraffic traffic = traffic_.cycle == now() ? traffic_ : LsuTraffic{};
  show_port(sink, "request_i", traffic.request);
  show_port(sink, "line_o", traffic.line);
  show_port(sink, "reply_i", traffic.reply);
  show_port(sink, "result_o", traffic.result);
  show_port(sink, "release_o", traffic.release);
  show_port(sink, "event_o", traffic.event);
  show_port(sink, "copy_event_o", traffic.copy_event);
}

// The names and their meanings are Nsight Compute's: matrix accesses count as wavefronts but not as shared
// requests, and a copy counts as a global load.
void LoadStoreUnit::report(Counters& counters) const {
  const auto of = [this](AccessKind kind) -> const Totals& { return totals_[static_cast<unsigned>(kind)]; };
  const auto add_lines = [&](const std::string& operation, AccessKind kind) {
    counters.add("global_" + operation + "_requests", of(kind).global_requests);
    counters.add("global_" + operation + "_sectors", of(kind).global_sectors);
  };
  const auto add_wavefronts = [&](const std::string& operation, AccessKind kind) {
    counters.add("shared_" + operation + "_wavefronts", of(kind).wavefronts);
    counters.add("shared_" + operation + "_conflicts", of(kind).conflicts);
  };
  const auto add_all = [&](const std::string& operation, AccessKind kind) {
    add_lines(operation, kind);
    add_wavefronts(operation, kind);
    counters.add("shared_" + operation + "_requests", of(kind).shared_requests);
    if (operation == "atomic") return;
    counters.add("local_" + operation + "_requests", of(kind).local_requests);
    counters.add("local_" + operation + "_sectors", of(kind).local_sectors);
  };
  add_all("load", AccessKind::kLoad);
  add_all("store", AccessKind::kStore);
  add_all("atomic", AccessKind::kAtomic);
  add_all("atomic", AccessKind::kReduce);
  counters.add("shared_atomic_same_word_wavefronts", same_word_wavefronts_);
  add_wavefronts("load", AccessKind::kLoadMatrix);
  add_wavefronts("store", AccessKind::kStoreMatrix);
  counters.add("matrix_load_requests", of(AccessKind::kLoadMatrix).shared_requests);
  counters.add("matrix_store_requests", of(AccessKind::kStoreMatrix).shared_requests);
  add_lines("load", AccessKind::kCopyAsync);
  add_wavefronts("copy", AccessKind::kCopyAsync);
  counters.add("shared_copy_requests", of(AccessKind::kCopyAsync).global_requests);
  add_lines("prefetch", AccessKind::kPrefetch);
}

}  // namespace heddle
