// Which bits have a meaning on the outputs of an L2 slice and of a DRAM channel.

#include <map>

#include "heddle/memory_ports.h"
#include "testbench/cosim/care.h"

namespace heddle {
namespace {

void ignore_disabled_bytes(const auto& write, const Care::Ignorer& ignore) {
  for (unsigned byte = 0; byte < kLineBytes; ++byte) {
    if ((write.byte_enables[byte / kSectorBytes] & bit(byte % kSectorBytes)) == 0) ignore(write.data[byte]);
  }
}

void ignore_other_sectors(const LineData& data, std::uint8_t sectors, const Care::Ignorer& ignore) {
  for (unsigned byte = 0; byte < kLineBytes; ++byte) {
    if ((sectors & bit(byte / kSectorBytes)) == 0) ignore(data[byte]);
  }
}

class L2Care final : public Care {
 public:
  using Care::Care;

  void note(const Frame& frame) override {
    for (unsigned partition = 0; partition < kMaxPartitions; ++partition) {
      if (frame[requests_ + partition].moved == 0) continue;
      const auto request = unpack<L2Request>(frame[requests_ + partition].data[0]);
      asked_[{replies_ + partition, request.id}] = {request.op, request.sectors};
    }
  }

 private:
  struct Asked {
    LineOp op;
    std::uint8_t sectors;
  };

  void ignore_more(unsigned port, const Bits& item, Bits& mask) const override {
    if (port - replies_ < kMaxPartitions) {
      ignore_in<L2Reply>(item, mask, [&](const L2Reply& reply, const Ignorer& ignore) {
        const auto found = asked_.find({port, reply.id});
        if (found == asked_.end()) return;
        const auto [op, sectors] = found->second;
        if (op != LineOp::kRead && op != LineOp::kPrefetch) ignore(reply.hits, reply.merged);
        ignore_other_sectors(reply.data, op == LineOp::kRead || op == LineOp::kAtomic ? sectors : 0, ignore);
      });
    } else if (port - dram_ < kMaxPartitions) {
      ignore_in<DramRequest>(item, mask, [](const DramRequest& request, const Ignorer& ignore) {
        if (request.write) return ignore_disabled_bytes(request, ignore);
        ignore(request.byte_enables, request.data);
      });
    } else if (port == snooped_) {
      ignore_in<SnoopReply>(item, mask, ignore_disabled_bytes<SnoopReply>);
    }
  }

  unsigned requests_ = port_named("request0_i"), replies_ = port_named("reply0_o");
  unsigned dram_ = port_named("dram0_o"), snooped_ = port_named("snooped_o");
  std::map<std::pair<unsigned, unsigned>, Asked> asked_;  // by the port and the id of the reply
};

class DramCare final : public Care {
 public:
  using Care::Care;

  void note(const Frame& frame) override {
    if (frame[request_].moved == 0) return;
    const auto request = unpack<DramRequest>(frame[request_].data[0]);
    read_sectors_[request.id] = request.write ? 0 : request.sectors;
  }

 private:
  void ignore_more(unsigned port, const Bits& item, Bits& mask) const override {
    if (port == cell_write_) return ignore_in<CellWrite>(item, mask, ignore_disabled_bytes<CellWrite>);
    if (port != reply_) return;
    ignore_in<DramReply>(item, mask, [this](const DramReply& reply, const Ignorer& ignore) {
      const auto found = read_sectors_.find(reply.id);
      if (found != read_sectors_.end()) ignore_other_sectors(reply.data, found->second, ignore);
    });
  }

  unsigned request_ = port_named("request_i"), reply_ = port_named("reply_o");
  unsigned cell_write_ = port_named("cell_write_o");
  std::map<unsigned, std::uint8_t> read_sectors_;  // by id
};

}  // namespace

std::unique_ptr<Care> make_l2_care(std::span<const CatalogPort> ports) {
  return std::make_unique<L2Care>(ports);
}

std::unique_ptr<Care> make_dram_care(std::span<const CatalogPort> ports) {
  return std::make_unique<DramCare>(ports);
}

}  // namespace heddle
