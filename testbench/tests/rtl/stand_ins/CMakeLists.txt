heddle_test(stand_ins SYSTEMC LINK heddle_testbench heddle_test_files
            SOURCES workload.cpp every_block_test.cpp memory_blocks_test.cpp replay_test.cpp rules_test.cpp)
