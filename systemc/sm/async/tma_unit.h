#pragma once

#include <list>

#include "isa/machine/bulk_copy.h"
#include "systemc/sm/async/async_unit.h"

namespace heddle {

class TmaUnitState {
 public:
  explicit TmaUnitState(const SmContext& context) : homes_(context) {}

 protected:
  // One lane's copy. The last of an instruction's to end finishes it.
  struct Job {
    LightOperation operation;
    unsigned lane = 0;
    BulkCopy copy;
    BlockHome home;
    Cycle ready_at = 0;
    std::optional<CopyPlan> plan;
    std::size_t walked = 0;       // granules
    std::size_t undelivered = 0;  // granules that have yet to leave for their destination
    unsigned open_here = 0;       // writes to this SM's banks
    unsigned open_afar = 0;       // packets
    Cycle ends_at = kNever;
    std::uint64_t last_line = 0;  // of a store, as lines_sent_ counts
    bool signalled = false;
  };
  // Granules of one line of the far side.
  struct Piece {
    Job* job = nullptr;
    std::uint32_t first = 0, count = 0;
  };
  // What has a tag or an id, and waits for its answer.
  struct Table {
    std::vector<Piece> pieces;
    std::vector<std::uint16_t> free;

    unsigned in_use() const { return pieces.size() - free.size(); }
    bool holds(unsigned place) const { return place < pieces.size() && pieces[place].job != nullptr; }
    std::uint16_t add(Piece piece);
    Piece take(unsigned place);
  };
  // A piece with its bytes, granule by granule.
  struct Load {
    Piece piece;
    LineData bytes{};
    std::uint16_t ranks = 0;  // that it has still to reach
  };
  struct Map {
    std::uint64_t address = 0;
    TensorMapBytes bytes{};
  };
  struct MapFetch {
    Map map;
    unsigned sent = 0, received = 0;  // halves
    bool is_stale = false;            // it serves only the copy that asked for it
  };

  PerWarp<BlockHome> homes_;
  std::uint64_t launches_ = 0;
  std::list<Job> waiting_, active_;
  std::vector<Map> maps_;  // the oldest first
  std::optional<MapFetch> fetch_;
  Table lines_, reads_, writes_, packets_;
  std::list<Load> loads_;
  DelayLine<Job*> ending_;
  std::uint64_t lines_sent_ = 0;
  Cycle next_request_ = 0, next_start_ = 0;
  DelayLine<LightOperation> results_;
  std::uint64_t copies_ = 0, bytes_ = 0, map_misses_ = 0;
};

// The tensor memory accelerator. It takes copies in order, reads a tensor's map through a small cache, and
// walks each copy a line of the far side at a time. Lines go round the L1, straight to and from the bus. When
// all of a copy has landed, it signals the mbarrier.
class TmaUnit final : public AsyncUnit<TmaPorts, TmaUnitState> {
 public:
  using AsyncUnit::AsyncUnit;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void forget_maps();
  void accept(const LightOperation& operation);
  void prepare(Job& job);
  const TensorMapBytes* find_map(const Job& job);
  void walk(Job& job);
  bool request(Piece piece);
  void take_reply(const LineReply& reply);
  void take_from_banks(const LsuResult& result);
  void deliver(Load& load);
  void store(Load& load);
  void settle(Job& job);
  void end(Job& job);
  LineRequest& send_line(const LineRequest& line) {
    ++lines_sent_;
    return line_o.push() = line;
  }
  bool line_is_free() const { return line_o.pushed() == nullptr && line_o.ready(); }
  bool bank_is_free() const { return bank_o.pushed() == nullptr && bank_o.ready(); }
};

}  // namespace heddle
