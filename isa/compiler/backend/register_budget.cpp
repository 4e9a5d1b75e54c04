#include "isa/compiler/backend/register_budget.h"

#include <algorithm>
#include <string>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/pipeline.h"
#include "isa/support/bits.h"

namespace heddle::ir {
namespace {

// Beside a product's accumulators, ptxas takes at least so many registers, and we need so many.
constexpr std::uint32_t kPtxasBesideProduct = 26, kNeededBesideProduct = 16;

std::uint64_t directive_value(const ptx::Function& kernel, std::string_view name, std::uint64_t otherwise) {
  const ptx::Directive* directive = kernel.directive(name);
  return directive == nullptr || directive->values.empty() ? otherwise : directive->values[0];
}

// Launch bounds promise that so many blocks of so many threads fit on an SM.
std::uint32_t register_limit(const ptx::Function& source, const Program& program,
                             const CompileOptions& options) {
  const Kernel& kernel = program.kernel;
  std::uint64_t limit =
      std::min<std::uint64_t>(options.max_registers, directive_value(source, "maxnreg", kMaxRegisters));
  if (kernel.max_threads || kernel.required_block) {
    const std::uint64_t warps =
        divide_up(kernel.required_block ? kernel.required_block->count() : *kernel.max_threads, kWarpSize);
    const std::uint64_t blocks =
        std::clamp<std::uint64_t>(directive_value(source, "minnctapersm", 1), 1, bit(8));
    const std::uint64_t resident = warps * blocks <= options.max_warps_per_sm ? warps * blocks : warps;
    limit = std::min(limit,
                     options.registers_per_sm / (resident * kWarpSize) / kRegisterGranule * kRegisterGranule);
  }
  // A matrix product or a call reads many registers at once.
  const std::uint64_t least =
      options.has_tensor_cores || program.has_stack() ? kLeastRegisterLimit : kLeastRegisterLimit / 2;
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(limit, least, kMaxRegisters));
}

// Only then does ptxas know how many registers a thread starts with.
bool has_stated_limit(const ptx::Function& source, const Kernel& kernel, const CompileOptions& options) {
  return options.max_registers < kMaxRegisters || source.directive("maxnreg") != nullptr ||
         ((kernel.max_threads || kernel.required_block) && source.directive("minnctapersm") != nullptr);
}

std::vector<Node*> find_register_requests(const Program& program) {
  std::vector<Node*> requests;
  for (const Procedure& procedure : program.procedures) {
    for (const Block& block : procedure.blocks) {
      for (Node* node : block.code) {
        if (node->is(Opcode::kSetRegisters)) requests.push_back(node);
      }
    }
  }
  return requests;
}

// An increase has a result, and a decrease none.
std::optional<std::uint32_t> largest_increase(const std::vector<Node*>& requests) {
  std::optional<std::uint32_t> largest;
  for (const Node* request : requests) {
    if (request->results[0].is_row()) largest = std::max(largest.value_or(0), request->modifiers);
  }
  return largest;
}

const Node* widest_product_of(const Program& program) {
  const Node* widest = nullptr;
  for (const Procedure& procedure : program.procedures) {
    const Node* product = widest_product(procedure);
    if (product != nullptr && (widest == nullptr || product->sums.size() > widest->sums.size()))
      widest = product;
  }
  return widest;
}

}  // namespace

RegisterBudget plan_registers(const ptx::Module& module, const ptx::Function& source, Program& program,
                              const CompileOptions& options) {
  const std::uint32_t limit = register_limit(source, program, options);
  const Node* product = widest_product_of(program);
  const auto accumulators = static_cast<std::uint32_t>(product == nullptr ? 0 : product->sums.size());
  const std::uint32_t least = product == nullptr ? 0 : accumulators + kPtxasBesideProduct;

  const std::vector<Node*> requests = find_register_requests(program);
  const std::uint32_t most = std::min(largest_increase(requests).value_or(limit), kMaxRegisters);
  if (!requests.empty() && !program.debug && has_stated_limit(source, program.kernel, options) &&
      most >= least)
    return {.least = most, .limit = most, .at_launch = std::min(limit, most)};

  for (Node* request : requests) reshape(*request, Opcode::kMov, 0, {immediate(1)});
  if (product != nullptr && accumulators + kNeededBesideProduct > limit) {
    const Origin& origin = program.kernel.origins[product->origin];
    throw module.error({origin.ptx_line, origin.ptx_column},
                       "this wgmma needs " + std::to_string(accumulators + kNeededBesideProduct) +
                           " registers, but the kernel's limit is " + std::to_string(limit));
  }
  return {.least = std::min(least, limit), .limit = limit};
}

}  // namespace heddle::ir
