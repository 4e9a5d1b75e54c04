heddle_test(trace SYSTEMC SOURCES waveform_test.cpp LINK heddle_trace heddle_test_files)
