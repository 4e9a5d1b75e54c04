#include "systemc/memory/sector_cache.h"

namespace heddle {

SectorCache::SectorCache(const sc_core::sc_module_name& name, ClockGroup& clock, const CacheConfig& config,
                         unsigned bus_client)
    : Block(name, clock), CacheState(config), bus_client_(bus_client) {
  constexpr unsigned kMostReplies = 64;
  for (auto& port : reply_o) port.shape_queue(std::min(config.latency + 2, kMostReplies), config.latency);
  resize(config.bytes);
}

void SectorCache::reset() {
  static_cast<CacheState&>(*this) = CacheState(config_);
  tag_clock_ = TagStageClock(now());
  resize(config_.bytes);
  in_mshrs_.reset();
  returning_.reset();
}

void SectorCache::check_inputs() const {
  const LineReply* fill = fill_i.peek();
  require(fill == nullptr || (fill->mshr < mshrs_.made() && mshrs_[fill->mshr].awaits_fill), "fill_i",
          "no request with this mshr waits for a reply");
  for (unsigned client = 0; client < kClients; ++client) {
    const LineRequest* request = request_i[client].peek();
    require(request == nullptr || (request->address % kLineBytes == 0 && request->op != LineOp::kFence),
            request_i[client].entry().name,
            "address must be that of a line, and fences have a port of their own");
    require(request == nullptr || request->sectors != 0 || request->op == LineOp::kPrefetch,
            request_i[client].entry().name, "it asks for no sector");
    require(request == nullptr || !request->gathers() || (client == 0 && request->op == LineOp::kRead),
            request_i[client].entry().name, "only a read on port 0 may have further lines");
  }
}

void SectorCache::resize(std::uint32_t bytes) {
  bytes_ = bytes;
  const unsigned capacity = bytes / kLineBytes / config_.ways * config_.ways;
  if (std::exchange(capacity_, capacity) != capacity) drop_lines();
  caching_ = capacity != 0;
}

void SectorCache::drop_lines() {
  drop_global_lines();
  oldest_local_ = epoch_;
  live_lines_[1] = 0;
}

void SectorCache::drop_global_lines() {
  oldest_global_ = ++epoch_;
  live_lines_[0] = 0;
}

void SectorCache::invalidate() {
  drop_lines();
  done_by_driver(upkeep_i, CacheUpkeep{bytes_});
}

void SectorCache::preload(std::uint64_t address, std::span<const std::byte> bytes, unsigned interval) {
  const std::size_t end = std::min<std::size_t>(bytes.size(), caching_ ? config_.bytes : 0);
  LineRequest request;
  for (std::size_t offset = 0; offset < end; offset += kLineBytes) {
    request.address = address + offset;
    Lookup lookup = look_up(request);
    if (lookup.way != TagSet::kNoWay) drop(lookup);
    const std::uint32_t slot = allocate(lookup, request);
    if (slot == kNoSlot) continue;
    Line& line = lines_[slot];
    line.data = {};
    std::memcpy(line.data.data(), &bytes[offset], std::min<std::size_t>(kLineBytes, bytes.size() - offset));
    line.valid = kAllSectors;
    line.interval = interval;
  }
}

bool SectorCache::input_empty() const {
  return request_i[0].peek() == nullptr && (looked_up_in_ != now() || now() == 0);
}

[[gnu::flatten]] void SectorCache::tick() {
  if (upkeep_i.bound() && !upkeep_i.read().empty()) [[unlikely]] {
    resize(std::min(upkeep_i.read()[0].bytes, config_.bytes));
    drop_lines();
  }
  if (const LineReply* fill = fill_i.peek()) take_fill(*fill);
  if (!filled_.empty()) send_filled();

  if (const LineRequest* request = request_i[0].peek()) tag_clock_.see(*request, now());
  if (neighbours_.lines != 0) return fetch_neighbour();

  fence_waits_ = false;
  for (unsigned sender = 0; sender < kClients; ++sender) {
    if (fence_i[sender].peek() != nullptr && send_fence(sender)) return stay_awake();
  }
  for (unsigned turn = 0; turn < kClients; ++turn) {
    const unsigned client = turn ^ first_client_;
    const LineRequest* request = request_i[client].peek();
    if (request == nullptr || !serve(client, *request)) continue;
    request_i[client].pop();
    if (client == 0) {
      looked_up_in_ = now();
      tag_clock_.pass(*request, now());
    }
    first_client_ = client ^ 1;
    if (request_i[first_client_].peek() != nullptr) stay_awake();
    for (unsigned sender = 0; fence_waits_ && client == 0 && sender < kClients; ++sender) {
      if (fence_i[sender].peek() != nullptr) ++passed_fence_[sender];
      stay_awake();
    }
    return;
  }
}

void SectorCache::fetch_neighbour() {
  if (!read({}, {.address = neighbours_.address,
                 .id = neighbours_.id,
                 .op = LineOp::kPrefetch,
                 .sectors = kAllSectors}))
    return;
  neighbours_ = {neighbours_.address + kLineBytes, neighbours_.lines - 1, neighbours_.id};
  stay_awake();
}

bool SectorCache::awaits_other_lines(const Reader& reader) {
  return reader.gather != kNoSlot && gathers_[reader.gather].lines_due > 1;
}

bool SectorCache::can_answer(const Reader& reader) {
  if (awaits_other_lines(reader)) return true;
  if (replied_in_ != now()) return reply_o[reader.client].ready();
  stay_awake();
  return false;
}

void SectorCache::answer(const Reader& reader, const LineData& data, SectorMask sectors) {
  const LineData* whole = &data;
  if (reader.gather != kNoSlot) {
    Gather& gather = gathers_[reader.gather];
    for (unsigned word : SetBits(reader.words & words_of(sectors)))
      std::memcpy(&gather.data[4 * word], &data[4 * word], 4);
    if (--gather.lines_due != 0) return;
    gathers_.give_back(reader.gather);
    whole = &gather.data;
    sectors = kAllSectors;
  }
  replied_in_ = now();
  LineReply& reply = reply_o[reader.client].push();
  reply.id = reader.id;
  reply.mshr = reader.mshr;
  copy_sectors(reply.data, *whole, sectors);
  returning_.enter(traced(nullptr, reader.id), now(), now() + config_.latency - 1);
}

// One that has sectors to fetch, or no line, awaits a fill.
std::uint32_t SectorCache::open_mshr(const Mshr& miss) {
  const std::uint32_t slot = mshrs_.take();
  mshrs_[slot] = miss;
  mshrs_[slot].awaits_fill = miss.fetched != 0 || miss.line == kNoSlot;
  if (miss.purpose == Purpose::kRead || miss.purpose == Purpose::kUncached)
    in_mshrs_.enter(traced(&mshrs_[slot], miss.reader.id), now());
  return slot;
}

void SectorCache::close_mshr(std::uint32_t slot) {
  in_mshrs_.leave(&mshrs_[slot], now());
  mshrs_.give_back(slot);
}

void SectorCache::take_fill(const LineReply& fill) {
  const Mshr& miss = mshrs_[fill.mshr];
  if (miss.line == kNoSlot) {
    if (!pass_reply(miss, fill)) return;
    close_mshr(fill.mshr);
    mshrs_[fill.mshr].awaits_fill = false;
    return fill_i.pop();
  }
  Line& line = lines_[miss.line];
  copy_sectors(line.data, fill.data, miss.fetched);
  line.valid |= miss.fetched;
  line.pending &= ~miss.fetched;
  for (SlotList waiters = std::exchange(line.waiters, {}); !waiters.empty();) {
    const std::uint32_t waiter = waiters.pop(mshrs_);
    ((mshrs_[waiter].wanted & ~line.valid) == 0 ? filled_ : line.waiters).push(mshrs_, waiter);
  }
  if (miss.purpose == Purpose::kPrefetch) {
    leave(miss.line);
    close_mshr(fill.mshr);
  }
  mshrs_[fill.mshr].awaits_fill = false;
  fill_i.pop();
}

bool SectorCache::pass_reply(const Mshr& miss, const LineReply& fill) {
  if (miss.purpose == Purpose::kFence) {
    if (!fenced_o[miss.reader.client].ready()) return false;
    if (miss.reader.client == 0) drop_global_lines();
    fenced_o[miss.reader.client].push({.tag = miss.reader.id});
    return true;
  }
  if (!can_answer(miss.reader)) return false;
  answer(miss.reader, fill.data, miss.wanted);
  return true;
}

// Each line that has waited takes the banks of data for a cycle, even as a part of a gather.
void SectorCache::send_filled() {
  if (!can_answer(mshrs_[filled_.first].reader)) return;
  const Mshr& miss = mshrs_[filled_.first];
  answer(miss.reader, lines_[miss.line].data, miss.wanted);
  leave(miss.line);
  close_mshr(filled_.pop(mshrs_));
  replied_in_ = now();
  if (!filled_.empty()) stay_awake();
}

// Once the request queue has run empty, or given as many requests as it holds, none from before the fence is
// left in it.
bool SectorCache::send_fence(unsigned sender) {
  if (const FenceToken token = *fence_i[sender].peek(); token.only_drops) {
    if (fenced_o[sender].pushed() != nullptr) return true;
    if (!fenced_o[sender].ready()) return false;
    drop_global_lines();
    fenced_o[sender].push(token);
    fence_i[sender].pop();
    return true;
  }
  const bool requests_wait = request_i[0].peek() != nullptr;
  if ((requests_wait && passed_fence_[sender] < kRequestDepth) || !can_miss()) {
    fence_waits_ = true;
    return false;
  }
  const std::uint32_t slot =
      open_mshr({.line = kNoSlot,
                 .reader = {.id = fence_i[sender].peek()->tag, .client = static_cast<std::uint8_t>(sender)},
                 .purpose = Purpose::kFence});
  miss_o.push() = {.mshr = static_cast<std::uint16_t>(slot),
                   .op = LineOp::kFence,
                   .cache = sender == 0 ? CachePolicy::kBypassL1 : CachePolicy::kAllLevels};
  fence_i[sender].pop();
  passed_fence_[sender] = 0;
  return true;
}

bool SectorCache::serve(unsigned client, const LineRequest& request) {
  if (request.gathers()) return gather(request);
  const Reader reader{.id = request.id, .mshr = request.mshr, .client = static_cast<std::uint8_t>(client)};
  const bool prefetch = request.op == LineOp::kPrefetch;
  if (prefetch && (request.address >> kAddressBits != 0 || request.sectors == 0)) return true;
  if (caching_ && request.cache != CachePolicy::kBypassL1) {
    if (request.op == LineOp::kRead || prefetch) return read(reader, request);
    if (request.op == LineOp::kWrite) return write(request);
  }
  return bypass(reader, request);
}

// Serves each line as a read of its own. One miss leaves in a cycle, so the lines after it wait.
bool SectorCache::gather(const LineRequest& request) {
  if (open_gather_ == kNoSlot) {
    open_gather_ = gathers_.take();
    gathers_[open_gather_] = {
        .lines_due = kTagBanks - static_cast<unsigned>(std::ranges::count(request.further_sectors, 0))};
  }
  const auto& words = request.further_words;
  part_.id = request.id;
  part_.cache = request.cache;
  for (; next_part_ < kTagBanks; ++next_part_) {
    const unsigned further = next_part_ - 1;
    part_.sectors = next_part_ == 0 ? request.sectors : request.further_sectors[further];
    if (part_.sectors == 0) continue;
    if (miss_o.pushed() != nullptr) {
      stay_awake();
      return false;
    }
    part_.address = next_part_ == 0 ? request.address : request.further_addresses[further];
    const Reader reader{.gather = open_gather_,
                        .words = next_part_ == 0 ? ~(words[0] | words[1] | words[2]) : words[further],
                        .id = request.id,
                        .mshr = request.mshr};
    if (!(caching_ && request.cache != CachePolicy::kBypassL1 ? read(reader, part_) : bypass(reader, part_)))
      return false;
  }
  open_gather_ = kNoSlot;
  next_part_ = 0;
  return true;
}

// A line from before the last invalidation counts as absent, and is dropped.
SectorCache::Lookup SectorCache::look_up(const LineRequest& request) {
  const std::uint64_t key = request.address / kLineBytes;
  Lookup lookup{tags_[sets_(key).place], key, TagSet::kNoWay};
  lookup.way = lookup.set.find(key);
  if (lookup.way != TagSet::kNoWay && is_stale(lines_[lookup.set.slot(lookup.way)])) drop(lookup);
  return lookup;
}

bool SectorCache::read(const Reader& reader, const LineRequest& request) {
  const bool replies = request.op == LineOp::kRead;
  Lookup lookup = look_up(request);
  std::uint32_t slot = lookup.way == TagSet::kNoWay ? kNoSlot : lookup.set.slot(lookup.way);
  const SectorMask valid = slot == kNoSlot ? 0 : lines_[slot].valid;
  const SectorMask pending = slot == kNoSlot ? 0 : lines_[slot].pending;
  const SectorMask fetched =
      widen(request.sectors & ~(valid | pending), config_.fetch_bytes) & ~(valid | pending);
  if (!replies && fetched == 0) return true;

  // A hit that finds the cycle's reply taken waits in an MSHR, so that the lookups behind it go on.
  const bool hits = (request.sectors & ~valid) == 0 && slot != kNoSlot;
  if (hits && lines_[slot].interval != 0 && !has_turn(lines_[slot])) return false;
  if (hits && (replied_in_ != now() || awaits_other_lines(reader))) {
    if (!can_answer(reader)) return false;
    answer(reader, lines_[slot].data, request.sectors);
  } else {
    if (hits) stay_awake();
    if (mshrs_.taken() == config_.miss_registers || (fetched != 0 && !miss_o.ready())) return false;
    if (slot == kNoSlot) slot = allocate(lookup, request);
    if (slot == kNoSlot) return false;
    Line& line = lines_[slot];
    const std::uint32_t miss = open_mshr({.line = slot,
                                          .reader = reader,
                                          .purpose = replies ? Purpose::kRead : Purpose::kPrefetch,
                                          .wanted = request.sectors,
                                          .fetched = fetched});
    if (replies) (hits ? filled_ : line.waiters).push(mshrs_, miss);
    busy_lines_ += line.users++ == 0;
    line.pending |= fetched;
    line.awaited |= fetched | request.sectors;
    if (fetched != 0) {
      LineRequest& fetch = miss_o.push();
      fetch.address = request.address;
      fetch.id = request.id;
      fetch.mshr = miss;
      fetch.op = LineOp::kRead;
      fetch.sectors = fetched;
      fetch.local = request.local;
      fetch.cache = request.cache;
      if (config_.fetch_bytes > kLineBytes && replies) {
        neighbours_ = {request.address / config_.fetch_bytes * config_.fetch_bytes,
                       config_.fetch_bytes / kLineBytes, request.id};
        stay_awake();
      }
    }
  }
  if (request.cache != CachePolicy::kStreaming) {
    lines_[slot].used_in = now();
    if (lookup.way > 0) lookup.set.touch(lookup.way);
  }
  if (replies) {
    Totals& totals = request.local ? local_reads_ : global_reads_;
    totals.sectors += count_sectors(request.sectors);
    totals.hit_sectors += count_sectors(request.sectors & (valid | pending));
  }
  return true;
}

bool SectorCache::has_turn(Line& line) {
  if (next_first_use_ > now()) {
    wake_at(next_first_use_);
    return false;
  }
  next_first_use_ = now() + std::exchange(line.interval, 0);
  return true;
}

bool SectorCache::write(const LineRequest& request) {
  if (!miss_o.ready()) return false;
  Lookup lookup = look_up(request);
  // Earlier reads that still wait must get the old bytes, so they keep the line for themselves.
  if (lookup.way != TagSet::kNoWay && (lines_[lookup.set.slot(lookup.way)].awaited & request.sectors) != 0) {
    drop(lookup);
  }
  const SectorMask whole = request.local || config_.write_allocate ? whole_sectors(request.byte_enables) : 0;
  std::uint32_t slot = kNoSlot;
  if (lookup.way != TagSet::kNoWay) {
    slot = lookup.set.slot(lookup.way);
    lookup.set.touch(lookup.way);
  } else if (whole != 0) {
    slot = allocate(lookup, request);
  }
  if (slot != kNoSlot) {
    merge_bytes(lines_[slot].data, request.data, request.byte_enables);
    lines_[slot].valid |= whole;
    lines_[slot].used_in = now();
  }

  LineRequest& through = miss_o.push();
  through.address = request.address;
  tag_clock_.stamp(through);
  through.op = LineOp::kWrite;
  through.sectors = request.sectors;
  through.local = request.local;
  through.cache = request.cache;
  through.byte_enables = request.byte_enables;
  copy_sectors(through.data, request.data, request.sectors);
  ++writes_sent_;
  return true;
}

bool SectorCache::bypass(const Reader& reader, const LineRequest& request) {
  const bool replies = request.op == LineOp::kRead || request.op == LineOp::kAtomic;
  if (!(replies ? can_miss() : miss_o.ready())) return false;
  if (caching_ && !tags_.untouched() && request.op != LineOp::kPrefetch) {
    // A later cached read must not see older bytes than this access.
    Lookup lookup = look_up(request);
    if (lookup.way != TagSet::kNoWay) drop(lookup);
  }
  LineRequest& passed = miss_o.push();
  passed = request;
  if (request.op == LineOp::kWrite) tag_clock_.stamp(passed);
  if (replies) {
    passed.mshr = open_mshr(
        {.line = kNoSlot, .reader = reader, .purpose = Purpose::kUncached, .wanted = request.sectors});
  }
  if (request.op == LineOp::kRead) {
    (request.local ? local_reads_ : global_reads_).sectors += count_sectors(request.sectors);
  } else if (request.op != LineOp::kPrefetch) {
    ++writes_sent_;
  }
  return true;
}

// Returns kNoSlot if every line of data has users. A line that has users can still lose its tag.
std::uint32_t SectorCache::allocate(Lookup& lookup, const LineRequest& request) {
  if (busy_lines_ >= capacity_) return kNoSlot;
  if (lookup.set.full()) {
    lookup.way = lookup.set.victim([this](std::uint32_t slot) { return lines_[slot].users == 0; });
    if (lookup.way == TagSet::kNoWay) lookup.way = static_cast<int>(config_.ways) - 1;
    drop(lookup);
  }
  if (live_lines_[0] + live_lines_[1] >= capacity_) free_a_line();
  ++live_lines_[request.local];
  const std::uint32_t slot = lines_.take();
  Line& line = lines_[slot];
  line.waiters = {};
  line.epoch = epoch_;
  line.used_in = 0;
  line.users = line.interval = 0;
  line.valid = line.pending = line.awaited = 0;
  line.local = request.local;
  line.tagged = true;
  if (request.cache == CachePolicy::kStreaming) {
    lookup.set.insert_as_oldest(lookup.key, slot);
  } else {
    lookup.set.insert(lookup.key, slot);
  }
  return slot;
}

// Two sets are picked at random, and each offers its least recently used line. The older one goes.
[[gnu::noinline]] void SectorCache::free_a_line() {
  const auto offer = [this] {
    for (unsigned set = (scramble(++draws_) >> 32) % sets_.places();; set = (set + 1) % sets_.places()) {
      Lookup lookup{tags_[set], 0, TagSet::kNoWay};
      lookup.way = lookup.set.victim(
          [this](std::uint32_t slot) { return lines_[slot].users == 0 && !is_stale(lines_[slot]); });
      if (lookup.way != TagSet::kNoWay) return lookup;
    }
  };
  Lookup oldest = std::ranges::min({offer(), offer()}, {}, [this](const Lookup& lookup) {
    return lines_[lookup.set.slot(lookup.way)].used_in;
  });
  drop(oldest);
}

void SectorCache::drop(Lookup& lookup) {
  untag(lookup.set.slot(lookup.way));
  lookup.set.remove(std::exchange(lookup.way, TagSet::kNoWay));
}

void SectorCache::untag(std::uint32_t slot) {
  lines_[slot].tagged = false;
  live_lines_[lines_[slot].local] -= !is_stale(lines_[slot]);
  if (lines_[slot].users == 0) lines_.give_back(slot);
}

void SectorCache::leave(std::uint32_t slot) {
  Line& line = lines_[slot];
  if (--line.users != 0) return;
  --busy_lines_;
  line.awaited = 0;
  if (!line.tagged) lines_.give_back(slot);
}

void SectorCache::show(SignalSink& sink) const {
  in_mshrs_.show(sink, "mshrs", *this);
  returning_.show(sink, "returning", *this);
}

void SectorCache::report(Counters& counters) const {
  const std::string name = basename();
  counters.add(name + "_load_sectors", global_reads_.sectors);
  counters.add(name + "_load_hit_sectors", global_reads_.hit_sectors);
  if (local_reads_.sectors == 0) return;
  counters.add(name + "_local_load_sectors", local_reads_.sectors);
  counters.add(name + "_local_load_hit_sectors", local_reads_.hit_sectors);
}

}  // namespace heddle
