heddle_library(lsu HOT LINK heddle_kernel heddle_machine
               SOURCES bank_arbiter.cpp coalescer.cpp lane_format.cpp lsu_counts.cpp lsu_model.cpp lsu_ports.cpp
                       request_tracker.cpp shared_banks.cpp)
