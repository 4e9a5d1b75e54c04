#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "isa/compiler/linked_module.h"
#include "isa/compiler/options.h"

namespace heddle::lower {

struct Callee {
  const LinkedModule* module = nullptr;
  const ptx::Function* function = nullptr;
};

// A function of the module or, if the module only declares it, of the device library.
Callee find_callee(const LinkedModule& module, std::string_view name);

// The operands of a call instruction. The target is null if the instruction is malformed.
struct CallOperands {
  explicit CallOperands(const ptx::Instruction& call);
  const ptx::Operand *results = nullptr, *target = nullptr, *arguments = nullptr;
  const ptx::Operand* candidates = nullptr;  // the prototype, list or table of a call through a pointer
};

// The 32-bit words that a register or parameter takes, and that several take.
std::uint64_t words_of(const ptx::Variable& variable);
std::uint64_t words_of(const std::vector<ptx::Variable>& variables);

// The functions that a kernel can reach, and which of them to inline.
class CallGraph {
 public:
  CallGraph(const LinkedModule& module, const ptx::Function& kernel, const CompileOptions& options);

  bool inlines(const ptx::Function& function) const { return functions_.at(&function).inlined; }
  bool recursive() const { return recursive_; }
  bool uses_alloca() const { return uses_alloca_; }
  // Whether a block must know its place in a cluster.
  bool uses_clusters() const { return uses_clusters_; }
  // The most words that a function which is really called takes or gives.
  std::uint64_t widest_signature() const { return widest_signature_; }

 private:
  struct Info {
    Callee callee;
    std::vector<Info*> callees;  // one for each call
    std::vector<Info*> callers;
    std::size_t undecided = 0;  // of `callees`
    std::uint64_t size = 0;     // PTX instructions, with those of inlined callees
    std::uint32_t depth = 0;    // of inlined callees
    bool has_locals = false;    // of its own, or of inlined callees
    bool calls_pointer = false, bounded = false, inlined = false;
  };

  Info* reach(Callee callee);
  void scan(Info& info);
  void find_bounded();
  void choose_inlining(const LinkedModule& module, const CompileOptions& options);

  std::unordered_map<const ptx::Function*, Info> functions_;
  std::vector<Info*> found_;
  bool calls_pointers_ = false, recursive_ = false, uses_alloca_ = false, uses_clusters_ = false;
  std::uint64_t widest_signature_ = 0;
};

}  // namespace heddle::lower
