#include "systemc/sm/async/warpgroup_unit.h"

#include <fmt/ranges.h>

#include "isa/machine/address_range.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/modifiers.h"

namespace heddle {
namespace {

constexpr unsigned kOperandBuffers = 2;  // the next product's operands are read while this one is multiplied
constexpr unsigned kMostReads = 4;
constexpr unsigned kRegisterUnit = 8;

}  // namespace

void WarpgroupUnit::tick() {
  for (const WarpStart& item : start_i.read()) start(item);
  for (const LsuResult& result : bank_i.read()) take_chunks(result);
  for (const RunValues& addends : addends_i.read()) end_step(addends);
  while (ending_.has_due(now())) {
    for (const LightOperation& operation : ending_.pop()) {
      std::vector<std::uint32_t>& groups = warps_[operation.warp].groups;
      groups.erase(groups.begin());
      finish(operation, 0);
      try_to_resume(operation.warp);
    }
  }
  for (const LightOperation& operation : operation_i.read()) accept(operation);
  if (!products_.empty() && awaited_runs_ == 0) begin_step(products_.front());
  request_chunks();
  if (resumed_ != 0) resume_o.send({std::exchange(resumed_, 0)});
  send_result();
  wake_by(ending_.next_due());
}

void WarpgroupUnit::start(const WarpStart& start) {
  const KernelDescriptor& kernel = start.kernel;
  warps_.use(start.warp) = {.shared_base = start.shared_base,
                            .shared_bytes = BlockHome::of(start).shared_bytes,
                            .block_slot = start.block_slot,
                            .in_block = start.warp_in_block,
                            .registers = static_cast<std::uint16_t>(
                                round_up(kernel.window.registers - kernel.scratch_registers, kRegisterUnit))};
  if (start.block_slot >= tenants_.size()) tenants_.resize(start.block_slot + 1);
  Tenant& tenant = tenants_[start.block_slot];
  if (start.first) {
    tenant.warps.fill(kMaxWarps);
    tenant.spare_registers = 0;
  }
  tenant.warps[start.warp_in_block] = start.warp;
}

void WarpgroupUnit::accept(const LightOperation& operation) {
  Warp& warp = warps_[operation.warp];
  const Instruction& instruction = operation.instruction();
  const Opcode opcode = opcode_of(instruction);
  if (operation.lanes == 0 || opcode == Opcode::kGmmaCommit || opcode == Opcode::kSetRegisters) {
    resumed_ |= bit(operation.warp);
    if (operation.lanes != 0 && opcode == Opcode::kSetRegisters) return set_registers(operation);
    warp.committed_groups += operation.lanes != 0;
    return finish(operation, 0);
  }
  warp.held = operation;
  if (opcode == Opcode::kGmma) {
    warp.groups.push_back(warp.committed_groups);
    warp.committed_groups += decode<WarpgroupMode>(instruction.modifiers).commits;
    warp.unmatched.push_back(operation);
    ++warp.unstarted;
    if (missing_quarters(warp).empty()) match(warp);
  }
  try_to_resume(operation.warp);
}

void WarpgroupUnit::set_registers(LightOperation operation) {
  Warp& warp = warps_[operation.warp];
  unsigned& spare = tenants_[warp.block_slot].spare_registers;
  const unsigned wanted = operation.instruction().modifiers;
  const bool fits = wanted <= warp.registers + spare;
  if (fits) spare += std::exchange(warp.registers, wanted) - wanted;
  if (operation.data == nullptr) operation.data = lane_store().take();
  operation.data->results[0].fill(fits);
  finish(operation, config().warpgroup.pool_cycles);
}

// Those of the warp's group that have not issued a product which it could join.
InlineVector<unsigned, kWarpgroupWarps> WarpgroupUnit::missing_quarters(const Warp& warp) const {
  InlineVector<unsigned, kWarpgroupWarps> missing;
  const unsigned first = warp.in_block / kWarpgroupWarps * kWarpgroupWarps;
  for (unsigned in_block = first; in_block < first + kWarpgroupWarps; ++in_block) {
    if (warps_.peek(tenants_[warp.block_slot].warps[in_block]).unmatched.empty()) missing.push_back(in_block);
  }
  return missing;
}

void WarpgroupUnit::match(const Warp& warp) {
  Product& product = products_.emplace_back();
  const unsigned first = warp.in_block / kWarpgroupWarps * kWarpgroupWarps;
  for (unsigned quarter = 0; quarter < kWarpgroupWarps; ++quarter) {
    std::vector<LightOperation>& unmatched =
        warps_[tenants_[warp.block_slot].warps[first + quarter]].unmatched;
    product.operations[quarter] = unmatched.front();
    unmatched.erase(unmatched.begin());
  }
  product.mode = decode<WarpgroupMode>(product.operations[0].instruction().modifiers);
  for (unsigned quarter = 0; !product.mode.a_in_registers && quarter < kWarpgroupWarps; ++quarter)
    list_chunks_of_a(product.mode, descriptor_in(&product.operations[quarter].data->sources[kGmmaA]), quarter,
                     product.offsets);
  list_chunks_of_b(product.mode, descriptor_in(&product.operations[0].data->sources[kGmmaB]),
                   product.offsets);
  product.chunks.resize(product.offsets.size());
  check_window(product);
}

void WarpgroupUnit::check_window(const Product& product) {
  const std::uint32_t highest = std::ranges::max(product.offsets);
  if (highest < round_up(warps_[product.operations[0].warp].shared_bytes, kSharedGranule) ||
      std::exchange(faulted_, true))
    return;
  FaultReport fault = fault_of(FaultCause::kOutOfBounds, product.operations[0], 0);
  fault.space = Space::kShared;
  fault.address = highest;
  fault_o.send(fault);
}

void WarpgroupUnit::try_to_resume(unsigned slot) {
  Warp& warp = warps_[slot];
  if (warp.held.decoded == nullptr) return;
  const Instruction& instruction = warp.held.instruction();
  if (opcode_of(instruction) == Opcode::kGmmaWait) {
    if (!warp.groups.empty() && warp.committed_groups - warp.groups.front() > instruction.modifiers) return;
    finish(warp.held, 0);
  } else if (warp.unstarted >= config().warpgroup.depth) {
    return;
  }
  warp.held = {};
  resumed_ |= bit(slot);
}

void WarpgroupUnit::request_chunks() {
  const auto end = std::next(products_.begin(), std::min<unsigned>(products_.size(), kOperandBuffers));
  const auto product = std::find_if(products_.begin(), end,
                                    [](const Product& each) { return each.requested < each.offsets.size(); });
  if (product == end || reads_.size() >= kMostReads || !bank_o.ready()) return;
  const unsigned count = std::min<unsigned>(product->offsets.size() - product->requested, kWarpSize);
  LsuRequest& request = bank_o.push() = {.tag = next_tag_,
                                         .space = Space::kShared,
                                         .bytes = sizeof(Chunk),
                                         .lanes = static_cast<LaneMask>(low_bits(count)),
                                         .shared_base = warps_[product->operations[0].warp].shared_base};
  std::copy_n(&product->offsets[product->requested], count, request.addresses.begin());
  reads_.push_back({&*product, product->requested, next_tag_++});
  product->requested += count;
  stay_awake();
}

void WarpgroupUnit::take_chunks(const LsuResult& result) {
  Read& read = *std::ranges::find(reads_, result.tag, &Read::tag);
  std::vector<Chunk>& chunks = read.product->chunks;
  for (unsigned lane : SetBits(result.lanes & low_bits(chunks.size() - read.first))) {
    for (unsigned row : SetBits(unsigned{result.rows}))
      std::memcpy(&chunks[read.first + lane][4 * row], &result.data[row][lane], 4);
  }
  read.done |= result.done;
  for (; !reads_.empty() && reads_[0].done; reads_.erase(reads_.begin()))
    reads_[0].product->received = reads_[0].first + kWarpSize;
}

void WarpgroupUnit::begin_step(Product& product) {
  const WarpgroupMode mode = product.mode;
  const unsigned first = product.a_chunks() + product.step * mode.step_chunks();
  if (product.received < first + mode.step_chunks()) return;
  if (const Cycle turn = std::max(next_step_, product.step == 0 ? next_product_ : 0); turn > now())
    return wake_by(turn);
  if (!arithmetic_) arithmetic_.emplace();
  const std::span<const Chunk> chunks = product.chunks;
  for (unsigned quarter = 0; quarter < kWarpgroupWarps; ++quarter) {
    const LightOperation& operation = product.operations[quarter];
    if (product.step == 0) {
      const unsigned count = product.a_chunks() / kWarpgroupWarps;
      arithmetic_->load_a(mode, quarter, operation.data->sources.data(),
                          chunks.subspan(quarter * count, count));
      --warps_[operation.warp].unstarted;
      try_to_resume(operation.warp);
    }
    // Warps that disagree on the instruction get no meaningful sums, but keep to their own accumulators.
    const unsigned own = decode<WarpgroupMode>(operation.instruction().modifiers).accumulators();
    const unsigned done = std::min(product.step * mode.step_registers(), own);
    run_o.send({operation.warp, static_cast<std::uint8_t>(operation.instruction().target + done),
                static_cast<std::uint8_t>(std::min(mode.step_registers(), own - done))});
  }
  arithmetic_->load_b(mode, chunks.subspan(first, mode.step_chunks()));
  awaited_runs_ = kWarpgroupWarps;
  if (product.step == 0) next_product_ = now() + config().warpgroup.least_cycles;
  next_step_ = now() + config().warpgroup.step_cycles;
  busy_cycles_ += config().warpgroup.step_cycles;
}

void WarpgroupUnit::end_step(const RunValues& addends) {
  Product& product = products_.front();
  const auto quarter = std::ranges::find(product.operations, addends.run.warp, &LightOperation::warp) -
                       product.operations.begin();
  arithmetic_->accumulate(quarter % kWarpgroupWarps, (sums_o.send() = addends).values.data());
  if (--awaited_runs_ != 0 || ++product.step < product.mode.steps) return;
  ending_.push(now() + config().warpgroup.latency, product.operations);
  products_.pop_front();
  ++products_done_;
}

std::string WarpgroupUnit::wait_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  if (warp.unmatched.empty()) return "";
  return fmt::format("its warpgroup, whose warps {} have not issued the same wgmma",
                     fmt::join(missing_quarters(warp), ", "));
}

void WarpgroupUnit::check_inputs() const {
  for (const WarpStart& start : start_i.read()) {
    require(warps_.peek(start.warp).groups.empty(), "start_i", "this warp still has a product in flight");
    require(std::ranges::count(operation_i.read(), start.warp, &LightOperation::warp) == 0, "start_i",
            "this warp has an instruction in this cycle");
    if (start.first) continue;
    // A tenant that has had no start lists slot 0 throughout.
    require(
        start.block_slot < tenants_.size() && std::ranges::count(tenants_[start.block_slot].warps, 0) <= 1,
        "start_i", "the first warp of this block has had no start");
    require(std::ranges::count(tenants_[start.block_slot].warps, start.warp) == 0, "start_i",
            "this warp has already started in this block");
  }
  started_.note(start_i.read());
  started_.require_each(operation_i);
  for (const LightOperation& operation : operation_i.read()) {
    require(operation.instruction().action == Action::kWarpgroup, "operation_i",
            "op.word is no warpgroup instruction");
    require(warps_.peek(operation.warp).held.decoded == nullptr &&
                std::ranges::count(operation_i.read(), operation.warp, &LightOperation::warp) == 1,
            "operation_i", "this warp has not been resumed");
  }
  unsigned ended = kLsuTags;
  for (const LsuResult& result : bank_i.read()) {
    const auto read = std::ranges::find(reads_, result.tag, &Read::tag);
    require(read != reads_.end() && !read->done && result.tag != ended, "bank_i", "this tag is not in use");
    if (result.done) ended = result.tag;
  }
  require(addends_i.read().size() <= awaited_runs_, "addends_i", "no step has asked for these rows");
}

void WarpgroupUnit::show(SignalSink& sink) const {
  const bool busy = next_step_ > now();
  if (busy) sink.changes_at(next_step_);
  sink.bits("busy", 1, busy);
  sink.bits("products", 8, products_.size());
  sink.bits("step", 6, products_.empty() ? 0 : products_.front().step);
  show_instruction(sink, "product", products_.empty() ? LightOperation{} : products_.front().operations[0]);
}

void WarpgroupUnit::report(Counters& counters) const {
  counters.add("warpgroup_products", products_done_);
  counters.add("warpgroup_busy_cycles", busy_cycles_);
}

}  // namespace heddle
