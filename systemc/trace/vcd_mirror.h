#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "systemc/kernel/signals.h"

namespace heddle {

// Follows the VCD text that another simulator writes, such as Verilator's, and shows the latest value of each
// of its signals. This is how a Verilog block's internals join the model's waveform.
class VcdMirror {
 public:
  // `outer_scopes` levels of the other simulator's hierarchy are left out.
  explicit VcdMirror(unsigned outer_scopes = 0) : outer_scopes_(outer_scopes) {}

  // Takes the next piece of text, cut anywhere. Time stamps are ignored, and unknown bits read as 0.
  void feed(std::string_view text);
  // The whole header must have been fed. The outermost `clk_i` and `rst_ni`, and all that is wired straight
  // to them, are shown as in driven_signals.h.
  void show(SignalSink& sink, bool clock_rose = false) const;

 private:
  struct Value {
    unsigned width;
    std::size_t first_word;
  };
  struct Item {
    enum class Kind : std::uint8_t { kEnter, kLeave, kSignal } kind;
    std::string name;
    Value value{};
    std::size_t leave = 0;  // for kEnter, the index of its kLeave
  };

  void take(std::string_view token);
  void declare();
  void set(std::string_view code, std::string_view digits);

  unsigned outer_scopes_;
  unsigned depth_ = 0;
  bool in_header_ = true;
  std::string partial_;               // a token that the last piece cut short
  std::vector<std::string> command_;  // the tokens of a header command so far
  std::string vector_;                // a value that waits for its signal's code
  std::vector<std::size_t> open_;
  std::vector<Item> items_;
  std::unordered_map<std::string, Value> values_;
  std::vector<std::uint64_t> words_;
  std::optional<std::size_t> clock_word_, reset_word_;
};

}  // namespace heddle
