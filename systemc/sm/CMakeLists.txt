file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_library(sm HOT SOURCES ${sources} LINK heddle_kernel heddle_config heddle_machine heddle_lsu heddle_memory)
# One translation unit: the blocks share their headers, which cost more to compile than they do.
set_target_properties(heddle_sm PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
