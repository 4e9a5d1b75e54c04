#pragma once

#include <vector>

#include "isa/machine/texture.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class TextureUnitState {
 public:
  // Its filter has room for a read in each cycle of the longest latency.
  explicit TextureUnitState(const SmContext& context)
      : settings_(context.config.texture),
        finished_(1 + settings_.queue_cycles + settings_.cycles + settings_.sample_cycles +
                  settings_.filter_cycles) {}

 protected:
  struct Known {
    std::uint64_t handle;
    TextureDescriptor descriptor;
  };
  struct Line {
    std::uint64_t address = 0;
    std::uint8_t sectors = 0;
    bool has_come = false;
    LineData data{};
  };
  struct Read {
    LightOperation operation;
    std::vector<TextureDescriptor> textures;
    std::array<std::uint8_t, kWarpSize> texture_of{};
    std::array<TextureTaps, kWarpSize> taps;
    std::vector<Line> lines;
    unsigned sent = 0, received = 0;
    Cycle leaves_queue = 0;
  };

  TextureConfig settings_;
  std::uint64_t launches_ = 0;
  std::vector<Known> descriptors_;  // oldest first
  std::uint64_t awaited_handle_ = 0;
  // A ring of the reads in flight. Those before `requested_` have asked for all their lines.
  std::vector<Read> reads_;
  std::uint64_t accepted_ = 0, requested_ = 0, filtered_ = 0;
  Cycle free_at_ = 0;
  DelayLine<LightOperation> finished_;
  std::uint64_t sectors_ = 0, descriptor_misses_ = 0;
};

// Serves texture instructions, in order. For each it finds the lanes' descriptors, works out which texels
// they need, asks the texture cache for those lines, one a cycle, and filters when all have come. It keeps
// the last few descriptors; a miss there holds the instruction, and those behind it.
class TextureUnit final : public SmUnit<TexturePorts, TextureUnitState> {
 public:
  using SmUnit::SmUnit;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void take_reply(const LineReply& reply);
  bool find_descriptors(const LightOperation& operation);
  const Known* known(std::uint64_t handle) const;
  void accept(const LightOperation& operation);
  void request_line();
  void filter(Read& read);
  Read& read_at(std::uint64_t serial) { return reads_[serial % settings_.depth]; }
};

}  // namespace heddle
