// An SmModule as a platform sees it: through its sockets and pins.

#include <gmock/gmock.h>
#include <heddle/memory_system.h>
#include <heddle/module_image.h>
#include <heddle/sm_module.h>
#include <heddle/sm_registers.h>

#include "testbench/tests/unit/sm_module/ram.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

namespace reg = sm_registers;
using sc_core::SC_NS;
using sc_core::sc_start;
using sc_core::sc_time;
using testing::AllOf;
using testing::HasSubstr;

constexpr Address kRam = 0x2000'0000, kRamBytes = 16 << 20;
constexpr Address kImage = kRam, kArguments = kRam + 0x4'0000, kData = kRam + 0x8'0000;
constexpr Address kOwn = kRam + 0x10'0000, kOwnBytes = 1 << 20;

std::string kernels() { return read_file(source_path("testbench/tests/unit/sm_module/kernels.ptx")); }

auto refuses(const char* words) { return testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)); }

// A processor's socket. Registers answer without waiting, so a test uses it between calls of sc_start.
struct RegisterPort : sc_core::sc_module, tlm::tlm_bw_transport_if<> {
  explicit RegisterPort(const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("processor"))
      : sc_module(name) {
    socket.bind(*this);
  }
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    ADD_FAILURE() << "the registers called back";
    return tlm::TLM_ACCEPTED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  template <class T>
  tlm::tlm_generic_payload& prepare(tlm::tlm_command command, Address offset, T& value) {
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    return payload;
  }
  template <class T>
  tlm::tlm_response_status try_write(Address offset, T value, sc_time delay = {}) {
    socket->b_transport(prepare(tlm::TLM_WRITE_COMMAND, offset, value), delay);
    return payload.get_response_status();
  }
  template <class T>
  void write(Address offset, T value) {
    EXPECT_EQ(try_write(offset, value), tlm::TLM_OK_RESPONSE) << "at " << offset;
  }
  template <class T = std::uint32_t>
  T read(Address offset) {
    T value{};
    sc_time delay;
    socket->b_transport(prepare(tlm::TLM_READ_COMMAND, offset, value), delay);
    EXPECT_TRUE(payload.is_response_ok()) << "at " << offset;
    return value;
  }

  tlm::tlm_initiator_socket<> socket{"socket"};
  tlm::tlm_generic_payload payload;
};

struct SmSlot : RegisterPort {
  SmSlot(unsigned index, const std::string& gpu, const std::vector<std::string>& settings)
      : sm(sc_core::sc_gen_unique_name("sm"),
           {.own = {kOwn + index * kOwnBytes, kOwnBytes}, .shared = {{kRam, kRamBytes}}, .heap_bytes = 4096},
           gpu, settings),
        arguments(kArguments + index * 256) {
    socket.bind(sm.registers);
    sm.irq_o.bind(irq);
    sm.rst_ni.bind(rst_n);
  }
  reg::Cause cause() { return read<reg::Cause>(reg::kFaultCause); }

  SmModule sm;
  Address arguments;
  sc_core::sc_signal<bool> irq, rst_n{sc_core::sc_gen_unique_name("rst_n"), true};
};

// The RAM starts as junk, and has no debug transport unless a test gives it some.
struct Board {
  explicit Board(unsigned sms = 1, const std::string& gpu = "h100",
                 const std::vector<std::string>& settings = {})
      : image(build_image(kernels(), "kernels.ptx", {.address = kImage, .gpu = gpu, .settings = settings})) {
    for (unsigned index = 0; index < sms; ++index) ram.connect(slots.emplace_back(index, gpu, settings).sm);
    ram.longest_debug = 0;
    ram.write(image.address, image.bytes);
  }
  ~Board() {
    for (const ProtocolChecker& checker : ram.checkers) EXPECT_THAT(checker.breaches, testing::IsEmpty());
    for (const SmSlot& slot : slots) EXPECT_NO_THROW(slot.sm.rethrow_failure());
  }

  SmSlot& operator[](unsigned index) { return slots[index]; }

  void program(const std::string& name, const LaunchShape& shape, const std::vector<Argument>& arguments,
               unsigned index = 0) {
    if (!sc_core::sc_is_running()) sc_start(sc_core::SC_ZERO_TIME);
    SmSlot& slot = slots[index];
    const ImageKernel& kernel = image.kernel(name);
    ram.write(slot.arguments, kernel.pack(arguments));
    slot.write(reg::kInterruptStatus, reg::kDone | reg::kFault);
    slot.write(reg::kKernel, kernel.descriptor);
    slot.write(reg::kArguments, slot.arguments);
    slot.write(reg::kGrid, shape.grid);
    slot.write(reg::kBlock, shape.block);
    slot.write(reg::kSharedBytes, shape.shared_bytes);
  }
  void start(const std::string& name, const LaunchShape& shape, const std::vector<Argument>& arguments,
             unsigned index = 0) {
    program(name, shape, arguments, index);
    slots[index].write(reg::kControl, reg::kStart);
  }
  // Returns the interrupt's status.
  std::uint32_t await(unsigned index = 0) {
    for (unsigned step = 0; step < 2000 && (step == 0 || !slots[index].irq.read()); ++step)
      sc_start(1, sc_core::SC_US);
    EXPECT_TRUE(slots[index].irq.read());
    return slots[index].read(reg::kInterruptStatus);
  }
  std::uint32_t run(const std::string& name, const LaunchShape& shape,
                    const std::vector<Argument>& arguments) {
    start(name, shape, arguments);
    return await();
  }

  void expect_sums(Address out, unsigned threads, std::uint32_t value) {
    for (unsigned thread = 0; thread < threads; ++thread)
      ASSERT_EQ(ram.word(out + 4 * thread), 32 * (value + thread)) << "thread " << thread;
  }
  void expect_usable() {
    ASSERT_EQ(run("sum_locally", {.block = {40}}, {kData + 0x1000, ++uses}), reg::kDone)
        << slots[0].sm.fault_message();
    expect_sums(kData + 0x1000, 40, uses);
    EXPECT_EQ(slots[0].cause(), reg::Cause::kNone);
  }
  // Of the launch that has been started.
  void expect_fault(reg::Cause cause, const testing::Matcher<std::string>& message) {
    EXPECT_EQ(await(), reg::kFault);
    EXPECT_EQ(slots[0].cause(), cause);
    EXPECT_THAT(slots[0].sm.fault_message(), message);
    EXPECT_EQ(slots[0].read(reg::kStatus), 0);
    EXPECT_EQ(ram.checkers[0].unfinished(), 0);
  }
  void expect_fault_then_use(reg::Cause cause, const testing::Matcher<std::string>& message) {
    expect_fault(cause, message);
    expect_usable();
  }

  Ram ram;
  ModuleImage image;
  std::deque<SmSlot> slots;
  std::uint32_t uses = 0;
};

class EveryKindOfSm : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Peripheral, EveryKindOfSm, testing::Values("h100", "g80"),
                         [](const auto& info) { return info.param; });

TEST_P(EveryKindOfSm, RunsAKernelFromItsRegistersWithoutDebugTransport) {
  Board board(1, GetParam());
  board.ram.set_word(board.image.symbols.at("offset").address, 7000);
  board.start("fill", {.grid = {3}, .block = {33}}, {kData, 20});
  EXPECT_EQ(board[0].read(reg::kStatus), reg::kBusy);
  ASSERT_EQ(board.await(), reg::kDone) << board[0].sm.fault_message();
  for (unsigned thread = 0; thread < 99; ++thread)
    EXPECT_EQ(board.ram.word(kData + 4 * thread), (std::array{7023, 7021, 7024, 7021}[thread % 4]));
  EXPECT_EQ(board.ram.word(kData + 4 * 99), 0xa5a5'a5a5);
  EXPECT_EQ(board[0].read(reg::kStatus), 0);
  EXPECT_EQ(board[0].read(reg::kLaunchesDone), 1);
  EXPECT_EQ(board[0].read<std::uint64_t>(reg::kCycles), board[0].sm.launches().at(0).cycles);
}

TEST_P(EveryKindOfSm, PrintsFromItsHeapInAMemoryThatStartsAsJunk) {
  Board board(1, GetParam());
  board.ram.longest_debug = 100;
  testing::internal::CaptureStdout();
  EXPECT_EQ(board.run("say", {}, {41}), reg::kDone) << board[0].sm.fault_message();
  EXPECT_EQ(board.run("stop", {}, {}), reg::kFault);
  EXPECT_EQ(board.run("say", {}, {42}), reg::kDone);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "got 41got 42");
}

TEST(Peripheral, SmsOnOneBusKeepTheirLocalMemoriesApartAndInTheirWindows) {
  Board board(3, "h100", {"memory.l1.bytes=0", "memory.shared_splits="});
  board.ram.jitter_ns = 30;
  for (unsigned sm = 0; sm < 3; ++sm)
    board.start("sum_locally", {.grid = {3}, .block = {70}}, {kData + sm * 0x1000, 1000 * sm}, sm);
  for (unsigned sm = 0; sm < 3; ++sm) {
    ASSERT_EQ(board.await(sm), reg::kDone);
    board.expect_sums(kData + sm * 0x1000, 210, 1000 * sm);
  }
  unsigned own_reads = 0;
  for (const Ram::Access& access : board.ram.log) {
    const bool own = access.address - (kOwn + access.port * kOwnBytes) < kOwnBytes;
    ASSERT_TRUE(own || (access.address >= kRam && access.address < kOwn)) << std::hex << access.address;
    own_reads += own && !access.writes;
  }
  EXPECT_GT(own_reads, 3 * 9 * 32);
}

TEST(Peripheral, ItsInterruptCanBeMaskedAndIsClearedByAWrite) {
  Board board;
  board.start("fill", {}, {kData, 0});
  board[0].write(reg::kInterruptEnable, reg::kFault);
  sc_start();
  EXPECT_FALSE(board[0].irq.read());
  board[0].write(reg::kInterruptEnable, reg::kDone);
  board[0].write(reg::kInterruptStatus, reg::kFault);
  sc_start(1, SC_NS);
  EXPECT_TRUE(board[0].irq.read());
  board[0].write(reg::kInterruptStatus, reg::kDone);
  sc_start(1, SC_NS);
  EXPECT_FALSE(board[0].irq.read());
}

TEST(Peripheral, StartsAfterTheAnnotatedDelayWithWhatTheRegistersHeld) {
  Board board;
  board.program("fill", {}, {kData, 0});
  board[0].try_write(reg::kControl, reg::kStart, sc_time(500, SC_NS));
  board[0].write(reg::kKernel, Address{0});
  EXPECT_EQ(board[0].try_write(reg::kControl, reg::kStart), tlm::TLM_GENERIC_ERROR_RESPONSE);
  sc_start(500, SC_NS);
  EXPECT_EQ(board.ram.checkers[0].requests, 0);
  EXPECT_EQ(board.await(), reg::kDone);
}

TEST(Peripheral, ItsRegistersAnswerWrongAccessesWithErrors) {
  Board board;
  sc_start(1, SC_NS);
  SmSlot& slot = board[0];
  EXPECT_EQ(slot.try_write(reg::kEnd, 0), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(slot.try_write(reg::kKernel + 2, 0), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(slot.try_write(reg::kKernel, std::uint16_t{0}), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(slot.try_write(reg::kSharedBytes, ~Address{0}), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(slot.try_write(reg::kControl, 4), tlm::TLM_GENERIC_ERROR_RESPONSE);
  std::array<unsigned char, 2> enables = {TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
  slot.payload.set_byte_enable_ptr(enables.data());
  slot.payload.set_byte_enable_length(enables.size());
  EXPECT_EQ(slot.try_write(reg::kSharedBytes, 1), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  slot.payload.set_byte_enable_ptr(nullptr);
  EXPECT_EQ(slot.read(reg::kSharedBytes), 0);
}

TEST(Peripheral, ItsRegistersTakeNonBlockingCallsIgnorablePhasesAndShortDebugTransfers) {
  Board board;
  sc_start(1, SC_NS);
  SmSlot& slot = board[0];
  std::uint32_t word = 0;
  tlm::tlm_phase phase = RAM_NOTE;
  sc_time delay;
  EXPECT_EQ(slot.socket->nb_transport_fw(slot.prepare(tlm::TLM_READ_COMMAND, reg::kId, word), phase, delay),
            tlm::TLM_ACCEPTED);
  EXPECT_EQ(word, 0);
  phase = tlm::BEGIN_REQ;
  EXPECT_EQ(slot.socket->nb_transport_fw(slot.payload, phase, delay), tlm::TLM_COMPLETED);
  EXPECT_EQ(word, reg::kIdValue);
  EXPECT_EQ(delay, sc_time(505, sc_core::SC_PS));

  const auto debug = [&](tlm::tlm_command command, Address offset, auto& value) {
    return slot.socket->transport_dbg(slot.prepare(command, offset, value));
  };
  char letter = 0;
  EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, reg::kId + 3, letter), 1);
  EXPECT_EQ(letter, 'H');
  EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, reg::kEnd - 3, word), 3);
  word = reg::kStart;
  EXPECT_EQ(debug(tlm::TLM_WRITE_COMMAND, reg::kControl, word), 0);
  EXPECT_EQ(debug(tlm::TLM_WRITE_COMMAND, reg::kSharedBytes + 2, word), 2);
  EXPECT_EQ(slot.read(reg::kSharedBytes), 0x1'0000);
}

TEST(PeripheralFault, OutsideTheWindowsNamesItsThreadAndNeverReachesTheBus) {
  Board board(2);
  board.ram.longest_debug = 100;
  board.start("sum_locally", {.block = {32}}, {kData, 5}, 1);
  board.start("fill", {.grid = {2}, .block = {64}}, {kRam + kRamBytes - 4 * 127, 0});
  board.expect_fault(reg::Cause::kOutOfBounds,
                     HasSubstr("kernels.ptx:32:3: error: st.global.u32 writes 4 bytes at 0x21000000"));
  EXPECT_EQ(board[0].read<Address>(reg::kFaultAddress), kRam + kRamBytes);
  EXPECT_EQ(board[0].read<Extent>(reg::kFaultBlock), (Extent{1, 0, 0}));
  EXPECT_EQ(board[0].read<Extent>(reg::kFaultThread), (Extent{63, 0, 0}));
  EXPECT_GT(board[0].read(reg::kFaultPc), 5);
  EXPECT_EQ(board.ram.word(kRam + kRamBytes), 0xa5a5'a5a5);
  board.expect_usable();
  EXPECT_EQ(board.await(1), reg::kDone);
  board.expect_sums(kData, 32, 5);
}

TEST(PeripheralFault, OfEachKindLeavesTheSmUsable) {
  Board board;
  board.start("fill", {}, {kData + 2, 0});
  board.expect_fault_then_use(reg::Cause::kMisaligned,
                              AllOf(HasSubstr("misaligned, at 0x20080002"), HasSubstr("line is unknown")));
  board.start("fill", {}, {kOwn, 0});
  board.expect_fault_then_use(reg::Cause::kOutOfBounds, HasSubstr("0x20100000"));
  board.start("stop", {.block = {64}}, {});
  board.expect_fault_then_use(reg::Cause::kTrap, HasSubstr("trap"));
  board.start("overrun_shared", {}, {256});
  board.expect_fault(reg::Cause::kOutOfBounds, HasSubstr("shared address 0x100"));
  EXPECT_EQ(board[0].read<reg::AddressSpace>(reg::kFaultSpace), reg::AddressSpace::kShared);
  board.start("say", {}, {1});
  board.expect_fault_then_use(reg::Cause::kBadLaunch, HasSubstr("debug transport"));
  board.ram.longest_debug = 100;
  board.start("fail_assertion", {}, {});
  board.expect_fault_then_use(reg::Cause::kAssertion, HasSubstr("assertion `got %d` failed"));
}

TEST(PeripheralFault, ComesFromAnErrorResponseToAnyAccess) {
  Board board;
  const Address descriptor = board.image.kernel("fill").descriptor;
  for (const Address line : {kData, descriptor, (descriptor + 512) / 512 * 512, kArguments}) {
    board.ram.failing_line = line;
    board.start("fill", {}, {kData, 0});
    board.expect_fault(reg::Cause::kBusError, HasSubstr("TLM_ADDRESS_ERROR_RESPONSE"));
    EXPECT_EQ(board[0].read<Address>(reg::kFaultAddress), line);
  }
  board.ram.failing_line = 1;
  board.expect_usable();
}

TEST(PeripheralFault, ComesFromAWrongDescriptor) {
  Board board;
  const auto expect_refusal = [&](Address descriptor, const char* why) {
    board.program("fill", {}, {kData, 0});
    board[0].write(reg::kKernel, descriptor);
    board[0].write(reg::kControl, reg::kStart);
    board.expect_fault(reg::Cause::kBadDescriptor, HasSubstr(why));
  };
  expect_refusal(0, "outside the SM's windows");
  expect_refusal(kData, "no kernel's descriptor");
  const Address fill = board.image.kernel("fill").descriptor;
  board.ram.write(kData, board.image.bytes);
  expect_refusal(kData + fill - kImage, "built to have it at");
  const ModuleImage other = build_image(kernels(), "kernels.ptx", {kData, "g80", {}, {"fill"}});
  board.ram.write(kData, other.bytes);
  expect_refusal(other.kernel("fill").descriptor, "another kind of GPU");
  board.ram.set_word(fill + 20, 1 << 30);
  expect_refusal(fill, "overwritten");
  board.expect_usable();
}

TEST(PeripheralFault, ComesFromALaunchThatCannotRun) {
  Board board;
  board.start("fill", {.block = {2048}}, {kData, 0});
  board.expect_fault(reg::Cause::kBadLaunch, HasSubstr("the block (2048,1,1) is beyond"));
  board.start("fill", {.shared_bytes = ~0U}, {kData, 0});
  board.expect_fault(reg::Cause::kBadLaunch, HasSubstr("shared memory"));
  board[0].arguments = kRam + kRamBytes - 8;
  board.start("fill", {}, {kData, 0});
  board.expect_fault(reg::Cause::kBadLaunch, HasSubstr("12 bytes of arguments"));
  board[0].arguments = kArguments;
  board[0].sm.allocate(kOwnBytes - (64 << 10));
  board.start("sum_locally", {.block = {1024}}, {kData, 0});
  board.expect_fault_then_use(reg::Cause::kBadLaunch,
                              HasSubstr("no room for the 131072 bytes of 'the local"));
}

TEST(PeripheralFault, EndsAnEndlessKernelOnRequest) {
  Board board;
  board.start("wait_for_flag", {}, {kData});
  sc_start(5, sc_core::SC_US);
  EXPECT_EQ(board[0].read(reg::kStatus), reg::kBusy);
  board[0].write(reg::kControl, reg::kAbort);
  board.expect_fault_then_use(reg::Cause::kAborted, HasSubstr("aborted"));
}

TEST(PeripheralFault, IsNotCausedByAPrefetchOutsideTheWindows) {
  Board board;
  board.ram.failing_line = 0x100;
  EXPECT_EQ(board.run("prefetch_at", {}, {Address{0x100}}), reg::kDone);
  for (const Ram::Access& access : board.ram.log) EXPECT_GE(access.address, kRam);
}

TEST(PeripheralReset, AtAnyMomentLeavesTheSmIdleAndEndsItsTransactions) {
  Board board;
  board.ram.jitter_ns = 40;
  unsigned caught_in_flight = 0;
  for (int nanoseconds = 1; nanoseconds < 1500; nanoseconds += 1 + nanoseconds / 5) {
    SCOPED_TRACE(nanoseconds);
    board.start("sum_locally", {.grid = {8}, .block = {64}}, {kData, 0});
    sc_start(nanoseconds, SC_NS);
    ASSERT_EQ(board[0].read(reg::kStatus), reg::kBusy);
    board[0].rst_n.write(false);
    sc_start(1, sc_core::SC_PS);
    const unsigned requests = board.ram.checkers[0].requests;
    caught_in_flight += board[0].read(reg::kStatus) == reg::kDraining;
    EXPECT_EQ(board[0].try_write(reg::kControl, reg::kStart), tlm::TLM_GENERIC_ERROR_RESPONSE);
    board[0].rst_n.write(true);
    // Half of the time, the next launch does not wait for the bus.
    sc_start(nanoseconds % 2 == 0 ? 1 : 200, SC_NS);
    EXPECT_EQ(board.ram.checkers[0].requests, requests);
    EXPECT_EQ(board[0].read(reg::kStatus) & reg::kBusy, 0);
    EXPECT_EQ(board[0].read<Address>(reg::kKernel), 0);
    EXPECT_FALSE(board[0].irq.read());
    board.expect_usable();
    EXPECT_EQ(board.ram.checkers[0].unfinished(), 0);
  }
  EXPECT_GT(caught_in_flight, 10);
}

TEST(PeripheralReset, InTheMiddleOfAnAtomicFreesItsLineForOtherSms) {
  Board board(2);
  for (int nanoseconds = 900; nanoseconds < 1000; nanoseconds += 7) {
    board.ram.set_word(kData + 4, 0);
    board.start("wait_for_flag", {.block = {128}}, {kData});
    board.start("count", {.grid = {16}, .block = {1}}, {kData + 4}, 1);
    sc_start(nanoseconds, SC_NS);
    board[0].rst_n.write(false);
    ASSERT_EQ(board.await(1), reg::kDone);
    EXPECT_EQ(board.ram.word(kData + 4), 3 * 16);
    board[0].rst_n.write(true);
    sc_start(1, SC_NS);
  }
}

TEST(PeripheralReset, DropsQueuedLaunchesButHoldsThoseThatComeWhileItIsLow) {
  Board board;
  board.ram.longest_debug = 100;
  SmModule& sm = board[0].sm;
  const FunctionId fill = sm.function(sm.load(kernels(), "kernels.ptx"), "fill");
  for (const Address out : {kData, kData + 4}) sm.launch(fill, {}, {out, 0});
  sc_start(30, SC_NS);
  board[0].rst_n.write(false);
  sc_start(1, SC_NS);
  sm.launch(fill, {}, {kData + 8, 0});
  sc_start(10, sc_core::SC_US);
  EXPECT_THAT(sm.launches(), testing::IsEmpty());
  board[0].rst_n.write(true);
  sc_start();
  EXPECT_EQ(sm.launches().size(), 1);
  EXPECT_EQ(board.ram.word(kData + 8), 503);
}

TEST(PeripheralReset, AtPowerOnKeepsWhatWasQueuedBeforeTheSimulationStarted) {
  Board board;
  board.ram.longest_debug = 100;
  SmModule& sm = board[0].sm;
  sm.launch(sm.function(sm.load(kernels(), "kernels.ptx"), "fill"), {}, {kData, 0});
  sc_start(sc_core::SC_ZERO_TIME);
  board[0].rst_n.write(false);
  sc_start(10, SC_NS);
  board[0].rst_n.write(true);
  EXPECT_EQ(board.await(), reg::kDone);
  EXPECT_EQ(board.ram.word(kData), 503);
}

TEST(PeripheralAtomics, OfSeveralSmsLoseNoUpdate) {
  Board board(3);
  board.ram.jitter_ns = 30;
  board.ram.set_word(kData, 0);
  for (unsigned sm = 0; sm < 3; ++sm) board.start("count", {.grid = {20}, .block = {2}}, {kData}, sm);
  for (unsigned sm = 0; sm < 3; ++sm) ASSERT_EQ(board.await(sm), reg::kDone);
  EXPECT_EQ(board.ram.word(kData), 3 * 40 * 3);
}

TEST(PeripheralAtomics, DoNotUndoTheStoreWithWhichAnotherSmReleasesALock) {
  Board board(3);
  board.ram.jitter_ns = 30;
  board.ram.write(kData, std::array<std::byte, 8>{});
  for (unsigned sm = 0; sm < 3; ++sm) board.start("count_under_lock", {.grid = {4}}, {kData}, sm);
  for (unsigned sm = 0; sm < 3; ++sm) ASSERT_EQ(board.await(sm), reg::kDone);
  EXPECT_EQ(board.ram.word(kData + 4), 12);
}

TEST(PeripheralAtomics, ThatChangeNothingWriteNothing) {
  Board board;
  board.start("wait_for_flag", {}, {kData});
  sc_start(3, sc_core::SC_US);
  for (const Ram::Access& access : board.ram.log) ASSERT_FALSE(access.writes && access.address == kData);
  board.ram.set_word(kData, 0);
  EXPECT_EQ(board.await(), reg::kDone);
  EXPECT_EQ(board.ram.word(kData), 1);
}

TEST(PeripheralAtomics, WorkThroughTheSocketsOfAMemorySystem) {
  const SmWindows first{{kOwn, kOwnBytes}, {{kData, 128}}},
      second{{kOwn + kOwnBytes, kOwnBytes}, first.shared};
  SmModule a("a", first), b("b", second);
  MemorySystemModule memory("memory", 3);
  RegisterPort host;
  a.socket.bind(memory.sockets[0]);
  b.socket.bind(memory.sockets[1]);
  host.socket.bind(memory.sockets[2]);
  for (SmModule* sm : {&a, &b})
    sm->launch(sm->function(sm->load(kernels(), "kernels.ptx"), "count"), {.grid = {10}}, {kData});
  sc_start(100, sc_core::SC_US);
  std::uint32_t count = 0;
  host.socket->transport_dbg(host.prepare(tlm::TLM_READ_COMMAND, kData, count));
  EXPECT_EQ(count, 2 * 10 * 3);
}

// In a simulation of its own. `prepare` comes before elaboration.
std::uint64_t cycles_of_a_launch(const std::function<void()>& resolve,
                                 const std::function<void(Board&)>& prepare) {
  sc_core::sc_get_curr_simcontext()->reset();
  if (resolve) resolve();
  Board board(1, "h100", {"chip.sm_clock_mhz=500"});
  if (prepare) prepare(board);
  board.expect_usable();
  return board[0].read<std::uint64_t>(reg::kCycles);
}

TEST(PeripheralClock, TakesTheSameCyclesAtEveryResolutionThatCanExpressIt) {
  const std::uint64_t cycles = cycles_of_a_launch({}, {});
  EXPECT_EQ(cycles_of_a_launch([] { sc_core::sc_set_time_resolution(1, SC_NS); }, {}), cycles);
  EXPECT_EQ(cycles_of_a_launch([] { sc_core::sc_set_time_resolution(1, sc_core::SC_FS); }, {}), cycles);
}

TEST(PeripheralClock, RefusesAResolutionThatCannotExpressIt) {
  sc_core::sc_set_time_resolution(1, SC_NS);
  Board board;
  EXPECT_THAT([] { sc_start(); }, refuses("505 ps, which SystemC's time resolution of 1 ns cannot express"));
}

TEST(PeripheralClock, FromAnInputTakesTheSameCyclesAsItsOwn) {
  const std::uint64_t cycles = cycles_of_a_launch({}, {});
  sc_core::sc_get_curr_simcontext()->reset();
  Board board(1, "h100", {"chip.sm_clock_mhz=500"});
  sc_core::sc_clock clock("clock", sc_time(2, SC_NS), 0.5, sc_time(700, sc_core::SC_PS));
  board[0].sm.clk_i.bind(clock);
  board.expect_usable();
  EXPECT_EQ(board[0].read<std::uint64_t>(reg::kCycles), cycles);
}

TEST(PeripheralClock, FromAnInputMayStopAndNeedsNoFineResolution) {
  sc_core::sc_set_time_resolution(1, SC_NS);
  Board board;
  sc_core::sc_signal<bool> clock;
  board[0].sm.clk_i.bind(clock);
  board.start("fill", {}, {kData, 0});
  for (unsigned edge = 0; edge < 10'000 && !board[0].irq.read(); ++edge) {
    clock.write(edge % 2 == 0);
    sc_start(3, SC_NS);
    if (edge % 50 != 0) continue;
    const unsigned requests = board.ram.checkers[0].requests;
    sc_start(1, sc_core::SC_MS);
    ASSERT_EQ(board.ram.checkers[0].requests, requests);
  }
  EXPECT_EQ(board[0].read(reg::kInterruptStatus), reg::kDone);
  EXPECT_EQ(board.ram.word(kData), 503);
}

TEST(Peripheral, IgnoresAnIgnorablePhaseFromItsMemory) {
  const std::uint64_t cycles = cycles_of_a_launch({}, {});
  EXPECT_EQ(cycles_of_a_launch({}, [](Board& board) { board.ram.sends_notes = true; }), cycles);
}

TEST(Peripheral, WithAnInterruptAFaultOfAQueuedLaunchLeavesTheSimulationRunning) {
  Board board;
  board.ram.longest_debug = 100;
  SmModule& sm = board[0].sm;
  const FunctionId fill = sm.function(sm.load(kernels(), "kernels.ptx"), "fill");
  for (const Address out : {Address{0}, kData}) sm.launch(fill, {}, {out, 1});
  sc_start(50, sc_core::SC_US);
  EXPECT_EQ(sc_core::sc_time_stamp(), sc_time(50, sc_core::SC_US));
  EXPECT_TRUE(board[0].irq.read());
  EXPECT_THAT([&] { sm.rethrow_failure(); }, refuses("null pointer"));
  EXPECT_THAT(sm.launches(), testing::IsEmpty());
  sm.launch(fill, {}, {kData, 2});
  EXPECT_EQ(board.await(), reg::kDone);
  EXPECT_EQ(board.ram.word(kData), 505);
}

TEST(ModulesWithoutWindows, ChooseAddressesOfTheirOwnAndReachThePlatforms) {
  const std::vector<std::string> no_l1 = {"memory.l1.bytes=0", "memory.shared_splits="};
  SmModule a("a", "h100", no_l1), b("b", "h100", no_l1);
  Ram ram;
  ram.untouched = 0;
  ram.connect(a);
  ram.connect(b);
  const Address out = a.allocate(128);
  EXPECT_NE(b.allocate(128), out);
  a.launch(a.function(a.load(kernels(), "kernels.ptx"), "sum_locally"), {}, {out, 111});
  b.launch(b.function(b.load(kernels(), "kernels.ptx"), "sum_locally"), {}, {Address{0x1000'0000}, 222});
  sc_start();
  EXPECT_EQ(ram.word(out), 32 * 111);
  EXPECT_EQ(ram.word(0x1000'0000), 32 * 222);
}

TEST(Windows, ThatAreWrongAreRefusedByName) {
  const auto with = [](const SmWindows& windows, const char* gpu = "h100") {
    return [=] { SmModule(sc_core::sc_gen_unique_name("sm"), windows, gpu); };
  };
  EXPECT_THAT(with({}), refuses("its own window, of 0x0 bytes at 0x0, is empty"));
  EXPECT_THAT(with({{0, 4096}, {{4096, 128}, {8192, 100}}}), refuses("shared window 1, of 0x64 bytes"));
  EXPECT_THAT(with({{128, ~Address{127}}}), refuses("beyond the 48 bits"));
  EXPECT_THAT(with({{Address{1} << 32, 4096}}, "g80"), refuses("beyond the 32 bits"));
  EXPECT_THAT(with({.own = {0, 4096}, .print_bytes = ~Address{0}}), refuses("printf"));
}

TEST(Images, RefuseWhatCouldNotRun) {
  const auto build_at = [](Address address) {
    return [=] { return build_image(kernels(), "kernels.ptx", {.address = address, .kernels = {"fill"}}); };
  };
  EXPECT_THAT(build_at(64), refuses("multiple of 128"));
  EXPECT_THAT(build_at(Address{1} << 32), refuses("'table' would lie at 0x1000"));
  const ModuleImage image = build_at(0)();
  EXPECT_THAT([&] { image.kernel("fil"); }, refuses("did you mean 'fill'"));
  EXPECT_THAT([&] { image.kernel("fill").pack({kData, kData}); }, refuses("argument 2 has 8 bytes"));
}

}  // namespace
}  // namespace heddle::test
