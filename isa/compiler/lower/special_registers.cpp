#include <cstddef>

#include "isa/compiler/lower/translator.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

using enum SpecialRegister;

constexpr std::pair<std::string_view, SpecialRegister> kVarying[] = {{"%laneid", kLane},
                                                                     {"%warpid", kWarpSlot},
                                                                     {"%smid", kSm},
                                                                     {"%lanemask_eq", kLanesEqual},
                                                                     {"%lanemask_lt", kLanesLess},
                                                                     {"%lanemask_le", kLanesLessEqual},
                                                                     {"%lanemask_gt", kLanesGreater},
                                                                     {"%lanemask_ge", kLanesGreaterEqual},
                                                                     {"%clock", kClockLow},
                                                                     {"%clock_hi", kClockHigh},
                                                                     {"%globaltimer_lo", kNanosecondsLow},
                                                                     {"%globaltimer_hi", kNanosecondsHigh}};

// %envreg1 is the high word of the grid barrier's address, and %envreg2 the low one.
constexpr std::pair<std::string_view, std::uint32_t> kFixed[] = {
    {"%nsmid", offsetof(LaunchConstants, sm_count)},
    {"%nwarpid", offsetof(LaunchConstants, warp_slots)},
    {"%dynamic_smem_size", offsetof(LaunchConstants, dynamic_shared_bytes)},
    {"%total_smem_size", offsetof(LaunchConstants, total_shared_bytes)},
    {"%aggr_smem_size", offsetof(LaunchConstants, aggregate_shared_bytes)},
    {"%envreg1", offsetof(LaunchConstants, workspace_address) + 4},
    {"%envreg2", offsetof(LaunchConstants, workspace_address)}};

std::optional<Operand> read_coordinate(Translator& translator, const ptx::Operand& operand) {
  const std::string_view name = operand.name;
  if (name != "%tid" && name != "%ctaid" && name != "%ntid" && name != "%nctaid") return std::nullopt;
  const auto axis = static_cast<std::uint32_t>(std::string_view("xyzwrgba").find(operand.component) % 4);
  if (axis == 3) return immediate(0);
  if (name == "%ntid") return ir::constant(offsetof(LaunchConstants, block) + 4 * axis);
  if (name == "%nctaid") return ir::constant(offsetof(LaunchConstants, grid) + 4 * axis);
  const auto first = static_cast<std::uint32_t>(name == "%tid" ? kThreadX : kBlockX);
  return translator.special(static_cast<SpecialRegister>(first + axis));
}

// The driver's scratch space in shared memory, through which cooperative groups join several warps. Only a
// kernel that asks for it has one.
WordPair reserved_shared(Translator& translator, std::string_view name) {
  static const ptx::Variable kScratch{.type_bytes = 1, .alignment = 16, .elements = 1024};
  if (name.ends_with("_cap")) return immediate_pair(kScratch.bytes());
  Context& context = translator.context();
  const WordPair place = immediate_pair(context.shared_address(context.module, kScratch) +
                                        (name.ends_with("_end") ? kScratch.bytes() : 0));
  return translator.knows_clusters() ? translator.in_own_block(place[0]) : place;
}

}  // namespace

WordPair read_special_register(Translator& translator, const ptx::Operand& operand) {
  const std::string_view name = operand.name;
  if (const auto coordinate = read_coordinate(translator, operand))
    return WordPair{*coordinate, immediate(0)};
  for (const auto& [spelling, which] : kVarying) {
    if (name == spelling) return WordPair{translator.special(which), immediate(0)};
  }
  for (const auto& [spelling, offset] : kFixed) {
    if (name == spelling) return WordPair{ir::constant(offset), immediate(0)};
  }
  if (name == "%clock64") return WordPair{translator.special(kClockLow), translator.special(kClockHigh)};
  if (name == "%globaltimer")
    return WordPair{translator.special(kNanosecondsLow), translator.special(kNanosecondsHigh)};
  if (name == "%gridid") return constant_pair(offsetof(LaunchConstants, grid_id));
  if (name == "%heddle_services") return constant_pair(offsetof(LaunchConstants, services_address));
  if (name.starts_with("%reserved_smem_offset_")) return reserved_shared(translator, name);
  if (name.find("cluster") != std::string_view::npos)
    return WordPair{read_cluster_register(translator, operand), immediate(0)};
  // No profiler sets up %pm0 to %pm7, no kernel is part of a device graph, and the other %envreg are unused.
  return immediate_pair(0);
}

}  // namespace heddle::lower
