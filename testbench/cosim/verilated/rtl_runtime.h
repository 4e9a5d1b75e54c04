#pragma once

// What every Verilated design shares. It keeps Verilator's runtime from printing failures and aborting.

#include <memory>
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

class Instance : VerilatedVcdFile {
 public:
  explicit Instance(unsigned seed);
  ~Instance() override;

  const char* eval();
  void dump(HeddleRtlWrite write, void* reader);

 protected:
  // To be called while the model still exists.
  void finish();

  VerilatedContext context_;

 private:
  virtual void eval_model() = 0;
  virtual void trace_model(VerilatedVcdC& vcd) = 0;

  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* text, ssize_t size) override;

  std::unique_ptr<VerilatedVcdC> vcd_;
  unsigned long long dumps_ = 0;
  HeddleRtlWrite write_ = nullptr;
  void* reader_ = nullptr;
};

template <class Model>
class InstanceOf final : public Instance {
 public:
  using Instance::Instance;
  ~InstanceOf() override { finish(); }

  static Model& model_of(void* instance) { return static_cast<InstanceOf*>(instance)->model_; }

  static constexpr HeddleRtlApi api(const HeddleRtlPort* ports) {
    return {ports, [](unsigned seed) -> void* { return new InstanceOf(seed); },
            [](void* self) { delete static_cast<InstanceOf*>(self); },
            [](void* self) { return static_cast<InstanceOf*>(self)->eval(); },
            [](void* self, HeddleRtlWrite write, void* reader) {
              static_cast<InstanceOf*>(self)->dump(write, reader);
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
