#pragma once

#include <memory>
#include <string>

#include "heddle/rtl_project.h"

namespace heddle {

struct SmFactories;

// Each block is "model", "rtl" or "lockstep".
struct CosimOptions {
  std::string lsu = "model", scoreboard = "model", sync_stack = "model";
  RtlProject rtl;  // empty for the built-in Verilog
};

// What puts the chosen Verilog into each SM: see Attachments. Throws InputError if it cannot be built.
std::shared_ptr<const SmFactories> make_factories(const CosimOptions& options);

// Does snapshot_rtl for each block that comes from `rtl`, and joins the fingerprints.
std::string snapshot_verilog(const CosimOptions& options);

}  // namespace heddle
