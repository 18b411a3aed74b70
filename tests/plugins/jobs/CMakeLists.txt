if(NOT TARGET phasetrace-cli)
  return()
endif()

# One program, with and without an autostart of its own.
add_library(jobs-worker-objects OBJECT hosts/worker.cpp)
target_link_libraries(jobs-worker-objects PUBLIC phasetrace-runtime)
add_executable(jobs-bare-worker $<TARGET_OBJECTS:jobs-worker-objects>)
target_link_libraries(jobs-bare-worker PRIVATE phasetrace-runtime)
add_executable(jobs-worker $<TARGET_OBJECTS:jobs-worker-objects>)
target_link_libraries(jobs-worker PRIVATE test-autostart)

phasetrace_suite(jobs files_test.cpp harm_test.cpp jobs_test.cpp summary_test.cpp)
target_link_libraries(test-jobs PRIVATE phasetrace-answers)
target_compile_definitions(test-jobs PRIVATE WORKER="$<TARGET_FILE:jobs-worker>" BARE_WORKER="$<TARGET_FILE:jobs-bare-worker>")
add_dependencies(test-jobs phasetrace-cli phasetrace-hooks jobs-worker jobs-bare-worker)
