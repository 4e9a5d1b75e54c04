#include "isa/reference/sanitizer.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <optional>
#include <utility>

#include "isa/machine/places.h"
#include "isa/reference/garbage.h"
#include "isa/reference/journal.h"
#include "isa/reference/race_finder.h"
#include "isa/reference/sanitized_run.h"
#include "isa/reference/shadow.h"

namespace heddle {

struct Sanitizer::State {
  reference::WrittenBytes global;
};

Sanitizer::Sanitizer() : state_(std::make_unique<State>()) {}
Sanitizer::~Sanitizer() = default;

void Sanitizer::host_wrote(std::uint64_t address, std::uint64_t bytes) { state_->global.add(address, bytes); }

namespace reference {
namespace {

KernelError unwritten(const WarpIdentity& warp, unsigned lane, std::uint32_t pc, const std::string& place,
                      const char* note) {
  const std::string what = fmt::format("{} reads uninitialised memory: nothing has written {}",
                                       ptx_opcode(*warp.launch->kernel, pc), place);
  return {FaultKind::kSanitizer, thread_error(warp, lane, pc, what) + "\n  note: " + note};
}

// Finds reads of global memory that nothing wrote.
class GlobalWrites : public Monitor {
 public:
  GlobalWrites(WrittenBytes& global, const Launch& launch, const GlobalMemory& memory)
      : global_(global), launch_(launch), memory_(memory), constants_(constants_of(launch)) {}

  void touching(const Touch& touch) override {
    if (touch.space == Space::kGlobal && is_followed(touch)) follow_writes(touch);
  }

 private:
  bool is_followed(const Touch& touch) const {
    const GlobalMemory::Allocation& allocation = *memory_.find(touch.address(std::countr_zero(touch.lanes)));
    return allocation.region == GlobalMemory::Region::kDevice && !allocation.internal &&
           allocation.address != constants_.services_address &&
           !allocation.holds(constants_.workspace_address, 1) && !allocation.holds(launch_.bank_address, 1);
  }

  void follow_writes(const Touch& touch) const {
    const unsigned piece =
        std::min(touch.bytes, 4U);  // a word with some bytes written may be a struct's padding
    // A tensor copy moves whole granules, also where a row ends within one.
    const unsigned checked = touch.kind == Touch::Kind::kWrite ? 0 : touch.async ? piece : touch.bytes;
    for (const unsigned lane : SetBits(touch.lanes)) {
      for (unsigned offset = 0; offset < checked; offset += piece) {
        const std::uint64_t address = touch.address(lane) + offset;
        if (global_.missing(address, piece) != low_bits(piece)) continue;
        throw unwritten(touch.warp.identity, touch.thread(lane), touch.warp.pc,
                        fmt::format("{}, at {:#x}", element_text(*memory_.find(address), address), address),
                        "a new allocation holds whatever was there before; fill it or copy to it first");
      }
      if (touch.kind != Touch::Kind::kRead) global_.add(touch.address(lane), touch.bytes);
    }
  }

  WrittenBytes& global_;
  const Launch& launch_;
  const GlobalMemory& memory_;
  LaunchConstants constants_;
};

// Libraries and compilers read shared and local memory that nothing wrote, and throw the value away. The
// reference is deterministic, so running the launch again with other garbage tells whether it matters.
class GarbageTrial {
 public:
  GarbageTrial(const Launch& launch, GlobalMemory& memory, ReferenceOptions options, Journal& journal,
               const ReferenceCounts& counts)
      : launch_(launch),
        memory_(memory),
        options_(std::move(options)),
        journal_(journal),
        results_(journal.snapshot()) {
    options_.progress = nullptr;
    options_.max_cycles = 2 * counts.warp_instructions + kSpareInstructions;
  }

  // As integers and as floats: -1 and NaN, small and positive, huge.
  bool matters(std::optional<std::uint32_t> pc) {
    return std::ranges::any_of(std::array{0xff, 0x01, 0x7e},
                               [&](int fill) { return differs(static_cast<std::byte>(fill), pc); });
  }

 private:
  static constexpr std::uint64_t kSpareInstructions = 1 << 20;

  bool differs(std::byte fill, std::optional<std::uint32_t> pc) {
    Garbage garbage(fill, pc);
    journal_.restore(journal_.before());
    bool failed = false;
    try {
      run_monitored(launch_, memory_, options_, std::array<Monitor*, 2>{&garbage, &journal_});
    } catch (const KernelError&) {
      failed = true;
    }
    results_.insert(journal_.before().begin(), journal_.before().end());
    const bool same = !failed && journal_.snapshot() == results_;
    journal_.restore(results_);
    return !same;
  }

  const Launch& launch_;
  GlobalMemory& memory_;
  ReferenceOptions options_;
  Journal& journal_;
  Journal::Image results_;
};

}  // namespace

ReferenceCounts run_sanitized(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                              std::vector<Monitor*> monitors) {
  RaceFinder races(launch, options.divergence);
  GlobalWrites writes(options.sanitizer->state().global, launch, memory);
  Garbage garbage;
  Journal journal(memory);
  monitors.insert(monitors.end(), {&races, &writes, &garbage, &journal});
  ReferenceOptions plain = options;
  plain.sanitizer = nullptr;
  const ReferenceCounts counts = run_monitored(launch, memory, plain, monitors);
  const std::vector<Garbage::Read>& reads = garbage.reads();
  if (reads.empty()) return counts;

  GarbageTrial trial(launch, memory, plain, journal, counts);
  if (!trial.matters(std::nullopt)) return counts;
  const Garbage::Read& read = *std::find_if(
      reads.begin(), reads.end() - 1, [&](const Garbage::Read& each) { return trial.matters(each.pc); });
  const bool is_local = read.space == Space::kLocal;
  throw unwritten(read.warp, read.lane, read.pc,
                  fmt::format("{} address {:#x}", is_local ? "local" : "shared", read.address),
                  is_local ? "the results depend on it; a local array does not start as zeros"
                           : "the results depend on it; shared memory does not start as zeros, and keeps "
                             "nothing between blocks");
}

}  // namespace reference
}  // namespace heddle
