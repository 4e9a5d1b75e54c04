heddle_add_verilog(axi_test_memory TOP heddle_axi_memory PARAMETERS Bytes=4194304 Latency=5 Outstanding=6)
target_compile_options(axi_test_memory PRIVATE -O0)
heddle_test(axi SYSTEMC SOURCES bursts_test.cpp checker_test.cpp l2_test.cpp tlm_to_axi_test.cpp
            LINK heddle_api axi_test_memory heddle_test_files)
target_compile_definitions(axi_test PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
