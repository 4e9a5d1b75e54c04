#include "systemc/memory/ported/l2_transactor.h"

#include <fmt/core.h>

#include "isa/support/error.h"

namespace heddle {
namespace {

// Far longer than the description lets one access take, apart from the DRAM's share.
Cycle patience_of(const L2Config& config) {
  return 20000 +
         4 * Cycle{config.latency + config.miss_latency + config.far_latency + 4 * config.fill_cycles};
}

}  // namespace

L2Transactor::L2Transactor(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config,
                           unsigned index, const PortedBlockMaker<L2Ports>& make)
    : Transactor(name, clock, patience_of(config)),
      map_(config),
      first_slice_(index * config.partitions),
      design_(make(L2Ports<Channels>::kBlock, design_clock(), index)),
      far_("far_side", design_clock()),
      sides_(config.partitions) {
  for (unsigned partition = 0; partition < kMaxPartitions; ++partition) {
    far_.request_i[partition].join(design_->request_i[partition]);
    far_.reply_o[partition].join(design_->reply_o[partition]);
    far_.dram_o[partition].join(design_->dram_o[partition]);
    far_.dram_i[partition].join(design_->dram_i[partition]);
  }
  for (const char* kind : {"read", "read_hit", "write", "atomic", "merged", "fetch"})
    seen_.add(fmt::format("l2_{}_sectors", kind), 0);
  far_.snoop_i.join(design_->snoop_i);
  far_.snooped_o.join(design_->snooped_o);
  for (Side& side : sides_) {
    side.crossbar.bind(*this, [this](const Transaction& request, Cycle arrival) {
      note_request(request);
      wake_for(arrival);
    });
    side.dram.bind(*this, [this] { wake_for(next_work()); });
  }
}

void L2Transactor::reset() {
  Transactor::reset();
  for (Side& side : sides_) {
    side.crossbar.reset();
    side.dram.reset();
  }
  held_.clear();
  dirty_.clear();
}

void L2Transactor::note_request(const Transaction& request) {
  held_.insert(request.line_address);
  if (request.changes_memory()) dirty_.insert(request.line_address);
}

void L2Transactor::feed() {
  for (unsigned partition = 0; partition < sides_.size(); ++partition) {
    Side& side = sides_[partition];
    if (L2Request* request = side.crossbar.offer(far_.request_i[partition], horizon()))
      request->home = home_of(request->address);
    // The design hands that request over only at the coming edge, and its reply must follow.
    if (side.asked_at == design_clock().now() && side.dram.answers_newest()) continue;
    const unsigned responses = side.dram.responses().size();
    side.dram.deliver(far_.dram_i[partition], horizon());
    if (side.dram.responses().size() != responses && !untimed()) note_answer();
  }
  if (snoop_ && far_.snoop_i.ready() && !std::exchange(snoop_sent_, true)) far_.snoop_i.push() = *snoop_;
}

void L2Transactor::collect() {
  for (unsigned partition = 0; partition < kMaxPartitions; ++partition) {
    far_.reply_o[partition].advance();
    far_.dram_o[partition].advance();
    if (partition < sides_.size()) {
      sides_[partition].crossbar.end_cycle(far_.request_i[partition].size());
      take_reply(partition);
      take_dram_request(partition);
    } else if (far_.reply_o[partition].peek() != nullptr || far_.dram_o[partition].peek() != nullptr) {
      refuse("sends on reply1_o or dram1_o, but the GPU has only one partition");
    }
  }
  far_.snooped_o.advance();
  take_snoop_reply();
}

void L2Transactor::take_reply(unsigned partition) {
  auto& replies = far_.reply_o[partition];
  const L2Reply* reply = replies.peek();
  if (reply == nullptr) return;
  if (sides_[partition].crossbar.find(reply->id) == nullptr) refuse_id(replies.name(), reply->id);
  note_answer();
  sides_[partition].crossbar.answer(*reply, [this](const Transaction& done) { count(done); });
  replies.pop();
}

void L2Transactor::count(const Transaction& done) {
  const char* name = done.op == BusOp::kWrite ? "l2_write_sectors"
                     : done.changes_memory()  ? "l2_atomic_sectors"
                     : done.shares_reply      ? "l2_merged_sectors"
                     : done.fetch             ? "l2_fetch_sectors"
                                              : nullptr;
  seen_.add(name != nullptr ? name : "l2_read_sectors", count_sectors(done.sectors));
  if (name == nullptr) seen_.add("l2_read_hit_sectors", count_sectors(done.hit_sectors));
}

void L2Transactor::take_dram_request(unsigned partition) {
  auto& requests = far_.dram_o[partition];
  auto& dram = sides_[partition].dram;
  if (dram.ready_at() <= now()) dram.retire(requests);
  const DramRequest* request = untimed() ? requests.peek() : dram.next(requests, now());
  if (request == nullptr) return;
  check(*request, partition);
  sides_[partition].asked_at = design_clock().now();
  if (!request->write) held_.insert(request->address);  // it may fetch more than it was asked for
  if (untimed()) {
    dram.serve_untimed(*request, [this](Transaction& transaction) { serve(transaction); });
    return requests.pop();
  }
  dram.send(*request, now(), [](Transaction&) {});
}

void L2Transactor::check(const DramRequest& request, unsigned partition) const {
  const char* rule = broken_rule(request);
  if (rule == nullptr && home_of(request.address) != partition)
    rule = "the line is at home in another channel";
  // Such a write could reach any of the host's memory that a kernel may use.
  if (rule == nullptr && request.write && touched_sectors(request.byte_enables) != 0 &&
      !held_.contains(request.address)) {
    rule = "the slice cannot hold that line";
  }
  if (rule == nullptr) return;
  refuse(fmt::format("sends a bad {} of {:#x} on {}: {}", request.write ? "write" : "read", request.address,
                     far_.dram_o[partition].name(), rule));
}

void L2Transactor::take_snoop_reply() {
  const SnoopReply* reply = far_.snooped_o.peek();
  if (reply == nullptr) return;
  if (!snoop_sent_) refuse("sends a reply on snooped_o, but no snoop is in flight");
  save(snoop_->address, reply->data, reply->byte_enables);
  far_.snooped_o.pop();
  snoop_.reset();
  snoop_sent_ = false;
  note_answer();
}

Cycle L2Transactor::next_work() const {
  Cycle next = kNever;
  for (unsigned partition = 0; partition < sides_.size(); ++partition) {
    const Side& side = sides_[partition];
    if (far_.request_i[partition].ready()) next = std::min(next, side.crossbar.next_arrival());
    if (far_.dram_i[partition].ready()) next = std::min(next, side.dram.responses().next_due());
    if (far_.dram_o[partition].peek() != nullptr) next = std::min(next, side.dram.ready_at());
  }
  return next;
}

bool L2Transactor::is_to_blame() const {
  if (untimed()) return !at_rest();
  return std::ranges::any_of(sides_, [](const Side& side) { return !side.crossbar.idle(); }) &&
         std::ranges::none_of(sides_, [](const Side& side) { return side.dram.waits_for_target(); });
}

std::optional<Transactor::Debt> L2Transactor::oldest_debt() const {
  std::optional<Debt> debt;
  for (unsigned partition = 0; partition < sides_.size(); ++partition)
    find_debt(sides_[partition].crossbar, far_.request_i[partition].name(), debt);
  if (debt || !untimed() || at_rest()) return debt;
  if (!snoop_) return Debt{now(), "it leaves the DRAM's replies waiting, or goes on sending requests to it"};
  return Debt{now(), fmt::format("it has not answered the snoop '{}' of line {:#x} on snooped_o",
                                 name_of(snoop_->op), snoop_->address)};
}

ByteMask L2Transactor::Range::bytes_of(std::uint64_t line) const {
  ByteMask bytes{};
  for (unsigned sector = 0; sector < kLineSectors; ++sector) {
    const std::uint64_t base = line + sector * kSectorBytes;
    const auto below = [=](std::uint64_t limit) {
      return low_bits(std::clamp(limit, base, base + kSectorBytes) - base);
    };
    bytes[sector] = below(end) & ~below(begin);
  }
  return bytes;
}

void L2Transactor::snoop(SnoopOp op, std::uint64_t begin, std::uint64_t end) {
  const std::set<std::uint64_t>& known = op == SnoopOp::kClean ? dirty_ : held_;
  const auto lines = [&] {
    return std::vector(known.lower_bound(begin / kLineBytes * kLineBytes), known.lower_bound(end));
  };
  if (begin >= end || lines().empty()) return;
  run_untimed([&] {
    replaced_ = op == SnoopOp::kClean ? Range{} : Range{begin, end};
    for (unsigned partition = 0; partition < sides_.size(); ++partition) {
      sides_[partition].asked_at = design_clock().now();
      sides_[partition].dram.overtake_target(far_.dram_o[partition],
                                             [this](Transaction& transaction) { serve(transaction); });
    }
    step_until([this] { return at_rest(); });
    for (const std::uint64_t line : lines()) snoop_line(op, line);
  });
}

void L2Transactor::snoop_line(SnoopOp op, std::uint64_t line) {
  const ByteMask bytes = replaced_.bytes_of(line);
  snoop_ = Snoop{line, op, static_cast<std::uint8_t>(home_of(line)), bytes};
  if (op == SnoopOp::kUpdate) {
    for_each_run(bytes, [&](unsigned offset, unsigned count) {
      access_dram(tlm::TLM_READ_COMMAND, line + offset, &snoop_->data[offset], count);
    });
  }
  step_until([this] { return at_rest(); });
  const bool is_gone = op == SnoopOp::kDiscard && whole_sectors(bytes) == kAllSectors;
  if (op == SnoopOp::kClean || is_gone) dirty_.erase(line);
  if (is_gone) held_.erase(line);
}

bool L2Transactor::at_rest() const {
  for (unsigned partition = 0; partition < sides_.size(); ++partition) {
    if (!sides_[partition].crossbar.idle() || !sides_[partition].dram.idle() ||
        !far_.dram_o[partition].empty()) {
      return false;
    }
  }
  return !snoop_;
}

void L2Transactor::serve(Transaction& transaction) {
  if (transaction.op == BusOp::kWrite)
    return save(transaction.line_address, transaction.data, transaction.bytes);
  access_dram(tlm::TLM_READ_COMMAND, transaction.line_address, transaction.data.data(), kLineBytes);
}

void L2Transactor::save(std::uint64_t line, const LineData& data, ByteMask bytes) {
  const ByteMask replaced = replaced_.bytes_of(line);
  for (unsigned sector = 0; sector < kLineSectors; ++sector) bytes[sector] &= ~replaced[sector];
  LineData copy = data;  // a payload has no pointer to constant data
  for_each_run(bytes, [&](unsigned offset, unsigned count) {
    access_dram(tlm::TLM_WRITE_COMMAND, line + offset, &copy[offset], count);
  });
}

void L2Transactor::access_dram(tlm::tlm_command command, std::uint64_t address, std::uint8_t* bytes,
                               unsigned count) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(bytes);
  payload.set_data_length(count);
  payload.set_streaming_width(count);
  if (sides_[home_of(address)].dram.debug(payload) == count) return;
  throw InputError(
      fmt::format("error: the memory bound to {} did not serve a debug access of {} bytes at {:#x}", name(),
                  count, address));
}

}  // namespace heddle
