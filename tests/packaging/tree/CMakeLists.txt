# A stranger's tree of several programs, which reach the autostart targets by each route. WAY says how it gets
# phasetrace. If LIBRARY names a target, the program `user` links it.
cmake_minimum_required(VERSION 3.21)
project(tree C CXX)

if(WAY STREQUAL package)
  find_package(phasetrace REQUIRED)
  find_package(phasetrace REQUIRED) # As another part of the tree might.
else()
  add_subdirectory(phasetrace)
endif()

if(LIBRARY)
  add_executable(user main.cpp)
  target_link_libraries(user PRIVATE ${LIBRARY} phasetrace::autostart_recording)
  target_compile_options(user PRIVATE "SHELL:-include phasetrace/report.hpp")
  return()
endif()

# program(NAME LIBRARY...): `main` is in one of the libraries.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
function(program name)
  add_executable(${name} ${PROJECT_BINARY_DIR}/empty.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_library(passes STATIC main.cpp)
target_link_libraries(passes PRIVATE phasetrace::runtime)
program(unprofiled passes)
program(direct passes phasetrace::autostart)
program(recording passes phasetrace::autostart_recording)

add_library(support STATIC ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(support PRIVATE phasetrace::autostart)
add_library(driver STATIC ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(driver PRIVATE passes support)
program(indirect driver)
program(twice driver phasetrace::autostart)

add_library(shared SHARED main.cpp)
target_link_libraries(shared PRIVATE phasetrace::autostart)
program(dynamic shared)
program(both shared phasetrace::autostart)

add_executable(counted main.cpp)
target_link_libraries(counted PRIVATE phasetrace::autostart_recording phasetrace::block_counter)
