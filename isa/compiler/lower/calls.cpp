#include <algorithm>

#include "isa/compiler/check/operands.h"
#include "isa/compiler/lower/translator.h"
#include "isa/support/bits.h"

namespace heddle::lower {
namespace {

using ir::kArgumentRegisters;
using ir::kMaxLocalBytes;
using ir::kResultRegisters;

constexpr Access kLocalLoad{.space = Space::kLocal};
constexpr Access kLocalStore{.kind = AccessKind::kStore, .space = Space::kLocal};

}  // namespace

void Translator::translate_procedure() {
  if (is_kernel()) {
    if (context_.calls.uses_alloca()) {
      access(kLocalStore, immediate_pair(Context::kAllocaPointer), {immediate(Context::kAllocaStart)});
    }
    place_locals();
    translate_body();
    append(Opcode::kExit, 0, {}, {});
    return;
  }
  const auto argument = [&](std::uint32_t index) {
    return append(ir::Pseudo::kArgument, index, {fresh_register()}, {}).results[0];
  };
  const std::uint64_t words = words_of(function_.parameters);
  std::vector<Operand> arguments;
  for (std::uint32_t index = 0; index < words && index < kArgumentRegisters; ++index)
    arguments.push_back(argument(index));
  const Operand return_address = argument(ir::kReturnAddressArgument);
  cursor_.stack_pointer = argument(ir::kStackPointerArgument);
  receive_overflow(arguments, words);

  const std::vector<Operand> results = translate_function(arguments);
  send_overflow(results, kResultRegisters);
  ir::Node& leave = append(Opcode::kReturn, 0, {}, {return_address});
  for (std::size_t index = 0; index < results.size() && index < kResultRegisters; ++index)
    leave.sources.push_back(results[index]);
}

std::vector<Operand> Translator::translate_function(const std::vector<Operand>& arguments) {
  const std::uint32_t frame_top = cursor_.frame_top;
  place_locals();
  const Operand* next = arguments.data();
  for (const ptx::Variable& parameter : function_.parameters) {
    store_variable(parameter, 0, next);
    next += words_of(parameter);
  }
  const bool allocates =
      std::any_of(function_.body.begin(), function_.body.end(),
                  [](const ptx::Instruction& instruction) { return instruction.mnemonic == "alloca"; });
  const Operand alloca_top = fresh_register();
  if (allocates) access(kLocalLoad, immediate_pair(Context::kAllocaPointer), {alloca_top});
  translate_body();
  if (allocates) access(kLocalStore, immediate_pair(Context::kAllocaPointer), {alloca_top});

  std::vector<Operand> results;
  for (const ptx::Variable& result : function_.results) load_variable(result, 0, results);
  cursor_.frame_top = frame_top;
  return results;
}

// A parameter lives in registers, unless its address is taken.
void Translator::place_locals() {
  for (const ptx::Scope& scope : function_.scopes) {
    for (const ptx::Variable& variable : scope.variables) {
      if (variable.space == ptx::StateSpace::kLocal) place_local(variable);
    }
  }
  if (is_kernel()) return;
  for (const ptx::Instruction& instruction : function_.body) {
    if (instruction.operands.size() != 2 || (instruction.mnemonic != "mov" && instruction.mnemonic != "cvta"))
      continue;
    const ptx::Variable* variable = names_.find(instruction, instruction.operands[1].name).variable;
    if (variable != nullptr && variable->space == ptx::StateSpace::kParam) place_local(*variable);
  }
}

void Translator::place_local(const ptx::Variable& variable) {
  if (frame_offsets_.contains(&variable)) return;
  const std::uint32_t alignment = std::max(variable.alignment, 4U);
  const std::uint64_t start = round_up(cursor_.frame_top, alignment);
  if (variable.bytes() > kMaxLocalBytes || start + round_up(variable.bytes(), alignment) > kMaxLocalBytes) {
    throw module_.tree().error(variable.position, "a thread's local variables take more than 512 KiB");
  }
  ir::Procedure& procedure = cursor_.procedure;
  cursor_.frame_top = start + round_up(variable.bytes(), alignment);
  procedure.frame_bytes = std::max(procedure.frame_bytes, cursor_.frame_top);
  frame_offsets_[&variable] = static_cast<std::int32_t>(procedure.is_kernel ? start : -cursor_.frame_top);
  if (!procedure.is_kernel)
    context_.program.frame_alignment = std::max(context_.program.frame_alignment, alignment);
}

void Translator::store_variable(const ptx::Variable& variable, std::uint32_t index, const Operand* words) {
  for (std::uint32_t word = 0; word < words_of(variable); ++word) {
    if (frame_offsets_.contains(&variable)) {
      access(kLocalStore, address_of(variable).base, {words[word]}).access.offset =
          static_cast<std::int32_t>(4 * word);
    } else {
      copy(ParameterWords{first_register(variable, index)}.word(word), words[word]);
    }
  }
}

void Translator::load_variable(const ptx::Variable& variable, std::uint32_t index,
                               std::vector<Operand>& words) {
  for (std::uint32_t word = 0; word < words_of(variable); ++word) {
    words.push_back(fresh_register());
    if (frame_offsets_.contains(&variable)) {
      access(kLocalLoad, address_of(variable).base, {words.back()}).access.offset =
          static_cast<std::int32_t>(4 * word);
    } else {
      copy(words.back(), ParameterWords{first_register(variable, index)}.word(word));
    }
  }
}

void Translator::send_overflow(const std::vector<Operand>& words, std::size_t in_registers) {
  for (std::size_t index = in_registers; index < words.size(); ++index) {
    access(kLocalStore, immediate_pair(context_.transfer_area + 4 * index), {words[index]});
  }
}

void Translator::receive_overflow(std::vector<Operand>& words, std::size_t total) {
  if (total > kMaxLocalBytes / 4)
    throw module_.tree().error(function_.position, "a call passes more than 512 KiB");
  while (words.size() < total) {
    const WordPair address = immediate_pair(context_.transfer_area + 4 * words.size());
    access(kLocalLoad, address, {words.emplace_back(fresh_register())});
  }
}

std::vector<Operand> Translator::read_arguments(const ptx::Operand* list,
                                                const std::vector<ptx::Variable>& parameters) {
  std::vector<Operand> words;
  for (std::size_t index = 0; list != nullptr && index < list->items.size(); ++index) {
    const ptx::Operand& argument = list->items[index];
    if (const Names::Meaning meaning = find(argument.name); meaning.variable != nullptr) {
      load_variable(*meaning.variable, meaning.index, words);
    } else {
      const auto type = ptx::parse_type(parameters[index].type);
      for (const Operand& word : read(argument, type.value_or(ptx::kWordType))) words.push_back(word);
    }
  }
  return words;
}

std::vector<Operand> Translator::call_procedure(Operand target, std::uint32_t procedure,
                                                const std::vector<Operand>& arguments,
                                                std::size_t result_words) {
  send_overflow(arguments, kArgumentRegisters);
  ir::Node& call = append(Opcode::kCall, procedure, {}, {target});
  call.polls = true;
  for (std::size_t index = 0; index < arguments.size() && index < kArgumentRegisters; ++index) {
    call.sources.push_back(arguments[index]);
  }
  std::vector<Operand> results;
  while (results.size() < result_words && results.size() < kResultRegisters) {
    call.results.push_back(results.emplace_back(fresh_register()));
  }
  receive_overflow(results, result_words);
  return results;
}

// A pointer indexes a table of jumps. The first and last slots trap, as do those of functions that no call
// fits.
Operand Translator::find_pointer_target(const ptx::Operand& pointer, std::size_t argument_words,
                                        std::size_t result_words) {
  const std::vector<const ptx::Function*>& targets = module_.pointer_targets();
  std::vector<std::uint32_t>& table = context_.program.call_table;
  table.resize(targets.size() + 2, ir::kAbsent);
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Callee callee = find_callee(module_, targets[index]->name);
    const ptx::Function& function = *callee.function;
    if (function.defined && !function.is_kernel && words_of(function.parameters) == argument_words &&
        words_of(function.results) == result_words) {
      table[index + 1] = context_.procedure_for(callee);
    }
  }
  // Rotating sends a misaligned pointer to the last slot too.
  const Operand low = read_pointer(pointer)[0];
  const Operand index = compute(Opcode::kShf, encode(FunnelMode{.right = true}),
                                {low, low, immediate(LinkedModule::kPointerShift)});
  const Operand slot = compute(Opcode::kImnmx, 0, {index, immediate(table.size() - 1)});
  return append(ir::Pseudo::kCallTable, 0, {fresh_register()}, {slot}).results[0];
}

void Translator::lower_call() {
  const CallOperands call(*instruction_);
  const std::string name = "'" + std::string(call.target->name) + "'";
  const Callee callee = call.candidates == nullptr ? find_callee(module_, call.target->name) : Callee{};
  if (callee.function != nullptr && !callee.function->defined) {
    fail(name + " is declared, but this module does not define it" +
         (call.target->name.find("cuda") != std::string_view::npos ? "; the device runtime is not supported"
                                                                   : ""));
  }
  const check::Formals formals =
      check::formals_of({function_, names_, *instruction_},
                        *(call.candidates != nullptr ? call.candidates : call.target))
          .at(0);
  const std::vector<Operand> arguments = read_arguments(call.arguments, *formals.parameters);

  // A discarded result has no variable.
  std::vector<std::pair<Names::Meaning, std::size_t>> targets;
  std::size_t result_words = 0;
  for (std::size_t index = 0; call.results != nullptr && index < call.results->items.size(); ++index) {
    const Names::Meaning& target =
        targets.emplace_back(find(call.results->items[index].name), result_words).first;
    result_words += words_of(target.variable != nullptr ? *target.variable : formals.results->at(index));
  }
  if (arguments.size() != words_of(*formals.parameters) || result_words != words_of(*formals.results)) {
    fail("arrays of no fixed size, and vectors that stand for one value, are not supported in a call");
  }

  std::vector<Operand> results;
  if (callee.function == nullptr) {
    const Operand target = find_pointer_target(*call.target, arguments.size(), result_words);
    results = call_procedure(target, ir::kAbsent, arguments, result_words);
  } else if (context_.calls.inlines(*callee.function)) {
    Translator inlined(context_, cursor_, callee);
    inlined.origin_ = origin_;
    results = inlined.translate_function(arguments);
  } else {
    results = call_procedure(immediate(0), context_.procedure_for(callee), arguments, result_words);
  }
  for (const auto& [target, first_word] : targets) {
    if (target.variable != nullptr)
      store_variable(*target.variable, target.index, results.data() + first_word);
  }
}

}  // namespace heddle::lower
