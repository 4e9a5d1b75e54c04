#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/kernel/line_access.h"
#include "systemc/sm/line_tags.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Serves loads from constant memory, in order. It reads one address at a time and broadcasts it to every lane
// that asks for it. A miss holds the load, and those behind it. Each new launch empties it.
class ConstantCache : public SmBlock {
 public:
  WarpStartBus::In start_i{this, "start_i"};
  Fifo<Operation>::In load_i{this, "load_i"};
  LateResultBus::Out result_o{this, "result_o"};
  Fifo<LineRequest>::Out line_o{this, "line_o"};
  Fifo<LineReply>::In reply_i{this, "reply_i"};

  ConstantCache(const sc_core::sc_module_name& name, SmContext& context);

  void empty_cache() { tags_.invalidate(); }
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void fill(const LineReply& reply);
  void serve(const Operation& load);
  void broadcast(const Operation& load, std::uint64_t address, const LineTags::Way& way);

  const ConstantCacheConfig& settings_;
  LaneMask served_ = 0;  // of the first load
  unsigned trips_ = 0;
  bool missing_ = false;
  Cycle free_at_ = 0;
  std::uint64_t launches_ = 0;
  DelayLine<Operation> finished_;
  LineTags tags_;
  std::vector<std::uint8_t> bytes_;
  std::uint64_t loads_ = 0, reads_ = 0, misses_ = 0;
};

}  // namespace heddle
