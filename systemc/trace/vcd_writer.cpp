#include <bit>
#include <charconv>
#include <fmt/core.h>
#include <optional>

#include "systemc/trace/digits.h"
#include "systemc/trace/streamed_file.h"
#include "systemc/trace/wave_writer.h"

namespace heddle {
namespace {

// IEEE 1364's value change dump. Text uses the `string` variables that GTKWave added and others adopted.
class VcdWriter final : public WaveWriter {
 public:
  explicit VcdWriter(const std::string& path) : file_(path) {}

  void declare(const std::vector<WaveSignal>& signals) override {
    // All of them first, since a full disk can cut the header short, and values still come after that.
    for (const WaveSignal& signal : signals) variables_.emplace_back(variables_.size(), signal.width);
    file_.write(kWhole);
    file_.write("$timescale 1ps $end\n");
    walk_scopes(
        signals,
        [&](const std::string& scope) { file_.write(fmt::format("$scope module {} $end\n", scope)); },
        [&] { file_.write("$upscope $end\n"); },
        [&](const WaveSignal& signal) {
          const Variable& variable = variables_[&signal - signals.data()];
          file_.write(
              fmt::format("$var {} {} {} {} $end\n", signal.width == WaveSignal::kText ? "string" : "wire",
                          std::max(signal.width, 1U), std::string_view(variable.code.data(), variable.length),
                          signal.declaration()));
        });
    file_.write("$enddefinitions $end\n");
  }

  void write(std::uint64_t picoseconds, std::span<const WaveChange> changes) override {
    const bool first = !time_;
    if (time_ != picoseconds) {
      char* out = file_.room(24);
      *out++ = '#';
      out = std::to_chars(out, out + 20, picoseconds).ptr;
      *out++ = '\n';
      file_.filled(out);
      time_ = picoseconds;
    }
    if (first) file_.write("$dumpvars\n");
    for (const WaveChange& change : changes) put(change);
    if (first) file_.write("$end\n");
  }

  void checkpoint() override { file_.publish(kPartial, ""); }
  void commit(bool partial) override { file_.commit(partial ? kPartial : kWhole, ""); }
  std::unique_ptr<WaveWriter> successor() const override {
    return file_.file().is_stream() ? nullptr : make_vcd_writer(file_.file().path());
  }

 private:
  // The first line, which is rewritten in place.
  static constexpr std::string_view kWhole = "$version Heddle $end         \n";
  static constexpr std::string_view kPartial = "$version Heddle, partial $end\n";
  static_assert(kWhole.size() == kPartial.size());

  struct Variable {
    Variable(std::size_t index, unsigned bits) : width(bits) {
      // Leaves out '!' to '$': some readers mistake a code with '#' or '$' for a time or a keyword.
      constexpr unsigned kSymbols = '~' - '%' + 1;
      do {
        code[length++] = static_cast<char>('%' + index % kSymbols);
        index /= kSymbols;
      } while (index != 0);
    }
    std::array<char, 8> code{};
    unsigned length = 0;
    unsigned width;
  };

  void put(const WaveChange& change) {
    const Variable& variable = variables_[change.signal];
    char* out = file_.room(8 * change.bytes.size() + 64 + 2 * kDigitSlack);
    if (variable.width == 1) {
      *out++ = change.bits != 0 ? '1' : '0';
    } else {
      *out++ = variable.width == WaveSignal::kText ? 's' : 'b';
      if (variable.width == WaveSignal::kText) {
        out = put_escaped(out, change.bytes);
      } else if (variable.width <= 64) {
        out = put_binary(out, change.bits, std::bit_width(change.bits | 1));
      } else {
        out = put_binary(
            out, change.bytes.substr(0, std::max<std::size_t>(change.bytes.find_last_not_of('\0') + 1, 1)));
      }
      *out++ = ' ';
    }
    std::memcpy(out, variable.code.data(), variable.code.size());
    out += variable.length;
    *out++ = '\n';
    file_.filled(out);
  }

  // A value is one token, which must not be empty.
  static char* put_escaped(char* out, std::string_view text) {
    for (const unsigned char c : text.empty() ? " " : text) {
      if (c > ' ' && c <= '~' && c != '\\') {
        *out++ = static_cast<char>(c);
        continue;
      }
      *out++ = '\\';
      for (const unsigned shift : {6, 3, 0}) *out++ = static_cast<char>('0' + (c >> shift & 7));
    }
    return out;
  }

  StreamedFile file_;
  std::vector<Variable> variables_;
  std::optional<std::uint64_t> time_;
};

}  // namespace

std::unique_ptr<WaveWriter> make_vcd_writer(const std::string& path) {
  return std::make_unique<VcdWriter>(path);
}

}  // namespace heddle
