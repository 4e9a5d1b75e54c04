#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/rate_limiter.h"
#include "systemc/memory/tag_array.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// One slice of the write-back L2 together with its twin in the other partition, if there are two. In each
// partition it has its own port, tags, MSHRs, atomic unit and DRAM channel.
//
// A line lives in its home partition. An SM of the other partition asks its own, which fetches from the home
// over their link and gives a way to a copy. Hardware keeps copies coherent, so their bytes are not stored
// twice. Writes allocate without a fill, and accesses to one sector take effect in the order of their
// arrival.
class L2Slice : public TlmBlock {
 public:
  // It stands for slices `first_slice` and up.
  L2Slice(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config,
          unsigned first_slice);

  tlm::tlm_target_socket<>& socket(unsigned partition) { return partitions_[partition].port.socket; }
  tlm::tlm_initiator_socket<>& dram_socket(unsigned partition) { return dram_sockets_[partition]; }

  // Untimed: see MemorySystem. A range runs from `begin` up to `end`.
  void write_back();
  void reload(std::uint64_t begin, std::uint64_t end);
  void discard(std::uint64_t begin, std::uint64_t end);
  // Whether it has nothing on its way to or from the DRAM.
  bool at_rest() const { return pool_.taken() == 0; }
  // Like write_back() for one line, while it is at rest. It returns the bytes, and leaves them in `data`.
  ByteMask hand_over(std::uint64_t address, LineData& data);
  // Debug transport to the DRAM, within a line whose home is here.
  void access_dram(tlm::tlm_command command, std::uint64_t address, std::uint8_t* bytes, unsigned count);

  // Dirty lines are lost.
  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class InitiatorEnd<L2Slice>;
  friend class TargetEnd<L2Slice>;
  friend struct HostPrefetch;
  static constexpr std::uint32_t kCopy = TagSet::kLastSlot;  // the slot of a way that holds a copy

  struct alignas(64) Line {
    std::uint64_t address;
    ByteMask dirty;
    TransactionList waiters;
    Cycle filled_at, copied_at;
    SectorMask valid, pending;
    SectorMask arriving;  // valid, but only from `filled_at` on
    SectorMask awaited;   // by the waiters
    SectorMask copied;    // in the other partition
    std::uint8_t home;
    bool uncached : 1;  // it leaves as soon as nothing waits for it
    bool cleaning : 1;  // it is written back after its fill
    bool resident : 1 = false;
    bool counted_partial : 1 = false;
    bool listed : 1 = false;  // in state_.unsaved
    bool saved : 1 = false;   // the cells have its dirty bytes, but for those in state_.written_since_saved
    alignas(64) LineData data;

    std::uint32_t number() const { return static_cast<std::uint32_t>(address / kLineBytes); }
    SectorMask partial() const { return touched_sectors(dirty) & ~valid; }
    bool busy() const { return pending != 0 || !waiters.empty(); }
  };
  // Where a line's tags are: the same set in both partitions.
  struct Place {
    unsigned set, home;
    std::uint64_t key;
  };
  struct Request {
    Transaction* transaction;
    Place place;
  };
  // The line takes a fill's bytes as soon as the DRAM has sent them, but nothing leaves with them until
  // `ready`.
  struct Fill {
    Transaction* transaction;
    Cycle ready;
  };
  static constexpr unsigned kMergeIndexBits = 8;
  // A read that other SMs of its cluster can still join.
  struct MergeEntry {
    std::uint64_t address = 0;
    Cycle done = 0;
    std::uint16_t cluster = 0, sm = 0;
    SectorMask sectors = 0;
    std::uint8_t room = 0;
  };
  // The last lines that came into some state, oldest first.
  class AgeQueue {
   public:
    struct Entry {
      std::uint32_t slot = kNoSlot, line = 0;  // the line's number tells a slot's next tenant from it
    };
    // Returns the entry that drops out, if any.
    Entry push(Entry entry, unsigned size) {
      if (size == 0) return entry;
      if (entries_.size() < size) {
        entries_.push_back(entry);
        return {};
      }
      oldest_ = (oldest_ == size ? 0 : oldest_) + 1;
      return std::exchange(entries_[oldest_ - 1], entry);
    }
    std::span<const Entry> next_to_drop(unsigned most) const {
      return std::span(entries_).subspan(oldest_).first(
          oldest_ == 0 ? 0 : std::min<std::size_t>(most, entries_.size() - oldest_));
    }

   private:
    std::vector<Entry> entries_;
    unsigned oldest_ = 0;
  };
  struct PartitionState {
    DelayLine<Request> requests;  // at most `queue`: the last one gets no END_REQ until another leaves
    DelayLine<Fill> fills;        // the DRAM's answers of one cycle, each to a line that was set aside for it
    RateLimiter banks;        // requests wait while they are booked too far ahead, which bounds the pipeline
    TransactionList to_dram;  // see dram_queues_have_room()
    DelayLine<bool> held;     // atomics behind fills: at most `queue`
    Cycle blocked_until = 0;  // by a fill that the first request waits for
    unsigned queued_for_dram = 0;
    unsigned mshrs_used = 0;        // by requests that wait for a fill: at most `miss_registers`
    std::uint64_t last_atomic = 0;  // its line's address, plus its sectors
    AgeQueue dirty;
    std::deque<AgeQueue::Entry> partial;  // lines that gained a partly written sector, oldest first
    unsigned partial_count = 0;           // of those that still have one
    std::vector<MergeEntry> merge_table = std::vector<MergeEntry>(1U << kMergeIndexBits);
  };
  struct PartitionTraces {
    StageTrace queue, mshr, dram_queue, fill, data_wait, link, pipeline;
  };
  struct Partition : PartitionState {
    PartitionTraces traces;
    InitiatorEnd<L2Slice> dram;
    TargetEnd<L2Slice> port;
  };
  // What the partitions share.
  struct State {
    TagArray tags;
    // Both ways together. On the chip many slices share a wider link, so one busy line can have more than its
    // share, and the slices' loads even out.
    RateLimiter link;
    SlotPool<Line, 256> lines;
    unsigned first_partition = 0;        // in the next cycle's arbitration
    std::vector<std::uint32_t> unsaved;  // lines that may differ from the DRAM's cells
    // By slot. The host may have written the cells of unified memory since, so no byte goes to them twice.
    std::vector<ByteMask> written_since_saved;
    std::uint32_t write_backs = 0;
    std::uint64_t read_sectors = 0, read_hit_sectors = 0, write_sectors = 0, atomic_sectors = 0;
    std::uint64_t merged_sectors = 0, fetch_sectors = 0, far_sectors = 0;
  };

  State power_on_state() const;
  void tick() override;
  Admission on_request(unsigned partition, Transaction& request, const sc_core::sc_time& delay);
  void on_accept(unsigned partition);
  void on_response(unsigned partition, Transaction& transaction, const sc_core::sc_time& delay);

  Cycle admission_cycle(unsigned partition) const;
  Cycle end_of_hold(const Transaction& request, const Line& line) const;
  bool block(unsigned partition, Cycle until);
  bool admit(unsigned partition);
  bool dram_queues_have_room(unsigned near, unsigned home, bool uses_dram) const;
  void fetch(Line& line, std::uint32_t slot, SectorMask sectors, std::uint32_t request_id);
  void take_fill(Transaction& fill, Cycle ready);
  void perform(Transaction& request, Line& line, std::uint32_t slot);
  void write(Transaction& request, Line& line, std::uint32_t slot);
  bool count_partial(Line& line, bool is_partial);
  bool is_resident(AgeQueue::Entry entry) const;
  void start_cleaning(std::uint32_t slot);
  Cycle book_read(Transaction& request, Line& line, Cycle wait);
  Cycle book_write(const Transaction& request, Line& line);
  void clean(Line& line, std::uint32_t slot);
  ByteMask unsaved_bytes(const Line& line, std::uint32_t slot) const;
  bool keep_copy(const Place& place);
  bool make_room(TagSet set, unsigned set_index);
  void evict(std::uint32_t slot);
  void remove(std::uint32_t slot);
  void send_to_dram(Transaction& transaction, unsigned home);

  Place place_of(std::uint64_t home_offset, unsigned home_slice) const;
  Place place_of(const Transaction& request) const {
    return place_of(request.home_offset, request.home_slice);
  }
  TagSet tags(unsigned set, unsigned partition) { return state_.tags[set * partition_count_ + partition]; }
  void for_each_line(std::uint64_t begin, std::uint64_t end, auto visit);
  void note_saved(Line& line, std::uint32_t slot);
  void save(std::uint64_t address, LineData& data, const ByteMask& bytes);
  void load(std::uint64_t address, LineData& data, std::uint64_t begin, std::uint64_t end);

  L2Config config_;
  AddressMap map_;
  unsigned partition_count_, first_slice_;
  struct {
    std::uint64_t read, write, atomic, partial_atomic, chained_integer, chained_float;
  } byte_times_;
  Spread sets_;
  unsigned dirty_lines_, partial_lines_;  // that a partition may have
  Cycle far_queue_cycles_;
  State state_;
  std::vector<Partition> partitions_;
  std::deque<tlm::tlm_initiator_socket<>> dram_sockets_;
  TransactionPool pool_;
  tlm::tlm_generic_payload debug_payload_;
};

}  // namespace heddle
