#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <memory_resource>
#include <tuple>
#include <vector>

#include "heddle/block_messages.h"
#include "systemc/kernel/channels.h"

namespace heddle {

// Builds blocks on one clock, joins their ports by light channels, and owns both. PinNetlist has the same
// functions, so one description of an SM serves for either.
class Netlist {
 public:
  using Ends = Channels;

  // Only with `notes_links` can it answer joins().
  explicit Netlist(ClockGroup& clock, bool notes_links = false) : clock_(clock), notes_links_(notes_links) {}

  // Sees each block before its ports are bound.
  std::function<void(Block&, const char* name)> on_add;

  // `make(name, clock)` returns the block, which is also left in `block`.
  template <template <class> class Ports, class Part>
  Ports<Ends>& add(Part*& block, const char* name, auto make) {
    std::unique_ptr<Part> made = make(name, clock_);
    block = made.get();
    block->keep_members_warm(block + 1);
    if (on_add) on_add(*block, name);
    blocks_.push_back(std::move(made));
    return *block;
  }

  // The writers' slots together are those of each reader.
  template <class... Writers, class Reader, class... Readers>
  void bus(std::tuple<Writers&...> writers, Reader& reader, Readers&... readers) {
    using Message = typename Reader::Message;
    constexpr unsigned kSlots = (Writers::kSlots + ...);
    static_assert(Reader::kSlots == kSlots && ((Readers::kSlots == kSlots) && ...));
    Bus<Message>* bus = nullptr;
    if constexpr (std::is_same_v<Message, SavedContext>) {
      bus = &own<Bus<Message>>(kSlots);  // large, and seldom used
    } else {
      bus = &own<CompactBus<Message, kSlots>>();
    }
    std::apply(
        [&](auto&... ports) {
          connect(*bus, ports..., reader, readers...);
          (note_links(ports, reader, readers...), ...);
        },
        writers);
    bus->keep_warm();
  }

  void stream(auto& writer, auto& reader) {
    connect(own<decltype(writer.make_queue())>(writer.make_queue()), writer, reader);
    note_links(writer, reader);
  }

  // For a stream to or from a block outside.
  static auto& export_input(auto& port) { return port; }
  static auto& export_output(auto& port) { return port; }

  std::vector<ClockGroup*> groups() const { return {&clock_}; }
  // Whether a channel leads from one block to the other.
  bool joins(std::string_view writer, std::string_view reader) const {
    return std::ranges::any_of(links_, [&](const auto& link) {
      return link.first->basename() == writer && link.second->basename() == reader;
    });
  }

 private:
  static constexpr std::size_t kUsualChannelBytes = 28 << 10;

  void note_links(const PortBase& writer, const auto&... readers) {
    if (notes_links_) (links_.emplace_back(&writer.owner(), &readers.owner()), ...);
  }

  template <class Channel>
  Channel& own(auto&&... arguments) {
    void* place = channel_storage_.allocate(sizeof(Channel), alignof(Channel));
    auto* channel = new (place) Channel(std::forward<decltype(arguments)>(arguments)...);
    channels_.emplace_back(channel, [](void* owned) { std::destroy_at(static_cast<Channel*>(owned)); });
    return *channel;
  }

  ClockGroup& clock_;
  bool notes_links_;
  std::vector<std::unique_ptr<Block>> blocks_;
  // A chip has ten thousand channels, and to allocate each by itself would slow every start.
  std::pmr::monotonic_buffer_resource channel_storage_{kUsualChannelBytes};
  std::vector<std::unique_ptr<void, void (*)(void*)>> channels_;
  std::vector<std::pair<const Block*, const Block*>> links_;
};

}  // namespace heddle
