// The messages that light channels carry just as they are.

#include "heddle/async_messages.h"
#include "heddle/pipeline_messages.h"
#include "systemc/kernel/message_type_of.h"

namespace heddle {

template const MessageType& message_type<Activity>();
template const MessageType& message_type<BarrierRequest>();
template const MessageType& message_type<BlockEnd>();
template const MessageType& message_type<BlockStart>();
template const MessageType& message_type<CacheUpkeep>();
template const MessageType& message_type<ClusterPacket>();
template const MessageType& message_type<MbarrierSignal>();
template const MessageType& message_type<RegisterRun>();
template const MessageType& message_type<RunValues>();
template const MessageType& message_type<FaultReport>();
template const MessageType& message_type<FenceToken>();
template const MessageType& message_type<LineReply>();
template const MessageType& message_type<LineRequest>();
template const MessageType& message_type<LsuEvent>();
template const MessageType& message_type<LsuRequest>();
template const MessageType& message_type<LsuResult>();
template const MessageType& message_type<IssueNews>();
template const MessageType& message_type<ReadyWarps>();
template const MessageType& message_type<Redirect>();
template const MessageType& message_type<SavedContext>();
template const MessageType& message_type<Warps>();
template const MessageType& message_type<WarpStart>();
template const MessageType& message_type<WarpStep>();

}  // namespace heddle
