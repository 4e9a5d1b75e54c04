#include "isa/machine/bulk_copy.h"
#include "isa/machine/mbarrier.h"
#include "isa/sass/translate/addresses.h"

// The mbarriers, and the copies and stores that signal them.
namespace heddle::sass {
namespace {

using enum Opcode;

Instruction on_mbarrier(Translator& t, Instruction instruction, const Argument& address,
                        std::initializer_list<Operand> operands = {}) {
  if (!address.part.empty()) t.refuse_operands();
  instruction.access = {.space = Space::kShared,
                        .bytes = 8,
                        .addressing = address.index ? Addressing::kIndexed : Addressing::kPlain,
                        .offset = static_cast<std::int32_t>(address.offset)};
  instruction.sources = {Translator::row(address.base)};
  for (const Operand operand : operands) instruction.sources.push_back(operand);
  if (address.index) instruction.sources.push_back(index_of(address));
  return instruction;
}

// A modifier gives the arrivals after A and the bytes after T: a number, R for the register, or X for minus
// it. Only with .RED, which has no result, may the mbarrier be another block's.
Instruction update_mbarrier(Translator& t) {
  using Arrivals = MbarrierMode::Arrivals;
  using Bytes = MbarrierMode::Bytes;
  constexpr MbarrierMode kModes[] = {
      {Arrivals::kOne, Bytes::kExpectOperand},    {Arrivals::kOne, Bytes::kNone},
      {Arrivals::kOperand, Bytes::kNone},         {Arrivals::kNone, Bytes::kExpectOperand},
      {Arrivals::kNone, Bytes::kCompleteOperand}, {Arrivals::kNone, Bytes::kExpectOne}};
  MbarrierMode mode = kModes[t.take_one_of({"A1TR", "A1T0", "ART0", "A0TR", "A0TX", "A0T1"}).value_or(0)];
  mode.drops = t.take("OPTOUT");
  const auto state = t.results(2);
  if (t.take("RED") && state[0].is_row()) t.refuse_operands();
  const Argument& address = address_argument(t);
  return on_mbarrier(t, make(kMbarrierUpdate, encode(mode), state, {}), address, {t.word()});
}

Instruction use_mbarrier(Translator& t) {
  enum Use : std::uint8_t { kExchange, kCacheControl, kArrive, kPhaseCheck };
  const unsigned use = t.need_one_of({"EXCH", "CCTL", "ARRIVE", "PHASECHK"});
  t.need(use == kExchange ? "64" : use == kCacheControl ? "IV" : "TRANS64");
  if (use == kArrive) return update_mbarrier(t);
  if (use == kCacheControl) return on_mbarrier(t, make(kMbarrierInvalidate, 0, {}, {}), address_argument(t));
  if (use == kPhaseCheck) {
    const Instruction test = make(kMbarrierTest, t.take("TRYWAIT"), {t.predicate_result()}, {});
    const Argument& address = address_argument(t);
    return on_mbarrier(t, test, address, {t.word()});
  }
  if (t.result().is_row()) t.refuse_operands();
  const Argument& address = address_argument(t);
  const auto state = t.words(2);
  return on_mbarrier(t, make(kMbarrierInit, 0, {}, {}), address, {state[0], state[1]});
}

Instruction arrive_after_copies(Translator& t) {
  t.need("LDGSTSBAR");
  t.need("64");
  MbarrierMode mode{.after_copies = true};
  if (t.need_one_of({"ARVCNT", "TRANSCNT"}) == 0) {
    mode.arrivals = MbarrierMode::Arrivals::kOne;
  } else {
    mode.bytes = MbarrierMode::Bytes::kCompleteOne;
  }
  return on_mbarrier(t, make(kMbarrierUpdate, encode(mode), {Operand{}, Operand{}}, {}), address_argument(t),
                     {kZero});
}

AtomicOp take_reduction(Translator& t) {
  return static_cast<AtomicOp>(t.need_one_of({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"}));
}

// A pair of registers holds the address, and then the mbarrier's.
Instruction store_and_signal(Translator& t) {
  Access access{.kind = AccessKind::kStore, .space = Space::kShared};
  if (t.mnemonic() == "REDAS") {
    access.kind = AccessKind::kReduce;
    access.atomic_op = take_reduction(t);
    if (t.take("S32")) access.atomic_type = AtomicType::kSigned;
  }
  access.bytes = static_cast<std::uint8_t>(4 << t.take_one_of({"32", "64", "128"}).value_or(0));
  const Argument& addresses = address_argument(t);
  if (addresses.offset != 0) t.refuse_operands();
  const auto [to, mbarrier] = pointer_of(t, addresses);
  Instruction store = make(kStoreAsync, 0, {}, {to, mbarrier});
  store.access = access;
  for (const Operand word : t.words(access.data_words())) store.sources.push_back(word);
  return store;
}

// In a copy, "[UR4]" stands for the uniform registers from that one on.
const Argument& uniform_run(Translator& t) {
  const Argument& run = address_argument(t);
  if (run.base.number || run.offset != 0 || !run.part.empty()) t.refuse_operands();
  return run;
}

// A descriptor holds only hints for the L2.
void skip_descriptor(Translator& t) {
  if (t.arguments_left() != 0 && t.peek().text.starts_with("desc[")) t.next();
}

void take_bulk_reduction(Translator& t, BulkMode& mode) {
  using enum AtomicType;
  constexpr AtomicType kTypes[] = {kUnsigned, kSigned, kUnsigned, kSigned, kF16, kBf16, kF32, kF64};
  const unsigned type = t.take_one_of({"U32", "S32", "U64", "S64", "F16", "BF16", "F32", "F64"}).value_or(0);
  mode.reduces = true;
  mode.op = take_reduction(t);
  mode.type = kTypes[type];
  mode.wide = type == 2 || type == 3;
  if (type >= 4) t.need("RN");
}

// The destination comes first, among the modifiers too. A shared one is followed by its mbarrier.
Instruction copy_bytes(Translator& t) {
  using enum BulkRoute;
  const bool to_shared = t.need_one_of({"G", "S"}) == 1;
  const bool from_shared = (to_shared ? t.need_one_of({"G", "S"}) : 1 + t.need_one_of({"S"})) == 1;
  BulkMode mode{.route = !to_shared    ? kStore
                         : from_shared ? kBetweenBlocks
                                       : kLoad,
                .multicast = t.take("MULTICAST"),
                .once = true};
  if (t.mnemonic() == "UBLKRED") take_bulk_reduction(t, mode);
  const Argument &to = uniform_run(t), &from = uniform_run(t);
  const Argument &far = to_shared ? from : to, &shared = to_shared ? to : from;
  const Operand extras = t.word();
  skip_descriptor(t);
  return make(kBulkCopy, encode(mode), {},
              {index_of(far), mode.route == kBetweenBlocks ? kZero : index_of(far, 1), index_of(shared),
               to_shared ? index_of(shared, 1) : kZero, extras});
}

Instruction prefetch_bytes(Translator& t) {
  t.need("L2");
  const Argument& far = uniform_run(t);
  const Operand extras = t.word();
  skip_descriptor(t);
  return make(kBulkCopy, encode(BulkMode{.route = BulkRoute::kPrefetch, .once = true}), {},
              {index_of(far), index_of(far, 1), kZero, kZero, extras});
}

// The first run has the shared address and the mbarrier, if the route needs them, and then the coordinates.
template <BulkRoute kRoute>
Instruction copy_tensor(Translator& t) {
  if (kRoute == BulkRoute::kPrefetch) t.need("L2");
  BulkMode mode{.route = kRoute,
                .dimensions = static_cast<std::uint8_t>(1 + t.need_one_of({"1D", "2D", "3D", "4D", "5D"})),
                .im2col = t.take("IM2COL"),
                .multicast = t.take("MULTICAST"),
                .once = true,
                .reduces = t.mnemonic() == "UTMAREDG"};
  if (mode.reduces) mode.op = take_reduction(t);
  const Argument &run = uniform_run(t), &map = uniform_run(t);
  unsigned place = 0;
  const auto next_if = [&](bool is_there) { return is_there ? index_of(run, place++) : kZero; };
  const bool has_extras = mode.multicast || (mode.im2col && kRoute != BulkRoute::kStore);
  Instruction copy = make(kTensorCopy, encode(mode), {},
                          {index_of(map), index_of(map, 1), next_if(kRoute != BulkRoute::kPrefetch),
                           next_if(kRoute == BulkRoute::kLoad), has_extras ? t.word() : kZero});
  for (unsigned dimension = 0; dimension < mode.dimensions; ++dimension)
    copy.sources.push_back(next_if(true));
  skip_descriptor(t);
  return copy;
}

Instruction control_map_cache(Translator& t) {
  const bool prefetches = t.need_one_of({"IV", "PF"}) == 1;
  const Argument& map = uniform_run(t);
  if (!prefetches) return make(kFence, encode(FenceScope::kAcquire), {}, {});
  Instruction prefetch = make_access(
      {.kind = AccessKind::kPrefetch, .space = Space::kGeneric, .bytes = 1, .cache = CachePolicy::kBypassL1});
  prefetch.sources = {index_of(map), index_of(map, 1)};
  return prefetch;
}

// Every unit sees the same shared memory. In global memory, bulk copies go past the L1.
Instruction fence_proxies(Translator& t) {
  t.need("VIEW");
  t.need("ASYNC");
  t.take("S");
  return t.take("G") ? make(kFence, encode(FenceScope::kDevice), {}, {}) : no_operation();
}

constexpr Rule kAsynchronousRules[] = {
    {"SYNCS", use_mbarrier},
    {"ARRIVES", arrive_after_copies},
    {"STAS", store_and_signal},
    {"REDAS", store_and_signal},
    {"UBLKCP", copy_bytes},
    {"UBLKRED", copy_bytes},
    {"UBLKPF", prefetch_bytes},
    {"UTMALDG", copy_tensor<BulkRoute::kLoad>},
    {"UTMASTG", copy_tensor<BulkRoute::kStore>},
    {"UTMAREDG", copy_tensor<BulkRoute::kStore>},
    {"UTMAPF", copy_tensor<BulkRoute::kPrefetch>},
    {"UTMACCTL", control_map_cache},
    {"FENCE", fence_proxies},
};

}  // namespace

std::span<const Rule> asynchronous_rules() { return kAsynchronousRules; }

}  // namespace heddle::sass
