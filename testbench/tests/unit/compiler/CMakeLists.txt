heddle_test(compiler SOURCES lowering_test.cpp module_test.cpp passes_test.cpp small_vector_test.cpp
            LINK heddle_untimed_bench)
