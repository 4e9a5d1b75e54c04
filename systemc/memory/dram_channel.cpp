#include "systemc/memory/dram_channel.h"

#include <charconv>

namespace heddle {
namespace {

constexpr unsigned index_of(DramCommand command) { return static_cast<unsigned>(command); }

std::span<std::byte> bytes_of(const tlm::tlm_generic_payload& payload) {
  return std::as_writable_bytes(std::span(payload.get_data_ptr(), payload.get_data_length()));
}

}  // namespace

DramChannel::DramChannel(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
                         GlobalMemory& cells, unsigned index)
    : TlmBlock(name, clock),
      config_(config.dram),
      rules_(dram_rules(config_)),
      map_(config.l2),
      bank_of_row_(config_.banks),
      cells_(cells),
      refresh_interval_(config_.timing.refi / (config_.banks / config_.refresh_banks)),
      next_refresh_(refresh_interval_ + refresh_interval_ * (scramble(index) >> 56) / 256) {
  port_.bind(*this, 0);
}

bool DramChannel::has_room() const {
  return admitted_[kReading] < config_.read_queue && admitted_[kWriting] < config_.write_queue;
}

Admission DramChannel::on_request(unsigned /*index*/, Transaction& transaction,
                                  const sc_core::sc_time& delay) {
  const bool write = transaction.op == BusOp::kWrite;
  const auto [row, bank] = bank_of_row_(map_(transaction.line_address).offset / config_.row_bytes);
  const unsigned bytes =
      count_sectors(widen(transaction.sectors, std::max(config_.burst_bytes, kSectorBytes))) * kSectorBytes;
  const std::uint32_t slot = requests_.take();
  requests_[slot] = {.read = write ? nullptr : &transaction,
                     .address = transaction.line_address,
                     .row = row,
                     .age = age_++,
                     .bank = static_cast<std::uint8_t>(bank),
                     .bursts = static_cast<std::uint8_t>(bytes / config_.burst_bytes),
                     .outcome = RowOutcome::kHit};
  ++admitted_[write ? kWriting : kReading];
  arriving_.push(edge_after(delay), slot);
  wake_by(arriving_.next_due());

  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  if (write) {
    for_each_run(transaction.bytes, [&](unsigned offset, unsigned count) {
      cells_.write(transaction.line_address + offset,
                   std::as_bytes(std::span(&transaction.data[offset], count)));
    });
  }
  if (!has_room()) return Admission::kHold;
  return write ? Admission::kComplete : Admission::kAccept;
}

unsigned DramChannel::on_debug(tlm::tlm_generic_payload& payload) {
  if (payload.is_read()) cells_.read(payload.get_address(), bytes_of(payload));
  if (payload.is_write()) cells_.write(payload.get_address(), bytes_of(payload));
  return payload.get_data_length();
}

void DramChannel::tick() {
  if (banks_.empty()) [[unlikely]] {
    banks_.resize(config_.banks);
    candidates_.resize(config_.banks);
    groups_.resize(config_.bank_groups);
  }
  if (next_refresh_ <= now()) refresh();
  if (arriving_.next_due() <= now()) {
    while (arriving_.next_due() <= now()) enqueue(arriving_.pop());
    choose_direction();
  }
  if (plan_stale_) plan(now());
  if (planned_cycle_ <= now()) {
    issue(planned_bank_);
    plan(now() + 1);
  }
  if (planned_cycle_ != kNever && candidates_[planned_bank_].command == DramCommand::kRead) {
    prefetch(requests_[candidates_[planned_bank_].request]);
  }
  wake_by(std::min(arriving_.next_due(),
                   planned_cycle_ == kNever ? kNever : std::min(planned_cycle_, next_refresh_)));
}

// Has the host fetch what the next read will touch.
void DramChannel::prefetch(const Request& request) const {
  request.read->prefetch();
  if (const GlobalMemory::Allocation* allocation = cells_.find(request.address)) {
    const std::byte* line = allocation->data + (request.address - allocation->address);
    for (unsigned offset = 0; offset <= kLineBytes; offset += 64) __builtin_prefetch(line + offset);
  }
}

void DramChannel::enqueue(std::uint32_t slot) {
  const Request& request = requests_[slot];
  const Direction direction = request.read != nullptr ? kReading : kWriting;
  Bank& bank = banks_[request.bank];
  close_if_unused(request.bank, now());
  const bool first = bank.queues[direction].empty();
  bank.queues[direction].push(requests_, slot);
  ++queued_[direction];
  wanted_banks_[direction] |= bit(request.bank);
  if (direction != direction_) return;
  if (first) {
    nominate(request.bank);
    consider(request.bank, now());
  } else if (request.row == bank.open_row && candidates_[request.bank].command == DramCommand::kPrecharge) {
    nominate(request.bank);
    plan_stale_ = true;
  }
}

// Works out afterwards that the row timed out before `cycle`.
void DramChannel::close_if_unused(unsigned index, Cycle cycle) {
  Bank& bank = banks_[index];
  if (config_.row_timeout == 0 || bank.open_row == kClosed) return;
  if (((wanted_banks_[kReading] | wanted_banks_[kWriting]) & bit(index)) != 0) return;
  const Cycle closed =
      std::max(bank.used_at + config_.row_timeout, bank.earliest[index_of(DramCommand::kPrecharge)]);
  if (closed >= cycle) return;
  bank.open_row = kClosed;
  apply_rules(DramCommand::kPrecharge, index, closed);
}

// Each refresh that has come due closes its banks as soon as the rules allow, and keeps them for tRFC.
void DramChannel::refresh() {
  const unsigned turns = config_.banks / config_.refresh_banks;
  const Cycle round = turns * refresh_interval_;
  // After a long sleep only the last rounds have left a trace.
  if (const Cycle rounds = (now() - next_refresh_) / round; rounds > 2) next_refresh_ += (rounds - 2) * round;
  for (; next_refresh_ <= now(); next_refresh_ += refresh_interval_) {
    const unsigned first = (next_refresh_ / refresh_interval_ - 1) % turns * config_.refresh_banks;
    const unsigned end = first + config_.refresh_banks;
    Cycle start = next_refresh_;
    for (unsigned index = first; index < end; ++index) {
      Bank& bank = banks_[index];
      close_if_unused(index, next_refresh_);
      if (std::exchange(bank.open_row, kClosed) != kClosed) {
        const Cycle closed = std::max(next_refresh_, bank.earliest[index_of(DramCommand::kPrecharge)]);
        apply_rules(DramCommand::kPrecharge, index, closed);
      }
      start = std::max(start, bank.earliest[index_of(DramCommand::kActivate)]);
    }
    for (unsigned index = first; index < end; ++index) {
      apply_rules(DramCommand::kRefresh, index, start);
      if (!banks_[index].queues[direction_].empty()) nominate(index);
    }
    last_ = {.cycle = next_refresh_, .bank = static_cast<std::uint8_t>(first), .outcome = last_.outcome};
  }
  plan_stale_ = true;
}

void DramChannel::choose_direction() {
  const auto other = static_cast<Direction>(direction_ ^ 1);
  if (queued_[other] == 0) return;
  const bool others_press = other == kReading || queued_[kWriting] >= config_.write_batch;
  if (queued_[direction_] != 0 && !(others_press && served_in_turn_ >= config_.write_batch)) return;
  direction_ = other;
  served_in_turn_ = 0;
  for (unsigned bank : SetBits(wanted_banks_[direction_])) nominate(bank);
  plan_stale_ = true;
}

void DramChannel::nominate(unsigned index) {
  const Bank& bank = banks_[index];
  std::uint32_t slot = bank.queues[direction_].first;
  DramCommand command = DramCommand::kActivate;
  bool hit = false;
  if (bank.open_row != kClosed) {
    std::uint32_t search = slot;
    while (search != kNoSlot && requests_[search].row != bank.open_row) search = requests_[search].next;
    hit = search != kNoSlot;
    if (hit) slot = search;
    command = !hit                     ? DramCommand::kPrecharge
              : direction_ == kReading ? DramCommand::kRead
                                       : DramCommand::kWrite;
  }
  candidates_[index] = {.earliest = bank.earliest[index_of(command)],
                        .rank = requests_[slot].age | (hit ? 0 : bit(63)),
                        .request = slot,
                        .command = command,
                        .group = static_cast<std::uint8_t>(index % config_.bank_groups)};
}

void DramChannel::plan(Cycle from) {
  plan_stale_ = false;
  planned_cycle_ = kNever;
  for (unsigned bank : SetBits(wanted_banks_[direction_])) consider(bank, from);
}

void DramChannel::consider(unsigned bank, Cycle from) {
  const Candidate& candidate = candidates_[bank];
  const unsigned command = index_of(candidate.command);
  const Cycle cycle =
      std::max({from, candidate.earliest, groups_[candidate.group][command], channel_[command]});
  if (cycle < planned_cycle_ ||
      (cycle == planned_cycle_ && candidate.rank < candidates_[planned_bank_].rank)) {
    planned_cycle_ = cycle;
    planned_bank_ = bank;
  }
}

void DramChannel::issue(unsigned index) {
  const Candidate candidate = candidates_[index];
  Bank& bank = banks_[index];
  Request& request = requests_[candidate.request];
  Cycle last_command = now();
  if (candidate.command == DramCommand::kPrecharge) {
    bank.open_row = kClosed;
    request.outcome = RowOutcome::kConflict;
    conflict_bank_ = index;
  } else if (candidate.command == DramCommand::kActivate) {
    bank.open_row = request.row;
    request.outcome = std::max(request.outcome, RowOutcome::kMiss);
    activate_window_[activates_++ % 4] = now() + config_.timing.faw;
    Cycle& next_activate = channel_[index_of(DramCommand::kActivate)];
    next_activate = std::max(next_activate, activate_window_[activates_ % 4]);
  } else {
    last_command += Cycle{request.bursts - 1U} * config_.burst_cycles;  // a line's bursts follow each other
  }
  last_ = {now(), candidate.command, request.bank, request.outcome, request.row};
  bank.used_at = last_command;
  apply_rules(candidate.command, index, last_command);
  const bool column = candidate.command >= DramCommand::kRead;
  if (column) transfer(index, candidate.request);
  if (!bank.queues[direction_].empty()) nominate(index);
  if (column) choose_direction();
}

void DramChannel::transfer(unsigned bank, std::uint32_t slot) {
  const Request request = requests_[slot];
  SlotList& queue = banks_[bank].queues[direction_];
  if (queue.first == slot) {
    queue.pop(requests_);
  } else {
    std::uint32_t before = queue.first;
    while (requests_[before].next != slot) before = requests_[before].next;
    requests_[before].next = request.next;
    if (queue.last == slot) queue.last = before;
  }
  requests_.give_back(slot);
  if (queue.empty()) wanted_banks_[direction_] &= ~bit(bank);
  --queued_[direction_];
  --admitted_[direction_];
  ++served_in_turn_;
  bursts_[direction_] += request.bursts;
  ++outcomes_[static_cast<unsigned>(request.outcome)];

  if (Transaction* held = port_.held(); held != nullptr && has_room()) {
    if (held->op == BusOp::kWrite) {
      port_.respond(*held, sc_core::SC_ZERO_TIME);
    } else {
      port_.release();
    }
  }
  if (request.read == nullptr) return;
  cells_.read(request.read->get_address(), bytes_of(*request.read));
  port_.respond(*request.read, duration(config_.timing.cl + Cycle{request.bursts} * config_.burst_cycles));
}

void DramChannel::apply_rules(DramCommand command, unsigned bank, Cycle cycle) {
  const std::array<Earliest*, 3> scopes = {&banks_[bank].earliest, &groups_[bank % config_.bank_groups],
                                           &channel_};
  for (const DramRule& rule : rules_[index_of(command)]) {
    Cycle& earliest = (*scopes[static_cast<unsigned>(rule.scope)])[index_of(rule.next)];
    earliest = std::max(earliest, cycle + rule.cycles);
  }
}

void DramChannel::show(SignalSink& sink) const {
  constexpr std::array<std::string_view, 3> kOutcomes = {"hit", "miss", "conflict"};
  constexpr unsigned kRowBits = 12, kShownBanks = 8;  // enough to tell rows apart, and to follow some banks
  // The last command stays on show, since one cycle is too short to read it in.
  const bool accessing = last_.cycle != kNever && last_.command != DramCommand::kRefresh;
  sink.bits("valid", 1, last_.cycle == now());
  sink.text("command", last_.cycle != kNever ? name_of(last_.command) : "-");
  sink.bits("closing_row", 1, accessing && last_.command == DramCommand::kPrecharge);
  sink.bits("bank", 8, last_.bank);
  sink.bits("row", kRowBits, last_.row);
  sink.text("row_buffer", accessing ? kOutcomes[static_cast<unsigned>(last_.outcome)] : "-");
  sink.bits("row_hits", 32, outcomes_[0]);
  sink.bits("row_misses", 32, outcomes_[1]);
  sink.bits("row_conflicts", 32, outcomes_[2]);
  sink.bits("reads_queued", 16, queued_[kReading]);
  sink.bits("writes_queued", 16, queued_[kWriting]);
  const auto show_state = [&](unsigned bank) {
    const std::uint64_t row = bank < banks_.size() ? banks_[bank].open_row : kClosed;
    std::array<char, 8> text{'r', 'o', 'w', ' '};
    const char* const end = std::to_chars(&text[4], text.data() + text.size(), row & low_bits(kRowBits)).ptr;
    sink.text("state", row == kClosed ? "closed" : std::string_view(text.data(), end));
  };
  sink.enter("last_conflict");
  sink.bits("bank", 8, conflict_bank_);
  show_state(conflict_bank_);
  sink.leave();
  for (unsigned bank = 0; bank < std::min(kShownBanks, config_.banks); ++bank) {
    sink.enter("bank", static_cast<int>(bank));
    show_state(bank);
    sink.leave();
  }
}

void DramChannel::report(Counters& counters) const {
  counters.add("dram_read_bytes", bursts_[kReading] * config_.burst_bytes);
  counters.add("dram_write_bytes", bursts_[kWriting] * config_.burst_bytes);
  counters.add("dram_row_hits", outcomes_[0]);
  counters.add("dram_row_misses", outcomes_[1]);
  counters.add("dram_row_conflicts", outcomes_[2]);
}

}  // namespace heddle
