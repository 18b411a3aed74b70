phasetrace_suite(recording c_test.cpp formats_test.cpp late_subject_test.cpp model_test.cpp primitives_test.cpp reader_test.cpp
                 session_test.cpp several_sessions_test.cpp snapshot_test.cpp task_test.cpp usage_test.cpp)
