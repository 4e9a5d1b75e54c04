heddle_verilate(heddle_lanes SOURCES lanes/*)
heddle_test(lanes_rtl SYSTEMC SOURCES lanes_test.cpp operations.cpp LINK heddle_rtl_support heddle_rtl_heddle_lanes)
