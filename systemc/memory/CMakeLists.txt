heddle_library(memory HOT
  SOURCES base_protocol_port.cpp bus_interface.cpp clock_period.cpp crossbar.cpp crossbar_entry.cpp
          crossbar_exit.cpp dram_channel.cpp dram_rules.cpp host_prefetch.cpp
          l2_slice.cpp l2_slice_debug.cpp memory_system.cpp page_walker.cpp remote_bridge.cpp sector_cache.cpp
          sm_memory.cpp stage_trace.cpp transaction.cpp
  LINK heddle_kernel heddle_config heddle_machine)
set_target_properties(heddle_memory PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
# By default GCC stops inlining before it reaches the small calls that every request makes.
target_compile_options(heddle_memory PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
# It builds its members from types that are local to the file.
set_source_files_properties(memory_system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The L2 slice and the DRAM channel as blocks with ports, which run only when one of them is replaced.
file(GLOB sources CONFIGURE_DEPENDS ported/*.cpp)
heddle_library(ported_memory SOURCES ${sources} LINK heddle_memory)
target_link_libraries(heddle_memory PUBLIC heddle_ported_memory)
