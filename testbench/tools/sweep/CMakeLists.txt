heddle_library(sweep SOURCES csv.cpp local_runner.cpp plan.cpp plot.cpp result_store.cpp slurm_array.cpp
               LINK heddle_case heddle_plot heddle_session)
target_compile_definitions(heddle_sweep PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
