#include "isa/sass/routines.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

#include "isa/machine/device_services.h"
#include "isa/machine/driver_constants.h"
#include "isa/sass/text.h"

namespace heddle::sass {
namespace {

// In the text of a routine, $0 to $7 are the scratch registers, and P8 and P9 its predicates.
class RoutineWriter {
 public:
  explicit RoutineWriter(const Statement& statement) : statement_(statement), left_(statement.modifiers) {}

  std::optional<std::string> body(const RoutineOptions& options) {
    const std::string_view mnemonic = statement_.mnemonic;
    const bool stores_strongly = (mnemonic == "ST" || mnemonic == "STG") && statement_.has("STRONG");
    if (is_wide_atomic(statement_) || (options.has_wide_atomics && stores_strongly && statement_.has("128")))
      return checked(swap_under_lock());
    if ((mnemonic == "ATOM" || mnemonic == "ATOMG") &&
        (needs_plain_address() || (mnemonic == "ATOM" && argument(0).base.number)))
      return generic_atomic();
    if (mnemonic == "QSPC" && take("S")) return checked(query_own_block());
    if (mnemonic == "DMMA" && !statement_.has("8x8x4")) return checked(large_double_product());
    if (mnemonic == "SYNCS" && statement_.has("TMASK")) return arrive_with_mask();
    if (mnemonic == "RPCMOV" && options.has_arrival_masks && take("32")) return checked(move_spare_word());
    if (mnemonic == "UP2UR" && take("B3")) return checked(save_uniform_predicates());
    if (mnemonic == "UR2UP") return checked(restore_uniform_predicates());
    if (is_long_sum_of_pairs() && take("64")) return checked(add_pairs_by_words());
    if (mnemonic.ends_with("GMMA")) return product_with_addend_apart();
    if (mnemonic == "LOP3" && take("PAND")) return checked(logic_and_predicate());
    if (mnemonic == "HFMA2" && take("OOB")) return zero_out_of_bounds();
    if (reports_residency()) return read_resident_texture();
    if (is_guarded_sparse_product()) return fmt::format("{} {}", statement_.opcode, arguments_from(0));
    return std::nullopt;
  }

 private:
  bool take(std::string_view modifier) { return std::erase(left_, modifier) != 0; }

  [[noreturn]] void refuse() const {
    throw Refusal(quote(statement_.opcode) + " is not supported with these operands");
  }

  std::string checked(std::string text) const {
    if (arguments_used_ < statement_.arguments.size()) refuse();
    if (left_.empty()) return text;
    throw Refusal(fmt::format("the modifier '.{}' of {} is not supported", left_[0], statement_.mnemonic));
  }

  const Argument& argument(std::size_t index) const {
    if (index >= statement_.arguments.size()) refuse();
    arguments_used_ = std::max(arguments_used_, index + 1);
    return statement_.arguments[index];
  }

  // A word of the value that starts in this argument's register.
  std::string word(std::size_t index, unsigned place = 0) const {
    const Argument& named = argument(index);
    const bool is_uniform = named.index || named.base.of == RegisterName::Class::kUniform;
    const std::optional<std::uint32_t> number = named.index ? named.index : named.base.number;
    const bool is_plain = !named.minus && !named.absolute && !named.inverted && named.part.empty();
    if (named.kind != Argument::Kind::kAddress &&
        (named.kind != Argument::Kind::kRegister || named.base.is_predicate() || !is_plain)) {
      refuse();
    }
    return number ? fmt::format("{}R{}", is_uniform ? "U" : "", *number + place) : "RZ";
  }

  // The same for a float, with its signs.
  std::string signed_word(std::size_t index, unsigned place) const {
    const Argument& named = argument(index);
    if (named.kind != Argument::Kind::kRegister || named.base.of != RegisterName::Class::kGeneral ||
        named.inverted || !named.part.empty()) {
      refuse();
    }
    const std::string name = named.base.number ? fmt::format("R{}", *named.base.number + place) : "RZ";
    return fmt::format("{0}{1}{2}{1}", named.minus ? "-" : "", named.absolute ? "|" : "", name);
  }

  // What stands within an address's last brackets.
  std::string_view address(std::size_t index) const {
    const std::string_view text = argument(index).text;
    if (argument(index).kind != Argument::Kind::kAddress) refuse();
    const std::size_t open = text.rfind('[');
    return text.substr(open + 1, text.size() - open - 2);
  }

  std::string arguments_from(std::size_t first, std::size_t end = SIZE_MAX) const {
    std::string text;
    for (std::size_t index = first; index < std::min(end, statement_.arguments.size()); ++index)
      text += fmt::format("{}{}", index == first ? "" : ", ", argument(index).text);
    return text;
  }

  // With the modifiers that are left.
  std::string opcode() {
    std::string text(statement_.mnemonic);
    for (const std::string_view modifier : std::exchange(left_, {})) text += fmt::format(".{}", modifier);
    return text;
  }

  // An atomic has no room for a uniform address, nor for an offset beside 16 bytes of operand and of result.
  bool needs_plain_address() const {
    const bool is_full = argument(1).base.number &&
                         (statement_.has("F32x4") || statement_.has("F16x8") || statement_.has("BF16x8"));
    return argument(2).index || (is_full && argument(2).offset != 0);
  }

  // Its predicate tells the code whether to try another way. ptxas has one for floats anywhere, but for
  // integers and halves none that is atomic in another block.
  std::string generic_atomic() const {
    std::string text, at(address(2));
    if (needs_plain_address()) {
      if (argument(2).index && argument(2).base.number) refuse();
      text = fmt::format("IADD3 $2, P8, {}, {}, RZ\nIADD3.X $3, {}, {}, RZ, P8, !PT\n", word(2),
                         argument(2).offset, word(2, 1), argument(2).offset < 0 ? -1 : 0);
      at = "$2";
    }
    const std::string atomic =
        fmt::format("{} PT, {}, [{}], {}", statement_.opcode, argument(1).text, at, arguments_from(3));
    if (!argument(0).base.number) return text + atomic;
    const bool is_integer = !statement_.has("RN"),
               has_halves = statement_.has("F16x2") || statement_.has("BF16x2");
    if (has_halves) text += fmt::format("QSPC.E.D P9, RZ, [{}]\n", at);
    text += fmt::format(R"(QSPC.E.{} P8, RZ, [{}]
                           @{}P8 {}
                           PLOP3.LUT {}, PT, P8, PT, PT, {}, 0x0
                           )",
                        is_integer ? "L" : "G", at, is_integer ? "!" : "", atomic, argument(0).text,
                        is_integer ? "0xf" : "0xf0");
    if (!has_halves) return text;
    return text + fmt::format(R"(@!P9 BRA `(.L_join)
                                 .L_again:
                                 LD.E.STRONG.GPU $0, [{0}]
                                 HADD2{1} $1, $0, {2}
                                 ATOM.E.CAST.SPIN PT, $1, [{0}], $0, $1
                                 ISETP.NE.AND P8, PT, $1, 0x1, PT
                                 @P8 BRA `(.L_again)
                                 MOV {3}, $0
                                 PLOP3.LUT {4}, PT, PT, PT, PT, 0x80, 0x0)",
                              at, statement_.has("BF16x2") ? ".BF16_V2" : "", word(3), word(1),
                              argument(0).text);
  }

  // Whether a generic address is shared, and has this block's rank.
  std::string query_own_block() {
    if (!take("E") || word(1) != "RZ") refuse();
    return fmt::format(R"(S2R $0, SR_CgaCtaId
                          MOV $1, {}
                          SHF.R.U32.HI $1, RZ, {}, $1
                          QSPC.E.D P8, RZ, [{}]
                          ISETP.EQ.AND {}, PT, $0, $1, P8)",
                       word(2), kRankShift, address(2), argument(0).text);
  }

  // The LSU has no room for the operands of a 128-bit atomic. The lock is the one that Heddle's compiler
  // takes.
  std::string swap_under_lock() {
    const bool stores = statement_.mnemonic.starts_with("ST"), is_shared = statement_.mnemonic == "ATOMS";
    const bool compares = take("CAS");
    if (!stores && !compares && !take("EXCH")) refuse();
    for (const std::string_view modifier :
         {"E", "128", "STRONG", "CTA", "SM", "GPU", "SYS", "EF", "EL", "EU", "NA"})
      take(modifier);
    const std::size_t at = stores ? 0 : is_shared ? 1 : 2;
    if (argument(at).index && argument(at).base.number) refuse();
    const std::string_view kind = is_shared ? "S.128.STRONG.CTA" : ".E.128.STRONG.GPU";
    std::string text = fmt::format(R"(IADD3 $0, {0}, {1}, RZ
                                      SHF.R.U32.HI $0, RZ, 0x2, $0
                                      LOP3.LUT $0, $0, {2}, RZ, 0xc0, !PT
                                      LDC.64 $2, c[0x0][{3}]
                                      IMAD.WIDE.U32 $2, $0, 0x1, $2
                                      .L_again:
                                      MOV $0, 0x1
                                      ATOMG.E.EXCH.STRONG.GPU PT, $0, [$2+{4}], $0
                                      ISETP.NE.AND P9, PT, $0, RZ, PT
                                      @P9 BRA `(.L_lost)
                                      LD{5} $4, [{6}]
                                      PLOP3.LUT P8, PT, PT, PT, PT, 0x80, 0x0
                                      )",
                                   word(at), argument(at).offset, 4 * (DeviceServices::kLocks - 1),
                                   kServicesWord, DeviceServices::kLocksOffset, kind, address(at));
    for (unsigned place = 0; compares && place < 4; ++place)
      text += fmt::format("ISETP.EQ.AND P8, PT, ${}, {}, P8\n", 4 + place, word(at + 1, place));
    text += fmt::format(R"(@P8 ST{} [{}], {}
                           MEMBAR.SC.GPU
                           STG.E.STRONG.GPU [$2+{}], RZ
                           .L_lost:
                           @P9 BRA `(.L_again)
                           )",
                        kind, address(at), word(at + 1 + compares), DeviceServices::kLocksOffset);
    for (unsigned place = 0; !stores && place < 4; ++place)
      text += fmt::format("MOV {}, ${}\n", word(at - 1, place), 4 + place);
    if (at == 2) text += fmt::format("PLOP3.LUT {}, PT, PT, PT, PT, 0x80, 0x0", argument(0).text);
    return text;
  }

  // Sixteen rows are two products of eight, and a greater depth a chain of them.
  std::string large_double_product() {
    const unsigned steps = take("16x8x4") ? 1 : take("16x8x8") ? 2 : take("16x8x16") ? 4 : 0;
    if (steps == 0) refuse();
    const std::string rounding = take("RZ") ? ".RZ" : take("RM") ? ".RM" : take("RP") ? ".RP" : "";
    std::string text;
    for (unsigned step = 0; step < 2 * steps; ++step) {
      const unsigned half = step % 2, sums = 4 * half;
      text += fmt::format("DMMA.8x8x4{} ${}, {}, {}, {}\n", rounding, sums, signed_word(1, 2 * step),
                          signed_word(2, step - half),
                          step < 2 ? signed_word(3, sums) : fmt::format("${}", sums));
    }
    for (unsigned place = 0; place < 8; ++place) text += fmt::format("MOV {}, ${}\n", word(0, place), place);
    return text;
  }

  // The chip gives all lanes one state, with the mask of those that arrived in its low word, and the code
  // then counts the lanes before each. Here each lane has its own state already, so the mask is empty.
  std::string arrive_with_mask() {
    take("TMASK");
    return fmt::format("{} $0, {}\nMOV {}, RZ\nMOV {}, $1", opcode(), arguments_from(1), word(0), word(0, 1));
  }

  std::string move_spare_word() const {
    const auto name = [&](std::size_t index) -> std::string {
      return argument(index).text == "Rpc.LO" ? "$6" : argument(index).text == "Rpc.HI" ? "$7" : word(index);
    };
    return fmt::format("MOV {}, {}", name(0), name(1));
  }

  // Around fence.proxy.alias, ptxas keeps them all in the top byte of a word.
  std::string save_uniform_predicates() const {
    if (argument(1).text != "UPR" || argument(3).text != "0xff") refuse();
    std::string text = fmt::format("ULOP3.LUT {}, {}, 0xffffff, URZ, 0xc0, !UPT\n", word(0), word(2));
    for (unsigned number = 0; number < kPredicatesInSet; ++number)
      text += fmt::format("@UP{1} UIADD3 {0}, {0}, {2:#x}, URZ\n", word(0), number, 1U << (24 + number));
    return text;
  }

  std::string restore_uniform_predicates() const {
    std::string_view saved = argument(1).text;
    const std::string_view name = take_until(saved, ".");
    if (argument(0).text != "UPR" || saved != "B3") refuse();
    std::string text;
    for (unsigned number = 0; number < kPredicatesInSet; ++number)
      text +=
          fmt::format("ULOP3.LUT UP{}, URZ, {}, {:#x}, URZ, 0xc0, !UPT\n", number, name, 1U << (24 + number));
    return text;
  }

  // Heddle's 64-bit addition has two terms, and no signs.
  bool is_long_sum_of_pairs() const {
    return statement_.mnemonic == "UIADD3" && statement_.has("64") &&
           (argument(1).minus || argument(2).minus || argument(3).text != "URZ");
  }

  std::string add_pairs_by_words() const {
    std::string low = "IADD3 $0, P8, P9", high = "IADD3.X $1";
    for (const std::size_t index : {1, 2, 3}) {
      const Argument& term = argument(index);
      low += fmt::format(", {}", term.text);
      if (const std::optional<std::uint64_t> literal = whole_number(term.text)) {
        high += static_cast<std::int32_t>(*literal) < 0 ? ", -0x1" : ", RZ";
        continue;
      }
      if (term.kind != Argument::Kind::kRegister || term.base.of != RegisterName::Class::kUniform) refuse();
      high += term.minus ? ", ~" : ", ";
      high += term.base.number ? fmt::format("UR{}", *term.base.number + 1) : "RZ";
    }
    return fmt::format("{}\n{}, P8, P9\nR2UR {}, $0\nR2UR {}, $1", low, high, word(0), word(0, 1));
  }

  // A warpgroup's product adds in place. So the addend moves first, once no earlier product can still write
  // it.
  std::optional<std::string> product_with_addend_apart() const {
    const std::size_t addend = argument(1).kind == Argument::Kind::kRegister ? 3 : 2;
    const std::optional<std::uint32_t> to = argument(0).base.number, from = argument(addend).base.number;
    if (!to || !from || to == from) return std::nullopt;
    std::uint64_t columns = 0;
    for (std::string_view shape : statement_.modifiers) {
      if (take_prefix(shape, "64x")) columns = digits(take_until(shape, "x"), 10).value_or(0);
    }
    const unsigned words = std::min<std::uint64_t>(columns, 256) / (statement_.has("F16") ? 4 : 2);
    std::string text = "HGMMA.64x8x16.F16 RZ, gdesc[URZ], RZ, !UPT, gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x0\n";
    for (unsigned moved = 0; moved < words; ++moved) {
      const unsigned place = to < from ? moved : words - 1 - moved;
      text += fmt::format("MOV {}, {}\n", word(0, place), word(addend, place));
    }
    return text + fmt::format("{} {}, {}, {}", statement_.opcode, arguments_from(0, addend), word(0),
                              arguments_from(addend + 1));
  }

  std::string logic_and_predicate() {
    return fmt::format("{} P8, {}, !PT\nPLOP3.LUT {}, PT, P8, {}, PT, 0xc0, 0x0", opcode(),
                       arguments_from(1, 6), argument(0).text, argument(6).text);
  }

  // A half of the result is zero if a factor's is the NaN with which tensor copies fill.
  std::string zero_out_of_bounds() {
    std::string text = fmt::format("{} $0, {}\n", opcode(), arguments_from(1));
    for (const Argument* factor : {&argument(1), &argument(2)}) {
      if (factor->kind == Argument::Kind::kOther) break;
      std::string_view name = factor->text.substr(factor->minus + factor->absolute);
      text += fmt::format(R"(PRMT $1, {}, {}, RZ
                             LOP3.LUT $1, $1, 0x7fff7fff, RZ, 0xc0, !PT
                             LOP3.LUT $1, $1, 0x7ff77ff7, RZ, 0x3c, !PT
                             LOP3.LUT P8, RZ, $1, 0xffff, RZ, 0xc0, !PT
                             @!P8 LOP3.LUT $0, $0, 0xffff0000, RZ, 0xc0, !PT
                             ISETP.LE.U32.AND P8, PT, $1, 0xffff, PT
                             @P8 LOP3.LUT $0, $0, 0xffff, RZ, 0xc0, !PT
                             )",
                          take_until(name, ".|"),
                          factor->part == "H0_H0"   ? "0x1010"
                          : factor->part == "H1_H1" ? "0x3232"
                                                    : "0x3210");
    }
    return text + fmt::format("MOV {}, $0", word(0));
  }

  bool reports_residency() const {
    const std::string_view name = statement_.mnemonic;
    return (name == "TEX" || name == "TXD" || name.starts_with("TLD")) && argument(0).base.is_predicate();
  }

  // No texture is sparse.
  std::string read_resident_texture() const {
    return fmt::format("{} {}\nPLOP3.LUT {}, PT, PT, PT, PT, 0x80, 0x0", statement_.opcode, arguments_from(1),
                       argument(0).text);
  }

  // With an addend apart from its result, it has no room for the guard, so a routine's branch takes that.
  bool is_guarded_sparse_product() const {
    const bool is_product = statement_.mnemonic == "HMMA" || statement_.mnemonic == "IMMA";
    return is_product && statement_.has("SP") && statement_.guard && argument(3).base.number &&
           argument(3).base.number != argument(0).base.number;
  }

  const Statement& statement_;
  mutable std::size_t arguments_used_ = 0;
  std::vector<std::string_view> left_;  // modifiers that have not been taken
};

}  // namespace

bool is_wide_atomic(const Statement& statement) {
  return statement.mnemonic.starts_with("ATOM") && statement.has("128");
}

std::optional<std::string> routine_for(const Statement& statement, const RoutineOptions& options) {
  const std::optional<std::string> body = RoutineWriter(statement).body(options);
  if (!body) return std::nullopt;
  std::string text = "BSSY B0, `(.L_end)\n";
  if (statement.guard) {
    std::string_view guard = statement.guard->text;
    const bool inverted = take_prefix(guard, "!");
    text += fmt::format("@{}{} BRA `(.L_join)\n", inverted ? "" : "!", guard);
  }
  for (std::string_view rest = *body; !rest.empty();) {
    text += take_until(rest, "$");
    if (rest.empty()) break;
    if (options.first_scratch + kScratchRegisters > 255)
      throw Refusal(fmt::format("{} is not supported in a kernel with more than {} registers",
                                statement.mnemonic, 255 - kScratchRegisters));
    text += fmt::format("R{}", options.first_scratch + (rest[0] - '0'));
    rest.remove_prefix(1);
  }
  return text + "\n.L_join:\nBSYNC B0\n.L_end:\nBRA `(.L_back)";
}

}  // namespace heddle::sass
