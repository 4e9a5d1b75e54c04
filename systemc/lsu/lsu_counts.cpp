#include "systemc/lsu/lsu_counts.h"

#include <algorithm>
#include <string>

namespace heddle {

void LsuCounts::add(const LsuEvent& event, unsigned same_word_turns) {
  Totals& totals = totals_[static_cast<unsigned>(event.kind)];
  totals.global_requests += (event.spaces & LsuEvent::kGlobal) != 0;
  totals.shared_requests += (event.spaces & LsuEvent::kShared) != 0;
  totals.local_requests += (event.spaces & LsuEvent::kLocal) != 0;
  totals.global_sectors += event.global_sectors;
  totals.local_sectors += event.local_sectors;
  totals.wavefronts += event.wavefronts;
  const unsigned turns = std::min<unsigned>(event.conflicts, same_word_turns);
  totals.conflicts += event.conflicts - turns;
  totals.same_word_wavefronts += turns;
}

void LsuCounts::add(const LsuCounts& other) {
  for (std::size_t kind = 0; kind < totals_.size(); ++kind) {
    for (const auto count : {&Totals::global_requests, &Totals::shared_requests, &Totals::local_requests,
                             &Totals::global_sectors, &Totals::local_sectors, &Totals::wavefronts,
                             &Totals::conflicts, &Totals::same_word_wavefronts}) {
      totals_[kind].*count += other.totals_[kind].*count;
    }
  }
}

// The names and their meanings are Nsight Compute's: matrix accesses count as wavefronts but not as shared
// requests, and a copy counts as a global load.
void LsuCounts::report(Counters& counters) const {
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
  for (const Totals& totals : totals_)
    counters.add("shared_atomic_same_word_wavefronts", totals.same_word_wavefronts);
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
