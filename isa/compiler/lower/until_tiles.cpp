// Refuses the products that have rows but no translation yet.
#include "isa/compiler/lower/translator.h"
#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle {

[[gnu::weak]] void select::sparse_matrix_multiply(Selection& s) {
  s.fail("sparse matrices are not supported");
}

[[gnu::weak]] bool lower::lower_warpgroup(Translator& translator, Qualifiers&) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  if (mnemonic == "wgmma" || mnemonic == "setmaxnreg")
    translator.fail("warpgroup instructions are not supported");
  return false;
}

}  // namespace heddle
