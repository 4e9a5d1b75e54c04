heddle_library(lsu_bench SOURCES environment.cpp plain_memory.cpp rig.cpp traffic.cpp LINK heddle_rtl_support)
heddle_test(lsu SYSTEMC SOURCES lsu_test.cpp LINK heddle_lsu_bench heddle_test_files)

set(modules bank bank_arbiter bank_update coalescer control copy_aligner copy_splitter decoder gatherer
            load_extractor shared_memory store_aligner tracker)
list(TRANSFORM modules PREPEND heddle_lsu_)
foreach(module IN LISTS modules)
  heddle_verilate(${module} SOURCES lsu/*)
endforeach()
list(TRANSFORM modules PREPEND heddle_rtl_)
heddle_test(lsu_modules SYSTEMC SOURCES modules_test.cpp LINK heddle_rtl_support ${modules})
