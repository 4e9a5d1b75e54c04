#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "systemc/host/io/attempts.h"
#include "systemc/kernel/clock.h"
#include "systemc/trace/signal_probe.h"
#include "systemc/trace/trace_gate.h"
#include "systemc/trace/wave_clock.h"

namespace heddle {

// Records the blocks of a GPU, on whatever clocks, while the gate is open. Time 0 is the gate's origin.
class Waveform {
 public:
  // `period_ps` is that of the SMs' clock.
  Waveform(TraceGate& gate, std::uint64_t period_ps, std::vector<std::unique_ptr<WaveWriter>> writers);
  ~Waveform();

  // Again for a GPU that is rebuilt after a fault. Throws InputError if the selection names a scope that the
  // GPU lacks.
  void attach(sc_core::sc_object& gpu);
  // Before the blocks are destroyed.
  void detach();
  // Puts the files as they stand in their places, marked as partial. `failed` says that the simulation has
  // stopped, perhaps within a cycle.
  void checkpoint(bool failed);
  // Completes the files. Returns false if no cycle was recorded.
  bool finish(bool partial = false);

 private:
  class Group;
  struct Outputs {
    std::vector<std::unique_ptr<WaveWriter>> writers;

    // A full disk under one file must not keep anything from the others.
    void tell_each(const auto& tell) const {
      Attempts attempts;
      for (const auto& writer : writers) attempts.run([&] { tell(*writer); });
      attempts.rethrow();
    }
    void write(std::uint64_t time, std::span<const WaveChange> changes) const {
      tell_each([&](WaveWriter& writer) { writer.write(time, changes); });
    }
  };

  Group& group_of(const Block& block);
  void choose_signals();
  void declare_top();
  void sample_last_cycle();
  void write_empty_trace(WaveWriter& writer) const;
  void follow_gate();
  bool advance(std::uint64_t time);
  void turn_on(std::uint64_t time);
  void set_alarm();
  void flush();

  TraceGate& gate_;
  std::uint64_t period_;
  Outputs outputs_;
  sc_core::sc_object* gpu_ = nullptr;
  std::vector<unsigned> sms_;
  std::vector<WaveSignal> signals_;
  std::optional<WaveClock> clock_;
  std::optional<SignalProbe> kernel_name_;
  std::vector<std::unique_ptr<Group>> groups_;
  Group* sm_edges_ = nullptr;  // one on the SMs' clock, since a window opens on its edge
  std::vector<WaveChange> changes_;

  // In picoseconds of simulated time.
  std::uint64_t origin_ = 0, first_ = kNever, end_ = kNever, time_ = 0;
  bool on_ = false, started_ = false, alarm_set_ = false, has_placeholders_ = false;
};

}  // namespace heddle
