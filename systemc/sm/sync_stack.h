#pragma once

#include <map>
#include <utility>

#include "systemc/sm/sm_block.h"

namespace heddle {

class SyncStackState {
 public:
  explicit SyncStackState(const SmContext& context) : tables_(context) {}

 protected:
  struct Table : PathTable {
    static constexpr unsigned kWarmLines = 1;
  };

  PerWarp<Table> tables_;
  WarpMask used_ = 0;
  std::map<std::pair<std::uint64_t, std::uint8_t>, PathTable> followed_;  // by launch and warp: see follow()
};

// The sync stack of every warp: which lanes run, which wait, and where they reconverge. Each step but a push,
// and but the first steps of an indirect jump, is answered in the next cycle with where the warp goes on.
class SyncStack final : public SmUnit<SyncStackPorts, SyncStackState> {
 public:
  using SmUnit::SmUnit;

  // For messages.
  PathTable::Entries entries(unsigned warp) const { return tables_.peek(warp).entries(); }
  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;

 private:
  void tick() override;
  bool apply(const WarpStep& step);
};

}  // namespace heddle
