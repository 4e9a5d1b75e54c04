heddle_library(tlm SOURCES ordered_initiator.cpp queued_target.cpp LINK PkgConfig::SystemC)
