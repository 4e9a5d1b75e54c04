#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/ir/uniformity.h"
#include "isa/machine/launch.h"
#include "isa/machine/warpgroup.h"

namespace heddle::ir {
namespace {

using enum Opcode;

constexpr unsigned kMaxUniformRounds = 8;
constexpr unsigned kMaxHoistedWords = 8;  // of general registers, for one loop

// One or two source words that the encoding treats as one operand. Of an instruction's flexible slots, one
// may hold a literal, a constant or a uniform register.
struct Slot {
  std::uint8_t first, words;
  bool flexible;
};
using Slots = InlineVector<Slot, kMaxSources>;

// Predicates, member masks and the like have fields of their own, and are left out.
Slots slots_of(const Node& node) {
  Slots slots;
  const auto add = [&](std::size_t first, std::size_t end, std::uint8_t words, bool flexible) {
    for (; first < end; first += words) slots.push_back({static_cast<std::uint8_t>(first), words, flexible});
  };
  const std::size_t count = node.sources.size();
  if (node.action == Action::kMemory) {
    const unsigned address = node.access.address_words();
    const bool one_word = address == 1 || is_immediate(node.sources[1], 0);
    const bool takes_uniform = node.form->encoding.format == Format::kMemory;
    add(0, 1, one_word ? 1 : 2, takes_uniform && (one_word || node.access.space == Space::kConstant));
    if (!node.access.counts_lanes) add(address, node.is(kCopyAsync) ? 3 : count, 1, false);
  } else if (node.action == Action::kMbarrier) {
    add(0, 1, 1, true);
    add(1, count, 1, false);
  } else if (node.is(kTexture)) {
    add(0, 2, 2, true);
    add(2, count, 1, false);
  } else if (node.unit == Unit::kTensor || node.form->is(Form::kCollective)) {
    add(0, node.unit == Unit::kTensor ? count : node.is(kVote) ? 0 : 1, 1, false);
  } else if (node.is(kImadWide) || node.is(kImadHi)) {
    add(0, 2, 1, true);
    add(2, 4, 2, true);
  } else if (node.opcode() >= kDadd && node.opcode() <= kDsqrt) {
    add(0, count / 2 * 2, 2, true);
  } else if (node.opcode() >= kI2f && node.opcode() <= kFrnd) {
    add(0, count, static_cast<std::uint8_t>(count), true);
  } else if (node.pure() && !node.is(kS2r) && !node.is(kPlop3) && !node.is(kMov)) {
    const bool two = node.is(kSel) || node.is(kIsetp) || node.is(kIsetpEx) || node.is(kFsetp) ||
                     node.is(kHsetp2) || node.is(kIaddX);
    add(0, two ? 2 : node.is(kLeaHi) ? 3 : count, 1, true);
  }
  return slots;
}

WordPair words_in(const Node& node, Slot slot) {
  return {plain(node.sources[slot.first]), slot.words == 2 ? plain(node.sources[slot.first + 1]) : Operand{}};
}

bool is_rank(Operand special) {
  const auto which = static_cast<SpecialRegister>(special.value);
  return which == SpecialRegister::kAlwaysZero || which == SpecialRegister::kClusterRank;
}

class Placer {
 public:
  Placer(Procedure& procedure, const CompileOptions& options)
      : procedure_(procedure), options_(options), flow_(procedure), hoisted_(flow_.loops.size()) {}

  void run() {
    if (options_.optimize && options_.has_uniform_datapath && procedure_.is_kernel) choose_uniform_values();
    for (const BlockId id : flow_.order) {
      block_ = id;
      for (Node* node : procedure_.blocks[id].code) {
        origin_ = node->origin;
        place_sources(*node);
        if (node->is(kGmma)) place_descriptors(*node);
        load_what_does_not_fit(*node);
        code_.push_back(node);
      }
      procedure_.blocks[id].code.swap(code_);
      code_.clear();
    }
  }

 private:
  struct Loaded {
    WordPair registers;
    BlockId block;
  };

  bool is_uniform(Operand operand) const {
    return operand.is_row() && procedure_.classes[operand.value] == RegisterClass::kUniform;
  }
  bool is_general(Operand operand) const {
    return operand.kind == Operand::Kind::kRegister && !is_uniform(operand);
  }

  bool runs_uniform(const Node& node) const {
    return std::any_of(node.results.begin(), node.results.end(),
                       [&](Operand result) { return is_uniform(result); });
  }

  bool needs_room(WordPair words) const {
    return std::any_of(words.begin(), words.end(), [&](Operand word) {
      return !is_none(word) && !is_general(word) && !is_immediate(word, 0);
    });
  }

  // The flexible slot that stays as it is. A literal has the best claim.
  const Slot* find_inline_slot(const Node& node, const Slots& slots) const {
    const Slot* best = nullptr;
    for (const Slot& slot : slots) {
      const WordPair words = words_in(node, slot);
      const bool whole = slot.words == 1 || (is_uniform(words[0]) && is_uniform(words[1])) ||
                         (is_constant(words[0]) && is_constant(words[1])) ||
                         (is_immediate(words[0]) && is_immediate(words[1]));
      if (slot.flexible && whole && needs_room(words) && (best == nullptr || is_immediate(words[0])))
        best = &slot;
    }
    return best;
  }

  // The loops that some lanes may leave early, if only to exit, and all within those. ptxas carries no
  // uniform value round them.
  std::vector<bool> find_divergent_loops() const {
    std::vector<bool> divergent(flow_.loops.size());
    for (const BlockId id : flow_.order) {
      const Block& block = procedure_.blocks[id];
      for (const BlockId next : block.successors) {
        if (const LoopId left = flow_.loop_left(id, next); block.divergent && left != kAbsent)
          divergent[left] = true;
      }
    }
    for (LoopId id = divergent.size(); id-- > 0;) {
      if (const LoopId parent = flow_.loops[id].parent; parent != kAbsent && divergent[parent])
        divergent[id] = true;
    }
    return divergent;
  }

  // Starts with every value that could be uniform, and gives up those that would have to be copied for a
  // reader.
  void choose_uniform_values() {
    const Uniformity uniformity(procedure_, flow_);
    const std::vector<bool> divergent_loops = find_divergent_loops();
    const auto propose = [&](const Operand& value) {
      if (value.kind == Operand::Kind::kRegister && !uniformity.varies(value))
        procedure_.classes[value.value] = RegisterClass::kUniform;
    };
    for (const BlockId id : flow_.order) {
      if (uniformity.diverged[id]) continue;
      if (flow_.loop_of[id] == kAbsent || !divergent_loops[flow_.loop_of[id]]) {
        for (const Phi& phi : procedure_.blocks[id].phis) propose(phi.result);
      }
      for (Node* node : procedure_.blocks[id].code) {
        const bool reads_constant = node->is(kLoad) && node->access.space == Space::kConstant &&
                                    is_immediate(node->sources[0]) && node->results.size() <= 2;
        const bool reads_rank = node->is(kS2r) && is_rank(node->sources[0]);
        if (!node->guarded() && (node->form->is(Form::kUniform) || reads_constant || reads_rank))
          node->for_each_result(propose);
      }
    }
    Definitions definitions(procedure_);
    for (unsigned round = 0; round < kMaxUniformRounds; ++round) {
      changed_ = false;
      for (const BlockId id : flow_.order) review(procedure_.blocks[id], definitions);
      if (!changed_) return;
    }
    std::replace(procedure_.classes.begin(), procedure_.classes.end(), RegisterClass::kUniform,
                 RegisterClass::kGeneral);
  }

  void demote(Operand value) {
    if (!is_uniform(value)) return;
    procedure_.classes[value.value] = RegisterClass::kGeneral;
    changed_ = true;
  }

  void review(const Block& block, Definitions& definitions) {
    const auto general = [&](Operand operand) { return is_general(operand); };
    const auto demote_all = [&](const auto& values) {
      std::for_each(values.begin(), values.end(), [&](Operand value) { demote(value); });
    };
    for (const Phi& phi : block.phis) {
      if (!is_general(phi.result) && std::none_of(phi.inputs.begin(), phi.inputs.end(), general)) continue;
      demote(phi.result);
      // A value from before a loop stays uniform, so that it costs the loop no general register.
      for (std::size_t index = 0; index < phi.inputs.size(); ++index) {
        const Operand input = phi.inputs[index];
        const LoopId loop = flow_.loop_of[block.predecessors[index]];
        if (is_uniform(input) && flow_.contains(loop, definitions[input].block)) demote(input);
      }
    }
    for (const Node* node : block.code) {
      if (std::any_of(node->sources.begin(), node->sources.end(), general) ||
          std::any_of(node->results.begin(), node->results.end(), general)) {
        demote_all(node->results);
      }
      if (runs_uniform(*node)) continue;
      demote_all(node->kept);
      const Slots slots = slots_of(*node);
      const Slot* kept = find_inline_slot(*node, slots);
      for (const Slot& slot : slots) {
        if (&slot != kept) demote_all(words_in(*node, slot));
      }
    }
  }

  void place_sources(Node& node) {
    const bool uniform = runs_uniform(node);
    if (uniform && node.action == Action::kCompute && !node.is(kS2r)) node.unit = Unit::kUniform;
    const Slots slots = slots_of(node);
    const Slot* kept = find_inline_slot(node, slots);
    const bool has_uniform = options_.has_uniform_datapath && procedure_.is_kernel;
    for (const Slot& slot : slots) {
      const WordPair words = words_in(node, slot);
      if (!needs_room(words)) continue;
      // The FP64 unit treats a NaN's sign modifiers aright only in a register.
      const bool signed_double = slot.words == 2 && !is_plain(node.sources[slot.first + 1]);
      const bool long_literal =
          slot.words == 2 && is_immediate(words[0]) && words[0].value != 0 && node.action != Action::kMemory;
      const bool loads = signed_double ||
                         (is_constant(words[0]) ? !options_.constant_operands : long_literal && has_uniform);
      if (uniform ? loads || (&slot != kept && is_constant(words[0]))
                  : &slot != kept || (loads && !words[0].is_row())) {
        load(node, slot,
             uniform || (&slot == kept && has_uniform) ? RegisterClass::kUniform : RegisterClass::kGeneral);
      }
    }
  }

  void place_descriptors(Node& product) {
    if (!options_.has_uniform_datapath || !procedure_.is_kernel) return;
    const bool a_in_registers = decode<WarpgroupMode>(product.modifiers).a_in_registers;
    for (const std::uint8_t index : {kGmmaB, kGmmaB + 1, kGmmaA, kGmmaA + 1}) {
      const Operand word = product.sources[index];
      if (!word.is_row() && word != kZero && (index < kGmmaA || !a_in_registers))
        load(product, {index, 1}, RegisterClass::kUniform);
    }
  }

  // The instruction as the encoder will see it, if each class had one register.
  Instruction sample_of(const Node& node) const {
    const bool adds_address = node.pseudo == Pseudo::kAfterJump || node.pseudo == Pseudo::kCallTable;
    Instruction sample = node;
    if (adds_address) {
      // Emission adds a code address, which may need the literal. Here it stands first, to get it.
      sample = make_instruction(kIadd3);
      sample.sources = {immediate(kSignBit), node.sources[0], kZero};
    }
    for (Operand& source : sample.sources) {
      if (source.is_row()) source.value = static_cast<std::uint32_t>(procedure_.classes[source.value]);
    }
    return sample;
  }

  // The slots say what ptxas would keep in the instruction. The encoding has the last word.
  void load_what_does_not_fit(Node& node) {
    const auto fits_anywhere = [&](Operand source) {
      return is_general(source) || source == kZero || source.kind == Operand::Kind::kPredicate;
    };
    const bool is_placed_later =
        node.is(kMov) || node.is(kCall) || node.is(kReturn) || node.unit == Unit::kTensor;
    if (is_placed_later || std::ranges::all_of(node.sources, fits_anywhere)) return;
    while (const std::optional<unsigned> found = source_without_room(sample_of(node), {1, 1, 1})) {
      const auto first = static_cast<std::uint8_t>(node.pseudo == Pseudo::kNone ? *found : 0);
      const Operand word = plain(node.sources[first]);
      if (is_general(word)) return;  // emission reports it
      const bool is_pair = is_constant(word) && first + 1U < node.sources.size() &&
                           plain(node.sources[first + 1]) == constant(word.value + 4);
      load(node, {first, static_cast<std::uint8_t>(is_pair ? 2 : 1)}, RegisterClass::kGeneral);
    }
  }

  void load(Node& node, Slot slot, RegisterClass wanted) {
    const WordPair words = words_in(node, slot);
    const bool together =
        slot.words == 2 && is_constant(words[0]) && words[1] == constant(words[0].value + 4);
    WordPair pair = together ? registers_for(words, wanted) : words;
    // The two halves of a 64-bit sum share one load.
    const bool chained = node.is(kIaddCarry) || node.is(kIaddX) || node.is(kLeaHi) ||
                         (node.is(kLea) && node.results.size() == 2);
    const std::uint32_t start = words[0].value & ~7U;
    if (chained && is_constant(words[0]) && start + 8 <= kParameterOffset + procedure_.parameter_bytes) {
      pair[0] = registers_for({constant(start), constant(start + 4)}, wanted)[words[0].value != start];
    }
    for (unsigned word = 0; word < slot.words; ++word) {
      Operand loaded = pair[word];
      const bool fits = loaded.is_row() && procedure_.classes[loaded.value] == wanted;
      if (!fits) loaded = registers_for({loaded, {}}, wanted)[0];
      Operand& source = node.sources[slot.first + word];
      source.kind = loaded.kind;
      source.value = loaded.value;
    }
  }

  // As ptxas does, we load before an innermost loop, and otherwise where the value is first needed in each
  // loop.
  WordPair registers_for(WordPair source, RegisterClass wanted) {
    const LoopId loop = flow_.loop_of[block_];
    const bool pair = !is_none(source[1]), uniform = wanted == RegisterClass::kUniform;
    const bool hoists = options_.optimize && loop != kAbsent && flow_.loops[loop].innermost &&
                        flow_.loops[loop].preheader != kAbsent && !source[0].is_row() &&
                        !procedure_.blocks[block_].rare;
    const BlockId preheader = hoists ? flow_.loops[loop].preheader : kAbsent;
    const std::uint64_t key = std::uint64_t{source[0].value} << 8 |
                              static_cast<unsigned>(source[0].kind) << 2 | pair << 1 | uniform;
    const auto [entry, added] = loaded_.try_emplace(key);
    Loaded& loaded = entry->second;
    if (!added &&
        (loaded.block == block_ || loaded.block == preheader ||
         (uniform && flow_.loop_of[loaded.block] == loop && flow_.dominates(loaded.block, block_)))) {
      return loaded.registers;
    }
    const bool outside = hoists && (uniform || (hoisted_[loop] += 1 + pair) <= kMaxHoistedWords);
    loaded = {{procedure_.fresh(wanted), pair ? procedure_.fresh(wanted) : Operand{}},
              outside ? preheader : block_};
    Node* node = pair ? procedure_.make(kMovPair, 0, {loaded.registers[0], loaded.registers[1]},
                                        {source[0], source[1]}, origin_)
                      : procedure_.make_copy(loaded.registers[0], source[0], origin_);
    if (uniform) {
      node->unit = Unit::kUniform;
    } else if (is_constant(source[0]) && !options_.constant_operands) {
      node->unit = Unit::kConstant;
    }
    node->preloads = outside && !uniform;
    (outside ? procedure_.blocks[preheader].code : code_).push_back(node);
    return loaded.registers;
  }

  Procedure& procedure_;
  const CompileOptions& options_;
  const Flow flow_;
  std::vector<unsigned> hoisted_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::uint64_t, Loaded> loaded_{&arena_};
  BlockId block_ = 0;
  std::uint32_t origin_ = 0;
  std::vector<Node*> code_;
  bool changed_ = false;
};

}  // namespace

void place_operands(Procedure& procedure, const CompileOptions& options) { Placer(procedure, options).run(); }

void pair_zeros(Procedure& procedure) {
  constexpr std::ptrdiff_t kShortestRun = 4;
  const auto clears = [&](const Node* node) {
    return node->is(kMov) && !node->guarded() && node->sources[0] == kZero &&
           procedure.classes[node->results[0].value] == RegisterClass::kGeneral;
  };
  for (Block& block : procedure.blocks) {
    for (auto first = block.code.begin(); first != block.code.end();) {
      const auto last = std::find_if_not(first, block.code.end(), clears);
      for (auto next = first; last - first >= kShortestRun && last - next >= 2; next += 2) {
        reshape(*next[0], kMovPair, 0, {kZero, kZero});
        next[0]->results.push_back(std::exchange(next[1], nullptr)->results[0]);
      }
      first = std::find_if(last, block.code.end(), clears);
    }
    std::erase(block.code, nullptr);
  }
}

}  // namespace heddle::ir
