#pragma once

#include <array>
#include <cstdint>

#include "heddle/memory_messages.h"
#include "systemc/kernel/counters.h"

namespace heddle {

// The sum of an LSU's events.
class LsuCounts {
 public:
  // Up to `same_word_turns` of the event's conflicts are lanes of an atomic that update one word.
  void add(const LsuEvent& event, unsigned same_word_turns);
  void add(const LsuCounts& other);
  void report(Counters& counters) const;

 private:
  struct Totals {
    std::uint64_t global_requests = 0, shared_requests = 0, local_requests = 0;
    std::uint64_t global_sectors = 0, local_sectors = 0, wavefronts = 0, conflicts = 0;
    std::uint64_t same_word_wavefronts = 0;
  };
  std::array<Totals, static_cast<unsigned>(AccessKind::kPrefetch) + 1> totals_{};
};

}  // namespace heddle
