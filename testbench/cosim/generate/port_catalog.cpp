#include "testbench/cosim/generate/port_catalog.h"

#include <algorithm>

#include "heddle/memory_ports.h"
#include "heddle/ports.h"
#include "testbench/cosim/lsu_pins.h"

namespace heddle {
namespace {

template <class T>
void add_type(PortCatalog& catalog) {
  if constexpr (Bundle<T>) {
    if (std::ranges::count(catalog.bundles, &layout_of<T>()) != 0) return;
    T sample{};
    T::fields(sample,
              [&]<class Member>(std::string_view, Member&, unsigned = 0) { add_type<Member>(catalog); });
    catalog.bundles.push_back(&layout_of<T>());
  } else if constexpr (std::is_enum_v<T>) {
    // An empty layout has just the type's name.
    const std::string name = bundles::make_layout(typeid(T), {}).name;
    if (std::ranges::count(catalog.enums, name, &CatalogEnum::name) == 0)
      catalog.enums.push_back({name, kValueNames<T>});
  } else if constexpr (!std::is_integral_v<T>) {
    add_type<typename T::value_type>(catalog);
  }
}

// Ends of ports that do nothing but enter themselves in the catalog's last block.
struct Listed {
  static inline PortCatalog* catalog = nullptr;

  template <class T, bool IsOutput, bool IsStream, unsigned Slots = 1>
  struct End {
    End(const char* name) {  // NOLINT(google-explicit-constructor)
      add_type<T>(*catalog);
      catalog->blocks.back().ports.push_back({name, IsOutput, IsStream, Slots, &layout_of<T>()});
    }
  };
  template <class T, unsigned Slots>
  using BusIn = End<T, false, false, Slots>;
  template <class T, unsigned Slots>
  using BusOut = End<T, true, false, Slots>;
  template <class T>
  using StreamIn = End<T, false, true>;
  template <class T>
  using StreamOut = End<T, true, true>;
};

template <template <class> class Ports>
void add_block(std::string_view declaration) {
  Listed::catalog->blocks.push_back({Ports<Listed>::kBlock, declaration});
  [[maybe_unused]] const Ports<Listed> ports{};
}

PortCatalog make_catalog() {
  PortCatalog catalog;
  Listed::catalog = &catalog;
  add_block<BlockManagerPorts>("BlockManagerPorts");
  add_block<ContextStorePorts>("ContextStorePorts");
  add_block<FetchPorts>("FetchPorts");
  add_block<DecodePorts>("DecodePorts");
  add_block<ScoreboardPorts>("ScoreboardPorts");
  add_block<IssuePorts>("IssuePorts");
  add_block<RegisterFilePorts>("RegisterFilePorts");
  add_block<LanesPorts>("ExecutionPorts");
  add_block<UnitPorts>("ExecutionPorts");
  add_block<ShufflePorts>("ShufflePorts");
  add_block<WriteBackPorts>("WriteBackPorts");
  add_block<BranchUnitPorts>("BranchUnitPorts");
  add_block<SyncStackPorts>("SyncStackPorts");
  add_block<BarrierPorts>("BarrierPorts");
  add_block<MemoryQueuePorts>("MemoryQueuePorts");
  add_block<MemoryPortPorts>("MemoryPortPorts");
  add_block<ReadUnitPorts>("ReadUnitPorts");
  add_block<TexturePorts>("TexturePorts");
  add_block<MbarrierPorts>("MbarrierPorts");
  add_block<TmaPorts>("TmaPorts");
  add_block<ClusterPorts>("ClusterPorts");
  add_block<WarpgroupPorts>("WarpgroupPorts");
  add_block<LsuPorts>("LsuPorts");
  add_block<CachePorts>("CachePorts");
  add_block<BusInterfacePorts>("BusInterfacePorts");
  add_block<L2Ports>("L2Ports");
  add_block<DramPorts>("DramPorts");
  add_type<Coalescing>(catalog);  // on a cfg pin of the Verilog LSU
  Listed::catalog = nullptr;
  return catalog;
}

}  // namespace

const CatalogEnum* PortCatalog::enum_of(const Field& field) const {
  const auto found = std::ranges::find_if(enums, [&](const CatalogEnum& known) {
    return std::ranges::equal(known.value_names, field.value_names);
  });
  return found != enums.end() ? &*found : nullptr;
}

const PortCatalog& port_catalog() {
  static const PortCatalog kCatalog = make_catalog();
  return kCatalog;
}

}  // namespace heddle
