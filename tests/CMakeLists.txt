if(NOT TARGET Catch2::Catch2) # toolchains/mingw.cmake has its own.
  find_package(Catch2 REQUIRED)
  find_package(simdjson REQUIRED)
endif()

set(PHASETRACE_SANITIZE "" CACHE STRING "Build the tests with these sanitizers, such as address,undefined or thread")
# Tests are built to check, and Catch2 takes several times as long to compile with optimisation.
set(PHASETRACE_TEST_OPTIMIZATION -O0 CACHE STRING "The optimisation flag for the suites and their host programs")
add_compile_options(${PHASETRACE_TEST_OPTIMIZATION} -UNDEBUG)
if(PHASETRACE_SANITIZE)
  add_compile_options(-fsanitize=${PHASETRACE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PHASETRACE_SANITIZE})
  add_compile_definitions(SANITIZED)
  if(PHASETRACE_SANITIZE STREQUAL "thread")
    add_compile_definitions(THREAD_SANITIZED)
  endif()
endif()

add_library(test-support STATIC support/catch_main.cpp support/json.cpp support/profiles.cpp support/system.cpp)
if(WIN32)
  target_sources(test-support PRIVATE support/windows_child.cpp)
else()
  target_sources(test-support PRIVATE support/perf_events.cpp support/posix_child.cpp)
endif()
target_compile_options(test-support PRIVATE -O0)
target_link_libraries(test-support PRIVATE simdjson::simdjson)
target_include_directories(test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test-support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
                                               CATCH_CONFIG_FAST_COMPILE)
target_link_libraries(test-support PUBLIC phasetrace::phasetrace
                                          $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>)

# For the tests' host programs. They share the examples' object, unless theirs must be built with a sanitizer.
add_library(test-autostart INTERFACE)
target_link_libraries(test-autostart INTERFACE phasetrace::phasetrace)
if(PHASETRACE_SANITIZE)
  phasetrace_compile_once(test-autostart test-autostart-objects autostart)
else()
  target_link_libraries(test-autostart INTERFACE phasetrace::autostart)
endif()

# phasetrace_suite(NAME SOURCE...) builds the program test-NAME, and makes it a test.
function(phasetrace_suite name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE test-support)
  phasetrace_compile_together(test-${name})
  add_test(NAME ${name} COMMAND test-${name} --warn NoAssertions)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

configure_file(oracles/devtools.mjs ${PROJECT_BINARY_DIR}/oracles/devtools.mjs COPYONLY)

# Each folder with a CMakeLists.txt holds a suite. Those that need the command are left out without it.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt cli/*/CMakeLists.txt
                                   listeners/*/CMakeLists.txt plugins/*/CMakeLists.txt runtime/*/CMakeLists.txt)
if(WIN32) # Only the library runs there.
  list(FILTER suites INCLUDE REGEX "/(analysis|listeners/[a-z_]+|runtime/(bus|recorder|sampler|scenarios))/CMakeLists.txt$")
endif()
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  if(NOT folder MATCHES "/bench$")
    add_subdirectory(${folder})
  endif()
endforeach()
