cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.8.0 LANGUAGES CXX
        DESCRIPTION "A cycle-accurate SystemC model of a GPU, with Verilog co-simulation")

option(HEDDLE_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
# A compiler cache does better with small files.
cmake_dependent_option(HEDDLE_UNITY "Compile each target's files as one" ON "NOT CMAKE_CXX_COMPILER_LAUNCHER" OFF)
option(HEDDLE_FUZZ "Link the fuzz targets with libFuzzer; scripts/fuzz sets this" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/targets.cmake)
include(scripts/cmake/embed.cmake)

add_subdirectory(isa)
add_subdirectory(systemc)
add_subdirectory(testbench)

include(scripts/cmake/package.cmake)
