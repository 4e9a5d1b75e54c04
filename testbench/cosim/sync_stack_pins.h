#pragma once

#include "heddle/ports.h"
#include "testbench/cosim/bundle_pins.h"

namespace heddle {

inline constexpr const char* kSyncStackTop = "heddle_sync_stack";

// The ports of rtl/sync_stack/heddle_sync_stack.sv. Steps and redirects have a slot for each bank of warps.
struct SyncStackPins {
  explicit SyncStackPins(RtlInstance& rtl)
      : independent(rtl, "cfg_independent_i"),
        start(rtl, {.prefix = "start_", .only = {"warp", "lanes"}}),
        step(rtl, by_bank("step_", "step_slot_i")),
        redirect(rtl, by_bank("redirect_", "redirect_slot_o")) {}

  static PinNaming by_bank(std::string_view prefix, std::string_view slot_port) {
    return {.prefix = prefix,
            .slots = kStackBanks,
            .rules = {{.field = "warp", .port = slot_port, .picks_slot = true}}};
  }

  RtlIn<> independent;
  BundleIn<WarpStart> start;
  BundleIn<WarpStep> step;
  BundleOut<Redirect> redirect;
};

}  // namespace heddle
