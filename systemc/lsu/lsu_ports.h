#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "heddle/ports.h"
#include "systemc/config/lsu_config.h"
#include "systemc/kernel/channels.h"
#include "systemc/kernel/per_launch.h"
#include "systemc/lsu/access_site.h"
#include "systemc/lsu/lsu_counts.h"

namespace heddle {

// What crossed an LSU's ports in one cycle.
struct LsuTraffic {
  Cycle cycle = 0;
  const LsuRequest* request = nullptr;
  const LineReply* reply = nullptr;
  const LineRequest* line = nullptr;
  const LsuResult* result = nullptr;
  const LsuResult* release = nullptr;  // the end of an access that brings nothing back
  const LsuEvent* event = nullptr;
  const LsuEvent* copy_event = nullptr;
};

// The boundary that the SystemC and the Verilog load/store units share. docs/lsu.md has the timing.
class LoadStoreUnit : public Block, public LsuPorts<Channels> {
 public:
  void reset() override;
  void report(Counters& counters) const final;

  // For statistics by launch, and for messages. `sites` must outlive the unit.
  void name_accesses_by(const AccessSites& sites) { sites_ = &sites; }
  AccessSite site_of(std::uint8_t tag) const {
    return sites_ != nullptr && tag < sites_->size() ? (*sites_)[tag] : AccessSite{};
  }
  std::optional<LsuCounts> take_counts(std::uint64_t launch);

 protected:
  using Block::Block;

  // Takes the request that is at the head of request_i.
  void accept(const LsuRequest& request, const SharedMemoryConfig& shared);
  // Sends the event and counts it.
  const LsuEvent* announce(const LsuEvent& event);
  const LsuResult* release(std::uint8_t tag);

  LsuTraffic traffic_;  // of the last tick

 private:
  const AccessSites* sites_ = nullptr;
  std::array<std::uint8_t, kLsuTags> same_word_turns_{};  // of atomics
  PerLaunch<LsuCounts> by_launch_;
  LsuCounts taken_;
};

using LsuFactory = std::function<std::unique_ptr<LoadStoreUnit>(const char* name, ClockGroup& clock,
                                                                const LsuConfig& config)>;

// The SystemC implementation.
std::unique_ptr<LoadStoreUnit> make_lsu_model(const char* name, ClockGroup& clock, const LsuConfig& config);

}  // namespace heddle
