file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_library(reference SOURCES ${sources} LINK heddle_machine)
# These run for every instruction, or for every access to memory.
set_source_files_properties(draft.cpp executor.cpp memory_port.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
