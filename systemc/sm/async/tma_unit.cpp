#include "systemc/sm/async/tma_unit.h"

#include "isa/machine/instruction_table.h"
#include "isa/machine/modifiers.h"
#include "systemc/sm/async/packets.h"

namespace heddle {
namespace {

constexpr unsigned kLineGranules = kLineBytes / kGranuleBytes;
// Pieces that can wait with their bytes, or be on their way from the banks.
constexpr unsigned kMostLoads = 16;
constexpr unsigned kMostTags = kLsuTags / 2;  // reads and writes of the banks have a half each
// A map is aligned only to half its size, so it comes in two requests, which have these ids.
constexpr std::uint16_t kFirstMapId = 0xfffe;
constexpr unsigned kHalfMapBytes = kTensorMapBytes / 2;

bool reads_banks(const BulkCopy& copy) {
  return copy.mode.route == BulkRoute::kStore || copy.mode.route == BulkRoute::kBetweenBlocks;
}

// A lane for each granule, or for a reduction one for each element.
LsuRequest bank_write(const BulkCopy& copy, const CopyPlan& plan, std::span<const Granule> granules,
                      const LineData& bytes) {
  LsuRequest request{.kind = AccessKind::kStore, .space = Space::kShared, .bytes = kGranuleBytes};
  if (copy.mode.reduces) {
    request.kind = AccessKind::kReduce;
    request.bytes = copy.mode.wide ? 8 : 4;
    request.atomic_op = copy.mode.op;
    request.atomic_type = plan.type;
  }
  const unsigned lanes = granules.size() * kGranuleBytes / request.bytes;
  request.lanes = low_bits(lanes);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const unsigned first = lane * request.bytes;
    request.addresses[lane] = (granules[first / kGranuleBytes].offset & kSharedAddressMask & -kGranuleBytes) +
                              first % kGranuleBytes;
    for (unsigned word = 0; word < request.bytes / 4U; ++word)
      std::memcpy(&request.data[word][lane], &bytes[first + 4 * word], 4);
  }
  return request;
}

}  // namespace

std::uint16_t TmaUnitState::Table::add(Piece piece) {
  if (free.empty()) {
    pieces.push_back(piece);
    return pieces.size() - 1;
  }
  const std::uint16_t place = free.back();
  free.pop_back();
  pieces[place] = piece;
  return place;
}

TmaUnitState::Piece TmaUnitState::Table::take(unsigned place) {
  free.push_back(place);
  return std::exchange(pieces[place], {});
}

void TmaUnit::tick() {
  for (const WarpStart& start : start_i.read()) {
    homes_.use(start.warp) = BlockHome::of(start);
    if (std::exchange(launches_, start.kernel.launch + 1) != start.kernel.launch + 1) forget_maps();
  }
  if (!acquired_i.read().empty()) forget_maps();
  for (const LsuResult& result : bank_i.read()) take_from_banks(result);
  for (const LsuResult& result : remote_i.read()) {
    Job& job = *packets_.take(result.tag).job;
    --job.open_afar;
    settle(job);
  }
  if (reply_i.peek() != nullptr && loads_.size() < kMostLoads) {
    take_reply(*reply_i.peek());
    reply_i.pop();
  }
  if (!loads_.empty()) {
    Load& load = loads_.front();
    load.piece.job->copy.mode.route == BulkRoute::kStore ? store(load) : deliver(load);
  }
  if (!waiting_.empty()) {
    Job& job = waiting_.front();
    if (!job.plan) prepare(job);
    if (job.plan) walk(job);
  }
  if (const LightOperation* operation = operation_i.peek();
      operation != nullptr && waiting_.size() < config().tma.depth && results_.size() < kMostResults) {
    accept(*operation);
    operation_i.pop();
  }
  if (ending_.has_due(now())) end(*ending_.front());
  send_result();

  if (!loads_.empty() || reply_i.peek() != nullptr || results_.size() >= kMostResults) stay_awake();
  wake_by(ending_.next_due());
}

void TmaUnit::forget_maps() {
  maps_.clear();
  if (fetch_) fetch_->is_stale = true;
}

void TmaUnit::accept(const LightOperation& operation) {
  if (operation.lanes == 0) return finish(operation, 0);
  const bool once = decode<BulkMode>(operation.instruction().modifiers).once;
  for (unsigned lane : SetBits(once ? operation.lanes & -operation.lanes : operation.lanes)) {
    const BulkCopy copy = bulk_copy_of(operation.instruction(), operation.data->sources.data(), lane);
    waiting_.push_back({operation, lane, copy, homes_[operation.warp], now() + config().tma.start_cycles});
    if (copy.mode.dimensions != 0) monitor().check_copy(operation, lane, copy, nullptr, nullptr);
  }
  stay_awake();
}

void TmaUnit::prepare(Job& job) {
  static constexpr TensorMapBytes kNoMap{};
  const TensorMapBytes* map = job.copy.mode.dimensions != 0 ? find_map(job) : &kNoMap;
  if (map == nullptr) return;
  job.plan = plan_copy(job.copy, *map);
  monitor().check_copy(job.operation, job.lane, job.copy, map, &*job.plan);
  job.undelivered = job.copy.mode.route == BulkRoute::kPrefetch ? 0 : job.plan->granules.size();
  job.ready_at = std::max(job.ready_at, next_start_);
  next_start_ = std::max(job.ready_at, now()) + config().tma.interval;
  ++copies_;
  bytes_ += job.undelivered * kGranuleBytes;
  fetch_.reset();
}

const TensorMapBytes* TmaUnit::find_map(const Job& job) {
  const std::uint64_t address = job.copy.far / kHalfMapBytes * kHalfMapBytes;
  if (!fetch_) {
    if (const auto known = std::ranges::find(maps_, address, &Map::address); known != maps_.end())
      return &known->bytes;
    fetch_ = MapFetch{{address}};
    ++map_misses_;
  }
  if (fetch_->sent < 2) {
    stay_awake();
    if (!line_is_free()) return nullptr;
    const std::uint64_t half = address + std::uint64_t{fetch_->sent} * kHalfMapBytes;
    send_line({.address = half / kLineBytes * kLineBytes,
               .id = static_cast<std::uint16_t>(kFirstMapId + fetch_->sent++),
               .sectors = static_cast<std::uint8_t>(3 << half % kLineBytes / kSectorBytes)});
  }
  if (fetch_->received < 2) return nullptr;
  if (!fetch_->is_stale) {
    if (maps_.size() >= config().tma.maps) maps_.erase(maps_.begin());
    maps_.push_back(fetch_->map);
  }
  return &fetch_->map.bytes;
}

void TmaUnit::walk(Job& job) {
  if (const Cycle turn = std::max(job.ready_at, next_request_); turn > now()) return wake_by(turn);
  const std::span<const Granule> rest = std::span(job.plan->granules).subspan(job.walked);
  if (!rest.empty()) {
    Piece piece{&job, static_cast<std::uint32_t>(job.walked), 1};
    const auto joins = [&](const Granule& next) {
      return (next.bytes == 0) == (rest[0].bytes == 0) &&
             (next.bytes == 0 || next.far / kLineBytes == rest[0].far / kLineBytes);
    };
    while (piece.count < std::min<std::size_t>(rest.size(), kLineGranules) && joins(rest[piece.count]))
      ++piece.count;
    if (!request(piece)) return;
    job.walked += piece.count;
    next_request_ = now() + config().tma.line_interval;
  }
  stay_awake();
  if (job.walked < job.plan->granules.size()) return;
  active_.splice(active_.end(), waiting_, waiting_.begin());
  settle(job);
}

// After a refusal, whatever frees the way wakes the block.
bool TmaUnit::request(Piece piece) {
  const Job& job = *piece.job;
  const auto granules = std::span(job.plan->granules).subspan(piece.first, piece.count);
  const BulkRoute route = job.copy.mode.route;
  const bool is_inside = granules[0].bytes != 0;
  if (!is_inside && route == BulkRoute::kPrefetch) return true;
  if ((!is_inside || reads_banks(job.copy)) && loads_.size() + reads_.in_use() >= kMostLoads) return false;
  if (!is_inside) {
    Load& load = loads_.emplace_back(Load{.piece = piece, .ranks = job.copy.ranks});
    for (unsigned index = 0; index < piece.count; ++index)
      convert_loaded(*job.plan, granules[index], &load.bytes[index * kGranuleBytes]);
    return true;
  }
  if (reads_banks(job.copy)) {
    if (bank_o.pushed() != nullptr) stay_awake();
    if (!bank_is_free()) return false;
    LsuRequest& read = bank_o.push() = {.tag = static_cast<std::uint8_t>(kMostTags + reads_.add(piece)),
                                        .space = Space::kShared,
                                        .bytes = kGranuleBytes,
                                        .lanes = static_cast<LaneMask>(low_bits(piece.count)),
                                        .shared_base = job.home.shared_base};
    for (unsigned lane = 0; lane < piece.count; ++lane)
      read.addresses[lane] = (route == BulkRoute::kStore ? granules[lane].offset : granules[lane].far) &
                             kSharedAddressMask & -kGranuleBytes;
    return true;
  }
  if (line_o.pushed() != nullptr) stay_awake();
  if (lines_.in_use() >= config().tma.lines_in_flight || !line_is_free()) return false;
  LineRequest& line = send_line({.address = granules[0].far / kLineBytes * kLineBytes,
                                 .op = route == BulkRoute::kLoad ? LineOp::kRead : LineOp::kPrefetch});
  if (route == BulkRoute::kLoad) line.id = lines_.add(piece);
  for (const Granule& granule : granules) line.sectors |= bit(granule.far % kLineBytes / kSectorBytes);
  return true;
}

void TmaUnit::take_reply(const LineReply& reply) {
  if (reply.id >= kFirstMapId) {
    const unsigned offset = (reply.id - kFirstMapId) * kHalfMapBytes;
    std::copy_n(&reply.data[(fetch_->map.address + offset) % kLineBytes], kHalfMapBytes,
                &fetch_->map.bytes[offset]);
    ++fetch_->received;
    return;
  }
  const Piece piece = lines_.take(reply.id);
  Job& job = *piece.job;
  Load& load = loads_.emplace_back(Load{.piece = piece, .ranks = job.copy.ranks});
  for (unsigned index = 0; index < piece.count; ++index) {
    const Granule& granule = job.plan->granules[piece.first + index];
    std::uint8_t* bytes = &load.bytes[index * kGranuleBytes];
    std::copy_n(&reply.data[granule.far % kLineBytes & -kGranuleBytes], kGranuleBytes, bytes);
    convert_loaded(*job.plan, granule, bytes);
  }
}

void TmaUnit::take_from_banks(const LsuResult& result) {
  if (!result.done) return;
  if (result.tag < kMostTags) {
    Job& job = *writes_.take(result.tag).job;
    --job.open_here;
    return settle(job);
  }
  const Piece piece = reads_.take(result.tag - kMostTags);
  Load& load = loads_.emplace_back(Load{.piece = piece, .ranks = piece.job->copy.ranks});
  for (unsigned word = 0; word < 4 * piece.count; ++word)
    std::memcpy(&load.bytes[4 * word], &result.data[word % 4][word / 4], 4);
}

// In a cycle, to this block and to one other. The last packet to each block carries the signal.
void TmaUnit::deliver(Load& load) {
  Job& job = *load.piece.job;
  const ClusterPlace& cluster = job.home.cluster;
  const auto write = [&] {
    return bank_write(job.copy, *job.plan,
                      std::span(job.plan->granules).subspan(load.piece.first, load.piece.count), load.bytes);
  };
  load.ranks &= low_bits(cluster.blocks);
  if ((load.ranks & bit(cluster.rank)) != 0 && writes_.in_use() < kMostTags && bank_is_free()) {
    LsuRequest& request = bank_o.push() = write();
    request.tag = writes_.add(load.piece);
    request.shared_base = job.home.shared_base;
    ++job.open_here;
    load.ranks &= ~bit(cluster.rank);
  }
  if (const unsigned others = load.ranks & ~bit(cluster.rank);
      others != 0 && packets_.in_use() < kLsuTags && remote_o.ready()) {
    ClusterPacket& packet = remote_o.push() = packet_to(cluster, std::countr_zero(others));
    packet.access = write();
    packet.access.tag = packets_.add(load.piece);
    // On the chip the crossbar copies a multicast's lines, so they take no room between the SMs.
    packet.repeats = job.copy.mode.multicast;
    packet.flits = packet.repeats ? 1 : flits_of(packet.access);
    packet.signals = job.undelivered == load.piece.count;
    if (packet.signals)
      packet.signal = {.address = job.copy.mbarrier & kSharedAddressMask,
                       .bytes = -static_cast<std::int32_t>(job.plan->granules.size() * kGranuleBytes)};
    ++job.open_afar;
    load.ranks &= ~bit(packet.to_rank);
  }
  if (load.ranks != 0) return;
  job.undelivered -= load.piece.count;
  loads_.pop_front();
  settle(job);
}

// A store is over when the bus has taken its last line: what the SM does later comes behind it.
void TmaUnit::store(Load& load) {
  Job& job = *load.piece.job;
  if (!line_is_free()) return;
  const auto granules = std::span(job.plan->granules).subspan(load.piece.first, load.piece.count);
  if (granules[0].bytes != 0) {
    LineRequest& line = send_line({.address = granules[0].far / kLineBytes * kLineBytes,
                                   .op = job.copy.mode.reduces ? LineOp::kReduce : LineOp::kWrite,
                                   .cache = CachePolicy::kBypassL1,
                                   .atomic_op = job.copy.mode.op,
                                   .atomic_type = job.plan->type,
                                   .atomic_bytes = job.plan->element_bytes});
    for (unsigned index = 0; index < granules.size(); ++index) {
      const unsigned first = granules[index].far % kLineBytes & -kGranuleBytes;
      std::copy_n(&load.bytes[index * kGranuleBytes], kGranuleBytes, &line.data[first]);
      line.sectors |= bit(first / kSectorBytes);
      line.byte_enables[first / kSectorBytes] |= low_bits(granules[index].bytes) << first % kSectorBytes;
    }
  }
  job.undelivered -= load.piece.count;
  job.last_line = lines_sent_;
  loads_.pop_front();
  settle(job);
}

// A copy comes to ending_ once to signal its own block, and again when the other blocks have answered.
void TmaUnit::settle(Job& job) {
  const bool has_landed =
      job.walked == job.plan->granules.size() && job.undelivered == 0 && job.open_here == 0;
  const bool signals = !job.signalled && job.copy.mode.route != BulkRoute::kStore;
  if (!has_landed || job.ends_at != kNever || (!signals && job.open_afar != 0)) return;
  job.ends_at = now() + (job.signalled ? 0 : signals ? config().tma.end_cycles : config().tma.store_cycles);
  ending_.push(job.ends_at, &job);
}

void TmaUnit::end(Job& job) {
  const Fifo<LineRequest>& unsent = line_o.queue();
  if (lines_sent_ - job.last_line < unsent.size() + unsent.popped_now()) return;
  const BulkRoute route = job.copy.mode.route;
  const bool writes_here = (route == BulkRoute::kLoad || route == BulkRoute::kBetweenBlocks) &&
                           (job.copy.ranks & bit(job.home.cluster.rank)) != 0;
  if (writes_here && !job.signalled) {
    if (!signal_o.ready()) return;
    signal_o.push({.address = (job.home.shared_base + job.copy.mbarrier) & kSharedAddressMask,
                   .bytes = -static_cast<std::int32_t>(job.plan->granules.size() * kGranuleBytes)});
  }
  ending_.pop();
  job.signalled = true;
  job.ends_at = kNever;
  if (job.open_afar != 0) return;
  const LightOperation operation = job.operation;
  active_.remove_if([&](const Job& each) { return &each == &job; });
  const auto is_sibling = [&](const Job& each) { return each.operation.data == operation.data; };
  if (std::ranges::none_of(active_, is_sibling) && std::ranges::none_of(waiting_, is_sibling))
    finish(operation, 0);
}

void TmaUnit::check_inputs() const {
  started_.note(start_i.read());
  if (const LightOperation* operation = operation_i.peek()) {
    started_.require(bit(operation->warp), "operation_i");
    require(operation->instruction().action == Action::kBulkCopy, "operation_i", "op.word is no bulk copy");
  }
  if (const LineReply* reply = reply_i.peek()) {
    require(reply->id >= kFirstMapId ? fetch_ && fetch_->received < fetch_->sent : lines_.holds(reply->id),
            "reply_i", "no request with this id waits for a reply");
  }
  unsigned ended = kLsuTags;
  for (const LsuResult& result : bank_i.read()) {
    require(result.tag != ended &&
                (result.tag < kMostTags ? writes_.holds(result.tag) : reads_.holds(result.tag - kMostTags)),
            "bank_i", "this tag is not in use");
    if (result.done) ended = result.tag;
  }
  for (const LsuResult& result : remote_i.read())
    require(packets_.holds(result.tag), "remote_i", "this tag is not in use");
}

void TmaUnit::show(SignalSink& sink) const {
  sink.bits("copies_waiting", 16, waiting_.size());
  sink.bits("copies_in_flight", 16, active_.size());
  sink.bits("lines_in_flight", 16, lines_.in_use());
  sink.bits("map_miss", 1, fetch_.has_value());
}

void TmaUnit::report(Counters& counters) const {
  counters.add("tma_copies", copies_);
  counters.add("tma_bytes", bytes_);
  counters.add("tma_map_misses", map_misses_);
}

}  // namespace heddle
