#include "testbench/tests/rtl/lsu/rig.h"

#include <fmt/core.h>

#include "systemc/lsu/lsu_ports.h"
#include "testbench/cosim/cosimulation.h"
#include "testbench/cosim/designs/verilog_design.h"
#include "testbench/cosim/lsu_pins.h"

namespace heddle::test {
namespace {

RtlDesign lsu_design() { return design_under_test(kLsuTop, *builtin_lsu().api); }

class PinRig : public Rig {
 public:
  explicit PinRig(const Conditions& conditions) : rtl_(lsu_design(), conditions.seed) {
    PinRig::restart(conditions);
  }

  void restart(const Conditions& conditions) override {
    environment_ = std::make_unique<Environment>(conditions);
    pins_.configure(conditions.config);
    rtl_.reset();
  }

 private:
  void step() override {
    Environment& environment = *environment_;
    const LsuRequest* request = environment.request();
    const LineReply* reply = environment.reply(cycle_);
    pins_.request.offer(request);
    pins_.reply.offer(reply);
    pins_.line_ready.set(environment.line_ready());
    rtl_.settle();
    rtl_.remember(cycle_);

    if (pins_.line.valid() != 0 && *pins_.line_ready != 0) environment.on_line(pins_.line.get(), cycle_);
    if (pins_.event.valid() != 0) environment.on_event(pins_.event.get(), cycle_);
    if (pins_.copy_event.valid() != 0) environment.on_copy_event(pins_.copy_event.get());
    if (pins_.result.valid() != 0) environment.on_result(pins_.result.get(), cycle_);
    if (pins_.release.valid() != 0) environment.on_result(pins_.release.get(), cycle_);
    if (request != nullptr && *pins_.request_ready != 0) environment.request_taken(cycle_);
    if (reply != nullptr && *pins_.reply_ready != 0) environment.reply_taken(cycle_);
    // Whether the clock stops while it may must make no difference.
    if (*pins_.active != 0 || environment.conditions.seed % 2 == 0) rtl_.clock();
  }

  std::string leave_waveform() const override {
    const std::string path = fmt::format("lsu-seed-{}.vcd", environment_->conditions.seed);
    rtl_.write_history(path, "lsu", 1000);
    return "; see " + path;
  }

  RtlInstance rtl_;
  LsuPins pins_{rtl_};
};

// The environment as the SM and the L1. Each channel delays by a cycle, which is taken out of what it
// reports.
class Neighbours : public Block {
 public:
  Neighbours(const sc_core::sc_module_name& name, ClockGroup& clock, Environment& environment)
      : Block(name, clock), environment_(&environment) {
    wake_at(1);
  }

  void serve(Environment& environment) { environment_ = &environment; }

  Fifo<LsuRequest>::Out request_o{this, "request_o"};
  Fifo<LineReply>::Out reply_o{this, "reply_o"};
  Fifo<LineRequest>::In line_i{this, "line_i"};
  Bus<LsuResult>::In result_i{this, "result_i", 2};
  Bus<LsuEvent>::In event_i{this, "event_i", 2};

 private:
  void tick() override {
    stay_awake();
    if (environment_->line_ready() && line_i.peek() != nullptr) {
      environment_->on_line(*line_i.peek(), now() - 1);
      line_i.pop();
    }
    for (const LsuEvent& event : event_i.read()) {
      if (event.from_reply) {
        environment_->on_copy_event(event);
      } else {
        environment_->on_event(event, now() - 1);
      }
    }
    for (const LsuResult& result : result_i.read()) environment_->on_result(result, now() - 1);
    if (const LsuRequest* request = request_o.ready() ? environment_->request() : nullptr) {
      request_o.push(*request);
      environment_->request_taken(now() + 1);
    }
    if (const LineReply* reply = reply_o.ready() ? environment_->reply(now() + 1) : nullptr) {
      reply_o.push(*reply);
      environment_->reply_taken(now() + 1);
    }
  }

  Environment* environment_;
};

// SystemC elaborates once, unless it is reset after the modules have gone.
struct FreshSimulation {
  ~FreshSimulation() { sc_core::sc_get_curr_simcontext()->reset(); }
};

class BlockRig : public Rig {
 public:
  BlockRig(Subject subject, const Conditions& conditions)
      : domain_("clock", sc_core::sc_time(1, sc_core::SC_NS),
                {subject == Subject::kRestless, subject == Subject::kRestless}) {
    environment_ = std::make_unique<Environment>(conditions);
    const bool verilog = subject == Subject::kRtlBlock || subject == Subject::kLockstep;
    neighbours_ = std::make_unique<Neighbours>("neighbours", clock_, *environment_);
    unit_ = make_lsu_model("lsu", clock_, conditions.config);
    if (verilog) {
      const BlockKind& kind = block_kind("lsu");
      cosimulation_.add(kind,
                        verilog_source(kind, lsu_design(), numeric_settings({.lsu = conditions.config})),
                        subject == Subject::kLockstep);
      cosimulation_.attach(*unit_, "lsu", {});
    }
    connect(requests_, neighbours_->request_o, unit_->request_i);
    connect(replies_, neighbours_->reply_o, unit_->reply_i);
    connect(lines_, unit_->line_o, neighbours_->line_i);
    connect(results_, unit_->result_o, neighbours_->result_i);
    connect(events_, unit_->event_o, neighbours_->event_i);
  }

  void restart(const Conditions& conditions) override {
    environment_ = std::make_unique<Environment>(conditions);
    neighbours_->serve(*environment_);
    clock_.reset();
  }

  Counters counters() const override {
    Counters counters;
    domain_.report(counters);
    return counters;
  }

 private:
  void step() override {
    sc_core::sc_start(domain_.time_of(cycle_) + domain_.period() / 2 - sc_core::sc_time_stamp());
    domain_.rethrow_failure();
  }

  FreshSimulation fresh_;
  Cosimulation cosimulation_;
  ClockDomain domain_;
  ClockGroup clock_{domain_};
  Fifo<LsuRequest> requests_;
  Fifo<LineReply> replies_;
  Fifo<LineRequest> lines_;
  Bus<LsuResult> results_{2};
  Bus<LsuEvent> events_{2};
  std::unique_ptr<Neighbours> neighbours_;
  std::unique_ptr<LoadStoreUnit> unit_;
};

}  // namespace

void Rig::run(std::uint64_t cycles) {
  constexpr std::uint64_t kPatience = 3000;
  Environment& environment = *environment_;
  environment.last_progress = cycle_;
  try {
    for (; !environment.drained(); --cycles) {
      if (cycles == 0) return;
      ++cycle_;
      step();
      if (cycle_ > environment.last_progress + kPatience)
        throw std::runtime_error("nothing finishes any more");
    }
    environment.check_memory();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("cycle {}: {} (HEDDLE_SEED={}{})", cycle_, error.what(),
                                         environment.conditions.seed, leave_waveform()));
  }
}

std::unique_ptr<Rig> make_rig(Subject subject, Conditions conditions) {
  if (is_netlist(kLsuTop)) {  // the parameters in signoff.toml
    conditions.tags = std::min(conditions.tags, 8U);
    conditions.config.lines_in_flight = std::min(conditions.config.lines_in_flight, 16U);
    conditions.map.shared_bytes = 1024;
  }
  if (subject == Subject::kVerilog) return std::make_unique<PinRig>(conditions);
  return std::make_unique<BlockRig>(subject, conditions);
}

}  // namespace heddle::test
