heddle_library(generate SOURCES bundles_package.cpp isa_package.cpp port_catalog.cpp LINK heddle_kernel heddle_machine)
