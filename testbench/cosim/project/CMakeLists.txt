heddle_library(verilog_project
               SOURCES build_cache.cpp build_settings.cpp data_files.cpp preprocessor.cpp source_selection.cpp
                       source_tree.cpp verilator.cpp verilog_outline.cpp
               LINK heddle_io ${CMAKE_DL_LIBS})
# A user's Verilog is built with the same scripts as ours, wherever Heddle is installed.
file(GLOB support_files CONFIGURE_DEPENDS ../verilated/*)
heddle_embed(heddle_verilog_project verilated_support_files FILES ${support_files})

# The designs that are not linked in take too long to compile here. They are built at their first use.
set(rtl ${PROJECT_SOURCE_DIR}/rtl)
file(GLOB bundled_files CONFIGURE_DEPENDS ${rtl}/*/*.sv ${rtl}/*/*.svh ${rtl}/*/*.vlt)
heddle_embed(heddle_verilog_project bundled_rtl_files FILES ${bundled_files})
# A user's project needs no copy of these.
file(GLOB common_files CONFIGURE_DEPENDS ${rtl}/common/*.sv ${rtl}/common/*.svh ${rtl}/common/*.vlt)
heddle_embed(heddle_verilog_project common_rtl_files FILES ${common_files})
