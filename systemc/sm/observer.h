#pragma once

#include <cstdint>

#include "heddle/pipeline_messages.h"
#include "isa/machine/operands.h"
#include "isa/machine/path_table.h"
#include "systemc/kernel/clock.h"
#include "systemc/kernel/signals.h"

namespace heddle {

inline constexpr unsigned kStallCount = kValueNames<Stall>.size();

// An executed instruction. `serial` counts an SM's instructions as they issue.
struct InstructionEvent {
  Cycle cycle = 0;
  std::uint32_t sm = 0;
  std::uint32_t warp_slot = 0;
  std::uint32_t serial = 0;
  std::uint32_t pc = 0;
  const Instruction* instruction = nullptr;
  LaneMask lanes = 0;  // at issue the active lanes; afterwards those that pass the guard
  // The operands in `accessed`, and the results in `written_back`. Null if no lane passes the guard.
  const Row* sources = nullptr;
  const Row* results = nullptr;
};

// Watches the SMs for reports, logs and waveform triggers. It cannot change them. Within a cycle the calls
// come in no fixed order.
class SmObserver {
 public:
  virtual ~SmObserver() = default;

  virtual void warp_started(Cycle /*cycle*/, const WarpIdentity& /*warp*/) {}
  virtual void warp_finished(Cycle /*cycle*/, std::uint32_t /*sm*/, std::uint32_t /*warp_slot*/) {}
  // Whether it wants the next call, which costs much.
  virtual bool follows_stalls() const { return true; }
  // From this cycle on, the warp waits at `pc` for this reason.
  virtual void stalled(Cycle /*cycle*/, std::uint32_t /*sm*/, std::uint32_t /*warp_slot*/,
                       std::uint32_t /*pc*/, Stall /*reason*/) {}

  virtual void issued(const InstructionEvent& /*event*/) {}
  virtual void operands_read(const InstructionEvent& /*event*/) {}
  virtual void written_back(const InstructionEvent& /*event*/) {}
  // A memory instruction enters the LSU.
  virtual void accessed(const InstructionEvent& /*event*/, const LaneAddresses& /*addresses*/) {}
  // What the LSU spent on it; there may be several calls for one instruction.
  virtual void served(const InstructionEvent& /*event*/, unsigned /*sectors*/, unsigned /*wavefronts*/) {}
  // Of those wavefronts, the ones that left lanes of their group waiting for a bank.
  virtual void replayed(const InstructionEvent& /*event*/, unsigned /*wavefronts*/) {}
  // The warp's paths after the control instruction at `pc`.
  virtual void branched(Cycle /*cycle*/, std::uint32_t /*sm*/, std::uint32_t /*warp_slot*/,
                        std::uint32_t /*pc*/, const PathTable& /*paths*/) {}
};

}  // namespace heddle
