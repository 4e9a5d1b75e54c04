# A processor, two SMs and a Verilog memory:  cmake -S . -B build && cmake --build build && build/axi_platform
cmake_minimum_required(VERSION 3.25)
project(heddle_axi_platform LANGUAGES CXX)

if(NOT TARGET heddle::heddle)  # unless a parent project has fetched it
  find_package(heddle REQUIRED)
endif()

heddle_add_verilog(ram TOP heddle_axi_memory PARAMETERS Bytes=1048576)
add_executable(axi_platform axi_platform.cpp)
target_link_libraries(axi_platform PRIVATE heddle::heddle ram)
target_compile_definitions(axi_platform PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES
                           KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx")

enable_testing()
add_test(NAME axi_platform COMMAND axi_platform)
