#pragma once

#include <algorithm>
#include <heddle/module_image.h>
#include <heddle/sm_registers.h>
#include <iostream>
#include <random>
#include <span>
#include <stdexcept>
#include <tlm_utils/simple_initiator_socket.h>

#include "memory_map.h"

// Stands in for a processor and its firmware. It has a bus socket and an interrupt pin for each SM, and no
// other way to reach them. The image is what the firmware would carry in its flash.
class Processor : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  sc_core::sc_vector<sc_core::sc_in<bool>> irq_i{"irq_i", kSms};
  sc_core::sc_in<bool> rst_ni{"rst_ni"};
  bool passed = false;

  Processor(const sc_core::sc_module_name& name, heddle::ModuleImage image)
      : sc_module(name), image_(std::move(image)) {
    SC_HAS_PROCESS(Processor);
    SC_THREAD(firmware);
  }

 private:
  static constexpr unsigned kRows = 64;
  using Row = std::array<std::uint32_t, 16>;
  using Table = std::array<Row, kRows>;
  static constexpr heddle::Address kArguments = kSharedRam.address + 0x1'0000, kInput = kArguments + 0x1000,
                                   kSorted = kInput + sizeof(Table), kCounts = kSorted + sizeof(Table);

  void firmware() {
    if (!rst_ni.read()) wait(rst_ni.posedge_event());
    Table input{};
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    for (Row& row : input) std::ranges::generate(row, [&] { return random() % row.size(); });
    transfer(tlm::TLM_WRITE_COMMAND, image_.address, image_.bytes);
    write(kInput, input);

    // A kernel that faults spoils nothing else.
    launch(0, "sort_rows", {heddle::Address{0}, kSorted});
    const bool faulted = take_interrupt() == heddle::sm_registers::kFault;

    launch(0, "sort_rows", {kInput, kSorted});
    launch(1, "count_values", {kInput, kCounts});
    const std::array statuses = {take_interrupt(), take_interrupt()};

    Table sorted = input, counts{};
    for (unsigned row = 0; row < kRows; ++row) {
      std::ranges::sort(sorted[row]);
      for (const std::uint32_t value : input[row]) ++counts[row][value];
    }
    const bool sorted_right = read<Table>(kSorted) == sorted, counted_right = read<Table>(kCounts) == counts;
    std::cout << "the sorted rows are " << (sorted_right ? "right" : "wrong") << "\nthe histograms are "
              << (counted_right ? "right" : "wrong") << '\n';
    passed = faulted && std::ranges::count(statuses, heddle::sm_registers::kDone) == 2 && sorted_right &&
             counted_right;
    sc_core::sc_pause();
  }

  void launch(unsigned sm, const std::string& name, const std::vector<heddle::Argument>& arguments) {
    namespace reg = heddle::sm_registers;
    const heddle::ImageKernel& kernel = image_.kernel(name);
    const heddle::Address base = kRegisters[sm].address, place = kArguments + sm * 0x100;
    std::vector<std::byte> packed = kernel.pack(arguments);
    transfer(tlm::TLM_WRITE_COMMAND, place, packed);
    write(base + reg::kKernel, kernel.descriptor);
    write(base + reg::kArguments, place);
    write(base + reg::kGrid, heddle::Extent{1});
    write(base + reg::kBlock, heddle::Extent{kRows});
    write(base + reg::kControl, reg::kStart);
  }

  // Waits for either SM's, and returns its status.
  std::uint32_t take_interrupt() {
    namespace reg = heddle::sm_registers;
    while (!irq_i[0].read() && !irq_i[1].read()) wait(irq_i[0].posedge_event() | irq_i[1].posedge_event());
    const unsigned sm = irq_i[0].read() ? 0 : 1;
    const heddle::Address base = kRegisters[sm].address;
    const auto status = read<std::uint32_t>(base + reg::kInterruptStatus);
    write(base + reg::kInterruptStatus, status);
    std::cout << "SM " << sm;
    if (status == reg::kDone) {
      std::cout << " is done after " << read<std::uint64_t>(base + reg::kCycles) << " cycles\n";
    } else {
      std::cout << " has fault " << read<std::uint32_t>(base + reg::kFaultCause) << " at address "
                << read<heddle::Address>(base + reg::kFaultAddress) << '\n';
    }
    return status;
  }

  template <class T>
  T read(heddle::Address address) {
    T value{};
    transfer(tlm::TLM_READ_COMMAND, address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  void write(heddle::Address address, auto value) {
    transfer(tlm::TLM_WRITE_COMMAND, address, std::as_writable_bytes(std::span(&value, 1)));
  }
  void transfer(tlm::tlm_command command, heddle::Address address, std::span<std::byte> bytes) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
    payload.set_data_length(bytes.size());
    payload.set_streaming_width(bytes.size());
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    wait(delay);
    if (!payload.is_response_ok()) throw std::runtime_error("the bus said " + payload.get_response_string());
  }

  heddle::ModuleImage image_;
};
