#include "systemc/sm/decode.h"

namespace heddle {

void Decode::tick() {
  for (const WarpStart& start : start_i.read()) windows_[start.warp] = start.kernel.window;
  for (const LightFetchGroup& group : fetched_i.read()) {
    const Decoded* line = context().decode_cache.decode(*group.line, windows_[group.warp]);
    decoded_o.send({line + group.pc % kLineInstructions, group.pc, group.active, group.warp, group.count,
                    group.constants});
  }
}

}  // namespace heddle
