#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/machine/global_memory.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/dram_rules.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// A DRAM channel with its controller. A row stays open until another is wanted or it times out. Of the
// commands that the timing rules allow in a cycle, it issues a row hit before any other and the oldest among
// equals (first-ready, first-come, first-served). Reads and writes take turns in batches.
//
// A write is acknowledged when it is queued, and later reads see its bytes. An idle channel sleeps through
// its refreshes and works out their effect when it wakes.
class DramChannel : public TlmBlock {
 public:
  // Its index staggers its refreshes against those of the other channels.
  DramChannel(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
              GlobalMemory& cells, unsigned index = 0);

  tlm::tlm_target_socket<>& socket() { return port_.socket; }

  // The cells keep their contents.
  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class TargetEnd<DramChannel>;
  friend struct HostPrefetch;
  static constexpr std::uint64_t kClosed = ~std::uint64_t{0};
  enum Direction : std::uint8_t { kReading, kWriting };
  enum class RowOutcome : std::uint8_t { kHit, kMiss, kConflict };
  using Earliest = std::array<Cycle, kDramCommands - 1>;  // for each command but refresh

  struct Request {
    Transaction* read;
    std::uint64_t address, row, age;
    std::uint32_t next, id;
    std::uint8_t bank, bursts;
    RowOutcome outcome;
  };
  struct Bank {
    Earliest earliest{};
    std::uint64_t open_row = kClosed;
    Cycle used_at = 0;
    std::array<SlotList, 2> queues;
  };
  // What a bank would do next in the present direction.
  struct Candidate {
    Cycle earliest;      // by the bank's own rules
    std::uint64_t rank;  // the lowest goes first
    std::uint32_t request;
    DramCommand command;
    std::uint8_t group;
  };
  struct Issued {
    Cycle cycle = kNever;
    DramCommand command = DramCommand::kRefresh;
    std::uint8_t bank = 0;
    RowOutcome outcome = RowOutcome::kHit;
    std::uint64_t row = 0;
    std::uint32_t id = kNoRequest;
  };
  struct State {
    // At most `read_queue` reads and `write_queue` writes. The one that fills a queue gets no END_REQ until
    // there is room again.
    SlotPool<Request, 256> requests;
    DelayLine<std::uint32_t> arriving;
    std::array<unsigned, 2> admitted{}, queued{};  // the former with those still arriving
    std::array<std::uint64_t, 2> wanted_banks{};
    std::uint64_t age = 0;
    Direction direction = kReading;
    unsigned served_in_turn = 0;

    std::vector<Bank> banks;
    std::vector<Candidate> candidates;
    std::vector<Earliest> groups;
    Earliest channel{};
    std::array<Cycle, 4> activate_window{};  // when each of the last four activates leaves it
    std::uint64_t activates = 0;
    Cycle powered_on_at = 0, next_refresh = 0;

    Cycle planned_cycle = kNever;
    unsigned planned_bank = 0;
    bool plan_stale = false;

    Issued last;
    unsigned conflict_bank = 0;  // of the last PRE, for waveforms to follow
    std::array<std::uint64_t, 2> bursts{};
    std::array<std::uint64_t, 3> outcomes{};
  };

  void tick() override;
  Admission on_request(unsigned index, Transaction& transaction, const sc_core::sc_time& delay);
  unsigned on_debug(tlm::tlm_generic_payload& payload);

  void enqueue(std::uint32_t slot);
  void close_if_unused(unsigned bank, Cycle cycle);
  void refresh();
  void choose_direction();
  void nominate(unsigned bank);
  void plan(Cycle from);
  void consider(unsigned bank, Cycle from);
  void issue(unsigned bank);
  void transfer(unsigned bank, std::uint32_t slot);
  void apply_rules(DramCommand command, unsigned bank, Cycle cycle);
  bool has_room() const;
  void trace_transfer(const Request& request);
  static TracedRequest traced(const Request& request);

  DramConfig config_;
  DramRules rules_;
  AddressMap map_;
  Spread bank_of_row_;
  GlobalMemory& cells_;
  TargetEnd<DramChannel> port_;
  Cycle refresh_interval_, first_refresh_;
  StageTrace queue_trace_, cas_trace_, data_bus_trace_;
  State state_;
};

}  // namespace heddle
