heddle_test(islands SYSTEMC SOURCES timekeeper_test.cpp LINK heddle_kernel)
