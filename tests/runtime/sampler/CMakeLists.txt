phasetrace_suite(sampling guard_test.cpp samples_test.cpp)

# There are no real samples on Windows, or under ThreadSanitizer, which holds a signal back until the next library call.
if(WIN32 OR PHASETRACE_SANITIZE MATCHES thread)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
phasetrace_suite(sampler sampler_test.cpp)

# An ordinary optimised build, with no frame pointers.
add_library(sampled-plugin MODULE hosts/plugin.cpp)
add_executable(sampled-host hosts/main.cpp hosts/manners.cpp hosts/small_stacks.cpp hosts/stacks.cpp hosts/stress.cpp
                            hosts/workloads.cpp)
target_link_libraries(sampled-host PRIVATE test-autostart)
foreach(target sampled-host sampled-plugin)
  target_compile_options(${target} PRIVATE -O2 -fomit-frame-pointer)
endforeach()
set_source_files_properties(hosts/workloads.cpp PROPERTIES COMPILE_OPTIONS -g)
target_compile_definitions(sampled-host PRIVATE PLUGIN="$<TARGET_FILE:sampled-plugin>")
add_dependencies(sampled-host sampled-plugin)

add_dependencies(test-sampler sampled-host)
target_compile_definitions(test-sampler PRIVATE HOST="$<TARGET_FILE:sampled-host>")
