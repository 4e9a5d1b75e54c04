heddle_library(testbench SOURCES testbench.cpp LINK heddle_cosim heddle_report heddle_host)
