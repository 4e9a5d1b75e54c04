#include <cerrno>
#include <fstapi.h>
#include <optional>
#include <sys/resource.h>
#include <utility>

#include "systemc/trace/digits.h"
#include "systemc/trace/fst_files.h"
#include "systemc/trace/streamed_file.h"
#include "systemc/trace/wave_writer.h"

namespace heddle {
namespace {

// An FST file is a header, sections of time that each stand alone, and the declarations. Each of these starts
// with a tag and its length. These are the places of the fields that joining sections changes.
constexpr std::size_t kLengthAt = 1, kStartTimeAt = 9, kEndTimeAt = 17, kSectionsAt = 65, kVersionAt = 74;

void set_word(std::string& block, std::size_t place, std::uint64_t value) {
  for (int shift = 56; shift >= 0; shift -= 8) block[place++] = static_cast<char>(value >> shift);
}

std::string take_block(std::string_view& file) {
  std::uint64_t length = 0;
  for (const unsigned char byte : file.substr(kLengthAt, 8)) length = length << 8 | byte;
  std::string block(file.substr(0, kLengthAt + length));
  file.remove_prefix(block.size());
  return block;
}

// GTKWave's compressed format. Its library can only finish a file by closing it, and cannot write to a pipe.
// So the library encodes each stretch of time as a small file of its own, and this joins their sections.
class FstWriter final : public WaveWriter {
 public:
  explicit FstWriter(const std::string& path) : file_(path) {}

  void declare(const std::vector<WaveSignal>& signals) override {
    signals_ = signals;
    for (const WaveSignal& signal : signals) {
      digits_.emplace_back(signal.width + kDigitSlack, 'x');
      declared_bytes_ += kBytesPerSignal + signal.width + signal.name.size();
      for (const std::string& scope : signal.scope) declared_bytes_ += scope.size();
    }
  }

  void write(std::uint64_t picoseconds, std::span<const WaveChange> changes) override {
    if (!start_) start_ = section_start_ = time_ = picoseconds;
    if (picoseconds != time_) {
      if (held_bytes_ > kSectionBytes) write_section();
      held_.push_back({kTimeStep, 0, time_ = picoseconds});
      held_bytes_ += kBytesPerChange;
    }
    for (const WaveChange& change : changes) {
      held_.push_back({change.signal, static_cast<std::uint32_t>(change.bytes.size()), change.bits});
      held_text_ += change.bytes;
      held_bytes_ += kBytesPerChange + signals_[change.signal].width + change.bytes.size();
    }
  }

  void checkpoint() override {
    write_section();
    file_.publish(header(true), declarations_);
  }

  void commit(bool partial) override {
    write_section();
    file_.commit(header(partial), declarations_);
  }

  std::unique_ptr<WaveWriter> successor() const override {
    return file_.file().is_stream() ? nullptr : make_fst_writer(file_.file().path());
  }

 private:
  // A WaveChange whose bytes lie in held_text_, or a new time in `bits`.
  struct Held {
    std::uint32_t signal, size;
    std::uint64_t bits;
  };
  using Library = decltype(fstWriterCreate("", 0));

  static constexpr std::uint32_t kTimeStep = UINT32_MAX;
  // Sizes are upper bounds on what the library holds, which is a byte for each bit.
  static constexpr std::uint64_t kSectionBytes = 32 << 20, kBytesPerSignal = 64, kBytesPerChange = 16;

  std::string header(bool partial) const {
    std::string block = header_;
    if (block.empty()) return block;  // the file has failed
    set_word(block, kStartTimeAt, start_.value_or(0));
    set_word(block, kEndTimeAt, time_);
    set_word(block, kSectionsAt, sections_);
    constexpr std::string_view kPartial = "Heddle, partial";
    if (partial) block.replace(kVersionAt, kPartial.size(), kPartial);
    return block;
  }

  void write_section() {
    const auto is_value = [](const Held& held) { return held.signal != kTimeStep; };
    if (sections_ != 0 && std::ranges::none_of(held_, is_value)) return;
    const std::string encoded = encode();
    held_.clear();
    held_text_.clear();
    held_bytes_ = 0;
    if (encoded.empty()) return;

    std::string_view rest = encoded;
    header_ = take_block(rest);
    std::string section = take_block(rest);
    set_word(section, kStartTimeAt, std::exchange(section_start_, time_));
    declarations_ = rest;
    if (sections_++ == 0) {
      // In a pipe this header stays. One without times makes readers take them from the sections.
      for (const std::size_t place : {kStartTimeAt, kEndTimeAt, kSectionsAt}) set_word(header_, place, 0);
      file_.write(header_);
    }
    file_.write(section);
  }

  // The held changes as a whole FST file. Empty if the output has failed before.
  std::string encode() {
    // The limit holds for files in memory too, and the library would be killed for passing it.
    if (rlimit cap{}; getrlimit(RLIMIT_FSIZE, &cap) == 0 && declared_bytes_ + held_bytes_ > cap.rlim_cur) {
      file_.refuse(EFBIG);
      return {};
    }
    const FstMemoryFile memory;
    const Library library = fstWriterCreate(memory.name().c_str(), 1);
    if (library == nullptr) {
      file_.refuse(errno);
      return {};
    }
    fstWriterSetVersion(library, "Heddle");
    fstWriterSetDate(library, "");
    fstWriterSetTimescale(library, -12);
    walk_scopes(
        signals_,
        [&](const std::string& scope) {
          fstWriterSetScope(library, FST_ST_VCD_MODULE, scope.c_str(), nullptr);
        },
        [&] { fstWriterSetUpscope(library); },
        [&](const WaveSignal& signal) {
          fstWriterCreateVar(library, signal.width == WaveSignal::kText ? FST_VT_GEN_STRING : FST_VT_VCD_WIRE,
                             FST_VD_IMPLICIT, signal.width, signal.declaration().c_str(), 0);
        });
    // A section starts with every value, so that a reader can skip those before it.
    for (fstHandle signal = 0; signal < signals_.size(); ++signal)
      fstWriterEmitValueChange(library, signal + 1, digits_[signal].data());
    fstWriterEmitTimeChange(library, section_start_);
    std::string_view text = held_text_;
    for (const Held& held : held_) {
      emit(library, held, text.substr(0, held.size));
      text.remove_prefix(held.size);
    }
    fstWriterClose(library);
    return memory.contents();
  }

  void emit(Library library, const Held& held, std::string_view bytes) {
    if (held.signal == kTimeStep) return fstWriterEmitTimeChange(library, held.bits);
    const unsigned width = signals_[held.signal].width;
    if (width == WaveSignal::kText) {
      const std::string_view text = bytes.empty() ? " " : bytes;
      return fstWriterEmitVariableLengthValueChange(library, held.signal + 1, text.data(), text.size());
    }
    char* digits = digits_[held.signal].data();
    if (width > 64) {
      put_binary(digits, bytes);
    } else {
      put_binary(digits, held.bits, width);
    }
    fstWriterEmitValueChange(library, held.signal + 1, digits);
  }

  StreamedFile file_;
  std::vector<WaveSignal> signals_;
  std::vector<std::string> digits_;  // each signal's value at the end of the last section
  std::vector<Held> held_;
  std::string held_text_, header_, declarations_;
  std::optional<std::uint64_t> start_;
  std::uint64_t time_ = 0, section_start_ = 0, sections_ = 0, declared_bytes_ = 0, held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path) {
  return std::make_unique<FstWriter>(path);
}

}  // namespace heddle
