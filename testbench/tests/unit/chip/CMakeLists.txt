heddle_test(gpu SYSTEMC SOURCES cluster_network_test.cpp clusters_test.cpp device_test.cpp dispatch_port_test.cpp
            dispatcher_test.cpp reset_test.cpp texture_test.cpp threads_test.cpp LINK heddle_host heddle_test_files)
set_target_properties(gpu_test PROPERTIES UNITY_BUILD ON)
heddle_test(context_routines SYSTEMC SOURCES context_routines_test.cpp LINK heddle_host heddle_untimed_bench)
