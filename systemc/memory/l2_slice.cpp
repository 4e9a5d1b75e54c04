#include "systemc/memory/l2_slice.h"

namespace heddle {
namespace {

// How far ahead the banks and the link can be booked: the buffering behind the tag lookup.
constexpr Cycle kBookAhead = 16;
constexpr unsigned kDramQueue = 8;

SectorMask needed_sectors(const Transaction& request) {
  return request.op == BusOp::kWrite ? 0 : request.sectors;
}

}  // namespace

L2Slice::L2Slice(const sc_core::sc_module_name& name, ClockGroup& clock, const L2Config& config,
                 unsigned first_slice)
    : TlmBlock(name, clock),
      config_(config),
      map_(config),
      side_count_(config.partitions),
      first_slice_(first_slice),
      byte_times_{Pacer::byte_time(config.read_rate), Pacer::byte_time(config.write_rate),
                  Pacer::byte_time(config.atomic_rate), Pacer::byte_time(config.chained_integer_rate),
                  Pacer::byte_time(config.chained_float_rate)},
      sets_(std::min(config.bytes / config.slices / kLineBytes, kCopy / 2) / config.ways),
      dirty_lines_(sets_.places() * config.ways * config.dirty_percent / 100),
      partial_lines_(sets_.places() * config.ways * config.partial_percent / 100),
      tags_(sets_.places() * side_count_, config.ways),
      sides_(side_count_) {
  for (unsigned side = 0; side < side_count_; ++side) {
    sides_[side].link = Pacer(config.far_rate);
    sides_[side].port.bind(*this, side);
    sides_[side].dram.bind(*this, side, dram_sockets_.emplace_back(sc_core::sc_gen_unique_name("dram")));
  }
  ask_to_look_ahead();
}

L2Slice::Place L2Slice::place_of(std::uint64_t home_offset, unsigned home_slice) const {
  const std::uint64_t line = home_offset / kLineBytes;
  const unsigned home = home_slice - first_slice_;
  return {.set = sets_(line).place, .home = home, .key = line * 2 + home};
}

Admission L2Slice::on_request(unsigned side, Transaction& request, const sc_core::sc_time& delay) {
  DelayLine<Request>& requests = sides_[side].requests;
  request.near_side = side;
  const Place place = place_of(request);
  requests.push(edge_after(delay), {&request, place, request.changes_memory()});
  wake_by(requests.next_due());
  tags(place.set, place.home).prefetch();
  if (place.home != side) tags(place.set, side).prefetch();
  return requests.size() < config_.queue ? Admission::kAccept : Admission::kHold;
}

void L2Slice::on_accept(unsigned side) { wake_by(sides_[side].dram.ready_at()); }

void L2Slice::on_response(unsigned side, Transaction& transaction, const sc_core::sc_time& delay) {
  if (transaction.op == BusOp::kWrite && transaction.is_response_ok()) return transaction.release();
  sides_[side].fills.push(edge_after(sc_core::SC_ZERO_TIME),
                          {&transaction, edge_after(delay) + config_.miss_latency});
  wake_by(sides_[side].fills.next_due());
  if (transaction.op == BusOp::kWrite) return;
  const Line& line = lines_[transaction.tag];
  __builtin_prefetch(&line);
  __builtin_prefetch(&line.data.front());
  __builtin_prefetch(&line.data.back());
  if (transaction.first_waiter != nullptr) transaction.first_waiter->prefetch();
}

void L2Slice::tick() {
  for (Side& side : sides_) {
    while (side.fills.next_due() <= now()) {
      const Fill fill = side.fills.pop();
      take_fill(*fill.transaction, fill.ready);
    }
  }

  unsigned stalled = 0;  // for want of a miss register or a way, which only a fill or the DRAM can free
  bool progress = false;
  for (unsigned turn = 0, first = first_side_; turn < side_count_; ++turn) {
    const unsigned side = turn ^ first;
    if (admission_cycle(side) > now()) continue;
    if (admit(side)) {
      first_side_ = (side ^ 1) & (side_count_ - 1);
      progress = true;
    } else {
      stalled |= 1U << side;
    }
  }

  Cycle next = kNever;
  for (unsigned index = 0; index < side_count_; ++index) {
    Side& side = sides_[index];
    if (!side.to_dram.empty() && side.dram.ready_at() <= now()) {
      --side.queued_for_dram;
      side.dram.send(side.to_dram.pop(), now());
      progress = true;
    }
    if (!side.to_dram.empty()) next = std::min(next, side.dram.ready_at());
    if ((stalled >> index & 1) == 0) next = std::min(next, admission_cycle(index));
    next = std::min(next, side.fills.next_due());
  }
  wake_by(stalled != 0 && progress ? now() + 1 : next);
}

bool L2Slice::look_ahead() const {
  for (const Side& side : sides_) {
    if (side.requests.next_due() > now() + 1) continue;
    const Place& place = side.requests.front().place;
    const TagSet set = tags_.peek(place.set * side_count_ + place.home);
    if (const int way = set.find(place.key); way != TagSet::kNoWay) {
      prefetch(lines_[set.slot(way)]);
    } else {
      lines_.prefetch_next();
      pool_.prefetch_next();
    }
  }
  return false;
}

Cycle L2Slice::admission_cycle(unsigned index) const {
  const Side& side = sides_[index];
  if (side.requests.empty()) return kNever;
  const Request& request = side.requests.front();
  Cycle booked = side.banks.ready_at();
  if (const unsigned home = request.place.home; home != index) {
    const Pacer& link = sides_[request.writes ? home : index].link;
    booked = std::max({booked, sides_[home].banks.ready_at(), link.ready_at()});
  }
  return std::max(side.requests.next_due(), booked - std::min(booked, kBookAhead));
}

// Changes nothing if it fails.
bool L2Slice::admit(unsigned side) {
  Transaction& request = *sides_[side].requests.front().transaction;
  const Place place = sides_[side].requests.front().place;
  Side& home = sides_[place.home];
  TagSet set = tags(place.set, place.home);
  const int way = set.find(place.key);
  std::uint32_t slot = way == TagSet::kNoWay ? kNoSlot : set.slot(way);
  const SectorMask valid = slot == kNoSlot ? 0 : lines_[slot].valid;
  const SectorMask missing = needed_sectors(request) & ~valid;
  const bool waits = missing != 0 || (slot != kNoSlot && (lines_[slot].awaited & request.sectors) != 0);
  if (waits && home.waiters >= config_.miss_registers) return false;
  const bool uncached = !config_.caches_global && !request.texture;
  if (home.queued_for_dram >= kDramQueue && (missing != 0 || request.changes_memory() || uncached))
    return false;

  if (slot != kNoSlot) {
    set.touch(way);
  } else {
    if (!make_room(set, place.set)) return false;
    slot = lines_.take();
    set.insert(place.key, slot);
    Line& line = lines_[slot];
    line.address = request.line_address;
    line.dirty = {};
    line.waiters = {};
    line.filled_at = line.copied_at = 0;
    line.arriving = line.valid = line.pending = line.awaited = line.copied = 0;
    line.home = place.home;
    line.transient = line.cleaning = line.saved = false;
    line.resident = true;
  }
  sides_[side].requests.pop();
  sides_[side].port.release();
  if (!sides_[side].requests.empty()) sides_[side].requests.front().transaction->prefetch();

  Line& line = lines_[slot];
  request.hit_sectors = request.sectors & valid & ~(line.filled_at > now() ? line.arriving : 0);
  line.transient |= uncached;
  if (waits) {
    line.waiters.push(request);
    fetch(line, slot, widen(missing & ~line.pending, config_.fetch_bytes) & ~(line.valid | line.pending));
    line.awaited |= request.sectors;
    ++home.waiters;
  } else {
    perform(request, line, slot);
    if (line.transient && !line.busy()) remove(slot);
  }
  return true;
}

void L2Slice::fetch(Line& line, std::uint32_t slot, SectorMask sectors) {
  if (sectors == 0) return;
  line.pending |= sectors;
  Transaction& fill = pool_.take(BusOp::kRead, line.address, sectors);
  fill.tag = slot;
  fill.first_waiter = line.waiters.first;
  send_to_dram(fill, line.home);
}

void L2Slice::send_to_dram(Transaction& transaction, unsigned home) {
  transaction.describe();
  sides_[home].to_dram.push(transaction);
  ++sides_[home].queued_for_dram;
}

void L2Slice::take_fill(Transaction& fill, Cycle ready) {
  fill.check_response(name());
  const std::uint32_t slot = fill.tag;
  Line& line = lines_[slot];
  for (unsigned sector : SetBits(fill.sectors))
    merge_sector(line.data, fill.data, sector, ~line.dirty[sector]);
  line.arriving = fill.sectors | (line.filled_at > now() ? line.arriving : 0);
  line.filled_at = std::max(line.filled_at, ready);
  line.valid |= fill.sectors;
  line.pending &= ~fill.sectors;
  fill.release();
  if (line.pending == 0 && line.cleaning) clean(line, slot);

  line.awaited = 0;
  for (TransactionList waiters = std::exchange(line.waiters, {}); !waiters.empty();) {
    Transaction& request = waiters.pop();
    if ((needed_sectors(request) & ~line.valid) != 0 || (request.sectors & line.awaited) != 0) {
      line.waiters.push(request);
      line.awaited |= request.sectors;
    } else {
      --sides_[line.home].waiters;
      perform(request, line, slot);
    }
  }
  if (line.transient && !line.busy()) remove(slot);
}

void L2Slice::perform(Transaction& request, Line& line, std::uint32_t slot) {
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
  sides_[request.near_side].port.respond(request, duration(done - now() + config_.latency));
}

void L2Slice::write(Transaction& request, Line& line, std::uint32_t slot) {
  if (request.op == BusOp::kWrite) {
    merge_bytes(line.data, request.data, request.bytes);
  } else {
    request.apply_atomic_to(line.data);
  }
  const bool was_dirty = touched_sectors(line.dirty) != 0, was_partial = line.partial() != 0;
  for (unsigned sector = 0; sector < kLineSectors; ++sector) line.dirty[sector] |= request.bytes[sector];
  line.valid |= whole_sectors(line.dirty) & ~line.pending;
  for (unsigned sector = 0; line.saved && sector < kLineSectors; ++sector)
    written_since_saved_[slot][sector] |= request.bytes[sector];
  if (!line.listed) unsaved_.push_back(slot);
  line.listed = true;
  if (line.transient) return;

  Side& home = sides_[line.home];
  if (!was_dirty) start_cleaning(home.dirty.push({slot, line.number()}, dirty_lines_), false);
  if (!was_partial && line.partial() != 0) {
    start_cleaning(home.partial.push({slot, line.number()}, partial_lines_), true);
  }
}

// A partly written sector is filled first, so that the line is whole afterwards.
void L2Slice::start_cleaning(Window::Entry oldest, bool only_if_partial) {
  if (oldest.slot == kNoSlot) return;
  Line& line = lines_[oldest.slot];
  if (!line.resident || line.number() != oldest.line || (only_if_partial && line.partial() == 0)) return;
  fetch(line, oldest.slot, line.partial() & ~line.pending);
  line.cleaning = line.pending != 0;
  if (!line.cleaning) clean(line, oldest.slot);
}

ByteMask L2Slice::unsaved_bytes(const Line& line, std::uint32_t slot) const {
  ByteMask bytes = line.dirty;
  for (unsigned sector = 0; line.saved && sector < kLineSectors; ++sector)
    bytes[sector] &= written_since_saved_[slot][sector];
  return bytes;
}

void L2Slice::clean(Line& line, std::uint32_t slot) {
  line.cleaning = false;
  const SectorMask sectors = touched_sectors(line.dirty);
  if (sectors == 0) return;
  Transaction& write = pool_.take(BusOp::kWrite, line.address, sectors);
  write.tag = write_backs_++;
  write.bytes = unsaved_bytes(line, slot);
  line.dirty = {};
  line.saved = false;
  copy_sectors(write.data, line.data, sectors);
  send_to_dram(write, line.home);
}

// This and the next book the banks and the link, keep the other side's copy true, and return when the access
// is done.
Cycle L2Slice::book_read(Transaction& request, Line& line, Cycle wait) {
  Side& near = sides_[request.near_side];
  const unsigned sectors = count_sectors(request.sectors);
  OpenRead& open = near.open_reads[(scramble(line.address) + (std::uint64_t{request.cluster} << 58)) >> 58];
  if (open.address == line.address && open.cluster == request.cluster && open.sectors == request.sectors &&
      open.room != 0 && now() <= open.done + config_.merge_window) {
    --open.room;
    request.shares_reply = true;
    merged_sectors_ += sectors;
    return std::max(now(), open.done);
  }
  if (request.fetch) {
    fetch_sectors_ += sectors;
  } else {
    read_sectors_ += sectors;
    read_hit_sectors_ += count_sectors(request.hit_sectors);
  }

  const Cycle start = near.banks.book_time(now(), request.sector_bytes() * byte_times_.read);
  Cycle done = start + wait;
  if (request.near_side != line.home) {
    if (const unsigned crossing = count_sectors(request.sectors & ~line.copied); crossing != 0) {
      const unsigned bytes = crossing * kSectorBytes;
      far_sectors_ += crossing;
      const Cycle read = sides_[line.home].banks.book_time(now(), bytes * byte_times_.read);
      line.copied_at = std::max({start, read, near.link.book(now(), bytes)}) + wait + config_.far_latency;
    }
    done = std::max(done, line.copied_at);
    // The copy gets all that the home fetched for it.
    const SectorMask copied = widen(request.sectors, config_.fetch_bytes) & line.valid;
    line.copied = !line.transient && keep_copy(place_of(request)) ? line.copied | copied : 0;
  }
  open = {line.address, done, request.cluster, request.sectors,
          static_cast<std::uint8_t>(config_.merged_reads - 1)};
  return done;
}

Cycle L2Slice::book_write(const Transaction& request, Line& line) {
  Side& home = sides_[line.home];
  const unsigned sectors = count_sectors(request.sectors), bytes = sectors * kSectorBytes;
  const bool atomic = request.op != BusOp::kWrite;
  (atomic ? atomic_sectors_ : write_sectors_) += sectors;
  std::uint64_t byte_time = byte_times_.write;
  if (atomic) {
    const std::uint64_t place = line.address + request.sectors;
    const bool chained = std::exchange(home.last_atomic, place) == place && sectors == 1;
    byte_time = !chained                    ? byte_times_.atomic
                : request.is_float_atomic() ? byte_times_.chained_float
                                            : byte_times_.chained_integer;
  }
  const Cycle done = home.banks.book_time(now(), bytes * byte_time);
  const bool far = request.near_side != line.home;
  if (atomic || !far) line.copied &= ~request.sectors;  // a far write updates the copy on its way
  if (!far) return done;
  far_sectors_ += sectors;
  return std::max(done, home.link.book(now(), bytes)) + config_.far_latency;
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
  const int way = set.victim([this](std::uint32_t slot) { return slot == kCopy || !lines_[slot].busy(); });
  if (way == TagSet::kNoWay) return false;
  if (set.slot(way) != kCopy) {
    evict(set.slot(way));
  } else {
    const TagSet originals = tags(set_index, set.key(way) % 2);
    const int original = originals.find(set.key(way));
    if (original != TagSet::kNoWay) lines_[originals.slot(original)].copied = 0;
  }
  set.remove(way);
  return true;
}

void L2Slice::evict(std::uint32_t slot) {
  Line& line = lines_[slot];
  clean(line, slot);
  line.resident = false;
  lines_.give_back(slot);
}

void L2Slice::remove(std::uint32_t slot) {
  const AddressMap::Home home = map_(lines_[slot].address);
  const Place place = place_of(home.offset, home.slice);
  for (unsigned side = 0; side < side_count_; ++side) {
    TagSet set = tags(place.set, side);
    if (const int way = set.find(place.key); way != TagSet::kNoWay) set.remove(way);
  }
  evict(slot);
}

void L2Slice::show(SignalSink& sink) const {
  for (unsigned index = 0; index < side_count_; ++index) {
    sink.enter("side", static_cast<int>(index));
    sink.bits("waiting_for_dram", 16, sides_[index].waiters);
    sink.leave();
  }
  sink.bits("read_sectors", 32, read_sectors_);
  sink.bits("read_hit_sectors", 32, read_hit_sectors_);
  sink.bits("write_sectors", 32, write_sectors_);
  sink.bits("atomic_sectors", 32, atomic_sectors_);
}

void L2Slice::report(Counters& counters) const {
  counters.add("l2_read_sectors", read_sectors_);
  counters.add("l2_read_hit_sectors", read_hit_sectors_);
  counters.add("l2_write_sectors", write_sectors_);
  counters.add("l2_atomic_sectors", atomic_sectors_);
  counters.add("l2_merged_sectors", merged_sectors_);
  counters.add("l2_fetch_sectors", fetch_sectors_);
  counters.add("l2_far_sectors", far_sectors_);
}

}  // namespace heddle
