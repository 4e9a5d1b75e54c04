#include "isa/compiler/lower/call_graph.h"

#include <algorithm>
#include <utility>

#include "isa/compiler/ir/program.h"
#include "isa/compiler/lower/debug_code.h"
#include "isa/support/bits.h"

namespace heddle::lower {
namespace {

// The most PTX instructions that inlining one function may add to a kernel.
constexpr std::uint64_t kMaxGrowth = 600;
constexpr std::uint32_t kMaxInlineDepth = 32;

// ptxas inlines nothing: a function that reaches PTX is one that nvcc has chosen to keep. But it passes any
// number of words in registers, where our call would use memory, and Tesla's compiler did inline.
bool wants_inlining(const Callee& callee, const LinkedModule& module, const CompileOptions& options) {
  if (callee.module != &module) return true;
  return !is_debug_build(module.tree()) &&
         (!options.native_multiply || words_of(callee.function->parameters) > ir::kArgumentRegisters ||
          words_of(callee.function->results) > ir::kResultRegisters);
}

// A shared::cluster address alone does not count: it names the block itself, unless one of these made it.
bool concerns_cluster(const ptx::Instruction& instruction) {
  const auto has = [&](std::string_view modifier) {
    return std::ranges::count(instruction.modifiers, modifier) != 0;
  };
  const auto reads = [&](std::string_view name) {
    return instruction.text.find(name) != std::string_view::npos;
  };
  const std::string_view mnemonic = instruction.mnemonic;
  if (mnemonic == "mapa" || mnemonic == "getctarank") return true;
  if (mnemonic == "barrier") return has("cluster");
  if (mnemonic == "st" || mnemonic == "red") return has("async");
  if (mnemonic == "cp") return has("multicast::cluster") || (has("shared::cluster") && has("shared::cta"));
  return reads("%cluster") || reads("%ncluster") || reads("%is_explicit_cluster");
}

}  // namespace

Callee find_callee(const LinkedModule& module, std::string_view name) {
  const ptx::Function* function = module.find_function(name);
  if (function != nullptr && !function->defined) {
    if (const ptx::Function* supplied = device_library().find_function(name))
      return {&device_library(), supplied};
  }
  return {&module, function};
}

CallOperands::CallOperands(const ptx::Instruction& call) {
  auto next = call.operands.begin();
  const auto take = [&](ptx::Operand::Kind kind) {
    return next != call.operands.end() && next->kind == kind ? &*next++ : nullptr;
  };
  results = take(ptx::Operand::Kind::kList);
  target = take(ptx::Operand::Kind::kName);
  arguments = take(ptx::Operand::Kind::kList);
  candidates = take(ptx::Operand::Kind::kName);
}

std::uint64_t words_of(const ptx::Variable& variable) {
  if (variable.space == ptx::StateSpace::kReg) return variable.vector * divide_up(variable.type_bytes, 4);
  return divide_up(variable.bytes(), 4);
}

std::uint64_t words_of(const std::vector<ptx::Variable>& variables) {
  std::uint64_t words = 0;
  for (const ptx::Variable& variable : variables) words += words_of(variable);
  return words;
}

CallGraph::CallGraph(const LinkedModule& module, const ptx::Function& kernel, const CompileOptions& options) {
  reach({&module, &kernel});
  for (std::size_t next = 0; next < found_.size(); ++next) scan(*found_[next]);
  find_bounded();
  choose_inlining(module, options);
}

CallGraph::Info* CallGraph::reach(Callee callee) {
  const auto [entry, added] = functions_.try_emplace(callee.function, Info{.callee = callee});
  if (added) found_.push_back(&entry->second);
  return &entry->second;
}

void CallGraph::scan(Info& info) {
  const LinkedModule& module = *info.callee.module;
  for (const ptx::Scope& scope : info.callee.function->scopes)
    info.has_locals |=
        std::ranges::count(scope.variables, ptx::StateSpace::kLocal, &ptx::Variable::space) != 0;
  for (const ptx::Instruction& instruction : info.callee.function->body) {
    uses_alloca_ |= instruction.mnemonic == "alloca" || instruction.mnemonic.starts_with("stack");
    uses_clusters_ |= concerns_cluster(instruction);
    if (instruction.mnemonic != "call") continue;
    const CallOperands call(instruction);
    if (call.target == nullptr) continue;
    if (const Callee callee = find_callee(module, call.target->name);
        callee.function != nullptr && call.candidates == nullptr) {
      info.callees.push_back(reach(callee));
      info.callees.back()->callers.push_back(&info);
    } else {
      info.calls_pointer = true;
      if (std::exchange(calls_pointers_, true)) continue;
      for (const ptx::Function* target : module.pointer_targets()) {
        if (!target->is_kernel) reach(find_callee(module, target->name));
      }
    }
  }
}

// Marks the functions of which the stack holds at most one frame.
void CallGraph::find_bounded() {
  std::vector<Info*> ready;
  for (Info* info : found_) {
    info->undecided = info->callees.size() + info->calls_pointer;
    if (info->undecided == 0) ready.push_back(info);
  }
  while (!ready.empty()) {
    Info& info = *ready.back();
    ready.pop_back();
    info.bounded = true;
    for (Info* caller : info.callers) {
      if (--caller->undecided == 0) ready.push_back(caller);
    }
  }
  found_[0]->bounded = true;
}

// Callees are decided before their callers. What that leaves undecided is recursive, or calls what is.
void CallGraph::choose_inlining(const LinkedModule& module, const CompileOptions& options) {
  std::vector<Info*> ready;
  for (Info* info : found_) {
    info->undecided = info->callees.size();
    if (info->undecided == 0) ready.push_back(info);
  }
  while (!ready.empty()) {
    Info& info = *ready.back();
    ready.pop_back();
    info.size += info.callee.function->body.size() + 1;
    info.inlined = wants_inlining(info.callee, module, options) && info.depth < kMaxInlineDepth &&
                   info.size * info.callers.size() <= info.size + kMaxGrowth;
    // Its arrays would be in every frame of a recursion, and overflow a stack that is enough on a GPU.
    if (info.has_locals && !std::ranges::all_of(info.callers, &Info::bounded)) info.inlined = false;
    for (Info* caller : info.callers) {
      if (info.inlined) {
        caller->has_locals |= info.has_locals;
        caller->size += info.size;
        caller->depth = std::max(caller->depth, info.depth + 1);
      }
      if (--caller->undecided == 0) ready.push_back(caller);
    }
  }
  recursive_ = calls_pointers_ || found_[0]->undecided != 0;
  for (const Info* info : found_) {
    const ptx::Function& function = *info->callee.function;
    if (function.is_kernel || (info->inlined && !calls_pointers_)) continue;
    widest_signature_ =
        std::max({widest_signature_, words_of(function.parameters), words_of(function.results)});
  }
}

}  // namespace heddle::lower
