phasetrace_suite(metrics metrics_test.cpp)
