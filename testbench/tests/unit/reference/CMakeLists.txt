heddle_library(untimed_bench SOURCES untimed_bench.cpp LINK heddle_compiler heddle_reference)
heddle_test(reference SOURCES asynchrony_test.cpp checking_test.cpp faults_test.cpp interpreter_test.cpp tensor_copy_test.cpp
            LINK heddle_untimed_bench)
heddle_test(speculation SOURCES speculation_test.cpp LINK heddle_untimed_bench)
