#pragma once

#include <gmock/gmock.h>
#include <string>
#include <vector>

#include "systemc/chip/attachments.h"
#include "systemc/host/make_device.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {

// A device of two SMs, with the kernels of kernels.cu.
class SmallDevice : public Device {
 public:
  explicit SmallDevice(DeviceOptions options = {}, const Attachments& attachments = {})
      : Device(make(options, attachments)),
        module_(load_file(source_path("testbench/tests/unit/chip/kernels.ptx"))) {}

  FunctionId kernel(const std::string& name) { return function(module_, name); }

  template <class T = std::uint32_t>
  std::vector<T> values(Address address, std::size_t count) {
    std::vector<T> all(count);
    read(all.data(), address, count * sizeof(T));
    return all;
  }

  // The simulated time that the work takes, once all before it is done.
  template <class Work>
  double seconds_for(Work work) {
    synchronize();
    const std::uint64_t start = cycle();
    work();
    synchronize();
    return static_cast<double>(cycle() - start) / properties().sm_clock_hz;
  }

 private:
  static Device make(DeviceOptions& options, const Attachments& attachments) {
    options.settings.insert(options.settings.begin(), "chip.sms=2");
    return make_device(load_gpu(options.gpu, options.settings), options, attachments);
  }

  ModuleId module_;
};

// What the call throws.
template <class Call>
std::string error_of(Call call, Failure failure = Failure::kInput) {
  try {
    call();
  } catch (const std::exception& error) {
    EXPECT_EQ(failure_of(error), failure);
    return error.what();
  }
  return "nothing";
}

}  // namespace heddle::test
