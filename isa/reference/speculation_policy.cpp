#include "isa/reference/speculation_policy.h"

#include <algorithm>

namespace heddle::reference {
namespace {

constexpr std::uint64_t kBatchesBetweenRests = 32;  // while they pay

}  // namespace

double SpeculationPolicy::measure(const Mark& from, const Mark& to) {
  const std::uint64_t instructions = to.instructions - from.instructions;
  block_size_ = divide_up(instructions, to.blocks - from.blocks);
  return std::chrono::duration<double>(to.time - from.time).count() / static_cast<double>(instructions);
}

Speculation::Batch SpeculationPolicy::run(std::uint64_t now, std::uint64_t first, std::uint64_t budget) {
  const Mark start{.instructions = now, .blocks = first};
  if (now - rest_start_.instructions >= kShortestRest) pace_to_beat_ = measure(rest_start_, start);
  const Speculation::Batch batch = speculation_.run(first, budget, block_size_);
  if (batch.blocks == 0 && !batch.failed) return batch;

  rest_start_ = {.instructions = now + batch.counts.warp_instructions, .blocks = first + batch.blocks};
  const bool paid = batch.blocks != 0 && measure(start, rest_start_) < pace_to_beat_;
  if (!batch.failed && batch.counts.warp_instructions < kShortestRest) return batch;  // too short to tell
  rest_ = paid || is_eager_ ? kShortestRest : std::min(4 * rest_, kLongestRest);
  if (batch.failed || !paid || ++batches_ % kBatchesBetweenRests == 0)
    due_ = rest_start_.instructions + rest_;
  return batch;
}

}  // namespace heddle::reference
