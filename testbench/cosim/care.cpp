#include "testbench/cosim/care.h"

#include <bitset>
#include <map>

#include "heddle/async_messages.h"
#include "systemc/config/lsu_config.h"
#include "systemc/lsu/lane_format.h"
#include "systemc/sm/decode_cache.h"
#include "systemc/sm/micro_op.h"

namespace heddle {
namespace {

using Ignorer = Care::Ignorer;

void ignore_rows(const auto& rows, std::uint64_t used, LaneMask lanes, const Ignorer& ignore) {
  for (unsigned row = 0; row < rows.size(); ++row)
    ignore.idle_lanes(rows[row], (used & bit(row)) != 0 ? lanes : 0);
}

void ignore_constants(const MachineWord& word, const ConstantWords& constants, const Ignorer& ignore) {
  const std::optional<Instruction> instruction = instruction_of(word, {kNoRow, kNoRow, kNoRow});
  for (std::size_t index = instruction ? constant_offsets(*instruction).size() : 0; index < constants.size();
       ++index)
    ignore(constants[index]);
}

void ignore_unused(const FetchGroup& group, const Ignorer& ignore) {
  for (unsigned index = 0; index < kFetchWidth; ++index) {
    ignore_constants(group.words[index], group.constants[index], ignore);
    if (index >= group.count) ignore(group.words[index], group.constants[index]);
  }
}

void ignore_unused(const DecodeGroup& group, const Ignorer& ignore) {
  for (unsigned index = 0; index < kFetchWidth; ++index) {
    ignore_constants(group.ops[index].word, group.constants[index], ignore);
    if (index >= group.count) ignore(group.ops[index], group.constants[index]);
  }
}

// Whether the register file puts a source of its own reading into the first constant word.
bool captures(const MicroOp& op) { return op.route == Route::kMemoryQueue && Decoded(op).captures; }

void ignore_unused(const Issued& issued, const Ignorer& ignore) {
  if (captures(issued.op)) return ignore(issued.constants[1]);
  ignore_constants(issued.op.word, issued.constants, ignore);
}

void ignore_unused(const Operation& operation, const Ignorer& ignore) {
  const std::optional<Instruction> instruction = instruction_of(operation.op.word, operation.op.window);
  ignore_rows(operation.sources, low_bits(instruction ? instruction->sources.size() : 0), operation.lanes,
              ignore);
}

void ignore_unused(const Result& result, const Ignorer& ignore) {
  for (unsigned row = result.count; row < kResultRows; ++row) ignore(result.rows[row]);
  ignore_rows(result.values, result.has_values ? low_bits(result.count) : 0, result.lanes, ignore);
}

void ignore_unused(const BlockEnd& end, const Ignorer& ignore) {
  const FaultReport& fault = end.fault;
  if (fault.cause != FaultCause::kNone) return ignore(end.block_slot, end.stopped);
  ignore(fault.warp, fault.lane, fault.space, fault.pc, fault.cycle, fault.address, fault.operands);
}

void ignore_unused(const LsuRequest& request, const Ignorer& ignore) {
  using enum AccessKind;
  const bool is_atomic = request.kind == kAtomic || request.kind == kReduce;
  unsigned rows =
      request.kind == kStore || request.kind == kStoreMatrix || is_atomic ? request.access().data_words() : 0;
  if (is_atomic && request.atomic_op == AtomicOp::kCompareAndSwap) rows *= 2;
  if (request.kind == kCopyAsync) rows = 2;
  if (!is_atomic) ignore(request.atomic_op, request.atomic_type);
  ignore.idle_lanes(request.addresses, request.lanes);
  ignore_rows(request.data, low_bits(rows), request.lanes, ignore);
}

void ignore_unused(const LsuResult& result, const Ignorer& ignore) {
  ignore_rows(result.data, result.rows, result.lanes, ignore);
}

void ignore_unused(const LineRequest& line, const Ignorer& ignore) {
  const bool is_atomic = line.op == LineOp::kAtomic || line.op == LineOp::kReduce;
  const bool writes = is_atomic || line.op == LineOp::kWrite;
  const bool swaps = is_atomic && line.atomic_op == AtomicOp::kCompareAndSwap;
  if (!is_atomic) ignore(line.atomic_op, line.atomic_type, line.atomic_bytes);
  if (!writes) ignore(line.byte_enables);
  if (line.op == LineOp::kFence) ignore(line.address, line.id, line.sectors, line.local);
  if (line.op == LineOp::kWrite || line.op == LineOp::kReduce || line.op == LineOp::kPrefetch)
    ignore(line.mshr);
  if (!writes) return ignore(line.data, line.compare);
  if (!swaps) ignore(line.compare);
  for (unsigned byte = 0; byte < kLineBytes; ++byte) {
    const bool enabled = (line.byte_enables[byte / kSectorBytes] & bit(byte % kSectorBytes)) != 0;
    if (!enabled) ignore(line.data[byte]);
    if (!enabled && swaps) ignore(line.compare[byte]);
  }
}

void ignore_unused(const RunValues& sums, const Ignorer& ignore) {
  ignore_rows(sums.values, low_bits(sums.run.count), kAllLanes, ignore);
}

void ignore_unused(const ClusterPacket& packet, const Ignorer& ignore) {
  const LsuRequest& access = packet.access;
  if (packet.kind != PacketKind::kAccess || !packet.signals) ignore(packet.signal);
  if (packet.kind == PacketKind::kAccess) return ignore_unused(access, ignore);
  if (packet.kind != PacketKind::kReply) return ignore(packet.client, packet.signals, access);
  ignore(packet.signals, access.addresses);
  ignore_rows(access.data, low_bits(access.access().data_words()), access.lanes, ignore);
}

class IssueCare final : public Care {
 public:
  using Care::Care;

 private:
  void ignore_more(unsigned port, const Bits& item, Bits& mask) const override {
    if (port != issued_) return;
    ignore_in<Issued>(item, mask, [](const Issued& issued, const Ignorer& ignore) {
      if (captures(issued.op)) ignore(issued.constants);
    });
  }

  unsigned issued_ = port_named("issued_o");
};

class LsuCare final : public Care {
 public:
  using Care::Care;

  void note(const Frame& frame) override {
    if (frame[request_].moved == 0) return;
    const auto request = unpack<LsuRequest>(frame[request_].data[0]);
    undefined_[request.tag] = 0;
    if (request.space != Space::kShared && request.space != Space::kGeneric &&
        request.kind != AccessKind::kCopyAsync)
      return;
    if (!written_) written_ = std::make_unique<std::bitset<kMaxSharedBytes>>();
    DecodedAccess access;
    decode(request, access);
    const bool is_copy = request.kind == AccessKind::kCopyAsync;
    const bool stores = !access.returns_data() && !access.is_atomic();
    for (unsigned lane : SetBits(access.shared_lanes | (is_copy ? access.line_lanes : 0))) {
      for (unsigned byte = 0; byte < access.format.bytes; ++byte) {
        auto written = (*written_)[(access.shared_addresses[lane] + byte) % kMaxSharedBytes];
        if (stores) written = true;
        if (!written)
          undefined_[request.tag] |= request.kind == AccessKind::kLoadMatrix ? kAllLanes : bit(lane);
      }
    }
  }

 private:
  void ignore_more(unsigned port, const Bits& item, Bits& mask) const override {
    if (port != result_ || undefined_[tag_->of(item)] == 0) return;
    ignore_in<LsuResult>(item, mask, [this](const LsuResult& result, const Ignorer& ignore) {
      ignore_rows(result.data, result.rows, ~undefined_[result.tag], ignore);
    });
  }

  unsigned request_ = port_named("request_i"), result_ = port_named("result_o");
  const Leaf* tag_ = find_leaf(layout_of<LsuResult>(), "tag");
  std::unique_ptr<std::bitset<kMaxSharedBytes>> written_;
  std::array<LaneMask, kLsuTags> undefined_{};
};

class CacheCare final : public Care {
 public:
  using Care::Care;

  void note(const Frame& frame) override {
    for (unsigned client = 0; client < 2; ++client) {
      if (frame[requests_ + client].moved == 0) continue;
      const auto request = unpack<LineRequest>(frame[requests_ + client].data[0]);
      if (request.op == LineOp::kRead || request.op == LineOp::kAtomic)
        sectors_[{replies_ + client, request.id}] = request.sectors;
    }
  }

 private:
  void ignore_more(unsigned port, const Bits& item, Bits& mask) const override {
    if (port != replies_ && port != replies_ + 1) return;
    ignore_in<LineReply>(item, mask, [&](const LineReply& reply, const Ignorer& ignore) {
      const auto asked = sectors_.find({port, reply.id});
      for (unsigned byte = 0; asked != sectors_.end() && byte < kLineBytes; ++byte) {
        if ((asked->second & bit(byte / kSectorBytes)) == 0) ignore(reply.data[byte]);
      }
    });
  }

  unsigned requests_ = port_named("request0_i"), replies_ = port_named("reply0_o");
  std::map<std::pair<unsigned, unsigned>, std::uint8_t> sectors_;  // by the port and the id of the reply
};

}  // namespace

// A struct keeps its members in the order of their fields, or nearly so, but only the offsets can tell.
void Care::Ignorer::clear(const void* member, std::size_t bytes) const {
  const std::size_t offset = static_cast<const std::byte*>(member) - static_cast<const std::byte*>(bundle_);
  auto leaf = std::ranges::lower_bound(leaves_, offset, {}, &Leaf::offset);
  if (leaf == leaves_.end() || leaf->offset != offset)
    leaf = std::ranges::find(leaves_, offset, &Leaf::offset);
  const Leaf& last = *std::prev(
      std::find_if(leaf, leaves_.end(), [&](const Leaf& next) { return next.offset - offset >= bytes; }));
  for (unsigned position = leaf->position, end = last.position + last.width; position < end;) {
    const unsigned count = std::min(end - position, 32 - position % 32);
    mask_[position / 32] &= ~(low_bits(count) << position % 32);
    position += count;
  }
}

template <Bundle... Bundles>
void Care::ignore_by_type(const Layout& layout, const Bits& item, Bits& mask) {
  const auto rule = [](const auto& bundle, const Ignorer& ignore) { ignore_unused(bundle, ignore); };
  ((&layout == &layout_of<Bundles>() ? ignore_in<Bundles>(item, mask, rule) : void()), ...);
}

Bits Care::mask_of(unsigned port, const Bits& item) const {
  const Layout& layout = *ports_[port].bundle;
  Bits mask(item.size(), ~0U);
  mask.back() = low_bits((layout.width - 1) % 32 + 1);
  ignore_by_type<FetchGroup, DecodeGroup, Issued, Operation, Result, BlockEnd, LsuRequest, LsuResult,
                 LineRequest, RunValues, ClusterPacket>(layout, item, mask);
  ignore_more(port, item, mask);
  return mask;
}

unsigned Care::port_named(std::string_view name) const {
  return std::ranges::find(ports_, name, &CatalogPort::name) - ports_.begin();
}

std::unique_ptr<Care> make_issue_care(std::span<const CatalogPort> ports) {
  return std::make_unique<IssueCare>(ports);
}

std::unique_ptr<Care> make_lsu_care(std::span<const CatalogPort> ports) {
  return std::make_unique<LsuCare>(ports);
}

std::unique_ptr<Care> make_cache_care(std::span<const CatalogPort> ports) {
  return std::make_unique<CacheCare>(ports);
}

}  // namespace heddle
