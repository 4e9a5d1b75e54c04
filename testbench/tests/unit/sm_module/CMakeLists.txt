heddle_test(sm_module SYSTEMC SOURCES sm_module_test.cpp LINK heddle_host)
