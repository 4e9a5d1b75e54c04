heddle_library(generate SOURCES bundles_package.cpp port_catalog.cpp LINK heddle_kernel)
