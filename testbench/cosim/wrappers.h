#pragma once

// The ways in which a design joins a chip.

#include <functional>
#include <memory>

#include "systemc/kernel/block_wrapper.h"
#include "testbench/cosim/port_ends.h"
#include "testbench/cosim/recording/port_recording.h"
#include "testbench/cosim/referee.h"

namespace heddle {

// Throws, when a block has found that its inputs break a rule. Empty where no design can be the cause.
using Blame = std::function<void(const Block& victim, const std::exception& error)>;

// Checks a block's inputs before each tick, since a design that is not trusted may have sent them.
class Guard final : public BlockWrapper {
 public:
  Guard(Block& block, Blame blame) : BlockWrapper(block), blame_(std::move(blame)) {}

 private:
  void tick() override;

  Blame blame_;
};

// Writes down what crosses the model's ports.
class Recording final : public BlockWrapper {
 public:
  Recording(Block& block, const BlockKind& kind, RecordingWriter& writer, Blame blame)
      : BlockWrapper(block),
        ends_(block),
        care_(kind.new_care()),
        writer_(writer),
        blame_(std::move(blame)) {}

  void overhear(const PortEntry& port, const Bits& item) override { ends_.overhear(port, item); }

 private:
  void tick() override;

  PortEnds ends_;
  std::unique_ptr<Care> care_;
  RecordingWriter& writer_;
  Blame blame_;
};

// Gives a design the block's inputs.
class DesignWrapper : public BlockWrapper {
 public:
  DesignWrapper(Block& block, std::shared_ptr<Referee> referee, Blame blame)
      : BlockWrapper(block), ends_(block), referee_(std::move(referee)), blame_(std::move(blame)) {}

  // For a SystemC module, before any block ticks in this cycle. Returns whether it gets an edge.
  bool foresee();

  void reset() override;
  void overhear(const PortEntry& port, const Bits& item) final { ends_.overhear(port, item); }

 protected:
  // Samples the inputs, once in a cycle. Returns whether the design gets an edge.
  bool prepare();
  void stay_awake_if_busy();

  PortEnds ends_;
  std::shared_ptr<Referee> referee_;
  Blame blame_;

 private:
  Cycle prepared_ = 0;
  bool has_edge_ = false;
};

// The model drives the ports, and the design's outputs are compared with its.
class Lockstep final : public DesignWrapper {
 public:
  using DesignWrapper::DesignWrapper;

  void reset() override;
  void show(SignalSink& sink) const override;

 private:
  void tick() override;

  Frame outputs_;  // the design's
  std::unique_ptr<Care> care_;
};

// The design drives the ports. Its timing may be anything, but it must keep their rules.
class Replacement final : public DesignWrapper {
 public:
  Replacement(Block& block, std::shared_ptr<Referee> referee, Blame blame);

  void check_inputs() const override {}  // the block at rest does not know what is in flight
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;
  bool has_taken(const PortEntry& port) const override { return ends_.has_taken(port); }

 private:
  void tick() override;
  void send(unsigned port, unsigned slot);
  void follow();

  Cycle alarm_ = 0;  // the last that was asked for, to look for a hang
};

}  // namespace heddle
