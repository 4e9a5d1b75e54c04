#include "testbench/tools/report/report_data.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <numeric>
#include <set>
#include <utility>

#include "isa/machine/disassemble.h"
#include "systemc/sm/origin_view.h"
#include "systemc/trace/json_text.h"
#include "systemc/trace/kernel_name.h"
#include "testbench/tools/report/arithmetic.h"
#include "testbench/tools/report/source_excerpt.h"

namespace heddle {
namespace {

// Joins what `item` makes of each element, leaving out empty results.
std::string joined(const auto& elements, auto item) {
  std::string text;
  for (const auto& element : elements) {
    const std::string piece = item(element);
    if (!piece.empty()) text.append(text.empty() ? "" : ",").append(piece);
  }
  return text;
}

std::string list(const auto& elements, auto item) { return '[' + joined(elements, item) + ']'; }
std::string numbers(const auto& elements) { return fmt::format("[{}]", fmt::join(elements, ",")); }

std::string object(const auto& map) {
  return '{' +
         joined(
             map,
             [](const auto& entry) { return fmt::format("{}:{}", json_text(entry.first), entry.second); }) +
         '}';
}

std::string triple(const auto& extent) { return fmt::format("[{},{},{}]", extent.x, extent.y, extent.z); }

std::string excerpt_json(const SourceExcerpt& excerpt) {
  return fmt::format(R"({{"file":{},"lines":{}}})", json_text(excerpt.file),
                     list(excerpt.lines, [](const auto& line) {
                       return fmt::format("[{},{}]", line.first, json_text(line.second));
                     }));
}

std::string_view kind_of(const Instruction& instruction) {
  constexpr std::array kSpaces{"global", "shared", "local", "generic", "constant"};
  constexpr std::array<std::string_view, kUnitCount> kUnits{
      "integer", "multiply", "FP32",   "FP16",     "move",   "uniform", "FP64",   "SFU",
      "tensor",  "shuffle",  "system", "constant", "memory", "texture", "control"};
  if (instruction.action == Action::kMbarrier) return "mbarrier";
  if (instruction.action == Action::kWarpgroup) return "tensor";
  if (instruction.action == Action::kMemory)
    return kSpaces.at(static_cast<unsigned>(instruction.access.space));
  return kUnits[static_cast<unsigned>(instruction.unit)];
}

// What an access does beyond a plain load or store.
std::string_view role_of(const Instruction& instruction) {
  if (instruction.action == Action::kBulkCopy) return "copy";
  if (instruction.action != Action::kMemory) return "";
  const AccessKind kind = instruction.access.kind;
  if (kind == AccessKind::kCopyAsync) return "copy";
  return kind == AccessKind::kAtomic || kind == AccessKind::kReduce ? "atomic" : "";
}

std::string occasion_json(const Occasion& occasion) {
  return fmt::format(R"("cycle":{},"sm":{},"slot":{},"block":{},"warp":{})", occasion.cycle, occasion.sm,
                     occasion.slot, triple(occasion.block), occasion.warp_in_block);
}

// One sample for each of the highest few costs, the dearest first.
std::string accesses_json(const std::vector<AccessSample>& samples) {
  constexpr std::size_t kMaxShown = 3;
  std::map<unsigned, const AccessSample*, std::greater<>> by_cost;
  for (const AccessSample& sample : samples) by_cost.try_emplace(sample.sectors + sample.wavefronts, &sample);
  by_cost.erase(0);  // the run stopped before these were served
  while (by_cost.size() > kMaxShown) by_cost.erase(std::prev(by_cost.end()));
  return list(by_cost, [&](const auto& entry) {
    const AccessSample& sample = *entry.second;
    const AccessLayout& layout = sample.layout;
    const LaneMask lanes = layout.line_lanes;
    // Addresses go as offsets from a round base, since JavaScript's numbers hold only 53 bits.
    std::uint64_t base = ~std::uint64_t{0};
    for (unsigned lane : SetBits(lanes))
      base = std::min(base, layout.line_addresses[lane] & ~std::uint64_t{127});
    LaneAddresses offsets{};
    for (unsigned lane : SetBits(lanes)) offsets[lane] = layout.line_addresses[lane] - base;
    std::string json = fmt::format(R"({{{},"sectors":{},"wavefronts":{})", occasion_json(sample.occasion),
                                   sample.sectors, sample.wavefronts);
    if (lanes != 0)
      json += fmt::format(R"(,"lanes":{},"local":{},"base":"{:#x}","offsets":{})", lanes, layout.local, base,
                          numbers(offsets));
    if (!layout.groups.empty()) {
      json += fmt::format(R"(,"shared":{},"groups":{})", numbers(layout.shared_addresses),
                          list(layout.groups, [](const auto& group) { return numbers(group); }));
    }
    return json + '}';
  });
}

std::string branch_json(const BranchSample& sample) {
  return fmt::format(R"({{{},"before":{},"after":{},"split":{},"next":{},"stack":{}}})",
                     occasion_json(sample.occasion), sample.before, sample.after, sample.split,
                     sample.next_pc, list(sample.entries, [](const PathTable::Entry& entry) {
                       return fmt::format("[{},{},{},{}]", static_cast<unsigned>(entry.kind), entry.target,
                                          entry.lanes, entry.other);
                     }));
}

std::string instructions_json(const LaunchProfile& launch) {
  // A very long kernel keeps the samples of its busiest instructions.
  constexpr std::size_t kMaxSampled = 1500;
  std::multiset<std::uint64_t, std::greater<>> weights;
  const auto weight = [](const InstructionProfile& profile) {
    return profile.sectors + profile.wavefronts + profile.splits;
  };
  for (const InstructionProfile& profile : launch.instructions) weights.insert(weight(profile));
  const std::uint64_t least = weights.size() > kMaxSampled ? *std::next(weights.begin(), kMaxSampled) : 0;

  std::size_t sampled = 0;
  return list(launch.instructions, [&](const InstructionProfile& profile) -> std::string {
    if (profile.executions == 0 && profile.cycles == StateCycles{}) return "";
    const std::size_t pc = &profile - launch.instructions.data();
    const bool keep = weight(profile) > least || (weight(profile) == least && sampled < kMaxSampled);
    if (keep && !(profile.accesses.empty() && profile.branches.empty())) ++sampled;
    // In the order of TALLIES in page/model.js.
    const std::uint64_t turns = std::min(profile.replays, profile.same_word_turns);
    const std::array tallies{profile.executions, profile.active_lanes,     profile.working_lanes,
                             profile.requests,   profile.sectors,          profile.least_sectors,
                             profile.wavefronts, profile.replays - turns,  turns,
                             profile.splits,     profile.awaited,          profile.stranded,
                             profile.lines,      profile.same_word_sectors};
    return fmt::format("[{},{},{},{},{}]", pc, fmt::join(tallies, ","), numbers(profile.cycles),
                       keep ? accesses_json(profile.accesses) : "[]",
                       keep ? list(profile.branches, branch_json) : "[]");
  });
}

// Each slot's commonest state in each bucket, as a letter, and the cycles of each state over all slots.
std::string overview_json(const WarpTimeline& timeline) {
  std::vector<StateCycles> totals(WarpTimeline::kBuckets);
  std::vector<std::string> rows(timeline.slots());
  for (unsigned slot = 0; slot < timeline.slots(); ++slot) {
    for (const StateCycles& bucket : timeline.buckets(slot)) {
      StateCycles& total = totals[rows[slot].size()];
      std::ranges::transform(total, bucket, total.begin(), std::plus());
      const auto commonest = std::ranges::max_element(bucket);
      const bool idle =
          2 * std::accumulate(bucket.begin(), bucket.end(), Cycle{0}) < timeline.bucket_cycles();
      rows[slot] += idle ? ' ' : static_cast<char>('a' + (commonest - bucket.begin()));
    }
  }
  return fmt::format(R"({{"bucket":{},"rows":{},"totals":{}}})", timeline.bucket_cycles(),
                     list(rows, json_text),
                     list(totals, [](const StateCycles& total) { return numbers(total); }));
}

// Events are rows of numbers in one flat list, with each cycle as a step from the row before.
std::string timeline_json(const WarpTimeline& timeline, Cycle length) {
  std::int64_t last = 0;
  const auto step = [&](Cycle cycle) {
    return static_cast<std::int64_t>(cycle) - std::exchange(last, cycle);
  };
  const std::string waits = list(timeline.waits(), [&](const WarpTimeline::Wait& wait) {
    return fmt::format("{},{},{},{},{}", step(wait.start), wait.cycles, wait.slot, wait.state, wait.pc);
  });
  last = 0;
  const std::string issues = list(timeline.issues(), [&](const WarpTimeline::Issue& issue) {
    return fmt::format("{},{},{},{},{},{},{},{},{},{}", step(issue.cycle), issue.slot, issue.pc,
                       ~issue.active, issue.active ^ issue.working, issue.read, issue.accessed, issue.written,
                       issue.sectors, issue.wavefronts);
  });
  const std::string stays = list(timeline.stays(), [](const WarpTimeline::Stay& stay) {
    return fmt::format("[{},{},{},{},{}]", stay.slot, stay.start, stay.end, triple(stay.block),
                       stay.warp_in_block);
  });
  const CycleWindow& detailed = timeline.detailed();
  const bool whole = detailed.first == 0 && detailed.end >= length;
  return fmt::format(R"({{"sm":{},"first":{},"end":{},"stays":{},"waits":{},"issues":{},"overview":{}}})",
                     timeline.sm(), std::min(detailed.first, length), std::min(detailed.end, length), stays,
                     waits, issues, whole ? "null" : overview_json(timeline));
}

}  // namespace

std::string gpu_json(const GpuConfig& config) {
  std::vector<std::string> states;
  for (unsigned stall = 0; stall < kStallCount; ++stall)
    states.emplace_back(name_of(static_cast<Stall>(stall)));
  states.emplace_back("issuing");
  const L2Config& l2 = config.memory.l2;
  const CrossbarConfig& crossbar = config.memory.crossbar;
  const SharedMemoryConfig& shared = config.lsu.shared;
  return fmt::format(
      R"({{"name":{},"product":{},"sms":{},"schedulers":{},"issueInterval":{},"clockHz":{},"lockstep":{},)"
      R"("banks":{},"wavefrontCycles":{},"bySectors":{},"hasL1":{},"hasL2":{},"l2Peak":{},)"
      R"("dramPeak":{},"peaks":{},"states":{},"multicast":{},"l2ClockHz":{},)"
      R"("crossbar":{{"clusters":{},"smRequest":{},"smReply":{},"clusterRequest":{},"clusterReply":{}}}}})",
      json_text(config.name), json_text(config.chip.product), config.chip.sms, config.sm.issue.schedulers,
      config.sm.issue.interval, 1e6 * config.chip.sm_clock_mhz, config.sm.divergence == Divergence::kLockstep,
      shared.banks, shared.wavefront_cycles, config.lsu.coalescing == Coalescing::kSectors,
      config.memory.l1.bytes != 0, l2.caches_global, 1e6 * l2.clock_mhz * l2.slices * l2.read_rate,
      config.memory.dram_bytes_per_second(), object(peak_operations(config)), list(states, json_text),
      shared.multicast, 1e6 * l2.clock_mhz, crossbar.clusters, crossbar.sm_request_rate,
      crossbar.sm_reply_rate, crossbar.cluster_request_rate, crossbar.cluster_reply_rate);
}

std::string kernel_json(const Kernel& kernel) {
  const std::vector<SourceExcerpt> sources = source_excerpts(kernel);
  const std::string code = list(kernel.code, [&](const Instruction& instruction) {
    const Origin& origin = kernel.origins[instruction.origin];
    const auto source = std::ranges::find(sources, origin.source_file, &SourceExcerpt::file);
    const std::string text = origin.sass_text.empty() ? disassemble(instruction, kernel) : origin.sass_text;
    return fmt::format(R"([{},"{}","{}",{},{},{},{},{}])", json_text(text), kind_of(instruction),
                       role_of(instruction), bytes_per_address(instruction), origin.ptx_line,
                       source == sources.end() ? -1 : source - sources.begin(), origin.source_line,
                       json_text(short_sass_address(kernel, origin)));
  });
  return fmt::format(R"({{"name":{},"isSass":{},"code":{},"ptx":{},"sources":{}}})",
                     json_text(plain_kernel_name(kernel.name)), kernel.kind == CodeKind::kSass, code,
                     excerpt_json(ptx_excerpt(kernel)), list(sources, excerpt_json));
}

std::string launch_json(const LaunchProfile& launch, std::size_t kernel) {
  const LaunchStats& stats = launch.stats;
  const Occupancy& occupancy = stats.occupancy;
  const Cycle length = stats.end_cycle - stats.start_cycle;
  const HotLines::Hottest hottest = launch.hot_lines.hottest();
  return fmt::format(
      R"({{"number":{},"kernel":{},"finished":{},"grid":{},"block":{},"registers":{},"sharedBytes":{},)"
      R"("localBytes":{},"cycles":{},"length":{},"smCycles":{},"smsUsed":{},)"
      R"("occupancy":{{"blocks":{},"warps":{},"maxWarps":{},"limit":{},"byLimit":{}}},)"
      R"("hotLine":{{"l2Cycles":{:.0f},"pc":{}}},"counters":{},"operations":{},"instructions":{},"timeline":{}}})",
      stats.launch, kernel, stats.finished, triple(stats.grid), triple(stats.block),
      stats.registers_per_thread, stats.shared_bytes, stats.local_bytes, stats.cycles, length,
      stats.sm_active_cycles, stats.sms_used, occupancy.blocks_per_sm, occupancy.warps_per_sm,
      occupancy.max_warps_per_sm, json_text(occupancy.limit), object(occupancy.blocks_by_limit),
      hottest.l2_cycles, hottest.pc, object(stats.counters), object(operations_of(launch)),
      instructions_json(launch), launch.timeline ? timeline_json(*launch.timeline, length) : "null");
}

}  // namespace heddle
