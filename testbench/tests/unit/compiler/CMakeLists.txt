heddle_test(compiler SOURCES cluster_test.cpp fitting_test.cpp lowering_test.cpp module_test.cpp passes_test.cpp products_test.cpp
            LINK heddle_untimed_bench)
