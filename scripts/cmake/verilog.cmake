# heddle_add_verilog(NAME TOP module [SOURCES file...] [INCLUDE_DIRS folder...] [PARAMETERS Name=value...]
#                    [OPTIONS verilator_option...] [TRACE])
#
# Declares the static library NAME, which holds a Verilog module as the SystemC module VNAME, in "VNAME.h".
# Without SOURCES, the module is one of Heddle's own, such as heddle_axi_memory. Your sources may instantiate
# that memory without naming its files. For Heddle's own build and for its users': each sets HEDDLE_RTL_DIR.
function(heddle_add_verilog name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "TRACE" "TOP" "SOURCES;INCLUDE_DIRS;PARAMETERS;OPTIONS")
  if(NOT ARG_TOP OR ARG_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z0-9_]+$")
    message(FATAL_ERROR "heddle_add_verilog(${name}) needs a name of letters, digits and underscores, "
                        "and then TOP with the name of a module")
  endif()
  if(NOT ARG_SOURCES)
    set(ARG_SOURCES "${HEDDLE_RTL_DIR}/axi/${ARG_TOP}.sv")
    if(NOT EXISTS "${ARG_SOURCES}")
      message(FATAL_ERROR "heddle_add_verilog(${name}) needs SOURCES: ${HEDDLE_RTL_DIR}/axi has no ${ARG_TOP}.sv")
    endif()
  endif()
  find_package(verilator REQUIRED)
  list(TRANSFORM ARG_PARAMETERS PREPEND -G)
  set(trace "")
  if(ARG_TRACE)
    set(trace TRACE)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.verilated")
  add_library(${name} STATIC)
  verilate(${name} SYSTEMC ${trace} PREFIX V${name} TOP_MODULE ${ARG_TOP} DIRECTORY "${folder}"
           SOURCES ${ARG_SOURCES} INCLUDE_DIRS ${ARG_INCLUDE_DIRS} "${HEDDLE_RTL_DIR}/axi"
           VERILATOR_ARGS ${ARG_PARAMETERS} ${ARG_OPTIONS})
  target_link_libraries(${name} PUBLIC PkgConfig::SystemC)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_compile_options(${name} PRIVATE -w)

  # Each of the model's files includes SystemC, so they compile several times faster as one. Verilator's runtime
  # stays apart, so that a program with two models links it once.
  get_target_property(runtime ${name} SOURCES)
  list(FILTER runtime INCLUDE REGEX "/verilated[a-z_]*\\.cpp$")
  set_source_files_properties(${runtime} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 SYSTEM ON
                        EXPORT_COMPILE_COMMANDS OFF)
endfunction()
