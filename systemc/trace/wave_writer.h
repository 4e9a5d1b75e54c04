#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

using ScopePath = std::vector<std::string>;

struct WaveSignal {
  static constexpr unsigned kText = 0;
  // Those other than kData are drawn by the WaveClock: see driven_signals.h.
  enum class Role : std::uint8_t { kData, kGatedClock, kReset };

  ScopePath scope;
  std::string name;
  unsigned width = 1;  // in bits, or kText
  Role role = Role::kData;

  // The name with its range of bits, as Verilog writes it.
  std::string declaration() const {
    return width > 1 ? name + " [" + std::to_string(width - 1) + ":0]" : name;
  }
};

// A signal's new value: in `bits` if it is 1 to 64 bits wide, or else in `bytes`, lowest first.
struct WaveChange {
  std::uint32_t signal = 0;  // an index into the declared signals
  std::uint64_t bits = 0;
  std::string_view bytes;
};

// Where a waveform goes.
class WaveWriter {
 public:
  virtual ~WaveWriter() = default;

  virtual void declare(const std::vector<WaveSignal>& signals) = 0;
  // Time never goes backwards. The first call gives every signal a value.
  virtual void write(std::uint64_t picoseconds, std::span<const WaveChange> changes) = 0;
  // Puts what has been written so far in the file's place, marked as partial. Only after a write().
  virtual void checkpoint() {}
  // Without this call or the one above no file appears.
  virtual void commit(bool partial) = 0;
  // A new writer for the same file. Null if what is written cannot be replaced, as in a pipe.
  virtual std::unique_ptr<WaveWriter> successor() const { return nullptr; }
};

// These throw InputError if the path cannot be written.
std::unique_ptr<WaveWriter> make_vcd_writer(const std::string& path);
std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path);

// Holds the changes of the last `picoseconds` in memory, and passes only those to `writer` on commit. A
// checkpoint leaves up to twice as much.
std::unique_ptr<WaveWriter> keep_recent(std::unique_ptr<WaveWriter> writer, std::uint64_t picoseconds);

// Visits the signals in order, entering and leaving their scopes.
void walk_scopes(const std::vector<WaveSignal>& signals, auto enter, auto leave, auto visit) {
  ScopePath open;
  const auto move_to = [&](const ScopePath& scope) {
    const std::size_t shared = std::ranges::mismatch(open, scope).in1 - open.begin();
    for (; open.size() > shared; open.pop_back()) leave();
    while (open.size() < scope.size()) enter(open.emplace_back(scope[open.size()]));
  };
  for (const WaveSignal& signal : signals) {
    move_to(signal.scope);
    visit(signal);
  }
  move_to({});
}

}  // namespace heddle
