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
      first_refresh_(refresh_interval_ + refresh_interval_ * (scramble(index) >> 56) / 256),
      state_{.next_refresh = first_refresh_} {
  port_.bind(*this, 0);
  keep_members_warm(this + 1);
}

void DramChannel::reset() {
  TlmBlock::reset();
  state_ = {.powered_on_at = now(), .next_refresh = now() + first_refresh_};
  port_.reset();
  for (StageTrace* trace : {&queue_trace_, &cas_trace_, &data_bus_trace_}) trace->reset();
}

bool DramChannel::has_room() const {
  return state_.admitted[kReading] < config_.read_queue && state_.admitted[kWriting] < config_.write_queue;
}

Admission DramChannel::on_request(unsigned /*index*/, Transaction& transaction,
                                  const sc_core::sc_time& delay) {
  const bool write = transaction.op == BusOp::kWrite;
  const auto [row, bank] = bank_of_row_(map_(transaction.line_address).offset / config_.row_bytes);
  const unsigned bytes =
      count_sectors(widen(transaction.sectors, std::max(config_.burst_bytes, kSectorBytes))) * kSectorBytes;
  const std::uint32_t slot = state_.requests.take();
  state_.requests[slot] = {.read = write ? nullptr : &transaction,
                           .address = transaction.line_address,
                           .row = row,
                           .age = state_.age++,
                           .id = transaction.request_id,
                           .bank = static_cast<std::uint8_t>(bank),
                           .bursts = static_cast<std::uint8_t>(bytes / config_.burst_bytes),
                           .outcome = RowOutcome::kHit};
  ++state_.admitted[write ? kWriting : kReading];
  const Cycle arrival = edge_after(delay);
  state_.arriving.push(arrival, slot);
  queue_trace_.enter(traced(state_.requests[slot]), arrival);
  wake_by(state_.arriving.next_due());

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
  if (state_.banks.empty()) [[unlikely]] {
    state_.banks.resize(config_.banks);
    state_.candidates.resize(config_.banks);
    state_.groups.resize(config_.bank_groups);
    keep_warm(state_.banks.data(), config_.banks * sizeof(Bank));
    keep_warm(state_.candidates.data(), config_.banks * sizeof(Candidate));
    keep_warm(state_.groups.data(), config_.bank_groups * sizeof(Earliest));
  }
  if (state_.next_refresh <= now()) refresh();
  if (state_.arriving.next_due() <= now()) {
    while (state_.arriving.next_due() <= now()) enqueue(state_.arriving.pop());
    choose_direction();
  }
  if (state_.plan_stale) plan(now());
  if (state_.planned_cycle <= now()) {
    issue(state_.planned_bank);
    plan(now() + 1);
  }
  wake_by(std::min(state_.arriving.next_due(), state_.planned_cycle == kNever
                                                   ? kNever
                                                   : std::min(state_.planned_cycle, state_.next_refresh)));
}

void DramChannel::enqueue(std::uint32_t slot) {
  const Request& request = state_.requests[slot];
  const Direction direction = request.read != nullptr ? kReading : kWriting;
  Bank& bank = state_.banks[request.bank];
  close_if_unused(request.bank, now());
  const bool first = bank.queues[direction].empty();
  bank.queues[direction].push(state_.requests, slot);
  ++state_.queued[direction];
  state_.wanted_banks[direction] |= bit(request.bank);
  if (direction != state_.direction) return;
  if (first) {
    nominate(request.bank);
    consider(request.bank, now());
  } else if (request.row == bank.open_row &&
             state_.candidates[request.bank].command == DramCommand::kPrecharge) {
    nominate(request.bank);
    state_.plan_stale = true;
  }
}

// Works out afterwards that the row timed out before `cycle`.
void DramChannel::close_if_unused(unsigned index, Cycle cycle) {
  Bank& bank = state_.banks[index];
  if (config_.row_timeout == 0 || bank.open_row == kClosed) return;
  if (((state_.wanted_banks[kReading] | state_.wanted_banks[kWriting]) & bit(index)) != 0) return;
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
  if (const Cycle rounds = (now() - state_.next_refresh) / round; rounds > 2)
    state_.next_refresh += (rounds - 2) * round;
  for (; state_.next_refresh <= now(); state_.next_refresh += refresh_interval_) {
    const unsigned first = ((state_.next_refresh - state_.powered_on_at) / refresh_interval_ - 1) % turns *
                           config_.refresh_banks;
    const unsigned end = first + config_.refresh_banks;
    Cycle start = state_.next_refresh;
    for (unsigned index = first; index < end; ++index) {
      Bank& bank = state_.banks[index];
      close_if_unused(index, state_.next_refresh);
      if (std::exchange(bank.open_row, kClosed) != kClosed) {
        const Cycle closed = std::max(state_.next_refresh, bank.earliest[index_of(DramCommand::kPrecharge)]);
        apply_rules(DramCommand::kPrecharge, index, closed);
      }
      start = std::max(start, bank.earliest[index_of(DramCommand::kActivate)]);
    }
    for (unsigned index = first; index < end; ++index) {
      apply_rules(DramCommand::kRefresh, index, start);
      if (!state_.banks[index].queues[state_.direction].empty()) nominate(index);
    }
    state_.last = {.cycle = state_.next_refresh,
                   .bank = static_cast<std::uint8_t>(first),
                   .outcome = state_.last.outcome};
  }
  state_.plan_stale = true;
}

void DramChannel::choose_direction() {
  const auto other = static_cast<Direction>(state_.direction ^ 1);
  if (state_.queued[other] == 0) return;
  const bool others_press = other == kReading || state_.queued[kWriting] >= config_.write_batch;
  if (state_.queued[state_.direction] != 0 && !(others_press && state_.served_in_turn >= config_.write_batch))
    return;
  state_.direction = other;
  state_.served_in_turn = 0;
  for (unsigned bank : SetBits(state_.wanted_banks[state_.direction])) nominate(bank);
  state_.plan_stale = true;
}

void DramChannel::nominate(unsigned index) {
  const Bank& bank = state_.banks[index];
  std::uint32_t slot = bank.queues[state_.direction].first;
  DramCommand command = DramCommand::kActivate;
  bool hit = false;
  if (bank.open_row != kClosed) {
    std::uint32_t search = slot;
    while (search != kNoSlot && state_.requests[search].row != bank.open_row)
      search = state_.requests[search].next;
    hit = search != kNoSlot;
    if (hit) slot = search;
    command = !hit                           ? DramCommand::kPrecharge
              : state_.direction == kReading ? DramCommand::kRead
                                             : DramCommand::kWrite;
  }
  state_.candidates[index] = {.earliest = bank.earliest[index_of(command)],
                              .rank = state_.requests[slot].age | (hit ? 0 : bit(63)),
                              .request = slot,
                              .command = command,
                              .group = static_cast<std::uint8_t>(index % config_.bank_groups)};
}

void DramChannel::plan(Cycle from) {
  state_.plan_stale = false;
  state_.planned_cycle = kNever;
  for (unsigned bank : SetBits(state_.wanted_banks[state_.direction])) consider(bank, from);
}

void DramChannel::consider(unsigned bank, Cycle from) {
  const Candidate& candidate = state_.candidates[bank];
  const unsigned command = index_of(candidate.command);
  const Cycle cycle =
      std::max({from, candidate.earliest, state_.groups[candidate.group][command], state_.channel[command]});
  if (cycle < state_.planned_cycle ||
      (cycle == state_.planned_cycle && candidate.rank < state_.candidates[state_.planned_bank].rank)) {
    state_.planned_cycle = cycle;
    state_.planned_bank = bank;
  }
}

void DramChannel::issue(unsigned index) {
  const Candidate candidate = state_.candidates[index];
  Bank& bank = state_.banks[index];
  Request& request = state_.requests[candidate.request];
  Cycle last_command = now();
  if (candidate.command == DramCommand::kPrecharge) {
    bank.open_row = kClosed;
    request.outcome = RowOutcome::kConflict;
    state_.conflict_bank = index;
  } else if (candidate.command == DramCommand::kActivate) {
    bank.open_row = request.row;
    request.outcome = std::max(request.outcome, RowOutcome::kMiss);
    state_.activate_window[state_.activates++ % 4] = now() + config_.timing.faw;
    Cycle& next_activate = state_.channel[index_of(DramCommand::kActivate)];
    next_activate = std::max(next_activate, state_.activate_window[state_.activates % 4]);
  } else {
    last_command += Cycle{request.bursts - 1U} * config_.burst_cycles;  // a line's bursts follow each other
  }
  state_.last = {now(), candidate.command, request.bank, request.outcome, request.row, request.id};
  bank.used_at = last_command;
  apply_rules(candidate.command, index, last_command);
  const bool column = candidate.command >= DramCommand::kRead;
  if (column) transfer(index, candidate.request);
  if (!bank.queues[state_.direction].empty()) nominate(index);
  if (column) choose_direction();
}

void DramChannel::transfer(unsigned bank, std::uint32_t slot) {
  const Request request = state_.requests[slot];
  if (queue_trace_.recording()) [[unlikely]] {
    trace_transfer(state_.requests[slot]);
  }
  SlotList& queue = state_.banks[bank].queues[state_.direction];
  if (queue.first == slot) {
    queue.pop(state_.requests);
  } else {
    std::uint32_t before = queue.first;
    while (state_.requests[before].next != slot) before = state_.requests[before].next;
    state_.requests[before].next = request.next;
    if (queue.last == slot) queue.last = before;
  }
  state_.requests.give_back(slot);
  if (queue.empty()) state_.wanted_banks[state_.direction] &= ~bit(bank);
  --state_.queued[state_.direction];
  --state_.admitted[state_.direction];
  ++state_.served_in_turn;
  state_.bursts[state_.direction] += request.bursts;
  ++state_.outcomes[static_cast<unsigned>(request.outcome)];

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
  const std::array<Earliest*, 3> scopes = {&state_.banks[bank].earliest,
                                           &state_.groups[bank % config_.bank_groups], &state_.channel};
  for (const DramRule& rule : rules_[index_of(command)]) {
    Cycle& earliest = (*scopes[static_cast<unsigned>(rule.scope)])[index_of(rule.next)];
    earliest = std::max(earliest, cycle + rule.cycles);
  }
}

TracedRequest DramChannel::traced(const Request& request) {
  return {&request, request.address, request.id, request.read != nullptr ? BusOp::kRead : BusOp::kWrite};
}

void DramChannel::trace_transfer(const Request& request) {
  const Cycle data = now() + (request.read != nullptr ? config_.timing.cl : config_.timing.cwl);
  queue_trace_.leave(&request, now());
  cas_trace_.enter(traced(request), now(), data - 1);
  data_bus_trace_.enter(traced(request), data, data + Cycle{request.bursts} * config_.burst_cycles - 1);
}

void DramChannel::show(SignalSink& sink) const {
  constexpr std::array<std::string_view, 3> kOutcomes = {"hit", "miss", "conflict"};
  constexpr unsigned kRowBits = 12, kShownBanks = 8;  // enough to tell rows apart, and to follow some banks
  // The last command stays on show, since one cycle is too short to read it in.
  const bool accessing = state_.last.cycle != kNever && state_.last.command != DramCommand::kRefresh;
  sink.bits("valid", 1, state_.last.cycle == now());
  sink.text("command", state_.last.cycle != kNever ? name_of(state_.last.command) : "-");
  sink.bits("id", 32, state_.last.id);
  sink.bits("closing_row", 1, accessing && state_.last.command == DramCommand::kPrecharge);
  sink.bits("bank", 8, state_.last.bank);
  sink.bits("row", kRowBits, state_.last.row);
  sink.text("row_buffer", accessing ? kOutcomes[static_cast<unsigned>(state_.last.outcome)] : "-");
  sink.bits("row_hits", 32, state_.outcomes[0]);
  sink.bits("row_misses", 32, state_.outcomes[1]);
  sink.bits("row_conflicts", 32, state_.outcomes[2]);
  sink.bits("reads_queued", 16, state_.queued[kReading]);
  sink.bits("writes_queued", 16, state_.queued[kWriting]);
  port_.show(sink, "socket");
  queue_trace_.show(sink, "queue", *this);
  cas_trace_.show(sink, "cas_latency", *this);
  data_bus_trace_.show_bus(sink, "data_bus", *this, "first", "last");
  const auto show_state = [&](unsigned bank) {
    const std::uint64_t row = bank < state_.banks.size() ? state_.banks[bank].open_row : kClosed;
    std::array<char, 8> text{'r', 'o', 'w', ' '};
    const char* const end = std::to_chars(&text[4], text.data() + text.size(), row & low_bits(kRowBits)).ptr;
    sink.text("state", row == kClosed ? "closed" : std::string_view(text.data(), end));
  };
  sink.enter("last_conflict");
  sink.bits("bank", 8, state_.conflict_bank);
  show_state(state_.conflict_bank);
  sink.leave();
  for (unsigned bank = 0; bank < std::min(kShownBanks, config_.banks); ++bank) {
    sink.enter("bank", static_cast<int>(bank));
    show_state(bank);
    sink.leave();
  }
}

void DramChannel::report(Counters& counters) const {
  counters.add("dram_read_bytes", state_.bursts[kReading] * config_.burst_bytes);
  counters.add("dram_write_bytes", state_.bursts[kWriting] * config_.burst_bytes);
  counters.add("dram_row_hits", state_.outcomes[0]);
  counters.add("dram_row_misses", state_.outcomes[1]);
  counters.add("dram_row_conflicts", state_.outcomes[2]);
}

}  // namespace heddle
