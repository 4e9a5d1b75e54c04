#pragma once

// The blocks of a GPU as pin-level modules. <heddle/ports.h> and <heddle/memory_ports.h> list their ports,
// and <heddle/stimulus.h> makes instructions for them.

#include "heddle/memory_ports.h"
#include "heddle/pins.h"
#include "heddle/ports.h"

namespace heddle {

using BlockManagerModule = PinModule<BlockManagerPorts>;
using ContextStoreModule = PinModule<ContextStorePorts>;
using FetchModule = PinModule<FetchPorts>;
using DecodeModule = PinModule<DecodePorts>;
using ScoreboardModule = PinModule<ScoreboardPorts>;
using IssueModule = PinModule<IssuePorts>;
using RegisterFileModule = PinModule<RegisterFilePorts>;
using LanesModule = PinModule<LanesPorts>;
using UnitModule = PinModule<UnitPorts>;  // the special function units, the FP64 units or the tensor cores
using ShuffleModule = PinModule<ShufflePorts>;
using WriteBackModule = PinModule<WriteBackPorts>;
using BranchUnitModule = PinModule<BranchUnitPorts>;
using SyncStackModule = PinModule<SyncStackPorts>;
using BarrierModule = PinModule<BarrierPorts>;
using MemoryQueueModule = PinModule<MemoryQueuePorts>;
using MemoryPortModule = PinModule<MemoryPortPorts>;
using ConstantCacheModule = PinModule<ReadUnitPorts>;
using TextureModule = PinModule<TexturePorts>;
using MbarrierModule = PinModule<MbarrierPorts>;
using TmaModule = PinModule<TmaPorts>;
using ClusterPortModule = PinModule<ClusterPorts>;
using WarpgroupModule = PinModule<WarpgroupPorts>;
using LsuModule = PinModule<LsuPorts>;  // with its shared memory
using L1Module = PinModule<CachePorts>;
using L2SliceModule = PinModule<L2Ports>;
using DramChannelModule = PinModule<DramPorts>;  // DramModule is the same channel as a TLM target

}  // namespace heddle
