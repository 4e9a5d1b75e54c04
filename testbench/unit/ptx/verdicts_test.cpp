// Replays what ptxas said of generated PTX. scripts/compare_ptxas makes the recording, and explains its
// format.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <gtest/gtest.h>
#include <iostream>
#include <map>
#include <string>
#include <string_view>

#include "isa/common/error.h"
#include "isa/compiler/module.h"
#include "testbench/unit/support/files.h"

namespace heddle {
namespace {

// The recorded forms on which Heddle differs. The manual forbids them all.
constexpr std::string_view kKnownDifferences[] = {
    // ptxas overlooks a stray or wrong type, a missing test, or a second result.
    "cvt.rpi.ftz.f32.samplerref.f32 ", "sub.f64.samplerref ", ".f32.tf32.tf32.samplerref.f32 ",
    ".s32.u8.u8.u32.satfinite ", ".m8n8k32.global.u4 {f32_0},", "testp.f64 pred_4,",
    "isspacep.global pred_0|_,",
    // It takes a vector register for one value.
    "set.equ.u32.bf16x2 b32_6,b32_1,v2b32;", "set.ge.and.bf16.f32 v2b16,",
    "set.ltu.u16.bf16 b16_4,b16_6,v2b16;",
    // Heddle overlooks the 16-bit parameter of a function that no call fits.
    "g(.param .u16 a) { ret; } .entry k() { .reg .b32 r; .reg .f32 f; .reg .b64 d; .reg .pred p; .param .b32 "
    "z; .param .b64 w; t: .callprototype _ (.reg .b32 _); mov.b64 d,g; call d, (r),t;"};

struct Outcome {
  bool loads = false;
  std::string refusal;  // without its place and opcode

  bool names_a_missing_feature() const {
    if (refusal.starts_with("this form")) return false;
    return loads && (refusal.find("not supported") != std::string::npos ||
                     refusal.find("does not define it") != std::string::npos);
  }
};

Outcome outcome_of(const std::string& text) {
  Outcome outcome;
  try {
    Module module(text, "m.ptx");
    outcome.loads = true;
    for (const std::string& kernel : module.kernel_names()) module.compile(kernel, {});
  } catch (const InputError& error) {
    const std::string message = error.what();
    const std::size_t cause = message.find(": error: ") + 9, after_opcode = message.find(": ", cause);
    outcome.refusal = message.substr(after_opcode == std::string::npos ? cause : after_opcode + 2);
  }
  return outcome;
}

TEST(Verdicts, AreThoseOfPtxas) {
  const char* other_recording = std::getenv("HEDDLE_PTXAS_VERDICTS");
  std::ifstream recording(other_recording != nullptr ? other_recording
                                                     : test::source_path("testbench/unit/ptx/verdicts.txt"));
  std::string frame;
  std::map<std::string, unsigned> tally;
  unsigned forms = 0, disagreements = 0;
  for (std::string line; std::getline(recording, line);) {
    const std::string form = line.substr(2);
    if (line[0] == '=') {
      frame = form;
      continue;
    }
    ++forms;
    const bool valid = line[0] == '+';
    const Outcome outcome = outcome_of(std::string(frame).replace(frame.find("@@"), 2, form));
    if (valid && outcome.names_a_missing_feature()) {
      ++tally["valid, but " + outcome.refusal];
    } else if (valid == outcome.refusal.empty()) {
      ++tally[valid ? "accepted by both" : "refused by both"];
    } else if (std::ranges::any_of(kKnownDifferences,
                                   [&](std::string_view part) { return form.find(part) != form.npos; })) {
      ++tally["known to differ"];
    } else {
      ++disagreements;
      std::cout << (valid ? "only Heddle refuses: " : "only ptxas refuses: ") << form << "  "
                << outcome.refusal << '\n';
    }
  }
  for (const auto& [verdict, count] : tally) std::cout << count << ' ' << verdict << '\n';
  EXPECT_EQ(disagreements, 0U) << "of " << forms << " forms";
  EXPECT_GE(forms, other_recording != nullptr ? 1U : 5000U);
}

}  // namespace
}  // namespace heddle
