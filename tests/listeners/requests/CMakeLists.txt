# A suite of its own, since the first request subscribes a listener for good.
phasetrace_suite(requests request_test.cpp)
