#include <gmock/gmock.h>
#include <heddle/sm_module.h>

#include "testbench/examples/platform/sparse_memory.h"

namespace heddle {
namespace {

// Counts its launches in a variable, by way of local memory, and stores the count at `out`.
constexpr const char* kCounter = R"(
.version 8.0
.target sm_90
.address_size 64
.global .u32 count = 40;
.entry count_up(.param .u64 out) {
    .local .u32 kept[64];
    .reg .b32 %value;
    .reg .b64 %out, %slot;
    atom.global.add.u32 %value, [count], 1;
    mov.u64 %slot, kept;
    mad.wide.u32 %slot, %value, 4, %slot;
    st.local.u32 [%slot], %value;
    ld.local.u32 %value, [%slot];
    ld.param.u64 %out, [out];
    st.global.u32 [%out], %value;
    ret;
})";

class SmModuleTest : public testing::Test {
 protected:
  SmModuleTest() {
    sm.socket.bind(memory.socket);
    memory.latency = sc_core::sc_time(20, sc_core::SC_NS);
  }

  SmModule sm{"sm", "g80"};
  SparseMemory memory{"memory"};
  FunctionId count_up = sm.function(sm.load(kCounter, "counter.ptx"), "count_up");
  Address out = sm.allocate(8, "out", 4);
};

TEST_F(SmModuleTest, RunsQueuedLaunchesInOrderOnTheUsersMemory) {
  sm.launch(count_up, {}, {out});
  sm.launch(count_up, {}, {out + 4});
  sc_core::sc_start();
  sm.rethrow_failure();
  EXPECT_EQ(memory.bytes[out], 40);
  EXPECT_EQ(memory.bytes[out + 4], 41);
  ASSERT_EQ(sm.launches().size(), 2);
  EXPECT_GE(sm.launches()[1].start_cycle, sm.launches()[0].end_cycle);
  EXPECT_EQ(sm.launches()[1].counters.at("global_store_requests"), 1);
}

TEST_F(SmModuleTest, AFaultStopsTheSimulationBeforeItReachesMemory) {
  sm.launch(count_up, {}, {out + 8});
  sc_core::sc_start();
  EXPECT_THAT([&] { sm.rethrow_failure(); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("counter.ptx:16")));
  EXPECT_FALSE(memory.bytes.contains(out + 8));
}

TEST_F(SmModuleTest, RefusesABlockThatCannotFit) {
  EXPECT_THROW(sm.launch(count_up, {.block = {1024}}, {out}), std::runtime_error);
}

TEST_F(SmModuleTest, RefusesWhatADeviceRefusesInTheSameWords) {
  const auto error_of = [](const auto& call) -> std::string {
    try {
      call();
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  };
  const auto errors_of = [&](auto& gpu) {
    const ModuleId module = gpu.load(kCounter, "counter.ptx");
    const FunctionId function = gpu.function(module, "count_up");
    return std::vector{error_of([&] { gpu.function(module, "count_down"); }),
                       error_of([&] { gpu.function(ModuleId{99}, "count_up"); }),
                       error_of([&] { gpu.launch(FunctionId{99}, {}, {out}); }),
                       error_of([&] { gpu.launch(function, {.block = {1024}}, {}); }),
                       error_of([&] { gpu.launch(function, {.grid = {0}}, {out}); })};
  };
  Device device({.gpu = "g80"});
  EXPECT_THAT(errors_of(sm), testing::AllOf(testing::Each(testing::HasSubstr("error: ")), errors_of(device)));
  EXPECT_THAT(error_of([&] { sm.allocate(device.properties().memory_bytes + 1); }),
              testing::HasSubstr("no room"));
}

}  // namespace
}  // namespace heddle
