#include "testbench/tools/report/recorder.h"

#include <fmt/core.h>
#include <optional>
#include <systemc>
#include <utility>

#include "isa/support/error.h"
#include "systemc/chip/gpu.h"
#include "systemc/host/io/attempts.h"
#include "systemc/trace/waveform.h"
#include "testbench/tools/report/chrome_timeline.h"
#include "testbench/tools/report/issue_log.h"
#include "testbench/tools/report/report_page.h"

namespace heddle {
namespace {

void check(const RecordingOptions& options) {
  constexpr std::uint64_t kMaxCyclesBeforeFault = 100'000;
  const TraceSelection& trace = options.trace;
  const auto refuse = [](bool wrong, const std::string& text) {
    if (wrong) throw InputError("error: " + text);
  };
  const bool waves = !options.vcd.empty() || !options.fst.empty();
  const bool window = trace.cycles.first != 0 || trace.cycles.end != CycleWindow{}.end;
  refuse(!waves && (!trace.scopes.empty() || trace.wide || trace.before_fault != 0),
         "--trace-scope, --trace-wide and --trace-before-fault need --vcd or --fst");
  refuse(!waves && options.log.empty() && (trace.line || trace.warp),
         "--trace-from-line and --trace-from-warp need --vcd, --fst or --log");
  refuse(!options.any() && (window || !trace.sms.empty() || trace.launch || trace.block),
         "the --trace options need something to write: --vcd, --fst, --log, --timeline or --report");
  refuse(trace.cycles.first >= trace.cycles.end, "--trace-cycles A:B needs A to be less than B");
  refuse(trace.before_fault > kMaxCyclesBeforeFault,
         fmt::format("--trace-before-fault keeps at most {} cycles in memory", kMaxCyclesBeforeFault));
}

}  // namespace

struct Recorder::Parts final : DeviceObserver {
  explicit Parts(const RecordingOptions& options) : options(options), gate(options.trace) {}

  void elaborated(Gpu& built) override {
    timed = true;
    if (gpu != nullptr) return;
    gpu = &built;
    if (waveform) waveform->attach(built);
  }
  void closing() override {
    gpu = nullptr;
    if (waveform) waveform->detach();
  }

  // A part that is made again has the address that the device knows it by.
  void open_files() {
    waveform.reset();
    gate = TraceGate(options.trace);
    std::vector<std::unique_ptr<WaveWriter>> writers;
    if (!options.vcd.empty()) writers.push_back(make_vcd_writer(options.vcd));
    if (!options.fst.empty()) writers.push_back(make_fst_writer(options.fst));
    if (!writers.empty()) waveform.emplace(gate, config.chip.picoseconds_per_cycle(), std::move(writers));
    if (waveform && gpu != nullptr) waveform->attach(*gpu);
    if (!options.log.empty()) log.emplace(options.log, gate, config);
    if (!options.timeline.empty()) timeline.emplace(options.timeline, gate, config);
    if (!options.report.empty()) report.emplace(options.report, gate, config);
  }

  RecordingOptions options;
  GpuConfig config;
  TraceGate gate;
  Gpu* gpu = nullptr;  // the first
  bool timed = false;
  std::optional<Waveform> waveform;
  std::optional<IssueLog> log;
  std::optional<ChromeTimeline> timeline;
  std::optional<ReportPage> report;
};

Recorder::Recorder(const RecordingOptions& options) {
  check(options);
  if (options.any()) parts_ = std::make_unique<Parts>(options);
}

Recorder::~Recorder() = default;

void Recorder::attach(const GpuConfig& config, Attachments& attachments) {
  if (!parts_) return;
  const RecordingOptions& options = parts_->options;
  TraceGate& gate = parts_->gate;
  for (const unsigned sm : options.trace.sms) {
    if (sm < config.chip.sms) continue;
    throw InputError(
        fmt::format("error: --trace-sm {}: {} has SMs 0 to {}", sm, config.name, config.chip.sms - 1));
  }
  parts_->config = config;
  parts_->open_files();
  attachments.observers.push_back(parts_.get());
  attachments.observers.push_back(&gate);
  // What an SM that lags has met would be known too late to end the waveform there.
  if (options.trace.before_fault != 0) attachments.stretches = false;
  if (gate.needs_warps()) attachments.sm_observers.push_back(&gate);
  const auto observe = [&](auto& observer) {
    attachments.observers.push_back(&observer);
    attachments.sm_observers.push_back(&observer);
  };
  if (parts_->log) observe(*parts_->log);
  if (parts_->timeline) attachments.observers.push_back(&*parts_->timeline);
  if (parts_->report) observe(parts_->report->profiler());
}

void Recorder::restart(const RecordingOptions& options) {
  if (!parts_) return;
  parts_->options = options;
  parts_->open_files();
}

void Recorder::checkpoint(const std::string& why, bool failed) {
  if (!parts_) return;
  Parts& parts = *parts_;
  Attempts attempts;
  if (parts.waveform) attempts.run([&] { parts.waveform->checkpoint(failed); });
  if (parts.log) attempts.run([&] { parts.log->checkpoint(); });
  if (parts.timeline) attempts.run([&] { parts.timeline->checkpoint(); });
  if (parts.report) attempts.run([&] { parts.report->checkpoint(why); });
  attempts.rethrow();
}

void Recorder::finish(const std::string& stopped_by) {
  if (!parts_) return;
  Parts& parts = *parts_;
  const RecordingOptions& options = parts.options;
  const bool partial = !stopped_by.empty();
  const Cycle now =
      parts.timed ? sc_core::sc_time_stamp().value() / parts.config.chip.picoseconds_per_cycle() : 0;
  const auto warn_unless = [&](bool recorded, const std::string& path) {
    if (!recorded && !partial) warn_about(path, "nothing was traced: " + parts.gate.why_closed());
  };
  Attempts attempts;
  if (parts.waveform) {
    attempts.run([&] {
      warn_unless(parts.waveform->finish(partial), options.vcd.empty() ? options.fst : options.vcd);
    });
  }
  if (parts.log) attempts.run([&] { warn_unless(parts.log->finish(partial), options.log); });
  if (parts.timeline) attempts.run([&] { parts.timeline->finish(now, partial); });
  if (parts.report) attempts.run([&] { parts.report->finish(now, stopped_by); });
  attempts.rethrow();
}

}  // namespace heddle
