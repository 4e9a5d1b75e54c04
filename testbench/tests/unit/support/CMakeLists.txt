heddle_library(test_main SOURCES test_main.cpp LINK heddle_kernel GTest::gtest)

heddle_library(test_files SOURCES files.cpp)
target_compile_definitions(heddle_test_files PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           HEDDLE_BINARY_DIR="${PROJECT_BINARY_DIR}")

heddle_test(thread_team SOURCES thread_team_test.cpp LINK heddle_support)
