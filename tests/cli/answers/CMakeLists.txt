if(NOT TARGET phasetrace-cli)
  return()
endif()

phasetrace_suite(answers clang_test.cpp diff_test.cpp scaling_test.cpp trace_test.cpp)
target_link_libraries(test-answers PRIVATE phasetrace-answers)
add_dependencies(test-answers phasetrace-cli)
