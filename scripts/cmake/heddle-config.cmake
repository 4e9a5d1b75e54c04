# What find_package(heddle) reads. It defines heddle::heddle, HEDDLE_RTL_DIR and heddle_add_verilog().
include("${CMAKE_CURRENT_LIST_DIR}/systemc.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/heddle-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/verilog.cmake")
get_filename_component(HEDDLE_RTL_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../share/heddle/rtl" ABSOLUTE)
