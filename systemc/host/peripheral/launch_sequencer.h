#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "systemc/chip/front_end.h"
#include "systemc/host/driver/launch_plan.h"
#include "systemc/host/peripheral/bus_master.h"
#include "systemc/host/peripheral/kernel_image.h"
#include "systemc/host/peripheral/launch_end.h"
#include "systemc/host/peripheral/semihost.h"

namespace heddle {

// What the registers hold when START is written.
struct LaunchOrder {
  Address kernel = 0, arguments = 0;
  LaunchShape shape;
  Instant not_before = 0;
};

// Takes one launch at a time from its order to its end. It reads the kernel's descriptor and the arguments
// over the bus, writes the constant bank to the SM's own window, and hands the grid to the dispatcher. After
// a fault it resets the SM, and waits for the bus before it reports.
class LaunchSequencer {
 public:
  // All of it must outlive the sequencer.
  struct Surroundings {
    std::string name;  // the module's
    const GpuConfig& config;
    SmClock& clock;
    WindowMap& windows;
    BusMaster& bus;
    const DebugAccess& memory;
    Semihost& semihost;
    LaunchDirectory& launches;
    FrontEnd& front_end;
    Sm& sm;
    std::function<void(const LaunchEnd&)> on_end;
  };

  explicit LaunchSequencer(Surroundings surroundings) : around_(std::move(surroundings)) {}

  bool busy() const { return job_.has_value(); }
  // Transactions from before a reset are still in flight.
  bool draining() const { return !job_ && !around_.bus.idle(); }
  const std::vector<LaunchStats>& finished() const { return finished_; }

  // Only while it is not busy.
  void start(const LaunchOrder& order);
  // Ends the launch, if there is one, as a fault.
  void abort(Instant not_before);
  // Drops the launch, and reports nothing.
  void reset();

  // One edge of the whole module. It throws only for a failure inside the model.
  void run_edge();

 private:
  // Each but kRunning lasts until the bus is idle.
  enum class Stage : std::uint8_t { kWaiting, kDescriptor, kArguments, kBank, kRunning, kEnding };

  struct Job {
    LaunchOrder order;
    Stage stage = Stage::kWaiting;
    Instant abort_at = kNever;
    ImageDescriptor descriptor;
    LaunchPlan plan;
    Launch launch;
    std::vector<Address> borrowed;
    bool has_services = false;
    Counters totals_before;
    LaunchEnd end;
  };

  void advance();
  void read_descriptor();
  void read_arguments();
  void write_bank();
  void start_grid();
  void end_grid(const GridStatus& status);
  void fail(LaunchEnd end);
  void refuse_kernel(const std::string& why);
  void report_end();
  void reset_hardware();
  void drop_job();
  std::uint64_t local_memory_bytes() const;
  Counters totals() const;

  Surroundings around_;
  std::optional<Job> job_;
  std::uint64_t next_launch_ = 0;
  std::vector<LaunchStats> finished_;
};

}  // namespace heddle
