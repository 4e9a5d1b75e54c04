// Drives the L2's slices and the DRAM's channels through the mechanism that users' designs take. The design
// is a second copy of the model, of which only the bits on its pins can be seen.

#include <deque>

#include "heddle/modules.h"
#include "systemc/host/make_device.h"
#include "systemc/kernel/message_type.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/memory/ported/stepped_clock.h"
#include "testbench/cosim/cosimulation.h"
#include "testbench/tests/rtl/stand_ins/workload.h"

namespace heddle::test {
namespace {

// A block on a clock of its own, with a skid register on each input stream as a pin-level module has.
class Twin final : public sc_core::sc_module {
 public:
  Twin(const sc_core::sc_module_name& name, std::string_view kind, const MemoryConfig& config, unsigned index)
      : sc_module(name) {
    if (kind == "l2") block_ = make_l2_model("model", clock_.group(), config.l2, index);
    if (kind == "dram") block_ = make_dram_model("model", clock_.group(), config, index);
    for (const PortEntry& port : block_->ports())
      links_.push_back({port.kind, port.type().far_end(port, far_)});
  }

  bool is_active() const {
    return clock_.next() != kNever ||
           std::ranges::any_of(links_, [](const Link& link) { return !link.end->empty(); });
  }

  void take(const Edge& edge, Frame& outputs) {
    clock_.approach(edge.cycle);
    for (unsigned port = 0; port < links_.size(); ++port)
      sample(links_[port], (*edge.inputs)[port], outputs[port]);
    clock_.run_edge();
    for (unsigned port = 0; port < links_.size(); ++port) {
      Link& link = links_[port];
      PortPins& pins = outputs[port];
      if (link.kind == PortKind::kStreamIn) pins.ready = link.end->empty();
      if (link.kind == PortKind::kStreamOut || link.kind == PortKind::kBusOut)
        pins.valid = link.driven = link.end->get(link.lent, pins.data[0]);
    }
  }

 private:
  struct Far final : Block {
    Far(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}
    void tick() override {}
  };
  struct Link {
    PortKind kind;
    std::unique_ptr<FarEnd> end;
    bool driven = false, lent = false;
  };

  static void sample(Link& link, const PortPins& input, PortPins& output) {
    if (link.kind == PortKind::kBusIn || link.kind == PortKind::kStreamIn) {
      output.moved = link.end->empty() ? input.valid : 0;
      if (output.moved != 0) link.end->put(input.data[0]);
    } else if (link.kind == PortKind::kStreamOut && input.ready) {
      if (link.lent) link.end->pop();
      link.lent = link.driven;
    }
  }

  SteppedClock clock_{sc_core::sc_time::from_value(1)};
  Far far_{"far", clock_.group()};
  std::unique_ptr<Block> block_;
  std::vector<Link> links_;
};

using Tamper = std::function<void(const BlockKind&, Frame&)>;

class TwinDesign final : public Design {
 public:
  TwinDesign(const BlockKind& kind, Twin& twin, Tamper tamper)
      : Design(kind), kind_(kind), twin_(twin), tamper_(std::move(tamper)) {}

  void reset() override {}
  bool may_stop() const override { return true; }
  bool is_active() const override { return twin_.is_active(); }
  void take(const Edge& edge, Frame& outputs) override {
    twin_.take(edge, outputs);
    if (tamper_) tamper_(kind_, outputs);
  }

 private:
  const BlockKind& kind_;
  Twin& twin_;
  Tamper tamper_;
};

// A design is made at its first input, which is too late for a module. So each twin is made with the chip.
class Twins final : public StandIns {
 public:
  Twins(std::string_view name, const MemoryConfig& config, bool lockstep, const Tamper& tamper)
      : config_(config) {
    const BlockKind& kind = block_kind(name);
    const auto make = [this, &kind, tamper](const DesignPlace& place) {
      return std::make_unique<TwinDesign>(kind, twins_[place.index], tamper);
    };
    cosimulation_.add(kind, {.make = make}, lockstep);
  }

  bool wants(std::string_view name) const override { return cosimulation_.wants(name); }
  void attach(Block& block, std::string_view name, const BlockPlace& place) override {
    if (wants(name)) twins_.emplace_back("twin", name, config_, place.index);
    cosimulation_.attach(block, name, place);
  }
  void guard(ClockGroup& group) override { cosimulation_.guard(group); }
  bool can_preempt() const override { return cosimulation_.can_preempt(); }
  std::string suspicions() const override { return cosimulation_.suspicions(); }

 private:
  MemoryConfig config_;
  std::deque<Twin> twins_;
  Cosimulation cosimulation_;
};

template <Bundle T>
Tamper changing(std::string_view port, void (*change)(T&)) {
  return [=](const BlockKind& kind, Frame& outputs) {
    PortPins& pins = outputs[kind.port_named(port)];
    if (pins.valid == 0) return;
    T item = unpack<T>(pins.data[0]);
    change(item);
    pins.data[0] = pack(item);
  };
}

class MemoryBlock : public testing::Test {
 protected:
  // The L2 is so small that it must write lines back.
  static Outcome run(std::string_view block, bool lockstep, const Tamper& tamper = {}) {
    const GpuConfig config =
        load_gpu("h100", {"chip.sms=1", "memory.l2.slices=4", "memory.l2.ways=2", "memory.l2.bytes=2048"});
    std::optional<Twins> twins;
    if (!block.empty()) twins.emplace(block, config.memory, lockstep, tamper);
    Device device = make_device(config, {.max_cycles = 200'000}, {.stand_ins = twins ? &*twins : nullptr});
    return run_everything(device);
  }
  static std::string mismatch(std::string_view block, const Tamper& tamper) {
    return error_of([&] { run(block, true, tamper); }, Failure::kMismatch);
  }

  InScratchFolder scratch_;
};

TEST_F(MemoryBlock, GivesTheModelsValuesAloneAndInLockstep) {
  const Outcome model = run("", false);
  for (const std::string_view block : {"l2", "dram"}) {
    const Outcome compared = run(block, true);
    EXPECT_EQ(compared.values, model.values) << block;
    EXPECT_EQ(run(block, false), compared) << block;
  }
}

TEST_F(MemoryBlock, IsCaughtInLockstepWithOneBitWrong) {
  using testing::HasSubstr;
  EXPECT_THAT(mismatch("l2", changing<DramRequest>("dram0_o", [](auto& request) { request.sectors ^= 8; })),
              HasSubstr("differ on dram0_data_o"));
  EXPECT_THAT(mismatch("l2", changing<SnoopReply>("snooped_o", [](auto& reply) { reply.data[0] ^= 1; })),
              HasSubstr("differ on snooped_data_o"));
  EXPECT_THAT(mismatch("dram", changing<DramReply>("reply_o", [](auto& reply) { reply.data[0] ^= 1; })),
              HasSubstr("differ on reply_data_o"));
}

TEST_F(MemoryBlock, MayHaveAnythingInBitsWithoutAMeaning) {
  EXPECT_NO_THROW(run("l2", true, changing<DramRequest>("dram0_o", [](auto& request) {
                        if (!request.write) request.data.fill(9), request.byte_enables.fill(9);
                      })));
}

TEST_F(MemoryBlock, ThatKeepsItsDirtyBytesFromTheHostGivesWrongValues) {
  const Tamper keeps = changing<SnoopReply>("snooped_o", [](auto& reply) { reply = {}; });
  EXPECT_NE(run("l2", false, keeps).values, run("", false).values);
}

TEST_F(MemoryBlock, CannotBeASystemCModule) {
  const ModuleMaker make = [](const char* name, auto&) { return std::make_unique<L2SliceModule>(name); };
  EXPECT_THAT(
      error_of([&] { Testbench({.stand_ins = {{"l2", StandInMode::kAlone, make}}}); }, Failure::kInput),
      testing::HasSubstr("a SystemC module cannot stand in for the block 'l2'"));
}

}  // namespace
}  // namespace heddle::test
