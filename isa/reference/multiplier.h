#pragma once

#include <optional>
#include <vector>

#include "isa/machine/warpgroup.h"
#include "isa/reference/monitor.h"

namespace heddle::reference {

// Carries out the products of warpgroups. A warp is held at its product until the other three have come. The
// product is then complete at once, so that no warp can run on and change what another has yet to read.
class Multiplier {
 public:
  Multiplier(const Launch& launch, const GlobalMemory& memory, Monitors monitors)
      : launch_(launch), memory_(memory), monitors_(monitors) {}

  // Returns whether the warp may go on. Throws KernelError.
  bool issue(ThreadBlock& block, WarpState& warp, LaneMask lanes, const Row* sources);

 private:
  void check_operands(ThreadBlock& block, const WarpState& warp);
  void multiply(ThreadBlock& block, std::span<WarpState> warps);
  std::span<const Chunk> fetch(ThreadBlock& block);

  const Launch& launch_;
  const GlobalMemory& memory_;
  Monitors monitors_;
  std::optional<WarpgroupProduct> product_;
  std::vector<std::uint32_t> offsets_;
  std::vector<Chunk> chunks_;
};

}  // namespace heddle::reference
