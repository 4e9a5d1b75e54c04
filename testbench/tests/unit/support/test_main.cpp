#include <cstdlib>
#include <gtest/gtest.h>
#include <systemc>

namespace {

// Lets one process run several cases: SystemC otherwise refuses a second elaboration.
class FreshKernel : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& /*test*/) override { sc_core::sc_get_curr_simcontext()->reset(); }
};

}  // namespace

// The SystemC library calls it, so it must not be hidden.
__attribute__((visibility("default"))) int sc_main(int argc, char* argv[]) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new FreshKernel);
  sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
  return RUN_ALL_TESTS();
}

int main(int argc, char* argv[]) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
