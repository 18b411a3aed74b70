# Each scenario is a small host program, named for its hazard. The suite runs it and reads what it left.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

phasetrace_suite(scenarios death_test.cpp exit_report_test.cpp harm_test.cpp hosts_test.cpp resources_test.cpp
                 sessions_test.cpp tasks_test.cpp)
target_compile_definitions(test-scenarios PRIVATE SCENARIO_DIR="${CMAKE_CURRENT_BINARY_DIR}")
set_tests_properties(scenarios PROPERTIES COST 80) # The longest suites start first.

function(scenario name)
  add_executable(scenario-${name} hosts/${name}.cpp ${ARGN})
  target_link_libraries(scenario-${name} PRIVATE test-autostart)
  set_target_properties(scenario-${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(test-scenarios scenario-${name})
endfunction()

foreach(name deep_recursion ending exec_chain fork_handlers fork_subscriptions forking kill_anywhere lifetimes long_jump
             many_names own_sessions plugins reporting sandboxed scarce_resources signal_handlers start_and_exit
             steady_state threads throwing_subject)
  scenario(${name})
endforeach()
if(NOT PHASETRACE_SANITIZE)
  scenario(counted_new)
  scenario(failing_allocator)
endif()
foreach(name coroutines fibers)
  scenario(${name})
  target_include_directories(scenario-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endforeach()
target_compile_features(scenario-coroutines PRIVATE cxx_std_20)

# One source, built in each mode. The plainest come first, so that the linker meets their bodies first.
foreach(mode "disabled;-DPHASETRACE_DISABLE" "bare;-fno-exceptions;-fno-rtti;-DNDEBUG" "full")
  list(POP_FRONT mode name)
  add_library(mixed-${name} OBJECT hosts/mixed_part.cpp)
  target_link_libraries(mixed-${name} PRIVATE phasetrace::phasetrace)
  target_compile_options(mixed-${name} PRIVATE ${mode} -DPART=${name}_part)
  list(APPEND mixed_parts $<TARGET_OBJECTS:mixed-${name}>)
endforeach()
scenario(mixed_builds ${mixed_parts})

# Plugins from two compilers, hidden in every way that a linker offers.
find_program(PHASETRACE_GCC g++)
find_program(PHASETRACE_CLANG NAMES clang++ clang++-14)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp ${PROJECT_SOURCE_DIR}/include/*.h)
function(plugin name compiler source)
  if(NOT compiler)
    return()
  endif()
  # They take none of a build folder's flags, so .ci/run builds them once for all of its folders.
  if(PLUGINS_FROM)
    configure_file(${PLUGINS_FROM}/tests/runtime/scenarios/${name}.so ${name}.so COPYONLY)
    return()
  endif()
  set(hosts ${CMAKE_CURRENT_SOURCE_DIR}/hosts)
  add_custom_command(OUTPUT ${name}.so DEPENDS ${hosts}/${source} ${headers}
    COMMAND ${compiler} -std=c++17 -O1 -shared -fPIC -fvisibility=hidden -ffunction-sections ${ARGN}
            -Wl,--version-script=${hosts}/plugin.map,-Bsymbolic,--gc-sections
            "-I$<JOIN:$<TARGET_PROPERTY:phasetrace-core,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            ${hosts}/${source} -o ${name}.so VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(plugin-${name} DEPENDS ${name}.so)
  add_dependencies(test-scenarios plugin-${name})
endfunction()
plugin(emitting-gcc ${PHASETRACE_GCC} emitting_plugin.cpp)
plugin(emitting-clang ${PHASETRACE_CLANG} emitting_plugin.cpp)
plugin(listening-gcc ${PHASETRACE_GCC} listening_plugin.cpp)
plugin(listening-clang ${PHASETRACE_CLANG} listening_plugin.cpp)
plugin(session-clang ${PHASETRACE_CLANG} session_plugin.cpp)
plugin(incompatible ${CMAKE_CXX_COMPILER} emitting_plugin.cpp -DPHASETRACE_DETAIL_STATE_VERSION=999)
# For clang-tidy, which knows only the files that CMake compiles.
add_library(plugin-sources OBJECT EXCLUDE_FROM_ALL hosts/emitting_plugin.cpp hosts/listening_plugin.cpp
                                                   hosts/session_plugin.cpp)
target_link_libraries(plugin-sources PRIVATE phasetrace::phasetrace)
