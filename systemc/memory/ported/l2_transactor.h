#pragma once

#include <set>
#include <vector>

#include "systemc/memory/address_map.h"
#include "systemc/memory/ported/far_ends.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/memory/ported/streams_to_tlm.h"
#include "systemc/memory/ported/tlm_to_streams.h"
#include "systemc/memory/ported/transactor.h"

namespace heddle {

// Puts a design with L2Ports in the place of an L2Slice. Like a snoop filter, it knows which lines the design
// may hold, and turns the host's calls into a snoop for each of those.
class L2Transactor final : public Transactor {
 public:
  L2Transactor(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config, unsigned index,
               const PortedBlockMaker<L2Ports>& make);

  tlm::tlm_target_socket<>& socket(unsigned partition) { return sides_[partition].crossbar.socket(); }
  tlm::tlm_initiator_socket<>& dram_socket(unsigned partition) { return sides_[partition].dram.socket; }

  // Untimed, as L2Slice's are.
  void write_back(std::uint64_t begin, std::uint64_t end) { snoop(SnoopOp::kClean, begin, end); }
  void reload(std::uint64_t begin, std::uint64_t end) { snoop(SnoopOp::kUpdate, begin, end); }
  void discard(std::uint64_t begin, std::uint64_t end) { snoop(SnoopOp::kDiscard, begin, end); }
  void access_dram(tlm::tlm_command command, std::uint64_t address, std::uint8_t* bytes, unsigned count);

  void reset() override;

 private:
  struct Side {
    TlmToStreams<L2Request, L2Reply> crossbar;
    StreamsToTlm<DramRequest, DramReply> dram;
    Cycle asked_at = kNever;  // when the design last offered a request to the DRAM, on its clock
  };
  struct Range {
    std::uint64_t begin = 0, end = 0;

    ByteMask bytes_of(std::uint64_t line) const;
  };

  const Block& design() const override { return *design_; }
  void feed() override;
  void collect() override;
  Cycle next_work() const override;
  bool is_to_blame() const override;
  std::optional<Debt> oldest_debt() const override;

  unsigned home_of(std::uint64_t address) const { return map_(address).slice - first_slice_; }
  void note_request(const Transaction& request);
  void take_reply(unsigned partition);
  void count(const Transaction& done);
  void take_dram_request(unsigned partition);
  void check(const DramRequest& request, unsigned partition) const;
  void take_snoop_reply();

  void snoop(SnoopOp op, std::uint64_t begin, std::uint64_t end);
  void snoop_line(SnoopOp op, std::uint64_t line);
  bool at_rest() const;
  void serve(Transaction& transaction);
  void save(std::uint64_t line, const LineData& data, ByteMask bytes);

  AddressMap map_;
  unsigned first_slice_;
  std::unique_ptr<PortedBlock<L2Ports>> design_;
  FarSide<L2Ports> far_;
  std::vector<Side> sides_;
  std::set<std::uint64_t> held_, dirty_;  // the lines that the design may hold, and may have to write back
  std::optional<Snoop> snoop_;            // that has no reply yet
  bool snoop_sent_ = false;
  Range replaced_;  // by the host's present call, so that the design's older bytes must not reach it
};

}  // namespace heddle
