#include <cmath>
#include <functional>
#include <gmock/gmock.h>

#include "isa/support/error.h"
#include "testbench/tests/unit/support/files.h"
#include "testbench/tools/launch/arguments.h"
#include "testbench/tools/launch/comparison.h"
#include "testbench/tools/launch/quick_start.h"

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

TEST(Npy, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    const NpyArray array = parse_npy(
        npy("{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }\n", bytes_of<short>({-3, 7}), version),
        "a");
    EXPECT_EQ(array.type, ElementType::kS16);
    EXPECT_EQ(array.bytes, bytes_of<short>({-3, 7}));
  }
}

TEST(Npy, SwapsBigEndianElements) {
  EXPECT_EQ(
      parse_npy(npy("{\"shape\":(1L,),\"fortran_order\":False,\"descr\":\">u4\"}", "\1\2\3\4"), "a").bytes,
      bytes_of({0x01020304}));
}

TEST(Npy, FlattensFortranOrderAsC) {
  EXPECT_EQ(
      parse_npy(npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 1, 3, 2)}", "agciekbhdjfl"), "a")
          .bytes,
      "abcdefghijkl");
}

TEST(Npy, ReadsScalarsAndEmptyArrays) {
  EXPECT_EQ(parse_npy(npy("{'descr': '|b1', 'fortran_order': False, 'shape': ()}", "\1"), "a").count(), 1);
  EXPECT_EQ(parse_npy(npy("{'descr': '<f8', 'fortran_order': True, 'shape': (3, 0)}", ""), "a").count(), 0);
}

TEST(Npy, WritesWhatNumPyWrites) {
  const std::string saved = test::read_file(test::source_path("testbench/tests/fuzz/inputs/npy/flat.npy"));
  EXPECT_EQ(npy_header(ElementType::kF32, 24), saved.substr(0, saved.size() - 24 * sizeof(float)));
}

TEST(Npy, NamesWhatItCannotRead) {
  const std::pair<std::string, const char*> cases[] = {
      {"1,2,3\n4,5,6\n7,8,9\n", "not a NumPy"},
      {"PK\3\4", ".npz"},
      {npy("{}", "", 4), "version 4"},
      {npy("{'descr': '<f4', 'shape': (1,)}", "1234"), "damaged"},
      {npy("{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", "12345678"), "type \"c8\""},
      {npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "1234"), "structured"},
      {npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", "1234"), "but 4 bytes follow"},
      {npy("{'descr': '<f4', 'fortran_order': False, 'shape': (4611686018427387904,)}", ""),
       "but 0 bytes follow"}};
  for (const auto& each : cases)
    EXPECT_THAT(refusal([&] { parse_npy(each.first, "a.npy"); }), HasSubstr(each.second));
}

TEST(Half, RoundsOnceToNearestEven) {
  EXPECT_EQ(Half(1 + 0x1p-11).bits, 0x3c00);
  EXPECT_EQ(Half(1 + 0x1p-11 + 0x1p-40).bits, 0x3c01);  // by way of float, this would be a tie
  EXPECT_EQ(Half(0x1p-25).bits, 0);
  EXPECT_EQ(Half(-0x1.8p-24).bits, 0x8002);
  EXPECT_EQ(Half(65519.9).bits, 0x7bff);
  EXPECT_EQ(Half(65520).bits, 0x7c00);
}

TEST(Half, EveryNumberSurvivesATripThroughDouble) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    Half half;
    half.bits = bits;
    const auto value = static_cast<double>(half);
    ASSERT_EQ(std::isnan(value), (bits & 0x7fff) > 0x7c00);
    ASSERT_TRUE(std::isnan(value) || Half(value).bits == bits) << bits;
  }
}

BufferSpec buffer(const std::string& keys) {
  return read_buffer("x", TomlValue::parse(keys, "case.toml"), "case.toml");
}

template <class T>
std::vector<T> filled(const std::string& keys, std::uint64_t first = 0) {
  const BufferSpec spec = buffer("count = 3\n" + keys);
  std::vector<T> elements(3);
  generate(spec.fill, spec.type, first, elements.size(), elements.data());
  return elements;
}

// SplitMix64's published sequence for the seed 1234567.
constexpr std::uint64_t kFirst = 6457827717110365317u, kSecond = 3203168211198807973u,
                        kThird = 9817491932198370423u;

TEST(Fill, RandomIntegersAreSplitMix64) {
  const std::string random = "fill = 'random'\nseed = 1234567\n";
  EXPECT_THAT(filled<std::uint64_t>(random + "type = 'u64'"), ElementsAre(kFirst, kSecond, kThird));
  EXPECT_EQ(filled<std::uint8_t>(random + "type = 'u8'", 2).front(), kThird & 0xff);
  EXPECT_EQ(filled<int>(random + "type = 's32'\nrange = [-500, 500]").front(), 317 - 500);
}

TEST(Fill, RandomFloatsUseTheTop24Bits) {
  EXPECT_EQ(filled<float>("fill = 'random'\nseed = 1234567\ntype = 'f32'\nrange = [-1, 3]")[1],
            static_cast<float>(-1 + 4 * (kSecond >> 40) / 0x1p24));
}

TEST(Fill, IotaWrapsAndConstantsConvert) {
  EXPECT_THAT(filled<std::uint8_t>("type = 'u8'\nfill = 'iota'", 255), ElementsAre(255, 0, 1));
  EXPECT_THAT(filled<double>("type = 'F64'\nfill = 2"), ElementsAre(2.0, 2.0, 2.0));
  EXPECT_THAT(filled<int>("type = 's32'\nfill = 0xffffffff"), ElementsAre(-1, -1, -1));
}

TEST(Buffer, RefusesWhatItWouldHaveToGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {"type = 'f32'\ncuont = 3", "case.toml:2:9: error: unknown key 'cuont'; did you mean 'count'?"},
      {"type = 'f32'", "needs the key 'count'"},
      {"type = 'float32'\ncount = 1", "did you mean 'f32'?"},
      {"type = 'int'\ncount = 1", "did you mean 's32'?"},
      {"type = 'Double'\ncount = 1", "did you mean 'f64'?"},
      {"type = 'int64'\ncount = 1", "did you mean 's64'?"},
      {"type = 'uint16_t'\ncount = 1", "did you mean 'u16'?"},
      {"type = 'u8'\ncount = 1\nfill = 256", "from -128 to 255"},
      {"type = 'u8'\ncount = 1\nfill = 0.5", "must be an integer"},
      {"type = 'f16'\ncount = 1\nfill = 1e5", "too large for f16"},
      {"type = 'u8'\ncount = 1\nseed = 3", "needs fill = \"random\""},
      {"type = 'u8'\ncount = 1\nfill = 'random'\nrange = [4, 4]", "from 5 to 256"},
      {"type = 'f32'\ncount = -1", "from 0 to"},
      {"file = 'absent.npy'", "does not exist"},
      {"file = '.'", "not a regular file"}};
  for (const auto& each : cases) EXPECT_THAT(refusal([&] { buffer(each.first); }), HasSubstr(each.second));
}

TEST(Buffer, ANameCannotLeaveTheFolderThatItIsSavedIn) {
  const TomlValue table = TomlValue::parse("type = 'u8'\ncount = 1", "case.toml");
  for (const char* name : {"../x", "/tmp/x", "a\\b", "a\nb", ""}) {
    EXPECT_THAT(refusal([&] { read_buffer(name, table, ""); }), HasSubstr("cannot name a buffer"));
  }
}

std::string encoded(const std::string& value, const std::string& type, std::uint32_t bytes) {
  const LaunchSpec launch{.arguments = {TomlValue::from_option(value, "here", "arg")}};
  const FunctionInfo kernel{.name = "k", .parameters = {{.type = type, .bytes = bytes}}};
  const Argument argument = encode_arguments(launch, kernel, [](const TomlValue&) { return 0x1000; }).at(0);
  return {reinterpret_cast<const char*>(argument.bytes.data()), argument.bytes.size()};
}

TEST(Arguments, TakeTheParametersWidth) {
  EXPECT_EQ(encoded("-2", "u16", 2), bytes_of<short>({-2}));
  EXPECT_EQ(encoded("3", "f64", 8), bytes_of({3.0}));
  EXPECT_EQ(encoded("3.0", "b32", 4), bytes_of({3.0F}));
  EXPECT_EQ(encoded("true", "u8", 1), "\1");
  EXPECT_EQ(encoded("x", "u64", 8), bytes_of<std::uint64_t>({0x1000}));
}

TEST(Arguments, AListIsAStructWithNaturalAlignment) {
  EXPECT_EQ(encoded("[7, 'x', {u16 = 9}]", "b8", 24), bytes_of<std::uint64_t>({7, 0x1000, 9}));
}

TEST(Arguments, ATableWithATensorIsATensorMap) {
  const std::string map =
      "{tensor = 'x', offset = 32, type = 'bf16', sizes = [72, 9], box = [64, 4], swizzle = 128}";
  EXPECT_EQ(encoded(map, "b8", 128).substr(0, 16), bytes_of<std::uint32_t>({0x1020, 0, 0x6510, 144 / 16}));
  EXPECT_EQ(encoded("[7, " + map + "]", "b8", 192).substr(64), encoded(map, "b8", 128));
  EXPECT_THAT(
      refusal([] { encoded("{tensor = 'x', type = 'f32', sizes = [70, 9], box = [8, 4]}", "b8", 128); }),
      HasSubstr("the stride of dimension 1 is 280 bytes"));
}

TEST(Arguments, ThoseThatDoNotFitAreRefused) {
  EXPECT_THAT(refusal([] { encoded("4294967296", "u32", 4); }), HasSubstr("it must be from"));
  EXPECT_THAT(refusal([] { encoded("x", "u32", 4); }),
              HasSubstr("the address of 'x', and its parameter is .u32"));
  EXPECT_THAT(refusal([] { encoded("x", "f64", 8); }), HasSubstr("the kernel is k(.f64)"));
  EXPECT_THAT(refusal([] { encoded("1", "b8", 24); }), HasSubstr("a struct of 24 bytes"));
}

std::optional<std::string> compared(std::initializer_list<float> got, std::initializer_list<float> want,
                                    std::optional<Tolerance> tolerance = {}) {
  const Expectation expectation{
      .name = "y", .data = {ElementType::kF32, bytes_of(want)}, .tolerance = tolerance};
  Comparison comparison(expectation, ElementType::kF32, got.size());
  for (const float element : got) comparison.add(bytes_of({element}));
  return comparison.failure();
}

TEST(Comparison, IsBitForBitWithoutATolerance) {
  EXPECT_FALSE(compared({1, NAN}, {1, NAN}));
  EXPECT_THAT(compared({1, -0.0F}, {1, 0}).value(),
              HasSubstr("y[1] is -0 (0x80000000), expected 0 (0x00000000)"));
}

TEST(Comparison, AToleranceIsRelativeToTheExpectedValue) {
  const Tolerance tolerance{.relative = 0.5, .absolute = 1};
  EXPECT_FALSE(compared({7, -NAN, INFINITY, 1}, {4, NAN, INFINITY, 0}, tolerance));
  EXPECT_THAT(compared({7.5, NAN, 1, -INFINITY}, {4, 1, INFINITY, INFINITY}, tolerance).value(),
              HasSubstr("in 4 of 4 elements"));
}

TEST(Comparison, TheChecksumIsZlibs) {
  const Expectation expectation{.name = "y", .crc32 = 0xcbf43926};
  Comparison comparison(expectation, ElementType::kU8, 9);
  comparison.add("1234");
  EXPECT_TRUE(comparison.failure());
  comparison.add("56789");
  EXPECT_FALSE(comparison.failure());
}

TEST(Comparison, RefusesAnArrayOfAnotherLength) {
  EXPECT_THAT(refusal([] { compared({1}, {1, 2}); }), HasSubstr("holds 2 of f32"));
}

TEST(QuickStart, DescribesBuffersAndNumbers) {
  const Case quick =
      quick_case("k.ptx", {.grid = "4x2",
                           .block = "32,1,2",
                           .arguments = {"-5", "x=f32:1e3:iota", "u8:4:7", "x", "z={type='s8', count=2}"}});
  EXPECT_EQ(quick.launches[0].grid, (Extent{4, 2, 1}));
  EXPECT_EQ(quick.launches[0].block, (Extent{32, 1, 2}));
  EXPECT_EQ(quick.launches[0].arguments[0].integer(), -5);
  EXPECT_EQ(quick.launches[0].arguments[3].string(), "x");
  ASSERT_EQ(quick.buffers.size(), 3);
  EXPECT_EQ(quick.buffers[0].count, 1000);
  EXPECT_EQ(quick.buffers[1].name, "arg2");
  EXPECT_EQ(quick.buffers[1].fill.bits, 7);
  EXPECT_EQ(quick.buffers[2].type, ElementType::kS8);
}

}  // namespace
}  // namespace heddle
