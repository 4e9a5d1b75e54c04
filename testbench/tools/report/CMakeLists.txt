heddle_library(report
  SOURCES access_shape.cpp arithmetic.cpp awaited_loads.cpp
          chrome_timeline.cpp hot_lines.cpp issue_log.cpp profiler.cpp recorder.cpp report_data.cpp
          report_page.cpp source_excerpt.cpp warp_timeline.cpp
  LINK heddle_trace heddle_host)
file(GLOB page CONFIGURE_DEPENDS page/*)
heddle_embed(heddle_report report_files FILES ${page})
