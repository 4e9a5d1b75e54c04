#include "testbench/cosim/lsu_cosim.h"

#include <bitset>
#include <fmt/core.h>

#include "systemc/lsu/lsu_model.h"
#include "testbench/cosim/lsu_driver.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_lsu;

namespace heddle {
namespace {

// An SM that never runs a memory instruction, and is never traced, has no instance.
class LazyDriver {
 public:
  LazyDriver(LoadStoreUnit& unit, const RtlDesign& design, const LsuConfig& config, bool lockstep)
      : unit_(unit), design_(design), config_(config), lockstep_(lockstep) {}

  bool idle() const { return !driver_ && unit_.request_i.peek() == nullptr; }
  LsuDriver& get() const {
    if (!driver_) driver_ = std::make_unique<LsuDriver>(unit_, design_, config_, lockstep_);
    return *driver_;
  }
  void reset() {
    if (driver_) driver_->reset();
  }

 private:
  LoadStoreUnit& unit_;
  RtlDesign design_;
  LsuConfig config_;
  bool lockstep_;
  mutable std::unique_ptr<LsuDriver> driver_;
};

// The Verilog in the model's place. Its timing may be anything, but it must keep the rules of the ports,
// which are checked here so that a faulty design cannot bring the rest of the simulator down.
class RtlLsu final : public LoadStoreUnit {
 public:
  RtlLsu(const sc_core::sc_module_name& name, ClockGroup& clock, const RtlDesign& design,
         const LsuConfig& config)
      : LoadStoreUnit(name, clock), driver_(*this, design, config, false), shared_(config.shared) {}

  void reset() override {
    LoadStoreUnit::reset();
    open_accesses_ = lines_in_flight_ = 0;
    ids_in_flight_.reset();
    accesses_ = {};
    driver_.reset();
  }
  void show(SignalSink& sink) const override { driver_.get().referee.show(sink); }

 private:
  struct OpenAccess {
    bool open = false;
    std::uint8_t rows = 0;
    LaneMask lanes = 0;
  };

  void tick() override {
    if (driver_.idle()) return;
    LsuDriver& driver = driver_.get();
    const LsuPins& pins = driver.pins;
    traffic_ = {.cycle = now()};
    driver.settle();
    if (driver.takes_request()) take_request(*driver.request);
    if (driver.takes_reply()) take_reply(*driver.reply);
    if (pins.event.valid() != 0) traffic_.event = pass_event(driver, pins.event.get());
    if (pins.copy_event.valid() != 0) traffic_.copy_event = pass_event(driver, pins.copy_event.get());
    if (driver.sends_line()) pass_line(driver);
    if (pins.result.valid() != 0) pass_result(driver);
    if (pins.release.valid() != 0) {
      const std::uint8_t tag = pins.release.get().tag;
      close(driver, tag, pins.release.valid_name());
      traffic_.release = release(tag);
    }

    const bool stuck = is_stuck(driver);
    if (driver.referee.hangs(stuck)) report_hang(driver);
    if (driver.clock(traffic_)) {
      stay_awake();
    } else if (stuck) {
      wake_at(driver.referee.deadline());
    }
  }

  void take_request(const LsuRequest& request) {
    const AccessKind kind = request.kind;
    const bool returns_data =
        kind == AccessKind::kLoad || kind == AccessKind::kAtomic || kind == AccessKind::kLoadMatrix;
    const auto rows = static_cast<std::uint8_t>(returns_data ? low_bits(request.access().data_words()) : 0);
    accesses_[request.tag] = {true, rows, request.lanes};
    ++open_accesses_;
    accept(request, shared_);
  }

  void take_reply(const LineReply& reply) {
    ids_in_flight_[reply.id] = false;
    --lines_in_flight_;
    traffic_.reply = &reply;
    reply_i.pop();
  }

  void check_open(const LsuDriver& driver, std::uint8_t tag, const char* signal) const {
    if (accesses_[tag].open) return;
    driver.referee.fail(fmt::format("raised {} for tag {}, which is not in flight", signal, tag),
                        driver.latest());
  }

  void close(const LsuDriver& driver, std::uint8_t tag, const char* signal) {
    check_open(driver, tag, signal);
    accesses_[tag].open = false;
    --open_accesses_;
  }

  const LsuEvent* pass_event(const LsuDriver& driver, const LsuEvent& event) {
    check_open(driver, event.tag, "an event");
    return announce(event);
  }

  void pass_line(const LsuDriver& driver) {
    LineRequest& line = line_o.push();
    driver.pins.line.read(line);
    if (const char* fault = fault_of(line)) {
      driver.referee.fail(fmt::format("sent a request for line {:#x} {}", line.address, fault),
                          driver.latest());
    }
    if (line.op == LineOp::kRead || line.op == LineOp::kAtomic) {
      ids_in_flight_[line.id] = true;
      ++lines_in_flight_;
    }
    traffic_.line = &line;
  }

  const char* fault_of(const LineRequest& line) const {
    const bool atomic = line.op == LineOp::kAtomic || line.op == LineOp::kReduce;
    if (line.op > LineOp::kPrefetch) return "with an unknown line_op_o";
    if (line.address % kLineBytes != 0) return "whose line_address_o is not a multiple of 128";
    if (line.sectors == 0) return "with no bit set in line_sectors_o";
    if ((line.op == LineOp::kRead || line.op == LineOp::kAtomic) && ids_in_flight_[line.id]) {
      return "whose line_id_o is still in flight";
    }
    if (atomic && (line.atomic_op > AtomicOp::kCompareAndSwap || line.atomic_type > AtomicType::kF64 ||
                   line.atomic_bytes < 2 || !std::has_single_bit(line.atomic_bytes))) {
      return "with an unknown atomic operation, type or size";
    }
    return nullptr;
  }

  void pass_result(const LsuDriver& driver) {
    LsuResult& result = result_o.send();
    driver.pins.result.read(result);
    check_open(driver, result.tag, driver.pins.result.valid_name());
    const OpenAccess& access = accesses_[result.tag];
    if (result.lanes != 0 && ((result.lanes & ~access.lanes) != 0 || (result.rows & ~access.rows) != 0)) {
      driver.referee.fail(
          fmt::format("returned lanes {:#x} and rows {:#x} for an access with lanes {:#x} and rows {:#x}",
                      result.lanes, result.rows, access.lanes, access.rows),
          driver.site(result.tag));
    }
    if (result.done) close(driver, result.tag, driver.pins.result.valid_name());
    traffic_.result = &result;
  }

  bool is_stuck(const LsuDriver& driver) const {
    const bool progress = traffic_.request != nullptr || traffic_.reply != nullptr ||
                          traffic_.release != nullptr ||
                          (traffic_.result != nullptr && traffic_.result->done);
    if (progress) return false;
    if (driver.reply != nullptr) return true;
    const bool waits_for_memory =
        lines_in_flight_ != 0 || (driver.pins.line.valid() != 0 && !driver.sends_line());
    return !waits_for_memory && (open_accesses_ != 0 || driver.request != nullptr);
  }

  [[noreturn]] void report_hang(const LsuDriver& driver) const {
    if (driver.reply != nullptr) driver.referee.hung("reply_ready_o stays low", driver.latest());
    for (unsigned tag = 0; tag < kLsuTags; ++tag) {
      if (!accesses_[tag].open) continue;
      driver.referee.hung(fmt::format("it waits for no reply, but has not finished tag {} ({} in flight)",
                                      tag, open_accesses_),
                          driver.site(tag));
    }
    driver.referee.hung("req_ready_o stays low with nothing in flight", driver.site_of(*driver.request));
  }

  LazyDriver driver_;
  SharedMemoryConfig shared_;
  unsigned open_accesses_ = 0, lines_in_flight_ = 0;
  std::bitset<kMaxLinesInFlight> ids_in_flight_;
  std::array<OpenAccess, kLsuTags> accesses_{};
};

// Compares one cycle of the Verilog's outputs with the model's.
void compare(const LsuDriver& driver, const LsuTraffic& model) {
  const Referee& referee = driver.referee;
  const LsuPins& pins = driver.pins;
  const InstructionSite& latest = driver.latest();
  // These two can belong to any access in flight.
  const auto expect_tagged = [&](const auto& port, const auto* item) {
    if (item != nullptr || port.valid() != 0)
      referee.expect(port, item, driver.site(item != nullptr ? item->tag : port.get().tag));
  };

  if (*pins.line_ready != 0) referee.expect(pins.line, model.line, latest);
  expect_tagged(pins.result, model.result);
  referee.expect(pins.event, model.event, latest);
  referee.expect(pins.release, model.release, latest);
  expect_tagged(pins.copy_event, model.copy_event);
  if (driver.request != nullptr)
    referee.expect(pins.request_ready, model.request != nullptr, driver.site_of(*driver.request));
  if (driver.reply != nullptr) referee.expect(pins.reply_ready, model.reply != nullptr, latest);
}

// The model drives the ports, and the Verilog sees the same inputs.
class LockstepLsu final : public LsuModel {
 public:
  LockstepLsu(const sc_core::sc_module_name& name, ClockGroup& clock, const RtlDesign& design,
              const LsuConfig& config)
      : LsuModel(name, clock, config), driver_(*this, design, config, true) {}

  void reset() override {
    LsuModel::reset();
    driver_.reset();
  }
  void show(SignalSink& sink) const override {
    LsuModel::show(sink);
    driver_.get().referee.show(sink);
  }

 private:
  void tick() override {
    if (driver_.idle()) return;
    LsuDriver& driver = driver_.get();
    driver.settle();
    LsuModel::tick();
    compare(driver, traffic_);
    if (driver.clock(traffic_)) stay_awake();
  }

  LazyDriver driver_;
};

}  // namespace

RtlDesign builtin_lsu() { return {&heddle_rtl_heddle_lsu, "rtl/lsu/heddle_lsu.sv"}; }

LsuFactory lsu_factory(const RtlDesign& design, bool lockstep) {
  if (!design.is_builtin) {
    RtlInstance probe(design);
    const LsuPins pins(probe);
    probe.check_ports();
  }
  return [=](const char* name, ClockGroup& clock, const LsuConfig& config) -> std::unique_ptr<LoadStoreUnit> {
    if (lockstep) return std::make_unique<LockstepLsu>(name, clock, design, config);
    return std::make_unique<RtlLsu>(name, clock, design, config);
  };
}

}  // namespace heddle
