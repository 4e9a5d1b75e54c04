#include "isa/compiler/check/special_registers.h"

#include <fmt/core.h>
#include <map>
#include <string>

#include "isa/compiler/check/pattern.h"

namespace heddle::check {

const SpecialDeclaration* find_special_register(std::string_view name) {
  static const auto declarations = [] {
    std::map<std::string, SpecialDeclaration, std::less<>> all;
    const auto declare = [&](std::string_view names, std::string_view type, std::uint32_t vector = 1,
                             bool narrows = false) {
      for (const std::string_view each : choices_of(names))
        all[fmt::format("%{}", each)] = {{.type = type, .vector = vector}, narrows};
    };
    declare("tid|ntid|ctaid|nctaid", "u32", 4, true);
    declare("clusterid|nclusterid|cluster_ctaid|cluster_nctaid", "u32", 4);
    declare("laneid|warpid|nwarpid|smid|nsmid|cluster_ctarank|cluster_nctarank", "u32");
    declare("lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge", "u32");
    declare("clock|clock_hi|globaltimer_lo|globaltimer_hi|dynamic_smem_size|total_smem_size|aggr_smem_size",
            "u32");
    for (const std::string_view end : choices_of("begin|end|cap|0|1"))
      declare(fmt::format("reserved_smem_offset_{}", end), "b32");
    declare("clock64|globaltimer|current_graph_exec", "u64");
    declare("gridid", "u64", 1, true);
    declare("is_explicit_cluster", "pred");
    for (unsigned index = 0; index < 32; ++index) declare(fmt::format("envreg{}", index), "b32");
    for (unsigned index = 0; index < 8; ++index) {
      declare(fmt::format("pm{}", index), "u32");
      declare(fmt::format("pm{}_64", index), "u64");
    }
    return all;
  }();
  const auto found = declarations.find(name);
  return found == declarations.end() ? nullptr : &found->second;
}

}  // namespace heddle::check
