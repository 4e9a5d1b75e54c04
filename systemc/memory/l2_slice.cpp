#include "systemc/memory/l2_slice.h"

namespace heddle {
namespace {

// An access takes the banks for its bytes, and for at least the cycle of its tag lookup.
Cycle book_banks(RateLimiter& banks, Cycle now, std::uint64_t time = 0) {
  return banks.book_time(now, std::max(time, RateLimiter::byte_time(1)));
}

SectorMask needed_sectors(const Transaction& request) {
  return request.op == BusOp::kWrite ? 0 : request.sectors;
}

}  // namespace

L2Slice::L2Slice(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config,
                 unsigned first_slice)
    : TlmBlock(name, clock),
      config_(config),
      map_(config),
      partition_count_(config.partitions),
      first_slice_(first_slice),
      byte_times_{RateLimiter::byte_time(config.read_rate),
                  RateLimiter::byte_time(config.write_rate),
                  RateLimiter::byte_time(config.atomic_rate),
                  RateLimiter::byte_time(config.partial_atomic_rate),
                  RateLimiter::byte_time(config.chained_integer_rate),
                  RateLimiter::byte_time(config.chained_float_rate)},
      sets_(std::min(config.bytes / config.slices / kLineBytes, kCopy / 2) / config.ways),
      dirty_lines_(sets_.places() * config.ways * config.dirty_percent / 100),
      partial_lines_(sets_.places() * config.ways * config.partial_percent / 100),
      far_queue_cycles_(config.far_queue / config.far_rate),
      state_(power_on_state()),
      partitions_(partition_count_) {
  for (unsigned partition = 0; partition < partition_count_; ++partition) {
    partitions_[partition].port.bind(*this, partition);
    partitions_[partition].dram.bind(*this, partition,
                                     dram_sockets_.emplace_back(sc_core::sc_gen_unique_name("dram")));
  }
  keep_members_warm(this + 1);
  keep_warm(partitions_.data(), partitions_.size() * sizeof(Partition));
}

L2Slice::State L2Slice::power_on_state() const {
  return {.tags = TagArray(sets_.places() * partition_count_, config_.ways),
          .link = RateLimiter(2 * config_.far_rate)};
}

void L2Slice::reset() {
  TlmBlock::reset();
  state_ = power_on_state();
  pool_.reset();
  for (Partition& partition : partitions_) {
    static_cast<PartitionState&>(partition) = {};
    partition.port.reset();
    partition.dram.reset();
    auto& [queue, mshr, dram_queue, fill, data_wait, link, pipeline] = partition.traces;
    for (StageTrace* trace : {&queue, &mshr, &dram_queue, &fill, &data_wait, &link, &pipeline})
      trace->reset();
  }
}

L2Slice::Place L2Slice::place_of(std::uint64_t home_offset, unsigned home_slice) const {
  const std::uint64_t line = home_offset / kLineBytes;
  const unsigned home = home_slice - first_slice_;
  return {.set = sets_(line).place, .home = home, .key = line * 2 + home};
}

Admission L2Slice::on_request(unsigned partition, Transaction& request, const sc_core::sc_time& delay) {
  DelayLine<Request>& requests = partitions_[partition].requests;
  request.near_partition = partition;
  const Place place = place_of(request);
  const Cycle arrival = edge_after(delay);
  requests.push(arrival, {&request, place});
  partitions_[partition].traces.queue.enter(request, arrival);
  wake_by(requests.next_due());
  return requests.size() < config_.queue ? Admission::kAccept : Admission::kHold;
}

void L2Slice::on_accept(unsigned partition) { wake_by(partitions_[partition].dram.ready_at()); }

void L2Slice::on_response(unsigned partition, Transaction& transaction, const sc_core::sc_time& delay) {
  if (transaction.op == BusOp::kWrite && transaction.is_response_ok()) return transaction.release();
  const Cycle arrival = edge_after(delay), ready = arrival + config_.miss_latency;
  partitions_[partition].fills.push(edge_after(sc_core::SC_ZERO_TIME), {&transaction, ready});
  partitions_[partition].traces.fill.enter(transaction, arrival, ready);
  wake_by(partitions_[partition].fills.next_due());
}

[[gnu::flatten]] void L2Slice::tick() {
  for (Partition& partition : partitions_) {
    while (partition.fills.next_due() <= now()) {
      const Fill fill = partition.fills.pop();
      take_fill(*fill.transaction, fill.ready);
    }
  }

  unsigned stalled = 0;  // for want of an MSHR or a way, which only a fill or the DRAM can free
  bool progress = false;
  for (unsigned turn = 0, first = state_.first_partition; turn < partition_count_; ++turn) {
    const unsigned partition = turn ^ first;
    if (admission_cycle(partition) > now()) continue;
    if (admit(partition)) {
      state_.first_partition = (partition ^ 1) & (partition_count_ - 1);
      progress = true;
    } else {
      stalled |= 1U << partition;
    }
  }

  Cycle next = kNever;
  for (unsigned index = 0; index < partition_count_; ++index) {
    Partition& partition = partitions_[index];
    if (!partition.to_dram.empty() && partition.dram.ready_at() <= now()) {
      --partition.queued_for_dram;
      partition.traces.dram_queue.leave(partition.to_dram.first, now());
      partition.dram.send(partition.to_dram.pop(), now());
      progress = true;
    }
    if (!partition.to_dram.empty()) next = std::min(next, partition.dram.ready_at());
    if ((stalled >> index & 1) == 0) next = std::min(next, admission_cycle(index));
    next = std::min(next, partition.fills.next_due());
  }
  wake_by(stalled != 0 && progress ? now() + 1 : next);
}

Cycle L2Slice::admission_cycle(unsigned index) const {
  const Partition& partition = partitions_[index];
  if (partition.requests.empty()) return kNever;
  const Request& request = partition.requests.front();
  Cycle booked = partition.banks.ready_at(),
        earliest = std::max(partition.requests.next_due(), partition.blocked_until);
  if (const unsigned home = request.place.home; home != index) {
    const RateLimiter& link = state_.link;
    booked = std::max(booked, partitions_[home].banks.ready_at());
    earliest = std::max(earliest, link.ready_at() - std::min(link.ready_at(), far_queue_cycles_));
  }
  return std::max(earliest, booked - std::min<Cycle>(booked, config_.bank_queue));
}

// A request that may use its home's DRAM waits while `dram_queue` others do. A far read can also evict a
// dirty line of its own partition, to make room for its copy; those write-backs have a buffer as deep as the
// MSHR file. Beyond these limits a queue gets only the few write-backs of each request that already has an
// MSHR.
bool L2Slice::dram_queues_have_room(unsigned near, unsigned home, bool uses_dram) const {
  if (uses_dram && partitions_[home].queued_for_dram >= config_.dram_queue) return false;
  return near == home || partitions_[near].queued_for_dram < config_.dram_queue + config_.miss_registers;
}

// An atomic on a sector that is already being filled has only a short queue to wait in, and a write has none.
// The DRAM's own time is not known yet for a fill that is pending, and is left out.
Cycle L2Slice::end_of_hold(const Transaction& request, const Line& line) const {
  if (!request.changes_memory() || !config_.caches_global) return 0;
  if ((line.pending & request.sectors) != 0) return now() + config_.miss_latency;
  return (line.arriving & request.sectors) != 0 ? line.filled_at : 0;
}

bool L2Slice::block(unsigned partition, Cycle until) {
  partitions_[partition].blocked_until = until;
  wake_by(until);
  return false;
}

// Takes nothing if it fails.
bool L2Slice::admit(unsigned partition) {
  Transaction& request = *partitions_[partition].requests.front().transaction;
  const Place place = partitions_[partition].requests.front().place;
  Partition& home = partitions_[place.home];
  TagSet set = tags(place.set, place.home);
  const int way = set.find(place.key);
  std::uint32_t slot = way == TagSet::kNoWay ? kNoSlot : set.slot(way);
  const Cycle held_until = slot == kNoSlot ? 0 : end_of_hold(request, state_.lines[slot]);
  if (held_until > now() && request.op == BusOp::kWrite) {
    if ((state_.lines[slot].pending & request.sectors) != 0) return false;
    return block(partition, held_until);
  }
  if (held_until > now()) {
    while (home.held.has_due(now())) home.held.pop();
    if (home.held.size() >= config_.queue) return block(partition, home.held.next_due());
  }
  const SectorMask valid = slot == kNoSlot ? 0 : state_.lines[slot].valid;
  const SectorMask missing = needed_sectors(request) & ~valid;
  const bool waits = missing != 0 || (slot != kNoSlot && (state_.lines[slot].awaited & request.sectors) != 0);
  if (waits && home.mshrs_used >= config_.miss_registers) return false;
  const bool uncached = !config_.caches_global && !request.texture;
  if (!dram_queues_have_room(partition, place.home, missing != 0 || request.changes_memory() || uncached))
    return false;

  if (slot != kNoSlot) {
    set.touch(way);
  } else {
    if (!make_room(set, place.set)) return false;
    slot = state_.lines.take();
    set.insert(place.key, slot);
    Line& line = state_.lines[slot];
    line.address = request.line_address;
    line.dirty = {};
    line.waiters = {};
    line.filled_at = line.copied_at = 0;
    line.arriving = line.valid = line.pending = line.awaited = line.copied = 0;
    line.home = place.home;
    line.uncached = line.cleaning = line.saved = false;
    line.resident = true;
  }
  if (held_until > now()) home.held.push(held_until, true);
  partitions_[partition].requests.pop();
  partitions_[partition].traces.queue.leave(&request, now());
  partitions_[partition].port.release();

  Line& line = state_.lines[slot];
  request.hit_sectors = request.sectors & valid & ~(line.filled_at > now() ? line.arriving : 0);
  line.uncached |= uncached;
  if (waits) {
    line.waiters.push(request);
    fetch(line, slot, widen(missing & ~line.pending, config_.fetch_bytes) & ~(line.valid | line.pending),
          request.request_id);
    line.awaited |= request.sectors;
    ++home.mshrs_used;
    home.traces.mshr.enter(request, now());
  } else {
    perform(request, line, slot);
    if (line.uncached && !line.busy()) remove(slot);
  }
  return true;
}

void L2Slice::fetch(Line& line, std::uint32_t slot, SectorMask sectors, std::uint32_t request_id) {
  if (sectors == 0) return;
  line.pending |= sectors;
  Transaction& fill = pool_.take(BusOp::kRead, line.address, sectors);
  fill.tag = slot;
  fill.request_id = request_id;
  send_to_dram(fill, line.home);
}

void L2Slice::send_to_dram(Transaction& transaction, unsigned home) {
  transaction.describe();
  partitions_[home].to_dram.push(transaction);
  ++partitions_[home].queued_for_dram;
  partitions_[home].traces.dram_queue.enter(transaction, now());
}

void L2Slice::take_fill(Transaction& fill, Cycle ready) {
  fill.check_response(name());
  const std::uint32_t slot = fill.tag;
  Line& line = state_.lines[slot];
  for (unsigned sector : SetBits(fill.sectors))
    merge_sector(line.data, fill.data, sector, ~line.dirty[sector]);
  line.arriving = fill.sectors | (line.filled_at > now() ? line.arriving : 0);
  line.filled_at = std::max(line.filled_at, ready);
  line.valid |= fill.sectors;
  line.pending &= ~fill.sectors;
  if (line.partial() == 0) count_partial(line, false);
  fill.release();
  if (line.pending == 0 && line.cleaning) clean(line, slot);

  line.awaited = 0;
  for (TransactionList waiters = std::exchange(line.waiters, {}); !waiters.empty();) {
    Transaction& request = waiters.pop();
    if ((needed_sectors(request) & ~line.valid) != 0 || (request.sectors & line.awaited) != 0) {
      line.waiters.push(request);
      line.awaited |= request.sectors;
    } else {
      --partitions_[line.home].mshrs_used;
      partitions_[line.home].traces.mshr.leave(&request, now());
      perform(request, line, slot);
    }
  }
  if (line.uncached && !line.busy()) remove(slot);
}

[[gnu::noinline, gnu::flatten]] void L2Slice::perform(Transaction& request, Line& line, std::uint32_t slot) {
  const bool early = line.filled_at > now() && (needed_sectors(request) & line.arriving) != 0;
  const Cycle wait =
      early ? line.filled_at - now() + (count_sectors(request.sectors) - 1) * config_.fill_cycles : 0;
  Cycle done = 0;
  if (request.changes_memory()) {
    write(request, line, slot);
    done = book_write(request, line) + wait;
  } else {
    copy_sectors(request.data, line.data, request.sectors);
    done = book_read(request, line, wait);
  }
  request.set_response_status(tlm::TLM_OK_RESPONSE);
  Partition& near = partitions_[request.near_partition];
  if (done > now()) near.traces.data_wait.enter(request, now(), done - 1);
  near.traces.pipeline.enter(request, done, done + config_.latency - 1);
  near.port.respond(request, duration(done - now() + config_.latency));
}

void L2Slice::write(Transaction& request, Line& line, std::uint32_t slot) {
  if (request.op == BusOp::kWrite) {
    merge_bytes(line.data, request.data, request.bytes);
  } else {
    request.apply_atomic_to(line.data);
  }
  const bool was_dirty = touched_sectors(line.dirty) != 0;
  for (unsigned sector = 0; sector < kLineSectors; ++sector) line.dirty[sector] |= request.bytes[sector];
  line.valid |= whole_sectors(line.dirty) & ~line.pending;
  for (unsigned sector = 0; line.saved && sector < kLineSectors; ++sector)
    state_.written_since_saved[slot][sector] |= request.bytes[sector];
  if (!line.listed) state_.unsaved.push_back(slot);
  line.listed = true;
  if (line.uncached) return;

  Partition& home = partitions_[line.home];
  if (count_partial(line, line.partial() != 0 && !line.cleaning))
    home.partial.push_back({slot, line.number()});
  if (!was_dirty) {
    const AgeQueue::Entry oldest = home.dirty.push({slot, line.number()}, dirty_lines_);
    if (is_resident(oldest)) start_cleaning(oldest.slot);
  }
  // While the DRAM is busy, as many of these fills as there are MSHRs can wait without holding up a write.
  const auto put_off = [&] {
    return 2 * home.queued_for_dram < config_.dram_queue ? 0 : config_.miss_registers;
  };
  // The queue also has lines that have since become whole. The second limit keeps it finite.
  while (home.partial_count > partial_lines_ + put_off() ||
         home.partial.size() > std::size_t{sets_.places()} * config_.ways * kLineSectors) {
    const AgeQueue::Entry oldest = home.partial.front();
    home.partial.pop_front();
    if (is_resident(oldest) && state_.lines[oldest.slot].counted_partial) start_cleaning(oldest.slot);
  }
}

// Returns whether the line has just begun to count.
bool L2Slice::count_partial(Line& line, bool is_partial) {
  if (line.counted_partial == is_partial) return false;
  line.counted_partial = is_partial;
  partitions_[line.home].partial_count += is_partial;
  partitions_[line.home].partial_count -= !is_partial;
  return is_partial;
}

bool L2Slice::is_resident(AgeQueue::Entry entry) const {
  return entry.slot != kNoSlot && state_.lines[entry.slot].resident &&
         state_.lines[entry.slot].number() == entry.line;
}

// A partly written sector is filled first, so that the line is whole afterwards.
[[gnu::noinline]] void L2Slice::start_cleaning(std::uint32_t slot) {
  Line& line = state_.lines[slot];
  count_partial(line, false);
  fetch(line, slot, line.partial() & ~line.pending, kNoRequest);
  line.cleaning = line.pending != 0;
  if (!line.cleaning) clean(line, slot);
}

ByteMask L2Slice::unsaved_bytes(const Line& line, std::uint32_t slot) const {
  ByteMask bytes = line.dirty;
  for (unsigned sector = 0; line.saved && sector < kLineSectors; ++sector)
    bytes[sector] &= state_.written_since_saved[slot][sector];
  return bytes;
}

[[gnu::noinline]] void L2Slice::clean(Line& line, std::uint32_t slot) {
  line.cleaning = false;
  const SectorMask sectors = touched_sectors(line.dirty);
  if (sectors == 0) return;
  Transaction& write = pool_.take(BusOp::kWrite, line.address, sectors);
  write.tag = state_.write_backs++;
  write.bytes = unsaved_bytes(line, slot);
  line.dirty = {};
  line.saved = false;
  copy_sectors(write.data, line.data, sectors);
  send_to_dram(write, line.home);
}

// This and the next book the banks and the link, keep the other partition's copy true, and return when the
// access is done.
Cycle L2Slice::book_read(Transaction& request, Line& line, Cycle wait) {
  Partition& near = partitions_[request.near_partition];
  const unsigned sectors = count_sectors(request.sectors);
  const std::size_t index = (scramble(line.address) >> (64 - kMergeIndexBits)) + request.cluster;
  MergeEntry& open = near.merge_table[index % (1U << kMergeIndexBits)];
  // The chip merges reads on the cluster's side of the crossbar, so the time in its queues does not count.
  const bool is_open = open.address == line.address && open.cluster == request.cluster &&
                       open.sectors == request.sectors &&
                       now() <= open.done + config_.latency + request.queued_cycles;
  if (is_open && open.sm != request.sm && open.room != 0) {
    --open.room;
    request.shares_reply = true;
    state_.merged_sectors += sectors;
    return std::max(now(), open.done);
  }
  if (request.fetch) {
    state_.fetch_sectors += sectors;
  } else {
    state_.read_sectors += sectors;
    state_.read_hit_sectors += count_sectors(request.hit_sectors);
  }

  const Cycle start = book_banks(near.banks, now(), request.sector_bytes() * byte_times_.read);
  Cycle done = start + wait;
  if (request.near_partition != line.home) {
    // The copy gets all that the home fetched for it.
    const SectorMask copied = widen(request.sectors, config_.fetch_bytes) & line.valid;
    if ((request.sectors & ~line.copied) != 0) {
      const unsigned crossing = count_sectors(copied & ~line.copied);
      const unsigned bytes = crossing * kSectorBytes;
      state_.far_sectors += crossing;
      const Cycle read = book_banks(partitions_[line.home].banks, now(), bytes * byte_times_.read);
      line.copied_at = std::max({start, read, state_.link.book(now(), bytes)}) + wait + config_.far_latency;
      near.traces.link.enter(request, line.copied_at - config_.far_latency, line.copied_at);
    }
    done = std::max(done, line.copied_at);
    line.copied = !line.uncached && keep_copy(place_of(request)) ? line.copied | copied : 0;
  }
  // An SM's own reads do not merge, but others can join each of them.
  const unsigned room = config_.merged_reads - 1 + (is_open ? open.room : 0);
  open = {line.address,    done,
          request.cluster, request.sm,
          request.sectors, static_cast<std::uint8_t>(std::min<unsigned>(room, UINT8_MAX))};
  return done;
}

Cycle L2Slice::book_write(const Transaction& request, Line& line) {
  Partition& home = partitions_[line.home];
  const unsigned sectors = count_sectors(request.sectors), bytes = sectors * kSectorBytes;
  const bool atomic = request.op != BusOp::kWrite;
  (atomic ? state_.atomic_sectors : state_.write_sectors) += sectors;
  std::uint64_t byte_time = byte_times_.write;
  if (atomic) {
    const std::uint64_t place = line.address + request.sectors;
    const bool chained = std::exchange(home.last_atomic, place) == place && sectors == 1;
    // A lone reduction, whose operand fits into its header, needs no byte enables either.
    const bool whole = whole_sectors(request.bytes) == request.sectors || request.request_bytes(0) == 0;
    byte_time = !chained                    ? (whole ? byte_times_.atomic : byte_times_.partial_atomic)
                : request.is_float_atomic() ? byte_times_.chained_float
                                            : byte_times_.chained_integer;
  }
  const Cycle done = book_banks(home.banks, now(), bytes * byte_time);
  const bool far = request.near_partition != line.home;
  if (atomic || !far) line.copied &= ~request.sectors;  // a far write updates the copy on its way
  if (!far) return done;
  book_banks(partitions_[request.near_partition].banks, now());
  state_.far_sectors += sectors;
  const Cycle sent = std::max(done, state_.link.book(now(), request.request_bytes(kSectorBytes)));
  home.traces.link.enter(request, sent, sent + config_.far_latency);
  return sent + config_.far_latency;
}

bool L2Slice::keep_copy(const Place& place) {
  TagSet set = tags(place.set, place.home ^ 1);
  if (const int way = set.find(place.key); way != TagSet::kNoWay) {
    set.touch(way);
    return true;
  }
  if (!make_room(set, place.set)) return false;
  set.insert(place.key, kCopy);
  return true;
}

bool L2Slice::make_room(TagSet set, unsigned set_index) {
  if (!set.full()) return true;
  const int way =
      set.victim([this](std::uint32_t slot) { return slot == kCopy || !state_.lines[slot].busy(); });
  if (way == TagSet::kNoWay) return false;
  if (set.slot(way) != kCopy) {
    evict(set.slot(way));
  } else {
    const TagSet originals = tags(set_index, set.key(way) % 2);
    const int original = originals.find(set.key(way));
    if (original != TagSet::kNoWay) state_.lines[originals.slot(original)].copied = 0;
  }
  set.remove(way);
  return true;
}

void L2Slice::evict(std::uint32_t slot) {
  Line& line = state_.lines[slot];
  clean(line, slot);
  count_partial(line, false);
  line.resident = false;
  state_.lines.give_back(slot);
}

[[gnu::noinline]] void L2Slice::remove(std::uint32_t slot) {
  const AddressMap::Home home = map_(state_.lines[slot].address);
  const Place place = place_of(home.offset, home.slice);
  for (unsigned partition = 0; partition < partition_count_; ++partition) {
    TagSet set = tags(place.set, partition);
    if (const int way = set.find(place.key); way != TagSet::kNoWay) set.remove(way);
  }
  evict(slot);
}

void L2Slice::show(SignalSink& sink) const {
  for (unsigned index = 0; index < partition_count_; ++index) {
    if (sink.enter("partition", static_cast<int>(index))) {
      const PartitionTraces& traces = partitions_[index].traces;
      partitions_[index].port.show(sink, "socket");
      traces.queue.show(sink, "queue", *this);
      traces.mshr.show(sink, "mshr", *this);
      traces.dram_queue.show(sink, "dram_queue", *this);
      traces.fill.show(sink, "fill_path", *this);
      traces.data_wait.show(sink, "data_wait", *this);
      traces.link.show(sink, "link", *this);
      traces.pipeline.show(sink, "pipeline", *this);
    }
    sink.leave();
  }
  sink.bits("read_sectors", 32, state_.read_sectors);
  sink.bits("read_hit_sectors", 32, state_.read_hit_sectors);
  sink.bits("write_sectors", 32, state_.write_sectors);
  sink.bits("atomic_sectors", 32, state_.atomic_sectors);
}

void L2Slice::report(Counters& counters) const {
  counters.add("l2_read_sectors", state_.read_sectors);
  counters.add("l2_read_hit_sectors", state_.read_hit_sectors);
  counters.add("l2_write_sectors", state_.write_sectors);
  counters.add("l2_atomic_sectors", state_.atomic_sectors);
  counters.add("l2_merged_sectors", state_.merged_sectors);
  counters.add("l2_fetch_sectors", state_.fetch_sectors);
  counters.add("l2_far_sectors", state_.far_sectors);
}

}  // namespace heddle
