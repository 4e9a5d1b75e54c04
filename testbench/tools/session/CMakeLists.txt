heddle_library(session
  SOURCES exec_ledger.cpp interruption.cpp option.cpp output_paths.cpp progress_line.cpp run_files.cpp
          run_options.cpp session.cpp statistics.cpp summary.cpp totals.cpp
  LINK heddle_cosim heddle_host heddle_config heddle_report)
target_link_libraries(heddle_session PRIVATE nlohmann_json::nlohmann_json)
# These run once, and optimizing the JSON library would double their compile time.
set_source_files_properties(option.cpp statistics.cpp PROPERTIES COMPILE_OPTIONS -O0)
