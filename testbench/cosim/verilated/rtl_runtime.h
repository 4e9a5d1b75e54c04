#pragma once

// What every Verilated design shares. It keeps Verilator's runtime from printing failures and aborting.

#include <memory>
#include <mutex>
#include <string>

#include "rtl_api.h"
#include "verilated.h"
#include "verilated_vcd_c.h"

namespace heddle::verilated {

// verilate.sh makes the model call this. Random state would trip assertions, and `unique case`, before the
// reset could act. So they rest from now until the reset is released.
template <class Model>
void initial_blocks_ended(Model& model) {
  if constexpr (requires { model.rst_ni == 0; }) {
    if (model.rst_ni == 0 && model.contextp()->randReset() != 0) model.contextp()->assertOn(false);
  }
}

// Verilator has one stream of random numbers for each thread, and any new seed restarts all of them. So an
// instance holds this lock, and sets a seed of its own, whenever it may draw.
std::unique_lock<std::mutex> lock_random_numbers();

class Instance : VerilatedVcdFile {
 public:
  // `draws` is false if only the constructor and the initial blocks take random numbers.
  Instance(unsigned seed, bool draws);
  ~Instance() override;

  const char* eval();
  void dump(HeddleRtlWrite write, void* reader);
  void print_to(HeddleRtlWrite write, void* reader) { print_ = write, printer_ = reader; }

 protected:
  // To be called while the model still exists.
  void finish();

  VerilatedContext context_;

 private:
  virtual void eval_model() = 0;
  virtual void trace_model(VerilatedVcdC& vcd) = 0;

  void restart_random_numbers();
  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* text, ssize_t size) override;

  std::unique_ptr<VerilatedVcdC> vcd_;
  unsigned long long dumps_ = 0;
  HeddleRtlWrite write_ = nullptr, print_ = nullptr;
  void *reader_ = nullptr, *printer_ = nullptr;
  unsigned seed_;
  bool draws_, is_new_ = true;
};

template <class Model, bool kDraws>
class InstanceOf final : public Instance {
 public:
  explicit InstanceOf(unsigned seed) : Instance(seed, kDraws) {}
  ~InstanceOf() override { finish(); }

  static Model& model_of(void* instance) { return static_cast<InstanceOf*>(instance)->model_; }

  static constexpr HeddleRtlApi api(const HeddleRtlPort* ports) {
    return {ports,
            [](unsigned seed) -> void* {
              const auto lock = lock_random_numbers();
              return new InstanceOf(seed);
            },
            [](void* self) { delete static_cast<InstanceOf*>(self); },
            [](void* self) { return static_cast<InstanceOf*>(self)->eval(); },
            [](void* self, HeddleRtlWrite write, void* reader) {
              static_cast<InstanceOf*>(self)->dump(write, reader);
            },
            [](void* self, HeddleRtlWrite write, void* reader) {
              static_cast<InstanceOf*>(self)->print_to(write, reader);
            }};
  }

 private:
  void eval_model() override {
    if constexpr (requires { model_.rst_ni != 0; }) {
      if (!context_.assertOn() && model_.rst_ni != 0) context_.assertOn(true);
    }
    model_.eval();
  }
  void trace_model([[maybe_unused]] VerilatedVcdC& vcd) override {
    if constexpr (requires { model_.trace(&vcd, 0); }) model_.trace(&vcd, 99);
  }

  Model model_{&context_};
};

}  // namespace heddle::verilated
