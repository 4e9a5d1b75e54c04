#include <algorithm>

#include "isa/compiler/ir/tidy.h"
#include "isa/compiler/optimize/passes.h"
#include "isa/compiler/optimize/simplifier.h"

namespace heddle::ir {
namespace {

constexpr std::uint32_t kDoubleExponent = 0x7ff0'0000;

// The FP64 unit leaves a NaN's sign alone, so such a literal keeps its modifiers.
void apply_modifiers(Operand& source, Unit unit) {
  if (!is_immediate(source) || is_plain(source)) return;
  if (unit == Unit::kFloat64 && (source.value & kDoubleExponent) == kDoubleExponent) return;
  source =
      immediate((source.absolute ? source.value & ~kSignBit : source.value) ^ (source.negate ? kSignBit : 0));
}

std::uint64_t hash_of(const Node& node) {
  std::uint64_t hash =
      static_cast<std::uint64_t>(node.opcode()) << 32 | (node.modifiers ^ node.access.offset);
  hash += std::uint64_t{node.guard.value} << 40;
  for (const Operand& source : node.sources) {
    const std::uint64_t flags =
        static_cast<unsigned>(source.kind) << 2 | source.negate << 1 | source.absolute;
    hash = (hash ^ hash >> 29) * 0x9e37'79b9'7f4a'7c15 + (flags << 32 | source.value);
  }
  return hash;
}

}  // namespace

Simplifier::Simplifier(Procedure& procedure, bool thorough)
    : procedure_(procedure),
      flow_(procedure),
      thorough_(thorough),
      replacements_(procedure.value_count()),
      writers_(procedure.value_count()) {}

void Simplifier::run() {
  for (const BlockId id : flow_.order) {
    block_ = id;
    Block& block = procedure_.blocks[id];
    visit_phis(block);
    for (Node* node : block.code) {
      origin_ = node->origin;
      visit(node);
    }
    block.code = code_;
    code_.clear();
    visit_branch(id);
  }
  for (const BlockId id : flow_.order) {
    for (Phi& phi : procedure_.blocks[id].phis) {
      for (Operand& input : phi.inputs) resolve(input);
    }
  }
  for (const auto& [from, to] : dead_edges_) procedure_.unlink(from, to);
  prune_blocks(procedure_);
}

void Simplifier::resolve(Operand& operand) const {
  if (!operand.is_row() || is_none(replacements_[operand.value])) return;
  Operand other = replacements_[operand.value];
  if (operand.kind == Operand::Kind::kPredicate && is_immediate(other)) {
    other.value = (other.value != 0) != operand.negate;
  } else {
    other.negate ^= operand.negate;
    other.absolute = operand.absolute;
  }
  operand = other;
}

void Simplifier::visit_phis(Block& block) {
  std::erase_if(block.phis, [&](Phi& phi) {
    Operand only;
    for (std::size_t index = 0; index < phi.inputs.size(); ++index) {
      Operand& input = phi.inputs[index];
      resolve(input);
      if (input == phi.result || input == only) continue;
      if (!is_none(only) || !flow_.is_forward(block.predecessors[index], block_)) return false;
      only = input;
    }
    replacements_[phi.result.value] = only;
    return true;
  });
}

void Simplifier::visit_branch(BlockId id) {
  Block& block = procedure_.blocks[id];
  resolve(block.condition);
  if (!is_immediate(block.condition)) return;
  dead_edges_.emplace_back(id, block.successors[block.condition.value != 0 ? 1 : 0]);
  block.condition = {};
}

void Simplifier::visit(Node* node) {
  node->for_each_use([&](Operand& operand) { resolve(operand); });
  for (Operand& source : node->sources) apply_modifiers(source, node->unit);
  if (settle_guard(*node) == Outcome::kGone) return;
  for (Outcome outcome = Outcome::kChanged; outcome == Outcome::kChanged;) {
    const Operand& source = node->sources[0];
    if (node->anchored && node->is(Opcode::kMov)) {
      outcome = Outcome::kUnchanged;
    } else if (node->is(Opcode::kMov) && !node->guarded() &&
               (is_plain(source) || source.kind == Operand::Kind::kPredicate)) {
      outcome = replace(*node, {source});
    } else if (!thorough_) {
      outcome = Outcome::kUnchanged;
    } else if (node->action == Action::kMemory || node->action == Action::kMbarrier) {
      outcome = fold_address(*node);
    } else {
      outcome = node->pure() ? fold_constants(*node) : Outcome::kUnchanged;
      if (outcome == Outcome::kUnchanged && node->pure() && !node->guarded()) outcome = apply_algebra(*node);
    }
    if (outcome == Outcome::kGone) return;
  }
  if (thorough_) {
    if (reuse_earlier(*node) == Outcome::kGone) return;
    zeros_.learn(*node);
  }
  for (std::uint8_t index = 0; index < node->results.size(); ++index) {
    if (node->results[index].is_row()) writers_[node->results[index].value] = {node, index};
  }
  code_.push_back(node);
}

Simplifier::Outcome Simplifier::settle_guard(Node& node) {
  if (!node.guarded()) return Outcome::kUnchanged;
  if (is_immediate(node.guard, 0) || (node.is(Opcode::kMov) && node.sources[0] == node.kept[0])) {
    const auto kept = [&](unsigned index) {
      return is_none(node.kept[index]) ? immediate(0) : node.kept[index];
    };
    return replace(node, {kept(0), kept(1), kept(2), kept(3)});
  }
  if (is_immediate(node.guard)) {
    node.guard = {};
    node.kept = {};
  }
  return Outcome::kUnchanged;
}

Simplifier::Outcome Simplifier::fold_constants(Node& node) {
  if (!std::all_of(node.sources.begin(), node.sources.end(),
                   [](Operand source) { return is_immediate(source) && is_plain(source); })) {
    return Outcome::kUnchanged;
  }
  if (node.anchored && node.is(Opcode::kMufu) && decode<SfuMode>(node.modifiers).type == Number::kF64)
    return Outcome::kUnchanged;
  if (node.guarded() && (node.results.size() != 1 || node.is(Opcode::kMov))) return Outcome::kUnchanged;
  if (node.pseudo == Pseudo::kAddWide) {
    const std::uint64_t left = value_of(pair_at(node, 0)), right = value_of(pair_at(node, 2));
    const WordPair sum = immediate_pair(node.modifiers != 0 ? left - right : left + right);
    return replace(node, {sum[0], sum[1]});
  }
  std::array<Row, kMaxSources> sources{};
  std::array<Row, kMaxResults> results{};
  for (std::size_t index = 0; index < node.sources.size(); ++index)
    sources[index].fill(node.sources[index].value);
  node.function(sources.data(), results.data(), node.modifiers, 1);
  const auto result = [&](unsigned index) { return immediate(results[index][0]); };
  if (node.guarded()) return become(node, Opcode::kMov, 0, {result(0)});
  return replace(node, {result(0), result(1), result(2), result(3)});
}

Simplifier::Outcome Simplifier::reuse_earlier(Node& node) {
  const bool reads_constant = node.is(Opcode::kLoad) && node.access.space == Space::kConstant;
  if ((!node.pure() && !reads_constant) || node.anchored) return Outcome::kUnchanged;
  const auto [entry, added] = available_.try_emplace(hash_of(node), Available{&node, block_});
  if (added) return Outcome::kUnchanged;
  const Node& earlier = *entry->second.node;
  bool same = flow_.dominates(entry->second.block, block_) && earlier.form == node.form &&
              earlier.modifiers == node.modifiers && earlier.sources == node.sources &&
              earlier.access == node.access && earlier.guard == node.guard && earlier.kept == node.kept;
  for (std::size_t index = 0; index < node.results.size(); ++index) {
    same &=
        is_none(node.results[index]) || (index < earlier.results.size() && earlier.results[index].is_row());
  }
  if (same)
    return replace(node, {earlier.results[0], earlier.results[1], earlier.results[2], earlier.results[3]});
  entry->second = {&node, block_};
  return Outcome::kUnchanged;
}

Simplifier::Outcome Simplifier::replace(const Node& node, std::initializer_list<Operand> values) {
  for (std::size_t index = 0; index < node.results.size(); ++index) {
    if (node.results[index].is_row()) replacements_[node.results[index].value] = values.begin()[index];
  }
  return Outcome::kGone;
}

Simplifier::Outcome Simplifier::become(Node& node, Opcode opcode, std::uint32_t modifiers,
                                       std::initializer_list<Operand> sources) {
  reshape(node, opcode, modifiers, sources);
  return Outcome::kChanged;
}

Operand Simplifier::compute(Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> sources) {
  Operand result = procedure_.fresh();
  replacements_.emplace_back();
  writers_.emplace_back();
  visit(procedure_.make(opcode, modifiers, {result}, sources, origin_));
  resolve(result);
  return result;
}

WordPair Simplifier::compute_pair(Node* node, WordPair addend) {
  WordPair sum{procedure_.fresh(), procedure_.fresh()};
  replacements_.resize(procedure_.value_count());
  writers_.resize(procedure_.value_count());
  node->results = {sum[0], sum[1]};
  for (const Operand& word : addend) node->sources.push_back(word);
  visit(node);
  for (Operand& word : sum) resolve(word);
  return sum;
}

const Node* Simplifier::writer(Operand value) const {
  if (!value.is_row() || !is_plain(value)) return nullptr;
  const Writer& found = writers_[value.value];
  return found.node != nullptr && found.result == 0 && !found.node->guarded() ? found.node : nullptr;
}

const Node* Simplifier::writer(Operand value, Opcode opcode) const {
  const Node* node = writer(value);
  return node != nullptr && node->is(opcode) ? node : nullptr;
}

const Node* Simplifier::writer(WordPair value) const {
  const Node* node = writer(value[0]);
  return node != nullptr && node->results.size() == 2 && node->results[1] == value[1] ? node : nullptr;
}

void simplify(Procedure& procedure, bool thorough) { Simplifier(procedure, thorough).run(); }

}  // namespace heddle::ir
