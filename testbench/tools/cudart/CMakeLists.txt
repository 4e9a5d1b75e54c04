pkg_check_modules(Compression REQUIRED IMPORTED_TARGET GLOBAL libzstd liblz4)
heddle_library(fat_binary SOURCES fat_binary.cpp LINK PkgConfig::Compression)
heddle_library(exec SOURCES exec.cpp program_file.cpp LINK heddle_session)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS unsupported_calls.txt)
file(READ unsupported_calls.txt names)
string(REGEX REPLACE "#[^\n]*" "" names "${names}")
string(REGEX REPLACE "[A-Za-z0-9_]+" "UNSUPPORTED(\\0)" names "${names}")
file(CONFIGURE OUTPUT unsupported_calls.inc CONTENT "${names}")

# Both APIs and the whole model are in one library, so that a program can mix the two.
file(GLOB entry_points CONFIGURE_DEPENDS api/*.cpp driver_api/*.cpp)
set(support attributes.cpp captures.cpp graph.cpp host_threads.cpp images.cpp jit_options.cpp kernels.cpp
            loaded_code.cpp runtime.cpp status.cpp transfers.cpp unpacking.cpp visible_devices.cpp)
add_library(heddle_cuda SHARED calls.cpp unsupported.cpp ${support} ${entry_points})
target_include_directories(heddle_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(heddle_cuda PRIVATE heddle_session heddle_fat_binary ${CMAKE_DL_LIBS})
# See calls.cpp for the wrapped function. The library's thread and exit handler outlive a dlclose.
target_link_options(heddle_cuda PRIVATE LINKER:--wrap=__cxa_atexit LINKER:-Bsymbolic LINKER:-z,nodelete)
target_compile_options(heddle_cuda PRIVATE -O0)
set_target_properties(heddle_cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${entry_points} PROPERTIES UNITY_GROUP entry_points)
set_source_files_properties(${support} PROPERTIES UNITY_GROUP support)

# What a program asks the loader for: a name, and a symbol version of that name.
function(heddle_stand_in target file_name)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${file_name}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${file_name} { global: cu*; local: *; };\n")
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp ${ARGN})
  target_link_libraries(${target} PRIVATE heddle_settings heddle_cuda)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--no-as-needed)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name} SUFFIX "")
endfunction()
heddle_stand_in(heddle_cudart13 libcudart.so.13)
heddle_stand_in(heddle_cudart12 libcudart.so.12 cudart12.cpp)
heddle_stand_in(heddle_libcuda libcuda.so.1)

set(libraries heddle_cuda heddle_cudart13 heddle_cudart12 heddle_libcuda)
set_target_properties(${libraries} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/heddle
                      INSTALL_RPATH $ORIGIN)
add_custom_target(heddle_stand_ins)
add_dependencies(heddle_stand_ins ${libraries})
install(TARGETS ${libraries} LIBRARY DESTINATION lib/heddle)
