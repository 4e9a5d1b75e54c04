if(HEDDLE_TESTS)
  heddle_add_subfolders()
endif()
