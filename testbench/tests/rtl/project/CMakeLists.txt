heddle_test(rtl_design SYSTEMC LABEL long SOURCES rtl_design_test.cpp LINK heddle_cosim heddle_test_files)
