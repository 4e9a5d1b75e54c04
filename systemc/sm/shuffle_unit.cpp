#include "systemc/sm/shuffle_unit.h"

#include "isa/machine/instruction_table.h"
#include "systemc/sm/pipeline.h"

namespace heddle {
namespace {

// Each lane's result names the lanes that share its value, so each group has one lane that is its first.
unsigned count_groups(const LightOperation& match) {
  unsigned groups = 0;
  for (unsigned lane : SetBits(match.lanes)) groups += (match.data->results[0][lane] & low_bits(lane)) == 0;
  return std::max(groups, 1U);
}

}  // namespace

void ShuffleUnit::tick() {
  if (const LightOperation* operation = operation_i.peek()) {
    if (free_at_ <= now()) {
      start(*operation);
      operation_i.pop();
    } else {
      wake_at(free_at_);
    }
  }
  if (stages_.has_due(now())) {
    const LightOperation operation = stages_.pop();
    result_o.send({operation});
    retire_o.send({operation.decoded, operation.warp});
  }
  wake_by(stages_.next_due());
}

void ShuffleUnit::start(const LightOperation& operation) {
  operation.compute();
  const ShuffleConfig& costs = config().shuffle;
  const bool matches = opcode_of(operation.instruction()) == Opcode::kMatchAny;
  const unsigned trips = matches ? count_groups(operation) : operation.instruction().passes;
  free_at_ = now() + trips * (matches ? costs.match_interval : 1);
  stages_.push(now() + own_stages(costs.latency, kShuffleLoop) + (trips - 1) * costs.replay_cycles,
               operation);
}

void ShuffleUnit::check_inputs() const {
  const LightOperation* operation = operation_i.peek();
  require(operation == nullptr || operation->instruction().unit == Unit::kShuffle, "operation_i",
          "op.word is no shuffle, match or reduction");
}

}  // namespace heddle
