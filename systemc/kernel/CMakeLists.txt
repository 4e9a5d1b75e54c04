heddle_library(kernel HOT SOURCES clock.cpp counters.cpp LINK PkgConfig::SystemC)
