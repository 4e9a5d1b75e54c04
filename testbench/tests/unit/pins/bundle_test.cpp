#include <gmock/gmock.h>
#include <heddle/modules.h>
#include <random>
#include <sstream>

// A user's bundles, in a namespace of their own.
namespace shop {

using heddle::operator==, heddle::operator<<, heddle::sc_trace;  // NOLINT(misc-unused-using-decls)

enum class Size : std::uint8_t { kSmall, kMedium, kLarge };

struct Item {
  std::uint8_t count = 0;
  Size size = Size::kSmall;

  static constexpr void fields(auto& self, auto visit) {
    visit("count", self.count, 3), visit("size", self.size);
  }
};

struct Order {
  bool urgent = false;
  std::array<Item, 2> items{};
  std::uint64_t address = 0;
  std::array<std::uint16_t, 2> note{};

  static constexpr void fields(auto& self, auto visit) {
    visit("urgent", self.urgent), visit("items", self.items);
    visit("address", self.address, 40), visit("note", self.note);
  }
};

struct Shelf {
  std::array<std::array<std::uint8_t, 4>, 2> cells{};
  std::array<std::array<Item, 2>, 2> stacks{};
  std::array<bool, 3> lamps{};
  std::int16_t tilt = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("cells", self.cells, 4), visit("stacks", self.stacks);
    visit("lamps", self.lamps), visit("tilt", self.tilt, 12);
  }
};

struct Oversold {
  std::uint8_t count = 0;

  static constexpr void fields(auto& self, auto visit) { visit("count", self.count, 9); }
};

}  // namespace shop

template <>
inline constexpr auto heddle::kValueNames<shop::Size> =
    std::to_array<std::string_view>({"small", "medium", "large"});

namespace heddle::test {
namespace {

constexpr shop::Order kOrder{true, {{{5, shop::Size::kLarge}, {1}}}, 0x80'0000'0001, {0xab, 3}};

TEST(Bundle, PacksItsFirstFieldLowest) {
  EXPECT_EQ(layout_of<shop::Order>().width, 1 + 2 * 5 + 40 + 32);
  const std::uint64_t low = 1 | 5 << 1 | 2 << 4 | 1 << 6 | kOrder.address << 11 | std::uint64_t{0xab} << 51;
  EXPECT_THAT(pack(kOrder), testing::ElementsAre(low & 0xffff'ffff, low >> 32, 3 << 3));
  EXPECT_EQ(unpack<shop::Order>(pack(kOrder)), kOrder);
}

TEST(Bundle, RefusesValuesAndBitsThatItCannotHold) {
  const auto refusal = [](const char* text) {
    return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text));
  };
  EXPECT_THAT([] { pack(shop::Item{.count = 8}); }, refusal("Item.count is 8, which does not fit in 3 bits"));
  EXPECT_THAT([] { unpack<shop::Item>(Bits{3 << 3}); },
              refusal("Item.size is 3, which is none of its values"));
  EXPECT_THAT([] { unpack<shop::Order>(Bits(2)); }, refusal("83 bits, but only 64"));
}

TEST(Bundle, AListOfListsKeepsEveryItem) {
  EXPECT_EQ(layout_of<shop::Shelf>().width, 8 * 4 + 4 * 5 + 3 + 12);
  shop::Shelf shelf;
  shelf.lamps[2] = true;
  shelf.stacks[1][1].count = 3;
  EXPECT_THAT(compare(shelf, {}), testing::Optional(testing::FieldsAre("stacks[3].count", "3", "0")));
  shelf.cells[1][2] = 7;
  EXPECT_THAT(pack(shelf), testing::ElementsAre(7 << 24, 3 << 15 | 1 << 22, 0));
  EXPECT_EQ(unpack<shop::Shelf>(pack(shelf)).cells, shelf.cells);
}

TEST(Bundle, ASignedFieldHoldsItsWholeRangeAndNoMore) {
  for (const std::int16_t tilt : {-2048, -1, 0, 2047})
    EXPECT_EQ(unpack<shop::Shelf>(pack(shop::Shelf{.tilt = tilt})).tilt, tilt);
  for (const std::int16_t tilt : {-32768, -2049, 2048, 4095}) {
    EXPECT_THAT([=] { pack(shop::Shelf{.tilt = tilt}); },
                testing::ThrowsMessage<std::runtime_error>("Shelf.tilt is " + std::to_string(tilt) +
                                                           ", which does not fit in 12 bits"));
  }
  EXPECT_THAT((std::ostringstream() << shop::Shelf{.tilt = -5}).str(), testing::EndsWith("tilt=-5}"));
}

TEST(Bundle, AWidthThatTheMemberCannotHoldIsRefused) {
  EXPECT_THAT(layout_of<shop::Oversold>,
              testing::ThrowsMessage<std::logic_error>(
                  "Oversold.count is listed with 9 bits, but its type has only 8"));
}

TEST(Bundle, NamesTheFirstFieldThatDiffers) {
  shop::Order other = kOrder;
  EXPECT_FALSE(compare(kOrder, other));
  other.note[1] = 200;
  EXPECT_THAT(compare(kOrder, other), testing::Optional(testing::FieldsAre("note[1]", "3", "0xc8")));
  other.items[1].size = shop::Size::kMedium;
  EXPECT_THAT(compare(kOrder, other),
              testing::Optional(testing::FieldsAre("items[1].size", "small", "medium")));
}

TEST(Bundle, PrintsEachFieldByName) {
  EXPECT_EQ(
      (std::ostringstream() << kOrder).str(),
      "{urgent=1 items=[{count=5 size=large} {count=1 size=small}] address=0x8000000001 note=[0xab 3]}");
}

TEST(Bundle, OfAUserIsTheValueOfASignal) {
  Wire<shop::Order> wire;
  wire.send(kOrder);
  sc_core::sc_start(1, sc_core::SC_NS);
  EXPECT_THAT(wire.item(), testing::Optional(kOrder));
  wire.idle();
  sc_core::sc_start(1, sc_core::SC_NS);
  EXPECT_FALSE(wire.item());
}

// Lists its members by the numbers that it is given.
template <unsigned... Members>
struct Listing {
  std::uint32_t word = 0;
  std::array<std::uint8_t, 3> list{};
  Warps inner;

  static constexpr void fields(auto& self, auto visit) {
    (visit("field", std::get<Members>(std::tie(self.word, self.list, self.inner))), ...);
  }
};

// CMakeLists.txt has the tests that such a bundle does not compile.
TEST(Bundle, AFieldLeftOutOfItsListOrListedTwiceIsCaught) {
  EXPECT_TRUE((lists_every_member<Listing<0, 1, 2>>()));
  EXPECT_TRUE((lists_every_member<Listing<2, 0, 1>>()));
  EXPECT_FALSE((lists_every_member<Listing<1, 2>>()));
  EXPECT_FALSE((lists_every_member<Listing<0, 2>>()));
  EXPECT_FALSE((lists_every_member<Listing<0, 1>>()));
  EXPECT_FALSE((lists_every_member<Listing<0, 1, 1>>()));
  EXPECT_FALSE((lists_every_member<Listing<0, 1, 2, 2>>()));
}

// Every bit that is not an enum's can be flipped, comes back as it went, and makes the bundle differ.
template <class T>
void check_round_trips() {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const Layout& layout = layout_of<T>();
  Bits bits = pack(T{});
  T last{};
  unsigned flipped = 0;
  for (unsigned round = 0; round < 400; ++round) {
    const unsigned bit = round < std::min(layout.width, 200U) ? round : random() % layout.width;
    Bits next = bits;
    next[bit / 32] ^= 1U << bit % 32;
    try {
      const T bundle = unpack<T>(next);
      ASSERT_EQ(pack(bundle), next) << layout.name << ", bit " << bit;
      ASSERT_TRUE(!(bundle == last) && compare(bundle, last)) << layout.name << ", bit " << bit;
      bits = next, last = bundle, ++flipped;
    } catch (const std::runtime_error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("none of its values"));
    }
  }
  EXPECT_GT(flipped, 350) << layout.name;
}

TEST(Bundle, EveryMessageOfTheSmSurvivesPacking) {
  []<class... T>(std::tuple<T...>*) {
    (check_round_trips<T>(), ...);
  }(static_cast<std::tuple<Activity, BarrierRequest, BlockEnd, BlockStart, ClusterPacket, DecodeGroup,
                           FaultReport, FenceToken, FetchGroup, Issued, LineReply, LineRequest, LsuEvent,
                           LsuRequest, LsuResult, Operation, ReadyWarps, Redirect, Result, Retire, RunValues,
                           SavedContext, Warps, WarpStart, WarpStep>*>(nullptr));
}

}  // namespace
}  // namespace heddle::test
