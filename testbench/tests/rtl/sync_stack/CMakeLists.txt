heddle_test(sync_stack_rtl SYSTEMC SOURCES sync_stack_test.cpp LINK heddle_rtl_support)
