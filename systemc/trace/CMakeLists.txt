# GTKWave's FST library, as source from Debian's verilator package: Verilator 5.052 no longer has it. It is not
# ours to warn about or to sanitize.
find_path(HEDDLE_FSTAPI fstapi.c HINTS ${VERILATOR_ROOT}/include/gtkwave
          PATHS /usr/share/verilator/include/gtkwave REQUIRED)
set(fstapi ${HEDDLE_FSTAPI}/fstapi.c ${HEDDLE_FSTAPI}/fastlz.c ${HEDDLE_FSTAPI}/lz4.c)
set_source_files_properties(${fstapi} PROPERTIES LANGUAGE CXX)
add_library(heddle_fstapi STATIC ${fstapi} fst_files.cpp)
target_include_directories(heddle_fstapi SYSTEM PUBLIC ${HEDDLE_FSTAPI})
target_link_libraries(heddle_fstapi PRIVATE heddle_settings ZLIB::ZLIB)
target_compile_definitions(heddle_fstapi PRIVATE FST_CONFIG_INCLUDE="systemc/trace/fstapi_config.h" LZ4LIB_VISIBILITY=)
set_source_files_properties(${fstapi} PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;-w;-fno-sanitize=all")

heddle_library(trace SOURCES json_text.cpp scope_filter.cpp streamed_file.cpp trace_gate.cpp
               LINK heddle_kernel heddle_machine heddle_io)
target_link_libraries(heddle_trace PRIVATE heddle_fstapi nlohmann_json::nlohmann_json)
# These run for every signal in every traced cycle.
set(sampling fst_writer.cpp recent_waves.cpp signal_probe.cpp vcd_mirror.cpp vcd_writer.cpp wave_clock.cpp
             waveform.cpp)
target_sources(heddle_trace PRIVATE ${sampling})
set_source_files_properties(${sampling} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
