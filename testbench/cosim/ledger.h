#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/cosim/blocks.h"
#include "testbench/cosim/frame.h"
#include "testbench/cosim/packed_fields.h"

namespace heddle {

class SmMonitor;

// The instruction that an item belongs to, as far as the ports tell.
struct Site {
  std::optional<unsigned> warp;
  std::optional<std::uint32_t> pc;
};

// Keeps the books of one block's duties, from the items that cross its ports.
class Ledger {
 public:
  // An output that ends or mentions what has not begun, or begins what has not ended.
  struct Breach {
    unsigned port, slot;
    std::string what;  // "tag 3, which is not in flight"
  };
  struct Debt {
    std::string what;  // "has not finished tag 3 (2 in flight)"
    Site site;
  };

  // Without a monitor, an LSU's tags name no instruction.
  Ledger(const BlockKind& kind, const SmMonitor* monitor);

  // Call both at each edge, in this order. They take the items that moved.
  void book_inputs(const Frame& frame);
  std::optional<Breach> book_outputs(const Frame& frame);

  bool ended_any() const { return ended_any_; }  // at this edge
  bool has(Duty::Kind kind) const;
  std::optional<Debt> oldest(Duty::Kind kind) const;
  std::optional<Debt> overdue() const;
  bool ends_a_wait(unsigned port) const;

  // `warps` are those to look at first, if the item is a mask of them.
  Site site_of(unsigned port, const Bits& item, std::uint64_t warps = 0) const;

 private:
  enum class Role : std::uint8_t { kBegins, kDuring, kEnds };
  struct Reader {
    Role role;
    unsigned duty, port;
    const Leaf *key, *times;
    std::vector<std::pair<const Leaf*, std::uint32_t>> conditions;
  };
  struct SiteFields {
    const Leaf *warp, *pc, *tag, *mask;
  };
  struct Rules {
    explicit Rules(const BlockKind& kind);
    std::vector<Reader> inputs, outputs;  // those that begin come first
    std::vector<SiteFields> sites;
  };
  struct Entry {
    std::uint32_t key;
    Site site;
    std::uint64_t edge;  // that began it
  };

  std::optional<Breach> book(const std::vector<Reader>& readers, const Frame& frame, bool is_output);
  const char* book(const Reader& reader, std::uint32_t key, const Bits& item);
  Site own_site(unsigned port, const Bits& item, std::uint64_t warps) const;

  const BlockKind* kind_;
  const SmMonitor* monitor_;
  const Rules* rules_;
  std::vector<std::vector<Entry>> open_;  // of each duty, oldest first
  std::uint64_t edges_ = 0;
  bool ended_any_ = false;
};

}  // namespace heddle
