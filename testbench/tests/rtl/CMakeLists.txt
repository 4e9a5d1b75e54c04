if(NOT HEDDLE_TESTS)
  return()
endif()

heddle_library(rtl_support SOURCES support/blif.cpp support/design_under_test.cpp support/netlist.cpp LINK heddle_cosim)
set_source_files_properties(support/netlist.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
heddle_add_subfolders()
