#include "systemc/sm/decode.h"

namespace heddle {

void Decode::tick() {
  for (const WarpStart& start : start_i.read()) windows_[start.warp] = start.kernel.window;
  for (const LightFetchGroup& group : fetched_i.read()) {
    const Decoded* line = context().decode_cache.decode(*group.line, windows_[group.warp]);
    LightDecodeGroup& decoded = decoded_o.send();
    decoded.first = line + group.pc % kLineInstructions;
    decoded.pc = group.pc;
    decoded.active = group.active;
    decoded.warp = group.warp;
    decoded.count = group.count;
    decoded.with_constants = group.with_constants;
    if (group.with_constants != 0) decoded.constants = group.constants;
  }
}

}  // namespace heddle
