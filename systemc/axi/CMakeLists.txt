heddle_library(axi SOURCES axi_checker.cpp axi_module.cpp axi_to_tlm.cpp burst.cpp tlm_to_axi.cpp LINK heddle_tlm)
