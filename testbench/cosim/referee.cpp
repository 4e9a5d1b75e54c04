#include "testbench/cosim/referee.h"

#include <cerrno>
#include <cstdio>
#include <fmt/core.h>
#include <utility>

#include "heddle/async_messages.h"
#include "isa/machine/fault.h"
#include "isa/support/error.h"
#include "systemc/kernel/deferred_error.h"
#include "systemc/sm/sm_monitor.h"

namespace heddle {
namespace {

// More than the longest sleep, at any clock.
constexpr Cycle kLongPatience = 8'000'000;

// Takes the first free name, so that neither an earlier failure nor another process's is replaced.
std::string claim_waveform() {
  for (unsigned number = 1;; ++number) {
    const std::string path =
        number == 1 ? "heddle-failure.vcd" : fmt::format("heddle-failure-{}.vcd", number);
    std::FILE* const file = std::fopen(path.c_str(), "wxe");
    if (file != nullptr) std::fclose(file);
    if (file != nullptr || errno != EEXIST) return path;
  }
}

std::string describe(const Site& site, const SmMonitor* monitor) {
  if (!site.warp) return "";
  if (monitor == nullptr)
    return fmt::format("\n  in warp slot {}{}", *site.warp,
                       site.pc ? fmt::format(", at pc {}", *site.pc) : "");
  if ((monitor->live_warps() & bit(*site.warp)) == 0) return "";
  const WarpIdentity& warp = monitor->identity(*site.warp);
  const Kernel& kernel = *warp.launch->kernel;
  std::string text = fmt::format("\n  in kernel {}, block ({},{},{}), warp {} (slot {} of SM {})",
                                 kernel.name, warp.block_index.x, warp.block_index.y, warp.block_index.z,
                                 warp.warp_in_block, warp.warp_slot, warp.sm);
  if (!site.pc || *site.pc >= kernel.code.size()) return text;
  const Origin& origin = kernel.origins[kernel.code[*site.pc].origin];
  if (origin.ptx_line != 0)
    text += fmt::format("\n  at {}:{}: {}", kernel.ptx_file, origin.ptx_line, origin.ptx_text);
  if (!origin.sass_text.empty()) text += fmt::format("\n  at {}: {}", origin.sass_address, origin.sass_text);
  return text;
}

bool agree(const Bits& model, const Bits& item, const Bits& mask) {
  for (std::size_t word = 0; word < model.size(); ++word) {
    if (((model[word] ^ item[word]) & mask[word]) != 0) return false;
  }
  return true;
}

const char* fault_of(const LineRequest& line, const BlockKind& kind) {
  const bool is_atomic = line.op == LineOp::kAtomic || line.op == LineOp::kReduce;
  if (line.op != LineOp::kRead && !kind.writes_lines) return "that is no read";
  if (line.op == LineOp::kFence) return kind.name == "l1" ? nullptr : "whose op is fence";
  if (line.address % kLineBytes != 0) return "whose address is not a multiple of 128";
  if (line.sectors == 0) return "with no bit set in its sectors";
  if (is_atomic && (line.atomic_bytes < 2 || !std::has_single_bit(line.atomic_bytes)))
    return "whose atomic_bytes is not 2, 4, 8 or 16";
  return nullptr;
}

}  // namespace

Referee::Referee(const BlockKind& kind, const DesignSource& source, std::string name, const BlockPlace& place,
                 std::uint64_t period_ps, bool is_compared)
    : kind_(kind),
      ports_(kind.ports()),
      source_(source),
      place_{std::move(name), place.index},
      leaves_waveform_(is_compared || !source.is_trusted),
      monitor_(place.monitor),
      period_ps_(period_ps),
      ledger_(kind, place.monitor),
      history_(ports_) {
  if (source.is_module) design();
}

Design& Referee::design() const {
  if (!design_) design_ = source_.make(place_);
  return *design_;
}

void Referee::reset() {
  if (design_) design_->reset();
  ledger_ = Ledger(kind_, monitor_);
  is_started_ = false;
  stuck_since_ = kNever;
  latest_ = waiting_ = last_sent_ = {};
}

bool Referee::wants_edge(Cycle now, const Frame& pins) const {
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (ports_[port].is_output ? !pins[port].ready : pins[port].valid != 0) return true;
  }
  return runs_on(now - 1);
}

bool Referee::runs_on(Cycle now) const {
  if (!is_started_) return false;
  if (now < clock_until_) return true;
  if (design_->may_stop()) return design_->is_active();
  return now < last_traffic_ + kPatience || ledger_.has(Duty::Kind::kOwedLater);
}

// The edges that a freely running clock would have had while it rested are made up for. So are those that a
// design asks for after its reset, say to clear a RAM.
Edge Referee::edge_at(Cycle now, const Frame& inputs) const {
  return {now, design().may_stop() && is_started_ ? 0 : now - 1 - last_edge_, &inputs};
}

void Referee::foresee(Cycle now, const Frame& inputs) { design().foresee(edge_at(now, inputs)); }

void Referee::take_edge(Cycle now, const Frame& inputs, Frame& outputs) {
  Edge edge = edge_at(now, inputs);
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (!ports_[port].is_output && inputs[port].valid != 0) last_traffic_ = now;
  }
  // The idle edges of a free clock would push what led to a hang out of the waveform.
  edge.is_memorable = leaves_waveform_ && (design_->may_stop() || now <= last_traffic_ + 2);
  const bool keeps_history = edge.is_memorable && !design_->keeps_history();
  now_ = last_edge_ = now;
  is_started_ = true;
  if (keeps_history) history_.note_inputs(now, inputs);
  try {
    design_->take(edge, outputs);
  } catch (const DesignFault& fault) {
    if (!latest_.warp) note_latest(inputs);
    fail(fault.what(), latest_);
  }
  if (keeps_history) history_.note_outputs(outputs);

  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (!ports_[port].is_output || (outputs[port].valid == 0 && inputs[port].ready)) continue;
    last_traffic_ = now;
    // One edge takes valid low. A stream's writer needs another to see that the item has left the skid.
    clock_until_ = std::max(clock_until_, now + (ports_[port].is_stream ? 2 : 1));
    has_had_work_ = true;
  }
}

// An item that stays in a skid register is not being worked on yet.
void Referee::note_latest(const Frame& pins) {
  for (unsigned port = 0; port < ports_.size(); ++port) {
    const PortPins& input = pins[port];
    if (ports_[port].is_output) continue;
    if (input.moved != 0) {
      const Site site = ledger_.site_of(port, input.data[std::countr_zero(input.moved)]);
      if (site.pc || (site.warp && !latest_.pc)) (ports_[port].is_stream ? waiting_ : latest_) = site;
    }
    if (ports_[port].is_stream && input.ready && waiting_.warp && !ledger_.ends_a_wait(port))
      latest_ = std::exchange(waiting_, {});
  }
}

void Referee::compare(Cycle now, const Frame& model, const Frame& outputs, const MaskOf& mask_of) {
  now_ = now;
  ledger_.book_inputs(model);
  // Streams come first, since a bus often only tells of what was sent on one.
  for (const bool streams : {true, false}) {
    for (unsigned port = 0; port < ports_.size(); ++port) {
      if (!ports_[port].is_output || ports_[port].is_stream != streams) continue;
      if ((model[port].valid | outputs[port].valid) == 0) continue;
      compare_items(port, model[port], outputs[port], mask_of);
      check_order(port, outputs[port]);
    }
  }
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (ports_[port].is_output || model[port].ready == outputs[port].ready) continue;
    const Site site = model[port].valid != 0 ? ledger_.site_of(port, model[port].data[0]) : waiting_;
    differ(design().name_of(port, 0, "ready"), model[port].ready, outputs[port].ready,
           site.warp ? site : latest_);
  }
  ledger_.book_outputs(model);
  note_latest(model);
}

// The items of a bus may be in any slots.
void Referee::compare_items(unsigned port, const PortPins& model, const PortPins& outputs,
                            const MaskOf& mask_of) {
  std::uint64_t wanted = model.valid, given = outputs.valid;
  const auto pair_off = [&](unsigned slot, auto agrees) {
    for (unsigned other : SetBits(given)) {
      if (!agrees(outputs.data[other])) continue;
      wanted &= ~bit(slot), given &= ~bit(other);
      return;
    }
  };
  for (unsigned slot : SetBits(wanted))
    pair_off(slot, [&](const Bits& item) { return item == model.data[slot]; });
  for (unsigned slot : SetBits(given != 0 ? wanted : 0)) {
    const Bits mask = mask_of(port, slot);
    pair_off(slot, [&](const Bits& item) { return agree(model.data[slot], item, mask); });
  }
  if ((wanted | given) == 0) return;

  const auto site = [&](const Bits& item, std::uint64_t warps = 0) {
    const Site found = ledger_.site_of(port, item, warps);
    return found.warp ? found : latest_;
  };
  const unsigned slot = std::countr_zero(wanted), other = std::countr_zero(given);
  if (wanted == 0 || given == 0) {
    differ(design().name_of(port, given != 0 ? other : 0, "valid"), model.valid, outputs.valid,
           site(given != 0 ? outputs.data[other] : model.data[slot]));
  }
  const Bits mask = mask_of(port, slot);
  for (const Leaf& leaf : leaves_of(*ports_[port].bundle)) {
    const std::uint64_t expected = leaf.of(model.data[slot]), found = leaf.of(outputs.data[other]);
    if (((expected ^ found) & leaf.of(mask)) == 0) continue;
    differ(design().name_of(port, other, leaf), expected, found, site(model.data[slot], expected ^ found));
  }
}

void Referee::check(const Frame& pins) {
  ledger_.book_inputs(pins);
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (!ports_[port].is_output || pins[port].moved == 0) continue;
    last_output_ = now_;
    if (source_.is_trusted) continue;
    for (unsigned slot : SetBits(pins[port].moved)) check_item(port, slot, pins[port].data[slot]);
    check_order(port, pins[port]);
    const Site site = ledger_.site_of(port, pins[port].data[std::countr_zero(pins[port].moved)]);
    last_sent_ = site.warp ? site : latest_;
  }
  if (const std::optional<Ledger::Breach> breach = ledger_.book_outputs(pins)) {
    const Site site = ledger_.site_of(breach->port, pins[breach->port].data[breach->slot]);
    fail(fmt::format("raised {} for {}", design_->name_of(breach->port, breach->slot, "valid"), breach->what),
         site.warp ? site : latest_);
  }
  if (const std::optional<Ledger::Debt> late = ledger_.overdue()) fail(late->what, late->site);
  if (ledger_.has(Duty::Kind::kOwedAtOnce)) clock_until_ = std::max(clock_until_, now_ + 1);
  note_latest(pins);
}

// Readers take a bus's items from slot 0 up, which for one warp's instructions must be their order.
void Referee::check_order(unsigned port, const PortPins& outputs) const {
  const Layout& layout = *ports_[port].bundle;
  if (count_ones(outputs.valid) < 2 ||
      (&layout != &layout_of<Issued>() && &layout != &layout_of<Operation>()))
    return;
  const Leaf &warp = *find_leaf(layout, "warp"), &serial = *find_leaf(layout, "serial");
  for (unsigned slot : SetBits(outputs.valid)) {
    for (unsigned lower : SetBits(outputs.valid & low_bits(slot))) {
      const Bits &first = outputs.data[lower], &second = outputs.data[slot];
      if (warp.of(first) != warp.of(second) ||
          static_cast<std::int32_t>(serial.of(second) - serial.of(first)) >= 0)
        continue;
      fail(fmt::format("has two instructions of one warp on {}, and the later one in the lower slot",
                       ports_[port].name),
           ledger_.site_of(port, first));
    }
  }
}

void Referee::check_item(unsigned port, unsigned slot, const Bits& item) const {
  const Layout& layout = *ports_[port].bundle;
  if (&layout == &layout_of<LineRequest>()) {
    LineRequest line;
    unpack_loosely(layout, item, &line);
    if (const char* fault = fault_of(line, kind_))
      fail(fmt::format("sent a request for line {:#x} {}", line.address, fault), latest_);
  }
  if (&layout == &layout_of<ClusterPacket>()) {
    ClusterPacket packet;
    unpack_loosely(layout, item, &packet);
    if (const unsigned sm = std::max(packet.to_sm, packet.from_sm); sm >= source_.sms)
      fail(fmt::format("sent a packet on {} that names SM {}, which the chip lacks", ports_[port].name, sm),
           latest_);
  }
  const Leaf* warp = &layout != &layout_of<WarpStart>() ? find_leaf(layout, "warp") : nullptr;
  if (warp != nullptr && monitor_ != nullptr && (monitor_->live_warps() & bit(warp->of(item))) == 0) {
    fail(fmt::format("raised {} for warp slot {}, which holds no warp", design_->name_of(port, slot, "valid"),
                     warp->of(item)),
         latest_);
  }
}

// What it could be doing, and is not.
std::optional<Ledger::Debt> Referee::debt(const Frame& pins) const {
  std::optional<Ledger::Debt> owed = ledger_.oldest(Duty::Kind::kOwed);
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (ports_[port].is_output || pins[port].valid == pins[port].moved) continue;
    if (owed && !ledger_.ends_a_wait(port)) continue;
    const Site site = ledger_.site_of(port, pins[port].data[0]);
    owed = {fmt::format("keeps {} low", design_->name_of(port, 0, "ready")), site.warp ? site : latest_};
  }
  return owed ? owed : ledger_.oldest(Duty::Kind::kOwedLater);
}

Cycle Referee::watch(Cycle now, const Frame& pins, const std::function<bool()>& waits_for_others) {
  now_ = now;
  bool moves = last_edge_ == now && ledger_.ended_any(), refuses = false, refuses_answer = false;
  for (unsigned port = 0; port < ports_.size(); ++port) {
    const PortPins& stream = pins[port];
    if (!ports_[port].is_stream) continue;
    if (ports_[port].is_output ? !stream.ready : stream.moved != 0) moves = true;  // or is held up
    if (ports_[port].is_output || stream.valid == stream.moved) continue;
    refuses = true;
    refuses_answer |= ledger_.ends_a_wait(port);
  }
  const bool owes = refuses || ledger_.has(Duty::Kind::kOwed) || ledger_.has(Duty::Kind::kOwedLater);
  has_had_work_ |= owes;
  if (moves || !owes || (!refuses_answer && (ledger_.has(Duty::Kind::kAwaited) || waits_for_others())))
    return stuck_since_ = kNever;

  stuck_since_ = std::min(stuck_since_, now);
  const Cycle deadline = stuck_since_ + (ledger_.has(Duty::Kind::kOwedLater) ? kLongPatience : kPatience);
  if (now < deadline) return deadline;
  const Ledger::Debt owed = *debt(pins);
  const std::string headline =
      fmt::format("{} has hung since cycle {}: it {}", source_.noun, stuck_since_, owed.what);
  throw Deferred<KernelError>(
      "error: " + report(headline, owed.site), [this] { return leave_waveform(); }, FaultKind::kDeadlock);
}

unsigned Referee::suspicion_rank() const {
  if (ledger_.has(Duty::Kind::kOwed)) return 3;
  return ledger_.has(Duty::Kind::kMayBeOwed) ? 2 : is_started_;
}

std::string Referee::suspicion() const {
  std::optional<Ledger::Debt> owed = ledger_.oldest(Duty::Kind::kOwed);
  if (!owed) owed = ledger_.oldest(Duty::Kind::kMayBeOwed);
  if (!owed) owed = {fmt::format("has sent nothing since cycle {}", last_output_), latest_};
  return report(fmt::format("{} may be the cause: it {}", source_.noun, owed->what), owed->site) +
         leave_waveform();
}

std::string Referee::report(const std::string& headline, const Site& site) const {
  return fmt::format("cycle {}: {}: {}{}", now_, place_.name, headline, describe(site, monitor_));
}

std::string Referee::leave_waveform() const {
  std::string text;
  if (!leaves_waveform_) return text;
  const std::string waveform = claim_waveform();
  try {
    if (design().keeps_history()) {
      design_->write_history(waveform, place_.name, period_ps_);
    } else {
      history_.write_vcd(waveform, place_.name, period_ps_);
    }
    text += fmt::format("\n  note: {} has {}'s ports up to this cycle", waveform, source_.noun);
  } catch (const InputError& error) {
    std::remove(waveform.c_str());
    text += fmt::format("\n  note: no waveform was written: {}", error.what());
  }
  if (monitor_ == nullptr || source_.is_module) return text;
  return text + fmt::format(
                    "\n  note: for the signals inside it, run again with --vcd FILE --trace-sm {} "
                    "--trace-cycles {}:",
                    place_.index, last_traffic_ - std::min<Cycle>(last_traffic_, FrameHistory::kEdges));
}

void Referee::differ(const std::string& signal, std::uint64_t model, std::uint64_t design,
                     const Site& site) const {
  const std::string label = source_.noun.substr(source_.noun.rfind(' ') + 1) + ":";
  fail(
      fmt::format("and the model differ on {}\n  model:   {:#x}\n  {:8} {:#x}", signal, model, label, design),
      site);
}

void Referee::fail(const std::string& what, const Site& site) const {
  throw Deferred<MismatchError>("error: " + report(source_.noun + " " + what, site),
                                [this] { return leave_waveform(); });
}

void Referee::blame(Cycle now, const std::string& what) {
  now_ = now;
  fail(what, last_sent_);
}

}  // namespace heddle
