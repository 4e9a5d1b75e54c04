find_package(CLI11 REQUIRED)

# Optimizing CLI11 would triple its compile time. The linker keeps the first copy that it sees of a template,
# such as std::string, so this unoptimized code is a library of its own, which comes after the others.
heddle_library(command_line SOURCES command_line.cpp LINK heddle_io CLI11::CLI11)
target_compile_options(heddle_command_line PRIVATE -O0)
target_compile_definitions(heddle_command_line PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}"
                           HEDDLE_DESCRIPTION="${PROJECT_DESCRIPTION}")

add_executable(heddle child_program.cpp exec.cpp exec_files.cpp huge_pages.cpp inspect.cpp main.cpp plot.cpp
               rtl.cpp run.cpp sweep.cpp)
target_link_libraries(heddle PRIVATE heddle_exec heddle_loaded_case heddle_session heddle_sweep heddle_compiler
                      heddle_command_line)
add_dependencies(heddle heddle_stand_ins)
heddle_unite(heddle)
