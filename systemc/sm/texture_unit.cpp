#include "systemc/sm/texture_unit.h"

#include <algorithm>
#include <cstring>

#include "isa/machine/modifiers.h"

namespace heddle {
namespace {

// A request's id is its read's place in the ring, then the line's number within the read.
constexpr unsigned kLinesPerRead = 8 * kWarpSize;
constexpr std::uint16_t kDescriptorId = 0xffff;
constexpr unsigned kDescriptorsKept = kWarpSize;  // one instruction can need as many

template <class Lines>
auto line_holding(Lines& lines, std::uint64_t address) {
  return std::ranges::find(lines, address / kLineBytes * kLineBytes,
                           [](const auto& line) { return line.address; });
}

}  // namespace

void TextureUnit::tick() {
  for (const WarpStart& start : start_i.read()) {
    const std::uint64_t launches = start.kernel.launch + 1;
    if (std::exchange(launches_, launches) != launches) descriptors_.clear();
  }
  if (const LineReply* reply = reply_i.peek()) {
    take_reply(*reply);
    reply_i.pop();
  }
  const LightOperation* operation = operation_i.peek();
  if (operation != nullptr && requested_ == accepted_ && accepted_ - filtered_ < settings_.depth) {
    if (free_at_ > now()) {
      wake_at(free_at_);
    } else if (find_descriptors(*operation)) {
      accept(*operation);
      operation_i.pop();
    }
  }
  if (requested_ != accepted_) request_line();
  if (filtered_ != requested_ && read_at(filtered_).received == read_at(filtered_).lines.size()) {
    if (!finished_.full()) filter(read_at(filtered_++));
    stay_awake();
  }
  if (finished_.has_due(now()) && result_o.ready()) result_o.push({finished_.pop()});
  wake_by(finished_.next_due());
}

void TextureUnit::take_reply(const LineReply& reply) {
  if (reply.id != kDescriptorId) {
    Read& read = reads_[reply.id / kLinesPerRead];
    read.lines[reply.id % kLinesPerRead].data = reply.data;
    read.lines[reply.id % kLinesPerRead].has_come = true;
    ++read.received;
    return;
  }
  if (descriptors_.size() == kDescriptorsKept) descriptors_.erase(descriptors_.begin());
  Known& fetched = descriptors_.emplace_back();
  fetched.handle = std::exchange(awaited_handle_, 0);
  std::memcpy(static_cast<void*>(&fetched.descriptor), reply.data.data(), sizeof fetched.descriptor);
}

const TextureUnit::Known* TextureUnit::known(std::uint64_t handle) const {
  const auto found = std::ranges::find(descriptors_, handle, &Known::handle);
  return found != descriptors_.end() ? &*found : nullptr;
}

bool TextureUnit::find_descriptors(const LightOperation& operation) {
  if (awaited_handle_ != 0) return false;
  const Known* last = nullptr;
  for (unsigned lane : SetBits(operation.lanes)) {
    const std::uint64_t handle = texture_handle(operation.data->sources.data(), lane);
    if (last != nullptr && last->handle == handle) continue;
    last = known(handle);
    monitor().check_texture(operation, lane, handle, last != nullptr ? &last->descriptor : nullptr);
    require(handle != 0 && (last == nullptr || last->descriptor.well_formed()), "operation_i",
            "the handle leads to no texture's descriptor");
    if (last != nullptr) continue;
    if (line_o.ready()) {
      line_o.push({.address = handle,
                   .id = kDescriptorId,
                   .sectors = static_cast<std::uint8_t>(low_bits(sizeof(TextureDescriptor) / kSectorBytes))});
      awaited_handle_ = handle;
      ++descriptor_misses_;
    }
    return false;
  }
  return true;
}

void TextureUnit::accept(const LightOperation& operation) {
  const auto mode = decode<TextureMode>(operation.instruction().modifiers);
  if (reads_.size() < settings_.depth) reads_.emplace_back();
  Read& read = read_at(accepted_++);
  read.operation = operation;
  read.textures.clear();
  read.lines.clear();
  read.sent = read.received = 0;
  read.leaves_queue = now() + settings_.queue_cycles;
  free_at_ =
      now() + (mode.read == TextureRead::kFetch ? settings_.fetch_interval : settings_.sample_interval);

  std::uint64_t last_handle = 0;
  for (unsigned lane : SetBits(operation.lanes)) {
    const Row* sources = operation.data->sources.data();
    const std::uint64_t handle = texture_handle(sources, lane);
    if (std::exchange(last_handle, handle) != handle) read.textures.push_back(known(handle)->descriptor);
    read.texture_of[lane] = read.textures.size() - 1;
    read.taps[lane] = texture_taps(read.textures.back(), mode, sources, lane);
    for (const std::uint64_t address : read.taps[lane].addresses) {
      if (address == TextureTaps::kNoRead) continue;
      auto line = line_holding(read.lines, address);
      if (line == read.lines.end())
        line = read.lines.insert(line, {.address = address / kLineBytes * kLineBytes});
      line->sectors |= bit(address % kLineBytes / kSectorBytes);
    }
  }
}

void TextureUnit::request_line() {
  Read& read = read_at(requested_);
  if (read.sent < read.lines.size()) {
    if (!line_o.ready()) return;
    const Line& line = read.lines[read.sent];
    const auto id = static_cast<std::uint16_t>(requested_ % settings_.depth * kLinesPerRead + read.sent++);
    line_o.push({.address = line.address, .id = id, .sectors = line.sectors});
    sectors_ += count_ones(line.sectors);
  }
  if (read.sent == read.lines.size()) ++requested_;
  stay_awake();
}

void TextureUnit::filter(Read& read) {
  const auto mode = decode<TextureMode>(read.operation.instruction().modifiers);
  for (unsigned lane : SetBits(read.operation.lanes)) {
    const TextureDescriptor& texture = read.textures[read.texture_of[lane]];
    std::array<Texel, 8> texels;
    for (unsigned tap = 0; tap < texels.size(); ++tap) {
      const std::uint64_t address = read.taps[lane].addresses[tap];
      if (address == TextureTaps::kNoRead) continue;
      std::memcpy(texels[tap].data(), &line_holding(read.lines, address)->data[address % kLineBytes],
                  texture.texel_bytes());
    }
    filter_texels(texture, mode, read.taps[lane], texels, read.operation.data->results.data(), lane);
  }
  Cycle cycles = settings_.cycles;
  if (mode.read != TextureRead::kFetch) {
    cycles += settings_.sample_cycles;
    if (std::ranges::any_of(read.textures, &TextureDescriptor::linear)) cycles += settings_.filter_cycles;
  }
  finished_.push(std::max(now(), read.leaves_queue) + cycles, read.operation);
}

void TextureUnit::check_inputs() const {
  const LightOperation* operation = operation_i.peek();
  require(operation == nullptr || operation->instruction().action == Action::kTexture, "operation_i",
          "op.word is no texture instruction");
  const LineReply* reply = reply_i.peek();
  if (reply == nullptr) return;
  const unsigned read = reply->id / kLinesPerRead, line = reply->id % kLinesPerRead;
  require(reply->id == kDescriptorId
              ? awaited_handle_ != 0
              : read < reads_.size() && line < reads_[read].sent && !reads_[read].lines[line].has_come,
          "reply_i", "no request with this id waits for a reply");
}

void TextureUnit::show(SignalSink& sink) const {
  sink.bits("in_flight", 8, accepted_ - filtered_);
  sink.bits("descriptor_miss", 1, awaited_handle_ != 0);
}

void TextureUnit::report(Counters& counters) const {
  counters.add("texture_requests", accepted_);
  counters.add("texture_sectors", sectors_);
  counters.add("texture_descriptor_misses", descriptor_misses_);
}

}  // namespace heddle
