// The L2's untimed side, through which the host and the reference see memory.

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/memory/l2_slice.h"

namespace heddle {

void L2Slice::access_dram(tlm::tlm_command command, std::uint64_t address, std::uint8_t* bytes,
                          unsigned count) {
  debug_payload_.set_command(command);
  debug_payload_.set_address(address);
  debug_payload_.set_data_ptr(bytes);
  debug_payload_.set_data_length(count);
  debug_payload_.set_streaming_width(count);
  if (partitions_[map_(address).slice - first_slice_].dram.debug(debug_payload_) == count) return;
  throw InputError(
      fmt::format("error: the memory bound to {} did not serve a debug access of {} bytes at {:#x}", name(),
                  count, address));
}

void L2Slice::save(std::uint64_t address, LineData& data, const ByteMask& bytes) {
  for_each_run(bytes, [&](unsigned offset, unsigned count) {
    access_dram(tlm::TLM_WRITE_COMMAND, address + offset, &data[offset], count);
  });
}

// Reads the part of the line at `address` that lies in the range.
void L2Slice::load(std::uint64_t address, LineData& data, std::uint64_t begin, std::uint64_t end) {
  begin = std::max(begin, address);
  end = std::min(end, address + kLineBytes);
  if (begin < end) access_dram(tlm::TLM_READ_COMMAND, begin, &data[begin - address], end - begin);
}

// Calls visit(line, slot), by going through the range or through the lines, whichever is shorter.
void L2Slice::for_each_line(std::uint64_t begin, std::uint64_t end, auto visit) {
  if ((end - begin) / kLineBytes >= state_.lines.made()) {
    for (std::uint32_t slot = 0; slot < state_.lines.made(); ++slot) {
      Line& line = state_.lines[slot];
      if (line.resident && line.address < end && line.address + kLineBytes > begin) visit(line, slot);
    }
    return;
  }
  for (std::uint64_t address = begin / kLineBytes * kLineBytes; address < end; address += kLineBytes) {
    const AddressMap::Home home = map_(address);
    if (home.slice - first_slice_ >= partition_count_) continue;
    const Place place = place_of(home.offset, home.slice);
    const TagSet set = tags(place.set, place.home);
    if (const int way = set.find(place.key); way != TagSet::kNoWay)
      visit(state_.lines[set.slot(way)], set.slot(way));
  }
}

void L2Slice::write_back() {
  std::vector<Transaction*> evicted;
  pool_.for_each_taken([&](Transaction& transaction) {
    if (transaction.op == BusOp::kWrite) evicted.push_back(&transaction);
  });
  std::ranges::sort(evicted, {},
                    [this](const Transaction* write) { return write->tag - state_.write_backs; });
  for (Transaction* write : evicted) save(write->line_address, write->data, write->bytes);

  for (const std::uint32_t slot : state_.unsaved) {
    Line& line = state_.lines[slot];
    if (line.resident) save(line.address, line.data, unsaved_bytes(line, slot));
    // An eviction that is still on its way could overwrite this with older bytes.
    line.listed = !evicted.empty();
    if (!line.listed) note_saved(line, slot);
  }
  if (evicted.empty()) state_.unsaved.clear();
}

void L2Slice::note_saved(Line& line, std::uint32_t slot) {
  state_.written_since_saved.resize(state_.lines.made());
  state_.written_since_saved[slot] = {};
  line.saved = true;
}

ByteMask L2Slice::hand_over(std::uint64_t address, LineData& data) {
  ByteMask bytes{};
  for_each_line(address, address + kLineBytes, [&](Line& line, std::uint32_t slot) {
    bytes = unsaved_bytes(line, slot);
    merge_bytes(data, line.data, bytes);
    note_saved(line, slot);
  });
  return bytes;
}

void L2Slice::reload(std::uint64_t begin, std::uint64_t end) {
  for_each_line(begin, end,
                [&](Line& line, std::uint32_t /*slot*/) { load(line.address, line.data, begin, end); });
  pool_.for_each_taken([&](Transaction& moving) { load(moving.line_address, moving.data, begin, end); });
}

void L2Slice::discard(std::uint64_t begin, std::uint64_t end) {
  for_each_line(begin, end, [&](Line& line, std::uint32_t slot) {
    for (unsigned sector = 0; sector < kLineSectors; ++sector) {
      const std::uint64_t base = line.address + sector * kSectorBytes;
      const auto below = [=](std::uint64_t limit) {
        return low_bits(std::clamp(limit, base, base + kSectorBytes) - base);
      };
      const std::uint32_t in_range = below(end) & ~below(begin);
      line.dirty[sector] &= ~in_range;
      if (in_range != 0 && !line.busy()) line.valid &= ~(1U << sector);
    }
    line.copied &= line.valid;
    if (line.busy())
      return load(line.address, line.data, begin, end);  // its waiters count on the valid sectors
    if (line.valid == 0 && touched_sectors(line.dirty) == 0) remove(slot);
  });
  pool_.for_each_taken([&](Transaction& moving) { load(moving.line_address, moving.data, begin, end); });
}

}  // namespace heddle
