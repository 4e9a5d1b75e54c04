#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "heddle/ports.h"
#include "systemc/config/lsu_config.h"
#include "systemc/kernel/channels.h"
#include "systemc/kernel/per_launch.h"
#include "systemc/lsu/access_site.h"
#include "systemc/lsu/lsu_counts.h"

namespace heddle {

// The ports of the load/store unit, and the counts of what crosses them. docs/lsu.md has the timing.
class LoadStoreUnit : public Block, public LsuPorts<Channels> {
 public:
  void reset() override;
  void follow() final;
  void report(Counters& counters) const final;

  // For statistics by launch, and for messages. `sites` must outlive the unit.
  void name_accesses_by(const AccessSites& sites) { sites_ = &sites; }
  AccessSite site_of(std::uint8_t tag) const {
    return sites_ != nullptr && tag < sites_->size() ? (*sites_)[tag] : AccessSite{};
  }
  std::optional<LsuCounts> take_counts(std::uint64_t launch);

 protected:
  LoadStoreUnit(const sc_core::sc_module_name& name, ClockGroup& clock, const SharedMemoryConfig& shared)
      : Block(name, clock), shared_(shared) {}

  // Takes the request that is at the head of request_i.
  void accept(const LsuRequest& request);
  // Sends the event and counts it.
  void announce(const LsuEvent& event);
  void release(std::uint8_t tag);

 private:
  // For follow(): what an access may bring back.
  struct Returns {
    LaneMask lanes = 0;
    std::uint8_t rows = 0;
  };

  void note(const LsuRequest& request);
  void count(const LsuEvent& event);

  SharedMemoryConfig shared_;
  const AccessSites* sites_ = nullptr;
  std::array<std::uint8_t, kLsuTags> same_word_turns_{};  // of atomics
  PerLaunch<LsuCounts> by_launch_;
  LsuCounts taken_;
  std::vector<Returns> returns_;  // by tag
};

std::unique_ptr<LoadStoreUnit> make_lsu_model(const char* name, ClockGroup& clock, const LsuConfig& config);

}  // namespace heddle
