#include "testbench/cosim/lsu_pins.h"

namespace heddle {

void LsuPins::configure(const LsuConfig& config) {
  cfg_coalescing.set(config.coalescing);
  cfg_lines_in_flight.set(config.lines_in_flight);
  cfg_banks.set(config.shared.banks);
  cfg_half_warps.set(config.shared.half_warps);
  cfg_multicast.set(config.shared.multicast);
  cfg_paired_loads.set(config.shared.paired_loads);
  cfg_wavefront_cycles.set(config.shared.wavefront_cycles);
}

void LsuPins::offer(const LsuRequest* request) {
  req_valid.set(request != nullptr);
  if (request == nullptr) return;
  const Access access = request->access();
  req_tag.set(request->tag);
  req_kind.set(access.kind);
  req_space.set(access.space);
  req_bytes.set(access.bytes);
  req_sign_extend.set(access.sign_extend);
  req_transpose.set(access.transpose);
  req_atomic_op.set(access.atomic_op);
  req_atomic_type.set(access.atomic_type);
  req_cache.set(access.cache);
  req_lanes.set(request->lanes);
  req_shared_base.set(request->shared_base);
  req_local_base.set(request->local_base);
  req_addresses.write(request->addresses);
  if (access.kind != AccessKind::kLoad) req_data.write(request->data);
}

void LsuPins::offer(const LineReply* reply) {
  reply_valid.set(reply != nullptr);
  if (reply == nullptr) return;
  reply_id.set(reply->id);
  reply_data.write(reply->data);
}

void LsuPins::read(LineRequest& line) const {
  line.address = *line_address;
  line.id = *line_id;
  line.op = static_cast<LineOp>(*line_op);
  line.sectors = *line_sectors;
  line.local = *line_local != 0;
  line.cache = static_cast<CachePolicy>(*line_cache);
  line.atomic_op = static_cast<AtomicOp>(*line_atomic_op);
  line.atomic_type = static_cast<AtomicType>(*line_atomic_type);
  line.atomic_bytes = *line_atomic_bytes;
  line_byte_enables.read(line.byte_enables);
  if (line.op == LineOp::kRead) return;
  line_data.read(line.data);
  if (line.op != LineOp::kWrite) line_compare.read(line.compare);
}

void LsuPins::read(LsuResult& result) const {
  result.tag = *result_tag;
  result.done = *result_done != 0;
  result.rows = *result_rows;
  result.lanes = *result_lanes;
  for (unsigned row : SetBits(unsigned{result.rows})) result_data.read(result.data[row], row * sizeof(Row));
}

LsuEvent LsuPins::event() const {
  return {.tag = *event_tag,
          .kind = static_cast<AccessKind>(*event_kind),
          .spaces = *event_spaces,
          .global_sectors = *event_global_sectors,
          .local_sectors = *event_local_sectors,
          .wavefronts = *event_wavefronts,
          .conflicts = *event_conflicts,
          .misaligned = *event_misaligned};
}

LsuEvent LsuPins::copy_event() const {
  return {.tag = *copy_event_tag,
          .kind = AccessKind::kCopyAsync,
          .wavefronts = *copy_event_wavefronts,
          .conflicts = *copy_event_conflicts,
          .from_reply = true};
}

}  // namespace heddle
