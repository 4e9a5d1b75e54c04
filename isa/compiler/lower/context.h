#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "isa/compiler/ir/program.h"
#include "isa/compiler/lower/call_graph.h"

namespace heddle::lower {

// What the translations of a kernel's functions share.
class Context {
 public:
  Context(const LinkedModule& module, const ptx::Function& kernel, const CompileOptions& options);

  ir::Program run();

  // The procedure of a function that is really called. It is translated later.
  std::uint32_t procedure_for(Callee callee);
  std::uint32_t shared_address(const LinkedModule& owner, const ptx::Variable& variable);
  void use_dynamic_shared(const ptx::Variable& variable);

  // Local memory starts with these fixed areas. The first word holds how far alloca has got.
  static constexpr std::uint32_t kAllocaPointer = 0, kAllocaStart = 16;
  std::uint32_t alloca_end = 0;
  std::unordered_map<const ptx::Variable*, std::uint32_t> module_locals;  // only old PTX has any
  std::uint32_t transfer_area = 0;  // for the arguments and results that registers have no room for

  const LinkedModule& module;
  const CompileOptions& options;
  const CallGraph calls;
  ir::Program program;

 private:
  std::uint32_t place_module_locals(std::uint64_t start);
  void declare_kernel(const ptx::Function& kernel);
  void place_dynamic_shared();

  std::vector<Callee> functions_;  // of each procedure
  std::unordered_map<const ptx::Function*, std::uint32_t> procedures_;
  std::unordered_map<const ptx::Variable*, std::uint32_t> shared_addresses_;
  std::uint32_t dynamic_alignment_ = 0;
};

}  // namespace heddle::lower
