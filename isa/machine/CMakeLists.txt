file(GLOB sources CONFIGURE_DEPENDS *.cpp lanes/*.cpp)
heddle_library(machine HOT SOURCES ${sources} LINK heddle_support)
# Nothing reads the host's exception flags, and without them a choice between two floats can vectorize.
target_compile_options(heddle_machine PRIVATE -fno-trapping-math)
set_source_files_properties(disassemble.cpp encoding.cpp modifier_fields.cpp operand_coder.cpp suffixes.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
