#include "isa/machine/encoding.h"

#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "isa/machine/bulk_copy.h"
#include "isa/machine/disassemble.h"
#include "isa/machine/operand_coder.h"
#include "isa/machine/texture.h"
#include "isa/machine/warpgroup.h"

namespace heddle {
namespace {

constexpr BitField kGuardField{8, predicate_code::kBits};
constexpr BitField kControlField{kWideField.first + kWideField.bits, kControlBits};
static_assert(kControlField.first + kControlField.bits == 8 * kInstructionBytes);
static_assert(kOpcodeCount < low_bits(kOpcodeField.bits), "0 and all ones are no opcodes");

// Each format's operand fields, in the order of Format. The last four lie in the wide field.
constexpr unsigned kLowFields = 6;
constexpr std::array<std::array<BitField, kLowFields>, 3> kOperandFields = {{
    {{{14, 9}, {23, 9}, {32, 9}, {41, 9}, {50, 9}, {59, 9}}},
    {{{14, 9}, {23, 9}, {32, 9}, {41, 9}, {50, 8}, {58, 8}}},
    {{{14, 8}, {22, 8}, {30, 8}, {38, 8}, {46, 8}, {54, 8}}},
}};
constexpr unsigned kFirstDataField = 2, kFirstBField = 4;
constexpr BitField kSharedOffsetField{50, kSharedOffsetBits};

struct OperandCounts {
  unsigned results = 0, sources = 0;
};

OperandCounts count_access_operands(const Access& access) {
  const unsigned address = access.address_words(), data = access.data_words();
  switch (access.kind) {
    case AccessKind::kLoad:
    case AccessKind::kLoadMatrix:
      return {data, address};
    case AccessKind::kAtomic:
      return {data, address + data * (access.atomic_op == AtomicOp::kCompareAndSwap ? 2 : 1)};
    case AccessKind::kCopyAsync:
      return {0, address + 2};
    case AccessKind::kPrefetch:
      return {0, address};
    default:
      return {0, address + data};
  }
}

// The table's signature lists the most operands that an opcode can have. Its modifiers may ask for fewer.
OperandCounts count_operands(const Instruction& instruction) {
  const Opcode opcode = opcode_of(instruction);
  if (instruction.action == Action::kMemory) return count_access_operands(instruction.access);
  if ((opcode >= Opcode::kI2f && opcode <= Opcode::kFrnd) || opcode == Opcode::kI2i) {
    const auto mode = decode<ConvertMode>(instruction.modifiers);
    return {bits_of(mode.to) == 64 ? 2U : 1U, bits_of(mode.from) == 64 ? 2U : 1U};
  }
  if (opcode == Opcode::kTexture) {
    const auto mode = decode<TextureMode>(instruction.modifiers);
    return {kMaxResults, 2 + (mode.read == TextureRead::kSize ? 0 : mode.layered() + mode.coordinates())};
  }
  if (opcode == Opcode::kTensorCopy)
    return {0, kFirstCoordinate + decode<BulkMode>(instruction.modifiers).dimensions};
  if (opcode == Opcode::kStoreAsync) return {0, 2 + instruction.access.data_words()};
  if (opcode == Opcode::kTrap) {
    const auto cause = static_cast<TrapCause>(instruction.modifiers);
    return {0, cause == TrapCause::kAssertion ? 7U : cause == TrapCause::kBadFree ? 2U : 0U};
  }
  const Encoding& encoding = instruction.form->encoding;
  return {static_cast<unsigned>(encoding.results().size()), static_cast<unsigned>(encoding.sources().size())};
}

// The units and the scheduler take a result that is left out as dropped.
void trim_results(Instruction& instruction) {
  auto& results = instruction.results;
  const bool computes =
      instruction.action == Action::kCompute || instruction.action == Action::kBarrierResult;
  while (computes && results.size() > 1 && !results.back().is_row()) results.pop_back();
}

// Walks over the fields of one instruction, and builds the instruction that the word stands for. To decode,
// `given` is empty.
class Transcoder {
 public:
  Transcoder(WordCoder& word, const RegisterCounts& counts, const Instruction& given)
      : word_(word), counts_(counts), operands_(word, counts), given_(given) {}

  Instruction run() {
    const unsigned given_number = given_.form == nullptr ? 0 : opcode_number(opcode_of(given_));
    const unsigned row = word_.field(kOpcodeField, given_number) - 1;
    word_.require(row < kOpcodeCount);
    held_ = make_instruction(static_cast<Opcode>(row < kOpcodeCount ? row : 0));
    held_.guard = operands_.guard(kGuardField, given_.guard);
    held_.control = word_.field(kControlField, given_.control);
    if (encoding().modifiers != nullptr) encoding().modifiers(word_, given_, held_);
    code_unit();
    // An impossible atomic or matrix product could have more operands than there are fields.
    const bool grows =
        held_.unit == Unit::kMemory || held_.action == Action::kMemory || held_.unit == Unit::kTensor;
    if (grows && !word_.requirements_hold()) return held_;

    if (held_.unit == Unit::kTensor) {
      code_matrices();
      if (opcode_of(held_) == Opcode::kDmma) code_matrix_signs();
    } else if (opcode_of(held_) == Opcode::kGmma) {
      code_warpgroup_product();
    } else if (held_.action == Action::kBulkCopy) {
      code_bulk_copy();
    } else if (opcode_of(held_) == Opcode::kDfma) {
      code_three_pairs();
    } else if (encoding().format == Format::kPacked) {
      code_packed_operands();
    } else if (encoding().format == Format::kAlu) {
      code_alu_operands();
    } else {
      code_operand_list();
    }
    if (held_.action != Action::kMemory) code_readings();
    trim_results(held_);
    return held_;
  }

 private:
  enum class PairKind : std::uint8_t { kCodes, kLiteral, kConstants };

  const Encoding& encoding() const { return held_.form->encoding; }

  BitField operand_field(unsigned index) const {
    if (index >= kLowFields) return {kWideField.first + 8 * (index - kLowFields), 8};
    return kOperandFields[static_cast<unsigned>(encoding().format)][index];
  }

  Operand given_source(std::size_t index) const {
    return index < given_.sources.size() ? given_.sources[index] : Operand{};
  }

  void add_source(BitField field) {
    const Operand given = given_source(held_.sources.size());
    const char letter = encoding().sources()[held_.sources.size()];
    held_.sources.push_back(source_of_kind(letter, field, given));
  }

  Operand source_of_kind(char letter, BitField field, const Operand& given) {
    static constexpr const char* kSignNames[] = {"signa", "signb", "signc"};
    if (letter == 'q' && word_.flag(kSignNames[held_.sources.size()], given.reading == Reading::kSignBit)) {
      Operand word = operands_.source(field, given);
      word.reading = Reading::kSignBit;
      return word;
    }
    if (letter == 'p' || letter == 'q') return operands_.predicate_source(field, given);
    if (letter == 'P') return operands_.predicate_set(field, given);
    if (letter == 'u') return operands_.upper_word(held_.sources.back());
    return letter == 's' ? operands_.special(field, given) : operands_.source(field, given);
  }

  void add_result(BitField field) {
    const std::size_t index = held_.results.size();
    const Operand given = index < given_.results.size() ? given_.results[index] : Operand{};
    const char letter = encoding().results()[index];
    held_.results.push_back(letter == 'p'   ? operands_.predicate_result(field, given)
                            : letter == 'P' ? operands_.predicate_set(field, given)
                            : letter == 'u' ? operands_.upper_word(held_.results.back())
                                            : operands_.result(field, given));
  }

  void code_unit() {
    const Form& form = *held_.form;
    if ((form.is(Form::kUniform) || form.is(Form::kUniformInSass)) &&
        word_.flag("uniform", given_.unit == Unit::kUniform))
      held_.unit = Unit::kUniform;
    const std::optional<Unit> other = encoding().other_unit;
    if (!other || !word_.flag("other_unit", given_.unit == *other)) return;
    word_.require(held_.unit == form.unit);
    held_.unit = *other;
  }

  static constexpr const char* kSigns[][2] = {{"nega", "absa"}, {"negb", "absb"}, {"negc", "absc"}};

  void code_readings() {
    static constexpr const char* kParts[][3] = {
        {"part_a", "minus_a", "size_a"}, {"part_b", "minus_b", "size_b"}, {"part_c", "minus_c", "size_c"}};
    unsigned floats = 0;
    for (std::size_t index = 0; index < held_.sources.size(); ++index) {
      const char letter = encoding().sources()[index];
      const Operand given = given_source(index);
      Operand& held = held_.sources[index];
      using enum Reading;
      if (letter == 'i')
        held.reading =
            word_.one_of(kParts[index][0], given.reading, {kWord, kInverted, kMinus, kMinusHalves});
      if (letter == 'h') held.reading = word_.up_to(kParts[index][0], given.reading, kFromByte3);
      if (letter != 'f' && letter != 'h') continue;
      const char* const* names = letter == 'f' ? kSigns[floats++] : &kParts[index][1];
      held.negate = word_.flag(names[0], given.negate);
      held.absolute = word_.flag(names[1], given.absolute);
    }
  }

  // The results, then the sources. A predicate that is a result has no bit to invert it.
  void code_packed_operands() {
    unsigned next = kGuardField.first + kGuardField.bits;
    const auto field = [&](char letter, unsigned predicate_bits) {
      const unsigned bits = letter == 'p' ? predicate_bits : letter == 'u' ? 0 : 9;
      return BitField{std::exchange(next, next + bits), bits};
    };
    operands_.offer_wide_field();
    for (const char letter : encoding().results()) add_result(field(letter, predicate_code::kBits - 1));
    for (const char letter : encoding().sources()) add_source(field(letter, predicate_code::kBits));
  }

  // The first field is the first result's. The sources follow, and then the other results.
  void code_alu_operands() {
    const auto [results, sources] = count_operands(held_);
    if (has_target(held_)) {
      held_.target = word_.field(kWideField, given_.target);
    } else {
      operands_.offer_wide_field();
    }
    if (results != 0) add_result(operand_field(0));
    for (unsigned index = 0; index < sources; ++index) add_source(operand_field(1 + index));
    const auto after_sources = static_cast<unsigned>(encoding().sources().size());
    for (unsigned index = 1; index < results; ++index) add_result(operand_field(after_sources + index));
  }

  // The sources, then the results. An address has the first two fields, even if it needs only one.
  void code_operand_list() {
    const auto [results, sources] = count_operands(held_);
    Access& access = held_.access;
    const bool accesses = held_.action == Action::kMemory || held_.action == Action::kMbarrier;
    if (held_.action == Action::kStoreAsync)
      access.offset = word_.signed_field(kWideField, given_.access.offset);
    // A literal or constant takes the place of the offset.
    if (accesses && given_.access.offset == 0) operands_.offer_wide_field();
    unsigned next = 0;
    for (unsigned index = 0; index < sources; ++index) {
      const bool is_last = index + 1 == sources;
      if (is_last && access.counts_lanes) {
        held_.sources.push_back({.kind = Operand::Kind::kImmediate, .value = 1});
      } else if (is_last && access.copy_limit != CopyLimit::kBytes) {
        held_.sources.push_back(operands_.predicate_source(operand_field(next++), given_source(index)));
      } else {
        add_source(operand_field(next++));
      }
      if (accesses && index + 1 == access.address_words()) next = kFirstDataField;
    }
    for (unsigned index = 0; index < results; ++index) add_result(operand_field(next++));
    if (!accesses) return;
    if (access.addressing == Addressing::kIndexed)
      held_.sources.push_back(operands_.uniform(operand_field(1), given_source(sources)));
    const unsigned bits = operands_.has_filled_wide_field() ? 0 : offset_bits(access);
    access.offset = word_.signed_field({kControlField.first - bits, bits}, given_.access.offset);
    if (access.kind == AccessKind::kCopyAsync)
      access.shared_offset = word_.signed_field(kSharedOffsetField, given_.access.shared_offset);
  }

  // A, B, and in the wide field D. The product is added to D, to zero, or to other registers. In that case D
  // and C are each a run of registers, and a field names its first. So are a sparse product's A and B,
  // and field 1 has its metadata.
  void code_matrices() {
    const auto mode = decode<MatrixMode>(held_.modifiers);
    const bool from_zero = word_.flag("from_zero", !given_source(mode.a_words() + mode.b_words()).is_row());
    const Operand given_c = given_source(mode.a_words() + mode.b_words());
    const bool apart = word_.flag("apart", given_c.is_row() && given_c != given_.results[0]);
    add_factor(0, mode.a_words(), mode.sparse);
    add_factor(kFirstBField, mode.b_words(), mode.sparse);
    code_sums(mode, from_zero, apart);
    if (!mode.sparse) return;
    add_source(operand_field(1));
    // The scoreboard has no room for all those rows.
    word_.require(!apart || !held_.guard.is_row());
  }

  void add_factor(unsigned first_field, unsigned words, bool is_run) {
    add_source(operand_field(first_field));
    for (unsigned index = 1; index < words; ++index)
      is_run ? held_.sources.push_back(operands_.upper_word(held_.sources.back()))
             : add_source(operand_field(first_field + index));
  }

  void code_sums(MatrixMode mode, bool from_zero, bool apart) {
    if (apart) {
      add_result(operand_field(kLowFields));
      add_source(operand_field(kLowFields + 1));
      word_.require(!from_zero && held_.sources.back().is_row() &&
                    held_.sources.back() != held_.results.back());
      while (held_.results.size() < mode.c_words()) {
        held_.results.push_back(operands_.upper_word(held_.results.back()));
        held_.sources.push_back(operands_.upper_word(held_.sources.back()));
      }
      return;
    }
    for (unsigned index = 0; index < mode.c_words(); ++index) {
      add_result(operand_field(kLowFields + index));
      const bool adds = !from_zero && held_.results.back().is_row();
      held_.sources.push_back(adds ? held_.results.back() : Operand{.kind = Operand::Kind::kImmediate});
      word_.require(adds || from_zero);
    }
  }

  // The first accumulator, B's descriptor, the predicate and the metadata. A lies in the wide field.
  void code_warpgroup_product() {
    const auto mode = decode<WarpgroupMode>(held_.modifiers);
    held_.target = word_.field({14, 8}, given_.target);
    word_.require(held_.target + mode.accumulators() <= counts_.registers);
    for (const BitField field : {BitField{22, 9}, {31, 9}, {40, predicate_code::kBits}, {46, 8}})
      add_source(field);
    word_.require(mode.sparse || !held_.sources.back().is_row());
    for (unsigned index = 0; index < (mode.a_in_registers ? 4 : 2); ++index)
      add_source(mode.a_in_registers ? BitField{kWideField.first + 8 * index, 8}
                                     : BitField{kWideField.first + 16 * index, 9});
  }

  // All its sources are general registers, or all are uniform. Any may be zero.
  void code_bulk_copy() {
    const bool uniform = decode<BulkMode>(held_.modifiers).once;
    for (unsigned index = 0; index < count_operands(held_).sources; ++index) {
      const BitField field = operand_field(index);
      uniform ? held_.sources.push_back(operands_.uniform_or_zero(field, given_source(index)))
              : add_source(field);
    }
  }

  // A sign lies in a high word. The two elements of C share theirs.
  void code_matrix_signs() {
    for (const unsigned matrix : {0, 1, 2}) {
      const Operand given = given_source(2 * matrix + 1);
      Operand& high = held_.sources[2 * matrix + 1];
      high.negate = word_.flag(kSigns[matrix][0], given.negate);
      high.absolute = word_.flag(kSigns[matrix][1], given.absolute);
    }
    held_.sources[7].negate = held_.sources[5].negate;
    held_.sources[7].absolute = held_.sources[5].absolute;
  }

  // DFMA: one pair lies in the wide field, and the other two and the result are in general registers.
  void code_three_pairs() {
    const auto is_narrow = [&](unsigned pair) {
      return operands_.is_narrow(given_source(2 * pair)) && operands_.is_narrow(given_source(2 * pair + 1));
    };
    const unsigned wide_pair = word_.up_to("wide_pair", !is_narrow(0) ? 0U : !is_narrow(1) ? 1U : 2U, 2U);
    const Operand low = given_source(2 * wide_pair), high = given_source(2 * wide_pair + 1);
    const auto both_are = [&](Operand::Kind kind) { return low.kind == kind && high.kind == kind; };
    const PairKind kind =
        word_.up_to("wide_kind",
                    both_are(Operand::Kind::kImmediate) && low.value == 0 ? PairKind::kLiteral
                    : both_are(Operand::Kind::kConstant)                  ? PairKind::kConstants
                                                                          : PairKind::kCodes,
                    PairKind::kConstants);
    unsigned next = 0;
    for (unsigned index = 0; index < 6; ++index) {
      const unsigned half = index % 2;
      if (index / 2 != wide_pair) {
        add_source(operand_field(next++));
      } else if (kind == PairKind::kCodes) {
        add_source({kWideField.first + 16 * half, 9});
      } else if (kind == PairKind::kConstants) {
        held_.sources.push_back(operands_.constant(half, given_source(index)));
      } else {
        held_.sources.push_back({.kind = Operand::Kind::kImmediate,
                                 .value = half == 0 ? 0 : word_.field(kWideField, high.value)});
      }
    }
    while (next < kLowFields) add_result(operand_field(next++));
  }

  WordCoder& word_;
  RegisterCounts counts_;
  OperandCoder operands_;
  const Instruction& given_;
  Instruction held_;
};

std::optional<Instruction> write_word(WordCoder& word, const Instruction& instruction,
                                      const RegisterCounts& counts) {
  const Instruction held = Transcoder(word, counts, instruction).run();
  Instruction wanted = instruction;
  wanted.origin = 0;
  trim_results(wanted);
  return word.is_legal() && held == wanted ? std::optional(held) : std::nullopt;
}

}  // namespace

RegisterCounts register_counts(const Kernel& kernel) {
  return {kernel.registers, kernel.predicates, kernel.uniform_registers};
}

std::optional<Instruction> through_word(const Instruction& instruction, const RegisterCounts& counts) {
  WordCoder word;
  return write_word(word, instruction, counts);
}

InstructionWord encode_instruction(const Instruction& instruction, const RegisterCounts& counts) {
  if (WordCoder word; write_word(word, instruction, counts)) return word.word();
  const Kernel rows{.registers = counts.registers,
                    .predicates = counts.predicates,
                    .uniform_registers = counts.uniform_registers};
  throw std::logic_error("no instruction word stands for " + disassemble(instruction, rows));
}

std::optional<Instruction> decode_instruction(InstructionWord word, const RegisterCounts& counts) {
  WordCoder fields(word);
  const Instruction held = Transcoder(fields, counts, {}).run();
  return fields.is_legal() ? std::optional(held) : std::nullopt;
}

std::optional<unsigned> source_without_room(const Instruction& instruction, const RegisterCounts& counts) {
  WordCoder word;
  const Instruction held = Transcoder(word, counts, instruction).run();
  for (unsigned index = 0; index < std::min(held.sources.size(), instruction.sources.size()); ++index) {
    const Operand given = instruction.sources[index];
    if (held.sources[index].kind != given.kind || held.sources[index].value != given.value) return index;
  }
  return std::nullopt;
}

// An atomic's offset has what its registers leave of the wide field.
unsigned offset_bits(const Access& access) {
  const auto [results, sources] = count_access_operands(access);
  const unsigned fields = kFirstDataField + sources - access.address_words() + results;
  return kWideField.bits - 8 * (std::max(fields, kLowFields) - kLowFields);
}

std::vector<NamedField> modifier_fields_of(Opcode opcode) {
  std::vector<NamedField> fields;
  WordCoder word(&fields);
  Transcoder(word, {}, make_instruction(opcode)).run();
  return fields;
}

}  // namespace heddle
