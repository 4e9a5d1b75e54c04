#include "systemc/chip/front_end.h"

#include "systemc/kernel/message_type_of.h"
#include "systemc/kernel/timekeeper.h"

namespace heddle {

template const MessageType& message_type<GridCommand>();
template const MessageType& message_type<GridEnd>();
template const MessageType& message_type<SmFault>();

GridCommand command_for(const GridOrder& order) {
  const Launch& launch = *order.launch;
  const Dim3 cluster = launch.cluster.value_or(Dim3{});
  GridCommand command{.kind = order.kind,
                      .priority = order.priority,
                      .grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                      .has_carveout = launch.carveout_percent.has_value(),
                      .carveout_percent = static_cast<std::uint8_t>(launch.carveout_percent.value_or(0)),
                      .has_cluster = launch.cluster.has_value(),
                      .cluster = {static_cast<std::uint8_t>(cluster.x), static_cast<std::uint8_t>(cluster.y),
                                  static_cast<std::uint8_t>(cluster.z)},
                      .knows_clusters = launch.kernel->knows_clusters,
                      .reports_trigger = order.reports_trigger,
                      .awaited = order.awaited,
                      .kernel = descriptor_of(launch)};
  if (order.routines != nullptr) {
    command.save = descriptor_of(order.routines->save);
    command.restore = descriptor_of(order.routines->restore);
  }
  return command;
}

FrontEnd::FrontEnd(SmEnvironment& environment, ClockDomain& clock, sc_core::sc_event* interrupt,
                   unsigned device, std::vector<DeviceObserver*> observers, ClockDomain* network_clock)
    : environment_(environment),
      clock_(clock),
      network_clock_(network_clock != nullptr ? *network_clock : clock),
      command_processor_(
          "command_processor", clock_, interrupt,
          [this](const SmFault& fault) { throw sms_[fault.sm]->monitor().explain(fault.report); }),
      dispatcher_("dispatcher", clock_, environment.config,
                  {&environment.host.launches, device, std::move(observers)}),
      links_("sm_links", clock_, environment.config),
      network_("cluster_network", network_clock_, environment.config.chip.clusters) {
  // It stays so until the first launch whose blocks can reach one another.
  if (network_clock != nullptr) network_clock->island()->set_dormant(true);
  connect(commands_, command_processor_.command_o, dispatcher_.command_i);
  connect(ends_, dispatcher_.end_o, command_processor_.end_i);
  connect(faults_, dispatcher_.fault_o, command_processor_.fault_i);
}

void FrontEnd::attach(Sm& sm) {
  links_.join(dispatcher_.sm(sms_.size()), sm);
  const SmStreams& streams = sm.streams();
  network_.join(sm.basename(), sm.clock(), *streams.packet_o, *streams.packet_i);
  sms_.push_back(&sm);
}

void FrontEnd::reset() {
  clock_.reset();
  network_clock_.reset();
}

void FrontEnd::submit(const GridOrder& order) {
  LaunchDirectory& launches = environment_.host.launches;
  launches.add(*order.launch);
  if (order.routines != nullptr) {
    launches.add(order.routines->save);
    launches.add(order.routines->restore);
  }
  Island* network = network_clock_.domain().island();
  if (network != nullptr && order.launch->cluster_blocks() > 1) network->set_dormant(false);
  command_processor_.submit(command_for(order));
}

std::vector<GridEnd> FrontEnd::take_ended() {
  std::vector<GridEnd> ended = command_processor_.take_ended();
  for (const GridEnd& end : ended) {
    if (!end.preempted && !end.triggered) environment_.host.launches.remove(end.status.launch);
  }
  return ended;
}

}  // namespace heddle
