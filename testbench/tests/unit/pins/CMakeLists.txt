# As a user would: through the public headers and libheddle.so alone.
heddle_test(pins SYSTEMC LINK heddle_api heddle_test_files
            SOURCES rig.cpp sample_program.cpp traffic.cpp async_units_test.cpp bundle_test.cpp errors_test.cpp
                    every_module_test.cpp stimulus_test.cpp timing_test.cpp trace_test.cpp)
set_target_properties(pins_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Each passes if the compiler refuses the bundle, and for the right reason.
foreach(mistake LEFT_OUT LISTED_TWICE)
  string(TOLOWER ${mistake} name)
  add_test(NAME pins.a_field_${name}_does_not_compile
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${mistake} -I${PROJECT_SOURCE_DIR}/systemc/include
                   ${SystemC_CFLAGS} ${CMAKE_CURRENT_SOURCE_DIR}/wrong_bundle.cpp)
  set_tests_properties(pins.a_field_${name}_does_not_compile PROPERTIES LABELS quick
                       PASS_REGULAR_EXPRESSION "error: static.assert[^\n]*must list each of its members once")
endforeach()
