#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/pacer.h"
#include "systemc/memory/tag_array.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// One slice of the write-back L2 together with its twin in the other partition, if there are two; each of the
// two sides has its own port, tags, atomic unit and DRAM channel.
//
// A line lives on its home side. An SM of the other partition asks its own side, which fetches from the home
// over their link and gives a way to a copy. Hardware keeps copies coherent, so their bytes are not stored
// twice. Writes allocate without a fill, and accesses to one sector take effect in the order of their
// arrival.
class L2Slice : public TlmBlock {
 public:
  // It stands for slices `first_slice` and up.
  L2Slice(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config,
          unsigned first_slice);

  tlm::tlm_target_socket<>& socket(unsigned side) { return sides_[side].port.socket; }
  tlm::tlm_initiator_socket<>& dram_socket(unsigned side) { return dram_sockets_[side]; }

  // Untimed: see MemorySystem. A range runs from `begin` up to `end`.
  void write_back();
  void reload(std::uint64_t begin, std::uint64_t end);
  void discard(std::uint64_t begin, std::uint64_t end);
  // Debug transport to the DRAM, within a line whose home is here.
  void access_dram(tlm::tlm_command command, std::uint64_t address, std::uint8_t* bytes, unsigned count);

  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class InitiatorEnd<L2Slice>;
  friend class TargetEnd<L2Slice>;
  static constexpr std::uint32_t kCopy = TagSet::kLastSlot;  // the slot of a way that holds a copy

  struct alignas(64) Line {
    std::uint64_t address;
    ByteMask dirty;
    TransactionList waiters;
    Cycle filled_at, copied_at;
    SectorMask valid, pending;
    SectorMask arriving;  // valid, but only from `filled_at` on
    SectorMask awaited;   // by the waiters
    SectorMask copied;    // on the other side
    std::uint8_t home;
    bool transient : 1;  // it leaves as soon as nothing waits for it
    bool cleaning : 1;   // it is written back after its fill
    bool resident : 1 = false;
    bool listed : 1 = false;  // in unsaved_
    bool saved : 1 = false;   // the cells have its dirty bytes, but for those in written_since_saved_
    alignas(64) LineData data;

    std::uint32_t number() const { return static_cast<std::uint32_t>(address / kLineBytes); }
    SectorMask partial() const { return touched_sectors(dirty) & ~valid; }
    bool busy() const { return pending != 0 || !waiters.empty(); }
  };
  // Where a line's tags are: the same set on both sides.
  struct Place {
    unsigned set, home;
    std::uint64_t key;
  };
  struct Request {
    Transaction* transaction;
    Place place;
    bool writes;
  };
  // The line takes a fill's bytes as soon as the DRAM has sent them, but nothing leaves with them until
  // `ready`.
  struct Fill {
    Transaction* transaction;
    Cycle ready;
  };
  // A read that others of its cluster can still join.
  struct OpenRead {
    std::uint64_t address = 0;
    Cycle done = 0;
    std::uint16_t cluster = 0;
    SectorMask sectors = 0;
    std::uint8_t room = 0;
  };
  // The last lines that came into some state, oldest first.
  class Window {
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

   private:
    std::vector<Entry> entries_;
    unsigned oldest_ = 0;
  };
  struct Side {
    DelayLine<Request> requests;
    DelayLine<Fill> fills;
    Pacer banks;
    Pacer link;  // from the other side
    TransactionList to_dram;
    unsigned queued_for_dram = 0, waiters = 0;
    std::uint64_t last_atomic = 0;  // its line's address, plus its sectors
    Window dirty, partial;
    InitiatorEnd<L2Slice> dram;
    TargetEnd<L2Slice> port;
    std::array<OpenRead, 64> open_reads;
  };

  void tick() override;
  bool look_ahead() const override;
  Admission on_request(unsigned side, Transaction& request, const sc_core::sc_time& delay);
  void on_accept(unsigned side);
  void on_response(unsigned side, Transaction& transaction, const sc_core::sc_time& delay);

  Cycle admission_cycle(unsigned side) const;
  bool admit(unsigned side);
  void fetch(Line& line, std::uint32_t slot, SectorMask sectors);
  void take_fill(Transaction& fill, Cycle ready);
  void perform(Transaction& request, Line& line, std::uint32_t slot);
  void write(Transaction& request, Line& line, std::uint32_t slot);
  void start_cleaning(Window::Entry oldest, bool only_if_partial);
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
  TagSet tags(unsigned set, unsigned side) { return tags_[set * side_count_ + side]; }
  void for_each_line(std::uint64_t begin, std::uint64_t end, auto visit);
  void save(std::uint64_t address, LineData& data, const ByteMask& bytes);
  void load(std::uint64_t address, LineData& data, std::uint64_t begin, std::uint64_t end);

  L2Config config_;
  AddressMap map_;
  unsigned side_count_, first_slice_;
  unsigned first_side_ = 0;  // in the next cycle's arbitration
  struct {
    std::uint64_t read, write, atomic, chained_integer, chained_float;
  } byte_times_;
  Spread sets_;
  unsigned dirty_lines_, partial_lines_;  // that a side may have
  TagArray tags_;
  SlotPool<Line> lines_;
  std::vector<Side> sides_;
  std::deque<tlm::tlm_initiator_socket<>> dram_sockets_;
  TransactionPool pool_;
  tlm::tlm_generic_payload debug_payload_;
  std::vector<std::uint32_t> unsaved_;  // lines that may differ from the DRAM's cells
  // By slot. The host may have written the cells of unified memory since, so no byte goes to them twice.
  std::vector<ByteMask> written_since_saved_;
  std::uint32_t write_backs_ = 0;
  std::uint64_t read_sectors_ = 0, read_hit_sectors_ = 0, write_sectors_ = 0, atomic_sectors_ = 0;
  std::uint64_t merged_sectors_ = 0, fetch_sectors_ = 0, far_sectors_ = 0;
};

}  // namespace heddle
