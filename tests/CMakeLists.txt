find_package(Catch2 REQUIRED)
find_package(simdjson REQUIRED)

set(PHASETRACE_SANITIZE "" CACHE STRING "Build the tests with these sanitizers, such as address,undefined or thread")
# Tests are built to check, and Catch2 takes several times as long to compile with optimisation.
add_compile_options(-O0 -UNDEBUG)
if(PHASETRACE_SANITIZE)
  add_compile_options(-fsanitize=${PHASETRACE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PHASETRACE_SANITIZE})
  add_compile_definitions(SANITIZED)
endif()

add_library(test-support STATIC support/catch_main.cpp support/json.cpp support/profiles.cpp support/system.cpp)
target_link_libraries(test-support PRIVATE simdjson::simdjson)
target_include_directories(test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test-support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
                                               CATCH_CONFIG_FAST_COMPILE)
target_link_libraries(test-support PUBLIC phasetrace::phasetrace
                                          $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>)

# For the tests' host programs. It is slow to compile, so they share the examples' where that will do.
if(TARGET example-autostart AND NOT PHASETRACE_SANITIZE)
  add_library(test-autostart ALIAS example-autostart)
else()
  add_library(test-autostart OBJECT ${PROJECT_SOURCE_DIR}/examples/autostart.cpp)
  target_link_libraries(test-autostart PUBLIC phasetrace::phasetrace)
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
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  if(NOT folder MATCHES "/bench$")
    add_subdirectory(${folder})
  endif()
endforeach()
