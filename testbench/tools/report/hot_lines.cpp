#include "testbench/tools/report/hot_lines.h"

#include <algorithm>
#include <utility>

#include "isa/support/bits.h"

namespace heddle {

void HotLines::Vote::cast(std::uint64_t key, double weight) {
  lead += key == leader ? weight : -weight;
  if (lead < 0) *this = {key, -lead};
}

void HotLines::add(const AccessShape& shape, std::uint32_t pc, const L2Config& l2) {
  constexpr std::size_t kBuckets = 1021;  // a prime, so that strides spread out
  if (!shape.decoded().is_atomic()) return;
  const bool is_float = shape.decoded().access.atomic_type > AtomicType::kSigned;
  const unsigned chained_rate = is_float ? l2.chained_float_rate : l2.chained_integer_rate;
  for (const CoalescedLine& line : shape.lines()) {
    if (line.local) continue;
    buckets_.resize(kBuckets);
    Bucket& bucket = buckets_[line.line / kLineBytes % kBuckets];
    // As L2Slice::book_write charges it.
    const unsigned sectors = count_ones(line.sectors);
    const bool chained = std::exchange(bucket.last_sectors, line.sectors) == line.sectors && sectors == 1;
    const double cycles = 1.0 * sectors * kSectorBytes / (chained ? chained_rate : l2.atomic_rate);
    bucket.line.cast(line.line, cycles);
    bucket.pc.cast(pc, cycles);
  }
}

HotLines::Hottest HotLines::hottest() const {
  if (buckets_.empty()) return {};
  const Bucket& bucket =
      *std::ranges::max_element(buckets_, {}, [](const Bucket& each) { return each.line.lead; });
  return {bucket.line.lead, static_cast<std::uint32_t>(bucket.pc.leader)};
}

}  // namespace heddle
