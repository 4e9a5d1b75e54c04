heddle_test(bundles_generated SYSTEMC SOURCES generated_test.cpp port_tables.cpp LINK heddle_generate heddle_test_files)
heddle_test(bundles_layout SYSTEMC LABEL long SOURCES layout_test.cpp
            LINK heddle_generate heddle_rtl_support heddle_test_files)
