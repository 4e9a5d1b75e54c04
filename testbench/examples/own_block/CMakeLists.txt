# A warp scheduler in SystemC:  cmake -S . -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(heddle_own_block LANGUAGES CXX)

if(NOT TARGET heddle::heddle)  # unless a parent project has fetched it
  find_package(heddle REQUIRED)
endif()
find_package(GTest REQUIRED)

add_executable(own_block own_block.cpp)
target_link_libraries(own_block PRIVATE GTest::gtest_main heddle::heddle)
target_compile_definitions(own_block PRIVATE KERNEL_PTX="${CMAKE_CURRENT_SOURCE_DIR}/scale.ptx")

enable_testing()
add_test(NAME own_block COMMAND own_block)
