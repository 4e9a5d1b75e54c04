#pragma once

// The ports of an L2 slice and of a DRAM channel, and their bundles. docs/memory-blocks.md has their rules.

#include <array>
#include <cstdint>

#include "heddle/memory_messages.h"
#include "heddle/ports.h"

namespace heddle {

inline constexpr unsigned kPhysicalAddressBits = 48;
inline constexpr unsigned kMaxPartitions = 2;

// What the crossbar asks of an L2 slice: up to four sectors of one line. Requests on one port that touch the
// same byte take effect in the order sent.
struct L2Request {
  std::uint64_t address = 0;  // of the line
  std::uint16_t id = 0;       // comes back in the reply; no other request in flight on this port has it
  LineOp op = LineOp::kRead;  // never kFence
  std::uint8_t sectors = 0;   // a bit for each
  std::uint8_t home = 0;      // the partition whose DRAM channel has the line, as the address map says
  std::uint16_t cluster = 0;  // of the SM that asks
  bool fetch = false;         // it reads instructions or constants
  bool texture = false;       // it comes from a texture cache
  AtomicOp atomic_op = AtomicOp::kAdd;
  AtomicType atomic_type = AtomicType::kUnsigned;
  std::uint8_t atomic_bytes = 0;                           // of each operand: 2, 4, 8 or 16
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // for writes and atomics, a word for each sector
  LineData data{};                                         // store data or atomic operands, where they belong
  LineData compare{};                                      // for compare-and-swap
  std::uint16_t sm = 0;                                    // that asks
  std::uint16_t queued_cycles = 0;  // that it has waited in the crossbar, and that its reply would wait there

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, kPhysicalAddressBits), visit("id", self.id), visit("op", self.op);
    visit("sectors", self.sectors, kLineSectors), visit("home", self.home, 1);
    visit("cluster", self.cluster, 10), visit("fetch", self.fetch), visit("texture", self.texture);
    visit("atomic_op", self.atomic_op), visit("atomic_type", self.atomic_type);
    visit("atomic_bytes", self.atomic_bytes, 5), visit("byte_enables", self.byte_enables);
    visit("data", self.data), visit("compare", self.compare);
    visit("sm", self.sm), visit("queued_cycles", self.queued_cycles);
  }
};

// Every request gets exactly one reply, in any order. Once a write has its reply, every later read sees it.
struct L2Reply {
  std::uint16_t id = 0;
  std::uint8_t hits = 0;  // the sectors of a read or a prefetch that were in the cache; only counters use it
  bool merged = false;    // it shares the way back with another reply to its cluster
  LineData data{};        // for a read, or an atomic's old values, in the sectors asked for

  static constexpr void fields(auto& self, auto visit) {
    visit("id", self.id), visit("hits", self.hits, kLineSectors), visit("merged", self.merged);
    visit("data", self.data);
  }
};

enum class SnoopOp : std::uint8_t { kClean, kUpdate, kDiscard };
template <>
inline constexpr auto kValueNames<SnoopOp> = std::to_array<std::string_view>({"clean", "update", "discard"});

// The host is about to read a line (kClean), has written some of its bytes (kUpdate), or wants some of them
// out of the cache (kDiscard). A slice may answer all three alike: give up the line's dirty bytes, and drop
// it.
struct Snoop {
  std::uint64_t address = 0;  // of the line
  SnoopOp op = SnoopOp::kClean;
  std::uint8_t home = 0;                                   // as in a request
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // the bytes to update or to discard
  LineData data{};                                         // their new values, for kUpdate

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, kPhysicalAddressBits), visit("op", self.op), visit("home", self.home, 1);
    visit("byte_enables", self.byte_enables), visit("data", self.data);
  }
};

// Hands over dirty bytes of the snooped line, which then count as written back. After kClean none may be
// left.
struct SnoopReply {
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // a word for each sector
  LineData data{};

  static constexpr void fields(auto& self, auto visit) {
    visit("byte_enables", self.byte_enables), visit("data", self.data);
  }
};

// What an L2 slice asks of a DRAM channel. A read sees every write that was sent before it, and writes to one
// byte take effect in the order sent.
struct DramRequest {
  std::uint64_t address = 0;  // of the line
  std::uint16_t id = 0;       // comes back in the reply
  bool write = false;
  std::uint8_t sectors = 0;                                // a bit for each that crosses the data bus
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // the bytes of those sectors that a write changes
  LineData data{};

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, kPhysicalAddressBits), visit("id", self.id), visit("write", self.write);
    visit("sectors", self.sectors, kLineSectors), visit("byte_enables", self.byte_enables);
    visit("data", self.data);
  }
};

// Every request gets exactly one reply, in any order. A write gets it no sooner than its bytes go to the
// cells.
struct DramReply {
  std::uint16_t id = 0;
  LineData data{};  // for a read, in the sectors asked for

  static constexpr void fields(auto& self, auto visit) { visit("id", self.id), visit("data", self.data); }
};

// Reads a line of a DRAM channel's cells.
struct CellRead {
  std::uint64_t address = 0;  // of the line
  std::uint16_t id = 0;       // comes back with the data

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, kPhysicalAddressBits), visit("id", self.id);
  }
};

// The answer to a CellRead. They come in the order of the reads, in the chip each in the cycle after its
// read.
struct CellData {
  std::uint16_t id = 0;
  LineData data{};

  static constexpr void fields(auto& self, auto visit) { visit("id", self.id), visit("data", self.data); }
};

// Writes to a DRAM channel's cells. A CellRead of the same cycle sees it.
struct CellWrite {
  std::uint64_t address = 0;                               // of the line
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // a word for each sector
  LineData data{};

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, kPhysicalAddressBits), visit("byte_enables", self.byte_enables);
    visit("data", self.data);
  }
};

// An L2 slice, together with its twin in the other partition. Ports that end in 1 are the twin's, and are
// idle on a GPU with one partition.
template <class E>
struct L2Ports {
  static constexpr const char* kBlock = "l2";
  // From the SMs of each partition, for lines of either home.
  std::array<StreamIn<E, L2Request>, kMaxPartitions> request_i{{{"request0_i"}, {"request1_i"}}};
  std::array<StreamOut<E, L2Reply>, kMaxPartitions> reply_o{{{"reply0_o"}, {"reply1_o"}}};
  // To the DRAM channel of each partition, for the lines whose home it is.
  std::array<StreamOut<E, DramRequest>, kMaxPartitions> dram_o{{{"dram0_o"}, {"dram1_o"}}};
  std::array<StreamIn<E, DramReply>, kMaxPartitions> dram_i{{{"dram0_i"}, {"dram1_i"}}};
  StreamIn<E, Snoop> snoop_i{"snoop_i"};  // one at a time, and only while every request has its reply
  StreamOut<E, SnoopReply> snooped_o{"snooped_o"};  // follows any fill or write-back of that line
};

// A DRAM channel's controller. The cells that hold the bytes lie outside it, as a RAM with two ports.
template <class E>
struct DramPorts {
  static constexpr const char* kBlock = "dram";
  StreamIn<E, DramRequest> request_i{"request_i"};
  StreamOut<E, DramReply> reply_o{"reply_o"};
  Out<E, CellWrite> cell_write_o{"cell_write_o"};
  Out<E, CellRead> cell_read_o{"cell_read_o"};
  In<E, CellData> cell_data_i{"cell_data_i"};
};

}  // namespace heddle
