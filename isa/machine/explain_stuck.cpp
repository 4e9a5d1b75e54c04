#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <tuple>

#include "isa/machine/fault.h"
#include "isa/machine/places.h"

namespace heddle {
namespace {

using Entry = PathTable::Entry;

constexpr std::size_t kMostGroups = 24;
constexpr std::size_t kMostBlocks = 3;

// What an entry's lanes wait for; empty if none waits there.
std::string parked_text(const Kernel& kernel, const Entry& entry) {
  const auto text = [&](LaneMask lanes, std::uint32_t pc, const std::string& reason) {
    return lanes == 0 ? "" : fmt::format("lanes {:#010x} wait at {} {}", lanes, ptx_line(kernel, pc), reason);
  };
  switch (entry.kind) {
    case PathTable::Kind::kReconvergence:
      return text(entry.other, entry.target,
                  fmt::format("to meet lanes {:#010x}", entry.lanes & ~entry.other));
    case PathTable::Kind::kReady:
      return text(entry.lanes, entry.target, "for their turn");
    case PathTable::Kind::kAtWarpSync:
      return text(entry.lanes, entry.target - 1,
                  fmt::format("for lanes {:#010x}", entry.other & ~entry.lanes));
    case PathTable::Kind::kAtBarrier:
      return text(entry.lanes, entry.target - 1, "for the rest of the warp to reach a barrier");
  }
  return "";
}

std::string state_text(const StuckWarp& stuck) {
  const Kernel& kernel = *stuck.warp.launch->kernel;
  std::string text = "each path waits for another";
  if (stuck.active != 0 || !stuck.waits_for.empty()) {
    text = fmt::format("at {}, lanes {:#010x}, {}", ptx_line(kernel, stuck.pc), stuck.active,
                       stuck.waits_for.empty() ? "still running" : "waiting for " + stuck.waits_for);
  }
  for (const Entry& entry : stuck.entries) {
    if (const std::string parked = parked_text(kernel, entry); !parked.empty()) text += "\n    " + parked;
  }
  return text;
}

// Warps that are in the same state.
struct Group {
  std::string state;
  const Kernel* kernel = nullptr;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint64_t> warps_by_block;  // z, y, x

  std::string members() const {
    std::string text;
    std::size_t listed = 0;
    for (const auto& [block, warps] : warps_by_block) {
      if (listed == kMostBlocks)
        return fmt::format("{}; warps of {} more blocks", text, warps_by_block.size() - listed);
      const auto [z, y, x] = block;
      text += fmt::format("{}block {} {}", listed++ == 0 ? "" : "; ", coordinates_text({x, y, z}),
                          warps_text(warps));
    }
    return text;
  }
};

std::vector<Group> group_alike(const std::vector<StuckWarp>& warps) {
  std::vector<Group> groups;
  std::map<std::pair<const Kernel*, std::string>, std::size_t> index;
  for (const StuckWarp& stuck : warps) {
    const Kernel* kernel = stuck.warp.launch->kernel.get();
    const auto [entry, is_new] = index.try_emplace({kernel, state_text(stuck)}, groups.size());
    if (is_new) groups.push_back({entry->first.second, kernel});
    const Dim3 block = stuck.warp.block_index;
    groups[entry->second].warps_by_block[{block.z, block.y, block.x}] |= bit(stuck.warp.warp_in_block);
  }
  return groups;
}

// The atomic or volatile read in the innermost loop around `pc` that has one.
std::optional<std::uint32_t> polling_read(const Kernel& kernel, std::uint32_t pc) {
  for (std::uint32_t end = pc; end < kernel.code.size(); ++end) {
    const Instruction& branch = kernel.code[end];
    if (branch.action != Action::kBranch || branch.target > pc) continue;
    for (std::uint32_t at = branch.target; at < end; ++at) {
      const Instruction& instruction = kernel.code[at];
      if (instruction.action != Action::kMemory) continue;
      const Access& access = instruction.access;
      if (access.kind == AccessKind::kAtomic || (access.kind == AccessKind::kLoad && access.synchronizing))
        return at;
    }
  }
  return std::nullopt;
}

// With a lockstep stack, lanes that spin keep the warp's other lanes from running at all.
std::string starvation_note(const StuckWarp& stuck) {
  const Kernel& kernel = *stuck.warp.launch->kernel;
  const Entry* starved = nullptr;
  for (const Entry& entry : stuck.entries) {
    if (entry.kind == PathTable::Kind::kReady || entry.other != 0) starved = &entry;
  }
  const auto read = starved == nullptr ? std::nullopt : polling_read(kernel, stuck.pc);
  if (!read) return "";
  return fmt::format(
      "\n  note: a lock starves its holder in block {}, warp {}: lanes {:#010x} spin on the {} at {}, while "
      "lanes "
      "{:#010x}, which they wait for, are held at {}\n  note: this GPU runs a warp in lockstep, so a lane "
      "that "
      "leaves a loop waits until all have; release the lock inside the loop, or choose a GPU with "
      "independent "
      "thread scheduling",
      coordinates_text(stuck.warp.block_index), stuck.warp.warp_in_block, stuck.active,
      ptx_opcode(kernel, *read), ptx_line(kernel, *read),
      starved->kind == PathTable::Kind::kReady ? starved->lanes : starved->other,
      ptx_line(kernel, starved->target));
}

}  // namespace

std::string warps_text(std::uint64_t warps) {
  std::string text = count_ones(warps) == 1 ? "warp " : "warps ";
  for (const char* separator = ""; warps != 0; separator = ", ") {
    const int first = std::countr_zero(warps);
    const int last = first + std::countr_one(warps >> first) - 1;
    text += first == last ? fmt::format("{}{}", separator, first)
                          : fmt::format("{}{}-{}", separator, first, last);
    warps &= ~low_bits(last + 1);
  }
  return text;
}

KernelError explain(FaultKind kind, const std::string& headline, const std::vector<StuckWarp>& warps,
                    Divergence divergence) {
  if (warps.empty()) return {kind, "error: " + headline};
  std::string text =
      fmt::format("{}: error: {}", ptx_place(*warps.front().warp.launch->kernel, warps.front().pc), headline);
  const std::vector<Group> groups = group_alike(warps);
  const Kernel* kernel = nullptr;
  for (std::size_t index = 0; index < std::min(groups.size(), kMostGroups); ++index) {
    const Group& group = groups[index];
    if (group.kernel != kernel) text += "\n  in kernel " + plain_name(*group.kernel);
    kernel = group.kernel;
    text += fmt::format("\n  {}: {}", group.members(), group.state);
  }
  if (groups.size() > kMostGroups)
    text += fmt::format("\n  and warps in {} other states", groups.size() - kMostGroups);
  if (divergence == Divergence::kIndependent) return {kind, text};
  for (const StuckWarp& stuck : warps) {
    if (const std::string note = starvation_note(stuck); !note.empty()) return {kind, text + note};
  }
  return {kind, text};
}

std::string endless_loop_headline(const Launch& launch, std::uint64_t unstarted_blocks) {
  return fmt::format(
      "endless loop: kernel {} repeats itself, and nothing can change what it reads{}",
      plain_name(*launch.kernel),
      unstarted_blocks == 0
          ? ""
          : fmt::format("; {} more blocks cannot start until one of these ends", unstarted_blocks));
}

}  // namespace heddle
