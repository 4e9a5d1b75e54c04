#include "testbench/tools/launch/loaded_case.h"

#include <algorithm>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "isa/support/thread_team.h"
#include "systemc/host/driver/system.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "testbench/tools/launch/arguments.h"
#include "testbench/tools/launch/comparison.h"

namespace heddle {
namespace {

// Buffers pass through the host in pieces that stay in its cache.
constexpr std::uint64_t kPieceBytes = 1 << 16;
// Threads fill them a huge page at a time, since clearing the page costs more than making its values.
constexpr std::uint64_t kShareBytes = 2 << 20;
// A larger output may be meant to stay sparse.
constexpr std::uint64_t kLargestOutputToPrepare = 64 << 20;

// A part of a buffer, to be filled where it lies.
struct FillShare {
  const Fill* fill;
  ElementType type;
  std::uint64_t first, count;
  std::byte* to;
};

// The device does not know which line of the launch file it is serving.
template <class Action>
auto at_place(const std::string& place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (message.starts_with("error: ")) throw InputError(fmt::format("{}: {}", place, message));
    throw;
  }
}

std::string saved_path(const std::string& folder, const std::string& name) {
  return folder + "/" + name + ".npy";
}

bool is_zero(const Fill& fill) { return fill.kind == Fill::Kind::kConstant && fill.bits == 0; }

bool needs_writing(const BufferSpec& spec, bool write_zeros) {
  if (spec.fill.kind == Fill::Kind::kNone) return false;
  return write_zeros || spec.symbol || spec.data || !is_zero(spec.fill);
}

// Refuses at once what the operating system would end minutes later, without a message.
void check_host_memory(const std::vector<BufferSpec>& buffers, bool write_zeros) {
  rlimit cap{};
  getrlimit(RLIMIT_AS, &cap);
  const std::uint64_t host =
      std::min<std::uint64_t>(cap.rlim_cur, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  std::uint64_t total = 0;
  for (const BufferSpec& spec : buffers) {
    if (needs_writing(spec, write_zeros)) total += spec.count.value_or(0) * size_of(spec.type);
    if (total <= host) continue;
    throw InputError(
        fmt::format("{}: error: with '{}' the buffers fill {} MiB, and this machine gives Heddle {} MiB",
                    spec.place, spec.name, total / kMebibyte, host / kMebibyte));
  }
}

}  // namespace

LoadedCase::LoadedCase(Case description, const ModuleCode& code, Device& device, bool write_zeros,
                       unsigned threads)
    : case_(std::move(description)), device_(device) {
  check_host_memory(case_.buffers, write_zeros);
  Programs& programs = device_.node().system->programs();
  module_ = programs.load(device_.node().index, code);
  for (const BufferSpec& spec : case_.buffers)
    buffers_[spec.name] = at_place(spec.place, [&] { return place(spec); });

  for (const Expectation& expectation : case_.expectations) {
    const Buffer& buffer = find(expectation.name, expectation.place, expectation.data.type);
    const Comparison fits(expectation, buffer.type, buffer.count);
  }
  const AddressOf address_of = [&](const TomlValue& name) {
    return find(name.string(), name.place()).address;
  };
  for (const LaunchSpec& launch : case_.launches) {
    const FunctionId function =
        at_place(launch.place, [&] { return device_.function(module_, launch.kernel); });
    std::vector<ParameterEvidence> evidence;
    if (code.ptx.empty()) evidence = parameter_evidence(*programs.function(function).kernel);
    calls_.push_back({function, encode_arguments(launch, device_.info(function), address_of, evidence)});
  }
  fill_buffers(write_zeros, threads);
}

LoadedCase::Buffer LoadedCase::place(const BufferSpec& spec) {
  const unsigned size = size_of(spec.type);
  if (!spec.symbol) return {device_.allocate(*spec.count * size, spec.name, size), spec.type, *spec.count};
  const SymbolInfo symbol = device_.symbol(module_, spec.name);
  const std::uint64_t count = spec.count.value_or(symbol.bytes / size);
  if (count * size > symbol.bytes) {
    throw InputError(fmt::format("error: {} elements of {} take {} bytes, and the module's '{}' has {}",
                                 count, name_of(spec.type), count * size, spec.name, symbol.bytes));
  }
  return {symbol.address, spec.type, count};
}

void LoadedCase::fill_buffers(bool write_zeros, unsigned threads) {
  AddressSpace& memory = device_.node().system->memory();
  std::vector<FillShare> shares;
  std::uint64_t total = 0;
  for (BufferSpec& spec : case_.buffers) {
    const Buffer& buffer = buffers_.at(spec.name);
    const std::uint64_t size = size_of(buffer.type), bytes = buffer.count * size;
    if (bytes == 0 || spec.fill.kind == Fill::Kind::kNone) continue;
    if (spec.data) {
      device_.write(buffer.address, spec.data->bytes.data(), spec.data->bytes.size());
      spec.data.reset();
      continue;
    }
    if (needs_writing(spec, write_zeros)) memory.zero(buffer.address, bytes);  // it now counts as written
    // An output's pages would otherwise be cleared one by one, each while the simulation waits.
    const bool is_output = std::ranges::count(case_.expectations, spec.name, &Expectation::name) != 0;
    const bool prepare = is_output && threads > 1 && bytes <= kLargestOutputToPrepare;
    if (!needs_writing(spec, false) && !prepare) continue;

    const GlobalMemory::Allocation& allocation = *memory.cells().find(buffer.address);
    std::byte* const to = allocation.data + (buffer.address - allocation.address);
    for (std::uint64_t at = 0; at < bytes; at += kShareBytes)
      shares.push_back(
          {&spec.fill, buffer.type, at / size, std::min(kShareBytes, bytes - at) / size, to + at});
    total += bytes;
  }
  ThreadTeam(std::clamp<std::uint64_t>(total / kShareBytes, 1, threads))
      .run(shares.size(), [&](std::size_t index) {
        const auto& [fill, type, first, count, to] = shares[index];
        generate(*fill, type, first, count, to);
      });
}

// A variable of the module can be named without being declared, and then keeps its own first value.
const LoadedCase::Buffer& LoadedCase::find(const std::string& name, const std::string& place,
                                           ElementType symbol_type) {
  if (const auto found = buffers_.find(name); found != buffers_.end()) return found->second;
  try {
    return buffers_[name] = this->place({.name = name, .symbol = true, .type = symbol_type});
  } catch (const InputError&) {
    std::vector<std::string> names;
    for (const BufferSpec& spec : case_.buffers) names.push_back(spec.name);
    throw InputError(
        fmt::format("{}: error: there is no buffer '{}'{}", place, name, did_you_mean(name, names)));
  }
}

void LoadedCase::queue() {
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    const LaunchSpec& launch = case_.launches[index];
    const LaunchShape shape{.grid = launch.grid,
                            .block = launch.block,
                            .shared_bytes = launch.shared_bytes,
                            .cooperative = launch.cooperative,
                            .cluster = launch.cluster,
                            .dependent = launch.dependent};
    at_place(launch.place,
             [&] { return device_.launch(calls_[index].function, shape, calls_[index].arguments); });
  }
}

void LoadedCase::read(const Buffer& buffer, const std::function<void(std::string_view)>& take) const {
  const std::uint64_t bytes = buffer.count * size_of(buffer.type);
  std::string piece;
  for (std::uint64_t at = 0; at < bytes; at += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, bytes - at));
    device_.read(piece.data(), buffer.address + at, piece.size());
    take(piece);
  }
}

std::vector<std::string> LoadedCase::failures() const {
  std::vector<std::string> messages;
  for (const Expectation& expectation : case_.expectations) {
    const Buffer& buffer = buffers_.at(expectation.name);
    Comparison comparison(expectation, buffer.type, buffer.count);
    read(buffer, [&](std::string_view piece) { comparison.add(piece); });
    if (std::optional<std::string> message = comparison.failure()) messages.push_back(std::move(*message));
  }
  return messages;
}

void LoadedCase::save(const std::string& folder) const {
  for (const auto& [name, buffer] : buffers_) {
    OutputFile file(saved_path(folder, name));
    file.write(npy_header(buffer.type, buffer.count));
    read(buffer, [&](std::string_view piece) { file.write(piece); });
    file.commit();
  }
}

std::vector<std::string> LoadedCase::saved_paths(const std::string& folder) const {
  std::vector<std::string> paths;
  for (const auto& [name, buffer] : buffers_) paths.push_back(saved_path(folder, name));
  return paths;
}

std::string LoadedCase::preview() const {
  constexpr std::uint64_t kShown = 8;
  std::string text;
  for (const BufferSpec& spec : case_.buffers) {
    const Buffer& buffer = buffers_.at(spec.name);
    const auto element = [&](std::uint64_t index) {
      char bytes[sizeof(std::uint64_t)];
      device_.read(bytes, buffer.address + index * size_of(buffer.type), size_of(buffer.type));
      return element_text(buffer.type, bytes);
    };
    std::vector<std::string> elements;
    for (std::uint64_t index = 0; index < std::min(buffer.count, kShown); ++index)
      elements.push_back(element(index));
    if (buffer.count > kShown) {
      elements[kShown - 2] = "...";
      elements.back() = element(buffer.count - 1);
    }
    text +=
        fmt::format("{} = {}[{}] {{{}}}\n", spec.name, name_of(buffer.type), buffer.count, join(elements));
  }
  return text;
}

}  // namespace heddle
