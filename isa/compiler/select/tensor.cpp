// mma, and wmma as several of them. A wmma fragment is a list of blocks of 8 lines, each laid out over the
// lanes as in mma: lane 4g + t holds the t-th quarter of line g.

#include <algorithm>
#include <string>

#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

struct Shape {
  unsigned m, n, k;

  // The hardware computes a wide tile's transpose, so that B has the 16 rows of each product.
  bool swapped() const { return n == 32; }
};

Shape shape_of(const Selection& s) {
  if (!s.builder().options().has_tensor_cores) s.fail("this GPU has no tensor cores");
  const std::string name(*std::ranges::find_if(
      s.ptx().modifiers, [](std::string_view modifier) { return modifier[0] == 'm' && modifier != "mma"; }));
  const auto after = [&](char letter) {
    return static_cast<unsigned>(std::stoul(name.substr(name.find(letter) + 1)));
  };
  return {after('m'), after('n'), after('k')};
}

ptx::Type register_type(Number type) {
  return type == Number::kF64   ? type_named("f64").operand
         : type == Number::kF32 ? type_named("f32").operand
                                : ptx::kWordType;
}

Words read_fragment(Selection& s, unsigned index, Number type) {
  return s.builder().read(s.ptx().operands[index], register_type(type));
}

// A fragment with more registers than words repeats them.
void write_fragment(Selection& s, Number type, const Words& words) {
  const Words results = s.builder().write(s.ptx().operands[0], register_type(type));
  for (unsigned index = 0; index < results.size(); ++index)
    s.builder().copy(results[index], words[index % words.size()]);
}

Words slice(const Words& words, unsigned first, unsigned count) {
  Words part;
  for (unsigned index = 0; index < count; ++index) part.push_back(words[first + index]);
  return part;
}

void append(Words& words, const Words& more) {
  for (const Operand& word : more) words.push_back(word);
}

Words fresh_words(Emitter& out, unsigned count) {
  Words words;
  while (words.size() < count) words.push_back(out.builder().fresh_register());
  return words;
}

Words zero_words(unsigned count) {
  Words words;
  while (words.size() < count) words.push_back(kZero);
  return words;
}

Opcode opcode_for(MatrixMode mode) {
  return mode.a == Number::kF64 ? kDmma : is_float(mode.a) ? kHmma : kImma;
}

Words emit_product(Emitter& out, Instruction instruction, std::initializer_list<Words> sources,
                   unsigned results) {
  for (const Words& fragment : sources) {
    for (const Operand& word : fragment) instruction.sources.push_back(word);
  }
  const Words d = fresh_words(out, results);
  for (const Operand& word : d) instruction.results.push_back(word);
  out.builder().emit(instruction);
  return d;
}

Words product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c,
              unsigned passes = 1) {
  Instruction instruction = make_instruction(opcode_for(mode), encode(mode));
  instruction.passes = passes;
  return emit_product(out, instruction, {a, b, c}, c.size());
}

Words sparse_product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c,
                     Operand metadata) {
  return emit_product(out, make_instruction(opcode_for(mode), encode(mode)), {a, b, c, {metadata}}, c.size());
}

// The hardware counts only the bits that are set in both. Those that differ take two products.
Words bit_product(Selection& s, Shape shape, const Words& a, const Words& b, const Words& c) {
  const MatrixMode mode{.a = Number::kU4,
                        .b = Number::kU4,
                        .depth = static_cast<std::uint8_t>(shape.k / 4),
                        .sixteen_rows = shape.m == 16};
  const auto count = [&](const Words& left, const Words& right, const Words& addends) {
    return emit_product(s, make_instruction(kBmma, encode(mode)), {left, right, addends}, c.size());
  };
  if (s.has("and")) return count(a, b, c);
  const auto inverted = [&](Words words) {
    for (Operand& word : words) word = s.logic(~kTruthA & 0xff, word);
    return words;
  };
  Words sums = count(a, inverted(b), zero_words(c.size()));
  const Words others = count(inverted(a), b, zero_words(c.size()));
  for (unsigned index = 0; index < c.size(); ++index)
    sums[index] = s.word(kIadd3, {c[index], sums[index], others[index]});
  return sums;
}

// A product in steps of 4 along the depth, and for FP64 of 8 rows.
Words stepped_product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c) {
  MatrixMode step = mode;
  step.depth = 4;
  step.sixteen_rows = mode.a != Number::kF64;
  const unsigned bands = mode.rows() / step.rows();
  Words d;
  for (unsigned band = 0; band < bands; ++band) {
    Words sum = slice(c, 4 * band, 4);
    for (unsigned depth = 0; depth < mode.depth / 4U; ++depth) {
      // The H100 takes as long for 8 rows of FP64 as for 16.
      const unsigned passes = step.sixteen_rows ? 1 : bands == 1 ? 3 : 1 + band;
      sum = product(out, step, slice(a, 2 * (depth * bands + band), 2),
                    slice(b, depth * step.b_words(), step.b_words()), sum, passes);
    }
    append(d, sum);
  }
  return d;
}

// FP8 is widened to FP16: first the low half of each word, then the high half. C is added last.
Words fp8_product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c) {
  MatrixMode step = mode;
  step.a = step.b = Number::kF16;
  step.depth = mode.depth / 2;
  Words sums = zero_words(c.size());
  for (const bool high : {false, true}) {
    const auto widen = [&](Words words, Number type) {
      for (Operand& word : words)
        word = out.word({kHwiden, ConvertMode{.to = Number::kF16, .from = type}},
                        {high ? out.shift_right(word, immediate(16)) : word});
      return words;
    };
    const Words left = widen(a, mode.a), right = widen(b, mode.b);
    sums = product(out, step, left, right, sums);
  }
  for (unsigned index = 0; index < c.size(); ++index)
    sums[index] = out.word(mode.half_accumulator ? kHadd2 : kFadd, {sums[index], c[index]});
  return sums;
}

MatrixMode mode_of(const Selection& s, Shape shape, Number a, Number b, bool half_accumulator) {
  MatrixMode mode{.a = a, .b = b, .depth = static_cast<std::uint8_t>(shape.k)};
  mode.sixteen_rows = shape.m * shape.n > 64;
  mode.half_accumulator = half_accumulator;
  mode.saturate = s.has("satfinite");
  mode.rounding = s.rounding();
  return mode;
}

// Where C and D differ in type, the product is formed in FP32.
Words widened(Emitter& out, const Words& halves) {
  const Op widen(kHwiden, ConvertMode{.from = Number::kF16});
  Words floats;
  for (const Operand& word : halves) {
    floats.push_back(out.word(widen, {word}));
    floats.push_back(out.word(widen, {out.shift_right(word, immediate(16))}));
  }
  return floats;
}

Words narrowed(Emitter& out, const Words& floats) {
  Words halves;
  for (unsigned index = 0; index < floats.size(); index += 2)
    halves.push_back(out.word({kF2fp, ConvertMode{.to = Number::kF16}}, {floats[index + 1], floats[index]}));
  return halves;
}

// Reads C, hands it to `multiply`, and writes what that returns to D.
template <class Multiply>
void accumulate(Selection& s, Multiply multiply) {
  const Number to = s.type(0).number, from = s.type(s.type_count() - 1).number;
  Words sums = read_fragment(s, 3, from);
  if (from != to && from == Number::kF16) sums = widened(s, sums);
  sums = multiply(sums);
  if (from != to && to == Number::kF16) sums = narrowed(s, sums);
  write_fragment(s, to, sums);
}

bool accumulates_halves(const Selection& s) {
  return s.type(0).number == Number::kF16 && s.type(s.type_count() - 1).number == Number::kF16;
}

Operand lane_number(Emitter& out) {
  return out.word(
      kS2r, {{.kind = Operand::Kind::kSpecial, .value = static_cast<std::uint32_t>(SpecialRegister::kLane)}});
}

Operand shuffled_from(Emitter& out, Operand word, Operand lane) {
  return out.word(kShfl, {word, lane, immediate(kWarpSize - 1)});
}

// The metadata of two FP16 products, for the even and for the odd groups of four columns. Lanes 0 and 1 of a
// quad get that of the first, and lanes 2 and 3 that of the second.
Operand split_metadata(Emitter& out, Operand metadata, Operand lane) {
  const Operand column = out.shift_left(out.masked(lane, 1), immediate(1));
  const Operand first_lane = out.add(out.masked(lane, ~3U), column);
  const Operand shift = out.shift_left(out.masked(lane, 2), immediate(1));
  WordPair rows;
  for (const unsigned row : {0U, 1U}) {
    const Operand all = shuffled_from(out, metadata, out.add(first_lane, immediate(row)));
    const Operand groups = out.masked(out.shift_right(all, shift), 0x0f0f'0f0f);
    rows[row] = out.logic(kTruthA | kTruthB, groups, out.shift_right(groups, immediate(4)));
  }
  return out.word(kPrmt, {rows[0], rows[1], immediate(0x6420)});
}

// As a dense one, it is widened to FP16. Each half of a word of A belongs to one group of four columns, whose
// elements of B lie in one lane.
Words sparse_fp8_product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c,
                         Operand metadata) {
  MatrixMode step = mode;
  step.a = step.b = Number::kF16;
  step.depth = mode.depth / 2;
  const Operand lane = lane_number(out), halves = split_metadata(out, metadata, lane);
  const Operand own_half = out.shift_left(out.masked(lane, 1), immediate(4));
  const auto widen = [&](Operand word, Operand shift, Number type) {
    return out.word({kHwiden, ConvertMode{.to = Number::kF16, .from = type}}, {out.shift_right(word, shift)});
  };
  Words sums = zero_words(c.size());
  for (const unsigned odd : {0U, 1U}) {
    const Operand holder = out.add(out.masked(lane, ~1U), immediate(odd));
    Words left = a, right = b;
    for (Operand& word : left) word = widen(word, immediate(16 * odd), mode.a);
    for (Operand& word : right) word = widen(shuffled_from(out, word, holder), own_half, mode.b);
    step.selector = odd;
    sums = sparse_product(out, step, left, right, sums, halves);
  }
  for (unsigned index = 0; index < c.size(); ++index) sums[index] = out.word(kFadd, {c[index], sums[index]});
  return sums;
}

// Four bits are widened to eight: first the low half of each byte, then the high half. C is added last.
Words sparse_nibble_product(Emitter& out, MatrixMode mode, const Words& a, const Words& b, const Words& c,
                            Operand metadata) {
  const auto byte_type = [](Number type) { return is_signed_integer(type) ? Number::kS8 : Number::kU8; };
  MatrixMode step = mode;
  step.a = byte_type(mode.a);
  step.b = byte_type(mode.b);
  step.depth = mode.depth / 2;
  step.saturate = false;
  Words sums = zero_words(c.size());
  for (const unsigned shift : {0U, 4U}) {
    const auto widen = [&](Words words, Number type) {
      for (Operand& word : words) {
        word = out.masked(out.shift_right(word, immediate(shift)), 0x0f0f'0f0f);
        if (is_signed_integer(type))
          word = out.multiply_low(out.masked(word, 0x0808'0808), immediate(0xf0 / 8), word);
      }
      return words;
    };
    const Words left = widen(a, mode.a), right = widen(b, mode.b);
    sums = sparse_product(out, step, left, right, sums, metadata);
  }
  const Op clamped(
      kVideo,
      VideoMode{.mask = 1, .signed_a = true, .signed_b = true, .signed_result = true, .saturate = true});
  for (unsigned index = 0; index < c.size(); ++index)
    sums[index] = out.word(mode.saturate ? clamped : Op(kIadd3), {c[index], sums[index], kZero});
  return sums;
}

// A lane's FP16 sums of m8n8k4 are one row. Its FP32 sums are half of each of two rows.
Words in_float_layout(Emitter& out, const Words& halves, Operand lane) {
  const Operand takes_second = out.compare(Compare::kNe, Number::kU32, out.masked(lane, 2), kZero);
  Words words;
  for (unsigned pair = 0; pair < halves.size(); ++pair) {
    const Operand holder = out.add(out.masked(lane, ~2U), immediate(pair % 2 * 2));
    const Operand first = shuffled_from(out, halves[pair / 2 * 2], holder),
                  second = shuffled_from(out, halves[pair / 2 * 2 + 1], holder);
    words.push_back(out.choose(takes_second, second, first));
  }
  return words;
}

// A matrix in memory, as a fragment sees it: `lines` of `length` elements, cut into blocks.
class Tile {
 public:
  explicit Tile(Selection& s)
      : s_(s), bits_(s.has("b1") ? 1 : bits_of(s.type().number)), stores_(s.has("store")) {
    const Shape shape = shape_of(s);
    const bool is_a = s.has("a"), is_b = s.has("b"), sums = !is_a && !is_b;
    const bool lines_are_columns = is_b || (sums && shape.swapped());
    lines_ = lines_are_columns ? shape.n : shape.m;
    length_ = !sums ? shape.k : lines_are_columns ? shape.m : shape.n;
    run_ = sums ? 2 : std::max(32 / bits_, 1U);
    paired_ = lines_ > 8 && (sums || is_b == shape.swapped());
    contiguous_ = s.has("col") == lines_are_columns;
    space_ = s.has("global")                           ? Space::kGlobal
             : s.has("shared") || s.has("shared::cta") ? Space::kShared
                                                       : Space::kGeneric;

    const Operand stride =
        s.operand_count() > 2 ? s.source(2, kWord) : immediate(contiguous_ ? length_ : lines_);
    stride_ = is_immediate(stride) ? immediate(stride.value * bits_ / 8)
              : bits_ < 8          ? s.shift_right(stride, immediate(bits_ == 1 ? 3 : 1))
                                   : s.multiply_low(stride, immediate(bits_ / 8));
    lane_ = lane_number(s);
  }

  unsigned words() const { return lines_ * length_ * bits_ / 1024; }

  Words load() {
    if (space_ == Space::kShared && run_ * bits_ == 32 && words() > 1 && (contiguous_ || bits_ == 16))
      return load_matrices();
    Words fragment;
    for (unsigned block = 0; block < blocks(); ++block)
      append(fragment, transfer(block, fresh_words(s_, words() / blocks())));
    return fragment;
  }

  void store(const Words& fragment) {
    const unsigned size = words() / blocks();
    for (unsigned block = 0; block < blocks(); ++block) transfer(block, slice(fragment, block * size, size));
  }

 private:
  // In memory: `major` counts strides, and `minor` elements.
  struct Place {
    unsigned major, minor;
  };

  unsigned blocks() const { return lines_ / 8 * (length_ / (4 * run_)); }

  Place place_of(unsigned block) const {
    const unsigned across = length_ / (4 * run_), group = paired_ ? 2 : 1;
    const unsigned line = 8 * (block / (group * across) * group + block % group),
                   start = block / group % across * 4 * run_;
    return contiguous_ ? Place{line, start} : Place{start, line};
  }

  Operand scaled(Operand index, unsigned factor) { return s_.multiply_low(index, immediate(factor)); }

  // Accesses `place`, moved on for each lane by `major` strides and `minor` bytes.
  void access(Access what, Place place, Operand major, Operand minor, const Words& data) {
    what.space = space_;
    what.offset = static_cast<std::int32_t>(place.minor * bits_ / 8 +
                                            (is_immediate(stride_) ? place.major * stride_.value : 0));
    if (!is_immediate(stride_) && place.major != 0) major = s_.add(major, immediate(place.major));
    s_.builder().access_memory(what, s_.ptx().operands[stores_ ? 0 : 1],
                               s_.multiply_low(major, stride_, minor), data);
  }

  // Loads or stores one block, and returns its words.
  Words transfer(unsigned block, Words data) {
    const Place place = place_of(block);
    const Operand line = s_.shift_right(lane_, immediate(2)), quarter = s_.masked(lane_, 3);
    const AccessKind kind = stores_ ? AccessKind::kStore : AccessKind::kLoad;
    if (contiguous_ || bits_ == 16) {
      const auto bytes = static_cast<std::uint8_t>(run_ * bits_ / 8);
      if (!contiguous_ && stores_) data[0] = s_.word(kMovm, {data[0]});
      access({.kind = kind, .bytes = bytes}, place, line, scaled(quarter, bytes), data);
      if (!contiguous_ && !stores_) data[0] = s_.word(kMovm, {data[0]});
      return data;
    }
    const Access element{.kind = kind, .bytes = static_cast<std::uint8_t>(bits_ / 8)};
    if (bits_ == 8) data = fresh_words(s_, run_);
    const Operand major = scaled(quarter, run_), minor = scaled(line, element.bytes);
    for (unsigned index = 0; index < run_; ++index) {
      access(element, {place.major + index, place.minor}, major, minor,
             slice(data, index * element.data_words(), element.data_words()));
    }
    if (bits_ != 8) return data;
    const Operand low = s_.word(kPrmt, {data[0], data[1], immediate(0x40)});
    return {s_.join_halves(low, s_.word(kPrmt, {data[2], data[3], immediate(0x40)}))};
  }

  // Up to four blocks at a time: each group of 8 lanes points to the rows of one.
  Words load_matrices() {
    const unsigned count = std::min(words(), 4U);
    Operand major = s_.masked(lane_, 7), minor = kZero;
    for (unsigned block = 1; block < count; block *= 2) {
      const Operand chosen = s_.masked(lane_, 8 * block);
      const Place step = place_of(block);
      if (step.major != 0)
        major = s_.add(major, s_.shift_right(scaled(chosen, step.major / 8), immediate(block / 2)));
      if (step.minor != 0) minor = s_.add(minor, scaled(chosen, step.minor * bits_ / 64 / block));
    }
    const Words fragment = fresh_words(s_, words());
    const Access matrices{.kind = AccessKind::kLoadMatrix,
                          .bytes = static_cast<std::uint8_t>(4 * count),
                          .transpose = !contiguous_};
    for (unsigned first = 0; first < words(); first += count)
      access(matrices, place_of(first), major, minor, slice(fragment, first, count));
    return fragment;
  }

  Selection& s_;
  unsigned bits_;
  bool stores_;
  unsigned lines_, length_;
  unsigned run_;     // neighbouring elements of a line that one lane holds
  bool paired_;      // blocks alternate between two groups of 8 lines
  bool contiguous_;  // a line's elements are neighbours in memory
  Space space_;
  Operand stride_, lane_;
};

}  // namespace

void sparse_matrix_multiply(Selection& s) {
  Shape stored = shape_of(s);
  stored.k /= 2;
  MatrixMode mode = mode_of(s, stored, s.type(1).number, s.type(2).number, accumulates_halves(s));
  mode.sparse = true;
  mode.selector = s.ptx().operands[5].value;
  const Words a = read_fragment(s, 1, mode.a), b = read_fragment(s, 2, mode.b);
  const Operand metadata = s.source(4, kWord);
  const auto multiply = bits_of(mode.a) == 4                       ? sparse_nibble_product
                        : is_float(mode.a) && bits_of(mode.a) == 8 ? sparse_fp8_product
                                                                   : sparse_product;
  accumulate(s, [&](const Words& c) { return multiply(s, mode, a, b, c, metadata); });
}

void matrix_multiply(Selection& s) {
  const Shape shape = shape_of(s);
  if (s.has("b1")) {
    const Words a = read_fragment(s, 1, Number::kU32), b = read_fragment(s, 2, Number::kU32);
    return accumulate(s, [&](const Words& c) { return bit_product(s, shape, a, b, c); });
  }
  const MatrixMode mode = mode_of(s, shape, s.type(1).number, s.type(2).number, accumulates_halves(s));
  const Words a = read_fragment(s, 1, mode.a), b = read_fragment(s, 2, mode.b);
  accumulate(s, [&](const Words& c) {
    if (mode.a == Number::kF64) return stepped_product(s, mode, a, b, c);
    return is_float(mode.a) && bits_of(mode.a) == 8 ? fp8_product(s, mode, a, b, c)
                                                    : product(s, mode, a, b, c);
  });
}

// Volta's m8n8k4: lanes 4i to 4i + 3 and the four lanes 16 above them share the i-th of four products. Later
// chips do it with shuffles on the FP32 lanes.
void quad_pair_multiply(Selection& s) {
  const Shape shape = shape_of(s);
  const bool halves = accumulates_halves(s), a_by_rows = s.which({"row", "col"}) == 0;
  const bool b_by_columns = std::ranges::count(s.ptx().modifiers, "col") > !a_by_rows;
  const Words a = read_fragment(s, 1, Number::kF16), b = read_fragment(s, 2, Number::kF16);
  const Operand lane = lane_number(s), quad = s.masked(lane, 12), upper = s.masked(lane, 16);
  // A row or column is named by its place within a half of the matrix, and by 16 for the upper half.
  const auto element = [&](const Words& fragment, bool own_line, Operand place, Operand half,
                           unsigned depth) {
    const Operand from = s.word(kIadd3, {quad, half, own_line ? place : immediate(depth)});
    const auto shuffled = [&](unsigned word) { return shuffled_from(s, fragment[word], from); };
    const Operand picked = s.word(
        kPrmt, {shuffled(0), shuffled(1),
                s.multiply_low(own_line ? immediate(depth) : place, immediate(0x22), immediate(0x10))});
    return s.word({kHwiden, ConvertMode{.from = Number::kF16}}, {picked});
  };
  const Number addend_type = s.type(s.type_count() - 1).number;
  Words sums = read_fragment(s, 3, addend_type);
  if (addend_type == Number::kF16) sums = widened(s, halves ? sums : in_float_layout(s, sums, lane));
  for (unsigned index = 0; index < sums.size(); ++index) {
    const Operand row = halves ? s.masked(lane, 3) : s.add(s.masked(lane, 1), immediate(index & 2));
    const Operand column = halves ? immediate(index & 3) : s.add(s.masked(lane, 2), immediate(index & 1));
    Operand sum = halves ? sums[index] : kZero;
    for (unsigned depth = 0; depth < shape.k; ++depth) {
      sum = s.word(kFfma, {element(a, a_by_rows, row, upper, depth),
                           element(b, b_by_columns, column, immediate(index / 4 * 16), depth), sum});
    }
    sums[index] = halves ? sum : s.word(kFadd, {sums[index], sum});
  }
  if (halves) sums = narrowed(s, sums);
  write_fragment(s, s.type().number, sums);
}

void tile_multiply(Selection& s) {
  if (s.has("b1")) return matrix_multiply(s);
  const Shape shape = shape_of(s);
  Number a_type = s.type_count() == 2 ? Number::kF16 : s.type(1).number,
         b_type = s.type_count() == 2 ? Number::kF16 : s.type(2).number;
  Words a = read_fragment(s, 1, a_type);
  Words b = read_fragment(s, 2, b_type);
  if (shape.swapped()) {
    std::swap(a, b);
    std::swap(a_type, b_type);
  }
  const MatrixMode mode = mode_of(s, shape, a_type, b_type, accumulates_halves(s));
  accumulate(s, [&](const Words& c) {
    // A square tile is two products side by side, and a long one two above each other.
    Words d;
    for (unsigned part = 0; d.size() < c.size(); ++part) {
      const unsigned a_part = shape.m == shape.n ? 0 : part, b_part = part - a_part;
      const Words left = slice(a, a_part * mode.a_words(), mode.a_words()),
                  right = slice(b, b_part * mode.b_words(), mode.b_words());
      const Words sums = slice(c, part * mode.c_words(), mode.c_words());
      append(d, bits_of(mode.a) >= 32 ? stepped_product(s, mode, left, right, sums)
                                      : product(s, mode, left, right, sums));
    }
    return d;
  });
}

void tile_access(Selection& s) {
  Tile tile(s);
  const Number type = s.has("b1") ? Number::kU32 : s.type().number;
  if (s.has("store")) return tile.store(read_fragment(s, 1, type));
  write_fragment(s, type, tile.load());
}

}  // namespace heddle::select
