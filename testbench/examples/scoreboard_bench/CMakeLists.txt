# A cycle-accurate bench for the scoreboard:  cmake -S . -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(heddle_scoreboard_bench LANGUAGES CXX)

if(NOT TARGET heddle::heddle)  # unless a parent project has fetched it
  find_package(heddle REQUIRED)
endif()
find_package(GTest REQUIRED)

add_executable(scoreboard_bench scoreboard_bench.cpp)
target_link_libraries(scoreboard_bench PRIVATE GTest::gtest heddle::heddle)

# SystemC elaborates once in a process, so CTest runs each case in a process of its own.
enable_testing()
include(GoogleTest)
gtest_discover_tests(scoreboard_bench)
