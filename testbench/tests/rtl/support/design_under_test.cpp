#include "testbench/tests/rtl/support/design_under_test.h"

#include <cstdlib>

#include "systemc/host/io/input_file.h"
#include "testbench/tests/rtl/support/netlist.h"

namespace heddle::test {
namespace {

// Empty if there is no such file.
std::string stand_in(const std::string& name) {
  const char* folder = std::getenv("HEDDLE_RTL_BUILDS");
  const std::string path = folder != nullptr ? folder + ("/" + name) : "";
  return path_exists(path) ? path : "";
}

}  // namespace

bool is_netlist(const std::string& top) { return !stand_in(top + ".blif").empty(); }

RtlDesign design_under_test(const std::string& top, const HeddleRtlApi& builtin) {
  if (is_netlist(top)) return load_netlist(stand_in(top + ".blif"));
  const std::string library = stand_in(top + "/design.so");
  return library.empty() ? RtlDesign{&builtin, top + ".sv"} : load_rtl(top, library);
}

RtlDesign design_under_test(const std::string& top) {
  if (is_netlist(top)) return load_netlist(stand_in(top + ".blif"));
  const std::string library = stand_in(top + "/design.so");
  return library.empty() ? bundled_rtl(top) : load_rtl(top, library);
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

}  // namespace heddle::test
