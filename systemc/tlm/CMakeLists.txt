heddle_library(tlm SOURCES l2_memory_port.cpp ordered_initiator.cpp queued_target.cpp LINK PkgConfig::SystemC)
