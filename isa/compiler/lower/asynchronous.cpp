// cp.async, and the groups in which it and bulk stores are awaited.

#include <algorithm>

#include "isa/compiler/lower/ordering.h"
#include "isa/support/bits.h"

namespace heddle::lower {
namespace {

void copy_element(Translator& translator, Qualifiers& qualifiers) {
  const unsigned hints = take_cache_hints(qualifiers);
  const auto bypasses = qualifiers.take_one_of({"ca", "cg"});
  qualifiers.ignore({"global", "shared", "shared::cta"});
  const std::uint64_t bytes = translator.operand(2).value;
  Operand read_bytes = immediate(bytes);
  if (translator.operand_count() == 4 + hints) {
    const ptx::Operand& limit = translator.operand(3);
    const ptx::Variable* variable = translator.variable_of(limit);
    read_bytes = variable != nullptr && variable->type == "pred"
                     ? translator.compute(Opcode::kSel, 0,
                                          {immediate(0), read_bytes, translator.read_predicate(limit)})
                     : translator.read_word(limit);
  }
  const Address to = translator.read_address(translator.operand(0), Space::kShared);
  const Address from = translator.read_address(translator.operand(1), Space::kGlobal);
  translator.access({.kind = AccessKind::kCopyAsync,
                     .bytes = static_cast<std::uint8_t>(bytes),
                     .cache = *bypasses == 1 ? CachePolicy::kBypassL1 : CachePolicy::kAllLevels,
                     .offset = from.offset,
                     .shared_offset = to.offset},
                    from.base, {to.base[0], read_bytes});
}

void wait_for_groups(Translator& translator, Qualifiers& qualifiers, std::uint64_t groups) {
  translator.append(Opcode::kWaitCopies, std::min(groups, low_bits(16)), {}, {});
  // A bulk store passes the L1 by, so the thread must drop the old lines to see it.
  if (qualifiers.take("bulk") && !qualifiers.take("read"))
    translator.append(Opcode::kFence, encode(FenceScope::kAcquire), {}, {});
}

}  // namespace

bool lower_asynchronous(Translator& translator, Qualifiers& qualifiers) {
  if (translator.instruction().mnemonic != "cp") return false;
  qualifiers.ignore({"async"});
  if (qualifiers.take("commit_group")) {
    qualifiers.ignore({"bulk"});
    translator.append(Opcode::kCommitCopies, 0, {}, {});
  } else if (qualifiers.take("wait_all")) {
    translator.append(Opcode::kCommitCopies, 0, {}, {});
    wait_for_groups(translator, qualifiers, 0);
  } else if (qualifiers.take("wait_group")) {
    wait_for_groups(translator, qualifiers, translator.operand(0).value);
  } else {
    copy_element(translator, qualifiers);
  }
  return true;
}

}  // namespace heddle::lower
