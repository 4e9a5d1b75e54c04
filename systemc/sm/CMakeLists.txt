file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(cold decode_cache.cpp light_messages.cpp lone_blocks.cpp micro_op.cpp sm.cpp sm_pins.cpp)
list(TRANSFORM cold PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${cold})
heddle_library(sm_blocks HOT SOURCES ${sources} LINK heddle_kernel heddle_config heddle_machine)
# One translation unit: the blocks share their headers, which cost more to compile than they do.
set_target_properties(heddle_sm_blocks PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# By default GCC stops inlining before it reaches the ports' small functions.
target_compile_options(heddle_sm_blocks PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
file(GLOB async_sources CONFIGURE_DEPENDS async/*.cpp)
# What builds an SM, and what runs only once for each instruction word, only with pins, or in few kernels.
heddle_library(sm SOURCES ${cold} ${async_sources} LINK heddle_sm_blocks heddle_lsu heddle_memory)
target_link_libraries(heddle_sm_blocks PUBLIC heddle_sm)
