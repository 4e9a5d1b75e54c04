file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_library(chip SOURCES ${sources} LINK heddle_sm heddle_memory heddle_config)
