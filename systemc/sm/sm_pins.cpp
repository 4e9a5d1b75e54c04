#include "systemc/kernel/pin_netlist.h"
#include "systemc/sm/sm_parts.h"

namespace heddle {

void build_from_pins(SmParts& parts) {
  const auto netlist = std::make_shared<PinNetlist>("pins", parts.clock);
  parts.netlist = netlist;
  netlist->on_add = parts.offer_to_stand_ins();
  SmBuilder(parts, *netlist);
}

}  // namespace heddle
