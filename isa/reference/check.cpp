#include "isa/reference/check.h"

#include <array>
#include <cstring>
#include <fmt/core.h>
#include <utility>

#include "isa/machine/places.h"
#include "isa/reference/journal.h"
#include "isa/reference/timing_analysis.h"
#include "isa/support/error.h"

namespace heddle {

using reference::Journal;

namespace {

constexpr std::size_t kElementsShown = 4;

// Returns what the pages that the reference wrote held at its end.
Journal::Image run_and_undo(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                            Journal& journal) {
  // After a fault memory stays as the kernel left it, with what it has printed.
  reference::run_monitored(launch, memory, options, std::array<reference::Monitor*, 1>{&journal});
  Journal::Image after = journal.snapshot();
  journal.restore(journal.before());
  return after;
}

std::uint64_t page_of(std::uint64_t address) { return address - address % Journal::kPageBytes; }

std::string value_text(const Journal::Image& image, std::uint64_t address, unsigned bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &image.at(page_of(address))[address % Journal::kPageBytes], bytes);
  return fmt::format("{:#0{}x}", bits, 2 * bytes + 2);
}

}  // namespace

struct LaunchCheck::State {
  State(const Launch& checked, GlobalMemory& device_memory, const ReferenceOptions& reference_options)
      : launch(checked),
        memory(device_memory),
        options(reference_options),
        services(reference::constants_of(checked).services_address),
        journal(device_memory) {}

  // Local memory, the heap and the print buffer are laid out by the order in which threads run.
  const GlobalMemory::Allocation* compared_allocation(std::uint64_t address) const {
    const GlobalMemory::Allocation* allocation = memory.find_object(address);
    return allocation == nullptr || allocation->internal || allocation->address == services ? nullptr
                                                                                            : allocation;
  }

  // Calls `visit` with the address of each compared byte that differs.
  void for_each_difference(const Journal::Image& got, const auto& visit) const {
    for (const auto& [page, bytes] : got) {
      const Journal::Bytes& wanted = expected.at(page);
      if (bytes == wanted) continue;
      for (std::uint64_t offset = 0; offset < bytes.size(); ++offset) {
        if (bytes[offset] != wanted[offset] && compared_allocation(page + offset) != nullptr)
          visit(page + offset);
      }
    }
  }

  // Values are shown by the element; where a buffer's type is not known, by the word.
  unsigned shown_bytes(std::uint64_t address) const {
    const unsigned bytes = memory.find_object(address)->element_bytes;
    return bytes == 2 || bytes == 8 ? bytes : bytes == 1 ? 1 : 4;
  }

  std::string wrong_element_text(const Journal::Image& got, std::uint64_t address,
                                 const std::optional<reference::Stamp>& writer) const {
    const unsigned bytes = shown_bytes(address);
    const std::uint64_t start = address - address % bytes;
    const std::string values = fmt::format("\n  {} is {}, but the reference has {}",
                                           element_text(*memory.find_object(address), address),
                                           value_text(got, start, bytes), value_text(expected, start, bytes));
    if (!writer) return values + "\n    no thread stores to it";
    const Kernel& kernel = *launch.kernel;
    return fmt::format("{}\n    stored by block {}, {}, with the {} at {}", values,
                       coordinates_text(reference::block_of(launch, writer->cluster, writer->rank)),
                       thread_text(launch, writer->warp, writer->lane), ptx_opcode(kernel, writer->pc),
                       ptx_line(kernel, writer->pc));
  }

  // Returns how many of the differing bytes depend on timing, and throws if any does not.
  std::uint64_t judge_differences(const Journal::Image& got) const {
    const reference::TimingAnalysis analysis(launch, memory, options, journal);
    journal.restore(got);
    std::uint64_t excused = 0;
    std::uint64_t wrong_elements = 0;
    std::uint64_t last_element = 0;
    std::string place = launch.kernel->ptx_file;
    std::string details;
    for_each_difference(got, [&](std::uint64_t address) {
      if (analysis.is_unsure(address)) {
        ++excused;
        return;
      }
      const std::uint64_t element = address - address % shown_bytes(address);
      if (std::exchange(last_element, element) == element || ++wrong_elements > kElementsShown) return;
      const auto writer = analysis.writer(address);
      if (writer && wrong_elements == 1) place = ptx_place(*launch.kernel, writer->pc);
      details += wrong_element_text(got, address, writer);
    });
    if (wrong_elements == 0) return excused;
    throw MismatchError(fmt::format(
        "{}: error: the timed model and the reference differ in {} element{}, after launch {} (kernel {}){}",
        place, wrong_elements, wrong_elements == 1 ? "" : "s", launch.id, plain_name(*launch.kernel),
        details));
  }

  Launch launch;
  GlobalMemory& memory;
  ReferenceOptions options;
  std::uint64_t services;
  Journal journal;
  Journal::Image expected;
};

LaunchCheck::LaunchCheck(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options)
    : state_(std::make_unique<State>(launch, memory, options)) {
  state_->expected = run_and_undo(state_->launch, memory, options, state_->journal);
  state_->options.sanitizer = nullptr;
  state_->options.progress = nullptr;
  memory.watch_writes([state = state_.get()](std::uint64_t address, std::uint64_t bytes) {
    const GlobalMemory::Allocation* allocation = state->memory.find(address);
    if (allocation == nullptr || !allocation->internal) state->journal.remember(address, bytes);
  });
}

LaunchCheck::~LaunchCheck() { state_->memory.watch_writes({}); }

LaunchCheck::Summary LaunchCheck::compare() {
  State& state = *state_;
  state.memory.watch_writes({});
  // Pages that only the timed model wrote should be as they were.
  state.expected.insert(state.journal.before().begin(), state.journal.before().end());
  const Journal::Image got = state.journal.snapshot();
  bool differs = false;
  state.for_each_difference(got, [&](std::uint64_t /*address*/) { differs = true; });

  Summary summary{.racy_bytes = differs ? state.judge_differences(got) : 0};
  for (const auto& [page, bytes] : got) {
    const auto written = state.journal.written(page);
    const Journal::Bytes& wanted = state.expected.at(page);
    if (const auto* allocation = state.memory.find(page);
        allocation != nullptr && allocation->address == state.services) {
      continue;
    }
    summary.compared_bytes += written.count();
    for (std::size_t offset = 0; differs && offset < bytes.size(); ++offset) {
      if (written[offset] && bytes[offset] != wanted[offset]) --summary.compared_bytes;
    }
  }
  return summary;
}

void rehearse(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options) {
  Journal journal(memory);
  run_and_undo(launch, memory, options, journal);
}

}  // namespace heddle
