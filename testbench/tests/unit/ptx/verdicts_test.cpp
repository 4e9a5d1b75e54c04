// Replays what ptxas said of generated PTX. scripts/compare_ptxas makes the recording, and explains its
// format.

#include <cstdlib>
#include <fstream>
#include <gtest/gtest.h>
#include <iostream>
#include <map>
#include <string>

#include "isa/compiler/module.h"
#include "isa/support/error.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle {
namespace {

struct Outcome {
  bool loads = false;
  std::string refusal;  // without its place and opcode

  bool names_a_missing_feature() const {
    if (refusal.starts_with("this form")) return false;
    return refusal.find("not supported") != std::string::npos ||
           refusal.find("does not define it") != std::string::npos;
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
  std::ifstream recording(other_recording != nullptr
                              ? other_recording
                              : test::source_path("testbench/tests/unit/ptx/verdicts.txt"));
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
    // An unsupported instruction must not keep the module from loading. A module's variable cannot wait.
    const bool is_declaration = frame.ends_with("@@");
    if (valid && (outcome.loads || is_declaration) && outcome.names_a_missing_feature()) {
      ++tally["valid, but " + outcome.refusal];
    } else if (valid == outcome.refusal.empty()) {
      ++tally[valid ? "accepted by both" : "refused by both"];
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
