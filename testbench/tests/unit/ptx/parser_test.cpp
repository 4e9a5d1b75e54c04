#include "isa/ptx/parser.h"

#include <bit>
#include <cstring>
#include <gmock/gmock.h>
#include <random>
#include <string>
#include <vector>

#include "isa/ptx/device_library.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Operand::Kind;

Module module_of(const std::string& text) { return parse(".version 8.5\n.target sm_90\n" + text, "m.ptx"); }
Module kernel_of(const std::string& body) { return module_of(".entry k() {\n" + body + "\n}"); }

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}
std::string error_in(const std::string& text) {
  return error_of([&] { module_of(text); });
}

std::uint64_t value_of(const std::string& expression) {
  return kernel_of("mov.b64 a, " + expression + ";").functions[0].body[0].operands[1].value;
}

template <class Element>
std::vector<Element> elements_of(const Variable& variable) {
  std::vector<Element> elements(variable.initial.size() / sizeof(Element));
  std::memcpy(elements.data(), variable.initial.data(), variable.initial.size());
  return elements;
}

TEST(Parser, SplitsAnInstructionIntoItsParts) {
  const Module module = kernel_of("  @!%p1 ld.global.L1::evict_last.v2.f32 {%f1, _}, [%rd1+-8];");
  const Instruction& load = module.functions[0].body[0];
  EXPECT_EQ(load.mnemonic, "ld");
  EXPECT_THAT(load.modifiers, ElementsAre("global", "L1::evict_last", "v2", "f32"));
  EXPECT_TRUE(load.guard && load.guard->negated && load.guard->name == "%p1");
  EXPECT_EQ(load.operands[0].items[1].kind, Kind::kSink);
  EXPECT_EQ(load.operands[1].name, "%rd1");
  EXPECT_EQ(static_cast<std::int64_t>(load.operands[1].value), -8);
  EXPECT_EQ(load.position.line, 4);
  EXPECT_EQ(load.position.column, 3);
}

TEST(Parser, ReadsEachKindOfOperand) {
  const Module module = kernel_of(
      "shfl.sync.up.b32 a|p, %tid.x, table[3], 0f3F800000, -.5; call.uni (r), f, (); tex.2d.v4.f32.f32 "
      "{a,b,c,d}|p, [t, {x, y}]; wgmma.made.up [16];");
  const std::vector<Instruction>& body = module.functions[0].body;
  EXPECT_EQ(body[0].operands[0].kind, Kind::kPair);
  EXPECT_EQ(body[0].operands[1].component, "x");
  EXPECT_TRUE(body[0].operands[2].indexed);
  EXPECT_EQ(body[0].operands[3].kind, Kind::kFloat32);
  EXPECT_EQ(std::bit_cast<double>(body[0].operands[4].value), -0.5);
  EXPECT_TRUE(body[1].operands[2].kind == Kind::kList && body[1].operands[2].items.empty());
  EXPECT_EQ(body[2].modifiers[0], "2d");
  EXPECT_EQ(body[2].operands[1].items[0].items.size(), 2);
  EXPECT_EQ(body[3].operands[0].value, 16);
}

// The values are those that ptxas 13.0 puts in a cubin.
TEST(Parser, FoldsConstantExpressionsAsPtxasDoes) {
  const std::vector<std::pair<std::string, std::int64_t>> cases = {{"1 + 2 * 3", 7},
                                                                   {"(1 << 4) | 0b11", 19},
                                                                   {"010 + 0x10U", 24},
                                                                   {"-7 / 2", -3},
                                                                   {"-8 >> 1", -4},
                                                                   {"(.u64)-8 >> 62", 3},
                                                                   {"-1 < 0", 1},
                                                                   {"-1 < 0U", 0},
                                                                   {"WARP_SZ - 1", 31},
                                                                   {"!5 ? 1 : 2 > 1 ? 8 : 9", 8},
                                                                   {"17 % 5", 2},
                                                                   {"1.5 * 2.0 == 3.0", 1},
                                                                   {"(-1 | 1) >> 60", -1},
                                                                   {"(-1 & -1) < 0", 1},
                                                                   {"(-7 % 3) - 5 < 0", 0},
                                                                   {"1 << 65", 2},
                                                                   {"-8 >> 64", -8},
                                                                   {"~0 < 0", 0},
                                                                   {"(1 ? -1 : 0U) < 0", 1},
                                                                   {"0x1ffffffffffffffff", -1},
                                                                   {"(0f3f800000) * 1.0", 0x3f800000}};
  for (const auto& [expression, wanted] : cases) {
    EXPECT_EQ(static_cast<std::int64_t>(value_of(expression)), wanted) << expression;
  }
  EXPECT_EQ(value_of("(.s64)0x8000000000000000 / -1"), 0x8000000000000000);
  EXPECT_EQ(std::bit_cast<double>(value_of("1e-3")), 1e-3);
}

TEST(Parser, LaysOutInitialisers) {
  const Module module = module_of(
      ".const .s16 rows[][3] = {{-1}, {2, 3}};\n.global .f32 reals[4] = {1.0, .25, 0fC0000000};\n"
      ".global .u64 places[2] = {generic(rows)+4, f};\n.global .u8 bytes[] = {0xFF00(0x1234), "
      "0xFF0000(reals+8)};");
  EXPECT_EQ(module.variables[0].elements, 6);
  EXPECT_THAT(elements_of<std::int16_t>(module.variables[0]), ElementsAre(-1, 2, 3));  // rows are not padded
  EXPECT_THAT(elements_of<float>(module.variables[1]), ElementsAre(1.0F, 0.25F, -2.0F));
  const std::vector<Relocation>& places = module.variables[2].relocations;
  EXPECT_TRUE(places[0].generic && places[0].symbol == "rows" && places[0].addend == 4);
  EXPECT_TRUE(places[1].offset == 8 && places[1].symbol == "f");
  EXPECT_THAT(elements_of<std::uint8_t>(module.variables[3]), ElementsAre(0x12, 0));
  EXPECT_EQ(module.variables[3].relocations[0].shift, 16);
  EXPECT_THAT(elements_of<std::uint64_t>(module_of(".global .f64 x = 0f3f8ccccd;").variables[0]),
              ElementsAre(0x3f8ccccd));
}

TEST(Parser, KeepsScopesApartAndLetsADefinitionReplaceADeclaration) {
  const Module module = module_of(
      ".func f(.param .b32 x);\n.entry k(.param .u64 .ptr .global .align 1 p) .maxntid 64, 2 {\n"
      "A: { .reg .b32 t<2>, u; A: ret; } T: .branchtargets A; P: .callprototype (.param .b32 _) _ ();}\n"
      ".func f(.param .b32 x) { ret; }");
  ASSERT_EQ(module.functions.size(), 2);
  EXPECT_TRUE(module.functions[0].defined);
  const Function& kernel = module.functions[1];
  EXPECT_EQ(kernel.parameters[0].alignment, 8);
  EXPECT_THAT(kernel.directive("maxntid")->values, ElementsAre(64, 2));
  EXPECT_EQ(kernel.body[0].scope, 1);
  EXPECT_EQ(kernel.scopes[1].variables[0].range, 2);
  EXPECT_EQ(kernel.scopes[0].target_lists.size() + kernel.scopes[0].prototypes.size(), 2);
}

TEST(Parser, GivesCodeFromAToolkitHeaderTheLineThatCalledIt) {
  const Module module = module_of(
      ".entry k() { .loc 1 10 2\n ret; .loc 1 3 1, function_name $L, inlined_at 1 10 2\n ret;\n"
      ".loc 2 99 1, function_name $L+4, inlined_at 1 3 1\n ret; }\n"
      ".file 1 \"/home\" \"caf\\303\\251.cu\"\n.file 2 \"/cuda/include/atomics.hpp\", 0, 0\n"
      ".section .debug_str { $L: .b8 95,0 .b32 .debug_abbrev }");
  const std::vector<Instruction>& body = module.functions[0].body;
  EXPECT_THAT((std::vector{body[0].source.line, body[1].source.line, body[2].source.line}),
              ElementsAre(10, 3, 3));
  EXPECT_EQ(module.source_files.at(1), "/home/café.cu");
}

TEST(Parser, AcceptsAnyEditorsText) {
  const Module module =
      parse("\xef\xbb\xbf// größe\r\n.version 7.0\r\n.target sm_80 /* ✓\r\n */ .entry k() {\r\nret; } // end",
            "m.ptx");
  EXPECT_EQ(module.version, 70);
  EXPECT_EQ(module.functions[0].body[0].position.line, 5);
}

TEST(Parser, NamesThePlaceAndCauseOfAnError) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {".entry k() {\n  mov.b32 a, b\n  ret; }", "m.ptx:4:15: error: expected ';', but found 'ret'"},
      {".entry k() { mov.b32 a, ; }", "3:25: error: expected an operand"},
      {".entry k() {\n ret;", "3:12: error: this '{' has no '}'"},
      {".entry k() {}\n.entry k() {}", "4:8: error: 'k' is already defined"},
      {".global .u33 x;", "expected a type, but found '.u33'"},
      {".global .u8 x[2] = {1, 2, 3};", "too many values for 'x'"},
      {".global .u8 x[0x40000000][0x40000000];", "'x' is too large"},
      {".global .u8 x<4000000000>;", "too many names"},
      {".entry k() { ld.b32 a, [b-4]; }", "as in +-4"},
      {".global .f32 x = 1 + 0.5;", "cannot mix an integer"},
      {".global .u32 x = 1 / 0;", "division by zero"},
      {".global .u32 x = 1.5;", "cannot initialise a .u32"},
      {".global .u64 x = 99999999999999999999;", "does not fit in 64 bits"},
      {".global .f32 x = 0f123;", "needs 8 hexadecimal digits"},
      {".global .align 3 .u8 x;", "power of two"},
      {".address_size 32", "32-bit addresses are not supported"},
      {"#include <x>", "no preprocessor directives"},
      {"/* open", "3:1: error: this comment has no end"},
      {".file 1 \"open", "this string has no end"},
      {"é", "unexpected byte 0xc3"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(error_in(text), HasSubstr(message));
  EXPECT_THAT(error_of([] { parse("", "m.ptx"); }), HasSubstr("m.ptx:1:1: error: expected '.version'"));
  EXPECT_THAT(error_of([] { parse("\177ELF", "m.ptx"); }), HasSubstr("compiled binary"));
  EXPECT_THAT(error_of([] { parse_file("no/such.ptx"); }), HasSubstr("no/such.ptx: error: cannot read"));
}

TEST(Parser, RefusesNestingThatWouldOverflowItsStack) {
  for (const std::string prefix : {".entry k() ", ".entry k() { mov ", ".global .u32 x = "}) {
    for (const char opener : {'{', '(', '-', '['}) {
      EXPECT_THAT(error_in(prefix + std::string(100'000, opener)), HasSubstr("error: "));
    }
  }
  EXPECT_THAT(error_in(".entry k() " + std::string(kMaxNesting + 1, '{')), HasSubstr("nested more than"));
}

TEST(Parser, EitherReadsOrRefusesADamagedModule) {
  const std::string sound =
      test::read_file(test::source_path("testbench/data/silicon/further/function_table_debug/kernel.ptx"));
  std::mt19937 random(1);
  unsigned refused = 0;
  for (unsigned trial = 0; trial < 500; ++trial) {
    std::string text = sound;
    text.replace(random() % text.size(), random() % 20, sound, random() % sound.size(), random() % 20);
    const std::string error = error_of([&] { parse(text, "m.ptx"); });
    if (error == "no error") continue;
    EXPECT_THAT(error, testing::MatchesRegex("m.ptx:[0-9]+:[0-9]+: error: .+"));
    ++refused;
  }
  EXPECT_GT(refused, 100);
}

TEST(Parser, ReadsTheDeviceLibrary) {
  std::vector<std::string_view> names;
  const Module library = parse(std::string(device_library_text()), "library");
  for (const Function& function : library.functions) names.push_back(function.name);
  EXPECT_THAT(names, ElementsAre("vprintf", "__assertfail", "malloc", "free"));
}

}  // namespace
}  // namespace heddle::ptx
