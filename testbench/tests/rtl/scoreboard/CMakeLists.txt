heddle_test(scoreboard_rtl SYSTEMC SOURCES scoreboard_test.cpp LINK heddle_rtl_support)
