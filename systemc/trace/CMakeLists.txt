heddle_library(trace SOURCES json_text.cpp scope_filter.cpp streamed_file.cpp trace_gate.cpp
               LINK heddle_kernel heddle_io ZLIB::ZLIB)
# These run for every signal in every traced cycle.
set(sampling fst_writer.cpp recent_waves.cpp signal_probe.cpp vcd_mirror.cpp vcd_writer.cpp waveform.cpp)
target_sources(heddle_trace PRIVATE ${sampling})
set_source_files_properties(${sampling} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
