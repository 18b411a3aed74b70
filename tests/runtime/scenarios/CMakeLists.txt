# Each scenario is a small host program, named for its hazard. The suite runs it and reads what it left.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

phasetrace_suite(scenarios death_test.cpp exit_report_test.cpp hosts_test.cpp resources_test.cpp sessions_test.cpp
                 tasks_test.cpp)
target_compile_definitions(test-scenarios PRIVATE SCENARIO_DIR="${CMAKE_CURRENT_BINARY_DIR}"
                                                  PLUGIN_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")
set_tests_properties(scenarios PROPERTIES COST 80) # The longest suites start first.

function(scenario name)
  add_executable(scenario-${name} hosts/${name}.cpp ${ARGN})
  target_link_libraries(scenario-${name} PRIVATE test-autostart)
  target_include_directories(scenario-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(scenario-${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(test-scenarios scenario-${name})
endfunction()

foreach(name deep_recursion ending exec_chain kill_anywhere lifetimes long_jump many_names own_sessions plugins reporting
             scarce_resources start_and_exit threads throwing_subject coroutines fibers)
  scenario(${name})
endforeach()
if(NOT PHASETRACE_SANITIZE)
  scenario(counted_new)
endif()
if(WIN32)
  include(windows.cmake)
else()
  foreach(name fork_handlers fork_subscriptions forking sandboxed signal_handlers steady_state)
    scenario(${name})
  endforeach()
  target_sources(test-scenarios PRIVATE harm_test.cpp posix_test.cpp)
  if(NOT PHASETRACE_SANITIZE)
    scenario(failing_allocator)
  endif()
endif()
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
if(NOT WIN32) # There, the toolchain file names them.
  find_program(PHASETRACE_GCC g++)
  find_program(PHASETRACE_CLANG NAMES clang++ clang++-14)
  set(hiding -fPIC -fvisibility=hidden -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hosts/plugin.map,-Bsymbolic)
endif()
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp ${PROJECT_SOURCE_DIR}/include/*.h)
function(plugin name compiler source)
  if(NOT compiler)
    return()
  endif()
  set(file ${name}${CMAKE_SHARED_MODULE_SUFFIX})
  # They take none of a build folder's flags, so .ci/run builds them once for all of its folders.
  if(PLUGINS_FROM)
    configure_file(${PLUGINS_FROM}/tests/runtime/scenarios/${file} ${file} COPYONLY)
    return()
  endif()
  set(language -std=c++17)
  if(source MATCHES "[.]c$")
    set(language -xc -std=c99)
  endif()
  set(hosts ${CMAKE_CURRENT_SOURCE_DIR}/hosts)
  add_custom_command(OUTPUT ${file} DEPENDS ${hosts}/${source} ${headers}
    COMMAND ${compiler} ${language} -O1 -shared ${hiding} -ffunction-sections -Wl,--gc-sections ${ARGN} -I${PROJECT_SOURCE_DIR}/tests
            "-I$<JOIN:$<TARGET_PROPERTY:phasetrace-core,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            ${hosts}/${source} -o ${file} VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(plugin-${name} DEPENDS ${file})
  add_dependencies(test-scenarios plugin-${name})
endfunction()
plugin(emitting-gcc "${PHASETRACE_GCC}" emitting_plugin.cpp)
plugin(emitting-clang "${PHASETRACE_CLANG}" emitting_plugin.cpp)
plugin(emitting-c-gcc "${PHASETRACE_GCC}" emitting_plugin.c)
plugin(emitting-c-clang "${PHASETRACE_CLANG}" emitting_plugin.c)
plugin(listening-gcc "${PHASETRACE_GCC}" listening_plugin.cpp)
plugin(listening-clang "${PHASETRACE_CLANG}" listening_plugin.cpp)
plugin(session-clang "${PHASETRACE_CLANG}" session_plugin.cpp -O0)
plugin(incompatible "${PHASETRACE_GCC}" emitting_plugin.cpp -DPHASETRACE_DETAIL_STATE_VERSION=999)
# For clang-tidy, which knows only the files that CMake compiles.
add_library(plugin-sources OBJECT EXCLUDE_FROM_ALL hosts/emitting_plugin.cpp hosts/listening_plugin.cpp
                                                   hosts/session_plugin.cpp)
target_link_libraries(plugin-sources PRIVATE phasetrace::phasetrace)
target_include_directories(plugin-sources PRIVATE ${PROJECT_SOURCE_DIR}/tests)
