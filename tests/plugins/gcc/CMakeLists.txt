if(NOT TARGET phasetrace-cli OR NOT TARGET phasetrace-hook-gcc-module)
  return()
endif()

phasetrace_suite(gcc harmless_test.cpp phases_test.cpp redirection_test.cpp where_test.cpp)
target_compile_definitions(test-gcc PRIVATE HOOKED_GCC="${PHASETRACE_GCC}")
add_dependencies(test-gcc phasetrace-cli phasetrace-hooks)
