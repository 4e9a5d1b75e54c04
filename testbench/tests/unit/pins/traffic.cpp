#include "testbench/tests/unit/pins/traffic.h"

#include "testbench/tests/unit/pins/sample_program.h"

namespace heddle::test {
namespace {

constexpr std::uint8_t kWarps = 6;
constexpr unsigned kStarted = kWarps + 1;  // the cycle after start_warps()

WarpMask only(unsigned warp) { return WarpMask{1} << warp; }
unsigned soon(RigBase& rig, unsigned least = 1) { return rig.now() + least + rig.random() % 8; }
Row some_row(RigBase& rig) { return ramp(rig.random(), rig.random()); }
std::uint32_t one_of(RigBase& rig, std::initializer_list<const char*> names) {
  return pc_of(names.begin()[rig.random() % names.size()]);
}
void for_warps(WarpMask warps, const std::function<void(std::uint8_t)>& visit) {
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    if ((warps & only(warp)) != 0) visit(warp);
  }
}

// They make one block.
void start_warps(Driver<WarpStart>& port, unsigned cycle = 1, StartKind kind = StartKind::kFresh) {
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    WarpStart start = sample().start(warp);
    start.kernel.block[0] = kWarps * kWarpSize;
    start.warp_in_block = warp;
    start.kind = kind;
    start.first = warp == 0;
    start.last = warp == kWarps - 1;
    port.send(cycle + warp, start);
  }
}

// Each byte holds its place in the line plus the line's number.
void serve_lines(RigBase& rig, Monitor<LineRequest>& requests, Driver<LineReply>& replies) {
  requests.on_item = [&](const LineRequest& request) {
    if (request.op == LineOp::kWrite || request.op == LineOp::kReduce || request.op == LineOp::kPrefetch)
      return;
    LineReply reply{request.id, request.mshr};
    for (unsigned byte = 0; byte < kLineBytes; ++byte) reply.data[byte] = byte + request.address / kLineBytes;
    if (request.address == kTensorMapAddress) reply.data = tensor_map_line();
    replies.send(soon(rig, 5), reply);
  };
}

void block_manager(Rig<BlockManagerPorts>& rig) {
  for (std::uint8_t slot = 0; slot < 8; ++slot) {
    BlockStart block{.kernel = sample().kernel, .block_index = {slot}, .block_slot = slot};
    block.kernel.block[0] = 1 + rig.random() % 128;
    block.warp_slots = (only(block.kernel.warps()) - 1) << 4 * slot;
    rig.start_i.send(soon(rig, 4 * slot), block);
  }
  rig.start_i.send(40, {.kind = StartKind::kHalt});
  rig.halt_o.on_item = [&](const Warps& warps) { rig.halted_i.send(soon(rig), warps); };
  rig.warp_o.on_item = [&](const WarpStart& start) { rig.drained_i.send(soon(rig, 20), {only(start.warp)}); };
}

void context_store(Rig<ContextStorePorts>& rig) {
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    for (const ContextOwner owner : {ContextOwner::kFetch, ContextOwner::kSyncStack}) {
      if (rig.random() % 4 == 0) continue;
      rig.save_i.send(soon(rig), {.owner = owner, .slot = warp, .words = {some_row(rig)[0]}});
    }
  }
  start_warps(rig.start_i, 20, StartKind::kResume);
}

void fetch(Rig<FetchPorts>& rig) {
  start_warps(rig.start_i);
  rig.line_o.on_item = [&](const LineRequest& line) { rig.reply_i.send(soon(rig), sample().reply(line)); };
  rig.fetched_o.on_item = [&](const FetchGroup& group) {
    const std::uint32_t next = group.pc + group.count;
    if (next > sample().ops.size()) return;
    const Stall holds = sample().ops[next - 1].holds;
    if (holds == Stall::kNone) {
      if (next / kFetchWidth == group.pc / kFetchWidth) return;
      return rig.credit_i.send(rig.now() + 1, {only(group.warp)});
    }
    if (holds != Stall::kBranch) return rig.resume_i.send(soon(rig, kWarps + 2), {only(group.warp)});
    rig.redirect_i.send(soon(rig, kWarps + 2), {.pc = next,
                                                .active = static_cast<LaneMask>(rig.random() | 1),
                                                .warp = group.warp,
                                                .exited = next == sample().ops.size()});
  };
}

void decode(Rig<DecodePorts>& rig) {
  start_warps(rig.start_i);
  for (unsigned count = 0; count < 60; ++count) {
    const std::uint32_t pc = rig.random() % (sample().ops.size() / 2) * 2;
    rig.fetched_i.send(kStarted + count / 2, sample().fetched(count % kWarps, pc, 1 + rig.random() % 2));
  }
}

// Each warp is sent an instruction when the one before is ready.
void scoreboard(Rig<ScoreboardPorts>& rig) {
  start_warps(rig.start_i);
  for (unsigned warp = 0; warp < kWarps; ++warp)
    rig.decoded_i.send(soon(rig, kStarted), sample().decoded(warp, 0));
  rig.ready_o.on_item = [&, pcs = std::array<unsigned, kWarps>()](const ReadyWarps& ready) mutable {
    for_warps(ready.first, [&](unsigned warp) {
      if (pcs[warp] == sample().ops.size()) return;
      const Dependences& rows = sample().ops[pcs[warp]].rows;
      if (rows.reads_late) rig.read_i.send(soon(rig), {only(warp)});
      if (rows.has_result) rig.retire_i.send(soon(rig), sample().retire(warp, pcs[warp]));
      if (++pcs[warp] == sample().ops.size()) return rig.exited_i.send(soon(rig), {only(warp)});
      rig.decoded_i.send(rig.now() + 1, sample().decoded(warp, pcs[warp]));
    });
  };
}

void issue(Rig<IssuePorts>& rig) {
  const auto feed = [&rig](unsigned cycle, unsigned warp, std::uint32_t pc) {
    if (pc >= sample().ops.size()) return rig.exited_i.send(cycle, {only(warp)});
    rig.decoded_i.send(cycle, sample().decoded(warp, pc));
    rig.ready_i.send(cycle + 2 + rig.random() % 4, {.first = only(warp)});
  };
  rig.activity_i.send(1, {true});
  start_warps(rig.start_i);
  rig.missed_i.send(kStarted, {only(0)});
  for (unsigned warp = 0; warp < kWarps; ++warp) feed(kStarted, warp, 0);
  rig.issued_o.on_item = [&rig, feed](const Issued& issued) {
    if (issued.op.route == Route::kMemoryQueue) rig.dequeued_i.send(soon(rig), {only(issued.warp)});
    feed(rig.now() + 1, issued.warp, issued.pc + 1);
  };
}

void register_file(Rig<RegisterFilePorts>& rig) {
  start_warps(rig.start_i);
  for (unsigned count = 0; count < 80; ++count) {
    const unsigned cycle = kStarted + count / 2, warp = rig.random() % kWarps;
    rig.write_i.send(cycle, sample().result(warp, one_of(rig, {"IADD3", "SHL", "ISETP"}), {some_row(rig)}));
    rig.issued_i.send(cycle, sample().issued(warp, rig.random() % sample().ops.size()));
  }
  rig.queue_o.on_item = [&](const Issued& issued) { rig.late_i.send(soon(rig), issued); };
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) rig.run_i.send(soon(rig, 20), {warp, 2, 4});
  rig.addends_o.on_item = [&](const RunValues& run) {
    rig.sums_i.send(soon(rig), {run.run, {some_row(rig)}});
  };
}

template <template <class> class Ports>
void arithmetic(Rig<Ports>& rig) {
  for (unsigned count = 0; count < 80; ++count) {
    rig.operation_i.send(
        1 + rig.random() % 30,
        sample().operation(count % kWarps, one_of(rig, {"IADD3", "POPC", "IMAD.WIDE", "ISETP"}),
                           {some_row(rig), some_row(rig), some_row(rig)}));
  }
}

void shuffle(Rig<ShufflePorts>& rig) {
  for (unsigned count = 0; count < 30; ++count) {
    rig.operation_i.send(soon(rig, count), sample().operation(count, pc_of("SHFL"),
                                                              {some_row(rig), ramp(count, 0), ramp(31, 0)}));
  }
}

void write_back(Rig<WriteBackPorts>& rig) {
  for (std::uint32_t serial = 0; serial < 120; ++serial) {
    Result result = sample().result(rig.random() % kWarps, pc_of("LDG"), {some_row(rig)});
    result.serial = serial;
    const unsigned port = rig.random() % 8, cycle = 1 + serial / 4;
    port < rig.late_i.size() ? rig.late_i[port].send(cycle, result) : rig.early_i.send(cycle, result);
  }
}

// It has no sleep, which would end by a timer that no reset restarts.
void branch_unit(Rig<BranchUnitPorts>& rig) {
  start_warps(rig.start_i);
  for (unsigned count = 0; count < 60; ++count) {
    Operation operation = sample().operation(count % kWarps, one_of(rig, {"PUSH", "BRA", "EXIT", "BAR"}),
                                             {ramp(count % 16, 0), ramp(0, 0), some_row(rig)});
    operation.lanes = rig.random();
    rig.operation_i.send(kStarted + count / 3, operation);
  }
}

// The warps diverge, are saved and restored, and then reconverge.
void sync_stack(Rig<SyncStackPorts>& rig) {
  using enum StepAction;
  start_warps(rig.start_i);
  start_warps(rig.start_i, 30, StartKind::kSave);
  start_warps(rig.start_i, 40, StartKind::kResume);
  rig.save_o.on_item = [&](const SavedContext& saved) { rig.restore_i.send(50, saved); };
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    const LaneMask taken = (rig.random() | 1) & ~2U;
    rig.step_i.send(10 + warp, {warp, kPush, true, 0, 9, kAllLanes});
    rig.step_i.send(20 + warp, {warp, kBranch, true, 1, 9, taken});
    rig.step_i.send(60 + warp, {warp, kPop, true, 9, 0, ~taken});
    rig.step_i.send(70 + warp, {warp, kPop, true, 9, 0, taken});
    rig.step_i.send(80 + warp, {warp, kBarrier, true, 10, 0, kAllLanes});
    rig.step_i.send(90 + warp, {warp, kExit, true, 11, 0, kAllLanes});
  }
}

// All but the last warp wait at a barrier while the block is saved and restored.
void barrier(Rig<BarrierPorts>& rig) {
  start_warps(rig.start_i);
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    const unsigned cycle = soon(rig, warp == kWarps - 1 ? 90 : kStarted);
    rig.request_i.send(cycle, {.kind = BarrierKind::kCount,
                               .warp = warp,
                               .true_votes = static_cast<std::uint8_t>(rig.random() % 33)});
    rig.arrived_i.send(cycle + 1, {only(warp)});
  }
  rig.halted_i.send(30, {only(kWarps) - 1});
  start_warps(rig.start_i, 60, StartKind::kSave);
  start_warps(rig.start_i, 70, StartKind::kResume);
  rig.save_o.on_item = [&](const SavedContext& saved) { rig.restore_i.send(80, saved); };
  rig.resume_o.on_item = [&](const Warps& resumed) {
    for_warps(resumed.warps, [&](unsigned warp) {
      rig.question_i.send(soon(rig), sample().operation(warp, pc_of("B2R"), {}));
    });
  };
  rig.answer_o.on_item = [&](const Result& answer) { rig.exited_i.send(soon(rig), {only(answer.warp)}); };
}

void memory_queue(Rig<MemoryQueuePorts>& rig) {
  const auto feed = [&rig](unsigned warp) {
    rig.issued_i.send(soon(rig), sample().issued(warp, one_of(rig, {"LDG", "STS", "SHFL"})));
  };
  for (unsigned warp = 0; warp < 16; ++warp) feed(warp);
  rig.dequeued_o.on_item = [feed, left = 40](const Warps& warps) mutable {
    if (left-- > 0) feed(std::countr_zero(warps.warps));
  };
}

void memory_port(Rig<MemoryPortPorts>& rig) {
  start_warps(rig.start_i);
  for (unsigned count = 0; count < 40 + kWarps; ++count) {
    const std::uint32_t pc =
        count < 40 ? one_of(rig, {"LDG", "STG", "LDS", "STS", "SHFL", "LDC R"}) : pc_of("MEMBAR");
    rig.operation_i.send(kStarted + count,
                         sample().operation(count % kWarps, pc, {ramp(0, 4), ramp(1, 0), some_row(rig)}));
  }
  rig.request_o.on_item = [&](const LsuRequest& request) {
    const std::uint8_t spaces = request.space == Space::kShared ? LsuEvent::kShared : LsuEvent::kGlobal;
    rig.event_i.send(rig.now() + 1, {.tag = request.tag, .spaces = spaces, .wavefronts = 1});
    rig.result_i.send(soon(rig, 2),
                      {request.tag, true, request.kind == AccessKind::kLoad, request.lanes, {some_row(rig)}});
  };
  rig.fence_o.on_item = [&](const FenceToken& token) { rig.fenced_i.send(soon(rig), token); };
}

void constant_cache(Rig<ReadUnitPorts>& rig) {
  start_warps(rig.start_i);
  serve_lines(rig, rig.line_o, rig.reply_i);
  for (unsigned count = 0; count < 16; ++count) {
    rig.operation_i.send(kStarted, sample().operation(count % kWarps, sample().find("LDC", pc_of("LDS")),
                                                      {ramp(0x1000 + rig.random() % 128 * 4, 0)}));
  }
}

void start_cluster_block(Driver<WarpStart>& port) {
  for (unsigned warp = 0; warp < kWarps; ++warp) port.send(1 + warp, start_in_cluster(warp, kWarps));
}

// Every word holds `word`.
void serve_banks(RigBase& rig, Monitor<LsuRequest>& requests, Driver<LsuResult>& results,
                 std::uint32_t word) {
  requests.on_item = [&rig, &results, word](const LsuRequest& request) {
    const std::uint8_t rows = request.kind == AccessKind::kLoad ? (1 << request.bytes / 4) - 1 : 0;
    LsuResult result{request.tag, true, rows, request.lanes};
    result.data.fill(ramp(word, 0));
    results.send(soon(rig, 2), result);
  };
}

void memory_port_with_units(Rig<MemoryPortPorts>& rig) {
  constexpr std::uint32_t kSharedWindow = 0x0100'0001;  // the high word of a generic address
  start_cluster_block(rig.start_i);
  serve_banks(rig, rig.request_o, rig.result_i, 7);
  for (unsigned count = 0; count < 30; ++count) {
    const unsigned warp = count % kWarps;
    Operation operation = std::array{
        async_operation(warp, "SYNCS.UPDATE", {8 * count, 1}), async_operation(warp, "BLKCP.G.S"),
        async_operation(warp, "STAS", {kOtherBlock, kOtherBlock + 8}), async_operation(warp, "STS"),
        async_operation(warp, "LD R", {kOtherBlock, kSharedWindow})}[rig.random() % 5];
    operation.serial = count;
    rig.operation_i.send(kStarted + count, operation);
    rig.bank_i[count % 4].send(
        soon(rig, 2 * count), {.tag = static_cast<std::uint8_t>(count), .space = Space::kShared, .lanes = 1});
  }
  for (unsigned unit = 0; unit < rig.unit_o.size(); ++unit) {
    rig.unit_o[unit].on_item = [&rig, unit](const Operation& operation) {
      rig.unit_i[unit].send(soon(rig), {operation.warp, operation.pc, operation.serial, operation.lanes});
    };
  }
  rig.remote_o.on_item = [&](const ClusterPacket& packet) {
    rig.remote_i.send(soon(rig, 10), {packet.access.tag, true, 1, packet.access.lanes, {some_row(rig)}});
  };
}

// Each mbarrier changes once, since writes to one that wait for the banks are merged.
void mbarrier(Rig<MbarrierPorts>& rig) {
  start_cluster_block(rig.start_i);
  rig.bank_o.on_item = [&](const LsuRequest& request) {
    rig.bank_i.send(soon(rig, 2), {request.tag, true, 0b11, 1, {ramp(0, 0), ramp(kOnePending, 0)}});
  };
  for (std::uint32_t count = 0; count < 8; ++count) {
    const unsigned warp = count % kWarps, address = 32 * count, cycle = soon(rig, kStarted + 10 * count);
    rig.operation_i.send(cycle, async_operation(warp, "SYNCS.TEST", {address, 0}));
    rig.operation_i.send(cycle, async_operation(warp, "SYNCS.INIT", {address + 8, 0, kOnePending}));
    rig.operation_i.send(cycle, async_operation(warp, "SYNCS.UPDATE", {address + 16, 1}));
    rig.signal_i[count % 2].send(cycle + rig.random() % 30, {.address = 0x1000 + address, .arrivals = 1});
  }
}

void tma(Rig<TmaPorts>& rig) {
  start_cluster_block(rig.start_i);
  serve_lines(rig, rig.line_o, rig.reply_i);
  serve_banks(rig, rig.bank_o, rig.bank_i, 7);
  rig.remote_o.on_item = [&](const ClusterPacket& packet) {
    rig.remote_i.send(soon(rig, 10), {packet.access.tag, true});
  };
  for (std::uint32_t count = 0; count < 12; ++count) {
    const std::uint32_t warp = count % kWarps, far = rig.random() % 64 * 16, granules = 1 + rig.random() % 24;
    const std::array copies = {async_operation(warp, "MULTICAST", {far, 0, 0x400, 8, 0b11 << 16 | granules}),
                               async_operation(warp, "BLKCP.G.S", {far, 0, 0x400, 0, granules}),
                               async_operation(warp, "TMACP", {kTensorMapAddress, 0, 0x800, 8, 0, 16})};
    rig.operation_i.send(soon(rig, kStarted + 4 * count), copies[count % 3]);
  }
}

// The other block does whatever this one does.
void cluster_port(Rig<ClusterPorts>& rig) {
  start_cluster_block(rig.start_i);
  serve_banks(rig, rig.bank_o, rig.bank_i, 7);
  rig.packet_o.on_item = [&](ClusterPacket packet) {
    std::swap(packet.to_sm, packet.from_sm);
    std::swap(packet.to_rank, packet.from_rank);
    rig.packet_i.send(rig.now() + 5, packet);
  };
  for (std::uint8_t warp = 0; warp < kWarps; ++warp) {
    const unsigned cycle = soon(rig, kStarted + 5 * warp);
    rig.operation_i.send(cycle,
                         async_operation(warp, "STAS", {kOtherBlock + 4 * warp, kOtherBlock + 64, warp}));
    rig.operation_i.send(cycle, async_operation(warp, "CGABAR.ARRIVE"));
    rig.operation_i.send(cycle, async_operation(warp, "CGABAR.WAIT"));
    rig.request_i[warp % 2].send(
        cycle, {.to_sm = 9, .cluster = 5, .to_rank = 1, .access = {.tag = warp, .lanes = 0xff}});
  }
  rig.exited_i.send(400, {only(kWarps) - 1});
}

// Four warps make three products and wait for them, and a fifth gives up registers.
void warpgroup(Rig<WarpgroupPorts>& rig) {
  start_cluster_block(rig.start_i);
  serve_banks(rig, rig.bank_o, rig.bank_i, rig.random());
  rig.run_o.on_item = [&](const RegisterRun& run) {
    rig.addends_i.send(rig.now() + 1, {run, {some_row(rig)}});
  };
  const auto product = [](unsigned warp) { return async_operation(warp, "GMMA.N16", {0, 0, 1, 0, 16, 0}); };
  for (unsigned warp = 0; warp < 4; ++warp) rig.operation_i.send(soon(rig, kStarted), product(warp));
  rig.operation_i.send(soon(rig, kStarted), async_operation(4, "SETMAXREG.24"));
  rig.resume_o.on_item = [&rig, product,
                          sent = std::array<unsigned, kWarps>()](const Warps& resumed) mutable {
    for_warps(resumed.warps & 0b1111, [&](unsigned warp) {
      if (++sent[warp] <= 3)
        rig.operation_i.send(soon(rig), sent[warp] < 3 ? product(warp) : async_operation(warp, "GMMA.WAIT"));
    });
  };
}

void lsu(Rig<LsuPorts>& rig) {
  using enum AccessKind;
  serve_lines(rig, rig.line_o, rig.reply_i);
  for (std::uint8_t tag = 0; tag < 30; ++tag) {
    LsuRequest request{.tag = tag,
                       .kind = std::array{kLoad, kLoad, kStore, kAtomic, kCopyAsync}[rig.random() % 5],
                       .lanes = static_cast<LaneMask>(rig.random()),
                       .data = {ramp(0, 4), ramp(4, 0)}};
    if (request.kind != kCopyAsync) request.space = static_cast<Space>(rig.random() % 3);
    const unsigned stride = request.space == Space::kLocal ? 0 : 4 << rig.random() % 3;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) request.addresses[lane] = lane * stride;
    rig.request_i.send(soon(rig, tag), request);
  }
}

// Each client reads lines of its own, so that the misses do not depend on who comes first.
void l1(Rig<CachePorts>& rig) {
  serve_lines(rig, rig.miss_o, rig.fill_i);
  for (std::uint16_t id = 0; id < 60; ++id) {
    const unsigned client = id % 2;
    LineRequest request{.address = (rig.random() % 6 * 2 + client) * kLineBytes,
                        .id = id,
                        .sectors = static_cast<std::uint8_t>(1 + rig.random() % 15)};
    if (id % 10 == 0)
      request = {.address = 0x8000, .op = LineOp::kWrite, .sectors = 1, .byte_enables = {0xf}};
    rig.request_i[client].send(1 + id, request);
  }
  for (auto& port : rig.fence_i) port.send(soon(rig, 300), {7});
}

// Each request has a line of its own, so that the DRAM's traffic does not depend on their order.
void l2(Rig<L2Ports>& rig) {
  for (unsigned partition = 0; partition < kMaxPartitions; ++partition) {
    rig.dram_o[partition].on_item = [&rig, partition](const DramRequest& request) {
      rig.dram_i[partition].send(soon(rig, 5), {request.id, {7}});
    };
  }
  for (std::uint16_t id = 0; id < 40; ++id) {
    rig.request_i[id % 2].send(1 + id, {.address = 0x1100U * id,
                                        .id = id,
                                        .op = static_cast<LineOp>(rig.random() % 5),
                                        .sectors = static_cast<std::uint8_t>(rig.random() % 16 | 1),
                                        .atomic_bytes = 4,
                                        .byte_enables = {0xf0},
                                        .data = {1, 2, 3, 4, 5}});
  }
  for (const SnoopOp op : {SnoopOp::kClean, SnoopOp::kUpdate, SnoopOp::kDiscard})
    rig.snoop_i.send(100, {.op = op, .byte_enables = {0xff}});
}

void dram(Rig<DramPorts>& rig) {
  rig.cell_read_o.on_item = [&](const CellRead& read) {
    rig.cell_data_i.send(rig.now() + 1, {read.id, {7}});
  };
  for (std::uint16_t id = 0; id < 20; ++id) {
    rig.request_i.send(1 + id, {.address = rig.random() % 64 * kLineBytes,
                                .id = id,
                                .write = id % 4 == 0,
                                .sectors = 3,
                                .byte_enables = {0xf},
                                .data = {1}});
  }
}

template <template <class> class Ports>
Traffic traffic(const char* name, void (*load)(Rig<Ports>&), const std::vector<std::string>& settings = {}) {
  return {name, [settings] { return std::make_unique<Rig<Ports>>(settings); },
          [load](RigBase& rig) { load(static_cast<Rig<Ports>&>(rig)); }};
}

}  // namespace

std::vector<Traffic> traffic_for_every_module() {
  return {traffic("BlockManager", block_manager),
          traffic("ContextStore", context_store),
          traffic("Fetch", fetch),
          traffic("Decode", decode),
          traffic("Scoreboard", scoreboard),
          traffic("Issue", issue),
          traffic("RegisterFile", register_file),
          traffic("Lanes", arithmetic<LanesPorts>),
          traffic("Unit", arithmetic<UnitPorts>),
          traffic("Shuffle", shuffle),
          traffic("WriteBack", write_back),
          traffic("BranchUnit", branch_unit),
          traffic("SyncStack", sync_stack),
          traffic("Barrier", barrier),
          traffic("MemoryQueue", memory_queue),
          traffic("MemoryPort", memory_port),
          traffic("ConstantCache", constant_cache),
          traffic("MemoryPortWithUnits", memory_port_with_units),
          traffic("Mbarrier", mbarrier),
          traffic("Tma", tma),
          traffic("ClusterPort", cluster_port),
          traffic("Warpgroup", warpgroup),
          traffic("Lsu", lsu),
          traffic("L1", l1),
          traffic("L2", l2, {"memory.l2.latency=5", "memory.l2.miss_latency=8", "memory.l2.far_latency=9"}),
          traffic("DramChannel", dram)};
}

}  // namespace heddle::test
