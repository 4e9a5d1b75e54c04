heddle_library(case
  SOURCES arguments.cpp comparison.cpp cuda_compiler.cpp element_type.cpp fill.cpp launch_file.cpp module_source.cpp
          npy.cpp parameter_evidence.cpp quick_start.cpp tensor_map_argument.cpp
  LINK heddle_code heddle_io ZLIB::ZLIB)
set_source_files_properties(fill.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
file(GLOB headers CONFIGURE_DEPENDS cuda/*.h)
heddle_embed(heddle_case cuda_headers FILES ${headers})

heddle_library(loaded_case SOURCES loaded_case.cpp LINK heddle_case heddle_host)
