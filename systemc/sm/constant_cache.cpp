#include "systemc/sm/constant_cache.h"

#include <algorithm>
#include <cstring>

#include "systemc/sm/pipeline.h"

namespace heddle {

// Its pipeline has room for a load in each cycle of the longest latency.
ConstantCacheState::ConstantCacheState(const SmContext& context)
    : settings_(context.config.constant_cache),
      finished_(settings_.latency + kWarpSize * settings_.replay_cycles),
      tags_(settings_.bytes / settings_.line_bytes, settings_.ways) {}

void ConstantCache::tick() {
  for (const WarpStart& start : start_i.read()) {
    if (start.kernel.launch + 1 == launches_) continue;
    launches_ = start.kernel.launch + 1;
    tags_.invalidate();
  }
  if (const LineReply* reply = reply_i.peek()) {
    fill(*reply);
    reply_i.pop();
  }
  if (const LightOperation* load = operation_i.peek(); load != nullptr && !missing_) {
    if (free_at_ <= now() && !finished_.full()) serve(*load);
    if (finished_.full()) stay_awake();
    if (free_at_ > now()) wake_at(free_at_);
  }
  if (finished_.has_due(now()) && result_o.ready()) result_o.push({finished_.pop()});
  wake_by(finished_.next_due());
}

void ConstantCache::fill(const LineReply& reply) {
  LineTags::Way& way = tags_[reply.id];
  bytes_.resize(settings_.bytes);
  std::copy_n(&reply.data[way.line * settings_.line_bytes % kLineBytes], settings_.line_bytes,
              &bytes_[std::size_t{reply.id} * settings_.line_bytes]);
  way.pending = missing_ = false;
}

void ConstantCache::serve(const LightOperation& load) {
  if (const LaneMask left = load.lanes & ~served_) {
    const unsigned lane = std::countr_zero(left);
    const auto& sources = load.data->sources;
    const std::uint64_t base = std::uint64_t{sources[1][lane]} << 32 | sources[0][lane];
    const std::uint64_t address = base + load.instruction().access.offset;
    const LineTags::Way* way = tags_.find(address / settings_.line_bytes);
    if (way == nullptr) {
      if (!line_o.ready()) return;
      const unsigned first_sector =
          address / settings_.line_bytes * settings_.line_bytes % kLineBytes / kSectorBytes;
      line_o.push(
          {.address = address / kLineBytes * kLineBytes,
           .id = static_cast<std::uint16_t>(tags_.index_of(*tags_.reserve(address / settings_.line_bytes))),
           .sectors =
               static_cast<std::uint8_t>(low_bits(settings_.line_bytes / kSectorBytes) << first_sector)});
      missing_ = true;
      ++misses_;
      return;
    }
    broadcast(load, address, *way);
  }
  free_at_ = now() + settings_.interval;
  if (served_ != load.lanes) return;
  const unsigned replays = std::max(std::exchange(trips_, 0), 1U) - 1;
  const unsigned replay_wait = std::max(settings_.replay_cycles, settings_.interval) - settings_.interval;
  finished_.push(now() + own_stages(settings_.latency, kConstantLoop) + replays * replay_wait, load);
  operation_i.pop();
  served_ = 0;
  ++loads_;
}

void ConstantCache::broadcast(const LightOperation& load, std::uint64_t address, const LineTags::Way& way) {
  const Access& access = load.instruction().access;
  std::array<std::uint32_t, kMaxResults> words{};
  std::memcpy(words.data(),
              &bytes_[std::size_t{tags_.index_of(way)} * settings_.line_bytes +
                      address % settings_.line_bytes / access.bytes * access.bytes],
              access.bytes);
  if (access.sign_extend && access.bytes == 1) words[0] = static_cast<std::int8_t>(words[0]);
  if (access.sign_extend && access.bytes == 2) words[0] = static_cast<std::int16_t>(words[0]);

  const auto& sources = load.data->sources;
  const unsigned first = std::countr_zero(load.lanes & ~served_);
  LaneMask same = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    same |= LaneMask{sources[0][lane] == sources[0][first] && sources[1][lane] == sources[1][first]} << lane;
  }
  for (unsigned word = 0; word < access.data_words(); ++word) {
    Row row;
    row.fill(words[word]);
    merge_lanes(row, same, load.data->results[word]);
  }
  served_ |= same & load.lanes;
  ++trips_;
  ++reads_;
}

void ConstantCache::check_inputs() const {
  const LightOperation* load = operation_i.peek();
  require(load == nullptr || (load->instruction().action == Action::kMemory &&
                              load->instruction().access.space == Space::kConstant),
          "operation_i", "op.word is no load from constant memory");
  const LineReply* reply = reply_i.peek();
  require(reply == nullptr || tags_.is_pending(reply->id), "reply_i",
          "no request with this id waits for a reply");
}

void ConstantCache::show(SignalSink& sink) const {
  sink.bits("served_lanes", kWarpSize, served_);
  sink.bits("missing", 1, missing_);
}

void ConstantCache::report(Counters& counters) const {
  counters.add("constant_load_requests", loads_);
  counters.add("constant_load_addresses", reads_);
  counters.add("constant_cache_misses", misses_);
}

}  // namespace heddle
