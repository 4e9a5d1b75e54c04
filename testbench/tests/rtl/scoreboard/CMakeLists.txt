heddle_test(scoreboard_rtl SYSTEMC SOURCES scoreboard_test.cpp LINK heddle_rtl_support)
heddle_test(scoreboard_block SYSTEMC SOURCES block_test.cpp LINK heddle_cosim heddle_host)
