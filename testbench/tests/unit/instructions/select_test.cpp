// Instruction selection, run on a builder that executes what it is given. Expected values are the host's.

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <gmock/gmock.h>
#include <sstream>
#include <utility>

#include "isa/compiler/builder.h"
#include "isa/compiler/select/forms.h"
#include "isa/machine/disassemble.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/operands.h"
#include "testbench/tests/unit/instructions/random_rows.h"

namespace heddle {
namespace {

using Lanes = std::array<std::uint64_t, kWarpSize>;
using testing::ElementsAre;
using testing::HasSubstr;

class ExecutingBuilder final : public Builder {
 public:
  CompileOptions target;
  std::vector<std::string> executed;     // the mnemonics that some lane ran
  std::optional<std::uint64_t> literal;  // stands for the last source

  Lanes run(std::string_view opcode, const std::vector<Lanes>& sources) {
    ptx::Instruction instruction{.opcode = opcode, .mnemonic = opcode.substr(0, opcode.find('.'))};
    for (std::size_t dot = opcode.find('.'); dot != opcode.npos; dot = opcode.find('.', dot + 1)) {
      instruction.modifiers.push_back(opcode.substr(dot + 1, opcode.find('.', dot + 1) - dot - 1));
    }
    rows_.assign(2 * sources.size() + 2, {});
    executed.clear();
    for (unsigned index = 0; index <= sources.size(); ++index)
      instruction.operands.push_back({.value = index});
    if (literal) instruction.operands.back() = {.kind = ptx::Operand::Kind::kInteger};
    for (unsigned row = 0; row < 2 * sources.size(); ++row) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        rows_[row + 2][lane] = sources[row / 2][lane] >> 32 * (row % 2);
    }
    if (!select_instruction(instruction, *this)) fail("not selected");
    Lanes result;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      result[lane] = std::uint64_t{rows_[1][lane]} << 32 | rows_[0][lane];
    return result;
  }

  const CompileOptions& options() const override { return target; }
  Words read(const ptx::Operand& operand, ptx::Type type) override {
    Words words;
    for (unsigned word = 0; word < type.words(); ++word) {
      const auto row = static_cast<std::uint32_t>(2 * operand.value + word);
      words.push_back(operand.kind == ptx::Operand::Kind::kInteger
                          ? immediate(*literal >> 32 * word)
                          : Operand{.kind = Operand::Kind::kRegister, .value = row});
    }
    return words;
  }
  Words write(const ptx::Operand& operand, ptx::Type type) override { return read(operand, type); }
  Operand fresh_register() override { return fresh(Operand::Kind::kRegister); }
  Operand fresh_predicate() override { return fresh(Operand::Kind::kPredicate); }
  Operand carry_flag() override { return fresh_predicate(); }

  void emit(const Instruction& instruction) override {
    if (active_ != 0) executed.push_back(mnemonic(instruction));
    Row sources[kMaxSources], results[kMaxResults];
    read_sources(instruction, rows_.data(), {}, nullptr, {}, sources);
    instruction.function(sources, results, instruction.modifiers, active_);
    write_results(instruction, results, guarded_lanes(instruction, rows_.data(), active_), rows_.data());
  }
  void copy(Operand result, Operand source) override {
    emit_one(Opcode::kMov, {}, {result}, {source});
    if (active_ != 0) executed.pop_back();
  }
  void add_wide(WordPair result, WordPair left, WordPair right, bool subtract) override {
    const Operand carry = fresh_predicate();
    emit_one(Opcode::kIaddCarry, {.negate_b = subtract}, {result[0], carry}, {left[0], right[0]});
    emit_one(Opcode::kIaddX, {.negate_b = subtract}, {result[1]}, {left[1], right[1], carry});
  }

  Label new_label() override {
    waiting_.push_back(0);
    return {static_cast<std::uint32_t>(waiting_.size() - 1)};
  }
  void bind(Label label) override { active_ |= waiting_[label.block]; }
  void branch(Operand condition, Label label, bool) override {
    const LaneMask leaving = guarded_lanes({.guard = condition}, rows_.data(), active_);
    waiting_[label.block] |= leaving;
    active_ &= ~leaving;
  }
  void access_memory(Access, const ptx::Operand&, Operand, const Words&) override { fail("no memory"); }
  [[noreturn]] void fail(const std::string& cause) const override { throw InputError(cause); }

 private:
  Operand fresh(Operand::Kind kind) {
    rows_.emplace_back();
    return {.kind = kind, .value = static_cast<std::uint32_t>(rows_.size() - 1)};
  }
  void emit_one(Opcode opcode, AddMode mode, std::initializer_list<Operand> results,
                std::initializer_list<Operand> sources) {
    Instruction instruction = make_instruction(opcode, encode(mode));
    instruction.results = results;
    instruction.sources = sources;
    emit(instruction);
  }

  std::vector<Row> rows_;
  std::vector<LaneMask> waiting_;
  LaneMask active_ = kAllLanes;
};

class Select : public testing::Test {
 protected:
  // Compares an instruction with `expected` on random values of type T. One NaN is as good as another.
  template <class T>
  void check(const std::string& opcode, unsigned count, T (*expected)(T, T, T), int direction = FE_TONEAREST,
             unsigned trials = 200) {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    for (unsigned trial = 0; trial < trials; ++trial) {
      std::vector<Lanes> sources(count);
      for (Lanes& lanes : sources) std::ranges::generate(lanes, [&] { return random.value(8 * sizeof(T)); });
      if (builder.literal) sources.back().fill(*builder.literal);
      const Lanes results = builder.run(opcode, sources);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const auto source = [&](unsigned index) {
          return std::bit_cast<T>(static_cast<Bits>(sources[index % count][lane]));
        };
        std::fesetround(direction);
        const T wanted = expected(source(0), source(1), source(2)),
                got = std::bit_cast<T>(static_cast<Bits>(results[lane]));
        std::fesetround(FE_TONEAREST);
        if (std::bit_cast<Bits>(got) == std::bit_cast<Bits>(wanted) ||
            (std::isnan(got) && std::isnan(wanted)))
          continue;
        FAIL() << opcode << std::hexfloat << " of " << source(0) << ", " << source(1) << ", " << source(2)
               << " is " << wanted << ", not " << got;
      }
    }
  }

  template <class T>
  void check_floats(const std::string& type) {
    const std::pair<std::string, int> directions[] = {
        {".rn", FE_TONEAREST}, {".rz", FE_TOWARDZERO}, {".rm", FE_DOWNWARD}, {".rp", FE_UPWARD}};
    for (const auto& [name, direction] : directions) {
      check<T>("add" + name + type, 2, [](T a, T b, T) { return a + b; }, direction);
      check<T>("mul" + name + type, 2, [](T a, T b, T) { return a * b; }, direction);
      check<T>("fma" + name + type, 3, [](T a, T b, T c) { return std::fma(a, b, c); }, direction);
      check<T>("div" + name + type, 2, [](T a, T b, T) { return a / b; }, direction);
      check<T>("rcp" + name + type, 1, [](T a, T, T) { return 1 / a; }, direction);
      check<T>("sqrt" + name + type, 1, [](T a, T, T) { return std::sqrt(a); }, direction);
    }
  }

  template <class T>
  void check_division(const std::string& type, unsigned trials = 200) {
    using Unsigned = std::make_unsigned_t<T>;
    // The lowest number divided by -1 wraps, where the host would trap.
    check<T>(
        "div" + type, 2,
        [](T a, T b, T) -> T { return b == 0                  ? -1
                                      : std::cmp_equal(b, -1) ? -Unsigned(a)
                                                              : a / b; },
        FE_TONEAREST, trials);
    check<T>(
        "rem" + type, 2, [](T a, T b, T) -> T { return b == 0                  ? -1
                                                       : std::cmp_equal(b, -1) ? 0
                                                                               : a % b; },
        FE_TONEAREST, trials);
  }

  void check_all_division() {
    check_division<std::uint32_t>(".u32");
    check_division<std::int32_t>(".s32");
    check_division<std::uint64_t>(".u64", 50);
    check_division<std::int64_t>(".s64", 50);
  }

  // What an instruction runs on operands that all have these bits.
  std::vector<std::string> executed(std::string_view opcode, unsigned count,
                                    std::uint64_t bits = 0x4008'0000'4040'0000) {
    Lanes lanes;
    lanes.fill(bits);
    builder.run(opcode, std::vector(count, lanes));
    return builder.executed;
  }

  std::string refusal(std::string_view opcode, unsigned count) {
    try {
      executed(opcode, count);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  ExecutingBuilder builder;
  RandomOperands random;
};

TEST_F(Select, Fp32IsCorrectlyRoundedInEveryDirection) { check_floats<float>(".f32"); }
TEST_F(Select, Fp64IsCorrectlyRoundedInEveryDirection) { check_floats<double>(".f64"); }
TEST_F(Select, IntegersDivideAsInC) { check_all_division(); }

TEST_F(Select, IntegersDivideAsInCWithoutAWideMultiplier) {
  builder.target.native_multiply = false;
  check_all_division();
}

TEST_F(Select, DividingByAConstantNeedsNoReciprocal) {
  for (unsigned trial = 0; trial < 300; ++trial) {
    builder.literal = std::max<std::uint64_t>(random.value(32), 1);
    check_division<std::uint32_t>(".u32", 2);
    check_division<std::int32_t>(".s32", 2);
    EXPECT_THAT(builder.executed, testing::Not(testing::Contains("MUFU.RCP")));
  }
}

TEST_F(Select, ProductsOfHalvesAddUpToTheWholeProduct) {
  builder.target.native_multiply = false;
  using U32 = std::uint32_t;
  using S32 = std::int32_t;
  using S64 = std::int64_t;
  for (const std::optional<std::uint64_t> literal :
       {std::optional<std::uint64_t>{}, {0}, {1}, {64}, {1000}, {0x8000'0000}}) {
    builder.literal = literal;
    check<U32>("mad.lo.u32", 3, [](U32 a, U32 b, U32 c) { return a * b + c; });
    check<U32>("mul.lo.u32", 2, [](U32 a, U32 b, U32) { return a * b; });
    check<S32>("mul.hi.s32", 2, [](S32 a, S32 b, S32) -> S32 { return S64{a} * b >> 32; });
    check<S64>(
        "mul.hi.s64", 2, [](S64 a, S64 b, S64) -> S64 { return __int128{a} * b >> 64; }, FE_TONEAREST, 20);
  }
}

// Wong et al. counted these on a GT200.
TEST_F(Select, TeslaTakesFourInstructionsToMultiplyAndPreparesTheSfu) {
  builder.target.native_multiply = false;
  EXPECT_EQ(executed("mul.lo.s32", 2).size(), 4U);
  EXPECT_EQ(executed("mad.lo.s32", 3).size(), 5U);
  EXPECT_EQ(executed("mul24.lo.s32", 2).size(), 1U);
  EXPECT_THAT(executed("ex2.approx.ftz.f32", 1), ElementsAre("RRO", "MUFU.EX2"));
}

// As in ptxas's code for the H100.
TEST_F(Select, OrdinaryOperandsTakeTheQuickSequences) {
  EXPECT_THAT(executed("div.rn.f32", 2),
              testing::UnorderedElementsAre("MUFU.RCP", "FCHK", "FFMA", "FFMA", "FFMA", "FFMA", "FFMA"));
  EXPECT_THAT(executed("div.rn.f32", 2, 0), testing::Contains("FDIV"));
  EXPECT_THAT(executed("ex2.approx.f32", 1), ElementsAre("FSETP.LT.AND", "FMUL", "MUFU.EX2", "FMUL"));
  EXPECT_THAT(executed("sin.approx.f32", 1), ElementsAre("FMUL.RZ", "MUFU.SIN"));
  EXPECT_THAT(executed("div.rn.f64", 2), testing::Not(testing::Contains("DDIV")));
  EXPECT_THAT(executed("sqrt.rn.f64", 1), testing::Not(testing::Contains("DSQRT")));
}

TEST_F(Select, ModifiersMayComeInAnyOrder) {
  EXPECT_THAT(executed("add.f32.sat.rz", 2), ElementsAre("FADD.RZ.SAT"));
}

TEST_F(Select, RefusesUnitsThatTheGpuLacks) {
  builder.target.has_float64 = builder.target.has_tensor_cores = false;
  EXPECT_EQ(refusal("cvt.f64.f32", 1), "this GPU has no FP64 unit");
  EXPECT_EQ(refusal("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 3), "this GPU has no tensor cores");
}

std::string generated_tables() {
  constexpr const char* kUnits[kUnitCount] = {"integer", "multiply", "float32", "float16", "move",
                                              "uniform", "float64",  "special", "tensor",  "shuffle",
                                              "system",  "constant", "memory",  "texture", "control"};
  std::ostringstream page;
  page << "```text\n";
  for (const select::ModifierSet& set : select::modifier_sets())
    page << set.name << std::string(8 - set.name.size(), ' ') << set.choices << '\n';
  page << "```\n";
  for (const select::PtxFamily& family : select::ptx_families()) {
    page << "\n### " << family.title << "\n\n```text\n";
    for (const select::PtxForm& form : family.forms) page << form.syntax << '\n';
    page << "```\n";
  }
  page << "\n## Machine instructions\n\nAn instruction holds its unit for one interval a pass. The [GPU "
          "description](gpus.md) has the intervals and latencies.\n\n| Mnemonic | Unit | Passes | Meaning "
          "|\n|---|---|---|---|\n";
  for (const Form& form : instruction_table()) {
    page << "| `" << form.mnemonic << "` | " << kUnits[static_cast<unsigned>(form.unit)] << " | "
         << +form.passes << " | " << form.meaning << " |\n";
  }
  return page.str();
}

TEST(Manual, ListsTheTablesAsTheyAre) {
  const std::string marker = "<!-- The rest of this page is generated. -->\n";
  std::ostringstream file;
  file << std::ifstream(MANUAL_PAGE).rdbuf();
  const std::string page = file.str();
  ASSERT_THAT(page, HasSubstr(marker));
  const std::string wanted = page.substr(0, page.find(marker)) + marker + "\n" + generated_tables();
  if (std::getenv("HEDDLE_UPDATE_DOCS") != nullptr) std::ofstream(MANUAL_PAGE) << wanted;
  EXPECT_TRUE(page == wanted) << MANUAL_PAGE << " is stale: run this test once with HEDDLE_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace heddle
