#include "isa/compiler/check/pattern.h"
#include "isa/compiler/select/selection.h"

namespace heddle {

bool select_instruction(const ptx::Instruction& instruction, Builder& builder) {
  const std::vector<const check::Pattern*> patterns = check::fitting_patterns(instruction);
  if (patterns.empty() || patterns[0]->form().translate == nullptr) return false;
  select::Selection selection(instruction, builder);
  // Choosing between two doubles only moves them.
  if (!builder.options().has_float64 && selection.has("f64") && !selection.is("selp"))
    selection.fail("this GPU has no FP64 unit");
  patterns[0]->form().translate(selection);
  return true;
}

}  // namespace heddle
