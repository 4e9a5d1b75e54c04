#include <gmock/gmock.h>

#include "testbench/tests/unit/pins/sample_program.h"

namespace heddle::test {
namespace {

auto throws_text(const std::string& text) {
  return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text));
}

TEST(Stimulus, AnInstructionReadsTheRowThatItsProducerWrites) {
  const Dependences &load = sample().ops[pc_of("LDG")].rows, &add = sample().ops[pc_of("IADD3")].rows;
  EXPECT_EQ(load.kind, ResultKind::kLongMemory);
  EXPECT_NE(load.results[0], kNoRow);
  EXPECT_THAT(add.sources, testing::Contains(load.results[0]));
}

TEST(Stimulus, AParameterTravelsWithItsInstructionAndLiesInMemory) {
  Program program = sample();
  program.constant_bank[Program::kFirstParameter + 2] = 77;
  EXPECT_EQ(program.issued(0, program.find("c[0x88]")).constants[0], 77);
  EXPECT_EQ(program.reply({.address = program.kernel.constant_address + kLineBytes}).data[8], 77);
}

TEST(Stimulus, SaysWhatIsWrongWithARequest) {
  EXPECT_THAT([] { assemble(".version 8.0 nonsense", "k"); }, throws_text("module.ptx:1:"));
  EXPECT_THAT([] { sample().find("HMMA"); }, throws_text("EXIT"));  // it shows the listing
  EXPECT_THAT([] { sample().decoded(0, 1000); }, throws_text("none at pc 1000"));
  EXPECT_THAT([] { sample().decoded(0, 0, 5); }, throws_text("1 to 4 instructions"));
  EXPECT_THAT([] { sample().start(256); }, throws_text("0 to 63"));
  EXPECT_THAT([] { sample().result(0, pc_of("LDG"), {}); }, throws_text("writes 1 rows, not 0"));
}

}  // namespace
}  // namespace heddle::test
