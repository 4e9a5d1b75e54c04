#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

#include "isa/compiler/check/check.h"
#include "isa/compiler/names.h"
#include "isa/ptx/lexer.h"
#include "isa/support/bits.h"

namespace heddle::check {
namespace {

constexpr std::uint64_t kMaxConstantBytes = 64 << 10, kMaxKernelParameterBytes = 32764;
constexpr std::uint64_t kMaxStaticSharedBytes = 48 << 10, kMaxSpecificSharedBytes = 227 << 10;

enum class Home : std::uint8_t { kModule, kBody, kKernelSignature, kFunctionSignature };

// Empty if the variable may be declared there.
std::string_view fault_of(const ptx::Variable& variable, Home home, bool is_last, const ptx::Module& tree) {
  using enum ptx::StateSpace;
  const ptx::StateSpace space = variable.space;
  const bool is_opaque = variable.type.ends_with("ref");
  if (variable.type == "pred" && (space != kReg || variable.vector > 1))
    return "a predicate must be a single register";
  if (variable.vector * variable.type_bytes > 16) return "a vector has at most 128 bits";
  if (space == kReg && variable.is_array) return "a register cannot be an array";
  if (space == kParam && !variable.is_array && (variable.vector > 1 || variable.type == "f16x2"))
    return "a .param variable cannot be a vector or an .f16x2";
  if (variable.elements == 0 && variable.linkage != ptx::Linkage::kExtern &&
      !(home == Home::kFunctionSignature && is_last))
    return "only an .extern array, or a function's last parameter, can lack a size";
  if (home == Home::kModule &&
      (space == kParam || ((space == kReg || space == kLocal) && tree.version >= 30)))
    return "this state space exists only within a function";
  if (home == Home::kKernelSignature && space != kParam)
    return "a kernel's parameters must be in the .param space";
  if (variable.is_pointer && home != Home::kKernelSignature) return "only a kernel's parameter can have .ptr";
  if (is_opaque && home != Home::kKernelSignature && (home != Home::kModule || space != kGlobal))
    return "a reference must be a module's .global variable or a kernel's parameter";
  if (space == kParam && home != Home::kKernelSignature && tree.version < 20)
    return "before PTX 2.0, only kernels have .param variables";
  if (space == kTex && tree.version > 14) return "the .tex space ended with PTX 1.4";
  if (space != kGlobal && (variable.managed || variable.linkage == ptx::Linkage::kCommon))
    return ".managed and .common are not supported outside the .global space";
  return {};
}

void check_variables(const ptx::Module& tree, const std::vector<ptx::Variable>& variables, Home home) {
  for (const ptx::Variable& variable : variables) {
    if (const std::string_view fault = fault_of(variable, home, &variable == &variables.back(), tree);
        !fault.empty()) {
      throw tree.error(variable.position, fmt::format("{}: {}", ptx::quoted(variable.name), fault));
    }
  }
}

std::uint64_t end_of(const ptx::Variable& variable, std::uint64_t start) {
  return round_up(start, variable.alignment) + variable.bytes();
}

void check_total(const ptx::Module& tree, const std::vector<ptx::Variable>& variables, ptx::StateSpace space,
                 std::uint64_t limit, std::string_view what) {
  std::uint64_t bytes = 0;
  for (const ptx::Variable& variable : variables) {
    if (variable.space == space && variable.linkage != ptx::Linkage::kExtern) bytes = end_of(variable, bytes);
    if (bytes > limit)
      throw tree.error(variable.position, fmt::format("{} take more than {} bytes", what, limit));
  }
}

void check_directives(const ptx::Module& tree, const ptx::Function& function) {
  for (const auto& [name, values, position] : function.directives) {
    const auto fail = [&, name = name, position = position](std::string_view cause) {
      throw tree.error(position, fmt::format(".{} {}", name, cause));
    };
    const bool for_functions = name == "noreturn" || name.starts_with("abi_preserve");
    if (for_functions == function.is_kernel)
      fail(for_functions ? "is not for a kernel" : "is only for a kernel");
    if (name == "noreturn" && !function.results.empty()) fail("is not for a function with a result");
    if (name == "noreturn" && std::ranges::count(function.directives, name, &ptx::Directive::name) > 1)
      fail("stands twice");
    if (name == "reqntid" && function.directive("maxntid") != nullptr) fail("conflicts with .maxntid");
    if (name == "reqnctapercluster" && function.directive("maxclusterrank") != nullptr)
      fail("conflicts with .maxclusterrank");
    const bool is_shape = name == "maxntid" || name == "reqntid" || name == "reqnctapercluster";
    if (values.size() > (is_shape ? 3 : 1)) fail(is_shape ? "takes one to three sizes" : "takes one number");
    if (!for_functions && name != "maxclusterrank" && std::ranges::count(values, 0) != 0) fail("cannot be 0");
  }
}

void check_function(const LinkedModule& module, const ptx::Function& function) {
  const ptx::Module& tree = module.tree();
  const auto fail = [&](std::string_view cause) {
    throw tree.error(function.position, fmt::format("{} {}", ptx::quoted(function.name), cause));
  };
  if (function.defined && function.linkage == ptx::Linkage::kExtern)
    fail("is .extern, so it cannot have a body");
  if (!function.is_kernel && function.linkage == ptx::Linkage::kInternal &&
      !module.find_function(function.name)->defined)
    fail("has no body, and is not .extern");
  if (function.results.size() > 1 &&
      std::ranges::count(function.results, ptx::StateSpace::kParam, &ptx::Variable::space) != 0)
    fail("has several results, so they must be registers");
  check_directives(tree, function);
  check_variables(tree, function.results, Home::kFunctionSignature);
  check_variables(tree, function.parameters,
                  function.is_kernel ? Home::kKernelSignature : Home::kFunctionSignature);
  if (function.is_kernel)
    check_total(tree, function.parameters, ptx::StateSpace::kParam, kMaxKernelParameterBytes,
                "the kernel's parameters");
  for (const ptx::Scope& scope : function.scopes) {
    check_variables(tree, scope.variables, Home::kBody);
    for (const ptx::Prototype& prototype : scope.prototypes) {
      check_variables(tree, prototype.results, Home::kFunctionSignature);
      check_variables(tree, prototype.parameters, Home::kFunctionSignature);
    }
  }
}

// A kernel has the shared variables of every function that it can reach, and those of the module that these
// name.
class SharedMemory {
 public:
  explicit SharedMemory(const LinkedModule& module) : module_(module) {}

  void check() {
    const ptx::Module& tree = module_.tree();
    const std::uint64_t limit = tree.architecture_specific ? kMaxSpecificSharedBytes : kMaxStaticSharedBytes;
    // Most kernels would fit even with all that is not another kernel's own.
    std::uint64_t common = padded_bytes(tree.variables);
    for (const ptx::Function& function : tree.functions)
      common += function.is_kernel ? 0 : padded_bytes(function);
    for (const ptx::Function& kernel : tree.functions) {
      if (!kernel.is_kernel || common + padded_bytes(kernel) <= limit) continue;
      if (const std::uint64_t bytes = reached_bytes(kernel); bytes > limit) {
        throw tree.error(kernel.position,
                         fmt::format("the kernel {} has {} bytes of static shared memory, and the limit is "
                                     "{}; more must be dynamic (.extern .shared)",
                                     ptx::quoted(kernel.name), bytes, limit));
      }
    }
  }

 private:
  struct Uses {
    std::vector<const ptx::Variable*> variables;
    std::vector<const ptx::Function*> functions;
  };

  static std::uint64_t padded_bytes(const std::vector<ptx::Variable>& variables) {
    std::uint64_t bytes = 0;
    for (const ptx::Variable& variable : variables) {
      if (variable.space == ptx::StateSpace::kShared) bytes += variable.bytes() + variable.alignment - 1;
    }
    return bytes;
  }
  static std::uint64_t padded_bytes(const ptx::Function& function) {
    std::uint64_t bytes = 0;
    for (const ptx::Scope& scope : function.scopes) bytes += padded_bytes(scope.variables);
    return bytes;
  }

  const Uses& uses_of(const ptx::Function& function) {
    const auto [entry, is_new] = uses_.try_emplace(&function);
    Uses& uses = entry->second;
    if (!is_new) return uses;
    std::unordered_set<const void*> seen;
    const auto note = [&](const ptx::Variable* variable) {
      if (variable != nullptr && variable->space == ptx::StateSpace::kShared && seen.insert(variable).second)
        uses.variables.push_back(variable);
    };
    for (const ptx::Scope& scope : function.scopes) {
      for (const ptx::Variable& variable : scope.variables) note(&variable);
    }
    const Names names(module_, function);
    for (const ptx::Instruction& instruction : function.body) {
      for (const ptx::Operand& operand : instruction.operands) {
        const Names::Meaning meaning = names.find(instruction, operand.name);
        note(meaning.variable);
        if (meaning.function != nullptr && !meaning.function->is_kernel &&
            seen.insert(meaning.function).second)
          uses.functions.push_back(meaning.function);
      }
    }
    return uses;
  }

  // Without padding, which ptxas may or may not need.
  std::uint64_t reached_bytes(const ptx::Function& kernel) {
    std::uint64_t bytes = 0;
    std::unordered_set<const void*> seen;
    for (std::vector<const ptx::Function*> waiting{&kernel}; !waiting.empty();) {
      const Uses& uses = uses_of(*waiting.back());
      waiting.pop_back();
      for (const ptx::Variable* variable : uses.variables)
        bytes += seen.insert(variable).second ? variable->bytes() : 0;
      for (const ptx::Function* function : uses.functions) {
        if (seen.insert(function).second) waiting.push_back(function);
      }
    }
    return bytes;
  }

  const LinkedModule& module_;
  std::unordered_map<const ptx::Function*, Uses> uses_;
};

}  // namespace

void check_declarations(const LinkedModule& module) {
  const ptx::Module& tree = module.tree();
  check_variables(tree, tree.variables, Home::kModule);
  check_total(tree, tree.variables, ptx::StateSpace::kConst, kMaxConstantBytes,
              "the module's .const variables");
  for (const ptx::Function& function : tree.functions) check_function(module, function);
  SharedMemory(module).check();
}

}  // namespace heddle::check
