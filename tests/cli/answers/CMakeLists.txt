if(NOT TARGET phasetrace-cli OR NOT TARGET tinyc)
  return()
endif()

phasetrace_suite(answers builds_test.cpp clang_test.cpp diff_test.cpp gate_test.cpp headers_test.cpp measures_test.cpp
                 meters_test.cpp names_test.cpp scaling_test.cpp symbols_test.cpp trace_test.cpp writers_test.cpp)
target_link_libraries(test-answers PRIVATE phasetrace-answers)
add_dependencies(test-answers phasetrace-cli tinyc sampled-host scenario-ending)

add_library(metered-library SHARED hosts/metered_library.cpp)
target_link_libraries(metered-library PRIVATE phasetrace::block_counter)
add_executable(metered hosts/metered.cpp)
target_link_libraries(metered PRIVATE metered-library test-autostart phasetrace::block_counter)
add_library(software-counter MODULE hosts/software_counter.cpp)
target_link_libraries(software-counter PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test-answers PRIVATE METERED="$<TARGET_FILE:metered>" SAMPLED_HOST="$<TARGET_FILE:sampled-host>"
                                                SOFTWARE_COUNTER="$<TARGET_FILE:software-counter>")
add_dependencies(test-answers metered software-counter)
