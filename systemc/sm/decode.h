#pragma once

#include "systemc/sm/sm_block.h"

namespace heddle {

class DecodeState {
 public:
  explicit DecodeState(const SmContext& /*context*/) {}

 protected:
  std::array<RegisterWindow, kMaxWarps> windows_{};
};

// Turns instruction words into micro-operations, in one cycle. It places each register in the warp's window,
// chooses the unit and its pipes, and makes a trap of an illegal word. micro_op.cpp has the logic.
class Decode final : public SmUnit<DecodePorts, DecodeState> {
 public:
  using SmUnit::SmUnit;

  void check_inputs() const override {
    started_.note(start_i.read());
    started_.require_each(fetched_i);
  }

 private:
  void tick() override;
};

}  // namespace heddle
