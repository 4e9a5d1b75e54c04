heddle_test(case SOURCES case_test.cpp module_source_test.cpp LINK heddle_case heddle_test_files)
