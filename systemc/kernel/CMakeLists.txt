heddle_library(kernel HOT SOURCES clock.cpp counters.cpp link.cpp timekeeper.cpp transcript.cpp
               LINK PkgConfig::SystemC heddle_support)
# What only waveforms and pin-level modules run.
heddle_library(pins SOURCES block.cpp bundle.cpp pin_core.cpp pin_module.cpp pin_netlist.cpp plain_messages.cpp
               LINK heddle_kernel)
target_link_libraries(heddle_kernel PUBLIC heddle_pins)
set_source_files_properties(bundle.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
