#pragma once

#include <deque>
#include <map>

#include "isa/machine/global_memory.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/ported/far_ends.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/memory/ported/tlm_to_streams.h"
#include "systemc/memory/ported/transactor.h"

namespace heddle {

// Puts a design with DramPorts in the place of a DramChannel, and is the RAM that holds its cells.
class DramTransactor final : public Transactor {
 public:
  DramTransactor(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
                 GlobalMemory& cells, unsigned index, const PortedBlockMaker<DramPorts>& make);

  tlm::tlm_target_socket<>& socket() { return slice_.socket(); }

  // Untimed. The host calls it before it writes the cells from `begin` up to `end`, or reads any. If a write
  // is in flight, or a read of that range, the design finishes all that it has.
  void settle(std::uint64_t begin, std::uint64_t end);

  void reset() override;

 private:
  struct Reading {
    Cycle due;  // on the design's clock
    CellData cells;
  };

  const Block& design() const override { return *design_; }
  void feed() override;
  void collect() override;
  Cycle next_work() const override;
  bool is_to_blame() const override { return !slice_.idle(); }
  std::optional<Debt> oldest_debt() const override;

  void write_cells(const CellWrite& write);
  void read_cells(const CellRead& read);
  void check_line(std::uint64_t address, const char* port) const;
  void take(const DramReply& reply);

  AddressMap map_;
  unsigned index_;
  GlobalMemory& cells_;
  std::unique_ptr<PortedBlock<DramPorts>> design_;
  FarSide<DramPorts> far_;
  TlmToStreams<DramRequest, DramReply> slice_;
  std::map<std::uint16_t, ByteMask>
      unwritten_;  // by id: the bytes of a write that have not reached the cells
  std::deque<Reading> reading_;
};

}  // namespace heddle
