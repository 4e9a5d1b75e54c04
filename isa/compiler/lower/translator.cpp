#include "isa/compiler/lower/translator.h"

#include <algorithm>

#include "isa/compiler/check/operands.h"
#include "isa/compiler/lower/debug_code.h"

namespace heddle::lower {
namespace {

constexpr std::size_t kMaxValues = std::size_t{1} << 24;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool has_modifier(const ptx::Instruction& instruction, std::initializer_list<std::string_view> names) {
  return std::any_of(instruction.modifiers.begin(), instruction.modifiers.end(),
                     [&](std::string_view modifier) { return is_one_of(modifier, names); });
}

// Whether the node can take the guard of its PTX instruction, or run without it.
bool needs_no_branch(const ir::Node& node, Operand carry) {
  if (carry.is_row() && std::find(node.results.begin(), node.results.end(), carry) != node.results.end())
    return false;
  const bool accesses = node.action == Action::kMemory || node.action == Action::kMbarrier ||
                        node.action == Action::kBulkCopy || node.action == Action::kStoreAsync;
  return node.pure() || (accesses && !node.guarded());
}

}  // namespace

Translator::Translator(Context& context, Cursor& cursor, Callee callee)
    : Emitter(cursor),
      context_(context),
      module_(*callee.module),
      function_(*callee.function),
      names_(module_, function_) {}

void Translator::fail(const std::string& cause) const {
  throw module_.tree().error(instruction_->position, std::string(instruction_->opcode) + ": " + cause);
}

const ptx::Operand& Translator::operand(std::size_t index) const {
  if (index >= operand_count()) fail("it has too few operands");
  return instruction_->operands[index];
}

// The device library has instructions of its own.
void Translator::refuse_if_unsupported() const {
  if (&module_ != &context_.module) return;
  if (const auto patterns = check::fitting_patterns(*instruction_); !patterns.empty()) {
    if (const check::Verdict oddity = check::check_operands({function_, names_, *instruction_}, patterns))
      fail(oddity->cause);
    return;
  }
  const std::string feature = check::missing_feature(*instruction_);
  fail(feature.empty() ? "this form is not supported: " + check::explain_misfit(*instruction_)
                       : feature + " are not supported");
}

// The device library's code counts as the call that brought it in.
std::uint32_t Translator::add_origin(const ptx::Instruction& instruction) {
  if (&module_ != &context_.module) return origin_;
  std::vector<Origin>& origins = context_.program.kernel.origins;
  Origin& origin = origins.emplace_back(
      Origin{instruction.position.line, instruction.position.column, std::string(instruction.text)});
  const auto& files = module_.tree().source_files;
  if (const auto file = files.find(instruction.source.file);
      file != files.end() && instruction.source.line != 0) {
    origin.source_file = file->second;
    origin.source_line = instruction.source.line;
  }
  return static_cast<std::uint32_t>(origins.size() - 1);
}

// The label past the last instruction is where the function returns.
void Translator::translate_body() {
  labels_.assign(function_.body.size() + 1, ir::kAbsent);
  const auto start_block_at = [&](std::size_t index) {
    if (labels_[index] != ir::kAbsent) return;
    labels_[index] = new_label().block;
    cursor_.procedure.blocks[labels_[index]].rare = false;
  };
  for (const ptx::Scope& scope : function_.scopes) {
    for (const ptx::Label& label : scope.labels) start_block_at(label.instruction);
  }
  start_block_at(function_.body.size());

  auto pragma = function_.pragmas.begin();
  for (std::size_t index = 0; index < function_.body.size(); ++index) {
    if (labels_[index] != ir::kAbsent) bind({labels_[index]});
    for (; pragma != function_.pragmas.end() && pragma->instruction <= index; ++pragma) {
      block().no_unroll |= pragma->text == "nounroll";
    }
    instruction_ = &function_.body[index];
    origin_ = add_origin(*instruction_);
    if (cursor_.procedure.value_count() > kMaxValues)
      fail("the kernel is too large: it has over 16 million values");
    refuse_if_unsupported();
    if (context_.program.debug && &module_ == &context_.module) pad();
    const Operand guard = instruction_->guard ? read_predicate(*instruction_->guard) : Operand{};
    if (is_one_of(instruction_->mnemonic, {"bra", "ret"})) {
      lower_branch(guard);
    } else if (!ir::is_none(guard)) {
      translate_guarded(guard);
    } else {
      translate_instruction();
      finish_assignments();
    }
  }
  bind({labels_.back()});
}

void Translator::pad() {
  for (cursor_.padding += tenths_of_padding(*instruction_); cursor_.padding >= 10; cursor_.padding -= 10)
    append(ir::Pseudo::kPadding, 0, {}, {});
}

// The instruction goes into a block of its own. Most such blocks can then do without a branch: their
// arithmetic runs in every lane, and only their accesses and assignments take the guard.
void Translator::translate_guarded(Operand guard) {
  ir::Procedure& procedure = cursor_.procedure;
  const Operand condition = fresh_predicate();
  copy(condition, guard);
  const ir::BlockId head = cursor_.block;
  const Label body = new_label();
  procedure.blocks[body.block].rare = block().rare;
  enter(body);
  translate_instruction();
  const std::size_t assignments = finish_assignments();

  std::vector<ir::Node*>& code = block().code;
  if (cursor_.block == body.block && body.block + 1 == procedure.blocks.size() &&
      std::all_of(code.begin(), code.end(),
                  [&](ir::Node* node) { return needs_no_branch(*node, cursor_.carry); })) {
    for (std::size_t index = 0; index < code.size(); ++index) {
      ir::Node* node = code[index];
      const bool assigns = index + assignments >= code.size();
      if (assigns) node->kept[0] = node->results[0];
      if (assigns || !node->pure()) node->guard = condition;
      procedure.blocks[head].code.push_back(node);
    }
    procedure.blocks.pop_back();
    cursor_.block = head;
    return;
  }
  const Label after = new_label();
  link(after, false);
  cursor_.block = head;
  block().condition = condition;
  link(body, false);
  link(after, false);
  enter(after);
}

void Translator::translate_instruction() {
  const ptx::Instruction& instruction = *instruction_;
  converge();
  const bool rounds = has_modifier(instruction, {"rn", "rz", "rm", "rp"});
  // An approximate quotient ends in a product.
  fusable_ = instruction.opcode == "selp.f32" ||
             (is_one_of(instruction.mnemonic, {"mul", "add", "sub", "div", "rcp"}) && !rounds);
  anchors_ = is_one_of(instruction.mnemonic, {"div", "rem", "rcp", "sqrt"}) &&
             (rounds || has_modifier(instruction, {"u64", "s64"}));
  Qualifiers qualifiers(instruction, *this);
  // Those that take only some forms of a mnemonic come before the one that takes the rest.
  for (const auto family :
       {lower_move, lower_cluster, lower_memory, lower_atomic, lower_control, lower_mbarrier, lower_bulk_copy,
        lower_asynchronous, lower_tensor_map, lower_warpgroup}) {
    if (family(*this, qualifiers)) return qualifiers.finish();
  }
  select_instruction(instruction, *this);
}

void Translator::converge() {
  exchanges_ = false;
  if (!has_modifier(*instruction_, {"sync"}) || operand_count() == 0) return;
  if (is_one_of(instruction_->mnemonic, {"shfl", "vote", "match", "redux", "elect"})) {
    append(ir::Pseudo::kConverge, 0, {}, {read_word(instruction_->operands.back())});
    exchanges_ = true;
  } else if (is_one_of(instruction_->mnemonic,
                       {"mma", "wmma", "ldmatrix", "stmatrix", "movmatrix", "tensormap"})) {
    append(ir::Pseudo::kConverge, 0, {}, {immediate(kAllLanes)});
  }
}

Operand Translator::gather_warp() {
  append(ir::Pseudo::kConverge, 0, {}, {immediate(kAllLanes)});
  exchanges_ = true;
  const Operand lanes = compute(Opcode::kVote, 0, {immediate(1), immediate(kAllLanes)});
  exchanges_ = false;
  return lanes;
}

// Returns how many copies end the block.
std::size_t Translator::finish_assignments() {
  for (Assignment& assignment : assignments_) {
    Operand& source = assignment.source;
    if (assignment.change != Assignment::Change::kNone && assignment.type.bits < 32) {
      const std::uint32_t ones = (1U << assignment.type.bits) - 1;
      source = assignment.type.kind == ptx::Type::Kind::kSigned
                   ? extract(source, 0, assignment.type.bits / 8, true)
                   : mask(source, ones);
    }
    if (assignment.change == Assignment::Change::kSignWord) {
      source = compute(Opcode::kShr, encode(IntegerMode{.is_signed = true}), {source, immediate(31)});
    }
  }
  for (const Assignment& assignment : assignments_)
    append(Opcode::kMov, 0, {assignment.target}, {assignment.source});
  const std::size_t count = assignments_.size();
  assignments_.clear();
  return count;
}

Builder::Label Translator::label_named(std::string_view name) {
  return {labels_[find(name).label->instruction]};
}

void Translator::lower_branch(Operand condition) {
  const bool returns = instruction_->mnemonic == "ret";
  branch(condition, returns ? Label{labels_.back()} : label_named(operand(0).name));
}

// An index past the list takes a last slot, which traps.
void Translator::lower_indexed_branch() {
  const ptx::TargetList* list = find(operand(1).name).targets;
  const auto count = static_cast<std::uint32_t>(list->targets.size());
  const Operand slot = compute(Opcode::kImnmx, 0, {read_word(operand(0)), immediate(count)});
  block().condition = append(ir::Pseudo::kAfterJump, 0, {fresh_register()}, {slot}).results[0];
  block().indirect = true;
  const ir::BlockId head = cursor_.block;
  for (std::uint32_t index = 0; index <= count; ++index) {
    cursor_.block = head;
    bind(new_label());
    if (index < count) link(label_named(list->targets[index]), false);
  }
  append(Opcode::kTrap, encode(TrapCause::kBadCall), {}, {});
  end_path();
}

}  // namespace heddle::lower
