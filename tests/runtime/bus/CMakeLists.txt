phasetrace_suite(bus allocation_test.cpp events_test.cpp listeners_test.cpp phase_test.cpp)
if(WIN32) # The rest runs compilers.
  return()
endif()
target_sources(test-bus PRIVATE codegen_test.cpp)

# Misuse that must not compile, each with the words that the compiler should say.
foreach(case "POINTER=convert pointers" "RUN_TIME_NAME=must be a string literal" "WRONG_CALLBACK=does not take that kind")
  string(REPLACE = ";" case "${case}")
  list(POP_FRONT case name)
  add_test(NAME misuse.${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -D${name}
                                       -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(misuse.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*(${case})")
endforeach()
# Without any of them it compiles, so those errors are the ones meant.
add_library(misuse OBJECT misuse.cpp guarded_work.cpp)
target_link_libraries(misuse PRIVATE phasetrace::phasetrace)
