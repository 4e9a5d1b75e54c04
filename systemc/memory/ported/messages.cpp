// The messages on the ports of an L2 slice and a DRAM channel, which light channels carry just as they are.

#include "heddle/memory_ports.h"
#include "systemc/kernel/message_type_of.h"

namespace heddle {

template const MessageType& message_type<CellData>();
template const MessageType& message_type<CellRead>();
template const MessageType& message_type<CellWrite>();
template const MessageType& message_type<DramReply>();
template const MessageType& message_type<DramRequest>();
template const MessageType& message_type<L2Reply>();
template const MessageType& message_type<L2Request>();
template const MessageType& message_type<Snoop>();
template const MessageType& message_type<SnoopReply>();

}  // namespace heddle
