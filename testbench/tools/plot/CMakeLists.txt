heddle_library(plot SOURCES figure.cpp figure_json.cpp scale.cpp)
target_link_libraries(heddle_plot PRIVATE nlohmann_json::nlohmann_json)
