// A block's place in its cluster, the cluster's barrier, and stores that tell another block's mbarrier.

#include <cstddef>

#include "isa/compiler/lower/ordering.h"
#include "isa/compiler/select/emitter.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

constexpr std::uint32_t kClusterWord = offsetof(LaunchConstants, cluster);
static_assert(kClusterWord % 4 == 0 && offsetof(LaunchConstants, explicit_cluster) == kClusterWord + 3);

Operand cluster_side(Translator& translator, unsigned axis) {
  if (const std::optional<Dim3>& shape = translator.context().program.kernel.required_cluster)
    return immediate(axis == 0 ? shape->x : axis == 1 ? shape->y : shape->z);
  return translator.extract(ir::constant(kClusterWord), axis, 1, false);
}

Operand cluster_coordinate(Translator& translator, std::string_view name, unsigned axis) {
  select::Emitter out(translator);
  const Operand side = cluster_side(translator, axis);
  if (name == "%cluster_nctaid") return side;
  if (name == "%nclusterid")
    return out.quotient(ir::constant(offsetof(LaunchConstants, grid) + 4 * axis), side);
  const Operand block = translator.special(
      static_cast<SpecialRegister>(static_cast<unsigned>(SpecialRegister::kBlockX) + axis));
  const Operand cluster = out.quotient(block, side);
  return name == "%clusterid" ? cluster : out.subtract(block, out.multiply_low(cluster, side));
}

void map_address(Translator& translator, Qualifiers& qualifiers) {
  const bool is_generic = qualifiers.take_space() == Space::kGeneric;
  WordPair address = translator.read_pointer(translator.operand(1));
  const ptx::Variable* named = translator.variable_of(translator.operand(1));
  if (is_generic && named != nullptr && named->space == ptx::StateSpace::kShared)
    address[1] = immediate(kSharedWindow);
  address[0] = translator.insert(address[0], translator.read_word(translator.operand(2)), kRankShift / 8, 1);
  translator.write_pointer(translator.operand(0), qualifiers.take_type(), address);
}

void find_rank(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.take_space();
  qualifiers.take_type();
  const Operand address = translator.read_pointer(translator.operand(1))[0];
  translator.set_result(ptx::kWordType,
                        translator.compute(Opcode::kShr, 0, {address, immediate(kRankShift)}));
}

// The barrier counts warps. Lanes that come on different paths meet first, and the path of the lowest acts
// for all.
void once_for_warp(Translator& translator, Opcode opcode) {
  select::Emitter out(translator);
  const Operand all = translator.gather_warp();
  const Operand here = translator.compute(Opcode::kVote, 0, {immediate(1), immediate(kAllLanes)});
  const Operand lowest = out.logic(kTruthA & kTruthB & kTruthC, all, out.subtract(immediate(0), all), here);
  const Builder::Label done = translator.new_label();
  translator.branch(translator.compare(lowest, Compare::kEq, immediate(0)), done);
  translator.append(opcode, 0, {}, {});
  translator.bind(done);
}

void cluster_barrier(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore({"release", "acquire"});
  const bool waits = qualifiers.take_one_of({"arrive", "wait"}) == 1U,
             is_aligned = qualifiers.take("aligned");
  const auto fence = [&](FenceScope scope) { translator.append(Opcode::kFence, encode(scope), {}, {}); };
  const auto converge = [&] { translator.append(ir::Pseudo::kConverge, 0, {}, {immediate(kAllLanes)}); };
  const Opcode opcode = waits ? Opcode::kClusterWait : Opcode::kClusterArrive;
  if (!waits && !qualifiers.take("relaxed")) fence(FenceScope::kDevice);
  if (is_aligned) {
    converge();
    translator.append(opcode, 0, {}, {});
  } else {
    once_for_warp(translator, opcode);
    if (waits) converge();
  }
  if (waits) fence(FenceScope::kAcquire);
}

void store_and_signal(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore({"weak", "relaxed", "cluster", "mbarrier::complete_tx::bytes"});
  qualifiers.take_space();
  const std::optional<AtomicOp> op = take_atomic_op(qualifiers);
  qualifiers.take_vector();
  const Words data = translator.read(translator.operand(1), qualifiers.take_type());
  const Address address = translator.read_address(translator.operand(0), Space::kShared);
  ir::Node& node = translator.append(Opcode::kStoreAsync, 0, {},
                                     {address.base[0], translator.read_shared_word(translator.operand(2))});
  for (const Operand& word : data) node.sources.push_back(word);
  node.access = {.kind = op ? AccessKind::kReduce : AccessKind::kStore,
                 .space = Space::kShared,
                 .bytes = static_cast<std::uint8_t>(4 * data.size()),
                 .atomic_op = op.value_or(AtomicOp::kAdd),
                 .atomic_type = op ? atomic_type_named(qualifiers.type_name()) : AtomicType::kUnsigned,
                 .offset = address.offset};
}

}  // namespace

Operand read_cluster_register(Translator& translator, const ptx::Operand& operand) {
  if (operand.name == "%cluster_ctarank") return translator.special(SpecialRegister::kClusterRank);
  if (operand.name == "%is_explicit_cluster") {
    return translator.compare(translator.extract(ir::constant(kClusterWord), 3, 1, false),
                              operand.negated ? Compare::kEq : Compare::kNe, immediate(0));
  }
  if (operand.name == "%cluster_nctarank") {
    Operand blocks = cluster_side(translator, 0);
    for (const unsigned axis : {1, 2})
      blocks = select::Emitter(translator).multiply_low(blocks, cluster_side(translator, axis));
    return blocks;
  }
  const unsigned axis = std::string_view("xyzwrgba").find(operand.component) % 4;
  return axis == 3 ? immediate(0) : cluster_coordinate(translator, operand.name, axis);
}

bool lower_cluster(Translator& translator, Qualifiers& qualifiers) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  if (mnemonic == "mapa") {
    map_address(translator, qualifiers);
  } else if (mnemonic == "getctarank") {
    find_rank(translator, qualifiers);
  } else if (mnemonic == "barrier" && qualifiers.take("cluster")) {
    cluster_barrier(translator, qualifiers);
  } else if ((mnemonic == "st" || mnemonic == "red") && qualifiers.take("async")) {
    store_and_signal(translator, qualifiers);
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::lower
