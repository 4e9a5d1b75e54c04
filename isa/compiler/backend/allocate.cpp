#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/liveness.h"
#include "isa/compiler/ir/runs.h"

namespace heddle::ir {
namespace {

constexpr std::uint32_t kMaxPredicates = 16, kMaxUniform = 48;
static_assert(255 + kMaxPredicates + kMaxUniform <= kMaxRows);
constexpr float kPinned = std::numeric_limits<float>::infinity();
constexpr float kWeightInRun = 1e30F;  // only a pinned value displaces a run

// The live intervals that are assigned to one register.
class IntervalUnion {
 public:
  struct Interval {
    std::uint32_t start, end;
    Value value;
  };

  // Calls `visit` with each interval that interferes, until it returns false. Returns whether it never did.
  template <class Visit>
  bool for_each_interference(const Lifetime& segments, Visit visit) const {
    auto next = intervals_.begin();
    for (const Segment& segment : segments) {
      next = std::partition_point(next, intervals_.end(),
                                  [&](const Interval& interval) { return interval.end <= segment.start; });
      for (auto other = next; other != intervals_.end() && other->start < segment.end; ++other) {
        if (!visit(*other)) return false;
      }
    }
    return true;
  }

  // Values are offered in the order of their first segments, so an interference there holds for a while.
  bool is_free(const Lifetime& segments) {
    if (segments[0].start < busy_until_) return false;
    return for_each_interference(segments, [&](const Interval& interval) {
      if (interval.start <= segments[0].start) busy_until_ = interval.end;
      return false;
    });
  }

  void assign(Value value, const Lifetime& segments) {
    for (const Segment& segment : segments)
      intervals_.insert(find(segment), {segment.start, segment.end, value});
  }

  void unassign(const Lifetime& segments) {
    for (const Segment& segment : segments) intervals_.erase(find(segment));
    busy_until_ = 0;
  }

 private:
  std::vector<Interval>::iterator find(const Segment& segment) {
    return std::partition_point(intervals_.begin(), intervals_.end(),
                                [&](const Interval& interval) { return interval.start < segment.start; });
  }

  std::vector<Interval> intervals_;
  std::uint32_t busy_until_ = 0;
};

// Takes the values in the order in which they start, and gives each the first register that is free for all
// of its life. If there is none, the least used values are spilled, and it starts again. A predicate
// spills to a general register, and a general register to memory. Runs of consecutive registers come before
// all other values, and spill as a whole.
class Allocator {
 public:
  Allocator(Procedure& procedure, std::uint32_t limit, RegisterCounts clobbered, bool has_stack,
            std::uint32_t spare = 0)
      : procedure_(procedure),
        flow_(procedure),
        layout_(lay_out(procedure, flow_)),
        limit_(limit),
        spare_(spare),
        clobbered_(clobbered),
        has_stack_(has_stack) {}

  void assign_all() {
    first_temporary_ = procedure_.value_count();
    for (;;) {
      survey();
      result_.registers.assign(procedure_.value_count(), kAbsent);
      result_.used.predicates =
          assign_class(RegisterClass::kPredicate, kMaxPredicates, clobbered_.predicates);
      if (spill(RegisterClass::kPredicate)) continue;
      result_.used.uniform_registers =
          assign_class(RegisterClass::kUniform, kMaxUniform, clobbered_.uniform_registers);
      result_.used.registers = assign_class(RegisterClass::kGeneral, limit_, clobbered_.registers);
      if (!spill(RegisterClass::kGeneral)) break;
    }
  }

  Allocation run() {
    if (has_stack_) follow_calling_convention();
    assign_all();
    for (const BlockId id : layout_) {
      std::erase_if(procedure_.blocks[id].code, [&](const Node* node) {
        return node->is_copy() && shares_register(node->results[0].value, node->sources[0].value);
      });
    }
    return std::move(result_);
  }

 private:
  struct Usage {
    float weight = 0;
    std::uint32_t writes = 0;
    bool starts_run = false;
    const Node* constant = nullptr;  // its only writer, if that can be repeated at each use
    // Copies, and instructions that read it with other registers.
    boost::container::small_vector<const Node*, 2> related;
  };

  using Run = std::vector<Operand>;

  bool is_temporary(const Run& run) const { return run[0].value >= first_temporary_; }

  bool shares_register(Value left, Value right) const {
    return procedure_.classes[left] == procedure_.classes[right] &&
           result_.registers[left] == result_.registers[right];
  }

  Operand fixed(std::uint32_t number) const { return procedure_.operand(fixed_[number]); }

  // Lanes exchange values across procedures, so the ports are the same registers in all: those of the
  // arguments, which are free between calls, and the first predicates.
  void follow_calling_convention() {
    while (fixed_.size() < kFirstArgumentRegister) fixed_.push_back(procedure_.fresh().value);
    for (const Value port : procedure_.ports)
      (procedure_.classes[port] == RegisterClass::kPredicate ? fixed_predicates_ : fixed_).push_back(port);
    while (fixed_.size() < kFirstArgumentRegister + kArgumentRegisters)
      fixed_.push_back(procedure_.fresh().value);
    for (const BlockId id : layout_) {
      std::vector<Node*> code;
      for (Node* node : procedure_.blocks[id].code) {
        if (node->pseudo == Pseudo::kArgument) {
          const std::uint32_t number = node->modifiers == kReturnAddressArgument ? kReturnAddressRegister
                                       : node->modifiers == kStackPointerArgument
                                           ? kStackRegister
                                           : kFirstArgumentRegister + node->modifiers;
          reshape(*node, Opcode::kMov, 0, {fixed(number)});
        }
        const bool calls = node->is(Opcode::kCall);
        for (std::uint32_t index = 1; (calls || node->is(Opcode::kReturn)) && index < node->sources.size();
             ++index) {
          const Operand word = fixed(kFirstArgumentRegister + index - 1);
          code.push_back(procedure_.make_copy(word, std::exchange(node->sources[index], word), node->origin));
        }
        if (node->is(Opcode::kReturn)) {
          const Operand address = fixed(kReturnAddressRegister);
          code.push_back(
              procedure_.make_copy(address, std::exchange(node->sources[0], address), node->origin));
        }
        if (calls) {
          node->sources.push_back(fixed(kReturnAddressRegister));
          code.push_back(
              procedure_.make(Pseudo::kAfterJump, 0, {node->sources.back()}, {immediate(0)}, node->origin));
        }
        code.push_back(node);
        for (std::uint32_t index = 0; calls && index < node->results.size(); ++index) {
          if (is_none(node->results[index])) continue;
          const Operand word = fixed(kFirstArgumentRegister + index);
          code.push_back(procedure_.make_copy(std::exchange(node->results[index], word), word, node->origin));
        }
      }
      procedure_.blocks[id].code = std::move(code);
    }
  }

  static bool reads_several_registers(const Node& node) {
    return node.action == Action::kCompute &&
           std::count_if(node.sources.begin(), node.sources.end(),
                         [](Operand source) { return source.kind == Operand::Kind::kRegister; }) > 1;
  }

  void survey() {
    lifetimes_ = find_lifetimes(procedure_, layout_);
    usages_.assign(procedure_.value_count(), {});
    call_times_.clear();
    runs_.clear();
    std::uint32_t time = 0;
    for (const BlockId id : layout_) {
      const Block& block = procedure_.blocks[id];
      const float frequency =
          std::ldexp(block.rare ? 0.125F : 1.0F, 3 * static_cast<int>(std::min(flow_.loop_depth(id), 8U)));
      for (Node* node : block.code) {
        const bool relates = node->is_copy() || reads_several_registers(*node);
        node->for_each_use([&](const Operand& use) {
          usages_[use.value].weight += frequency;
          if (relates) usages_[use.value].related.push_back(node);
        });
        node->for_each_result([&](const Operand& result) {
          Usage& usage = usages_[result.value];
          usage.weight += frequency;
          const bool repeatable = node->is(Opcode::kMov) && !node->guarded() && !node->sources[0].is_row();
          usage.constant = ++usage.writes == 1 && repeatable ? node : nullptr;
          if (node->is_copy()) usage.related.push_back(node);
        });
        for (const std::span<Operand> run : runs_of(*node)) {
          if (!std::exchange(usages_[run[0].value].starts_run, true))
            runs_.emplace_back(run.begin(), run.end());
        }
        if (node->is(Opcode::kCall)) call_times_.push_back(time);
        time += 2;
      }
      time += 2;
    }
    for (Value value = 0; value < usages_.size(); ++value) {
      float length = 1;
      for (const Segment& segment : lifetimes_[value])
        length += static_cast<float>(segment.end - segment.start);
      Usage& usage = usages_[value];
      usage.weight = value >= first_temporary_
                         ? kPinned
                         : usage.weight / length / (usage.constant != nullptr ? 4.0F : 1.0F);
    }
    for (const Run& run : runs_) {
      for (const Operand& member : run)
        usages_[member.value].weight = is_temporary(run) ? kPinned : kWeightInRun;
    }
    for (const Value value : fixed_) usages_[value].weight = kPinned;
    for (const Value value : procedure_.ports) usages_[value].weight = kPinned;
  }

  bool crosses_call(Value value) const {
    return !call_times_.empty() &&
           std::any_of(lifetimes_[value].begin(), lifetimes_[value].end(), [&](const Segment& segment) {
             const auto call = std::lower_bound(call_times_.begin(), call_times_.end(), segment.start);
             return call != call_times_.end() && *call + 1 < segment.end;
           });
  }

  // Returns how many registers it used.
  std::uint32_t assign_class(RegisterClass wanted, std::uint32_t limit, std::uint32_t clobbered) {
    const bool general = wanted == RegisterClass::kGeneral;
    unions_.assign(limit, {});
    used_ = 0;
    const std::vector<Value>& pinned = general ? fixed_ : fixed_predicates_;
    for (std::uint32_t number = 0; wanted != RegisterClass::kUniform && number < pinned.size(); ++number) {
      result_.registers[pinned[number]] = number;
      if (general && number == kStackRegister) lifetimes_[pinned[number]] = {{0, kAbsent}};
      if (!lifetimes_[pinned[number]].empty()) take(pinned[number], number);
    }
    const std::vector<bool> in_run = general ? assign_runs(clobbered) : std::vector<bool>(lifetimes_.size());
    std::vector<std::pair<std::uint32_t, Value>> starts;
    for (Value value = 0; value < lifetimes_.size(); ++value) {
      if (procedure_.classes[value] == wanted && !lifetimes_[value].empty() && !in_run[value] &&
          result_.registers[value] == kAbsent) {
        starts.emplace_back(lifetimes_[value][0].start, value);
      }
    }
    std::sort(starts.begin(), starts.end());
    for (const auto& [start, value] : starts) {
      const std::uint32_t first = crosses_call(value) ? clobbered : 0;
      std::uint32_t number = choose(value, first);
      if (number == kAbsent) number = evict(value, first);
      if (number != kAbsent) take(value, number);
    }
    for (const auto& [start, value] : starts) {
      if (wanted == RegisterClass::kUniform && result_.registers[value] == kAbsent)
        procedure_.classes[value] = RegisterClass::kGeneral;
    }
    for (const Run& run : runs_) {
      const auto is_homeless = [&](Operand member) { return result_.registers[member.value] == kAbsent; };
      if (!general || std::ranges::none_of(run, is_homeless)) continue;
      for (const Operand& member : run) result_.registers[member.value] = kAbsent;
    }
    return used_;
  }

  // Gives each run the lowest registers that are free, if any are. Returns which values are in runs.
  std::vector<bool> assign_runs(std::uint32_t clobbered) {
    std::ranges::stable_sort(runs_, std::greater(),
                             [&](const Run& run) { return std::pair(is_temporary(run), run.size()); });
    std::vector<bool> in_run(lifetimes_.size());
    for (const Run& run : runs_) {
      std::uint32_t first = 0;
      for (const Operand& member : run) {
        in_run[member.value] = true;
        if (crosses_call(member.value)) first = clobbered;
      }
      while (first + run.size() <= unions_.size() && !has_room(run, first)) ++first;
      if (first + run.size() > unions_.size()) continue;
      for (const Operand& member : run) take(member.value, first++);
    }
    return in_run;
  }

  bool has_room(const Run& run, std::uint32_t number) const {
    return std::ranges::all_of(run, [&](Operand member) {
      return unions_[number++].for_each_interference(lifetimes_[member.value],
                                                     [](const auto&) { return false; });
    });
  }

  void take(Value value, std::uint32_t number) {
    unions_[number].assign(value, lifetimes_[value]);
    result_.registers[value] = number;
    used_ = std::max(used_, number + 1);
  }

  // The register file has an even and an odd bank, and each gives one operand in a cycle.
  std::uint32_t choose(Value value, std::uint32_t first) {
    const auto is_free = [&](std::uint32_t number) { return unions_[number].is_free(lifetimes_[value]); };
    std::array<unsigned, 2> conflicts{};
    for (const Node* node : usages_[value].related) {
      if (node->is_copy()) {
        const Value other = node->results[0].value ^ node->sources[0].value ^ value;
        const std::uint32_t number = result_.registers[other];
        if (procedure_.classes[other] == procedure_.classes[value] && number != kAbsent && number >= first &&
            is_free(number))
          return number;
        continue;
      }
      std::array<unsigned, 2> others{};
      for (const Operand& source : node->sources) {
        if (source.kind != Operand::Kind::kRegister) continue;
        const std::uint32_t number = result_.registers[source.value];
        if (number != kAbsent && procedure_.classes[source.value] == RegisterClass::kGeneral)
          ++others[number % 2];
      }
      if (others[0] == 0 || others[1] == 0) {
        conflicts[0] += others[0] * others[0];
        conflicts[1] += others[1] * others[1];
      }
    }
    const std::uint32_t spare = procedure_.classes[value] == RegisterClass::kGeneral ? spare_ : 0;
    std::uint32_t found = kAbsent;
    for (std::uint32_t number = first;
         number < unions_.size() && (found == kAbsent || number < std::max(used_, spare)); ++number) {
      if (!is_free(number)) continue;
      if (conflicts[number % 2] <= conflicts[1 - number % 2]) return number;
      found = std::min(found, number);
    }
    return found;
  }

  // Frees the register whose values in the way are worth least, if they are worth less than this one.
  std::uint32_t evict(Value value, std::uint32_t first) {
    std::uint32_t best = kAbsent;
    float least = usages_[value].weight;
    for (std::uint32_t number = first; number < unions_.size(); ++number) {
      float cost = 0;
      Value last = kAbsent;
      if (unions_[number].for_each_interference(lifetimes_[value],
                                                [&](const IntervalUnion::Interval& interval) {
                                                  if (std::exchange(last, interval.value) != interval.value)
                                                    cost += usages_[interval.value].weight;
                                                  return cost < least;
                                                })) {
        best = number;
        least = cost;
      }
    }
    if (best == kAbsent) return best;
    std::vector<Value> victims;
    unions_[best].for_each_interference(lifetimes_[value], [&](const IntervalUnion::Interval& interval) {
      if (std::exchange(result_.registers[interval.value], kAbsent) != kAbsent)
        victims.push_back(interval.value);
      return true;
    });
    for (const Value victim : victims) unions_[best].unassign(lifetimes_[victim]);
    return best;
  }

  // Moves a spilled value between its home and the temporary `word`.
  Node* access_home(AccessKind kind, Value value, Operand word, std::uint32_t origin) {
    if (word.kind == Operand::Kind::kPredicate) {
      const Operand home = procedure_.operand(value);
      const std::uint32_t differs = encode(CompareMode{.compare = Compare::kNe, .type = Number::kU32});
      return kind == AccessKind::kLoad
                 ? procedure_.make(Opcode::kIsetp, differs, {word}, {home, kZero, immediate(1)}, origin)
                 : procedure_.make(Opcode::kSel, 0, {home}, {immediate(1), kZero, word}, origin);
    }
    Node* node =
        procedure_.add(make_access({.kind = kind, .space = Space::kLocal, .offset = *slots_[value]}));
    node->sources.push_back(procedure_.is_kernel ? immediate(0) : fixed(kStackRegister));
    kind == AccessKind::kLoad ? node->results.push_back(word) : node->sources.push_back(word);
    node->origin = origin;
    return node;
  }

  // Gives a home to each value of this class that has no register. Returns whether there was any.
  bool spill(RegisterClass wanted) {
    slots_.assign(lifetimes_.size(), std::nullopt);
    bool any = false;
    for (Value value = 0; value < lifetimes_.size(); ++value) {
      if (procedure_.classes[value] != wanted || lifetimes_[value].empty() ||
          result_.registers[value] != kAbsent)
        continue;
      if (value >= first_temporary_)
        throw std::logic_error("an instruction needs more registers than the limit allows");
      any = true;
      procedure_.classes[value] = RegisterClass::kGeneral;
      if (wanted == RegisterClass::kGeneral && usages_[value].constant == nullptr)
        procedure_.frame_bytes += 4;
      slots_[value] = static_cast<std::int32_t>(procedure_.is_kernel ? procedure_.frame_bytes - 4
                                                                     : -procedure_.frame_bytes);
    }
    if (!any) return false;
    for (const BlockId id : layout_) rewrite_spills(procedure_.blocks[id]);
    return true;
  }

  void rewrite_spills(Block& block) {
    std::vector<Node*> code;
    std::vector<std::pair<Value, Value>> temporaries;
    const auto is_spilled = [&](const Operand& operand) {
      return operand.is_row() && operand.value < slots_.size() && slots_[operand.value];
    };
    // Returns whether the temporary is new.
    const auto rename = [&](Operand& operand) {
      for (const auto& [spilled, temporary] : temporaries) {
        if (spilled != operand.value) continue;
        operand.value = temporary;
        return false;
      }
      const bool predicate = operand.kind == Operand::Kind::kPredicate;
      temporaries.push_back(
          {operand.value,
           procedure_.fresh(predicate ? RegisterClass::kPredicate : RegisterClass::kGeneral).value});
      operand.value = temporaries.back().second;
      return true;
    };
    const auto reload = [&](Operand& operand, std::uint32_t origin) {
      const Value value = operand.value;
      if (!is_spilled(operand) || !rename(operand)) return;
      const Node* constant = usages_[value].constant;
      code.push_back(constant != nullptr ? procedure_.clone(*constant)
                                         : access_home(AccessKind::kLoad, value, plain(operand), origin));
      code.back()->results[0] = plain(operand);
    };
    for (Node* node : block.code) {
      if (node->is(Opcode::kMov) && is_spilled(node->results[0]) &&
          usages_[node->results[0].value].constant == node)
        continue;
      if (node->is(Opcode::kGmmaWait)) std::ranges::replace_if(node->addends, is_spilled, kZero);
      node->for_each_use([&](Operand& use) { reload(use, node->origin); });
      code.push_back(node);
      node->for_each_result([&](Operand& result) {
        if (!is_spilled(result)) return;
        const Value value = result.value;
        rename(result);
        code.push_back(access_home(AccessKind::kStore, value, result, node->origin));
      });
      temporaries.clear();
    }
    if (block.condition.is_row()) reload(block.condition, block.origin);
    block.code = std::move(code);
  }

  Procedure& procedure_;
  const Flow flow_;
  const std::vector<BlockId> layout_;
  std::uint32_t limit_, spare_;
  RegisterCounts clobbered_;
  bool has_stack_;
  std::vector<Value> fixed_;  // the value that stands for each register of the calling convention
  std::vector<Value> fixed_predicates_;
  std::size_t first_temporary_ = 0;
  Lifetimes lifetimes_;
  std::vector<Usage> usages_;
  std::vector<std::uint32_t> call_times_;
  std::vector<Run> runs_;
  std::vector<IntervalUnion> unions_;
  std::uint32_t used_ = 0;
  std::vector<std::optional<std::int32_t>> slots_;
  Allocation result_;
};

}  // namespace

void spill_registers(Procedure& procedure, std::uint32_t limit) {
  Allocator(procedure, limit, {}, false).assign_all();
}

Allocation allocate_registers(Procedure& procedure, std::uint32_t limit, RegisterCounts clobbered,
                              bool has_stack, std::uint32_t spare) {
  return Allocator(procedure, limit, clobbered, has_stack, spare).run();
}

}  // namespace heddle::ir
