#include <bit>
#include <numbers>
#include <optional>
#include <stdexcept>
#include <utility>
#include <zlib.h>

#include "isa/support/bits.h"
#include "systemc/trace/digits.h"
#include "systemc/trace/streamed_file.h"
#include "systemc/trace/wave_writer.h"

namespace heddle {
namespace {

// The format's own numbers.
enum class Section : char { kHeader = 0, kGeometry = 3, kHierarchy = 4, kChanges = 8 };
constexpr char kWire = 16, kString = 21, kEnterScope = '\xfe', kLeaveScope = '\xff';
constexpr std::uint32_t kVariableLength = 0xffffffff;

void put_word(std::string& out, std::uint64_t value) {
  for (int shift = 56; shift >= 0; shift -= 8) out += static_cast<char>(value >> shift);
}

// Seven bits to a byte, lowest first. A signed number's last byte must leave its sign bit clear.
void put_number(std::string& out, std::uint64_t value, bool is_signed = false) {
  for (; value >= (is_signed ? 0x40 : 0x80); value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::string framed(Section section, const std::string& body) {
  std::string out(1, static_cast<char>(section));
  put_word(out, 8 + body.size());
  return out + body;
}

class Deflater {
 public:
  explicit Deflater(bool gzip = false) {
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, gzip ? 31 : 15, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Deflater() { deflateEnd(&stream_); }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;

  std::string pack(std::string& data) {
    deflateReset(&stream_);
    std::string packed(deflateBound(&stream_, data.size()), '\0');
    stream_.next_in = reinterpret_cast<Bytef*>(data.data());
    stream_.avail_in = data.size();
    stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_out = packed.size();
    if (deflate(&stream_, Z_FINISH) != Z_STREAM_END) throw std::logic_error("zlib overran its own bound");
    packed.resize(stream_.total_out);
    return packed;
  }

  // Readers know that data is packed by its being shorter.
  std::string pack_if_shorter(std::string& data) {
    constexpr std::size_t kLeastBytes = 64;
    if (data.size() < kLeastBytes) return data;
    std::string packed = pack(data);
    return packed.size() < data.size() ? packed : data;
  }

 private:
  z_stream stream_{};
};

// GTKWave's compressed format: sections of time, in which each signal's changes are packed on their own.
// GTKWave's library is not used, because it ignores failed writes and then crashes on a full disk.
class FstWriter final : public WaveWriter {
 public:
  explicit FstWriter(const std::string& path) : file_(path) {}

  void declare(const std::vector<WaveSignal>& signals) override {
    walk_scopes(
        signals,
        [&](const std::string& scope) {
          hierarchy_ += std::string{kEnterScope, 0} + scope + std::string(2, '\0');
          ++scopes_;
        },
        [&] { hierarchy_ += kLeaveScope; },
        [&](const WaveSignal& signal) {
          hierarchy_ += std::string{signal.width == WaveSignal::kText ? kString : kWire, 0} +
                        signal.declaration() + '\0';
          put_number(hierarchy_, signal.width);
          put_number(hierarchy_, 0);  // it is no alias
          variables_.push_back({signal.width});
        });
    file_.write(header(false));
    ending_ = declarations();
    note_first_values();
  }

  void write(std::uint64_t picoseconds, std::span<const WaveChange> changes) override {
    if (start_ && times_ == 0) add_time(time_);  // after a checkpoint
    if (!start_ || picoseconds != time_) move_to(picoseconds);
    for (const WaveChange& change : changes) put(change);
  }

  void checkpoint() override {
    if (times_ != 0) write_changes();
    file_.publish(header(true), ending_);
  }

  void commit(bool partial) override {
    if (times_ != 0) write_changes();
    file_.commit(header(partial), ending_);
  }

  std::unique_ptr<WaveWriter> successor() const override {
    return file_.file().is_stream() ? nullptr : make_fst_writer(file_.file().path());
  }

 private:
  struct Variable {
    unsigned width;
    std::uint64_t bits = 0;
    std::string bytes;            // of one that is wider than `bits`
    std::string changes;          // in this section
    std::uint64_t last_time = 0;  // an index into the section's times
  };

  std::string declarations() {
    std::string widths, geometry, hierarchy;
    for (const Variable& variable : variables_) {
      put_number(widths, variable.width == WaveSignal::kText ? kVariableLength : variable.width);
    }
    put_word(geometry, widths.size());
    put_word(geometry, variables_.size());
    put_word(hierarchy, hierarchy_.size());
    return framed(Section::kGeometry, geometry + deflater_.pack_if_shorter(widths)) +
           framed(Section::kHierarchy, hierarchy + Deflater(true).pack(hierarchy_));
  }

  // In a pipe the first header stays, and readers then take the times from the sections.
  std::string header(bool partial) const {
    std::string body;
    put_word(body, start_.value_or(0));
    put_word(body, time_);
    body.append(std::bit_cast<std::array<char, 8>>(std::numbers::e).data(), 8);  // tells the order of bytes
    for (const std::uint64_t word :
         {kSectionBytes, scopes_, variables_.size(), variables_.size(), sections_}) {
      put_word(body, word);
    }
    body += static_cast<char>(-12);  // picoseconds
    // The writer, the date, the language and the offset of time.
    std::string rest = partial ? "Heddle, partial" : "Heddle";
    rest.resize(128 + 119 + 1 + 8);
    return framed(Section::kHeader, body + rest);
  }

  void move_to(std::uint64_t time) {
    if (held_bytes_ > kSectionBytes) {
      write_changes();
      add_time(time_);  // each section begins where the last ended
    }
    if (!start_) start_ = time;
    add_time(time);
  }

  void add_time(std::uint64_t time) {
    if (times_ == 0) section_start_ = time;
    put_number(time_steps_, times_++ == 0 ? time : time - time_);
    time_ = time;
    held_bytes_ += 2;
  }

  void put(const WaveChange& change) {
    Variable& variable = variables_[change.signal];
    std::string& out = variable.changes;
    const std::size_t before = out.size();
    const std::uint64_t step = times_ - 1 - std::exchange(variable.last_time, times_ - 1);
    variable.bits = change.bits;
    put_number(out, variable.width == 1 ? step << 2 | change.bits << 1 : step << 1);
    if (variable.width == WaveSignal::kText) {
      const std::string_view text = change.bytes.empty() ? " " : change.bytes;
      put_number(out, text.size());
      out += text;
    } else if (variable.width > 64) {
      variable.bytes = change.bytes;
      out.append(change.bytes.rbegin(), change.bytes.rend());
    } else if (variable.width > 1) {
      std::uint64_t bits = change.bits << (64 - variable.width);
      for (unsigned count = divide_up(variable.width, 8); count > 0; --count, bits <<= 8)
        out += static_cast<char>(bits >> 56);
    }
    held_bytes_ += out.size() - before;
  }

  // A section starts with every value, so that a reader can skip those before it.
  void note_first_values() {
    first_values_.clear();
    for (const Variable& variable : variables_) {
      const std::size_t place = first_values_.size();
      first_values_.resize(place + variable.width + kDigitSlack, '0');
      if (variable.width > 64) {
        put_binary(&first_values_[place], variable.bytes);
      } else if (variable.width != WaveSignal::kText) {
        put_binary(&first_values_[place], variable.bits, variable.width);
      }
      first_values_.resize(place + variable.width);
    }
  }

  void write_changes() {
    std::string body;
    for (const std::uint64_t word : {section_start_, time_, held_bytes_}) put_word(body, word);
    const std::string first_values = deflater_.pack_if_shorter(first_values_);
    for (const std::size_t number : {first_values_.size(), first_values.size(), variables_.size()})
      put_number(body, number);
    body += first_values;
    put_number(body, variables_.size());

    // The index has each signal's distance from the last that changed, or the length of a run that did not.
    std::string index;
    std::size_t last_place = body.size(), unchanged = 0;
    body += 'Z';
    for (Variable& variable : variables_) {
      if (variable.changes.empty()) {
        ++unchanged;
        continue;
      }
      if (unchanged != 0) put_number(index, std::exchange(unchanged, 0) << 1);
      put_number(index, (body.size() - std::exchange(last_place, body.size())) << 1 | 1, true);
      const std::string packed = deflater_.pack_if_shorter(variable.changes);
      put_number(body, packed.size() < variable.changes.size() ? variable.changes.size() : 0);
      body += packed;
      std::string().swap(variable.changes);
      variable.last_time = 0;
    }
    if (unchanged != 0) put_number(index, unchanged << 1);
    put_word(body += index, index.size());

    const std::string steps = deflater_.pack_if_shorter(time_steps_);
    body += steps;
    for (const std::uint64_t word : {time_steps_.size(), steps.size(), times_}) put_word(body, word);
    file_.write(framed(Section::kChanges, body));
    ++sections_;
    time_steps_.clear();
    times_ = held_bytes_ = 0;
    note_first_values();
  }

  static constexpr std::uint64_t kSectionBytes = 8 << 20;

  StreamedFile file_;
  Deflater deflater_;
  std::string hierarchy_, ending_, first_values_, time_steps_;
  std::vector<Variable> variables_;
  std::optional<std::uint64_t> start_;
  std::uint64_t time_ = 0, section_start_ = 0;
  std::uint64_t scopes_ = 0, sections_ = 0, times_ = 0, held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path) {
  return std::make_unique<FstWriter>(path);
}

}  // namespace heddle
