#pragma once

// A run would spend much of its time in decoding the same words, so each is decoded once for the whole chip,
// and light channels carry pointers to what was found. All of it is looked up by its bits, and never changes.

#include <array>
#include <cstdint>
#include <forward_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "systemc/sm/micro_op.h"

namespace heddle {

inline constexpr unsigned kLineInstructions = kLineBytes / kInstructionBytes;
inline constexpr unsigned kRowWords = kMaxRows / 64;

// A MicroOp, laid out for the host's speed.
struct alignas(64) Decoded {
  // 64 of a warp's rows, a bit each.
  struct RowWord {
    std::uint64_t touched = 0;  // read or written
    std::uint64_t written = 0;
    std::uint64_t read_late = 0;
  };

  explicit Decoded(const MicroOp& op);

  const MicroOp& wires() const { return rest_->wires; }
  std::string_view text() const;

  Route route;
  Stall holds;
  ResultKind kind;
  bool reads_late, has_result, after_late_reads;
  std::array<std::uint8_t, 2> pipes;
  std::uint16_t pipe_cycles, unit_cycles, forward_cycles;
  std::uint8_t forward_distance, issue_cycles;
  std::uint8_t row_words = 1;  // how many of `rows` it uses
  bool reads_constants = false;
  bool illegal = false;  // its instruction is then a trap
  std::array<RowWord, kRowWords> rows{};
  // A constant operand holds its byte offset within ConstantWords.
  Instruction instruction;

 private:
  struct Rest {
    MicroOp wires;
    std::string text;
  };
  std::shared_ptr<Rest> rest_;
};

// A line of code, with what fetch works out as the line enters its cache. Each mask has a bit for each word.
struct CodeLine {
  using Words = std::array<MachineWord, kLineInstructions>;

  explicit CodeLine(const Words& line);

  std::uint8_t holds = 0, indirect = 0, reads_constants = 0;
  // The micro-operations for the window in which it was last decoded, and for each.
  mutable RegisterWindow last_window;
  mutable const Decoded* last_ops = nullptr;
  mutable std::forward_list<std::pair<RegisterWindow, std::vector<Decoded>>> decodings;
  std::array<InlineVector<std::uint32_t, 2>, kLineInstructions> constant_offsets;
  Words words;
};

class DecodeCache {
 public:
  explicit DecodeCache(const SmConfig& config) : config_(config) {}

  const CodeLine& line(const CodeLine::Words& words);
  // The first of a line's micro-operations.
  const Decoded* decode(const CodeLine& line, const RegisterWindow& window) const {
    if (line.last_ops == nullptr || line.last_window != window) [[unlikely]] {
      turn_to(line, window);
    }
    return line.last_ops;
  }
  MicroOp decode(const MachineWord& word, const RegisterWindow& window) const;

  // For what comes over pins.
  const Decoded* ops(std::span<const MicroOp> ops);
  // Stands for an instruction of which only the results are known.
  const Decoded* results(std::span<const std::uint16_t> rows);

 private:
  void turn_to(const CodeLine& line, const RegisterWindow& window) const;

  const SmConfig& config_;
  std::unordered_map<std::string_view, std::unique_ptr<CodeLine>> lines_;  // by their bytes
  std::map<Bits, std::vector<Decoded>> ops_;
  std::map<std::vector<std::uint16_t>, Decoded> results_;
};

}  // namespace heddle
