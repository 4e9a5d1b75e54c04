#pragma once

#include <functional>
#include <memory>

#include "heddle/memory_ports.h"
#include "systemc/config/memory_config.h"
#include "systemc/kernel/channels.h"

namespace heddle {

template <template <class> class Ports>
class PortedBlock : public Block, public Ports<Channels> {
 protected:
  using Block::Block;
};

// Makes copy `index` of a block, in the place of Heddle's own.
template <template <class> class Ports>
using PortedBlockMaker =
    std::function<std::unique_ptr<PortedBlock<Ports>>(const char* name, ClockGroup& clock, unsigned index)>;

// L2Slice and DramChannel themselves, behind ports.
std::unique_ptr<PortedBlock<L2Ports>> make_l2_model(const char* name, ClockGroup& clock,
                                                    const L2Config& config, unsigned index);
std::unique_ptr<PortedBlock<DramPorts>> make_dram_model(const char* name, ClockGroup& clock,
                                                        const MemoryConfig& config, unsigned index);

// An L2 of one slice in each partition, each as large as before, so that every address is at home in it.
L2Config lone_slice(L2Config config);

}  // namespace heddle
