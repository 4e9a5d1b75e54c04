heddle_test(ptx SOURCES parser_test.cpp verdicts_test.cpp LINK heddle_compiler heddle_test_files)
