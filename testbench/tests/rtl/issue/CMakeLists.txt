heddle_test(issue_rtl SYSTEMC LABEL long SOURCES issue_test.cpp
            LINK heddle_rtl_support heddle_host heddle_pins heddle_test_files)
