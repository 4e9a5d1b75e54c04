if(HEDDLE_TESTS)
  file(GLOB modules CONFIGURE_DEPENDS test_*.py)
  heddle_python_tests(system ${modules})
endif()
