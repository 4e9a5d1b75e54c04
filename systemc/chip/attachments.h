#pragma once

#include <vector>

#include "systemc/chip/device_observer.h"
#include "systemc/config/gpu_config.h"

namespace heddle {

class SmObserver;
class StandIns;

// What a testbench plugs into a Device. All of it must outlive the Device.
struct Attachments {
  StandIns* stand_ins = nullptr;
  std::vector<SmObserver*> sm_observers;  // of GPU 0
  std::vector<DeviceObserver*> observers;
  bool never_sleep = false, reverse_order = false;  // see ClockOptions
  bool stretches = true;                            // see Timekeeper
  bool pins = false;                                // see SmEnvironment
  bool keep_launches = true;  // if not, Device::launches() stays empty, and observers keep what they need
};

}  // namespace heddle
