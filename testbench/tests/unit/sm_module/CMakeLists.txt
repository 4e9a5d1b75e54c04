heddle_test(sm_module SYSTEMC SOURCES corruption_test.cpp peripheral_test.cpp sm_module_test.cpp
            LINK heddle_host heddle_test_files)
