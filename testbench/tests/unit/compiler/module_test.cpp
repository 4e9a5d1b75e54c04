#include <cstring>

#include "isa/support/error.h"
#include "testbench/tests/unit/compiler/compiled.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

std::string refusal_of(const std::string& body, const std::string& declarations = "",
                       const CompileOptions& options = {}) {
  try {
    Module(kernel_with(body, declarations), "k.ptx").compile("k", options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Module, FindsKernelsByPlainOrMangledName) {
  Module module(kHeader +
                    ".entry _ZN2ns5scaleIfEEvPT_() { ret; } .entry _ZN2ns5scaleIdEEvPT_() { ret; } .entry "
                    "_Z4fillPi() { ret; }",
                "m.ptx");
  EXPECT_EQ(module.compile("fill", {})->name, "_Z4fillPi");
  EXPECT_EQ(module.compile("_Z4fillPi", {}), module.compile("fill(int*)", {}));
  EXPECT_EQ(module.compile("scale<double>", {})->name, "_ZN2ns5scaleIdEEvPT_");
  EXPECT_THAT([&] { module.compile("ns::scale", {}); },
              ThrowsMessage<InputError>(HasSubstr("could be several kernels")));
  EXPECT_THAT([&] { module.compile("", {}); }, ThrowsMessage<InputError>(HasSubstr("has several kernels")));
  EXPECT_THAT([&] { module.compile("ill", {}); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("no kernel 'ill'"), HasSubstr("fill(int*)"))));
}

TEST(Module, PlacesSymbolsAndResolvesTheirInitialisers) {
  Module module(kHeader +
                    ".global .u8 pad[3]; .const .align 64 .u32 _ZN2ns5tableE[4] = {7, 8}; .global .u64 p = "
                    "_ZN2ns5tableE + 4;",
                "m.ptx");
  module.place_data(0x20000);
  const Symbol* table = module.find_symbol("table");
  ASSERT_NE(table, nullptr);
  EXPECT_EQ(table->address, 0x21040);
  EXPECT_TRUE(table->constant);
  std::uint64_t pointer = 0;
  std::memcpy(&pointer, module.find_symbol("p")->initial.data(), sizeof pointer);
  EXPECT_EQ(pointer, 0x21044);
  EXPECT_EQ(module.data_alignment(), 64);
  EXPECT_EQ(module.find_symbol("q"), nullptr);
}

TEST(Module, RefusesOnlyWhatTheLaunchedKernelUses) {
  Module module(
      kHeader + ".func f() {\nmultimem.st.u32 [0], 1; }\n.entry good() { ret; } .entry bad() { call f; }",
      "m.ptx");
  EXPECT_NO_THROW(module.compile("good", {}));
  EXPECT_THAT([&] { module.compile("bad", {}); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("m.ptx:5:1"), HasSubstr("multimem.st"))));
}

TEST(Module, ChecksEvenWhatNoKernelUses) {
  const std::pair<const char*, const char*> cases[] = {
      {"frobnicate.u32 r, r;", "5:1: error: frobnicate.u32: unknown instruction"},
      {"ld.global.fast.u32 r, [d];", "the modifier .fast is not allowed here"},
      {"add.ftz.ftz.f32 f, f, f;", "the modifier .ftz stands too often"},
      {"sqrt.f64 d, d;", "a modifier is missing: .rn or .rz or .rm or .rp"},
      {"cvt.rn.s32.f32 r, f;", "the modifier .rn is not allowed here"},
      {"mul.s32.lo r, r, r;", "must come earlier"},
      {"setp.lt.and.s32 p, r, r;", "expected 4 operands, found 3"},
      {"vote.ballot.b32 r, p;", "need .sync"},
      {"mov.b128 {d, d}, 0;", "needs .version 8.3"},
      {"mov.u32 s, 1;", "5:9: error: mov.u32: 's' is not declared"},
      {"add.u32 r, d, r;", "5:12: error: add.u32: 'd' is a .b64, which cannot stand for a .u32"},
      {"add.u32 r, r, f;", "'f' is a .f32, which cannot stand for a .u32"},
      {"add.u32 r, r, 1.5;", "5:15: error: add.u32: this floating-point number cannot stand for a .u32"},
      {"add.f32 f, f, 1;", "write it with a decimal point"},
      {"add.s32 r, 10, -r;", "'r' cannot be negated"},
      {"add.u32 r, r, %tid.x;", "only mov and cvt can read a special register"},
      {"@r exit;", "'r' is not a predicate"},
      {"bra nowhere;", "'nowhere' is not a label"},
      {"ld.global.v2.u32 {r}, [d];", "expected a vector of 2 elements"},
      {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r, r}, {r}, {r}, {r, r};",
       "a vector of 2 elements"},
      {"st.param.u32 [in], 0;", "cannot write its own parameters"},
      {"ld.global.u32 r, [in];", "another state space"},
      {"bar.sync 16;", "from 0 to 15"},
      {"call unused, (d);", "differs in type, size or alignment from the parameter 'in'"},
      {".reg .b32 x<4>; .reg .b32 x3;", "5:27: error: 'x3' is already defined, on line 5"},
      {"in: ret;", "'in' is already defined, on line 4"}};
  for (const auto& [body, cause] : cases) {
    const std::string text =
        kHeader + ".func unused(.param .b32 in) { .reg .b32 r; .reg .b64 d; .reg .f32 f; .reg .pred p;\n" +
        body + "}";
    EXPECT_THAT([&] { Module(text, "m.ptx"); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("m.ptx:5:"), HasSubstr(cause))))
        << body;
  }
}

TEST(Module, LimitsStaticSharedAndConstantMemory) {
  const std::string half = ".shared .b8 half[24576]; .func f() { st.shared.b8 [half], 1; }";
  EXPECT_EQ(refusal_of(".shared .b8 own[24064]; call f;", half), "accepted");
  EXPECT_THAT(refusal_of(".shared .b8 own[24065]; call f;", half),
              HasSubstr("has 49153 bytes of static shared memory"));
  EXPECT_EQ(refusal_of(".shared .b8 own[24065];", half), "accepted");
  EXPECT_THAT(refusal_of("", ".const .b8 a[65536], b;"),
              HasSubstr(".const variables take more than 65536 bytes"));
}

TEST(Module, LoadsCodeForNewerChipsThatNoFormFits) {
  Module module(
      ".version 8.8 .target sm_100 .entry good() { ret; } .entry bad() { .reg .b64 d; add.f32x2 d, d, d; }",
      "m.ptx");
  EXPECT_NO_THROW(module.compile("good", {}));
  EXPECT_THAT([&] { module.compile("bad", {}); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("not supported"), HasSubstr(".f32x2"))));
}

TEST(Module, RefusalsNameTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"suld.b.1d.b32.trap {%r1}, [%d0, {%r2}];", "surfaces are not supported"},
      {"txq.num_mipmap_levels.b32 %r1, [%d0];", "texture instructions of this form are not supported"},
      {"ld.param.u64 %d0, [out+8];", "outside the parameter"},
      {"call missing;", "does not define it"}};
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(refusal_of(body, ".extern .func missing();"), AllOf(HasSubstr("k.ptx:10:"), HasSubstr(cause)))
        << body;
  }
  EXPECT_THAT(refusal_of("red.global.add.f64 [%out], %d0;", "", {.has_float64 = false}),
              HasSubstr("no FP64 unit"));
  EXPECT_THAT(refusal_of(".local .b8 big[600000];"), HasSubstr("more than 512 KiB"));
}

TEST(Module, LaysOutParametersAndSharedMemory) {
  Module module(kHeader + R"(.shared .b8 unused[100]; .extern .shared .align 32 .b8 dynamic[];
    .entry k(.param .u8 a, .param .align 8 .b8 b[12], .param .u16 c) .maxntid 16, 4 {
      .shared .b32 own[3]; st.shared.u32 [own], 1; st.shared.u32 [dynamic], 2; })",
                "m.ptx");
  const auto kernel = module.compile("k", {});
  EXPECT_EQ(kernel->parameters[1].offset, 8);
  EXPECT_EQ(kernel->parameter_bytes, 22);
  EXPECT_EQ(kernel->shared_bytes, 32);
  EXPECT_EQ(kernel->max_threads, 64);
}

TEST(Module, TheListingShowsEachInstructionBesideItsSource) {
  const std::string text = listing(Compiled("st.global.u32\t[%mine],   %t;").kernel());
  EXPECT_THAT(text, testing::ContainsRegex("STG .* // 10: st.global.u32 \\[%mine\\], %t;"));
  EXPECT_THAT(text, HasSubstr("16 bytes of parameters"));
}

}  // namespace
}  // namespace heddle::test
