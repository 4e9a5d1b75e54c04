# A traffic generator on Heddle's DRAM:  cmake -S . -B build && cmake --build build && build/dram_traffic
cmake_minimum_required(VERSION 3.25)
project(heddle_dram_traffic LANGUAGES CXX)

if(NOT TARGET heddle::heddle)  # unless a parent project has fetched it
  find_package(heddle REQUIRED)
endif()

add_executable(dram_traffic dram_traffic.cpp)
target_link_libraries(dram_traffic PRIVATE heddle::heddle)

enable_testing()
add_test(NAME dram_traffic COMMAND dram_traffic h100 dram_traffic.vcd)
