heddle_test(memory SYSTEMC SOURCES dram_test.cpp memory_system_test.cpp sm_memory_test.cpp LINK heddle_memory)
set_target_properties(memory_test PROPERTIES UNITY_BUILD ON)
