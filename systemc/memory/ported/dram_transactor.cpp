#include "systemc/memory/ported/dram_transactor.h"

#include <fmt/core.h>

namespace heddle {
namespace {

// Far longer than the description lets one access take.
Cycle patience_of(const DramConfig& config) {
  const DramTiming& timing = config.timing;
  return 20000 + 4 * Cycle{timing.rfc + timing.ras + timing.rp + timing.rcd + timing.cl + timing.cwl +
                           timing.wr + timing.rtp + timing.ccd_l + timing.rrd_s + timing.rrd_l + timing.faw +
                           timing.wtr + timing.rtw + kLineBytes / config.burst_bytes * config.burst_cycles};
}

}  // namespace

DramTransactor::DramTransactor(const sc_core::sc_module_name& name, ClockGroup& clock,
                               const MemoryConfig& config, GlobalMemory& cells, unsigned index,
                               const PortedBlockMaker<DramPorts>& make)
    : Transactor(name, clock, patience_of(config.dram)),
      map_(config.l2),
      index_(index),
      cells_(cells),
      design_(make(DramPorts<Channels>::kBlock, design_clock(), index)),
      far_("far_side", design_clock()) {
  for (const char* counter : {"dram_read_bytes", "dram_write_bytes"}) seen_.add(counter, 0);
  far_.request_i.join(design_->request_i);
  far_.reply_o.join(design_->reply_o);
  far_.cell_write_o.join(design_->cell_write_o);
  far_.cell_read_o.join(design_->cell_read_o);
  far_.cell_data_i.join(design_->cell_data_i);
  slice_.bind(
      *this, [this](Transaction& /*request*/, Cycle arrival) { wake_for(arrival); },
      [this](tlm::tlm_generic_payload& payload) {
        const auto bytes =
            std::as_writable_bytes(std::span(payload.get_data_ptr(), payload.get_data_length()));
        if (payload.is_read()) cells_.read(payload.get_address(), bytes);
        if (payload.is_write()) cells_.write(payload.get_address(), bytes);
      });
}

void DramTransactor::reset() {
  Transactor::reset();
  slice_.reset();
  unwritten_.clear();
  reading_.clear();
}

void DramTransactor::settle(std::uint64_t begin, std::uint64_t end) {
  const bool in_the_way = slice_.holds([&](const Transaction& request) {
    return request.op == BusOp::kWrite ||
           (request.line_address < end && request.line_address + kLineBytes > begin);
  });
  if (in_the_way) run_untimed([this] { step_until([this] { return slice_.idle(); }); });
}

void DramTransactor::feed() {
  const DramRequest* request = slice_.offer(far_.request_i, horizon());
  if (request != nullptr && request->write) unwritten_[request->id] = request->byte_enables;
  if (reading_.empty() || reading_.front().due > design_clock().now() + 1) return;
  far_.cell_data_i.send() = reading_.front().cells;
  reading_.pop_front();
}

void DramTransactor::collect() {
  for (const CellWrite& write : far_.cell_write_o.read()) write_cells(write);
  for (const CellRead& read : far_.cell_read_o.read()) read_cells(read);
  far_.reply_o.advance();
  slice_.end_cycle(far_.request_i.size());
  if (const DramReply* reply = far_.reply_o.peek()) {
    take(*reply);
    far_.reply_o.pop();
  }
}

Cycle DramTransactor::next_work() const {
  if (!reading_.empty()) return now() + 1;
  return far_.request_i.ready() ? slice_.next_arrival() : kNever;
}

std::optional<Transactor::Debt> DramTransactor::oldest_debt() const {
  std::optional<Debt> debt;
  find_debt(slice_, "request_i", debt);
  return debt;
}

void DramTransactor::check_line(std::uint64_t address, const char* port) const {
  if (address % kLineBytes == 0 && map_(address).slice == index_) return;
  refuse(fmt::format("sends the address {:#x} on {}, which is not that of a line in this channel", address,
                     port));
}

// A write that nobody asked for could reach any of the host's memory that a kernel may use.
void DramTransactor::write_cells(const CellWrite& write) {
  check_line(write.address, "cell_write_o");
  ByteMask unasked = write.byte_enables;
  for (auto& [id, bytes] : unwritten_) {
    const Transaction& request = *slice_.find(id);
    if (request.line_address != write.address) continue;
    for (unsigned sector = 0; sector < kLineSectors; ++sector) {
      bytes[sector] &= ~write.byte_enables[sector];
      unasked[sector] &= ~request.bytes[sector];
    }
  }
  if (touched_sectors(unasked) != 0) {
    refuse(fmt::format("writes bytes of line {:#x} on cell_write_o that no write in flight changes",
                       write.address));
  }
  for_each_run(write.byte_enables, [&](unsigned offset, unsigned count) {
    cells_.write(write.address + offset, std::as_bytes(std::span(&write.data[offset], count)));
  });
}

// As a synchronous RAM does, it takes the read at the next edge and answers for the one after.
void DramTransactor::read_cells(const CellRead& read) {
  check_line(read.address, "cell_read_o");
  Reading& reading = reading_.emplace_back(Reading{design_clock().now() + 2, {read.id}});
  cells_.read(read.address, std::as_writable_bytes(std::span(reading.cells.data)));
}

void DramTransactor::take(const DramReply& reply) {
  const Transaction* request = slice_.find(reply.id);
  if (request == nullptr) refuse_id("reply_o", reply.id);
  if (request->op == BusOp::kWrite && touched_sectors(unwritten_.extract(reply.id).mapped()) != 0) {
    refuse(fmt::format(
        "answers the write of line {:#x} with id {} before its bytes have gone out on cell_write_o",
        request->line_address, reply.id));
  }
  note_answer();
  slice_.answer(reply, [this](const Transaction& done) {
    seen_.add(done.op == BusOp::kWrite ? "dram_write_bytes" : "dram_read_bytes", done.sector_bytes());
  });
}

}  // namespace heddle
