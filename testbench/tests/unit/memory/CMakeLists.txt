heddle_test(memory SYSTEMC SOURCES credits_test.cpp dram_test.cpp memory_system_test.cpp reset_test.cpp sm_memory_test.cpp
            transactor_test.cpp LINK heddle_memory)
set_target_properties(memory_test PROPERTIES UNITY_BUILD ON)
heddle_test(public_targets SYSTEMC SOURCES public_targets_test.cpp LINK heddle_api)
target_compile_definitions(public_targets_test PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
