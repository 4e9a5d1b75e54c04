// Each module of the Verilog load/store unit alone, at its pins, from random register values.

#include <algorithm>
#include <bitset>
#include <gtest/gtest.h>
#include <map>

#include "heddle/memory_messages.h"
#include "systemc/config/lsu_config.h"
#include "testbench/cosim/rtl_instance.h"
#include "testbench/tests/rtl/support/design_under_test.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_lsu_bank, heddle_rtl_heddle_lsu_bank_arbiter,
    heddle_rtl_heddle_lsu_bank_update, heddle_rtl_heddle_lsu_coalescer, heddle_rtl_heddle_lsu_control,
    heddle_rtl_heddle_lsu_copy_aligner, heddle_rtl_heddle_lsu_copy_splitter, heddle_rtl_heddle_lsu_decoder,
    heddle_rtl_heddle_lsu_gatherer, heddle_rtl_heddle_lsu_load_extractor, heddle_rtl_heddle_lsu_shared_memory,
    heddle_rtl_heddle_lsu_store_aligner, heddle_rtl_heddle_lsu_tracker;

namespace heddle::test {
namespace {

using Bytes = std::array<std::uint8_t, kWarpSize>;
using Halves = std::array<std::uint16_t, kWarpSize>;
using Enables = std::bitset<kLineBytes>;

template <class T, unsigned Width>
T as(const RtlOut<Width>& pin) {
  T value;
  pin.read(value);
  return value;
}

// An array whose element i is first + i * step.
template <class Array>
Array ramp(std::uint64_t first, std::uint64_t step) {
  Array values;
  for (unsigned index = 0; index < values.size(); ++index) values[index] = first + index * step;
  return values;
}

class Module : public testing::Test {
 protected:
  Module(const char* top, const HeddleRtlApi& builtin) : rtl(design_under_test(top, builtin), seed) {}

  void SetUp() override { rtl.check_ports(); }
  void TearDown() override {
    if (!HasFailure()) return;
    const std::string path =
        testing::UnitTest::GetInstance()->current_test_info()->name() + std::string(".vcd");
    rtl.write_history(path, "module", 1000);
    std::cout << "HEDDLE_SEED=" << seed << "; see " << path << "\n";
  }
  void settle() {
    rtl.settle();
    rtl.remember(++steps);
  }
  void cycle() {
    settle();
    rtl.clock();
  }
  template <class Array>
  Array noise() {
    Array values;
    random.fill(values);
    return values;
  }
  LsuRows noisy_rows() { return {noise<Row>(), noise<Row>(), noise<Row>(), noise<Row>()}; }
  Bytes aligned_offsets(unsigned bytes) {
    Bytes offsets;
    for (std::uint8_t& offset : offsets) offset = random.below(kLineBytes / bytes) * bytes;
    return offsets;
  }

  const unsigned seed = setting("HEDDLE_SEED", 1);
  Random random{seed};
  RtlInstance rtl;
  std::uint64_t steps = 0;
};

struct Decoder : Module {
  Decoder() : Module("heddle_lsu_decoder", heddle_rtl_heddle_lsu_decoder) {}

  void decode(AccessKind access, Space where, unsigned size, const LaneAddresses& at,
              LaneMask active = kAllLanes) {
    kind.set(access), space.set(where), bytes.set(size), lanes.set(active), addresses.write(at), take.set(1);
    cycle();
  }

  RtlIn<> take{rtl, "take_i"}, sign_extend{rtl, "sign_extend_i"}, transpose{rtl, "transpose_i"};
  RtlIn<2> space{rtl, "space_i"}, cache{rtl, "cache_i"};
  RtlIn<3> kind{rtl, "kind_i"}, atomic_type{rtl, "atomic_type_i"};
  RtlIn<4> atomic_op{rtl, "atomic_op_i"};
  RtlIn<5> bytes{rtl, "bytes_i"};
  RtlIn<8> tag{rtl, "tag_i"};
  RtlIn<18> shared_base{rtl, "shared_base_i"};
  RtlIn<32> lanes{rtl, "lanes_i"};
  RtlIn<64> local_base{rtl, "local_base_i"};
  RtlIn<2048> addresses{rtl, "addresses_i"};
  RtlIn<4096> data{rtl, "data_i"};
  RtlOut<32> shared{rtl, "shared_lanes_o"}, line{rtl, "line_lanes_o"}, local{rtl, "local_lanes_o"};
  RtlOut<32> misaligned{rtl, "misaligned_o"};
  RtlOut<256> offsets{rtl, "offsets_o"}, copy_bytes{rtl, "copy_bytes_o"};
  RtlOut<512> words{rtl, "shared_words_o"};
  RtlOut<2048> line_addresses{rtl, "line_addresses_o"};
  RtlOut<4096> held_data{rtl, "data_o"};
};

TEST_F(Decoder, SortsGenericLanesIntoSpacesAndHoldsThem) {
  shared_base.set(0x30);
  decode(
      AccessKind::kLoad, Space::kGeneric, 2,
      {0x1'0000'0046, std::uint64_t{kSharedWindow} << 32 | 0x112, std::uint64_t{kLocalWindow} << 32 | 0x0e},
      0b111);
  take.set(0), lanes.set(0), addresses.write(noise<LaneAddresses>());
  cycle();
  EXPECT_EQ(*shared, 0b010);
  EXPECT_EQ(*line, 0b101);
  EXPECT_EQ(*local, 0b100);
  EXPECT_EQ(as<Halves>(words)[1], 0x142 / 4);
  EXPECT_EQ(as<LaneAddresses>(line_addresses)[0], 0x1'0000'0046);
  EXPECT_EQ(as<LaneAddresses>(line_addresses)[2], 3 * 128 + 2 * 4 + 2);
  EXPECT_EQ(as<std::uint32_t>(offsets) & 0xffffff, 0x0a'42'46);
}

TEST_F(Decoder, FindsMisalignedLanesAtEveryWidth) {
  for (const Space where : {Space::kGlobal, Space::kShared, Space::kLocal}) {
    for (const auto& [size, expected] :
         std::map<unsigned, LaneMask>{{1, 0}, {2, 0xaaaa}, {4, 0xeeee}, {8, 0xfefe}, {16, 0xfffe}}) {
      decode(AccessKind::kStore, where, size, ramp<LaneAddresses>(0, 1), 0xffff);
      EXPECT_EQ(*misaligned, expected);
      EXPECT_EQ(*shared | *line | *local, expected == 0 ? 0xffff : 0);
    }
  }
}

TEST_F(Decoder, ACopyReadsAtMostItsSizeAndZeroLanesOnlyWrite) {
  data.write(LsuRows{ramp<Row>(64, 8), Row{{0, 3, 8, 9, 32}}});
  decode(AccessKind::kCopyAsync, Space::kGlobal, 8, {1, 8, 16, 24, 32}, 0b11111);
  EXPECT_EQ(*shared, 0b00001);
  EXPECT_EQ(*line, 0b11110);
  EXPECT_EQ(as<Bytes>(copy_bytes), (Bytes{0, 3, 8, 8, 8}));
  EXPECT_EQ(as<Halves>(words)[3], (64 + 24) / 4);
  EXPECT_EQ(as<LsuRows>(held_data), LsuRows{});
}

TEST_F(Decoder, TurnsFragmentsIntoMatrixRows) {
  // Element i of matrix 1 is i.
  data.write(LsuRows{Row{}, ramp<Row>(0x0001'0000, 0x0002'0002)});
  decode(AccessKind::kStoreMatrix, Space::kShared, 8, ramp<LaneAddresses>(0, 16));
  EXPECT_EQ(*shared, 0xffff);
  EXPECT_EQ(as<LsuRows>(held_data)[2][8 + 3], 29 << 16 | 28);
  transpose.set(1);
  cycle();
  EXPECT_EQ(as<LsuRows>(held_data)[2][8 + 3], 43 << 16 | 35);
}

struct Coalescer : Module {
  Coalescer() : Module("heddle_lsu_coalescer", heddle_rtl_heddle_lsu_coalescer) {}

  // The lanes and the sectors of each line request.
  using Requests = std::vector<std::pair<LaneMask, unsigned>>;
  Requests serve(Coalescing how, unsigned log_bytes, const LaneAddresses& at, LaneMask active = kAllLanes) {
    rule.set(how), size.set(log_bytes), addresses.write(at), lanes.set(active);
    Requests requests;
    for (; active != 0 && requests.size() <= kWarpSize; active &= ~*served) {
      pending.set(active);
      settle();
      EXPECT_EQ(*line, at[std::countr_zero(active)] / kLineBytes);
      requests.emplace_back(*served, *sectors);
    }
    return requests;
  }

  RtlIn<> exclusive{rtl, "exclusive_i"};
  RtlIn<2> rule{rtl, "rule_i"};
  RtlIn<3> size{rtl, "size_i"};
  RtlIn<32> lanes{rtl, "lanes_i"}, local_lanes{rtl, "local_lanes_i"}, pending{rtl, "pending_i"};
  RtlIn<2048> addresses{rtl, "addresses_i"};
  RtlOut<4> sectors{rtl, "sectors_o"};
  RtlOut<32> served{rtl, "lanes_o"};
  RtlOut<57> line{rtl, "line_o"};
};

TEST_F(Coalescer, JoinsTheLanesOfALine) {
  EXPECT_EQ(serve(Coalescing::kSectors, 2, ramp<LaneAddresses>(0x1000 + 36, 4)),
            (Requests{{0x007f'ffff, 0b1110}, {0xff80'0000, 0b0011}}));
}

TEST_F(Coalescer, ComparesEveryAddressBitAndTheSpace) {
  for (unsigned position = 0; position < 64; ++position) {
    EXPECT_EQ(serve(Coalescing::kSectors, 0, {0, bit(position)}, 0b11).size(), position < 7 ? 1 : 2)
        << position;
  }
  local_lanes.set(0b10);
  EXPECT_EQ(serve(Coalescing::kSectors, 2, {0, 4}, 0b11).size(), 2);
}

TEST_F(Coalescer, GivesAnAtomicOneLaneAWord) {
  exclusive.set(1);
  EXPECT_EQ(serve(Coalescing::kSectors, 2, {0, 64, 0, 0, 64}, 0b11111),
            (Requests{{0b00011, 0b0101}, {0b10100, 0b0101}, {0b01000, 0b0001}}));
}

TEST_F(Coalescer, KeepsTheHalfWarpRules) {
  const auto in_order = [&](unsigned log_bytes, unsigned first) {
    return serve(Coalescing::kInOrder, log_bytes, ramp<LaneAddresses>(first, 1 << log_bytes));
  };
  EXPECT_EQ(in_order(2, 0), (Requests{{0xffff, 0b0011}, {0xffff'0000, 0b1100}}));
  EXPECT_EQ(in_order(2, 32).size(), 32);
  EXPECT_EQ(in_order(1, 0).size(), 32);
  EXPECT_EQ(in_order(4, 0).size(), 4);
  EXPECT_EQ(serve(Coalescing::kSegments, 2, {32, 64}, 0b11), (Requests{{0b11, 0b1111}}));
  EXPECT_EQ(serve(Coalescing::kSegments, 1, {0, 32, 64}, 0b111),
            (Requests{{0b011, 0b0011}, {0b100, 0b0100}}));
  EXPECT_EQ(serve(Coalescing::kSegments, 0, {0, 32}, 0b11), (Requests{{0b01, 0b0001}, {0b10, 0b0010}}));
}

struct CopySplitter : Module {
  CopySplitter() : Module("heddle_lsu_copy_splitter", heddle_rtl_heddle_lsu_copy_splitter) {}

  RtlIn<1> enable{rtl, "enable_i"};
  RtlIn<32> lanes{rtl, "lanes_i"};
  RtlIn<64> sectors{rtl, "sectors_i"};
  RtlIn<416> places{rtl, "places_i"};
  RtlOut<32> kept{rtl, "lanes_o"};
};

TEST_F(CopySplitter, KeepsTheLanesThatGoWithTheirSectorsFirst) {
  const auto split = [&](bool enabled, LaneMask active, std::uint64_t lane_sectors) {
    enable.set(enabled), lanes.set(active), sectors.write(lane_sectors);
    settle();
    return *kept;
  };
  for (unsigned position = 0; position < 13; ++position) {
    // Only lane 1 has another place.
    places.write(std::array<std::uint32_t, 13>{1U << (13 + position)});
    for (const std::uint64_t sector : {0, 1, 2, 3}) EXPECT_EQ(split(true, 0b111, sector * 0b010101), 0b101);
    EXPECT_EQ(split(true, 0b110, 0), 0b010);
    EXPECT_EQ(split(true, 0b111, 0b000100), 0b111);
    EXPECT_EQ(split(false, 0b111, 0), 0b111);
  }
}

struct Gatherer : Module {
  Gatherer() : Module("heddle_lsu_gatherer", heddle_rtl_heddle_lsu_gatherer) {}

  // The lanes that join lane 0.
  LaneMask gather(unsigned log_bytes, const LaneAddresses& at, LaneMask others) {
    size.set(log_bytes), first_line.set(at[0] / kLineBytes & low_bits(19)), first_lanes.set(1);
    addresses.write(at), pending.set(others);
    settle();
    return *joined;
  }

  RtlIn<3> size{rtl, "size_i"};
  RtlIn<19> first_line{rtl, "first_line_i"};
  RtlIn<32> first_lanes{rtl, "first_lanes_i"}, pending{rtl, "pending_i"};
  RtlIn<2048> addresses{rtl, "addresses_i"};
  RtlOut<12> sectors{rtl, "sectors_o"};
  RtlOut<32> joined{rtl, "lanes_o"};
  RtlOut<96> words{rtl, "words_o"};
};

TEST_F(Gatherer, TakesOneLineFromEachOtherBankOfTags) {
  EXPECT_EQ(gather(2, ramp<LaneAddresses>(0, 132), ~1U), 0b1110);
  // Lines 1 and 4 share a bank.
  EXPECT_EQ(gather(2, {0, 0x84, 0x208, 0x10c}, 0b1110), 0b1010);
  for (unsigned first = 7; first < 40; ++first) {
    for (unsigned second = 7; second < first; ++second) {
      const std::uint64_t line = bit(first) | bit(second);
      EXPECT_EQ(gather(2, {0, line + 4}, 0b10), tag_bank_of(line) != 0 ? 0b10 : 0) << first << " " << second;
    }
  }
}

TEST_F(Gatherer, LeavesOutALineThatNeedsATakenWord) {
  EXPECT_EQ(gather(2, {0, 0x80, 0x84, 0x104, 0x184}, 0b11110), 0b01000);
  EXPECT_EQ(*sectors, 0x010);
}

TEST_F(Gatherer, MarksEveryWordOfAWideValue) {
  using Words = std::array<std::uint32_t, kFurtherLines>;
  gather(3, {0, 0x88}, 0b10);
  EXPECT_EQ(as<Words>(words), (Words{0xc, 0, 0}));
  gather(4, {0, 0xf0, 0x120}, 0b110);
  EXPECT_EQ(as<Words>(words), (Words{0xf000'0000, 0xf00, 0}));
  EXPECT_EQ(*sectors, 0x028);
}

struct BankArbiter : Module {
  BankArbiter() : Module("heddle_lsu_bank_arbiter", heddle_rtl_heddle_lsu_bank_arbiter) {
    bank_mask.set(31), multicast.set(1);
  }

  using Wavefronts = std::vector<LaneMask>;
  Wavefronts serve(unsigned log_bytes, const Halves& at, LaneMask active = kAllLanes) {
    size.set(log_bytes), words.write(at), lanes.set(active);
    Wavefronts wavefronts;
    for (; active != 0 && wavefronts.size() <= kWarpSize; active &= ~*served) {
      pending.set(active);
      settle();
      std::uint32_t wanted = 0;
      for (unsigned lane : SetBits(*served)) {
        for (unsigned word = at[lane]; word < at[lane] + divide_up(1 << log_bytes, 4); ++word) {
          wanted |= 1U << word % 32;
          EXPECT_EQ(as<Halves>(rows)[word % 32], word / 32);
        }
      }
      EXPECT_EQ(*banks, wanted);
      wavefronts.push_back(*served);
    }
    return wavefronts;
  }

  RtlIn<> half_warps{rtl, "half_warps_i"}, multicast{rtl, "multicast_i"}, may_pair{rtl, "may_pair_i"};
  RtlIn<> exclusive{rtl, "exclusive_i"};
  RtlIn<3> size{rtl, "size_i"};
  RtlIn<5> bank_mask{rtl, "bank_mask_i"};
  RtlIn<32> lanes{rtl, "lanes_i"}, pending{rtl, "pending_i"};
  RtlIn<512> words{rtl, "words_i"};
  RtlOut<32> served{rtl, "lanes_o"}, banks{rtl, "banks_o"};
  RtlOut<512> rows{rtl, "rows_o"};
};

TEST_F(BankArbiter, ServesEachBanksLowestLaneAndThoseWithItsWord) {
  EXPECT_EQ(serve(2, ramp<Halves>(0x8003, 1)), Wavefronts{kAllLanes});
  EXPECT_EQ(serve(2, ramp<Halves>(0, 2)), (Wavefronts{0xffff, 0xffff'0000}));
  EXPECT_EQ(serve(2, {0, 0x8000, 0, 1, 1}, 0b11111), (Wavefronts{0b11101, 0b00010}));
  exclusive.set(1);
  EXPECT_EQ(serve(2, {0, 0, 1}, 0b111), (Wavefronts{0b101, 0b010}));
}

TEST_F(BankArbiter, DoublesTheGroupsOfPairedLoads) {
  const auto sharing = [](unsigned distance) {
    Halves at;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) at[lane] = std::min(lane, lane ^ distance) % 8 * 4;
    return at;
  };
  EXPECT_EQ(serve(4, sharing(1)).size(), 4);
  may_pair.set(1);
  EXPECT_EQ(serve(4, sharing(1)).size(), 2);
  EXPECT_EQ(serve(4, sharing(2)).size(), 2);
  EXPECT_EQ(serve(4, sharing(3)).size(), 4);
  EXPECT_EQ(serve(3, sharing(1)).size(), 1);
}

TEST_F(BankArbiter, BroadcastsOneWordToAHalfWarpOnSixteenBanks) {
  bank_mask.set(15), half_warps.set(1), multicast.set(0);
  EXPECT_EQ(serve(2, ramp<Halves>(0, 1)), (Wavefronts{0xffff, 0xffff'0000}));
  EXPECT_EQ(serve(2, {0, 0, 1, 1, 16}, 0b11111), (Wavefronts{0b00111, 0b11000}));
}

struct StoreAligner : Module {
  StoreAligner() : Module("heddle_lsu_store_aligner", heddle_rtl_heddle_lsu_store_aligner) {}

  RtlIn<2> first_row{rtl, "first_row_i"};
  RtlIn<3> size{rtl, "size_i"};
  RtlIn<32> lanes{rtl, "lanes_i"};
  RtlIn<256> offsets{rtl, "offsets_i"};
  RtlIn<4096> data{rtl, "data_i"};
  RtlOut<128> enables{rtl, "byte_enables_o"};
  RtlOut<1024> line{rtl, "line_o"};
};

TEST_F(StoreAligner, PlacesAndEnablesExactlyTheStoredBytes) {
  for (unsigned round = 0; round < 300; ++round) {
    const unsigned bytes = 1 << round % 5, row = random.below(5 - divide_up(bytes, 4));
    const LaneMask active = random.word() & random.word();
    const Bytes at = aligned_offsets(bytes);
    const LsuRows values = noisy_rows();
    size.set(round % 5), first_row.set(row), lanes.set(active), offsets.write(at), data.write(values);
    settle();
    LineData expected = as<LineData>(line);
    Enables stored;
    for (unsigned lane : SetBits(active)) {
      for (unsigned byte = 0; byte < bytes; ++byte) {
        expected[at[lane] + byte] = values[row + byte / 4][lane] >> byte % 4 * 8;
        stored.set(at[lane] + byte);
      }
    }
    ASSERT_EQ(as<Enables>(enables), stored);
    ASSERT_EQ(as<LineData>(line), expected);
  }
}

struct CopyAligner : Module {
  CopyAligner() : Module("heddle_lsu_copy_aligner", heddle_rtl_heddle_lsu_copy_aligner) {}

  RtlIn<3> size{rtl, "size_i"};
  RtlIn<32> lanes{rtl, "lanes_i"};
  RtlIn<256> offsets{rtl, "offsets_i"}, copy_bytes{rtl, "copy_bytes_i"};
  RtlIn<512> words{rtl, "words_i"};
  RtlIn<1024> source{rtl, "line_i"};
  RtlOut<1024> line{rtl, "line_o"};
};

TEST_F(CopyAligner, MovesTheBytesToReadAndZeroesTheRest) {
  for (unsigned round = 0; round < 200; ++round) {
    const unsigned bytes = 4 << round % 3;
    const LaneMask active = random.word();
    const Bytes from = aligned_offsets(bytes), to = aligned_offsets(bytes);
    const auto reply = noise<LineData>();
    Bytes counts;
    Halves destinations;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      counts[lane] = random.below(bytes + 1);
      destinations[lane] = random.below(2048) * 32 + to[lane] / 4;
    }
    size.set(2 + round % 3), lanes.set(active), offsets.write(from), copy_bytes.write(counts);
    words.write(destinations), source.write(reply);
    settle();
    LineData expected = as<LineData>(line);
    for (unsigned lane : SetBits(active)) {
      for (unsigned byte = 0; byte < bytes; ++byte)
        expected[to[lane] + byte] = byte < counts[lane] ? reply[from[lane] + byte] : 0;
    }
    ASSERT_EQ(as<LineData>(line), expected);
  }
}

struct LoadExtractor : Module {
  LoadExtractor() : Module("heddle_lsu_load_extractor", heddle_rtl_heddle_lsu_load_extractor) {}

  RtlIn<> clear{rtl, "clear_i"}, matrix{rtl, "matrix_i"}, transpose{rtl, "transpose_i"};
  RtlIn<6> format{rtl, "format_i"};  // size, sign_extend, first_row
  RtlIn<32> lanes{rtl, "lanes_i"};
  RtlIn<256> offsets{rtl, "offsets_i"};
  RtlIn<1024> line{rtl, "line_i"};
  RtlOut<4096> data{rtl, "data_o"};
};

TEST_F(LoadExtractor, GathersExtendedValuesAndKeepsTheOtherLanes) {
  LsuRows expected{};
  for (unsigned round = 0; round < 300; ++round) {
    const unsigned bytes = 1 << round % 5, row = bytes == 4 ? random.below(4) : 0;
    const bool sign_extend = random.percent(50);
    const LaneMask active = random.word() | 1;
    const Bytes at = aligned_offsets(bytes);
    const auto memory = noise<LineData>();
    clear.set(round == 0), format.set(round % 5 << 3 | unsigned{sign_extend} << 2 | row), lanes.set(active);
    offsets.write(at), line.write(memory);
    cycle();
    for (unsigned lane : SetBits(active)) {
      std::array<std::uint32_t, kLsuRows> value{sign_extend && memory[at[lane] + bytes - 1] >= 0x80 ? ~0U
                                                                                                    : 0};
      std::memcpy(value.data(), &memory[at[lane]], bytes);
      for (unsigned word = 0; word * 4 < bytes; ++word) expected[row + word][lane] = value[word];
    }
    ASSERT_EQ(as<LsuRows>(data), expected);
  }
}

TEST_F(LoadExtractor, TurnsMatrixRowsIntoFragments) {
  // Element i of matrix 2 is i.
  matrix.set(1), format.set(4 << 3), lanes.set(0xff'0000), line.write(ramp<Row>(0x0001'0000, 0x0002'0002));
  Bytes at{};
  for (unsigned row = 0; row < 8; ++row) at[16 + row] = 16 * row;
  offsets.write(at);
  cycle();
  EXPECT_EQ(as<LsuRows>(data)[2], ramp<Row>(0x0001'0000, 0x0002'0002));
  transpose.set(1);
  cycle();
  EXPECT_EQ(as<LsuRows>(data)[2][14], 43 << 16 | 35);
}

struct Bank : Module {
  Bank() : Module("heddle_lsu_bank", heddle_rtl_heddle_lsu_bank) {}

  RtlIn<> read{rtl, "read_i"}, write{rtl, "write_i"};
  RtlIn<11> read_row{rtl, "read_row_i"}, write_row{rtl, "write_row_i"};
  RtlIn<32> write_data{rtl, "write_data_i"};
  RtlOut<32> read_data{rtl, "read_data_o"};
};

TEST_F(Bank, KeepsEachRowAndReadsWhatIsBeingWritten) {
  write.set(1), read.set(1);
  for (unsigned row = 0; row < 2048; ++row) {
    read_row.set(row), write_row.set(row), write_data.set(~row);
    cycle();
    ASSERT_EQ(*read_data, ~row);
  }
  write.set(0);
  for (unsigned row = 0; row < 2048; ++row) {
    read_row.set(row);
    cycle();
    ASSERT_EQ(*read_data, ~row);
  }
  read.set(0), read_row.set(0);
  cycle();
  EXPECT_EQ(*read_data, ~2047U);
}

struct BankUpdate : Module {
  BankUpdate() : Module("heddle_lsu_bank_update", heddle_rtl_heddle_lsu_bank_update) {}

  RtlIn<> enable{rtl, "enable_i"}, atomic{rtl, "atomic_i"}, is_signed{rtl, "signed_i"}, wide{rtl, "wide_i"};
  RtlIn<4> op{rtl, "op_i"};
  RtlIn<128> enables{rtl, "byte_enables_i"};
  RtlIn<1024> old{rtl, "old_i"}, data{rtl, "data_i"}, compare{rtl, "compare_i"};
  RtlOut<1024> updated{rtl, "new_o"};
};

TEST_F(BankUpdate, StoresOnlyEnabledBytes) {
  enable.set(1), enables.write(std::uint64_t{0b0110'1001}), old.write(std::uint64_t{0x1111'1111'1111'1111});
  data.write(std::uint64_t{0x8877'6655'4433'2299});
  settle();
  EXPECT_EQ(as<std::uint64_t>(updated), 0x1177'6611'4411'1199);
}

TEST_F(BankUpdate, AppliesEachAtomicToTwoWordsOrToOnePair) {
  using enum AtomicOp;
  const struct {
    AtomicOp op;
    bool wide, is_signed;
    std::uint64_t old, operand, outcome;
  } cases[] = {
      {kAdd, false, false, 0x1'ffff'ffff, 0x2'0000'0001, 0x3'0000'0000},
      {kAdd, true, false, 0x1'ffff'ffff, 0x2'0000'0001, 0x4'0000'0000},
      {kMin, false, false, 0x5'ffff'ffff, 0x7'0000'0001, 0x5'0000'0001},
      {kMin, false, true, 0x5'ffff'ffff, 0x7'0000'0001, 0x5'ffff'ffff},
      {kMax, true, false, bit(63), 1, bit(63)},
      {kMax, true, true, bit(63), 1, 1},
      {kIncrement, false, false, 0x4'0000'0005, 0x5'0000'0005, 0x5'0000'0000},
      {kDecrement, false, false, 0x0'0000'0005, 0x9'0000'0005, 0x9'0000'0004},
      {kDecrement, false, false, 0x6'0000'0001, 0x3'0000'0005, 0x3'0000'0000},
      {kAnd, true, false, 0b1100, 0b1010, 0b1000},
      {kOr, true, false, 0b1100, 0b1010, 0b1110},
      {kXor, true, false, 0b1100, 0b1010, 0b0110},
      {kExchange, false, false, 1, 2, 2},
      {kCompareAndSwap, false, false, 0x1'0000'0007, 0x8'0000'0009, 0x1'0000'0009},
      {kCompareAndSwap, true, false, 0x1'0000'0007, 0x8'0000'0009, 0x1'0000'0007},
      {kCompareAndSwap, true, false, 7, 0x8'0000'0009, 0x8'0000'0009},
  };
  using Pairs = std::array<std::uint64_t, 16>;
  enable.set(1), atomic.set(1), enables.write(~Enables()), compare.write(ramp<Pairs>(7, 0));
  for (const auto& one : cases) {
    op.set(one.op), wide.set(one.wide), is_signed.set(one.is_signed);
    old.write(ramp<Pairs>(one.old, 0)), data.write(ramp<Pairs>(one.operand, 0));
    settle();
    EXPECT_EQ(as<Pairs>(updated), ramp<Pairs>(one.outcome, 0)) << "case " << &one - cases;
  }
}

struct SharedMemory : Module {
  SharedMemory() : Module("heddle_lsu_shared_memory", heddle_rtl_heddle_lsu_shared_memory) {}

  RtlIn<> write{rtl, "write_i"}, copy{rtl, "copy_i"}, atomic{rtl, "atomic_i"}, is_signed{rtl, "signed_i"};
  RtlIn<> wide{rtl, "wide_i"};
  RtlIn<4> op{rtl, "atomic_op_i"};
  RtlIn<32> banks{rtl, "banks_i"};
  RtlIn<128> enables{rtl, "byte_enables_i"};
  RtlIn<512> rows{rtl, "rows_i"};
  RtlIn<1024> data{rtl, "data_i"}, copy_data{rtl, "copy_data_i"}, compare{rtl, "compare_i"};
  RtlOut<1024> line{rtl, "line_o"};
};

TEST_F(SharedMemory, EachWavefrontSeesTheOneBefore) {
  rtl.reset();
  banks.set(kAllLanes), rows.write(ramp<Halves>(2016, 1));
  write.set(1), copy.set(1), copy_data.write(ramp<Row>(100, 1));
  cycle();
  copy.set(0), atomic.set(1), op.set(AtomicOp::kAdd), enables.write(~Enables()), data.write(ramp<Row>(0, 2));
  cycle();
  EXPECT_EQ(as<Row>(line), ramp<Row>(100, 1));
  atomic.set(0), banks.set(0b10);
  cycle();
  write.set(0), banks.set(kAllLanes);
  Row expected = ramp<Row>(100, 3);
  expected[1] = 2;
  for (unsigned load = 0; load < 2; ++load) {
    cycle();
    EXPECT_EQ(as<Row>(line), expected);
  }
}

struct Tracker : Module {
  Tracker() : Module("heddle_lsu_tracker", heddle_rtl_heddle_lsu_tracker) {}

  RtlIn<> add{rtl, "add_i"}, first{rtl, "add_first_i"}, take{rtl, "take_i"}, dealt_with{rtl, "settle_i"};
  RtlIn<8> add_tag{rtl, "add_tag_i"};
  RtlIn<10> take_id{rtl, "take_id_i"};
  RtlIn<11> capacity{rtl, "capacity_i"};
  RtlIn<32> add_line{rtl, "add_line_i"}, add_access{rtl, "add_access_i"};
  RtlOut<> ready{rtl, "add_ready_o"}, last{rtl, "last_o"};
  RtlOut<8> tag{rtl, "tag_o"};
  RtlOut<10> id{rtl, "add_id_o"};
  RtlOut<32> line{rtl, "line_o"}, access{rtl, "access_o"};
};

TEST_F(Tracker, RecallsEachRequestWhateverTheOrderOfReplies) {
  constexpr unsigned kCapacity = 5, kLinesPerAccess = 4;
  capacity.set(kCapacity);
  rtl.reset();
  std::vector<std::pair<unsigned, unsigned>> in_flight;  // the id and the number of each line
  std::map<unsigned, unsigned> unanswered;
  int held = -1;
  for (unsigned sent = 0; sent < 600;) {
    add.set(0), take.set(0), dealt_with.set(0);
    settle();
    ASSERT_EQ(*ready, in_flight.size() < kCapacity);
    if (held >= 0) {
      const unsigned owner = held / kLinesPerAccess;
      ASSERT_EQ(std::tuple(*line, *tag, *access, *last),
                std::tuple(held, owner, ~owner, unanswered[owner]-- == 1));
      dealt_with.set(1);
    }
    const std::size_t older = in_flight.size();
    if (*ready != 0 && random.percent(60)) {
      ASSERT_EQ(std::ranges::count(in_flight, *id, &std::pair<unsigned, unsigned>::first), 0);
      const unsigned owner = sent / kLinesPerAccess;
      add.set(1), first.set(sent % kLinesPerAccess == 0), add_tag.set(owner), add_line.set(sent),
          add_access.set(~owner);
      in_flight.emplace_back(*id, sent++);
      ++unanswered[owner];
    }
    held = -1;
    if (older != 0 && random.percent(50)) {
      const auto chosen = in_flight.begin() + random.below(older);
      take.set(1), take_id.set(chosen->first);
      held = static_cast<int>(chosen->second);
      in_flight.erase(chosen);
    }
    cycle();
  }
}

// The arbiter and the coalescer are played by one that serves the lowest pending lane.
struct Control : Module {
  Control() : Module("heddle_lsu_control", heddle_rtl_heddle_lsu_control) {
    wavefront_cycles.set(1), id_ready.set(1), sectors.set(1);
    rtl.reset();
  }

  // Each argument has a character for each cycle. So has the answer: what was served, in upper case if it was
  // the last of its access or reply: s for shared lanes, l for a line, r for a reply, b for a line and a
  // reply.
  std::string run(const std::string& requests, const std::string& replies, const std::string& line_stalls) {
    std::string served;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      req_valid.set(requests[index] != '.'), reply_valid.set(replies[index] != '.');
      line_ready.set(line_stalls[index] == '.');
      rtl.settle();
      bank_lanes.set(*bank_pending & -*bank_pending), line_served.set(*line_pending & -*line_pending);
      settle();
      const bool sent = *line_valid != 0 && line_stalls[index] == '.';
      const char letter = *reply_turn != 0 ? (sent ? 'b' : 'r') : sent ? 'l' : *bank_pending != 0 ? 's' : '.';
      served += *access_done != 0 || *reply_done != 0 ? static_cast<char>(std::toupper(letter)) : letter;
      rtl.clock();
    }
    return served;
  }

  RtlIn<> req_valid{rtl, "req_valid_i"}, reply_valid{rtl, "reply_valid_i"}, line_ready{rtl, "line_ready_i"};
  RtlIn<> needs_replies{rtl, "needs_replies_i"}, id_ready{rtl, "id_ready_i"}, is_copy{rtl, "reply_is_copy_i"};
  RtlIn<> conflict{rtl, "bank_conflict_i"}, is_local{rtl, "line_local_i"};
  RtlIn<2> last_word{rtl, "last_word_i"};
  RtlIn<4> wavefront_cycles{rtl, "wavefront_cycles_i"};
  RtlIn<16> sectors{rtl, "line_sectors_i"};
  RtlIn<32> shared_lanes{rtl, "shared_lanes_i"}, line_lanes{rtl, "line_lanes_i"},
      reply_lanes{rtl, "reply_lanes_i"};
  RtlIn<32> bank_lanes{rtl, "bank_lanes_i"}, line_served{rtl, "line_served_i"};
  RtlOut<> line_valid{rtl, "line_valid_o"}, reply_turn{rtl, "reply_turn_o"};
  RtlOut<> access_done{rtl, "access_done_o"}, reply_done{rtl, "reply_done_o"};
  RtlOut<32> bank_pending{rtl, "bank_pending_o"}, line_pending{rtl, "line_pending_o"};
};

TEST_F(Control, ServesSharedLanesAndThenLinesAndWaitsForThePort) {
  shared_lanes.set(0b0011), line_lanes.set(0b1100);
  EXPECT_EQ(run("x.......", "........", "...xx..."), ".ss..lL.");
  shared_lanes.set(0), line_lanes.set(1), is_local.set(1), last_word.set(3);
  EXPECT_EQ(run("x.....", "..x...", "......"), ".llBL.");
}

TEST_F(Control, AReplyGoesFirstUnlessTheAccessHasBegun) {
  shared_lanes.set(0b111);
  EXPECT_EQ(run("x.....", "x.....", "......"), ".RssS.");
  EXPECT_EQ(run("x.....", ".x....", "......"), ".ssSR.");
}

TEST_F(Control, SlowBanksHoldTheDataPathForEachWavefront) {
  wavefront_cycles.set(2), shared_lanes.set(0b11), is_copy.set(1), reply_lanes.set(0b11);
  EXPECT_EQ(run("x.........", ".x........", ".........."), "..s.SrrrR.");
}

TEST_F(Control, ResetDropsTheAccessAndTheReply) {
  shared_lanes.set(0b111);
  EXPECT_EQ(run("x.", ".x", ".."), ".s");
  reply_valid.set(0), bank_lanes.set(0);
  rtl.reset();
  EXPECT_EQ(run("..", "..", ".."), "..");
}

}  // namespace
}  // namespace heddle::test
